//! The salsa database, and the choice between a crate's back ends: an index, a summary, or live queries.

mod executions;
mod files;
mod growth;
pub(crate) mod keys;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use sage_index::IndexFile;
use sage_ir::graph::{Crate, CrateGraph};
use sage_ir::host::Host;
use sage_ir::id::{CrateId, DefId};
use sage_ir::reads::trace;
use sage_ir::source::SourceFile;
use salsa::plumbing::AsId;
use salsa::{Durability, Setter};

pub use self::executions::Execution;
use self::executions::Log;
use self::growth::Growth;
use self::keys::DatabaseId;
use crate::homes::Homes;
use crate::summary::{ImplSummary, Summary};

/// Each back end may block while it is built.
#[salsa::db]
pub trait Db: sage_ir::Db {
    /// Whether the crate is editable, or depends on one that is.
    fn can_change(&self, krate: CrateId) -> bool;

    /// That of a crate that cannot change.
    fn index(&self, krate: CrateId, part: IndexPart) -> Option<&IndexFile>;

    /// This and the next are those of a crate that can change.
    fn summary(&self, krate: CrateId) -> Option<&Summary>;

    fn impl_summary(&self, krate: CrateId) -> Option<&ImplSummary>;

    /// Whether the crate's cfg differs from the one that its back end was built for.
    fn is_assumed(&self, krate: CrateId) -> bool;

    #[doc(hidden)]
    fn id(&self) -> DatabaseId;

    #[doc(hidden)]
    fn homes(&self) -> &Homes;

    #[doc(hidden)]
    fn as_database(&self) -> &Database;
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum IndexPart {
    Names,
    Types,
}

/// Where it gives nothing, live queries serve the crate.
///
/// Salsa allows one database a thread, so a provider that needs one of its own uses that on another.
pub trait IndexProvider: Send + Sync + std::panic::RefUnwindSafe {
    /// Asked at most once for each crate and part.
    fn index(&self, krate: &Crate, part: IndexPart) -> Option<Arc<IndexFile>>;

    /// Asked again after each [`Database::reopen`]. It may ask `db` about the crate's files and its dependencies.
    fn summary(&self, _db: &Database, _krate: &Crate) -> Option<Arc<Summary>> {
        None
    }

    /// The same, but that it may ask about the crate's names too.
    fn impl_summary(&self, _db: &Database, _krate: &Crate) -> Option<Arc<ImplSummary>> {
        None
    }
}

/// A definition as the key of a query.
#[salsa::interned(debug, revisions = usize::MAX)]
pub struct DefKey<'db> {
    #[returns(copy)]
    pub id: DefId,
}

/// A crate as the key of a query.
#[salsa::interned(debug, revisions = usize::MAX)]
pub(crate) struct CrateKey<'db> {
    #[returns(copy)]
    pub id: CrateId,
}

/// A clone shares everything, and is for another thread.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    storage: salsa::Storage<Database>,
    id: DatabaseId,
    shared: Arc<Shared>,
}

// Its locks guard only insertions, each of which is whole or has not happened.
impl std::panic::RefUnwindSafe for Shared {}

struct Shared {
    basis: Basis,
    indexes: FxHashMap<CrateId, [OnceLock<Option<Arc<IndexFile>>>; 2]>,
    files: DashMap<PathBuf, SourceFile, FxBuildHasher>,
    opening: OnceLock<Opening>,
    log: Log,
    growth: Growth,
}

/// What a database is made from.
#[derive(Clone)]
struct Basis {
    graph: Arc<CrateGraph>,
    host: Arc<dyn Host>,
    provider: Arc<dyn IndexProvider>,
    changing: Arc<Changing>,
    homes: Arc<Homes>,
    assumed: Option<CrateId>,
    /// Whether no input will ever be set. Salsa then notes no dependencies, which spares time and memory.
    is_frozen: bool,
}

