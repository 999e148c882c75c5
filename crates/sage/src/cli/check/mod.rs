//! `sage check`.

mod human;
mod json;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use clap::{Args, ValueEnum};
use sage_analysis::{Error, Options, Report, Session};

use super::output::to_stderr;
use super::runner::{Exit, Runner};

/// How long `--watch` waits between looks. A look at files that have not changed takes microseconds.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Args)]
pub struct Flags {
    /// Check only these files
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How to print errors; each format is cargo's [default: human]
    #[arg(long, value_name = "FORMAT")]
    message_format: Option<Format>,
    /// Report only the errors that this git revision did not have
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Check again after every change, until interrupted
    #[arg(long)]
    watch: bool,
    /// Run `cargo check` once Sage finds nothing
    #[arg(long)]
    then_cargo: bool,
}

#[derive(Copy, Clone, PartialEq, Eq, ValueEnum)]
enum Format {
    Human,
    Short,
    Json,
}

pub fn run(runner: &mut Runner, flags: &Flags) -> io::Result<()> {
    let format = flags.message_format.unwrap_or(if runner.out.json { Format::Json } else { Format::Human });
    loop {
        let exit = check_once(runner, flags, format)?;
        if !flags.watch || runner.sessions.all().next().is_none() {
            runner.raise(exit);
            return Ok(());
        }
        while !runner.sessions.all().map(Session::has_changed).fold(false, |any, changed| any | changed) {
            std::thread::sleep(WATCH_INTERVAL);
        }
    }
}

fn check_once(runner: &mut Runner, flags: &Flags, format: Format) -> io::Result<Exit> {
    let reports = reports(runner, &flags.files, flags.since.as_deref());
    runner.print_notes();
    let reports = match reports {
        Ok(reports) => reports,
        Err(error) => {
            to_stderr(format_args!("error: {error}"));
            return Ok(Exit::CouldNotRun);
        }
    };
    let passed = reports.iter().all(|(_, report)| report.passed());
    for (root, report) in &reports {
        print(runner, root, report, format)?;
    }
    if format == Format::Json && !(passed && flags.then_cargo) {
        runner.out.object(&serde_json::json!({ "reason": "build-finished", "success": passed }))?;
    }
    runner.out.flush()?;
    reports.iter().for_each(|(_, report)| to_stderr(report.summary()));
    Ok(match reports.first() {
        Some((root, _)) if passed && flags.then_cargo => {
            let session =
                runner.sessions.for_file(flags.files.first().map(PathBuf::as_path)).map_err(io::Error::other)?;
            run_cargo(&session.options_in_effect(), flags, root, format)
        }
        _ if passed => Exit::Answered,
        _ if reports.iter().all(|(_, report)| report.diagnostics.is_empty()) => Exit::CouldNotRun,
        _ => Exit::Unresolved,
    })
}

/// One for each workspace that the files are in, with its root.
fn reports(runner: &mut Runner, files: &[PathBuf], since: Option<&str>) -> Result<Vec<(PathBuf, Report)>, Error> {
    let mut groups: Vec<(PathBuf, Vec<PathBuf>)> = Vec::new();
    for file in files {
        let root = runner.sessions.for_file(Some(file))?.root();
        // A file of no package is a workspace of its own, whatever lies beside it.
        match groups.iter_mut().find(|(other, _)| *other == root && root.join("Cargo.toml").is_file()) {
            Some((_, group)) => group.push(file.clone()),
            None => groups.push((root, vec![file.clone()])),
        }
    }
    if files.is_empty() {
        groups.push((runner.sessions.for_file(None)?.root(), Vec::new()));
    }
    let check = |(root, group): (PathBuf, Vec<PathBuf>)| {
        let session = runner.sessions.for_file(group.first().map(PathBuf::as_path))?;
        Ok((root, since.map_or_else(|| session.check(&group), |revision| session.check_since(&group, revision))?))
    };
    groups.into_iter().map(check).collect()
}

fn print(runner: &mut Runner, root: &Path, report: &Report, format: Format) -> io::Result<()> {
    let (out, folder) = (&mut runner.out, &runner.sessions.options.folder);
    if format == Format::Json {
        return report.diagnostics.iter().try_for_each(|it| out.object(&json::message(it, folder, root)));
    }
    for diagnostic in out.limited(&report.diagnostics) {
        out.record(diagnostic);
        match format {
            Format::Short => out.line(diagnostic)?,
            _ => out.rendered(&human::render(diagnostic, out.has_colour))?,
        }
    }
    out.total(report.diagnostics.len(), "errors")
}

/// The user's own cargo, with the flags and settings that Sage was given.
fn run_cargo(options: &Options, flags: &Flags, root: &Path, format: Format) -> Exit {
    let mut cargo = Command::new("cargo");
    cargo.arg("check").args(format.to_possible_value().map(|it| format!("--message-format={}", it.get_name())));
    let is_elsewhere = !flags.files.is_empty() && !options.folder.starts_with(root);
    if is_elsewhere && options.manifest_path.is_none() {
        cargo.arg("--manifest-path").arg(root.join("Cargo.toml"));
    }
    cargo.args(super::cargo_flags(options)).args(options.cfg_for_cargo());
    match cargo.status() {
        Ok(status) if status.success() => Exit::Answered,
        Ok(_) => Exit::Unresolved,
        Err(error) => {
            to_stderr(format_args!("error: cannot run cargo: {error}"));
            Exit::CouldNotRun
        }
    }
}
