//! What a stored result was computed from, and whether all that is still so.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::SystemTime;

use rustc_hash::FxHashSet;
use sage_index::{Key, KeyHasher};
use serde::{Deserialize, Serialize};

use crate::disk::{all_below, content, members, package_files, stamp_of, target_files};
use crate::environment::Environment;

pub(crate) const TARGET_FILES: [&str; 3] = ["src/lib.rs", "src/main.rs", "build.rs"];
pub(crate) const TARGET_FOLDERS: [&str; 4] = ["src/bin", "tests", "examples", "benches"];

/// A workspace of 200 members has so many, and looking at them takes a few milliseconds.
const PROBES_WORTH_A_THREAD: usize = 400;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Inputs(Vec<(Probe, Key)>);

/// One fact about the world. Its state holds no checkout path, so it can hold in another worktree.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Probe {
    /// A file's content, or its absence.
    File(PathBuf),
    /// A file's size and time stamps.
    Stamp(PathBuf),
    Exists(PathBuf),
    /// Whether there is a file, a folder or nothing, and where it leads if it is a link.
    Entry(PathBuf),
    /// The files in which cargo would discover a package's targets.
    Targets(PathBuf),
    /// The packages that a pattern in `workspace.members` matches.
    Members(PathBuf, String),
    /// The names and stamps of all below a folder, but for build output.
    Tree(PathBuf),
    /// The names and stamps of the files of the package in a folder.
    Package(PathBuf),
    /// The manifests in the folders above, any of which could claim a package for its workspace.
    ManifestsAbove(PathBuf),
    /// Cargo's configuration files for a folder.
    Configuration(PathBuf),
    /// All that chooses the toolchain for a folder.
    Toolchain(PathBuf),
    Variable(String),
    /// Holds until that time.
    Until(SystemTime),
}

impl Inputs {
    /// Each probe once, in its present state.
    pub fn of(probes: impl IntoIterator<Item = Probe>, environment: &Environment) -> Inputs {
        let (mut inputs, mut seen) = (Inputs::default(), FxHashSet::default());
        probes.into_iter().filter(|probe| seen.insert(probe.clone())).for_each(|it| inputs.add(it, environment));
        inputs
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.0.iter().map(|(probe, _)| probe)
    }

    pub fn add(&mut self, probe: Probe, environment: &Environment) {
        // Its state is fixed, so that a time already past gives an input that does not hold.
        let state = if let Probe::Until(_) = probe { hash(&true) } else { probe.state(environment) };
        self.0.push((probe, state));
    }

    pub fn extend(&mut self, other: &Inputs) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn filtered(&self, mut keep: impl FnMut(&Probe) -> bool) -> Inputs {
        Inputs(self.0.iter().filter(|(probe, _)| keep(probe)).cloned().collect())
    }

    pub fn hold(&self, environment: &Environment) -> bool {
        let next = AtomicUsize::new(0);
        let rest_holds = || {
            let mut taken = std::iter::from_fn(|| self.0.get(next.fetch_add(1, Ordering::Relaxed)));
            let changed = taken.find(|(probe, state)| probe.state(environment) != *state);
            // Once one has changed, the other thread need not go on.
            next.store(self.0.len(), Ordering::Relaxed);
            changed.inspect(|(probe, _)| tracing::debug!("changed: {probe:?}")).is_none()
        };
        if self.0.len() < PROBES_WORTH_A_THREAD {
            return rest_holds();
        }
        thread::scope(|scope| {
            let other = thread::Builder::new().spawn_scoped(scope, rest_holds);
            rest_holds() && other.ok().is_none_or(|other| other.join().unwrap_or(false))
        })
    }

    /// A hash of the states as they were recorded.
    pub fn recorded(&self) -> Key {
        hash(&self.0.iter().map(|(_, state)| state).collect::<Vec<_>>())
    }

    /// A hash of the states as they are now.
    pub fn current(&self, environment: &Environment) -> Key {
        hash(&self.0.iter().map(|(probe, _)| probe.state(environment)).collect::<Vec<_>>())
    }