/// What can change while Sage runs.
struct Changing {
    crates: FxHashSet<CrateId>,
    /// A bit for the last 14 bits of each of those.
    low_bits: [u64; 256],
    /// Files below these never do, so salsa need not check what was worked out from them.
    fixed_folders: FxHashSet<OsString>,
}

/// The summaries are asked for again when this changes.
#[salsa::input]
struct Opening {
    #[returns(copy)]
    count: u64,
}

impl Database {
    pub fn new(graph: Arc<CrateGraph>, host: Arc<dyn Host>, provider: Arc<dyn IndexProvider>) -> Database {
        Database::with(Basis::new(graph, host, provider))
    }

    /// One that cannot be edited.
    pub fn frozen(graph: Arc<CrateGraph>, host: Arc<dyn Host>, provider: Arc<dyn IndexProvider>) -> Database {
        Database::with(Basis { is_frozen: true, ..Basis::new(graph, host, provider) })
    }

    /// An empty database on the same files, in which one crate has another cfg. It cannot be edited.
    pub fn assuming(&self, krate: &Crate, provider: Arc<dyn IndexProvider>) -> Database {
        let mut graph = CrateGraph::clone(&self.shared.basis.graph);
        graph.crates.insert(krate.id, krate.clone());
        Database::with(Basis { graph: Arc::new(graph), assumed: Some(krate.id), ..self.scratch_basis(provider) })
    }

    /// An empty database on the same files, with other back ends. It cannot be edited.
    pub fn scratch(&self, provider: Arc<dyn IndexProvider>) -> Database {
        Database::with(self.scratch_basis(provider))
    }

    /// An empty database that gives the same answers, and whose ids can be used in this one. It cannot be edited.
    pub fn sibling(&self) -> Database {
        let sibling = Database::with(Basis { is_frozen: true, ..self.shared.basis.clone() });
        if self.shared.log.is_on() {
            sibling.record_executions();
        }
        sibling
    }

    fn scratch_basis(&self, provider: Arc<dyn IndexProvider>) -> Basis {
        Basis { provider, homes: Arc::default(), is_frozen: true, ..self.shared.basis.clone() }
    }

    fn with(basis: Basis) -> Database {
        let indexes = basis.graph.crates.keys().map(|id| (*id, Default::default())).collect();
        let (files, opening, log, growth) = Default::default();
        let shared = Arc::new(Shared { basis, indexes, files, opening, log, growth });
        let database = Database { storage: salsa::Storage::default(), id: DatabaseId::next(), shared };
        database.opening();
        database
    }

    /// Has every summary asked for again, since a file has changed. One that comes out equal outdates nothing.
    pub fn reopen(&mut self) {
        let opening = self.opening();
        let count = opening.count(self);
        opening.set_count(self).to(count + 1);
    }

    /// Whether it comes from [`Database::assuming`].
    pub fn has_assumption(&self) -> bool {
        self.shared.basis.assumed.is_some()
    }

    fn opening(&self) -> Opening {
        *self.shared.opening.get_or_init(|| Opening::builder(0).durability(self.durability()).new(self))
    }

    /// Of what an edit may change.
    fn durability(&self) -> Durability {
        if self.shared.basis.is_frozen { Durability::NEVER_CHANGE } else { Durability::LOW }
    }

    /// The same as [`Db::can_change`], for a caller that asks about many numbers of which few are crates.
    #[inline]
    pub(crate) fn is_changing_crate(&self, krate: CrateId) -> bool {
        let changing = &self.shared.basis.changing;
        changing.low_bits[usize::from(krate.0 as u8)] >> (krate.0 >> 8 & 63) & 1 == 1
            && changing.crates.contains(&krate)
    }
}

impl Basis {
    fn new(graph: Arc<CrateGraph>, host: Arc<dyn Host>, provider: Arc<dyn IndexProvider>) -> Basis {
        let changing = Arc::new(Changing::of(&graph));
        Basis { graph, host, provider, changing, homes: Arc::default(), assumed: None, is_frozen: false }
    }
}

