//! What bodies may know of other items. Every query here is free of spans, and is read from the index where there is one.

mod bounds;
mod constant;
mod cycles;
mod deprecated;
mod dyn_compatibility;
mod generics;
mod impl_table;
mod impls;
mod index;
mod lang;
mod member_table;
mod named;
mod predicate_set;
mod recent;
mod shape;
mod signature;

pub use bounds::*;
pub use constant::{
    AnonymousConstant, IntegerType, Interpreter, discriminant, discriminant_type, discriminants, quick_value,
    value_of_constant,
};
pub(crate) use constant::{Constants, evaluated_member_type};
pub use cycles::cycle_through;
pub use deprecated::field_deprecation;
pub use dyn_compatibility::*;
pub use generics::*;
pub(crate) use impl_table::{Bucket, impl_place};
pub use impl_table::{PlacedImpls, placed_impls, write_impl_summary};
pub use impls::*;
pub use index::{prepare_index, write_index};
pub use lang::*;
pub(crate) use named::*;
pub(crate) use predicate_set::PredicateSet;
pub(crate) use recent::Recent;
pub use shape::*;
pub use signature::*;

/// Declares a query about one definition; with `about`, a fact. On a cycle, which only wrong code has, its value is the
/// default.
macro_rules! query {
    (about($phrase:literal); $(#[$doc:meta])* $visibility:vis fn $name:ident($db:ident, $def:ident) -> $value:ty $body:block) => {
        sage_resolve::fact! {
            about($phrase, $def);
            on_cycle = Default::default();
            $(#[$doc])* $visibility fn $name($db, $def) -> $value { $crate::limit::with_room(|| $body) }
        }
    };
    ($(#[$doc:meta])* $visibility:vis fn $name:ident($db:ident, $def:ident) -> $value:ty $body:block) => {
        sage_resolve::query! {
            on_cycle = Default::default();
            $(#[$doc])* $visibility fn $name($db, $def) -> $value { $crate::limit::with_room(|| $body) }
        }
    };
}
pub(crate) use query;
