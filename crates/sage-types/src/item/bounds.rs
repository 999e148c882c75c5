//! Where-clauses, supertraits and the bounds of associated types, as predicates.

use rustc_hash::FxHashSet;
use sage_ir::code::{Bound, GenericArg, Shape, TypeKind};
use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, Known, Meaning, members, resolved_signature};
use sage_syntax::Symbol;

use super::index::{BOUNDS, PREDICATES, SUPERTRAITS, stored};
use super::{Generics, PredicateSet, generics, lang, query};
use crate::lower::{Lowerer, named_trait};
use crate::region::{Region, erased_predicates};
use crate::ty::{Head, Ty};

/// More than any real hierarchy has: the numeric traits of linear algebra crates reach about 150.
const IMPLIED_LIMIT: usize = 600;

query! {
    about("the bounds of {}");
    fn declared_predicates(db, def) -> Box<[Ty]> {
        erased_predicates(lowered_predicates(db, def))
    }
}

query! {
    about("the bounds of {}");
    fn lowered_predicates(db, def) -> Box<[Ty]> {
        stored(db, PREDICATES, def).unwrap_or_else(|| Lowerer::of_signature(db, def).predicates().into())
    }
}

query! {
    about("the bounds of {}");
    /// What a trait says of `Self`, or an associated type of itself.
    pub(crate) fn declared_bounds(db, def) -> Box<[Ty]> {
        erased_predicates(bounds_with_lifetimes(db, def))
    }
}

query! {
    about("the bounds of {}");
    pub(crate) fn bounds_with_lifetimes(db, def) -> Box<[Ty]> {
        stored(db, BOUNDS, def).unwrap_or_else(|| Lowerer::of_signature(db, def).own_bounds().into())
    }
}

query! {
    about("the supertraits of {}");
    /// By name alone: `T::Item` must be found before any bound can be lowered, since bounds may mention it.
    pub(super) fn direct_supertraits(db, def) -> Known<DefId> {
        stored(db, SUPERTRAITS, def).unwrap_or_else(|| name_supertraits(db, def))
    }
}

query! {
    about("the supertraits of {}");
    /// The declared bounds of a trait or an associated type, and all that they imply through supertraits.
    pub(crate) fn implied_bounds(db, def) -> Box<[Ty]> {
        let mut all = PredicateSet::default();
        erased_predicates(implied_bounds_with_lifetimes(db, def)).iter().for_each(|&bound| _ = all.insert(bound));
        all.into_vec().into()
    }
}

query! {
    about("the supertraits of {}");
    /// Whether a trait or one of its supertraits has the bound `'static`. Like those, it is found by name alone.
    pub(crate) fn is_static_trait(db, def) -> bool {
        generics(db, def).parameters.first().is_some_and(|own| own.outlives == Some(Region::Static))
            || direct_supertraits(db, def).list.iter().any(|&supertrait| *self::is_static_trait(db, supertrait))
    }
}

query! {
    about("the supertraits of {}");
    pub fn implied_bounds_with_lifetimes(db, def) -> Box<[Ty]> {
        let mut all = PredicateSet::default();
        bounds_with_lifetimes(db, def).iter().for_each(|&bound| _ = all.insert(bound));
        let mut next = 0;
        while let Some(&predicate) = all.as_slice().get(next) {
            next += 1;
            let Head::Implements(trait_) = predicate.head() else { continue };
            if trait_.is_root() {
                continue;
            }
            if all.as_slice().len() > IMPLIED_LIMIT {
                all.insert(unresolved_bound(def, predicate.first()));
                break;
            }
            for bound in bounds_with_lifetimes(db, trait_) {
                all.insert(bound.substitute_all(predicate.arguments(), predicate.regions()));
            }
        }
        all.into_vec().into()
    }
}

/// An item's own bounds and where-clauses, `Sized` included, without those of its parent.
pub(crate) fn predicates<'db>(db: &'db dyn Db, def: DefId, generics: &Generics) -> &'db [Ty] {
    if generics.has_predicates { declared_predicates(db, def) } else { &[] }
}

