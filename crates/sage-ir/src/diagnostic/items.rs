//! Items that cannot be as they are declared, and impls that do not fit their traits.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::types::Mismatch;
use super::words::{Noun, TypeText, Wording, counted, listed, said};
use crate::lint::LintLevel;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ItemError {
    FunctionWithoutBody,
    MissingMain {
        krate: Symbol,
    },
    AsyncMain,
    MainWithParameters,
    AsyncTest,
    TestWithParameters,
    NoDefaultVariant,
    InfiniteSize {
        name: Symbol,
    },
    MissingLifetime,
    ForeignInherentImpl,
    OrphanImpl,
    ConflictingImpls {
        trait_: Symbol,
        ty: Symbol,
    },
    NeedsUnsafeImpl {
        trait_: Symbol,
    },
    NeedlessUnsafeImpl {
        trait_: Symbol,
    },
    FieldNotCopy {
        ty: TypeText,
    },
    MissingMembers {
        names: Vec<Symbol>,
    },
    /// The noun is `Method`, `Type` or `Constant`.
    StrayMember {
        noun: Noun,
        name: Symbol,
        trait_: Symbol,
    },
    SelfOnlyInImpl {
        method: Symbol,
    },
    SelfOnlyInTrait {
        method: Symbol,
    },
    ParameterCount {
        method: Symbol,
        expected: usize,
        found: usize,
    },
    IncompatibleMethod {
        method: Symbol,
        mismatch: Mismatch,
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
    ItemError::MainWithParameters => E0308,
    ItemError::NoDefaultVariant => E0665,
    ItemError::MissingMain { .. } => E0601,
    ItemError::InfiniteSize { .. } => E0072,
    ItemError::MissingLifetime => E0106,
    ItemError::ForeignInherentImpl => E0116,
    ItemError::OrphanImpl => E0117,
    ItemError::ConflictingImpls { .. } => E0119,
    ItemError::NeedsUnsafeImpl { .. } => E0200,
    ItemError::NeedlessUnsafeImpl { .. } => E0199,
    ItemError::FieldNotCopy { .. } => E0204,
    ItemError::MissingMembers { .. } => E0046,
    ItemError::StrayMember { noun: Noun::Type, .. } => E0437,
    ItemError::StrayMember { noun: Noun::Constant, .. } => E0438,
    ItemError::StrayMember { .. } => E0407,
    ItemError::SelfOnlyInImpl { .. } => E0185,
    ItemError::SelfOnlyInTrait { .. } => E0186,
    ItemError::ParameterCount { .. } => E0050,
    ItemError::IncompatibleMethod { .. } => E0053,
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
            ItemError::MainWithParameters => said("`main` function has wrong type").labelled("it takes no parameters"),
            ItemError::AsyncTest => said("async functions cannot be used for tests"),
            ItemError::TestWithParameters => said("functions used as tests can not have any arguments"),
            ItemError::NoDefaultVariant => said("`#[derive(Default)]` on enum with no `#[default]`"),
            ItemError::InfiniteSize { name } => said(format!("recursive type `{name}` has infinite size"))
                .labelled("it needs indirection, such as a `Box`"),
            ItemError::MissingLifetime => {
                said("missing lifetime specifier").labelled("expected named lifetime parameter")
            }
            ItemError::ForeignInherentImpl => {
                said("cannot define inherent `impl` for a type outside of the crate where the type is defined")
            }
            ItemError::OrphanImpl => {
                said("only traits defined in the current crate can be implemented for types defined outside of it")
            }
            ItemError::ConflictingImpls { trait_, ty } => {
                said(format!("conflicting implementations of trait `{trait_}` for type `{ty}`"))
            }
            ItemError::NeedsUnsafeImpl { trait_ } => {
                said(format!("the trait `{trait_}` requires an `unsafe impl` declaration"))
            }
            ItemError::NeedlessUnsafeImpl { trait_ } => {
                said(format!("implementing the trait `{trait_}` is not unsafe"))
            }
            ItemError::FieldNotCopy { ty } => said("the trait `Copy` cannot be implemented for this type")
                .labelled(format!("a field of type `{ty}` does not implement `Copy`")),
            ItemError::MissingMembers { names } => {
                let names = listed(names);
                said(format!("not all trait items implemented, missing: {names}"))
                    .labelled(format!("missing {names} in implementation"))
            }
            ItemError::StrayMember { noun, name, trait_ } => {
                let noun = if *noun == Noun::Constant { "const".to_owned() } else { noun.to_string() };
                said(format!("{noun} `{name}` is not a member of trait `{trait_}`"))
                    .labelled(format!("not a member of trait `{trait_}`"))
            }
            ItemError::SelfOnlyInImpl { method } => {
                said(format!("method `{method}` has a `self` declaration in the impl, but not in the trait"))
            }
            ItemError::SelfOnlyInTrait { method } => {
                said(format!("method `{method}` has a `self` declaration in the trait, but not in the impl"))
            }
            ItemError::ParameterCount { method, expected, found } => {
                let parameters = counted(*found, "parameter");
                said(format!("method `{method}` has {parameters} but the declaration in the trait has {expected}"))
                    .labelled(format!("expected {expected}, found {found}"))
            }
            ItemError::IncompatibleMethod { method, mismatch } => {
                said(format!("method `{method}` has an incompatible type for trait")).labelled(mismatch.to_string())
            }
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
