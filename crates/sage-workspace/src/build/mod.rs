//! Build scripts and compiled proc macros: each made when it is first needed, and kept until an input changes.

mod folder;
mod record;
mod report;
mod run;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;
use sage_index::{Key, Store};

use crate::environment::Environment;
use crate::inputs::hash;
use crate::options::Options;
use crate::snapshot::{Job, Part, PartKind, Snapshot};
pub(crate) use record::{Product, Record};

/// Each run of cargo costs a few tenths of a second before it builds anything. A process that has needed this many
/// is indexing widely, so from then on each run takes along the published scripts that need nothing else compiled.
const RUNS_BEFORE_BATCHING: u32 = 3;

pub(crate) struct Builds {
    snapshot: Arc<Snapshot>,
    options: Options,
    environment: Environment,
    store: Store,
    /// By job.
    records: Vec<OnceLock<Record>>,
    /// The jobs that threads are waiting for. The next to get its turn builds them all.
    waiting: Mutex<BTreeSet<usize>>,
    /// Held while cargo runs; counts its runs.
    turn: Mutex<u32>,
    /// When the first build failed. What mends one, such as installing a library, cannot be watched.
    failed_at: OnceLock<Instant>,
}

impl Builds {
    pub fn new(snapshot: Arc<Snapshot>, options: &Options, store: &Store) -> Builds {
        Builds {
            records: snapshot.units.jobs.iter().map(|_| OnceLock::new()).collect(),
            snapshot,
            options: options.clone(),
            environment: Environment::new(&options.env),
            store: store.area("workspaces", crate::BUILD),
            waiting: Mutex::default(),
            turn: Mutex::default(),
            failed_at: OnceLock::new(),
        }
    }

    pub fn get(&self, job: usize) -> &Record {
        self.prepare([job]);
        self.records[job].get_or_init(|| Record::failed("it was not built".to_owned()))
    }

    /// The record, if this process has asked for it or it is stored. Builds nothing.
    pub fn peek(&self, job: usize) -> Option<&Record> {
        self.records[job].get().or_else(|| {
            let stored = self.stored(job).filter(|record| record.holds(&self.environment))?;
            Some(self.records[job].get_or_init(|| stored))
        })
    }

    pub fn prepare(&self, jobs: impl IntoIterator<Item = usize>) {
        let missing: Vec<usize> = jobs.into_iter().filter(|&job| self.peek(job).is_none()).collect();
        if missing.is_empty() {
            return;
        }
        if let Some(reason) = self.refusal() {
            return missing.into_iter().for_each(|job| _ = self.records[job].set(Record::failed(reason.clone())));
        }
        self.waiting.lock().extend(&missing);
        let mut runs = self.turn.lock();
        // Whoever held the lock may have built the same.
        let _other_processes = self.store.lock(hash(&("build", &self.snapshot.family)));
        while let Some(&first) = missing.iter().find(|&&job| self.peek(job).is_none()) {
            let jobs = &self.snapshot.units.jobs;
            let mut batch = self.waiting.lock().clone();
            if *runs >= RUNS_BEFORE_BATCHING {
                batch
                    .extend((0..jobs.len()).filter(|&job| jobs[job].parts.len() == 1 && self.is_published_script(job)));
            }
            batch.retain(|&job| jobs[job].invocation == jobs[first].invocation && self.peek(job).is_none());
            batch.insert(first);
            self.build(&batch);
            *runs += 1;
        }
    }

    /// Of the jobs that have been used.
    pub fn is_stale(&self) -> bool {
        self.records.iter().filter_map(OnceLock::get).any(|record| !record.holds(&self.environment))
    }

    /// Whether it is time to try a failed build again.
    pub fn is_due(&self) -> bool {
        self.failed_at.get().is_some_and(|time| time.elapsed() >= run::time_limit(&self.environment) / 10)
    }

    /// Those of the builds that have been used.
    pub fn inputs(&self) -> impl Iterator<Item = &crate::inputs::Inputs> {
        self.records.iter().filter_map(OnceLock::get).flat_map(|record| record.inputs())
    }

    /// Why nothing can be built.
    pub fn refusal(&self) -> Option<String> {
        let forbidden = self.snapshot.no_build.then(|| "`--no-build` is set".to_owned());
        forbidden.or_else(|| self.snapshot.failure.clone())
    }

    /// "the build script of `libc`", or "the proc macros of `serde_derive`".
    pub fn describe(&self, job: usize) -> String {
        let goal = self.goal(job);
        let what = if goal.kind == PartKind::Script { "build script" } else { "proc macros" };
        format!("the {what} of `{}`", goal.name)
    }

    fn build(&self, batch: &BTreeSet<usize>) {
        let names: Vec<&str> = batch.iter().map(|&job| &*self.goal(job).name).take(4).collect();
        let what = format!("building macros and build scripts: {}", names.join(", "));
        let start = SystemTime::now();
        let report = self.options.progress.during(&what, || run::cargo(self, batch));
        for &job in batch {
            let mut record = match &report {
                Ok(report) => Record::from_report(self, self.job(job), report),
                Err(reason) => Record::failed(reason.clone()),
            };
            // A source that was written meanwhile may have been read too early, so the next question builds again.
            // Not twice in a row: some scripts write to what they watch.
            record.is_doubtful =
                record.sources.written_since(start) && !self.stored(job).is_some_and(|earlier| earlier.is_doubtful);
            if record.product.is_ok() {
                self.store.put_blob(self.key(job), &record);
            } else {
                self.failed_at.get_or_init(Instant::now);
            }
            _ = self.records[job].set(record);
        }
    }

    /// Tells apart the builds of editable packages: those of two worktrees, and those of two versions of the sources.
    /// Cargo would take the first for one, and judges the second by time stamps alone.
    fn variant(&self, batch: &BTreeSet<usize>) -> Key {
        let state = |&job: &usize| self.stored(job).map(|earlier| earlier.state(&self.environment));
        hash(&batch.iter().map(|job| (self.key(*job), state(job))).collect::<Vec<_>>())
    }

    fn stored(&self, job: usize) -> Option<Record> {
        self.store.blob(self.key(job))
    }

    /// What an editable package builds may hold its own path, so it belongs to one worktree.
    fn key(&self, job: usize) -> Key {
        let is_local = self.parts(self.job(job)).any(|part| part.is_editable);
        self.store.hasher("build").with(&(self.job(job).key, is_local.then_some(&self.snapshot.root))).finish()
    }

    fn is_published_script(&self, job: usize) -> bool {
        self.goal(job).kind == PartKind::Script && !self.goal(job).is_editable
    }

    fn job(&self, job: usize) -> &Job {
        &self.snapshot.units.jobs[job]
    }

    fn goal(&self, job: usize) -> &Part {
        &self.snapshot.units.parts[self.job(job).parts[0]]
    }

    fn parts<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = &'a Part> {
        job.parts.iter().map(|&part| &self.snapshot.units.parts[part])
    }
}
