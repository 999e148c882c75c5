//! A rename as a unified diff, and its writing: every file or none.

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::{FileEdit, FileMove, Rename};

const CONTEXT_LINES: usize = 3;

impl Rename {
    /// In git's form, which `git apply` and `patch -p1` take. Its paths count from the folder of the options, or from
    /// the nearest above it that holds all the files.
    pub fn diff(&self) -> String {
        let paths = self.files.iter().map(|edit| &edit.file).chain(self.moves.iter().map(|moved| &moved.from));
        let holds_all = |folder: &&Path| paths.clone().all(|path| self.folder.join(path).starts_with(folder));
        let base = self.folder.ancestors().find(holds_all).unwrap_or(&self.folder);
        let shown = |path: &Path| self.folder.join(path).strip_prefix(base).unwrap_or(path).display().to_string();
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
                // A tab ends a name that has spaces in it.
                let end = if from.contains(' ') { "\t" } else { "" };
                let _ = writeln!(diff, "--- a/{from}{end}\n+++ b/{to}{end}");
                write_hunks(&edit.before, &edit.after(), &mut diff);
            }
        }
        diff
    }

    /// Changes every file or none. A file that is no longer as it was read is refused.
    pub fn write(&self) -> io::Result<()> {
        if let Some(reason) = &self.blocked {
            return Err(io::Error::other(format!("{reason}; no file was changed")));
        }
        let absolute = |path: &Path| self.folder.join(path);
        let staged: Vec<Staged> =
            self.files.iter().map(|edit| Staged::new(&absolute(&edit.file), edit)).collect::<io::Result<_>>()?;
        let moves: Vec<_> =
            self.moves.iter().map(|it| FileMove { from: absolute(&it.from), to: absolute(&it.to) }).collect();
        if let Some(moved) = moves.iter().find(|moved| moved.to.symlink_metadata().is_ok()) {
            return Err(about(&moved.to, io::Error::other("it exists already")));
        }
        let mut done = Vec::new();
        let result = commit(staged, &moves, &mut done);
        let stranded: Vec<String> = done.into_iter().rev().filter_map(|(from, to)| from.restore(&to).err()).collect();
        if !stranded.is_empty() {
            return Err(io::Error::other(stranded.join("; ")));
        }
        let emptied = moves.iter().map(|moved| if result.is_ok() { &moved.from } else { &moved.to });
        emptied.for_each(|file| remove_empty_folders(file));
        result
    }
}

impl FileEdit {
    /// The whole file with its edits made.
    pub fn after(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for edit in &self.edits {
            text.extend([&self.before[copied..edit.bytes().start], &edit.new]);
            copied = edit.bytes().end;
        }
        text + &self.before[copied..]
    }
}

/// A file's new text and a copy of its old one, both beside it, so that putting either in its place is one step.
struct Staged {
    file: PathBuf,
    after: TempPath,
    before: TempPath,
}

/// Where a file's former self is.
enum Former {
    Copy(TempPath),
    MovedTo(PathBuf),
}

impl Staged {
    fn new(file: &Path, edit: &FileEdit) -> io::Result<Staged> {
        let stage = || {
            let file = file.canonicalize()?;
            if fs::read(&file)? != edit.before.as_bytes() {
                return Err(io::Error::other("it has changed since it was read"));
            }
            let permissions = fs::metadata(&file)?.permissions();
            if permissions.readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            let beside = |text: &str| {
                let mut copy = NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
                copy.write_all(text.as_bytes())?;
                copy.as_file().set_permissions(permissions.clone())?;
                io::Result::Ok(copy.into_temp_path())
            };
            Ok(Staged { after: beside(&edit.after())?, before: beside(&edit.before)?, file })
        };
        stage().map_err(|error| about(&edit.file, error))
    }
}

impl Former {
    fn restore(self, file: &Path) -> Result<(), String> {
        let place = match self {
            Former::Copy(mut copy) => {
                copy.disable_cleanup(true);
                copy.to_path_buf()
            }
            Former::MovedTo(place) => place,
        };
        let stranded = |error| format!("{} could not be put back from {}: {error}", file.display(), place.display());
        fs::rename(&place, file).map_err(stranded)
    }
}

fn commit(staged: Vec<Staged>, moves: &[FileMove], done: &mut Vec<(Former, PathBuf)>) -> io::Result<()> {
    for Staged { file, after, before } in staged {
        after.persist(&file).map_err(|error| about(&file, error.error))?;
        done.push((Former::Copy(before), file));
    }
    for FileMove { from, to } in moves {
        let folder = to.parent().unwrap_or(to);
        fs::create_dir_all(folder).and_then(|()| fs::rename(from, to)).map_err(|error| about(from, error))?;
        done.push((Former::MovedTo(to.clone()), from.clone()));
    }
    done.clear();
    Ok(())
}

fn remove_empty_folders(file: &Path) {
    for folder in file.ancestors().skip(1) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
}

fn about(file: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}; no file was changed", file.display()))
}

/// A rename adds and removes no line, so the two texts are compared line by line.
fn write_hunks(before: &str, after: &str, diff: &mut String) {
    let lines: Vec<(&str, &str)> = before.split_inclusive('\n').zip(after.split_inclusive('\n')).collect();
    let changed: Vec<usize> = (0..lines.len()).filter(|line| lines[*line].0 != lines[*line].1).collect();
    for hunk in changed.chunk_by(|first, second| second - first <= 2 * CONTEXT_LINES + 1) {
        let start = hunk[0].saturating_sub(CONTEXT_LINES);
        let end = lines.len().min(hunk[hunk.len() - 1] + CONTEXT_LINES + 1);
        let _ = writeln!(diff, "@@ -{0},{1} +{0},{1} @@", start + 1, end - start);
        let mut write = |sign: char, line: &str| {
            let end = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
            let _ = write!(diff, "{sign}{line}{end}");
        };
        for run in lines[start..end].chunk_by(|first, second| (first.0 == first.1) == (second.0 == second.1)) {
            if run[0].0 == run[0].1 {
                run.iter().for_each(|(line, _)| write(' ', line));
            } else {
                run.iter().for_each(|(line, _)| write('-', line));
                run.iter().for_each(|(_, line)| write('+', line));
            }
        }
    }
}