    /// Whether a file was written after `start`. A tool that started then may have read it before the change.
    pub fn written_since(&self, start: SystemTime) -> bool {
        let window = start..=SystemTime::now();
        let written =
            |path: &Path| fs::metadata(path).and_then(|file| file.modified()).is_ok_and(|at| window.contains(&at));
        self.0.iter().any(|(probe, _)| match probe {
            Probe::File(path) => written(path),
            Probe::Targets(package) => TARGET_FOLDERS.iter().any(|folder| written(&package.join(folder))),
            Probe::Tree(folder) => all_below(folder).files.iter().any(|file| written(file)),
            Probe::Package(folder) => package_files(folder).files.iter().any(|file| written(file)),
            _ => false,
        })
    }

    /// Makes them fail to hold if so.
    pub fn doubt_if_written_since(&mut self, start: SystemTime, environment: &Environment) {
        if self.written_since(start) {
            self.add(Probe::Until(start), environment);
        }
    }

    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        self.0.iter_mut().filter_map(|(probe, _)| match probe {
            Probe::File(path)
            | Probe::Stamp(path)
            | Probe::Exists(path)
            | Probe::Entry(path)
            | Probe::Targets(path)
            | Probe::Members(path, _)
            | Probe::Tree(path)
            | Probe::Package(path)
            | Probe::ManifestsAbove(path)
            | Probe::Configuration(path)
            | Probe::Toolchain(path) => Some(path),
            Probe::Variable(_) | Probe::Until(_) => None,
        })
    }
}

/// Where a write could change a probe's state.
#[derive(Default)]
pub(crate) struct Places {
    pub files: Vec<PathBuf>,
    /// Any entry directly in these.
    pub folders: Vec<PathBuf>,
}

impl Probe {
    /// None where they cannot be listed beforehand.
    pub fn places(&self, environment: &Environment) -> Option<Places> {
        let above = |folder: &Path, names: &[&str]| -> Vec<PathBuf> {
            folder.ancestors().flat_map(|above| names.iter().map(|name| above.join(name))).collect()
        };
        let files = match self {
            Probe::File(path) | Probe::Stamp(path) if path.is_dir() => return None,
            Probe::File(path) | Probe::Stamp(path) => vec![path.clone()],
            Probe::Entry(path) if path.is_dir() || path.is_symlink() => return None,
            Probe::Entry(path) => vec![path.clone()],
            // A folder has several names, which no file that is watched may have.
            Probe::Exists(path) if path.is_dir() => vec![path.join("Cargo.toml")],
            Probe::Exists(path) => vec![path.clone()],
            Probe::Targets(package) => {
                let folders = TARGET_FOLDERS.map(|folder| package.join(folder)).to_vec();
                let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
                let nested = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
                let files =
                    nested.map(|entry| entry.path().join("main.rs")).chain(TARGET_FILES.map(|file| package.join(file)));
                return Some(Places { files: files.collect(), folders });
            }
            Probe::ManifestsAbove(folder) => above(folder, &["Cargo.toml"]),
            Probe::Configuration(folder) => {
                let home = ["config", "config.toml"].map(|name| environment.cargo_home().join(name));
                [above(folder, &[".cargo/config", ".cargo/config.toml"]), home.to_vec()].concat()
            }
            Probe::Toolchain(folder) => [
                above(folder, &["rust-toolchain", "rust-toolchain.toml"]),
                vec![environment.rustup_home().join("settings.toml")],
            ]
            .concat(),
            Probe::Variable(_) => Vec::new(),
            Probe::Tree(folder) | Probe::Package(folder) => {
                let listing = if let Probe::Tree(_) = self { all_below(folder) } else { package_files(folder) };
                return Some(Places { files: listing.files, folders: listing.folders });
            }
            Probe::Members(root, pattern) => {
                let (above, last) = pattern.trim_end_matches('/').rsplit_once('/').unwrap_or(("", pattern));
                let is_glob = |part: &str| part.contains(['*', '?', '[']);
                let folder = Some(root.join(above)).filter(|_| !is_glob(above) && last != "**")?;
                let entries = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
                let packages = entries.filter(|entry| is_glob(last) && entry.is_dir()).chain([folder.join(last)]);
                let files = packages.map(|package| package.join("Cargo.toml")).collect();
                return Some(Places { files, folders: Vec::from_iter(is_glob(last).then_some(folder)) });
            }
            Probe::Until(_) => return None,
        };
        Some(Places { files, ..Places::default() })
    }

