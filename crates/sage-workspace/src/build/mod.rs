//! Build scripts and compiled proc macros: each made when it is first needed, and kept until an input changes.

mod baseline;
mod batch;
mod direct;
mod fault;
mod folder;
mod import;
mod messages;
mod record;
mod report;
mod run;
mod script;
mod sources;
mod wrapper;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

use parking_lot::Mutex;
use sage_index::{Key, Lock, Store};

use crate::environment::Environment;
use crate::inputs::{Inputs, Probe, hash};
use crate::options::Options;
use crate::snapshot::{Job, Part, PartKind, Snapshot};
use baseline::{Baselines, Standing};
pub use fault::{BuildFault, BuildFaultKind, CompilerError};
pub use folder::is_generated;
use record::Doubt;
pub(crate) use record::{Product, Record};

/// Each run of cargo costs a few tenths of a second before it builds anything. A process that has needed this many
/// is indexing widely, so from then on each run takes along the published scripts that need nothing else compiled.
const RUNS_BEFORE_BATCHING: u32 = 3;

pub(crate) struct Builds {
    snapshot: Arc<Snapshot>,
    options: Options,
    environment: Environment,
    store: Store,
    baselines: Baselines,
    /// The published jobs whose baselines do not hold.
    departed: OnceLock<Vec<usize>>,
    /// By job.
    records: Vec<OnceLock<Record>>,
    reruns: Mutex<Reruns>,
    /// The jobs that threads are waiting for. The next to get its turn builds them all.
    waiting: Mutex<BTreeSet<usize>>,
    /// Held while cargo runs; counts its runs.
    turn: Mutex<u32>,
    /// When the first build failed. What mends one, such as installing a library, cannot be watched.
    failed_at: OnceLock<Instant>,
}

/// The runs that a server has made since it took a script's output.
#[derive(Default)]
struct Reruns {
    /// By job, the last record with the same output.
    latest: BTreeMap<usize, Record>,
    count: usize,
    has_changed_output: bool,
}

impl Builds {
    pub fn new(snapshot: Arc<Snapshot>, options: &Options, store: &Store) -> Builds {
        let private = store.area("workspaces", crate::BUILD);
        Builds {
            records: snapshot.units.jobs.iter().map(|_| OnceLock::new()).collect(),
            baselines: Baselines::new(store, &private, &snapshot.units.jobs),
            departed: OnceLock::new(),
            snapshot,
            options: options.clone(),
            environment: Environment::new(&options.env),
            store: private,
            reruns: Mutex::default(),
            waiting: Mutex::default(),
            turn: Mutex::default(),
            failed_at: OnceLock::new(),
        }
    }

    pub fn get(&self, job: usize) -> &Record {
        self.prepare([job]);
        self.records[job].get_or_init(|| self.not_run(job, "it was not built".to_owned()))
    }

    /// The record, if this process has asked for it or it is stored. Builds nothing.
    pub fn peek(&self, job: usize) -> Option<&Record> {
        self.records[job].get().or_else(|| {
            let is_due = |record: &Record| record.rerun.as_ref().is_some_and(|rerun| rerun.is_always_due);
            let stored = self.stored(job).filter(|record| !is_due(record) || self.snapshot.no_build);
            Some(self.adopt(job, stored.filter(|record| record.holds(&self.environment))?))
        })
    }

