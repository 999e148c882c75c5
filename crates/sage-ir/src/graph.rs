//! The crate graph: cargo's compilation units. A database keeps one graph for life.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_syntax::{Edition, Symbol};
use serde::{Deserialize, Serialize};

use crate::cfg::CfgOption;
use crate::deferred::Deferred;
use crate::id::CrateId;
use crate::lint::{LintFlags, LintLevel};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CrateGraph {
    pub crates: BTreeMap<CrateId, Crate>,
    pub compiler: Compiler,
}

/// The minor version of the Rust whose lints Sage has.
pub const KNOWN_RELEASE: u32 = 95;

/// What lints need to know of the workspace's rustc. Its version is in every crate's key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiler {
    /// The 95 of Rust 1.95.
    pub minor: Option<u32>,
    /// The cfgs that it expects in every crate, each in the form of `--check-cfg`. Empty if it would not tell.
    pub well_known_cfg: Deferred<Vec<String>>,
    /// The lints that it has, each with its default level. Empty if it would not tell, or is the [known release](KNOWN_RELEASE).
    pub lints: Deferred<Vec<(String, LintLevel)>>,
}

impl Compiler {
    /// Whether it may know names that Sage's tables lack.
    pub fn may_be_newer(&self) -> bool {
        self.minor.is_none_or(|minor| minor > KNOWN_RELEASE)
    }
}

/// One run of rustc. A library and the same library under `cfg(test)` are two crates.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crate {
    pub id: CrateId,
    /// As code spells it, with underscores.
    pub name: Symbol,
    pub package: String,
    pub version: String,
    /// The target's name as cargo spells it, for `--bin` and `--test`.
    pub target: String,
    pub kind: TargetKind,
    /// Whether it is compiled with `cfg(test)`.
    pub is_test: bool,
    /// Whether it needs a `main` of its own. A test does where its target says `harness = false`.
    pub is_program: bool,
    pub origin: CrateOrigin,
    pub edition: Edition,
    /// The package's folder; for a crate of std, the `library` folder. Absolute.
    pub folder: PathBuf,
    /// Absolute.
    pub root_file: PathBuf,
    /// All that rustc would be given or would imply, but for what a build script adds. Sorted.
    pub cfg: Vec<CfgOption>,
    /// Every feature that the package declares, enabled or not.
    pub declared_features: Deferred<Vec<String>>,
    /// What cargo sets for rustc (`CARGO_PKG_NAME` and the like, and its `[env]` table), but for what a build script adds.
    pub env: Deferred<BTreeMap<String, String>>,
    pub dependencies: Vec<Dependency>,
    /// Why the list of dependencies may lack some, as when cargo could not resolve them.
    pub incomplete: Option<String>,
    pub has_build_script: bool,
    /// Whether it may have a `#![feature]`: the toolchain is a nightly, or `RUSTC_BOOTSTRAP` makes it act as one.
    pub allows_features: bool,
    pub lints: LintFlags,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TargetKind {
    Library,
    ProcMacro,
    Binary,
    Test,
    Example,
    Bench,
    BuildScript,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CrateOrigin {
    /// A member of the workspace, or a lone file.
    Member,
    /// A path or path-patched dependency: editable, wherever it lies.
    Path,
    /// A registry, git or vendored crate. `content` stands for its sources: a checksum or a commit.
    Published { content: String },
    /// A crate of the standard library. `content` stands for its sources.
    Std { content: String },
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    /// The name that the dependent crate knows it by.
    pub name: Symbol,
    pub krate: CrateId,
    /// Whether paths can start with it without an `extern crate`. Of std's crates, `core` and (for a proc-macro crate)
    /// `proc_macro` are; `std` is not, since name resolution adds it unless the crate says `no_std`.
    pub in_prelude: bool,
}

impl Crate {
    /// Whether its files can change while Sage runs.
    pub fn is_editable(&self) -> bool {
        matches!(self.origin, CrateOrigin::Member | CrateOrigin::Path)
    }

    /// Whether it is compiled with `--test`, without which its `#[test]` functions are left out.
    pub fn has_harness(&self) -> bool {
        self.is_test && !self.is_program
    }

    pub fn is_std(&self) -> bool {
        matches!(self.origin, CrateOrigin::Std { .. })
    }

    /// Whether it is one of the three crates that people know as std.
    pub fn is_core_alloc_or_std(&self) -> bool {
        self.is_std() && ["core", "alloc", "std"].contains(&self.name.as_str())
    }

    pub fn dependency(&self, name: Symbol) -> Option<&Dependency> {
        self.dependencies.iter().find(|dependency| dependency.name == name)
    }
}

impl CrateGraph {
    /// The crates that can change: the editable ones, and those that depend on one.
    pub fn live_crates(&self) -> FxHashSet<CrateId> {
        self.depending_on(self.crates.values().filter(|krate| krate.is_editable()).map(|krate| krate.id))
    }

    /// These crates and all that they depend on, each after its dependencies.
    pub fn dependencies_first(&self, crates: impl IntoIterator<Item = CrateId>) -> Vec<&Crate> {
        fn visit<'a>(graph: &'a CrateGraph, id: CrateId, seen: &mut FxHashSet<CrateId>, order: &mut Vec<&'a Crate>) {
            if seen.insert(id) {
                graph[id].dependencies.iter().for_each(|dependency| visit(graph, dependency.krate, seen, order));
                order.push(&graph[id]);
            }
        }
        let (mut seen, mut order) = (FxHashSet::default(), Vec::new());
        crates.into_iter().for_each(|id| visit(self, id, &mut seen, &mut order));
        order
    }

    /// These crates, and all that depend on one of them, directly or not.
    pub fn depending_on(&self, crates: impl IntoIterator<Item = CrateId>) -> FxHashSet<CrateId> {
        let mut users = FxHashMap::<CrateId, Vec<CrateId>>::default();
        for krate in self.crates.values() {
            krate.dependencies.iter().for_each(|used| users.entry(used.krate).or_default().push(krate.id));
        }
        let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(crates));
        while let Some(krate) = pending.pop() {
            found.insert(krate);
            pending.extend(users.remove(&krate).unwrap_or_default());
        }
        found
    }
}

impl std::ops::Index<CrateId> for CrateGraph {
    type Output = Crate;

    fn index(&self, id: CrateId) -> &Crate {
        &self.crates[&id]
    }
}
