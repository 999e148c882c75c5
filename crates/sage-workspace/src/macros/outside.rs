//! Tells the lower layers what a call has read, and what state each such thing is in.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sage_ir::graph::Crate;
use sage_ir::host::{Host, Outside, PathAspect};

use super::Macros;
use super::call::{Call, Expansion};
use super::reads::{Unlisted, Variables};
use crate::environment::{Environment, is_set_by_cargo};
use crate::host::DiskHost;
use crate::inputs::{Inputs, Probe, hash};
use crate::locate::canonical;

/// Cargo sets them from the manifest and the command line, so they hold no secret.
const TARGET_VARIABLES: [&str; 3] = ["CARGO_BIN_NAME", "CARGO_CRATE_NAME", "CARGO_PRIMARY_PACKAGE"];

/// What one host has seen. Variables and builds do not change under it, so only paths need pinning.
pub(super) struct States {
    /// Each path in the first state in which it was seen.
    pinned: Mutex<FxHashMap<Probe, Arc<Inputs>>>,
    /// The state of what no other host can count on.
    unique: u64,
}

impl States {
    pub fn new() -> States {
        let unique = RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now()));
        States { pinned: Mutex::default(), unique }
    }

    pub fn inputs(&self) -> Vec<Arc<Inputs>> {
        self.pinned.lock().values().cloned().collect()
    }

    /// The first state seen. `seen` is asked only if there is none yet.
    fn pin(&self, probe: &Probe, seen: impl FnOnce() -> Arc<Inputs>) -> Arc<Inputs> {
        if let Some(first) = self.pinned.lock().get(probe) {
            return first.clone();
        }
        let seen = seen();
        self.pinned.lock().entry(probe.clone()).or_insert(seen).clone()
    }
}

impl Macros {
    /// Also makes the crate private if what rests on the read may hold a variable's value or a file's text.
    pub fn state_of(&self, host: &DiskHost, krate: &Crate, read: &Outside) -> u64 {
        if self.is_private(host, krate, read) {
            self.ledger.lock().make_private(&self.graph, krate.id);
        }
        let state = match read {
            Outside::Variable(_) | Outside::AllVariables if self.caller(host, krate).script_failure.is_some() => None,
            Outside::Variable(name) => Some(match self.caller(host, krate).get(name) {
                Some(value) => hash(&(Some(value), Some(value.as_bytes()))),
                // `env!` gets the first and a macro the second. They differ for a few, such as `PWD`.
                None => hash(&(host.variable(name), self.launcher.variable(name))),
            }),
            Outside::AllVariables => {
                Some(self.caller(host, krate).key(&self.launcher, &Variables { all: true, ..Variables::default() }))
            }
            Outside::Path { path, aspect } => {
                let probe = probe_of(absolute(path, &krate.folder), *aspect);
                let now = || Arc::new(Inputs::of([probe.clone()], &Environment::default()));
                Some(self.states.pin(&probe, now).recorded())
            }
            Outside::CurrentFolder => Some(hash(&(&self.snapshot.root, &krate.folder))),
            Outside::MacroCode(provider) => host.provider(*provider).ok().map(|provider| provider.identity),
            Outside::Unrepeatable => None,
        };
        state.map_or(self.states.unique, |state| state.short())
    }

    /// What the call has read, each once. It pins the paths, and makes the caller private as `state_of` would.
    pub(super) fn report(&self, host: &DiskHost, call: &Call, expansion: &Expansion) -> Vec<Outside> {
        let (krate, reads) = (&self.graph[call.caller], &expansion.reads);
        let mut outside = Vec::new();
        // Only then can the macro be compiled to something else while the crate graph stays the same.
        if host.live.contains(&call.provider) || host.macros_hold_variables(call.provider) {
            outside.push(Outside::MacroCode(call.provider));
        }
        if reads.variables.all {
            outside.push(Outside::AllVariables);
        } else {
            outside.extend(reads.variables.names.iter().cloned().map(Outside::Variable));
        }
        if reads.folder || (!reads.files.is_empty() && self.was_given_root(host, call, &reads.variables)) {
            outside.push(Outside::CurrentFolder);
        }
        let (mut paths, mut saw_other_state) = (BTreeSet::new(), false);
        for seen in reads.files.inputs() {
            for probe in seen.probes() {
                let Some((path, aspect)) = path_and_aspect(probe) else { continue };
                let path = relative(path, &krate.folder, &self.snapshot.root);
                // Under the name by which `state_of` will ask for it.
                let asked = probe_of(absolute(&path, &krate.folder), aspect);
                let first = self.states.pin(&asked, || Arc::new(with_path(&seen, absolute(&path, &krate.folder))));
                saw_other_state |= first.recorded() != seen.recorded();
                paths.insert((path, aspect));
            }
        }
        outside.extend(paths.into_iter().map(|(path, aspect)| Outside::Path { path, aspect }));
        let is_unlisted = reads.unlisted != Unlisted::Nothing;
        if is_unlisted || outside.iter().any(|read| self.is_private(host, krate, read)) {
            self.ledger.lock().make_private(&self.graph, krate.id);
        }
        if is_unlisted || saw_other_state || expansion.is_unrepeatable || expansion.is_transient() {
            outside.push(Outside::Unrepeatable);
        }
        outside
    }

