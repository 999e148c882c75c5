//! What cargo must compile to run one build script, or to give one proc macro.

use std::collections::BTreeSet;

use super::Planner;
use crate::cargo::features::{Features, Side, Use};
use crate::cargo::package::DependencyKind;
use crate::inputs::hash;
use crate::snapshot::{Job, Part, PartKind};

/// Returns a place in the list of jobs.
pub(super) fn script(planner: &mut Planner<'_>, features: &Features<'_>, user: Use) -> usize {
    add(planner, features, (user, PartKind::Script))
}

pub(super) fn proc_macro(planner: &mut Planner<'_>, features: &Features<'_>, user: Use) -> usize {
    add(planner, features, (user, PartKind::Library))
}

fn add(planner: &mut Planner<'_>, features: &Features<'_>, goal: (Use, PartKind)) -> usize {
    let rules = features.rules;
    let needs = needs(features, goal);
    let mut described: Vec<_> = (needs.iter())
        .map(|&(user, kind)| {
            let (package, platform) = (&rules.packages[user.0], rules.platform(user.1));
            let on: Vec<&str> = features.of(user).collect();
            hash(&(&package.name, &package.version, package.content(), kind, on, &platform.triple, &platform.rustflags))
        })
        .collect();
    described[1..].sort_unstable();
    let key = hash(&(described, &planner.toolchain.version, &planner.variables, &planner.profiles.to_string()));

    let units = &mut planner.units;
    if let Some(known) = units.jobs.iter().position(|job| job.key == key) {
        return known;
    }
    let mut part = |&((package, _), kind): &(Use, PartKind)| {
        let package = &rules.packages[package];
        let known = units.parts.iter().position(|part| part.kind == kind && part.manifest == package.manifest_path);
        known.unwrap_or_else(|| {
            let has_namesake = rules.packages.all.iter().filter(|other| other.name == package.name).count() > 1;
            let target = if kind == PartKind::Script { package.build_script() } else { package.library() };
            units.parts.push(Part {
                kind,
                name: package.name.clone(),
                version: package.version.clone(),
                manifest: package.manifest_path.clone(),
                root_file: target.map(|target| target.src_path.clone()).unwrap_or_default(),
                is_editable: package.is_editable(),
                has_namesake,
            });
            units.parts.len() - 1
        })
    };
    let parts = needs.iter().map(&mut part).collect();
    units.jobs.push(Job { key, invocation: units.invocations.len() - 1, is_for_host: goal.0.1 == Side::Host, parts });
    units.jobs.len() - 1
}

/// The goal, then all that it needs.
fn needs(features: &Features<'_>, goal: (Use, PartKind)) -> Vec<(Use, PartKind)> {
    let rules = features.rules;
    let (mut found, mut seen) = (vec![goal], BTreeSet::from([goal]));
    let mut next = 0;
    while let Some(&(user, kind)) = found.get(next) {
        next += 1;
        let used = |table| features.dependencies(user, table).filter_map(move |declared| rules.used(user.1, declared));
        let (libraries, scripts): (Vec<Use>, Vec<Use>) = match kind {
            // A script is handed the output of the scripts of its direct dependencies that have `links`.
            PartKind::Script => {
                let linking = used(None).filter(|used| rules.packages[used.0].links.is_some());
                (used(Some(DependencyKind::Build)).collect(), linking.collect())
            }
            PartKind::Library => (used(None).collect(), vec![user]),
        };
        let scripts = scripts.into_iter().filter(|user| rules.packages[user.0].build_script().is_some());
        let parts =
            libraries.into_iter().map(|it| (it, PartKind::Library)).chain(scripts.map(|it| (it, PartKind::Script)));
        found.extend(parts.filter(|&part| seen.insert(part)));
    }
    found
}
