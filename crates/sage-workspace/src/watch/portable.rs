//! Other systems deliver their events some time after a write, which is too late. There every file is polled.

use std::path::{Path, PathBuf};

pub(super) enum Events {}

impl Events {
    pub fn new() -> Option<Events> {
        None
    }

    pub fn cover(&mut self, _: &Path) -> bool {
        match *self {}
    }

    pub fn drain(&mut self) -> Vec<PathBuf> {
        match *self {}
    }
}
