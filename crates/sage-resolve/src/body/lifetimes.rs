//! Resolves lifetimes, and checks the names that they are declared with.

use sage_ir::code::{GenericParameterKind, Name, NodeSpan};
use sage_ir::diagnostic::{Diagnostic, NameError, ScopeError};
use sage_syntax::{Symbol, sym};

use super::names::Names;
use super::ribs::Rib;
use crate::LifetimeOrLabel;
use crate::def::Namespace;

impl<'a> Names<'a> {
    pub(super) fn lifetime(&mut self, used: &Name) {
        let name = used.symbol;
        if matches!(name, sym::STATIC_LIFETIME | sym::ELIDED_LIFETIME) {
            return;
        }
        let bound = bound_in(self.ribs.without_locals(), name).map(LifetimeOrLabel::Here);
        let Some(declared) = bound.or_else(|| self.generic_named(name, false).map(LifetimeOrLabel::Generic)) else {
            return self.report(match self.of_outer_item(name, Namespace::Type) {
                Some(error) => Diagnostic::new(error, used.span),
                None => Diagnostic::new(NameError::UndeclaredLifetime { name }, used.span),
            });
        };
        self.resolved.lifetimes_and_labels.push((*used, declared));
        if let Some(place) = self.bans.others {
            let in_constant = self.ribs.without_locals().take_while(|rib| !matches!(rib, Rib::Constant));
            if bound_in(in_constant, name).is_none() {
                self.report(Diagnostic::new(ScopeError::BannedGeneric { name, place }, used.span));
            }
        }
    }

    /// Brings the lifetimes of a `for<…>` into scope.
    pub(super) fn enter_binder(&mut self, binder: &'a [Name]) {
        for (index, declared) in binder.iter().enumerate() {
            let name = declared.symbol;
            if binder[..index].iter().any(|earlier| earlier.symbol == name) {
                self.report(Diagnostic::new(NameError::DuplicateGeneric { name }, declared.span));
            }
            let is_taken =
                bound_in(self.ribs.without_locals(), name).is_some() || self.generic_named(name, false).is_some();
            self.check_lifetime_name(declared, is_taken);
        }
        self.ribs.push(Rib::Lifetimes(binder));
    }

    /// A member's generic parameters may not have the names of its impl's or trait's.
    pub(super) fn check_parameter_names(&mut self) {
        for parameter in &self.code.generics.parameters {
            let name = parameter.name.symbol;
            let is_taken = self.parent.is_some_and(|(_, names)| names.iter().any(|outer| outer.name == name));
            if parameter.kind == GenericParameterKind::Lifetime {
                self.check_lifetime_name(&parameter.name, is_taken);
            } else if is_taken {
                self.report(Diagnostic::new(NameError::DuplicateGeneric { name }, parameter.name.span));
            }
        }
    }

    fn check_lifetime_name(&mut self, declared: &Name, is_taken: bool) {
        if declared.symbol == sym::STATIC_LIFETIME {
            self.report(Diagnostic::new(ScopeError::StaticAsParameter, declared.span));
        } else if is_taken && declared.symbol != sym::ELIDED_LIFETIME {
            self.report(Diagnostic::new(ScopeError::ShadowedLifetime { name: declared.symbol }, declared.span));
        }
    }
}

/// Where the innermost `for<…>` among the ribs declares the lifetime.
fn bound_in<'a>(mut ribs: impl Iterator<Item = Rib<'a>>, name: Symbol) -> Option<NodeSpan> {
    ribs.find_map(|rib| match rib {
        Rib::Lifetimes(binder) => Some(binder.iter().find(|bound| bound.symbol == name)?.span),
        _ => None,
    })
}
