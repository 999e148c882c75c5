//! The lay of the land: the packages of a workspace, or the modules in a folder.
//!
//! It rests on files and their written items alone. So it builds nothing, and covers inactive code too.

mod modules;
mod packages;

use std::path::{Path, PathBuf};

use sage_ir::graph::{Crate, TargetKind};
use sage_workspace::files::{is_file, is_folder};
use serde::Serialize;

use crate::Session;
use crate::answer::{Answer, Miss, Outcome, distinct_by};
use crate::context::{Context, known_path};
use crate::location::lossy;
use crate::target::nearest;
use crate::written::files::files_along;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Map {
    /// The largest first.
    pub packages: Vec<MapPackage>,
    /// Each is followed by the modules directly inside it. There are none for a whole workspace of several packages.
    pub modules: Vec<MapModule>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MapPackage {
    pub name: String,
    #[serde(serialize_with = "lossy")]
    pub folder: PathBuf,
    /// Of all its Rust files.
    pub lines: usize,
    /// The first sentence of its manifest's description, or else of its docs.
    pub summary: String,
    /// Such as `lib shop`, `bin till` and `3 tests`.
    pub targets: Vec<String>,
    /// The members of the workspace that its library and its programs depend on.
    pub members: Vec<String>,
    /// Their other dependencies.
    pub dependencies: Vec<String>,
    /// Those at the top of its library or its program, the largest first.
    pub modules: Vec<ModuleSize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ModuleSize {
    pub name: String,
    pub lines: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MapModule {
    /// As its place in its package suggests.
    pub path: String,
    /// A folder, where no file stands for it.
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// Whether it is listed as a part of the module before it.
    pub is_inner: bool,
    /// With those of the modules below it.
    pub lines: usize,
    pub files: usize,
    /// The first sentence of its docs.
    pub summary: String,
    /// The names of its types, traits, functions and macros: the public ones first, and then by the lines that they take.
    pub items: Vec<String>,
}

impl Session {
    /// The workspace's packages; or what is in a folder, a file, a crate or a module. The answer has one result.
    pub fn map(&self, place: Option<&Path>) -> Answer<Map> {
        self.answer(|context| Ok(vec![map(context, place)?]))
    }
}

fn map(context: Context<'_>, place: Option<&Path>) -> Outcome<Map> {
    let path = match place {
        Some(place) => find(context, place)?,
        None => context.workspace.root().to_owned(),
    };
    let mut inside: Vec<&Crate> = context.members().collect();
    inside.retain(|krate| place.is_none() || krate.folder.starts_with(&path));
    let folders = distinct_by(inside.iter().map(|krate| krate.folder.as_path()).collect(), |folder| *folder);
    let mut packages = context.on_all_cores(&folders, |context, folder| packages::describe(context, folder))?;
    packages.sort_by_key(|package| std::cmp::Reverse(package.lines));
    // A package's folder may hold other members.
    let only = folders.iter().find(|folder| folders.len() == 1 || place.is_some() && **folder == path);
    let modules = match only {
        None if folders.is_empty() => modules::at(context, &path)?,
        None => Vec::new(),
        Some(folder) => {
            let tops = main_crates(context, folder).into_iter().map(|krate| modules::at(context, &krate.root_file));
            tops.collect::<Outcome<Vec<_>>>()?.concat()
        }
    };
    Ok(Map { packages, modules })
}

/// The folder or the file that a path on disk, a package's name or a module's path stands for.
fn find(context: Context<'_>, place: &Path) -> Outcome<PathBuf> {
    let on_disk = known_path(context.workspace, &context.folder.join(place));
    if is_folder(&on_disk) || is_file(&on_disk) && on_disk.extension() == Some("rs".as_ref()) {
        return Ok(on_disk);
    }
    let name = place.to_string_lossy();
    if let Some(member) = context.members().find(|it| it.package == name) {
        return Ok(member.folder.clone());
    }
    let segments: Vec<String> = name.replace('-', "_").split("::").map(str::to_owned).collect();
    let roots = distinct_by(context.members().map(|krate| krate.name.to_string()).collect(), String::clone);
    let below_roots = roots.iter().map(|root| {
        [std::slice::from_ref(root), segments.strip_prefix(&["crate".to_owned()]).unwrap_or(&segments)].concat()
    });
    let file = [segments.clone()]
        .into_iter()
        .chain(below_roots)
        .find_map(|segments| files_along(context, &segments).into_iter().find(|(_, taken)| *taken == segments.len()));
    file.map(|(file, _)| file.path(context.db).to_owned()).ok_or_else(|| {
        let near = nearest(&name, context.members().map(|krate| krate.package.as_str())).into_iter().map(str::to_owned);
        Miss::unknown(format!("`{name}` is no folder, Rust file, package or module whose file has its name"))
            .with_candidates(near.collect())
    })
}

/// A package's library, and then its programs. For one that has neither, its other targets.
fn main_crates<'db>(context: Context<'db>, folder: &Path) -> Vec<&'db Crate> {
    let mut crates: Vec<&Crate> = context.members().filter(|krate| krate.folder == folder).collect();
    if crates.iter().any(|krate| krate.kind <= TargetKind::Binary) {
        crates.retain(|krate| krate.kind <= TargetKind::Binary);
    }
    crates.sort_by_key(|krate| (krate.kind, &krate.root_file, krate.is_test));
    distinct_by(crates, |krate| &krate.root_file)
}
