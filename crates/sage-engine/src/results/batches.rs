//! Long work in bounded memory.
//!
//! A database keeps the code, the types and the graph of every body that it has seen, some 20 kB for each. So past the
//! first results of a question, its jobs run in batches. Each batch has a database of its own, which is dropped once its
//! results are in the graphs. A thread that finds the batch full starts the next, and the last to leave one finishes it.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::CrateId;
use sage_resolve::Database;

use super::Results;
use crate::Error;
use crate::threads::{in_background, in_parallel};

/// How many new results a database takes.
#[derive(Copy, Clone)]
struct Limits {
    /// The workspace's own, which has done the work of finding what an edit changed, and is kept for the next question.
    first: usize,
    /// Each batch works out again what it needs of the others' items, so smaller ones take more time.
    batch: usize,
}

const FOR_A_COMMAND: Limits = Limits { first: 3_000, batch: 10_000 };
/// It checks in the pauses between requests, where time counts for less than memory.
const FOR_A_SERVER: Limits = Limits { first: 200, batch: 1_000 };

struct Batch<'a> {
    /// Locked only to be cloned.
    db: Mutex<Database>,
    results: Results<'a>,
    /// That of each job that has been done in it.
    crates: Mutex<Vec<CrateId>>,
}

struct Batches<'r, 'a> {
    first: &'r Results<'a>,
    limits: Limits,
    /// None while the first database has room.
    current: Mutex<Option<Arc<Batch<'a>>>>,
    /// How many of each crate's jobs no finished batch has done. When none is left its graph is stored, which frees it.
    /// The other graphs wait for [`Results::keep`].
    unfinished: Mutex<FxHashMap<CrateId, usize>>,
}

impl<'a> Results<'a> {
    /// Maps the jobs in order, on every core. Each must use only the database and the results that it is given.
    ///
    /// Jobs that share much work should stand together.
    pub fn in_batches<J: Sync, T: Send>(
        &self,
        db: &Database,
        jobs: &[J],
        crate_of: impl Fn(&J) -> CrateId + Sync,
        work: impl Fn(&Database, &Results<'a>, &J) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut limits = if self.stores.interrupt.is_some() { FOR_A_SERVER } else { FOR_A_COMMAND };
        #[allow(clippy::disallowed_methods)] // TUNE
        if let Ok(n) = std::env::var("BATCH") {
            limits.batch = n.parse().unwrap();
        } // TUNE
        let mut unfinished = FxHashMap::default();
        jobs.iter().for_each(|job| *unfinished.entry(crate_of(job)).or_default() += 1);
        let batches = Batches { first: self, limits, current: Mutex::default(), unfinished: unfinished.into() };
        let run = |db: &mut Database, job: &J| {
            let Some(batch) = batches.join(db) else { return work(db, self, job) };
            let own = batch.db.lock().clone();
            let value = work(&own, &batch.results, job);
            drop(own);
            batch.crates.lock().push(crate_of(job));
            batches.leave(batch);
            value
        };
        let values = in_parallel(jobs, || db.clone(), run);
        if let Some(last) = batches.current.into_inner().and_then(Arc::into_inner) {
            let db = last.finish(self, |_| false);
            in_background(move || drop(db));
        }
        values
    }

    fn new_count(&self) -> usize {
        self.table.lock().new.len()
    }
}

impl<'a> Batches<'_, 'a> {
    /// The batch for the next job. None if the job is for `db` itself.
    fn join(&self, db: &Database) -> Option<Arc<Batch<'a>>> {
        let mut current = self.current.lock();
        match &*current {
            // No results are stored under an assumed cfg, so none are counted.
            None if self.first.new_count() < self.limits.first => return None,
            Some(batch) if batch.results.new_count() < self.limits.batch => return Some(batch.clone()),
            _ => {}
        }
        let results = Results::new(self.first.stores, self.first.purpose);
        let next = Arc::new(Batch { db: db.sibling().into(), results, crates: Mutex::default() });
        let full = current.replace(next.clone());
        drop(current);
        if let Some(full) = full {
            self.leave(full);
        }
        Some(next)
    }

    fn leave(&self, batch: Arc<Batch<'a>>) {
        if let Some(batch) = Arc::into_inner(batch) {
            let finished = self.count_as_finished(&batch.crates.lock());
            batch.finish(self.first, |krate| finished.contains(&krate));
        }
    }

    /// Takes the crate of each job, and gives those that have none left.
    fn count_as_finished(&self, crates: &[CrateId]) -> FxHashSet<CrateId> {
        let mut unfinished = self.unfinished.lock();
        let was_last = |krate: &CrateId| {
            unfinished.get_mut(krate).is_some_and(|left| {
                *left -= 1;
                *left == 0
            })
        };
        crates.iter().copied().filter(was_last).collect()
    }
}

impl Batch<'_> {
    /// Adds its results to the graphs, and stores those of the crates that `is_due` chooses.
    fn finish(self, first: &Results<'_>, is_due: impl Fn(CrateId) -> bool + Sync) -> Database {
        let db = self.db.into_inner();
        first.table.lock().in_batches.extend(self.results.table.lock().worked_out());
        self.results.record(&db, is_due);
        first.stores.rechecks.add_batch(&db);
        db
    }
}
