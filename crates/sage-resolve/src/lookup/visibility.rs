//! Who may name what. The helpers take a way to read definitions, since a collection needs them before any query can.

use sage_ir::code::WrittenVisibility;
use sage_ir::id::DefId;
use sage_syntax::sym;

use crate::def::{DefInfo, DefKind, Visibility};
use crate::{Db, def_info};

type Infos<'a, 'info> = &'a dyn Fn(DefId) -> &'info DefInfo;

/// `from` is any definition or block.
pub fn is_visible(db: &dyn Db, visibility: Visibility, from: DefId) -> bool {
    reaches(&|def| def_info(db, def), visibility, from)
}

/// The visibility of one of `owner`'s fields.
pub fn resolve_visibility(db: &dyn Db, owner: DefId, written: &WrittenVisibility) -> Visibility {
    restricted_to(&|def| def_info(db, def), owner, written)
}

pub(super) fn reaches(info: Infos<'_, '_>, visibility: Visibility, from: DefId) -> bool {
    match visibility {
        Visibility::Public => true,
        Visibility::Within(module) if module.krate != from.krate => false,
        Visibility::Within(module) => {
            module.is_root() || std::iter::successors(Some(from), |def| info(*def).parent).any(|def| def == module)
        }
    }
}

pub(crate) fn narrower(info: Infos<'_, '_>, first: Visibility, second: Visibility) -> Visibility {
    match second {
        Visibility::Within(module) if reaches(info, first, module) => second,
        _ => first,
    }
}

/// The real modules around a definition, innermost first.
pub(super) fn modules_around<'a>(info: Infos<'a, '_>, def: DefId) -> impl Iterator<Item = DefId> + 'a {
    std::iter::successors(Some(def), move |def| info(*def).parent)
        .filter(move |def| def.is_root() || info(*def).kind == DefKind::Module)
}

/// A restriction can only name a module around the item, so its path needs no look-up.
pub(crate) fn restricted_to(info: Infos<'_, '_>, inside: DefId, written: &WrittenVisibility) -> Visibility {
    let root = DefId::root(inside.krate);
    let path = match written {
        WrittenVisibility::Public => return Visibility::Public,
        WrittenVisibility::Private => return Visibility::Within(modules_around(info, inside).next().unwrap_or(root)),
        WrittenVisibility::Within(path) => path,
    };
    let modules: Vec<DefId> = modules_around(info, inside).collect();
    let outermost = modules.len().saturating_sub(1);
    let start = if matches!(path.first(), Some(&(sym::SELF | sym::SUPER))) { 0 } else { outermost };
    let level = path.iter().fold(start, |level, segment| match *segment {
        sym::SELF | sym::CRATE => level,
        sym::SUPER => level + 1,
        _ => level.saturating_sub(1),
    });
    Visibility::Within(modules.get(level).copied().unwrap_or(root))
}
