//! The calls in published crates that have read more than their input, by the crate that made them.
//!
//! A stored result that may rest on such calls carries them as its *evidence*. It can be used again if nothing that they
//! read has changed, or else if making them again gives the same outputs. A crate that can change needs
//! none: its results note each such read as a fact.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_index::Key;
use sage_ir::graph::CrateGraph;
use sage_ir::id::CrateId;
use sage_syntax::Mark;
use serde::{Deserialize, Serialize};

use super::call::{Answers, Call};
use super::reads::Reads;
use crate::inputs::Inputs;

/// One call, and what it gave.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Witness {
    /// Where the call is stored.
    pub call: Key,
    /// The same for the call after an edit.
    pub mark: Mark,
    pub answers: Answers,
    /// A hash of it.
    pub output: Key,
}

/// Names the stored witnesses of one crate.
#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Evidence {
    pub caller: CrateId,
    pub witnesses: Key,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub accounts: BTreeMap<CrateId, Account>,
    /// The crates whose results may hold the value of a variable or the text of a file, and those that depend on one.
    pub private: FxHashSet<CrateId>,
    /// The crates of which nothing may be stored, and those that depend on one.
    pub unrepeatable: FxHashSet<CrateId>,
    /// The latest form of each call, by its caller and its mark. One that has no mark of its own goes by its hash.
    pub unwatched: FxHashMap<(CrateId, Mark, Option<Key>), Arc<Unwatched>>,
}

/// A call that may have read files unseen, so that only making it again tells whether its output still holds.
pub(super) struct Unwatched {
    pub call: Call,
    pub answers: Answers,
    /// A hash of it.
    pub output: Key,
}

#[derive(Clone, Default)]
pub(super) struct Account {
    /// The lists of witnesses behind the stored results that this process uses.
    pub adopted: BTreeSet<Key>,
    /// The calls that it has made itself.
    pub made: FxHashMap<Key, Witness>,
    /// Of both kinds.
    pub reads: Reads,
    latest: FxHashMap<Mark, Key>,
}

impl Ledger {
    pub fn account(&mut self, graph: &CrateGraph, caller: CrateId) -> &mut Account {
        self.make_private(graph, caller);
        self.accounts.entry(caller).or_default()
    }

    pub fn make_private(&mut self, graph: &CrateGraph, krate: CrateId) {
        add_with_dependents(&mut self.private, graph, krate);
    }

    pub fn make_unrepeatable(&mut self, graph: &CrateGraph, krate: CrateId) {
        self.make_private(graph, krate);
        add_with_dependents(&mut self.unrepeatable, graph, krate);
    }

    pub fn inputs(&self) -> Vec<Arc<Inputs>> {
        self.accounts.values().flat_map(|account| account.reads.files.inputs()).collect()
    }
}

impl Account {
    /// It takes the place of the same call before an edit.
    pub fn add(&mut self, witness: Witness) {
        // Calls inside `concat!` and its like have no mark of their own.
        if let Some(earlier) = self.latest.insert(witness.mark, witness.call).filter(|_| witness.mark != Mark::ROOT) {
            self.made.remove(&earlier);
        }
        self.made.insert(witness.call, witness);
    }

    /// All of them, given the adopted ones, in an order that is the same in every process.
    pub fn witnesses(&self, adopted: impl Iterator<Item = Witness>) -> Vec<Witness> {
        let is_current = |witness: &Witness| witness.mark == Mark::ROOT || !self.latest.contains_key(&witness.mark);
        let all = adopted.filter(is_current).chain(self.made.values().cloned());
        all.map(|witness| (witness.call, witness)).collect::<BTreeMap<_, _>>().into_values().collect()
    }
}

fn add_with_dependents(set: &mut FxHashSet<CrateId>, graph: &CrateGraph, krate: CrateId) {
    if !set.contains(&krate) {
        set.extend(graph.depending_on([krate]));
    }
}
