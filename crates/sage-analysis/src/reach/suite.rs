//! The workspace's tests, and the crates that they can run.

use std::path::Path;

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::CrateId;

use super::facts::{Entry, FileFacts, facts_of_crates};
use crate::answer::Error;
use crate::context::Context;

pub(super) struct Suite<'db> {
    /// The crates whose tests `cargo test` runs. A library without `cfg(test)` stands for its doctests.
    pub targets: Vec<&'db Crate>,
    /// Of those, the binaries and examples, and all their editable dependencies.
    pub files: Vec<(&'db Crate, &'db Path, FileFacts)>,
}

impl<'db> Suite<'db> {
    /// Links are worked out only for the crates that `is_followed` picks, and for their dependencies.
    pub fn of(context: Context<'db>, is_followed: impl Fn(CrateId) -> bool) -> Result<Suite<'db>, Error> {
        let graph = context.db.graph();
        let targets: Vec<&Crate> = context.workspace.tested_crates().iter().map(|id| &graph[*id]).collect();
        let programs = context.members().filter(|it| matches!(it.kind, TargetKind::Binary | TargetKind::Example));
        let roots = programs.filter(|it| !it.is_test).chain(targets.iter().copied()).map(|krate| krate.id);
        let (mut pending, mut followed) = (Vec::from_iter(roots.filter(|id| is_followed(*id))), FxHashSet::default());
        while let Some(krate) = pending.pop() {
            if context.workspace.is_live(krate) && followed.insert(krate) {
                pending.extend(graph[krate].dependencies.iter().map(|dependency| dependency.krate));
            }
        }
        let is_read = |krate: &&Crate| {
            krate.is_editable() && (followed.contains(&krate.id) || targets.iter().any(|it| it.id == krate.id))
        };
        let crates: Vec<_> = context.crates().filter(is_read).collect();
        Ok(Suite { files: facts_of_crates(context, &crates, &followed)?, targets })
    }

    /// Each with its file.
    pub fn tests(&self) -> Vec<(&'db Path, &Entry)> {
        let targets: FxHashSet<CrateId> = self.targets.iter().map(|krate| krate.id).collect();
        let files = self.files.iter().filter(|(krate, ..)| targets.contains(&krate.id));
        let all = files.flat_map(|(_, path, facts)| facts.tests.iter().map(|entry| (*path, entry)));
        crate::answer::distinct_by(all.collect(), |(_, entry)| entry.node)
    }
}
