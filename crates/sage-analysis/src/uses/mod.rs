//! Finds who names a thing, in the whole workspace.
//!
//! A search starts from a [`subject`], takes the files of a [`corpus`], narrows them by their text, and resolves only the
//! items that spell the name ([`finder`]). Whatever spelling is then left over is one of the [`doubts`].

pub(crate) mod corpus;
pub(crate) mod doubts;
pub(crate) mod finder;
mod possible;
pub(crate) mod roles;
pub(crate) mod stored;
pub(crate) mod subject;
pub(crate) mod uncertain;
