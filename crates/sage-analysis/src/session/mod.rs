//! The public face of an open workspace.

mod assumed;
mod changes;
pub(crate) mod options;
pub(crate) mod stats;
mod warm;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use options::Options;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use sage_engine::{Engine, Generation, Setup, Text, View};
use sage_index::Store;
use sage_workspace::{Variation, Workspace};

use crate::answer::{Answer, Error, Miss, Outcome};
use crate::context::{Context, known_path};

/// One workspace, with all that has been worked out about it.
///
/// Questions take `&self`, and may be asked from several threads. They see the files as they were when first read, or at
/// the last [`Session::refresh`]. A panic costs only the question that met it.
pub struct Session {
    engine: Engine,
    options: Options,
    told_notes: Mutex<FxHashSet<String>>,
    /// That of the last [`Session::has_changed`].
    last_told: Option<Generation>,
    has_untold_change: bool,
    /// Whether it was opened on a file that belonged to no package.
    pub(crate) is_lone: bool,
}

/// Runs `work` on a thread that has the stack that analysis needs: this one if it has, else a new one.
///
/// Every question does this by itself. Asking many inside one call spares a thread for each. A panic becomes the error.
pub fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    Ok(sage_engine::threads::with_large_stack(work)?)
}

impl Session {
    /// Opens the workspace that holds `start`: a folder, a manifest, or a source file, which may belong to no package.
    ///
    /// Nothing is analysed until a question needs it.
    pub fn open(start: &Path, options: &Options) -> Result<Session, Error> {
        Session::open_with(start, options, options.store())
    }

    pub(crate) fn open_with(start: &Path, options: &Options, store: Store) -> Result<Session, Error> {
        let start = options.folder.join(start);
        let is_lone = options.manifest_path.is_none() && sage_workspace::find_manifest(&start).is_none();
        let (progress, interrupt) = (options.progress.clone(), options.interrupt.clone());
        let engine = Engine::open(Setup { start, options: options.for_workspace(), store, progress, interrupt })?;
        let options = Options { folder: sage_workspace::canonical(&options.folder), ..options.clone() };
        Ok(Session::on(engine, options, is_lone))
    }

    fn on(engine: Engine, options: Options, is_lone: bool) -> Session {
        Session { engine, options, told_notes: Mutex::default(), last_told: None, has_untold_change: false, is_lone }
    }

    /// The workspace's root folder.
    pub fn root(&self) -> PathBuf {
        self.workspace().root().to_owned()
    }

    /// The options that it was opened with, and what `[workspace.metadata.sage]` adds to them.
    pub fn options_in_effect(&self) -> Options {
        self.options.with(self.workspace().settings(None))
    }

    /// Whether the file is a regular one, within the limit on size, whose text is UTF-8, or has unsaved text.
    pub fn can_read(&self, file: &Path) -> bool {
        self.run(|context| context.file(file).is_ok()).unwrap_or(false)
    }

    /// Whether the two see the same crates with the same features, so that either can stand for the other.
    pub fn has_same_crates(&self, other: &Session) -> bool {
        self.workspace().has_same_crates(&other.workspace())
    }

    /// Takes in every write that has finished: to sources, manifests, cargo's configuration and build scripts' inputs.
    /// A change to the installed toolchain is noticed within five seconds.
    ///
    /// It is cheap when nothing has changed, so a server calls it before each question. If the workspace no longer
    /// loads, the last one that did stays in use, with a note.
    pub fn refresh(&mut self) {
        self.engine.refresh();
    }

    /// Sets an editor's unsaved text for a file, which wins over the disk until it is set to `None`.
    pub fn set_overlay(&mut self, file: &Path, text: Option<String>) {
        self.overlay(file, text.map(Ok));
    }

    /// As [`Session::set_overlay`], but that the file may be missing.
    pub(crate) fn overlay(&mut self, file: &Path, text: Option<Text>) {
        self.engine.set_overlay(known_path(&self.workspace(), &self.options.folder.join(file)), text);
    }

    /// What the user should know about the answers so far, such as that cargo or a macro failed. Each is given once.
    pub fn take_notes(&self) -> Vec<String> {
        let workspace = self.workspace();
        let mut notes = [workspace.notes(), self.load_failure().as_slice(), &workspace.host().take_notes()].concat();
        let mut told = self.told_notes.lock();
        notes.retain(|note| told.insert(note.clone()));
        notes
    }

    /// A session of its own with the same unsaved text, in which edits can be tried.
    pub(crate) fn twin(&self, variation: Variation) -> Session {
        Session::on(self.engine.twin(variation), self.options.clone(), self.is_lone)
    }

    pub(crate) fn generation(&self) -> Generation {
        self.engine.generation()
    }

    pub(crate) fn overlaid(&self) -> impl Iterator<Item = &PathBuf> {
        self.engine.overlays().keys()
    }

    /// Why the workspace in use is one that is out of date.
    pub(crate) fn load_failure(&self) -> Option<String> {
        self.engine.load_failure().cloned()
    }

    pub(crate) fn store(&self) -> &Store {
        &self.engine.setup().store
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.options.folder
    }

    pub(crate) fn start(&self) -> &Path {
        &self.engine.setup().start
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn workspace(&self) -> Arc<Workspace> {
        self.engine.workspace()
    }

    pub(crate) fn answer<T: Send>(&self, question: impl Fn(Context<'_>) -> Outcome<Vec<T>> + Sync) -> Answer<T> {
        Answer::new(self.run(question).unwrap_or_else(|error| Err(Miss::unknown(error.0))))
    }

    pub(crate) fn run<T: Send>(&self, question: impl Fn(Context<'_>) -> T + Sync) -> Result<T, Error> {
        let Options { ref folder, addresses, .. } = self.options;
        Ok(self.engine.run(|View { database, workspace, stores }| {
            question(Context { db: database, database, workspace, stores, folder, addresses })
        })?)
    }
}
