//! Casts that `as` cannot make, and calls that the language forbids.

use serde::{Deserialize, Serialize};

use super::words::{TypeText, Wording, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OperationError {
    Cast {
        fault: CastFault,
        source: TypeText,
        target: TypeText,
    },
    /// C would widen it, or it has no size.
    VariadicArgument {
        ty: TypeText,
    },
    DestructorCall,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CastFault {
    NonPrimitive,
    Invalid,
    ToBool,
    ToChar,
    ToUnsized,
    ThinToWide,
    IntegerToWide,
    AddsAutoTrait,
    EnumWithDestructor,
}

codes! {
    OperationError: "Casts, variadic calls and calls of `drop`";
    OperationError::Cast { fault: CastFault::NonPrimitive, .. } => E0605,
    OperationError::Cast { fault: CastFault::Invalid | CastFault::IntegerToWide, .. } => E0606,
    OperationError::Cast { fault: CastFault::ToBool, .. } => E0054,
    OperationError::Cast { fault: CastFault::ToChar, .. } => E0604,
    OperationError::Cast { fault: CastFault::ToUnsized, .. } => E0620,
    OperationError::Cast { fault: CastFault::ThinToWide, .. } => E0607,
    OperationError::Cast { fault: CastFault::AddsAutoTrait, .. } => E0804,
    OperationError::Cast { fault: CastFault::EnumWithDestructor, .. } => none,
    OperationError::VariadicArgument { .. } => E0617,
    OperationError::DestructorCall => E0040,
}

impl OperationError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            OperationError::Cast { fault, source, target } => {
                let fault = match fault {
                    CastFault::NonPrimitive => "non-primitive cast",
                    CastFault::Invalid | CastFault::ToBool => "invalid cast",
                    CastFault::ToChar => "only `u8` can be cast as `char`",
                    CastFault::ToUnsized => "cast to unsized type",
                    CastFault::ThinToWide => "cannot cast thin pointer to wide pointer",
                    CastFault::IntegerToWide => "cannot cast an integer to a pointer that may be wide",
                    CastFault::AddsAutoTrait => "cannot add an auto trait via pointer cast",
                    CastFault::EnumWithDestructor => "cannot cast an enum that implements `Drop`",
                };
                said(format!("{fault}: `{source}` as `{target}`"))
            }
            OperationError::VariadicArgument { ty } => {
                said(format!("can't pass `{ty}` to variadic function")).labelled("cast it to the type that C expects")
            }
            OperationError::DestructorCall => {
                said("explicit use of destructor method").labelled("call the function `drop` with the value instead")
            }
        }
    }
}
