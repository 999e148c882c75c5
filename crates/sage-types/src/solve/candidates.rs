//! The impls whose headers might fit a goal.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, query};
use smallvec::SmallVec;

use super::may_match;
use super::sieve::{FEW_TEMPLATES, Sieve};
use crate::item::{Bucket, TraitImpl, trait_impls};
use crate::ty::Ty;

pub(super) struct Candidates<'db> {
    goal: Ty,
    few: SmallVec<[&'db TraitImpl; 4]>,
    /// Large buckets are read only as far as is needed: all of one may fit `Error: From<_>`, and two show that it is stuck.
    crowds: Vec<(&'db [TraitImpl], &'db Sieve)>,
    /// Whether an impl was left out whose header is partly unknown, and which might have fitted.
    pub lacks_one: bool,
}

impl<'db> Candidates<'db> {
    pub fn new(goal: Ty) -> Candidates<'db> {
        Candidates { goal, few: SmallVec::new(), crowds: Vec::new(), lacks_one: false }
    }

    /// Adds those of one crate, and tells whether all its impls are known.
    pub fn add_bucket(&mut self, db: &'db dyn Db, krate: CrateId, trait_: DefId, bucket: Bucket) -> bool {
        let impls = trait_impls(db, krate, trait_, bucket);
        if impls.list.len() <= FEW_TEMPLATES {
            self.add(db, &impls.list);
        } else {
            let sieve = trait_impl_sieve(db, krate, trait_, bucket);
            self.add(db, sieve.with_unknown().map(|position| &impls.list[position]));
            self.crowds.push((&impls.list, sieve));
        }
        impls.complete
    }

    pub fn add(&mut self, db: &dyn Db, impls: impl IntoIterator<Item = &'db TraitImpl>) {
        for candidate in impls.into_iter().filter(|candidate| may_match(candidate.header, self.goal)) {
            if candidate.header.has_unknown() {
                // What std cannot resolve comes from its own dependencies, whose types no user can name.
                self.lacks_one |= !db.graph()[candidate.def.krate].is_std();
            } else {
                self.few.push(candidate);
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &'db TraitImpl> {
        let crowds = self.crowds.iter().flat_map(|&(impls, sieve)| {
            // A goal is a predicate, so its head always tells something.
            sieve.candidates(self.goal).into_iter().flatten().map(move |position| &impls[position])
        });
        let fits = |candidate: &&TraitImpl| !candidate.header.has_unknown() && may_match(candidate.header, self.goal);
        self.few.iter().copied().chain(crowds.filter(fits))
    }
}

query! {
    fn trait_impl_sieve(db, krate: CrateId, trait_: DefId, bucket: Bucket) -> Sieve {
        Sieve::new(trait_impls(db, krate, trait_, bucket).list.iter().map(|it| it.header))
    }
}
