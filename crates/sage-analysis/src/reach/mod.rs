//! The tests that can reach an item.
//!
//! A missed test is worse than any number of needless ones, so every doubt adds a link to the [`graph`], or widens the
//! selection to whole targets.

mod affected;
mod commands;
mod data;
pub(crate) mod doctests;
mod facts;
mod goals;
mod graph;
mod links;
mod runnables;
mod selection;
mod suite;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use sage_ir::graph::TargetKind;
use sage_ir::id::CrateId;
use serde::Serialize;

use self::commands::Wanted;
use self::facts::Entry;
use self::goals::Goals;
use self::graph::Graph;
pub use self::runnables::Runnable;
use self::suite::Suite;
use crate::answer::{Answer, Error, Miss, Outcome, distinct_by};
use crate::context::Context;
use crate::location::in_order;
use crate::target::resolve_target;
use crate::uses::corpus::{dependents, searched_crates};
use crate::{Location, Session, Target};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TestOptions {
    /// Give commands for `cargo nextest`. Doctests stay with `cargo test`.
    pub nextest: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tests {
    /// The nearest first.
    pub tests: Vec<Test>,
    /// How many tests the workspace has. The examples in one item's docs count as one.
    pub total: usize,
    /// Why whole targets were selected, where Sage could not tell which of their tests are reached.
    pub widened: Vec<String>,
    /// What runs the tests: each a program and its arguments, to be run in `folder`.
    pub commands: Vec<Vec<String>>,
    #[serde(serialize_with = "crate::location::lossy")]
    pub folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Test {
    #[serde(flatten)]
    pub location: Location,
    /// As the test harness prints it; for a doctest, the path of the item that it documents.
    pub name: String,
    pub package: String,
    /// Cargo's flags for its target, such as `--lib`, `--test client` or `--doc`.
    pub target: String,
    /// The items from the test to what was asked about, without the test. Empty if it is that itself, or widened to.
    pub chain: Vec<String>,
    pub widened: bool,
}

impl Session {
    /// The tests that can reach any of the targets. The answer has one result.
    pub fn tests(&self, targets: &[Target], options: &TestOptions) -> Answer<Tests> {
        self.answer(|context| tests_of_targets(context, self, targets, options))
    }
}

fn tests_of_targets(
    context: Context<'_>,
    session: &Session,
    targets: &[Target],
    options: &TestOptions,
) -> Outcome<Vec<Tests>> {
    let mut goals = Goals::default();
    for target in targets {
        let found = resolve_target(context, target)?;
        found.iter().filter_map(|named| named.entity.item()).for_each(|def| goals.add_everywhere(context, def));
    }
    Ok(vec![tests_reaching(context, goals, session, options).map_err(|error| Miss::unknown(error.0))?])
}

fn tests_reaching(
    context: Context<'_>,
    mut goals: Goals,
    session: &Session,
    options: &TestOptions,
) -> Result<Tests, Error> {
    let (db, crates) = (context.db, context.db.graph());
    let folders: FxHashSet<_> = goals.homes.iter().map(|krate| &crates[*krate].folder).collect();
    let users = dependents(crates, |krate| folders.contains(&krate.folder));
    widen_to_builds(context, &mut goals);
    // A test may run the binaries of any member, whatever it depends on.
    let has_binary = users.iter().any(|krate| crates[*krate].kind == TargetKind::Binary);
    let is_followed = |krate: CrateId| has_binary || users.contains(&krate);
    let mut suite = Suite::of(context, is_followed)?;
    suite.files.iter_mut().filter(|(krate, ..)| !users.contains(&krate.id)).for_each(|(.., it)| it.doctests.clear());
    doctests::link(session, &mut suite.files)?;
    for (krate, _, facts) in suite.files.iter().filter(|(krate, ..)| users.contains(&krate.id)) {
        let reason = facts.failure.iter().map(|reason| format!("in `{}`, {reason}", krate.name));
        reason.for_each(|reason| goals.widen(db, |it| it.id == krate.id, reason));
    }

    let is_widened = |krate: CrateId| goals.widened.iter().any(|(crates, _)| crates.contains(&krate));
    let (files, all): (Vec<&Path>, Vec<&Entry>) = suite.tests().into_iter().unzip();
    let chains = Graph::new(&suite, &goals).chains(&all)?;
    let mut selected: Vec<_> = files.into_iter().zip(&all).zip(chains).collect();
    selected.retain(|((_, test), chain)| is_widened(test.def.krate) || chain.is_some() && is_followed(test.def.krate));
    let wanted = suite.targets.iter().map(|krate| Wanted {
        krate,
        tests: selected.iter().map(|((_, test), _)| **test).filter(|test| test.def.krate == krate.id).collect(),
        total: all.iter().filter(|test| test.def.krate == krate.id).count(),
        is_widened: is_widened(krate.id),
    });
    let commands = commands::running(&wanted.collect::<Vec<_>>(), session, options);
    let mut tests: Vec<Test> =
        selected.into_iter().map(|((file, test), chain)| describe_test(context, file, test, chain)).collect();
    tests.sort_by(|first, second| {
        let nearness = |test: &Test| (test.widened, test.chain.len());
        nearness(first).cmp(&nearness(second)).then_with(|| in_order(&first.location, &second.location))
    });
    let widened = distinct_by(goals.widened.iter().map(|(_, why)| why.clone()).collect(), String::clone);
    Ok(Tests { tests, total: all.len(), widened, commands, folder: context.workspace.folder().to_owned() })
}

/// Code that runs in a build script or a proc macro can change all that is built with it.
fn widen_to_builds(context: Context<'_>, goals: &mut Goals) {
    let crates = context.db.graph();
    // What is compiled with `--test` runs in no build, and nor do its dev-dependencies.
    let homes = goals.homes.iter().map(|home| &crates[*home]).filter(|home| !home.is_test);
    let roots: FxHashSet<_> = homes.map(|home| &home.root_file).collect();
    let linking = dependents(crates, |krate| roots.contains(&krate.root_file));
    for krate in searched_crates(context.workspace).into_iter().filter(|id| linking.contains(id)).map(|id| &crates[id])
    {
        if matches!(krate.kind, TargetKind::ProcMacro | TargetKind::BuildScript) && !krate.is_test {
            let reason = format!("the code runs while `{}` or its users are built", krate.package);
            goals.widen(context.db, |it| it.folder == krate.folder, reason);
        }
    }
}

fn describe_test(context: Context<'_>, file: &Path, entry: &Entry, chain: Option<Vec<String>>) -> Test {
    let (krate, (line, column, address, bytes)) = (&context.db.graph()[entry.def.krate], entry.place.clone());
    Test {
        location: Location { file: context.shown(file), line, column, address, bytes },
        name: entry.name.clone(),
        package: krate.package.clone(),
        target: commands::target_flags(krate).join(" "),
        widened: chain.is_none(),
        chain: chain.unwrap_or_default(),
    }
}
