//! What a server needs beside [`Session::refresh`]: to learn that something changed, and to try text out.

use std::path::Path;

use super::Session;

impl Session {
    /// As [`Session::refresh`], and says whether an answer could differ from what it was at the last call.
    pub fn has_changed(&mut self) -> bool {
        let had_changed = self.take_change();
        self.refresh();
        self.take_change() || had_changed
    }

    fn take_change(&mut self) -> bool {
        let now = self.engine.generation();
        let has_changed = self.last_told.replace(now).is_some_and(|then| then != now);
        has_changed | std::mem::take(&mut self.has_untold_change)
    }

    /// Asks with other text in a file for the time being, which counts as no change.
    pub(crate) fn supposing<T>(&mut self, file: &Path, text: String, ask: impl FnOnce(&Session) -> T) -> T {
        let (before, had_changed) = (self.engine.overlays().get(file).cloned(), self.take_change());
        self.set_overlay(file, Some(text));
        let answer = ask(self);
        self.overlay(file, before);
        self.take_change();
        self.has_untold_change = had_changed;
        answer
    }
}
