//! Stored results: what a question has worked out about an item or a file, kept until something that it read changes.
//!
//! Each crate has a [graph](graph) for each [`Purpose`]. Its nodes are results, the facts that they read, and the
//! inputs below those. It is [brought up to date](validate) from the inputs that have changed, outwards.

mod graph;
mod layer;
mod record;
mod storage;
mod validate;

use std::marker::PhantomData;

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::{CrateId, DefId};
use sage_ir::reads::{Read, Reads, Tag, trace};
use sage_resolve::fact::{from_bytes, to_bytes};
use sage_resolve::{Database, StoredHomes};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::graph::Graph;
use self::record::Recorder;
use crate::stores::{LiveCrate, Stores};
use crate::subject::{Subject, SubjectHash};
use crate::threads::in_parallel;

/// The tag of a read of another result. Its key is a position in [`Table::asked`].
const RESULT: Tag = Tag::of("result");

/// Results that are asked for together. A command pays nothing for those of the other purposes.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Purpose {
    Impls,
    Names,
    Check,
    Uses,
}

/// One function from a definition to a value. It must read nothing but the database and other results of the crate.
pub struct ResultKind<T> {
    tag: Tag,
    names_defs: bool,
    value: PhantomData<fn() -> T>,
}

/// One question's use of the stored results. What it works out is lost unless [`Results::keep`] is called.
pub struct Results<'a> {
    stores: &'a Stores,
    purpose: Purpose,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// Each after those that it has read.
    asked: Vec<Asked>,
    new: FxHashMap<SubjectHash, u32>,
}

struct Asked {
    tag: Tag,
    def: DefId,
    /// None for one that was stored.
    new: Option<Box<NewResult>>,
}

struct NewResult {
    value: Vec<u8>,
    homes: StoredHomes,
    reads: Reads,
}

/// By purpose. A graph is taken out while it is changed, so that an interrupted change leaves none behind.
#[derive(Default)]
pub(crate) struct Graphs([RwLock<Option<Graph>>; 4]);

impl<T> ResultKind<T> {
    /// No query may be asked about an id in such a value: the database may not have collected it.
    pub const fn new(name: &str) -> ResultKind<T> {
        ResultKind { tag: Tag::of(name), names_defs: false, value: PhantomData }
    }

    /// Any query may be asked about the ids in such a value.
    pub const fn naming_defs(name: &str) -> ResultKind<T> {
        ResultKind { names_defs: true, ..ResultKind::new(name) }
    }
}

