//! A program of its own, which Sage compiles with the workspace's rustc. So it uses only std, and no recent syntax.
//!
//! Cargo runs it in the place of rustc. It refuses every crate but those in Sage's plan, and under `--keep-going` cargo
//! then builds just what does not need the others. It also puts a copy of itself in the place of each build script that
//! it has compiled, and so sees what cargo does not tell: a script's variables, its whole output and how it ended.

mod fields;

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use fields::{COMPILED, Fields, PLAN, RAN, SEAL, entry_path, real_script, write_entry};

fn main() -> ExitCode {
    let command: Vec<OsString> = env::args_os().skip(1).collect();
    // Cargo gives a build script no arguments.
    let succeeded = if command.is_empty() { run_script() } else { compile(&command) };
    match succeeded {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: Sage's wrapper around rustc failed: {error}");
            ExitCode::FAILURE
        }
    }
}

/// `command` is rustc with its arguments. Returns whether it succeeded.
fn compile(command: &[OsString]) -> io::Result<bool> {
    let plan = Fields::read(Path::new(&variable(PLAN)))?;
    let arguments = Arguments::read(&command[1..])?;
    let Some(emitted) = arguments.values("--emit").next() else {
        // One of cargo's questions, such as `-vV`.
        return run_rustc(&plan, command);
    };
    // `cargo check` links only what runs while it builds, and the only such programs are build scripts.
    let is_linked = emitted.split(',').any(|kind| kind == "link");
    let is_script = arguments.values("--crate-type").any(|kind| kind == "bin");
    let Some(journal) = journal(&plan, if is_script { "script" } else { "library" }).filter(|_| is_linked) else {
        return Ok(false);
    };
    if !run_rustc(&plan, &[command, &quick_flags(&arguments)].concat())? {
        return Ok(false);
    }

    let dep_info = arguments.output(".d");
    let mut entry = Fields::default();
    entry.push("dep-info", &fs::read_to_string(&dep_info)?);
    entry.push("folder", &env::current_dir()?.to_string_lossy());
    write_entry(&entry, &entry_path(&journal, &dep_info, COMPILED))?;
    if is_script {
        let script = arguments.output(env::consts::EXE_SUFFIX);
        fs::rename(&script, real_script(&script))?;
        // `fs::copy` keeps the time stamp on some systems, and cargo would then find the script outdated.
        fs::write(&script, fs::read(env::current_exe()?)?)?;
        fs::set_permissions(&script, fs::metadata(real_script(&script))?.permissions())?;
    }
    Ok(true)
}

/// What turns off optimisation and debug information, whatever came before. Setting them in the profile would change
/// what scripts are told, and the names under which cargo looks for the units that Sage takes from `target/`.
fn quick_flags(arguments: &Arguments) -> Vec<OsString> {
    let mut flags = vec!["-Copt-level=0", "-Cdebuginfo=0", "-Cstrip=debuginfo"];
    // Unless they are named, debug assertions follow the level of optimisation, and overflow checks follow them.
    let is_optimised = arguments.codegen_option("opt-level").is_some_and(|level| level != "0");
    if is_optimised && arguments.codegen_option("debug-assertions").is_none() {
        flags.push("-Cdebug-assertions=off");
    }
    flags.into_iter().map(OsString::from).collect()
}

fn run_rustc(plan: &Fields, command: &[OsString]) -> io::Result<bool> {
    let words: Vec<OsString> = plan.all("wrapper").map(OsString::from).chain(command.iter().cloned()).collect();
    let status = as_under_cargo(Command::new(&words[0]), plan).args(&words[1..]).status()?;
    if status.code().is_none() {
        eprintln!("error: rustc was stopped ({status})");
    }
    Ok(status.success())
}

