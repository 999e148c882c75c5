//! Puts the records of a crate's files together, and gives the warnings that rest on all of them.

use rustc_hash::FxHashSet;
use sage_ir::id::{CrateId, DefId};
use sage_ir::lint::LintLevel;
use sage_resolve::Db;
use serde::{Deserialize, Serialize};

use super::digest::UsageDigest;
use super::graph::{Extents, Graph, NodeId};
use super::usage::{Condition, Key, Usage};
use super::{dead, imports, privacy};
use crate::lints::levels::Setting;
use crate::lints::{Finding, Reporter, Warning};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CrateWarning {
    /// The position of the file among those whose records were given.
    pub file: usize,
    /// None for the top of that file.
    pub item: Option<DefId>,
    pub warning: Warning,
}

pub(super) struct Fold<'g, 'a> {
    pub db: &'g dyn Db,
    pub graph: &'g Graph<'a>,
    pub extents: &'g Extents,
    warnings: Vec<CrateWarning>,
    /// The `#[expect]`s that these lints have met.
    fulfilled: FxHashSet<Key>,
}

/// The warnings about one crate, with the digest of the usages that they come from.
#[derive(Serialize, Deserialize)]
pub struct Folded {
    digest: UsageDigest,
    /// Those that are given even if the crate has an error.
    always: Vec<CrateWarning>,
    without_errors: Vec<CrateWarning>,
}

impl Folded {
    /// `usages` has one record for each of the crate's files. If any code could not be read, nothing is called unused.
    pub fn of(db: &dyn Db, krate: CrateId, usages: &[Usage], digest: UsageDigest) -> Folded {
        let mut folded = Folded { digest, always: Vec::new(), without_errors: Vec::new() };
        if digest.is_incomplete {
            return folded;
        }
        let graph = Graph::new(krate, usages);
        let extents = graph.extents();
        let mut fold =
            Fold { db, graph: &graph, extents: &extents, warnings: Vec::new(), fulfilled: FxHashSet::default() };
        imports::report(&mut fold);
        fold.add_conditionals(usages, |condition| !matches!(condition, Condition::Unfulfilled(_)));
        folded.always = std::mem::take(&mut fold.warnings);
        if !digest.has_errors {
            dead::report(&mut fold);
            privacy::report(&mut fold);
            // An expectation is judged last, and only if every lint has had its turn.
            if usages.iter().all(|usage| !usage.has_unchecked) {
                fold.add_conditionals(usages, |condition| matches!(condition, Condition::Unfulfilled(_)));
            }
        }
        Folded { without_errors: fold.warnings, ..folded }
    }

    /// Whether it has the warnings for usages with this digest.
    pub fn serves(&self, now: UsageDigest) -> bool {
        let declares_the_same = !self.digest.is_incomplete && self.digest.declared == now.declared;
        now.is_incomplete || self.digest == now || now.has_errors && declares_the_same
    }

    /// For usages that it [serves](Folded::serves).
    pub fn warnings(mut self, now: UsageDigest) -> Vec<CrateWarning> {
        if now.is_incomplete {
            return Vec::new();
        }
        if !now.has_errors {
            self.always.append(&mut self.without_errors);
        }
        self.always
    }
}

impl Fold<'_, '_> {
    /// Applies the levels, and the rules for macros, of the item that a node is or is in.
    pub fn report(&mut self, id: NodeId, item: DefId, findings: impl IntoIterator<Item = Finding>) {
        let reporter = Reporter::of_def(self.db, item);
        findings
            .into_iter()
            .filter_map(|it| reporter.leveled(it))
            .for_each(|it| self.keep(self.graph.file(id), Some(item), it));
    }

    pub fn add(&mut self, file: usize, item: DefId, finding: Finding, setting: Setting) {
        if setting.level != LintLevel::Allow {
            self.keep(file, Some(item), Warning { finding, setting });
        }
    }

    fn add_conditionals(&mut self, usages: &[Usage], is_due: impl Fn(&Condition) -> bool) {
        for (file, usage) in usages.iter().enumerate() {
            for conditional in usage.conditionals.iter().filter(|it| is_due(&it.condition)) {
                if self.holds(&conditional.condition) {
                    self.keep(file, conditional.item, conditional.warning.clone());
                }
            }
        }
    }

    fn keep(&mut self, file: usize, item: Option<DefId>, warning: Warning) {
        match warning.setting.expectation() {
            Some(rule) => _ = self.fulfilled.insert(Key::of_expectation(rule)),
            None => self.warnings.push(CrateWarning { file, item, warning }),
        }
    }

    fn holds(&self, condition: &Condition) -> bool {
        let (extents, is_marked) = (self.extents, |key: &Key| self.graph.marks.contains(key));
        let node_is = |key: &Key, test: &dyn Fn(NodeId) -> bool| self.graph.id(*key).is_some_and(test);
        match condition {
            Condition::Exported(key) => node_is(key, &|id| extents.is_exported(id)),
            Condition::Reachable(key) => node_is(key, &|id| extents.is_reachable(id)),
            Condition::Unreachable(key) => node_is(key, &|id| !extents.is_reachable(id)),
            Condition::Unnameable(key) => node_is(key, &|id| extents.is_reachable(id) && !extents.is_exported(id)),
            Condition::Marked(keys) => {
                keys.iter().all(|key| is_marked(key) || node_is(key, &|id| extents.is_exported(id)))
            }
            Condition::Unmarked(keys) => !keys.iter().any(is_marked),
            Condition::Spare(used, others) => is_marked(used) && !others.iter().any(is_marked),
            Condition::Unfulfilled(key) => !is_marked(key) && !self.fulfilled.contains(key),
        }
    }
}
