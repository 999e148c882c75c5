//! One run of cargo, which builds a batch of jobs and nothing else.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use sage_index::Key;

use super::folder::{self, unwritable};
use super::report::Report;
use super::wrapper::fields::{Fields, PLAN};
use super::{Builds, wrapper};
use crate::environment::Environment;
use crate::inputs::hash;
use crate::process::{self, Limits, Output};
use crate::snapshot::{Invocation, Part, PartKind};

/// For a whole run, unless `SAGE_BUILD_SECONDS` says otherwise.
const TIME_LIMIT: u64 = 600;

/// The file in a build folder that changes whenever a script there is run without cargo.
pub(super) const DIRECT_RUN: &str = "last-direct-run";

/// Cargo gives a script its own value of these, even if the variable is set already.
const REPLACED_VARIABLES: [&str; 14] = [
    "CARGO",
    "CARGO_ENCODED_RUSTFLAGS",
    "DEBUG",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "HOST",
    "LD_LIBRARY_PATH",
    "NUM_JOBS",
    "OPT_LEVEL",
    "PROFILE",
    "RUSTC",
    "RUSTC_LINKER",
    "RUSTDOC",
    "RUSTUP_TOOLCHAIN",
    "TARGET",
];

/// Cargo, ready to build in Sage's folder.
pub(super) struct Cargo<'a> {
    builds: &'a Builds,
    invocation: &'a Invocation,
    pub folder: PathBuf,
    pub wrapper: PathBuf,
}

impl<'a> Cargo<'a> {
    pub fn prepare(builds: &'a Builds, invocation: usize) -> Result<Cargo<'a>, String> {
        let invocation = &builds.snapshot.units.invocations[invocation];
        let area = folder::area(&builds.store)?;
        let folder = folder::prepare(&area, &builds.snapshot, invocation)?;
        Ok(Cargo { builds, invocation, folder, wrapper: wrapper::prepare(builds, &area)? })
    }

    /// The invocation reaches every job of the batch.
    pub fn build(&self, batch: &BTreeSet<usize>) -> Result<Report, String> {
        let Cargo { builds, folder, .. } = self;
        let variant = hash(&(builds.variant(batch), fs::read(folder.join(DIRECT_RUN)).ok()));
        let wanted: BTreeSet<usize> = batch.iter().flat_map(|&job| builds.job(job).parts.iter().copied()).collect();
        let parts = wanted.into_iter().map(|part| &builds.snapshot.units.parts[part]);
        let journals: Vec<(&Part, PathBuf)> = parts.map(|part| (part, journal(folder, part, variant))).collect();
        let run = new_run();
        let output = self.run(self.command(variant).arg("--keep-going"), &run, &journals)?;
        Ok(Report::read(output, folder.clone(), &run, &journals))
    }

    /// Has cargo make an empty folder for the fingerprint of each unit that it would build. It stops at the first unit,
    /// which the wrapper refuses.
    pub fn lay_out(&self) {
        _ = self.run(&mut self.command(hash("no editable package is built")), &new_run(), &[]);
    }

    fn command(&self, variant: Key) -> Command {
        let Cargo { builds, invocation, folder, wrapper } = self;
        let Builds { snapshot, environment, options, .. } = builds;
        let mut command = environment.command(&snapshot.toolchain.cargo, &snapshot.working_folder);
        command.args(["check", "--message-format=json", "--ignore-rust-version"]);
        command.arg("--manifest-path").arg(snapshot.folder.join("Cargo.toml"));
        command.args(&invocation.arguments).args(options.lock_flags()).args(options.config_flags());
        // As flags and not as variables, which a script that runs cargo would inherit, and then wait for this one's lock.
        let build_dir = toml::Value::from(folder.to_string_lossy().into_owned());
        command.arg("--target-dir").arg(folder).arg(format!("--config=build.build-dir={build_dir}"));
        command.env("CARGO_INCREMENTAL", "0").env("CARGO_BUILD_WARNINGS", "warn");
        command.env("CARGO_ENCODED_RUSTFLAGS", invocation.rustflags.join("\x1f"));
        // A build script's own message says more than the frames under it.
        command.env("RUST_BACKTRACE", "0");
        command.env("RUSTC_WRAPPER", wrapper);
        separate_editable_packages(builds, variant, &mut command);
        command
    }

    fn run(&self, command: &mut Command, run: &str, journals: &[(&Part, PathBuf)]) -> Result<Output, String> {
        let plan_file = self.folder.join(format!("{run}.plan"));
        plan(self.builds, run, journals).write(&plan_file).map_err(|error| unwritable(&self.folder, &error))?;
        let output = process::run(command.env(PLAN, &plan_file), limits(&self.builds.environment));
        _ = fs::remove_file(plan_file);
        Ok(output)
    }
}

/// A name for one run of cargo.
fn new_run() -> String {
    hash(&(SystemTime::now(), std::process::id())).to_string()
}

pub(super) fn limits(environment: &Environment) -> Limits {
    Limits { total: environment.seconds("SAGE_BUILD_SECONDS", TIME_LIMIT), blocked: Duration::from_secs(10) }
}

/// Tells the wrapper which parts to build, and where to keep the journal of each.
fn plan(builds: &Builds, run: &str, journals: &[(&Part, PathBuf)]) -> Fields {
    let mut plan = Fields::default();
    plan.push("run", run);
    if let Some(wrapper) = &builds.snapshot.wrapper {
        plan.push("wrapper", &wrapper.to_string_lossy());
    }
    for (part, journal) in journals {
        let kind = if part.kind == PartKind::Script { "script" } else { "library" };
        plan.push(&format!("{kind} {}", part.folder().display()), &journal.to_string_lossy());
    }
    let is_replaced = |name: &str| {
        REPLACED_VARIABLES.contains(&name)
            || name.starts_with("DEP_")
            || builds.snapshot.configured_variables.iter().any(|configured| configured == name)
    };
    let inherited = builds.environment.names().filter(|name| !is_replaced(name));
    // These lead to the wrapper and to cargo's job server, and mean nothing once cargo has ended.
    for name in inherited.chain([PLAN, "RUSTC_WRAPPER", "CARGO_MAKEFLAGS"].map(str::to_owned)) {
        plan.push("inherited", &name);
    }
    plan
}

/// It outlives the run, since cargo does not repeat what it finds fresh.
fn journal(folder: &Path, part: &Part, variant: Key) -> PathBuf {
    let journal = published_journal(folder, part);
    if part.is_editable { journal.join(variant.to_string()) } else { journal }
}

pub(super) fn published_journal(folder: &Path, part: &Part) -> PathBuf {
    folder.join("journals").join(format!("{}-{:016x}", part.name, hash(&(&part.manifest, part.kind)).short()))
}

/// A package's profile goes into the names of its outputs, and any large number of codegen units compiles alike.
fn separate_editable_packages(builds: &Builds, variant: Key, command: &mut Command) {
    let (units, profile) = (256 + variant.short() % (1 << 30), builds.options.profile());
    let editable = builds.snapshot.units.parts.iter().filter(|part| part.is_editable);
    for spec in editable.map(|part| &part.spec).collect::<BTreeSet<_>>() {
        command.arg(format!("--config=profile.{profile}.package.\"{spec}\".codegen-units={units}"));
    }
}
