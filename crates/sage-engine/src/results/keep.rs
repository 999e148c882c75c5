//! Hands what one question has worked out to the graphs of its crates.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sage_ir::id::CrateId;
use sage_resolve::Database;

use super::graph::Graph;
use super::record::Recorder;
use super::{Asked, Purpose, Results, Table};
use crate::Interrupt;
use crate::stores::LiveCrate;
use crate::threads::in_parallel;

/// Storing fewer takes about as long as starting a thread.
const RESULTS_WORTH_A_THREAD: usize = 200;

/// Some milliseconds' work.
const MOST_NODES_STORED_QUICKLY: usize = 5_000;

impl Results<'_> {
    /// Adds what has been worked out to the graphs, and stores those.
    pub fn keep(self, db: &Database) {
        self.record(db, |_| true);
    }

    /// The same for a question that an editor waits for. It leaves unstored what an interrupted check has piled up.
    pub fn keep_quickly(self, db: &Database) {
        let is_server = self.stores.interrupt.is_some();
        self.record(db, |graph| !is_server || graph.recent.nodes.len() <= MOST_NODES_STORED_QUICKLY);
    }

    /// Adds what has been worked out to the graphs, and stores those that `is_due` chooses.
    pub(super) fn record(self, db: &Database, is_due: impl Fn(&Graph) -> bool + Sync) {
        let Table { asked, new, in_batches, limit } = std::mem::take(&mut *self.table.lock());
        let mut by_crate: FxHashMap<CrateId, Vec<Asked>> =
            in_batches.iter().map(|(_, def)| (def.krate, Vec::new())).collect();
        asked.into_iter().for_each(|it| by_crate.entry(it.def.krate).or_default().push(it));
        let keep = |db: &Database, krate: CrateId, asked: Vec<Asked>| {
            self.with_graph_taken(db, krate, |live, graph| {
                if asked.iter().any(|it| it.new.is_some()) {
                    Recorder::new(live).add_results(graph, asked);
                }
                if is_due(graph) {
                    self.save(live, graph);
                }
            });
        };
        // While there is a limit, the other cores have jobs.
        if by_crate.len() > 1 && new.len() >= RESULTS_WORTH_A_THREAD && limit.is_none() {
            let mut jobs = Vec::from_iter(by_crate.into_iter().map(|(krate, asked)| (krate, Mutex::new(asked))));
            jobs.sort_by_key(|(_, asked)| std::cmp::Reverse(asked.lock().len()));
            let keep = |db: &mut Database, (krate, asked): &(CrateId, Mutex<Vec<Asked>>)| {
                keep(db, *krate, std::mem::take(&mut asked.lock()));
            };
            // Whatever goes wrong, the results are only worked out again.
            _ = in_parallel(&jobs, || db.clone(), keep);
        } else if self.purpose == Purpose::Check {
            // An interrupt does not reach a clone. It would cost the graph, with all that batches have added to it.
            let db = db.clone();
            by_crate.into_iter().for_each(|(krate, asked)| keep(&db, krate, asked));
        } else {
            by_crate.into_iter().for_each(|(krate, asked)| keep(db, krate, asked));
        }
    }

    /// A check that has been interrupted is to give way at once, and leaves that to the next.
    pub(super) fn save(&self, live: LiveCrate<'_>, graph: &mut Graph) {
        if self.purpose != Purpose::Check || !self.stores.interrupt.as_ref().is_some_and(Interrupt::is_raised) {
            graph.save(live, self.purpose);
        }
    }

    /// The graph is put back afterwards, unless `change` unwinds. Nothing is done if it has not been opened.
    pub(super) fn with_graph_taken(
        &self,
        db: &Database,
        krate: CrateId,
        change: impl FnOnce(LiveCrate<'_>, &mut Graph),
    ) {
        let Some(live) = self.stores.live(db, krate) else { return };
        let mut slot = live.slots.graphs.0[self.purpose as usize].write();
        if let Some(mut graph) = slot.take() {
            change(live, &mut graph);
            *slot = Some(graph);
        }
    }
}
