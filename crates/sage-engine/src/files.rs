//! The files as one engine sees them: unsaved text over the disk, and each file as it was when first looked at.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sage_index::Key;
use sage_ir::graph::Crate;
use sage_ir::host::{BuildOutput, FileError, Host, Outside, ProcMacroCall, ProcMacroError};
use sage_ir::id::hash_bytes;
use sage_resolve::fact::Fingerprint;
use sage_syntax::Token;
use sage_workspace::files::Stamp;
use sage_workspace::{DiskHost, read_source};
use serde::{Deserialize, Serialize};

/// What reading a file gives.
pub type Text = Result<String, FileError>;

/// A span of time in which no file changes for an engine. No two in a process are equal.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Generation(u64);

#[derive(Copy, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileState {
    /// While the file has this stamp, it has this content. None where its stamp proves nothing.
    stamp: Option<Key>,
    pub content: Fingerprint,
}

pub(crate) struct Files {
    disk: Arc<DiskHost>,
    known: Mutex<Known>,
    generation: AtomicU64,
    /// Whether a file was read in another state than the one that had been relied on.
    is_torn: AtomicBool,
}

#[derive(Default)]
struct Known {
    overlays: FxHashMap<OsString, Text>,
    states: FxHashMap<OsString, FileState>,
    /// The keys of `states` that [`Files::take_new`] has yet to name.
    new: Vec<PathBuf>,
}

/// Its lock guards only insertions, each of which is whole or has not happened.
impl std::panic::RefUnwindSafe for Files {}

impl Files {
    pub fn new(disk: Arc<DiskHost>) -> Files {
        Files { disk, known: Mutex::default(), generation: next_generation().into(), is_torn: false.into() }
    }

    pub fn generation(&self) -> Generation {
        Generation(self.generation.load(Ordering::Relaxed))
    }

    pub fn is_torn(&self) -> bool {
        self.is_torn.load(Ordering::Relaxed)
    }

    pub fn has_overlays(&self) -> bool {
        !self.known.lock().overlays.is_empty()
    }

    /// The files that have been looked at since the last call.
    pub fn take_new(&self) -> Vec<PathBuf> {
        std::mem::take(&mut self.known.lock().new)
    }

    /// Makes room for the states of so many more files.
    pub fn reserve(&self, count: usize) {
        self.known.lock().states.reserve(count);
    }

    /// The file is not read if it has the stamp of `earlier`.
    pub fn state(&self, path: &Path, earlier: Option<FileState>) -> FileState {
        let known = self.known.lock();
        if let Some(state) = known.states.get(path.as_os_str()) {
            return *state;
        }
        let earlier = earlier.filter(|_| !known.overlays.contains_key(path.as_os_str()));
        drop(known);
        self.pin(path, earlier.filter(|earlier| earlier.holds(path)).unwrap_or_else(|| self.read(path).1))
    }

    pub fn set_overlay(&self, path: &Path, text: Option<Text>) {
        let known = &mut *self.known.lock();
        match text {
            Some(text) => known.overlays.insert(path.into(), text),
            None => known.overlays.remove(path.as_os_str()),
        };
        if let Some(state) = known.states.get_mut(path.as_os_str()) {
            state.stamp = None;
        }
    }

    /// Looks again at a file that has been looked at. If it has changed, starts a generation and gives the text.
    pub fn update(&self, path: &Path) -> Option<Text> {
        let before = self.known.lock().states.get(path.as_os_str()).copied().filter(|before| !before.holds(path))?;
        let (text, now) = self.read(path);
        self.known.lock().states.insert(path.into(), now);
        (now.content != before.content).then(|| {
            self.generation.store(next_generation(), Ordering::Relaxed);
            text
        })
    }

    fn read(&self, path: &Path) -> (Text, FileState) {
        let overlay = self.known.lock().overlays.get(path.as_os_str()).cloned();
        let (stamp, text) = match overlay.or_else(|| self.disk.given_text(path).cloned().map(Ok)) {
            Some(text) => (None, text),
            None => (Stamp::of(path).settled(), read_source(path)),
        };
        let (stamp, content) = match &text {
            Ok(text) => (stamp, Fingerprint(hash_bytes(text.as_bytes()))),
            // Another user, or another try, may be able to read it.
            Err(error @ FileError::Unreadable(_)) => (None, Fingerprint::of(&(0xff_u8, error))),
            Err(error) => (stamp, Fingerprint::of(&(0xff_u8, error))),
        };
        (text, FileState { stamp, content })
    }

    /// Gives the first state that the file was seen in.
    fn pin(&self, path: &Path, state: FileState) -> FileState {
        let Known { states, new, .. } = &mut *self.known.lock();
        *states.entry(path.into()).or_insert_with(|| {
            new.push(path.to_owned());
            state
        })
    }
}

impl FileState {
    fn holds(self, path: &Path) -> bool {
        self.stamp.is_some_and(|stamp| stamp == Stamp::of(path).key)
    }
}

fn next_generation() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Host for Files {
    fn read_file(&self, path: &Path) -> Text {
        let (text, state) = self.read(path);
        self.is_torn.fetch_or(self.pin(path, state).content != state.content, Ordering::Relaxed);
        text
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.disk.variable(name)
    }

    fn workspace_root(&self) -> &Path {
        self.disk.workspace_root()
    }

    fn build_output(&self, krate: &Crate) -> Arc<BuildOutput> {
        self.disk.build_output(krate)
    }

    fn expand(&self, call: &ProcMacroCall<'_>) -> (Result<Vec<Token>, ProcMacroError>, Vec<Outside>) {
        self.disk.expand(call)
    }

    fn state_of(&self, krate: &Crate, read: &Outside) -> u64 {
        self.disk.state_of(krate, read)
    }
}
