//! The host that the lower layers are given outside tests.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use sage_index::{Key, Store};
use sage_ir::graph::{Crate, CrateGraph};
use sage_ir::host::{
    BuildOutput, FILE_SIZE_LIMIT, FileError, Host, Obstacle, Outside, ProcMacroCall, ProcMacroError, text_of_bytes,
};
use sage_ir::id::CrateId;
use sage_syntax::Token;

use crate::build::{BuildFaultKind, Builds, Product, is_generated};
use crate::environment::Environment;
use crate::macros::{Macros, Provider, Results};
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::variation::Variation;

pub struct DiskHost {
    snapshot: Arc<Snapshot>,
    environment: Environment,
    pub(crate) builds: Builds,
    pub(crate) macros: Macros,
    /// See [`CrateGraph::live_crates`].
    pub(crate) live: FxHashSet<CrateId>,
    pub(crate) variation: Variation,
    /// Each with whether it has been taken.
    notes: Mutex<BTreeMap<String, bool>>,
}

/// Its locks guard only caches, each of which is whole after any single step.
impl std::panic::RefUnwindSafe for DiskHost {}

/// A source file's text exactly as it is stored.
pub fn read_source(path: &Path) -> Result<String, FileError> {
    let unreadable = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => FileError::Missing,
        _ => FileError::Unreadable(error.to_string()),
    };
    // A pipe or a device would block, or never end.
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(FileError::Unreadable("it is not a regular file".to_owned()));
    }
    if metadata.len() > FILE_SIZE_LIMIT {
        return Err(FileError::TooLarge { size: metadata.len() });
    }
    text_of_bytes(fs::read(path).map_err(unreadable)?)
}

impl DiskHost {
    pub(crate) fn new(
        snapshot: Arc<Snapshot>,
        graph: Arc<CrateGraph>,
        options: &Options,
        store: &Store,
        variation: Variation,
    ) -> DiskHost {
        DiskHost {
            environment: Environment::new(&options.env),
            builds: Builds::new(snapshot.clone(), options, store),
            live: graph.live_crates(),
            macros: Macros::new(snapshot.clone(), graph, Environment::new(&options.env), store),
            snapshot,
            variation,
            notes: Mutex::default(),
        }
    }

    /// The text of a file that only a [`Variation`] has.
    pub fn given_text(&self, path: &Path) -> Option<&String> {
        self.variation.files.get(path)
    }

    /// The notes about failed builds and macros that have come up since the last call. Each is given once.
    pub fn take_notes(&self) -> Vec<String> {
        let mut notes = self.notes.lock();
        let new = notes.iter_mut().filter(|(_, is_taken)| !**is_taken);
        new.map(|(note, is_taken)| {
            *is_taken = true;
            note.clone()
        })
        .collect()
    }

    /// Where to keep results that may rest on the macros of a crate or of its dependencies.
    pub fn results(&self, krate: CrateId) -> Results<'_> {
        Results::new(self, krate)
    }

    /// Whether the path is that of such a result that lies outside `index/`.
    pub fn holds_private_result(&self, path: &Path) -> bool {
        self.macros.holds_privately(path)
    }

    /// Whether the file lies in the crate's `OUT_DIR`. It builds nothing.
    pub(crate) fn has_generated(&self, krate: &Crate, file: &Path) -> bool {
        let job = self.snapshot.units.scripts.get(&krate.id).filter(|_| is_generated(file));
        matches!(job.and_then(|&job| self.builds.peek(job)).map(|record| &record.product),
            Some(Ok(Product::Script(output))) if output.env.get("OUT_DIR").is_some_and(|out| file.starts_with(out)))
    }

    pub(crate) fn script_key(&self, krate: &Crate) -> Option<Key> {
        Some(self.builds.get(*self.snapshot.units.scripts.get(&krate.id)?).identity)
    }

    /// Whether the crate's build script has declared a variable that is set.
    pub(crate) fn script_reads_variables(&self, krate: CrateId) -> bool {
        self.snapshot.units.scripts.get(&krate).is_some_and(|&job| self.builds.reads_variables(job))
    }

    /// Whether the macros of the crate may give the value of a variable without reading it, as one from `env!`.
    pub(crate) fn macros_hold_variables(&self, krate: CrateId) -> bool {
        self.snapshot.units.macros.get(&krate).is_some_and(|&job| self.builds.may_hold_variables(job))
    }

    pub(crate) fn provider(&self, krate: CrateId) -> Result<Provider<'_>, Obstacle> {
        match self.product(self.snapshot.units.macros.get(&krate)).map_err(Obstacle::NotBuilt)? {
            (Product::Macros { library }, identity) => Ok(Provider { library, identity }),
            _ => Err(Obstacle::NotBuilt("it is not from a proc-macro crate".to_owned())),
        }
    }

    fn product(&self, job: Option<&usize>) -> Result<(&Product, Key), String> {
        let &job = job.ok_or("cargo does not build it")?;
        let record = self.builds.get(job);
        let product = record.product.as_ref().map_err(|cause| {
            let message = match cause.kind {
                BuildFaultKind::ScriptFailed { .. } => cause.to_string(),
                _ => format!("cannot use {}: {cause}", self.builds.describe(job)),
            };
            // The user has asked for a refusal, or has already been told of it.
            if self.builds.refusal().is_none() {
                self.note(message.clone());
            }
            message
        })?;
        Ok((product, record.identity))
    }

    /// Adds to what [`DiskHost::take_notes`] gives.
    pub fn note(&self, note: String) {
        self.notes.lock().entry(note).or_default();
    }
}

impl Host for DiskHost {
    fn read_file(&self, path: &Path) -> Result<String, FileError> {
        read_source(path)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.environment.get(name)
    }

    fn workspace_root(&self) -> &Path {
        &self.snapshot.root
    }

    fn build_output(&self, krate: &Crate) -> Arc<BuildOutput> {
        match self.snapshot.units.scripts.get(&krate.id).map(|job| self.product(Some(job))) {
            Some(Ok((Product::Script(output), _))) => {
                let (mut output, cleared) = (output.clone(), &self.variation.cleared);
                if output.cfg.iter().any(|option| cleared.contains(option)) {
                    Arc::make_mut(&mut output).cfg.retain(|option| !cleared.contains(option));
                }
                output
            }
            Some(Err(failure)) => Arc::new(BuildOutput { failure: Some(failure), ..BuildOutput::default() }),
            _ => Arc::default(),
        }
    }

    fn expand(&self, call: &ProcMacroCall<'_>) -> (Result<Vec<Token>, ProcMacroError>, Vec<Outside>) {
        let renamed = self.variation.macro_names.get(&call.name).filter(|_| call.provider.is_editable());
        let call = &ProcMacroCall { name: *renamed.unwrap_or(&call.name), ..*call };
        // A library that does not build has a note of its own.
        let is_built = self.provider(call.provider.id).is_ok();
        let (output, reads) = self.macros.expand(self, call);
        if let Some(error) = output.as_ref().err().filter(|_| is_built && !self.snapshot.no_build) {
            self.note(format!("the macro `{}` of `{}` failed: {error}", call.name, call.provider.package));
        }
        (output, reads)
    }

    fn state_of(&self, krate: &Crate, read: &Outside) -> u64 {
        self.macros.state_of(self, krate, read)
    }
}
