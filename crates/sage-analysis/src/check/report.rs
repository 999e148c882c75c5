//! Errors and warnings, as answers give them.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use sage_ir::graph::{Crate, TargetKind};
use sage_workspace::Workspace;
use serde::Serialize;

use crate::location::{Generated, Location, lossy};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The errors, denied lints included, by file and position.
    pub diagnostics: Vec<Diagnostic>,
    /// By file and position.
    pub warnings: Vec<Diagnostic>,
    /// The places at which an error may have gone unseen, by file and position.
    pub unchecked: Vec<Unchecked>,
    /// The functions, consts and statics that were checked.
    pub bodies: usize,
    /// Those of them in which Sage could not tell something, so that an error may have gone unseen.
    pub unchecked_bodies: usize,
    /// How many errors were left out because a revision had them too.
    pub earlier_errors: usize,
    /// What was not checked and has no place, such as that cargo could not load the workspace.
    pub gaps: Vec<String>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// All was checked, and has no error.
    Clean,
    Errors,
    /// No error was found, but something could not be checked.
    CouldNotTell,
}

/// Code that could not be checked. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unchecked {
    pub span: Span,
    pub why: String,
    /// Whether errors lead to such a thing, so that mending them may remove it.
    pub may_follow_from_error: bool,
}

/// An error or a warning. It displays as a line of cargo's `short` format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    pub level: Level,
    /// rustc's, such as `E0308`, or the name of a lint. Errors of syntax and of macros have none.
    pub code: Option<String>,
    pub message: String,
    /// What rustc would mark as primary, in text that somebody wrote.
    pub span: Span,
    /// Written under the span.
    pub label: Option<String>,
    /// Further places that it is just as much about, such as the other unused names of an import.
    pub more_spans: Vec<Span>,
    /// Other places that help to understand it.
    pub related: Vec<Label>,
    /// Written below the code.
    pub notes: Vec<String>,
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

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// Edits that may mend an error. They are made together or not at all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    pub message: String,
    pub span: Span,
    pub replacement: String,
    /// Those after the first, in the same file. Most suggestions have none.
    pub more_edits: Vec<SuggestedEdit>,
    pub applicability: Applicability,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SuggestedEdit {
    pub span: Span,
    pub replacement: String,
}

/// How far a suggestion can be trusted. The names are those of cargo's JSON.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Applicability {
    MachineApplicable,
    MaybeIncorrect,
    HasPlaceholders,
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
    /// As cargo spells it.
    pub package_id: String,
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
    pub fn verdict(&self) -> Verdict {
        if self.diagnostics.iter().any(|diagnostic| diagnostic.level == Level::Error) {
            Verdict::Errors
        } else if self.unchecked.is_empty() && self.gaps.is_empty() {
            Verdict::Clean
        } else {
            Verdict::CouldNotTell
        }
    }

    pub fn passed(&self) -> bool {
        self.verdict() == Verdict::Clean
    }

    /// All of [`Report::unchecked`], but that beside errors it leaves out what they may have caused.
    pub fn worth_listing(&self) -> Vec<&Unchecked> {
        let has_errors = self.verdict() == Verdict::Errors;
        self.unchecked.iter().filter(|it| !(has_errors && it.may_follow_from_error)).collect()
    }

    /// One line: how many errors and warnings there are, and how far the check reached.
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
        match self.warnings.len() {
            0 => {}
            1 => summary += "; 1 warning",
            count => summary += &format!("; {count} warnings"),
        }
        match self.worth_listing().len() {
            0 => {}
            1 => summary += "; 1 place could not be checked",
            count => summary += &format!("; {count} places could not be checked"),
        }
        if !self.gaps.is_empty() {
            summary += &format!("; the check is incomplete: {}", self.gaps.join("; "));
        }
        summary
    }
}

impl CheckedTarget {
    pub(super) fn of(workspace: &Workspace, krate: &Crate) -> CheckedTarget {
        let kind = match krate.kind {
            TargetKind::Library => "lib",
            TargetKind::ProcMacro => "proc-macro",
            TargetKind::Binary => "bin",
            TargetKind::Test => "test",
            TargetKind::Example => "example",
            TargetKind::Bench => "bench",
            TargetKind::BuildScript => "custom-build",
        };
        CheckedTarget {
            package_id: workspace.package_id(krate).to_owned(),
            package: krate.package.clone(),
            version: krate.version.clone(),
            folder: krate.folder.clone(),
            name: krate.target.clone(),
            kind: kind.to_owned(),
            root_file: krate.root_file.clone(),
            edition: krate.edition.year().to_owned(),
        }
    }
}

impl Suggestion {
    /// Each place with its replacement, in the order of the text.
    pub fn edits(&self) -> impl Iterator<Item = (&Span, &str)> {
        let more = self.more_edits.iter().map(|edit| (&edit.span, edit.replacement.as_str()));
        [(&self.span, self.replacement.as_str())].into_iter().chain(more)
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Level::Error => "error",
            Level::Warning => "warning",
        })
    }
}

impl fmt::Display for Unchecked {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: not checked: {}", self.span.start, self.why.replace('\n', " "))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.span.start, self.level)?;
        self.code.iter().try_for_each(|code| write!(formatter, "[{code}]"))?;
        write!(formatter, ": {}", self.message.replace('\n', " "))?;
        self.label.iter().try_for_each(|label| write!(formatter, ": {label}"))
    }
}
