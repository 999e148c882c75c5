//! Goes through the items of one file in one crate.

use std::path::Path;

use rustc_hash::FxHashMap;
use sage_check::{code_key, findings, with_members};
use sage_ir::graph::Crate;
use sage_ir::id::DefId;
use sage_resolve::{Db, file_defs};
use serde::{Deserialize, Serialize};

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Tally {
    pub bodies: u32,
    /// The bodies in which an error may have gone unseen.
    pub partial: u32,
}

/// The items that are known to have no error, by [`code_key`].
pub(super) type CleanItems = FxHashMap<u64, Tally>;

#[derive(Clone, Default)]
pub(super) struct FileResult {
    pub tally: Tally,
    /// Whether the lexer found errors. The items are then not looked at.
    pub is_malformed: bool,
    /// The items that have errors.
    pub faulty: Vec<DefId>,
    /// The items that ran into a limit.
    pub limited: Vec<DefId>,
    /// Noted only where earlier ones were given.
    pub clean: CleanItems,
    /// Whether the file must be gone through again next time, even if nothing has changed.
    pub is_unsettled: bool,
}

impl Tally {
    pub fn plus(self, other: Tally) -> Tally {
        Tally { bodies: self.bodies + other.bodies, partial: self.partial + other.partial }
    }
}

pub(super) fn check_file(db: &dyn Db, krate: &Crate, path: &Path, earlier: Option<&CleanItems>) -> FileResult {
    let file = db.file(path);
    if !file.parsed(db, krate.edition).errors(db).is_empty() {
        return FileResult { is_malformed: true, is_unsettled: true, ..FileResult::default() };
    }
    let mut result = FileResult::default();
    for def in with_members(db, &file_defs(db, krate.id, file)) {
        let key = earlier.map(|_| code_key(db, def));
        let known = earlier.zip(key).and_then(|(earlier, key)| Some((*earlier.get(&key)?, true)));
        let (tally, is_settled) = known.unwrap_or_else(|| check_with_blocks(db, def, &mut result));
        result.tally = result.tally.plus(tally);
        result.is_unsettled |= !is_settled;
        result.clean.extend(key.filter(|_| is_settled).map(|key| (key, tally)));
    }
    result
}

/// Also says whether the outcome is clean, and certain to stay so while the code does.
fn check_with_blocks(db: &dyn Db, def: DefId, result: &mut FileResult) -> (Tally, bool) {
    let (mut tally, mut is_settled, mut pending) = (Tally::default(), true, vec![def]);
    while let Some(def) = pending.pop() {
        let found = findings(db, def);
        tally =
            tally.plus(Tally { bodies: found.has_body.into(), partial: (found.has_body && found.is_partial).into() });
        is_settled &= found.diagnostics.is_empty() && !found.is_volatile && found.limit.is_none();
        result.faulty.extend((!found.diagnostics.is_empty()).then_some(def));
        result.limited.extend(found.limit.is_some().then_some(def));
        pending.extend(with_members(db, &found.inner));
    }
    (tally, is_settled)
}
