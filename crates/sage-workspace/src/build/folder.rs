//! The folders in which cargo builds for Sage: one for all worktrees of a workspace.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sage_index::{Store, Usage};

use crate::inputs::hash;
use crate::snapshot::{Invocation, Snapshot};

/// What all build folders together are kept under, in bytes.
const SIZE_LIMIT: u64 = 8 << 30;

/// Measuring them reads every folder, so it is done no more often than this.
const TRIM_INTERVAL: Duration = Duration::from_secs(24 * 3600);

/// Workspaces do not share one, since cargo locks it for as long as it builds.
pub(super) fn prepare(store: &Store, snapshot: &Snapshot, invocation: &Invocation) -> Result<PathBuf, String> {
    let area =
        store.area("build", "").writable_folder().ok_or("neither the cache nor the temporary folder can be written")?;
    let area = crate::canonical(&area);
    trim_if_due(&area);
    // Cargo does not see the host's flags, which the wrapper adds.
    let key = hash(&(&snapshot.family, &snapshot.toolchain.version, &invocation.host_flags, &invocation.target_flags));
    let folder = area.join(format!("{:016x}", key.short()));
    fs::create_dir_all(&folder)
        .and_then(|()| touch(&folder.join("used")))
        .map_err(|error| unwritable(&folder, &error))?;
    Ok(folder)
}

#[cfg(unix)]
pub(super) fn wrapper(folder: &Path) -> Result<Option<PathBuf>, String> {
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;
    const SCRIPT: &str = include_str!("wrapper.sh");
    let path = folder.join(format!("rustc-{:08x}.sh", hash(SCRIPT).short() as u32));
    let write = || {
        let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempfile_in(folder)?;
        file.write_all(SCRIPT.as_bytes())?;
        file.into_temp_path().persist(&path).map_err(std::io::Error::from)
    };
    if !fs::read_to_string(&path).is_ok_and(|text| text == SCRIPT) {
        write().map_err(|error| unwritable(folder, &error))?;
    }
    Ok(Some(path))
}

/// Without a shell, cargo checks the whole workspace: slower, with the same results.
#[cfg(not(unix))]
pub(super) fn wrapper(_: &Path) -> Result<Option<PathBuf>, String> {
    Ok(None)
}

/// Drops the folders that were built in least lately. Records of what they held stop holding.
fn trim_if_due(area: &Path) {
    let written = |path: PathBuf| fs::metadata(path).and_then(|file| file.modified()).ok();
    if written(area.join("trimmed")).is_some_and(|time| time.elapsed().unwrap_or_default() < TRIM_INTERVAL) {
        return;
    }
    _ = touch(&area.join("trimmed"));
    let mut folders: Vec<PathBuf> =
        fs::read_dir(area).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort_by_cached_key(|folder| std::cmp::Reverse(written(folder.join("used"))));
    let mut total = 0;
    for folder in folders {
        total += Usage::of([folder.clone()]).bytes;
        if total > SIZE_LIMIT {
            _ = fs::remove_dir_all(folder);
        }
    }
}

fn touch(path: &Path) -> std::io::Result<()> {
    File::create(path)?.set_modified(SystemTime::now())
}

fn unwritable(folder: &Path, error: &std::io::Error) -> String {
    format!("cannot write in {}: {error}", folder.display())
}
