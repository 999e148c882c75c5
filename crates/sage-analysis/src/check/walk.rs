//! Goes through the items of one file in one crate. The file, each item, and each item with all that is in it have stored
//! results, so the walk goes only where something has changed.

use std::path::Path;

use sage_check::{CrateWarning, Findings, Folded, Usage, UsageDigest, Warning, file_findings, findings, syntax_errors};
use sage_engine::{ResultKind, Results};
use sage_ir::Db as _;
use sage_ir::diagnostic::{Diagnostic, Faults};
use sage_ir::id::{CrateId, DefId};
use sage_ir::reads::trace;
use sage_resolve::{Database, DefKind, crate_loaders, def_info, loaded_defs, outer_defs};
use serde::{Deserialize, Serialize};

/// By the module or the `include!` that loads it.
const FILE: ResultKind<FileResult> = ResultKind::naming_defs("check of a file");
/// Apart from the file's result, since it is read only after an edit to its crate.
const USAGE: ResultKind<Usage> = ResultKind::naming_defs("what a file declares and uses");
/// By the crate's root. It holds while the digest of the crate's usages does, and many edits leave that as it is.
const FOLD: ResultKind<Folded> = ResultKind::naming_defs("warnings about a whole crate");
const TREE: ResultKind<Checked> = ResultKind::naming_defs("check of an item and what is in it");
/// Only for an item that has members or generates others. For any other it is the same as its tree's.
const ITEM: ResultKind<Checked> = ResultKind::naming_defs("check of an item");

/// Of a file, or of a part of one.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct FileResult {
    pub bodies: u32,
    /// Those in which an error may have gone unseen.
    pub unchecked_bodies: u32,
    /// Whether the lexer found errors. The items are then not looked at.
    pub is_malformed: bool,
    /// Those of the file's own text.
    pub syntax_errors: Vec<Diagnostic>,
    /// The errors and unchecked places of each item that has any. Without an item, those of the file as a whole.
    pub faulty: Vec<(Option<DefId>, Faults)>,
    /// The same for what lints have found.
    pub warnings: Vec<(Option<DefId>, Vec<Warning>)>,
    /// See [`sage_check::Findings::has_unlisted_impl`].
    pub has_unlisted_impl: bool,
    /// Of what a whole file declares and uses, for each of its loaders.
    pub digests: Vec<(DefId, UsageDigest)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Checked {
    result: FileResult,
    usage: Usage,
}

#[derive(Copy, Clone)]
pub(crate) struct Walk<'a> {
    pub db: &'a Database,
    pub results: &'a Results<'a>,
}

impl FileResult {
    /// Whether it adds nothing to a report but a number of bodies.
    pub fn is_clean(&self) -> bool {
        let has_findings = !self.syntax_errors.is_empty() || !self.faulty.is_empty() || !self.warnings.is_empty();
        !has_findings && !self.is_malformed && !self.has_unlisted_impl
    }

    fn of(item: Option<DefId>, found: &Findings) -> FileResult {
        FileResult {
            bodies: found.has_body.into(),
            unchecked_bodies: (found.has_body && !found.faults.unchecked.is_empty()).into(),
            is_malformed: false,
            syntax_errors: Vec::new(),
            faulty: Vec::from_iter((!found.faults.is_empty()).then(|| (item, found.faults.clone()))),
            warnings: Vec::from_iter((!found.warnings.is_empty()).then(|| (item, found.warnings.clone()))),
            has_unlisted_impl: found.has_unlisted_impl,
            digests: Vec::new(),
        }
    }

    fn with(mut self, other: FileResult) -> FileResult {
        self.bodies += other.bodies;
        self.unchecked_bodies += other.unchecked_bodies;
        self.is_malformed |= other.is_malformed;
        self.syntax_errors.extend(other.syntax_errors);
        self.faulty.extend(other.faulty);
        self.warnings.extend(other.warnings);
        self.has_unlisted_impl |= other.has_unlisted_impl;
        self.digests.extend(other.digests);
        self
    }
}

impl Checked {
    fn of(item: Option<DefId>, found: &Findings) -> Checked {
        Checked { result: FileResult::of(item, found), usage: found.usage.clone() }
    }

