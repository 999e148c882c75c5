//! The lists of an editable crate's impls, by keys that only the layer of types understands.

use std::sync::Arc;

use sage_index::{IndexFile, IndexWriter, Section};
use sage_ir::id::{CrateId, DefId, mix};
use serde::{Deserialize, Serialize};

use crate::fact::Fingerprint;
use crate::{Db, Input, Known, StoredHomes};

const LISTS: Section = Section("lists");
const SHARDS: Section = Section("shards");
/// The fingerprint of all lists, and whether they are complete.
const HEAD: Section = Section("head");

/// A new impl changes a few lists. The readers of the other lists in their shards are asked again, and no others.
const SHARD_COUNT: u64 = 64;

pub struct ImplSummary {
    file: Arc<IndexFile>,
    whole: Fingerprint,
    is_complete: bool,
}

/// A part of the lists that changes as one.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ImplShard(u8);

impl ImplShard {
    fn of(key: u64) -> ImplShard {
        ImplShard((key % SHARD_COUNT) as u8)
    }
}

impl ImplSummary {
    pub fn new(file: Arc<IndexFile>) -> Option<ImplSummary> {
        let (whole, is_complete) = file.get(HEAD, 0)?;
        Some(ImplSummary { file, whole, is_complete })
    }

    /// The lists are sorted by their keys.
    pub fn write(db: &dyn Db, lists: &[(u64, &[DefId])], is_complete: bool, writer: &mut IndexWriter) {
        let mut shards = [u64::from(is_complete); SHARD_COUNT as usize];
        for (key, impls) in lists {
            writer.put(LISTS, *key, &(impls, StoredHomes::of(db, impls.iter().copied())));
            let shard = &mut shards[ImplShard::of(*key).0 as usize];
            *shard = impls.iter().map(|def| def.hash).fold(mix(*shard, *key), mix);
        }
        shards.iter().zip(0..).for_each(|(shard, number)| writer.put(SHARDS, number, &Fingerprint(*shard)));
        writer.put(HEAD, 0, &(Fingerprint::of(&shards[..]), is_complete));
    }

    pub fn list(&self, db: &dyn Db, krate: CrateId, key: u64) -> Known<DefId> {
        Input::Impls(krate, ImplShard::of(key)).record(db);
        let (list, homes): (Vec<DefId>, StoredHomes) = self.file.get(LISTS, key).unwrap_or_default();
        homes.restore(db);
        Known { list, complete: self.is_complete }
    }

    pub(crate) fn shard_fingerprint(&self, shard: ImplShard) -> Option<Fingerprint> {
        self.file.get(SHARDS, shard.0.into())
    }
}

impl PartialEq for ImplSummary {
    fn eq(&self, other: &ImplSummary) -> bool {
        self.whole == other.whole
    }
}

impl Eq for ImplSummary {}
