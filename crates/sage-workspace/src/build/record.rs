//! The result of a job, with all that it rests on.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sage_index::{Key, KeyHasher};
use sage_ir::cfg::CfgOption;
use sage_ir::host::BuildOutput;
use serde::{Deserialize, Serialize};

use super::Builds;
use super::report::{Message, Report, dependency_file};
use crate::disk::{content, files_below, is_rust};
use crate::environment::Environment;
use crate::inputs::{Inputs, Probe, hash};
use crate::snapshot::{Job, Part, PartKind};

/// They differ between a terminal, an editor and each call of an agent, and would have each rebuild for the others.
const UNWATCHED_VARIABLES: [&str; 5] = ["PATH", "PWD", "OLDPWD", "SHLVL", "_"];

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    /// A failure is never stored: what mends it, such as installing a library, cannot be watched.
    pub product: Result<Product, String>,
    /// Of what the product does. It holds no path.
    pub identity: Key,
    pub(super) sources: Inputs,
    outputs: Inputs,
    pub(super) is_doubtful: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Product {
    Script(Arc<BuildOutput>),
    Macros {
        library: PathBuf,
        /// Whether the library links a function that lists a folder.
        lists_folders: bool,
    },
}

impl Record {
    pub(super) fn failed(reason: String) -> Record {
        let (sources, outputs) = Default::default();
        Record { product: Err(reason), identity: hash("failed"), sources, outputs, is_doubtful: false }
    }

    pub(super) fn from_report(builds: &Builds, job: &Job, report: &Report) -> Record {
        let parts: Vec<&Part> = builds.parts(job).collect();
        let mut record = Record::failed(String::new());
        let mut probes: Vec<Probe> = Vec::new();
        for probe in parts.iter().flat_map(|part| sources(part, report, &builds.snapshot.root)) {
            if !probes.contains(&probe) {
                probes.push(probe);
            }
        }
        probes.into_iter().for_each(|probe| record.sources.add(probe, &builds.environment));

        let product = match parts[0].kind {
            PartKind::Script => report.runs(parts[0]).find(|run| run.1 == job.is_for_host).map(|(run, _)| {
                record.outputs.add(Probe::Exists(run.out_dir.clone()), &builds.environment);
                record.outputs.add(Probe::File(printed_by(run)), &builds.environment);
                record.identity = script_identity(run, parts[0]);
                Product::Script(Arc::new(script_output(run)))
            }),
            PartKind::Library => report.artifacts(parts[0]).find(|file| is_dynamic(file)).map(|library| {
                record.outputs.add(Probe::Stamp(library.clone()), &builds.environment);
                record.identity = hash(&(job.key, record.sources.recorded()));
                Product::Macros { library: library.clone(), lists_folders: lists_folders(library) }
            }),
        };
        record.product = product.ok_or_else(|| report.cause(&parts));
        record
    }

    pub(super) fn holds(&self, environment: &Environment) -> bool {
        !self.is_doubtful && self.outputs.hold(environment) && self.sources.hold(environment)
    }

    pub(super) fn inputs(&self) -> [&Inputs; 2] {
        [&self.outputs, &self.sources]
    }

    /// Differs from one rebuild to the next.
    pub(super) fn state(&self, environment: &Environment) -> Key {
        hash(&(self.sources.current(environment), &self.outputs))
    }
}

fn sources(part: &Part, report: &Report, root: &Path) -> Vec<Probe> {
    let folder = part.manifest.parent().unwrap_or(root);
    let mut probes = Vec::new();
    if part.is_editable {
        probes.push(Probe::File(part.manifest.clone()));
        let lists: Vec<PathBuf> = report.artifacts(part).filter_map(|file| dependency_file(file, part.kind)).collect();
        probes.extend(lists.iter().flat_map(|list| compiled_from(list, root, &report.folder)));
        // It failed, and any change might mend it.
        if lists.is_empty() || (part.kind == PartKind::Script && report.runs(part).next().is_none()) {
            probes.push(if part.kind == PartKind::Script {
                Probe::Data(folder.into())
            } else {
                Probe::Tree(folder.into())
            });
            probes.push(Probe::File(part.root_file.clone()));
        }
    }
    if part.kind == PartKind::Script {
        probes.extend(report.runs(part).flat_map(|(run, _)| watched_by(run, part, folder, &report.folder)));
    }
    probes
}

