//! Spans. What an item means does not depend on where it stands, so only a source-root item knows where that is.

use serde::{Deserialize, Serialize};

use crate::source::{Expansion, SourceFile};

/// Bytes of one source. Any edit above it changes it, so it is read only to find a position and to show one.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub struct AbsoluteSpan<'db> {
    pub source: ParseSource<'db>,
    pub start: u32,
    pub end: u32,
}

impl<'db> AbsoluteSpan<'db> {
    /// One step of composition: the place of something whose immediate owner stands here.
    // Implements relative_composition: one step, from an owner's place to that of what is in it.
    pub fn resolve(&self, relative: RelativeSpan) -> AbsoluteSpan<'db> {
        AbsoluteSpan { source: self.source, start: self.start + relative.start, end: self.start + relative.end }
    }
}

/// Text with coordinates of its own.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub enum ParseSource<'db> {
    File(SourceFile),
    Bang(Expansion<'db>),
    Derive(Expansion<'db>),
    Attribute(Expansion<'db>),
}

impl<'db> ParseSource<'db> {
    pub fn expansion(self) -> Option<Expansion<'db>> {
        match self {
            ParseSource::File(_) => None,
            ParseSource::Bang(expansion) | ParseSource::Derive(expansion) | ParseSource::Attribute(expansion) => {
                Some(expansion)
            }
        }
    }

    /// The empty span at the start, from which spans relative to the whole source count.
    pub fn start(self) -> AbsoluteSpan<'db> {
        AbsoluteSpan { source: self, start: 0, end: 0 }
    }
}

/// Bytes counted from the start of the immediate owner: an item, or an expansion inside one.
///
/// No edit outside that owner changes it.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RelativeSpan {
    pub start: u32,
    pub end: u32,
}

impl RelativeSpan {
    pub fn contains(self, offset: u32) -> bool {
        self.start <= offset && offset < self.end
    }

    pub fn width(self) -> u32 {
        self.end - self.start
    }
}

impl From<std::ops::Range<u32>> for RelativeSpan {
    fn from(range: std::ops::Range<u32>) -> RelativeSpan {
        RelativeSpan { start: range.start, end: range.end }
    }
}
