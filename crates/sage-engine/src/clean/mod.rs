//! Lets a check pass over the crates in which an earlier check found nothing, without opening them.
//!
//! Opening a crate takes eight files of the cache, which in a workspace of hundreds is most of a check's time. So one
//! [table](table) lists, for each clean crate, all that its summary and its graphs rest on. A crate whose premises all hold
//! is still clean. The table may be many edits old: it is written again only once several crates have had to be opened.

mod table;

use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use sage_index::{Key, Store};
use sage_ir::id::CrateId;
use sage_resolve::Database;
use sage_resolve::fact::{from_bytes, to_bytes};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::table::{Entry, Premise, PremiseId, Table, TableWriter};
use crate::results::Purpose;
use crate::stores::{LiveCrate, Stores};
use crate::subject::Subject;

/// Opening fewer takes about as long as writing the table.
const CRATES_WORTH_A_TABLE: usize = 8;

/// The stored table for one selection of crates, and what has been found to hold of it.
pub struct CleanCrates<'a> {
    stores: &'a Stores,
    key: Key,
    table: Table,
    entry_holds: FxHashMap<CrateId, OnceLock<bool>>,
    premise_holds: Vec<OnceLock<bool>>,
}

impl<'a> CleanCrates<'a> {
    /// None if the crates are too few to gain from a table, and where nothing may be stored.
    pub fn load(stores: &'a Stores, db: &Database, crates: &[CrateId]) -> Option<CleanCrates<'a>> {
        if crates.len() < CRATES_WORTH_A_TABLE || stores.is_twin || db.has_assumption() {
            return None;
        }
        let key = stores.store.hasher("clean crates").with(&(stores.workspace.root().as_os_str(), crates)).finish();
        // The table has paths and hashes of variables, so it lies outside `index/`. A random number in both places ties
        // it to the `index/` whose results it stands for.
        let stored = |tie: u64| private(stores).blob::<(u64, Table)>(key).filter(|(own, _)| *own == tie);
        let (_, table) = stores.store.blob(key).and_then(stored).unwrap_or_default();
        let entry_holds = table.entries.keys().map(|krate| (*krate, OnceLock::new())).collect();
        let premise_holds = vec![OnceLock::new(); table.premises.len()];
        Some(CleanCrates { stores, key, table, entry_holds, premise_holds })
    }

    /// What was kept about the crate, if it is still clean.
    pub fn find<T: DeserializeOwned>(&self, db: &Database, krate: CrateId) -> Option<T> {
        if self.is_clean(db, krate) { from_bytes(&self.table.entries[&krate].value) } else { None }
    }

    /// `newly_clean` are the crates that were opened and found clean, whose results have been kept. `value_of` must read a
    /// crate's stored results, and give none if one is missing.
    pub fn keep<T: Serialize>(self, db: &Database, newly_clean: &[CrateId], value_of: impl Fn(CrateId) -> Option<T>) {
        let stores = self.stores;
        if newly_clean.len() < CRATES_WORTH_A_TABLE || stores.files.has_overlays() {
            return;
        }
        let mut writer = TableWriter::default();
        for &krate in newly_clean {
            if let Some(live) = stores.live(db, krate)
                && let Some(value) = value_of(krate)
                && let Some(entry) = entry_of(&mut writer, live, to_bytes(&value))
            {
                writer.add(krate, entry);
            }
        }
        if writer.entry_count() < CRATES_WORTH_A_TABLE || !stores.are_healthy() {
            return;
        }
        let still_holds = |krate: &CrateId| self.entry_holds[krate].get() == Some(&true);
        writer.carry_over(self.table, still_holds);
        let tie: u64 = RandomState::new().hash_one(());
        private(stores).put_blob(self.key, &(tie, writer.finish()));
        stores.store.put_blob(self.key, &tie);
    }

    fn is_clean(&self, db: &Database, krate: CrateId) -> bool {
        let (Some(entry), Some(live)) = (self.table.entries.get(&krate), self.stores.live(db, krate)) else {
            return false;
        };
        *self.entry_holds[&krate].get_or_init(|| {
            entry.key == key_of(live)
                && entry.premises.iter().all(|premise| self.holds(live, *premise))
                && live.results().adopt(&entry.provenance)
        })
    }

    /// A premise about another crate's summary or impls holds if that crate is clean: all entries held at one time.
    fn holds(&self, live: LiveCrate<'_>, id: PremiseId) -> bool {
        *self.premise_holds[id.index()].get_or_init(|| match &self.table.premises[id.index()] {
            Premise::File(path, state) => self.stores.files.state(path, Some(*state)) == *state,
            Premise::Other(subject, state) => {
                subject.summarised_crate().is_some_and(|other| self.is_clean(live.db, other))
                    || subject.state(live) == *state
            }
        })
    }
}

/// None if the crate rests on something that no other process can find again.
fn entry_of(writer: &mut TableWriter, live: LiveCrate<'_>, value: Vec<u8>) -> Option<Entry> {
    // Other crates may come to read its impls, even if its own check has not.
    live.impl_summary()?;
    let mut subjects = live.summary_inputs()?;
    for purpose in [Purpose::Impls, Purpose::Check] {
        subjects.extend(live.graph_inputs(purpose)?);
    }
    // The crate's own summary and impls cannot change while the other subjects stay the same.
    subjects.retain(|(subject, _)| subject.summarised_crate() != Some(live.krate.id));
    if subjects.iter().any(|(subject, _)| subject.is_unrepeatable()) {
        return None;
    }
    // Files first: they change most often, and cost least to look at.
    subjects.sort_by_key(|(subject, _)| !matches!(subject, Subject::File(_)));
    let provenance = live.results().provenance()?;
    let premises = writer.ids_of(subjects.into_iter().map(|(subject, state)| Premise::of(live, subject, state)));
    Some(Entry { key: key_of(live), provenance, premises, value })
}

fn key_of(live: LiveCrate<'_>) -> Key {
    let place = (live.krate.folder.as_os_str(), live.krate.root_file.as_os_str());
    live.stores.store.hasher("clean crate").with(&(live.key(), place)).finish()
}

fn private(stores: &Stores) -> Store {
    stores.store.area("workspaces", "")
}
