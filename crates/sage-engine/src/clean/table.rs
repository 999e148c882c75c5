//! The stored table of clean crates. Many crates rest on the same things, so each premise stands in it once.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_index::Key;
use sage_ir::id::CrateId;
use sage_resolve::fact::Fingerprint;
use sage_workspace::Provenance;
use serde::{Deserialize, Serialize};

use crate::files::FileState;
use crate::stores::LiveCrate;
use crate::subject::{Subject, absolute};

/// All of its entries held when it was written.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Table {
    pub premises: Vec<Premise>,
    pub entries: FxHashMap<CrateId, Entry>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// Of the crate's place and configuration.
    pub key: Key,
    pub provenance: Provenance,
    pub premises: Vec<PremiseId>,
    #[serde(with = "serde_bytes")]
    pub value: Vec<u8>,
}

/// A position in [`Table::premises`].
#[derive(Copy, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct PremiseId(u32);

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Premise {
    /// It fails if only the stamp differs too, so that the file is not read by every later check.
    File(PathBuf, FileState),
    Other(Subject, Fingerprint),
}

#[derive(Default)]
pub(super) struct TableWriter {
    table: Table,
    /// By a hash of the premise.
    ids: FxHashMap<u64, PremiseId>,
}

impl PremiseId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Premise {
    /// `state` is the subject's present one.
    pub fn of(live: LiveCrate<'_>, subject: Subject, state: Fingerprint) -> Premise {
        let Subject::File(stored) = &subject else { return Premise::Other(subject, state) };
        let path = absolute(live, stored);
        let state = live.stores.files.state(&path, None);
        Premise::File(path, state)
    }

    fn hash(&self) -> u64 {
        match self {
            Premise::File(path, state) => Fingerprint::of(&(path.as_os_str(), state)).0,
            Premise::Other(..) => Fingerprint::of(self).0,
        }
    }
}

impl TableWriter {
    pub fn entry_count(&self) -> usize {
        self.table.entries.len()
    }

    /// In the same order, and each once.
    pub fn ids_of(&mut self, premises: impl Iterator<Item = Premise>) -> Vec<PremiseId> {
        let mut seen = FxHashSet::default();
        premises.map(|premise| self.id_of(premise)).filter(|id| seen.insert(*id)).collect()
    }

    pub fn add(&mut self, krate: CrateId, entry: Entry) {
        self.table.entries.insert(krate, entry);
    }

    /// Adds the entries of an earlier table that still hold.
    pub fn carry_over(&mut self, earlier: Table, still_holds: impl Fn(&CrateId) -> bool) {
        let mut new_ids = vec![None; earlier.premises.len()];
        for (krate, mut entry) in earlier.entries.into_iter().filter(|(krate, _)| still_holds(krate)) {
            for id in &mut entry.premises {
                *id = *new_ids[id.index()].get_or_insert_with(|| self.id_of(earlier.premises[id.index()].clone()));
            }
            self.add(krate, entry);
        }
    }

    pub fn finish(self) -> Table {
        self.table
    }

    fn id_of(&mut self, premise: Premise) -> PremiseId {
        *self.ids.entry(premise.hash()).or_insert_with(|| {
            self.table.premises.push(premise);
            PremiseId(self.table.premises.len() as u32 - 1)
        })
    }
}
