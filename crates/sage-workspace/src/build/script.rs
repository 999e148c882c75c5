//! One run of a build script: what it was given, what it printed, and how it ended.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use sage_index::{Key, KeyHasher};
use sage_ir::cfg::CfgOption;
use sage_ir::host::BuildOutput;
use serde::{Deserialize, Serialize};

use super::fault::BuildFaultKind;
use super::folder::{lacks_room, refusal_to_write};
use super::wrapper::fields::{Fields, SEAL};
use crate::disk::{all_below, is_rust};
use crate::inputs::hash;
use crate::process::Ending;
use crate::snapshot::ScriptSetting;

/// The instructions that cargo takes as they come, and hands to no other script.
const PLAIN_INSTRUCTIONS: [&str; 6] =
    ["rustc-cfg", "rustc-check-cfg", "rustc-env", "rerun-if-changed", "rerun-if-env-changed", "warning"];

/// What compilers write. It differs from one build to the next, and no Rust code includes it.
const OBJECT_EXTENSIONS: [&str; 12] = ["o", "obj", "a", "lib", "so", "dylib", "dll", "pdb", "d", "ll", "rlib", "rmeta"];

/// SIGILL, SIGTRAP, SIGABRT, SIGFPE and SIGSEGV. A program brings these on itself; others come from outside.
const CRASH_SIGNALS: [i32; 5] = [4, 5, 6, 8, 11];

pub(super) struct ScriptRun {
    pub command: ScriptCommand,
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

/// All that it takes to run a compiled script as cargo did.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct ScriptCommand {
    pub program: PathBuf,
    /// Those that cargo set.
    pub variables: BTreeMap<String, String>,
    /// Holds a hash of the script's output. Whoever runs the script removes it first.
    pub seal: PathBuf,
}

impl ScriptCommand {
    pub fn variable(&self, name: &str) -> &str {
        self.variables.get(name).map_or("", String::as_str)
    }

    pub fn out_dir(&self) -> &Path {
        self.variable("OUT_DIR").as_ref()
    }

    pub fn package_folder(&self) -> &Path {
        self.variable("CARGO_MANIFEST_DIR").as_ref()
    }

    pub fn setting(&self) -> ScriptSetting {
        let features = self.variables.keys().filter_map(|name| name.strip_prefix("CARGO_FEATURE_"));
        let flags: Vec<&str> = self.variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f').collect();
        let profile = self.variables.get("OPT_LEVEL").map(|level| (level.as_str(), self.variable("DEBUG") == "true"));
        ScriptSetting::new(self.variable("TARGET"), features, &flags, profile)
    }
}

impl ScriptRun {
    /// From the journal's entry at `path`.
    pub fn read(entry: &Fields, path: &Path) -> Option<ScriptRun> {
        let number = |name| entry.get(name)?.parse().ok();
        let variables = entry.all("variable").filter_map(|variable| variable.split_once('='));
        Some(ScriptRun {
            command: ScriptCommand {
                program: entry.get("program")?.into(),
                variables: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
                seal: path.with_extension(SEAL),
            },
            ending: number("code").map(Ending::Code).or(number("signal").map(Ending::Signal))?,
            stdout: entry.get("stdout")?.to_owned(),
            stderr: entry.get("stderr")?.to_owned(),
        })
    }

