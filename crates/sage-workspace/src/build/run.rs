//! One run of cargo, which builds a batch of jobs and nothing else.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::report::Report;
use super::{Builds, folder};
use crate::environment::Environment;
use crate::process::{self, Limits};

/// For a whole run, unless `SAGE_BUILD_SECONDS` says otherwise.
const TIME_LIMIT: u64 = 600;

/// The jobs all have the same invocation.
pub(super) fn cargo(builds: &Builds, batch: &BTreeSet<usize>) -> Result<Report, String> {
    let Builds { snapshot, environment, .. } = builds;
    let first = batch.first().map_or(0, |&job| builds.job(job).invocation);
    let invocation = &snapshot.units.invocations[first];
    let folder = folder::prepare(&builds.store, snapshot, invocation)?;

    let mut command = environment.command(&snapshot.toolchain.cargo, &snapshot.folder);
    command.args(["check", "--keep-going", "--message-format=json"]).args(&invocation.arguments);
    command.args(builds.options.lock_flags());
    // With a target named, cargo keeps the host's scripts in a folder apart. Nothing else in its output tells them
    // from the target's, which may have other features.
    command.arg("--target").arg(&invocation.triple);
    command.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder).env("CARGO_INCREMENTAL", "0");
    command.env("CARGO_ENCODED_RUSTFLAGS", invocation.target_flags.join("\x1f"));
    // A build script's own message says more than the frames under it.
    command.env("RUST_BACKTRACE", "0");
    separate_editable_packages(builds, batch, &mut command);

    if let Some(wrapper) = folder::wrapper(&folder)? {
        let parts = batch.iter().flat_map(|&job| builds.parts(builds.job(job)));
        let wanted: BTreeSet<String> =
            parts.map(|part| format!("|{:?} {} {}|", part.kind, part.name, part.version)).collect();
        command.env("RUSTC_WRAPPER", wrapper).env("SAGE_WANTED", String::from_iter(wanted));
        command.env("SAGE_HOST_FLAGS", invocation.host_flags.join("\n"));
        command.env("SAGE_OUTER_WRAPPER", snapshot.wrapper.as_deref().unwrap_or(Path::new("")));
    }
    let limits = Limits { total: time_limit(environment), blocked: Duration::from_secs(10) };
    Ok(Report::read(process::run(&mut command, limits), folder))
}

pub(super) fn time_limit(environment: &Environment) -> Duration {
    environment.seconds("SAGE_BUILD_SECONDS", TIME_LIMIT)
}

/// A package's profile goes into the names of its outputs, and any large number of codegen units compiles alike.
fn separate_editable_packages(builds: &Builds, batch: &BTreeSet<usize>, command: &mut Command) {
    let units = 256 + builds.variant(batch).short() % (1 << 30);
    let editable = builds.snapshot.units.parts.iter().filter(|part| part.is_editable);
    let names =
        editable.map(|it| if it.has_namesake { format!("{}@{}", it.name, it.version) } else { it.name.clone() });
    for name in names.collect::<BTreeSet<_>>() {
        command.arg(format!("--config=profile.dev.package.\"{name}\".codegen-units={units}"));
    }
}
