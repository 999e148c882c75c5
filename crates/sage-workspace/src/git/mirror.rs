//! A folder that stands for the root of the file system, with a copy of a work tree at that work tree's own path.
//!
//! The folders above the copy hold links to all that lies beside the real ones. So a path that leaves the repository,
//! such as that of a dependency, leads where it does from the work tree.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

#[derive(Clone)]
pub struct Mirror {
    root: PathBuf,
    /// The real root: `/`, or a drive.
    real_root: PathBuf,
}

impl Mirror {
    /// Cargo's search for a workspace's root stops at a `target/package`, so that no manifest above the cache can claim a
    /// package in it.
    pub(super) fn new(folder: &Path, top: &Path) -> Mirror {
        let real_root = top.components().take_while(|it| !matches!(it, Component::Normal(_))).collect();
        Mirror { root: folder.join("target").join("package"), real_root }
    }

    /// Where an absolute path lies in the mirror.
    pub fn inside(&self, real: &Path) -> PathBuf {
        self.root.join(real.strip_prefix(&self.real_root).unwrap_or(real))
    }

    /// The path that one in the mirror stands for. Any other stands for itself.
    pub fn outside(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.root).map_or_else(|_| path.to_owned(), |rest| self.real_root.join(rest))
    }

    /// The same for the paths in a message.
    pub fn outside_in(&self, text: &str) -> String {
        text.replace(&*self.root.join("").to_string_lossy(), &self.real_root.to_string_lossy())
    }

    pub(super) fn surround(&self, top: &Path, cargo_home: &Path) -> io::Result<()> {
        fs::create_dir_all(self.inside(top))?;
        for folder in top.ancestors().skip(1) {
            for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
                // Cargo reads these anyway, and would join their lists to themselves.
                let is_read = path == cargo_home || path.ends_with(".cargo") && self.root.starts_with(folder);
                // Cargo would write through a link to a lock file.
                if !is_read && !path.ends_with("Cargo.lock") && !top.starts_with(&path) {
                    // Most are there from the last time. Cargo or the analysis reports one that is missing and needed.
                    _ = link(&path, &self.inside(&path));
                }
            }
        }
        Ok(())
    }
}

pub(super) fn link(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    return if path.with_file_name("").join(target).is_dir() {
        std::os::windows::fs::symlink_dir(target, path)
    } else {
        std::os::windows::fs::symlink_file(target, path)
    };
}
