//! `T: 'a`: what it comes to, where a type needs it to be well formed, and where it may be taken for granted.

use sage_types::{Flags, Head, Ty, generics, parameter_use, predicates_with_lifetimes};
use smallvec::SmallVec;

use super::types::{Slot, Substitution, Type, Types};
use super::{Cause, Prover, RegionId};
use crate::context::is_same_type;

/// That a parameter or an associated type outlives a region. It is checked once the region is known.
#[derive(Copy, Clone)]
pub(super) struct TypeTest<'a> {
    pub ty: Type<'a>,
    pub region: RegionId,
    pub cause: Cause,
}

/// A type outlives a region if each of these in it does.
#[derive(Copy, Clone)]
pub(super) enum Component<'a> {
    Region(RegionId),
    /// A type parameter, an associated type or an opaque type.
    Generic(Type<'a>),
}

pub(super) type Bounds<'a> = SmallVec<[(Component<'a>, RegionId); 4]>;

impl<'a> Prover<'a, '_> {
    pub(super) fn prove_outlives(&mut self, goal: Type<'a>) {
        let mut bounds = Bounds::new();
        self.add_predicate(goal, &mut bounds);
        self.demand(bounds);
    }

    pub(super) fn type_outlives(&mut self, ty: Type<'a>, region: RegionId) {
        let mut bounds = Bounds::new();
        self.add_components(ty, region, &mut bounds);
        self.demand(bounds);
    }

    pub(super) fn well_formed(&mut self, ty: Type<'a>) {
        let mut bounds = Bounds::new();
        self.add_implied(ty, &mut bounds);
        self.demand(bounds);
    }

    /// Instantiates a type that must be well formed.
    pub(super) fn checked(&mut self, template: Ty, substitution: Substitution<'_, 'a>) -> Type<'a> {
        let mut bounds = Bounds::new();
        let ty = self.with_implied(template, substitution, &mut bounds);
        self.demand(bounds);
        ty
    }

    /// The same for a type that the item itself writes, where the traits of its associated types must hold too.
    pub(super) fn checked_own(&mut self, written: Ty) -> Type<'a> {
        let substitution = Substitution { types: None, regions: self.lifetimes };
        for projection in self.projections_in(written, substitution) {
            if let Head::Projection(associated) = projection.head()
                && let Some(trait_) = generics(self.context.db, associated).parent
            {
                self.prove(self.trait_reference(trait_, projection));
            }
        }
        self.checked(written, substitution)
    }

    /// Instantiates a type, and adds what must hold for it to be well formed, before and after it is normalised.
    pub(super) fn with_implied(
        &mut self,
        template: Ty,
        substitution: Substitution<'_, 'a>,
        bounds: &mut Bounds<'a>,
    ) -> Type<'a> {
        self.projections_in(template, substitution).into_iter().for_each(|it| self.add_implied(it, bounds));
        let ty = self.instantiate(template, substitution);
        self.add_implied(ty, bounds);
        ty
    }

    /// The associated types in a template that mention a lifetime, with only their arguments normalised.
    fn projections_in(&mut self, template: Ty, substitution: Substitution<'_, 'a>) -> Types<'a> {
        let mut found = Types::new();
        template.any(Flags::ALIAS, &mut |part| {
            if matches!(part.head(), Head::Projection(_)) && part.escaping().is_empty() && part.has(Flags::FREE_REGION)
            {
                found.push(self.instantiate_arguments(part, substitution));
            }
            false
        });
        found
    }

    fn demand(&mut self, bounds: Bounds<'a>) {
        for (component, region) in bounds {
            match component {
                Component::Region(longer) => self.outlive(longer, region),
                Component::Generic(ty) => self.generic_outlives(ty, region),
            }
        }
    }

    fn generic_outlives(&mut self, ty: Type<'a>, region: RegionId) {
        let is_assumed = self.type_bounds.iter().any(|&(known, _)| is_same_type(known.erased, ty.erased));
        if !is_assumed && !matches!(ty.head(), Head::Parameter { .. }) {
            match self.declared_bounds(ty)[..] {
                [] if ty.has_free || matches!(ty.head(), Head::Opaque { .. }) => {
                    let mut bounds = Bounds::new();
                    self.add_arguments(ty, region, &mut bounds);
                    return self.demand(bounds);
                }
                [only] => return self.outlive(only, region),
                _ => {}
            }
        }
        self.tests.push(TypeTest { ty, region, cause: self.cause });
    }

    /// The regions that the declaration of an associated or an opaque type says that it outlives.
    pub(super) fn declared_bounds(&mut self, ty: Type<'a>) -> SmallVec<[RegionId; 2]> {
        let bounds = self.bounds_of(ty, |bound| bound.head() == Head::Outlives);
        let mut regions: SmallVec<[RegionId; 2]> =
            bounds.iter().map(|bound| bound.region().unwrap_or(RegionId::STATIC)).collect();
        regions.sort_unstable();
        regions.dedup();
        if regions.contains(&RegionId::STATIC) {
            regions.truncate(1);
        }
        regions
    }

    pub(super) fn add_predicate(&self, predicate: Type<'a>, bounds: &mut Bounds<'a>) {
        match (predicate.arguments, predicate.regions) {
            (&[ty], &[Slot::Free(region)]) if ty.erased.is_alias() => bounds.push((Component::Generic(ty), region)),
            (&[ty], &[Slot::Free(region)]) => self.add_components(ty, region, bounds),
            ([], &[Slot::Free(longer), Slot::Free(shorter)]) => bounds.push((Component::Region(longer), shorter)),
            // What outlives every region is `'static`.
            (&[ty], &[Slot::Bound(_)]) if ty.erased.escaping().is_empty() => {
                self.add_components(ty, RegionId::STATIC, bounds)
            }
            _ => {}
        }
    }

    pub(super) fn add_components(&self, ty: Type<'a>, region: RegionId, bounds: &mut Bounds<'a>) {
        match ty.head() {
            _ if !ty.has_free && !ty.erased.has(Flags::PARAMETER) => {}
            Head::Parameter { .. } if self.is_constant(ty.erased) => {}
            Head::Parameter { .. } | Head::Projection(_) | Head::Opaque { .. } if ty.erased.escaping().is_empty() => {
                bounds.push((Component::Generic(ty), region));
            }
            Head::Closure(_) | Head::Future(_) => {
                ty.captures().iter().for_each(|&it| self.add_components(it, region, bounds))
            }
            Head::Function(_) => ty.arguments.iter().for_each(|&it| self.add_components(it, region, bounds)),
            Head::Equals => self.add_components(ty.argument(1), region, bounds),
            _ => self.add_arguments(ty, region, bounds),
        }
    }

    pub(super) fn add_arguments(&self, ty: Type<'a>, region: RegionId, bounds: &mut Bounds<'a>) {
        bounds.extend(ty.regions.iter().filter_map(|slot| Some((Component::Region(slot.free()?), region))));
        ty.arguments.iter().for_each(|&argument| self.add_components(argument, region, bounds));
    }

    /// Adds what must hold for the type to be well formed.
    pub(super) fn add_implied(&mut self, ty: Type<'a>, bounds: &mut Bounds<'a>) {
        if !ty.has_free && !ty.erased.has(Flags::PARAMETER) {
            return;
        }
        match ty.head() {
            Head::Closure(_) | Head::Future(_) | Head::Function(_) => return,
            Head::Reference { .. } if let Some(region) = ty.region() => self.add_components(ty.first(), region, bounds),
            Head::Adt(def) if ty.erased.escaping().is_empty() => {
                for &predicate in &parameter_use(self.context.db, def).outlives {
                    let predicate = self.instantiate(predicate, ty.substitution());
                    self.add_predicate(predicate, bounds);
                }
            }
            // It outlives what its traits say, and has the associated types that they fix.
            Head::Dyn if !ty.first().regions.is_empty() || ty.region() != Some(RegionId::STATIC) => {
                for bound in self.bounds_of(ty, |bound| matches!(bound.head(), Head::Equals | Head::Outlives)) {
                    match (bound.head(), ty.region(), bound.region()) {
                        (Head::Equals, ..) => self.add_implied(bound.argument(1), bounds),
                        (_, Some(own), Some(shorter)) if bound.first().hash == ty.hash => {
                            bounds.push((Component::Region(own), shorter))
                        }
                        _ => {}
                    }
                }
            }
            Head::Projection(def) if ty.erased.escaping().is_empty() && !def.is_root() => {
                let db = self.context.db;
                let declared =
                    generics(db, def).parent.into_iter().chain([def]).flat_map(|it| predicates_with_lifetimes(db, it));
                for &predicate in declared.filter(|predicate| predicate.head() == Head::Outlives) {
                    let predicate = self.instantiate(predicate, ty.substitution());
                    self.add_predicate(predicate, bounds);
                }
            }
            _ => {}
        }
        ty.arguments.iter().for_each(|&argument| self.add_implied(argument, bounds));
    }

    fn is_constant(&self, parameter: Ty) -> bool {
        let (Head::Parameter { index, .. }, db) = (parameter.head(), self.context.db) else { return false };
        let own = generics(db, self.context.def);
        let (owner, position) = match (index.checked_sub(own.parent_count), own.parent) {
            (None, Some(parent)) => (generics(db, parent), index),
            (position, _) => (own, position.unwrap_or_default()),
        };
        owner.parameters.get(position as usize).is_some_and(|parameter| parameter.constant.is_some())
    }
}
