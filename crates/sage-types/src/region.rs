//! Lifetimes in terms, and erasing them.
//!
//! What an item declares keeps its lifetimes. Inference sees the same terms with the free ones erased, so an edit to a
//! lifetime infers nothing again. Bound ones stay, since `fn(&u8)` is not `fn(&'static u8)`.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::ty::{Arguments, Flags, Head, Ty};

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Region {
    Static,
    /// It counts the parent's lifetimes, then the item's written ones, then those that its header leaves out.
    Parameter(u16),
    /// Bound by the nearest function pointer or `dyn` that lists it, or else by the whole predicate.
    Bound(BoundRegion),
    /// Left to the borrow checker.
    Erased,
}

pub type Regions = SmallVec<[Region; 4]>;

/// A binder takes the lowest numbers that the binders around it leave free.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BoundRegion(u8);

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct BoundSet(u64);

impl BoundRegion {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

impl BoundSet {
    pub const EMPTY: BoundSet = BoundSet(0);

    pub fn of(region: BoundRegion) -> BoundSet {
        BoundSet(1u64.wrapping_shl(region.0.into()))
    }

    /// Those of a term with this head and these regions, from those of its arguments.
    pub(crate) fn escaping(head: Head, arguments: impl Iterator<Item = BoundSet>, regions: &[Region]) -> BoundSet {
        let set = |regions: &[Region]| {
            regions.iter().fold(BoundSet::EMPTY, |set, region| match region {
                Region::Bound(bound) => set.union(BoundSet::of(*bound)),
                _ => set,
            })
        };
        let (used, declared) = split_declared(head, regions);
        arguments.fold(BoundSet::EMPTY, BoundSet::union).without(set(declared)).union(set(used))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, region: BoundRegion) -> bool {
        self.0 & BoundSet::of(region).0 != 0
    }

    pub fn union(self, other: BoundSet) -> BoundSet {
        BoundSet(self.0 | other.0)
    }

    pub fn without(self, other: BoundSet) -> BoundSet {
        BoundSet(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = BoundRegion> {
        (0..(u64::BITS - self.0.leading_zeros()) as u8).map(BoundRegion).filter(move |&region| self.contains(region))
    }

    /// None if the set is full.
    pub fn first_absent(self) -> Option<BoundRegion> {
        (self.0 != u64::MAX).then(|| BoundRegion(self.0.trailing_ones() as u8))
    }
}

/// Of a term's regions, those that it uses and those that it binds.
pub fn split_declared<R>(head: Head, regions: &[R]) -> (&[R], &[R]) {
    match head {
        Head::FunctionPointer(_) => (&[], regions),
        Head::Dyn => regions.split_at(regions.len().min(1)),
        _ => (regions, &[]),
    }
}

impl Ty {
    /// With every free region erased.
    pub fn erased(self) -> Ty {
        self.map_free_regions(&mut |_| Region::Erased)
    }

    /// For a part that is taken from under its binder.
    pub fn without_escaping(self) -> Ty {
        self.erase_bound(self.escaping())
    }

    fn erase_bound(self, wanted: BoundSet) -> Ty {
        let wanted = self.escaping().without(self.escaping().without(wanted));
        if wanted.is_empty() {
            return self;
        }
        let (used, declared) = split_declared(self.head(), self.regions());
        let used = used.iter().map(|&region| match region {
            Region::Bound(bound) if wanted.contains(bound) => Region::Erased,
            _ => region,
        });
        let regions: Regions = used.chain(declared.iter().copied()).collect();
        let arguments: Arguments = self.arguments().iter().map(|argument| argument.erase_bound(wanted)).collect();
        Ty::with_regions(self.head(), &arguments, &regions)
    }

    pub(crate) fn map_free_regions(self, change: &mut impl FnMut(Region) -> Region) -> Ty {
        if !self.has(Flags::FREE_REGION) {
            return self;
        }
        let is_free = |region| matches!(region, Region::Static | Region::Parameter(_));
        let regions: Regions = self.regions().iter().map(|&it| if is_free(it) { change(it) } else { it }).collect();
        let arguments: Arguments = self.arguments().iter().map(|argument| argument.map_free_regions(change)).collect();
        Ty::with_regions(self.head(), &arguments, &regions)
    }

    /// Replaces the parameters of both kinds. A lifetime without an argument is erased.
    pub fn substitute_all(self, arguments: &[Ty], regions: &[Region]) -> Ty {
        let mut argument = |region| match region {
            Region::Parameter(index) => regions.get(usize::from(index)).copied().unwrap_or(Region::Erased),
            _ => region,
        };
        self.map_free_regions(&mut argument).substitute(arguments)
    }

    /// Visits the index of each lifetime parameter in it.
    pub fn for_each_lifetime(self, visit: &mut impl FnMut(u16)) {
        self.any(Flags::FREE_REGION, &mut |part| {
            for region in part.regions() {
                if let Region::Parameter(index) = region {
                    visit(*index);
                }
            }
            false
        });
    }

    /// A function pointer that binds what escapes from its parts, but for what binders further out have.
    pub fn function_pointer(head: Head, parts: &[Ty], outer: BoundSet) -> Ty {
        let declared: Regions = Ty::tuple(parts).escaping().without(outer).iter().map(Region::Bound).collect();
        Ty::with_regions(head, parts, &declared)
    }
}

/// The predicates as inference sees them.
pub(crate) fn erased_predicates(predicates: &[Ty]) -> Box<[Ty]> {
    predicates
        .iter()
        .filter(|predicate| predicate.head() != Head::Outlives)
        .map(|predicate| predicate.erased())
        .collect()
}

/// The first `count` lifetime parameters.
pub fn identity_regions(count: usize) -> Regions {
    (0..count as u16).map(Region::Parameter).collect()
}
