//! Internal to Sage: signatures as types, impl lookup, trait solving, inference and typed bodies.
//!
//! This crate knows nothing of absolute positions.

mod body;
mod contract;
mod display;
mod infer;
mod instance;
mod item;
mod limit;
mod lookup;
mod lower;
mod region;
mod solve;
mod ty;
mod well_formed;
mod words;

pub use body::{
    Adjustment, AdjustmentKind, ClosureKind, FieldTarget, LintNotes, Postponed, Target, TypedBody, TypedClosure,
};
pub use contract::{Contract, contract, declared_member, own_late_bound};
pub use display::{display, display_signature, display_trait, lifetime_names};
pub use infer::{endless_future, hidden_types, infer};
pub use instance::{Instance, field_type, holds, implements, normalised, unmet_supertrait};
pub use item::cycle_through;
pub use item::impl_trait_arguments;
pub use item::{
    AnonymousConstant, Interpreter, discriminant, discriminant_type, discriminants, quick_value, value_of_constant,
};
pub use item::{
    DeclaredImpl, Field, Fields, Generics, IntegerType, Lang, Parameter, ParameterUse, PlacedImpls, Signature,
    Variance, all_fields, argument_variance, declared_type, dyn_incompatibility, elaborate_with_lifetimes,
    field_deprecation, fields, fields_with_lifetimes, generics, implemented_trait, implied_bounds_with_lifetimes,
    impls_of_trait, impls_of_type, lang, lang_name, late_bound, lifetime_count, member_named, parameter_use,
    placed_impls, predicates_with_lifetimes, prepare_index, region_variance, signature, signature_with_lifetimes,
    trait_with_lifetimes, type_with_lifetimes, write_impl_summary, write_index,
};
pub use limit::{Limit, with_room};
pub use lookup::{TypeMember, applicable_impls, deref_chain, members_of_type};
pub use lower::predicate_span;
pub use lower::{Annotations, OpaqueType, PathAnnotation};
pub use lower::{Declared, DeclaredKind, declaration};
pub use region::{BoundRegion, BoundSet, Region, identity_regions, split_declared};
pub use solve::{Oracle, Reveal, Selection};
pub use solve::{Overlap, Overlaps, Ownership, impl_count, overlapping_impls, overlapping_members, ownership};
pub use ty::{ClosureId, ConstantId, Flags, FunctionHeader, Head, Ty, VariableKind};
pub use well_formed::{
    Obligation, Requirement, global_consequences, impl_obligations, projected_trait, required_bounds, requirements,
};
