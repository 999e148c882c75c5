//! The solver as the stages after inference use it: for types that have no variables.

use rustc_hash::FxHashMap;
use sage_ir::id::DefId;
use sage_resolve::Db;

use super::environment::bare_environment;
use super::{Evaluation, Solver, Source};
use crate::body::ClosureKind;
use crate::instance::solver_in;
use crate::item::DeclaredImpl;
use crate::ty::{ClosureId, Flags, Head, Ty};

/// What inference could not know of closures, futures and opaque types.
pub trait Reveal {
    /// The types of all that a value of such a type holds. None if that could not be told.
    fn contents(&self, ty: Ty) -> Option<Vec<Ty>>;

    fn kind(&self, closure: ClosureId) -> Option<ClosureKind>;
}

/// Answers within the code of one item, and remembers its answers.
pub struct Oracle<'db> {
    solver: Solver<'db>,
    selections: FxHashMap<Ty, Selection<'db>>,
}

/// Why a trait is implemented.
#[derive(Copy, Clone)]
pub enum Selection<'db> {
    /// A where-clause, or a bound of a projection, an opaque type or a `dyn`.
    Bound,
    Builtin,
    /// With the impl's arguments.
    Impl(&'db DeclaredImpl, &'static [Ty]),
    /// It is not, or it could not be told.
    None,
}

impl<'db> Oracle<'db> {
    pub fn new(db: &'db dyn Db, context: DefId) -> Oracle<'db> {
        Oracle { solver: solver_in(db, context), selections: FxHashMap::default() }
    }

    /// Assumes what the item's [`Contract`](crate::Contract) grants, in place of its own where-clauses.
    pub fn under_contract(db: &'db dyn Db, def: DefId) -> Oracle<'db> {
        let environment = super::environment::granted_environment(db, def);
        Oracle { solver: Solver::new(db, def.krate, environment), selections: FxHashMap::default() }
    }

    pub fn revealing(db: &'db dyn Db, context: DefId, revealer: &'db dyn Reveal) -> Oracle<'db> {
        let mut oracle = Oracle::new(db, context);
        oracle.solver.revealer = Some(revealer);
        oracle
    }

    /// One that takes no where-clause for granted.
    pub fn without_assumptions(db: &'db dyn Db, context: DefId) -> Oracle<'db> {
        Oracle {
            solver: Solver::new(db, context.krate, bare_environment(db, context)),
            selections: FxHashMap::default(),
        }
    }

    /// What cannot be normalised is unknown.
    pub fn normalise(&mut self, ty: Ty) -> Ty {
        if ty.has(Flags::ALIAS) { self.solver.normalise_fully(ty) } else { ty }
    }

    /// None if that could not be told. What is not revealed is presumed, as in inference.
    pub fn holds(&mut self, goal: Ty) -> Option<bool> {
        match self.solver.evaluate(goal) {
            Evaluation::Holds => Some(true),
            Evaluation::Presumed if self.solver.revealer.is_none() => Some(true),
            Evaluation::Fails => Some(false),
            Evaluation::Presumed | Evaluation::Stuck | Evaluation::Unknown => None,
        }
    }

    /// For a goal that could not be decided: whether its proof has no end.
    pub fn overflows(&mut self, goal: Ty) -> bool {
        self.solver.overflows(goal)
    }

    /// For a goal that fails: itself, and each goal inside the last that makes it fail.
    pub fn culprits(&mut self, goal: Ty) -> Vec<Ty> {
        self.solver.culprits(goal)
    }

    pub fn select(&mut self, goal: Ty) -> Selection<'db> {
        if let Some(&known) = self.selections.get(&goal) {
            return known;
        }
        let selection = self.solver.probe(|solver| {
            let start = solver.queue.len();
            match solver.select(goal) {
                Ok(Source::Bound) => Selection::Bound,
                Ok(Source::Builtin) | Err(Evaluation::Presumed) => Selection::Builtin,
                Ok(Source::Impl(found, arguments)) => {
                    // An argument that the header does not mention comes from an associated type.
                    if solver.table.resolve(Ty::tuple(&arguments)).has(Flags::VARIABLE) {
                        for predicate in found.predicates.iter().filter(|it| it.head() == Head::Equals) {
                            solver.require(&[*predicate], &arguments);
                        }
                        solver.settle(start);
                    }
                    Selection::Impl(&found.declared, solver.table.finish(Ty::tuple(&arguments)).arguments())
                }
                Err(_) => Selection::None,
            }
        });
        self.selections.insert(goal, selection);
        selection
    }
}
