//! Getting a snapshot: the stored one, another worktree's, a new one from cargo, or the best there is without cargo.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use sage_index::{Key, Store};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cargo::configuration::Configuration;
use crate::cargo::manifest::{RootManifest, at};
use crate::cargo::metadata::{self, Question};
use crate::cargo::package::{Package, PackageIndex, Packages};
use crate::cargo::platforms::Platforms;
use crate::cargo::{id, unaided};
use crate::disk::content;
use crate::environment::Environment;
use crate::inputs::{Inputs, Probe, configuration_files};
use crate::locate::Subject;
use crate::options::{Options, Settings};
use crate::process::SIGNALLED;
use crate::snapshot::Snapshot;
use crate::std_sources;
use crate::toolchain::Toolchain;
use crate::units::Planner;

/// A failure of cargo's that took longer than this, as one over the network does, is not repeated by every command.
const SLOW_FAILURE: Duration = Duration::from_secs(1);

/// When cargo is tried again after a failure, though no file has changed.
const RETRY_AFTER: Duration = Duration::from_secs(30);

/// When packages that could not be downloaded are tried again, while the selection does without them.
const RETRY_DOWNLOADS_AFTER: Duration = Duration::from_secs(300);

/// What loading without a stored snapshot works with.
pub(crate) struct Context {
    pub subject: Subject,
    pub options: Options,
    pub environment: Environment,
    pub store: Store,
    pub configuration: Configuration,
    /// Where cargo would be run, which decides its configuration and the toolchain.
    pub working_folder: PathBuf,
    /// Where tools are run. Under `--no-build` it is outside the workspace, whose files then choose no program.
    pub tool_folder: PathBuf,
}

/// The packages, and how they were come by.
struct Found {
    packages: Packages,
    /// Why cargo did not give them, if it should have.
    failure: Option<String>,
    /// Whether some were never downloaded.
    is_partial: bool,
}

pub(crate) fn load(subject: &Subject, options: &Options, store: &Store) -> Result<Snapshot, String> {
    if !options.is_unattended {
        return find(subject, options, store, Effort::AskCargo);
    }
    // What an earlier command found rests on the same files that it did. Any other graph is made as for code that is not trusted.
    let earlier =
        find(subject, &Options { is_unattended: false, offline: true, ..options.clone() }, store, Effort::StoredOnly);
    if let Some(snapshot) = earlier.ok().filter(|snapshot| !snapshot.has_local_tool()) {
        return Ok(snapshot);
    }
    let guarded = Options { no_build: true, offline: true, locked: true, ..options.clone() };
    // What has been built may still run, unless a flag or a setting forbids it.
    let no_build = options.or(&workspace_settings(&root_of(subject), &mut Vec::new())).no_build;
    Ok(Snapshot { no_build, ..find(subject, &guarded, store, Effort::AskCargo)? })
}

#[derive(Copy, Clone, PartialEq)]
enum Effort {
    StoredOnly,
    AskCargo,
}

fn find(subject: &Subject, options: &Options, store: &Store, effort: Effort) -> Result<Snapshot, String> {
    let (environment, store) = (Environment::new(&options.env), store.area("workspaces", crate::BUILD));
    let working_folder = subject.working_folder(options);
    let elsewhere = Some(&working_folder).filter(|folder| *folder != subject.folder());
    let hasher = |purpose| store.hasher(purpose).with(&(options, elsewhere)).with(&environment.graph_variables());
    let holds = |snapshot: &Snapshot| {
        let may_fetch_more =
            snapshot.is_offline && !options.offline && (snapshot.library.is_err() || snapshot.is_partial);
        !may_fetch_more && snapshot.inputs.hold(&environment)
    };
    let own_key = hasher("graph").with(subject).finish();
    let last_good = match store.blob::<Snapshot>(own_key) {
        Some(snapshot) if holds(&snapshot) => return Ok(snapshot),
        outdated => outdated,
    };

    let root = root_of(subject);
    let files = [subject.folder().join("Cargo.toml"), root.folder.join("Cargo.toml"), root.folder.join("Cargo.lock")];
    let shared_key = || hasher("shared graph").with(&files.each_ref().map(|file| content(file))).finish();
    let failed_key = hasher("failed graph").with(&(subject, options.offline, options.locked)).finish();
    let _lock = options.progress.if_slow("another Sage process is asking cargo", || store.lock(own_key));
    if let Some(snapshot) = [own_key, failed_key].into_iter().find_map(|key| store.blob(key).filter(holds)) {
        return Ok(snapshot);
    }
    if let Subject::Package(folder) = subject
        && let Some(snapshot) = store.blob::<Snapshot>(shared_key()).and_then(|it| it.moved_to(folder)).filter(holds)
    {
        store.put_blob(own_key, &snapshot);
        return Ok(snapshot);
    }

    if effort == Effort::StoredOnly {
        return Err("no command has loaded the workspace as it is now".to_owned());
    }
    let start = SystemTime::now();
    let context = Context::new(subject, working_folder.clone(), options, &store)?;
    let snapshot = context.snapshot(&root, last_good)?;
    match &snapshot.failure {
        None => {
            store.put_blob(own_key, &snapshot);
            if context.is_movable(&snapshot) {
                store.put_blob(shared_key(), &snapshot);
            }
        }
        Some(failure) if !failure.ends_with(SIGNALLED) && start.elapsed().is_ok_and(|taken| taken > SLOW_FAILURE) => {
            store.put_blob(failed_key, &snapshot);
        }
        Some(_) => {}
    }
    Ok(snapshot)
}