impl Changing {
    fn of(graph: &CrateGraph) -> Changing {
        let (editable, fixed): (Vec<&Crate>, Vec<&Crate>) = graph.crates.values().partition(|it| it.is_editable());
        let editable_folders: FxHashSet<&OsStr> = editable.iter().map(|krate| krate.folder.as_os_str()).collect();
        let above: FxHashSet<&OsStr> =
            editable_folders.into_iter().flat_map(|it| Path::new(it).ancestors()).map(Path::as_os_str).collect();
        let fixed_folders = fixed.iter().map(|krate| krate.folder.as_os_str()).filter(|folder| !above.contains(folder));
        let (crates, mut low_bits) = (graph.live_crates(), [0; 256]);
        for krate in &crates {
            low_bits[usize::from(krate.0 as u8)] |= 1 << (krate.0 >> 8 & 63);
        }
        Changing { crates, low_bits, fixed_folders: fixed_folders.map(OsStr::to_owned).collect() }
    }
}

// Readers of these two note the parts that they read as an `Input`. What it took to open one is not theirs.

#[salsa::tracked]
fn open_summary<'db>(db: &'db dyn Db, key: CrateKey<'db>) -> Option<Arc<Summary>> {
    db.note_execution("open_summary", key.as_id());
    let database = db.as_database();
    database.opening().count(db);
    trace(|| database.shared.basis.provider.summary(database, &db.graph()[key.id(db)])).0
}

#[salsa::tracked]
fn open_impl_summary<'db>(db: &'db dyn Db, key: CrateKey<'db>) -> Option<Arc<ImplSummary>> {
    db.note_execution("open_impl_summary", key.as_id());
    let database = db.as_database();
    database.opening().count(db);
    trace(|| database.shared.basis.provider.impl_summary(database, &db.graph()[key.id(db)])).0
}

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl sage_ir::Db for Database {
    fn graph(&self) -> &CrateGraph {
        &self.shared.basis.graph
    }

    fn host(&self) -> &dyn Host {
        &*self.shared.basis.host
    }

    fn file(&self, path: &Path) -> SourceFile {
        if let Some(file) = self.shared.files.get(path) {
            return *file;
        }
        let text = self.shared.basis.host.read_file(path);
        *self.shared.files.entry(path.to_owned()).or_insert_with(|| self.new_file(path, text))
    }

    fn note_execution(&self, query: &'static str, key: salsa::Id) {
        self.shared.growth.note(query, key);
        self.shared.log.note(Execution { query, key });
    }
}

#[salsa::db]
impl Db for Database {
    fn can_change(&self, krate: CrateId) -> bool {
        self.shared.basis.changing.crates.contains(&krate)
    }

    fn index(&self, krate: CrateId, part: IndexPart) -> Option<&IndexFile> {
        let shared = &*self.shared;
        let slot = &shared.indexes.get(&krate)?[part as usize];
        slot.get_or_init(|| shared.basis.provider.index(&shared.basis.graph[krate], part)).as_deref()
    }

    fn summary(&self, krate: CrateId) -> Option<&Summary> {
        if self.can_change(krate) { open_summary(self, CrateKey::new(self, krate)).as_deref() } else { None }
    }

    fn impl_summary(&self, krate: CrateId) -> Option<&ImplSummary> {
        if self.can_change(krate) { open_impl_summary(self, CrateKey::new(self, krate)).as_deref() } else { None }
    }

    fn is_assumed(&self, krate: CrateId) -> bool {
        self.shared.basis.assumed == Some(krate)
    }

    fn id(&self) -> DatabaseId {
        self.id
    }

    fn homes(&self) -> &Homes {
        &self.shared.basis.homes
    }

    fn as_database(&self) -> &Database {
        self
    }
}
