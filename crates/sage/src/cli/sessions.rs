//! The workspace that each question is asked in: found from the file named, else from the current folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use sage_analysis::{Error, Options, Session};

pub struct Sessions {
    pub options: Options,
    records_stats: bool,
    opened: Vec<Session>,
    /// An index into `opened`, by the folder of the nearest manifest, or by the file itself where there is none.
    chosen: HashMap<PathBuf, Result<usize, Error>>,
}

impl Sessions {
    pub fn new(options: Options, records_stats: bool) -> Sessions {
        Sessions { options, records_stats, opened: Vec::new(), chosen: HashMap::new() }
    }

    pub fn for_file(&mut self, file: Option<&Path>) -> Result<&Session, Error> {
        let start = self.options.folder.join(file.unwrap_or(Path::new("")));
        let start = start.canonicalize().unwrap_or(start);
        let package = start.ancestors().find(|folder| folder.join("Cargo.toml").is_file()).unwrap_or(&start);
        if !self.chosen.contains_key(package) {
            let opened = self.open(&start);
            self.chosen.insert(package.to_owned(), opened);
        }
        Ok(&self.opened[self.chosen[package].clone()?])
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut Session> {
        self.opened.iter_mut()
    }

    /// Many packages lead to one workspace: its members, its dependencies and std.
    fn open(&mut self, start: &Path) -> Result<usize, Error> {
        let session = Session::open(start, &self.options)?;
        let is_same = |other: &Session| other.has_same_crates(&session);
        Ok(self.opened.iter().position(is_same).unwrap_or_else(|| {
            if self.records_stats {
                session.record_stats();
            }
            self.opened.push(session);
            self.opened.len() - 1
        }))
    }
}
