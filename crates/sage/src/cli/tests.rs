//! `sage tests` and `sage affected`.

use std::io;

use clap::Args;
use sage_analysis::{Answer, Target, TestOptions, Tests};

use super::arguments::Targets;
use super::output::to_stderr;
use super::runner::{Exit, Runner};
use crate::listing::changes::{self, shell_line};
use crate::test_command::test_command;

#[derive(Args)]
pub struct RunFlags {
    /// Run the tests with your cargo
    #[arg(long)]
    run: bool,
    /// Use `cargo nextest`; doctests stay with `cargo test`
    #[arg(long)]
    nextest: bool,
}

pub fn tests(runner: &mut Runner, targets: &Targets, flags: &RunFlags) -> io::Result<()> {
    let mut queries = Vec::new();
    for query in &targets.targets {
        match query.as_str() {
            "-" => queries.extend(io::read_to_string(io::stdin())?.lines().map(|line| line.trim().to_owned())),
            _ => queries.push(query.clone()),
        }
    }
    queries.retain(|query| !query.is_empty());
    let answer = match queries.iter().map(|query| query.parse()).collect::<Result<Vec<Target>, _>>() {
        Ok(targets) => {
            let file = targets.iter().find_map(Target::file);
            runner.ask(file, |session| session.tests(&targets, &flags.options()))
        }
        Err(error) => Answer::failed(&error),
    };
    runner.reply(&queries.join(" "), &answer, |tests, _| changes::tests(tests))?;
    answer.results.iter().filter(|_| flags.run).try_for_each(|tests| run(runner, tests))
}

pub fn affected(runner: &mut Runner, revision: &str, flags: &RunFlags) -> io::Result<()> {
    let Some(tests) = runner.about_workspace(|session| session.affected(revision, &flags.options())) else {
        return Ok(());
    };
    runner.give(&tests, changes::tests(&tests))?;
    if flags.run { run(runner, &tests) } else { Ok(()) }
}

impl RunFlags {
    fn options(&self) -> TestOptions {
        let mut options = TestOptions::default();
        options.nextest = self.nextest;
        options
    }
}

/// Runs every command, whatever the others did. With `--json`, standard output stays JSON.
fn run(runner: &mut Runner, tests: &Tests) -> io::Result<()> {
    runner.out.flush()?;
    for words in &tests.commands {
        let mut command = test_command(words, &tests.folder);
        if runner.out.json {
            command.stdout(io::stderr());
        }
        let status = command.status().map_err(|error| io::Error::other(format!("cannot run {}: {error}", words[0])))?;
        if !status.success() {
            runner.raise(Exit::Unresolved);
            to_stderr(format_args!("error: failed: {}", shell_line(words)));
        }
    }
    Ok(())
}
