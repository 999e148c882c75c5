//! Names that mean nothing, the wrong thing or two things.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NameError {
    /// The last segment of a path, with the one before it if there is one.
    NotFound {
        usage: Usage,
        name: Symbol,
        module: Option<Symbol>,
    },
    PrefixNotFound {
        name: Symbol,
    },
    /// `name` is the last segment of `path`, which may be the start of a longer import.
    UnresolvedImport {
        path: String,
        name: Symbol,
        is_prefix: bool,
    },
    CrateNotFound {
        name: Symbol,
    },
    SelfValue,
    SelfType,
    /// A `pub use` of what is not public. `is_type` tells whether that has a name among types.
    PrivateReexport {
        name: Symbol,
        is_type: bool,
    },

    WrongKind {
        usage: Usage,
        name: Symbol,
    },
    VariantWithoutBraces {
        usage: Usage,
        name: Symbol,
    },
    TraitAsType,
    Private {
        name: Symbol,
    },
    UndeclaredLifetime {
        name: Symbol,
    },
    UndeclaredLabel {
        name: Symbol,
    },
    DefinedTwice {
        name: Symbol,
        first: Declaration,
        second: Declaration,
    },
    DuplicateMember {
        name: Symbol,
        in_trait_impl: bool,
    },
    DuplicateGeneric {
        name: Symbol,
    },
    DuplicateField {
        name: Symbol,
    },
    DuplicateParameter {
        name: Symbol,
    },
    DuplicateBinding {
        name: Symbol,
    },
    NotBoundInAllPatterns {
        name: Symbol,
    },
}

/// What a path stands for where it is written.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Usage {
    Type,
    /// A generic argument.
    TypeOrConstant,
    Trait,
    Value,
    /// Before the braces of a literal or a pattern.
    Record,
    TuplePattern,
    UnitPattern,
}

/// How a name comes into a scope.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Declaration {
    Item,
    Import,
    ExternCrate,
}

codes! {
    NameError: "Names that are unknown, private, of the wrong kind or declared twice";
    NameError::NotFound { usage: Usage::Trait, .. } => E0405,
    NameError::NotFound { usage: Usage::Record, .. } => E0422,
    NameError::NotFound { usage: Usage::TuplePattern | Usage::UnitPattern, .. } => E0531,
    NameError::NotFound { .. } => E0425,
    NameError::PrefixNotFound { .. } => E0433,
    NameError::UnresolvedImport { .. } => E0432,
    NameError::CrateNotFound { .. } => E0463,
    NameError::SelfValue => E0424,
    NameError::SelfType => E0411,
    NameError::PrivateReexport { is_type: true, .. } => E0365,
    NameError::PrivateReexport { .. } => E0364,
    NameError::WrongKind { usage: Usage::Type | Usage::TypeOrConstant, .. } => E0573,
    NameError::WrongKind { usage: Usage::Trait, .. } => E0404,
    NameError::WrongKind { usage: Usage::Value, .. } => E0423,
    NameError::WrongKind { usage: Usage::Record, .. } => E0574,
    NameError::WrongKind { usage: Usage::TuplePattern | Usage::UnitPattern, .. } => E0532,
    NameError::VariantWithoutBraces { usage: Usage::TuplePattern, .. } => E0769,
    NameError::VariantWithoutBraces { .. } => E0533,
    NameError::TraitAsType => E0782,
    NameError::Private { .. } => E0603,
    NameError::UndeclaredLifetime { .. } => E0261,
    NameError::UndeclaredLabel { .. } => E0426,
    NameError::DefinedTwice { first: Declaration::Import, second: Declaration::Import, .. } => E0252,
    NameError::DefinedTwice { first: Declaration::Import, second: Declaration::ExternCrate, .. }
    | NameError::DefinedTwice { first: Declaration::ExternCrate, second: Declaration::Import, .. } => E0254,
    NameError::DefinedTwice { first: Declaration::Import, second: Declaration::Item, .. }
    | NameError::DefinedTwice { first: Declaration::Item, second: Declaration::Import, .. } => E0255,
    NameError::DefinedTwice { first: Declaration::ExternCrate, second: Declaration::ExternCrate, .. } => E0259,
    NameError::DefinedTwice { first: Declaration::ExternCrate, second: Declaration::Item, .. }
    | NameError::DefinedTwice { first: Declaration::Item, second: Declaration::ExternCrate, .. } => E0260,
    NameError::DefinedTwice { first: Declaration::Item, second: Declaration::Item, .. } => E0428,
    NameError::DuplicateMember { in_trait_impl: true, .. } => E0201,
    NameError::DuplicateMember { .. } => E0592,
    NameError::DuplicateGeneric { .. } => E0403,
    NameError::DuplicateField { .. } => E0124,
    NameError::DuplicateParameter { .. } => E0415,
    NameError::DuplicateBinding { .. } => E0416,
    NameError::NotBoundInAllPatterns { .. } => E0408,
}

