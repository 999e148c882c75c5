//! Why the evaluation of a constant fails.

use std::fmt;

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::TypeText;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    Panic(Option<String>),
    Overflow {
        ty: TypeText,
    },
    DivisionByZero,
    IndexOutOfBounds {
        length: u64,
        index: u64,
    },
    Unreachable,
    /// What this intrinsic demands of its arguments does not hold.
    Precondition(Symbol),
    TooManyFrames,
    TooLarge {
        ty: TypeText,
    },
    InvalidValue {
        ty: TypeText,
    },
    Uninitialised,
    PointerAsInteger,
    PartialPointer,
    Dangling,
    OutOfBounds,
    Misaligned,
    ReadOnly,
    WritesStatic,
    ReadsMutableStatic,
    ExternStatic(Symbol),
    OwnStatic,
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Failure::Panic(Some(message)) => return write!(formatter, "evaluation panicked: {message}"),
            Failure::Panic(None) => "evaluation panicked",
            Failure::Overflow { ty } => return write!(formatter, "this arithmetic would overflow `{ty}`"),
            Failure::DivisionByZero => "attempt to divide by zero",
            Failure::IndexOutOfBounds { length, index } => {
                return write!(formatter, "index out of bounds: the length is {length} but the index is {index}");
            }
            Failure::Unreachable => "entering unreachable code",
            Failure::Precondition(name) => return write!(formatter, "this use of `{name}` is undefined behavior"),
            Failure::TooManyFrames => "reached the configured maximum number of stack frames",
            Failure::TooLarge { ty } => return write!(formatter, "values of the type `{ty}` are too big"),
            Failure::InvalidValue { ty } => return write!(formatter, "constructing an invalid value of type `{ty}`"),
            Failure::Uninitialised => "reading memory that is uninitialized",
            Failure::PointerAsInteger => "unable to turn pointer into integer",
            Failure::PartialPointer => "unable to read parts of a pointer",
            Failure::Dangling => "memory access failed: the pointer is dangling",
            Failure::OutOfBounds => "the pointer leaves the bounds of its allocation",
            Failure::Misaligned => "accessing memory through a misaligned pointer",
            Failure::ReadOnly => "writing to memory that is read-only",
            Failure::WritesStatic => "modifying a static's initial value from another initializer",
            Failure::ReadsMutableStatic => "constant accesses mutable global memory",
            Failure::ExternStatic(name) => return write!(formatter, "cannot access extern static `{name}`"),
            Failure::OwnStatic => "encountered static that tried to access itself during initialization",
        })
    }
}
