//! What a server needs beside [`Session::refresh`]: to learn that something changed, and to try text out.

use std::path::Path;
use std::sync::{Arc, Weak};

use salsa::Revision;
use salsa::plumbing::current_revision;

use super::Session;
use super::indexes::Indexes;

/// A database, known by its indexes, at one of its revisions.
pub(super) struct Moment(Weak<Indexes>, Revision);

impl Session {
    /// As [`Session::refresh`], and says whether an answer could differ from what it was at the last call.
    pub fn has_changed(&mut self) -> bool {
        let files = |session: &mut Session| session.state.get_mut().database.file_count();
        let (had_changed, before) = (self.take_change(), files(self));
        self.refresh();
        // A changed file that had not been read starts no revision.
        self.take_change() || had_changed || files(self) != before
    }

    fn take_change(&mut self) -> bool {
        let state = self.state.get_mut();
        let now = Moment(Arc::downgrade(&state.indexes), current_revision(&state.database));
        let has_changed = self.last_told.as_ref().is_some_and(|then| !then.0.ptr_eq(&now.0) || then.1 != now.1);
        self.last_told = Some(now);
        has_changed | std::mem::take(&mut self.has_untold_change)
    }

    /// Asks with other text in a file for the time being, which counts as no change.
    pub(crate) fn supposing<T>(&mut self, file: &Path, text: String, ask: impl FnOnce(&Session) -> T) -> T {
        let (before, had_changed) = (self.overlays.get(file).cloned(), self.take_change());
        self.set_overlay(file, Some(text));
        let answer = ask(self);
        self.overlay(file, before);
        self.take_change();
        self.has_untold_change = had_changed;
        answer
    }
}
