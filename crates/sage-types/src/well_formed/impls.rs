//! What a trait demands of an impl: its supertraits and where-clauses, and the bounds of its associated types.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, def_info};

use super::{projected_trait, trait_clauses};
use crate::contract::{Contract, contract};
use crate::item::{
    elaborate_with_lifetimes, evaluated_member_type, generics, implied_bounds_with_lifetimes, member_named,
    predicates_with_lifetimes, trait_with_lifetimes, type_with_lifetimes,
};
use crate::ty::{Flags, Head, Ty};

#[derive(Copy, Clone, Debug)]
pub struct Obligation {
    pub predicate: Ty,
    /// Whether the trait says so itself, and not through another trait.
    pub is_direct: bool,
}

/// For an impl of a trait, or an associated type in one. What is about an associated type is that type's to meet.
pub fn impl_obligations(db: &dyn Db, def: DefId) -> Vec<Obligation> {
    let owner = generics(db, def).parent.unwrap_or(def);
    let is_of_trait = def_info(db, owner).flags.contains(DefFlags::TRAIT_IMPL);
    let Some(header) = is_of_trait.then(|| *trait_with_lifetimes(db, owner)).flatten() else { return Vec::new() };
    let Some(trait_) = header.definition().filter(|trait_| !trait_.is_root()) else { return Vec::new() };
    let applied = |it: Ty| it.substitute_all(header.arguments(), header.regions());
    let mut direct: Vec<Ty> = trait_clauses(db, trait_).map(applied).collect();
    direct.extend(crate::item::bounds_with_lifetimes(db, trait_).iter().map(|&it| applied(it)));
    let mut all = elaborate_with_lifetimes(db, &direct);
    all.retain(|&predicate| predicate != header && answerable(db, owner, header, predicate) == def);
    if def != owner {
        all.extend(bounds_of_type(db, def));
    }
    all.into_iter()
        .map(|predicate| Obligation { predicate, is_direct: def != owner || direct.contains(&predicate) })
        .collect()
}

/// The associated type of the impl `owner` that a predicate is about, or else the impl.
fn answerable(db: &dyn Db, owner: DefId, header: Ty, predicate: Ty) -> DefId {
    let member = |ty: Ty| match ty.head() {
        Head::Projection(associated) if projected_trait(db, ty)?.head() == header.head() => {
            member_named(db, owner, def_info(db, associated).name.as_str())
        }
        _ => None,
    };
    let value = || member(predicate.argument(1)).filter(|_| predicate.head() == Head::Equals);
    member(predicate.subject()).or_else(value).unwrap_or(owner)
}

fn bounds_of_type(db: &dyn Db, def: DefId) -> Vec<Ty> {
    let Some(Contract { declared, types, regions, .. }) = contract(db, def) else { return Vec::new() };
    let itself = Ty::with_regions(Head::Projection(declared), &types, &regions);
    let mut value = *type_with_lifetimes(db, def);
    if value.has(Flags::UNEVALUATED) {
        value = *evaluated_member_type(db, def);
    }
    // Its bounds can be read only where the trait's where-clauses on it hold.
    let bounds = implied_bounds_with_lifetimes(db, declared);
    let clauses = if bounds.is_empty() { &[] } else { predicates_with_lifetimes(db, declared) };
    let bounds = bounds.iter().chain(clauses);
    bounds.map(|bound| with_value(bound.substitute_all(&types, &regions), itself, value)).collect()
}

/// Normalising `projection` would ask a where-clause first, and so take for granted what is to be proved.
fn with_value(term: Ty, projection: Ty, value: Ty) -> Ty {
    let inside = |part: Ty| with_value(part, projection, value);
    match term.head() {
        _ if term == projection => value,
        Head::Equals => term.first().map(inside).equals(inside(term.argument(1))),
        _ if term.has(Flags::ALIAS) => term.map(inside),
        _ => term,
    }
}
