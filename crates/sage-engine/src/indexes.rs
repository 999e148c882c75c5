//! The indexes of std and of published crates: opened from the store, or built when a question first reaches them.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Once, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sage_index::{IndexFile, IndexWriter, Key};
use sage_ir::Db as _;
use sage_ir::graph::Crate;
use sage_ir::id::CrateId;
use sage_resolve::{Database, IndexPart, crate_impls, resolved_signature};
use sage_syntax::sym;
use sage_workspace::Workspace;
use sage_workspace::files::rust_files;

use crate::provider::Exception;
use crate::stores::Stores;
use crate::threads::{cores, in_background, on_new_thread};

pub(crate) const PARTS: [IndexPart; 2] = [IndexPart::Names, IndexPart::Types];

const ALWAYS_NEEDED: [&str; 3] = ["core", "alloc", "std"];

pub(crate) struct Indexes {
    /// A thread that finds one being built waits. Builds only ever wait for dependencies, so none waits for itself.
    slots: FxHashMap<(CrateId, IndexPart), OnceLock<Option<Arc<IndexFile>>>>,
    head_start: Once,
    /// The databases in which the names of std's crates were built, until their types have been built there too.
    kept: Mutex<FxHashMap<CrateId, Database>>,
}

impl Indexes {
    pub fn new(workspace: &Workspace) -> Indexes {
        let indexed = workspace.graph().crates.values().filter(|krate| !workspace.is_live(krate.id));
        let slots = indexed.flat_map(|krate| PARTS.map(|part| ((krate.id, part), OnceLock::new()))).collect();
        Indexes { slots, head_start: Once::new(), kept: Mutex::default() }
    }
}

impl Stores {
    pub(crate) fn index(&self, krate: &Crate, part: IndexPart) -> Option<Arc<IndexFile>> {
        self.indexes.slots.get(&(krate.id, part))?.get_or_init(|| Some(self.watched(self.open(krate, part)?))).clone()
    }

    fn open(&self, krate: &Crate, part: IndexPart) -> Option<IndexFile> {
        let key = self.key(krate, part)?;
        let mut is_whole = true;
        let file = self.workspace.host().results(krate.id).file_or_build(key, |writer| {
            let built = self.build(krate, part, writer);
            is_whole = built.is_some();
            self.is_degraded.fetch_or(built != Some(true), Ordering::Relaxed);
            built == Some(true) && !self.met_damage()
        });
        // After a panic the crate is served live, where the panic costs only the questions that meet it.
        file.filter(|_| is_whole)
    }

    fn key(&self, krate: &Crate, part: IndexPart) -> Option<Key> {
        Some(self.store.hasher("crate").with(&self.workspace.crate_key(krate.id)?).with(&(part as u8)).finish())
    }

    /// Whether the crate's names were healthy enough to be stored. Its types are degraded if they were not.
    fn is_stored(&self, krate: &Crate) -> bool {
        self.key(krate, IndexPart::Names).and_then(|key| self.workspace.host().results(krate.id).file(key)).is_some()
    }

    /// Whether the result is healthy; nothing if the build did not finish.
    fn build(&self, krate: &Crate, part: IndexPart, writer: &mut IndexWriter) -> Option<bool> {
        if krate.is_std() {
            self.start_on_std();
        }
        self.note_missing_index();
        if part == IndexPart::Types {
            self.index(krate, IndexPart::Names);
        }
        let _task = self.tracker.start(format!("indexing {}", krate.name));
        let kept = self.indexes.kept.lock().remove(&krate.id);
        let database = kept.unwrap_or_else(|| {
            let provider = self.provider(Some(Exception::Live(krate.id, part)));
            Database::frozen(self.workspace.graph().clone(), self.workspace.host().clone(), provider)
        });
        if cores() > 1 && is_always_needed(krate) {
            lend_a_core(database.clone(), krate.clone(), part);
        }
        let built = on_new_thread(|| {
            let is_healthy = match part {
                IndexPart::Names => sage_resolve::write_index(&database, krate.id, writer),
                IndexPart::Types => {
                    sage_types::write_index(&database, krate.id, writer);
                    self.is_stored(krate)
                }
            };
            if part == IndexPart::Names && cores() > 1 && is_always_needed(krate) {
                self.indexes.kept.lock().insert(krate.id, database);
            } else {
                in_background(move || drop(database));
            }
            is_healthy
        });
        built.inspect_err(|error| tracing::warn!("cannot index {}: {error}", krate.name)).ok()
    }

    /// Nearly every question needs all of std in the end, but asks for one part at a time. So a part that is missing
    /// sets another core to work on the rest, starting with what the question will ask for last. So does a wait for cargo.
    pub fn start_on_std(&self) {
        self.indexes.head_start.call_once(|| self.index_std_in_background());
    }

    fn index_std_in_background(&self) {
        if cores() < 2 {
            return;
        }
        let this = self.this.clone();
        in_background(move || {
            for (name, part) in ALWAYS_NEEDED.map(|name| (name, IndexPart::Types)) {
                let Some(stores) = this.upgrade() else { return };
                let is_it = |krate: &&Crate| krate.name.as_str() == name && is_always_needed(krate);
                stores.workspace.graph().crates.values().find(is_it).and_then(|krate| stores.index(krate, part));
            }
        });
    }
}

/// `core` is most of a first answer's wait. The second thread starts at the other end, and the first finds that half done.
fn lend_a_core(database: Database, krate: Crate, part: IndexPart) {
    in_background(move || match part {
        IndexPart::Types => sage_types::prepare_index(&database, krate.id),
        IndexPart::Names => {
            let files = rust_files(krate.root_file.parent().unwrap_or(&krate.folder));
            let is_module = |path: &&PathBuf| krate.name == sym::CORE && !path.ends_with("tests.rs");
            files
                .iter()
                .rev()
                .filter(is_module)
                .for_each(|path| _ = database.file(path).parsed(&database, krate.edition));
            crate_impls(&database, krate.id).list.iter().rev().for_each(|def| _ = resolved_signature(&database, *def));
        }
    });
}

fn is_always_needed(krate: &Crate) -> bool {
    krate.is_std() && ALWAYS_NEEDED.contains(&krate.name.as_str())
}