impl NameError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            NameError::NotFound { usage, name, module } => {
                let place = module.map_or("this scope".to_owned(), |module| format!("`{module}`"));
                said(format!("cannot find {} `{name}` in {place}", usage.noun()))
                    .labelled(format!("not found in {place}"))
            }
            NameError::PrefixNotFound { name } => {
                said(format!("cannot find type, module or crate `{name}`")).labelled("not found")
            }
            NameError::UnresolvedImport { path, name, is_prefix } => said(format!("unresolved import `{path}`"))
                .labelled(if *is_prefix { format!("could not find `{name}`") } else { format!("no `{name}` here") }),
            NameError::CrateNotFound { name } => {
                said(format!("can't find crate for `{name}`")).labelled("not among the dependencies")
            }
            NameError::SelfValue => said("expected value, found module `self`"),
            NameError::SelfType => said("cannot find type `Self` in this scope"),
            NameError::WrongKind { usage, name } => {
                said(format!("expected {}, found `{name}`", usage.noun())).labelled(format!("not a {}", usage.noun()))
            }
            NameError::VariantWithoutBraces { usage, name } => {
                said(format!("expected {}, found struct variant `{name}`", usage.noun()))
            }
            NameError::PrivateReexport { name, .. } => {
                said(format!("`{name}` is not public, and cannot be re-exported"))
            }
            NameError::TraitAsType => said("expected a type, found a trait"),
            NameError::Private { name } => said(format!("`{name}` is private")).labelled("private"),
            NameError::UndeclaredLifetime { name } => {
                said(format!("use of undeclared lifetime name `{name}`")).labelled("undeclared lifetime")
            }
            NameError::UndeclaredLabel { name } => said(format!("use of undeclared label `{name}`")),
            NameError::DefinedTwice { name, .. } => said(format!("the name `{name}` is defined multiple times"))
                .labelled(format!("`{name}` redefined here")),
            NameError::DuplicateMember { name, .. } => {
                said(format!("duplicate definitions with name `{name}`")).labelled("duplicate definition")
            }
            NameError::DuplicateGeneric { name } => {
                said(format!("the name `{name}` is already used for a generic parameter")).labelled("already used")
            }
            NameError::DuplicateField { name } => {
                said(format!("field `{name}` is already declared")).labelled("field already declared")
            }
            NameError::DuplicateParameter { name } => bound_twice(*name, "this parameter list"),
            NameError::DuplicateBinding { name } => bound_twice(*name, "the same pattern"),
            NameError::NotBoundInAllPatterns { name } => {
                said(format!("variable `{name}` is not bound in all patterns"))
                    .labelled(format!("pattern doesn't bind `{name}`"))
            }
        }
    }
}

fn bound_twice(name: Symbol, place: &str) -> Wording {
    said(format!("identifier `{name}` is bound more than once in {place}")).labelled("used more than once")
}

impl Usage {
    fn noun(self) -> &'static str {
        match self {
            Usage::Type | Usage::TypeOrConstant => "type",
            Usage::Trait => "trait",
            Usage::Value => "value",
            Usage::Record => "struct, variant or union type",
            Usage::TuplePattern => "tuple struct or tuple variant",
            Usage::UnitPattern => "unit struct, unit variant or constant",
        }
    }
}
