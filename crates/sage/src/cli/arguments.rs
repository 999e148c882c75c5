//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::cargo_flags::{CheckFlags, WorkspaceFlags};
use super::diff::{DiffArguments, Since};
use super::edits::{DeleteArguments, MoveArguments, SignatureArguments};
use super::references::{CallArguments, ImplsArguments, RefsArguments, SearchArguments};
use super::rename::RenameArguments;
use super::show::ShowArguments;
use super::tests::RunFlags;

const TARGETS: &str = "\
Targets:
  src/db.rs:126:39         a line and a column, both from 1
  src/db.rs:126:lock       a word or an operator on a line
  src/db.rs:126            the item around a line
  Db::get                  any ending of a path: the workspace first, then dependencies and std
  src/cmd.rs:Command::Get  the same, within one file
  Frame::Display::fmt      a member of a trait's impl
  shop::f+12@3f9a2c        an address from --json, which outlives edits outside its item
  -                        targets from standard input, one a line";

const EXIT_STATUS: &str = "Exit status: 0 answered or clean; 1 a target was not resolved, or errors were found; 2 could not run, or could not check everything.";

const ENVIRONMENT: &str = "\
Environment:
  RUST_SRC_PATH   std's `library` folder, in the place of the toolchain's rust-src
  SAGE_CACHE_DIR  replaces the user's cache folder
  SAGE_LOG        what to log to standard error, such as `debug` or `sage_workspace=debug`
  NO_COLOR        no colour, unless `--color always` is given";

fn examples(lines: &[&str]) -> String {
    format!("Examples:\n  {}", lines.join("\n  "))
}

fn examples_with_targets(lines: &[&str]) -> String {
    format!("{}\n\n{TARGETS}", examples(lines))
}

/// Fast, exact answers about Rust code
#[derive(Parser)]
#[command(name = "sage", version, after_help = examples_with_targets(&[
    "sage map",
    "sage def src/db.rs:126:lock",
    "sage hover Db::get",
    "sage show --members std::sync::Mutex",
    "sage refs Db::get",
    "sage check",
    "sage affected --run",
    "sage outline src/db.rs --json",
]) + "\n\n" + ENVIRONMENT + "\n\n" + EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub workspace: WorkspaceFlags,
}

impl Arguments {
    /// Ends the process where they are wrong, or ask for help.
    pub fn of_process() -> Arguments {
        Arguments::for_one_command().unwrap_or_else(Arguments::parse)
    }

    /// Clap copies the global flags into every command, which takes a tenth of the time of a check with nothing to do.
    fn for_one_command() -> Option<Arguments> {
        let all = Arguments::command();
        let named = all.find_subcommand(std::env::args_os().nth(1)?)?.clone();
        let alone = clap::Command::new("sage").args(all.get_arguments().cloned()).subcommand(named);
        Arguments::from_arg_matches_mut(&mut alone.try_get_matches().ok()?).ok()
    }
}

