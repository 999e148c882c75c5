//! What a question has to work with.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use sage_engine::threads::{in_parallel, in_parallel_if_slow};
use sage_engine::{Purpose, Results, Stores};
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId};
use sage_ir::source::SourceFile;
use sage_resolve::{Database, Db, crate_files, crate_loaders, item_span};
use sage_workspace::Workspace;

use crate::answer::{Error, Miss, Outcome};

#[derive(Copy, Clone)]
pub(crate) struct Context<'db> {
    pub db: &'db dyn Db,
    /// The same, to be cloned for other threads.
    pub database: &'db Database,
    pub workspace: &'db Workspace,
    pub stores: &'db Stores,
    /// What relative paths count from, in questions and in answers.
    pub folder: &'db Path,
    /// Whether locations get their addresses.
    pub addresses: bool,
}

impl<'db> Context<'db> {
    pub fn crates(&self) -> impl Iterator<Item = &'db Crate> + use<'db> {
        self.db.graph().crates.values()
    }

    pub fn checked_crates(&self) -> impl Iterator<Item = &'db Crate> + use<'db> {
        let graph = self.db.graph();
        self.workspace.checked_crates().iter().map(|id| &graph[*id])
    }

    /// The crates that may hold a file, the likeliest first.
    pub fn crates_near(&self, path: &Path) -> Vec<&'db Crate> {
        self.workspace.candidates(path).into_iter().map(|id| &self.db.graph()[id]).collect()
    }

    pub fn holds_file(&self, krate: &Crate, path: &Path) -> bool {
        crate_files(self.db, krate.id).iter().any(|(held, _)| held.as_os_str() == path.as_os_str())
    }

    pub fn members(&self) -> impl Iterator<Item = &'db Crate> + use<'db> {
        let graph = self.db.graph();
        self.workspace.member_crates().iter().map(|id| &graph[*id])
    }

    /// A readable file, by the path that a user gave.
    pub fn file(&self, path: &Path) -> Outcome<SourceFile> {
        let file = self.db.file(&known_path(self.workspace, &self.folder.join(path)));
        match file.text(self.db) {
            Ok(_) => Ok(file),
            Err(error) => Err(Miss::unknown(format!("cannot read {}: {error}", path.display()))),
        }
    }

    /// Does some work with the stored results, and keeps those that it adds.
    pub fn with_results<T>(&self, purpose: Purpose, work: impl FnOnce(&Results<'db>) -> T) -> T {
        let results = Results::new(self.stores, purpose);
        let outcome = work(&results);
        results.keep(self.database);
        outcome
    }

    /// The same for work that goes through the files of these crates. They are opened first.
    pub fn with_results_of<T>(
        &self,
        purpose: Purpose,
        crates: impl IntoIterator<Item = CrateId>,
        work: impl FnOnce(&Results<'db>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with_results(purpose, |results| {
            let open = |db: &mut Database, &krate: &CrateId| {
                crate_loaders(db, krate);
                results.open(db, krate);
            };
            in_parallel_if_slow(&Vec::from_iter(crates), || self.database.clone(), open)?;
            work(results)
        })
    }

    /// Maps the jobs in order, on every core.
    pub fn on_all_cores<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(Context<'_>, &J) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        if let [] | [_] = jobs {
            return Ok(jobs.iter().map(|job| work(*self, job)).collect());
        }
        let Context { workspace, stores, folder, addresses, .. } = *self;
        let run = |database: &mut Database, job: &J| {
            work(Context { db: &*database, database, workspace, stores, folder, addresses }, job)
        };
        Ok(in_parallel(jobs, || self.database.clone(), run)?)
    }

    /// Tells the user of the limit that an item has run into, if it has.
    pub fn note_limit(&self, item: DefId, limit: Option<impl Display>) {
        if let Some(limit) = limit
            && let Some((place, _)) = item_span(self.db, item).and_then(|span| self.provenance(span))
        {
            self.workspace.host().note(format!("{place}: in this item, {limit}"));
        }
    }

    /// A path as answers give it.
    pub fn shown(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.folder).unwrap_or(path).to_owned()
    }
}

/// The spelling by which the crates know a file. Links are followed only if it lies in none of them as it is spelled,
/// since a crate may itself hold a link to a file elsewhere.
pub(crate) fn known_path(workspace: &Workspace, absolute: &Path) -> PathBuf {
    let plain = sage_workspace::normalize(absolute);
    if workspace.package_folder(&plain).is_some() {
        return plain;
    }
    sage_workspace::canonical(absolute)
}
