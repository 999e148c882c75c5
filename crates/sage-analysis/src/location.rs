//! Places in files, as answers give them.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use sage_ir::host::MacroKind;
use sage_ir::span::AbsoluteSpan;
use sage_resolve::{FileRange, Step, def_info, written};
use serde::Serialize;

use crate::address::address_at;
use crate::context::Context;
use crate::lines::Lines;

/// The start of a stretch of text in a file. It displays as `file:line:column`, which is a valid target.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// Relative to [`crate::Options::folder`] where it lies below it, else absolute.
    #[serde(serialize_with = "lossy")]
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
    /// From 1, in Unicode characters. A byte order mark is not a column.
    pub column: u32,
    /// A target that names the same token after any edit outside its item, such as `shop::cart::Cart::total+57@3f9a2c`.
    /// Empty without [`crate::Options::addresses`].
    pub address: String,
    /// The whole stretch, in bytes of the file as it is stored.
    #[serde(skip)]
    pub bytes: Range<u32>,
}

/// One step in the chain of macro expansions that some code came out of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Generated {
    pub kind: ExpansionKind,
    /// The macro's name.
    #[serde(rename = "macro")]
    pub name: String,
    /// Where it is called.
    #[serde(flatten)]
    pub call: Location,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ExpansionKind {
    Bang,
    Derive,
    Attribute,
}

impl Context<'_> {
    /// The one place where a [`Location`] is made.
    pub(crate) fn location(&self, range: FileRange) -> Location {
        let (line, column) = Lines::of(self.db, range.file).line_and_column(range.start);
        let (file, address) = (self.shown(range.file.path(self.db)), self.addresses.then(|| address_at(*self, range)));
        Location { file, line, column, address: address.unwrap_or_default(), bytes: range.start..range.end }
    }

    /// Where the text of a span was written, and the expansions that it went through, innermost first.
    pub(crate) fn provenance(&self, span: AbsoluteSpan<'_>) -> Option<(Location, Vec<Generated>)> {
        let written = written(self.db, span)?;
        Some((self.location(written.range), written.generated.iter().map(|step| self.generated(step)).collect()))
    }

    fn generated(&self, step: &Step<'_>) -> Generated {
        let name = def_info(self.db, step.macro_def).name.to_string();
        Generated { kind: ExpansionKind::of(step.kind), name, call: self.location(step.call) }
    }
}

impl ExpansionKind {
    pub(crate) fn of(kind: MacroKind) -> ExpansionKind {
        match kind {
            MacroKind::Bang => ExpansionKind::Bang,
            MacroKind::Derive => ExpansionKind::Derive,
            MacroKind::Attribute => ExpansionKind::Attribute,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

/// The call as it is written: `name!`, `#[derive(Name)]` or `#[name]`.
impl fmt::Display for Generated {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            ExpansionKind::Bang => write!(formatter, "{}!", self.name),
            ExpansionKind::Derive => write!(formatter, "#[derive({})]", self.name),
            ExpansionKind::Attribute => write!(formatter, "#[{}]", self.name),
        }
    }
}

/// serde refuses a path that is not UTF-8, which would cost the whole answer.
pub(crate) fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub(crate) fn in_order(first: &Location, second: &Location) -> std::cmp::Ordering {
    (&first.file, first.bytes.start).cmp(&(&second.file, second.bytes.start))
}
