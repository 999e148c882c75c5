//! All that is learnt from cargo and the toolchain, in the form in which it is stored.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sage_index::Key;
use sage_ir::graph::CrateGraph;
use sage_ir::id::CrateId;
use serde::{Deserialize, Serialize};

use crate::inputs::{Inputs, hash};
use crate::options::Settings;
use crate::toolchain::Toolchain;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub inputs: Inputs,
    /// Where cargo is run.
    pub folder: PathBuf,
    pub root: PathBuf,
    /// The same in every worktree of a workspace, and as a rule different between workspaces.
    pub family: String,
    pub toolchain: Toolchain,
    /// Std's `library` folder; else what to run to get one.
    pub library: Result<PathBuf, String>,
    /// The user's own wrapper around rustc.
    pub wrapper: Option<PathBuf>,
    /// What `[workspace.metadata.sage]` turns on.
    pub all_targets: bool,
    pub no_build: bool,
    /// Whether it was made without fetching anything.
    pub is_offline: bool,
    /// Why cargo cannot be used.
    pub failure: Option<String>,
    pub notes: Vec<String>,
    pub units: Units,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Units {
    #[serde(with = "crate::packed")]
    pub graph: CrateGraph,
    /// A hash of each crate's configuration and of its dependencies' keys. It holds no path.
    pub keys: BTreeMap<CrateId, Key>,
    /// Every target of every member, as built with tests.
    pub members: Vec<CrateId>,
    pub checked: Vec<CrateId>,
    pub checked_with_tests: Vec<CrateId>,
    /// For each crate with a build script, its place in `jobs`.
    pub scripts: BTreeMap<CrateId, usize>,
    /// Likewise for each proc-macro crate.
    pub macros: BTreeMap<CrateId, usize>,
    /// What flags and settings come to for the selected members that have no settings of their own.
    pub settings: Settings,
    /// The same for each member, by its package's name.
    pub member_settings: BTreeMap<String, Settings>,
    pub jobs: Vec<Job>,
    pub parts: Vec<Part>,
    pub invocations: Vec<Invocation>,
}

/// Running a build script, or compiling a proc macro.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Job {
    /// Of all that goes into it, but for the sources of editable packages.
    pub key: Key,
    /// A place in [`Units::invocations`].
    pub invocation: usize,
    pub is_for_host: bool,
    /// Places in [`Units::parts`]: the script or macro itself, then all that it needs.
    pub parts: Vec<usize>,
}

/// Something that rustc must really compile.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Part {
    pub kind: PartKind,
    pub name: String,
    pub version: String,
    pub manifest: PathBuf,
    pub root_file: PathBuf,
    pub is_editable: bool,
    /// Whether the name alone would match another package too.
    pub has_namesake: bool,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum PartKind {
    Script,
    Library,
}

/// The `cargo check` under which jobs get the features that the graph says they have.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Invocation {
    pub arguments: Vec<String>,
    pub triple: String,
    pub target_flags: Vec<String>,
    pub host_flags: Vec<String>,
}

impl Units {
    /// For a graph that is kept though its manifests have changed: they may name dependencies that it lacks.
    pub fn doubt(&mut self, reason: &str) {
        let editable = self.graph.crates.values().filter(|krate| krate.is_editable()).map(|krate| krate.id);
        for id in self.graph.depending_on(editable) {
            self.keys.entry(id).and_modify(|key| *key = hash(&(*key, reason)));
        }
        for krate in self.graph.crates.values_mut().filter(|krate| krate.is_editable()) {
            krate.incomplete = Some(reason.to_owned());
        }
    }
}

impl Snapshot {
    /// The same workspace in another worktree, in which cargo would be run in `folder`.
    pub fn moved_to(mut self, folder: &Path) -> Option<Snapshot> {
        let within = self.folder.strip_prefix(&self.root).ok().filter(|within| folder.ends_with(within))?;
        let (old, new) = (self.root.clone(), folder.ancestors().nth(within.components().count())?);
        let moved = |path: &Path| Some(crate::locate::normalize(&new.join(path.strip_prefix(&old).ok()?)));
        let mut paths: Vec<&mut PathBuf> = vec![&mut self.folder, &mut self.root];
        paths.extend(self.inputs.paths_mut().chain(&mut self.wrapper));
        paths.extend(self.units.parts.iter_mut().flat_map(|part| [&mut part.manifest, &mut part.root_file]));
        for krate in self.units.graph.crates.values_mut() {
            paths.extend([&mut krate.folder, &mut krate.root_file]);
            for value in krate.env.values_mut() {
                moved(value.as_ref()).into_iter().for_each(|path| *value = path.display().to_string());
            }
        }
        for path in paths {
            moved(path).into_iter().for_each(|new| *path = new);
        }
        Some(self)
    }
}
