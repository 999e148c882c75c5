//! What folders hold, and the contents and stamps of files.

use std::fs::{self, File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sage_index::Key;
use walkdir::{DirEntry, WalkDir};

use crate::inputs::hash;

/// A larger file is known by its time stamps: reading it would cost more than a whole warm start.
const LARGEST_HASHED: u64 = 1 << 20;

/// Folders that hold no file of a package.
const FOREIGN_FOLDERS: [&str; 5] = [".git", ".hg", ".jj", ".svn", "node_modules"];

/// Files that mark a folder as another package's, as a cache or build output, or as a Python environment.
const FOREIGN_MARKS: [&str; 3] = ["Cargo.toml", "CACHEDIR.TAG", "pyvenv.cfg"];

/// What a walk found, sorted.
#[derive(Default)]
pub(crate) struct Listing {
    pub files: Vec<PathBuf>,
    /// Those that were looked into.
    pub folders: Vec<PathBuf>,
}

/// All below a folder, through links, but for build output.
pub(crate) fn all_below(folder: &Path) -> Listing {
    walk(folder, |inner| !inner.path().join("CACHEDIR.TAG").exists())
}

/// The files that cargo counts as a package's, and more: it leaves out those that git ignores, too.
pub(crate) fn package_files(package: &Path) -> Listing {
    walk(package, |inner| {
        let within = inner.path().strip_prefix(package).unwrap_or(inner.path());
        // Tools such as direnv keep links to huge trees in hidden folders.
        let is_hidden_link = inner.path_is_symlink() && within.iter().any(|name| name.as_encoded_bytes()[0] == b'.');
        !is_hidden_link
            && within != Path::new("target")
            && !FOREIGN_FOLDERS.iter().any(|name| inner.file_name() == *name)
            && !FOREIGN_MARKS.iter().any(|mark| inner.path().join(mark).exists())
    })
}

fn walk(top: &Path, enters: impl Fn(&DirEntry) -> bool) -> Listing {
    let mut listing = Listing::default();
    let entries = WalkDir::new(top).follow_links(true).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|it| it.depth() == 0 || !it.file_type().is_dir() || enters(it)).flatten() {
        if entry.file_type().is_dir() { &mut listing.folders } else { &mut listing.files }.push(entry.into_path());
    }
    listing
}

/// The root files of the targets in `tests` or its like, relative to it and sorted.
pub(crate) fn target_files(folder: &Path) -> Vec<String> {
    let root_file = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
        if name.ends_with(".rs") {
            Some(name)
        } else {
            entry.path().join("main.rs").exists().then(|| name + "/main.rs")
        }
    };
    let mut files: Vec<String> = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(root_file).collect();
    files.sort_unstable();
    files
}

pub(crate) fn members(root: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = Path::new(&glob::Pattern::escape(&root.to_string_lossy())).join(pattern);
    let matches = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten();
    matches.filter(|folder| folder.join("Cargo.toml").exists()).collect()
}

/// Sorted. Links to folders are not followed, and hidden files, build output and other packages are left out.
pub(crate) fn files_below(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            if name.as_encoded_bytes().starts_with(b".") || name == "node_modules" {
                continue;
            }
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.push(path);
            } else if !path.join("CACHEDIR.TAG").exists() && !path.join("Cargo.toml").exists() {
                pending.push(path);
            }
        }
    }
    files.sort_unstable();
    files
}

pub(crate) fn is_rust(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "rs")
}

pub(crate) fn content(path: &Path) -> Option<Key> {
    // Opening a pipe would block.
    let metadata = fs::metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > LARGEST_HASHED {
        return Some(stamp(&metadata));
    }
    let mut bytes = vec![0; metadata.len() as usize];
    File::open(path).ok()?.read_exact(&mut bytes).ok()?;
    Some(Key::of(&bytes))
}

/// What changes whenever the file is written, unless that is within one tick of its file system's clock.
pub(crate) fn stamp_of(path: &Path) -> Option<Key> {
    fs::metadata(path).ok().map(|metadata| stamp(&metadata))
}

pub(crate) fn stamp(metadata: &Metadata) -> Key {
    // The time of a change of status cannot be set back, as that of a write can.
    #[cfg(unix)]
    let status = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let status = ();
    let written = metadata.modified().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    hash(&(metadata.len(), written, status))
}
