//! Stored results: what a question has worked out about an item or a file, kept until something that it read changes.
//!
//! Each crate has a [graph](graph) for each [`Purpose`]. Its nodes are results, the facts that they read, and the
//! inputs below those. It is [brought up to date](validate) from the inputs that have changed, outwards.

mod batches;
mod chunks;
mod graph;
mod keep;
mod layer;
mod node;
mod record;
mod storage;
mod validate;

use std::marker::PhantomData;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use sage_ir::id::{CrateId, DefId};
use sage_ir::reads::{Read, Reads, Tag, trace};
use sage_resolve::fact::{Fingerprint, from_bytes, to_bytes};
use sage_resolve::{Database, StoredHomes};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::graph::Graph;
use crate::stores::{LiveCrate, Stores};
use crate::subject::{Subject, SubjectHash};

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
    /// Those that were worked out in [batches](batches), and are in the graphs already.
    in_batches: Vec<(Tag, DefId)>,
    /// How many new results it takes before the job that asks for more is sent to another batch.
    limit: Option<usize>,
}

struct Asked {
    tag: Tag,
    def: DefId,
    /// In [`Table::asked`].
    position: u32,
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
        self.get_if(db, kind, def, |_| true, compute)
    }

    /// The same for a value that also rests on something that leaves no read. `is_valid` compares that with a stored value.
    pub fn get_if<T: Serialize + DeserializeOwned>(
        &self,
        db: &Database,
        kind: ResultKind<T>,
        def: DefId,
        is_valid: impl Fn(&T) -> bool,
        compute: impl FnOnce() -> T,
    ) -> T {
        if self.live(db, def.krate).is_none() {
            return compute();
        }
        if let Some(value) = self.find(db, kind, def, is_valid) {
            return value;
        }
        let (value, reads) = self.traced(db, compute);
        self.add(db, kind, def, &value, reads);
        value
    }

    /// The same as [`Results::get`] for work that gives a second result, which is stored for later.
    pub fn get_first<T: Serialize + DeserializeOwned, U: Serialize>(
        &self,
        db: &Database,
        (kind, second_kind): (ResultKind<T>, ResultKind<U>),
        def: DefId,
        compute: impl FnOnce() -> (T, U),
    ) -> T {
        if self.live(db, def.krate).is_none() {
            return compute().0;
        }
        if let Some(value) = self.known(db, kind, def) {
            return value;
        }
        let ((value, second), reads) = self.traced(db, compute);
        self.add(db, second_kind, def, &second, reads.clone());
        self.add(db, kind, def, &value, reads);
        value
    }

    /// The value, if it need not be worked out.
    pub fn known<T: DeserializeOwned>(&self, db: &Database, kind: ResultKind<T>, def: DefId) -> Option<T> {
        self.find(db, kind, def, |_| true)
    }

    /// Counts, for the statistics, that an item is being checked again, under the reason why this result was not there.
    pub fn count_recheck<T>(&self, kind: ResultKind<T>, def: DefId) {
        self.stores.rechecks.count(Subject::Result(kind.tag, def).hash());
    }

    /// The definitions whose results of this kind were not stored, or no longer held.
    pub fn worked_out<T>(&self, kind: ResultKind<T>) -> Vec<DefId> {
        self.table.lock().worked_out().filter(|(tag, _)| *tag == kind.tag).map(|(_, def)| def).collect()
    }

    fn find<T: DeserializeOwned>(
        &self,
        db: &Database,
        kind: ResultKind<T>,
        def: DefId,
        is_valid: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let (live, hash) = (self.live(db, def.krate)?, Subject::Result(kind.tag, def).hash());
        let stored = self.with_graph(live, |graph| {
            let node = graph.node(graph.id(hash)?)?;
            let value = from_bytes(node.value).filter(&is_valid)?;
            node.homes().restore(db);
            Some(value)
        });
        let mut table = self.table.lock();
        if stored.is_some() {
            table.push(kind.tag, def, None);
            return stored;
        }
        let position = *table.new.get(&hash)?;
        let value = from_bytes(&table.asked[position as usize].new.as_ref()?.value).filter(is_valid)?;
        Read { tag: RESULT, key: position }.record();
        Some(value)
    }

    fn traced<T>(&self, db: &Database, compute: impl FnOnce() -> T) -> (T, Reads) {
        // A check of a whole crate is long, and nothing waits for its results as it does for those of an index.
        if let Some(interrupt) = self.stores.interrupt.as_ref().filter(|_| self.purpose == Purpose::Check) {
            interrupt.stop_if_raised(db);
        }
        self.stop_if_full();
        trace(compute)
    }

    fn add<T: Serialize>(&self, db: &Database, kind: ResultKind<T>, def: DefId, value: &T, reads: Reads) {
        let (value, hash) = (to_bytes(value), Subject::Result(kind.tag, def).hash());
        let homes = if kind.names_defs { StoredHomes::within(db, &value) } else { StoredHomes::default() };
        let mut table = self.table.lock();
        let position = table.push(kind.tag, def, Some(Box::new(NewResult { value, homes, reads })));
        table.new.insert(hash, position);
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

impl LiveCrate<'_> {
    /// All that the results in a graph rest on, each in its present state. None unless the graph is open and up to date.
    pub fn graph_inputs(self, purpose: Purpose) -> Option<Vec<(Subject, Fingerprint)>> {
        let (slot, now) = (self.slots.graphs.0[purpose as usize].read(), Some(self.stores.files.generation()));
        let graph = slot.as_ref().filter(|graph| graph.generation == now)?;
        Some(graph.inputs.iter().map(|input| (input.subject.clone(), input.state)).collect())
    }
}

impl Table {
    /// Adds it to the reads of the result that is being worked out, too.
    fn push(&mut self, tag: Tag, def: DefId, new: Option<Box<NewResult>>) -> u32 {
        let position = self.asked.len() as u32;
        self.asked.push(Asked { tag, def, position, new });
        Read { tag: RESULT, key: position }.record();
        position
    }

    fn worked_out(&self) -> impl Iterator<Item = (Tag, DefId)> {
        let here = self.asked.iter().filter(|it| it.new.is_some()).map(|it| (it.tag, it.def));
        here.chain(self.in_batches.iter().copied())
    }
}

impl<T> Copy for ResultKind<T> {}

impl<T> Clone for ResultKind<T> {
    fn clone(&self) -> ResultKind<T> {
        *self
    }
}
