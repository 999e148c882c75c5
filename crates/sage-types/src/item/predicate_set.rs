//! Predicates without repeats, in the order in which they were added.

use rustc_hash::FxHashSet;

use crate::ty::Ty;

/// Nearly every item has fewer, and needs no hash table.
const SCAN_LIMIT: usize = 32;

#[derive(Default)]
pub(crate) struct PredicateSet {
    list: Vec<Ty>,
    /// Empty until the list is longer than [`SCAN_LIMIT`].
    seen: FxHashSet<Ty>,
}

impl PredicateSet {
    /// Whether it was new.
    pub fn insert(&mut self, predicate: Ty) -> bool {
        let is_new = if self.list.len() <= SCAN_LIMIT {
            !self.list.contains(&predicate)
        } else {
            if self.seen.is_empty() {
                self.seen.extend(&self.list);
            }
            self.seen.insert(predicate)
        };
        if is_new {
            self.list.push(predicate);
        }
        is_new
    }

    pub fn as_slice(&self) -> &[Ty] {
        &self.list
    }

    pub fn into_vec(self) -> Vec<Ty> {
        self.list
    }
}
