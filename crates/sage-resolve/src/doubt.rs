//! Why a name that is not found may exist all the same.

use sage_ir::id::{DefId, hash_text, mix};
use sage_ir::tokens::SimplePath;
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Doubt {
    pub reason: Symbol,
    pub cause: Cause,
}

/// An unresolved import casts doubt on other names, and so on other imports. If those doubts counted like any other,
/// imports would excuse themselves and one another, and none would be reported.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Cause {
    /// A glob or a macro call would have brought in names, but for an unresolved import. This excuses no import.
    Unimported,
    /// The name is that of this unresolved import, which alone is reported.
    Import(ImportId),
    /// A macro that does not exist would have brought in names. This excuses no other macro.
    MissingMacro,
    /// Something that Sage could not see, or an error that is no import's.
    Other,
}

/// A hash of an import's module and path.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct ImportId(u64);

impl Doubt {
    pub fn new(reason: &str) -> Doubt {
        Doubt { reason: Symbol::new(reason), cause: Cause::Other }
    }

    /// The one that excuses more, or else the first.
    pub fn or(self, other: Doubt) -> Doubt {
        if other.cause > self.cause { other } else { self }
    }
}

impl Cause {
    /// For the names that a glob or a macro call would have given, had its path been resolved.
    pub fn of_dependents(self) -> Cause {
        if self >= Cause::MissingMacro { self } else { Cause::Unimported }
    }
}

impl ImportId {
    pub fn new(module: DefId, path: &SimplePath) -> ImportId {
        let names = path.segments.iter().filter(|name| **name != sage_syntax::sym::SELF);
        ImportId(names.fold(module.hash, |hash, name| mix(hash, hash_text(name.as_str()))))
    }
}
