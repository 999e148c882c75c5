//! Built-in attributes that are malformed, misplaced or at odds with their item.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttributeError {
    Malformed {
        name: Symbol,
        flaw: Flaw,
    },
    WrongDelimiters,
    ExpectedLiteral,
    /// A macro's `expr` fragment as a predicate.
    FragmentInCfg,
    /// `targets` is a plural noun.
    Misplaced {
        name: Symbol,
        targets: String,
    },
    InlinedMacro,
    MacroOnPart {
        path: String,
    },
    Repeated {
        name: Symbol,
    },
    NeedlessUnsafe {
        name: Symbol,
    },
    MissingUnsafe {
        name: Symbol,
    },
    DeriveOnOtherItem,
    DerivedLiteral,
    DeriveWithArguments,
    DeriveForUnion,
    MisplacedDefault,
    SeveralDefaults,
    SecondPanicHandler,
    MacroUseOfSelf,
    AllocatorNotStatic,
    OutsideMacroCrate {
        name: Symbol,
    },
    MacroUseBelowRoot,
    ImportedMacroNotFound {
        name: Symbol,
    },
    TrackedMain,
    TrackedForeignAbi,
    FeatureOnSafeMethod,
    ForeignMain,
    InvalidLimit,
    NullInExportName,
    NonAsciiSymbol,
    ListedMacrosOfModule,
    ConflictingInlining,
    InvalidAlias {
        alias: String,
    },
    LinkWithoutName,
    EmptyLinkName,
    InvalidModifier {
        modifier: String,
    },
    OrdinalWithName,
    OrdinalOutsideRawDylib,
    OrdinalTooLarge,
}

/// What is wrong with an attribute's input.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flaw {
    Form,
    /// An argument where none is taken, or a literal where a name is.
    Surplus,
    NotOneArgument,
    RepeatedKey,
    /// A wrong form to which rustc gives no code.
    Syntax,
}

codes! {
    AttributeError: "Built-in attributes and derives";
    AttributeError::Malformed { flaw: Flaw::Form, .. } => E0539,
    AttributeError::Malformed { flaw: Flaw::Surplus, .. } => E0565,
    AttributeError::Malformed { flaw: Flaw::NotOneArgument, .. } => E0805,
    AttributeError::Malformed { flaw: Flaw::RepeatedKey, .. } => E0538,
    AttributeError::InlinedMacro => E0518,
    AttributeError::SecondPanicHandler => E0152,
    AttributeError::DeriveOnOtherItem => E0774,
    AttributeError::DerivedLiteral => E0777,
    AttributeError::MacroUseBelowRoot => E0468,
    AttributeError::ImportedMacroNotFound { .. } => E0469,
    AttributeError::TrackedForeignAbi => E0737,
    AttributeError::NullInExportName => E0648,
    AttributeError::NonAsciiSymbol => E0754,
    AttributeError::LinkWithoutName => E0459,
    AttributeError::EmptyLinkName => E0454,
    _ => none,
}

impl AttributeError {
    pub(super) fn wording(&self) -> Wording {
        use AttributeError::*;
        match self {
            Malformed { name, flaw } => said(format!("malformed `{name}` attribute input")).labelled(match flaw {
                Flaw::Form | Flaw::Syntax => "not a form that the attribute takes",
                Flaw::Surplus => "it does not take this argument",
                Flaw::NotOneArgument => "it takes exactly one argument",
                Flaw::RepeatedKey => "a key is given twice",
            }),
            WrongDelimiters => said("wrong meta list delimiters").labelled("use parentheses"),
            ExpectedLiteral => said("attribute value must be a literal"),
            FragmentInCfg => said("an `expr` fragment cannot be a `cfg` predicate").labelled("match it as a `meta`"),
            Misplaced { name, targets } => said(format!("`#[{name}]` attribute cannot be used on {targets}")),
            InlinedMacro => said("`#[inline]` should be applied to a function or a closure"),
            MacroOnPart { path } => said(format!("expected non-macro attribute, found attribute macro `{path}`")),
            Repeated { name } => said(format!("multiple `{name}` attributes")),
            NeedlessUnsafe { name } => said(format!("`{name}` is not an unsafe attribute")),
            MissingUnsafe { name } => {
                said("unsafe attribute used without unsafe").labelled(format!("write `unsafe({name} …)`"))
            }
            DeriveOnOtherItem => said("`derive` may only be applied to a struct, an enum or a union"),
            DerivedLiteral => said("expected path to a trait, found literal"),
            DeriveWithArguments => said("traits in `#[derive(…)]` take no arguments and no values"),
            DeriveForUnion => said("this trait cannot be derived for unions"),
            MisplacedDefault => said("`#[default]` may only be used on a unit variant that is not `non_exhaustive`"),
            SeveralDefaults => said("multiple declared defaults").labelled("only one variant can have `#[default]`"),
            SecondPanicHandler => said("std has a panic handler already").labelled("this needs `#![no_std]`"),
            MacroUseOfSelf => said("`#[macro_use]` is not supported on `extern crate self`"),
            AllocatorNotStatic => said("allocators must be statics"),
            OutsideMacroCrate { name } => said(format!("`#[{name}]` is only usable in a `proc-macro` crate")),
            MacroUseBelowRoot => said("an `extern crate` loading macros must be at the crate root"),
            ImportedMacroNotFound { name } => said(format!("imported macro `{name}` not found")),
            TrackedMain => said("`main` function is not allowed to be `#[track_caller]`"),
            TrackedForeignAbi => said("`#[track_caller]` requires Rust ABI"),
            FeatureOnSafeMethod => said("`#[target_feature(…)]` cannot be applied to a safe trait method"),
            ForeignMain => said("the `main` function cannot be declared in an `extern` block"),
            InvalidLimit => said("the limit must be a non-negative integer"),
            NonAsciiSymbol => said("`#[no_mangle]` requires ASCII identifier"),
            ListedMacrosOfModule => said("arguments to `macro_use` are not allowed here"),
            NullInExportName => said("`export_name` may not contain null characters"),
            ConflictingInlining => said("conflicting doc inlining attributes"),
            InvalidAlias { alias } => said(format!("{alias:?} is not allowed as a `doc` alias here")),
            LinkWithoutName => said("`#[link]` attribute requires a `name = \"string\"` argument"),
            EmptyLinkName => said("link name must not be empty"),
            InvalidModifier { modifier } => {
                said(format!("the linking modifier `{modifier}` is repeated, or not valid here"))
            }
            OrdinalWithName => said("cannot use `#[link_name]` with `#[link_ordinal]`"),
            OrdinalOutsideRawDylib => said("`#[link_ordinal]` is only supported if link kind is `raw-dylib`"),
            OrdinalTooLarge => said("ordinal value in `link_ordinal` is too large").labelled("at most 65535"),
        }
    }
}
