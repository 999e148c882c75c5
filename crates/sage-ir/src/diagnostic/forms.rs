//! Patterns, struct literals and other expressions whose form does not suit the item or the type that they are used with.

use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

use super::words::{Noun, TypeText, Wording, listed, plural, said};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FormError {
    RangeOfNonNumbers {
        ty: TypeText,
    },
    FieldBoundTwice {
        name: Symbol,
    },
    NotATuplePattern {
        noun: Noun,
        name: Symbol,
    },
    /// A function in a pattern, or a variant with named fields in a pattern or an expression.
    NotAUnit {
        noun: Noun,
        name: Symbol,
    },
    TupleAsRecord {
        noun: Noun,
        name: Symbol,
    },
    DereferencedDyn {
        ty: TypeText,
    },
    RestOfGenericArray,
    NotARecord {
        ty: TypeText,
    },
    SelfConstructor,
    PrivateFieldsInLiteral {
        ty: TypeText,
        names: Vec<Symbol>,
    },
    PrivateFieldsInPattern,
    NonExhaustiveLiteral {
        noun: Noun,
    },
    NonExhaustivePattern {
        noun: Noun,
    },
    BaseOfNonStruct,
    UnionLiteral,
    UnionPattern,
    ReturnOutsideFunction,
    SizedMethodOfDyn {
        name: Symbol,
    },
    ClosureInOwnSignature,
    EndlessDereference {
        ty: TypeText,
    },
    NegativeIndex {
        ty: TypeText,
    },
    AddressOfTemporary,
    ImplicitDerefOfUnionField,
    ModifierInBorrowingPattern,
}

codes! {
    FormError: "The form of patterns, struct literals and calls";
    FormError::RangeOfNonNumbers { .. } => E0029,
    FormError::FieldBoundTwice { .. } => E0025,
    FormError::NotATuplePattern { .. } => E0164,
    FormError::NotAUnit { .. } => E0533,
    FormError::TupleAsRecord { .. } => E0769,
    FormError::DereferencedDyn { .. } => E0033,
    FormError::RestOfGenericArray => E0730,
    FormError::NotARecord { .. } => E0071,
    FormError::NonExhaustiveLiteral { .. } => E0639,
    FormError::NonExhaustivePattern { .. } => E0638,
    FormError::BaseOfNonStruct => E0436,
    FormError::UnionLiteral => E0784,
    FormError::ReturnOutsideFunction => E0572,
    FormError::ClosureInOwnSignature => E0644,
    FormError::EndlessDereference { .. } => E0055,
    FormError::AddressOfTemporary => E0745,
    FormError::SelfConstructor
    | FormError::NegativeIndex { .. }
    | FormError::ImplicitDerefOfUnionField
    | FormError::PrivateFieldsInLiteral { .. }
    | FormError::PrivateFieldsInPattern
    | FormError::UnionPattern
    | FormError::ModifierInBorrowingPattern
    | FormError::SizedMethodOfDyn { .. } => none,
}

impl FormError {
    pub(super) fn wording(&self) -> Wording {
        match self {
            FormError::RangeOfNonNumbers { ty } => said("only `char` and numeric types are allowed in range patterns")
                .labelled(format!("this is of type `{ty}`")),
            FormError::FieldBoundTwice { name } => said(format!("field `{name}` bound multiple times in the pattern")),
            FormError::NotATuplePattern { noun, name } => {
                said(format!("expected tuple struct or tuple variant, found {noun} `{name}`"))
            }
            FormError::NotAUnit { noun, name } => {
                said(format!("expected unit struct, unit variant or constant, found {noun} `{name}`"))
            }
            FormError::TupleAsRecord { noun, name } => {
                said(format!("the {noun} `{name}` has no named fields")).labelled(format!("write `{name}(…)`"))
            }
            FormError::DereferencedDyn { ty } => said(format!("type `{ty}` cannot be dereferenced")),
            FormError::RestOfGenericArray => said("cannot pattern-match on an array without a fixed length"),
            FormError::NotARecord { ty } => said(format!("expected struct, variant or union type, found `{ty}`")),
            FormError::SelfConstructor => said("the `Self` constructor can only be used with tuple or unit structs"),
            FormError::PrivateFieldsInLiteral { ty, names } => {
                said(format!("cannot construct `{ty}` with struct literal syntax due to private fields"))
                    .labelled(format!("private {} {}", plural(names.len(), "field"), listed(names)))
            }
            FormError::PrivateFieldsInPattern => said("pattern requires `..` due to inaccessible fields"),
            FormError::NonExhaustiveLiteral { noun } => {
                said(format!("cannot create non-exhaustive {noun} using struct expression"))
            }
            FormError::NonExhaustivePattern { noun } => {
                said(format!("`..` required with {noun} marked as non-exhaustive"))
            }
            FormError::BaseOfNonStruct => said("functional record update syntax requires a struct"),
            FormError::UnionLiteral => said("union expressions should have exactly one field"),
            FormError::UnionPattern => said("union patterns should have exactly one field, and no `..`"),
            FormError::ReturnOutsideFunction => said("return statement outside of function body"),
            FormError::SizedMethodOfDyn { name } => {
                said(format!("the `{name}` method cannot be invoked on a trait object"))
                    .labelled("it requires `Self: Sized`")
            }
            FormError::EndlessDereference { ty } => {
                said(format!("reached the recursion limit while auto-dereferencing `{ty}`"))
            }
            FormError::NegativeIndex { ty } => said(format!("negative integers cannot be used to index on a `{ty}`")),
            FormError::ModifierInBorrowingPattern => {
                said("`ref`, `mut` and `&` are not allowed within an implicitly-borrowing pattern")
                    .labelled("remove it, or match the outer reference with a `&` pattern")
            }
            FormError::AddressOfTemporary => said("cannot take address of a temporary"),
            FormError::ImplicitDerefOfUnionField => {
                said("not automatically applying `DerefMut` on `ManuallyDrop` union field").labelled("write the `*`")
            }
            FormError::ClosureInOwnSignature => said("closure type that references itself"),
        }
    }
}
