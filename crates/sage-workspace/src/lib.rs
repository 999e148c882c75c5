//! Internal to Sage: cargo, the toolchain, files on disk and the proc-macro process.
//!
//! [`Workspace::load`] gives the crate graph, and [`DiskHost`] answers the lower layers' questions about the world.
//! This crate does not know what code means.

mod build;
mod cargo;
mod doctor;
mod environment;
mod format;
mod host;
mod inputs;
mod load;
mod locate;
mod macros;
mod options;
mod packed;
mod process;
mod snapshot;
mod std_sources;
mod toolchain;
mod units;
mod watch;
mod workspace;

pub use doctor::Finding;
pub use host::{DiskHost, FILE_SIZE_LIMIT, read_source};
pub use inputs::stamp_of;
pub use locate::{canonical, find_manifest};
pub use options::{Options, Progress};
pub use process::stop_helpers;
pub use toolchain::Toolchain;
pub use watch::Watcher;
pub use workspace::{LoadError, Workspace};

/// Names the code that writes graphs and build records. It is not all of Sage, so these outlive most upgrades.
const BUILD: &str = env!("SAGE_WORKSPACE_BUILD");
