//! All that stands between the databases of one engine and the cache.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sage_index::{IndexFile, IndexWriter, Key, Store};
use sage_ir::graph::Crate;
use sage_ir::id::CrateId;
use sage_resolve::{Database, relative};
use sage_workspace::Workspace;
use serde::Serialize;

use crate::ahead::Ahead;
use crate::files::Files;
use crate::impls::ImplSlot;
use crate::indexes::Indexes;
use crate::progress::Tracker;
use crate::provider::{Exception, Provider};
use crate::results::Graphs;
use crate::summaries::SummarySlot;
use crate::work::Rechecks;
use crate::{Interrupt, Setup};

/// It is thrown away with its databases, when the crate graph changes or a stored file turns out to be damaged.
pub struct Stores {
    pub(crate) this: Weak<Stores>,
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) files: Arc<Files>,
    pub(crate) store: Store,
    pub(crate) tracker: Arc<Tracker>,
    pub(crate) indexes: Indexes,
    pub(crate) ahead: Mutex<Ahead>,
    pub(crate) rechecks: Arc<Rechecks>,
    pub(crate) interrupt: Option<Interrupt>,
    /// Whether edits are tried in it. What is worked out from their text is not worth keeping.
    pub(crate) is_twin: bool,
    live: FxHashMap<CrateId, OnceLock<Box<Slots>>>,
    /// Whether an index was built on something that failed and might succeed next time.
    pub(crate) is_degraded: AtomicBool,
    /// The files that have been handed out, and how many of them [`Stores::take_new_files`] has named.
    opened: Mutex<(Vec<Arc<IndexFile>>, usize)>,
}

/// What is kept of one crate that can change. A thread that holds one of these locks waits only for those of the
/// crate's dependencies, or for an earlier one in this list.
#[derive(Default)]
pub(crate) struct Slots {
    key: OnceLock<Key>,
    pub summary: Mutex<SummarySlot>,
    pub impls: Mutex<ImplSlot>,
    pub graphs: Graphs,
}

/// A crate that can change, as one database sees it.
#[derive(Copy, Clone)]
pub(crate) struct LiveCrate<'a> {
    pub stores: &'a Stores,
    pub db: &'a Database,
    pub krate: &'a Crate,
    pub slots: &'a Slots,
}

/// Each lock guards a cache that is whole between any two steps, or that is taken out while it is changed.
impl std::panic::RefUnwindSafe for Stores {}

impl Stores {
    pub(crate) fn new(
        workspace: Arc<Workspace>,
        setup: &Setup,
        tracker: Arc<Tracker>,
        rechecks: Arc<Rechecks>,
        is_twin: bool,
    ) -> Arc<Stores> {
        let live = workspace.graph().crates.keys().filter(|id| workspace.is_live(**id));
        Arc::new_cyclic(|this| Stores {
            this: this.clone(),
            files: Arc::new(Files::new(workspace.host().clone())),
            indexes: Indexes::new(&workspace),
            ahead: Mutex::default(),
            live: live.map(|id| (*id, OnceLock::new())).collect(),
            workspace: workspace.clone(),
            store: setup.store.clone(),
            interrupt: setup.interrupt.clone(),
            tracker,
            rechecks,
            is_twin,
            is_degraded: false.into(),
            opened: Mutex::default(),
        })
    }

    /// An empty one.
    pub(crate) fn database(&self) -> Database {
        Database::new(self.workspace.graph().clone(), self.files.clone(), self.provider(None))
    }

    pub(crate) fn provider(&self, exception: Option<Exception>) -> Arc<Provider> {
        let stores = self.this.upgrade().expect("the stores are borrowed from their `Arc`");
        Arc::new(Provider { stores, exception })
    }

    pub(crate) fn live<'a>(&'a self, db: &'a Database, krate: CrateId) -> Option<LiveCrate<'a>> {
        let slots = self.live.get(&krate)?.get_or_init(Box::default);
        Some(LiveCrate { stores: self, db, slots, krate: &self.workspace.graph()[krate] })
    }

    /// A stored file about what a crate sees of std and of its published dependencies. `write` must read nothing else, and
    /// `purpose` is all that it depends on beside the crate.
    pub fn table_of_dependencies(
        &self,
        db: &Database,
        krate: CrateId,
        purpose: &impl Serialize,
        write: impl FnOnce(&mut IndexWriter),
    ) -> Option<Arc<IndexFile>> {
        let live = self.live(db, krate).filter(|_| !db.has_assumption())?;
        let key = self.store.hasher("table of dependencies").with(&live.key()).with(purpose).finish();
        let file = live.results().file_or_build(key, |writer| {
            write(writer);
            self.are_healthy()
        });
        Some(self.watched(file?))
    }

    /// From now on, damage to the file or its loss is noticed.
    pub(crate) fn watched(&self, file: IndexFile) -> Arc<IndexFile> {
        let (file, (opened, named)) = (Arc::new(file), &mut *self.opened.lock());
        if *named == opened.len() {
            opened.retain(|file| Arc::strong_count(file) > 1 || file.is_damaged());
            *named = opened.len();
        }
        opened.push(file.clone());
        file
    }

    /// Whether a record has failed its checksum. All that was computed from these stores must then be thrown away.
    pub(crate) fn met_damage(&self) -> bool {
        self.opened.lock().0.iter().any(|file| file.is_damaged())
    }

    /// Whether what was computed from them may be stored.
    pub(crate) fn are_healthy(&self) -> bool {
        !self.is_degraded.load(Ordering::Relaxed) && !self.files.is_torn() && !self.met_damage()
    }

    /// Whether every mapped file can still be read.
    pub(crate) fn are_intact(&self) -> bool {
        self.opened.lock().0.iter().all(|file| file.is_intact())
    }

    /// The files that have been mapped or looked at since the last call.
    pub(crate) fn take_new_files(&self) -> Vec<PathBuf> {
        let (opened, named) = &mut *self.opened.lock();
        let new = &opened[std::mem::replace(named, opened.len())..];
        new.iter().filter_map(|file| Some(file.mapped_path()?.to_owned())).chain(self.files.take_new()).collect()
    }
}

impl<'a> LiveCrate<'a> {
    pub fn results(self) -> sage_workspace::Results<'a> {
        self.stores.workspace.host().results(self.krate.id)
    }

    /// A hash of all that the crate's results rest on without a read of their own.
    pub fn key(self) -> Key {
        *self.slots.key.get_or_init(|| {
            let mut hasher =
                self.stores.store.hasher("live crate").with(&self.stores.workspace.setting_key(self.krate.id));
            for dependency in self.krate.dependencies.iter().filter_map(|it| self.stores.live(self.db, it.krate)) {
                hasher.push(&(dependency.key(), relative(&self.krate.folder, &dependency.krate.folder).as_os_str()));
            }
            hasher.finish()
        })
    }

    /// The keys of something that is replaced as the crate is edited: this worktree's own, and the one that a new
    /// worktree starts from. Its reader finds out how much of it still holds.
    pub fn places(self, purpose: &str) -> [Key; 2] {
        let anywhere = self.stores.store.hasher(purpose).with(&self.key());
        [anywhere.clone().with(self.krate.folder.as_os_str()).finish(), anywhere.finish()]
    }

    /// Whether the crate's files are those on disk, so that what is worked out from them is what others will need.
    pub fn is_saved(self) -> bool {
        !self.stores.files.has_overlays()
    }
}
