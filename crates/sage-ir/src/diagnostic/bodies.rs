//! What a body may not do, though its names and types are right.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{TypeText, Wording, listed, plural, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BodyError {
    JumpOutOfClosure,
    JumpOutsideLoop,
    AwaitOutsideAsync,
    NotExhaustive { missing: Vec<String>, ty: TypeText },
    Refutable { missing: Vec<String>, place: PatternPlace },
    NotAPlace { is_compound: bool },
    ConflictingBindings(BindingConflict),
    Unsafe(UnsafeOperation),
}

/// Between the two sides of an `@`. Of several, rustc reports the first in this order.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BindingConflict {
    MutableTwice,
    MutableAndShared,
    MovedWhileBorrowed,
    BorrowedAfterMove,
}

/// Where only an irrefutable pattern may stand.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PatternPlace {
    FunctionArgument,
    ClosureArgument,
    Loop,
    Let,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnsafeOperation {
    /// A function pointer has no name.
    Call(Option<Symbol>),
    Dereference,
    MutableStatic,
    ExternStatic,
    UnionField,
    Assembly,
    /// A call of a safe function whose `#[target_feature]` the caller lacks.
    FeatureCall(Symbol),
}

codes! {
    BodyError: "Patterns, jumps and unsafe operations";
    BodyError::JumpOutOfClosure => E0267,
    BodyError::JumpOutsideLoop => E0268,
    BodyError::AwaitOutsideAsync => E0728,
    BodyError::NotExhaustive { .. } => E0004,
    BodyError::Refutable { .. } => E0005,
    BodyError::NotAPlace { is_compound: true } => E0067,
    BodyError::NotAPlace { .. } => E0070,
    BodyError::ConflictingBindings(_) => none,
    BodyError::Unsafe(_) => E0133,
}

impl BodyError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            BodyError::JumpOutOfClosure => said("`break` or `continue` inside of a closure or an `async` block"),
            BodyError::JumpOutsideLoop => said("`break` or `continue` outside of a loop"),
            BodyError::AwaitOutsideAsync => said("`await` is only allowed inside `async` functions and blocks"),
            BodyError::NotExhaustive { missing, ty } => {
                said(format!("non-exhaustive patterns: {} not covered", listed(missing)))
                    .labelled(format!("{} of type `{ty}`", not_covered(missing)))
            }
            BodyError::Refutable { missing, place } => {
                said(format!("refutable pattern in {}", place.noun())).labelled(not_covered(missing))
            }
            BodyError::ConflictingBindings(conflict) => said(match conflict {
                BindingConflict::MutableTwice => "cannot borrow value as mutable more than once at a time",
                BindingConflict::MutableAndShared => "cannot borrow value as both mutable and immutable",
                BindingConflict::MovedWhileBorrowed => "cannot move out of value because it is borrowed",
                BindingConflict::BorrowedAfterMove => "borrow of moved value",
            }),
            BodyError::NotAPlace { .. } => said("invalid left-hand side of assignment"),
            BodyError::Unsafe(operation) => {
                let operation = operation.noun();
                said(format!("{operation} is unsafe and requires unsafe function or block")).labelled(operation)
            }
        }
    }
}

fn not_covered(missing: &[String]) -> String {
    format!("{} {} not covered", plural(missing.len(), "pattern"), listed(missing))
}

impl PatternPlace {
    fn noun(self) -> &'static str {
        match self {
            PatternPlace::FunctionArgument => "function argument",
            PatternPlace::ClosureArgument => "closure argument",
            PatternPlace::Loop => "`for` loop binding",
            PatternPlace::Let => "local binding",
        }
    }
}

impl UnsafeOperation {
    pub fn noun(self) -> String {
        match self {
            UnsafeOperation::Call(Some(function)) => format!("call to unsafe function `{function}`"),
            UnsafeOperation::Call(None) => "call to unsafe function".to_owned(),
            UnsafeOperation::Dereference => "dereference of raw pointer".to_owned(),
            UnsafeOperation::MutableStatic => "use of mutable static".to_owned(),
            UnsafeOperation::ExternStatic => "use of extern static".to_owned(),
            UnsafeOperation::Assembly => "use of inline assembly".to_owned(),
            UnsafeOperation::FeatureCall(function) => format!("call to function `{function}` with `#[target_feature]`"),
            UnsafeOperation::UnionField => "access to union field".to_owned(),
        }
    }
}
