//! The crates in which an item whose text is the same could mean something else.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_index::Key;
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::CrateId;
use sage_workspace::Workspace;

use super::ChangeKind;
use super::comparison::Comparison;
use super::entries::{Entry, Form};
use crate::Session;
use crate::answer::Error;
use crate::context::Context;
use crate::lines::Lines;
use crate::names::entity::Kind;
use crate::uses::corpus::{dependents, searched_crates};

pub(super) struct Scope {
    pub targets: FxHashSet<TargetName>,
    /// Today's proc-macro crates whose code has changed, where the revision's own cannot be run to compare their output.
    pub macros: FxHashSet<CrateId>,
}

/// A crate as both revisions know it. Its id changes with its package's version.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TargetName {
    package: String,
    target: String,
    kind: TargetKind,
    is_test: bool,
}

impl Scope {
    pub fn of(today: &Session, comparison: &Comparison) -> Result<Scope, Error> {
        let workspace = today.workspace();
        let (mut crates, mut macros) = today.run(|context| reached_by(context, comparison))?;
        if comparison.before.mirror().is_some() {
            crates.extend(built_differently(&workspace, &comparison.before.session.workspace(), comparison));
            if !today.options_in_effect().no_build {
                macros.clear();
            }
        }
        Ok(Scope { targets: crates.into_iter().map(|id| TargetName::of(&workspace.graph()[id])).collect(), macros })
    }
}

impl TargetName {
    pub fn of(krate: &Crate) -> TargetName {
        let Crate { package, target, kind, is_test, .. } = krate;
        TargetName { package: package.clone(), target: target.clone(), kind: *kind, is_test: *is_test }
    }
}

/// Those with other features, dependencies, script output or data for their macros, and all that depend on one.
fn built_differently(today: &Workspace, earlier: &Workspace, comparison: &Comparison) -> FxHashSet<CrateId> {
    let named = |id: CrateId| (TargetName::of(&earlier.graph()[id]), earlier.configuration_key(id));
    let keys: FxHashMap<TargetName, Key> = searched_crates(earlier).into_iter().map(named).collect();
    let files = comparison.other_files.iter().chain(&comparison.further_files);
    // A link to a source or a folder may lead elsewhere, though no file differs.
    let is_followed = |path: &&Path| sage_workspace::readers::is_read_by_macro(today, path) || !is_data(path);
    let folders: FxHashSet<&Path> =
        files.map(|path| &**path).filter(is_followed).filter_map(|path| today.package_folder(path)).collect();
    let differs = |id: &CrateId| {
        let krate = &today.graph()[*id];
        folders.contains(&*krate.folder) || keys.get(&TargetName::of(krate)) != Some(&today.configuration_key(*id))
    };
    today.graph().depending_on(searched_crates(today).into_iter().filter(differs))
}

fn is_data(path: &Path) -> bool {
    path.extension().is_none_or(|ending| ending != "rs") && !sage_workspace::files::is_folder(path)
}

/// The crates in which an unchanged item could mean something else, and the proc-macro crates that have changed.
fn reached_by(context: Context<'_>, comparison: &Comparison) -> (FxHashSet<CrateId>, FxHashSet<CrateId>) {
    let (mut edited, mut outward) = (FxHashSet::default(), FxHashSet::default());
    for pair in comparison.pairs.iter().filter(|pair| pair.change.is_some_and(|it| it != ChangeKind::Docs)) {
        let (entry, old) = (comparison.latest(pair), pair.old.map(|old| &comparison.old[old]));
        // The order of items counts only for the textual scope of macros.
        let has_macros = || {
            let text = Lines::of(context.db, context.db.file(&entry.file)).text;
            text.contains("macro_rules") || text.contains("macro_use")
        };
        let reaches_out = match pair.change {
            Some(ChangeKind::Body) => entry.reaches_out || old.is_some_and(|old| old.reaches_out),
            Some(ChangeKind::Moved) => {
                old.is_some_and(|old| old.file != entry.file) || pair.has_other_path || has_macros()
            }
            _ => entry.form != Form::Preamble || pair.old.is_some() && pair.new.is_some(),
        };
        let is_private = |it: &Entry| {
            !it.says_pub
                && it.path.len() == it.module_length + 1
                && matches!(it.kind, Kind::Function | Kind::Const | Kind::Static)
        };
        let files = old.iter().map(|old| &*old.file).chain([&*entry.file]);
        edited.extend(files.clone());
        outward.extend(
            files
                .filter(|_| reaches_out)
                .map(|file| (file, !is_private(entry) || old.is_some_and(|it| !is_private(it)))),
        );
    }
    let (graph, mut crates) = (context.db.graph(), FxHashSet::default());
    for (file, is_shared) in outward {
        let holders = likely_holders(context, file);
        crates.extend(if is_shared { graph.depending_on(holders) } else { FxHashSet::from_iter(holders) });
    }
    let folders: FxHashSet<&Path> = edited.into_iter().filter_map(|it| context.workspace.package_folder(it)).collect();
    let mut macros = dependents(graph, |krate| folders.contains(&*krate.folder));
    macros.retain(|krate| graph[*krate].kind == TargetKind::ProcMacro && !graph[*krate].is_test);
    crates.extend(graph.depending_on(macros.iter().copied()));
    (crates, macros)
}

/// Those that hold the file now; for one that is gone, all of its package.
fn likely_holders(context: Context<'_>, file: &Path) -> Vec<CrateId> {
    let package = context.workspace.package_folder(file);
    let near = context
        .db
        .graph()
        .crates
        .values()
        .filter(|it| it.is_editable() && package.is_none_or(|folder| it.folder == folder));
    let holders: Vec<CrateId> = near.clone().filter(|krate| context.holds_file(krate, file)).map(|it| it.id).collect();
    if holders.is_empty() { near.map(|krate| krate.id).collect() } else { holders }
}
