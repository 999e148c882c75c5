//! Sage and its peers doing the same work, one after the other.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::client::Client;
use crate::corpus::{Place, RACED, method_calls};
use crate::edits::{EDITS, time_command};
use crate::measure::{Memory, median, milliseconds, print_heading, print_row};
use crate::{Bench, cargo_check, chart};

pub const FIGURES: [&str; 9] = [
    "server start to first answer",
    "`sage def` after an edit",
    "server start with no index",
    "after a comment is added",
    "after an import is added",
    "after a statement is added",
    "300 first definitions",
    "peak memory, MB",
    "`sage check` after an edit",
];

const TOUR: usize = 300;

/// One for each of [`FIGURES`].
pub type Figures = [f64; FIGURES.len()];

/// What one running server shows.
pub struct Served {
    pub edits: [f64; 3],
    pub tour: f64,
    pub peak: f64,
    answered: usize,
}

pub fn run(bench: &Bench, only: &str, chart: Option<&Path>) -> Result<()> {
    let mut all = Vec::new();
    for pinned in RACED.iter().filter(|pinned| pinned.name.starts_with(only)) {
        let (root, call) = (pinned.checkout(bench, pinned.name)?, pinned.call());
        let ((theirs, they_answered), (ours, we_answered)) = (peers(bench, &root, &call)?, sage(bench, &root, &call)?);
        let ratios: Figures = std::array::from_fn(|index| theirs[index] / ours[index]);
        print_heading(&[&format!("{} {}, ms", pinned.name, pinned.version), "Sage", "Peer", "Ratio"]);
        for (index, name) in FIGURES.iter().enumerate() {
            print_row(name, &[ours[index], theirs[index], ratios[index]]);
        }
        println!("\nOf the {TOUR} definitions, Sage found {we_answered} and rust-analyzer {they_answered}.");
        all.push((pinned.name, ratios));
    }
    chart.map_or(Ok(()), |path| Ok(std::fs::write(path, chart::drawn(&all))?))
}

fn sage(bench: &Bench, root: &Path, call: &Place) -> Result<(Figures, usize)> {
    let start = || Client::start(bench.sage(root, &["lsp"]), &Value::Null);
    let restart = median(1, 3, || start()?.first_answer(call))?;
    // The first server of all also builds the proc macros and the indexes that the tour reaches.
    serve(&mut start()?, call)?;
    let Served { edits: [comment, import, statement], tour, peak, answered } = serve(&mut start()?, call)?;
    let one_shot = time_command(&mut bench.sage(root, &["def", &call.one_line_down().to_string()]), call)?;
    let check = time_command(&mut bench.sage(root, &["check"]), call)?;
    let no_index = median(0, 3, || {
        std::fs::remove_dir_all(bench.cache.join("index"))?;
        start()?.first_answer(call)
    })?;
    Ok(([restart, one_shot, no_index, comment, import, statement, tour, peak, check], answered))
}

/// rust-analyzer keeps nothing between runs, so its one start stands against all three of Sage's.
fn peers(bench: &Bench, root: &Path, call: &Place) -> Result<(Figures, usize)> {
    let check = time_command(&mut cargo_check(root), call)?;
    let start = |primes| start_peer(bench, root, primes);
    let Some(mut client) = start(false)? else {
        return Ok((std::array::from_fn(|index| if index + 1 == FIGURES.len() { check } else { f64::NAN }), 0));
    };
    let Served { edits: [comment, import, statement], tour, peak, answered } = serve(&mut client, call)?;
    drop(client);
    let restart = median(0, 3, || start(true)?.map_or(Ok(f64::NAN), |mut client| client.first_answer(call)))?;
    Ok(([restart, restart, restart, comment, import, statement, tour, peak, check], answered))
}

/// Priming its caches on all cores gives it the soonest first answer, and not priming them the least memory.
pub fn start_peer(bench: &Bench, root: &Path, primes: bool) -> Result<Option<Client>> {
    let options = json!({"checkOnSave": false, "cachePriming": {"enable": primes, "numThreads": "logical"}});
    bench.peer(root).map(|command| Client::start(command, &options)).transpose()
}

pub fn serve(client: &mut Client, call: &Place) -> Result<Served> {
    client.first_answer(call)?;
    client.settle()?;
    let [comment, import, statement] = EDITS.map(|edit| edit.time_in(client, call));
    let (stops, mut answered) = (method_calls(&client.root, call, TOUR)?, 0);
    let tour = milliseconds(|| {
        for stop in &stops {
            answered += usize::from(client.definition(stop)?.is_some());
        }
        Ok(())
    })?;
    Ok(Served { edits: [comment?, import?, statement?], tour, peak: client.memory(Memory::Peak), answered })
}
