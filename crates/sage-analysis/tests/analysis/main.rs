//! The public library, on small workspaces with the real std.

#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_macros,
    clippy::disallowed_types,
    reason = "tests set up files and run cargo"
)]

mod addresses;
mod affected;
mod batches;
mod borrows;
mod check;
mod clean_crates;
mod commands;
mod damaged;
mod definition;
mod diff;
mod editor;
mod edits;
mod errors;
mod expand;
mod fixture;
mod gated;
mod generated;
mod hover;
mod inactive;
mod lints;
mod map;
mod moved;
mod outline;
mod proc_macros;
mod reach;
mod references;
mod rename;
mod search;
mod session;
mod show;
mod since;
mod summaries;
mod targets;
mod types;
mod unused;
mod verdict;
