//! How a crate imports things elsewhere: by which path, under which alias, and which enums' variants.

use rustc_hash::FxHashMap;
use sage_ir::code::{PathRoot, Shape};
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::Detail;
use sage_resolve::{Db, DefKind, crate_defs, def_info, item_of, resolved_body};
use sage_syntax::{Symbol, sym};

/// The `use` items of a crate, by each name that they import or bind.
pub(super) struct Habits(FxHashMap<Symbol, Vec<DefId>>);

/// One leaf of a `use`.
pub(super) struct Habit {
    pub def: DefId,
    /// None if it is relative to its module.
    pub path: Option<Vec<Symbol>>,
    pub alias: Option<Symbol>,
}

impl Habits {
    pub fn of(db: &dyn Db, krate: CrateId) -> Habits {
        let mut by_name = FxHashMap::<Symbol, Vec<DefId>>::default();
        for def in crate_defs(db, krate).into_iter().filter(|def| def_info(db, *def).kind == DefKind::Use) {
            let Some(Detail::Imports(leaves)) = item_of(db, def).map(|item| &item.outline(db).detail) else { continue };
            for leaf in leaves.iter().filter(|leaf| !leaf.is_glob) {
                let last = leaf.path.segments.iter().copied().rfind(|name| *name != sym::SELF);
                last.into_iter().chain(leaf.alias).for_each(|name| by_name.entry(name).or_default().push(def));
            }
        }
        by_name.values_mut().for_each(Vec::dedup);
        Habits(by_name)
    }

    pub fn about(&self, db: &dyn Db, name: Symbol) -> Vec<Habit> {
        let mut found = Vec::new();
        for resolved in self.0.get(&name).into_iter().flatten().map(|def| resolved_body(db, *def)) {
            let Shape::Imports(leaves) = &resolved.code.shape else { continue };
            for leaf in leaves.iter().filter(|leaf| !leaf.is_glob) {
                let (written, resolution) = (&resolved.code[leaf.path], resolved.path(leaf.path));
                let mut path: Vec<Symbol> = written.segments.iter().map(|segment| segment.name.symbol).collect();
                let (alias, is_whole) = (leaf.alias.map(|alias| alias.symbol), resolution.segments.len() == path.len());
                path.pop_if(|last| *last == sym::SELF);
                if !is_whole || path.last() != Some(&name) && alias != Some(name) {
                    continue;
                }
                let is_absolute = written.root == PathRoot::Plain
                    && path[0] != sym::SUPER
                    && path[0] != sym::SELF
                    && resolution.segments[0].def().is_some_and(DefId::is_root);
                let defs =
                    resolution.segments.last().and_then(|last| last.def()).into_iter().chain(resolution.also.clone());
                found.extend(defs.map(|def| Habit { def, path: is_absolute.then(|| path.clone()), alias }));
            }
        }
        found
    }
}
