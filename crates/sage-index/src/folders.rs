//! Where the cache lies, and how a file gets into it and out of it.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::Key;

/// Damaged files that could not be unlinked, as in a read-only cache. This process must not open them again.
static SHUNNED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub(crate) struct Folders {
    pub primary: PathBuf,
    /// Under the temporary folder. It takes new results when `primary` cannot.
    pub spare: PathBuf,
    /// Whether `spare` is there, and ours alone. Anyone could have made a folder of that name.
    spare_in_use: OnceLock<()>,
    writable: OnceLock<Option<PathBuf>>,
}

impl Folders {
    pub fn new(primary: PathBuf) -> Folders {
        let primary = std::path::absolute(&primary).unwrap_or(primary);
        let tag = Key::of(primary.as_os_str().as_encoded_bytes()).short() as u32;
        let spare = std::env::temp_dir().join(format!("sage-{}-{tag:08x}", user()));
        let spare_in_use = if is_private(&spare) { OnceLock::from(()) } else { OnceLock::new() };
        Folders { primary, spare, spare_in_use, writable: OnceLock::new() }
    }

    pub fn default_primary() -> PathBuf {
        match std::env::var_os("SAGE_CACHE_DIR") {
            Some(folder) if !folder.is_empty() => folder.into(),
            _ => match dirs::cache_dir() {
                Some(cache) => cache.join("sage"),
                None => std::env::home_dir().unwrap_or_default().join(".cache/sage"),
            },
        }
    }

    /// The spare one first: what it holds replaces a damaged or outdated file that could not be overwritten.
    pub fn readable(&self) -> impl Iterator<Item = &Path> {
        self.spare_in_use.get().map(|()| &*self.spare).into_iter().chain([&*self.primary])
    }

    pub fn writable(&self) -> Option<&Path> {
        let choose = || {
            // Permissions do not tell: a sandbox or a read-only mount refuses what they allow.
            let accepts = |folder: &Path| create_private(folder).is_ok() && tempfile::tempfile_in(folder).is_ok();
            if accepts(&self.primary) {
                tag_if_empty(&self.primary);
                return Some(self.primary.clone());
            }
            (create_private(&self.spare).is_ok() && is_private(&self.spare)).then(|| {
                self.spare_in_use.get_or_init(|| ());
                self.spare.clone()
            })
        };
        self.writable.get_or_init(choose).as_deref()
    }
}

/// The tag tells backup tools, and Sage's own watch on a package's files, to pass the folder over.
fn tag_if_empty(folder: &Path) {
    if fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
        _ = publish(folder, "CACHEDIR.TAG", b"Signature: 8a477f597d28d172789f06886806bc55\n");
    }
}

/// Nobody ever sees a part of the file. It is not synced: after a crash, its checksums tell.
pub(crate) fn publish(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
    // Past this limit a write does not fail: it ends the process with a signal.
    #[cfg(unix)]
    if rustix::process::getrlimit(rustix::process::Resource::Fsize)
        .current
        .is_some_and(|most| bytes.len() as u64 > most)
    {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let create = || tempfile::Builder::new().prefix("").suffix(".part").tempfile_in(folder);
    let mut file = create().or_else(|_| create_private(folder).and_then(|()| create()))?;
    file.write_all(bytes)?;
    let path = folder.join(name);
    // Before ext4 renames one file over another it writes the new one to disk, which takes as long as checking a body.
    // After an exchange the temporary name is the old file's, and is removed.
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if path.is_file() && renameat_with(CWD, file.path(), CWD, &path, RenameFlags::EXCHANGE).is_ok() {
            return Ok(path);
        }
    }
    file.persist(&path)?;
    Ok(path)
}

pub(crate) fn discard(path: &Path) {
    if fs::remove_file(path).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        SHUNNED.lock().push(path.to_owned());
    }
}

pub(crate) fn is_shunned(path: &Path) -> bool {
    SHUNNED.lock().iter().any(|shunned| shunned == path)
}

pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

#[cfg(unix)]
fn is_private(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir() && found.uid() == user() && found.mode() & 0o077 == 0)
}

#[cfg(unix)]
fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Elsewhere each user has a temporary folder of their own.
#[cfg(not(unix))]
fn is_private(folder: &Path) -> bool {
    folder.is_dir()
}

#[cfg(not(unix))]
fn user() -> u32 {
    0
}