    fn is_private(&self, host: &DiskHost, krate: &Crate, read: &Outside) -> bool {
        match read {
            Outside::Variable(name) => {
                // Cargo sets `OUT_DIR`, though it is kept with what the script has set.
                if name != "OUT_DIR" && host.build_output(krate).env.contains_key(name) {
                    return true;
                }
                match self.caller(host, krate).get(name) {
                    // Any other may come from the `[env]` table of a user's own configuration.
                    Some(_) => !is_set_by_cargo(name) && !TARGET_VARIABLES.contains(&name.as_str()),
                    None => self.launcher.variable(name).is_some() || host.variable(name).is_some(),
                }
            }
            Outside::AllVariables | Outside::Path { .. } | Outside::CurrentFolder => true,
            Outside::MacroCode(provider) => host.macros_hold_variables(*provider),
            Outside::Unrepeatable => false,
        }
    }

    /// Whether the call's input or a named variable holds the workspace's path. With the same ones, the macro would read
    /// this worktree's files from any other.
    fn was_given_root(&self, host: &DiskHost, call: &Call, variables: &Variables) -> bool {
        let (root, caller) = (&self.snapshot.root, self.caller(host, &self.graph[call.caller]));
        let holds_root = |value| memchr::memmem::find(value, root.as_os_str().as_encoded_bytes()).is_some();
        let mut values = variables.names.iter().filter_map(|name| caller.value(&self.launcher, name));
        super::names_folder(&call.tokens, root) || values.any(holds_root)
    }
}

fn with_path(input: &Inputs, path: PathBuf) -> Inputs {
    let mut renamed = input.clone();
    renamed.paths_mut().for_each(|old| old.clone_from(&path));
    renamed
}

fn path_and_aspect(probe: &Probe) -> Option<(&Path, PathAspect)> {
    match probe {
        Probe::Entry(path) => Some((path, PathAspect::Entry)),
        Probe::Stamp(path) => Some((path, PathAspect::Metadata)),
        Probe::File(path) => Some((path, PathAspect::Content)),
        _ => None,
    }
}

fn probe_of(path: PathBuf, aspect: PathAspect) -> Probe {
    match aspect {
        PathAspect::Entry => Probe::Entry(path),
        PathAspect::Metadata => Probe::Stamp(path),
        PathAspect::Content => Probe::File(path),
    }
}

/// The way from the crate's folder to a path that lies in it, or with it in the workspace. Any other stays as it is.
fn relative(path: &Path, folder: &Path, root: &Path) -> PathBuf {
    if let Ok(inside) = path.strip_prefix(folder) {
        return inside.to_owned();
    }
    if !path.starts_with(root) || !folder.starts_with(root) || !has_no_links(folder) {
        return path.to_owned();
    }
    let mut way = PathBuf::new();
    for above in folder.ancestors() {
        if let Ok(rest) = path.strip_prefix(above) {
            return way.join(rest);
        }
        way.push(Component::ParentDir);
    }
    path.to_owned()
}

/// It takes leading `..` off the folder, so that a file has the name by which the rest of Sage knows it.
fn absolute(path: &Path, folder: &Path) -> PathBuf {
    let (mut path, mut folder) = (path, folder);
    if path.starts_with(Component::ParentDir) && has_no_links(folder) {
        while let (Ok(rest), Some(above)) = (path.strip_prefix(Component::ParentDir), folder.parent()) {
            (path, folder) = (rest, above);
        }
    }
    if path.as_os_str().is_empty() { folder.to_owned() } else { folder.join(path) }
}

/// Only then does `..` lead to the folder that the path shows above it.
fn has_no_links(folder: &Path) -> bool {
    canonical(folder) == folder
}
