//! The outside world, as the layers that do no I/O see it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sage_syntax::{Mark, Symbol, Token};
use serde::{Deserialize, Serialize};

use crate::cfg::CfgOption;
use crate::graph::Crate;
use crate::id::CrateId;

/// In bytes. The largest generated files on crates.io have a few megabytes.
pub const FILE_SIZE_LIMIT: u64 = 64 << 20;

/// Any method may block, and may be called from several threads at once.
pub trait Host: Send + Sync + std::panic::RefUnwindSafe {
    /// The file's text exactly as it is stored, with any byte order mark and its own line ends.
    fn read_file(&self, path: &Path) -> Result<String, FileError>;

    /// A variable of the environment in which cargo would be started.
    fn variable(&self, name: &str) -> Option<String>;

    /// The folder in which cargo starts rustc for the workspace's own code. `file!()` counts from it.
    fn workspace_root(&self) -> &Path;

    /// What the crate's build script gave. Asked only of crates that have one, and only when it is needed.
    fn build_output(&self, krate: &Crate) -> Arc<BuildOutput>;

    /// Runs a proc macro. In the tokens returned, which are balanced and linked, `start` is an encoded
    /// [`sage_syntax::Origin`]: `Input(i)` for the span of `call.tokens[i]`, else `Nowhere`.
    ///
    /// With the output or the failure comes all else that it rests on, whether or not the macro had to be run for it.
    /// Positions are not among that: the caller sees those through [`ProcMacroCall::locate`].
    fn expand(&self, call: &ProcMacroCall<'_>) -> (Result<Vec<Token>, ProcMacroError>, Vec<Outside>);

    /// A hash of the state of something that was read for the crate, equal in all processes and worktrees where the
    /// state is. One host always gives the same. It runs no macro, but may build one, or run the crate's build script.
    ///
    /// If what rests on the read may hold a variable's value or a file's text, the crate's results become private.
    fn state_of(&self, krate: &Crate, read: &Outside) -> u64;
}

/// Something beside the sources and the crate graph that a macro's output rests on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outside {
    /// As rustc would have it while compiling the calling crate: the build script's, else cargo's, else the process's.
    Variable(String),
    AllVariables,
    Path {
        /// From the calling crate's folder if it lies in the workspace, so that it means the same in another worktree.
        path: PathBuf,
        aspect: PathAspect,
    },
    /// Where the workspace and the calling crate lie. It differs in each worktree.
    CurrentFolder,
    /// The compiled code of a proc-macro crate whose build can change: one that is editable, depends on one that is, or
    /// was compiled with a variable's value.
    MacroCode(CrateId),
    /// What no state can vouch for: a transient failure, the network, files that could not be watched, a file that
    /// changed between two calls, or a macro that counts its calls. Its state differs in each host.
    Unrepeatable,
}

/// What was read of a file or a folder.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum PathAspect {
    /// Whether there is a file, a folder or nothing, and where it leads if it is a link.
    Entry,
    /// Its size and time stamps.
    Metadata,
    /// A file's bytes. A folder's time stamps stand for its listing.
    Content,
}

