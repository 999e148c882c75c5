//! The types that the user wrote, related to those that were inferred.

use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info};
use sage_types::{
    Flags, Head, PathAnnotation, Region, Ty, Variance, generics, late_bound, lifetime_count, type_with_lifetimes,
};

use super::types::{Slot, Type, Types};
use super::{Prover, RegionId};

impl<'a> Prover<'a, '_> {
    pub(super) fn relate_written(&mut self, actual: Type<'a>, written: Ty, variance: Variance) {
        let written = self.filled(written, actual);
        self.relate(actual, written, variance);
    }

    /// A written type, with what it leaves to inference taken from `actual`.
    fn filled(&mut self, written: Ty, actual: Type<'a>) -> Type<'a> {
        if !written.has(Flags::UNKNOWN) {
            return self.checked_own(written);
        }
        if written.head() != actual.head() || written.arguments().len() != actual.arguments.len() {
            return self.fresh(actual.erased);
        }
        let regions = self.slots(written, self.lifetimes);
        let parts: Types<'a> =
            written.arguments().iter().zip(actual.arguments).map(|(&it, &actual)| self.filled(it, actual)).collect();
        let filled = self.make(written.head(), &parts, &regions);
        self.well_formed(filled);
        filled
    }

    /// Holds the arguments of the item `def`, in `applied`, to what its path says.
    pub(super) fn annotate(&mut self, def: DefId, applied: Type<'a>, annotation: &PathAnnotation) {
        let (db, own) = (self.context.db, generics(self.context.db, def));
        if let Some(written) = annotation.owner {
            let owner = match own.parent {
                Some(trait_) if own.in_trait && matches!(written.head(), Head::Implements(_)) => {
                    self.trait_reference(trait_, applied)
                }
                Some(_) if own.in_trait => applied.first(),
                Some(parent) if def_info(db, parent).kind == DefKind::Impl => {
                    self.instantiate(*type_with_lifetimes(db, parent), applied.substitution())
                }
                _ => self.instantiate(*type_with_lifetimes(db, def), applied.substitution()),
            };
            self.relate_written(owner, written, Variance::Invariant);
        }
        let own_types = applied.arguments.iter().skip(own.parent_count as usize);
        for (&actual, &written) in own_types.zip(&annotation.arguments) {
            self.relate_written(actual, written, Variance::Invariant);
        }
        let inherited = own.parent.map_or(0, |parent| *lifetime_count(db, parent));
        let early =
            (inherited..applied.regions.len()).filter(|&index| !late_bound(db, def).get(index).is_some_and(|&it| it));
        for (index, written) in early.zip(&annotation.regions) {
            let written = match *written {
                Region::Static => Slot::Free(RegionId::STATIC),
                Region::Parameter(own) if let Some(&slot) = self.lifetimes.get(usize::from(own)) => slot,
                _ => continue,
            };
            self.relate_slots(applied.regions[index], written, Variance::Invariant);
        }
    }
}
