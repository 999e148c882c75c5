//! Getting the records of a batch of jobs from cargo, with as much as can be taken from the user's `target/`.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::import::TargetFolder;
use super::run::Cargo;
use super::{Builds, Record};
use crate::snapshot::Job;

/// How many jobs the user is told by name.
const NAMED: usize = 4;

/// `invocation` reaches every job of the batch, and each has a record afterwards.
pub(super) fn build(builds: &Builds, invocation: usize, mut batch: BTreeSet<usize>) {
    builds.options.progress.during(&label(builds, &batch), || {
        if batch.iter().any(|&job| may_lack_published_parts(builds, job))
            && let Some(target) = TargetFolder::find(builds)
        {
            let imported = target.import(builds, invocation);
            // The user may have built only with tests, or only without. Many jobs are the same either way.
            let wanting = batch.difference(&imported).filter(|&&job| !builds.snapshot.units.has_editable_code(job));
            let others: BTreeSet<usize> = wanting.flat_map(|&job| builds.job(job).invocations.clone()).collect();
            for other in others.into_iter().filter(|&other| other != invocation) {
                let only_there = &target.import(builds, other) - &imported;
                if !only_there.is_disjoint(&batch) {
                    run(builds, other, only_there);
                }
            }
            // Those that nobody has asked for cost nothing now, and a run of cargo each later.
            batch.extend(imported);
        }
        run(builds, invocation, batch);
    });
}

fn run(builds: &Builds, invocation: usize, mut batch: BTreeSet<usize>) {
    batch.retain(|&job| builds.peek(job).is_none());
    if batch.is_empty() {
        return;
    }
    batch.extend(built_on_the_way(builds, invocation, &batch));
    let start = SystemTime::now();
    let report = Cargo::prepare(builds, invocation).and_then(|cargo| cargo.build(&batch));
    for job in batch {
        let record = match &report {
            Ok(report) => Record::from_report(builds, builds.job(job), report),
            Err(reason) => builds.not_run(job, reason.clone()),
        };
        builds.adopt(job, builds.keep(job, record, start));
    }
}

/// The published jobs that need no other parts than the batch, such as a macro that another macro uses. Cargo builds them
/// anyway, and their records would take a run of cargo each later.
fn built_on_the_way(builds: &Builds, invocation: usize, batch: &BTreeSet<usize>) -> Vec<usize> {
    let units = &builds.snapshot.units;
    let planned: BTreeSet<&usize> = batch.iter().flat_map(|&job| &builds.job(job).parts).collect();
    let is_built = |job: &Job| job.invocations.contains(&invocation) && job.parts.iter().all(|it| planned.contains(it));
    let published = (0..units.jobs.len()).filter(|&job| !units.has_editable_code(job));
    published.filter(|&job| is_built(builds.job(job)) && builds.peek(job).is_none()).collect()
}

/// False after an edit to a macro or a script that was built before: its dependencies are in the build folder.
fn may_lack_published_parts(builds: &Builds, job: usize) -> bool {
    builds.parts(builds.job(job)).any(|part| !part.is_editable)
        && !builds.stored(job).is_some_and(|earlier| earlier.outputs.hold(&builds.environment))
}

/// What the user is told to be waiting for.
fn label(builds: &Builds, batch: &BTreeSet<usize>) -> String {
    let names: BTreeSet<&str> = batch.iter().map(|&job| &*builds.goal(job).name).collect();
    let more = if names.len() > NAMED { format!(" and {} more", names.len() - NAMED) } else { String::new() };
    format!("building macros and build scripts: {}{more}", Vec::from_iter(names.into_iter().take(NAMED)).join(", "))
}
