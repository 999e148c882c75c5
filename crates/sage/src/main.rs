//! The `sage` program: thin fronts over [`sage_analysis`].

mod cli;
mod hook;
mod listing;
mod lsp;
mod mcp;
mod serving;
mod terminal;
mod test_command;
mod uri;

use std::process::ExitCode;

/// Analysis makes millions of small allocations, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::run()
}
