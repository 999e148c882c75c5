//! `sage lsp`.

mod client;
mod features;
mod freshness;
mod protocol;
