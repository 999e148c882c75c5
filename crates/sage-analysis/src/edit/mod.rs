//! The one way in which Sage changes code.
//!
//! A command says what it wants in a [`draft`], with the help of [`imports`], [`paths`] and [`lists`]. Drafts add up to a
//! [`revision`], whose text knows where each part came from. Once that has been tried, it is [`format`]ted and becomes a
//! [`patch`], which can be printed or written.

pub(crate) mod draft;
mod examples;
pub(crate) mod format;
pub(crate) mod import_list;
pub(crate) mod imports;
pub(crate) mod items;
pub(crate) mod layout;
pub(crate) mod lists;
pub(crate) mod new_name;
pub(crate) mod patch;
pub(crate) mod paths;
pub(crate) mod refactoring;
pub(crate) mod revision;
