//! Errors in the text itself, and in the files that hold it.

use sage_syntax::{LexErrorKind, LiteralKind, Mistake, Rule, Symbol};
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SyntaxError {
    Lexical(LexErrorKind),
    /// A rule that rustc applies to the form of code.
    Mistake(Mistake),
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
    SyntaxError::Mistake(Mistake { rule: Rule::ForeignGenerics, .. }) => E0044,
    SyntaxError::Mistake(Mistake { rule: Rule::VariadicAbi, .. }) => E0045,
    SyntaxError::Mistake(Mistake { rule: Rule::ForeignPattern, .. }) => E0130,
    SyntaxError::Mistake(Mistake { rule: Rule::PlusAfterType, .. }) => E0178,
    SyntaxError::Mistake(Mistake { rule: Rule::UnsafeInherentImpl, .. }) => E0197,
    SyntaxError::Mistake(Mistake { rule: Rule::UnsafeNegativeImpl, .. }) => E0198,
    SyntaxError::Mistake(Mistake { rule: Rule::NestedBinder, .. }) => E0316,
    SyntaxError::Mistake(Mistake { rule: Rule::ConstInTrait, .. }) => E0379,
    SyntaxError::Mistake(Mistake { rule: Rule::NeedlessVisibility, .. }) => E0449,
    SyntaxError::Mistake(Mistake { rule: Rule::Typeof, .. }) => E0516,
    SyntaxError::Mistake(Mistake { rule: Rule::TargetAbi, .. }) => E0570,
    SyntaxError::Mistake(Mistake { rule: Rule::PatternInPointer, .. }) => E0561,
    SyntaxError::Mistake(Mistake { rule: Rule::DanglingMemberDoc, .. }) => E0584,
    SyntaxError::Mistake(Mistake { rule: Rule::DanglingDoc, .. }) => E0585,
    SyntaxError::Mistake(Mistake { rule: Rule::EndlessRange, .. }) => E0586,
    SyntaxError::Mistake(Mistake { rule: Rule::PatternWithoutName | Rule::PatternWithoutBody, .. }) => E0642,
    SyntaxError::Mistake(Mistake { rule: Rule::UnstableSyntax | Rule::Unstable, .. }) => E0658,
    SyntaxError::Mistake(Mistake { rule: Rule::AsyncIn2015, .. }) => E0670,
    SyntaxError::Mistake(Mistake { rule: Rule::UnknownAbi, .. }) => E0703,
    SyntaxError::Mistake(Mistake { rule: Rule::BadRestriction, .. }) => E0704,
    SyntaxError::Mistake(Mistake { rule: Rule::NestedVariadic, .. }) => E0743,
    SyntaxError::Mistake(Mistake { rule: Rule::InnerDoc, .. }) => E0753,
    SyntaxError::Mistake(Mistake { rule: Rule::NoDigits, .. }) => E0768,
    SyntaxError::Mistake(Mistake { rule: Rule::DottedRange, .. }) => E0783,
    SyntaxError::Mistake(Mistake { rule: Rule::MissingBase, .. }) => E0797,
    SyntaxError::UnknownCfgPredicate { .. } => E0537,
    SyntaxError::MissingModuleFile { .. } => E0583,
    SyntaxError::TwoModuleFiles { .. } => E0761,
    _ => none,
}

impl SyntaxError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            SyntaxError::Lexical(kind) => said(lexical(*kind)),
            SyntaxError::Mistake(mistake) => said(mistake.message()),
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
        LexErrorKind::UnclosedDelimiter => "this file contains an unclosed delimiter",
        LexErrorKind::MismatchedCloser => "mismatched closing delimiter",
        LexErrorKind::MalformedRawString => "a raw string must start with at most 255 `#` and then a quote",
    }
}
