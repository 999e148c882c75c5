//! Small pieces of messages.

use sage_ir::id::DefId;
pub(crate) use sage_resolve::nearest;
use sage_resolve::{Db, DefFlags, DefKind, def_info};

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "`a`, `b` and `c`", or "`a`, `b`, `c` and 2 more".
pub fn listed(names: &[impl std::fmt::Display]) -> String {
    let mut parts: Vec<String> = names.iter().take(3).map(|name| format!("`{name}`")).collect();
    parts.extend((names.len() > 3).then(|| format!("{} more", names.len() - 3)));
    match parts.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => parts.concat(),
    }
}

pub(crate) fn kind_of(db: &dyn Db, def: DefId) -> &'static str {
    let info = def_info(db, def);
    match info.kind {
        DefKind::Struct(_) => "struct",
        DefKind::Enum => "enum",
        DefKind::Union => "union",
        DefKind::Variant(_) => "enum variant",
        DefKind::Trait | DefKind::TraitAlias => "trait",
        DefKind::TypeAlias => "type alias",
        DefKind::Function if info.flags.contains(DefFlags::HAS_SELF) => "method",
        DefKind::Function => "function",
        DefKind::Const => "constant",
        _ => "item",
    }
}
