//! The modules that are worth asking for a name.
//!
//! Going through all those of std and of the published dependencies takes ten times as long as the rest of a check. So
//! that is done once, and a table by name is stored.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_index::{IndexFile, IndexWriter, Section};
use sage_ir::id::{DefId, hash_text};
use sage_resolve::{Db, members, modules_below, nameable_crates, offered_traits, possible_names};
use sage_syntax::Symbol;
use serde::Serialize;

use crate::context::Context;

/// By a hash of the name, the numbers of the modules that may have it, in order.
const NAMES: Section = Section("names");
/// By its number, a module with its path.
const MODULES: Section = Section("modules");

/// A module with a path to it.
pub(super) type NamedModule = (DefId, Vec<Symbol>);

/// What a module is asked for.
#[derive(Copy, Clone, Serialize)]
pub(super) enum Sought {
    Item,
    /// A member of one of the traits that it has.
    TraitMember,
}

pub(super) struct Directory<'db> {
    context: Context<'db>,
    /// Where the paths start.
    scope: DefId,
    /// Each with its name there, and its modules once they have been listed.
    roots: Vec<(DefId, Symbol, OnceCell<Vec<NamedModule>>)>,
    /// By [`Sought`].
    tables: [OnceCell<Option<Arc<IndexFile>>>; 2],
}

impl<'db> Directory<'db> {
    pub fn new(context: Context<'db>, scope: DefId) -> Directory<'db> {
        let roots = nameable_crates(context.db, scope).into_iter().map(|(root, name)| (root, name, OnceCell::new()));
        Directory { context, scope, roots: roots.collect(), tables: Default::default() }
    }

    /// Those of the crates that `is_wanted` chooses by their roots: first the crate's own, then std's, then the others.
    pub fn modules(&self, is_wanted: impl Fn(DefId) -> bool) -> impl Iterator<Item = &NamedModule> {
        let roots = self.roots.iter().filter(move |(root, ..)| is_wanted(*root));
        roots.flat_map(|(root, name, modules)| {
            modules.get_or_init(|| modules_below(self.context.db, self.scope, *root, *name).collect())
        })
    }

    /// In the same order, those that may have the name.
    pub fn modules_with(&self, sought: Sought, name: Symbol) -> Vec<NamedModule> {
        let Some(table) = self.table(sought) else { return self.modules(|_| true).cloned().collect() };
        let numbers: Vec<u64> = table.get(NAMES, hash_text(name.as_str())).unwrap_or_default();
        let mut found: Vec<NamedModule> =
            self.modules(|root| self.context.db.can_change(root.krate)).cloned().collect();
        found.extend(numbers.into_iter().filter_map(|number| table.get(MODULES, number)));
        found.sort_by_cached_key(|(_, path)| self.roots.iter().position(|(_, name, _)| path.first() == Some(name)));
        found
    }

    fn table(&self, sought: Sought) -> Option<&Arc<IndexFile>> {
        let Context { db, database, stores, .. } = self.context;
        let is_fixed = |root: DefId| !db.can_change(root.krate);
        let open = || {
            let roots = self.roots.iter().filter(|(root, ..)| is_fixed(*root)).map(|(root, name, _)| (root, name));
            let write = |writer: &mut IndexWriter| write_table(db, sought, self.modules(is_fixed), writer);
            stores.table_of_dependencies(
                database,
                self.scope.krate,
                &("directory", sought, Vec::from_iter(roots)),
                write,
            )
        };
        self.tables[sought as usize].get_or_init(open).as_ref()
    }
}

fn write_table<'m>(
    db: &dyn Db,
    sought: Sought,
    modules: impl Iterator<Item = &'m NamedModule>,
    writer: &mut IndexWriter,
) {
    let mut holders = FxHashMap::<u64, Vec<u64>>::default();
    for (number, named @ (module, _)) in (0..).zip(modules) {
        writer.put(MODULES, number, named);
        let names = match sought {
            Sought::Item => possible_names(db, *module).list,
            Sought::TraitMember => {
                let traits = offered_traits(db, *module).into_iter();
                traits.flat_map(|(_, def, _)| &members(db, def).list).map(|member| member.name).collect()
            }
        };
        for name in names {
            let numbers = holders.entry(hash_text(name.as_str())).or_default();
            if numbers.last() != Some(&number) {
                numbers.push(number);
            }
        }
    }
    holders.iter().for_each(|(name, numbers)| writer.put(NAMES, *name, numbers));
}
