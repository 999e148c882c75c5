//! How time and memory grow with the size of a workspace.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::client::Client;
use crate::edits::{EDITS, restoring, time_command};
use crate::generated::{self, SIGNATURE_FILE, Shape, signature_text};
use crate::measure::{median_of, milliseconds, output, print_heading, print_row, time_and_peak};

/// One for each round, so that no stored result can stand in for the work. The first two rounds are not counted.
const PARAMETER_TYPES: [&str; 7] = ["u8", "u16", "u32", "i8", "i16", "i32", "i64"];

pub fn run(bench: &Bench) -> Result<()> {
    let columns = [
        "First check, ms",
        "MB",
        "`sage check` after a signature edit",
        "Comment",
        "Import",
        "Statement",
        "`sage def`",
    ];
    for (shape, name) in [(Shape::OneCrate, "one crate"), (Shape::ManyCrates, "many crates")] {
        print_heading(&[&[&*format!("Lines in {name}")], &columns[..]].concat());
        for lines in [10_000, 100_000, 1_000_000] {
            print_row(&lines.to_string(), &figures(bench, shape, lines)?);
        }
    }
    Ok(())
}

fn figures(bench: &Bench, shape: Shape, lines: usize) -> Result<Vec<f64>> {
    let root = bench.home.join(format!("generated-{}-{lines}", shape as u8));
    let call = generated::write(&root, shape, lines)?;
    let sage = |arguments: &[&str]| bench.sage(&root, arguments);
    output(&mut sage(&["outline", &call.file]))?;
    only_index_std(bench)?;
    let (check, check_peak) = time_and_peak(&mut sage(&["check", "--workspace"]))?;
    let signature = time_signature_edit(bench, &root)?;

    let mut client = Client::start(sage(&["lsp"]), &Value::Null)?;
    client.first_answer(&call)?;
    client.settle()?;
    let [comment, import, statement] = EDITS.map(|edit| edit.time_in(&mut client, &call));
    drop(client);

    let one_shot = time_command(&mut sage(&["def", &call.one_line_down().to_string()]), &call)?;
    Ok(vec![check, check_peak, signature, comment?, import?, statement?, one_shot])
}

/// The median time of a whole check, after the parameter of a function with ten users is given another type.
fn time_signature_edit(bench: &Bench, root: &Path) -> Result<f64> {
    let path = root.join(SIGNATURE_FILE);
    restoring(&path, |_| {
        let mut times = Vec::new();
        for parameter_type in PARAMETER_TYPES {
            std::fs::write(&path, signature_text(parameter_type))?;
            times.push(milliseconds(|| output(&mut bench.sage(root, &["check", "--workspace"])))?);
        }
        Ok(median_of(times.split_off(2)))
    })
}

/// Std costs the same for every workspace, and would hide how the rest grows.
fn only_index_std(bench: &Bench) -> Result<()> {
    std::fs::remove_dir_all(bench.cache.join("index"))?;
    let root = bench.home.join("generated-tiny");
    generated::write(&root, Shape::OneCrate, 500)?;
    output(&mut bench.sage(&root, &["cache", "warm"])).map(drop)
}
