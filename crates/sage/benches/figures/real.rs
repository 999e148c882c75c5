//! Real edits, half done: how soon Sage gives its verdict, and how often that is cargo's.
//!
//! Each edit undoes one hunk of the changes since an earlier release. Many hunks depend on others, so the code is then
//! faulty in the way that it was while its authors were making the change.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use crate::Bench;
use crate::corpus::{Pinned, RACED, published};
use crate::edits::restoring;
use crate::hunks::{self, Hunk};
use crate::measure::{lowest_tenth_of, median_of, output, print_heading, print_row};
use crate::verdict::Verdicts;

/// A name and a version for each of [`RACED`].
const EARLIER: [(&str, &str); RACED.len()] =
    [("mini-redis", "0.2.0"), ("ripgrep", "14.0.0"), ("serde_json", "1.0.100"), ("tokio", "1.40.0")];

pub fn run(bench: &Bench, only: &str, count: usize) -> Result<()> {
    // An earlier run has made the same edits, and its stored results would stand in for the work.
    let bench = bench.with_empty_cache("real")?;
    print_heading(&[
        "Crate",
        "Edits",
        "Faulty",
        "`sage check`, ms",
        "`cargo check`, ms",
        "Median ratio",
        "At the worst tenth",
        "Verdicts that are cargo's",
    ]);
    for pinned in RACED.iter().filter(|pinned| pinned.name.starts_with(only)) {
        print_row(pinned.name, &figures(&check_sample(&bench, pinned, count)?));
    }
    Ok(())
}

fn check_sample(bench: &Bench, pinned: &Pinned, count: usize) -> Result<Vec<Verdicts>> {
    let (name, earlier) = EARLIER.into_iter().find(|(name, _)| *name == pinned.name).context("no earlier release")?;
    let root = pinned.checkout(bench, name)?;
    // Finding the hunks runs `cargo check`, which makes it warm.
    let mut hunks = hunks::since(&published(bench, name, earlier)?, &root)?;
    ensure!(!hunks.is_empty(), "no code of {name} has changed since {earlier}");
    Rng::with_seed(1).shuffle(&mut hunks);
    output(&mut bench.sage(&root, &["check"]))?;
    hunks.iter().take(count).map(|hunk| check_without(bench, &root, hunk)).collect()
}

fn check_without(bench: &Bench, root: &Path, hunk: &Hunk) -> Result<Verdicts> {
    let path = root.join(&hunk.file);
    let verdicts = restoring(&path, |original| {
        std::fs::write(&path, hunk.undone(original))?;
        Verdicts::on(bench, root)
    })?;
    if !verdicts.agree() {
        eprintln!("without the hunk at {}:{}, {}", path.display(), hunk.lines.start + 1, verdicts.difference());
    }
    Ok(verdicts)
}

fn figures(edits: &[Verdicts]) -> [f64; 7] {
    let ratios: Vec<f64> = edits.iter().map(|edit| edit.cargo.milliseconds / edit.sage.milliseconds).collect();
    [
        edits.len() as f64,
        edits.iter().filter(|edit| edit.is_faulty()).count() as f64,
        median_of(edits.iter().map(|edit| edit.sage.milliseconds).collect()),
        median_of(edits.iter().map(|edit| edit.cargo.milliseconds).collect()),
        median_of(ratios.clone()),
        lowest_tenth_of(ratios),
        edits.iter().filter(|edit| edit.agree()).count() as f64,
    ]
}
