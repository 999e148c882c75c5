//! The changes to a crate's code since an earlier release, each of which can be undone alone.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use similar::{Algorithm, capture_diff_slices, group_diff_ops};

use crate::cargo_check;
use crate::measure::output;
use crate::verdict::messages;

/// The unchanged lines on each side of a hunk. Changes that are at most twice as far apart make one hunk.
const CONTEXT: usize = 2;

pub struct Hunk {
    /// Relative to the crate's root.
    pub file: String,
    /// In the present file, counting from 0.
    pub lines: Range<usize>,
    /// What stood in their place.
    earlier: Vec<String>,
}

impl Hunk {
    pub fn undone(&self, text: &str) -> String {
        let mut lines: Vec<&str> = text.split('\n').collect();
        lines.splice(self.lines.clone(), self.earlier.iter().map(String::as_str));
        lines.join("\n")
    }
}

/// Those that change more than comments, in the files that both releases have and that `cargo check` compiles.
pub fn since(earlier_root: &Path, root: &Path) -> Result<Vec<Hunk>> {
    let mut hunks = Vec::new();
    for file in compiled_files(root)?.iter().filter(|file| earlier_root.join(file).is_file()) {
        let present = std::fs::read_to_string(root.join(file))?;
        let earlier = std::fs::read_to_string(earlier_root.join(file))?;
        hunks.extend(in_file(file, &present, &earlier));
    }
    Ok(hunks)
}

fn in_file(file: &str, present: &str, earlier: &str) -> Vec<Hunk> {
    let (present, earlier): (Vec<&str>, Vec<&str>) = (present.split('\n').collect(), earlier.split('\n').collect());
    let mut hunks = Vec::new();
    // The diff leads back in time, so its "old" side is the present file.
    for group in group_diff_ops(capture_diff_slices(Algorithm::Patience, &present, &earlier), CONTEXT) {
        let (first, last) = (group[0], group[group.len() - 1]);
        let lines = first.old_range().start..last.old_range().end;
        let replaced = &earlier[first.new_range().start..last.new_range().end];
        if code_in(&present[lines.clone()]) != code_in(replaced) {
            let earlier = replaced.iter().copied().map(str::to_owned).collect();
            hunks.push(Hunk { file: file.to_owned(), lines, earlier });
        }
    }
    hunks
}

fn code_in<'t>(lines: &[&'t str]) -> Vec<&'t str> {
    lines.iter().copied().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")).collect()
}

/// The Rust files of the package's library and programs, by rustc's own lists.
fn compiled_files(root: &Path) -> Result<BTreeSet<String>> {
    let printed = output(cargo_check(root).args(["--message-format", "json"]))?;
    let (manifest, mut files) = (root.join("Cargo.toml"), BTreeSet::new());
    for artifact in messages(&printed, "compiler-artifact") {
        if artifact["manifest_path"].as_str().map(Path::new) != Some(manifest.as_path()) {
            continue;
        }
        let outputs = artifact["filenames"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
        // A build script is compiled in full, and so has no `.rmeta`.
        for metadata in outputs.filter(|name| name.ends_with(".rmeta")) {
            files.extend(sources_of(Path::new(metadata))?);
        }
    }
    Ok(files)
}

/// Beside `libNAME.rmeta` rustc writes the makefile `NAME.d`, which has a line `PATH:` for each file that it read.
fn sources_of(metadata: &Path) -> Result<Vec<String>> {
    let name = metadata.file_stem().and_then(|stem| stem.to_str()?.strip_prefix("lib"));
    let list = metadata.with_file_name(format!("{}.d", name.context("metadata is named `libNAME.rmeta`")?));
    let rules = std::fs::read_to_string(&list).with_context(|| format!("cannot read {}", list.display()))?;
    let paths = rules.lines().filter_map(|line| line.strip_suffix(':'));
    // What a build script has generated has an absolute path.
    Ok(paths.filter(|path| path.ends_with(".rs") && Path::new(path).is_relative()).map(str::to_owned).collect())
}
