//! `sage check`.

mod format;
mod human;
mod json;
mod passage;

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use clap::Args;
use sage_analysis::{Error, Options, Report, Session, Verdict};

use self::format::{Choice, Format};
use super::edits;
use super::output::{ASIDE, Output, drawn_to_stderr, to_stderr};
use super::runner::{Exit, Runner};
use crate::listing::findings;

/// How long `--watch` waits between looks. A look at files that have not changed takes microseconds.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Args)]
pub struct Flags {
    /// Check only these files
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// How to print errors and warnings; each format is cargo's [default: human]
    #[arg(long, value_name = "FORMAT", value_delimiter = ',', ignore_case = true)]
    message_format: Vec<Choice>,
    /// Print no progress, and no summary unless something could not be checked
    #[arg(long, short)]
    quiet: bool,
    /// Leave out warnings; a denied lint is still an error
    #[arg(long)]
    no_warnings: bool,
    /// Report only the errors and warnings that this git revision did not have
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Check again after every change, until interrupted
    #[arg(long)]
    watch: bool,
    /// Run `cargo check` unless Sage finds an error
    #[arg(long)]
    then_cargo: bool,
    /// First apply the fixes that are certain: imports, new paths, `mut` and `move`
    #[arg(long, conflicts_with = "watch")]
    fix: bool,
    /// With --fix, print the fixes as a diff, and neither apply them nor check
    #[arg(long, requires = "fix")]
    diff: bool,
}

