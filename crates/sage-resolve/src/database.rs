//! The salsa database, and the choice between a crate's two back ends.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sage_index::IndexFile;
use sage_ir::graph::{Crate, CrateGraph};
use sage_ir::host::{FileError, Host};
use sage_ir::id::{CrateId, DefId};
use sage_ir::source::SourceFile;
use salsa::{Database as _, Durability, Setter};

use crate::map::Home;

#[salsa::db]
pub trait Db: sage_ir::Db {
    /// The crate's index, or none where live queries serve it. May block while the index is built.
    fn index(&self, krate: CrateId, part: IndexPart) -> Option<&IndexFile>;

    #[doc(hidden)]
    fn homes(&self) -> &Homes;
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum IndexPart {
    Names,
    Types,
}

/// Asked at most once for each crate and part. Salsa allows one database a thread, so a provider that builds an index
/// does that on another.
pub trait IndexProvider: Send + Sync + std::panic::RefUnwindSafe {
    fn index(&self, krate: &Crate, part: IndexPart) -> Option<Arc<IndexFile>>;
}

/// Where each live definition below module level was collected.
///
/// This is outside salsa, and safely so: an id is a hash of its owner's, so the answer for one never changes, and nobody
/// can hold an id before its collection has noted it here.
#[derive(Default)]
pub struct Homes(pub(crate) DashMap<DefId, Home, FxBuildHasher>);

/// A definition as the key of a query.
#[salsa::interned(debug, revisions = usize::MAX)]
pub struct DefKey<'db> {
    #[returns(copy)]
    pub id: DefId,
}

/// A crate as the key of a query.
#[salsa::interned(debug, revisions = usize::MAX)]
pub struct CrateKey<'db> {
    #[returns(copy)]
    pub id: CrateId,
}

/// A clone shares everything, and is for another thread.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Database>,
    shared: Arc<Shared>,
}

// Its locks guard only insertions, each of which is whole or has not happened.
impl std::panic::RefUnwindSafe for Shared {}

struct Shared {
    graph: Arc<CrateGraph>,
    host: Arc<dyn Host>,
    provider: Arc<dyn IndexProvider>,
    indexes: FxHashMap<CrateId, Backend>,
    /// Files below these never change, so salsa need not check what was worked out from them.
    fixed_folders: Vec<PathBuf>,
    files: DashMap<PathBuf, SourceFile, FxBuildHasher>,
    homes: Homes,
    log: Arc<Log>,
}

#[derive(Default)]
struct Backend {
    parts: [OnceLock<Option<Arc<IndexFile>>>; 2],
    /// Only for a crate that can change.
    switch: Option<Switch>,
}

/// Whether a crate has given up its index. All that was read from it then runs again, live, and mostly comes out equal.
#[salsa::input]
struct Switch {
    #[returns(copy)]
    is_live: bool,
}

#[derive(Default)]
struct Log {
    is_on: AtomicBool,
    executions: Mutex<Vec<salsa::DatabaseKeyIndex>>,
}

/// One run of one query.
#[derive(Clone, Debug)]
pub struct Execution {
    pub query: String,
    pub key: salsa::Id,
}

impl Execution {
    /// Whether it works out meaning. The others parse, lower or find positions, and do run again when code moves.
    pub fn is_semantic(&self) -> bool {
        const SYNTACTIC: &str = "parse_file item_members exported_macros expand_macro expansion_items items_by_key \
            find_item lower_signature lower_body generated_text files_with_modules loaders_by_file";
        !SYNTACTIC.split(' ').any(|query| query == self.query)
    }
}

impl Database {
    pub fn new(graph: Arc<CrateGraph>, host: Arc<dyn Host>, provider: Arc<dyn IndexProvider>) -> Database {
        let log = Arc::<Log>::default();
        let listener = Arc::clone(&log);
        let storage = salsa::Storage::new(Some(Box::new(move |event| {
            if let salsa::EventKind::WillExecute { database_key } = event.kind
                && listener.is_on.load(Ordering::Relaxed)
            {
                listener.executions.lock().push(database_key);
            }
        })));
        let fixed = graph.crates.values().filter(|krate| !krate.is_editable());
        let mut fixed_folders: Vec<PathBuf> = fixed.map(|krate| krate.folder.clone()).collect();
        fixed_folders.retain(|folder| {
            !graph.crates.values().any(|krate| krate.is_editable() && krate.folder.starts_with(folder))
        });
        let (indexes, files, homes) = Default::default();
        let shared = Shared { graph: Arc::clone(&graph), host, provider, indexes, fixed_folders, files, homes, log };
        let mut database = Database { storage, shared: Arc::new(shared) };
        let changing =
            graph.depending_on(graph.crates.values().filter(|krate| krate.is_editable()).map(|krate| krate.id));
        let backend = |id: &CrateId| {
            let switch = changing.contains(id).then(|| Switch::new(&database, false));
            (*id, Backend { switch, ..Backend::default() })
        };
        let indexes = graph.crates.keys().map(backend).collect();
        if let Some(shared) = Arc::get_mut(&mut database.shared) {
            shared.indexes = indexes;
        }
        database
    }

