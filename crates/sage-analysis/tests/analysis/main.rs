//! The public library, on small workspaces with the real std.

mod check;
mod definition;
mod editor;
mod errors;
mod expand;
mod fixture;
mod generated;
mod hover;
mod inactive;
mod outline;
mod reach;
mod references;
mod rename;
mod session;
mod show;
mod summaries;
mod targets;
mod types;
