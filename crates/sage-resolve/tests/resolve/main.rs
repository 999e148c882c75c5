//! The span guarantees and the rules of name resolution, on crates in memory.

#![expect(clippy::disallowed_methods, reason = "it looks at positions")]

mod generated_identity;
mod globs;
mod incremental;
mod limits;
mod names;
mod offset_reuse;
mod relative_composition;
mod support;
