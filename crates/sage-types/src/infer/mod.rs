//! Inference of one item's code, in the order in which rustc does it, since that order decides what is known when.

mod ambiguity;
mod annotation;
mod assembly;
mod assign;
mod call;
mod cast;
mod closure;
mod coerce;
mod constant;
mod control;
mod expr;
mod finish;
mod futures;
mod item;
mod lint_notes;
mod method;
mod mutation;
mod obligations;
mod operator;
mod path;
mod pattern;
mod place;
mod record;
mod report;
mod sugar;
mod unmet;
mod values;

use rustc_hash::FxHashSet;
use sage_ir::code::{Code, ExprId, NodeSpan, TypeId};
use sage_ir::diagnostic::{self, Unchecked};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, Resolved, query, resolved_body};

use self::control::Flow;
pub use self::futures::endless_future;
use self::obligations::{Cause, Obligations, Reason};
use crate::body::{Target, TypedBody};
use crate::instance::Instance;
use crate::item::{Generics, generics, is_as_written};
use crate::lower::{Lowerer, Notes};
use crate::solve::{Assumption, Solver, environment};
use crate::ty::{Flags, Head, Ty};

pub(crate) use self::constant::infer_constant;

query! {
    on_cycle = constant::on_cycle();
    /// The types in any item's code: a function's signature and body, a const's value, a struct's fields, an impl's header.
    pub fn infer(db, def) -> TypedBody {
        // rustc infers a variable from the only impl that fits, among those of all crates. Opening them all would be
        // slow, and an impl elsewhere can only make the body compile if the body has a type from that crate.
        let (body, has_guessed) = Inferer::new(db, def, Vec::new()).run();
        if !has_guessed || body.diagnostics.is_empty() {
            return body;
        }
        Inferer::new(db, def, crates_mentioned(def.krate, &body)).run().0
    }
}

crate::item::query! {
    about("the type behind the `impl Trait` of {}");
    /// One for each of the function's opaque types. This is all that other bodies learn of its body.
    pub fn hidden_types(db, def) -> Box<[Ty]> {
        infer(db, def).hidden[..].into()
    }
}

struct Inferer<'db> {
    db: &'db dyn Db,
    def: DefId,
    resolved: &'db Resolved,
    code: &'db Code,
    generics: &'db Generics,
    /// The innermost block with items, or else where the item stands.
    scope: DefId,
    solver: Solver<'db>,
    obligations: Obligations,
    flow: Flow,
    deferred: Deferred,
    notes: Notes,
    /// Its types hold variables until the end.
    body: TypedBody,
    /// Once set, nothing more is reported: something that could not be seen may have led inference astray.
    is_in_doubt: bool,
}

/// What waits for the end of the body.
#[derive(Default)]
struct Deferred {
    /// Each with its operand's type and its target.
    casts: Vec<(ExprId, Ty, Ty)>,
    /// Types that `!` was coerced to. One that is still a variable at the end gets its fallback.
    diverging: Vec<Ty>,
    /// The first of the function's own `impl Trait` types that was taken for another type, and where.
    defining_use: Option<(Ty, NodeSpan)>,
    /// The types of values that are moved, where they may yet turn out to be unsized.
    sized: Vec<(Ty, NodeSpan)>,
    /// The types of integers that were negated before it was known whether they are signed.
    negated: Vec<(Ty, NodeSpan)>,
    /// Each `[element; length]`.
    repeats: Vec<ExprId>,
    /// The types of expressions that held a variable, each with [`Obligations::time`] at its end.
    partial: Vec<(Ty, usize)>,
    /// Whether a constant in a type required a goal. rustc solves those without the item's where-clauses.
    has_foreign_goals: bool,
}

/// What the surroundings of an expression say of its type.
#[derive(Copy, Clone)]
enum Expected {
    Nothing,
    /// It will be coerced to this.
    Type(Ty),
    /// It will be cast or unsized to this, which it need not be like.
    Hint(Ty),
}

impl Expected {
    fn exact(self) -> Option<Ty> {
        if let Expected::Type(ty) = self { Some(ty) } else { None }
    }

    fn any(self) -> Option<Ty> {
        if let Expected::Type(ty) | Expected::Hint(ty) = self { Some(ty) } else { None }
    }
}

