//! Items that a crate's summary has as inactive, collected one at a time in a database whose cfg turns them on.
//!
//! This spares a pass over the crate. It does not reach the files of inactive modules, nor add to the impl tables.

use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_syntax::{Edition, Symbol, lex};

use super::{Collector, Link, Place};
use crate::def::DefKind;
use crate::facts::{crate_cfg, stored};
use crate::items::item_in;
use crate::map::{Declared, DefEntry, DefMap, Home, Problem, Scope};
use crate::{Db, index, query};

query! {
    // Its macro's path may lead back to the item.
    on_cycle = DefMap::default();
    /// The item, and what its macros generate. Empty where it stays inactive.
    pub(crate) fn collect_assumed(db, def) -> DefMap {
        let entry = stored::<DefEntry>(db, index::ENTRIES, def).filter(|entry| is_turned_on(db, def, entry));
        entry.and_then(|entry| declared(db, def, &entry)).map(Collector::finish).unwrap_or_default()
    }
}

/// Puts what the items that are turned on declare before what the summary has, so that it hides their twins.
pub(crate) fn update_scope(db: &dyn Db, module: DefId, scope: &mut Scope) {
    for (name, all) in &mut scope.names {
        let inactive = all.iter().filter_map(|it| if let Declared::Inactive(def) = it { Some(*def) } else { None });
        let entries = inactive.filter_map(|def| Some((def, stored::<DefEntry>(db, index::ENTRIES, def)?)));
        let bindings = |(def, entry): (DefId, DefEntry)| {
            let found = declared(db, def, &entry).and_then(|mut it| it.map.scopes.get_mut(&module)?.names.remove(name));
            found.unwrap_or_else(|| [Declared::Doubtful(Symbol::new("it depends on the cfg"))].into())
        };
        let added: Vec<_> = entries.filter(|(def, entry)| is_turned_on(db, *def, entry)).flat_map(bindings).collect();
        all.insert_many(0, added);
    }
}

fn is_turned_on(db: &dyn Db, def: DefId, entry: &DefEntry) -> bool {
    let holds = |condition| crate_cfg(db, def.krate).holds(&lex(condition, Edition::E2021).tokens);
    entry.info.kind == DefKind::Inactive
        && entry.extras().problems.iter().any(|it| matches!(it, Problem::Inactive(condition) if holds(condition)))
}

/// No macro has been looked up yet, since that would read the scope that is being made. None for a module or a variant.
fn declared<'db>(db: &'db dyn Db, def: DefId, entry: &DefEntry) -> Option<Collector<'db>> {
    let ((container, key), module) = entry.item.zip(entry.info.parent)?;
    let item = item_in(db, container, key).filter(|item| item.outline(db).kind != ItemKind::Module)?;
    let mut collector = Collector::new(db, def, Home::Assumed(def), entry.macro_scope);
    collector.map.scopes.insert(module, Scope::default());
    let place = Place { flags: entry.info.flags, ..Place::new(db, module, module, container) };
    collector.item(&place, item, Link::OUTER);
    Some(collector)
}
