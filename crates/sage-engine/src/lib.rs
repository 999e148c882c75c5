//! Internal to Sage: an open workspace, with its database, indexes, stored results, freshness and threads.
//!
//! This crate knows no question. It runs them, and keeps what they ask it to keep for as long as that holds.

mod ahead;
mod assumed;
mod clean;
mod engine;
mod files;
mod impls;
mod indexes;
mod interrupt;
mod progress;
mod provider;
mod results;
mod state;
mod stores;
mod subject;
mod summaries;
pub mod threads;
mod warm;
mod work;

pub use ahead::Stage;
pub use clean::CleanCrates;
pub use engine::{Engine, Setup, View};
pub use files::{Generation, Text};
pub use interrupt::Interrupt;
pub use progress::{Progress, ProgressListener};
pub use results::{Purpose, ResultKind, Results};
pub use stores::Stores;
pub use work::Work;

/// Why a question could not be run, in one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub String);

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
