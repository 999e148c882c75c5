//! `dyn` types that are incomplete, or whose trait allows none.

use std::fmt;

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Wording, listed, plural, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ObjectError {
    NoTrait,
    SeveralTraits,
    SeveralLifetimes,
    /// Its trait has several lifetime bounds.
    AmbiguousLifetime,
    /// The type around it gives no default.
    NoDefaultLifetime,
    MissingAssociatedTypes {
        names: Vec<Symbol>,
        trait_: Symbol,
    },
    ConflictingBindings {
        name: Symbol,
    },
    RepeatedBinding {
        name: Symbol,
    },
    BoundOnAssociatedType,
    DefaultMentionsSelf {
        parameter: Symbol,
    },
    Incompatible {
        trait_: Symbol,
        cause: Incompatibility,
    },
}

/// Why a trait cannot be made into an object. A name is that of the member at fault.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Incompatibility {
    RequiresSized,
    SelfInSupertrait,
    SelfInBound,
    Constant(Symbol),
    GenericType(Symbol),
    NoReceiver(Symbol),
    UndispatchableReceiver(Symbol),
    GenericMethod(Symbol),
    MentionsSelf(Symbol),
    Async(Symbol),
    ReturnsImplTrait(Symbol),
}

codes! {
    ObjectError: "`dyn` types";
    ObjectError::NoTrait => E0224,
    ObjectError::SeveralTraits => E0225,
    ObjectError::SeveralLifetimes => E0226,
    ObjectError::AmbiguousLifetime => E0227,
    ObjectError::NoDefaultLifetime => E0228,
    ObjectError::MissingAssociatedTypes { .. } => E0191,
    ObjectError::ConflictingBindings { .. } | ObjectError::BoundOnAssociatedType => none,
    ObjectError::RepeatedBinding { .. } => E0719,
    ObjectError::DefaultMentionsSelf { .. } => E0393,
    ObjectError::Incompatible { .. } => E0038,
}

impl ObjectError {
    pub(super) fn wording(&self) -> Wording {
        use ObjectError::*;
        match self {
            NoTrait => said("at least one trait is required for an object type"),
            SeveralTraits => said("only auto traits can be used as additional traits in a trait object")
                .labelled("additional non-auto trait"),
            SeveralLifetimes => said("only a single explicit lifetime bound is permitted"),
            AmbiguousLifetime => said("ambiguous lifetime bound, explicit lifetime bound required"),
            NoDefaultLifetime => said("cannot deduce the lifetime bound for this trait object type from context"),
            MissingAssociatedTypes { names, trait_ } => {
                let (noun, names) = (plural(names.len(), "associated type"), listed(names));
                said(format!("the value of the {noun} {names} in `{trait_}` must be specified"))
            }
            ConflictingBindings { name } => said(format!("conflicting associated type bounds for `{name}`")),
            RepeatedBinding { name } => said(format!("the value of the associated type `{name}` is already specified")),
            BoundOnAssociatedType => said("associated type bounds are not allowed in `dyn` types"),
            DefaultMentionsSelf { parameter } => {
                said(format!("the type parameter `{parameter}` must be explicitly specified"))
                    .labelled("its default mentions `Self`")
            }
            Incompatible { trait_, cause } => {
                said(format!("the trait `{trait_}` is not dyn compatible")).labelled(format!("because {cause}"))
            }
        }
    }
}

impl fmt::Display for Incompatibility {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Incompatibility::*;
        match self {
            RequiresSized => write!(formatter, "it requires `Self: Sized`"),
            SelfInSupertrait | SelfInBound => write!(formatter, "it uses `Self` as a type parameter"),
            Constant(name) => write!(formatter, "it contains the associated const `{name}`"),
            GenericType(name) => write!(formatter, "it contains the generic associated type `{name}`"),
            NoReceiver(name) => write!(formatter, "associated function `{name}` has no `self` parameter"),
            UndispatchableReceiver(name) => {
                write!(formatter, "the `self` parameter of method `{name}` cannot be dispatched on")
            }
            GenericMethod(name) => write!(formatter, "method `{name}` has generic type parameters"),
            MentionsSelf(name) => write!(formatter, "method `{name}` references the `Self` type"),
            Async(name) => write!(formatter, "method `{name}` is `async`"),
            ReturnsImplTrait(name) => write!(formatter, "method `{name}` returns an `impl Trait` type"),
        }
    }
}
