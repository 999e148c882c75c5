//! Stable ids. Each is a hash of content, so it is the same in every process and worktree.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A compilation unit: a hash of its package's name, version and source kind, its target, and whether it is built for
/// tests or for the host. No checkout path, feature or cfg goes into it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct CrateId(#[serde(with = "fixed")] pub u32);

/// An item among its siblings: a hash of its kind, its name, and a counter among equals.
/// Only renaming the item, or adding an equal one before it, changes it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, salsa::SalsaValue)]
pub struct ItemKey(#[serde(with = "fixed")] pub u64);

/// A macro call among those of one item: a hash of its kind, its path, the call that generated it, and a counter
/// among equals. Only adding an equal call before it changes it.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallKey(#[serde(with = "fixed")] pub u64);

impl CallKey {
    /// The call that an item in the form of a macro call is.
    pub const OWN: CallKey = CallKey(0);
}

/// Tells equal hashes apart by their order.
#[derive(Default)]
pub struct Counter(rustc_hash::FxHashMap<u64, u64>);

impl Counter {
    pub fn distinct(&mut self, hash: u64) -> u64 {
        let seen = self.0.entry(hash).or_default();
        *seen += 1;
        if *seen == 1 { hash } else { mix(hash, *seen) }
    }
}

/// A definition in a crate: its owner's id hashed with its [`ItemKey`].
/// Only an edit that changes the key of the item or of an owner changes it.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DefId {
    pub krate: CrateId,
    #[serde(with = "fixed")]
    pub hash: u64,
}

impl DefId {
    /// The crate's root module.
    pub fn root(krate: CrateId) -> DefId {
        DefId { krate, hash: 0 }
    }

    pub fn is_root(self) -> bool {
        self.hash == 0
    }

    pub fn child(self, key: ItemKey) -> DefId {
        DefId { krate: self.krate, hash: mix(self.hash, key.0) }
    }

    /// The owner of the items that one of this item's calls generates.
    pub fn output(self, call: CallKey) -> DefId {
        self.child(ItemKey(call.0))
    }
}

impl fmt::Debug for DefId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:08x}:{:016x}", self.krate.0, self.hash)
    }
}

/// A hash of text that is the same on every machine.
pub fn hash_text(text: &str) -> u64 {
    hash_bytes(text.as_bytes())
}

pub fn hash_bytes(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

/// Combines two stable hashes; their order matters.
pub fn mix(first: u64, second: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&second.to_le_bytes(), first)
}

/// Hashes are stored at full width: a variable-length encoding would only make them longer and slower to read.
mod fixed {
    pub use postcard::fixint::le::{deserialize, serialize};
}
