//! Takes every `use` out of one file at a time, and compares what `check --fix` puts back.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;

use super::project::Project;
use crate::measure::median_of;
use crate::uses::{names_in, text};

const FILES: usize = 20;

/// What the names of one version of a file mean.
struct Meanings {
    /// Of the leaves of its active imports. A glob is none.
    imported: BTreeSet<String>,
    /// The names that those bind.
    bound: BTreeSet<String>,
    has_glob: bool,
}

/// The counts of files and of imports removed, brought back and wrong, and the median time.
pub fn restore(project: &Project<'_>) -> Result<Vec<f64>> {
    let (mut files, mut counts, mut times) = (project.source_files(), [0; 3], Vec::new());
    Rng::with_seed(1).shuffle(&mut files);
    for file in files {
        let (path, original) = (project.root.join(&file), std::fs::read_to_string(project.root.join(&file))?);
        // Nothing in a file tells what it exported.
        let exports = original.lines().map(str::trim).any(|line| line.starts_with("pub") && line.contains(" use "));
        if exports || times.len() == FILES {
            continue;
        }
        let before = Meanings::of(project, &file)?;
        if before.imported.is_empty() {
            continue;
        }
        let kept = original.lines().zip(import_lines(&original)).filter(|(_, is_import)| !is_import);
        std::fs::write(&path, kept.flat_map(|(line, _)| [line, "\n"]).collect::<String>())?;
        let mut fix = project.bench.sage(&project.root, &["check", "--fix", "--all-targets", &file]);
        let (start, is_mended) = (Instant::now(), fix.output()?.status.success());
        times.push(start.elapsed().as_secs_f64() * 1000.0);
        let after = Meanings::of(project, &file)?;
        let means = first_uses(project, &file, &after.bound)?;
        std::fs::write(&path, &original)?;
        let meant = first_uses(project, &file, &after.bound)?;

        // A file may compile without one, as with `use std::str` for what is a method of `str` too.
        let missing: Vec<_> = before.imported.difference(&after.imported).filter(|_| !is_mended).collect();
        let restored = before.imported.intersection(&after.imported).count();
        let changed = means.iter().filter(|(name, meaning)| meant.get(*name).is_some_and(|old| old != *meaning));
        let mut wrong = BTreeSet::from_iter(changed.map(|(_, meaning)| meaning));
        wrong.extend(after.imported.difference(&before.imported).filter(|_| !before.has_glob));
        if !missing.is_empty() || !wrong.is_empty() {
            eprintln!("{file}: missing {missing:?}, wrong {wrong:?}");
        }
        counts[0] += restored + missing.len();
        counts[1] += restored;
        counts[2] += wrong.len();
    }
    Ok([times.len()].into_iter().chain(counts).map(|count| count as f64).chain([median_of(times)]).collect())
}

impl Meanings {
    fn of(project: &Project<'_>, file: &str) -> Result<Meanings> {
        let source = std::fs::read_to_string(project.root.join(file))?;
        let (lines, is_import) = (Vec::from_iter(source.lines()), import_lines(&source));
        let has_glob = lines.iter().zip(&is_import).any(|(line, is_import)| *is_import && line.contains('*'));
        let mut meanings = Meanings { imported: BTreeSet::new(), bound: BTreeSet::new(), has_glob };
        for place in names_in(&project.root, file)?.into_iter().filter(|place| is_import[place.line - 1]) {
            let (word, rest) = split_word(&lines[place.line - 1][place.column - 1..]);
            let next = lines.get(place.line).filter(|_| rest == "::{").map_or("", |line| line.trim());
            let is_leaf = !rest.starts_with("::") || rest.starts_with("::{self") || next.starts_with("self");
            if is_leaf && let Some(meaning) = meaning_at(project, &place.to_string()) {
                meanings.imported.insert(meaning);
                meanings.bound.insert(word.to_owned());
            }
        }
        Ok(meanings)
    }
}

/// What each name means where the code first starts a path with it.
fn first_uses(project: &Project<'_>, file: &str, names: &BTreeSet<String>) -> Result<BTreeMap<String, String>> {
    let source = std::fs::read_to_string(project.root.join(file))?;
    let (lines, is_import, mut places) = (Vec::from_iter(source.lines()), import_lines(&source), BTreeMap::new());
    for place in names_in(&project.root, file)?.into_iter().filter(|place| !is_import[place.line - 1]) {
        let (before, rest) = lines[place.line - 1].split_at(place.column - 1);
        if names.contains(split_word(rest).0) && !before.ends_with("::") && !before.ends_with('.') {
            places.entry(split_word(rest).0.to_owned()).or_insert(place.to_string());
        }
    }
    Ok(places.into_iter().filter_map(|(name, place)| Some((name, meaning_at(project, &place)?))).collect())
}

/// A module of std stands for the one of core or alloc whose items it has.
fn meaning_at(project: &Project<'_>, place: &str) -> Option<String> {
    let definition = project.definition(place)?;
    let path = text(&definition["path"]);
    let in_std = ["core::", "alloc::"].iter().find_map(|krate| path.strip_prefix(krate));
    Some(in_std.map_or_else(|| path.to_owned(), |rest| format!("std::{rest}")))
}

/// For each line of formatted code, whether it is a part of a `use` or an attribute of one.
fn import_lines(source: &str) -> Vec<bool> {
    let (lines, mut is_inside) = (Vec::from_iter(source.lines().map(str::trim)), false);
    let mut marks = vec![false; lines.len()];
    for (at, line) in lines.iter().enumerate() {
        if line.strip_prefix("use ").is_some_and(is_tree) {
            is_inside = true;
            let attributes = lines[..at].iter().rev().take_while(|above| above.starts_with("#[")).count();
            marks[at - attributes..at].fill(true);
        }
        marks[at] = is_inside;
        is_inside &= !line.contains(';');
    }
    marks
}

/// It is not a line of prose in a string, nor one of a macro's rules.
fn is_tree(text: &str) -> bool {
    let rest = split_word(text).1;
    (rest.starts_with("::") || rest.starts_with('{') || rest == ";") && !text.contains('$')
}

fn split_word(code: &str) -> (&str, &str) {
    code.split_at(code.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(code.len()))
}