fn root_of(subject: &Subject) -> RootManifest {
    match subject {
        Subject::Package(folder) => RootManifest::find(folder),
        Subject::Published(folder) => RootManifest::at(folder),
        Subject::Lone(_) | Subject::Std(_) => {
            RootManifest { folder: subject.folder().to_owned(), table: toml::Table::new() }
        }
    }
}

impl Context {
    fn new(subject: &Subject, working_folder: PathBuf, options: &Options, store: &Store) -> Result<Context, String> {
        let mut options = options.clone();
        // Code that was only downloaded chooses no program either.
        options.no_build |= matches!(subject, Subject::Published(_) | Subject::Std(_));
        if let Subject::Std(library) = subject {
            options.env.insert("RUST_SRC_PATH".to_owned(), library.display().to_string());
        }
        let (environment, folder) = (Environment::new(&options.env), working_folder.as_path());
        let outside = folder.ancestors().last().unwrap_or(folder);
        Ok(Context {
            configuration: Configuration::read(folder, &options.config, &environment, !options.no_build)?,
            tool_folder: if options.no_build { outside } else { folder }.to_owned(),
            subject: subject.clone(),
            store: store.clone(),
            working_folder,
            options,
            environment,
        })
    }

    fn snapshot(&self, root: &RootManifest, last_good: Option<Snapshot>) -> Result<Snapshot, String> {
        let (start, mut notes) = (SystemTime::now(), Vec::new());
        let settings = workspace_settings(root, &mut notes);
        let options = self.options.or(&settings);
        let (toolchain, mut inputs) = Toolchain::find(self)?;
        let sources = std_sources::find(self, &toolchain, &mut inputs);
        notes.extend(sources.as_ref().err().cloned());

        let Found { packages, failure, is_partial } = self.packages(&toolchain, root, &options)?;
        self.add_inputs(root, &packages, start, &mut inputs);
        // Last, since cargo may have just written it.
        inputs.add(Probe::File(self.lock_file(&toolchain, root)), &self.environment);
        if is_partial {
            let registries = unaided::registries(&self.environment);
            registries.into_iter().for_each(|registry| inputs.add(Probe::Stamp(registry), &self.environment));
            if !options.offline {
                inputs.add(Probe::Until(SystemTime::now() + RETRY_DOWNLOADS_AFTER), &self.environment);
            }
        }
        if let Some(failure) = &failure {
            inputs.add(Probe::Until(SystemTime::now() + RETRY_AFTER), &self.environment);
            if let Some(mut snapshot) = last_good {
                snapshot.notes.push(format!("using the last good crate graph, since {failure}"));
                snapshot.units.doubt(failure);
                return Ok(Snapshot { inputs, failure: Some(failure.clone()), ..snapshot });
            }
            notes.push(format!("reading the manifests as they stand, since {failure}"));
        }

        let own = member_settings(&packages, &mut notes);
        let units =
            Planner::new(self, &toolchain, &sources, root, &packages, failure.as_deref())?.plan(&options, &own)?;
        let host = Platforms::find(self, &toolchain, &options)?.host;
        let names = packages.members.iter().map(|&member| &packages[member]);
        let variables = self.configuration.variables(&self.environment);
        Ok(Snapshot {
            inputs,
            folder: self.subject.folder().to_owned(),
            working_folder: self.working_folder.clone(),
            root: root.folder.clone(),
            family: names
                .min_by_key(|it| (it.folder() != root.folder, &it.name))
                .map(|it| it.name.clone())
                .unwrap_or_default(),
            library: sources.map(|sources| sources.library),
            wrapper: self.configuration.program("RUSTC_WRAPPER", "rustc-wrapper", &self.environment),
            linker_flags: self.configuration.linker_flags(&host, &self.environment),
            has_local_variable: variables.values().any(|value| Path::new(value).starts_with(&root.folder)),
            configured_variables: variables.into_keys().collect(),
            all_targets: settings.all_targets,
            no_build: options.no_build,
            has_outside_tools: self.options.no_build,
            is_offline: options.offline,
            is_partial,
            toolchain,
            failure,
            notes,
            units,
        })
    }

