//! What cargo knows of a workspace, and the parts of its reasoning that it has no stable way to print.

pub(crate) mod adding;
pub(crate) mod configuration;
pub(crate) mod features;
pub(crate) mod id;
pub(crate) mod lints;
pub(crate) mod manifest;
pub(crate) mod metadata;
pub(crate) mod package;
pub(crate) mod platforms;
mod rustflags;
pub(crate) mod selection;
pub(crate) mod unaided;
