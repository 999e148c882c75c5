//! A loaded workspace: its crates, which of them a command means, and whether it is still current.

mod builds;
mod candidates;
mod keys;

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_index::Store;
use sage_ir::graph::{Crate, CrateGraph};
use sage_ir::id::CrateId;

use crate::build::is_generated;
use crate::checked;
use crate::environment::Environment;
use crate::host::DiskHost;
use crate::locate::{Subject, canonical, find_manifest, is_below, spelled, within_package};
use crate::options::{Options, Settings};
use crate::snapshot::{MemberGroup, Snapshot};
use crate::toolchain::Toolchain;
use crate::variation::Variation;
use crate::watch::Sentry;

/// Fixed for its life. When it [is stale](Workspace::is_stale), load another.
pub struct Workspace {
    /// Its graph has been moved out.
    snapshot: Arc<Snapshot>,
    graph: Arc<CrateGraph>,
    host: Arc<DiskHost>,
    environment: Environment,
    store: Store,
    /// As they were given, without the settings.
    pub(crate) options: Options,
    /// The crates that the flags choose.
    roots: Vec<CrateId>,
    checked: OnceLock<Vec<CrateId>>,
    /// Those of the crates' packages.
    folders: FxHashSet<OsString>,
    /// By file. Sorting them takes longer than a server's answer may.
    candidates: parking_lot::Mutex<FxHashMap<OsString, Vec<CrateId>>>,
    /// Since the inputs were last found to hold, with a count that grows with those of builds and macros.
    sentry: parking_lot::Mutex<Option<(Sentry, usize)>>,
}

/// One line that says why there is no workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(pub String);

impl Workspace {
    /// The workspace of a file or folder, as cargo would see it from there. The current folder's workspace is taken
    /// instead where it holds the file too, as a member below it, a dependency or a part of std.
    pub fn load(start: &Path, options: &Options, store: &Store) -> Result<Workspace, LoadError> {
        if let Some(manifest) = &options.manifest_path {
            if !manifest.is_file() || !manifest.ends_with("Cargo.toml") {
                return Err(LoadError(format!(
                    "--manifest-path must name a Cargo.toml, and {} is none",
                    manifest.display()
                )));
            }
            return Workspace::of(&Subject::Package(canonical(&manifest.with_file_name("."))), options, store);
        }
        // A workspace knows a member that is a link by the link's name.
        let linked = find_manifest(&spelled(start)).and_then(|manifest| Some(manifest.parent()?.to_owned()));
        let (start, environment) = (within_package(start), Environment::new(&options.env));
        let subject = Subject::of(&start, &environment).ok_or_else(|| {
            LoadError(format!("there is no Cargo.toml in {} or in any folder above it", start.display()))
        })?;
        let is_output = is_generated(&start);
        let may_be_held = |around: &Subject| match &subject {
            _ if is_output => true,
            Subject::Package(folder) => {
                let is_below = linked.iter().chain([folder]).any(|folder| folder.starts_with(around.folder()));
                folder != around.folder() && is_below && !start.is_dir()
            }
            Subject::Published(_) | Subject::Std(_) => true,
            Subject::Lone(_) => false,
        };
        let around = Subject::of(&canonical(&options.folder), &environment);
        let around = around.filter(|around| matches!(around, Subject::Package(_)) && may_be_held(around));
        let is_subject = |krate: &Crate| krate.folder == subject.folder() || Some(&krate.folder) == linked.as_ref();
        match around.and_then(|around| Workspace::of(&around, options, store).ok()) {
            Some(around) if is_output || around.graph.crates.values().any(is_subject) => Ok(around),
            _ => Workspace::of(&subject, options, store),
        }
    }

    fn of(subject: &Subject, options: &Options, store: &Store) -> Result<Workspace, LoadError> {
        let options = &options.anchored();
        let mut snapshot = crate::load::load(subject, options, store).map_err(LoadError)?;
        let graph = Arc::new(std::mem::take(&mut snapshot.units.graph));
        let snapshot = Arc::new(snapshot);
        let roots = checked::roots(&snapshot.units, &graph, options, all_targets(options, &snapshot));
        Ok(Workspace::new(snapshot, graph, roots.map_err(LoadError)?, options, store, Variation::default()))
    }

    /// One with the same builds and members, in which these things differ.
    pub fn varied(&self, variation: Variation) -> Workspace {
        let mut graph = self.graph.clone();
        if !variation.crates.is_empty() {
            Arc::make_mut(&mut graph).crates.extend(variation.crates.clone());
        }
        let variation = self.host.variation.clone().and(variation);
        Workspace::new(self.snapshot.clone(), graph, self.roots.clone(), &self.options, &self.store, variation)
    }

    fn new(
        snapshot: Arc<Snapshot>,
        graph: Arc<CrateGraph>,
        roots: Vec<CrateId>,
        options: &Options,
        store: &Store,
        variation: Variation,
    ) -> Workspace {
        Workspace {
            roots,
            checked: OnceLock::new(),
            sentry: Default::default(),
            host: Arc::new(DiskHost::new(snapshot.clone(), graph.clone(), options, store, variation)),
            environment: Environment::new(&options.env),
            store: store.clone(),
            options: options.clone(),
            folders: graph.crates.values().map(|krate| krate.folder.clone().into()).collect(),
            candidates: Default::default(),
            snapshot,
            graph,
        }
    }

    pub fn graph(&self) -> &Arc<CrateGraph> {
        &self.graph
    }

