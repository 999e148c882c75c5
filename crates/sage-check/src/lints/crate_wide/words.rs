//! What messages call a definition, and lists of names.

use std::fmt::Display;

use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info};

use crate::lints::is_member;

pub fn noun(db: &dyn Db, def: DefId) -> &'static str {
    let info = def_info(db, def);
    let is_member = is_member(db, def);
    match info.kind {
        DefKind::Module if def.is_root() => "crate",
        DefKind::Module => "module",
        DefKind::Struct(_) => "struct",
        DefKind::Union => "union",
        DefKind::Enum => "enum",
        DefKind::Variant(_) => "variant",
        DefKind::Trait | DefKind::TraitAlias => "trait",
        DefKind::Impl => "implementation",
        DefKind::Function if info.flags.contains(DefFlags::HAS_SELF) => "method",
        DefKind::Function if is_member => "associated function",
        DefKind::Function => "function",
        DefKind::Const if is_member => "associated constant",
        DefKind::Const => "constant",
        DefKind::Static => "static",
        DefKind::TypeAlias if is_member => "associated type",
        DefKind::TypeAlias => "type alias",
        DefKind::Macro(_) => "macro",
        _ => "item",
    }
}

/// "`a` and `b`", or "`a`, `b`, and `c`".
pub(super) fn all_listed(names: &[impl Display]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    match &quoted[..] {
        [first, second] => format!("{first} and {second}"),
        [before @ .., last] if !before.is_empty() => format!("{}, and {last}", before.join(", ")),
        _ => quoted.concat(),
    }
}
