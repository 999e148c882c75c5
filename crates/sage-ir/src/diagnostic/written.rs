//! Types, paths and bounds that cannot be written so, or not in that place.

use std::fmt;

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Noun, TypeText, Wording, counted, said, supplied};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WrittenError {
    PlaceholderInSignature,
    SelfInSelfType,
    MissingLifetime,
    /// A `&` or a `'_` where a lifetime must have a name.
    UnnamedLifetime {
        is_underscore: bool,
    },
    UnnamedLifetimeInAssociatedType,
    UnnamedLifetimeInImplTrait,
    /// A path that does not show its lifetimes, in an impl's header or among the inputs of an `async fn`.
    HiddenLifetime,
    /// A lifetime of a `for<…>` that only the output of a function pointer mentions.
    UnconstrainedInOutput,
    UnconstrainedInBinding {
        name: Symbol,
    },
    LifetimeCount {
        noun: Noun,
        name: Symbol,
        expected: usize,
        found: usize,
    },
    LateBoundArguments,
    ArgumentsNotAllowed {
        kind: ArgumentKind,
        name: Symbol,
    },
    WrongArgumentKind {
        expected: ArgumentKind,
        found: ArgumentKind,
    },
    ConstraintNotAllowed,
    ParenthesesOnType,
    ParenthesesOnOtherTrait,
    AngleBracketsOnFn,
    ConstantOfWrongType {
        name: Symbol,
        expected: TypeText,
    },
    GenericRepeatCount,
    /// `Type::Name`, which does not say what trait is meant.
    AssociatedTypeWithoutTrait {
        name: Symbol,
        ty: TypeText,
    },
    /// Several bounds have one of that name. A binding is `Name = T`.
    AmbiguousAssociatedType {
        name: Symbol,
        owner: TypeText,
        is_binding: bool,
    },
    AssociatedTypeOfHigherRanked,
    NoVariantOrType {
        name: Symbol,
        ty: TypeText,
    },
    NotAType {
        noun: Noun,
        name: Symbol,
    },
    RelaxedOtherTrait,
    RelaxedTwice {
        name: Symbol,
    },
    MisplacedRelaxedBound,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    Lifetime,
    Type,
    Constant,
}

codes! {
    WrittenError: "Types, generic arguments, lifetimes and bounds as they are written";
    WrittenError::PlaceholderInSignature => E0121,
    WrittenError::MissingLifetime => E0106,
    WrittenError::UnnamedLifetime { .. } => E0637,
    WrittenError::HiddenLifetime => E0726,
    WrittenError::UnconstrainedInOutput => E0581,
    WrittenError::UnconstrainedInBinding { .. } => E0582,
    WrittenError::LifetimeCount { .. } => E0107,
    WrittenError::LateBoundArguments => E0794,
    WrittenError::ArgumentsNotAllowed { .. } => E0109,
    WrittenError::WrongArgumentKind { .. } => E0747,
    WrittenError::ConstraintNotAllowed => E0229,
    WrittenError::ParenthesesOnType => E0214,
    WrittenError::UnnamedLifetimeInImplTrait
    | WrittenError::ParenthesesOnOtherTrait
    | WrittenError::AngleBracketsOnFn => E0658,
    WrittenError::AssociatedTypeWithoutTrait { .. } => E0223,
    WrittenError::AmbiguousAssociatedType { is_binding: true, .. } => E0222,
    WrittenError::AmbiguousAssociatedType { .. } => E0221,
    WrittenError::AssociatedTypeOfHigherRanked => E0212,
    WrittenError::NoVariantOrType { .. } => E0599,
    WrittenError::RelaxedTwice { .. } => E0203,
    WrittenError::SelfInSelfType
    | WrittenError::UnnamedLifetimeInAssociatedType
    | WrittenError::ConstantOfWrongType { .. }
    | WrittenError::GenericRepeatCount
    | WrittenError::NotAType { .. }
    | WrittenError::RelaxedOtherTrait
    | WrittenError::MisplacedRelaxedBound => none,
}