    /// From now on serves a crate that can change by live queries, whatever index it had.
    pub fn go_live(&mut self, krate: CrateId) {
        let switch = self.shared.indexes.get(&krate).and_then(|backend| backend.switch);
        if let Some(switch) = switch.filter(|switch| !switch.is_live(self)) {
            switch.set_is_live(self).to(true);
        }
    }

    /// Whether [`Database::go_live`] has been called for the crate.
    pub fn is_live(&self, krate: CrateId) -> bool {
        self.shared.indexes.get(&krate).and_then(|backend| backend.switch).is_some_and(|switch| switch.is_live(self))
    }

    /// Whether a record of an index that it has opened failed its checksum.
    pub fn met_damage(&self) -> bool {
        let parts = self.shared.indexes.values().flat_map(|backend| &backend.parts);
        parts.filter_map(|part| part.get()?.as_deref()).any(IndexFile::is_damaged)
    }

    /// Whether anything has read the file yet.
    pub fn has_read(&self, path: &Path) -> bool {
        self.shared.files.contains_key(path)
    }

    /// Starts a new revision only if the text differs. The files of std and of published crates cannot be set.
    pub fn set_file(&mut self, path: &Path, text: Result<String, FileError>) {
        let known = self.shared.files.get(path).map(|file| *file);
        match known {
            _ if self.is_fixed(path) => {}
            Some(file) if *file.text(self) == text => {}
            Some(file) => drop(file.set_text(self).to(text)),
            None => drop(self.shared.files.insert(path.to_owned(), self.new_file(path, text))),
        }
    }

    /// The files that can change and have been asked for, missing ones included: what a server must watch.
    pub fn editable_files(&self) -> Vec<PathBuf> {
        self.shared.files.iter().map(|file| file.key().clone()).filter(|path| !self.is_fixed(path)).collect()
    }

    /// It only grows, so a server can tell from it that there is nothing new to watch.
    pub fn file_count(&self) -> usize {
        self.shared.files.len()
    }

    /// From now on, notes each query that salsa executes.
    pub fn record_executions(&self) {
        self.shared.log.is_on.store(true, Ordering::Relaxed);
    }

    pub fn execution_count(&self) -> usize {
        self.shared.log.executions.lock().len()
    }

    /// Those since the last call.
    pub fn take_executions(&self) -> Vec<Execution> {
        let keys = std::mem::take(&mut *self.shared.log.executions.lock());
        let name = |key: &salsa::DatabaseKeyIndex| self.ingredient_debug_name(key.ingredient_index()).into_owned();
        keys.iter().map(|key| Execution { query: name(key), key: key.key_index() }).collect()
    }

    fn is_fixed(&self, path: &Path) -> bool {
        let path = path.as_os_str().as_encoded_bytes();
        self.shared.fixed_folders.iter().any(|folder| {
            let rest = path.strip_prefix(folder.as_os_str().as_encoded_bytes());
            rest.and_then(<[u8]>::first).is_some_and(|&next| std::path::is_separator(next.into()))
        })
    }

    fn new_file(&self, path: &Path, text: Result<String, FileError>) -> SourceFile {
        let durability = if self.is_fixed(path) { Durability::NEVER_CHANGE } else { Durability::LOW };
        SourceFile::builder(path.to_owned(), text)
            .path_durability(Durability::NEVER_CHANGE)
            .text_durability(durability)
            .new(self)
    }
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl sage_ir::Db for Database {
    fn graph(&self) -> &CrateGraph {
        &self.shared.graph
    }

    fn host(&self) -> &dyn Host {
        &*self.shared.host
    }

    fn file(&self, path: &Path) -> SourceFile {
        if let Some(file) = self.shared.files.get(path) {
            return *file;
        }
        let text = self.shared.host.read_file(path);
        *self.shared.files.entry(path.to_owned()).or_insert_with(|| self.new_file(path, text))
    }
}

#[salsa::db]
impl Db for Database {
    fn index(&self, krate: CrateId, part: IndexPart) -> Option<&IndexFile> {
        let shared = &*self.shared;
        let backend =
            shared.indexes.get(&krate).filter(|backend| !backend.switch.is_some_and(|switch| switch.is_live(self)))?;
        backend.parts[part as usize].get_or_init(|| shared.provider.index(&shared.graph[krate], part)).as_deref()
    }

    fn homes(&self) -> &Homes {
        &self.shared.homes
    }
}
