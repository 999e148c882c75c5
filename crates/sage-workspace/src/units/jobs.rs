//! What cargo must compile to run one build script, or to give one proc macro.

use std::collections::BTreeSet;

use sage_index::Key;

use super::Planner;
use crate::cargo::features::{Features, Side, Use};
use crate::cargo::package::{DependencyKind, Package};
use crate::inputs::hash;
use crate::snapshot::{Job, Part, PartKind, ScriptSetting};

/// The features of syn that only add trait impls and modules. Nearly every macro is built on syn, and each selection of
/// packages or targets turns on another set of these, yet a macro that compiles gives the same output under any.
const INERT_SYN_FEATURES: [&str; 5] = ["clone-impls", "extra-traits", "fold", "visit", "visit-mut"];

/// Returns a place in the list of jobs.
pub(super) fn script(planner: &mut Planner<'_>, features: &Features<'_>, user: Use) -> usize {
    add(planner, features, (user, PartKind::Script))
}

pub(super) fn proc_macro(planner: &mut Planner<'_>, features: &Features<'_>, user: Use) -> usize {
    add(planner, features, (user, PartKind::Library))
}

fn add(planner: &mut Planner<'_>, features: &Features<'_>, goal: (Use, PartKind)) -> usize {
    let (rules, (user, _)) = (features.rules, goal);
    let needs = needs(features, goal);
    let (recipe, key) = keys(planner, features, &needs);
    let (platform, profile) = (rules.platform(user.1), planner.profile(user));
    let flags: Vec<&str> = platform.rustflags.iter().map(String::as_str).collect();
    let profile = Some((profile.opt_level.as_str(), profile.has_debug_info));
    let setting = ScriptSetting::new(platform.name(), features.of(user), &flags, profile);

    let place = planner.units.jobs.iter().position(|job| job.key == key).unwrap_or_else(|| {
        let parts = needs.iter().map(|&((package, _), kind)| part(planner, &rules.packages[package], kind)).collect();
        planner.units.jobs.push(Job { key, recipe, invocations: Vec::new(), setting, parts });
        planner.units.jobs.len() - 1
    });
    let (invocation, job) = (planner.units.invocations.len() - 1, &mut planner.units.jobs[place]);
    if !job.invocations.contains(&invocation) {
        job.invocations.push(invocation);
    }
    // Where one crate serves both sides, its script's run for the target counts.
    if user.1 == Side::Target {
        job.setting = setting;
    }
    place
}

/// [`Job::recipe`] and [`Job::key`].
fn keys(planner: &Planner<'_>, features: &Features<'_>, needs: &[(Use, PartKind)]) -> (Key, Key) {
    let rules = features.rules;
    // Code that the user edits may compile only with a feature that it forgot to ask for, and that must be found.
    let is_published = needs.iter().all(|(user, _)| !rules.packages[user.0].is_editable());
    let describe = |&(user, kind): &(Use, PartKind)| {
        let (package, platform) = (&rules.packages[user.0], rules.platform(user.1));
        let mut on: Vec<&str> = features.of(user).collect();
        if is_published && package.name == "syn" && (user, kind) != needs[0] {
            on.retain(|feature| !INERT_SYN_FEATURES.contains(feature));
        }
        let profiles = [Side::Target, Side::Host].map(|side| planner.profile((user.0, side)));
        let code = (&package.name, &package.version, package.content(), kind, on);
        let overrides = platform.table.iter().filter(|(_, value)| value.is_table());
        let overrides: Vec<String> = overrides.map(|(links, table)| format!("{links} {table}")).collect();
        let recipe = hash(&(code, platform.name(), &platform.cfg, profiles));
        (recipe, hash(&(recipe, &platform.triple, &platform.rustflags, overrides, package.variables())))
    };
    let mut described: Vec<(Key, Key)> = needs.iter().map(describe).collect();
    described[1..].sort_unstable();
    let (recipes, keys): (Vec<Key>, Vec<Key>) = described.into_iter().unzip();
    let (version, variables) = (&planner.toolchain.version, &planner.configured_variables);
    (hash(&(recipes, version, planner.portable(variables, &planner.root.folder))), hash(&(keys, version, variables)))
}

/// Returns a place in the list of parts.
fn part(planner: &mut Planner<'_>, package: &Package, kind: PartKind) -> usize {
    let parts = &mut planner.units.parts;
    let known = parts.iter().position(|part| part.kind == kind && part.manifest == package.manifest_path);
    known.unwrap_or_else(|| {
        let target = if kind == PartKind::Script { package.build_script() } else { package.library() };
        let has_namesake = planner.packages.all.iter().filter(|other| other.name == package.name).count() > 1;
        let spec = match planner.profiles.package_table(package) {
            Some((spec, _)) => spec.clone(),
            None if has_namesake => format!("{}@{}", package.name, package.version),
            None => package.name.clone(),
        };
        parts.push(Part {
            kind,
            name: package.name.clone(),
            manifest: package.manifest_path.clone(),
            root_file: target.map(|target| crate::locate::normalize(&target.src_path)).unwrap_or_default(),
            is_editable: package.is_editable(),
            spec,
        });
        parts.len() - 1
    })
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
        let scripts = scripts.into_iter().filter(|&user| rules.build_script(user).is_some());
        let parts =
            libraries.into_iter().map(|it| (it, PartKind::Library)).chain(scripts.map(|it| (it, PartKind::Script)));
        found.extend(parts.filter(|&part| seen.insert(part)));
    }
    found
}
