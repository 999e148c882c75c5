//! Changes, makes, removes and moves several files: all of them or none.
//!
//! The steps are first written to a journal in the workspace's root, with each file's old text. If the process dies, the
//! next one that writes finds the journal and takes back what was done. The cache is no place for it, since that may be
//! cleared at any time.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::Path;

use serde::{Deserialize, Serialize};

const JOURNAL: &str = ".sage-journal";
/// Beside the one file that is being replaced.
const TEMPORARY: &str = ".sage-temporary";

/// Its paths are absolute.
#[derive(Serialize, Deserialize)]
pub enum Step {
    /// From the text that the file must still have to the one that it is to have. With none, there is no such file.
    Write {
        file: OsString,
        before: Option<String>,
        after: Option<String>,
    },
    Move {
        from: OsString,
        to: OsString,
    },
}

#[derive(Serialize, Deserialize)]
struct Journal {
    /// Of the journal's own file. One that came with a clone or a copy has another, and may name any file at all.
    identity: u64,
    steps: Vec<Step>,
}

/// Takes the steps in order. A file that is read-only, or no longer as it was read, is refused.
pub fn rewrite_all(root: &Path, mut steps: Vec<Step>) -> io::Result<()> {
    let _lock = lock(root);
    recover_locked(root)?;
    let (path, unchanged) = (root.join(JOURNAL), |error| explained(error, "no file was changed"));
    steps.iter_mut().try_for_each(Step::prepare).map_err(unchanged)?;
    let journal = Journal::write(&path, steps).map_err(|error| {
        _ = fs::remove_file(&path);
        unchanged(about(&path, error))
    })?;
    let outcome = journal.steps.iter().try_for_each(Step::take);
    if outcome.is_err() {
        journal.undo().map_err(|error| explained(error, "the next command that writes will try to undo the rest"))?;
    }
    fs::remove_file(&path)?;
    outcome.map_err(unchanged)
}

/// Takes back a change that was cut short. Gives a line for the user if there was one.
pub fn recover(root: &Path) -> io::Result<Option<String>> {
    let _lock = lock(root);
    recover_locked(root)
}

fn recover_locked(root: &Path) -> io::Result<Option<String>> {
    let path = root.join(JOURNAL);
    let Ok(metadata) = path.symlink_metadata() else { return Ok(None) };
    let mut note = None;
    // One that cannot be decoded was itself cut short, before the first step.
    let bytes = if metadata.is_file() { fs::read(&path).map_err(|error| about(&path, error))? } else { Vec::new() };
    if let Ok(journal) = postcard::from_bytes::<Journal>(&bytes) {
        if journal.identity != identity(&metadata) {
            let message = format!("{} was left by an edit in another folder: remove it", path.display());
            return Err(io::Error::other(message));
        }
        if journal.steps.iter().any(Step::is_pending) {
            journal.undo()?;
            note = Some("an edit that was cut short has been undone, but for files that were edited since".to_owned());
        }
        journal.steps.iter().for_each(Step::tidy);
    }
    fs::remove_file(&path)?;
    Ok(note)
}

/// Writers take turns. Where a folder cannot be locked, each still refuses a file that another has changed.
fn lock(root: &Path) -> Option<File> {
    File::open(root).ok().filter(|folder| folder.lock().is_ok())
}

impl Journal {
    fn write(path: &Path, steps: Vec<Step>) -> io::Result<Journal> {
        let mut file = private_file(path)?;
        let journal = Journal { identity: identity(&file.metadata()?), steps };
        file.write_all(&postcard::to_stdvec(&journal).map_err(io::Error::other)?)?;
        Ok(journal)
    }

    fn undo(&self) -> io::Result<()> {
        self.steps.iter().rev().try_for_each(Step::undo)
    }
}

impl Step {
    /// Follows links, so that the file behind one is changed and the link stays.
    fn prepare(&mut self) -> io::Result<()> {
        let refusal = |file: &OsString, reason| Err(about(file.as_ref(), io::Error::other(reason)));
        match self {
            Step::Move { to: file, .. } | Step::Write { file, before: None, .. } if is_there(file) => {
                refusal(file, "it exists already")
            }
            Step::Write { file, before: before @ Some(_), after } => {
                if !has_text(file, before) {
                    return refusal(file, "it has changed since it was read");
                }
                if fs::metadata(&*file)?.permissions().readonly() {
                    return refusal(file, "it is read-only");
                }
                if after.is_some() {
                    *file = fs::canonicalize(&*file)?.into();
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn take(&self) -> io::Result<()> {
        match self {
            Step::Write { file, after, .. } => put(file.as_ref(), after.as_deref()),
            Step::Move { from, to } => shift(from.as_ref(), to.as_ref()),
        }
    }

    fn is_pending(&self) -> bool {
        match self {
            Step::Write { file, before, .. } => has_text(file, before),
            Step::Move { from, to } => is_there(from) && !is_there(to),
        }
    }

    /// A file that is not as the step left it has not been reached, or has been edited since.
    fn undo(&self) -> io::Result<()> {
        self.tidy();
        match self {
            Step::Write { file, before, after } if has_text(file, after) => put(file.as_ref(), before.as_deref()),
            Step::Move { from, to } if is_there(to) && !is_there(from) => shift(to.as_ref(), from.as_ref()),
            _ => Ok(()),
        }
    }

    /// Removes what the step leaves behind if it is cut short.
    fn tidy(&self) {
        let (Step::Write { file, .. } | Step::Move { to: file, .. }) = self;
        _ = fs::remove_file(Path::new(file).with_file_name(TEMPORARY));
        remove_empty_folders(file.as_ref());
        if let Step::Move { from, .. } = self {
            remove_empty_folders(from.as_ref());
        }
    }
}

/// In one step, so that no reader sees half a file.
fn put(file: &Path, text: Option<&str>) -> io::Result<()> {
    let temporary = file.with_file_name(TEMPORARY);
    let replace = |text: &str| {
        fs::create_dir_all(file.parent().unwrap_or(file))?;
        let mut copy = File::create_new(&temporary)?;
        if let Ok(metadata) = fs::metadata(file) {
            copy.set_permissions(metadata.permissions())?;
        }
        copy.write_all(text.as_bytes())?;
        fs::rename(&temporary, file)
    };
    let remove = || fs::remove_file(file).inspect(|()| remove_empty_folders(file));
    text.map_or_else(remove, replace).map_err(|error| about(file, error))
}

fn shift(from: &Path, to: &Path) -> io::Result<()> {
    let moved = fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to));
    moved.inspect(|()| remove_empty_folders(from)).map_err(|error| about(from, error))
}

fn has_text(file: &OsString, text: &Option<String>) -> bool {
    match text {
        Some(text) => fs::read(file).is_ok_and(|bytes| bytes == text.as_bytes()),
        None => !is_there(file),
    }
}

fn is_there(file: &OsString) -> bool {
    fs::symlink_metadata(file).is_ok()
}

fn remove_empty_folders(file: &Path) {
    for folder in file.ancestors().skip(1) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
}

/// The journal holds the text of files that others may not be allowed to read.
fn private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

#[cfg(unix)]
fn identity(metadata: &fs::Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
fn identity(metadata: &fs::Metadata) -> u64 {
    let created = metadata.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    created.map_or(0, |time| time.as_nanos() as u64)
}

fn about(file: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", file.display()))
}

fn explained(error: io::Error, consequence: &str) -> io::Error {
    io::Error::new(error.kind(), format!("{error}; {consequence}"))
}
