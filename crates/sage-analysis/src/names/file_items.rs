//! All the definitions that a file gives a crate, and where in the file each one comes from.

use rustc_hash::FxHashSet;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{
    Db, DefKind, FileRange, SourceFile, block_defs, def_info, file_defs, members, name_span, outer_defs, written,
};

/// Members, variants, items in blocks and what macros generate, but not the impls of built-in derives.
///
/// Those whose hashes are in `seen` are left out, so that a file is gone through once for several variants of a crate.
pub(crate) fn new_defs_in(db: &dyn Db, krate: CrateId, file: SourceFile, seen: &mut FxHashSet<u64>) -> Vec<DefId> {
    with_inner(db, file_defs(db, krate, file), seen)
}

pub(crate) fn with_inner(db: &dyn Db, mut pending: Vec<DefId>, seen: &mut FxHashSet<u64>) -> Vec<DefId> {
    let mut found = Vec::new();
    pending.reverse();
    while let Some(def) = pending.pop() {
        let is_new = def_info(db, def).kind != DefKind::Inactive && seen.insert(def.hash);
        if is_new {
            found.push(def);
        }
        pending.extend(if is_new { inner_defs(db, def) } else { outer_defs(db, def) }.into_iter().rev());
    }
    found
}

/// Its members, variants, the items in its blocks, and what its macros generate, but for built-in derives.
pub(crate) fn inner_defs(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let mut inner = outer_defs(db, def);
    match def_info(db, def).kind {
        DefKind::Function | DefKind::Const | DefKind::Static => inner.extend(block_defs(db, def)),
        DefKind::Enum => inner.extend(members(db, def).list.iter().map(|variant| variant.def)),
        _ => {}
    }
    inner
}

/// Its name where the user wrote that. For a name that a macro's definition has, the innermost call that the user wrote.
pub(crate) fn home_of(db: &dyn Db, def: DefId) -> Option<FileRange> {
    let written = written(db, name_span(db, def)?)?;
    let Some(outermost) = written.generated.last().map(|step| step.call) else { return Some(written.range) };
    let is_in_call = |it: &FileRange| it.file == outermost.file && (outermost.start..outermost.end).contains(&it.start);
    if written.in_definition {
        written.generated.iter().map(|step| step.call).find(is_in_call)
    } else {
        Some(written.range)
    }
}
