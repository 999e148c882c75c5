//! The texts of doc comments, each kept only while a file has it.
//!
//! A comment that is being typed is a new text after every key, and may be pages long. As symbols they would all stay.

use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// Equal texts that are held at the same time have one id. No id is ever used for another text.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DocId(pub u32);

/// While it lives, the doc comments among the tokens that were lexed with it have their texts.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct HeldDocs(Vec<DocId>);

#[derive(Default)]
struct Table {
    /// By a hash of the text.
    ids: FxHashMap<u128, DocId>,
    texts: FxHashMap<DocId, Held>,
}

struct Held {
    text: Arc<str>,
    hash: u128,
    holders: usize,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

/// By id, the length and a hash of the text. They are asked for often, so they take no lock, and outlast the text.
static OUTLINES: boxcar::Vec<(u32, u64)> = boxcar::Vec::new();

impl DocId {
    pub fn width(self) -> u32 {
        OUTLINES[self.0 as usize].0
    }

    /// The same as that of a symbol with its text.
    pub fn stable_hash(self) -> u64 {
        OUTLINES[self.0 as usize].1
    }

    /// None once nothing holds it.
    pub fn text(self) -> Option<Arc<str>> {
        TABLE.lock().texts.get(&self).map(|held| held.text.clone())
    }
}

impl HeldDocs {
    pub(crate) fn hold(&mut self, text: &str) -> DocId {
        let hash = xxh3_128(text.as_bytes());
        let Table { ids, texts } = &mut *TABLE.lock();
        let new_id = || DocId(OUTLINES.push((text.len() as u32, xxh3_64(text.as_bytes()))) as u32);
        let id = *ids.entry(hash).or_insert_with(new_id);
        texts.entry(id).or_insert_with(|| Held { text: text.into(), hash, holders: 0 }).holders += 1;
        self.0.push(id);
        id
    }
}

impl Drop for HeldDocs {
    fn drop(&mut self) {
        let Table { ids, texts } = &mut *TABLE.lock();
        for &id in &self.0 {
            let Entry::Occupied(mut held) = texts.entry(id) else { continue };
            held.get_mut().holders -= 1;
            if held.get().holders == 0 {
                ids.remove(&held.remove().hash);
            }
        }
    }
}
