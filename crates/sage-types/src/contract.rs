//! What another declaration lets an item require. A member of an impl may ask no more than its trait's member does, and
//! an impl of `Drop` no more than its type.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info, members};

use crate::item::{generics, lang, late_bound, lifetime_count, predicates_with_lifetimes, trait_with_lifetimes};
use crate::region::{Region, Regions};
use crate::ty::{Arguments, Flags, Head, Ty};

/// Its terms use the generics of the item that is bound by it.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The trait's member, or the type that is dropped.
    pub declared: DefId,
    /// The arguments that `declared` has here.
    pub types: Arguments,
    /// A lifetime that each call of the trait's function chooses has a number past the item's own.
    pub regions: Regions,
    /// The item's own lifetimes and those further ones.
    pub lifetime_count: usize,
    /// The predicates that may be assumed.
    pub granted: Vec<Ty>,
}

/// None for other items, and where the generics of the two do not correspond.
pub fn contract(db: &dyn Db, def: DefId) -> Option<Contract> {
    if def_info(db, def).kind == DefKind::Impl { of_destructor(db, def) } else { of_member(db, def) }
}

/// The trait's member of the same name and kind.
pub fn declared_member(db: &dyn Db, def: DefId) -> Option<DefId> {
    let info = def_info(db, def);
    let owner = info.parent.filter(|owner| def_info(db, *owner).flags.contains(DefFlags::TRAIT_IMPL))?;
    let trait_ = trait_with_lifetimes(db, owner).as_ref()?.definition().filter(|trait_| !trait_.is_root())?;
    let mut all = members(db, trait_).list.iter();
    all.find(|member| member.name == info.name && member.kind == info.kind).map(|member| member.def)
}

/// For each lifetime of a member's own, whether every call chooses it anew.
pub fn own_late_bound(db: &dyn Db, def: DefId) -> Vec<bool> {
    let generics = generics(db, def);
    match generics.parent {
        Some(parent) if def_info(db, def).kind == DefKind::Function => {
            late_bound(db, def).iter().skip(*lifetime_count(db, parent)).copied().collect()
        }
        _ => vec![false; generics.lifetimes as usize],
    }
}

impl Contract {
    /// A term of `declared`, as the item sees it.
    pub fn translate(&self, ty: Ty) -> Ty {
        ty.substitute_all(&self.types, &self.regions)
    }

    fn granting(mut self, db: &dyn Db, outer: &[Ty]) -> Contract {
        let declared = predicates_with_lifetimes(db, self.declared).iter().map(|&it| self.translate(it));
        self.granted = outer.iter().copied().chain(declared).collect();
        self
    }
}

fn of_destructor(db: &dyn Db, def: DefId) -> Option<Contract> {
    let header = trait_with_lifetimes(db, def).filter(|it| it.head() == Head::Implements(lang(db, def.krate).drop))?;
    let (ty, lifetime_count) = (header.first(), *lifetime_count(db, def));
    let Head::Adt(declared) = ty.head() else { return None };
    let (types, regions) = (ty.arguments().into(), ty.regions().into());
    // A parameter that the type does not mention only names an associated type, as the `U` in `T: Trait<Item = U>` does.
    let mut is_further = |part: Ty| matches!(part.head(), Head::Parameter { .. }) && !ty.arguments().contains(&part);
    let naming = predicates_with_lifetimes(db, def).iter().filter(|it| it.any(Flags::PARAMETER, &mut is_further));
    let naming: Vec<Ty> = naming.copied().collect();
    Some(Contract { declared, types, regions, lifetime_count, granted: Vec::new() }.granting(db, &naming))
}

fn of_member(db: &dyn Db, def: DefId) -> Option<Contract> {
    let (declared, own) = (declared_member(db, def)?, generics(db, def));
    let header = (*trait_with_lifetimes(db, own.parent?))?;
    if own.parameters.len() != generics(db, declared).parameters.len() {
        return None;
    }
    let parameters = (0..own.parameters.len()).map(|position| own.own(position));
    let types = header.arguments().iter().copied().chain(parameters).collect();

    let mut regions = Regions::from_slice(header.regions());
    regions.resize(*lifetime_count(db, header.definition()?), Region::Erased);
    let (inherited, mut count) = (*lifetime_count(db, own.parent?), *lifetime_count(db, def));
    let mut early = own_late_bound(db, def).into_iter().zip(inherited..).filter(|(is_late, _)| !is_late);
    for is_late in own_late_bound(db, declared) {
        let index = if is_late { count } else { early.next()?.1 };
        count += usize::from(is_late);
        regions.push(Region::Parameter(u16::try_from(index).ok()?));
    }
    let contract = Contract { declared, types, regions, lifetime_count: count, granted: Vec::new() };
    early.next().is_none().then(|| contract.granting(db, predicates_with_lifetimes(db, own.parent.unwrap_or(def))))
}
