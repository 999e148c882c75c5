//! The texts of files, as salsa's inputs.

use std::path::Path;

use sage_ir::host::FileError;
use sage_ir::source::SourceFile;
use salsa::{Durability, Setter};

use super::Database;

impl Database {
    /// Starts a new revision only if the text differs. The files of std and of published crates cannot be set.
    #[expect(clippy::disallowed_methods, reason = "it sets the input, and is no query")]
    pub fn set_file(&mut self, path: &Path, text: Result<String, FileError>) {
        let known = self.shared.files.get(path).map(|file| *file);
        match known {
            _ if self.is_fixed(path) => {}
            Some(file) if *file.content(self) == text => {}
            Some(file) => drop(file.set_content(self).to(text)),
            None => drop(self.shared.files.insert(path.to_owned(), self.new_file(path, text))),
        }
    }

    /// Whether the file is one of std or of a published crate.
    pub fn is_fixed(&self, path: &Path) -> bool {
        path.ancestors().skip(1).any(|folder| self.shared.basis.changing.fixed_folders.contains(folder.as_os_str()))
    }

    pub(super) fn new_file(&self, path: &Path, text: Result<String, FileError>) -> SourceFile {
        let is_fixed = self.is_fixed(path);
        SourceFile::builder(path.to_owned(), is_fixed, text)
            .durability(Durability::NEVER_CHANGE)
            .content_durability(if is_fixed { Durability::NEVER_CHANGE } else { self.durability() })
            .new(self)
    }
}