impl WrittenError {
    pub(super) fn wording(&self) -> Wording {
        use WrittenError::*;
        match self {
            PlaceholderInSignature => said("the placeholder `_` is not allowed within types on item signatures")
                .labelled("not allowed in type signatures"),
            SelfInSelfType => said("`Self` is not valid in the self type of an impl block"),
            MissingLifetime => said("missing lifetime specifier").labelled("expected named lifetime parameter"),
            UnnamedLifetime { is_underscore: true } => {
                said("`'_` cannot be used here").labelled("`'_` is a reserved lifetime name")
            }
            UnnamedLifetime { .. } => said("`&` without an explicit lifetime name cannot be used here")
                .labelled("explicit lifetime name needed here"),
            UnnamedLifetimeInAssociatedType => said("missing lifetime in associated type")
                .labelled("this lifetime must come from the implemented type"),
            UnnamedLifetimeInImplTrait => {
                said("anonymous lifetimes in `impl Trait` are unstable").labelled("expected named lifetime parameter")
            }
            HiddenLifetime => said("implicit elided lifetime not allowed here").labelled("expected lifetime parameter"),
            UnconstrainedInOutput => {
                said("return type references a lifetime which is not constrained by the fn input types")
            }
            UnconstrainedInBinding { name } => said(format!(
                "binding for associated type `{name}` references a lifetime which does not appear in the trait input types"
            )),
            LifetimeCount { noun, name, expected, found } => {
                let expected = counted(*expected, "lifetime argument");
                let message = match found {
                    0 => format!("missing generics for {noun} `{name}`"),
                    _ => format!("{noun} takes {expected} but {}", supplied(*found, "lifetime argument")),
                };
                said(message).labelled(format!("expected {expected}"))
            }
            LateBoundArguments => {
                said("cannot specify lifetime arguments explicitly if late bound lifetime parameters are present")
            }
            ArgumentsNotAllowed { kind, name } => said(format!("{kind} arguments are not allowed on `{name}`"))
                .labelled(format!("{kind} argument not allowed")),
            WrongArgumentKind { expected, found } => said(format!("{found} provided when a {expected} was expected")),
            ConstraintNotAllowed => said("associated item constraints are not allowed here"),
            ParenthesesOnType => said("parenthesized type parameters may only be used with a `Fn` trait")
                .labelled("only `Fn` traits may use parentheses"),
            ParenthesesOnOtherTrait => said("parenthetical notation is only stable when used with `Fn`-family traits"),
            AngleBracketsOnFn => said("the precise format of `Fn`-family traits' type parameters is subject to change")
                .labelled("use parenthetical notation instead"),
            ConstantOfWrongType { name, expected } => {
                said(format!("the constant `{name}` is not of type `{expected}`"))
            }
            GenericRepeatCount => said("constant expression depends on a generic parameter"),
            AssociatedTypeWithoutTrait { name, ty } => {
                said("ambiguous associated type").labelled(format!("name the trait, as in `<{ty} as Trait>::{name}`"))
            }
            AmbiguousAssociatedType { name, owner, .. } => {
                said(format!("ambiguous associated type `{name}` in bounds of `{owner}`"))
            }
            AssociatedTypeOfHigherRanked => {
                said("cannot use the associated type of a trait with uninferred generic parameters")
            }
            NoVariantOrType { name, ty } => said(format!("no variant named `{name}` found for enum `{ty}`")),
            NotAType { noun, name } => said(format!("expected type, found {noun} `{name}`")).labelled("not a type"),
            RelaxedOtherTrait => said("bound modifier `?` can only be applied to `Sized`"),
            RelaxedTwice { name } => said(format!("duplicate relaxed `{name}` bounds")),
            MisplacedRelaxedBound => said("this relaxed bound is not permitted here")
                .labelled("only the item that declares a type parameter or an associated type can relax it"),
        }
    }
}

impl fmt::Display for ArgumentKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            ArgumentKind::Lifetime => "lifetime",
            ArgumentKind::Type => "type",
            ArgumentKind::Constant => "constant",
        })
    }
}
