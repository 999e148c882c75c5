//! One server through a long day of edits.

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::client::Client;
use crate::corpus::TOKIO;
use crate::edits::{EDITS, answer_after};
use crate::measure::{Memory, print_heading, print_row};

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
    print_heading(&["Edits in tokio", "Resident memory, MB"]);
    for (count, edit) in (1..=10_000).zip(EDITS.iter().cycle()) {
        answer_after(&mut client, &edit.applied(&original, &call), &call.one_line_down())?;
        if [100, 1000, 10_000].contains(&count) {
            print_row(&count.to_string(), &[client.memory(Memory::Resident)]);
        }
    }
    Ok(())
}
