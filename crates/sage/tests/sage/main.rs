//! The `sage` program, as real processes.

mod check;
mod cli;
#[path = "../../../sage-analysis/tests/analysis/fixture.rs"]
mod fixture;
mod lsp;
mod mcp;
mod process;
mod references;
