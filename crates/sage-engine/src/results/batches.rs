//! Long work in bounded memory.
//!
//! A database keeps the code, the types and the graph of every body that it has seen, some 20 kB for each. So past the
//! first results of a question, its jobs run in batches. Each batch has a database of its own, which is dropped once its
//! results are in the graphs. A thread that finds the batch full starts the next, and the last to leave one finishes it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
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
    /// Each batch works out again what it needs of the others' items, so very small ones take more time.
    batch: usize,
    /// Up to here a job that has begun may go on. One macro call can give a file tens of thousands of items.
    unfinished: usize,
}

const FOR_A_COMMAND: Limits = Limits { first: 2_000, batch: 3_000, unfinished: 4_500 };
/// It checks in the pauses between requests, where time counts for less than memory and than giving way at once.
const FOR_A_SERVER: Limits = Limits { first: 200, batch: 1_000, unfinished: 4_000 };

struct Batch<'a> {
    /// Locked only to be cloned.
    db: Mutex<Database>,
    results: Results<'a>,
    /// That of each job that has been done in it.
    crates: Mutex<Vec<CrateId>>,
    end: End,
}

/// Is set when it is dropped, after a panic too.
#[derive(Default)]
struct End(Arc<OnceLock<()>>);

struct Batches<'r, 'a> {
    first: &'r Results<'a>,
    limits: Limits,
    /// None while the first database has room.
    current: Mutex<Option<Arc<Batch<'a>>>>,
    /// How many of each crate's jobs no finished batch has done. When none is left its graph is stored, which frees it.
    /// The other graphs wait for [`Results::keep`].
    unfinished: Mutex<FxHashMap<CrateId, usize>>,
}

/// What a job unwinds with when its database is full.
struct Full;

impl<'a> Results<'a> {
    /// Maps the jobs in order, on every core. Each must use only the database and the results that it is given, and may be
    /// started again. Jobs that share much work should stand together.
    pub fn in_batches<J: Sync, T: Send>(
        &self,
        db: &Database,
        jobs: &[J],
        crate_of: impl Fn(&J) -> CrateId + Sync,
        work: impl Fn(&Database, &Results<'a>, &J) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let limits = if self.stores.interrupt.is_some() { FOR_A_SERVER } else { FOR_A_COMMAND };
        let mut unfinished = FxHashMap::default();
        jobs.iter().for_each(|job| *unfinished.entry(crate_of(job)).or_default() += 1);
        let batches = Batches { first: self, limits, current: Mutex::default(), unfinished: unfinished.into() };
        self.table.lock().limit = Some(limits.unfinished);
        let run = |db: &mut Database, job: &J| batches.run(db, crate_of(job), |db, results| work(db, results, job));
        let values = in_parallel(jobs, || db.clone(), run);
        self.table.lock().limit = None;
        if let Some(last) = batches.current.into_inner().and_then(Arc::into_inner) {
            last.results.table.lock().limit = None;
            let db = last.finish(self);
            in_background(move || drop(db));
        }
        values
    }

    /// It is called between queries, so unwinding leaves the database whole.
    pub(super) fn stop_if_full(&self) {
        let table = self.table.lock();
        if table.limit.is_some_and(|limit| table.new.len() >= limit) {
            drop(table);
            resume_unwind(Box::new(Full));
        }
    }

    fn new_count(&self) -> usize {
        self.table.lock().new.len()
    }
}

impl<'a> Batches<'_, 'a> {
    fn run<T>(&self, db: &Database, krate: CrateId, job: impl Fn(&Database, &Results<'a>) -> T) -> T {
        let mut earlier: Option<Arc<OnceLock<()>>> = None;
        loop {
            let Some(batch) = self.join(db) else {
                let Some(value) = unless_full(|| job(db, self.first)) else { continue };
                return value;
            };
            // The job then finds in the graph what it did in the last batch.
            if let Some(end) = earlier.replace(batch.end.0.clone()) {
                end.wait();
            }
            let own = batch.db.lock().clone();
            let value = unless_full(|| job(&own, &batch.results));
            drop(own);
            if value.is_some() {
                batch.crates.lock().push(krate);
            }
            self.leave(db, batch);
            if let Some(value) = value {
                return value;
            }
        }
    }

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
        results.table.lock().limit = Some(self.limits.unfinished);
        let next = Arc::new(Batch { db: db.sibling().into(), results, crates: Mutex::default(), end: End::default() });
        let full = current.replace(next.clone());
        drop(current);
        if let Some(full) = full {
            self.leave(db, full);
        }
        Some(next)
    }

    fn leave(&self, db: &Database, batch: Arc<Batch<'a>>) {
        let Some(batch) = Arc::into_inner(batch) else { return };
        let crates = std::mem::take(&mut *batch.crates.lock());
        // First, since writing a large graph takes as much memory as a batch.
        drop(batch.finish(self.first));
        for krate in self.count_as_finished(&crates) {
            self.first.with_graph_taken(db, krate, |live, graph| self.first.save(live, graph));
        }
    }

    /// Takes the crate of each job, and gives those that have none left.
    fn count_as_finished(&self, crates: &[CrateId]) -> Vec<CrateId> {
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
    /// Adds its results to the graphs.
    fn finish(self, first: &Results<'_>) -> Database {
        let db = self.db.into_inner();
        first.table.lock().in_batches.extend(self.results.table.lock().worked_out());
        self.results.record(&db, |_| false);
        first.stores.rechecks.add_batch(&db);
        db
    }
}

impl Drop for End {
    fn drop(&mut self) {
        _ = self.0.set(());
    }
}

fn unless_full<T>(job: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(job)) {
        Ok(value) => Some(value),
        Err(payload) if payload.is::<Full>() => None,
        Err(payload) => resume_unwind(payload),
    }
}