    fn packages(&self, toolchain: &Toolchain, root: &RootManifest, options: &Options) -> Result<Found, String> {
        let read = || unaided::read(root, self.subject.folder(), &self.lock_file(toolchain, root), &self.environment);
        let whole = |packages| Found { packages, failure: None, is_partial: false };
        match &self.subject {
            Subject::Lone(file) => return Ok(whole(unaided::lone(file))),
            Subject::Std(_) => return Ok(whole(Packages::default())),
            Subject::Published(_) => return Ok(whole(read())),
            Subject::Package(_) => {}
        }
        // Cargo's filter would drop the dependencies that only `--cfg` turns on.
        let is_filtered = options.cfg.is_empty();
        let cover = |question: &mut Question, options: &Options| {
            question.triples.extend(options.triples().filter(|it| is_filtered && *it != "host-tuple").cloned());
            question.features.extend(options.feature_names().filter(|name| name.contains('/')).map(str::to_owned));
        };
        let (platforms, mut question) = (Platforms::find(self, toolchain, options)?, Question::default());
        if is_filtered {
            question.triples.extend(platforms.targets.into_iter().chain([platforms.host]).map(|it| it.triple));
        }
        cover(&mut question, options);
        loop {
            let packages = match metadata::ask(self, toolchain, root, &question) {
                Ok(packages) => packages,
                Err(failed) => {
                    if let Some(found) = self.without_lock_file(toolchain, root) {
                        return Ok(found);
                    }
                    if failed.interruption.is_none()
                        && let Some(packages) = metadata::ask_without_downloads(self, toolchain, root, options)
                    {
                        return Ok(Found { is_partial: true, ..whole(packages) });
                    }
                    let failure = failed.into_bytes().err().map(|message| format!("cargo failed: {message}"));
                    return Ok(Found { failure, ..whole(read()) });
                }
            };
            let asked = question.clone();
            for own in member_settings(&packages, &mut Vec::new()).values() {
                cover(&mut question, &Options::default().or(own));
            }
            if question == asked {
                return Ok(whole(packages));
            }
        }
    }

    /// For unattended work, in which cargo may not bring the lock file up to date. None if the manifests are at fault.
    fn without_lock_file(&self, toolchain: &Toolchain, root: &RootManifest) -> Option<Found> {
        let packages = self.options.is_unattended.then(|| metadata::ask_for_members(self, toolchain, root))??;
        let declared = || packages.all.iter().filter(|it| it.is_editable()).flat_map(|it| &it.dependencies);
        if declared().any(|it| it.path.is_some() && it.resolved.is_none()) {
            return None;
        }
        // Where every dependency has a path, the manifests alone give the whole graph.
        let has_published = declared().any(|it| it.path.is_none());
        let failure = has_published.then(|| "no command has resolved the dependencies as they are now".to_owned());
        Some(Found { packages, failure, is_partial: false })
    }

    /// `resolver.lockfile-path` counts from Rust 1.97.
    pub fn lock_file(&self, toolchain: &Toolchain, root: &RootManifest) -> PathBuf {
        let is_known =
            toolchain.is_at_least(97) || self.configuration.is_unstable_on("lockfile-path", &self.environment);
        match self.configuration.lock_file(&self.environment).filter(|_| is_known) {
            Some(configured) => self.working_folder.join(configured),
            None => root.folder.join("Cargo.lock"),
        }
    }