    pub fn prepare(&self, jobs: impl IntoIterator<Item = usize>) {
        let missing: Vec<usize> = jobs.into_iter().filter(|&job| self.peek(job).is_none()).collect();
        if missing.is_empty() {
            return;
        }
        if let Some(reason) = self.refusal() {
            return missing.into_iter().for_each(|job| _ = self.records[job].set(self.not_run(job, reason.clone())));
        }
        self.waiting.lock().extend(&missing);
        let mut runs = self.turn.lock();
        // Whoever held the lock may have built the same.
        let _other_processes = self.lock();
        for job in self.still_waiting() {
            if let Some(record) = self.rerun(job) {
                self.adopt(job, record);
            }
        }
        if self.options.is_unattended {
            for job in self.still_waiting() {
                _ = self.records[job].set(self.not_run(job, "no command has built it yet".to_owned()));
            }
        }
        while let Some(&first) = missing.iter().find(|&&job| self.peek(job).is_none()) {
            let mut batch = self.still_waiting();
            let invocation = self.best_invocation(first, &batch);
            if *runs >= RUNS_BEFORE_BATCHING {
                let is_cheap = |&job: &usize| self.job(job).parts.len() == 1 && self.is_published_script(job);
                batch.extend((0..self.records.len()).filter(is_cheap).filter(|&job| self.peek(job).is_none()));
            }
            batch.retain(|&job| self.job(job).invocations.contains(&invocation));
            batch.insert(first);
            batch::build(self, invocation, batch);
            *runs += 1;
        }
    }

    /// What the published jobs among `jobs` add to the key of a crate above them: nothing, unless a variable or a file
    /// outside its package has steered one to another result than it first gave.
    pub fn departures(&self, jobs: impl Fn() -> BTreeSet<usize>) -> BTreeSet<Key> {
        // The first look at the baselines fixes them for this process, and a crate that needs no build may be opened
        // before any script has run.
        if self.records.is_empty() || (self.departed.get().is_none() && jobs().is_empty()) {
            return BTreeSet::new();
        }
        let standing = |job: usize| self.baselines.standing(job, self.job(job), &self.environment);
        let departed = self.departed.get_or_init(|| {
            let published = (0..self.records.len()).filter(|&job| !self.goal(job).is_editable);
            published.filter(|&job| matches!(standing(job), Standing::Departed { .. })).collect()
        });
        if departed.is_empty() {
            return BTreeSet::new();
        }
        let mut jobs = jobs();
        jobs.retain(|job| departed.contains(job));
        self.prepare(jobs.iter().copied());
        jobs.retain(|&job| standing(job) != Standing::Departed { identity: Some(self.get(job).identity) });
        jobs.into_iter().map(|job| hash(&(self.job(job).recipe, self.get(job).identity))).collect()
    }

    /// Of the jobs that have been used. A script whose inputs have changed is run to see whether its output has.
    pub fn is_stale(&self) -> bool {
        let mut reruns = self.reruns.lock();
        for (job, first) in self.used() {
            let latest = reruns.latest.get(&job).unwrap_or(first);
            if reruns.has_changed_output {
                break;
            } else if latest.holds(&self.environment) {
                continue;
            }
            let can_rerun = first.rerun.is_some() && self.refusal().is_none();
            let renewed = can_rerun.then(|| {
                let (_turn, _other_processes) = (self.turn.lock(), self.lock());
                self.stored(job).filter(|record| record.holds(&self.environment)).or_else(|| self.rerun(job))
            });
            // Equal outputs include the folder, from which generated files are still to be read.
            match renewed.flatten().filter(|record| record.outputs == first.outputs) {
                Some(record) => {
                    reruns.latest.insert(job, record);
                    reruns.count += 1;
                }
                None => reruns.has_changed_output = true,
            }
        }
        reruns.has_changed_output
    }

    /// Whether it is time to try a failed build again.
    pub fn is_due(&self) -> bool {
        self.failed_at.get().is_some_and(|time| time.elapsed() >= run::limits(&self.environment).total / 10)
    }

    /// Those of the builds that have been used.
    pub fn inputs(&self) -> Vec<Inputs> {
        let reruns = self.reruns.lock();
        self.used().flat_map(|(job, first)| reruns.latest.get(&job).unwrap_or(first).inputs()).cloned().collect()
    }

    /// Grows whenever [`Builds::inputs`] changes.
    pub fn revision(&self) -> usize {
        self.used().count() + self.reruns.lock().count
    }

    /// Whether the job rests on a variable that is set.
    pub fn reads_variables(&self, job: usize) -> bool {
        let is_set = |probe: &Probe| matches!(probe, Probe::Variable(name) if self.environment.get(name).is_some());
        let record = self.get(job);
        [&record.sources, &record.watched].iter().any(|inputs| inputs.filtered(is_set) != Inputs::default())
    }

