//! Subtyping between types that differ only in their regions.

use sage_ir::id::DefId;
use sage_types::{Flags, Head, Selection, Variance, argument_variance, parameter_use, region_variance, split_declared};

use super::constraint::Constraint;
use super::types::{NODE_STEPS, Slot, Type, Types};
use super::{Cause, Prover, RegionId};

/// A region that stands for every lifetime, where something must hold for all.
#[derive(Copy, Clone)]
pub(super) struct Placeholder {
    pub region: RegionId,
    pub cause: Cause,
    /// The trait that is being proved. None where two types are related.
    pub trait_: Option<DefId>,
    /// Whether only a where-clause could prove it.
    pub is_assumed: bool,
}

impl<'a> Prover<'a, '_> {
    pub(super) fn outlive(&mut self, longer: RegionId, shorter: RegionId) {
        if longer != shorter && longer != RegionId::STATIC && self.context.spend(NODE_STEPS) {
            self.constraints.push(Constraint { longer, shorter, cause: self.cause });
        }
    }

    pub(super) fn subtype(&mut self, source: Type<'a>, target: Type<'a>) {
        self.relate(source, target, Variance::Covariant);
    }

    pub(super) fn equate(&mut self, left: Type<'a>, right: Type<'a>) {
        self.relate(left, right, Variance::Invariant);
    }

    pub(super) fn relate(&mut self, left: Type<'a>, right: Type<'a>, variance: Variance) {
        if left.hash == right.hash || !left.has_regions() && !right.has_regions() || variance == Variance::Bivariant {
            return;
        }
        if !self.context.spend(1) {
            return;
        }
        if left.head() != right.head() || left.arguments.len() != right.arguments.len() {
            // An associated type under a binder is normalised only where the binder is opened.
            if !left.erased.is_alias() && !right.erased.is_alias() && left.head() != Head::Never {
                self.note_doubt();
            }
            return;
        }
        let [(own, declared), (other, other_declared)] = [left, right].map(|ty| split_declared(ty.head(), ty.regions));
        let uses = if let Head::Adt(def) = left.head() { Some(parameter_use(self.context.db, def)) } else { None };
        for (position, (&own, &other)) in own.iter().zip(other).enumerate() {
            let inner = uses.and_then(|uses| uses.lifetimes.get(position).copied());
            self.relate_slots(own, other, variance.then(inner.unwrap_or(region_variance(left.head()))));
        }
        if left.erased == right.erased || declared.is_empty() && other_declared.is_empty() {
            return self.relate_arguments(left.head(), left.arguments, right.arguments, variance);
        }
        // Whatever the supertype's regions are, the subtype's can be chosen to fit.
        let (sub, sup) = if variance == Variance::Contravariant { (right, left) } else { (left, right) };
        if left.erased.escaping().is_empty() && right.erased.escaping().is_empty() {
            let general = self.open_for_all(sup.arguments, None);
            let chosen = self.open(sub.arguments, Self::new_region);
            self.relate_arguments(left.head(), &chosen, &general, variance.then(variance));
        }
    }

    pub(super) fn relate_arguments(&mut self, head: Head, left: &[Type<'a>], right: &[Type<'a>], variance: Variance) {
        let uses = if let Head::Adt(def) = head { Some(parameter_use(self.context.db, def)) } else { None };
        for (position, (&own, &other)) in left.iter().zip(right).enumerate() {
            let inner = uses.and_then(|uses| uses.types.get(position).copied());
            self.relate(
                own,
                other,
                variance.then(inner.unwrap_or(argument_variance(head, position + 1 == left.len()))),
            );
        }
    }

    pub(super) fn relate_slots(&mut self, left: Slot, right: Slot, variance: Variance) {
        let (Slot::Free(left), Slot::Free(right)) = (left, right) else { return };
        if matches!(variance, Variance::Covariant | Variance::Invariant) {
            self.outlive(left, right);
        }
        if matches!(variance, Variance::Contravariant | Variance::Invariant) {
            self.outlive(right, left);
        }
    }

    /// Takes terms from under their binder, where they must hold whatever its regions are.
    pub(super) fn open_for_all(&mut self, parts: &[Type<'a>], trait_: Option<DefId>) -> Types<'a> {
        // Inference has normalised such an associated type and lost what it binds, so the other side cannot match.
        let is_lost =
            |part: &Type<'_>| part.erased.any(Flags::ALIAS, &mut |it| it.is_alias() && !it.escaping().is_empty());
        let is_lost = parts.iter().any(is_lost);
        let is_assumed = |goal: &Type<'_>| {
            matches!(goal.head(), Head::Implements(_)) && matches!(self.context.select(goal.erased), Selection::Bound)
        };
        let is_assumed = trait_.is_some() && parts.iter().any(is_assumed);
        // What a `dyn` implements is part of its type, so there it is the types that differ.
        let is_of_dyn = is_assumed && parts.iter().any(|goal| goal.first().head() == Head::Dyn);
        let trait_ = trait_.filter(|_| !is_of_dyn);
        self.open(parts, |this| {
            let region = this.new_region();
            if !is_lost {
                this.placeholders.push(Placeholder { region, cause: this.cause, trait_, is_assumed });
            }
            region
        })
    }
}
