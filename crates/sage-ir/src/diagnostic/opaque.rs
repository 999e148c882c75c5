//! `impl Trait`: where it may stand, what it captures, and what it may hide.

use std::fmt;

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{TypeText, Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OpaqueError {
    NotAllowed(TypePlace),
    InAlias,
    Nested,
    WithoutTrait,
    CapturesHigherRanked,
    ArgumentMentionsHigherRanked,
    Recursive,
    RecursiveFuture,
    /// A recursive call whose result is taken for the hidden type has this argument in place of a parameter.
    NonDefiningUse {
        found: TypeText,
    },
    MisplacedCaptures,
    ParenthesizedCaptures,
    SeveralCaptureLists,
    CapturedTwice {
        name: Symbol,
    },
    LifetimeAfterParameter {
        name: Symbol,
    },
    CapturesStatic,
    CapturesUnknown {
        name: Symbol,
    },
    CapturesNoParameter {
        name: Symbol,
    },
    ParameterNotCaptured {
        name: Symbol,
    },
    LifetimeNotCaptured {
        name: Symbol,
    },
    CapturesMoreThanTrait,
}

/// Where a type is written, if `impl Trait` is not allowed there.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypePlace {
    Path,
    Variable,
    Bound,
    Generics,
    Default,
    ForeignFunction,
    Closure,
    FunctionPointer,
    FnBound,
    Constant,
    Field,
    Cast,
    ImplHeader,
}

codes! {
    OpaqueError: "`impl Trait`, `use<…>` and recursive futures";
    OpaqueError::NotAllowed(_) => E0562,
    OpaqueError::InAlias => E0658,
    OpaqueError::Nested => E0666,
    OpaqueError::CapturesHigherRanked => E0657,
    OpaqueError::Recursive => E0720,
    OpaqueError::RecursiveFuture => E0733,
    OpaqueError::NonDefiningUse { .. } => E0792,
    OpaqueError::CapturesUnknown { .. } => E0800,
    OpaqueError::CapturesNoParameter { .. } => E0799,
    OpaqueError::WithoutTrait
    | OpaqueError::ArgumentMentionsHigherRanked
    | OpaqueError::MisplacedCaptures
    | OpaqueError::ParenthesizedCaptures
    | OpaqueError::SeveralCaptureLists
    | OpaqueError::CapturedTwice { .. }
    | OpaqueError::LifetimeAfterParameter { .. }
    | OpaqueError::CapturesStatic
    | OpaqueError::ParameterNotCaptured { .. }
    | OpaqueError::LifetimeNotCaptured { .. }
    | OpaqueError::CapturesMoreThanTrait => none,
}

impl OpaqueError {
    pub(super) fn wording(&self) -> Wording {
        use OpaqueError::*;
        match self {
            NotAllowed(place) => said(format!("`impl Trait` is not allowed in {place}"))
                .labelled("it is only allowed in arguments and return types of functions and methods"),
            InAlias => said("`impl Trait` in type aliases and associated types is unstable"),
            Nested => said("nested `impl Trait` is not allowed"),
            WithoutTrait => said("at least one trait must be specified"),
            CapturesHigherRanked => said("`impl Trait` cannot capture a higher-ranked lifetime from outside it"),
            ArgumentMentionsHigherRanked => said("`impl Trait` can only mention lifetimes from an fn or impl"),
            Recursive => said("cannot resolve opaque type").labelled("the type that it hides holds itself"),
            RecursiveFuture => said("recursion in an async fn or block requires boxing")
                .labelled("a recursive call needs indirection, such as `Box::pin`"),
            NonDefiningUse { found } => said(format!("expected generic type parameter, found `{found}`")),
            MisplacedCaptures => said("`use<...>` precise capturing syntax is only allowed in a returned `impl Trait`"),
            ParenthesizedCaptures => said("precise capturing lists may not be parenthesized"),
            SeveralCaptureLists => said("duplicate `use<...>` precise capturing syntax"),
            CapturedTwice { name } => said(format!("cannot capture parameter `{name}` twice")),
            LifetimeAfterParameter { name } => {
                said(format!("lifetime parameter `{name}` must be listed before non-lifetime parameters"))
            }
            CapturesStatic => said("expected lifetime parameter in `use<...>` precise captures list, found `'static`"),
            CapturesUnknown { name } => said(format!("cannot find type or const parameter `{name}` in this scope")),
            CapturesNoParameter { name } => said(format!("expected type or const parameter, found `{name}`")),
            ParameterNotCaptured { name } => {
                said("`impl Trait` must mention all type and const parameters in scope in `use<...>`")
                    .labelled(format!("`{name}` is missing"))
            }
            LifetimeNotCaptured { name } => said(format!(
                "`impl Trait` captures lifetime parameter `{name}`, but it is not mentioned in `use<...>`"
            )),
            CapturesMoreThanTrait => said("return type captures more lifetimes than trait definition"),
        }
    }
}

impl fmt::Display for TypePlace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            TypePlace::Path => "paths",
            TypePlace::Variable => "the type of variable bindings",
            TypePlace::Bound => "bounds",
            TypePlace::Generics => "generics",
            TypePlace::Default => "generic parameter defaults",
            TypePlace::ForeignFunction => "`extern fn` signatures",
            TypePlace::Closure => "closure signatures",
            TypePlace::FunctionPointer => "`fn` pointer signatures",
            TypePlace::FnBound => "the parameters and the return type of `Fn` trait bounds",
            TypePlace::Constant => "const and static types",
            TypePlace::Field => "field types",
            TypePlace::Cast => "cast expression types",
            TypePlace::ImplHeader => "impl headers",
        })
    }
}
