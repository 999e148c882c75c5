//! Changes and moves several files: all of them or none.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

/// A file with the text that it must still have, and the one that it is to have.
pub struct Rewrite<'a> {
    pub file: &'a Path,
    pub before: &'a str,
    pub after: String,
}

/// Paths count from `folder`. The files are moved after they have been changed, each from the first path to the second.
pub fn rewrite_all(folder: &Path, rewrites: &[Rewrite<'_>], moves: &[(&Path, &Path)]) -> io::Result<()> {
    let staged: Vec<Staged> =
        rewrites.iter().map(|it| Staged::new(&folder.join(it.file), it)).collect::<io::Result<_>>()?;
    let moves: Vec<_> = moves.iter().map(|(from, to)| (folder.join(from), folder.join(to))).collect();
    if let Some((_, to)) = moves.iter().find(|(_, to)| to.symlink_metadata().is_ok()) {
        return Err(about(to, io::Error::other("it exists already")));
    }
    let mut done = Vec::new();
    let result = commit(staged, &moves, &mut done);
    let stranded: Vec<String> = done.into_iter().rev().filter_map(|(from, to)| from.restore(&to).err()).collect();
    if !stranded.is_empty() {
        return Err(io::Error::other(stranded.join("; ")));
    }
    moves.iter().for_each(|(from, to)| remove_empty_folders(if result.is_ok() { from } else { to }));
    result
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
    fn new(file: &Path, edit: &Rewrite<'_>) -> io::Result<Staged> {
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
            Ok(Staged { after: beside(&edit.after)?, before: beside(edit.before)?, file })
        };
        stage().map_err(|error| about(edit.file, error))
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

fn commit(staged: Vec<Staged>, moves: &[(PathBuf, PathBuf)], done: &mut Vec<(Former, PathBuf)>) -> io::Result<()> {
    for Staged { file, after, before } in staged {
        after.persist(&file).map_err(|error| about(&file, error.error))?;
        done.push((Former::Copy(before), file));
    }
    for (from, to) in moves {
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