    /// The values of the lines `cargo::KEY=VALUE`, and of the older `cargo:KEY=VALUE`.
    pub fn values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.instructions()
            .filter_map(move |line| line.strip_prefix(':').unwrap_or(line).strip_prefix(key)?.strip_prefix('='))
    }

    /// What follows `cargo:` on each line.
    fn instructions(&self) -> impl Iterator<Item = &str> {
        self.stdout.lines().filter_map(|line| line.trim().strip_prefix("cargo:"))
    }

    /// A hash of all in the output that cargo might refuse, or pass on to another script.
    pub fn for_cargo(&self) -> Key {
        let is_plain = |line: &&str| match line.strip_prefix(':').unwrap_or(line).split_once('=') {
            Some(("rustc-env", variable)) => variable.split_once('=').is_some_and(|it| it.0 != "RUSTC_BOOTSTRAP"),
            Some((key, _)) => PLAIN_INSTRUCTIONS.contains(&key),
            None => false,
        };
        // A package with an old `rust-version` may not use the two colons.
        let uses_two_colons = self.instructions().any(|line| line.starts_with(':'));
        hash(&(self.instructions().filter(|line| !is_plain(line)).collect::<Vec<_>>(), uses_two_colons))
    }

    pub fn output(&self) -> BuildOutput {
        let set = self.values("rustc-env").filter_map(|variable| variable.split_once('='));
        let variables = [("OUT_DIR", self.command.variable("OUT_DIR"))].into_iter().chain(set);
        BuildOutput {
            cfg: self.values("rustc-cfg").map(CfgOption::parse).collect(),
            check_cfg: self.values("rustc-check-cfg").map(str::to_owned).collect(),
            env: variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
            failure: None,
        }
    }

    /// A hash of what the run gives to its crate: cfgs, variables and files. It holds no path.
    pub fn identity(&self) -> Key {
        self.hash_with(|file| !is_object(file), Key::of)
    }

    /// The same, but of the files only Rust sources count. The logs of a C build differ on every machine.
    pub fn code(&self) -> Key {
        self.hash_with(is_rust, |bytes| hash(&self.portable(&String::from_utf8_lossy(bytes))))
    }

    fn hash_with(&self, counts: impl Fn(&Path) -> bool, hash_file: impl Fn(&[u8]) -> Key) -> Key {
        let out_dir = self.command.out_dir();
        let mut hasher = KeyHasher::default().with(&self.values("rustc-cfg").collect::<Vec<_>>());
        hasher.push(&self.values("rustc-env").map(|text| self.portable(text)).collect::<Vec<_>>());
        for file in all_below(out_dir).files.iter().filter(|file| counts(file) && file.is_file()) {
            hasher.push(&(file.strip_prefix(out_dir).ok(), fs::read(file).ok().map(|bytes| hash_file(&bytes))));
        }
        hasher.finish()
    }

    fn portable(&self, text: &str) -> String {
        let (out_dir, package) = (self.command.variable("OUT_DIR"), self.command.variable("CARGO_MANIFEST_DIR"));
        text.replace(out_dir, "$OUT_DIR").replace(package, "$PACKAGE")
    }

    /// None if the script itself reported no failure.
    pub fn fault(&self) -> Option<BuildFaultKind> {
        let errors: Vec<String> =
            self.instructions().filter_map(|line| line.strip_prefix(":error=")).map(str::to_owned).collect();
        if self.ending == Ending::Code(0) && errors.is_empty() { None } else { Some(self.failure(errors)) }
    }

    /// The fault if the script gave a cfg that cargo hands on and rustc refuses.
    pub fn malformed_cfg(&self) -> Option<BuildFaultKind> {
        let option = self.values("rustc-cfg").find(|option| !may_be_cfg(option))?;
        let errors = vec![format!("its cfg `{option}` is neither `name` nor `name=\"value\"`")];
        Some(BuildFaultKind::ScriptFailed { ending: self.ending.to_string(), errors, stderr: String::new() })
    }

    /// For a run that cargo would not accept.
    pub fn failure(&self, errors: Vec<String>) -> BuildFaultKind {
        match self.ending {
            Ending::Signal(signal) if !CRASH_SIGNALS.contains(&signal) => {
                BuildFaultKind::NotRun { why: format!("a build script was ended by signal {signal}") }
            }
            _ => {
                let said = errors.iter().chain([&self.stdout, &self.stderr]);
                let out_dir = self.command.out_dir();
                let unwritable = || refusal_to_write(out_dir).map(|why| BuildFaultKind::NotRun { why });
                want_of_room(out_dir, said).or_else(unwritable).unwrap_or_else(|| BuildFaultKind::ScriptFailed {
                    ending: self.ending.to_string(),
                    errors,
                    stderr: self.stderr.clone(),
                })
            }
        }
    }
}

pub(super) fn is_object(file: &Path) -> bool {
    file.extension().is_some_and(|extension| OBJECT_EXTENSIONS.iter().any(|one| extension == *one))
}

fn may_be_cfg(option: &str) -> bool {
    let (name, value) = option.split_once('=').unwrap_or((option, "\"\""));
    let (name, value) = (name.trim().trim_start_matches("r#"), value.trim());
    let is_name = name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_' || !it.is_ascii())
        && name.starts_with(|first: char| !first.is_ascii_digit());
    is_name && value.len() > 1 && value.starts_with(['"', 'r']) && value.ends_with(['"', '#'])
}

/// The fault to report if a full disk may be why something failed that wrote to `folder` and said these things.
///
/// A compiler removes the file that it could not finish, so the disk need not be full any more. Then the system's words
/// for it are the only sign. They can turn an error into "could not tell", and never the other way.
pub(super) fn want_of_room<'a>(folder: &Path, mut said: impl Iterator<Item = &'a String>) -> Option<BuildFaultKind> {
    const SIGNS: [&str; 4] =
        ["No space left on device", "uota exceeded", "not enough space on the disk", "File too large"];
    let is_full = lacks_room(folder) || said.any(|text| SIGNS.iter().any(|sign| text.contains(sign)));
    is_full.then(|| BuildFaultKind::NotRun { why: "there is no room on the disk to build in".to_owned() })
}
