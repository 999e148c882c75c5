//! The host that the lower layers are given outside tests.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use sage_index::{Key, Store};
use sage_ir::graph::Crate;
use sage_ir::host::{BuildOutput, FileError, Host, ProcMacroCall, ProcMacroError};
use sage_syntax::Token;

use crate::options::Options;
use crate::snapshot::Snapshot;

/// In bytes. The largest generated files on crates.io have a few megabytes.
pub const FILE_SIZE_LIMIT: u64 = 64 << 20;

pub struct DiskHost {}

/// A source file's text exactly as it is stored.
pub fn read_source(path: &Path) -> Result<String, FileError> {
    let unreadable = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => FileError::Missing,
        _ => FileError::Unreadable(error.to_string()),
    };
    // A pipe or a device would block, or never end.
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(FileError::Unreadable("it is not a regular file".to_owned()));
    }
    if metadata.len() > FILE_SIZE_LIMIT {
        return Err(FileError::Unreadable(format!("it is larger than the limit of {} MiB", FILE_SIZE_LIMIT >> 20)));
    }
    fs::read_to_string(path).map_err(unreadable)
}

impl DiskHost {
    pub(crate) fn new(_: Arc<Snapshot>, _: &Options, _: &Store) -> DiskHost {
        DiskHost {}
    }

    /// The notes about failed builds and macros that have come up since the last call.
    pub fn take_notes(&self) -> Vec<String> {
        Vec::new()
    }

    pub(crate) fn has_generated(&self, _: &Crate, _: &Path) -> bool {
        false
    }

    pub(crate) fn script_key(&self, _: &Crate) -> Option<Key> {
        None
    }

    pub(crate) fn is_stale(&self) -> bool {
        false
    }
}

impl Host for DiskHost {
    fn read_file(&self, path: &Path) -> Result<String, FileError> {
        read_source(path)
    }

    fn build_output(&self, _: &Crate) -> Arc<BuildOutput> {
        Arc::new(BuildOutput { failure: Some("build scripts are not run".to_owned()), ..BuildOutput::default() })
    }

    fn expand(&self, _: &ProcMacroCall<'_>) -> Result<Vec<Token>, ProcMacroError> {
        Err(ProcMacroError { message: "proc macros are not run".to_owned(), transient: true })
    }
}
