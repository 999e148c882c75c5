//! Impls that may not exist: by the orphan rule, because another overlaps, or by the rules of their trait.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{TypeText, Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CoherenceError {
    InherentForForeign,
    InherentForPrimitive,
    InherentForParameter,
    InherentForAutoTrait,
    Orphan,
    UncoveredParameter {
        name: Symbol,
    },
    Overlap {
        trait_: TypeText,
        ty: TypeText,
    },
    /// Another crate promises that there will never be such an impl.
    AgainstNegative {
        trait_: TypeText,
        ty: TypeText,
    },
    NeedsUnsafe {
        trait_: Symbol,
    },
    NeedlessUnsafe {
        trait_: Symbol,
    },
    /// Only the language implements this trait.
    Reserved {
        trait_: Symbol,
    },
    AutoTraitForOther {
        trait_: Symbol,
    },
    ImpliedByDyn {
        trait_: Symbol,
        ty: TypeText,
    },
    FieldNotCopy {
        ty: TypeText,
    },
    CopyWithDestructor,
    CopyForOther,
    DropForOther,
    SpecialisedDrop,
    StricterDrop {
        predicate: TypeText,
    },
}

codes! {
    CoherenceError: "Coherence, and the impls of `Copy` and `Drop`";
    CoherenceError::InherentForForeign => E0116,
    CoherenceError::InherentForPrimitive => E0390,
    CoherenceError::InherentForParameter => E0118,
    CoherenceError::InherentForAutoTrait => E0785,
    CoherenceError::Orphan => E0117,
    CoherenceError::UncoveredParameter { .. } => E0210,
    CoherenceError::Overlap { .. } => E0119,
    CoherenceError::AgainstNegative { .. } => E0751,
    CoherenceError::NeedsUnsafe { .. } => E0200,
    CoherenceError::NeedlessUnsafe { .. } => E0199,
    CoherenceError::Reserved { .. } => E0322,
    CoherenceError::AutoTraitForOther { .. } => E0321,
    CoherenceError::ImpliedByDyn { .. } => E0371,
    CoherenceError::FieldNotCopy { .. } => E0204,
    CoherenceError::CopyWithDestructor => E0184,
    CoherenceError::CopyForOther => E0206,
    CoherenceError::DropForOther => E0120,
    CoherenceError::SpecialisedDrop => E0366,
    CoherenceError::StricterDrop { .. } => E0367,
}

impl CoherenceError {
    pub(super) fn wording(&self) -> Wording {
        const NOT_COPY: &str = "the trait `Copy` cannot be implemented for this type";
        match self {
            CoherenceError::InherentForForeign => {
                said("cannot define inherent `impl` for a type outside of the crate where the type is defined")
            }
            CoherenceError::InherentForPrimitive => said("cannot define inherent `impl` for primitive types"),
            CoherenceError::InherentForParameter => said("no nominal type found for inherent implementation"),
            CoherenceError::InherentForAutoTrait => said("cannot define inherent `impl` for a dyn auto trait"),
            CoherenceError::Orphan => {
                said("only traits defined in the current crate can be implemented for types defined outside of it")
            }
            CoherenceError::UncoveredParameter { name } => {
                said(format!("type parameter `{name}` must be covered by another type"))
                    .labelled("in an impl of a foreign trait, a local type must come before it")
            }
            CoherenceError::Overlap { trait_, ty } => {
                said(format!("conflicting implementations of trait `{trait_}` for type `{ty}`"))
            }
            CoherenceError::AgainstNegative { trait_, ty } => {
                said(format!("found both positive and negative implementation of trait `{trait_}` for type `{ty}`"))
            }
            CoherenceError::NeedsUnsafe { trait_ } => {
                said(format!("the trait `{trait_}` requires an `unsafe impl` declaration"))
            }
            CoherenceError::NeedlessUnsafe { trait_ } => {
                said(format!("implementing the trait `{trait_}` is not unsafe"))
            }
            CoherenceError::Reserved { trait_ } => {
                said(format!("explicit impls for the `{trait_}` trait are not permitted"))
            }
            CoherenceError::AutoTraitForOther { trait_ } => {
                said(format!("`{trait_}` can only be implemented for a struct, enum or union of this crate"))
            }
            CoherenceError::ImpliedByDyn { trait_, ty } => {
                said(format!("the object type `{ty}` automatically implements the trait `{trait_}`"))
            }
            CoherenceError::FieldNotCopy { ty } => {
                said(NOT_COPY).labelled(format!("a field of type `{ty}` does not implement `Copy`"))
            }
            CoherenceError::CopyWithDestructor => said(NOT_COPY).labelled("it has a destructor"),
            CoherenceError::CopyForOther => said(NOT_COPY).labelled("it is not a struct, an enum or a union"),
            CoherenceError::DropForOther => {
                said("the `Drop` trait may only be implemented for local structs, enums, and unions")
            }
            CoherenceError::SpecialisedDrop => said("`Drop` impls cannot be specialized")
                .labelled("each argument of the type must be a parameter of its own"),
            CoherenceError::StricterDrop { predicate } => {
                said(format!("`Drop` impl requires `{predicate}` but the type it is implemented for does not"))
            }
        }
    }
}
