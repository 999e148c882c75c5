//! Items that cannot be as they are declared.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};
use crate::lint::LintLevel;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ItemError {
    FunctionWithoutBody,
    MissingMain {
        krate: Symbol,
    },
    AsyncMain,
    /// It has parameters, is unsafe, or has another ABI.
    MainType,
    GenericMain,
    MainWithWhereClause,
    AsyncTest,
    TestWithParameters,
    NoDefaultVariant,
    InfiniteSize {
        name: Symbol,
    },
    ConflictingReprHints,
    MalformedLintAttribute,
    UnknownLintTool {
        tool: Symbol,
        path: String,
    },
    /// A milder level for a lint that is forbidden.
    OverruledLintLevel {
        level: LintLevel,
        name: Symbol,
    },
}

codes! {
    ItemError: "Items, entry points and lint attributes";
    ItemError::FunctionWithoutBody | ItemError::AsyncTest | ItemError::TestWithParameters => none,
    ItemError::AsyncMain => E0752,
    ItemError::MainType => E0580,
    ItemError::GenericMain => E0131,
    ItemError::MainWithWhereClause => E0646,
    ItemError::NoDefaultVariant => E0665,
    ItemError::MissingMain { .. } => E0601,
    ItemError::InfiniteSize { .. } => E0072,
    ItemError::ConflictingReprHints => E0566,
    ItemError::MalformedLintAttribute => E0452,
    ItemError::UnknownLintTool { .. } => E0710,
    ItemError::OverruledLintLevel { .. } => E0453,
}

impl ItemError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            ItemError::FunctionWithoutBody => said("function without a body"),
            ItemError::MissingMain { krate } => said(format!("`main` function not found in crate `{krate}`")),
            ItemError::AsyncMain => said("`main` function is not allowed to be `async`"),
            ItemError::MainType => said("`main` function has wrong type").labelled("it must be a plain `fn main()`"),
            ItemError::GenericMain => said("`main` function is not allowed to have generic parameters"),
            ItemError::MainWithWhereClause => said("`main` function is not allowed to have a `where` clause"),
            ItemError::AsyncTest => said("async functions cannot be used for tests"),
            ItemError::TestWithParameters => said("functions used as tests can not have any arguments"),
            ItemError::NoDefaultVariant => said("`#[derive(Default)]` on enum with no `#[default]`"),
            ItemError::InfiniteSize { name } => said(format!("recursive type `{name}` has infinite size"))
                .labelled("it needs indirection, such as a `Box`"),
            ItemError::ConflictingReprHints => said("conflicting representation hints"),
            ItemError::MalformedLintAttribute => said("malformed lint attribute input")
                .labelled("it takes names of lints, and last perhaps `reason = \"…\"`"),
            ItemError::UnknownLintTool { tool, path } => {
                said(format!("unknown tool name `{tool}` found in scoped lint: `{path}`"))
            }
            ItemError::OverruledLintLevel { level, name } => {
                said(format!("{}({name}) incompatible with previous forbid", level.name()))
                    .labelled("overruled by previous forbid")
            }
        }
    }
}
