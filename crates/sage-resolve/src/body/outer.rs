//! The variables and generic parameters of the items around a nested one, which it cannot use.

use sage_ir::code::PatKind;
use sage_ir::diagnostic::ScopeError;
use sage_ir::id::DefId;
use sage_syntax::{Symbol, sym};

use super::names::Names;
use super::{GenericName, expanded, generic_names};
use crate::def::{DefKind, Namespace};
use crate::facts::ancestors;
use crate::{Db, def_info, fact, place_in_code};

impl Names<'_> {
    /// The error for a name that is not found, if an item around this one has it.
    pub(super) fn of_outer_item(&self, name: Symbol, namespace: Namespace) -> Option<ScopeError> {
        let (db, mut inner, mut is_constant) = (self.db, self.def, self.ribs.is_in_constant());
        for outer in items_around(db, self.def) {
            is_constant |= matches!(def_info(db, inner).kind, DefKind::Const | DefKind::Static);
            let has_self = matches!(def_info(db, outer).kind, DefKind::Impl | DefKind::Trait);
            let generic = GenericName { name, is_const: namespace == Namespace::Value };
            if has_self && name == sym::SELF_TYPE || generic_names(db, outer).contains(&generic) {
                return Some(ScopeError::OuterGeneric { name });
            }
            if namespace == Namespace::Value && !has_self && *follows_variable(db, outer, inner, name) {
                return Some(if is_constant {
                    ScopeError::VariableInConstant { name }
                } else {
                    ScopeError::OuterVariable { name }
                });
            }
            inner = outer;
        }
        None
    }
}

/// Innermost first, up to the nearest module.
pub(super) fn items_around(db: &dyn Db, def: DefId) -> impl Iterator<Item = DefId> {
    let in_module = ancestors(db, def).skip(1).take_while(move |def| def_info(db, *def).kind != DefKind::Module);
    in_module.filter(move |def| def_info(db, *def).kind != DefKind::Block)
}

fact! {
    about("the variables before {}", inner);
    /// Whether the code of `outer` binds the name before the item `inner`. It only chooses between two errors.
    fn follows_variable(db, outer: DefId, inner: DefId, name: Symbol) -> bool {
        let place = place_in_code(db, inner);
        expanded(db, outer).code.pats.iter().any(|(_, pattern)| {
            let is_after = place.is_some_and(|place| {
                place.expansion == pattern.span.expansion && place.range.start < pattern.span.range.start
            });
            !is_after && matches!(pattern.kind, PatKind::Ident { name: bound, .. } if bound.symbol == name)
        })
    }
}
