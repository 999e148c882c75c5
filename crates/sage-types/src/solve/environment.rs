//! What the code of an item may take for granted.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, body_impls, def_info};

use super::Solver;
use crate::contract::contract;
use crate::item::{
    Bucket, PredicateSet, TraitImpl, declared_type, elaborate, generics, implemented_trait, inherent_impls,
    is_unresolved_bound, predicates, query, trait_impl, trait_impls,
};
use crate::region::erased_predicates;
use crate::ty::{Flags, Ty};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Environment {
    /// The item's where-clauses and its parent's, with all that they imply, normalised.
    pub predicates: Vec<Ty>,
    /// Whether a bound could not be resolved.
    pub lacks_bounds: bool,
    /// Impls that macros made in the enclosing bodies, which the crate's table lacks.
    pub trait_impls: Vec<TraitImpl>,
    pub inherent_impls: Vec<(Bucket, DefId)>,
    pub lacks_impls: bool,
    /// Whether it may change the answer to a goal without parameters.
    pub is_peculiar: bool,
    pub(super) is_being_normalised: bool,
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

    fn add_impl(&mut self, db: &dyn Db, def: DefId) {
        let bucket = Bucket::of(*declared_type(db, def));
        match implemented_trait(db, def).map(Ty::definition) {
            None if inherent_impls(db, def.krate, bucket).list.contains(&def) => {}
            None => self.inherent_impls.push((bucket, def)),
            Some(Some(trait_)) if !trait_.is_root() => {
                let mut known = trait_impls(db, def.krate, trait_, bucket).list.iter().chain(&self.trait_impls);
                if known.all(|known| known.def != def) {
                    self.trait_impls.extend(trait_impl(db, def));
                }
            }
            Some(_) => self.lacks_impls = true,
        }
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
