//! Spans. What an item means does not depend on where it stands, so only a source-root item knows where that is.

use serde::{Deserialize, Serialize};

/// Bytes counted from the start of the immediate owner: an item, or an expansion inside one.
///
/// No edit outside that owner changes it.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RelativeSpan {
    pub start: u32,
    pub end: u32,
}

impl RelativeSpan {
    /// A position just after the last byte counts as inside, as a cursor there does.
    pub fn touches(self, offset: u32) -> bool {
        self.start <= offset && offset <= self.end
    }

    pub fn contains(self, offset: u32) -> bool {
        self.start <= offset && offset < self.end
    }

    pub fn width(self) -> u32 {
        self.end - self.start
    }
}
