//! Internal to Sage: spans, sources, items and code as written, the crate graph, and diagnostics as data.
//!
//! This crate knows nothing of name resolution.

pub mod cfg;
pub mod code;
pub mod diagnostic;
pub mod graph;
pub mod host;
pub mod id;
pub mod span;