pub fn predicates_with_lifetimes(db: &dyn Db, def: DefId) -> &[Ty] {
    if generics(db, def).has_predicates { lowered_predicates(db, def) } else { &[] }
}

/// Stands for a bound that could not be resolved. A crate's root is no trait, so nothing is concluded from it.
pub(crate) fn unresolved_bound(context: DefId, subject: Ty) -> Ty {
    Ty::implements(DefId::root(context.krate), &[subject])
}

pub(crate) fn is_unresolved_bound(predicate: Ty) -> bool {
    predicate.is_unknown() || matches!(predicate.head(), Head::Implements(trait_) if trait_.is_root())
}

pub(super) fn is_declared_sized(db: &dyn Db, def: DefId, parameter: Ty) -> bool {
    predicates(db, def, generics(db, def)).contains(&Ty::implements(lang(db, def.krate).sized, &[parameter]))
}

/// The predicates, each followed by what it implies, without repeats.
pub(crate) fn elaborate(db: &dyn Db, predicates: impl IntoIterator<Item = Ty>) -> Vec<Ty> {
    let mut all = PredicateSet::default();
    for predicate in predicates {
        if all.insert(predicate)
            && let Head::Implements(trait_) = predicate.head()
            && !trait_.is_root()
        {
            if predicate.regions().is_empty() {
                implied_bounds(db, trait_).iter().for_each(|it| _ = all.insert(it.substitute(predicate.arguments())));
            } else {
                erased_predicates(&elaborate_with_lifetimes(db, &[predicate]))
                    .iter()
                    .for_each(|&it| _ = all.insert(it));
            }
        }
    }
    all.into_vec()
}

pub fn elaborate_with_lifetimes(db: &dyn Db, predicates: &[Ty]) -> Vec<Ty> {
    let mut all = PredicateSet::default();
    for &predicate in predicates {
        if all.insert(predicate)
            && let Head::Implements(trait_) = predicate.head()
            && !trait_.is_root()
        {
            for implied in implied_bounds_with_lifetimes(db, trait_) {
                all.insert(implied.substitute_all(predicate.arguments(), predicate.regions()));
            }
        }
    }
    all.into_vec()
}

/// The associated type `name` of a trait or of one of its supertraits, with the trait that declares it.
/// The error says whether there certainly is none.
pub(crate) fn associated_type_named(db: &dyn Db, trait_: DefId, name: Symbol) -> Result<(DefId, DefId), bool> {
    let (mut traits, mut seen) = (vec![trait_], FxHashSet::default());
    let (mut next, mut is_certain) = (0, true);
    while let Some(&owner) = traits.get(next) {
        next += 1;
        let members = members(db, owner);
        if let Some(member) = members.list.iter().find(|it| it.name == name && it.kind == DefKind::TypeAlias) {
            return Ok((owner, member.def));
        }
        if traits.len() > IMPLIED_LIMIT {
            return Err(false);
        }
        let supertraits = direct_supertraits(db, owner);
        is_certain &= members.complete && supertraits.complete;
        for supertrait in &supertraits.list {
            if *supertrait != trait_ && seen.insert(*supertrait) {
                traits.push(*supertrait);
            }
        }
    }
    Err(is_certain)
}

fn name_supertraits(db: &dyn Db, def: DefId) -> Known<DefId> {
    let resolved = resolved_signature(db, def);
    let code = &resolved.code;
    let Shape::Trait { supertraits } = &code.shape else { return Known { list: Vec::new(), complete: false } };
    let is_self = |subject: &GenericArg| match subject {
        GenericArg::Type(ty) => matches!(code[*ty].kind, TypeKind::Path(path)
            if code[path].segments.len() == 1 && matches!(resolved.path(path).segments[..], [Meaning::SelfType(_)])),
        _ => false,
    };
    let clauses = code.generics.predicates.iter().filter(|predicate| is_self(&predicate.subject));
    let mut known = Known::default();
    for bound in supertraits.iter().chain(clauses.flat_map(|predicate| &predicate.bounds)) {
        if let Bound::Trait { path, relaxed: false, .. } = bound {
            match named_trait(db, resolved, *path) {
                Some(supertrait) => known.list.push(supertrait),
                None => known.complete = false,
            }
        }
    }
    known
}
