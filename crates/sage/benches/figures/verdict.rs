//! What `cargo check` and `sage check` say of the same code, and how long they take to say it.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::measure::timed;
use crate::{Bench, cargo_check};

pub struct Verdicts {
    pub cargo: Verdict,
    pub sage: Verdict,
}

pub struct Verdict {
    /// Of the whole process.
    pub milliseconds: f64,
    output: Output,
    errors: BTreeSet<Error>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Error {
    file: String,
    line: u64,
    /// Such as `E0308`, or the name of a denied lint. Syntax errors have none.
    code: Option<String>,
}

impl Verdicts {
    /// Runs cargo, then Sage. If cargo fails for another reason than the code, there is nothing to compare with.
    pub fn on(bench: &Bench, root: &Path) -> Result<Verdicts> {
        let cargo = Verdict::of(cargo_check(root))?;
        ensure!(
            cargo.output.status.success() || !cargo.errors.is_empty(),
            "`cargo check` failed in {}: {}",
            root.display(),
            String::from_utf8_lossy(&cargo.output.stderr)
        );
        Ok(Verdicts { cargo, sage: Verdict::of(bench.sage(root, &["check"]))? })
    }

    pub fn is_faulty(&self) -> bool {
        !self.cargo.output.status.success()
    }

    /// Sage passes what cargo passes. In faulty code it gives one of rustc's errors, on its line and with its code.
    /// "Could not check everything" agrees with neither.
    pub fn agree(&self) -> bool {
        if self.is_faulty() {
            self.sage.output.status.code() == Some(1) && !self.sage.errors.is_disjoint(&self.cargo.errors)
        } else {
            self.sage.output.status.success()
        }
    }

    pub fn difference(&self) -> String {
        format!("cargo ended with {}; Sage with {}", self.cargo.summary(), self.sage.summary())
    }
}

impl Verdict {
    fn of(mut check: Command) -> Result<Verdict> {
        check.args(["--message-format", "json"]);
        let (output, milliseconds) = timed(|| check.output().with_context(|| format!("cannot start {check:?}")))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let errors = messages(&printed, "compiler-message").filter_map(|line| Error::of(&line["message"])).collect();
        Ok(Verdict { milliseconds, output, errors })
    }

    fn summary(&self) -> String {
        let shown = |error: &Error| format!("{}:{} {}", error.file, error.line, error.code.as_deref().unwrap_or("-"));
        let first: Vec<String> = self.errors.iter().take(3).map(shown).collect();
        format!("{} and {} errors {first:?}", self.output.status, self.errors.len())
    }
}

impl Error {
    /// None for a warning, and for a message that has no place, such as "aborting due to 2 previous errors".
    fn of(diagnostic: &Value) -> Option<Error> {
        if diagnostic["level"] != "error" {
            return None;
        }
        let primary = diagnostic["spans"].as_array()?.iter().filter(|span| span["is_primary"] == true);
        let (file, line) = primary.filter_map(place_in_workspace).min()?;
        Some(Error { file: file.to_owned(), line, code: diagnostic["code"]["code"].as_str().map(str::to_owned) })
    }
}

/// The lines of cargo's JSON output that have this `reason`.
pub fn messages(printed: &str, reason: &str) -> impl Iterator<Item = Value> {
    printed.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()).filter(move |it| it["reason"] == reason)
}

/// A span inside a macro of std or of a dependency stands for the macro's call. The workspace's paths are relative.
fn place_in_workspace(span: &Value) -> Option<(&str, u64)> {
    let (file, call) = (span["file_name"].as_str()?, &span["expansion"]["span"]);
    let is_foreign = Path::new(file).has_root() || file.starts_with('<');
    if is_foreign && call.is_object() {
        return place_in_workspace(call);
    }
    Some((file, span["line_start"].as_u64()?))
}
