//! Where the definitions below module level are collected. An id does not say, so a stored one takes its home along.

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use sage_ir::id::{CrateId, DefId};
use serde::{Deserialize, Serialize};

use crate::Db;
use crate::map::Home;

/// The home of each definition that this database has collected, or has been told of.
///
/// This is outside salsa, and safely so: an id is a hash of its owner's, so the answer for one never changes, and nobody
/// can hold an id before it has been noted here.
#[derive(Default)]
pub struct Homes(pub(crate) DashMap<DefId, Home, FxBuildHasher>);

/// What another database needs to find some definitions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredHomes(Vec<(DefId, Home)>);

impl StoredHomes {
    pub fn of(db: &dyn Db, defs: impl IntoIterator<Item = DefId>) -> StoredHomes {
        let (mut homes, mut seen) = (Vec::new(), FxHashSet::default());
        for mut def in defs {
            while let Some(home) = db.homes().0.get(&def).map(|home| *home).filter(|_| seen.insert(def)) {
                homes.push((def, home));
                let (Home::Members(owner) | Home::Code(owner)) = home else { break };
                def = owner;
            }
        }
        StoredHomes(homes)
    }

    /// Of every id in a serialised value. Ids are written at full width, and other bytes match one only by chance.
    pub fn within(db: &dyn Db, bytes: &[u8]) -> StoredHomes {
        let database = db.as_database();
        let id_at = |start: usize| {
            let (krate, rest) = bytes[start..].split_first_chunk()?;
            let def =
                DefId { krate: CrateId(u32::from_le_bytes(*krate)), hash: u64::from_le_bytes(*rest.first_chunk()?) };
            database.is_changing_crate(def.krate).then_some(def)
        };
        StoredHomes::of(db, (0..bytes.len()).filter_map(id_at))
    }

    pub fn restore(&self, db: &dyn Db) {
        for (def, home) in &self.0 {
            db.homes().0.insert(*def, *home);
        }
    }
}
