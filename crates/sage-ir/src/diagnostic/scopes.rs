//! Names that are in scope and still may not be used, or declared again, where they stand.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScopeError {
    /// A generic parameter, or `Self`, of an item around this one.
    OuterGeneric {
        name: Symbol,
    },
    OuterVariable {
        name: Symbol,
    },
    VariableInConstant {
        name: Symbol,
    },
    BannedGeneric {
        name: Symbol,
        place: GenericsBan,
    },
    GenericSelfInConstant,
    ForwardDeclared {
        name: Symbol,
    },
    SelfInDefault,
    ImportOfGeneric {
        name: Symbol,
    },
    ShadowedLifetime {
        name: Symbol,
    },
    StaticAsParameter,
    ShadowingBinding {
        name: Symbol,
        shadowed: Shadowed,
    },
    InconsistentBinding {
        name: Symbol,
    },
    UnreachableLabel {
        name: Symbol,
    },
    UnlabelledInBlock,
    UnlabelledInCondition,
    ContinueToBlock,
    ValueOfConditionalLoop,
}

/// A place in an item where its generic parameters may not be named.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GenericsBan {
    /// An array's length or a const argument that is more than a lone name.
    ConstOperation,
    Discriminant,
    ConstParameterType,
}

/// What a variable may not be named after.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shadowed {
    Static,
    Constant,
    ConstParameter,
    Struct,
    Variant,
}

codes! {
    ScopeError: "Variables, generic parameters and labels that are out of reach, or shadowed";
    ScopeError::OuterGeneric { .. } => E0401,
    ScopeError::OuterVariable { .. } => E0434,
    ScopeError::VariableInConstant { .. } => E0435,
    ScopeError::BannedGeneric { place: GenericsBan::ConstParameterType, .. } => E0770,
    ScopeError::BannedGeneric { .. } | ScopeError::GenericSelfInConstant | ScopeError::ImportOfGeneric { .. } => none,
    ScopeError::ForwardDeclared { .. } => E0128,
    ScopeError::SelfInDefault => E0735,
    ScopeError::ShadowedLifetime { .. } => E0496,
    ScopeError::StaticAsParameter => E0262,
    ScopeError::ShadowingBinding { .. } => E0530,
    ScopeError::InconsistentBinding { .. } => E0409,
    ScopeError::UnreachableLabel { .. } => E0767,
    ScopeError::UnlabelledInBlock => E0695,
    ScopeError::UnlabelledInCondition => E0590,
    ScopeError::ContinueToBlock => E0696,
    ScopeError::ValueOfConditionalLoop => E0571,
}

impl ScopeError {
    pub(super) fn wording(&self) -> Wording {
        use ScopeError::*;
        match self {
            OuterGeneric { name } => said(format!("can't use `{name}` from an outer item"))
                .labelled("a nested item does not share the generics of the item around it"),
            OuterVariable { name } => said(format!("can't capture `{name}` in a fn item"))
                .labelled("pass it as an argument, or use a closure"),
            VariableInConstant { name } => {
                said("attempt to use a non-constant value in a constant").labelled(format!("`{name}` is a variable"))
            }
            BannedGeneric { name, place } => said(match place {
                GenericsBan::ConstOperation => "generic parameters may not be used in const operations",
                GenericsBan::Discriminant => "generic parameters may not be used in enum discriminant values",
                GenericsBan::ConstParameterType => {
                    "the type of a const parameter must not depend on generic parameters"
                }
            })
            .labelled(format!("`{name}` cannot be used here")),
            GenericSelfInConstant => said("a generic `Self` type is not permitted in an anonymous constant"),
            ForwardDeclared { name } => said(format!("a default cannot refer to `{name}` before it is declared")),
            SelfInDefault => said("generic parameters cannot use `Self` in their defaults"),
            ImportOfGeneric { name } => said(format!("imports cannot refer to the type parameter `{name}`")),
            ShadowedLifetime { name } => said(format!("lifetime name `{name}` shadows one that is already in scope")),
            StaticAsParameter => said("invalid lifetime parameter name: `'static`").labelled("a reserved name"),
            ShadowingBinding { name, shadowed } => {
                let noun = match shadowed {
                    Shadowed::Static => "static",
                    Shadowed::Constant => "constant",
                    Shadowed::ConstParameter => "const parameter",
                    Shadowed::Struct => "struct",
                    Shadowed::Variant => "variant",
                };
                said(format!("a binding cannot shadow the {noun} `{name}`")).labelled("give it another name")
            }
            InconsistentBinding { name } => {
                said(format!("variable `{name}` is bound inconsistently across alternatives"))
                    .labelled("`ref` and `mut` must be the same in each")
            }
            UnreachableLabel { name } => said(format!("use of unreachable label `{name}`"))
                .labelled("no jump leaves a closure, an `async` block or a constant"),
            UnlabelledInBlock => said("`break` or `continue` with no label inside of a labeled block"),
            UnlabelledInCondition => said("`break` or `continue` with no label in the condition of a `while` loop"),
            ValueOfConditionalLoop => said("`break` with value from a `while` or a `for` loop"),
            ContinueToBlock => said("`continue` pointing to a labeled block").labelled("only a loop can be continued"),
        }
    }
}
