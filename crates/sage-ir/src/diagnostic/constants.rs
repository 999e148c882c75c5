//! What a constant may not do, what may not be a pattern, and the errors that rest on the layout of a type.

use std::fmt;

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::evaluation::Failure;
use super::words::{TypeText, Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConstError {
    NotConst {
        callee: Callee,
        context: ConstContext,
    },
    /// The trait and its impl are `const`, which only std may rely on.
    ConditionallyConst {
        callee: Callee,
        context: ConstContext,
    },
    UnstablyConst {
        name: Symbol,
        is_trait: bool,
    },
    PointerCall {
        context: ConstContext,
    },
    AsyncBlock {
        context: ConstContext,
    },
    PanicWithoutString,
    PointerToInteger,
    PointerComparison,
    Destructor {
        ty: TypeText,
    },
    EscapingCell,
    EscapingMutable,
    Evaluation(Failure),
    DanglingValue,
    DependsOnParameter,
    RepeatedDiscriminant {
        value: String,
    },
    DiscriminantOverflow,
    TransmuteSizes {
        source: TypeText,
        target: TypeText,
    },
    TransmutedFunction,
    UnalignedReference,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ValuePatternError {
    NotStructural {
        ty: TypeText,
    },
    /// A union, a `dyn`, a closure or a function.
    Unmatchable {
        ty: TypeText,
    },
    Address,
    NotANumber,
    MutableMemory,
    Generic,
    Static,
    Variable,
    EmptyRange {
        inclusive: bool,
    },
}

/// Where code must be able to run while the program is compiled.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConstContext {
    Function,
    Constant,
    Static,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Callee {
    Named(Symbol),
    Closure,
    Formatting,
}

codes! {
    ConstError: "Constants, discriminants and layouts";
    ConstError::NotConst { .. } => E0015,
    ConstError::ConditionallyConst { .. } | ConstError::AsyncBlock { .. } => E0658,
    ConstError::Destructor { .. } => E0493,
    ConstError::EscapingCell => E0492,
    ConstError::EscapingMutable => E0764,
    ConstError::Evaluation(_) => E0080,
    ConstError::RepeatedDiscriminant { .. } => E0081,
    ConstError::DiscriminantOverflow => E0370,
    ConstError::TransmuteSizes { .. } => E0512,
    ConstError::TransmutedFunction => E0591,
    ConstError::UnalignedReference => E0793,
    _ => none,
}

codes! {
    ValuePatternError: "Constants and ranges in patterns";
    ValuePatternError::Generic | ValuePatternError::Static => E0158,
    ValuePatternError::Variable => E0080,
    ValuePatternError::EmptyRange { inclusive: true } => E0030,
    ValuePatternError::EmptyRange { inclusive: false } => E0579,
    _ => none,
}

impl ConstError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            ConstError::NotConst { callee, context } => said(format!("cannot call non-const {callee} in {context}")),
            ConstError::ConditionallyConst { callee, context } => {
                said(format!("cannot call conditionally-const {callee} in {context}"))
            }
            ConstError::UnstablyConst { name, is_trait } => {
                said(format!("`{name}` is not yet stable as a const {}", if *is_trait { "trait" } else { "fn" }))
            }
            ConstError::PointerCall { context } => said(format!("function pointer calls are not allowed in {context}")),
            ConstError::AsyncBlock { context } => said(format!("`async` blocks are not allowed in {context}")),
            ConstError::PanicWithoutString => said("argument to `panic!()` in a const context must have type `&str`"),
            ConstError::PointerToInteger => said("pointers cannot be cast to integers during const eval"),
            ConstError::PointerComparison => said("pointers cannot be reliably compared during const eval"),
            ConstError::Destructor { ty } => said(format!("destructor of `{ty}` cannot be evaluated at compile-time")),
            ConstError::EscapingCell => said("a constant cannot keep a borrow of an interior mutable temporary"),
            ConstError::EscapingMutable => said("a constant cannot keep a mutable borrow of a temporary"),
            ConstError::Evaluation(failure) => said(failure.to_string()).labelled("evaluation failed here"),
            ConstError::DanglingValue => said("encountered dangling pointer in final value"),
            ConstError::DependsOnParameter => said("constant expression depends on a generic parameter"),
            ConstError::RepeatedDiscriminant { value } => {
                said(format!("discriminant value `{value}` assigned more than once"))
            }
            ConstError::DiscriminantOverflow => said("enum discriminant overflowed"),
            ConstError::TransmuteSizes { source, target } => {
                said("cannot transmute between types of different sizes, or dependently-sized types")
                    .labelled(format!("from `{source}` to `{target}`"))
            }
            ConstError::TransmutedFunction => {
                said("can't transmute zero-sized type").labelled("cast the function to a pointer first")
            }
            ConstError::UnalignedReference => {
                said("reference to packed field is unaligned").labelled("copy the field, or use a raw pointer")
            }
        }
    }
}

impl ValuePatternError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            ValuePatternError::NotStructural { ty } => {
                said(format!("constant of non-structural type `{ty}` in a pattern"))
                    .labelled("the type must derive `PartialEq`")
            }
            ValuePatternError::Unmatchable { ty } => said(format!("a constant of type `{ty}` cannot be a pattern")),
            ValuePatternError::Address => {
                said("function pointers, and raw pointers that are not made from integers, cannot be patterns")
            }
            ValuePatternError::NotANumber => said("cannot use NaN in patterns"),
            ValuePatternError::MutableMemory => said("a constant that refers to mutable memory cannot be a pattern"),
            ValuePatternError::Generic => said("constant pattern cannot depend on generic parameters"),
            ValuePatternError::Static => said("statics cannot be referenced in patterns"),
            ValuePatternError::Variable => said("runtime values cannot be referenced in patterns"),
            ValuePatternError::EmptyRange { inclusive: true } => {
                said("lower bound for range pattern must be less than or equal to upper bound")
            }
            ValuePatternError::EmptyRange { inclusive: false } => {
                said("lower bound for range pattern must be less than upper bound")
            }
        }
    }
}

impl fmt::Display for ConstContext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            ConstContext::Function => "constant functions",
            ConstContext::Constant => "constants",
            ConstContext::Static => "statics",
        })
    }
}

impl fmt::Display for Callee {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Callee::Named(name) => write!(formatter, "function `{name}`"),
            Callee::Closure => formatter.write_str("closure"),
            Callee::Formatting => formatter.write_str("formatting macro"),
        }
    }
}
