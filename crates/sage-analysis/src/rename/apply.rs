//! A rename as a unified diff, and its writing: every file or none.

use std::fmt::Write as _;
use std::io;
use std::path::Path;

use sage_workspace::files::{Rewrite, rewrite_all};

use super::{FileEdit, Rename};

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
        let rewrites =
            self.files.iter().map(|edit| Rewrite { file: &edit.file, before: &edit.before, after: edit.after() });
        let moves: Vec<(&Path, &Path)> = self.moves.iter().map(|moved| (&*moved.from, &*moved.to)).collect();
        rewrite_all(&self.folder, &rewrites.collect::<Vec<_>>(), &moves)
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
