//! Types with a region in every position. They live in an arena of one body, and are never interned.

use sage_ir::id::{DefId, mix};
use sage_types::{
    BoundRegion, BoundSet, Flags, Head, Region, Ty, late_bound, lifetime_count, signature_with_lifetimes,
    split_declared,
};
use smallvec::SmallVec;

use super::{Prover, RegionId};

/// A node or a constraint stays in memory until the body is checked, so the limit on steps must bound their number.
pub(super) const NODE_STEPS: usize = 25;

#[derive(Copy, Clone)]
pub(crate) struct Type<'a>(&'a Node<'a>);

pub(crate) struct Node<'a> {
    /// As inference knows it.
    pub erased: Ty,
    /// Those of `erased`. A closure or a future has a third: a tuple of what it captures.
    pub arguments: &'a [Type<'a>],
    pub regions: &'a [Slot],
    pub has_free: bool,
    /// Equal for equal types.
    pub hash: u64,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Slot {
    Free(RegionId),
    Bound(BoundRegion),
    /// A lifetime of a function that each call chooses anew.
    Late,
}

pub(super) type Types<'a> = SmallVec<[Type<'a>; 4]>;
pub(super) type Slots = SmallVec<[Slot; 4]>;

/// The arguments of an item.
#[derive(Copy, Clone)]
pub(super) struct Substitution<'s, 'a> {
    /// None for the item that is being checked, whose parameters stand for themselves.
    pub types: Option<&'s [Type<'a>]>,
    pub regions: &'s [Slot],
}

impl<'a> std::ops::Deref for Type<'a> {
    type Target = Node<'a>;

    fn deref(&self) -> &Node<'a> {
        self.0
    }
}

impl<'a> Type<'a> {
    pub fn head(self) -> Head {
        self.erased.head()
    }

    /// The type itself if it has no such argument, which only a fault leads to.
    pub fn argument(self, index: usize) -> Type<'a> {
        self.arguments.get(index).copied().unwrap_or(self)
    }

    pub fn first(self) -> Type<'a> {
        self.argument(0)
    }

    /// Of a closure or a future.
    pub fn captures(self) -> &'a [Type<'a>] {
        self.arguments.get(2).map_or(&[], |captures| captures.0.arguments)
    }

    /// That of a reference, or the one that a `dyn` outlives.
    pub fn region(self) -> Option<RegionId> {
        self.regions.first()?.free()
    }

    pub fn has_regions(self) -> bool {
        self.has_free || self.erased.has(Flags::BOUND_REGION)
    }

    pub(super) fn substitution(self) -> Substitution<'a, 'a> {
        Substitution { types: Some(self.0.arguments), regions: self.0.regions }
    }

    pub fn for_each_region(self, visit: &mut impl FnMut(RegionId)) {
        if self.has_free {
            self.regions.iter().filter_map(|slot| slot.free()).for_each(&mut *visit);
            self.arguments.iter().for_each(|argument| argument.for_each_region(visit));
        }
    }
}

impl Slot {
    pub fn free(self) -> Option<RegionId> {
        if let Slot::Free(region) = self { Some(region) } else { None }
    }
}

