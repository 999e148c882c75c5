//! Which crate may hold an impl, and whether two impls can apply to one type.
//!
//! Two impls overlap if their headers unify, unless one of their bounds certainly fails there. A bound fails only if
//! no other crate could make it hold, today or in a later version.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, DefKind, def_info};

use super::environment::bare_environment;
use super::{Environment, Evaluation, Solver, may_match};
use crate::item::{
    Bucket, declared_type, generics, implemented_trait, impls_of_trait, inherent_impls, inherent_members_named,
    listed_impls, member_named, predicates,
};
use crate::ty::{Arguments, Flags, Head, Ty};

/// More overlaps of one impl are not looked for: each pair among many copies would take time in the square.
const OVERLAP_LIMIT: usize = 8;

/// What the orphan rule makes of the types in a trait reference.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// A type of the crate comes first. So it is if the type is unknown.
    Local,
    /// A parameter or a variable comes first, which another crate could fill with a type of its own.
    Uncovered(Ty),
    Foreign,
}

/// The other impls, or members, that apply wherever one does.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overlaps {
    pub certain: Vec<Overlap>,
    /// Whether there may be more.
    pub is_undecided: bool,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Overlap {
    pub other: DefId,
    /// The header that both fit, with `_` for what they leave open.
    pub common: Ty,
    pub is_negative: bool,
}

/// Of the first type that decides it. References and fundamental types such as `Box` are looked through.
pub fn ownership(db: &dyn Db, krate: CrateId, types: &[Ty]) -> Ownership {
    let of_one = |ty: Ty| match ty.head() {
        Head::Unknown => Ownership::Local,
        Head::Parameter { .. } | Head::Variable(..) => Ownership::Uncovered(ty),
        Head::Reference { .. } => ownership(db, krate, ty.arguments()),
        Head::Adt(_) | Head::Dyn if ty.definition().is_some_and(|def| def.krate == krate) => Ownership::Local,
        Head::Adt(def) if def_info(db, def).flags.contains(DefFlags::FUNDAMENTAL) => {
            ownership(db, krate, ty.arguments())
        }
        _ => Ownership::Foreign,
    };
    types.iter().map(|&ty| of_one(ty)).find(|found| *found != Ownership::Foreign).unwrap_or(Ownership::Foreign)
}

/// For an impl of a trait, among those of its own crate and of the crates that it depends on.
pub fn overlapping_impls(db: &dyn Db, def: DefId) -> Overlaps {
    let (environment, mut overlaps) = (with_local_impls(db, def), Overlaps::default());
    let Some(header) = implemented_trait(db, def).filter(|header| !header.has_unknown()) else { return overlaps };
    let Some(trait_) = header.definition().filter(|trait_| !trait_.is_root()) else { return overlaps };
    let mut solver = Solver::for_coherence(db, def.krate, &environment);
    let goal = solver.assume_impl(def, header);
    if goal.first().is_open() {
        // No bucket has all the impls that a blanket one may meet.
        let listed = impls_of_trait(db, def.krate, trait_).list.iter().copied();
        for other in listed.chain(environment.local_impls_of(trait_).map(|it| it.def)).filter(|other| *other != def) {
            if let Some(other_header) = implemented_trait(db, other).filter(|other| may_match(*other, goal)) {
                solver.note_overlap(goal, other, other_header, &mut overlaps);
            }
        }
        return overlaps;
    }
    let candidates = solver.impls_for(goal, trait_).candidates;
    for other in candidates.iter().filter(|other| other.def != def) {
        let known = overlaps.certain.len();
        if known == OVERLAP_LIMIT {
            break;
        }
        solver.note_overlap_with(
            goal,
            other.def,
            other.header,
            other.declared.parameter_count,
            &other.predicates,
            &mut overlaps,
        );
        overlaps.certain[known..].iter_mut().for_each(|found| found.is_negative = other.declared.is_negative);
    }
    overlaps
}

/// For a member of an impl without a trait, those of its name in other such impls.
pub fn overlapping_members(db: &dyn Db, owner: DefId, name: sage_syntax::Symbol) -> Overlaps {
    let (ty, mut overlaps) = (*declared_type(db, owner), Overlaps::default());
    let environment = with_local_impls(db, owner);
    let local = environment.inherent_impls.iter().filter(|(bucket, _)| *bucket == Bucket::of(ty));
    if inherent_impls(db, owner.krate, Bucket::of(ty)).list.len() + local.clone().count() < 2 {
        return overlaps;
    }
    let listed = inherent_members_named(db, owner.krate, Bucket::of(ty), name).list.iter().map(|it| (it.owner, it.def));
    let local = local.filter_map(|&(_, other)| Some((other, member_named(db, other, name.as_str())?)));
    let named: Vec<(DefId, DefId)> = listed.chain(local).collect();
    if named.len() < 2 || ty.has_unknown() {
        return overlaps;
    }
    let mut solver = Solver::for_coherence(db, owner.krate, &environment);
    let goal = solver.assume_impl(owner, ty);
    for (other, member) in named.into_iter().filter(|(other, _)| *other != owner) {
        let (other_type, known) = (*declared_type(db, other), overlaps.certain.len());
        if known < OVERLAP_LIMIT && may_match(other_type, goal) {
            solver.note_overlap(goal, other, other_type, &mut overlaps);
            overlaps.certain[known..].iter_mut().for_each(|found| found.other = member);
        }
    }
    overlaps
}

