//! The tests that can reach an item.
//!
//! A missed test is worse than any number of needless ones, so every doubt adds a link to the [`graph`], or widens the
//! selection to whole targets.

mod commands;
mod doctests;
mod graph;
mod links;
mod suite;

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, crate_defs, def_info, members};
use sage_syntax::Symbol;
use serde::Serialize;

use self::graph::Graph;
use self::links::Node;
use self::suite::{Entry, Suite};
use crate::answer::{Answer, Miss, Outcome};
use crate::context::Context;
use crate::names::entity::Entity;
use crate::uses::corpus::{dependents, searched_crates};
use crate::uses::references::in_order;
use crate::uses::subject::Identity;
use crate::{Location, Options, Session, Target};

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

/// What the tests should reach.
#[derive(Default)]
struct Goals {
    items: FxHashSet<Identity>,
    /// The names of `items`, which are cheaper to compare.
    item_names: FxHashSet<Symbol>,
    /// The crates whose own code holds a goal.
    homes: FxHashSet<CrateId>,
    /// Crates of which every dependent's every test is selected, and why.
    widened: Vec<(FxHashSet<CrateId>, String)>,
}

impl Session {
    /// The tests that can reach any of the targets. The answer has one result.
    pub fn tests(&self, targets: &[Target], options: &TestOptions) -> Answer<Tests> {
        let flags = self.options();
        self.answer(|context| {
            let mut goals = Goals::default();
            for target in targets {
                let found = context.resolve(target)?;
                found.iter().filter_map(|named| named.entity.item()).for_each(|def| goals.add_whole(context.db, def));
            }
            Ok(vec![context.tests_reaching(goals, flags, options)?])
        })
    }
}

impl Goals {
    fn add(&mut self, db: &dyn Db, def: DefId) {
        self.items.insert(Identity::of(db, Entity::Def(def)));
        self.item_names.insert(Entity::Def(def).name(db));
        self.homes.insert(def.krate);
    }

    /// With all that is inside it.
    fn add_whole(&mut self, db: &dyn Db, def: DefId) {
        self.add(db, def);
        let is_inside =
            |inner: &DefId| std::iter::successors(Some(*inner), |it| def_info(db, *it).parent).any(|it| it == def);
        match def_info(db, def).kind {
            DefKind::Module => crate_defs(db, def.krate).into_iter().filter(is_inside).for_each(|it| self.add(db, it)),
            _ => members(db, def).list.iter().for_each(|member| self.add(db, member.def)),
        }
    }

    fn widen(&mut self, db: &dyn Db, is_picked: impl Fn(&Crate) -> bool, reason: String) {
        self.widened.push((dependents(db.graph(), is_picked), reason));
    }

    fn holds(&self, db: &dyn Db, node: Node) -> bool {
        let Node::Item(def) = node else { return false };
        self.item_names.contains(&Entity::Def(def).name(db)) && self.items.contains(&Identity::of(db, Entity::Def(def)))
    }
}

impl Context<'_> {
    fn tests_reaching(&self, mut goals: Goals, flags: &Options, options: &TestOptions) -> Outcome<Tests> {
        let (db, crates) = (self.db, self.db.graph());
        let folders: FxHashSet<_> = goals.homes.iter().map(|krate| &crates[*krate].folder).collect();
        let users = dependents(crates, |krate| folders.contains(&krate.folder));
        let roots: FxHashSet<_> = goals.homes.iter().map(|home| &crates[*home].root_file).collect();
        let linking = dependents(crates, |krate| roots.contains(&krate.root_file));
        for krate in searched_crates(self.workspace).into_iter().map(|id| &crates[id]) {
            let runs_it =
                matches!(krate.kind, TargetKind::ProcMacro | TargetKind::BuildScript) && linking.contains(&krate.id);
            if runs_it {
                let reason = format!("the code runs while `{}` or its users are built", krate.package);
                goals.widen(db, |it| it.folder == krate.folder, reason);
            }
        }
        let suite = Suite::of(*self).map_err(|error| Miss::unknown(error.0))?;
        for (krate, reason) in suite.unread.iter().filter(|(krate, _)| users.contains(krate)) {
            goals.widen(db, |it| it.id == *krate, reason.clone());
        }
        let is_widened = |krate: CrateId| goals.widened.iter().any(|(crates, _)| crates.contains(&krate));
        // A test may run the binaries of any member, whatever it depends on.
        let has_binary = users.iter().any(|krate| crates[*krate].kind == TargetKind::Binary);
        let is_open = |entry: &&Entry| !is_widened(entry.krate) && (has_binary || users.contains(&entry.krate));
        let starts: Vec<&Entry> = suite.entries.iter().filter(is_open).collect();
        let graph = Graph::from(*self, &suite, &starts).map_err(|error| Miss::unknown(error.0))?;
        let chains = graph.chains(db, &starts, |node| goals.holds(db, node));
        let reached = starts.iter().zip(chains).filter_map(|(entry, chain)| Some((*entry, Some(chain?))));
        let widened = suite.entries.iter().filter(|entry| is_widened(entry.krate)).map(|entry| (entry, None));
        let selected: Vec<(&Entry, Option<Vec<String>>)> = reached.chain(widened).collect();
        let entries: Vec<&Entry> = selected.iter().map(|(entry, _)| *entry).collect();
        let commands = commands::running(db, &suite, &entries, is_widened, flags, options);
        let mut tests: Vec<Test> = selected.into_iter().filter_map(|(entry, chain)| self.test(entry, chain)).collect();
        tests.sort_by(|first, second| {
            let nearness = |test: &Test| (test.widened, test.chain.len());
            nearness(first).cmp(&nearness(second)).then_with(|| in_order(&first.location, &second.location))
        });
        let widened =
            crate::answer::distinct_by(goals.widened.iter().map(|(_, why)| why.clone()).collect(), String::clone);
        Ok(Tests { tests, total: suite.entries.len(), widened, commands, folder: self.workspace.root().to_owned() })
    }

    fn test(&self, entry: &Entry, chain: Option<Vec<String>>) -> Option<Test> {
        let krate = &self.db.graph()[entry.krate];
        Some(Test {
            location: self.location(Entity::Def(entry.def).place(self.db)?),
            name: entry.name.clone(),
            package: krate.package.clone(),
            target: commands::target_flags(krate).join(" "),
            widened: chain.is_none(),
            chain: chain.unwrap_or_default(),
        })
    }
}