/// Rustc lists each file once more as a rule of its own, and the variables that `env!` read as comments.
fn compiled_from(list: &Path, root: &Path, build_folder: &Path) -> Vec<Probe> {
    let probe = |line: &str| match line.strip_prefix("# env-dep:") {
        Some(variable) => watched_variable(variable.split('=').next()?),
        None => {
            let file = root.join(line.strip_suffix(':')?.replace("\\ ", " "));
            (!file.starts_with(build_folder)).then_some(Probe::File(file))
        }
    };
    fs::read_to_string(list).unwrap_or_default().lines().filter_map(probe).collect()
}

/// What a script declared with `rerun-if-changed` and `rerun-if-env-changed`.
fn watched_by(run: &Message, part: &Part, folder: &Path, build_folder: &Path) -> Vec<Probe> {
    let printed = fs::read(printed_by(run)).unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let directives =
        printed.lines().filter_map(|line| line.trim().strip_prefix("cargo:")?.trim_start_matches(':').split_once('='));
    let declared: Vec<(&str, &str)> = directives.filter(|(key, _)| key.starts_with("rerun-if-")).collect();
    if declared.is_empty() && part.is_editable {
        // Cargo would run it again after any edit. Here, Rust sources other than its own do not count.
        return vec![Probe::Data(folder.to_owned())];
    }
    let probe = |(key, value): (&str, &str)| {
        let path = folder.join(value);
        match key {
            "rerun-if-env-changed" => watched_variable(value),
            _ if path.starts_with(build_folder) || (!part.is_editable && path.starts_with(folder)) => None,
            _ if path.is_dir() && part.is_editable => Some(Probe::Tree(path)),
            _ => Some(Probe::File(path)),
        }
    };
    declared.into_iter().filter_map(probe).collect()
}

fn watched_variable(name: &str) -> Option<Probe> {
    let is_cargos = name == "OUT_DIR" || name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    (!is_cargos && !UNWATCHED_VARIABLES.contains(&name)).then(|| Probe::Variable(name.to_owned()))
}

/// Where cargo keeps a script's standard output. Its messages leave out the `rerun-if` lines.
fn printed_by(run: &Message) -> PathBuf {
    run.out_dir.with_file_name("output")
}

fn script_output(run: &Message) -> BuildOutput {
    let mut env: std::collections::BTreeMap<String, String> = run.env.iter().cloned().collect();
    env.insert("OUT_DIR".to_owned(), run.out_dir.display().to_string());
    BuildOutput { cfg: run.cfgs.iter().map(|option| CfgOption::parse(option)).collect(), env, failure: None }
}

fn script_identity(run: &Message, part: &Part) -> Key {
    let package = part.manifest.parent().unwrap_or(&part.manifest).to_string_lossy();
    let portable =
        |text: &str| text.replace(&*run.out_dir.to_string_lossy(), "$OUT_DIR").replace(&*package, "$PACKAGE");
    let mut hasher = KeyHasher::default().with(&run.cfgs);
    run.env.iter().for_each(|(name, value)| hasher.push(&(name, portable(value))));
    // Compiled C differs from one build to the next, and no Rust code includes it.
    let is_text = |file: &PathBuf| is_rust(file) || file.extension().is_none_or(|it| it == "in" || it == "inc");
    for file in files_below(&run.out_dir).into_iter().filter(is_text) {
        let text = is_rust(&file).then(|| fs::read(&file).ok()).flatten().map(|bytes| Key::of(&bytes));
        hasher.push(&(file.strip_prefix(&run.out_dir).ok(), text.or_else(|| content(&file))));
    }
    hasher.finish()
}

fn is_dynamic(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == std::env::consts::DLL_EXTENSION)
}

/// The linker drops what is not called, so the name is among the imports only if some code may list a folder.
fn lists_folders(library: &Path) -> bool {
    fs::read(library).map_or(true, |bytes| memchr::memmem::find(&bytes, b"opendir\0").is_some())
}
