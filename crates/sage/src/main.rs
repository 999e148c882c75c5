//! The `sage` program: thin fronts over [`sage_analysis`].

mod cli;
mod lsp;
mod mcp;
mod serving;

use std::process::ExitCode;

/// Analysis makes millions of small allocations, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cli::run()
}
