//! How much work was done, counted from salsa's own events.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Session;

/// Work on the workspace's database. What building an index takes is not counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Executions, by the query's name. The names are no stable interface.
    pub queries: BTreeMap<String, usize>,
}

impl Session {
    /// Starts counting. It costs a little on every query, so it is off until this is called.
    pub fn record_stats(&self) {
        let mut state = self.state.lock();
        state.records_stats = true;
        state.database.record_executions();
    }

    /// The work done since the last call.
    pub fn take_stats(&self) -> Stats {
        let mut stats = Stats::default();
        for execution in self.state.lock().database.take_executions() {
            *stats.queries.entry(execution.query).or_default() += 1;
        }
        stats
    }
}