    /// Whether the value of a variable may have been compiled into the job's product. A script that is not published need
    /// not declare what it reads.
    pub fn may_hold_variables(&self, job: usize) -> bool {
        self.reads_variables(job)
            || self.parts(self.job(job)).any(|part| part.is_editable && part.kind == PartKind::Script)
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

    fn still_waiting(&self) -> BTreeSet<usize> {
        let mut jobs = self.waiting.lock().clone();
        jobs.retain(|&job| self.peek(job).is_none());
        jobs
    }

    /// Of those that reach `first`, the one that reaches most of the batch. Among equals it is one without
    /// tests, which needs no dev-dependency to be downloaded.
    fn best_invocation(&self, first: usize, batch: &BTreeSet<usize>) -> usize {
        let invocations = &self.snapshot.units.invocations;
        let rank = |&invocation: &usize| {
            let reached = batch.iter().filter(|&&job| self.job(job).invocations.contains(&invocation));
            (reached.count(), !invocations[invocation].has_tests, std::cmp::Reverse(invocation))
        };
        self.job(first).invocations.iter().copied().max_by_key(rank).unwrap_or_default()
    }

    /// Runs the job's script without cargo, if that will do.
    fn rerun(&self, job: usize) -> Option<Record> {
        let start = SystemTime::now();
        Some(self.keep(job, direct::rerun(self, job, &self.stored(job)?)?, start))
    }

    /// Stores the record of a build that began at `start`, unless it failed.
    fn keep(&self, job: usize, mut record: Record, start: SystemTime) -> Record {
        // Not twice in a row: some scripts write to what they watch.
        if self.stored(job).is_none_or(|earlier| earlier.doubt.is_none()) {
            if record.sources.written_since(start) {
                record.doubt = Some(Doubt::Sources);
            } else if record.watched.written_since(start) {
                record.doubt = Some(Doubt::Watched);
            }
        }
        if record.product.is_ok() {
            self.store.put_blob(self.key(job), &record);
        } else {
            self.failed_at.get_or_init(Instant::now);
        }
        record
    }

    /// Makes it the record that this process answers from.
    fn adopt(&self, job: usize, record: Record) -> &Record {
        if !self.goal(job).is_editable {
            self.baselines.note(job, self.job(job), &record, &self.environment);
        }
        self.records[job].get_or_init(|| record)
    }

    fn used(&self) -> impl Iterator<Item = (usize, &Record)> {
        self.records.iter().enumerate().filter_map(|(job, record)| Some((job, record.get()?)))
    }

    fn not_run(&self, job: usize, why: String) -> Record {
        Record::failed(self.fault(self.goal(job), BuildFaultKind::NotRun { why }))
    }

    fn fault(&self, part: &Part, kind: BuildFaultKind) -> BuildFault {
        let package = self.snapshot.units.package(part.folder()).cloned().unwrap_or_default();
        BuildFault {
            package: part.name.clone(),
            package_id: package.id,
            version: package.version,
            edition: package.edition,
            manifest: part.manifest.clone(),
            file: part.root_file.clone(),
            is_script: part.kind == PartKind::Script,
            kind,
        }
    }

    /// Tells apart the builds of editable packages: those of two worktrees, and those of two versions of the sources.
    /// Cargo would take the first for one, and judges the second by time stamps alone.
    fn variant(&self, batch: &BTreeSet<usize>) -> Key {
        let state = |&job: &usize| self.stored(job).map(|earlier| earlier.state(&self.environment));
        hash(&batch.iter().map(|job| (self.key(*job), state(job))).collect::<Vec<_>>())
    }

    fn lock(&self) -> Lock {
        let key = hash(&("build", &self.snapshot.family));
        self.options.progress.if_slow("another Sage process is building", || self.store.lock(key))
    }

    fn stored(&self, job: usize) -> Option<Record> {
        self.store.blob(self.key(job))
    }

    /// What an editable package builds may hold its own path, so it belongs to one worktree.
    fn key(&self, job: usize) -> Key {
        let is_local = self.snapshot.units.has_editable_code(job);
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
