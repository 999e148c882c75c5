//! Which files of a check need work, and in which order they get it.

use rustc_hash::FxHashMap;
use sage_engine::Results;
use sage_ir::Db as _;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::Database;

use super::{FileResult, Job, Walk};
use crate::answer::Error;

/// A file with the modules and `include!`s that load it.
type Loaded<'db> = (Job<'db>, Vec<DefId>);

/// After most edits one file needs work, and then no thread is started.
pub(crate) fn check_jobs<'db>(
    db: &Database,
    results: &Results<'db>,
    jobs: Vec<Loaded<'db>>,
) -> Result<Vec<(Job<'db>, FileResult)>, Error> {
    let known = jobs.iter().map(|(_, loaders)| Walk { db, results }.known_file(loaders)).collect();
    let checked = filled_in(&jobs, known, |missing| check_dependencies_first(db, results, missing))?;
    Ok(jobs.into_iter().map(|(job, _)| job).zip(checked).collect())
}

/// A value for each job: the known one, or else what `work` gives when it is handed all the jobs that lack one.
pub(super) fn filled_in<J, T>(
    jobs: &[J],
    known: Vec<Option<T>>,
    work: impl FnOnce(&[&J]) -> Result<Vec<T>, Error>,
) -> Result<Vec<T>, Error> {
    let missing: Vec<&J> = jobs.iter().zip(&known).filter(|(_, value)| value.is_none()).map(|(job, _)| job).collect();
    let mut new = if missing.is_empty() { Vec::new() } else { work(&missing)? }.into_iter();
    Ok(known.into_iter().filter_map(|value| value.or_else(|| new.next())).collect())
}

/// A crate's table of impls is then made in the batch that checks the crate, which needs the same files parsed.
fn check_dependencies_first<'db>(
    db: &Database,
    results: &Results<'db>,
    jobs: &[&Loaded<'db>],
) -> Result<Vec<FileResult>, Error> {
    let crate_of = |&position: &usize| jobs[position].0.0.id;
    let mut order = Vec::from_iter(0..jobs.len());
    if order.iter().any(|position| crate_of(position) != crate_of(&0)) {
        let crates = db.graph().dependencies_first(order.iter().map(crate_of));
        let ranks: FxHashMap<CrateId, usize> = crates.iter().map(|krate| krate.id).zip(0..).collect();
        order.sort_by_key(|position| ranks[&crate_of(position)]);
    }
    let check = |db: &Database, results: &Results<'db>, &position: &usize| {
        let ((_, path), loaders) = jobs[position];
        (position, Walk { db, results }.file(path, loaders))
    };
    let mut checked = results.in_batches(db, &order, crate_of, check)?;
    checked.sort_unstable_by_key(|(position, _)| *position);
    Ok(checked.into_iter().map(|(_, result)| result).collect())
}
