//! Changes to files, as answers give them: as edits, as a unified diff, and written all or none.

use std::fmt::Write as _;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use sage_resolve::FileRange;
use sage_workspace::files::{Step, recover, rewrite_all};
use serde::Serialize;
use similar::TextDiff;

use super::revision::Revision;
use crate::context::Context;
use crate::location::lossy;
use crate::traced::TracedText;
use crate::{Location, Session};

/// A change that has been worked out and not yet written. Its paths are given as those of a [`Location`] are.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Patch {
    /// By their names before any move.
    pub files: Vec<FileEdit>,
    pub moves: Vec<FileMove>,
    pub new_files: Vec<WholeFile>,
    pub removed_files: Vec<WholeFile>,
    #[serde(skip)]
    pub(crate) folders: Folders,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Folders {
    /// What the paths count from.
    base: PathBuf,
    /// The workspace's root.
    root: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileEdit {
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// In order, and none overlaps another.
    pub edits: Vec<Edit>,
    #[serde(skip)]
    before: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edit {
    #[serde(flatten)]
    pub location: Location,
    /// What stands there now. Empty for an insertion.
    pub old: String,
    pub new: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileMove {
    #[serde(serialize_with = "lossy")]
    pub from: PathBuf,
    #[serde(serialize_with = "lossy")]
    pub to: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct WholeFile {
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    pub text: String,
}

impl Session {
    /// Undoes a write that was cut short, as by `kill -9`, and says so if there was one. Call it, and then
    /// [`Session::refresh`], before working out a change that is to be written.
    pub fn recover(&self) -> io::Result<Option<String>> {
        recover(&self.root())
    }
}

impl Patch {
    /// `context` sees the files as they are on disk.
    pub(super) fn of(context: Context<'_>, revision: &Revision) -> Patch {
        let folders = Folders { base: context.folder.to_owned(), root: context.workspace.root().to_owned() };
        let mut patch = Patch { folders, ..Patch::default() };
        for (path, after) in &revision.files {
            let file = context.shown(path);
            match (context.db.file(path).text(context.db).as_ref().ok(), after) {
                (Some(before), Some(after)) if before != after.as_str() => {
                    patch.files.push(FileEdit {
                        file,
                        edits: edits(context, path, before, after),
                        before: before.clone(),
                    });
                }
                (Some(before), None) => patch.removed_files.push(WholeFile { file, text: before.clone() }),
                (None, Some(after)) => patch.new_files.push(WholeFile { file, text: after.as_str().to_owned() }),
                _ => {}
            }
        }
        let moved = |(from, to): (&PathBuf, &PathBuf)| FileMove { from: context.shown(from), to: context.shown(to) };
        patch.moves = revision.moves.iter().map(moved).collect();
        patch
    }

    pub fn is_empty(&self) -> bool {
        self.paths().next().is_none()
    }

    /// How many files it changes, moves, makes or removes.
    pub fn file_count(&self) -> usize {
        self.paths().collect::<std::collections::BTreeSet<_>>().len()
    }

    /// In git's form, which `git apply` and `patch -p1` take. Its paths count from the folder of the options, or from
    /// the nearest above it that holds all the files.
    pub fn diff(&self) -> String {
        let folder = &self.folders.base;
        let holds_all = |base: &&Path| self.paths().all(|path| folder.join(path).starts_with(base));
        let base = folder.ancestors().find(holds_all).unwrap_or(folder);
        let shown = |path: &Path| folder.join(path).strip_prefix(base).unwrap_or(path).display().to_string();
        let mut diff = String::new();
        let unedited = self.moves.iter().filter(|moved| self.files.iter().all(|edit| edit.file != moved.from));
        let edited = self.files.iter().map(|edit| (&edit.file, Some(edit)));
        for (file, edit) in edited.chain(unedited.map(|moved| (&moved.from, None))) {
            let moved = self.moves.iter().find(|moved| moved.from == *file);
            let (from, to) = (shown(file), shown(moved.map_or(file, |moved| &moved.to)));
            let _ = writeln!(diff, "diff --git a/{from} b/{to}");
            if moved.is_some() {
                let _ = writeln!(diff, "rename from {from}\nrename to {to}");
            }
            if let Some(edit) = edit {
                write_hunks((&format!("a/{from}"), &edit.before), (&format!("b/{to}"), &edit.after()), &mut diff);
            }
        }
        for WholeFile { file, text } in &self.new_files {
            let _ = writeln!(diff, "diff --git a/{0} b/{0}\nnew file mode 100644", shown(file));
            write_hunks(("/dev/null", ""), (&format!("b/{}", shown(file)), text), &mut diff);
        }
        for WholeFile { file, text } in &self.removed_files {
            let _ = writeln!(diff, "diff --git a/{0} b/{0}\ndeleted file mode 100644", shown(file));
            write_hunks((&format!("a/{}", shown(file)), text), ("/dev/null", ""), &mut diff);
        }
        diff
    }

    /// Changes every file or none. A file that is no longer as it was read is refused.
    pub fn write(&self) -> io::Result<()> {
        let absolute = |file: &Path| self.folders.base.join(file).into_os_string();
        let write = |file: &Path, before, after| Step::Write { file: absolute(file), before, after };
        let mut steps = Vec::from_iter(self.new_files.iter().map(|it| write(&it.file, None, Some(it.text.clone()))));
        steps.extend(self.files.iter().map(|it| write(&it.file, Some(it.before.clone()), Some(it.after()))));
        steps.extend(self.moves.iter().map(|it| Step::Move { from: absolute(&it.from), to: absolute(&it.to) }));
        steps.extend(self.removed_files.iter().map(|it| write(&it.file, Some(it.text.clone()), None)));
        if steps.is_empty() { Ok(()) } else { rewrite_all(&self.folders.root, steps) }
    }

    /// Refuses with the reason, if there is one.
    pub(crate) fn write_unless(&self, blocked: Option<&str>) -> io::Result<()> {
        match blocked {
            Some(reason) => Err(io::Error::other(format!("{reason}; no file was changed"))),
            None => self.write(),
        }
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let whole = self.new_files.iter().chain(&self.removed_files).map(|it| &it.file);
        self.files.iter().map(|edit| &edit.file).chain(self.moves.iter().map(|moved| &moved.from)).chain(whole)
    }
}

impl FileEdit {
    /// The whole file with its edits made.
    pub fn after(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for Edit { location, new, .. } in &self.edits {
            text.extend([&self.before[copied..location.bytes.start as usize], new]);
            copied = location.bytes.end as usize;
        }
        text + &self.before[copied..]
    }
}

fn edits(context: Context<'_>, path: &Path, before: &str, after: &TracedText) -> Vec<Edit> {
    let edit = |(Range { start, end }, new): (Range<u32>, &str)| Edit {
        location: context.location(FileRange { file: context.db.file(path), start, end }),
        old: before[start as usize..end as usize].to_owned(),
        new: new.to_owned(),
    };
    replacements(path, before, after).into_iter().map(edit).collect()
}

/// What lies between the pieces that have stayed in the file and in their order: the old bytes, and the new text.
pub(crate) fn replacements<'a>(path: &Path, before: &str, after: &'a TracedText) -> Vec<(Range<u32>, &'a str)> {
    let (mut found, mut old, mut new) = (Vec::new(), 0, 0);
    let own = after.pieces().iter().filter(|piece| piece.is_verbatim && *piece.origin.file == *path);
    let end = (before.len() as u32..before.len() as u32, after.end()..after.end());
    for (source, copy) in own.map(|piece| (piece.source(), piece.range.clone())).chain([end]) {
        if source.start < old {
            continue;
        }
        if before[old as usize..source.start as usize] != *after.slice(new..copy.start) {
            found.push((old..source.start, after.slice(new..copy.start)));
        }
        (old, new) = (source.end, copy.end);
    }
    found
}

/// Each side is a name and a text.
fn write_hunks((from, before): (&str, &str), (to, after): (&str, &str), diff: &mut String) {
    // A tab ends a name that has spaces in it.
    let [from, to] = [from, to].map(|name| if name.contains(' ') { format!("{name}\t") } else { name.to_owned() });
    // To git, a lone carriage return ends no line.
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let lines = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
    let _ = write!(diff, "{}", lines.unified_diff().header(&from, &to));
}
