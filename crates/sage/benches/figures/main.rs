//! The benchmark: Sage beside rust-analyzer and `cargo check`, on pinned crates, a large workspace and generated ones.
//!
//! Each part prints a Markdown table. `docs/performance.md` has the method.

mod agents;
mod application;
mod chart;
mod client;
mod corpus;
mod edits;
mod endurance;
mod generated;
mod history;
mod hunks;
mod measure;
mod race;
mod real;
mod refactoring;
mod scale;
mod selection;
mod uses;
mod verdict;
mod worktrees;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

#[derive(Parser)]
#[command(name = "cargo bench -p sage --")]
struct Arguments {
    /// What to measure
    #[arg(default_value = "race")]
    parts: Vec<Part>,
    /// The program to measure [default: a release build of this checkout]
    #[arg(long)]
    sage: Option<PathBuf>,
    /// The command that starts rust-analyzer; if it does not run, its columns stay empty
    #[arg(long, default_value = "rust-analyzer")]
    peer: String,
    /// Race, select or edit only in the crates whose names start with this
    #[arg(long, default_value = "")]
    only: String,
    /// How many real edits to make in each crate
    #[arg(long, default_value = "30")]
    count: NonZeroUsize,
    /// Where to clone jj from, for `history`
    #[arg(long, value_name = "PATH_OR_URL", default_value = history::REPOSITORY)]
    repository: String,
    /// Leave the first checks out of `history`, and keep cargo's builds
    #[arg(long)]
    warm: bool,
    /// Edit a clone of the git repository that has this package's folder, instead of the crates
    #[arg(long)]
    library: Option<PathBuf>,
    /// Time the hook with a statement added before this FILE:LINE of any workspace, instead of in the crates
    #[arg(long)]
    line: Option<String>,
    /// The kinds of change to make
    #[arg(long, value_delimiter = ',', default_value = "move,signature,delete,rename")]
    kinds: Vec<refactoring::Kind>,
    /// Where crates, builds and Sage's cache are kept [default: sage-bench in the temporary folder]
    #[arg(long)]
    home: Option<PathBuf>,
    /// Draw the race's ratios in this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
    /// cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Copy, Clone, ValueEnum)]
enum Part {
    /// Start, edits, first answers, memory and check, on four crates
    Race,
    /// `sage check` beside `cargo check` after half-done real edits, and how often their verdicts agree
    Real,
    /// Ten commits of a large workspace, and its first checks, beside `cargo check`
    History,
    /// A new worktree's first answer, and the memory of eight servers
    Worktrees,
    /// Generated workspaces of 10 thousand to 1 million lines
    Scale,
    /// A server's memory and speed through 10,000 edits
    Endurance,
    /// An application with hundreds of dependencies
    Application,
    /// `sage diff` and `sage affected` after an edit, beside `cargo check`
    Changes,
    /// Whether `sage affected` selects every test that an edit makes fail
    Selection,
    /// Whether `sage refs` finds sampled names
    Uses,
    /// Whether sampled moves, changes of signatures, deletions and renames are carried out and still compile
    Edits,
    /// How many of a file's imports `sage check --fix` brings back
    Imports,
    /// The bytes of ten MCP answers
    Tokens,
    /// `sage hook` after an edit, beside `sage check`
    Hook,
}

/// What every part works with.
#[derive(Clone)]
struct Bench {
    home: PathBuf,
    cache: PathBuf,
    sage: PathBuf,
    /// A program and its arguments.
    peer: Option<Vec<String>>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let home = arguments.home.unwrap_or_else(|| std::env::temp_dir().join("sage-bench"));
    std::fs::create_dir_all(&home)?;
    let sage = arguments.sage.unwrap_or_else(|| env!("CARGO_BIN_EXE_sage").into()).canonicalize()?;
    let peer = shlex::split(&arguments.peer).filter(|words| !words.is_empty()).context("`--peer` is no command")?;
    let version = measure::output(Command::new(&peer[0]).args(&peer[1..]).arg("--version")).ok();
    println!("{}", version.as_deref().unwrap_or("no rust-analyzer: name one with `--peer`\n"));
    let home = home.canonicalize()?;
    let bench = Bench { cache: home.join("cache"), home, sage, peer: version.map(|_| peer) };
    arguments.parts.iter().try_for_each(|part| match part {
        Part::Race => race::run(&bench, &arguments.only, arguments.chart.as_deref()),
        Part::Real => real::run(&bench, &arguments.only, arguments.count.get()),
        Part::History => history::run(&bench, &arguments.repository, arguments.warm),
        Part::Worktrees => worktrees::run(&bench),
        Part::Scale => scale::run(&bench),
        Part::Endurance => endurance::run(&bench),
        Part::Application => application::run(&bench),
        Part::Changes => selection::time(&bench),
        Part::Selection => selection::run(&bench, &arguments.only),
        Part::Tokens => agents::tokens(&bench),
        Part::Hook => agents::hook(&bench, arguments.line.as_deref()),
        Part::Uses => uses::run(&bench, &arguments.only),
        Part::Edits => refactoring::changes(&bench, &arguments.only, arguments.library.as_deref(), &arguments.kinds),
        Part::Imports => refactoring::imports(&bench, &arguments.only, arguments.library.as_deref()),
    })
}

impl Bench {
    /// The same with a cache of one part's own, so that emptying it costs the other parts nothing.
    fn with_empty_cache(&self, part: &str) -> Result<Bench> {
        let cache = self.home.join(format!("cache-{part}"));
        corpus::remove_folder(&cache)?;
        Ok(Bench { cache, ..self.clone() })
    }

    fn sage(&self, root: &Path, arguments: &[&str]) -> Command {
        let mut command = command_in(root, &self.sage);
        command.args(arguments).env("SAGE_CACHE_DIR", &self.cache);
        command
    }

    fn peer(&self, root: &Path) -> Option<Command> {
        let (program, arguments) = self.peer.as_ref()?.split_first()?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(root);
        Some(command)
    }
}

fn cargo_check(root: &Path) -> Command {
    let mut command = command_in(root, Path::new("cargo"));
    command.args(["check", "--offline"]);
    command
}

/// A workspace builds in its own `target/`, even if the benchmark was built elsewhere. Or no first check would be cold.
fn command_in(root: &Path, program: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root);
    for variable in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        command.env_remove(variable);
    }
    command
}
