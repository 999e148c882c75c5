//! The cargo commands that run a selection of tests.

use std::collections::{BTreeMap, BTreeSet};

use sage_ir::graph::{Crate, TargetKind};
use sage_workspace::Workspace;

use super::TestOptions;
use super::facts::Entry;
use super::selection::Selection;
use crate::Session;

/// A part of every doctest's name, and of no other test's.
const ANY_DOCTEST: &str = "(line";

/// A target that `cargo test` runs, and which of its tests are wanted.
pub(super) struct Wanted<'a> {
    pub krate: &'a Crate,
    pub tests: Vec<&'a Entry>,
    /// How many it has.
    pub total: usize,
    /// Whether it must run whole, since it may have tests that a failed macro hides.
    pub is_widened: bool,
}

/// One command, but for its packages.
struct Run<'a> {
    harness: Harness,
    target_flags: Vec<String>,
    /// None to run all tests of the targets.
    filters: Option<BTreeSet<&'a str>>,
    /// Those that have wanted tests.
    packages: BTreeSet<&'a str>,
}

#[derive(Copy, Clone, PartialEq, Eq)]
enum Harness {
    Cargo,
    Nextest,
    Rustdoc,
}

pub(super) fn running(targets: &[Wanted<'_>], session: &Session, options: &TestOptions) -> Vec<Vec<String>> {
    let workspace = session.workspace();
    let packages = targets.iter().filter(|target| target.is_run()).map(|target| &*target.krate.package).collect();
    let mut commands = Vec::new();
    for selection in Selection::covering(&workspace, &packages) {
        let runs = runs(&workspace, &selection, targets, options);
        commands.extend(runs.iter().map(|run| (run.harness, run.command(session, &selection))));
    }
    commands.sort_by_key(|(harness, _)| *harness == Harness::Rustdoc);
    commands.into_iter().map(|(_, command)| command).collect()
}

/// A library without `cfg(test)` stands for its doctests.
pub(super) fn target_flags(krate: &Crate) -> Vec<String> {
    let flag = match krate.kind {
        TargetKind::Library | TargetKind::ProcMacro => {
            return vec![if krate.is_test { "--lib" } else { "--doc" }.into()];
        }
        TargetKind::Binary => "--bin",
        TargetKind::Example => "--example",
        TargetKind::Bench => "--bench",
        TargetKind::Test | TargetKind::BuildScript => "--test",
    };
    vec![flag.to_owned(), krate.target.clone()]
}

/// The targets that run whole share one. Each other has its own, with filters.
fn runs<'a>(
    workspace: &Workspace,
    selection: &Selection<'_>,
    targets: &[Wanted<'a>],
    options: &TestOptions,
) -> Vec<Run<'a>> {
    let is_selected = |krate: &Crate| selection.packages.contains(&*krate.package);
    // A flag such as `--lib` means that target in every selected package.
    let mut by_flags = BTreeMap::<Vec<String>, Vec<&Wanted<'a>>>::new();
    for target in targets.iter().filter(|target| is_selected(target.krate)) {
        by_flags.entry(target_flags(target.krate)).or_default().push(target);
    }
    let members = workspace.member_crates().iter().map(|id| &workspace.graph()[*id]);
    let has_tests = |krate: &Crate| krate.is_test || matches!(krate.kind, TargetKind::Library | TargetKind::ProcMacro);
    let turned_off =
        members.filter(|it| is_selected(it) && has_tests(it) && !workspace.tested_crates().contains(&it.id));
    let unusable: BTreeSet<Vec<String>> = turned_off.map(target_flags).collect();

    let mut runs: Vec<Run<'a>> = Vec::new();
    for (flags, meant) in by_flags.into_iter().filter(|(_, meant)| meant.iter().any(|target| target.is_run())) {
        let run = Run::of(&meant, (!unusable.contains(&flags)).then_some(flags), options);
        let is_whole = |run: &Run<'_>| run.filters.is_none() && run.harness != Harness::Rustdoc;
        match runs.iter_mut().find(|other| is_whole(&run) && is_whole(other) && other.harness == run.harness) {
            Some(other) => other.absorb(run),
            None => runs.push(run),
        }
    }
    runs.sort_by_key(|run| run.filters.is_some());
    runs
}

