//! One file for each question: its method of [`crate::Session`], its answer's types, and how it is worked out.

pub(crate) mod calls;
pub(crate) mod definition;
pub(crate) mod expand;
pub(crate) mod hover;
pub(crate) mod implementations;
pub(crate) mod map;
pub(crate) mod members;
pub(crate) mod outline;
pub(crate) mod references;
pub(crate) mod show;
pub(crate) mod spans;
pub(crate) mod symbols;
pub(crate) mod untyped;