    fn add_inputs(&self, root: &RootManifest, packages: &Packages, start: SystemTime, inputs: &mut Inputs) {
        let folder = self.subject.folder();
        let mut probes =
            vec![Probe::Toolchain(self.tool_folder.clone()), Probe::Configuration(self.working_folder.clone())];
        probes.extend(self.configuration.variables(&self.environment).into_keys().map(Probe::Variable));
        probes.extend(self.configuration.included.iter().cloned().map(Probe::File));
        let editable = || packages.all.iter().filter(|package| package.is_editable());
        let between = folder.ancestors().take_while(|above| above.starts_with(&root.folder));
        let folders: BTreeSet<&Path> = editable().map(|it| it.folder()).chain(between).chain([&*root.folder]).collect();
        probes.extend(folders.into_iter().map(|folder| Probe::File(folder.join("Cargo.toml"))));
        // A path dependency may inherit from the root of another workspace.
        let is_member = |package: &Package| packages.members.iter().any(|&member| packages[member].id == package.id);
        let other_roots = editable().filter(|it| !is_member(it)).map(|it| RootManifest::find(it.folder()).folder);
        probes.extend(other_roots.map(|folder| Probe::File(folder.join("Cargo.toml"))));
        probes.extend(editable().map(|package| Probe::Targets(package.folder().to_owned())));
        let patterns = root.list("members").into_iter().chain(root.list("default-members"));
        probes.extend(patterns.map(|pattern| Probe::Members(root.folder.clone(), pattern)));
        if !root.declares_workspace() {
            probes.push(Probe::ManifestsAbove(root.folder.clone()));
        }
        let declared = editable().flat_map(|package| &package.dependencies).filter(|it| it.resolved.is_none());
        for folder in declared.filter_map(|declared| declared.path.as_ref()) {
            probes.extend([Probe::File(folder.join("Cargo.toml")), Probe::Exists(folder.join("src/lib.rs"))]);
        }
        // Cargo deletes the unpacked packages that it has not used for some months.
        let published = packages.all.iter().filter(|package| !package.is_editable());
        probes.extend(published.map(|package| Probe::Exists(package.folder().to_owned())));
        probes.into_iter().for_each(|probe| inputs.add(probe, &self.environment));
        inputs.doubt_if_written_since(start, &self.environment);
    }

    /// Whether another worktree with equal files has the same graph under its own root.
    fn is_movable(&self, snapshot: &Snapshot) -> bool {
        let editable = || snapshot.units.graph.crates.values().filter(|krate| krate.is_editable());
        let mut files: BTreeSet<PathBuf> = editable().map(|krate| krate.folder.join("Cargo.toml")).collect();
        files.extend(configuration_files(&snapshot.folder, &self.environment));
        files.extend(self.configuration.included.iter().cloned().chain([snapshot.root.join("Cargo.toml")]));
        let names_root =
            |file| std::fs::read_to_string(file).is_ok_and(|text| text.contains(&*snapshot.root.to_string_lossy()));
        let is_inside = |path: &Path| path.starts_with(&snapshot.root);
        let mut by_path = snapshot.units.packages.iter().filter(|package| package.id.starts_with("path+"));
        matches!(self.subject, Subject::Package(_))
            && !snapshot.has_local_variable
            && self.working_folder == snapshot.folder
            && by_path.all(|package| package.id == id::of_folder(&package.folder, &package.name, &package.version))
            && editable().all(|krate| is_inside(&krate.folder) && is_inside(&krate.root_file))
            && !snapshot.library.as_deref().is_ok_and(is_inside)
            && !is_inside(&snapshot.toolchain.sysroot)
            && !files.iter().any(names_root)
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = self.environment.command(program, &self.tool_folder);
        if self.options.offline {
            command.env("RUSTUP_AUTO_INSTALL", "0");
        }
        command
    }

    /// The stored value while its inputs hold; else `compute` gives a new one, and says what it rests on.
    pub fn remember<T: Serialize + DeserializeOwned, E>(
        &self,
        key: Key,
        compute: impl FnOnce(&mut Inputs) -> Result<T, E>,
    ) -> Result<(T, Inputs), E> {
        if let Some(stored) = self.store.blob::<(T, Inputs)>(key).filter(|(_, inputs)| inputs.hold(&self.environment)) {
            return Ok(stored);
        }
        let mut inputs = Inputs::default();
        let computed = (compute(&mut inputs)?, inputs);
        self.store.put_blob(key, &computed);
        Ok(computed)
    }
}

fn workspace_settings(root: &RootManifest, notes: &mut Vec<String>) -> Settings {
    let written = serde_json::to_value(at(&root.table, &["workspace", "metadata"])).unwrap_or_default();
    settings(&written, "workspace", notes).unwrap_or_default()
}

fn member_settings(packages: &Packages, notes: &mut Vec<String>) -> BTreeMap<PackageIndex, Settings> {
    let own = |&member: &PackageIndex| {
        let own = settings(&packages[member].metadata, "package", notes)?;
        for (key, _) in
            [("no-build", own.no_build), ("all-targets", own.all_targets)].iter().filter(|(_, is_set)| *is_set)
        {
            notes
                .push(format!("`{key}` counts only in [workspace.metadata.sage], and is ignored in a package's table"));
        }
        Some((member, own))
    };
    packages.members.iter().filter_map(own).collect()
}

fn settings(metadata: &serde_json::Value, table: &str, notes: &mut Vec<String>) -> Option<Settings> {
    let settings = Settings::deserialize(metadata.get("sage")?);
    settings.map_err(|error| notes.push(format!("[{table}.metadata.sage] is ignored: {error}"))).ok()
}