impl<'db> Inferer<'db> {
    fn new(db: &'db dyn Db, def: DefId, other_crates: Vec<CrateId>) -> Inferer<'db> {
        let mut solver = Solver::new(db, def.krate, environment(db, def));
        solver.other_crates = other_crates;
        Inferer::with(db, def, resolved_body(db, def), solver)
    }

    fn with(db: &'db dyn Db, def: DefId, resolved: &'db Resolved, solver: Solver<'db>) -> Inferer<'db> {
        let code = &resolved.code;
        let is_in_doubt = !code.is_sound() || !is_as_written(db, def);
        let body = TypedBody {
            exprs: vec![None; code.exprs.len()],
            pats: vec![None; code.pats.len()],
            paths: vec![None; code.paths.len()],
            ..TypedBody::default()
        };
        let (generics, scope) = (generics(db, def), resolved.scope);
        let (obligations, flow, deferred, notes) = Default::default();
        Inferer {
            db,
            def,
            resolved,
            code,
            generics,
            scope,
            solver,
            obligations,
            flow,
            deferred,
            notes,
            body,
            is_in_doubt,
        }
    }

    /// Also tells whether a wider search for impls could give another result.
    fn run(mut self) -> (TypedBody, bool) {
        self.item();
        self.check_values();
        self.fall_back();
        self.report_ambiguity();
        let has_guessed = self.solver.has_guessed;
        (self.finish(), has_guessed)
    }

    fn lower<T>(&mut self, work: impl FnOnce(&mut Lowerer<'_, 'db>) -> T) -> T {
        let reported = self.notes.diagnostics.len();
        let lowerer = Lowerer::new(self.db, self.def, self.resolved, self.generics);
        let result = work(&mut lowerer.in_body(&mut self.solver.table, &mut self.notes));
        if self.is_in_doubt {
            self.notes.diagnostics.truncate(reported);
        }
        result
    }

    fn written_type(&mut self, id: TypeId) -> Ty {
        let ty = self.lower(|lowerer| lowerer.ty(id));
        self.solver.normalise(ty)
    }

    fn fresh(&mut self) -> Ty {
        self.solver.table.fresh()
    }

    fn shallow(&self, ty: Ty) -> Ty {
        self.solver.table.shallow(ty)
    }

    fn unify(&mut self, left: Ty, right: Ty) -> bool {
        self.solver.table.unify_defining(left, right)
    }

    fn poison(&mut self, ty: Ty) {
        self.solver.table.poison(ty);
    }

    /// The type with all that pending obligations can tell of it by now.
    fn settled(&mut self, ty: Ty) -> Ty {
        let ty = self.solver.table.resolve(ty);
        if !ty.has(Flags::VARIABLE) {
            return ty;
        }
        self.select_obligations();
        self.solver.table.resolve(ty)
    }

    fn note_target(&mut self, name: NodeSpan, target: Target) {
        self.notes.targets.push((name, target));
    }

    fn note_call(&mut self, expr: ExprId, function: Option<DefId>, arguments: &[Ty]) {
        self.body.implicit_calls.extend(function.map(|function| (expr, Instance::new(function, arguments))));
    }

    /// The same for the method that the expression itself stands for.
    fn note_callee(&mut self, expr: ExprId, function: DefId, arguments: &[Ty]) {
        self.note_call(expr, Some(function), arguments);
        self.body.callees.push((expr, Instance::new(function, arguments)));
    }

    fn require(&mut self, goal: Ty, span: NodeSpan, reason: Reason) {
        self.obligations.add(goal, Cause { span, reason });
    }

    fn select_obligations(&mut self) {
        for failure in self.obligations.select(&mut self.solver) {
            self.report_unmet(failure);
        }
        if let Some((goal, cause)) = self.obligations.overflow.take() {
            self.report_overflow(goal, cause);
        }
    }

    fn doubt(&mut self) {
        self.is_in_doubt = true;
    }

    /// Notes that an error may have gone unseen here. The first such place is enough: the others often follow from it.
    fn skip(&mut self, reason: diagnostic::Reason, span: NodeSpan) {
        if self.body.unchecked.is_empty() {
            self.body.unchecked.push(Unchecked { span, reason });
        }
    }

    /// Skips the code at `span` if two terms have been taken as equal without being known to be.
    fn note_assumption(&mut self, span: NodeSpan) {
        match self.solver.table.first_assumption() {
            None => {}
            Some(Assumption::UnevaluatedConstant) => self.skip(diagnostic::Reason::UnevaluatedConstant, span),
            Some(Assumption::HiddenType(opaque)) => {
                self.deferred.defining_use.get_or_insert((opaque, span));
                self.skip(diagnostic::Reason::HiddenType, span);
            }
            Some(Assumption::UnknownType | Assumption::TypeSize) => self.skip(diagnostic::Reason::UnknownType, span),
        }
    }
}

/// The body's own crate, and those of the types and functions in it.
fn crates_mentioned(own: CrateId, body: &TypedBody) -> Vec<CrateId> {
    let (mut crates, mut seen) = (vec![own], FxHashSet::default());
    let mut pending: Vec<Ty> = body.exprs.iter().chain(&body.pats).chain(&body.types).flatten().copied().collect();
    while let Some(ty) = pending.pop() {
        if !seen.insert(ty) {
            continue;
        }
        if let Head::Adt(def) | Head::Function(def) | Head::Implements(def) = ty.head() {
            crates.push(def.krate);
        }
        pending.extend(ty.arguments());
    }
    crates.sort_unstable();
    crates.dedup();
    crates
}
