//! Collections for a summary: of all a crate's modules, or of one module's file while the others stay as they are.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::Item;
use sage_syntax::Symbol;

use super::{Collector, Link, Place};
use crate::Db;
use crate::def::{DefKind, Namespace};
use crate::facts::{entry, scope};
use crate::items::{loaded_file, loaded_path, loader_holding};
use crate::map::{Container, Declared, DefMap, Home, Scope};

/// A map, and how its files bear on one another.
pub(crate) struct Collection<'db> {
    pub map: DefMap,
    pub lookups: FxHashSet<NameLookup>,
    /// The macros, modules and `extern crate` items.
    pub outward: Vec<(DefId, Item<'db>)>,
    /// The file modules whose macros stay in scope after them.
    pub macro_use_files: Vec<DefId>,
}

/// A name that was looked up on the way to a macro.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(crate) struct NameLookup {
    /// The module of the call.
    pub from: DefId,
    /// None where a table stood for many modules.
    pub scope: Option<DefId>,
    pub name: Symbol,
}

/// What a collector notes beside its map, where that is for a summary.
#[derive(Default)]
pub(crate) struct Notes<'db> {
    pub is_one_file: bool,
    pub lookups: Lookups,
    pub outward: Vec<(DefId, Item<'db>)>,
    pub macro_use_files: Vec<DefId>,
}

#[derive(Default)]
pub(crate) struct Lookups {
    pub from: Cell<Option<DefId>>,
    all: RefCell<FxHashSet<NameLookup>>,
}

impl Lookups {
    pub fn note(&self, scope: Option<DefId>, name: Symbol) {
        self.all.borrow_mut().extend(self.from.get().map(|from| NameLookup { from, scope, name }));
    }
}

pub(crate) fn collect_whole_crate(db: &dyn Db, krate: CrateId) -> Collection<'_> {
    let mut collector = Collector::new(db, DefId::root(krate), Home::Crate, None);
    collector.notes = Some(Notes::default());
    collector.crate_root();
    collector.finish_with_notes()
}

/// It reads no file of a module below this one, and takes what those give from the crate's summary.
pub(crate) fn collect_module_file(db: &dyn Db, module: DefId) -> Option<Collection<'_>> {
    let mut collector = Collector::new(db, module, Home::Crate, entry(db, module).macro_scope);
    collector.notes = Some(Notes { is_one_file: true, ..Notes::default() });
    if module.is_root() {
        collector.crate_root();
        return Some(collector.finish_with_notes());
    }
    collector.map.scopes.insert(module, Scope::default());
    let place = Place::new(db, module, module, Container::File(module)).in_file(loaded_path(db, module)?);
    collector.items(&Place { flags: Default::default(), ..place }, loaded_file(db, module)?.items(db), Link::OUTER);
    Some(collector.finish_with_notes())
}

impl<'db> Collector<'db> {
    pub(super) fn is_one_file(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.is_one_file)
    }

    /// Gives the root the macros that other files export, as the crate's summary has them.
    pub(super) fn summarised_exports(&mut self, root: DefId) {
        for (name, declarations) in &scope(self.db, root).names {
            for declared in declarations {
                if let Declared::Def(Namespace::Macro, def, _) = declared
                    && loader_holding(self.db, *def).is_some_and(|loader| loader != root)
                {
                    self.bind(root, *name, declared.clone());
                }
            }
        }
    }

    /// Declares a `mod name;` as the crate's summary has it.
    pub(super) fn summarised_module(&mut self, place: &Place, def: DefId) {
        let (stored, info) = (entry(self.db, def), self.info(def).clone());
        self.update(def, |info| info.kind = stored.info.kind);
        self.update_extras(def, |extras| extras.clone_from(stored.extras()));
        let declared = match stored.info.kind {
            DefKind::Inactive => Declared::Inactive(def),
            _ => Declared::Def(Namespace::Type, def, info.visibility),
        };
        self.bind(place.scope, info.name, declared);
    }

    fn finish_with_notes(mut self) -> Collection<'db> {
        self.settle(true);
        let Notes { lookups, outward, macro_use_files, .. } = self.notes.take().unwrap_or_default();
        Collection { map: self.finish(), lookups: lookups.all.into_inner(), outward, macro_use_files }
    }
}
