//! The dependencies that no path starts with.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use sage_check::{Member, Role};
use sage_ir::graph::TargetKind;
use sage_ir::id::CrateId;

use super::unread::NamesByPackage;
use super::{Standing, UnusedDependency};
use crate::context::Context;

/// What the targets of one package do with one dependency.
#[derive(Default)]
struct Tally {
    /// Whether a target that is no test has it.
    is_plain: bool,
    is_named: bool,
    is_named_by_tests: bool,
}

pub(super) fn unused(
    context: Context<'_>,
    members: &[Member],
    shown: &FxHashSet<CrateId>,
    spelled: &NamesByPackage<'_>,
) -> Vec<UnusedDependency> {
    let (graph, mut tallies) = (context.db.graph(), BTreeMap::<_, Tally>::new());
    for member in members.iter().filter(|member| shown.contains(&member.krate)) {
        let krate = &graph[member.krate];
        // A package's own library is no line of its manifest.
        for dependency in
            krate.dependencies.iter().filter(|it| !graph[it.krate].is_std() && graph[it.krate].folder != krate.folder)
        {
            let is_for_build = krate.kind == TargetKind::BuildScript;
            let tally = tallies.entry((&krate.package, &krate.folder, dependency.name, is_for_build)).or_default();
            let is_named = member.usages.iter().any(|usage| usage.names_crate(dependency.krate));
            if member.role == Role::Test {
                tally.is_named_by_tests |= is_named;
            } else {
                (tally.is_plain, tally.is_named) = (true, tally.is_named || is_named);
            }
        }
    }
    tallies.retain(|_, tally| !tally.is_named && (tally.is_plain || !tally.is_named_by_tests));
    let described = tallies.into_iter().map(|((package, folder, name, _), tally)| UnusedDependency {
        package: package.clone(),
        manifest: context.shown(&folder.join("Cargo.toml")),
        name: name.to_string(),
        standing: if spelled.get(folder.as_path()).is_some_and(|names| names.contains(&name)) {
            Standing::Spelled
        } else {
            Standing::Unused
        },
        used_by_tests: tally.is_named_by_tests,
    });
    let mut found: Vec<UnusedDependency> = described.collect();
    found.dedup();
    found.sort_by_key(|it| (it.standing, it.used_by_tests));
    found
}
