//! The facts that one body asks for again and again. A query costs two hash look-ups and a lock; a hit here, one comparison.

use std::cell::Cell;

use sage_ir::id::DefId;
use sage_resolve::{Db, DefInfo, def_info};

use super::{Generics, Signature, generics, signature};

const SLOTS: usize = 32;

/// It must not outlive the query that made it, which has then recorded each dependency once.
pub(crate) struct Recent<'db> {
    db: &'db dyn Db,
    infos: Slots<'db, DefInfo>,
    generics: Slots<'db, Generics>,
    signatures: Slots<'db, Signature>,
}

struct Slots<'db, T>([Cell<Option<(DefId, &'db T)>>; SLOTS]);

impl<'db> Recent<'db> {
    pub fn new(db: &'db dyn Db) -> Recent<'db> {
        Recent { db, infos: Slots::new(), generics: Slots::new(), signatures: Slots::new() }
    }

    pub fn info(&self, def: DefId) -> &'db DefInfo {
        self.infos.get(def, || def_info(self.db, def))
    }

    pub fn generics(&self, def: DefId) -> &'db Generics {
        self.generics.get(def, || generics(self.db, def))
    }

    pub fn signature(&self, def: DefId) -> &'db Signature {
        self.signatures.get(def, || signature(self.db, def))
    }
}

impl<'db, T> Slots<'db, T> {
    fn new() -> Slots<'db, T> {
        Slots([const { Cell::new(None) }; SLOTS])
    }

    fn get(&self, def: DefId, query: impl FnOnce() -> &'db T) -> &'db T {
        let slot = &self.0[def.hash as usize % SLOTS];
        let value = slot.get().filter(|(held, _)| *held == def).map_or_else(query, |(_, value)| value);
        slot.set(Some((def, value)));
        value
    }
}
