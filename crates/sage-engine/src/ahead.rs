//! Indexing a workspace's dependencies before a check asks for them.
//!
//! A first check waits for cargo, for the macro server and for one index after another, and leaves a third of two cores
//! idle. It will need nearly every direct dependency, so one more thread goes through those. That thread starts only once
//! an index has been found missing, and never starts a build.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, TargetKind};
use sage_resolve::IndexPart;
use sage_workspace::Workspace;

use crate::stores::Stores;
use crate::threads::{cores, start_thread};

/// Which dependencies can be indexed without a build.
#[derive(Copy, Clone)]
pub enum Stage {
    /// Those that need none.
    DuringBuilds,
    /// Those whose builds have all succeeded too.
    AfterBuilds,
}

#[derive(Default)]
pub(crate) enum Ahead {
    #[default]
    Off,
    Allowed(Stage),
    Running(Worker),
}

pub(crate) struct Worker {
    thread: JoinHandle<()>,
    must_stop: Arc<AtomicBool>,
}

/// Ends the thread when it is dropped, so that nothing is reported or left running after the answer.
struct Stopper<'a>(&'a Mutex<Ahead>);

impl Stores {
    /// For a part of the work on all the crates that `cargo check` would compile. It may wait for one index at the end.
    pub fn indexing_ahead<T>(&self, stage: Stage, work: impl FnOnce() -> T) -> T {
        // Work that can be interrupted must give way at once.
        if self.interrupt.is_some() {
            return work();
        }
        let mut ahead = self.ahead.lock();
        if let Ahead::Off = *ahead {
            *ahead = Ahead::Allowed(stage);
        }
        drop(ahead);
        let _stopper = Stopper(&self.ahead);
        work()
    }

    pub(crate) fn note_missing_index(&self) {
        let mut ahead = self.ahead.lock();
        let (Ahead::Allowed(stage), Some(stores)) = (&*ahead, self.this.upgrade().filter(|_| cores() > 1)) else {
            return;
        };
        let (stage, must_stop) = (*stage, Arc::<AtomicBool>::default());
        let seen_by_thread = must_stop.clone();
        let thread = start_thread(move || index_dependencies(&stores, stage, &seen_by_thread));
        *ahead = thread.map_or(Ahead::Off, |thread| Ahead::Running(Worker { thread, must_stop }));
    }
}

fn index_dependencies(stores: &Stores, stage: Stage, must_stop: &AtomicBool) {
    for krate in direct_dependencies(&stores.workspace) {
        if must_stop.load(Ordering::Relaxed) {
            return;
        }
        let is_ready = match stage {
            Stage::DuringBuilds => !stores.workspace.needs_builds(krate.id),
            Stage::AfterBuilds => stores.workspace.has_sound_builds(krate.id),
        };
        if is_ready {
            stores.index(krate, if krate.kind == TargetKind::ProcMacro { IndexPart::Names } else { IndexPart::Types });
        }
    }
}

/// The published ones, each once.
fn direct_dependencies(workspace: &Workspace) -> Vec<&Crate> {
    let (graph, mut seen) = (workspace.graph(), FxHashSet::default());
    let all =
        workspace.checked_crates().iter().flat_map(|krate| &graph[*krate].dependencies).map(|it| &graph[it.krate]);
    let is_published = |krate: &Crate| !workspace.is_live(krate.id) && !krate.is_std() && krate.incomplete.is_none();
    all.filter(|krate| is_published(krate) && seen.insert(krate.id)).collect()
}

impl Drop for Stopper<'_> {
    fn drop(&mut self) {
        let ahead = std::mem::take(&mut *self.0.lock());
        if let Ahead::Running(Worker { thread, must_stop }) = ahead {
            must_stop.store(true, Ordering::Relaxed);
            _ = thread.join();
        }
    }
}
