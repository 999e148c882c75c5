//! Which crates a check covers, and the results for each of their files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_check::CrateWarning;
use sage_engine::{Purpose, Results};
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::crate_loaders;

use super::file::holders;
use super::schedule::{check_jobs, fold_crates};
use super::{FileResult, Job, Plan};
use crate::answer::{Error, Outcome};
use crate::context::Context;

/// What a check of these files covers; with none, what `cargo check` would compile.
pub(crate) fn plans<'db>(context: Context<'db>, files: &[PathBuf]) -> Outcome<Vec<Plan<'db>>> {
    match files {
        [] => Ok(context.checked_crates().map(|krate| (krate, None)).collect()),
        _ => plans_for(context, files),
    }
}

/// A file is checked in the selected crates that hold it; if none does, as an editor would have it.
fn plans_for<'db>(context: Context<'db>, files: &[PathBuf]) -> Outcome<Vec<Plan<'db>>> {
    let mut paths = BTreeMap::<CrateId, Vec<&Path>>::new();
    for file in files {
        let file = context.file(file)?;
        let path = file.path(context.db);
        let near = context.checked_crates().filter(|krate| path.starts_with(&krate.folder));
        let selected: Vec<&Crate> = near.filter(|krate| context.holds_file(krate, path)).collect();
        let crates = if selected.is_empty() { holders(context, file)? } else { selected };
        crates.into_iter().for_each(|krate| paths.entry(krate.id).or_default().push(path));
    }
    Ok(paths.into_iter().map(|(id, paths)| (&context.db.graph()[id], Some(paths))).collect())
}

/// Opens the crates, goes through their files, and then looks at each crate as a whole, all on all cores. What is
/// unused in one file depends on the others, so those are checked too.
pub(super) fn results_of_plans<'db>(
    context: Context<'db>,
    plans: &[Plan<'db>],
) -> Result<Vec<(Job<'db>, FileResult)>, Error> {
    context.with_results_of(Purpose::Check, plans.iter().map(|(krate, _)| krate.id), |results| {
        let mut checked = check_crates(context, results, &Vec::from_iter(plans.iter().map(|(krate, _)| *krate)))?;
        let named: FxHashMap<CrateId, &Vec<&Path>> =
            plans.iter().filter_map(|(krate, named)| Some((krate.id, named.as_ref()?))).collect();
        checked.retain(|((krate, path), _)| named.get(&krate.id).is_none_or(|named| named.contains(path)));
        Ok(checked)
    })
}

/// A warning that rests on a whole crate comes as one more result for its file.
pub(crate) fn check_crates<'db>(
    context: Context<'db>,
    results: &Results<'db>,
    crates: &[&'db Crate],
) -> Result<Vec<(Job<'db>, FileResult)>, Error> {
    let mut checked = check_files(context, results, crates.iter().copied())?;
    for (krate, warnings) in crates.iter().zip(fold_crates(context, results, crates, &checked)?) {
        for CrateWarning { file, item, warning } in warnings {
            let result = FileResult { warnings: vec![(item, vec![warning])], ..FileResult::default() };
            checked.extend(crate_loaders(context.db, krate.id).get(file).map(|(path, _)| ((*krate, &**path), result)));
        }
    }
    Ok(checked)
}

pub(crate) fn check_files<'db>(
    context: Context<'db>,
    results: &Results<'db>,
    crates: impl Iterator<Item = &'db Crate>,
) -> Result<Vec<(Job<'db>, FileResult)>, Error> {
    let mut jobs = Vec::new();
    for krate in crates {
        jobs.extend(files_of(context, krate)?.into_iter().map(|(path, loaders)| ((krate, path), loaders)));
    }
    check_jobs(context.database, results, jobs)
}

/// Each with the modules and `include!`s that load it.
pub(super) fn files_of<'db>(context: Context<'db>, krate: &Crate) -> Result<Vec<(&'db Path, Vec<DefId>)>, Error> {
    let (mut files, mut positions) = (Vec::<(&Path, Vec<DefId>)>::new(), FxHashMap::default());
    for (path, loader) in crate_loaders(context.db, krate.id) {
        let position = *positions.entry(path.as_os_str()).or_insert(files.len());
        if position == files.len() {
            files.push((path.as_path(), Vec::new()));
        }
        files[position].1.push(*loader);
    }
    if files.is_empty() {
        context.file(&context.shown(&krate.root_file)).map_err(|miss| Error(miss.reason))?;
    }
    Ok(files)
}
