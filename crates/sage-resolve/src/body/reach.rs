//! The parts of an item from which its own variables and generic parameters are out of reach.

use sage_ir::code::{BlockKind, ExprId, ExprKind, Name, PatId, PathRoot, Shape};
use sage_ir::diagnostic::{GenericsBan, ScopeError};
use sage_ir::id::DefId;
use sage_syntax::{Token, TokenKind, sym};

use super::names::Names;
use super::ribs::Rib;
use super::{generic_names, lower_signature};
use crate::def::{DefKind, Namespace};
use crate::{GenericId, Meaning, def_info, fact, header_of};

/// What may not be named at the place that is being resolved.
#[derive(Copy, Clone, Default)]
pub(super) struct Bans {
    pub types: Option<GenericsBan>,
    /// Of const parameters and lifetimes.
    pub others: Option<GenericsBan>,
    /// In the default of a generic parameter, that parameter's position.
    pub default_of: Option<u32>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum ConstantKind {
    /// Also the length in an array's type, and the default of a const parameter.
    Argument,
    /// The `n` of `[x; n]`, which may name type parameters as long as its value does not depend on them.
    RepeatLength,
    Discriminant,
}

impl Names<'_> {
    pub(super) fn with_bans(&mut self, bans: Bans, walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.bans, bans);
        walk(self);
        self.bans = outer;
    }

    /// Resolves an anonymous constant.
    pub(super) fn constant(&mut self, value: ExprId, kind: ConstantKind) {
        let ban = match kind {
            ConstantKind::Discriminant => Some(GenericsBan::Discriminant),
            _ if self.is_lone_name(value) => None,
            _ => Some(GenericsBan::ConstOperation),
        };
        let types = self.bans.types.or(ban.filter(|_| kind != ConstantKind::RepeatLength));
        let bans = Bans { types, others: self.bans.others.or(ban), ..self.bans };
        self.with_bans(bans, |this| this.scoped(Some(Rib::Constant), |this| this.expr(value)));
    }

    /// `N` or `{ N }`.
    fn is_lone_name(&self, value: ExprId) -> bool {
        let code = self.code;
        let inner = match &code[code.expanded(value)].kind {
            ExprKind::Block(block) if block.statements.is_empty() && block.kind != BlockKind::Const => block.tail,
            _ => Some(value),
        };
        let Some(&ExprKind::Path(path)) = inner.map(|inner| &code[code.expanded(inner)].kind) else { return false };
        code[path].root == PathRoot::Plain && matches!(&code[path].segments[..], [only] if only.args.is_none())
    }

    /// Why the first segment of a path may not mean here what it does.
    pub(super) fn out_of_reach(&self, name: &Name, meaning: Meaning, namespace: Namespace) -> Option<ScopeError> {
        match meaning {
            Meaning::Local(pattern) if self.is_outside_constant(name, pattern) => {
                Some(ScopeError::VariableInConstant { name: name.symbol })
            }
            Meaning::Generic(generic) => self.banned_generic(name, generic),
            Meaning::SelfType(owner) if namespace == Namespace::Type => self.banned_self(owner),
            _ => None,
        }
    }

    fn is_outside_constant(&self, name: &Name, pattern: PatId) -> bool {
        self.ribs.is_in_constant()
            && self
                .ribs
                .with_locals_named(name.symbol)
                .take_while(|rib| !matches!(rib, Rib::Local(.., local) if *local == pattern))
                .any(|rib| matches!(rib, Rib::Constant))
    }

    fn banned_generic(&self, name: &Name, generic: GenericId) -> Option<ScopeError> {
        if generic.owner == self.def && self.bans.default_of.is_some_and(|current| generic.index >= current) {
            return Some(ScopeError::ForwardDeclared { name: name.symbol });
        }
        self.bans.others?;
        let place =
            if self.generic_named(name.symbol, true) == Some(generic) { self.bans.others } else { self.bans.types };
        Some(ScopeError::BannedGeneric { name: name.symbol, place: place? })
    }

    fn banned_self(&self, owner: DefId) -> Option<ScopeError> {
        if self.bans.types.is_none() && self.bans.default_of.is_none() {
            return None;
        }
        match (def_info(self.db, owner).kind, self.bans.types) {
            (DefKind::Struct(_) | DefKind::Enum | DefKind::Union, _) if self.bans.default_of.is_some() => {
                Some(ScopeError::SelfInDefault)
            }
            (DefKind::Trait, Some(place)) | (_, Some(place @ GenericsBan::ConstParameterType)) => {
                Some(ScopeError::BannedGeneric { name: sym::SELF_TYPE, place })
            }
            (_, Some(GenericsBan::ConstOperation)) if *has_generic_self(self.db, owner) => {
                Some(ScopeError::GenericSelfInConstant)
            }
            _ => None,
        }
    }
}

fact! {
    about("the `Self` of {}", owner);
    /// Whether the `Self` of an impl, a struct, an enum or a union has a parameter or an elided lifetime in it.
    fn has_generic_self(db, owner) -> bool {
        let (code, parameters) = (&lower_signature(db, owner).code, generic_names(db, owner));
        let Shape::Impl { self_type, .. } = code.shape else { return !parameters.is_empty() };
        let is_parameter = |token: &Token| {
            (token.ident().is_some() || token.kind == TokenKind::Lifetime)
                && (token.symbol() == sym::ELIDED_LIFETIME || parameters.iter().any(|it| it.name == token.symbol()))
        };
        header_of(db, owner).iter().filter(|token| code[self_type].span.range.contains(token.start)).any(is_parameter)
    }
}
