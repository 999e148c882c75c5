//! What typed bodies promise about spans, reuse, indexes and limits, on crates in memory.
//!
//! The rules of the language are tested against the real std, in `sage-analysis`.

#![expect(clippy::disallowed_methods, reason = "it looks at positions")]

mod doubt;
mod fallback;
mod index;
mod limits;
mod offset_reuse;
mod relative_composition;
mod support;
