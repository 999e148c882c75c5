//! `sage lsp`.

pub mod client;
mod features;
mod freshness;
mod protocol;
mod warnings;
