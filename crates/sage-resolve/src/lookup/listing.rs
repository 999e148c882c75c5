//! Questions about all the names of a scope.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use sage_ir::id::{CrateId, DefId};
use sage_syntax::{Edition, Symbol, sym};
use serde::Serialize;

use super::{Binding, Resolution, Resolver, glob_targets, is_visible, name_in};
use crate::def::{DefKind, Known, Namespace, Visibility};
use crate::facts::{header, scope};
use crate::map::Declared;
use crate::{Db, DefFlags, def_info, fact};

/// A name by which other crates can take something from a module.
#[derive(PartialEq, Eq, Serialize)]
pub struct PublicEntry {
    pub name: Symbol,
    pub def: DefId,
    /// Whether it is a module, and not hidden from the docs.
    pub is_open_module: bool,
}

/// The items and imports of a module, block or enum that a cfg has turned off, each under a name that it would give.
pub fn inactive_entries(db: &dyn Db, module: DefId) -> Vec<(Symbol, DefId)> {
    let mut entries = Vec::new();
    for (name, declarations) in &scope(db, module).names {
        entries.extend(declarations.iter().find_map(|declared| match declared {
            Declared::Inactive(def) if ![sym::EMPTY, sym::UNDERSCORE].contains(name) => Some((*name, *def)),
            _ => None,
        }));
    }
    entries.sort_unstable_by_key(|(name, _)| name.as_str());
    entries
}

/// All that a module, block or enum holds, imports and globs included, sorted by name.
pub fn module_entries(db: &dyn Db, module: DefId) -> Known<(Symbol, Namespace, Binding)> {
    let names = possible_names(db, module);
    let list = names.list.into_iter().flat_map(|name| in_each_namespace(db, module, name)).collect();
    Known { list, complete: names.complete }
}

fact! {
    about("the public names in {}", module);
    /// Sorted by name. No private import is followed, unless the module has a public glob.
    pub fn public_entries(db, module) -> Vec<PublicEntry> {
        let is_open = |def| {
            let info = def_info(db, def);
            info.kind == DefKind::Module && !info.flags.contains(DefFlags::DOC_HIDDEN)
        };
        let entry = |(name, namespace, def)| PublicEntry { name, def, is_open_module: namespace == Namespace::Type && is_open(def) };
        let mut entries: Vec<PublicEntry> = public_bindings(db, module).into_iter().map(entry).collect();
        entries.sort_by_key(|entry| entry.name.as_str());
        entries
    }
}

fn public_bindings(db: &dyn Db, module: DefId) -> Vec<(Symbol, Namespace, DefId)> {
    let public = |(name, namespace, binding): (Symbol, Namespace, Binding)| {
        Some((name, namespace, binding.meaning.def().filter(|_| binding.visibility == Visibility::Public)?))
    };
    let own = scope(db, module);
    if own.globs.iter().any(|glob| glob.visibility == Visibility::Public) {
        return module_entries(db, module).list.into_iter().filter_map(public).collect();
    }
    let mut found = Vec::new();
    for (&name, declarations) in own.names.iter().filter(|(name, _)| **name != sym::UNDERSCORE) {
        for declared in declarations {
            match declared {
                Declared::Def(namespace, def, Visibility::Public) => found.push((name, *namespace, *def)),
                Declared::Import(import) if import.visibility == Visibility::Public => {
                    found.extend(in_each_namespace(db, module, name).filter_map(public));
                }
                _ => {}
            }
        }
    }
    found
}

fn in_each_namespace(db: &dyn Db, module: DefId, name: Symbol) -> impl Iterator<Item = (Symbol, Namespace, Binding)> {
    let entry = move |namespace| match name_in(db, module, name, namespace) {
        Resolution::Found(binding) => Some((name, namespace, binding)),
        _ => None,
    };
    [Namespace::Type, Namespace::Value, Namespace::Macro].into_iter().filter_map(entry)
}

/// Every name that a module has, and perhaps more, sorted. No import is followed but a glob.
pub fn possible_names(db: &dyn Db, module: DefId) -> Known<Symbol> {
    let sources = glob_sources(db, module, module, |_, _| false).reached;
    let mut names: Vec<Symbol> =
        sources.list.iter().flat_map(|(source, _)| scope(db, *source).names.keys().copied()).collect();
    names.retain(|name| *name != sym::UNDERSCORE);
    names.sort_unstable();
    names.dedup();
    Known { list: names, complete: sources.complete }
}

