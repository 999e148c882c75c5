//! An item's code, in two steps: first its macros are expanded and its blocks' items collected, then its names resolved.
//!
//! The first step is a query of its own because the items in a body look their names up in its blocks.

mod errors;
mod expand;
mod import_errors;
mod imports;
mod jumps;
mod lifetimes;
mod macro_rivals;
mod names;
mod outer;
mod paths;
mod patterns;
mod reach;
mod ribs;
mod signature;
mod uses;
mod values;

use sage_ir::code::GenericParameterKind;
use sage_ir::id::DefId;
use sage_syntax::Symbol;

pub use self::errors::nearest;
pub(crate) use self::expand::{Expanded, Trace, code_expansion};
pub use self::uses::{NameUses, matched_rules, name_uses, path_imports, scope_of};
pub use self::values::{attribute_values, out_of_scope_calls};
use crate::def::DefKind;
use crate::{Db, Resolved, def_info, fact, query};

/// The item without its body; for a variant, its enum. It has spans, so other items read it through a query that has none.
pub fn resolved_signature(db: &dyn Db, def: DefId) -> &Resolved {
    resolve_signature(db, code_owner(db, def))
}

/// The whole item. For one without a body, the same as its signature.
pub fn resolved_body(db: &dyn Db, def: DefId) -> &Resolved {
    if has_code(db, def) { resolve_body(db, def) } else { resolved_signature(db, def) }
}

/// The first step for the whole item.
pub(crate) fn expanded(db: &dyn Db, def: DefId) -> &Expanded<'_> {
    let owner = code_owner(db, def);
    if has_code(db, def) { lower_body(db, owner) } else { lower_signature(db, owner) }
}

/// The item whose code holds a definition's name.
pub(crate) fn code_owner(db: &dyn Db, def: DefId) -> DefId {
    let info = def_info(db, def);
    info.parent
        .filter(|parent| {
            matches!(info.kind, DefKind::Variant(_))
                || info.kind == DefKind::Inactive && def_info(db, *parent).kind == DefKind::Enum
        })
        .unwrap_or(def)
}

/// An item that an attribute macro replaced, or that a cfg turned off, is not looked into.
pub fn has_code(db: &dyn Db, def: DefId) -> bool {
    let info = def_info(db, def);
    matches!(info.kind, DefKind::Function | DefKind::Const | DefKind::Static)
        && info.flags.contains(crate::DefFlags::HAS_BODY)
}

query! {
    fn lower_signature<'db>(db, def) -> Expanded<'db> {
        expand::expand(db, def, false)
    }
}

query! {
    fn lower_body<'db>(db, def) -> Expanded<'db> {
        expand::expand(db, def, true)
    }
}

query! {
    fn resolve_signature(db, def) -> Resolved {
        names::resolve(db, def, lower_signature(db, def))
    }
}

query! {
    fn resolve_body(db, def) -> Resolved {
        names::resolve(db, def, lower_body(db, def))
    }
}

fact! {
    about("the generic parameters of {}", def);
    /// The names of an impl's or a trait's generic parameters, which is all that its members need of its header.
    pub fn generic_names(db, def) -> Vec<GenericName> {
        lower_signature(db, def).code.generics.parameters.iter().map(GenericName::of).collect()
    }
}

#[derive(Copy, Clone, PartialEq, Eq, serde::Serialize)]
pub struct GenericName {
    pub name: Symbol,
    is_const: bool,
}

impl GenericName {
    fn of(parameter: &sage_ir::code::GenericParameter) -> GenericName {
        GenericName {
            name: parameter.name.symbol,
            is_const: matches!(parameter.kind, GenericParameterKind::Const { .. }),
        }
    }
}
