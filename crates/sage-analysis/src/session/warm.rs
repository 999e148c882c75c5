//! Working ahead of the questions.

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, crate_files, def_info, file_defs, outer_defs};

use super::Session;
use crate::answer::Error;
use crate::names::file_items::new_defs_in;

/// About 20,000 lines, whose types take some 30 MB.
const MOST_TYPED_BYTES: u64 = 640 << 10;
/// About 120,000 lines, whose items take some 45 MB.
const MOST_PRIMED_BYTES: u64 = 4 << 20;

impl Session {
    /// Analyses the workspace's libraries and programs ahead of the questions: every body if they are small, else only
    /// their lists of items, and nothing if they are large.
    pub fn prime(&self) -> Result<(), Error> {
        self.run(|context| {
            let is_own =
                |krate: &&Crate| krate.is_test && matches!(krate.kind, TargetKind::Library | TargetKind::Binary);
            let (db, mut bytes, mut files) = (context.db, 0, Vec::new());
            for krate in context.members().filter(is_own) {
                for (path, _) in crate_files(db, krate.id) {
                    bytes += sage_workspace::files::size(path);
                    files.push((krate.id, path));
                    if bytes > MOST_PRIMED_BYTES {
                        return;
                    }
                }
            }
            let has_types = |def: &DefId| !matches!(def_info(db, *def).kind, DefKind::Variant(_) | DefKind::MacroCall);
            for (krate, path) in files {
                if bytes <= MOST_TYPED_BYTES {
                    let defs = new_defs_in(db, krate, db.file(path), &mut FxHashSet::default());
                    defs.into_iter().filter(has_types).for_each(|def| _ = sage_types::infer(db, def));
                } else {
                    let mut pending = file_defs(db, krate, db.file(path));
                    while let Some(def) = pending.pop() {
                        pending.extend(outer_defs(db, def));
                    }
                }
            }
        })
    }

    /// Indexes std, the workspace's crates and all that they depend on, and runs their items' macros. Returns how many crates are indexed.
    pub fn warm(&self) -> Result<usize, Error> {
        Ok(self.engine.warm()?)
    }
}
