//! What the code of an item may take for granted.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, body_impls, def_info};

use super::Solver;
use crate::contract::contract;
use crate::item::{
    Bucket, PredicateSet, elaborate, generics, impl_place, inherent_impls, is_unresolved_bound, listed_impls,
    predicates, query,
};
use crate::region::erased_predicates;
use crate::ty::{Flags, Ty};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Environment {
    /// The item's where-clauses and its parent's, with all that they imply, normalised.
    pub predicates: Vec<Ty>,
    /// Whether a bound could not be resolved.
    pub lacks_bounds: bool,
    /// The impls in the enclosing bodies that the crate's table lacks.
    pub trait_impls: Vec<LocalImpl>,
    pub inherent_impls: Vec<(Bucket, DefId)>,
    pub lacks_impls: bool,
    /// Whether it may change the answer to a goal without parameters.
    pub is_peculiar: bool,
    pub(super) is_being_normalised: bool,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct LocalImpl {
    pub trait_: DefId,
    pub bucket: Bucket,
    pub def: DefId,
}

sage_resolve::query! {
    on_cycle = Environment { lacks_bounds: true, lacks_impls: true, is_peculiar: true, ..Environment::default() };
    pub(crate) fn environment(db, def) -> Environment {
        if def.is_root() { Environment::default() } else { Environment::new(db, def, assumptions(db, def)) }
    }
}

query! {
    /// What the item's own where-clauses must follow from: see [`Contract`](crate::Contract).
    pub(super) fn granted_environment(db, def) -> Environment {
        let granted = contract(db, def).map(|contract| erased_predicates(&contract.granted));
        Environment::new(db, def, granted.unwrap_or_default().into())
    }
}

impl Environment {
    fn new(db: &dyn Db, def: DefId, assumptions: Vec<Ty>) -> Environment {
        let predicates = elaborate(db, assumptions.into_iter().map(Ty::without_escaping));
        let predicates = predicates.into_iter().map(Ty::without_escaping).collect();
        let mut environment = Environment { predicates, ..Environment::default() };
        for owner in enclosing_bodies(db, def) {
            let impls = body_impls(db, owner);
            environment.lacks_impls |= !impls.complete;
            impls.list.iter().for_each(|&local| environment.add_impl(db, local));
        }
        environment.note_peculiarity();
        if environment.predicates.iter().any(|predicate| predicate.has(Flags::ALIAS)) {
            environment.normalise(db, def.krate);
            environment.note_peculiarity();
        }
        environment.lacks_bounds = environment.predicates.iter().any(|&it| is_unresolved_bound(it) || it.has_unknown());
        environment
    }

    fn note_peculiarity(&mut self) {
        self.is_peculiar = self.lacks_impls
            || !self.trait_impls.is_empty()
            || self.predicates.iter().any(|predicate| !predicate.has(Flags::PARAMETER));
    }

    /// It is not lowered yet, since a constant in its header may need this very environment.
    fn add_impl(&mut self, db: &dyn Db, def: DefId) {
        match *impl_place(db, def) {
            Some((None, bucket)) if inherent_impls(db, def.krate, bucket).list.contains(&def) => {}
            Some((None, bucket)) => self.inherent_impls.push((bucket, def)),
            Some((Some(trait_), bucket)) => {
                let local = LocalImpl { trait_, bucket, def };
                if !listed_impls(db, def.krate, trait_, bucket).contains(&def) && !self.trait_impls.contains(&local) {
                    self.trait_impls.push(local);
                }
            }
            None => self.lacks_impls = true,
        }
    }

    pub fn local_impls_of(&self, trait_: DefId) -> impl Iterator<Item = LocalImpl> {
        self.trait_impls.iter().copied().filter(move |local| local.trait_ == trait_)
    }

    fn normalise(&mut self, db: &dyn Db, krate: CrateId) {
        self.is_being_normalised = true;
        let mut solver = Solver::new(db, krate, self);
        let mut normalised = PredicateSet::default();
        for &predicate in &self.predicates {
            // One whose associated type has no impl is an error of its own, and tells nothing.
            let normal = solver.normalise_fully(predicate);
            if !normal.has_unknown() || predicate.has_unknown() || !solver.fails_to_normalise(predicate) {
                normalised.insert(normal);
            }
        }
        self.predicates = normalised.into_vec();
        self.is_being_normalised = false;
    }
}

fn assumptions(db: &dyn Db, def: DefId) -> Vec<Ty> {
    let generics = generics(db, def);
    let mut all = generics.parent.map(|parent| assumptions(db, parent)).unwrap_or_default();
    if def_info(db, def).kind == DefKind::Trait {
        all.push(Ty::implements(def, &generics.identity(db)));
    }
    all.extend(predicates(db, def, generics));
    all
}

/// The item itself, and each item whose body holds it.
fn enclosing_bodies(db: &dyn Db, def: DefId) -> impl Iterator<Item = DefId> {
    let ancestors = std::iter::successors(Some(def), move |&def| def_info(db, def).parent);
    ancestors.filter(move |&def| matches!(def_info(db, def).kind, DefKind::Function | DefKind::Const | DefKind::Static))
}

query! {
    /// The impls that an item sees, without its where-clauses.
    pub(super) fn bare_environment(db, def) -> Environment {
        Environment { predicates: Vec::new(), lacks_bounds: false, ..environment(db, def).clone() }
    }
}