// Only the flags of the command that was given are built: those of all take as long as a small check.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give the lay of the land: the workspace's packages, or the modules in a folder
    #[command(after_help = examples(&["sage map", "sage map src/cmd", "sage map mini_redis::clients"]))]
    Map {
        /// A folder, a file, a package or a module's path [default: the workspace]
        path: Option<PathBuf>,
    },
    /// Say where something is defined
    #[command(after_help = examples_with_targets(&[
        "sage def src/db.rs:126:39",
        "sage def Db::get Frame::Display::fmt",
        "grep -n unwrap src/*.rs | cut -d: -f1,2 | sed 's/$/:unwrap/' | sage def --json -",
    ]))]
    Def(Targets),
    /// Give the kind, path, signature or type, and docs of a name, or the type of an expression
    #[command(after_help = examples_with_targets(&["sage hover src/db.rs:126:state", "sage hover --full Vec::retain"]))]
    Hover(Targets),
    /// Print an item's source, or the members of a type or a module
    #[command(after_help = examples_with_targets(&[
        "sage show Db::get",
        "sage show src/db.rs:126",
        "sage show -n Db::set",
        "sage show --members bytes::Bytes --filter split",
    ]))]
    Show(ShowArguments),
    /// List the items of a file, generated ones included
    #[command(after_help = examples(&["sage outline src/db.rs"]))]
    Outline(Files),
    /// Print what a macro call, a derive or an attribute generates
    #[command(after_help = examples_with_targets(&[
        "sage expand src/main.rs:12:println",
        "sage expand --all src/main.rs:12",
        "sage expand Config",
    ]))]
    Expand {
        #[command(flatten)]
        targets: Targets,
        /// Expand the macros in the output too
        #[arg(long)]
        all: bool,
    },
    /// Report rustc's everyday errors, without waiting for rustc
    #[command(after_help = examples(&[
        "sage check",
        "sage check src/db.rs --message-format short",
        "sage check --since main",
        "sage check --fix",
        "sage check --workspace --all-targets --then-cargo",
    ]))]
    Check {
        #[command(flatten)]
        flags: super::check::Flags,
        #[command(flatten)]
        cargo: Box<CheckFlags>,
    },
    /// List the uses of a name across the workspace, macro output included
    #[command(after_help = examples_with_targets(&["sage refs Db::get", "sage refs --kind construct,match Frame::Null"]))]
    Refs(RefsArguments),
    /// List the impls of a trait or a type, or the implementations of a trait's member
    #[command(after_help = examples_with_targets(&["sage impls Frame", "sage impls std::fmt::Display::fmt"]))]
    Impls(ImplsArguments),
    /// Show what calls a function
    #[command(after_help = examples_with_targets(&["sage callers --depth 3 Db::get"]))]
    Callers(CallArguments),
    /// Show what a function calls
    #[command(after_help = examples_with_targets(&["sage callees --depth 2 server::run", "sage callees --source Db::set"]))]
    Callees(CallArguments),
    /// List the tests that can reach something, nearest first, and the commands that run them
    #[command(after_help = examples_with_targets(&["sage tests Db::get", "sage tests --run src/db.rs:126"]))]
    Tests {
        #[command(flatten)]
        targets: Targets,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// List what has changed in meaning since a git revision, item by item
    #[command(after_help = examples(&["sage diff", "sage diff main --moved"]))]
    Diff(DiffArguments),
    /// List the tests that can reach what has changed since a git revision, and the commands that run them
    #[command(after_help = examples(&["sage affected", "sage affected main --run"]))]
    Affected {
        #[command(flatten)]
        since: Since,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Find items by fuzzy name, or by words of their docs and strings
    #[command(after_help = examples(&["sage search readframe", "sage search --kind function expired keys", "sage search --deps sync::mutex"]))]
    Search(SearchArguments),
    /// Give something a new name everywhere: print the diff, or write it
    #[command(after_help = examples_with_targets(&["sage rename Db::get lookup", "sage rename --write src/db.rs:126:state guard"]))]
    Rename(RenameArguments),
    /// Move items to another module or crate, and mend every path and import
    #[command(after_help = examples_with_targets(&["sage move Db DbState crate::store", "sage move --write parse_frame src/wire.rs"]))]
    Move(MoveArguments),
    /// Add, remove and reorder a function's parameters, in its impls and at every call
    #[command(after_help = examples_with_targets(&[
        "sage signature Db::set --add 'force: bool = false'",
        "sage signature --write Db::set --remove expire --order value,key",
    ]))]
    Signature(SignatureArguments),
    /// Delete items that nothing uses, with the imports that they leave unused
    #[command(after_help = examples_with_targets(&["sage delete Db::purge", "sage delete --write --cascade legacy"]))]
    Delete(DeleteArguments),
    /// List the items that nothing in the workspace reaches, public ones too, and the dependencies that nothing names
    #[command(after_help = examples(&["sage unused", "sage unused --all-features shop"]))]
    Unused {
        /// Only what these members have [default: all]
        #[arg(value_name = "PACKAGE")]
        names: Vec<String>,
    },
    /// List every node of a file with its owner, its relative span and its resolved span
    #[command(after_help = examples(&["sage spans --json src/db.rs"]))]
    Spans { file: PathBuf },
    /// Count and list the expressions whose type Sage does not know, as for a bug report
    #[command(after_help = examples(&["sage untyped --all-targets", "sage untyped src/db.rs"]))]
    Untyped {
        /// Only these files [default: all that `cargo check` would compile]
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
    },
    /// Serve an editor, by the Language Server Protocol on standard input and output
    #[command(after_help = examples(&["sage lsp", "sage lsp --all-features"]))]
    Lsp(ServerFlags),
    /// Serve a coding agent, by the Model Context Protocol on standard input and output
    #[command(after_help = examples(&["sage mcp"]))]
    Mcp {
        #[command(flatten)]
        flags: ServerFlags,
        /// Close a workspace that has not been asked about for this long
        #[arg(long, value_name = "SECONDS", default_value_t = 600)]
        idle: u64,
        /// Give addresses, and every field of `--json`, unless a call asks otherwise
        #[arg(long)]
        all_fields: bool,
    },
    /// Read a coding agent's hook event on standard input, and answer with what its edits broke
    #[command(after_help = examples(&[r#"sage hook <<< '{"hook_event_name": "PostToolUse", "tool_name": "Bash"}'"#]))]
    Hook {
        /// Check this workspace for another process
        #[arg(long, hide = true)]
        worker: Option<PathBuf>,
    },
    /// Look at, fill or empty the cache
    #[command(subcommand, after_help = examples(&["sage cache info", "sage cache warm --workspace"]))]
    Cache(CacheCommand),
    /// Check the toolchain, std's sources, the macro server, the cache and the builds that Sage needs
    #[command(after_help = examples(&["sage doctor"]))]
    Doctor,
    /// Print a completion script for a shell
    #[command(after_help = examples(&["sage completions bash > ~/.local/share/bash-completion/completions/sage"]))]
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, or write one for each command
    #[command(after_help = examples(&["sage man | man -l -", "sage man --into ~/.local/share/man/man1"]))]
    Man {
        /// Write sage.1, sage-def.1 and so on into this folder
        #[arg(long, value_name = "FOLDER")]
        into: Option<PathBuf>,
    },
}

