//! An item with its generic arguments, and the questions about types that are asked after inference.
//!
//! In each, `context` is the item in whose code the types occur: its where-clauses give its parameters their meaning.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, members};
use smallvec::{SmallVec, smallvec};

use crate::item::{declared_bounds, fields, generics};
use crate::solve::{Evaluation, Solver, Source, environment};
use crate::ty::{Head, Ty};

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub def: DefId,
    /// As a tuple, which makes the list cheap to copy and compare.
    pub(crate) arguments: Ty,
}

impl Instance {
    pub fn new(def: DefId, arguments: &[Ty]) -> Instance {
        Instance { def, arguments: Ty::tuple(arguments) }
    }

    /// The function or constructor that a value of this type is.
    pub fn of_function(ty: Ty) -> Option<Instance> {
        if let Head::Function(def) = ty.head() { Some(Instance::new(def, ty.arguments())) } else { None }
    }

    /// Those of the impl or trait (`Self` first), then the item's own.
    pub fn arguments(self) -> &'static [Ty] {
        self.arguments.arguments()
    }

    /// For a member of a trait, the impl that is used, where the types settle that.
    pub fn chosen_impl(self, db: &dyn Db, context: DefId) -> Option<DefId> {
        let generics = generics(db, self.def);
        let trait_ = generics.parent.filter(|_| generics.in_trait)?;
        let mut solver = solver_in(db, context);
        let goal =
            solver.normalise_fully(Ty::implements(trait_, self.arguments().get(..generics.parent_count as usize)?));
        match solver.select(goal) {
            Ok(Source::Impl(found, _)) => Some(found.def),
            _ => None,
        }
    }

    /// For a member of a trait, the member of the chosen impl that stands for it.
    pub fn implementation(self, db: &dyn Db, context: DefId) -> Option<DefId> {
        let (chosen, info) = (self.chosen_impl(db, context)?, def_info(db, self.def));
        let mut members = members(db, chosen).list.iter();
        members.find(|member| member.name == info.name && member.kind == info.kind).map(|member| member.def)
    }

    /// Where it is defined. A function is the impl's where that is known and overrides it, else the trait's. An
    /// associated type or const is the trait's and then the impl's.
    pub fn definitions(self, db: &dyn Db, context: DefId) -> SmallVec<[DefId; 2]> {
        match self.implementation(db, context) {
            Some(found) if def_info(db, self.def).kind == DefKind::Function => smallvec![found],
            Some(found) => smallvec![self.def, found],
            None => smallvec![self.def],
        }
    }
}

/// Whether a type implements a trait that has no parameters. None if that could not be told.
pub fn implements(db: &dyn Db, context: DefId, ty: Ty, trait_: DefId) -> Option<bool> {
    holds(db, context, Ty::implements(trait_, &[ty]))
}

/// Whether a predicate holds. None if that could not be told.
pub fn holds(db: &dyn Db, context: DefId, predicate: Ty) -> Option<bool> {
    let mut solver = solver_in(db, context);
    let goal = Some(solver.normalise_fully(predicate)).filter(|goal| !goal.has_unknown())?;
    match solver.evaluate(goal) {
        Evaluation::Holds => Some(true),
        Evaluation::Fails => Some(false),
        Evaluation::Presumed | Evaluation::Stuck | Evaluation::Unknown => None,
    }
}

/// A direct supertrait that is certainly not implemented where the predicate `header` says that its trait is.
pub fn unmet_supertrait(db: &dyn Db, context: DefId, header: Ty) -> Option<Ty> {
    let bounds = declared_bounds(db, header.definition()?).iter().filter(|bound| bound.head() != Head::Equals);
    bounds.map(|bound| bound.substitute(header.arguments())).find(|bound| holds(db, context, *bound) == Some(false))
}

/// With each associated type replaced by what it stands for.
pub fn normalised(db: &dyn Db, context: DefId, ty: Ty) -> Ty {
    solver_in(db, context).normalise_fully(ty)
}

/// The type of a field of `owner`, which is the struct or union `ty` or a variant of the enum `ty`.
pub fn field_type(db: &dyn Db, context: DefId, ty: Ty, owner: DefId, index: usize) -> Ty {
    let Some(field) = fields(db, owner).list.get(index) else { return Ty::UNKNOWN };
    solver_in(db, context).normalise_fully(field.ty.substitute(ty.arguments()))
}

pub(crate) fn solver_in(db: &dyn Db, context: DefId) -> Solver<'_> {
    Solver::new(db, context.krate, environment(db, context))
}
