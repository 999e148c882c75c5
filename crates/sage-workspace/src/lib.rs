//! Internal to Sage: cargo, the toolchain, files on disk and the proc-macro process.
//!
//! [`Workspace::load`] gives the crate graph, and [`DiskHost`] answers the lower layers' questions about the world.
//! This crate does not know what code means.

mod build;
mod cargo;
mod checked;
mod disk;
mod doctor;
mod environment;
mod faults;
pub mod files;
mod format;
mod git;
mod host;
mod inputs;
mod load;
mod locate;
mod macros;
mod options;
mod packed;
mod process;
mod progress;
pub mod readers;
mod second_opinion;
mod snapshot;
mod std_sources;
mod toolchain;
mod units;
mod variation;
mod watch;
mod workspace;

pub use crate::progress::Progress;
pub use build::{BuildFault, BuildFaultKind, CompilerError, is_generated};
pub use cargo::adding::NewDependency;
pub use doctor::Finding;
pub use git::{ChangedFile, Checkout, Earlier, GIT_VARIABLES, Mirror, Revision};
pub use host::{DiskHost, read_source};
pub use locate::{canonical, find_manifest, find_root, is_below, normalize};
pub use macros::{Provenance, Results};
pub use options::{Options, Settings, TargetFilter};
pub use process::{address_space, stop_helpers};
pub use snapshot::MemberGroup;
pub use toolchain::Toolchain;
pub use variation::{Variation, implied_features};
pub use watch::Watcher;
pub use workspace::{LoadError, Workspace};

/// Names the code that writes graphs and build records. It is not all of Sage, so these outlive most upgrades.
const BUILD: &str = env!("SAGE_WORKSPACE_BUILD");
