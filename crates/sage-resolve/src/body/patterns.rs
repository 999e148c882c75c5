//! Walks patterns, and tells their variables from the constants that they name.

use sage_ir::code::{FieldStyle, Name, PatId, PatKind};
use sage_ir::diagnostic::{Diagnostic, Role, ScopeError, Shadowed, Site, Usage};
use sage_syntax::Symbol;

use super::names::Names;
use super::ribs::Fresh;
use crate::def::{DefKind, Namespace};
use crate::lookup::{Resolution, name_from};
use crate::{Meaning, def_info};

impl Names<'_> {
    /// Resolves a pattern and brings its variables into scope.
    pub fn bind(&mut self, pattern: PatId) {
        let mut fresh = Fresh::default();
        self.pat(pattern, &mut fresh);
        self.ribs.extend(fresh.into_ribs());
    }

    fn pat(&mut self, id: PatId, fresh: &mut Fresh) {
        match &self.code[id].kind {
            PatKind::Error | PatKind::Wildcard | PatKind::Rest => {}
            PatKind::Ident { name, by_reference, mutable, subpattern } => {
                let meaning = self.constant_named(name, !by_reference && !mutable && subpattern.is_none());
                if !matches!(meaning, Some(Meaning::Def(_) | Meaning::Generic(_))) {
                    self.resolved.bindings.insert(id, Meaning::Local(fresh.bind(name, id)));
                }
                if let Some(meaning) = meaning {
                    self.resolved.bindings.insert(id, meaning);
                    self.note_scope(Some(name), self.scope);
                }
                subpattern.iter().for_each(|inner| self.pat(*inner, fresh));
            }
            PatKind::Path(path) => self.path(*path, Usage::UnitPattern),
            PatKind::Value(value) => self.expr(*value),
            PatKind::Range { start, end, .. } => self.exprs(start.iter().chain(end).copied()),
            PatKind::Paren(inner)
            | PatKind::Reference { inner, .. }
            | PatKind::Box(inner)
            | PatKind::Macro { output: Some(inner), .. } => {
                self.pat(*inner, fresh);
            }
            PatKind::Macro { call, output: None } => {
                self.doubt = self.doubt.or(self.code[*call].failure.as_deref().map(Symbol::new))
            }
            PatKind::Tuple(all) | PatKind::Slice(all) | PatKind::Or(all) => {
                all.iter().for_each(|inner| self.pat(*inner, fresh))
            }
            PatKind::TupleStruct { path, fields } => {
                self.path(*path, Usage::TuplePattern);
                fields.iter().for_each(|inner| self.pat(*inner, fresh));
            }
            PatKind::Record { path, fields, .. } => {
                self.path(*path, Usage::Record);
                fields.iter().for_each(|field| self.pat(field.pattern, fresh));
            }
        }
    }

    /// What an identifier in a pattern names, unless it is a new variable. It `is_plain` without `ref`, `mut` or `@`.
    fn constant_named(&mut self, name: &Name, is_plain: bool) -> Option<Meaning> {
        let shadowing =
            |shadowed| Diagnostic::new(ScopeError::ShadowingBinding { name: name.symbol, shadowed }, name.span);
        if let Some(parameter) = self.generic_named(name.symbol, true) {
            if is_plain {
                return Some(Meaning::Generic(parameter));
            }
            self.report(shadowing(Shadowed::ConstParameter));
            return None;
        }
        let outcome = name_from(self.db, self.scope, name.symbol, Namespace::Value);
        if let Resolution::Perhaps(doubt) | Resolution::Blocked(doubt) = outcome {
            // By convention only a constant or a variant starts with a capital.
            let may_be_constant = is_plain && name.symbol.as_str().starts_with(char::is_uppercase);
            return may_be_constant.then_some(Meaning::Unknown(doubt.reason));
        }
        let def = outcome.def()?;
        if is_plain {
            self.check_ambiguity(name, outcome, false);
        }
        let (shadowed, is_constant) = match def_info(self.db, def).kind {
            DefKind::Const => (Shadowed::Constant, true),
            DefKind::Static => (Shadowed::Static, false),
            DefKind::Struct(style) => (Shadowed::Struct, style == FieldStyle::Unit),
            DefKind::Variant(style) => (Shadowed::Variant, style == FieldStyle::Unit),
            _ => return None,
        };
        if is_plain && is_constant {
            return Some(Meaning::Def(def));
        }
        if self.macro_item_behind(name).is_none() {
            self.report(shadowing(shadowed).with_label(Role::Definition, Site::NameOf(def)));
        }
        None
    }
}
