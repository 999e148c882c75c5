//! The members that a name could mean. A body depends on these, and so on no member of another name.

use sage_ir::id::{CrateId, DefId};
use sage_resolve::{CrateKey, Db, DefFlags, DefKind, Known, Member, def_info, members, traits_in_scope};
use sage_syntax::Symbol;
use smallvec::SmallVec;

use super::{Bucket, inherent_impls, query};
use crate::ty::{Head, Ty};

/// A function or a const, and the impl or trait that holds it.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Named {
    pub owner: DefId,
    pub def: DefId,
    pub is_function: bool,
}

#[salsa::tracked(returns(ref))]
pub(crate) fn inherent_members_named(db: &dyn Db, krate: CrateId, bucket: Bucket, name: Symbol) -> Known<Named> {
    let impls = inherent_impls(db, krate, bucket);
    let mut found = Known { list: Vec::new(), complete: impls.complete };
    impls.list.iter().for_each(|&owner| add_members_named(db, owner, name, &mut found));
    found
}

#[salsa::tracked(returns(ref))]
pub(crate) fn trait_members_named(db: &dyn Db, scope: DefId, name: Symbol) -> Known<Named> {
    let names = names_in_scope(db, scope);
    let mut found = Known { list: Vec::new(), complete: names.is_complete };
    for (_, owner) in names.members.iter().filter(|(member, _)| *member == name) {
        add_members_named(db, names.traits[*owner as usize], name, &mut found);
    }
    found
}

pub(crate) fn add_members_named(db: &dyn Db, owner: DefId, name: Symbol, found: &mut Known<Named>) {
    let members = members(db, owner);
    found.complete &= members.complete;
    let named = members.list.iter().filter(|member| member.name == name && is_value(member));
    found.list.extend(named.map(|member| Named {
        owner,
        def: member.def,
        is_function: member.kind == DefKind::Function,
    }));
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

/// Those of `core`, `alloc` and `std` that a crate can reach.
pub(crate) fn standard_crates(db: &dyn Db, from: CrateId) -> &SmallVec<[CrateId; 3]> {
    #[salsa::tracked(returns(ref))]
    fn standard_crates<'db>(db: &'db dyn Db, from: CrateKey<'db>) -> SmallVec<[CrateId; 3]> {
        let reachable = reachable_crates(db, from.id(db));
        let is_named = |krate: &CrateId, name: &str| {
            let krate = &db.graph()[*krate];
            krate.is_std() && krate.name.as_str() == name
        };
        let find = |name| reachable.iter().copied().find(|krate| is_named(krate, name));
        ["core", "alloc", "std"].into_iter().filter_map(find).collect()
    }
    standard_crates(db, CrateKey::new(db, from))
}

/// The name of each member of the traits in a scope, with the index of its trait: a few hundred, quick to scan.
#[derive(Debug, Default, PartialEq, Eq)]
struct NamesInScope {
    traits: Box<[DefId]>,
    members: Box<[(Symbol, u32)]>,
    is_complete: bool,
}

query! {
    fn names_in_scope(db, scope) -> NamesInScope {
        let traits = traits_in_scope(db, scope);
        let (mut names, mut is_complete) = (Vec::new(), traits.complete);
        for (index, &trait_) in traits.list.iter().enumerate() {
            let members = members(db, trait_);
            is_complete &= members.complete;
            names.extend(members.list.iter().filter(|it| is_value(it)).map(|member| (member.name, index as u32)));
        }
        NamesInScope { traits: traits.list[..].into(), members: names.into(), is_complete }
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