#[derive(Subcommand)]
pub enum CacheCommand {
    /// Say where the cache is and how much it holds
    Info,
    /// Index std and every dependency now, so that no later question waits
    Warm,
    /// Remove all that Sage has stored
    Clear,
}

#[derive(Args)]
pub struct Targets {
    /// A position, a word on a line, a line, a path or an address; `-` reads them from standard input
    #[arg(required = true, value_name = "TARGET")]
    pub targets: Vec<String>,
}

#[derive(Args)]
pub struct ServerFlags {
    /// Tell a request that has waited this long for a build or an index what it is waiting for
    #[arg(long, value_name = "SECONDS", default_value_t = 45)]
    wait: u32,
    /// Some clients always pass this
    #[arg(long, hide = true)]
    stdio: bool,
}

impl ServerFlags {
    pub fn patience(&self) -> std::time::Duration {
        std::time::Duration::from_secs(self.wait.into())
    }
}

#[derive(Args)]
pub struct Files {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
    /// Stop long lists at this many entries; 0 for no limit [default: 200 in text, none in JSON]
    #[arg(long, global = true, value_name = "N")]
    pub limit: Option<usize>,
    /// Do not cut long docs to their first paragraph
    #[arg(long, global = true)]
    pub full: bool,
    /// When to use colour; `auto` obeys NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    /// Print the queries that were executed to standard error
    #[arg(long, global = true)]
    pub stats: bool,
}
