//! A database with all that belongs to it, and how it learns of changed files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sage_resolve::Database;
use sage_workspace::Watcher;

use crate::files::Text;
use crate::stores::Stores;

/// What is thrown away together when the crate graph changes or a stored file turns out to be damaged.
pub(crate) struct State {
    pub stores: Arc<Stores>,
    pub database: Database,
    /// Made at the first refresh, which a one-shot command never has.
    watcher: Option<Watcher>,
    /// Those in which a cfg has been made to hold, the latest first. They last until the next edit.
    pub assumed: Vec<Database>,
}

impl State {
    pub fn new(stores: Arc<Stores>) -> State {
        let database = stores.database();
        if stores.rechecks.is_on() {
            database.record_executions();
        }
        State { stores, database, watcher: None, assumed: Vec::new() }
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
        self.database.note_edit();
        self.database.set_file(path, text);
        self.database.reopen();
    }
}
