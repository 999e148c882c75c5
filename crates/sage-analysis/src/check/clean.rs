//! A check of the whole selection, which passes over the crates that are known to be clean.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_engine::{CleanCrates, Purpose, Results};
use sage_ir::id::{CrateId, hash_bytes};
use serde::{Deserialize, Serialize};

use super::crates::{files_of, results_of_plans};
use super::schedule::digest_of;
use super::{FileResult, Job, Plan, Walk};
use crate::answer::Error;
use crate::context::Context;

/// How many bodies a file has in one crate. It is all that a report needs of a clean file.
#[derive(Copy, Clone, Serialize, Deserialize)]
pub(super) struct Bodies {
    pub file: FileKey,
    pub count: u32,
}

#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct FileKey(u64);

pub(super) struct Covered<'db> {
    /// Of the crates that were opened.
    pub results: Vec<(Job<'db>, FileResult)>,
    /// Of the others.
    pub clean: Vec<Bodies>,
}

impl FileKey {
    pub fn of(path: &Path) -> FileKey {
        FileKey(hash_bytes(path.as_os_str().as_encoded_bytes()))
    }
}

/// Each plan is for a whole crate.
pub(super) fn check_unless_clean<'db>(context: Context<'db>, plans: Vec<Plan<'db>>) -> Result<Covered<'db>, Error> {
    let crates: Vec<CrateId> = plans.iter().map(|(krate, _)| krate.id).collect();
    let Some(table) = CleanCrates::load(context.stores, context.database, &crates) else {
        return Ok(Covered { results: results_of_plans(context, &plans)?, clean: Vec::new() });
    };
    let found = context.on_all_cores(&crates, |context, krate| table.find::<Vec<Bodies>>(context.database, *krate))?;
    let (mut clean, mut to_open) = (Vec::new(), Vec::new());
    for (plan, found) in plans.into_iter().zip(found) {
        match found {
            Some(bodies) => clean.extend(bodies),
            None => to_open.push(plan),
        }
    }
    let results = results_of_plans(context, &to_open)?;

    let with_findings: FxHashSet<CrateId> =
        results.iter().filter(|(_, result)| !result.is_clean()).map(|((krate, _), _)| krate.id).collect();
    let newly_clean =
        Vec::from_iter(to_open.iter().map(|(krate, _)| krate.id).filter(|id| !with_findings.contains(id)));
    table.keep(context.database, &newly_clean, |krate| stored_bodies(context, krate));
    Ok(Covered { results, clean })
}

/// None unless every result of the crate's check is in its graph, whose inputs then cover them all.
fn stored_bodies(context: Context<'_>, krate: CrateId) -> Option<Vec<Bodies>> {
    let walk = Walk { db: context.database, results: &Results::new(context.stores, Purpose::Check) };
    let (mut bodies, mut digests) = (Vec::new(), FxHashMap::default());
    for (path, loaders) in files_of(context, &context.db.graph()[krate]).ok()? {
        let result = walk.known_file(&loaders)?;
        bodies.push(Bodies { file: FileKey::of(path), count: result.bodies });
        digests.extend(result.digests);
    }
    walk.known_crate_warnings(krate, digest_of(context, krate, &digests))?;
    Some(bodies)
}
