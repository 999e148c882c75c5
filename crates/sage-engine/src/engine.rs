//! An open workspace, and how a question is run in it.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sage_index::Store;
use sage_resolve::Database;
use sage_workspace::{Variation, Workspace};

use crate::files::{Generation, Text};
use crate::progress::{ProgressListener, Tracker};
use crate::state::State;
use crate::stores::Stores;
use crate::threads::with_large_stack;
use crate::work::{Rechecks, Work};
use crate::{Error, Interrupt};

/// How often a question is asked before damage to the cache is given up on. Each attempt replaces the files that failed.
const ATTEMPTS: usize = 4;

/// salsa frees no key that a caller outside its queries has used, so it keeps what it has worked out about names that are
/// long gone. Once edits have added so many values of queries, a server starts afresh from the cache. That costs one answer
/// the time of a first one. It takes a thousand edits or more, and one that brings no new name adds no value.
// Gap in offset_reuse: after a thousand edits or more that bring new names, a server works out again what it is asked.
const MOST_VALUES_FROM_EDITS: usize = 20_000;

/// What an engine is opened with.
#[derive(Clone)]
pub struct Setup {
    /// An absolute path in the workspace.
    pub start: PathBuf,
    pub options: sage_workspace::Options,
    pub store: Store,
    pub progress: Option<ProgressListener>,
    pub interrupt: Option<Interrupt>,
}

/// One workspace, with all that has been worked out about it.
pub struct Engine {
    setup: Setup,
    tracker: Arc<Tracker>,
    rechecks: Arc<Rechecks>,
    is_twin: bool,
    /// Unsaved text, by absolute path.
    overlays: FxHashMap<PathBuf, Text>,
    /// Locked only to clone the database, or to replace it.
    pub(crate) state: Mutex<State>,
    work: Mutex<Work>,
    load_failure: Option<String>,
}

/// What a question has to work with.
#[derive(Copy, Clone)]
pub struct View<'a> {
    /// To be cloned for other threads.
    pub database: &'a Database,
    pub workspace: &'a Workspace,
    pub stores: &'a Stores,
}

impl Engine {
    /// Nothing is analysed until a question needs it.
    pub fn open(setup: Setup) -> Result<Engine, Error> {
        let tracker = Arc::new(Tracker::new(setup.progress.clone()));
        let workspace = load(&setup, &tracker)?;
        Ok(Engine::on(workspace, setup, tracker, false))
    }

    /// An engine of its own with the same unsaved text, in which edits can be tried. It is not to be refreshed.
    pub fn twin(&self, variation: Variation) -> Engine {
        let workspace = Arc::new(self.workspace().varied(variation));
        let mut twin = Engine::on(workspace, self.setup.clone(), self.tracker.clone(), true);
        self.overlays.iter().for_each(|(path, text)| twin.set_overlay(path.clone(), Some(text.clone())));
        twin
    }

    fn on(workspace: Arc<Workspace>, setup: Setup, tracker: Arc<Tracker>, is_twin: bool) -> Engine {
        let rechecks = Arc::<Rechecks>::default();
        let stores = Stores::new(workspace, &setup, tracker.clone(), rechecks.clone(), is_twin);
        let (state, (overlays, work, load_failure)) = (Mutex::new(State::new(stores)), Default::default());
        Engine { setup, tracker, rechecks, is_twin, overlays, state, work, load_failure }
    }

    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    pub fn workspace(&self) -> Arc<Workspace> {
        self.state.lock().stores.workspace.clone()
    }

    /// Why the workspace in use is one that is out of date.
    pub fn load_failure(&self) -> Option<&String> {
        self.load_failure.as_ref()
    }

    /// While it stays the same, so does every answer.
    pub fn generation(&self) -> Generation {
        self.state.lock().stores.files.generation()
    }

    pub fn overlays(&self) -> &FxHashMap<PathBuf, Text> {
        &self.overlays
    }

