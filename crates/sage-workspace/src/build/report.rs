//! What cargo said of one run.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::process::{Output, printable, summary};
use crate::snapshot::{Part, PartKind};

pub(super) struct Report {
    /// Where it built.
    pub folder: PathBuf,
    messages: Vec<Message>,
    output: Output,
}

/// The fields of `compiler-artifact`, `build-script-executed` and `compiler-message` together.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    reason: String,
    package_id: String,
    manifest_path: PathBuf,
    target: Target,
    filenames: Vec<PathBuf>,
    message: Diagnostic,
    pub cfgs: Vec<String>,
    pub env: Vec<(String, String)>,
    pub out_dir: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Target {
    kind: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Diagnostic {
    level: String,
    message: String,
}

impl Report {
    pub fn read(output: Output, folder: PathBuf) -> Report {
        let messages =
            output.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Report { folder, messages, output }
    }

    /// The files that compiling a part gave.
    pub fn artifacts<'a>(&'a self, part: &'a Part) -> impl Iterator<Item = &'a PathBuf> {
        self.about(part, "compiler-artifact").flat_map(|message| &message.filenames)
    }

    /// The runs of a package's script, each with whether it was for the host.
    pub fn runs<'a>(&'a self, part: &'a Part) -> impl Iterator<Item = (&'a Message, bool)> {
        let id = self.about(part, "compiler-artifact").next().map(|message| &message.package_id);
        let runs =
            self.messages.iter().filter(move |it| it.reason == "build-script-executed" && Some(&it.package_id) == id);
        runs.map(|run| (run, run.out_dir.starts_with(self.folder.join("debug"))))
    }

    /// Why these parts were not all built. Cargo also complains of every crate that the wrapper refused.
    pub fn cause(&self, parts: &[&Part]) -> String {
        let compile_error = |part: &&Part| {
            let error = self.about(part, "compiler-message").find(|it| it.message.level == "error")?;
            Some(format!("`{}` does not compile: {}", part.name, error.message.message))
        };
        let script_error = |part: &&Part| {
            let heading = format!("failed to run custom build command for `{} v{}", part.name, part.version);
            let lines = self.output.stderr.split_once(&heading)?.1.lines().skip(1);
            let lines: Vec<&str> =
                lines.take_while(|line| !line.starts_with("error") && !line.starts_with("warning")).collect();
            let said = lines.iter().position(|line| line.trim() == "--- stderr").map_or(0, |place| place + 1);
            let is_news =
                |line: &&str| !line.is_empty() && *line != "Caused by:" && !line.starts_with("note: run with");
            let said: Vec<&str> = lines[said..].iter().map(|line| line.trim()).filter(is_news).take(4).collect();
            Some(format!("the build script of `{}` failed: {}", part.name, said.join(" ")))
        };
        let known = parts.iter().find_map(compile_error).or_else(|| parts.iter().find_map(script_error));
        printable(&known.or_else(|| self.output.interruption.clone()).unwrap_or_else(|| {
            let errors = self.output.stderr.split("\nerror").skip(1).map(|error| format!("error{error}"));
            let is_refusal = |error: &String| {
                error.contains("could not compile")
                    && !parts.iter().any(|part| error.contains(&format!("`{}`", part.name)))
            };
            let first = errors.into_iter().find(|error| !is_refusal(error));
            format!("cargo did not build it: {}", summary(first.as_ref().unwrap_or(&self.output.stderr)))
        }))
    }

    fn about<'a>(&'a self, part: &'a Part, reason: &'a str) -> impl Iterator<Item = &'a Message> {
        self.messages.iter().filter(move |message| {
            let is_script = message.target.kind == ["custom-build"];
            message.reason == reason
                && message.manifest_path == part.manifest
                && is_script == (part.kind == PartKind::Script)
        })
    }
}

/// The file in which rustc listed what it read to make an artifact.
pub(super) fn dependency_file(artifact: &Path, kind: PartKind) -> Option<PathBuf> {
    let is_list = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "d");
    let stem = artifact.file_stem()?.to_str()?;
    match kind {
        PartKind::Script => {
            std::fs::read_dir(artifact.parent()?).ok()?.flatten().map(|entry| entry.path()).find(is_list)
        }
        PartKind::Library => {
            let names = [stem.strip_prefix("lib"), Some(stem)].into_iter().flatten();
            names.map(|name| artifact.with_file_name(format!("{name}.d"))).find(|list| list.exists())
        }
    }
}
