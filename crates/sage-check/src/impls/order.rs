//! Which of two items rustc meets first. That decides only at which of them a clash is reported.

use rustc_hash::FxHashMap;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info, members, scope_defs};

/// For many comparisons. It lists each scope once.
pub(crate) struct Order<'db> {
    db: &'db dyn Db,
    positions: FxHashMap<DefId, FxHashMap<DefId, usize>>,
}

impl<'db> Order<'db> {
    pub fn new(db: &'db dyn Db) -> Order<'db> {
        Order { db, positions: FxHashMap::default() }
    }

    /// What macros generate comes after all that is written.
    pub fn comes_before(&mut self, first: DefId, second: DefId) -> bool {
        let is_generated = |db, def| def_info(db, def).flags.intersects(DefFlags::GENERATED | DefFlags::DERIVED);
        let [first, second] = [first, second].map(|def| (is_generated(self.db, def), self.route(def), def));
        first < second
    }

    /// The position of each of its ancestors in the next, from the crate's root down.
    fn route(&mut self, mut def: DefId) -> Vec<Option<usize>> {
        let (db, mut route) = (self.db, Vec::new());
        while let Some(parent) = def_info(db, def).parent {
            let positions = self.positions.entry(parent).or_insert_with(|| match def_info(db, parent).kind {
                DefKind::Module | DefKind::Block => scope_defs(db, parent).into_iter().zip(0..).collect(),
                DefKind::Impl | DefKind::Trait | DefKind::Enum => {
                    members(db, parent).list.iter().map(|member| member.def).zip(0..).collect()
                }
                _ => FxHashMap::default(),
            });
            route.push(positions.get(&def).copied());
            def = parent;
        }
        route.reverse();
        route
    }
}
