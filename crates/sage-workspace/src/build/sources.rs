//! What a build rests on: the files and variables that rustc read, and those that a script declared.

use std::path::{Path, PathBuf};

use super::folder::is_generated;
use super::report::{DepInfo, Journal};
use super::script::ScriptRun;
use crate::environment::is_set_by_cargo;
use crate::inputs::Probe;
use crate::snapshot::Part;

/// What the part was compiled from. `root` is the workspace's.
pub(super) fn compiled_from(part: &Part, journal: &Journal, root: &Path) -> Vec<Probe> {
    let mut probes: Vec<Probe> = journal.dep_infos.iter().flat_map(|list| listed_in(list, part)).collect();
    if part.is_editable {
        // Lints may be inherited from the root.
        probes.extend([part.manifest.clone(), root.join("Cargo.toml"), part.root_file.clone()].map(Probe::File));
    }
    probes
}

fn listed_in(list: &DepInfo, part: &Part) -> Vec<Probe> {
    let probe = |line: &str| match listed_variable(line) {
        Some(name) => watched_variable(name),
        None => {
            let file = list.folder.join(listed_file(line)?);
            can_change(&file, part).then_some(Probe::File(file))
        }
    };
    list.text.lines().filter_map(probe).collect()
}

/// Of a line of dep-info. Rustc lists each file once more as a rule of its own, the crate's root first.
pub(super) fn listed_file(line: &str) -> Option<PathBuf> {
    Some(line.strip_suffix(':').filter(|_| listed_variable(line).is_none())?.replace("\\ ", " ").into())
}

/// Of a line of dep-info. Rustc lists the variables that `env!` read as comments.
pub(super) fn listed_variable(line: &str) -> Option<&str> {
    line.strip_prefix("# env-dep:")?.split('=').next()
}

/// What cargo would run the script again for.
pub(super) fn watched_by(run: &ScriptRun, part: &Part) -> Vec<Probe> {
    let paths = run.values("rerun-if-changed").map(|path| part.folder().join(path));
    let paths = paths.filter(|path| can_change(path, part));
    let mut probes: Vec<Probe> =
        paths.map(|path| if path.is_dir() { Probe::Tree(path) } else { Probe::File(path) }).collect();
    probes.extend(run.values("rerun-if-env-changed").filter_map(watched_variable));
    let declares_nothing = run.values("rerun-if-changed").chain(run.values("rerun-if-env-changed")).next().is_none();
    if part.is_editable && (declares_nothing || names_missing_file(run, part)) {
        probes.push(Probe::Package(part.folder().to_owned()));
    }
    probes
}

/// Cargo then runs the script every time, and some scripts rely on it.
pub(super) fn names_missing_file(run: &ScriptRun, part: &Part) -> bool {
    run.values("rerun-if-changed").any(|path| !part.folder().join(path).exists())
}

/// A published package is what its checksum says, and generated files follow from the inputs of their script.
fn can_change(path: &Path, part: &Part) -> bool {
    !is_generated(path) && (part.is_editable || !crate::locate::normalize(path).starts_with(part.folder()))
}

fn watched_variable(name: &str) -> Option<Probe> {
    (!is_set_by_cargo(name)).then(|| Probe::Variable(name.to_owned()))
}
