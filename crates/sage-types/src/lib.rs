//! Internal to Sage: signatures as types, impl lookup, trait solving, inference and typed bodies.
//!
//! This crate knows nothing of absolute positions.

mod body;
mod display;
mod infer;
mod instance;
mod item;
mod limit;
mod lookup;
mod lower;
mod solve;
mod ty;
mod words;

pub use body::{Adjustment, AdjustmentKind, FieldTarget, Target, TypedBody};
pub use display::{display, display_signature};
pub use infer::infer;
pub use instance::{Instance, field_type, holds, implements, normalised, unmet_supertrait};
pub use item::{
    Field, Fields, Generics, Parameter, PlacedImpls, Signature, Structure, declared_type, fields, generics,
    implemented_trait, impls_of_trait, impls_of_type, placed_impls, prepare_index, signature, structure_of_constant,
    value_of_constant, write_impl_summary, write_index,
};
pub use limit::Limit;
pub use lookup::{TypeMember, applicable_impls, deref_chain, members_of_type};
pub use ty::{ConstantId, FunctionHeader, Head, Ty, VariableKind};
