//! Finds definitions by their names alone. Each module file's names are a stored result, so the others stay unread.

use sage_engine::{Purpose, ResultKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, crate_defs, def_info, defs_of_module_files};
use serde::{Deserialize, Serialize};

use crate::context::Context;

const DECLARED: ResultKind<Declared> = ResultKind::naming_defs("names of a module file");

#[derive(Serialize, Deserialize)]
struct Declared {
    /// Each once, with spaces between them.
    names: String,
    modules: Vec<DefId>,
}

/// Some of [`crate_defs`], among them all whose names are wanted.
pub(crate) fn defs_possibly_named(
    context: Context<'_>,
    krate: CrateId,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<DefId> {
    let Some(mut files) = declared_in(context, krate) else { return crate_defs(context.db, krate) };
    files.retain(|(_, declared)| declared.names.split(' ').any(&is_wanted));
    defs_of_module_files(context.db, &Vec::from_iter(files.into_iter().map(|(module, _)| module)))
}

/// Those outside function bodies.
pub(crate) fn modules_of(context: Context<'_>, krate: CrateId) -> Vec<DefId> {
    match declared_in(context, krate) {
        Some(files) => files.into_iter().flat_map(|(_, declared)| declared.modules).collect(),
        None => modules_among(context.db, &crate_defs(context.db, krate)),
    }
}

/// None for a crate without a summary.
fn declared_in(context: Context<'_>, krate: CrateId) -> Option<Vec<(DefId, Declared)>> {
    let modules = context.db.summary(krate)?.module_files(context.db, krate);
    context.with_results(Purpose::Names, |results| {
        let of_file = |module| results.get(context.database, DECLARED, module, || Declared::of(context.db, module));
        Some(modules.iter().map(|module| (*module, of_file(*module))).collect())
    })
}

impl Declared {
    fn of(db: &dyn Db, module: DefId) -> Declared {
        let defs = defs_of_module_files(db, &[module]);
        let mut names: Vec<&str> = defs.iter().map(|def| def_info(db, *def).name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        Declared { names: names.join(" "), modules: modules_among(db, &defs) }
    }
}

fn modules_among(db: &dyn Db, defs: &[DefId]) -> Vec<DefId> {
    defs.iter().copied().filter(|def| def_info(db, *def).kind == DefKind::Module).collect()
}
