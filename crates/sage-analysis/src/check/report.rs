//! Errors, as answers give them.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use crate::location::{Generated, Location, lossy};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// By file and position.
    pub diagnostics: Vec<Diagnostic>,
    /// The functions, consts and statics that were checked.
    pub bodies: usize,
    /// Those of them in which Sage could not tell something, so that an error may have gone unseen.
    pub unchecked_bodies: usize,
    /// How many errors were left out because a revision had them too.
    pub earlier_errors: usize,
    /// Why the check cannot pass even without errors, such as that cargo could not load the workspace.
    pub gaps: Vec<String>,
}

/// An error. It displays as a line of cargo's `short` format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// rustc's, such as `E0308`. Errors of syntax and of macros have none.
    pub code: Option<String>,
    pub message: String,
    /// What rustc would mark as primary, in text that somebody wrote.
    pub span: Span,
    /// Written under the span.
    pub label: Option<String>,
    pub suggestions: Vec<Suggestion>,
    /// The expansions that the faulty code came out of, innermost first.
    pub generated: Vec<Generated>,
    /// There where the faulty code is a macro's own, and not a copy of its input.
    pub generated_code: Option<GeneratedCode>,
    /// The first crate in which it was found.
    #[serde(skip)]
    pub target: CheckedTarget,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Span {
    #[serde(flatten)]
    pub start: Location,
    pub end_line: u32,
    /// Just after the last character.
    pub end_column: u32,
    /// The whole lines that it touches, without their line ends.
    #[serde(skip)]
    pub lines: Vec<String>,
}

/// An edit that may mend an error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    pub message: String,
    pub span: Span,
    pub replacement: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GeneratedCode {
    /// The lines of the macro's output that hold the error.
    pub text: String,
    /// The error's bytes in `text`.
    pub bytes: Range<u32>,
    /// The outermost call.
    pub call: Span,
}

/// One of cargo's targets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckedTarget {
    pub package: String,
    pub version: String,
    /// The package's.
    #[serde(serialize_with = "lossy")]
    pub folder: PathBuf,
    pub name: String,
    /// As cargo spells it: `lib`, `bin`, `test` and so on.
    pub kind: String,
    #[serde(serialize_with = "lossy")]
    pub root_file: PathBuf,
    pub edition: String,
}

impl Report {
    pub fn passed(&self) -> bool {
        self.diagnostics.is_empty() && self.gaps.is_empty()
    }

    /// One line: how many errors there are, and how far the check reached.
    pub fn summary(&self) -> String {
        let errors = match self.diagnostics.len() {
            0 => "no errors found".to_owned(),
            1 => "1 error".to_owned(),
            count => format!("{count} errors"),
        };
        let mut summary = format!("{errors} in {} {}", self.bodies, if self.bodies == 1 { "body" } else { "bodies" });
        if self.earlier_errors > 0 {
            summary += &format!(", beside {} that the revision had too", self.earlier_errors);
        }
        if self.unchecked_bodies > 0 {
            summary += &format!("; {} could not be fully checked", self.unchecked_bodies);
        }
        if !self.gaps.is_empty() {
            summary += &format!("; the check is incomplete: {}", self.gaps.join("; "));
        }
        summary
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: error", self.span.start)?;
        self.code.iter().try_for_each(|code| write!(formatter, "[{code}]"))?;
        write!(formatter, ": {}", self.message.replace('\n', " "))?;
        self.label.iter().try_for_each(|label| write!(formatter, ": {label}"))
    }
}
