//! A large workspace: jj's own commits, checked out one after another, beside `cargo check`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::corpus::{git, remove_folder};
use crate::measure::{highest_of, median_of, milliseconds, output, print_heading, print_row, time_and_peak};
use crate::verdict::Verdicts;
use crate::{Bench, cargo_check};

pub const REPOSITORY: &str = "https://github.com/jj-vcs/jj";
const LAST_COMMIT: &str = "9d905d5432869c7aa9539e6e5c7fece5842bed37";
const COMMITS: usize = 10;
/// What `sage def` is asked for.
const METHOD: &str = "jj_lib::repo::MutableRepo::add_head";

const WORK: [&str; 5] = [
    "`sage check` after a commit",
    "the same again, with no edit",
    "`sage def`, beside a check with no edit",
    "`sage diff HEAD~`",
    "`sage affected HEAD~`",
];

/// What was measured after one commit.
struct Step {
    /// One for each of [`WORK`].
    times: [Times; WORK.len()],
    verdicts_agree: bool,
}

/// In milliseconds.
struct Times {
    sage: f64,
    cargo: f64,
}

pub fn run(bench: &Bench, repository: &str, skips_first_checks: bool) -> Result<()> {
    let root = cloned(bench, repository)?;
    let commits = last_commits(&root)?;
    check_out(&root, &commits[0])?;
    // An earlier run has seen the same commits, and its stored results would stand in for the work.
    let bench = bench.with_empty_cache("history")?;
    if skips_first_checks {
        output(&mut cargo_check(&root))?;
        output(&mut bench.sage(&root, &["check"]))?;
    } else {
        first_checks(&bench, &root)?;
    }
    let steps = commits[1..].iter().map(|commit| step_to(&bench, &root, commit)).collect::<Result<Vec<_>>>()?;
    print_steps(&steps);
    Ok(())
}

/// Leaves both tools warm. The memory is that of Sage's own process, without the builds that it starts.
fn first_checks(bench: &Bench, root: &Path) -> Result<()> {
    remove_folder(&root.join("target"))?;
    let (alone, alone_peak) = time_and_peak(&mut bench.sage(root, &["check"]))?;
    let cargo = milliseconds(|| output(&mut cargo_check(root)))?;
    remove_folder(&bench.cache)?;
    let (after_cargo, after_cargo_peak) = time_and_peak(&mut bench.sage(root, &["check"]))?;
    print_heading(&["First check of jj, ms", "Sage", "Peak MB", "`cargo check`", "Ratio"]);
    print_row("with an empty cache", &[alone, alone_peak, cargo, cargo / alone]);
    print_row(
        "the same, where cargo has filled `target/`",
        &[after_cargo, after_cargo_peak, cargo, cargo / after_cargo],
    );
    Ok(())
}

fn step_to(bench: &Bench, root: &Path, commit: &str) -> Result<Step> {
    check_out(root, commit)?;
    let (changed, unchanged) = (Verdicts::on(bench, root)?, Verdicts::on(bench, root)?);
    let differing = [&changed, &unchanged].into_iter().find(|verdicts| !verdicts.agree());
    if let Some(verdicts) = differing {
        eprintln!("at {commit}, {}", verdicts.difference());
    }
    let sage = |arguments: &[&str]| milliseconds(|| output(&mut bench.sage(root, arguments)));
    let times = [
        Times { sage: changed.sage.milliseconds, cargo: changed.cargo.milliseconds },
        Times { sage: unchanged.sage.milliseconds, cargo: unchanged.cargo.milliseconds },
        Times { sage: sage(&["def", METHOD])?, cargo: unchanged.cargo.milliseconds },
        Times { sage: sage(&["diff", "HEAD~"])?, cargo: changed.cargo.milliseconds },
        Times { sage: sage(&["affected", "HEAD~"])?, cargo: changed.cargo.milliseconds },
    ];
    Ok(Step { times, verdicts_agree: differing.is_none() })
}

fn print_steps(steps: &[Step]) {
    print_heading(&["Commits of jj, ms", "Sage", "At worst", "`cargo check`", "Median ratio"]);
    for (index, name) in WORK.iter().enumerate() {
        let times: Vec<&Times> = steps.iter().map(|step| &step.times[index]).collect();
        let sage: Vec<f64> = times.iter().map(|times| times.sage).collect();
        let cargo = median_of(times.iter().map(|times| times.cargo).collect());
        let ratio = median_of(times.iter().map(|times| times.cargo / times.sage).collect());
        print_row(name, &[median_of(sage.clone()), highest_of(&sage), cargo, ratio]);
    }
    let agreed = steps.iter().filter(|step| step.verdicts_agree).count();
    println!("\nSage's verdict was cargo's after {agreed} of {} commits.", steps.len());
}

/// An earlier run's clone is kept, with its `target/`.
fn cloned(bench: &Bench, repository: &str) -> Result<PathBuf> {
    let root = bench.home.join("history-jj");
    if git(&root, &["--git-dir=.git", "cat-file", "-e", LAST_COMMIT]).is_err() {
        remove_folder(&root)?;
        // git ignores `--shared` for a URL.
        output(Command::new("git").args(["clone", "--shared", "--no-checkout", "--", repository]).arg(&root))?;
    }
    Ok(root)
}

/// Those that touch Rust files, oldest first, with one more to start from.
fn last_commits(root: &Path) -> Result<Vec<String>> {
    let limit = format!("--max-count={}", COMMITS + 1);
    let listed = git(root, &["rev-list", "--first-parent", &limit, LAST_COMMIT, "--", "*.rs"])?;
    let commits: Vec<String> = listed.lines().rev().map(str::to_owned).collect();
    ensure!(commits.len() > COMMITS, "the repository has too few commits before {LAST_COMMIT}: is it shallow?");
    Ok(commits)
}

/// Also fetches the commit's dependencies, so that no download is timed.
fn check_out(root: &Path, commit: &str) -> Result<()> {
    git(root, &["checkout", "--force", "--detach", commit])?;
    output(Command::new("cargo").args(["fetch", "--locked"]).current_dir(root)).map(drop)
}
