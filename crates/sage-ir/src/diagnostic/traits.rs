//! Trait bounds that do not hold, and the operators and syntax that rest on them.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Noun, TypeText, Wording, counted, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TraitError {
    Unmet {
        bound: Option<UnmetBound>,
        need: Need,
    },
    ProjectionMismatch {
        equality: TypeText,
    },
    ArgumentTypes {
        expected: TypeText,
        bound: UnmetBound,
    },
    /// Of a function or a closure that is passed where one with another number of arguments is needed.
    ArgumentCount {
        noun: Noun,
        expected: usize,
        found: usize,
    },
    BinaryOperator {
        operator: Symbol,
        ty: TypeText,
    },
    AssignOperator {
        operator: Symbol,
        ty: TypeText,
    },
    UnaryOperator {
        operator: Symbol,
        ty: TypeText,
    },
    NotIndexable {
        ty: TypeText,
    },
    NotDereferenceable {
        ty: TypeText,
    },
    NotCallable {
        ty: TypeText,
    },
    /// With the names of two `Fn` traits.
    ClosureKind {
        wanted: Symbol,
        found: Symbol,
    },
}

/// The innermost bound that fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnmetBound {
    pub ty: TypeText,
    pub trait_: TypeText,
}

/// What the code does that needs the bound.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    Bound {
        bound: TypeText,
    },
    Size {
        ty: TypeText,
    },
    Operator {
        operator: Symbol,
        left: TypeText,
        right: TypeText,
    },
    Comparison {
        left: TypeText,
        right: TypeText,
    },
    /// The future of a handler holds a value that is not `Send`, of this name and type.
    Handler {
        bound: TypeText,
        value: Option<String>,
        ty: TypeText,
    },
    Threads {
        ty: TypeText,
        is_shared: bool,
    },
    TryOperand,
    ErrorConversion {
        target: TypeText,
    },
    TryInFunction {
        output: TypeText,
    },
    Await {
        ty: TypeText,
    },
    Loop {
        ty: TypeText,
    },
    Index {
        ty: TypeText,
        index: TypeText,
    },
    Format {
        ty: TypeText,
        trait_: Symbol,
    },
}

codes! {
    TraitError: "Trait bounds and operators";
    TraitError::Unmet { .. } => E0277,
    TraitError::ProjectionMismatch { .. } => E0271,
    TraitError::ArgumentTypes { .. } => E0631,
    TraitError::ArgumentCount { .. } => E0593,
    TraitError::BinaryOperator { .. } => E0369,
    TraitError::AssignOperator { .. } => E0368,
    TraitError::UnaryOperator { .. } => E0600,
    TraitError::NotIndexable { .. } => E0608,
    TraitError::NotDereferenceable { .. } => E0614,
    TraitError::NotCallable { .. } => E0618,
    TraitError::ClosureKind { .. } => E0525,
}

impl TraitError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            TraitError::Unmet { bound, need } => {
                Wording { message: need.message(), label: bound.as_ref().map(UnmetBound::label) }
            }
            TraitError::ClosureKind { wanted, found } => said(format!(
                "expected a closure that implements the `{wanted}` trait, but this closure only implements `{found}`"
            )),
            TraitError::ProjectionMismatch { equality } => said(format!("type mismatch resolving `{equality}`")),
            TraitError::ArgumentTypes { expected, bound } => {
                said(format!("type mismatch in function arguments: expected `{expected}`")).labelled(bound.label())
            }
            TraitError::ArgumentCount { noun, expected, found } => {
                let [expected, found] = [expected, found].map(|count| counted(*count, "argument"));
                said(format!("{noun} is expected to take {expected}, but it takes {found}"))
            }
            TraitError::BinaryOperator { operator, ty } => {
                said(format!("binary operation `{operator}` cannot be applied to type `{ty}`"))
            }
            TraitError::AssignOperator { operator, ty } => {
                said(format!("binary assignment operation `{operator}=` cannot be applied to type `{ty}`"))
            }
            TraitError::UnaryOperator { operator, ty } => {
                said(format!("cannot apply unary operator `{operator}` to type `{ty}`"))
            }
            TraitError::NotIndexable { ty } => said(format!("cannot index into a value of type `{ty}`")),
            TraitError::NotDereferenceable { ty } => said(format!("type `{ty}` cannot be dereferenced")),
            TraitError::NotCallable { ty } => {
                said(format!("expected function, found `{ty}`")).labelled("this is not a function")
            }
        }
    }
}

impl UnmetBound {
    fn label(&self) -> String {
        format!("the trait `{}` is not implemented for `{}`", self.trait_, self.ty)
    }
}

impl Need {
    fn message(&self) -> String {
        match self {
            Need::Bound { bound } => format!("the trait bound `{bound}` is not satisfied"),
            Need::Size { ty } => format!("the size for values of type `{ty}` cannot be known at compilation time"),
            Need::Operator { operator, left, right } => format!("no implementation for `{left} {operator} {right}`"),
            Need::Comparison { left, right } => format!("can't compare `{left}` with `{right}`"),
            Need::Handler { bound, value, ty } => {
                let value = value.as_ref().map_or("a value".to_owned(), |value| format!("`{value}`"));
                format!(
                    "the trait bound `{bound}` is not satisfied: its future holds {value} of type `{ty}`, which is not `Send`"
                )
            }
            Need::Threads { ty, is_shared } => {
                format!("`{ty}` cannot be {} between threads safely", if *is_shared { "shared" } else { "sent" })
            }
            Need::TryOperand => "the `?` operator can only be applied to values that implement `Try`".to_owned(),
            Need::ErrorConversion { target } => format!("`?` couldn't convert the error to `{target}`"),
            Need::TryInFunction { output } => {
                format!("the `?` operator cannot be used on this value in a function that returns `{output}`")
            }
            Need::Await { ty } => format!("`{ty}` is not a future"),
            Need::Loop { ty } => format!("`{ty}` is not an iterator"),
            Need::Index { ty, index } => format!("the type `{ty}` cannot be indexed by `{index}`"),
            Need::Format { ty, trait_ } => format!("`{ty}` doesn't implement `{trait_}`"),
        }
    }
}
