//! The outside world, as the layers that do no I/O see it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use sage_syntax::{Symbol, Token};
use serde::{Deserialize, Serialize};

use crate::cfg::CfgOption;
use crate::graph::Crate;

/// Any method may block, and may be called from several threads at once.
pub trait Host: Send + Sync + std::panic::RefUnwindSafe {
    /// The file's text exactly as it is stored, with any byte order mark and its own line ends.
    fn read_file(&self, path: &Path) -> Result<String, FileError>;

    /// What the crate's build script gave. Asked only of crates that have one, and only when it is needed.
    fn build_output(&self, krate: &Crate) -> Arc<BuildOutput>;

    /// Runs a proc macro. In the tokens returned, which are balanced and linked, `start` is an encoded
    /// [`sage_syntax::Origin`]: `Input(i)` for the span of `call.tokens[i]`, else `Nowhere`.
    fn expand(&self, call: &ProcMacroCall<'_>) -> Result<Vec<Token>, ProcMacroError>;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileError {
    Missing,
    /// It is there, but cannot be used, for the reason given: no permission, not UTF-8, too large.
    Unreadable(String),
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            FileError::Missing => "no such file",
            FileError::Unreadable(reason) => reason,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildOutput {
    pub cfg: Vec<CfgOption>,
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
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcMacroError {
    pub message: String,
    /// Whether the same call might succeed another time: the macro was not built, or ran out of time.
    /// Nothing that rests on such a failure may be stored.
    pub transient: bool,
}
