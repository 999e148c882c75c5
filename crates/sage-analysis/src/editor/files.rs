//! What a server needs to know of a file as a whole: whose it is, and how rustfmt would lay it out.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_resolve::locate;
use sage_workspace::{Workspace, find_manifest};

use crate::Session;
use crate::answer::{Answer, Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::context::known_path;
use crate::lines::Lines;

/// New text for some bytes of the file that was asked about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replacement {
    pub bytes: Range<u32>,
    pub text: String,
}

impl Session {
    /// Whether this is the session to ask about a file or a folder: it lies in one of the workspace's packages, in a
    /// dependency or in std. A worktree below the root is another workspace.
    pub fn holds(&self, path: &Path) -> bool {
        holds(self, path)
    }

    /// The folders of std and of the published packages, each with a short name that no other has.
    pub fn dependency_folders(&self) -> Vec<(String, PathBuf)> {
        dependency_folders(&self.workspace())
    }

    /// What the workspace's rustfmt changes in a file, in order.
    pub fn format(&self, file: &Path) -> Answer<Replacement> {
        self.answer(|context| format(context, file))
    }
}

fn holds(session: &Session, path: &Path) -> bool {
    let workspace = session.workspace();
    let path = known_path(&workspace, &session.folder().join(path));
    if workspace.std_sources().is_ok_and(|library| path.starts_with(library)) {
        return true;
    }
    if let Some(folder) = find_manifest(&path).as_deref().and_then(Path::parent) {
        return !session.is_lone && (workspace.root() == folder || workspace.package_folder(folder) == Some(folder));
    }
    // A lone file, one of its modules, or what a build script wrote.
    let includes = session.run(|context| {
        let (file, krate) = (context.file(&path).ok()?, *context.crates_near(&path).first()?);
        Some(krate.root_file == path || !locate(context.db, krate.id, file, 0).is_empty())
    });
    includes == Ok(Some(true))
}

fn format(context: Context<'_>, file: &Path) -> Outcome<Vec<Replacement>> {
    let file = context.file(file)?;
    let (path, text) = (file.path(context.db), Lines::of(context.db, file).text);
    let edition = context.crates_near(path).first().map(|krate| krate.edition);
    let mut formatted = context.workspace.rustfmt(path, edition, text).map_err(Miss::unknown)?;
    // rustfmt keeps a file's line ends, but not those of its standard input.
    if text.contains("\r\n") && !formatted.contains("\r\n") {
        formatted = formatted.replace('\n', "\r\n");
    }
    Ok(replacements(text, &formatted))
}

fn dependency_folders(workspace: &Workspace) -> Vec<(String, PathBuf)> {
    let published = workspace.graph().crates.values().filter(|krate| !krate.is_editable() && !krate.is_std());
    let packages = distinct_by(published.collect(), |krate| krate.folder.as_os_str());
    let names = short_names(&Vec::from_iter(packages.iter().map(|krate| (&*krate.package, &*krate.version))));
    let mut folders = Vec::from_iter(workspace.std_sources().map(|library| ("std".to_owned(), library.to_owned())));
    folders.extend(names.into_iter().zip(packages.iter().map(|krate| krate.folder.clone())));
    distinct_by(folders, |(name, _)| name.clone())
}

/// Each package's name, with its version where another package has the same name.
fn short_names(packages: &[(&str, &str)]) -> Vec<String> {
    let mut counts = FxHashMap::<&str, usize>::default();
    for &(name, _) in packages {
        *counts.entry(name).or_default() += 1;
    }
    let short_name = |&(name, version): &(&str, &str)| {
        if counts[name] > 1 { format!("{name}-{version}") } else { name.to_owned() }
    };
    packages.iter().map(short_name).collect()
}

/// By whole lines, so that the editor's cursor and marks stay where nothing changed.
fn replacements(before: &str, after: &str) -> Vec<Replacement> {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut starts = vec![0];
    old.iter().for_each(|line| starts.push(starts[starts.len() - 1] + line.len() as u32));
    let operations = similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new);
    let changes =
        operations.iter().map(similar::DiffOp::as_tag_tuple).filter(|(tag, ..)| *tag != similar::DiffTag::Equal);
    changes
        .map(|(_, from, to)| Replacement { bytes: starts[from.start]..starts[from.end], text: new[to].concat() })
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_namesakes_get_their_versions() {
        let names = super::short_names(&[("syn", "1.0.9"), ("quote", "1.0.2"), ("syn", "2.0.3")]);
        assert_eq!(names, ["syn-1.0.9", "quote", "syn-2.0.3"]);
    }
}
