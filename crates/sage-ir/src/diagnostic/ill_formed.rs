//! Declarations that are not well formed, for another reason than a trait bound.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Noun, TypeText, Wording, listed, plural, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IllFormed {
    /// A parameter of a struct, an enum or a union that no field needs.
    UnusedParameter {
        name: Symbol,
    },
    OnlyUsedRecursively {
        name: Symbol,
    },
    UnusedInAlias {
        name: Symbol,
    },
    UnconstrainedParameter {
        name: Symbol,
    },
    ConstParameterType {
        ty: TypeText,
    },
    Receiver {
        ty: TypeText,
    },
    UnstableReceiver {
        ty: TypeText,
    },
    GenericReceiver {
        ty: TypeText,
    },
    UnionField,
    ReturnsDyn,
    UnsizedMove {
        ty: TypeText,
    },
    /// An item whose definition needs itself, through the others.
    Cycle {
        noun: Noun,
        name: Symbol,
        others: Vec<Symbol>,
    },
    /// Proving the requirement, or normalising it, has no end.
    Overflow {
        requirement: TypeText,
    },
    /// A type that inference would have to make a part of itself.
    HoldsItself {
        ty: TypeText,
    },
    DropOverflow {
        ty: TypeText,
    },
    ReferenceOutlivesReferent {
        ty: TypeText,
    },
    TypeDoesNotOutlive {
        ty: TypeText,
        lifetime: Symbol,
    },
    LifetimeDoesNotOutlive {
        longer: Symbol,
        shorter: Symbol,
    },
    /// No choice of lifetimes makes an impl fit the bound.
    ConflictingLifetimes {
        bound: TypeText,
    },
    /// The bound is assumed with other lifetimes, or the type of `self` has others than `Self`.
    LifetimeMismatch {
        expected: TypeText,
    },
    /// Where-clauses that every use of a generic associated type could meet, and that it must therefore have.
    MissingRequiredBounds {
        name: Symbol,
        bounds: Vec<TypeText>,
    },
}

codes! {
    IllFormed: "Declarations that are not well formed: parameters, `self`, cycles, overflow and lifetimes";
    IllFormed::UnusedParameter { .. } => E0392,
    IllFormed::UnusedInAlias { .. } => E0091,
    IllFormed::UnconstrainedParameter { .. } => E0207,
    IllFormed::Receiver { .. } => E0307,
    IllFormed::UnstableReceiver { .. } => E0658,
    IllFormed::GenericReceiver { .. } => E0801,
    IllFormed::UnionField => E0740,
    IllFormed::ReturnsDyn => E0746,
    IllFormed::Cycle { .. } => E0391,
    IllFormed::Overflow { .. } | IllFormed::HoldsItself { .. } => E0275,
    IllFormed::DropOverflow { .. } => E0320,
    IllFormed::ReferenceOutlivesReferent { .. } => E0491,
    IllFormed::TypeDoesNotOutlive { .. } => E0477,
    IllFormed::LifetimeDoesNotOutlive { .. } => E0478,
    IllFormed::ConflictingLifetimes { .. } => E0803,
    IllFormed::LifetimeMismatch { .. } => E0308,
    IllFormed::UnsizedMove { .. } => E0161,
    IllFormed::OnlyUsedRecursively { .. } | IllFormed::ConstParameterType { .. } => none,
    IllFormed::MissingRequiredBounds { .. } => none,
}

impl IllFormed {
    pub(super) fn wording(&self) -> Wording {
        match self {
            IllFormed::UnusedParameter { name } => said(format!("{} is never used", parameter(*name)))
                .labelled("remove it, or name it in a field such as a `PhantomData`"),
            IllFormed::OnlyUsedRecursively { name } => said(format!("{} is only used recursively", parameter(*name))),
            IllFormed::UnusedInAlias { name } => said(format!("{} is never used", parameter(*name))),
            IllFormed::UnconstrainedParameter { name } => {
                said(format!("the {} is not constrained by the impl trait, self type, or predicates", parameter(*name)))
            }
            IllFormed::ConstParameterType { ty } => {
                said(format!("`{ty}` is forbidden as the type of a const generic parameter"))
                    .labelled("only integers, `bool` and `char` are allowed")
            }
            IllFormed::Receiver { ty } => said(format!("invalid `self` parameter type: `{ty}`"))
                .labelled("it must be `Self`, or a reference, `Box`, `Rc`, `Arc` or `Pin` that leads to it"),
            IllFormed::UnstableReceiver { ty } => said(format!("`{ty}` as the type of `self` is unstable")),
            IllFormed::GenericReceiver { ty } => said(format!("invalid generic `self` parameter type: `{ty}`")),
            IllFormed::UnionField => {
                said("field must implement `Copy` or be wrapped in `ManuallyDrop<...>` to be used in a union")
            }
            IllFormed::ReturnsDyn => said("return type cannot be a trait object without pointer indirection")
                .labelled("return `impl Trait` or `Box<dyn Trait>`"),
            IllFormed::UnsizedMove { ty } => {
                said(format!("cannot move a value of type `{ty}`")).labelled("its size is not known")
            }
            IllFormed::Cycle { noun, name, others } => {
                let through = if others.is_empty() { String::new() } else { format!(", through {}", listed(others)) };
                said(format!("cycle detected: the {noun} `{name}` depends on itself{through}"))
            }
            IllFormed::Overflow { requirement } => said(format!("overflow evaluating the requirement `{requirement}`")),
            IllFormed::HoldsItself { ty } => {
                said(format!("overflow assigning `{ty}` to `_`")).labelled("this type would hold itself")
            }
            IllFormed::DropOverflow { ty } => said(format!("overflow while adding drop-check rules for `{ty}`")),
            IllFormed::ReferenceOutlivesReferent { ty } => {
                said(format!("in type `{ty}`, reference has a longer lifetime than the data it references"))
            }
            IllFormed::TypeDoesNotOutlive { ty, lifetime } => {
                said(format!("the type `{ty}` does not fulfill the required lifetime"))
                    .labelled(format!("it must outlive `{lifetime}`"))
            }
            IllFormed::LifetimeDoesNotOutlive { longer, shorter } => {
                said("lifetime bound not satisfied").labelled(format!("this needs `{longer}: {shorter}`"))
            }
            IllFormed::ConflictingLifetimes { bound } => {
                said("cannot infer an appropriate lifetime due to conflicting requirements")
                    .labelled(format!("this needs `{bound}`"))
            }
            IllFormed::LifetimeMismatch { expected } => {
                said("mismatched types").labelled(format!("the lifetimes differ from those of `{expected}`"))
            }
            IllFormed::MissingRequiredBounds { name, bounds } => {
                said(format!("missing required {} on `{name}`", plural(bounds.len(), "bound")))
                    .labelled(format!("add `where {}`", bounds.join(", ")))
            }
        }
    }
}

fn parameter(name: Symbol) -> String {
    format!("{}parameter `{name}`", if name.as_str().starts_with('\'') { "lifetime " } else { "" })
}
