//! A git repository that is edited, and what cargo says about it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde_json::Value;

use crate::Bench;
use crate::corpus::{Pinned, files_below, git};
use crate::measure::output;

/// The doctests of the others take too long.
const DOCTESTED: [&str; 2] = ["mini-redis", "serde_json"];

pub struct Project<'b> {
    pub bench: &'b Bench,
    pub name: String,
    pub root: PathBuf,
    /// Where samples are taken, relative to the root.
    pub sources: String,
    start: String,
}

pub struct Failures {
    errors: Vec<String>,
    doctests: Vec<String>,
}

impl<'b> Project<'b> {
    pub fn published(bench: &'b Bench, pinned: &Pinned) -> Result<Project<'b>> {
        let folder = format!("edited-{}", pinned.name);
        std::fs::remove_dir_all(bench.home.join(&folder)).ok();
        let root = pinned.checkout(bench, &folder)?;
        git(&root, &["init"])?;
        let sources = pinned.call.0.split('/').next().unwrap_or_default().to_owned();
        Project::at(bench, pinned.name.to_owned(), root, sources)
    }

    pub fn cloned(bench: &'b Bench, package: &Path) -> Result<Project<'b>> {
        let original = PathBuf::from(git(package, &["rev-parse", "--show-toplevel"])?);
        let name = original.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let root = bench.home.join(format!("edited-{name}"));
        std::fs::remove_dir_all(&root).ok();
        output(Command::new("git").args(["clone", "--shared"]).args([&original, &root]))?;
        Project::at(bench, name, root, git(package, &["rev-parse", "--show-prefix"])? + "src")
    }

    fn at(bench: &'b Bench, name: String, root: PathBuf, sources: String) -> Result<Project<'b>> {
        let mut project = Project { bench, name, root, sources, start: String::new() };
        project.commit("start")?;
        project.start = git(&project.root, &["rev-parse", "HEAD"])?;
        Ok(project)
    }

    pub fn commit(&self, message: &str) -> Result<()> {
        git(&self.root, &["add", "--all"])?;
        let words = ["-c", "user.name=bench", "-c", "user.email=", "commit", "--allow-empty", "-m", message];
        git(&self.root, &words).map(drop)
    }

    /// Keeps the commits in a branch, for `git bisect`, and goes back to the start.
    pub fn put_aside(&self, branch: &str) -> Result<()> {
        git(&self.root, &["branch", "--force", branch])?;
        git(&self.root, &["reset", "--hard", &self.start]).map(drop)
    }

    /// Relative to the root.
    pub fn source_files(&self) -> Vec<String> {
        self.files_in(&self.sources)
    }

    pub fn files_in(&self, folder: &str) -> Vec<String> {
        let files = files_below(&self.root.join(folder)).into_iter();
        let files = files.filter(|file| file.extension() == Some("rs".as_ref()));
        files.map(|file| format!("{folder}/{}", file.display())).collect()
    }

    /// One for each line that a command prints with `--json`.
    pub fn ask(&self, arguments: &[&str]) -> Vec<Value> {
        let printed = self.bench.sage(&self.root, arguments).arg("--json").output().map(|output| output.stdout);
        serde_json::Deserializer::from_slice(&printed.unwrap_or_default()).into_iter().flatten().collect()
    }

    /// None in inactive code.
    pub fn definition(&self, place: &str) -> Option<Value> {
        self.ask(&["def", place]).pop().filter(|answer| answer["reason"].is_null())?["targets"].get(0).cloned()
    }

    pub fn failures(&self) -> Result<Failures> {
        let check = ["check", "--workspace", "--all-targets", "--keep-going", "--message-format", "short"];
        let errors = self.cargo(&check, |line| line.contains(": error") || line.starts_with("error"))?;
        let mut doctests = Vec::new();
        if DOCTESTED.contains(&self.name.as_str()) {
            doctests = self.cargo(&["test", "--doc"], |line| line.starts_with("test ") && line.ends_with("FAILED"))?;
        }
        Ok(Failures { errors, doctests })
    }

    fn cargo(&self, arguments: &[&str], is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let mut cargo = Command::new("cargo");
        cargo.args(arguments).env("CARGO_TARGET_DIR", self.bench.home.join("edited-target"));
        let output = cargo.current_dir(&self.root).output()?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok(printed.lines().filter(|line| is_wanted(line)).map(From::from).collect())
    }
}

impl Failures {
    /// How many more errors, and how many more failing doctests. Places and names change, so they are only counted.
    pub fn new_since(&self, before: &Failures) -> [usize; 2] {
        [(&self.errors, &before.errors), (&self.doctests, &before.doctests)].map(|(after, before)| {
            let more = after.len().saturating_sub(before.len());
            after.iter().filter(|line| more > 0 && !before.contains(line)).for_each(|line| eprintln!("{line}"));
            more
        })
    }
}
