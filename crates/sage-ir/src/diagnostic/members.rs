//! The members of an impl that do not fit its trait.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::types::Mismatch;
use super::words::{Noun, TypeText, Wording, counted, listed, said};

/// Each noun is `Method`, `Type` or `Constant`, and tells what the impl's member is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MemberError {
    Missing {
        names: Vec<Symbol>,
    },
    Stray {
        noun: Noun,
        name: Symbol,
        trait_: Symbol,
    },
    OtherKind {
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
    GenericCount {
        name: Symbol,
        are_constants: bool,
        expected: usize,
        found: usize,
    },
    /// A type where the trait has a constant, or a constant of another type.
    GenericKind {
        name: Symbol,
    },
    /// An `impl Trait` where the trait names a parameter, or the reverse.
    ImplTraitArgument {
        method: Symbol,
    },
    Lifetimes {
        name: Symbol,
    },
    MethodType {
        method: Symbol,
        mismatch: Mismatch,
    },
    ConstantType {
        name: Symbol,
        mismatch: Mismatch,
    },
    /// Its lifetimes do not allow all that the trait's do.
    LessGeneral {
        noun: Noun,
    },
    /// The same, where no choice for one of the method's own lifetimes would do.
    UnfitLifetime,
    Stricter {
        predicate: TypeText,
    },
}

codes! {
    MemberError: "An impl's members, against its trait's";
    MemberError::Missing { .. } => E0046,
    MemberError::Stray { noun: Noun::Type, .. } => E0437,
    MemberError::Stray { noun: Noun::Constant, .. } => E0438,
    MemberError::Stray { .. } => E0407,
    MemberError::OtherKind { noun: Noun::Constant, .. } => E0323,
    MemberError::OtherKind { noun: Noun::Type, .. } => E0325,
    MemberError::OtherKind { .. } => E0324,
    MemberError::SelfOnlyInImpl { .. } => E0185,
    MemberError::SelfOnlyInTrait { .. } => E0186,
    MemberError::ParameterCount { .. } => E0050,
    MemberError::GenericCount { .. } => E0049,
    MemberError::GenericKind { .. } | MemberError::MethodType { .. } => E0053,
    MemberError::ImplTraitArgument { .. } => E0643,
    MemberError::Lifetimes { .. } => E0195,
    MemberError::ConstantType { .. } => E0326,
    MemberError::LessGeneral { .. } => E0308,
    MemberError::UnfitLifetime => none,
    MemberError::Stricter { .. } => E0276,
}

impl MemberError {
    pub(super) fn wording(&self) -> Wording {
        let short = |noun: &Noun| if *noun == Noun::Constant { "const".to_owned() } else { noun.to_string() };
        match self {
            MemberError::Missing { names } => {
                let names = listed(names);
                said(format!("not all trait items implemented, missing: {names}"))
                    .labelled(format!("missing {names} in implementation"))
            }
            MemberError::Stray { noun, name, trait_ } => {
                said(format!("{} `{name}` is not a member of trait `{trait_}`", short(noun)))
                    .labelled(format!("not a member of trait `{trait_}`"))
            }
            MemberError::OtherKind { noun, name, trait_ } => said(format!(
                "item `{name}` is an associated {}, which doesn't match its trait `{trait_}`",
                short(noun)
            )),
            MemberError::SelfOnlyInImpl { method } => {
                said(format!("method `{method}` has a `self` declaration in the impl, but not in the trait"))
            }
            MemberError::SelfOnlyInTrait { method } => {
                said(format!("method `{method}` has a `self` declaration in the trait, but not in the impl"))
            }
            MemberError::ParameterCount { method, expected, found } => {
                let parameters = counted(*found, "parameter");
                said(format!("method `{method}` has {parameters} but the declaration in the trait has {expected}"))
                    .labelled(format!("expected {expected}, found {found}"))
            }
            MemberError::GenericCount { name, are_constants, expected, found } => {
                let parameters = counted(*found, if *are_constants { "const parameter" } else { "type parameter" });
                said(format!("`{name}` has {parameters} but its trait declaration has {expected}"))
            }
            MemberError::GenericKind { name } => {
                said(format!("`{name}` has an incompatible generic parameter for trait"))
            }
            MemberError::ImplTraitArgument { method } => {
                said(format!("method `{method}` has incompatible signature for trait"))
                    .labelled("one of the two has `impl Trait` where the other has a generic parameter")
            }
            MemberError::Lifetimes { name } => {
                said(format!("lifetime parameters or bounds on `{name}` do not match the trait declaration"))
            }
            MemberError::MethodType { method, mismatch } => {
                said(format!("method `{method}` has an incompatible type for trait")).labelled(mismatch.to_string())
            }
            MemberError::ConstantType { name, mismatch } => {
                said(format!("implemented const `{name}` has an incompatible type for trait"))
                    .labelled(mismatch.to_string())
            }
            MemberError::LessGeneral { noun } => {
                said(format!("{} not compatible with trait", short(noun))).labelled("lifetime mismatch")
            }
            MemberError::UnfitLifetime => {
                said("`impl` item signature doesn't match `trait` item signature").labelled("its lifetimes differ")
            }
            MemberError::Stricter { predicate } => said("impl has stricter requirements than trait")
                .labelled(format!("impl has extra requirement `{predicate}`")),
        }
    }
}
