//! A database with all that belongs to it, and how it learns of changed files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sage_resolve::Database;
use sage_workspace::Watcher;

use crate::files::Text;
use crate::stores::Stores;

/// More come from questions about code that had not been looked at, and those keys stay in use.
const MOST_KEYS_FROM_ONE_EDIT: usize = 256;

/// What is thrown away together when the crate graph changes or a stored file turns out to be damaged.
pub(crate) struct State {
    pub stores: Arc<Stores>,
    pub database: Database,
    /// Made at the first refresh, which a one-shot command never has.
    watcher: Option<Watcher>,
    /// Those in which a cfg has been made to hold, the latest first. They last until the next edit.
    pub assumed: Vec<Database>,
    /// Roughly how many keys the database has gained through edits.
    pub keys_from_edits: usize,
    /// How many it had at the last edit.
    keys: usize,
}

impl State {
    pub fn new(stores: Arc<Stores>) -> State {
        let database = stores.database();
        if stores.rechecks.is_on() {
            database.record_executions();
        }
        State { stores, database, watcher: None, assumed: Vec::new(), keys_from_edits: 0, keys: 0 }
    }

    /// Of the files that answers so far rest on, those that may have been written since the last call.
    pub fn changed_files(&mut self) -> Vec<PathBuf> {
        let new = self.stores.take_new_files().into_iter().filter(|path| !self.database.is_fixed(path));
        let Some(watcher) = &mut self.watcher else {
            let (mut all, watcher) = (FxHashSet::from_iter(new), self.watcher.insert(Watcher::new()));
            watcher.watch(&all);
            all.extend(watcher.changed());
            return all.into_iter().collect();
        };
        watcher.watch(new);
        watcher.changed()
    }

    /// The files of std and of published crates cannot be changed.
    pub fn set_overlay(&mut self, path: &Path, text: Option<Text>) {
        if !self.database.is_fixed(path) {
            self.stores.files.set_overlay(path, text);
            self.update(path);
        }
    }

    /// Takes in a file that may have changed.
    pub fn update(&mut self, path: &Path) {
        let Some(text) = self.stores.files.update(path) else { return };
        self.assumed.clear();
        let before = std::mem::replace(&mut self.keys, self.database.key_count());
        self.keys_from_edits += (self.keys - before).min(MOST_KEYS_FROM_ONE_EDIT);
        self.database.set_file(path, text);
        self.database.reopen();
    }
}
