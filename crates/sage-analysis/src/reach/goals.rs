//! What the tests should reach.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, crate_files, def_info, file_defs, locate, path_holding};
use sage_syntax::Symbol;

use super::links::{Node, standing_for};
use crate::context::Context;
use crate::names::entity::Entity;
use crate::names::file_items::with_inner;
use crate::uses::corpus::dependents;

#[derive(Default)]
pub(super) struct Goals {
    items: FxHashMap<PathBuf, FxHashSet<Goal>>,
    /// Names that have come or gone. They are reached where a use of one could not be resolved.
    pub names: FxHashSet<Symbol>,
    /// The types and traits that have lost an impl or a member, by name.
    pub types: FxHashSet<Symbol>,
    /// The crates whose own code holds a goal.
    pub homes: FxHashSet<CrateId>,
    /// Crates of which every test is selected, and why.
    pub widened: Vec<(FxHashSet<CrateId>, String)>,
}

/// By the hash of an item's id, which the variants of a crate share.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
enum Goal {
    Item(u64),
    /// Only its doctests.
    Examples(u64),
}

impl Goals {
    pub fn is_empty(&self) -> bool {
        self.homes.is_empty()
    }

    pub fn in_file(&self, krate: CrateId, path: &Path) -> impl Iterator<Item = Node> {
        self.items.get(path).into_iter().flatten().map(move |goal| match *goal {
            Goal::Item(hash) => Node::Item(DefId { krate, hash }),
            Goal::Examples(hash) => Node::Examples(DefId { krate, hash }),
        })
    }

    /// With all that is inside it, and in every crate that holds its text.
    pub fn add_everywhere(&mut self, context: Context<'_>, def: DefId) {
        let (db, def) = (context.db, standing_for(context.db, def));
        self.add_whole(db, def);
        let Some(place) = Entity::Def(def).place(db).filter(|_| db.graph()[def.krate].is_editable()) else { return };
        for krate in context.crates_near(place.file.path(db)) {
            let copies = locate(db, krate.id, place.file, place.start).into_iter().map(|copy| copy.def);
            copies
                .filter(|copy| def_info(db, *copy).name == def_info(db, def).name)
                .for_each(|it| self.add_whole(db, it));
        }
    }

    /// With all that is inside it.
    pub fn add_whole(&mut self, db: &dyn Db, def: DefId) {
        let mut roots = vec![def];
        if def_info(db, def).kind == DefKind::Module && db.graph()[def.krate].is_editable() {
            let is_inside =
                |module| std::iter::successors(Some(module), |it| def_info(db, *it).parent).any(|it| it == def);
            let files = crate_files(db, def.krate).iter().filter(|(_, module)| is_inside(*module));
            roots.extend(files.flat_map(|(path, _)| file_defs(db, def.krate, db.file(path))));
        }
        with_inner(db, roots, &mut FxHashSet::default()).into_iter().for_each(|inner| self.add(db, inner));
    }

    pub fn add(&mut self, db: &dyn Db, def: DefId) {
        if let Some(path) = path_holding(db, def_info(db, def).parent.filter(|_| is_variant(db, def)).unwrap_or(def)) {
            self.items.entry(path).or_default().insert(Goal::Item(def.hash));
        }
        self.homes.insert(def.krate);
    }

    pub fn add_examples(&mut self, path: &Path, def: DefId) {
        self.items.entry(path.to_owned()).or_default().insert(Goal::Examples(def.hash));
        self.homes.insert(def.krate);
    }

    /// To the crates that are picked, and all that depend on one.
    pub fn widen(&mut self, db: &dyn Db, is_picked: impl Fn(&Crate) -> bool, reason: String) {
        self.widened.push((dependents(db.graph(), is_picked), reason));
    }
}

fn is_variant(db: &dyn Db, def: DefId) -> bool {
    matches!(def_info(db, def).kind, DefKind::Variant(_))
}
