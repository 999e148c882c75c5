//! Running a compiled build script again without cargo. It takes milliseconds, where cargo takes tenths of a second
//! before it starts, so a script that declares nothing can afford to run after every edit.

use std::fs;
use std::time::SystemTime;

use super::fault::BuildFaultKind;
use super::record::{Doubt, Record};
use super::run::{DIRECT_RUN, limits};
use super::script::ScriptRun;
use super::{Builds, folder};
use crate::inputs::{Inputs, Probe, hash};
use crate::process::{self, Ending};

/// None where it takes cargo: the script must be compiled again, cargo may give it other variables now, or it has
/// printed something new that cargo must judge.
pub(super) fn rerun(builds: &Builds, job: usize, earlier: &Record) -> Option<Record> {
    let (rerun, environment, part) = (earlier.rerun.as_ref()?, &builds.environment, builds.goal(job));
    let script = &rerun.command;
    if earlier.doubt == Some(Doubt::Sources) || !earlier.sources.hold(environment) || !script.out_dir().is_dir() {
        return None;
    }
    if !rerun.inherited.hold(environment) {
        return None;
    }
    // Cargo does not learn of this run, so it must never again find the script's output fresh.
    fs::write(rerun.build_folder.join(DIRECT_RUN), hash(&SystemTime::now()).to_string()).ok()?;
    folder::mark_used(&rerun.build_folder).ok()?;
    _ = fs::remove_file(&script.seal);

    let mut command = environment.command(&script.program, script.package_folder());
    command.env_remove("RUSTFLAGS").env("RUST_BACKTRACE", "0").envs(&script.variables);
    match &builds.snapshot.wrapper {
        Some(wrapper) => command.env("RUSTC_WRAPPER", wrapper),
        None => command.env_remove("RUSTC_WRAPPER"),
    };
    let what = format!("running {}", builds.describe(job));
    let output = builds.options.progress.if_slow(&what, || process::run(&mut command, limits(environment)));
    let run = ScriptRun {
        command: script.clone(),
        ending: output.ending?,
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: output.stderr,
    };
    let fault = match (run.ending, output.interruption) {
        (Ending::Stopped, Some(why)) => Some(BuildFaultKind::NotRun { why }),
        _ => run.fault().or_else(|| run.malformed_cfg()),
    };
    let record = match fault {
        Some(kind) => {
            let probes = earlier.watched.probes().cloned().chain([Probe::Package(part.folder().to_owned())]);
            Record { watched: Inputs::of(probes, environment), ..Record::failed(builds.fault(part, kind)) }
        }
        None if run.for_cargo() == rerun.accepted => Record::of_script(builds, &run, part, &rerun.build_folder),
        None => return None,
    };
    Some(Record { sources: earlier.sources.clone(), ..record })
}
