//! Which files and crates of a check need work, and in which order they get it.

use rustc_hash::FxHashMap;
use sage_check::{CrateWarning, UsageDigest};
use sage_engine::Results;
use sage_ir::Db as _;
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Database, crate_loaders};

use super::{FileResult, Job, Walk};
use crate::answer::Error;
use crate::context::Context;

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

/// The warnings about each crate as a whole. `checked` has all of their files.
pub(super) fn fold_crates(
    context: Context<'_>,
    results: &Results<'_>,
    crates: &[&Crate],
    checked: &[(Job<'_>, FileResult)],
) -> Result<Vec<Vec<CrateWarning>>, Error> {
    let of_files: FxHashMap<DefId, UsageDigest> = checked.iter().flat_map(|(_, it)| &it.digests).copied().collect();
    let with_digest = |krate: &&Crate| (krate.id, digest_of(context, krate.id, &of_files));
    let (jobs, walk) = (Vec::from_iter(crates.iter().map(with_digest)), Walk { db: context.database, results });
    let known = jobs.iter().map(|&(krate, digest)| walk.known_crate_warnings(krate, digest)).collect();
    let fold = |context: Context<'_>, &&(krate, digest): &&(CrateId, UsageDigest)| {
        Walk { db: context.database, results }.crate_warnings(krate, digest)
    };
    filled_in(&jobs, known, |missing| context.on_all_cores(missing, fold))
}

/// That of what a whole crate declares and uses. `of_files` has those of its files, by their loaders.
pub(super) fn digest_of(context: Context<'_>, krate: CrateId, of_files: &FxHashMap<DefId, UsageDigest>) -> UsageDigest {
    let loaders = crate_loaders(context.db, krate).iter();
    UsageDigest::of_all(loaders.filter_map(|(_, loader)| Some((*loader, *of_files.get(loader)?))))
}

/// A value for each job: the known one, or else what `work` gives when it is handed all the jobs that lack one.
fn filled_in<J, T>(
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
