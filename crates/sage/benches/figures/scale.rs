//! How time and memory grow with the size of a workspace.

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::client::Client;
use crate::edits::{EDITS, time_command};
use crate::generated::{self, Shape};
use crate::measure::{output, print_heading, print_row, time_and_peak};

pub fn run(bench: &Bench) -> Result<()> {
    let columns =
        ["Index, ms", "MB", "First check, ms", "MB", "Comment", "Import", "Statement", "`sage def`", "Parsed"];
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
    let (index, index_peak) = time_and_peak(&mut sage(&["cache", "warm", "--workspace"]))?;
    let (check, check_peak) = time_and_peak(&mut sage(&["check", "--workspace"]))?;

    let mut client = Client::start(sage(&["lsp"]), &Value::Null)?;
    client.first_answer(&call)?;
    client.settle()?;
    let [comment, import, statement] = EDITS.map(|edit| edit.time_in(&mut client, &call));
    drop(client);

    let one_shot = time_command(&mut sage(&["def", &call.one_line_down().to_string()]), &call)?;
    let counts = String::from_utf8(sage(&["def", "--stats", &call.to_string()]).output()?.stderr)?;
    let parsed = counts.lines().find_map(|line| line.strip_suffix("parse_file")?.trim().parse().ok());
    Ok(vec![index, index_peak, check, check_peak, comment?, import?, statement?, one_shot, parsed.unwrap_or(f64::NAN)])
}

/// Std costs the same for every workspace, and would hide how the rest grows.
fn only_index_std(bench: &Bench) -> Result<()> {
    std::fs::remove_dir_all(bench.cache().join("index"))?;
    let root = bench.home.join("generated-tiny");
    generated::write(&root, Shape::OneCrate, 500)?;
    output(&mut bench.sage(&root, &["cache", "warm"])).map(drop)
}
