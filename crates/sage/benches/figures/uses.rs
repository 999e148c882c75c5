//! Whether `sage refs` leads back to where `sage def` was asked, and whether renamed code still compiles.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::corpus::{Place, RACED, places_near};
use crate::measure::{print_heading, print_row};

const NAMES: usize = 200;
const RENAMES: usize = 30;
/// Digits suit a name of any case.
const SUFFIX: &str = "77";

pub fn run(bench: &Bench, only: &str) -> Result<()> {
    print_heading(&["Crate", "Listed", "Uncertain", "Missed", "Renamed", "Refused", "Errors before", "Errors after"]);
    for pinned in RACED.iter().filter(|pinned| pinned.name.starts_with(only)) {
        let folder = format!("renamed-{}", pinned.name);
        // Renamed modules leave files behind.
        std::fs::remove_dir_all(bench.home.join(&folder)).ok();
        let (root, call) = (pinned.checkout(bench, &folder)?, pinned.call());
        let (listed, before) = (round_trips(bench, &root, &call)?, errors(bench, &root)?);
        let (renames, after) = (rename(bench, &root, &call)?, errors(bench, &root)?);
        after.iter().filter(|error| !before.contains(error)).for_each(|error| eprintln!("{error}"));
        let counts = listed.into_iter().chain(renames).chain([before.len(), after.len()]);
        print_row(pinned.name, &counts.map(|count| count as f64).collect::<Vec<_>>());
    }
    Ok(())
}

fn round_trips(bench: &Bench, root: &Path, near: &Place) -> Result<[usize; 3]> {
    let (names, mut counts) = (names(root, near)?, [0; 3]);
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

/// One on top of the other, so that one run of cargo judges them all. Refusals are printed, and do not count.
fn rename(bench: &Bench, root: &Path, near: &Place) -> Result<[usize; 2]> {
    let (mut renamed, mut refused) = (0, 0);
    for nth in (0..NAMES * 5).rev() {
        let site = scattered(&names(root, near)?, nth).clone();
        let Some(definition) = definition(bench, root, &site) else { continue };
        let name = text(&definition["name"]);
        if Path::new(text(&definition["file"])).is_absolute() || name.ends_with(SUFFIX) {
            continue;
        }
        let output =
            bench.sage(root, &["rename", "--write", &site.to_string(), &format!("{name}{SUFFIX}")]).output()?;
        if output.status.success() {
            renamed += 1;
        } else {
            eprintln!("{site}: {}", String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default());
            refused += 1;
        }
        if renamed == RENAMES {
            break;
        }
    }
    Ok([renamed, refused])
}

fn errors(bench: &Bench, root: &Path) -> Result<Vec<String>> {
    let mut cargo = Command::new("cargo");
    cargo.args(["check", "--all-targets", "--keep-going", "--message-format", "short"]);
    let output = cargo.env("CARGO_TARGET_DIR", bench.home.join("renamed-target")).current_dir(root).output()?;
    Ok(String::from_utf8_lossy(&output.stderr)
        .lines()
        .filter(|line| line.contains(": error"))
        .map(From::from)
        .collect())
}

/// Every word but the keywords that Sage may take for a module or a type.
fn names(root: &Path, near: &Place) -> Result<Vec<Place>> {
    let is_letter = |character: char| character.is_ascii_alphanumeric() || character == '_';
    places_near(root, near, |before, rest| {
        let word = rest.split(|character| !is_letter(character)).next().unwrap_or_default();
        !before.ends_with(is_letter)
            && !before.ends_with('\'')
            && !["", "self", "Self", "super", "crate", "use"].contains(&word)
    })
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

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
