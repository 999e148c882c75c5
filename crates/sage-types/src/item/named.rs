//! The members that a name could mean. A body depends on these, and so on no member of another name.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{
    Db, DefFlags, DefKind, Known, Member, TraitGroup, def_info, fact, hides_trait, members, query, scope_traits,
    traits_of_group,
};
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::member_table::MemberTable;
use super::{Bucket, declared_type, inherent_impls};
use crate::solve::Sieve;
use crate::ty::{Head, Ty};

/// A function or a const, and the impl or trait that holds it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Named {
    pub owner: DefId,
    pub def: DefId,
    pub is_function: bool,
}

impl Named {
    pub(super) fn new(owner: DefId, member: &Member) -> Named {
        Named { owner, def: member.def, is_function: member.kind == DefKind::Function }
    }
}

fact! {
    about("the methods named {} in {}", name, krate);
    pub(crate) fn inherent_members_named(db, krate: CrateId, bucket: Bucket, name: Symbol) -> Known<Named> {
        let (impls, table) = (inherent_impls(db, krate, bucket), inherent_members(db, krate, bucket));
        let list = table.named(db, name).map(|(_, named)| named).collect();
        Known { list, complete: impls.complete && table.is_complete }
    }
}

query! {
    /// Over the `Self` types of [`inherent_members_named`], for a name that many impls have, such as `new`.
    pub(crate) fn inherent_sieve(db, krate: CrateId, bucket: Bucket, name: Symbol) -> Sieve {
        Sieve::new(inherent_members_named(db, krate, bucket, name).list.iter().map(|named| *declared_type(db, named.owner)))
    }
}

fact! {
    about("the methods named {} of the traits in scope in {}", name, scope);
    /// Without repeats.
    pub(crate) fn trait_members_named(db, scope: DefId, name: Symbol) -> Known<Named> {
        let (traits, near) = (scope_traits(db, scope), names_in_scope(db, scope));
        let list = near.named(db, name).map(|(_, named)| named).collect();
        let mut found = Known { list, complete: traits.is_complete && near.is_complete };
        for &(group, importer) in &traits.groups {
            let shared = group_members_named(db, group, name);
            found.complete &= shared.complete;
            let visible = shared.list.iter().filter(|(alias, named)| !hides_trait(db, importer, *alias, named.owner));
            found.list.extend(visible.map(|(_, named)| named));
        }
        found.list.sort_unstable_by_key(|named| (named.owner, named.def));
        found.list.dedup();
        found
    }
}

fact! {
    about("the methods named {} of the traits that globs bring from {}", name, group.module);
    /// Each with the name that its trait has in the group.
    fn group_members_named(db, group: TraitGroup, name: Symbol) -> Known<(Symbol, Named)> {
        let (traits, table) = (traits_of_group(db, group), group_members(db, group.module, group.viewer));
        let list = table.named(db, name).map(|(owner, named)| (traits[owner].0, named)).collect();
        Known { list, complete: table.is_complete }
    }
}

pub(crate) fn add_members_named(db: &dyn Db, owner: DefId, name: Symbol, found: &mut Known<Named>) {
    let members = members(db, owner);
    found.complete &= members.complete;
    let named = members.list.iter().filter(|member| member.name == name && is_value(member));
    found.list.extend(named.map(|member| Named::new(owner, member)));
}

pub(crate) fn is_value(member: &Member) -> bool {
    matches!(member.kind, DefKind::Function | DefKind::Const)
}

/// The crates that may hold impls without a trait for a type.
pub(crate) fn inherent_crates(db: &dyn Db, from: CrateId, ty: Ty) -> SmallVec<[CrateId; 3]> {
    match (ty.definition(), ty.head()) {
        (Some(def), _) if !def_info(db, def).flags.contains(DefFlags::INCOHERENT_IMPLS) => [def.krate][..].into(),
        (Some(_), _) | (_, Head::Primitive(_) | Head::Slice | Head::Array | Head::Pointer { .. }) => {
            standard_crates(db, from).clone()
        }
        _ => SmallVec::new(),
    }
}

query! {
    /// Those of `core`, `alloc` and `std` that a crate can reach.
    pub(crate) fn standard_crates(db, krate: CrateId) -> SmallVec<[CrateId; 3]> {
        let reachable = reachable_crates(db, krate);
        let is_named = |krate: &CrateId, name: &str| {
            let krate = &db.graph()[*krate];
            krate.is_std() && krate.name.as_str() == name
        };
        let find = |name| reachable.iter().copied().find(|krate| is_named(krate, name));
        ["core", "alloc", "std"].into_iter().filter_map(find).collect()
    }
}

query! {
    fn inherent_members(db, krate: CrateId, bucket: Bucket) -> MemberTable {
        MemberTable::new(db, inherent_impls(db, krate, bucket).list[..].into())
    }
}

query! {
    fn group_members(db, module: DefId, viewer: DefId) -> MemberTable {
        let group = TraitGroup { module, viewer };
        MemberTable::new(db, traits_of_group(db, group).iter().map(|(_, trait_)| *trait_).collect())
    }
}

query! {
    /// The members of the traits in a scope that are in no group.
    fn names_in_scope(db, scope) -> MemberTable {
        MemberTable::new(db, scope_traits(db, scope).near[..].into())
    }
}

/// A crate and all that it links to.
fn reachable_crates(db: &dyn Db, from: CrateId) -> Vec<CrateId> {
    let (mut all, mut next) = (vec![from], 0);
    while let Some(&krate) = all.get(next) {
        next += 1;
        for dependency in &db.graph()[krate].dependencies {
            if !all.contains(&dependency.krate) {
                all.push(dependency.krate);
            }
        }
    }
    all
}