impl<'a> Results<'a> {
    pub fn new(stores: &'a Stores, purpose: Purpose) -> Results<'a> {
        Results { stores, purpose, table: Mutex::default() }
    }

    /// Finds which of the crate's results still hold. [`Results::get`] does so too, while other threads wait.
    pub fn open(&self, db: &Database, krate: CrateId) {
        if let Some(live) = self.live(db, krate) {
            self.with_graph(live, |_| ());
        }
    }

    /// The stored value if all that it read is the same, and else what `compute` gives.
    pub fn get<T: Serialize + DeserializeOwned>(
        &self,
        db: &Database,
        kind: ResultKind<T>,
        def: DefId,
        compute: impl FnOnce() -> T,
    ) -> T {
        let Some(live) = self.live(db, def.krate) else { return compute() };
        let (tag, hash) = (kind.tag, Subject::Result(kind.tag, def).hash());
        let stored = self.with_graph(live, |graph| graph.find(hash));
        if let Some((value, node)) = stored.and_then(|(_, node)| Some((from_bytes(&node.value)?, node))) {
            node.homes.restore(db);
            self.table.lock().push(Asked { tag, def, new: None });
            return value;
        }
        if let Some(value) = self.table.lock().again(hash) {
            return value;
        }
        // A check of a whole crate is long, and nothing waits for its results as it does for those of an index.
        if let Some(interrupt) = self.stores.interrupt.as_ref().filter(|_| self.purpose == Purpose::Check) {
            interrupt.stop_if_raised(db);
        }
        let (value, reads) = trace(compute);
        let bytes = to_bytes(&value);
        let homes = if kind.names_defs { StoredHomes::within(db, &bytes) } else { StoredHomes::default() };
        let mut table = self.table.lock();
        let position = table.push(Asked { tag, def, new: Some(Box::new(NewResult { value: bytes, homes, reads })) });
        table.new.insert(hash, position);
        value
    }

    /// Counts, for the statistics, that an item is being checked again, under the reason why this result was not there.
    pub fn count_recheck<T>(&self, kind: ResultKind<T>, def: DefId) {
        self.stores.rechecks.count(Subject::Result(kind.tag, def).hash());
    }

    /// The definitions whose results of this kind were not stored, or no longer held.
    pub fn worked_out<T>(&self, kind: ResultKind<T>) -> Vec<DefId> {
        let table = self.table.lock();
        table.asked.iter().filter(|it| it.tag == kind.tag && it.new.is_some()).map(|it| it.def).collect()
    }

    /// Adds what has been worked out to the graphs, and stores those.
    pub fn keep(self, db: &Database) {
        let Results { stores, purpose, table } = self;
        let asked = table.into_inner().asked;
        let crates = Vec::from_iter(FxHashSet::from_iter(asked.iter().map(|it| it.def.krate)));
        let keep = |db: &Database, krate: CrateId| {
            let live = stores.live(db, krate)?;
            let mut slot = live.slots.graphs.0[purpose as usize].write();
            let mut graph = slot.take()?;
            Recorder::new(live).add_results(&mut graph, &asked);
            graph.save(live, purpose);
            *slot = Some(graph);
            Some(())
        };
        let busy: FxHashSet<CrateId> = asked.iter().filter(|it| it.new.is_some()).map(|it| it.def.krate).collect();
        if busy.len() > 1 {
            // Whatever goes wrong, the results are only worked out again.
            _ = in_parallel(&crates, || db.clone(), |db, krate| keep(db, *krate));
        } else {
            crates.into_iter().for_each(|krate| _ = keep(db, krate));
        }
    }

    /// What is worked out under an assumed cfg holds nowhere else.
    fn live<'b>(&'b self, db: &'b Database, krate: CrateId) -> Option<LiveCrate<'b>> {
        self.stores.live(db, krate).filter(|_| !db.has_assumption())
    }

    fn with_graph<T>(&self, live: LiveCrate<'_>, read: impl FnOnce(&Graph) -> T) -> T {
        let (slot, now) = (&live.slots.graphs.0[self.purpose as usize], Some(self.stores.files.generation()));
        if let Some(graph) = slot.read().as_ref().filter(|graph| graph.generation == now) {
            return read(graph);
        }
        let mut slot = slot.write();
        let graph = match slot.take() {
            Some(graph) if graph.generation == now => graph,
            // What it takes to open the graph is no read of the result that happens to ask first.
            earlier => trace(|| earlier.unwrap_or_else(|| Graph::load(live, self.purpose)).validated(live)).0,
        };
        read(slot.insert(graph))
    }
}

impl Table {
    /// Adds it to the reads of the result that is being worked out, too.
    fn push(&mut self, asked: Asked) -> u32 {
        let position = self.asked.len() as u32;
        self.asked.push(asked);
        Read { tag: RESULT, key: position }.record();
        position
    }

    fn again<T: DeserializeOwned>(&self, hash: SubjectHash) -> Option<T> {
        let position = *self.new.get(&hash)?;
        let value = from_bytes(&self.asked[position as usize].new.as_ref()?.value)?;
        Read { tag: RESULT, key: position }.record();
        Some(value)
    }
}

impl<T> Copy for ResultKind<T> {}

impl<T> Clone for ResultKind<T> {
    fn clone(&self) -> ResultKind<T> {
        *self
    }
}
