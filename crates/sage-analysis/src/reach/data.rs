//! From a changed file that is no module to the tests that it may matter to.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::Path;

use sage_workspace::files::rust_files;
use sage_workspace::readers::{builds_reading, is_read_by_cargo};

use super::goals::Goals;
use crate::context::Context;
use crate::lines::Lines;

/// Each package's folder with the text of one of its Rust files.
type Sources<'db> = Vec<(&'db Path, &'db str)>;

pub(super) fn add_files(context: Context<'_>, paths: &[&Path], goals: &mut Goals) {
    let (workspace, sources) = (context.workspace, LazyCell::new(|| sources(context)));
    for &path in paths {
        let (root, package) = (workspace.root(), workspace.package_folder(path));
        let shown = context.shown(path);
        if is_read_by_cargo(workspace, path) {
            let is_shared = package.is_none_or(|package| package == root);
            let reason = format!("{} has changed, and how the code is built may have changed", shown.display());
            goals.widen(context.db, |it| it.is_editable() && (is_shared || Some(&*it.folder) == package), reason);
            continue;
        }
        let mut readers = naming(&sources, path, package);
        // A script that declares no inputs is said to read all of its own package.
        readers.extend(builds_reading(workspace, path).into_iter().filter(|folder| Some(*folder) != package));
        let is_aside = is_aside(path, root, package);
        if !is_aside {
            readers.extend(package);
        }
        let is_shared = !is_aside && package.is_none() && workspace.is_near(path);
        if is_shared || !readers.is_empty() {
            let reason = format!("{} has changed, and any test may read it", shown.display());
            goals.widen(context.db, |it| it.is_editable() && (is_shared || readers.contains(&*it.folder)), reason);
        }
    }
}

/// Files for people and for git, which tests seldom read.
fn is_aside(path: &Path, root: &Path, package: Option<&Path>) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_for_git = |rest: &Path| rest.iter().any(|part| part.as_encoded_bytes().starts_with(b".git"));
    path.parent() == Some(package.unwrap_or(root)) && (name.ends_with(".md") || name.starts_with("LICENSE"))
        || path.strip_prefix(root).is_ok_and(is_for_git)
}

/// The packages that spell the file's name. From another package, a path to it has a slash before that.
fn naming<'db>(sources: &Sources<'db>, path: &Path, package: Option<&Path>) -> BTreeSet<&'db Path> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (from_afar, is_readme) = (format!("/{name}"), name.to_uppercase().starts_with("README"));
    let spells = |(folder, text): &&(&Path, &str)| {
        let spelling = if package.is_none_or(|package| package == *folder) { &*name } else { &*from_afar };
        text.contains(spelling) || is_readme && text.contains("CARGO_PKG_README")
    };
    sources.iter().filter(spells).map(|(folder, _)| *folder).collect()
}

fn sources(context: Context<'_>) -> Sources<'_> {
    let folders: BTreeSet<&Path> = context.crates().filter(|it| it.is_editable()).map(|it| &*it.folder).collect();
    let text = move |file: &Path| Lines::of(context.db, context.db.file(file)).text;
    folders
        .into_iter()
        .flat_map(|folder| rust_files(folder).into_iter().map(move |file| (folder, text(&file))))
        .collect()
}
