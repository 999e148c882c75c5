//! Small pieces of messages.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info};
use sage_syntax::Symbol;

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "`a`, `b` and `c`"
pub(crate) fn listed(names: &[Symbol]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    match quoted.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => quoted.concat(),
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

/// The candidate that is a slip of the hand away from `name`, if any.
pub(crate) fn nearest(name: Symbol, candidates: impl IntoIterator<Item = Symbol>) -> Option<Symbol> {
    let limit = name.as_str().len().max(3) / 3;
    let distances = candidates.into_iter().map(|it| (strsim::osa_distance(name.as_str(), it.as_str()), it));
    distances.filter(|(distance, _)| (1..=limit).contains(distance)).min().map(|(_, nearest)| nearest)
}
