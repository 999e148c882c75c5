//! The cargo commands that run a selection of tests.

use std::collections::{BTreeMap, BTreeSet};

use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::CrateId;

use super::TestOptions;
use super::facts::Entry;
use crate::Session;

/// The targets of a package that run whole share one command. Each other target has its own, with a filter.
pub(super) fn running(
    targets: &[&Crate],
    all: &[&Entry],
    selected: &[&Entry],
    is_widened: impl Fn(CrateId) -> bool,
    session: &Session,
    options: &TestOptions,
) -> Vec<Vec<String>> {
    let mut commands = BTreeMap::<(bool, &str, Option<CrateId>), Vec<String>>::new();
    for krate in targets {
        let entries: Vec<&Entry> = selected.iter().copied().filter(|entry| entry.def.krate == krate.id).collect();
        let total = all.iter().filter(|entry| entry.def.krate == krate.id).count();
        let is_doc = !krate.is_test;
        // Tests that a failed macro hides are not among the entries.
        if entries.is_empty() && (is_doc || !is_widened(krate.id)) {
            continue;
        }
        let filters: Option<BTreeSet<String>> = entries.iter().map(|entry| entry.filter.clone()).collect();
        let filters = filters.filter(|_| entries.len() < total);
        let uses_nextest = options.nextest && !is_doc && !entries.iter().any(|entry| entry.is_program);
        let is_alone = filters.is_some() || is_doc || uses_nextest != options.nextest;
        let key = (is_doc, krate.package.as_str(), is_alone.then_some(krate.id));
        let command = commands.entry(key).or_insert_with(|| start(krate, session, uses_nextest));
        command.extend(target_flags(krate));
        if let Some(filters) = filters {
            command.push("--".to_owned());
            command.extend((!is_doc).then(|| "--exact".to_owned()).into_iter().chain(filters));
        }
    }
    commands.into_values().collect()
}

/// A library without `cfg(test)` stands for its doctests.
pub(super) fn target_flags(krate: &Crate) -> Vec<String> {
    let flag = match krate.kind {
        TargetKind::Library | TargetKind::ProcMacro => {
            return vec![if krate.is_test { "--lib" } else { "--doc" }.into()];
        }
        TargetKind::Binary => "--bin",
        TargetKind::Example => "--example",
        _ => "--test",
    };
    vec![flag.to_owned(), krate.target.clone()]
}

fn start(krate: &Crate, session: &Session, uses_nextest: bool) -> Vec<String> {
    let flags = session.options().with(session.workspace().settings(Some(&krate.package)));
    let program: &[&str] = if uses_nextest { &["cargo", "nextest", "run"] } else { &["cargo", "test"] };
    let mut command: Vec<String> = program.iter().chain(&["-p", &krate.package]).map(|word| word.to_string()).collect();
    let declared = |feature: &&str| feature.contains('/') || krate.declared_features.iter().any(|own| own == feature);
    let features: Vec<&str> = flags.features.iter().map(String::as_str).filter(declared).collect();
    let valued =
        [("--features", Some(features.join(",")).filter(|list| !list.is_empty())), ("--target", flags.target.clone())];
    command.extend(valued.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten());
    command.extend(flags.cfg_for_cargo());
    let switches = [
        ("--all-features", flags.all_features),
        ("--no-default-features", flags.no_default_features),
        ("--offline", flags.offline),
        ("--locked", flags.locked),
        ("--no-fail-fast", true),
    ];
    command.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()));
    command
}
