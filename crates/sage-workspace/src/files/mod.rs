//! What the layers above may ask of the disk, beside the text of a file.

mod rewrite;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sage_index::Key;
use walkdir::WalkDir;

pub use self::rewrite::{Step, recover, rewrite_all};
use crate::disk::{is_rust, stamp};

/// A file written more lately than this may be written again within one tick of its file system's clock, the coarsest of
/// which counts two seconds. Its stamp then proves nothing.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// What changes whenever a file is written, made or removed.
pub struct Stamp {
    pub key: Key,
    written: Option<SystemTime>,
}

/// The Rust files of one package, whether or not a module loads them, and the folders of the packages inside it.
#[derive(Default)]
pub struct PackageFiles {
    pub files: BTreeSet<PathBuf>,
    pub inner_packages: Vec<PathBuf>,
}

impl Stamp {
    pub fn of(path: &Path) -> Stamp {
        match fs::metadata(path) {
            Ok(metadata) => Stamp { key: stamp(&metadata), written: metadata.modified().ok() },
            Err(error) => Stamp {
                key: Key::of(&error.raw_os_error().unwrap_or_default().to_le_bytes()),
                written: Some(SystemTime::UNIX_EPOCH),
            },
        }
    }

    /// Its key, if that can stand for whatever is read from the file after this.
    pub fn settled(self) -> Option<Key> {
        self.written?.elapsed().is_ok_and(|age| age > SETTLING_TIME).then_some(self.key)
    }
}

impl PackageFiles {
    pub fn of(folder: &Path) -> PackageFiles {
        let mut package = PackageFiles::default();
        package.add(folder);
        package
    }

    /// It stops at hidden folders, build output, links and nested checkouts.
    pub fn add(&mut self, folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if is_rust(&path) {
                    self.files.insert(path);
                }
            } else if [".git", "CACHEDIR.TAG", ".cargo-checksum.json"].iter().all(|mark| !path.join(mark).exists()) {
                if has_manifest(&path) { self.inner_packages.push(path) } else { self.add(&path) }
            }
        }
    }
}

/// Those of one package.
pub fn rust_files(folder: &Path) -> BTreeSet<PathBuf> {
    PackageFiles::of(folder).files
}

/// All but the folders, down to that depth, sorted. Links are not followed.
pub fn files_below(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).max_depth(depth).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path)
}

pub fn has_manifest(folder: &Path) -> bool {
    folder.join("Cargo.toml").is_file()
}

pub fn exists(path: &Path) -> bool {
    path.exists()
}

pub fn is_file(path: &Path) -> bool {
    path.is_file()
}

pub fn is_folder(path: &Path) -> bool {
    path.is_dir()
}

/// In bytes; 0 for a file that is not there.
pub fn size(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

/// Empty if it is gone.
pub fn current_folder() -> PathBuf {
    std::env::current_dir().unwrap_or_default()
}
