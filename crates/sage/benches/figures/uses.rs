//! Whether `sage refs` leads back to where `sage def` was asked.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::corpus::{Place, RACED, places_in, places_near};
use crate::measure::{print_heading, print_row};

const NAMES: usize = 200;

pub fn run(bench: &Bench, only: &str) -> Result<()> {
    print_heading(&["Crate", "Listed", "Uncertain", "Missed"]);
    for pinned in RACED.iter().filter(|pinned| pinned.name.starts_with(only)) {
        let counts = round_trips(bench, &pinned.checkout(bench, pinned.name)?, &pinned.call())?;
        print_row(pinned.name, &counts.map(|count| count as f64));
    }
    Ok(())
}

fn round_trips(bench: &Bench, root: &Path, near: &Place) -> Result<[usize; 3]> {
    let (names, mut counts) = (places_near(root, near, starts_name)?, [0; 3]);
    let found =
        (0..).filter_map(|nth| Some((scattered(&names, nth), definition(bench, root, scattered(&names, nth))?)));
    for (site, definition) in found.take(NAMES) {
        let target = format!("{}:{}:{}", text(&definition["file"]), definition["line"], definition["column"]);
        let uses = answers(bench, root, "refs", &target);
        let is_site = |it: &Value| it["file"] == site.file && it["line"] == site.line && it["column"] == site.column;
        let has = |list: &str| uses.iter().flat_map(|it| it[list].as_array()).flatten().any(is_site);
        match (has("references") || has("declarations"), has("uncertain")) {
            (true, _) => counts[0] += 1,
            (_, true) => counts[1] += 1,
            _ => {
                eprintln!("the uses of {target} lack {site}");
                counts[2] += 1;
            }
        }
    }
    Ok(counts)
}

pub fn names_in(root: &Path, file: &str) -> Result<Vec<Place>> {
    places_in(root, file, starts_name)
}

/// Any word does, but the keywords that Sage may take for a module or a type.
fn starts_name(before: &str, rest: &str) -> bool {
    let is_letter = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let word = rest.split(|character| !is_letter(character)).next().unwrap_or_default();
    !before.ends_with(is_letter)
        && !before.ends_with('\'')
        && !["", "self", "Self", "super", "crate", "use"].contains(&word)
}

/// Steps of a large prime visit the whole list evenly.
fn scattered(places: &[Place], nth: usize) -> &Place {
    &places[nth * 104_729 % places.len()]
}

fn definition(bench: &Bench, root: &Path, site: &Place) -> Option<Value> {
    answers(bench, root, "def", &site.to_string()).into_iter().next()
}

fn answers(bench: &Bench, root: &Path, command: &str, target: &str) -> Vec<Value> {
    let printed = bench.sage(root, &[command, "--json", target]).output().map(|output| output.stdout);
    let answer: Value = serde_json::from_slice(&printed.unwrap_or_default()).unwrap_or_default();
    // An answer about inactive code has a reason too.
    answer["targets"].as_array().filter(|_| answer["reason"].is_null()).cloned().unwrap_or_default()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
