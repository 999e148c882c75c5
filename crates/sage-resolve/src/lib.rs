//! Internal to Sage: modules, cfg, macro expansion, imports, scopes and resolved bodies.
//!
//! This crate knows nothing of types.

mod def;
mod resolved;

pub use def::*;
pub use resolved::*;
