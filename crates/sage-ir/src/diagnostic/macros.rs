//! Errors of macro calls. rustc gives none of them a code.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};
use crate::host::MacroKind;
use crate::id::DefId;
use crate::span::RelativeSpan;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MacroError {
    NotFound {
        kind: MacroKind,
        path: String,
    },
    /// What the matcher says of the furthest token that any rule reached.
    NoRule {
        complaint: String,
    },
    /// It is shown at the token with this index in the macro's rules, if those are in the caller's crate.
    Transcription {
        complaint: String,
        definition: DefId,
        token: u32,
    },
    RecursionLimit {
        limit: u32,
    },
    /// The text of a `compile_error!`.
    Reported {
        text: String,
        blanks: Vec<Blank>,
    },
    Panicked {
        kind: MacroKind,
        text: String,
    },
    EndedProcess {
        kind: MacroKind,
        status: String,
    },
    WrongArguments {
        path: String,
    },
    ExpressionAsItem {
        path: String,
    },
    NoCfgArm,
    ExpectedLiteral,
    /// `text` is what the call gives as its second argument.
    UnsetVariable {
        name: String,
        text: Option<String>,
    },
    FormatNotLiteral,
    FormatString {
        complaint: String,
    },
    MissingFormatArgument {
        index: usize,
    },
    /// Only a format string that is written as a literal can capture a variable.
    UnnamedFormatArgument {
        name: Symbol,
    },
    UnusedFormatArgument,
    RepeatedFormatArgument {
        name: Symbol,
    },
    LatePositionalArgument,
}

/// Where the value of a `line!()` or a `column!()` goes in a text. It is filled in when the text is shown.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blank {
    /// In bytes of the text.
    pub index: usize,
    pub coordinate: Coordinate,
    /// Where the call stands, beside the error. None if a macro that the error's call names wrote it.
    pub call: Option<RelativeSpan>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Coordinate {
    Line,
    Column,
}

codes! {
    MacroError: "Macro calls, format strings and `compile_error!`";
    _ => none,
}

impl MacroError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            MacroError::NotFound { kind, path } => said(format!("cannot find {} `{path}` in this scope", noun(*kind))),
            MacroError::NoRule { complaint }
            | MacroError::Transcription { complaint, .. }
            | MacroError::FormatString { complaint } => said(complaint),
            MacroError::RecursionLimit { limit } => said("recursion limit reached while expanding this macro")
                .labelled(format!("the crate's `recursion_limit` is {limit}")),
            MacroError::RepeatedFormatArgument { name } => said(format!("duplicate argument named `{name}`")),
            MacroError::LatePositionalArgument => said("positional arguments cannot follow named arguments"),
            MacroError::Reported { text, .. } | MacroError::UnsetVariable { text: Some(text), .. } => said(text),
            MacroError::Panicked { kind, text } if text.is_empty() => said(format!("{} panicked", program(*kind))),
            MacroError::Panicked { kind, text } => said(format!("{} panicked: {text}", program(*kind))),
            MacroError::EndedProcess { kind, status } => {
                said(format!("{} ended the process that ran it ({status})", program(*kind)))
            }
            MacroError::WrongArguments { path } => said(format!("`{path}!` does not take these arguments")),
            MacroError::ExpressionAsItem { path } => {
                said(format!("`{path}!` gives an expression, and cannot be an item"))
            }
            MacroError::NoCfgArm => said("none of the predicates in this `cfg_select` holds"),
            MacroError::ExpectedLiteral => said("expected a literal"),
            MacroError::UnsetVariable { name, text: None } => {
                said(format!("environment variable `{name}` not defined at compile time"))
            }
            MacroError::FormatNotLiteral => said("format argument must be a string literal"),
            MacroError::MissingFormatArgument { index } => {
                said(format!("the format string needs argument {index}, which is not given"))
            }
            MacroError::UnnamedFormatArgument { name } => said(format!("there is no argument named `{name}`")),
            MacroError::UnusedFormatArgument => said("argument never used"),
        }
    }
}

fn noun(kind: MacroKind) -> &'static str {
    match kind {
        MacroKind::Bang => "macro",
        MacroKind::Derive => "derive macro",
        MacroKind::Attribute => "attribute",
    }
}

/// A proc macro of this kind, as rustc speaks of one that fails.
fn program(kind: MacroKind) -> &'static str {
    match kind {
        MacroKind::Bang => "proc macro",
        MacroKind::Derive => "proc-macro derive",
        MacroKind::Attribute => "custom attribute",
    }
}