impl Wanted<'_> {
    fn is_run(&self) -> bool {
        !self.tests.is_empty() || self.is_widened && self.krate.is_test
    }
}

impl<'a> Run<'a> {
    /// There are no `flags` where they would also mean a target that `cargo test` leaves out. Named, cargo would run that
    /// one, or refuse it for its required features.
    fn of(meant: &[&Wanted<'a>], flags: Option<Vec<String>>, options: &TestOptions) -> Run<'a> {
        let tests = || meant.iter().flat_map(|target| target.tests.iter().copied());
        let harness = match meant.iter().any(|target| target.krate.is_test) {
            false => Harness::Rustdoc,
            true if options.nextest && !tests().any(|test| test.is_program) => Harness::Nextest,
            true => Harness::Cargo,
        };
        let is_all = flags.is_some() && meant.iter().all(|target| target.tests.len() == target.total);
        let has_hidden = meant.iter().any(|target| target.is_widened && target.is_run());
        let filters: Option<BTreeSet<&str>> = tests().map(|test| test.filter.as_deref()).collect();
        let mut filters = filters.filter(|_| !is_all && !has_hidden);
        let target_flags = match (flags, harness) {
            (Some(flags), _) => flags,
            (None, Harness::Rustdoc) => {
                filters.get_or_insert_with(|| BTreeSet::from([ANY_DOCTEST]));
                Vec::new()
            }
            (None, _) => vec!["--tests".to_owned()],
        };
        let packages = meant.iter().filter(|target| target.is_run()).map(|target| &*target.krate.package).collect();
        Run { harness, target_flags, filters, packages }
    }

    fn absorb(&mut self, other: Run<'a>) {
        // `--tests` holds every target that `cargo test` runs.
        if other.target_flags == ["--tests"] {
            self.target_flags = other.target_flags;
        } else if self.target_flags != ["--tests"] {
            self.target_flags.extend(other.target_flags);
        }
        self.packages.extend(other.packages);
    }

    fn command(&self, session: &Session, selection: &Selection<'_>) -> Vec<String> {
        let workspace = session.workspace();
        let options = session.options().with(workspace.settings(self.packages.first().copied()));
        let program: &[&str] = match self.harness {
            Harness::Nextest => &["cargo", "nextest", "run"],
            Harness::Cargo | Harness::Rustdoc => &["cargo", "test"],
        };
        let mut command: Vec<String> = program.iter().map(|word| word.to_string()).collect();
        command.extend(selection.flags(&workspace));
        for target in options.target.iter().chain(&options.more_targets) {
            command.extend(["--target".to_owned(), target.clone()]);
        }
        if let Some(profile) = &options.profile {
            // Nextest has profiles of its own.
            let flag = if self.harness == Harness::Nextest { "--cargo-profile" } else { "--profile" };
            command.extend([flag.to_owned(), profile.clone()]);
        }
        for setting in &options.config {
            // The command is run from another folder than Sage was.
            let file = Some(options.folder.join(setting)).filter(|file| sage_workspace::files::is_file(file));
            command.push(format!("--config={}", file.map_or(setting.clone(), |file| file.display().to_string())));
        }
        command.extend(options.cfg_for_cargo());
        let switches = [
            ("--all-features", options.all_features),
            ("--no-default-features", options.no_default_features),
            ("--offline", options.offline),
            ("--locked", options.locked),
            ("--no-fail-fast", true),
            // The wanted tests may all be marked `#[ignore]`, which `cargo test` accepts too.
            ("--no-tests=warn", self.harness == Harness::Nextest),
        ];
        command.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()));
        command.extend(self.target_flags.iter().cloned());
        if self.harness == Harness::Nextest && self.packages.len() < selection.packages.len() {
            let packages: Vec<String> = self.packages.iter().map(|name| format!("package(={name})")).collect();
            command.extend(["-E".to_owned(), packages.join(" | ")]);
        }
        if let Some(filters) = &self.filters {
            command.push("--".to_owned());
            if self.harness != Harness::Rustdoc {
                command.push("--exact".to_owned());
            }
            command.extend(filters.iter().map(|filter| filter.to_string()));
        }
        command
    }
}