impl fmt::Display for Outside {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outside::Variable(name) => write!(formatter, "the variable `{name}`"),
            Outside::AllVariables => formatter.write_str("all variables"),
            Outside::Path { path, .. } if path.as_os_str().is_empty() => formatter.write_str("the package's folder"),
            Outside::Path { path, .. } => write!(formatter, "the file `{}`", path.display()),
            Outside::CurrentFolder => formatter.write_str("the current folder"),
            Outside::MacroCode(_) => formatter.write_str("the code of a proc macro"),
            Outside::Unrepeatable => formatter.write_str("a macro call that may give something else each time"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileError {
    Missing,
    /// It is not UTF-8. Like the next, this has its size in bytes, which is all that `include_bytes!` needs.
    NotText {
        size: u64,
    },
    TooLarge {
        size: u64,
    },
    /// It is there, but cannot be read, for the reason given.
    Unreadable(String),
}

/// What [`Host::read_file`] gives for a file of these bytes.
pub fn text_of_bytes(bytes: Vec<u8>) -> Result<String, FileError> {
    String::from_utf8(bytes).map_err(|error| FileError::NotText { size: error.as_bytes().len() as u64 })
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FileError::Missing => write!(formatter, "no such file"),
            FileError::NotText { .. } => write!(formatter, "it is not valid UTF-8"),
            FileError::TooLarge { .. } => {
                write!(formatter, "it is larger than the limit of {} MiB", FILE_SIZE_LIMIT >> 20)
            }
            FileError::Unreadable(reason) => formatter.write_str(reason),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildOutput {
    pub cfg: Vec<CfgOption>,
    /// The values of `rustc-check-cfg`.
    pub check_cfg: Vec<String>,
    /// With `OUT_DIR`.
    pub env: BTreeMap<String, String>,
    /// Why the script did not run to its end. Its cfgs and variables are then unknown, not absent.
    pub failure: Option<String>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum MacroKind {
    Bang,
    Derive,
    Attribute,
}

pub struct ProcMacroCall<'a> {
    /// The proc-macro crate.
    pub provider: &'a Crate,
    /// The crate in which the call stands.
    pub caller: &'a Crate,
    pub name: Symbol,
    pub kind: MacroKind,
    /// An attribute's arguments, then the input. Neither has delimiters of its own around it. Doc comments have been
    /// turned into attributes. `start` means nothing here, so that a call's key does not change when it moves.
    pub tokens: &'a [Token],
    /// How many of `tokens` are an attribute's arguments.
    pub argument_count: usize,
    /// The mark of this expansion, which is the hygiene of `Span::mixed_site`. It tells equal calls apart.
    pub mark: Mark,
    /// The mark of the call's own tokens, which is the hygiene of `Span::call_site`.
    pub site_mark: Mark,
    /// Called only if the macro asks for a line, a column, a file or its source text.
    pub locate: Locate<'a>,
}

/// Gives nothing where the place cannot be told.
pub type Locate<'a> = &'a dyn Fn(Site) -> Option<SourcePlace<'a>>;

/// A part of a call that has a span.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Site {
    Call,
    /// By its index in [`ProcMacroCall::tokens`].
    Token(u32),
}

/// Bytes of a file.
pub struct SourcePlace<'a> {
    pub path: &'a Path,
    /// All of the file.
    pub text: &'a str,
    pub range: Range<u32>,
}

/// Why a proc macro gave no output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ProcMacroError {
    /// In its own code. The message is empty if the payload was no string.
    Panicked { message: String },
    /// It exited or crashed, which would have taken rustc along.
    EndedProcess { status: String },
    /// This says nothing of what rustc would make of the call.
    NotRun(Obstacle),
}

/// What kept a proc macro from running to its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    /// Its library was not built, or the build script that sets its variables failed.
    NotBuilt(String),
    TimeLimit {
        seconds: u64,
    },
    SizeLimit {
        tokens: usize,
    },
    /// Its input has text that is no token of Rust.
    BadInput,
    NoServer(String),
    /// The server failed, or could not do what the macro asked of it.
    Server(String),
}

impl ProcMacroError {
    /// Whether the same call might succeed another time. Nothing that rests on such a failure may be stored.
    pub fn is_transient(&self) -> bool {
        !matches!(
            self,
            ProcMacroError::Panicked { .. } | ProcMacroError::NotRun(Obstacle::SizeLimit { .. } | Obstacle::BadInput)
        )
    }
}

impl From<Obstacle> for ProcMacroError {
    fn from(obstacle: Obstacle) -> ProcMacroError {
        ProcMacroError::NotRun(obstacle)
    }
}

impl fmt::Display for ProcMacroError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ProcMacroError::Panicked { message } => write!(formatter, "it panicked: {message}"),
            ProcMacroError::EndedProcess { status } => write!(formatter, "it ended the process that ran it ({status})"),
            ProcMacroError::NotRun(obstacle) => obstacle.fmt(formatter),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Obstacle::NotBuilt(reason) | Obstacle::NoServer(reason) | Obstacle::Server(reason) => {
                formatter.write_str(reason)
            }
            Obstacle::TimeLimit { seconds } => write!(formatter, "it did not finish within the limit of {seconds} s"),
            Obstacle::SizeLimit { tokens } => write!(formatter, "its output passes the limit of {tokens} tokens"),
            Obstacle::BadInput => formatter.write_str("its input has text that is no token of Rust"),
        }
    }
}