    fn with(mut self, other: Checked) -> Checked {
        self.usage.append(other.usage);
        Checked { result: self.result.with(other.result), usage: self.usage }
    }
}

impl Walk<'_> {
    pub fn file(self, path: &Path, loaders: &[DefId]) -> FileResult {
        loaders.iter().map(|&loader| self.as_loaded_by(path, loader)).fold(FileResult::default(), FileResult::with)
    }

    /// The same, if it takes no work.
    pub fn known_file(self, loaders: &[DefId]) -> Option<FileResult> {
        let add = |all: FileResult, &loader: &DefId| Some(all.with(self.results.known(self.db, FILE, loader)?));
        loaders.iter().try_fold(FileResult::default(), add)
    }

    /// What each file of the crate declares and uses, in the order of [`crate_loaders`].
    pub fn usages(self, krate: CrateId) -> Vec<Usage> {
        let of_file = |path, loader| self.loaded(path, loader).usage;
        let loaders = crate_loaders(self.db, krate).iter();
        loaders.map(|(path, loader)| self.results.get(self.db, USAGE, *loader, || of_file(path, *loader))).collect()
    }

    /// The items that have had to be checked, since no stored result held for them.
    pub fn rechecked(self) -> Vec<DefId> {
        [TREE, ITEM].into_iter().flat_map(|kind| self.results.worked_out(kind)).collect()
    }

    /// The warnings that rest on all of a crate's files. `digest` is that of their usages.
    pub(super) fn crate_warnings(self, krate: CrateId, digest: UsageDigest) -> Vec<CrateWarning> {
        // The digest stands for the usages, so they are not among its reads.
        let fold = || Folded::of(self.db, krate, &trace(|| self.usages(krate)).0, digest);
        self.results.get_if(self.db, FOLD, DefId::root(krate), |earlier| earlier.serves(digest), fold).warnings(digest)
    }

    /// The same, if it takes no work.
    pub(super) fn known_crate_warnings(self, krate: CrateId, digest: UsageDigest) -> Option<Vec<CrateWarning>> {
        let folded = self.results.known(self.db, FOLD, DefId::root(krate))?;
        folded.serves(digest).then(|| folded.warnings(digest))
    }

    fn as_loaded_by(self, path: &Path, loader: DefId) -> FileResult {
        self.results.get_first(self.db, (FILE, USAGE), loader, || {
            let Checked { result, usage } = self.loaded(path, loader);
            (FileResult { digests: vec![(loader, UsageDigest::of(&usage))], ..result }, usage)
        })
    }

    fn loaded(self, path: &Path, loader: DefId) -> Checked {
        let (db, file, mut checked) = (self.db, self.db.file(path), Checked::default());
        // This ties the result to the path: the same module may come to load another file.
        let defs = loaded_defs(db, loader);
        let edition = db.graph()[loader.krate].edition;
        checked.result.syntax_errors = syntax_errors(db, file, edition).clone();
        if !file.parsed(db, edition).errors(db).is_empty() {
            return Checked { result: FileResult { is_malformed: true, ..checked.result }, usage: Usage::incomplete() };
        }
        if def_info(db, loader).kind == DefKind::Module {
            checked = checked.with(Checked::of(None, &file_findings(db, loader, file)));
        }
        checked = self.add_trees(checked, &defs);
        checked.usage.compact();
        checked
    }

    fn add_trees(self, checked: Checked, defs: &[DefId]) -> Checked {
        let tree = |&def: &DefId| self.results.get(self.db, TREE, def, || self.tree(def));
        defs.iter().map(tree).fold(checked, Checked::with)
    }

    fn tree(self, def: DefId) -> Checked {
        if def_info(self.db, def).kind == DefKind::Inactive {
            return Checked::of(Some(def), findings(self.db, def));
        }
        match &outer_defs(self.db, def)[..] {
            [] => self.item(TREE, def),
            members => self.add_trees(self.results.get(self.db, ITEM, def, || self.item(ITEM, def)), members),
        }
    }

    /// With the items in its blocks. `kind` is that under which it is stored.
    fn item(self, kind: ResultKind<Checked>, def: DefId) -> Checked {
        self.results.count_recheck(kind, def);
        let found = findings(self.db, def);
        self.add_trees(Checked::of(Some(def), found), &found.inner)
    }
}