pub fn run(runner: &mut Runner, flags: &Flags) -> io::Result<()> {
    let format = match Format::of(&flags.message_format, runner.out.json) {
        Ok(format) => format,
        Err(error) => {
            runner.fail(&error);
            return Ok(());
        }
    };
    if flags.quiet {
        super::progress::clear(true);
    }
    if flags.fix {
        fix(runner, flags)?;
    }
    if flags.diff {
        return Ok(());
    }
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

/// A workspace that cannot be opened is left for the check to report.
fn fix(runner: &mut Runner, flags: &Flags) -> io::Result<()> {
    let groups = match by_workspace(runner, &flags.files) {
        Ok(groups) => groups,
        Err(error) if flags.diff => return Err(io::Error::other(error)),
        Err(_) => return Ok(()),
    };
    for (_, files) in groups {
        let first = files.first().map(PathBuf::as_path);
        if !flags.diff {
            edits::recover(runner, first)?;
        }
        let answer = runner.ask(first, |session| session.fix(&files));
        match answer.results.first() {
            _ if flags.diff => edits::conclude(runner, "", &answer, false)?,
            Some(fixes) => {
                super::signals::uninterrupted(|| fixes.write())?;
                if !flags.quiet {
                    runner.out.tell(edits::summary(fixes));
                }
            }
            None => runner.out.tell(format_args!("note: nothing is fixed: {}", answer.reason.unwrap_or_default())),
        }
    }
    runner.sessions.refresh();
    Ok(())
}

fn check_once(runner: &mut Runner, flags: &Flags, format: Format) -> io::Result<Exit> {
    runner.start_question();
    let reports = reports(runner, flags);
    runner.print_notes();
    let mut reports = match reports {
        Ok(reports) => reports,
        Err(error) => {
            runner.out.tell(format_args!("error: {error}"));
            return Ok(Exit::CouldNotRun);
        }
    };
    let has = |verdict| reports.iter().any(|checked| checked.report.verdict() == verdict);
    let asks_cargo = flags.then_cargo && !has(Verdict::Errors);
    let exit = match (has(Verdict::Errors), has(Verdict::CouldNotTell)) {
        (true, _) => Exit::Unresolved,
        (false, true) => Exit::CouldNotTell,
        (false, false) => Exit::Answered,
    };
    // Cargo will print its own.
    if flags.no_warnings || asks_cargo {
        reports.iter_mut().for_each(|checked| checked.report.warnings.clear());
    }
    if runner.out.transcript.is_some() {
        reports.iter().try_for_each(|checked| transcribe(&mut runner.out, &checked.report))?;
    } else if format.is_json {
        reports.iter().try_for_each(|checked| print_json(runner, checked, format))?;
    } else {
        reports.iter().try_for_each(|checked| print_text(runner, &checked.report, format))?;
        reports.iter().try_for_each(|checked| print_warnings(runner, &checked.report, format))?;
    }
    if format.is_json && !asks_cargo {
        runner.out.object(&serde_json::json!({ "reason": "build-finished", "success": exit == Exit::Answered }))?;
    }
    runner.out.flush()?;
    for Checked { report, .. } in &reports {
        if !flags.quiet || report.verdict() == Verdict::CouldNotTell {
            runner.out.tell(report.summary());
        }
    }
    if !asks_cargo {
        return Ok(exit);
    }
    let verdicts = reports.iter().map(|checked| run_cargo(checked, flags, format));
    Ok(verdicts.fold(Exit::Answered, Exit::max))
}

/// One workspace that has been checked.
struct Checked {
    root: PathBuf,
    options: Options,
    report: Report,
}

/// The root of each workspace that the files are in, with its files.
fn by_workspace(runner: &mut Runner, files: &[PathBuf]) -> Result<Vec<(PathBuf, Vec<PathBuf>)>, Error> {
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
    Ok(groups)
}

/// One for each workspace that the files are in.
fn reports(runner: &mut Runner, flags: &Flags) -> Result<Vec<Checked>, Error> {
    let groups = by_workspace(runner, &flags.files)?;
    let check = |(root, group): (PathBuf, Vec<PathBuf>)| {
        let session = runner.sessions.for_file(group.first().map(PathBuf::as_path))?;
        let report = match &flags.since {
            Some(revision) if flags.no_warnings => session.errors_since(&group, revision)?,
            Some(revision) => session.check_since(&group, revision)?,
            None => session.check(&group)?,
        };
        Ok(Checked { root, options: session.options_in_effect(), report })
    };
    groups.into_iter().map(check).collect()
}

fn print_json(runner: &mut Runner, Checked { root, report, .. }: &Checked, format: Format) -> io::Result<()> {
    let (out, folder) = (&mut runner.out, &runner.sessions.options.folder);
    let paths = json::Paths { folder, root };
    for diagnostic in report.diagnostics.iter().chain(&report.warnings) {
        if format.draws_aside {
            drawn_to_stderr(&human::render(diagnostic, format.is_short, out.has_colour));
        } else {
            out.object(&json::message(diagnostic, paths, human::render(diagnostic, format.is_short, format.has_ansi)))?;
        }
    }
    let placed = report.worth_listing().into_iter().map(|it| json::unchecked(Some(&it.span), &it.why, paths));
    placed.chain(report.gaps.iter().map(|why| json::unchecked(None, why, paths))).try_for_each(|line| out.object(&line))
}

/// For a server.
fn transcribe(out: &mut Output, report: &Report) -> io::Result<()> {
    report.diagnostics.iter().for_each(|error| out.record(error));
    report.worth_listing().iter().for_each(|place| out.record(place));
    if let Some(transcript) = out.transcript.as_mut().filter(|transcript| transcript.keeps_records) {
        transcript.warnings.extend(report.warnings.iter().flat_map(serde_json::to_value));
    }
    out.listing(findings::report(report))
}

/// What has no place is in the summary.
fn print_text(runner: &mut Runner, report: &Report, format: Format) -> io::Result<()> {
    let out = &mut runner.out;
    for diagnostic in out.limited(&report.diagnostics) {
        out.rendered(&human::render(diagnostic, format.is_short, out.has_colour))?;
    }
    out.total(report.diagnostics.len(), "errors")?;
    let unchecked = report.worth_listing();
    for place in out.limited(&unchecked) {
        out.styled(ASIDE, place)?.end()?;
    }
    out.total(unchecked.len(), "places that were not checked")
}

/// They come last and have a limit of their own, so that they push no error out of sight.
fn print_warnings(runner: &mut Runner, report: &Report, format: Format) -> io::Result<()> {
    let out = &mut runner.out;
    for warning in out.limited(&report.warnings) {
        out.rendered(&human::render(warning, format.is_short, out.has_colour))?;
    }
    out.total(report.warnings.len(), "warnings")
}

/// The user's own cargo, with the flags and settings that Sage was given.
fn run_cargo(Checked { root, options, .. }: &Checked, flags: &Flags, format: Format) -> Exit {
    let mut cargo = Command::new("cargo");
    cargo.arg("check").args(format.for_cargo());
    if flags.quiet {
        cargo.arg("--quiet");
    }
    let is_elsewhere = !flags.files.is_empty() && !options.folder.starts_with(root);
    if is_elsewhere && options.manifest_path.is_none() {
        cargo.arg("--manifest-path").arg(root.join("Cargo.toml"));
    }
    cargo.args(super::cargo_flags(options)).args(options.cfg_for_cargo());
    for name in sage_analysis::GIT_VARIABLES {
        cargo.env_remove(name);
    }
    match cargo.status() {
        Ok(status) if status.success() => Exit::Answered,
        Ok(_) => Exit::Unresolved,
        Err(error) => {
            to_stderr(format_args!("error: cannot run cargo: {error}"));
            Exit::CouldNotRun
        }
    }
}
