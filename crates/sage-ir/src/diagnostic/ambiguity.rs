//! Code that could mean several things, and needs an annotation to say which.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Noun, TypeText, Wording, listed, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AmbiguityError {
    /// `binding` is the type, as far as it is known, of the variable that is best annotated.
    Annotation {
        lack: Lack,
        binding: Option<TypeText>,
    },
    /// `Trait::member`, where nothing tells which impl is meant.
    MemberOfTrait {
        noun: Noun,
        trait_: Symbol,
    },
    /// `owners` are the traits, or the types of the impls, that have a member of this name.
    Members {
        name: Symbol,
        owners: Vec<TypeText>,
    },
    /// A cast to `*const _`, which may be thin or wide.
    PointerKind,
    /// Two bounds that differ only in their lifetimes.
    Bounds {
        bound: TypeText,
    },
    MethodOfNumber {
        name: Symbol,
        ty: TypeText,
    },
    /// As in `0..count.rev()`.
    MethodOfRangeEnd {
        name: Symbol,
        ty: TypeText,
    },
}

/// What inference could not settle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lack {
    Type,
    Constant,
    Impl { bound: TypeText },
    AssociatedType { projection: TypeText },
}

codes! {
    AmbiguityError: "Code that needs an annotation";
    AmbiguityError::Annotation { lack: Lack::Type, .. } => E0282,
    AmbiguityError::Annotation { lack: Lack::Impl { .. }, .. } | AmbiguityError::Bounds { .. } => E0283,
    AmbiguityError::Annotation { .. } => E0284,
    AmbiguityError::MemberOfTrait { .. } => E0790,
    AmbiguityError::Members { .. } => E0034,
    AmbiguityError::PointerKind => E0641,
    AmbiguityError::MethodOfNumber { .. } | AmbiguityError::MethodOfRangeEnd { .. } => E0689,
}

impl AmbiguityError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            AmbiguityError::Annotation { lack, binding: None } => {
                said("type annotations needed").labelled(lack.label())
            }
            AmbiguityError::Annotation { lack, binding: Some(ty) } => {
                said(format!("type annotations needed for `{ty}`")).labelled(lack.label())
            }
            AmbiguityError::MemberOfTrait { noun, trait_ } => {
                said(format!("cannot use an associated {noun} of a trait without specifying the `impl` type"))
                    .labelled(format!("write `<Type as {trait_}>::…`"))
            }
            AmbiguityError::Members { name, owners } => {
                said("multiple applicable items in scope").labelled(format!("`{name}` is in {}", listed(owners)))
            }
            AmbiguityError::PointerKind => said("cannot cast to a pointer of an unknown kind"),
            AmbiguityError::Bounds { bound } => said(format!("type annotations needed: cannot satisfy `{bound}`"))
                .labelled("another bound differs from this one only in its lifetimes"),
            AmbiguityError::MethodOfNumber { name, ty } => {
                said(format!("can't call method `{name}` on ambiguous numeric type `{ty}`"))
                    .labelled("give the number a type")
            }
            AmbiguityError::MethodOfRangeEnd { name, ty } => said(format!("can't call method `{name}` on type `{ty}`"))
                .labelled("put the range in parentheses to call its method"),
        }
    }
}

impl Lack {
    fn label(&self) -> String {
        match self {
            Lack::Type => "cannot infer type".to_owned(),
            Lack::Constant => "cannot infer the value of a const parameter".to_owned(),
            Lack::Impl { bound } => format!("cannot tell which impl satisfies `{bound}`"),
            Lack::AssociatedType { projection } => format!("cannot tell what `{projection}` is"),
        }
    }
}
