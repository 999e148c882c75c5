//! How much work was done, counted from the queries that ran, and why stored results did not spare it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::DefId;
use sage_resolve::{Database, DefKey};
use salsa::plumbing::FromId;

use crate::subject::SubjectHash;

const BODY_QUERIES: [&str; 2] = ["resolve_body", "infer"];

/// A server may never be asked for its statistics, so the log of executions is added up whenever it grows past this.
const LONGEST_LOG: usize = 4096;

const NO_RESULT: &str = "no stored result";

/// In the workspace's database, and in those of its batches. What building an index or a summary takes is not counted.
#[derive(Default)]
pub struct Work {
    /// Executions of every query but parsing, lowering and position look-up.
    pub semantic: usize,
    /// Executions, by the query's name.
    pub queries: BTreeMap<&'static str, usize>,
    /// The items that were resolved or inferred.
    pub bodies: FxHashSet<DefId>,
    /// How many more there were in databases that have been replaced.
    pub earlier_bodies: usize,
    /// How many items were checked, by what had changed.
    pub rechecked: BTreeMap<String, usize>,
    /// How often all modules of a crate were gone through.
    pub summaries: usize,
}

#[derive(Default)]
pub(crate) struct Rechecks {
    is_on: AtomicBool,
    /// Why each result was dropped that has not been worked out since.
    causes: Mutex<FxHashMap<SubjectHash, String>>,
    counts: Mutex<BTreeMap<String, usize>>,
    summaries: AtomicUsize,
    /// The executions in the databases of batches.
    batches: Mutex<Work>,
}

impl Work {
    pub(crate) fn add_if_many(&mut self, database: &Database) {
        if database.execution_count() > LONGEST_LOG {
            self.add(database);
        }
    }

    /// The database is about to be replaced.
    pub(crate) fn close(&mut self, database: &Database) {
        self.add(database);
        self.earlier_bodies += std::mem::take(&mut self.bodies).len();
    }

    pub(crate) fn add(&mut self, database: &Database) {
        for execution in database.take_executions() {
            self.semantic += usize::from(execution.is_semantic());
            if BODY_QUERIES.contains(&execution.query) {
                self.bodies.insert(DefKey::from_id(execution.key).id(database));
            }
            *self.queries.entry(execution.query).or_default() += 1;
        }
    }
}

impl Rechecks {
    pub fn turn_on(&self) {
        self.is_on.store(true, Ordering::Relaxed);
    }

    pub fn count_summary(&self) {
        if self.is_on() {
            self.summaries.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub fn add_batch(&self, database: &Database) {
        self.batches.lock().add(database);
    }

    pub fn is_on(&self) -> bool {
        self.is_on.load(Ordering::Relaxed)
    }

    pub fn explain(&self, result: SubjectHash, cause: &str) {
        self.causes.lock().insert(result, cause.to_owned());
    }

    pub fn count(&self, result: SubjectHash) {
        if self.is_on() {
            let cause = self.causes.lock().remove(&result).unwrap_or_else(|| NO_RESULT.to_owned());
            *self.counts.lock().entry(cause).or_default() += 1;
        }
    }

    pub fn move_into(&self, work: &mut Work) {
        let batches = std::mem::take(&mut *self.batches.lock());
        work.semantic += batches.semantic;
        work.bodies.extend(batches.bodies);
        batches.queries.into_iter().for_each(|(query, count)| *work.queries.entry(query).or_default() += count);
        work.rechecked = std::mem::take(&mut self.counts.lock());
        work.summaries = self.summaries.swap(0, Ordering::Relaxed);
    }
}