    pub fn state(&self, environment: &Environment) -> Key {
        match self {
            Probe::File(path) => hash(&content(path)),
            Probe::Stamp(path) => hash(&stamp_of(path)),
            Probe::Exists(path) => hash(&path.exists()),
            Probe::Entry(path) => {
                let link = fs::read_link(path).ok().map(|link| link.into_os_string().into_encoded_bytes());
                hash(&(fs::metadata(path).ok().map(|entry| entry.is_dir()), link))
            }
            Probe::Targets(package) => {
                let listings = TARGET_FOLDERS.map(|folder| target_files(&package.join(folder)));
                hash(&(TARGET_FILES.map(|file| package.join(file).exists()), listings))
            }
            Probe::Members(root, pattern) => {
                hash(&members(root, pattern).iter().map(|found| found.strip_prefix(root).ok()).collect::<Vec<_>>())
            }
            Probe::Tree(folder) => {
                let listing = all_below(folder);
                let inner: Vec<_> = listing.folders.iter().map(|inner| inner.strip_prefix(folder).ok()).collect();
                hash(&(inner, stamps(folder, listing.files.iter())))
            }
            Probe::Package(folder) => stamps(folder, package_files(folder).files.iter()),
            Probe::ManifestsAbove(folder) => contents(folder.ancestors().skip(1).map(|above| above.join("Cargo.toml"))),
            Probe::Configuration(folder) => contents(configuration_files(folder, environment).into_iter()),
            Probe::Toolchain(folder) => toolchain_choice(folder, environment),
            Probe::Variable(name) => hash(&environment.get(name)),
            Probe::Until(time) => hash(&(SystemTime::now() < *time)),
        }
    }
}

pub(crate) fn hash<T: Serialize + ?Sized>(value: &T) -> Key {
    KeyHasher::default().with(value).finish()
}

/// The nearest first, which is the order of their precedence.
pub(crate) fn configuration_files(folder: &Path, environment: &Environment) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = folder.ancestors().map(|above| above.join(".cargo")).collect();
    let home = environment.cargo_home();
    if !folders.contains(&home) {
        folders.push(home);
    }
    let file =
        |folder: &PathBuf| ["config", "config.toml"].iter().map(|name| folder.join(name)).find(|file| file.is_file());
    folders.iter().filter(|folder| folder.is_dir()).filter_map(file).collect()
}

fn stamps<'a>(folder: &Path, files: impl Iterator<Item = &'a PathBuf>) -> Key {
    let mut hasher = KeyHasher::default();
    for file in files {
        hasher.push(&(file.strip_prefix(folder).unwrap_or(file).as_os_str().as_encoded_bytes(), stamp_of(file)));
    }
    hasher.finish()
}

/// A worktree inside its repository sees each file twice, its own and the repository's, to no further effect.
fn contents(files: impl Iterator<Item = PathBuf>) -> Key {
    let mut found: Vec<Key> = files.filter_map(|file| content(&file)).collect();
    found.dedup();
    hash(&found)
}

/// Asking rustup would start a process, so this reads what rustup reads.
fn toolchain_choice(folder: &Path, environment: &Environment) -> Key {
    let files = folder.ancestors().flat_map(|above| [above.join("rust-toolchain"), above.join("rust-toolchain.toml")]);
    let settings = fs::read_to_string(environment.rustup_home().join("settings.toml")).unwrap_or_default();
    let is_overridden = |above: &&Path| settings.contains(&format!("{}\" =", above.display()));
    let programs = ["rustc", "cargo"].map(|name| environment.program(name).map(|found| (stamp_of(&found), found)));
    hash(&(contents(files), folder.ancestors().find(is_overridden), &settings, programs))
}