/// Returns whether the script succeeded.
fn run_script() -> io::Result<bool> {
    let plan = Fields::read(Path::new(&variable(PLAN)))?;
    let Some(journal) = journal(&plan, "script") else { return Ok(false) };
    let path = entry_path(&journal, Path::new(&variable("OUT_DIR")), RAN);
    // From here on, the folder no longer holds what Sage last saw in it.
    _ = fs::remove_file(path.with_extension(SEAL));

    let program = real_script(&env::current_exe()?);
    let output = as_under_cargo(Command::new(&program), &plan).output()?;
    let mut entry = Fields::default();
    entry.push("run", plan.get("run").unwrap_or_default());
    entry.push("program", &program.to_string_lossy());
    entry.push("stdout", &String::from_utf8_lossy(&output.stdout));
    entry.push("stderr", &String::from_utf8_lossy(&output.stderr));
    match output.status.code() {
        Some(code) => entry.push("code", &code.to_string()),
        None => entry.push("signal", &signal(output.status).to_string()),
    }
    // Inherited variables may hold secrets, and a later run inherits them anew.
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        if !plan.all("inherited").any(|inherited| inherited == name) {
            entry.push("variable", &format!("{name}={}", value.to_string_lossy()));
        }
    }
    write_entry(&entry, &path)?;

    io::stdout().write_all(&output.stdout)?;
    io::stderr().write_all(&output.stderr)?;
    Ok(output.status.success())
}

/// Hides the wrapper from a script or a macro that runs rustc or cargo itself.
fn as_under_cargo(mut command: Command, plan: &Fields) -> Command {
    command.env_remove(PLAN);
    match plan.get("wrapper") {
        Some(wrapper) => command.env("RUSTC_WRAPPER", wrapper),
        None => command.env_remove("RUSTC_WRAPPER"),
    };
    command
}

/// Rustc's arguments, with each `@file` replaced by its lines. Cargo passes one when the command line is too long.
struct Arguments(Vec<String>);

impl Arguments {
    fn read(words: &[OsString]) -> io::Result<Arguments> {
        let mut arguments = Vec::new();
        for word in words.iter().map(|word| word.to_string_lossy()) {
            match word.strip_prefix('@') {
                Some(file) if !file.starts_with("shell:") => {
                    arguments.extend(fs::read_to_string(file)?.lines().map(str::to_owned));
                }
                _ => arguments.push(word.into_owned()),
            }
        }
        Ok(Arguments(arguments))
    }

    /// Of `flag value` and of `flag=value`.
    fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().enumerate().filter_map(move |(place, word)| match word.strip_prefix(flag)? {
            "" => self.0.get(place + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        })
    }

    /// The last value of `-C name=value`, in any of its spellings. It is empty for an option without one.
    fn codegen_option(&self, name: &str) -> Option<&str> {
        let options = self.0.iter().enumerate().filter_map(|(place, word)| match word.as_str() {
            "-C" | "--codegen" => self.0.get(place + 1).map(String::as_str),
            "-O" => Some("opt-level=3"),
            word => word.strip_prefix("-C").or(word.strip_prefix("--codegen=")),
        });
        let mut options = options.map(|option| option.split_once('=').unwrap_or((option, "")));
        options.rfind(|option| option.0.replace('_', "-") == name).map(|option| option.1)
    }

    /// The file that rustc writes under the crate's name with this ending.
    fn output(&self, ending: &str) -> PathBuf {
        let value = |flag| self.values(flag).next().unwrap_or_default();
        let extra = self.codegen_option("extra-filename").unwrap_or_default();
        Path::new(value("--out-dir")).join(format!("{}{extra}{ending}", value("--crate-name")))
    }
}

/// None if the plan does not want this part of the package.
fn journal(plan: &Fields, part: &str) -> Option<PathBuf> {
    plan.get(&format!("{part} {}", variable("CARGO_MANIFEST_DIR"))).map(PathBuf::from)
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

#[cfg(unix)]
fn signal(status: ExitStatus) -> i32 {
    std::os::unix::process::ExitStatusExt::signal(&status).unwrap_or_default()
}

#[cfg(not(unix))]
fn signal(_: ExitStatus) -> i32 {
    0
}
