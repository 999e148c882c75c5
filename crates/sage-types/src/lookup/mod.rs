//! Finding what follows a dot or a type's `::`.

mod autoderef;
mod members;
mod probe;

pub(crate) use autoderef::{Step, Steps};
pub use members::{TypeMember, applicable_impls, deref_chain, members_of_type};
pub(crate) use probe::{Found, Pick, Probe, Receiver};
