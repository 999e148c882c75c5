//! The texts of doc comments, each kept only while a file has it.
//!
//! A comment that is being typed is a new text after every key, and may be pages long. As symbols they would all stay.

use std::collections::hash_map::Entry;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// Equal texts that are held at the same time have one id. No id is ever used for another text.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct DocId(pub u32);

/// While it lives, the doc comments among the tokens that were lexed with it have their texts.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct HeldDocs(Vec<DocId>);

#[derive(Default)]
struct Table {
    ids: FxHashMap<Arc<str>, DocId>,
    texts: FxHashMap<DocId, Held>,
}

struct Held {
    text: Arc<str>,
    holders: usize,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

/// By id. Every span needs a token's width, so it takes no lock, and outlasts the text.
static WIDTHS: boxcar::Vec<u32> = boxcar::Vec::new();

impl DocId {
    pub fn width(self) -> u32 {
        WIDTHS[self.0 as usize]
    }

    /// None once nothing holds it.
    pub fn text(self) -> Option<Arc<str>> {
        TABLE.lock().texts.get(&self).map(|held| held.text.clone())
    }
}

impl HeldDocs {
    pub(crate) fn hold(&mut self, text: &str) -> DocId {
        let text: Arc<str> = text.into();
        let Table { ids, texts } = &mut *TABLE.lock();
        let id = *ids.entry(text.clone()).or_insert_with(|| DocId(WIDTHS.push(text.len() as u32) as u32));
        texts.entry(id).or_insert(Held { text, holders: 0 }).holders += 1;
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
                ids.remove(&held.remove().text);
            }
        }
    }
}
