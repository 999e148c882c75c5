//! A workspace as it would be under another cfg, or with more crates, files or dependencies. Cargo is not asked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sage_index::Key;
use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Crate, CrateGraph};
use sage_ir::id::CrateId;
use sage_syntax::Symbol;

use crate::cargo::manifest::{at, read, strings};
use crate::inputs::hash;

#[derive(Clone, Debug, Default)]
pub struct Variation {
    /// Each is added, or takes the place of the crate with its id.
    pub crates: BTreeMap<CrateId, Crate>,
    /// Sources that are on no disk.
    pub files: BTreeMap<PathBuf, String>,
    /// Options that count as not set, although a build script sets them.
    pub cleared: BTreeSet<CfgOption>,
    /// By its new name, the name that a proc macro has in the library that was built.
    pub macro_names: BTreeMap<Symbol, Symbol>,
}

impl Variation {
    pub(crate) fn and(mut self, later: Variation) -> Variation {
        self.crates.extend(later.crates);
        self.files.extend(later.files);
        self.cleared.extend(later.cleared);
        self.macro_names.extend(later.macro_names);
        self
    }

    /// What stands for a crate's configuration, given the key that it has in the real workspace.
    pub(crate) fn key(&self, krate: CrateId, real: impl Fn(CrateId) -> Option<Key>) -> Option<Key> {
        let Some(varied) = self.crates.get(&krate) else { return real(krate) };
        let dependencies: Vec<_> = varied.dependencies.iter().map(|it| (it, real(it.krate))).collect();
        Some(hash(&(real(krate), krate, varied.edition, &varied.cfg, dependencies)))
    }
}

/// What a feature of the package in `folder` turns on, itself included: each a package's folder and one of its features.
/// Optional dependencies that it would add are left out.
pub fn implied_features(graph: &CrateGraph, folder: &Path, feature: &str) -> BTreeSet<(PathBuf, String)> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![(folder.to_owned(), feature.to_owned())]);
    while let Some((folder, feature)) = pending.pop() {
        if !found.insert((folder.clone(), feature.clone())) {
            continue;
        }
        for implied in strings(at(&read(&folder.join("Cargo.toml")), &["features", &feature])) {
            let Some((dependency, feature)) = implied.split_once('/') else {
                if !implied.starts_with("dep:") {
                    pending.push((folder.clone(), implied));
                }
                continue;
            };
            let name = Symbol::new(&dependency.trim_end_matches('?').replace('-', "_"));
            let mut own = graph.crates.values().filter(|krate| krate.folder == folder);
            let used = own.find_map(|krate| krate.dependency(name)).map(|it| &graph[it.krate]);
            pending.extend(used.filter(|it| it.is_editable()).map(|it| (it.folder.clone(), feature.to_owned())));
        }
    }
    found
}
