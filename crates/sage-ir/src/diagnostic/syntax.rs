//! Errors in the text itself, and in the files that hold it.

use sage_syntax::{LexErrorKind, LiteralKind, Symbol};
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SyntaxError {
    Lexical(LexErrorKind),
    /// The parser's complaint about `code`, which is written out as an item so that a compiler can be asked about it.
    Grammar {
        complaint: String,
        code: String,
    },
    ExpectedItem {
        code: String,
    },
    MalformedCfg,
    UnknownCfgPredicate {
        name: Symbol,
        predicate: String,
    },
    MissingModuleFile {
        module: Symbol,
        file: String,
    },
    TwoModuleFiles {
        module: Symbol,
        flat: String,
        nested: String,
    },
    UnreadableFile {
        file: String,
        cause: String,
    },
    CircularFile {
        file: String,
    },
}

codes! {
    SyntaxError: "Syntax and module files";
    SyntaxError::Lexical(LexErrorKind::UnterminatedComment) => E0758,
    SyntaxError::Lexical(LexErrorKind::UnterminatedRawString) => E0748,
    SyntaxError::Lexical(LexErrorKind::Unterminated(LiteralKind::Char)) => E0762,
    SyntaxError::Lexical(LexErrorKind::Unterminated(LiteralKind::Byte)) => E0763,
    SyntaxError::Lexical(LexErrorKind::Unterminated(LiteralKind::ByteStr)) => E0766,
    SyntaxError::Lexical(LexErrorKind::Unterminated(_)) => E0765,
    SyntaxError::UnknownCfgPredicate { .. } => E0537,
    SyntaxError::MissingModuleFile { .. } => E0583,
    SyntaxError::TwoModuleFiles { .. } => E0761,
    _ => none,
}

impl SyntaxError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            SyntaxError::Lexical(kind) => said(lexical(*kind)),
            SyntaxError::Grammar { complaint, .. } => said(complaint),
            SyntaxError::ExpectedItem { .. } => said("expected an item"),
            SyntaxError::MalformedCfg => said("malformed `cfg` predicate"),
            SyntaxError::UnknownCfgPredicate { name, .. } => said(format!("invalid predicate `{name}`")),
            SyntaxError::MissingModuleFile { module, file } => said(format!("file not found for module `{module}`"))
                .labelled(format!("could not read {file}: no such file")),
            SyntaxError::TwoModuleFiles { module, flat, nested } => {
                said(format!("file for module `{module}` found at both \"{flat}\" and \"{nested}\""))
            }
            SyntaxError::UnreadableFile { file, cause } => said(format!("could not read {file}: {cause}")),
            SyntaxError::CircularFile { file } => said(format!("{file} includes itself")),
        }
    }
}

fn lexical(kind: LexErrorKind) -> &'static str {
    match kind {
        LexErrorKind::UnknownToken => "unknown start of token",
        LexErrorKind::UnterminatedComment => "unterminated block comment",
        LexErrorKind::Unterminated(_) | LexErrorKind::UnterminatedRawString => "unterminated literal",
        LexErrorKind::LoneCarriageReturn => "a carriage return without a line feed is not allowed in a doc comment",
        LexErrorKind::UnexpectedCloser => "unexpected closing delimiter",
        LexErrorKind::UnclosedDelimiter => "unclosed delimiter",
    }
}