/// How many impls of the trait a struct, an enum or a union has in its crate.
pub fn impl_count(db: &dyn Db, trait_: DefId, adt: DefId) -> usize {
    let bucket = Bucket::definition(adt);
    let local = with_local_impls(db, adt).local_impls_of(trait_).filter(|local| local.bucket == bucket).count();
    listed_impls(db, adt.krate, trait_, bucket).len() + local
}

/// No assumptions, and the impls for the types of the bodies around `def`, which the crate's table lacks.
fn with_local_impls(db: &dyn Db, def: DefId) -> Environment {
    let mut ancestors = std::iter::successors(Some(def), |&def| def_info(db, def).parent);
    // That table has all the impls in a `const _`.
    let has_own_impls = |def| match def_info(db, def) {
        info if info.kind == DefKind::Const => info.name != sage_syntax::sym::UNDERSCORE,
        info => matches!(info.kind, DefKind::Function | DefKind::Static),
    };
    if !ancestors.any(has_own_impls) {
        return Environment::default();
    }
    bare_environment(db, def).clone()
}

impl<'db> Solver<'db> {
    fn for_coherence(db: &'db dyn Db, krate: CrateId, environment: &'db Environment) -> Solver<'db> {
        let mut solver = Solver::new(db, krate, environment);
        solver.is_for_coherence = true;
        // What other solvers have found took no account of impls that may yet be added.
        solver.memory.is_sharing = true;
        solver
    }

    /// Whether another crate could implement the goal, so that it must be taken to hold.
    pub(super) fn is_unknowable(&self, goal: Ty) -> bool {
        let Some(trait_) = goal.definition().filter(|trait_| self.is_for_coherence && !trait_.is_root()) else {
            return false;
        };
        let mut owners = goal.arguments().iter().map(|&argument| ownership(self.db, self.krate, &[argument]));
        if owners.clone().any(|owner| matches!(owner, Ownership::Uncovered(_))) {
            return true;
        }
        trait_.krate != self.krate
            && !self.items.info(trait_).flags.contains(DefFlags::FUNDAMENTAL)
            && owners.all(|owner| owner == Ownership::Foreign)
    }

    /// The impl's header with a variable for each parameter. Its bounds are queued.
    fn assume_impl(&mut self, def: DefId, header: Ty) -> Ty {
        let generics = generics(self.db, def);
        let arguments: Arguments = (0..generics.count()).map(|_| self.table.fresh()).collect();
        self.require(predicates(self.db, def, generics), &arguments);
        self.instantiate(header, &arguments)
    }

    fn note_overlap(&mut self, goal: Ty, other: DefId, header: Ty, overlaps: &mut Overlaps) {
        let generics = generics(self.db, other);
        let bounds = predicates(self.db, other, generics);
        self.note_overlap_with(goal, other, header, generics.count() as u32, bounds, overlaps);
    }

    fn note_overlap_with(
        &mut self,
        goal: Ty,
        other: DefId,
        header: Ty,
        count: u32,
        bounds: &[Ty],
        overlaps: &mut Overlaps,
    ) {
        if header.has_unknown() || goal.has(Flags::BINDER) && !binds_the_same(header, goal) {
            return;
        }
        // The queue holds the first impl's bounds, which a rollback would not bring back once they are taken up.
        let own_bounds = self.queue.clone();
        self.memory.steps = 0;
        self.probe(|solver| {
            let (start, mark) = (solver.queue.len(), solver.table.mark());
            let Some(arguments) = solver.match_template(header, goal, count as usize) else { return };
            solver.queue.extend(own_bounds);
            solver.require(bounds, &arguments);
            let outcome = solver.settle(start);
            // A field might refute an auto trait, and a bound lifetime might rule out an impl. The solver looks at neither.
            let may_be_refuted = |&waiting: &Ty| {
                (solver.is_auto_trait(waiting) || !waiting.escaping().is_empty())
                    && !solver.table.shallow(waiting.first()).is_open()
            };
            match outcome {
                Evaluation::Fails => {}
                Evaluation::Unknown => overlaps.is_undecided = true,
                _ if solver.table.has_assumed_since(mark) || solver.queue[start..].iter().any(may_be_refuted) => {
                    overlaps.is_undecided = true;
                }
                _ => overlaps.certain.push(Overlap {
                    other,
                    common: with_blanks(solver.table.resolve(goal)),
                    is_negative: false,
                }),
            }
        });
    }
}

fn with_blanks(ty: Ty) -> Ty {
    match ty.head() {
        Head::Variable(_, index) => Ty::new(Head::Parameter { index, name: sage_syntax::sym::UNDERSCORE }, &[]),
        _ => ty.map(with_blanks),
    }
}

/// Unification passes over lifetimes, but `fn(&u8)` is neither `fn(&'static u8)` nor any `fn(T)`.
fn binds_the_same(template: Ty, goal: Ty) -> bool {
    match (template.head(), goal.head()) {
        (Head::Parameter { .. }, _) => goal.escaping().is_empty(),
        (_, Head::Variable(..)) => template.escaping().is_empty(),
        _ if template.is_alias() || template.head() != goal.head() => true,
        _ => {
            let mut pairs = template.arguments().iter().zip(goal.arguments());
            template.regions() == goal.regions() && pairs.all(|(&template, &goal)| binds_the_same(template, goal))
        }
    }
}
