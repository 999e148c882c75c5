//! Indexing a workspace's dependencies before a check asks for them.
//!
//! A first check waits for cargo, for the macro server and for one index after another, and leaves a third of two cores
//! idle. It will need nearly every direct dependency, so one more thread goes through those. That thread starts only once
//! an index has been found missing.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, Weak};

use rustc_hash::FxHashSet;
use sage_ir::graph::TargetKind;
use sage_ir::id::CrateId;
use sage_resolve::IndexPart;
use sage_workspace::Workspace;

use crate::stores::Stores;
use crate::threads::{cores, in_background};

pub(crate) struct Ahead {
    is_wanted: AtomicBool,
    start: Once,
}

/// Until it is dropped, dependencies may be indexed ahead.
pub struct IndexingAhead<'a>(&'a Ahead);

impl Ahead {
    pub fn new() -> Ahead {
        Ahead { is_wanted: false.into(), start: Once::new() }
    }
}

impl Stores {
    /// For work that goes through all the crates that `cargo check` would compile. A server has another process for this.
    pub fn allow_indexing_ahead(&self) -> IndexingAhead<'_> {
        self.ahead.is_wanted.store(self.interrupt.is_none(), Ordering::Relaxed);
        IndexingAhead(&self.ahead)
    }

    pub(crate) fn note_missing_index(&self) {
        if self.ahead.is_wanted.load(Ordering::Relaxed) && cores() > 1 {
            let this = self.this.clone();
            self.ahead.start.call_once(|| in_background(move || _ = index_dependencies(&this)));
        }
    }
}

/// None if it was stopped.
fn index_dependencies(this: &Weak<Stores>) -> Option<()> {
    let wanted = || this.upgrade().filter(|stores: &Arc<Stores>| stores.ahead.is_wanted.load(Ordering::Relaxed));
    let workspace = wanted()?.workspace.clone();
    let index = |krate: CrateId| {
        let krate = &workspace.graph()[krate];
        let part = if krate.kind == TargetKind::ProcMacro { IndexPart::Names } else { IndexPart::Types };
        wanted().map(|stores| _ = stores.index(krate, part))
    };
    let (at_once, after_builds): (Vec<_>, Vec<_>) =
        direct_dependencies(&workspace).into_iter().partition(|krate| !workspace.needs_builds(*krate));
    at_once.into_iter().try_for_each(index)?;
    // The check is building the same. Asking for less would cost more runs of cargo.
    wanted()?.workspace.prepare(workspace.checked_crates());
    after_builds.into_iter().try_for_each(index)
}

/// The published ones, each once.
fn direct_dependencies(workspace: &Workspace) -> Vec<CrateId> {
    let (graph, mut seen) = (workspace.graph(), FxHashSet::default());
    let all = workspace.checked_crates().iter().flat_map(|krate| &graph[*krate].dependencies).map(|it| it.krate);
    all.filter(|krate| !workspace.is_live(*krate) && !graph[*krate].is_std() && seen.insert(*krate)).collect()
}

impl Drop for IndexingAhead<'_> {
    fn drop(&mut self) {
        self.0.is_wanted.store(false, Ordering::Relaxed);
    }
}
