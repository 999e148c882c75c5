//! How much work was done, counted from salsa's own events.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use sage_ir::id::DefId;
use sage_resolve::{Database, DefFlags, DefKey, def_info};
use salsa::plumbing::FromId;
use serde::Serialize;

use super::Session;
use crate::names::entity::Entity;

const BODY_QUERIES: [&str; 2] = ["resolve_body", "infer"];

/// A server may never be asked for its statistics, so the log of executions is added up whenever it grows past this.
const LONGEST_LOG: usize = 4096;

/// Work on the workspace's database. What building an index takes is not counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// How many bodies were resolved or inferred. One that several crates share counts once.
    pub bodies: usize,
    /// Executions of every query but parsing, lowering and position look-up.
    pub semantic: usize,
    /// Executions, by the query's name. The names are no stable interface.
    pub queries: BTreeMap<String, usize>,
}

#[derive(Default)]
pub(super) struct Tally {
    semantic: usize,
    queries: BTreeMap<String, usize>,
    bodies: FxHashSet<DefId>,
    /// Those of databases that have been replaced, whose places can no longer be compared.
    earlier_bodies: usize,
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
        let Tally { semantic, queries, bodies, earlier_bodies } = {
            let (state, mut tally) = (self.state.lock(), self.tally.lock());
            tally.add(&state.database);
            std::mem::take(&mut *tally)
        };
        let places = self.run(|context| {
            // Inference also looks at items that have only a signature.
            let with_body = bodies.iter().filter(|def| def_info(context.db, **def).flags.contains(DefFlags::HAS_BODY));
            with_body.map(|def| Entity::Def(*def).place(context.db).ok_or(*def)).collect::<FxHashSet<_>>().len()
        });
        // Finding those places is nobody's work.
        self.state.lock().database.take_executions();
        Stats { bodies: earlier_bodies + places.unwrap_or(bodies.len()), semantic, queries }
    }
}

impl Tally {
    pub fn add_if_many(&mut self, database: &Database) {
        if database.execution_count() > LONGEST_LOG {
            self.add(database);
        }
    }

    /// The database is about to be replaced.
    pub fn close(&mut self, database: &Database) {
        self.add(database);
        self.earlier_bodies += std::mem::take(&mut self.bodies).len();
    }

    fn add(&mut self, database: &Database) {
        for execution in database.take_executions() {
            self.semantic += usize::from(execution.is_semantic());
            if BODY_QUERIES.contains(&execution.query.as_str()) {
                self.bodies.insert(DefKey::from_id(execution.key).id(database));
            }
            *self.queries.entry(execution.query).or_default() += 1;
        }
    }
}

impl std::iter::Sum for Stats {
    fn sum<I: Iterator<Item = Stats>>(parts: I) -> Stats {
        parts.fold(Stats::default(), |mut sum, part| {
            sum.bodies += part.bodies;
            sum.semantic += part.semantic;
            part.queries.into_iter().for_each(|(name, count)| *sum.queries.entry(name).or_default() += count);
            sum
        })
    }
}
