//! Facts: the queries at which a stored result's dependencies stop.
//!
//! Another process can ask for a fact again by its key, and compare a fingerprint of the value. So keys and values hold
//! no place and nothing of one process, such as the order of a hash map. A key starts with the crate that it is about.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use sage_ir::id::{CrateId, DefId, hash_bytes};
use sage_ir::reads::{Reads, Tag};
use sage_syntax::{Symbol, sym};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Db, DefKind, def_info};

/// A hash of a fact's value.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint(#[serde(with = "postcard::fixint::le")] pub u64);

/// The hash of a fact's value, and what it took to work that out.
type Evaluated = (Fingerprint, Reads);

/// One query that is declared with [`fact!`](crate::fact).
pub struct FactKind {
    pub tag: Tag,
    /// The key, as bytes that mean the same in every process.
    pub key: fn(&dyn Db, salsa::Id) -> Vec<u8>,
    /// The other way round. None for bytes that are no key.
    pub id: fn(&dyn Db, &[u8]) -> Option<salsa::Id>,
    pub evaluate: fn(&dyn Db, salsa::Id) -> Evaluated,
    /// A noun phrase for users, from the bytes of a key.
    pub describe: fn(&dyn Db, &[u8]) -> Option<String>,
}

inventory::collect!(FactKind);

/// How a part of a key is named for users.
pub trait Describe {
    fn describe(&self, db: &dyn Db) -> String;
}

impl FactKind {
    pub fn of(tag: Tag) -> Option<&'static FactKind> {
        static ALL: LazyLock<FxHashMap<Tag, &FactKind>> = LazyLock::new(|| {
            let all: FxHashMap<_, _> = inventory::iter::<FactKind>().map(|kind| (kind.tag, kind)).collect();
            assert_eq!(all.len(), inventory::iter::<FactKind>().count(), "two facts have one name");
            all
        });
        ALL.get(&tag).copied()
    }

    /// The fact whose key another process has stored.
    pub fn evaluate_stored(db: &dyn Db, tag: Tag, key: &[u8]) -> Option<Evaluated> {
        let kind = FactKind::of(tag)?;
        Some((kind.evaluate)(db, (kind.id)(db, key)?))
    }
}

impl Fingerprint {
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Fingerprint {
        Fingerprint(with_bytes(value, hash_bytes))
    }
}

pub fn to_bytes<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    with_bytes(value, <[u8]>::to_vec)
}

/// Most values are small, and growing a new buffer for each would cost more than writing it.
fn with_bytes<T: Serialize + ?Sized, U>(value: &T, read: impl FnOnce(&[u8]) -> U) -> U {
    match postcard::to_slice(value, &mut [0; 512]) {
        Ok(bytes) => read(bytes),
        Err(_) => read(&postcard::to_stdvec(value).expect("facts hold only what serde can write")),
    }
}

pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

#[doc(hidden)]
pub fn serialised<T: Serialize>(_: &dyn Db, value: &T) -> Fingerprint {
    Fingerprint::of(value)
}

impl Describe for DefId {
    fn describe(&self, db: &dyn Db) -> String {
        let info = def_info(db, *self);
        match (info.kind, info.name) {
            (DefKind::Error, _) => "an item that is gone".to_owned(),
            (DefKind::Impl, _) => "an impl".to_owned(),
            (DefKind::Block, _) => "a block".to_owned(),
            (_, sym::EMPTY) => "an item".to_owned(),
            (_, name) => name.describe(db),
        }
    }
}

impl Describe for Symbol {
    fn describe(&self, _: &dyn Db) -> String {
        format!("`{self}`")
    }
}

impl Describe for CrateId {
    fn describe(&self, db: &dyn Db) -> String {
        db.graph()[*self].name.describe(db)
    }
}
