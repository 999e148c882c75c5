//! Functions, closures and constants as values: their bounds, and their signatures.

use sage_ir::code::FieldStyle;
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info};
use sage_types::{
    Flags, Head, Selection, Ty, generics, lifetime_count, member_named, predicates_with_lifetimes,
    signature_with_lifetimes, type_with_lifetimes,
};

use super::prove::Arguments;
use super::types::{Slot, Substitution, Type, Types};
use super::{Category, Cause, Prover};
use crate::graph::ItemValue;

impl<'a> Prover<'a, '_> {
    /// The type of an item that is named, whose bounds are then required.
    pub(super) fn item(&mut self, item: &ItemValue) -> Type<'a> {
        let (db, def) = (self.context.db, item.instance.def);
        let is_function = matches!(
            def_info(db, def).kind,
            DefKind::Function | DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(FieldStyle::Tuple)
        );
        let head = if is_function { Head::Function(def) } else { Head::Adt(def) };
        let applied = self.fresh(Ty::new(head, item.instance.arguments()));
        if let Some(annotation) = &item.annotation {
            self.because(Cause::new(item.span, Category::GenericArgument), |it| it.annotate(def, applied, annotation));
        }
        self.because(Cause::new(item.span, Category::Predicate), |this| this.require_bounds(def, applied));
        self.because(Cause::new(item.span, Category::Plain), |this| {
            applied.arguments.iter().for_each(|&it| this.well_formed(it))
        });
        if is_function { applied } else { self.instantiate(*type_with_lifetimes(db, def), applied.substitution()) }
    }

    /// `applied` has the item's arguments.
    pub(super) fn require_bounds(&mut self, def: DefId, applied: Type<'a>) {
        let (db, own) = (self.context.db, generics(self.context.db, def));
        // Without regions or parameters among the arguments, only a higher-ranked bound can fail.
        if !applied.has_regions() && !applied.erased.has(Flags::PARAMETER) {
            for predicate in predicates_with_lifetimes(db, def).iter().filter(|it| it.has(Flags::BOUND_REGION)) {
                self.require(&[*predicate], applied.substitution());
            }
            return;
        }
        match own.parent {
            Some(trait_) if own.in_trait => self.prove(self.trait_reference(trait_, applied)),
            Some(parent) => {
                self.require(predicates_with_lifetimes(db, parent), applied.substitution());
                if def_info(db, parent).kind == DefKind::Impl {
                    let owner = self.instantiate(*type_with_lifetimes(db, parent), applied.substitution());
                    self.well_formed(owner);
                }
            }
            None => {}
        }
        self.require(predicates_with_lifetimes(db, def), applied.substitution());
    }

    /// For a member of the trait with these arguments.
    pub(super) fn trait_reference(&self, trait_: DefId, member: Type<'a>) -> Type<'a> {
        let db = self.context.db;
        let types = &member.arguments[..generics(db, trait_).count().min(member.arguments.len())];
        self.make(
            Head::Implements(trait_),
            types,
            &member.regions[..member.regions.len().min(*lifetime_count(db, trait_))],
        )
    }

    /// The inputs and then the output for one call, which must be well formed.
    pub(super) fn checked_signature(&mut self, callee: Type<'a>) -> Option<Types<'a>> {
        self.signature_by(callee, Self::checked, Self::well_formed)
    }

    /// The same where the callee is only matched with another signature.
    pub(super) fn signature(&mut self, callee: Type<'a>) -> Option<Types<'a>> {
        self.signature_by(callee, Self::instantiate, |_, _| {})
    }

    /// `instantiate` makes each part of a function's, and `check` is shown each part of any other's.
    fn signature_by(
        &mut self,
        callee: Type<'a>,
        instantiate: fn(&mut Self, Ty, Substitution<'_, 'a>) -> Type<'a>,
        check: fn(&mut Self, Type<'a>),
    ) -> Option<Types<'a>> {
        let def = match callee.head() {
            Head::Function(def) => def,
            Head::FunctionPointer(_) => {
                let parts = self.open(callee.arguments, Self::new_region);
                parts.iter().for_each(|&part| check(self, part));
                return Some(parts);
            }
            Head::Closure(_) | Head::Reference { .. } => return self.signature_by(callee.first(), instantiate, check),
            _ => return None,
        };
        let regions =
            callee.regions.iter().map(|&slot| if slot == Slot::Late { Slot::Free(self.new_region()) } else { slot });
        let arguments = Arguments { regions: regions.collect(), types: callee.arguments.into() };
        let (def, arguments) = self.refined(def, callee).unwrap_or((def, arguments));
        let signature = signature_with_lifetimes(self.context.db, def);
        Some(
            signature
                .inputs
                .iter()
                .chain([&signature.output])
                .map(|&part| instantiate(self, part, arguments.substitution()))
                .collect(),
        )
    }

    /// For a trait's function that returns an `impl Trait`: the impl's function, whose own output the call has.
    fn refined(&mut self, def: DefId, callee: Type<'a>) -> Option<(DefId, Arguments<'a>)> {
        let (db, own) = (self.context.db, generics(self.context.db, def));
        if !own.in_trait || signature_with_lifetimes(db, def).opaques.is_empty() {
            return None;
        }
        let goal = self.trait_reference(own.parent?, callee);
        let Selection::Impl(found, erased) = self.context.select(goal.erased) else { return None };
        let overriding = member_named(db, found.def, def_info(db, def).name.as_str())?;
        let mut arguments = self.match_impl(found, erased, goal);
        arguments.types.extend_from_slice(&callee.arguments[goal.arguments.len()..]);
        let own_count = lifetime_count(db, overriding).saturating_sub(arguments.regions.len());
        arguments.regions.extend((0..own_count).map(|_| Slot::Free(self.new_region())));
        self.require(predicates_with_lifetimes(db, overriding), arguments.substitution());
        Some((overriding, arguments))
    }

    /// The output of a function, a pointer or a closure that is called with exactly this tuple.
    pub(super) fn call_with(&mut self, callee: Type<'a>, inputs: Type<'a>) -> Option<Type<'a>> {
        let mut parts = self.signature(callee)?;
        let output = parts.pop()?;
        parts.into_iter().zip(inputs.arguments).for_each(|(own, &given)| self.equate(own, given));
        Some(output)
    }
}
