//! The files of a git revision that differ from the work tree's.
//!
//! Only plumbing commands are run: `git diff` and `git status` would write to git's index.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::locate::canonical;
use crate::process::{self, Limits, printable};
use crate::workspace::Workspace;

/// Only a partial clone that must fetch takes more than a moment.
const LIMITS: Limits = Limits::seconds(180);

/// A revision of the repository around a folder.
pub struct Revision<'a> {
    workspace: &'a Workspace,
    top: PathBuf,
    tree: String,
}

/// A file that may differ. One that was only touched is among these too.
pub struct EarlierFile {
    /// Absolute.
    pub path: PathBuf,
    /// None if the revision has no such file, or has a link or a submodule there.
    pub bytes: Option<Vec<u8>>,
    pub is_tracked: bool,
}

impl Revision<'_> {
    pub fn find<'a>(workspace: &'a Workspace, name: &str) -> Result<Revision<'a>, String> {
        let folder = workspace.root();
        let top = run(workspace, folder, &["rev-parse", "--show-toplevel"])
            .map_err(|cause| format!("{} is in no git work tree: {cause}", folder.display()))?;
        let top = canonical(&path_of(top.strip_suffix(b"\n").unwrap_or(&top)));
        let verify = ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{tree}}")];
        let tree = run(workspace, &top, &verify)
            .map_err(|_| format!("`{}` is no revision of the repository at {}", printable(name), top.display()))?;
        Ok(Revision { tree: String::from_utf8_lossy(&tree).trim().to_owned(), top, workspace })
    }

    /// Untracked files count, and ignored ones do not. `unsaved` are taken to differ whatever the disk has.
    pub fn differing_files(&self, unsaved: &[PathBuf]) -> Result<Vec<EarlierFile>, String> {
        let run = |arguments: &[&str]| run(self.workspace, &self.top, arguments);
        let untracked = run(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        let mut files = BTreeMap::<PathBuf, Option<Option<String>>>::new();
        files.extend(fields(&untracked).map(|name| (path_of(name), None)));
        // Each is `:old-mode new-mode old-id new-id status`, and then its name.
        let changed = run(&["diff-index", "--raw", "--no-renames", "-z", &self.tree, "--"])?;
        let mut changed = fields(&changed);
        while let (Some(record), Some(name)) = (changed.next(), changed.next()) {
            files.insert(path_of(name), Some(blob_in(record)));
        }
        for name in unsaved.iter().filter_map(|path| path.strip_prefix(&self.top).ok()) {
            // `mode type id`, a tab and the name.
            let record = run(&["ls-tree", &self.tree, "--", &name.to_string_lossy()])?;
            files.insert(name.to_owned(), Some(blob_in(&record)));
        }
        let ids: Vec<&str> = files.values().flatten().flatten().map(String::as_str).collect();
        let mut blobs = self.blobs(&ids)?.into_iter();
        let file = |(name, blob): (&PathBuf, &Option<Option<String>>)| EarlierFile {
            path: self.top.join(name),
            bytes: blob.iter().flatten().next().and_then(|_| blobs.next()),
            is_tracked: blob.is_some(),
        };
        Ok(files.iter().map(file).collect())
    }

    /// Each comes after a line `id type size`, and before a line end.
    fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>, String> {
        let mut command = git(self.workspace, &self.top, &["cat-file", "--batch"]);
        let output = process::run_on(&ids.join("\n"), &mut command, LIMITS).into_bytes()?;
        let mut rest = &output[..];
        let mut next = || {
            let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            let (blob, after) =
                after.split_at_checked(str::from_utf8(header).ok()?.split_whitespace().nth(2)?.parse().ok()?)?;
            rest = after.get(1..)?;
            Some(blob.to_vec())
        };
        ids.iter().map(|id| next().ok_or_else(|| format!("git does not have the object {id}"))).collect()
    }
}

/// The id in a record that starts with the mode of a regular file.
fn blob_in(record: &[u8]) -> Option<String> {
    let record = String::from_utf8_lossy(record);
    record.trim_start_matches(':').starts_with("100").then(|| record.split_whitespace().nth(2).map(str::to_owned))?
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

fn path_of(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

fn run(workspace: &Workspace, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
    process::run(&mut git(workspace, folder, arguments), LIMITS).into_bytes()
}

fn git(workspace: &Workspace, folder: &Path, arguments: &[&str]) -> Command {
    let mut command = workspace.environment().command("git", folder);
    command
        .arg("--literal-pathspecs")
        .args(arguments)
        .envs(workspace.options.offline.then_some(("GIT_NO_LAZY_FETCH", "1")));
    command
}