    /// The text wins over the disk until it is set to `None`. The path is spelled as the crates know it.
    pub fn set_overlay(&mut self, path: PathBuf, text: Option<Text>) {
        self.state.get_mut().set_overlay(&path, text.clone());
        match text {
            Some(text) => self.overlays.insert(path, text),
            None => self.overlays.remove(&path),
        };
    }

    /// Takes in every write that has finished. If the workspace no longer loads, the last one that did stays in use.
    pub fn refresh(&mut self) {
        let state = self.state.get_mut();
        let workspace = state.stores.workspace.clone();
        self.work.get_mut().add_if_many(&state.database);
        if workspace.is_stale() {
            let loaded = load(&self.setup, &self.tracker);
            self.load_failure = loaded.as_ref().err().map(|error| format!("the workspace no longer loads: {error}"));
            return self.restart(&mut self.state.lock(), loaded.unwrap_or(workspace));
        }
        self.load_failure = None;
        let is_stored = |path: &PathBuf| self.setup.store.holds(path) || workspace.host().holds_private_result(path);
        let (stored, sources): (Vec<_>, Vec<_>) = state.changed_files().into_iter().partition(is_stored);
        let has_grown = state.database.values_from_edits() > MOST_VALUES_FROM_EDITS;
        if has_grown || !stored.is_empty() && !state.stores.are_intact() {
            return self.restart(&mut self.state.lock(), workspace);
        }
        sources.iter().filter(|path| !self.overlays.contains_key(*path)).for_each(|path| state.update(path));
    }

    /// Runs a question on a large stack, and again if it has read a damaged file, or one that was being rewritten.
    pub fn run<T: Send>(&self, question: impl Fn(View<'_>) -> T + Sync) -> Result<T, Error> {
        let mut failure = "";
        for _ in 0..ATTEMPTS {
            let (database, stores) = {
                let state = self.state.lock();
                (state.database.clone(), state.stores.clone())
            };
            self.setup.interrupt.as_ref().inspect(|interrupt| interrupt.attach(&database));
            let (question, workspace, borrowed) = (&question, &*stores.workspace, &*stores);
            let result = with_large_stack(move || question(View { database: &database, workspace, stores: borrowed }));
            if stores.met_damage() {
                failure = "the cache keeps being damaged: try `sage cache clear`";
            } else if stores.files.is_torn() {
                failure = "files keep changing while they are read";
            } else {
                return result;
            }
            let mut state = self.state.lock();
            if Arc::ptr_eq(&state.stores, &stores) {
                self.restart(&mut state, stores.workspace.clone());
            }
        }
        Err(Error(failure.to_owned()))
    }

    /// Starts counting. It costs a little on every query, so it is off until this is called.
    pub fn record_work(&self) {
        self.rechecks.turn_on();
        self.state.lock().database.record_executions();
    }

    /// What has been done since the last call.
    pub fn take_work(&self) -> Work {
        let (state, mut work) = (self.state.lock(), self.work.lock());
        work.add(&state.database);
        self.rechecks.move_into(&mut work);
        std::mem::take(&mut work)
    }

    fn restart(&self, state: &mut State, workspace: Arc<Workspace>) {
        self.work.lock().close(&state.database);
        let (tracker, rechecks) = (self.tracker.clone(), self.rechecks.clone());
        *state = State::new(Stores::new(workspace, &self.setup, tracker, rechecks, self.is_twin));
        self.overlays.iter().for_each(|(path, text)| state.set_overlay(path, Some(text.clone())));
    }
}

fn load(setup: &Setup, tracker: &Arc<Tracker>) -> Result<Arc<Workspace>, Error> {
    let options = sage_workspace::Options { progress: tracker.for_workspace(), ..setup.options.clone() };
    Workspace::load(&setup.start, &options, &setup.store).map(Arc::new).map_err(|error| Error(error.to_string()))
}
