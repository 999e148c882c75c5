//! Goes through the items of one file in one crate. The file, each item, and each item with all that is in it have stored
//! results, so the walk goes only where something has changed.

use std::path::Path;

use sage_check::{Findings, Warning, file_findings, findings};
use sage_engine::{ResultKind, Results};
use sage_ir::Db as _;
use sage_ir::diagnostic::Faults;
use sage_ir::id::DefId;
use sage_resolve::{Database, DefKind, def_info, loaded_defs, outer_defs};
use serde::{Deserialize, Serialize};

/// By the module or the `include!` that loads it.
const FILE: ResultKind<FileResult> = ResultKind::naming_defs("check of a file");
const TREE: ResultKind<FileResult> = ResultKind::naming_defs("check of an item and what is in it");
/// Only for an item that has members or generates others. For any other it is the same as its tree's.
const ITEM: ResultKind<FileResult> = ResultKind::naming_defs("check of an item");

/// Of a file, or of a part of one.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct FileResult {
    pub bodies: u32,
    /// Those in which an error may have gone unseen.
    pub unchecked_bodies: u32,
    /// Whether the lexer found errors. The items are then not looked at.
    pub is_malformed: bool,
    /// The errors and unchecked places of each item that has any. Without an item, those of the file as a whole.
    pub faulty: Vec<(Option<DefId>, Faults)>,
    /// The same for what lints have found.
    pub warnings: Vec<(Option<DefId>, Vec<Warning>)>,
    /// See [`sage_check::Findings::has_unlisted_impl`].
    pub has_unlisted_impl: bool,
}

#[derive(Copy, Clone)]
pub(super) struct Walk<'a> {
    pub db: &'a Database,
    pub results: &'a Results<'a>,
}

impl FileResult {
    fn of(item: Option<DefId>, found: &Findings) -> FileResult {
        FileResult {
            bodies: found.has_body.into(),
            unchecked_bodies: (found.has_body && !found.faults.unchecked.is_empty()).into(),
            is_malformed: false,
            faulty: Vec::from_iter((!found.faults.is_empty()).then(|| (item, found.faults.clone()))),
            warnings: Vec::from_iter((!found.warnings.is_empty()).then(|| (item, found.warnings.clone()))),
            has_unlisted_impl: found.has_unlisted_impl,
        }
    }

    fn with(mut self, other: FileResult) -> FileResult {
        self.bodies += other.bodies;
        self.unchecked_bodies += other.unchecked_bodies;
        self.is_malformed |= other.is_malformed;
        self.faulty.extend(other.faulty);
        self.warnings.extend(other.warnings);
        self.has_unlisted_impl |= other.has_unlisted_impl;
        self
    }
}

impl Walk<'_> {
    pub fn file(self, path: &Path, loaders: &[DefId]) -> FileResult {
        let as_loaded_by = |&loader: &DefId| self.results.get(self.db, FILE, loader, || self.loaded(path, loader));
        loaders.iter().map(as_loaded_by).fold(FileResult::default(), FileResult::with)
    }

    fn loaded(self, path: &Path, loader: DefId) -> FileResult {
        let (db, file, mut result) = (self.db, self.db.file(path), FileResult::default());
        // This ties the result to the path: the same module may come to load another file.
        let defs = loaded_defs(db, loader);
        if !file.parsed(db, db.graph()[loader.krate].edition).errors(db).is_empty() {
            return FileResult { is_malformed: true, ..result };
        }
        if def_info(db, loader).kind == DefKind::Module {
            result = FileResult::of(None, &file_findings(db, loader, file));
        }
        self.add_trees(result, &defs)
    }

    fn add_trees(self, result: FileResult, defs: &[DefId]) -> FileResult {
        let tree = |&def: &DefId| self.results.get(self.db, TREE, def, || self.tree(def));
        defs.iter().map(tree).fold(result, FileResult::with)
    }

    fn tree(self, def: DefId) -> FileResult {
        if def_info(self.db, def).kind == DefKind::Inactive {
            return FileResult::of(Some(def), findings(self.db, def));
        }
        match &outer_defs(self.db, def)[..] {
            [] => self.item(TREE, def),
            members => self.add_trees(self.results.get(self.db, ITEM, def, || self.item(ITEM, def)), members),
        }
    }

    /// With the items in its blocks. `kind` is that under which it is stored.
    fn item(self, kind: ResultKind<FileResult>, def: DefId) -> FileResult {
        self.results.count_recheck(kind, def);
        let found = findings(self.db, def);
        self.add_trees(FileResult::of(Some(def), found), &found.inner)
    }
}