    /// Whether both have the same crates in the same places, whichever of them each has selected.
    pub fn has_same_crates(&self, other: &Workspace) -> bool {
        let mut pairs = self.graph.crates.values().zip(other.graph.crates.values());
        self.snapshot.units.keys == other.snapshot.units.keys && pairs.all(|(a, b)| a.root_file == b.root_file)
    }

    pub fn host(&self) -> &Arc<DiskHost> {
        &self.host
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.environment
    }

    pub fn root(&self) -> &Path {
        &self.snapshot.root
    }

    /// Where cargo is run: the root, or the folder of the member that the workspace was opened in.
    pub fn folder(&self) -> &Path {
        &self.snapshot.folder
    }

    /// Whether a flag or a setting forbids running build scripts and proc macros.
    pub fn builds_nothing(&self) -> bool {
        self.snapshot.no_build
    }

    /// Why cargo could not load it, if the graph is a guess or an earlier one.
    pub fn failure(&self) -> Option<&str> {
        self.snapshot.failure.as_deref()
    }

    /// Whether a path lies below the root, in a package, or in cargo's configuration above the root.
    pub fn is_near(&self, path: &Path) -> bool {
        let configures =
            |folder: &Path| folder.ends_with(".cargo") && folder.parent().is_some_and(|it| self.root().starts_with(it));
        is_below(path, self.root()) || self.package_folder(path).is_some() || path.parent().is_some_and(configures)
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub fn toolchain(&self) -> &Toolchain {
        &self.snapshot.toolchain
    }

    /// Std's `library` folder; else what to run to get one.
    pub fn std_sources(&self) -> Result<&Path, &str> {
        self.snapshot.library.as_deref().map_err(String::as_str)
    }

    /// What the user should know about the graph, a line each. [`DiskHost::take_notes`] has those that come later.
    pub fn notes(&self) -> &[String] {
        &self.snapshot.notes
    }

    /// The features, target and cfgs that flags and settings come to for a member; without one, for the workspace.
    pub fn settings(&self, package: Option<&str>) -> Settings {
        let units = &self.snapshot.units;
        let own = package.and_then(|package| units.member_settings.get(package));
        Settings { all_targets: all_targets(&self.options, &self.snapshot), ..own.unwrap_or(&units.settings).clone() }
    }

    /// The editable crates that `cargo check` would compile for the same flags: first those that the flags choose, then
    /// the members, path dependencies, build scripts and macro crates that those need.
    pub fn checked_crates(&self) -> &[CrateId] {
        self.checked.get_or_init(|| self.compiled().filter(|krate| krate.is_editable()).map(|krate| krate.id).collect())
    }

    fn compiled(&self) -> impl Iterator<Item = &Crate> {
        checked::with_dependencies(&self.snapshot.units, &self.graph, &self.roots).into_iter().map(|id| &self.graph[id])
    }

    /// The id of the crate's package, as cargo spells it. Std's crates have none, and get an empty one.
    pub fn package_id(&self, krate: &Crate) -> &str {
        self.snapshot.units.package(&krate.folder).map_or("", |package| &package.id)
    }

    /// False where the manifest says `publish = false`, or gives no version.
    pub fn may_be_published(&self, krate: &Crate) -> bool {
        self.snapshot.units.package(&krate.folder).is_some_and(|package| package.may_be_published)
    }

    /// Every target of every member, selected or not, with and without `cfg(test)`: what a search of the workspace
    /// covers. The graph may hold more variants of them, with other features.
    pub fn member_crates(&self) -> &[CrateId] {
        &self.snapshot.units.members
    }

    /// Those of them whose tests `cargo test` runs. A library without `cfg(test)` stands for its doctests.
    pub fn tested_crates(&self) -> &[CrateId] {
        &self.snapshot.units.tested
    }

    /// Every member is in one.
    pub fn member_groups(&self) -> &[MemberGroup] {
        &self.snapshot.units.groups
    }

    /// The folder of the innermost package, std included, that a path lies in as it is spelled.
    pub fn package_folder<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|folder| self.folders.contains(folder.as_os_str()))
    }

    /// Whether the crate can change while Sage runs: it is editable, or depends on one that is.
    pub fn is_live(&self, krate: CrateId) -> bool {
        self.host.live.contains(&krate)
    }

    /// Whether a manifest, the lock file, the configuration, the toolchain, the set of targets, or an input of a
    /// build script or proc macro that has been used has changed, or a failed build is due again.
    ///
    /// It runs a compiled build script whose inputs have changed, since one that gives the same output is no change.
    /// Where macros cannot be watched, it also runs those that can read files.
    pub fn is_stale(&self) -> bool {
        if self.host.builds.is_due() || crate::macros::has_changed_unseen(&self.host) {
            return true;
        }
        let of_macros = self.host.macros.inputs();
        let (mut posted, count) = (self.sentry.lock(), self.host.builds.revision() + of_macros.len());
        if posted.as_mut().is_some_and(|(sentry, known)| *known == count && sentry.is_quiet(&self.environment)) {
            return false;
        }
        let watched = || of_macros.iter().map(Arc::as_ref).chain([&self.snapshot.inputs]);
        let of_builds = self.host.builds.inputs();
        let inputs = watched().chain(&of_builds);
        let sentry = Sentry::post(posted.take().map(|(sentry, _)| sentry), inputs, &self.environment);
        let is_stale = !watched().all(|inputs| inputs.hold(&self.environment)) || self.host.builds.is_stale();
        *posted = sentry.filter(|_| !is_stale).zip(Some(count));
        is_stale
    }
}

/// A flag that chooses targets wins over the setting.
fn all_targets(options: &Options, snapshot: &Snapshot) -> bool {
    options.all_targets || (snapshot.all_targets && options.targets.is_empty())
}

impl fmt::Display for LoadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}
