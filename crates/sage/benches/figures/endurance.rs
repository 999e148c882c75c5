//! One server through a long day of edits.

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::client::Client;
use crate::corpus::TOKIO;
use crate::edits::{Edit, answer_after};
use crate::measure::{Memory, highest_of, median_of, milliseconds, print_heading, print_row};

/// The number of edits at the end of each stretch.
const STRETCHES: [usize; 5] = [100, 1000, 2000, 5000, 10_000];

pub fn run(bench: &Bench) -> Result<()> {
    let (root, call) = (TOKIO.checkout(bench, TOKIO.name)?, TOKIO.call());
    let original = std::fs::read_to_string(root.join(&call.file))?;
    let start = || Client::start(bench.sage(&root, &["lsp"]), &Value::Null);
    // What indexing leaves behind would hide growth, so another server does that.
    let mut client = start()?;
    client.first_answer(&call)?;
    client.settle()?;
    client = start()?;
    client.first_answer(&call)?;
    print_heading(&["Edits in tokio", "Resident memory, MB", "Median answer, ms", "Slowest answer, ms"]);
    let mut edits =
        (1..).flat_map(|keys| [Edit::Comment, Edit::Import, Edit::Statement, Edit::Docs { keys }, Edit::Function]);
    let mut done = 0;
    for end in STRETCHES {
        let mut times = Vec::new();
        for edit in edits.by_ref().take(end - done) {
            let edited = edit.applied(&original, &call);
            times.push(milliseconds(|| answer_after(&mut client, &edited, &call.one_line_down()))?);
        }
        done = end;
        let slowest = highest_of(&times);
        print_row(&end.to_string(), &[client.memory(Memory::Resident), median_of(times), slowest]);
    }
    Ok(())
}
