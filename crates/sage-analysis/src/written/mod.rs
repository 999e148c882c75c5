//! Items and modules as the text of a file gives them, without cfgs, macros or name resolution.
//!
//! Addresses and the diff rest on this, so they cover inactive code too and do not depend on the features chosen.

pub(crate) mod files;
pub(crate) mod items;
pub(crate) mod syntax;
