//! How much work was done, and why.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use sage_engine::Work;
use sage_resolve::{DefFlags, def_info};
use serde::Serialize;

use super::Session;
use crate::names::entity::Entity;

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
    /// How many items were checked, by what had changed: "the signature of `total`", or "no stored result". One that several
    /// crates share counts for each. The phrases are no stable interface.
    pub rechecked: BTreeMap<String, usize>,
    /// How often all modules of a crate were gone through, since no stored summary of them held.
    pub summaries: usize,
}

impl Session {
    /// Starts counting. It costs a little on every query, so it is off until this is called.
    pub fn record_stats(&self) {
        self.engine.record_work();
    }

    /// The work done since the last call.
    pub fn take_stats(&self) -> Stats {
        let Work { semantic, queries, bodies, earlier_bodies, rechecked, summaries } = self.engine.take_work();
        let places = self.run(|context| {
            // Inference also looks at items that have only a signature.
            let with_body = bodies.iter().filter(|def| def_info(context.db, **def).flags.contains(DefFlags::HAS_BODY));
            with_body.map(|def| Entity::Def(*def).place(context.db).ok_or(*def)).collect::<FxHashSet<_>>().len()
        });
        // Finding those places is nobody's work.
        self.engine.take_work();
        let queries = queries.into_iter().map(|(query, count)| (query.to_owned(), count)).collect();
        Stats { bodies: earlier_bodies + places.unwrap_or(bodies.len()), semantic, queries, rechecked, summaries }
    }
}

impl std::iter::Sum for Stats {
    fn sum<I: Iterator<Item = Stats>>(parts: I) -> Stats {
        parts.fold(Stats::default(), |mut sum, part| {
            sum.bodies += part.bodies;
            sum.semantic += part.semantic;
            sum.summaries += part.summaries;
            part.queries.into_iter().for_each(|(name, count)| *sum.queries.entry(name).or_default() += count);
            part.rechecked.into_iter().for_each(|(cause, count)| *sum.rechecked.entry(cause).or_default() += count);
            sum
        })
    }
}
