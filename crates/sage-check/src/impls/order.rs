//! Which of two items rustc meets first. That decides only at which of them a clash is reported.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info, members, scope_defs};

/// What macros generate comes after all that is written.
pub(crate) fn comes_before(db: &dyn Db, first: DefId, second: DefId) -> bool {
    let key = |def| (def_info(db, def).flags.intersects(DefFlags::GENERATED | DefFlags::DERIVED), route(db, def), def);
    key(first) < key(second)
}

/// The position of each of its ancestors in the next, from the crate's root down.
fn route(db: &dyn Db, mut def: DefId) -> Vec<Option<usize>> {
    let mut route = Vec::new();
    while let Some(parent) = def_info(db, def).parent {
        route.push(match def_info(db, parent).kind {
            DefKind::Module | DefKind::Block => scope_defs(db, parent).iter().position(|it| *it == def),
            DefKind::Impl | DefKind::Trait | DefKind::Enum => {
                members(db, parent).list.iter().position(|it| it.def == def)
            }
            _ => None,
        });
        def = parent;
    }
    route.reverse();
    route
}
