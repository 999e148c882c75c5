//! How far edits have made a database grow.
//!
//! A query that runs again replaces its value, but one that runs for a new key adds a value, which stays when its item is gone.

use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Database;

/// Any more mostly come from questions about code that had not been looked at, and those values stay in use.
const MOST_VALUES_FROM_ONE_EDIT: usize = 20;

#[derive(Default)]
pub(super) struct Growth {
    /// How many more values count for the last edit. None do before the first.
    allowance: AtomicUsize,
    /// Each is a query's name and a key.
    values: Mutex<FxHashSet<(&'static str, salsa::Id)>>,
}

impl Growth {
    pub fn note(&self, query: &'static str, key: salsa::Id) {
        if self.allowance.load(Ordering::Relaxed) == 0 {
            return;
        }
        let mut values = self.values.lock();
        if values.insert((query, key)) {
            let left = self.allowance.load(Ordering::Relaxed).saturating_sub(1);
            self.allowance.store(left, Ordering::Relaxed);
        }
    }
}

impl Database {
    pub fn note_edit(&self) {
        self.shared.growth.allowance.store(MOST_VALUES_FROM_ONE_EDIT, Ordering::Relaxed);
    }

    /// Roughly how many values of queries it has gained through edits.
    pub fn values_from_edits(&self) -> usize {
        self.shared.growth.values.lock().len()
    }
}
