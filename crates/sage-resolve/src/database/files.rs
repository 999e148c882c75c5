//! The texts of files, as salsa's inputs.

use std::path::{Path, PathBuf};

use sage_ir::host::FileError;
use sage_ir::source::SourceFile;
use salsa::{Durability, Setter};

use super::Database;

impl Database {
    /// Whether anything has read the file yet.
    pub fn has_read(&self, path: &Path) -> bool {
        self.shared.files.contains_key(path)
    }

    /// Starts a new revision only if the text differs. The files of std and of published crates cannot be set.
    pub fn set_file(&mut self, path: &Path, text: Result<String, FileError>) {
        let known = self.shared.files.get(path).map(|file| *file);
        match known {
            _ if self.is_fixed(path) => {}
            Some(file) if *file.text(self) == text => {}
            Some(file) => drop(file.set_text(self).to(text)),
            None => drop(self.shared.files.insert(path.to_owned(), self.new_file(path, text))),
        }
    }

    /// For a file that is opened in an editor. After an edit to such a file, salsa checks only what has read one.
    ///
    /// It outdates all that has read the file so far, so it is not done along with an edit: that must run nothing needless.
    pub fn expect_edits(&mut self, path: &Path, text: &Result<String, FileError>) {
        let known = self.shared.files.get(path).map(|file| *file);
        if !self.is_fixed(path) && known.is_none_or(|file| file.text(self) == text) {
            self.set_file(path, text.clone());
            _ = sage_ir::Db::file(self, path).set_text(self).with_durability(Durability::LOW).to(text.clone());
            self.shared.open_files.lock().insert(path.to_owned());
        }
    }

    /// The files that can change and have been asked for since the last call, missing ones included: what a server must
    /// start to watch.
    pub fn take_new_files(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.shared.new_files.lock())
    }

    /// It only grows.
    pub fn file_count(&self) -> usize {
        self.shared.files.len()
    }

    pub(super) fn is_fixed(&self, path: &Path) -> bool {
        path.ancestors().skip(1).any(|folder| self.shared.fixed_folders.contains(folder.as_os_str()))
    }

    pub(super) fn new_file(&self, path: &Path, text: Result<String, FileError>) -> SourceFile {
        let is_fixed = self.is_fixed(path);
        self.shared.new_files.lock().extend((!is_fixed).then(|| path.to_owned()));
        let durability = if is_fixed { Durability::NEVER_CHANGE } else { Durability::MEDIUM };
        SourceFile::builder(path.to_owned(), text)
            .path_durability(Durability::NEVER_CHANGE)
            .text_durability(durability)
            .new(self)
    }
}