impl<'a> Prover<'a, '_> {
    pub(super) fn new_region(&mut self) -> RegionId {
        self.region_count += 1;
        RegionId::new(self.region_count - 1)
    }

    pub(super) fn make(&self, head: Head, arguments: &[Type<'a>], regions: &[Slot]) -> Type<'a> {
        let known = if matches!(head, Head::Closure(_) | Head::Future(_)) { 2 } else { arguments.len() };
        let erased: SmallVec<[Ty; 4]> = arguments.iter().take(known).map(|argument| argument.erased).collect();
        let bound = regions
            .iter()
            .map(|slot| if let Slot::Bound(bound) = slot { Region::Bound(*bound) } else { Region::Erased });
        self.node(Ty::with_regions(head, &erased, &bound.collect::<SmallVec<[Region; 4]>>()), arguments, regions)
    }

    fn node(&self, erased: Ty, arguments: &[Type<'a>], regions: &[Slot]) -> Type<'a> {
        self.context.spend(NODE_STEPS);
        let free = regions.iter().filter_map(|slot| slot.free());
        let has_free = free.clone().next().is_some() || arguments.iter().any(|argument| argument.has_free);
        let parts = arguments.iter().map(|argument| argument.hash).chain(free.map(|region| region.index() as u64));
        let hash = parts.fold(std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, erased), mix);
        let (arguments, regions) = (self.arena.alloc_slice_copy(arguments), self.arena.alloc_slice_copy(regions));
        Type(self.arena.alloc(Node { erased, arguments, regions, has_free, hash }))
    }

    pub(super) fn reference(&self, region: RegionId, mutable: bool, referent: Type<'a>) -> Type<'a> {
        self.make(Head::Reference { mutable }, &[referent], &[Slot::Free(region)])
    }

    /// A type of inference, with a new region in each free position.
    pub(super) fn fresh(&mut self, ty: Ty) -> Type<'a> {
        if let Some(&plain) = self.plain.get(&ty) {
            return plain;
        }
        if !self.context.spend(1) && !ty.is_unknown() {
            return self.fresh(Ty::UNKNOWN);
        }
        let regions = self.slots(ty, &[]);
        let mut arguments: Types<'a> = ty.arguments().iter().map(|&argument| self.fresh(argument)).collect();
        if let Head::Closure(id) | Head::Future(id) = ty.head() {
            // The future of an async closure has the closure's id. One reference stands for all that it borrows.
            let is_own = |it: &sage_types::TypedClosure| self.context.typed.expr(it.expr).head() == ty.head();
            let shape =
                self.context.closure(id).filter(|_| self.context.typed.closure(id).is_some_and(|it| is_own(&it)));
            let is_lent = shape.is_none() && self.context.async_closure(id).is_some();
            let other = if is_lent && ty.head() == Head::Future(id) {
                Ty::tuple(&[Ty::UNIT.reference(false)])
            } else {
                Ty::UNIT
            };
            arguments.push(self.fresh(shape.map_or(other, |shape| shape.captures)));
        }
        let fresh = self.node(ty, &arguments, &regions);
        if !fresh.has_free {
            self.plain.insert(ty, fresh);
        }
        fresh
    }

    /// What the item that is being checked declares, normalised.
    pub(super) fn own(&mut self, template: Ty) -> Type<'a> {
        self.instantiate(template, Substitution { types: None, regions: self.lifetimes })
    }

    /// What an item declares, with these arguments, and normalised.
    pub(super) fn instantiate(&mut self, template: Ty, substitution: Substitution<'_, 'a>) -> Type<'a> {
        let changing = if substitution.types.is_some() { Flags::PARAMETER } else { Flags::empty() };
        match (template.head(), substitution.types) {
            _ if !template.has(changing | Flags::FREE_REGION | Flags::ALIAS) => self.fresh(template),
            (Head::Parameter { index, .. }, Some(types)) => {
                types.get(index as usize).copied().unwrap_or_else(|| self.fresh(Ty::UNKNOWN))
            }
            // The projection on the left is what the predicate is about: it is never replaced.
            (Head::Equals, _) => {
                let projection = self.instantiate_arguments(template.first(), substitution);
                let value = self.instantiate(template.argument(1), substitution);
                self.make(Head::Equals, &[projection, value], &[])
            }
            _ => {
                let ty = self.instantiate_arguments(template, substitution);
                self.normalise_head(ty)
            }
        }
    }

    /// The same, but an associated type at the root stays.
    pub(super) fn instantiate_arguments(&mut self, template: Ty, substitution: Substitution<'_, 'a>) -> Type<'a> {
        let regions = self.slots(template, substitution.regions);
        let arguments: Types<'a> =
            template.arguments().iter().map(|&part| self.instantiate(part, substitution)).collect();
        self.make(template.head(), &arguments, &regions)
    }

    /// One for each region of the term's own.
    pub(super) fn slots(&mut self, ty: Ty, arguments: &[Slot]) -> Slots {
        let (db, written) = (self.context.db, ty.regions());
        let mut pattern: SmallVec<[Option<Slot>; 4]> = SmallVec::new();
        match ty.head() {
            Head::Reference { .. } | Head::Dyn => pattern.push(None),
            Head::Adt(def) | Head::Implements(def) | Head::Projection(def) if !def.is_root() => {
                pattern.resize(self.lifetime_count(def), None);
            }
            Head::Function(def) => {
                pattern.extend(late_bound(db, def).iter().map(|&is_late| is_late.then_some(Slot::Late)))
            }
            Head::Opaque { function, index, .. } => {
                let declared = signature_with_lifetimes(db, function).opaques.get(usize::from(index));
                let captured = declared.map_or(&[][..], |opaque| opaque.ty.regions());
                pattern
                    .extend(captured.iter().map(|&it| (it == Region::Static).then_some(Slot::Free(RegionId::STATIC))));
            }
            _ => {}
        }
        pattern.resize(pattern.len().max(written.len()), None);
        let slot = |(position, fixed): (usize, Option<Slot>)| match written.get(position) {
            Some(Region::Static) => Slot::Free(RegionId::STATIC),
            Some(Region::Bound(bound)) => Slot::Bound(*bound),
            Some(Region::Parameter(index)) if let Some(&slot) = arguments.get(usize::from(*index)) => slot,
            _ => fixed.unwrap_or_else(|| Slot::Free(self.new_region())),
        };
        pattern.into_iter().enumerate().map(slot).collect()
    }

    fn lifetime_count(&mut self, def: DefId) -> usize {
        *self.lifetime_counts.entry(def).or_insert_with(|| *lifetime_count(self.context.db, def))
    }

    /// Takes terms from under their binder. `choose` gives a region for each that is bound there.
    pub(super) fn open(&mut self, parts: &[Type<'a>], mut choose: impl FnMut(&mut Self) -> RegionId) -> Types<'a> {
        let bound = parts.iter().fold(BoundSet::EMPTY, |all, part| all.union(part.erased.escaping()));
        let chosen: SmallVec<[(BoundRegion, RegionId); 4]> =
            bound.iter().map(|region| (region, choose(self))).collect();
        parts.iter().map(|&part| self.replace_bound(part, &chosen, true)).collect()
    }

    fn replace_bound(&mut self, ty: Type<'a>, chosen: &[(BoundRegion, RegionId)], normalises: bool) -> Type<'a> {
        let chosen: SmallVec<[_; 4]> =
            chosen.iter().copied().filter(|(bound, _)| ty.erased.escaping().contains(*bound)).collect();
        if chosen.is_empty() {
            return ty;
        }
        let (used, declared) = split_declared(ty.head(), ty.regions);
        let replaced = |&slot: &Slot| {
            chosen.iter().find(|(bound, _)| slot == Slot::Bound(*bound)).map_or(slot, |it| Slot::Free(it.1))
        };
        let regions: Slots = used.iter().map(replaced).chain(declared.iter().copied()).collect();
        let is_subject = |position| position == 0 && ty.head() == Head::Equals;
        let arguments = ty
            .arguments
            .iter()
            .enumerate()
            .map(|(position, &it)| self.replace_bound(it, &chosen, !is_subject(position)));
        let arguments: Types<'a> = arguments.collect();
        let ty = self.make(ty.head(), &arguments, &regions);
        if normalises { self.normalise_head(ty) } else { ty }
    }

    /// The same predicate about another type.
    pub(super) fn with_subject(&self, predicate: Type<'a>, subject: Type<'a>) -> Type<'a> {
        let mut arguments = Types::from_slice(predicate.arguments);
        if let Some(first) = arguments.first_mut() {
            *first = if predicate.head() == Head::Equals { self.with_subject(*first, subject) } else { subject };
        }
        self.make(predicate.head(), &arguments, predicate.regions)
    }
}