/// The modules that a module declares, or passes on by a name without capitals, sorted. No other import is followed.
pub(super) fn submodules(db: &dyn Db, module: DefId) -> Vec<(Symbol, DefId, Visibility)> {
    let may_be_module = |declared: &Declared| match declared {
        Declared::Import(import) => import.visibility != Visibility::Within(module),
        _ => matches!(declared, Declared::Def(Namespace::Type, ..)),
    };
    let names = scope(db, module).names.iter().filter(|(name, all)| {
        **name != sym::UNDERSCORE && !name.as_str().contains(char::is_uppercase) && all.iter().any(may_be_module)
    });
    let module_named = |name: Symbol| {
        let Resolution::Found(binding) = name_in(db, module, name, Namespace::Type) else { return None };
        let def = binding.meaning.def().filter(|def| def_info(db, *def).kind == DefKind::Module)?;
        Some((name, def, binding.visibility))
    };
    let mut found: Vec<_> = names.filter_map(|(name, _)| module_named(*name)).collect();
    found.sort_unstable_by_key(|(name, ..)| name.as_str());
    found
}

/// The names that a module or block declares, or imports by name, more than once.
pub fn clashing_names(db: &dyn Db, module: DefId) -> Vec<(Symbol, Namespace)> {
    let declares = |declared: &&Declared, namespace: Namespace| match declared {
        Declared::Def(own, ..) => *own == namespace,
        Declared::Import(import) => match Resolver::finished(db, module.krate).import(module, import, namespace) {
            Resolution::Found(binding) => is_visible(db, binding.visibility, module),
            _ => false,
        },
        Declared::Inactive(_) | Declared::Doubtful(_) => false,
    };
    let repeated = scope(db, module).names.iter().filter(|(name, all)| all.len() > 1 && **name != sym::UNDERSCORE);
    let mut clashes = Vec::new();
    for (name, all) in repeated {
        let is_clash = |namespace: &Namespace| all.iter().filter(|declared| declares(declared, *namespace)).count() > 1;
        clashes.extend(
            [Namespace::Type, Namespace::Value, Namespace::Macro]
                .into_iter()
                .find(is_clash)
                .map(|found| (*name, found)),
        );
    }
    clashes.sort_unstable_by_key(|(name, _)| name.as_str());
    clashes
}

/// The modules whose names reach one module through globs, each with the module that has the glob.
pub(super) struct GlobSources {
    /// The module itself comes first.
    pub reached: Known<(DefId, DefId)>,
    /// Those that were not entered.
    pub stops: Vec<(DefId, DefId)>,
}

/// Follows the globs that `viewer` can see. `stops_at` is given each module, and the number of globs that lead to it.
pub(super) fn glob_sources(
    db: &dyn Db,
    module: DefId,
    viewer: DefId,
    stops_at: impl Fn(DefId, u32) -> bool,
) -> GlobSources {
    let (mut reached, mut stops) = (Known { list: vec![(module, module)], complete: true }, Vec::new());
    let mut seen = FxHashSet::from_iter([module]);
    let mut pending = VecDeque::from([(module, 1)]);
    while let Some((importer, depth)) = pending.pop_front() {
        let names = scope(db, importer);
        // Std always has gaps, in private code that uses its own dependencies, which are not loaded.
        let is_of_std = importer.krate != viewer.krate && db.graph()[importer.krate].is_std();
        reached.complete &= names.incomplete.is_none() || is_of_std;
        for (glob, target) in names.globs.iter().zip(glob_targets(db, importer)) {
            match target.def() {
                _ if !is_visible(db, glob.visibility, viewer) => {}
                Some(target) if seen.contains(&target) => {}
                Some(target) if stops_at(target, depth) => stops.push((target, importer)),
                Some(target) => {
                    seen.insert(target);
                    reached.list.push((target, importer));
                    pending.push_back((target, depth + 1));
                }
                None => reached.complete &= is_of_std,
            }
        }
    }
    GlobSources { reached, stops }
}

/// Each macro that a crate exports under one name, in order.
pub fn exported_macros(db: &dyn Db, krate: CrateId, name: Symbol) -> Vec<DefId> {
    let declared = scope(db, DefId::root(krate)).names.get(&name).into_iter().flatten();
    declared.filter_map(|it| if let Declared::Def(Namespace::Macro, def, _) = it { Some(*def) } else { None }).collect()
}

/// The `extern crate` that the compiler puts into a module: in edition 2015 the root has `std`, or `core` without it.
pub fn implied_crate(db: &dyn Db, module: DefId) -> Option<Symbol> {
    let has_one = module.is_root() && db.graph()[module.krate].edition == Edition::E2015;
    has_one.then(|| if header(db, module.krate).no_std { sym::CORE } else { sym::STD })
}
