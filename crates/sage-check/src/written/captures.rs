//! The `use<…>` of an `impl Trait` that a function returns.

use sage_ir::code::{Bound, Captures, Name, NodeSpan};
use sage_ir::diagnostic::{NameError, OpaqueError};
use sage_ir::id::DefId;
use sage_resolve::{Lookup, Namespace, def_info, generic_names, lookup_lexical};
use sage_syntax::{Symbol, sym};
use sage_types::{Head, Region, generics, implemented_trait, lifetime_count, member_named, signature_with_lifetimes};

use super::Checker;
use super::mentions::mentions_in_bounds;
use crate::Subject;

impl<'db> Checker<'_, 'db> {
    /// `whole` is the `impl Trait`.
    pub(super) fn captures(&mut self, whole: NodeSpan, bounds: &'db [Bound]) {
        let mut lists = bounds.iter().filter_map(|it| if let Bound::Captures(list) = it { Some(list) } else { None });
        let Some(list) = lists.next() else { return };
        if lists.next().is_some() {
            return self.report(OpaqueError::SeveralCaptureLists, list.span);
        }
        if list.is_parenthesized {
            self.report(OpaqueError::ParenthesizedCaptures, list.span);
        }
        self.captured_lifetimes(list, bounds);
        self.captured_parameters(list, whole);
        if self.captures_more_than_trait() == Some(true) {
            self.report(OpaqueError::CapturesMoreThanTrait, whole);
        }
        let mut all = list.lifetimes.iter().chain(&list.parameters);
        while let Some(name) = all.next() {
            if all.clone().any(|later| later.symbol == name.symbol) {
                self.report(OpaqueError::CapturedTwice { name: name.symbol }, name.span);
            }
        }
    }

    fn captured_lifetimes(&mut self, list: &Captures, bounds: &'db [Bound]) {
        let Subject { db, def, .. } = self.subject;
        for name in &list.lifetimes {
            if name.symbol == sym::STATIC_LIFETIME {
                self.report(OpaqueError::CapturesStatic, name.span);
            } else if list.parameters.first().is_some_and(|first| first.span.range.start < name.span.range.start) {
                self.report(OpaqueError::LifetimeAfterParameter { name: name.symbol }, name.span);
            }
        }
        // `'_` may stand for one that has a name.
        if lists(&list.lifetimes, sym::ELIDED_LIFETIME) {
            return;
        }
        let outer = mentions_in_bounds(self.subject, bounds).into_iter().filter(|mention| !mention.is_bound_inside);
        let mut named = outer.filter_map(|mention| Some((mention.name()?, mention.span)));
        let own = generics(db, def);
        let of_trait = own.parent.filter(|_| own.in_trait).map_or(&[][..], |parent| {
            generic_names(db, parent).get(..generics(db, parent).lifetimes as usize).unwrap_or_default()
        });
        let is_missing =
            |(name, _): &(Symbol, NodeSpan)| *name != sym::STATIC_LIFETIME && !lists(&list.lifetimes, *name);
        let implied = || of_trait.iter().map(|lifetime| (lifetime.name, list.span)).find(is_missing);
        if let Some((name, span)) = named.find(is_missing).or_else(implied) {
            self.report(OpaqueError::LifetimeNotCaptured { name }, span);
        }
    }

    /// Whether a method captures lifetimes of its own where its declaration in the trait captures none.
    fn captures_more_than_trait(&self) -> Option<bool> {
        let Subject { db, def, .. } = self.subject;
        let trait_ = implemented_trait(db, generics(db, def).parent?).as_ref()?.definition()?;
        let captures_own = |function: DefId| {
            let [only] = &signature_with_lifetimes(db, function).opaques[..] else { return None };
            let inherited = *lifetime_count(db, generics(db, function).parent?);
            Some(only.ty.regions().iter().skip(inherited).any(|&region| region != Region::Static))
        };
        Some(captures_own(def)? && !captures_own(member_named(db, trait_, def_info(db, def).name.as_str())?)?)
    }

    fn captured_parameters(&mut self, list: &Captures, whole: NodeSpan) {
        let Subject { db, def, resolved, .. } = self.subject;
        let parameters = generics(db, def).identity(db).into_iter();
        let in_scope: Vec<Symbol> = parameters
            .filter_map(|it| if let Head::Parameter { name, .. } = it.head() { Some(name) } else { None })
            .collect();
        if let Some(&name) = in_scope.iter().find(|&&name| !lists(&list.parameters, name)) {
            self.report(OpaqueError::ParameterNotCaptured { name }, whole);
        }
        for &Name { symbol: name, span, .. } in list.parameters.iter().filter(|it| !in_scope.contains(&it.symbol)) {
            let is_found = |namespace| matches!(lookup_lexical(db, resolved.scope, name, namespace), Lookup::Found(_));
            if name == sym::SELF_TYPE && generics(db, def).parent.is_none() {
                self.report(NameError::SelfType, span);
            } else if name == sym::SELF_TYPE || is_found(Namespace::Type) || is_found(Namespace::Value) {
                self.report(OpaqueError::CapturesNoParameter { name }, span);
            } else {
                self.report(OpaqueError::CapturesUnknown { name }, span);
            }
        }
    }
}

fn lists(names: &[Name], wanted: Symbol) -> bool {
    names.iter().any(|name| name.symbol == wanted)
}
