//! The files that a search of the workspace covers, and the crates in which each is read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, CrateGraph};
use sage_ir::id::CrateId;
use sage_ir::span::ParseSource;
use sage_resolve::{Db, SourceFile, file_defs, source_text};
use sage_workspace::files::{PackageFiles, has_manifest};
use sage_workspace::{Workspace, read_source};

use crate::names::crates::may_load_from_elsewhere;

#[derive(Clone, Default)]
pub(crate) struct Corpus {
    /// The editable crates that can see what is sought.
    pub crates: Vec<CrateId>,
    /// The Rust files in their packages' folders, whether or not a module loads them.
    pub files: BTreeSet<PathBuf>,
    /// Packages below the workspace's root that are no part of it, and may depend on it by path.
    pub outsiders: Vec<Outsider>,
}

#[derive(Clone)]
pub(crate) struct Outsider {
    pub folder: PathBuf,
    pub files: BTreeSet<PathBuf>,
}

impl Corpus {
    /// What can name an item of this crate; with `is_public` off, only its own package can.
    pub fn around(workspace: &Workspace, home: CrateId, is_public: bool) -> Corpus {
        let graph = &**workspace.graph();
        let package = &graph[home].folder;
        let mut users = dependents(graph, |krate| krate.folder == *package);
        users.retain(|krate| is_public || graph[*krate].folder == *package);
        let crates = searched_crates(workspace).into_iter().filter(|id| users.contains(id)).collect();
        Corpus::of(workspace, crates, is_public && graph[home].is_editable())
    }

    pub fn of_workspace(workspace: &Workspace) -> Corpus {
        Corpus::of(workspace, searched_crates(workspace), true)
    }

    fn of(workspace: &Workspace, crates: Vec<CrateId>, with_outsiders: bool) -> Corpus {
        let graph = &**workspace.graph();
        let folders: BTreeSet<&Path> = crates.iter().map(|krate| graph[*krate].folder.as_path()).collect();
        let mut found = PackageFiles::default();
        folders.iter().filter(|folder| has_manifest(folder)).for_each(|folder| found.add(folder));
        let PackageFiles { mut files, inner_packages: packages } = found;
        files.extend(crates.iter().map(|krate| graph[*krate].root_file.clone()));
        let is_shared = with_outsiders && has_manifest(workspace.root());
        let outsiders = if is_shared { outsiders(workspace, &folders, packages) } else { Vec::new() };
        Corpus { crates, files, outsiders }
    }

    /// The crates in which a file is read: the likeliest that holds it, and those that are rooted beside that one.
    pub fn holders(&self, db: &dyn Db, workspace: &Workspace, file: SourceFile) -> Vec<CrateId> {
        let (graph, path) = (db.graph(), file.path(db));
        let mut candidates = workspace.candidates(path);
        candidates.retain(|krate| self.crates.contains(krate));
        let holds = |krate: &CrateId| !file_defs(db, *krate, file).is_empty();
        let Some(first) = candidates.iter().find(|krate| may_hold(db, &graph[**krate], path) && holds(krate)) else {
            return Vec::new();
        };
        let root = &graph[*first].root_file;
        let is_beside = |other: &Path| other == root || root != path && other.parent() == root.parent();
        candidates.iter().copied().filter(|krate| is_beside(&graph[*krate].root_file) && holds(krate)).collect()
    }
}

/// Collecting a crate only to learn that it lacks the file is most of the cost where there are many test targets.
pub(crate) fn may_hold(db: &dyn Db, krate: &Crate, path: &Path) -> bool {
    krate.root_file.parent().is_some_and(|folder| path.starts_with(folder))
        || !path.starts_with(&krate.folder)
        || may_load_from_elsewhere(source_text(db, ParseSource::File(db.file(&krate.root_file))))
}

/// Every target of every member, and the path dependencies.
pub(crate) fn searched_crates(workspace: &Workspace) -> Vec<CrateId> {
    let graph = workspace.graph();
    let mut crates = workspace.member_crates().to_vec();
    let mut roots: FxHashSet<&Path> = crates.iter().map(|krate| graph[*krate].root_file.as_path()).collect();
    let others = graph.crates.values().filter(|krate| krate.is_editable() && roots.insert(&krate.root_file));
    crates.extend(others.map(|krate| krate.id));
    crates
}

/// The crates that are picked, and all that depend on one of them.
pub(crate) fn dependents(graph: &CrateGraph, is_picked: impl Fn(&Crate) -> bool) -> FxHashSet<CrateId> {
    graph.depending_on(graph.crates.values().filter(|it| is_picked(it)).map(|it| it.id))
}

fn outsiders(workspace: &Workspace, walked: &BTreeSet<&Path>, mut packages: Vec<PathBuf>) -> Vec<Outsider> {
    let known: FxHashSet<&Path> = workspace.graph().crates.values().map(|krate| krate.folder.as_path()).collect();
    if !walked.contains(workspace.root()) {
        packages.extend(PackageFiles::of(workspace.root()).inner_packages);
    }
    let names: FxHashSet<&str> = (workspace.graph().crates.values())
        .filter(|krate| walked.contains(krate.folder.as_path()))
        .map(|krate| krate.package.as_str())
        .collect();
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(folder) = packages.pop() {
        if walked.contains(folder.as_path()) || !seen.insert(folder.clone()) {
            continue;
        }
        let PackageFiles { files, inner_packages } = PackageFiles::of(&folder);
        packages.extend(inner_packages);
        let manifest = read_source(&folder.join("Cargo.toml")).unwrap_or_default();
        let depends = manifest.contains("path") && names.iter().any(|name| manifest.contains(name));
        if depends && !known.contains(folder.as_path()) {
            found.push(Outsider { folder, files });
        }
    }
    found.sort_by(|first, second| first.folder.cmp(&second.folder));
    found
}
