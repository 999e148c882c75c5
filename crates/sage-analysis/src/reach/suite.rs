//! The workspace's tests, and the crates that they can run.

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, DefKind, Problem, crate_defs, def_info, problems};
use sage_syntax::{Symbol, Token, TokenKind};

use super::doctests;
use super::links::Node;
use crate::answer::Error;
use crate::context::Context;
use crate::names::entity::Entity;
use crate::names::path::path_of;
use crate::session::threads::in_parallel;

pub(super) struct Suite {
    pub entries: Vec<Entry>,
    /// The crates whose tests `cargo test` runs. A library without `cfg(test)` stands for its doctests.
    pub targets: Vec<CrateId>,
    /// Those, the binaries and examples, and all their editable dependencies, each with its definitions.
    pub crates: Vec<(CrateId, Vec<DefId>)>,
    /// The crates in which something that could have declared tests or impls failed, and what that was.
    pub unread: Vec<(CrateId, String)>,
}

pub(super) struct Entry {
    pub krate: CrateId,
    pub def: DefId,
    pub node: Node,
    pub name: String,
    /// Whether it is the `main` of a target that has no test harness.
    pub is_program: bool,
}

impl Suite {
    pub fn of(context: Context<'_>) -> Result<Suite, Error> {
        let graph = context.db.graph();
        let is_run = |krate: &&Crate| match krate.kind {
            TargetKind::Library | TargetKind::ProcMacro | TargetKind::Test => true,
            TargetKind::Binary | TargetKind::Example => krate.is_test,
            TargetKind::Bench | TargetKind::BuildScript => false,
        };
        let mut seen = FxHashSet::default();
        let targets = context.members().filter(is_run).filter(|krate| seen.insert((&krate.root_file, krate.is_test)));
        let targets: Vec<CrateId> = targets.map(|krate| krate.id).collect();
        let programs = context.members().filter(|it| matches!(it.kind, TargetKind::Binary | TargetKind::Example));
        let mut ids: Vec<CrateId> = programs.filter(|it| !it.is_test).map(|it| it.id).chain(targets.clone()).collect();
        let mut next = 0;
        while let Some(&krate) = ids.get(next) {
            next += 1;
            for dependency in graph[krate].dependencies.iter().map(|dependency| dependency.krate) {
                ids.extend(Some(dependency).filter(|id| context.workspace.is_live(*id) && !ids.contains(id)));
            }
        }
        ids.retain(|krate| graph[*krate].is_editable());
        let read = |database: &mut sage_resolve::Database, krate: &CrateId| {
            let defs = crate_defs(database, *krate);
            let entries = if targets.contains(krate) { entries(database, *krate, &defs) } else { Vec::new() };
            (defs.iter().find_map(|def| failure(database, *def)), entries, defs)
        };
        let results = in_parallel(&ids, || context.database.clone(), read)?;
        let mut suite = Suite { entries: Vec::new(), targets, crates: Vec::new(), unread: Vec::new() };
        for (krate, (failure, entries, defs)) in ids.into_iter().zip(results) {
            suite.unread.extend(failure.map(|reason| (krate, format!("in `{}`, {reason}", graph[krate].name))));
            suite.entries.extend(entries);
            suite.crates.push((krate, defs));
        }
        Ok(suite)
    }
}

fn entries(db: &dyn Db, krate: CrateId, defs: &[DefId]) -> Vec<Entry> {
    let entry = |def, node, name| Entry { krate, def, node, name, is_program: false };
    if !db.graph()[krate].is_test {
        let documented = defs.iter().filter(|def| doctests::words(db, **def).is_some());
        return documented.map(|def| entry(*def, Node::Examples(*def), path_of(db, Entity::Def(*def)))).collect();
    }
    let tests = defs.iter().filter(|def| def_info(db, **def).flags.contains(DefFlags::TEST));
    let mut entries: Vec<Entry> = tests.map(|def| entry(*def, Node::Item(*def), harness_name(db, *def))).collect();
    if entries.is_empty() && db.graph()[krate].kind == TargetKind::Test {
        let mains = defs.iter().filter(|def| is_main(db, **def));
        entries.extend(mains.map(|def| Entry { is_program: true, ..entry(*def, Node::Item(*def), "main".to_owned()) }));
    }
    entries
}

pub(super) fn is_main(db: &dyn Db, def: DefId) -> bool {
    let info = def_info(db, def);
    info.kind == DefKind::Function && info.name.as_str() == "main"
}

/// Its modules and its name, without the crate's.
fn harness_name(db: &dyn Db, def: DefId) -> String {
    let edition = db.graph()[def.krate].edition;
    let spelled = |name: Symbol| match Token::new(TokenKind::Ident, name, edition, 0).is_keyword() {
        true => format!("r#{name}"),
        false => name.to_string(),
    };
    let outward = std::iter::successors(Some(def), |def| def_info(db, *def).parent).filter(|def| !def.is_root());
    let mut names: Vec<String> = outward.map(|def| spelled(def_info(db, def).name)).collect();
    names.reverse();
    names.join("::")
}

fn failure(db: &dyn Db, def: DefId) -> Option<String> {
    problems(db, def).iter().find_map(|problem| match problem {
        Problem::Call { reason, .. } => Some(format!("a macro could not be expanded: {reason}")),
        Problem::File { reason, .. } => Some(format!("a module could not be read: {reason}")),
        Problem::Inactive(_) => None,
    })
}
