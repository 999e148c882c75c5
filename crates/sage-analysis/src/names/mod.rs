//! Names and what they mean: the blocks that every question is built from.
//!
//! From a place in a file, [`position`] finds the [`occurrence`]s of a name there, [`meaning`] says which [`entity`]
//! each stands for, and an entity knows where it is declared and its public [`path`].

pub(crate) mod crates;
pub(crate) mod declaration;
pub(crate) mod declared;
pub(crate) mod definition;
pub(crate) mod doctests;
pub(crate) mod entity;
pub(crate) mod file_items;
pub(crate) mod gated;
pub(crate) mod gates;
pub(crate) mod impls;
pub(crate) mod importable;
pub(crate) mod inactive;
pub(crate) mod links;
pub(crate) mod meaning;
pub(crate) mod occurrence;
pub(crate) mod operators;
pub(crate) mod path;
pub(crate) mod position;
pub(crate) mod typed;

pub(crate) mod scoped;

pub(crate) mod walk;
