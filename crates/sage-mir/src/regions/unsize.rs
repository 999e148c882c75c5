//! The coercions that change a type: to a slice, to a `dyn`, and to a function pointer.

use sage_types::{Head, Variance, parameter_use};

use super::Prover;
use super::types::Type;
use crate::context::is_same_type;

impl<'a> Prover<'a, '_> {
    /// From one pointer to another, or from what one points to.
    pub(super) fn unsize(&mut self, source: Type<'a>, target: Type<'a>) {
        self.unsize_pointer(source, target, false);
    }

    fn unsize_pointer(&mut self, source: Type<'a>, target: Type<'a>, is_pointee: bool) {
        match (source.head(), target.head()) {
            (Head::Array, Head::Slice) => self.equate(source.first(), target.first()),
            (Head::Dyn, Head::Dyn) => self.upcast(source, target),
            (_, Head::Dyn) => {
                target.arguments.iter().for_each(|&bound| self.prove(self.with_subject(bound, source)));
                target.region().into_iter().for_each(|region| self.type_outlives(source, region));
            }
            (Head::Reference { .. } | Head::Pointer { .. }, Head::Reference { .. } | Head::Pointer { .. })
                if !is_pointee =>
            {
                if let (Some(longer), Some(shorter)) = (source.region(), target.region()) {
                    self.outlive(longer, shorter);
                }
                self.unsize_pointer(source.first(), target.first(), true);
            }
            (Head::Adt(def), Head::Adt(other)) if def == other => {
                let uses = parameter_use(self.context.db, def);
                for ((&own, &other), &variance) in source.regions.iter().zip(target.regions).zip(&uses.lifetimes) {
                    self.relate_slots(own, other, if is_pointee { Variance::Invariant } else { variance });
                }
                for (&own, &other) in source.arguments.iter().zip(target.arguments) {
                    if is_same_type(own.erased, other.erased) && !other.erased.has(sage_types::Flags::UNSIZED) {
                        self.equate(own, other);
                    } else {
                        self.unsize_pointer(own, other, false);
                    }
                }
            }
            _ => self.equate(source, target),
        }
    }

    fn upcast(&mut self, source: Type<'a>, target: Type<'a>) {
        if let (Some(longer), Some(shorter)) = (source.region(), target.region()) {
            self.outlive(longer, shorter);
        }
        if source.erased == target.erased {
            return self.relate_arguments(Head::Dyn, source.arguments, target.arguments, Variance::Invariant);
        }
        target.arguments.iter().for_each(|&bound| self.prove(self.with_subject(bound, source)));
    }

    pub(super) fn reify(&mut self, source: Type<'a>, target: Type<'a>) {
        // The function's own signature must be well formed for some choice of the pointer's regions.
        if let (Head::Function(_), Some(own)) = (source.head(), self.checked_signature(source)) {
            let chosen = self.open(target.arguments, Self::new_region);
            self.relate_arguments(target.head(), &own, &chosen, Variance::Covariant);
        }
        let general = self.open_for_all(target.arguments, None);
        match self.signature(source) {
            Some(chosen) => self.relate_arguments(target.head(), &chosen, &general, Variance::Covariant),
            None => self.note_doubt(),
        }
    }
}
