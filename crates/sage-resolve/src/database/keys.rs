//! The keys of queries that this thread has interned lately.
//!
//! Interning takes a lock that all threads share, and a check does it tens of millions of times, mostly for the same
//! few keys. A key is never freed, so its id holds for as long as its database does.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU32, Ordering};

use rustc_hash::FxBuildHasher;
use sage_ir::id::DefId;
use sage_ir::reads::Tag;
use salsa::plumbing::{AsId, FromId};

use super::{Db, DefKey};

/// One database with its clones. No two in a process are equal.
#[derive(Copy, Clone, PartialEq, Eq)]
pub struct DatabaseId(u32);

/// A key as a table tells it from others: its database, and two numbers that stand for its value.
type Name = (DatabaseId, u32, u64);

type Slot = Cell<Option<(Name, salsa::Id)>>;

struct Table(Box<[Slot]>);

const SLOTS: usize = 1024;

thread_local! {
    static DEFS: Table = Table::new();
    static OTHERS: Table = Table::new();
}

/// The key of a query about one definition.
#[inline]
pub fn def_key(db: &dyn Db, def: DefId) -> DefKey<'_> {
    let name = (db.id(), def.krate.0, def.hash);
    DEFS.with(|table| {
        let slot = table.slot(def.hash ^ u64::from(def.krate.0));
        match slot.get() {
            Some((known, id)) if known == name => DefKey::from_id(id),
            _ => intern_def(db, def, name, slot),
        }
    })
}

#[inline(never)]
fn intern_def<'db>(db: &'db dyn Db, def: DefId, name: Name, slot: &Slot) -> DefKey<'db> {
    let key = DefKey::new(db, def);
    slot.set(Some((name, key.as_id())));
    key
}

/// The key of any other query. `kind` stands for the key's type, and `is_it` compares a key with the arguments.
#[inline]
pub fn key<K: AsId + FromId + Copy>(
    db: &dyn Db,
    kind: Tag,
    arguments: impl Hash,
    is_it: impl FnOnce(K) -> bool,
    intern: impl FnOnce() -> K,
) -> K {
    let name = (db.id(), kind.number(), FxBuildHasher.hash_one((kind, arguments)));
    OTHERS.with(|table| {
        let slot = table.slot(name.2);
        let recent = slot.get().filter(|(known, _)| *known == name).map(|(_, id)| K::from_id(id));
        recent.filter(|key| is_it(*key)).unwrap_or_else(|| {
            let key = intern();
            slot.set(Some((name, key.as_id())));
            key
        })
    })
}

impl DatabaseId {
    pub(super) fn next() -> DatabaseId {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        DatabaseId(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Table {
    fn new() -> Table {
        Table(vec![Cell::new(None); SLOTS].into())
    }

    #[inline]
    fn slot(&self, hash: u64) -> &Slot {
        &self.0[hash as usize % SLOTS]
    }
}
