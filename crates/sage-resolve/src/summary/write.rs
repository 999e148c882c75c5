//! Writes the base of a summary, or a patch to it.

use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_index::{IndexWriter, KeyHasher};
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::{Item, ItemKind};
use sage_ir::tokens::placeless;
use sage_syntax::{Token, sym};

use super::{BOUNDARIES, Boundary, CHANGED, LAYOUT, LOOKED_UP, MODULE_FILES, ScopedName};
use crate::collect::{Collection, collect_module_file, collect_whole_crate};
use crate::fact::Fingerprint;
use crate::impls::Declared;
use crate::items::{loaded_file, parsed_file};
use crate::map::{Container, CrateHeader, DefEntry, DefMap, Problem, Scope, StoredPath};
use crate::{Db, DefKind, index};

/// What belongs to one module file.
#[derive(Default)]
struct Part<'db> {
    defs: Vec<DefId>,
    scopes: Vec<DefId>,
    gaps: Vec<DefId>,
    /// Its macros, modules and `extern crate` items.
    outward: Vec<(DefId, Item<'db>)>,
    /// Whether a macro of a module file below it stays in scope after that module.
    receives_macros: bool,
}

/// Collects the crate, which has no summary in `db`. Returns every file that its modules were looked for in, found or
/// not, from the crate's folder. Those that its build script wrote are left out.
pub fn write_summary(db: &dyn Db, krate: CrateId, writer: &mut IndexWriter) -> Vec<PathBuf> {
    let collection = collect_whole_crate(db, krate);
    let map = &collection.map;
    let mut modules = vec![DefId::root(krate)];
    modules.extend(map.order.iter().filter(|def| !def.is_root() && is_module_file(&map.entries[def])));
    write_parts(db, &collection, &modules, writer);
    writer.put(index::HEADER, 0, &map.header);
    writer.put(index::FILES, 0, &map.files);
    writer.put(LAYOUT, 0, &Fingerprint::of(&(&map.header, &map.files, &modules)));
    let probed = map.probed.iter().map(|path| StoredPath::new(db, krate, path));
    probed.filter_map(|path| if let StoredPath::Package(path) = path { Some(path) } else { None }).collect()
}

/// Collects one module's file again, in a database whose summary has no patches. None if that cannot stand for a pass
/// over the crate.
pub fn write_patch(db: &dyn Db, module: DefId, writer: &mut IndexWriter) -> Option<()> {
    let summary = db.summary(module.krate)?;
    let before: Boundary = summary.base.get(BOUNDARIES, module.hash).filter(|it: &Boundary| it.outward.is_some())?;
    let collection = collect_module_file(db, module)?;
    let map = &collection.map;
    // Why a macro is not found may depend on how far the other files have been expanded.
    let is_failed_call = |problem: &Problem| matches!(problem, Problem::Call { .. });
    let has_failed_call = map.entries.values().any(|entry| entry.extras().problems.iter().any(is_failed_call));
    let now = write_parts(db, &collection, &[module], writer).pop()?;
    let header = if module.is_root() { summary.base.get(index::HEADER, 0)? } else { CrateHeader::default() };
    if has_failed_call || now.outward != before.outward || map.header != header {
        return None;
    }
    let (mut changed, empty) = (Vec::new(), Scope::default());
    for scope in FxHashSet::from_iter(before.scopes.into_iter().chain(now.scopes)) {
        let old = summary.base.get::<(DefId, Scope)>(index::SCOPES, scope.hash).map(|(_, old)| old).unwrap_or_default();
        let new = map.scopes.get(&scope).unwrap_or(&empty);
        let names = old.names.keys().chain(new.names.keys()).filter(|name| old.names.get(name) != new.names.get(name));
        let mut names: Vec<_> = names.copied().collect();
        if old.globs != new.globs || old.incomplete != new.incomplete {
            names.push(sym::EMPTY);
        }
        changed.extend(names.into_iter().flat_map(|name| [Some(scope), None].map(|it| ScopedName::new(it, name))));
    }
    writer.put(CHANGED, 0, &changed);
    Some(())
}

fn write_parts(db: &dyn Db, collection: &Collection<'_>, modules: &[DefId], writer: &mut IndexWriter) -> Vec<Boundary> {
    let map = &collection.map;
    let owners = Owners::of(map, modules);
    let mut parts = FxHashMap::<DefId, Part<'_>>::default();
    for def in &map.order {
        parts.entry(owners.of_def(*def)).or_default().defs.push(*def);
    }
    for scope in map.scopes.keys() {
        parts.entry(owners.of_scope(*scope)).or_default().scopes.push(*scope);
    }
    for def in &map.gaps {
        parts.entry(owners.of_def(*def)).or_default().gaps.push(*def);
    }
    for (def, item) in &collection.outward {
        parts.entry(owners.of_def(*def)).or_default().outward.push((*def, *item));
    }
    for module in &collection.macro_use_files {
        parts.entry(owners.of_def(*module)).or_default().receives_macros = true;
    }

    let (mut fingerprints, mut boundaries) = (Vec::new(), Vec::new());
    for &module in modules {
        let mut part = parts.remove(&module).unwrap_or_default();
        part.scopes.sort_unstable();
        fingerprints.push((module, part.write(map, module, writer)));
        let boundary = Boundary { outward: part.outward(db, map, module), scopes: part.scopes };
        writer.put(BOUNDARIES, module.hash, &boundary);
        boundaries.push(boundary);
    }
    writer.put(MODULE_FILES, 0, &fingerprints);

    let mut looked_up = Vec::new();
    for lookup in &collection.lookups {
        let is_own = |scope| map.scopes.contains_key(&scope) && owners.of_scope(scope) == owners.of_scope(lookup.from);
        if !lookup.scope.is_some_and(is_own) {
            looked_up.extend([lookup.name, sym::EMPTY].map(|name| ScopedName::new(lookup.scope, name)));
        }
    }
    looked_up.sort_unstable();
    looked_up.dedup();
    writer.put(LOOKED_UP, 0, &looked_up);
    boundaries
}

impl Part<'_> {
    fn write(&self, map: &DefMap, module: DefId, writer: &mut IndexWriter) -> Fingerprint {
        let mut hasher = KeyHasher::default().with(&self.gaps);
        for def in &self.defs {
            writer.put(index::ENTRIES, def.hash, &(module, &map.entries[def]));
            hasher.push(&(def, &map.entries[def]));
        }
        for scope in &self.scopes {
            writer.put(index::SCOPES, scope.hash, &(module, &map.scopes[scope]));
            hasher.push(&(scope, &map.scopes[scope]));
        }
        writer.put(index::DEFS, module.hash, &(module, &self.defs));
        writer.put(index::IMPLS, module.hash, &(module, Declared::among(map, &self.defs, self.gaps.is_empty())));
        Fingerprint(hasher.finish().short())
    }

    fn outward(&self, db: &dyn Db, map: &DefMap, module: DefId) -> Option<Fingerprint> {
        let needs_other_file = |def: &DefId| {
            let entry = &map.entries[def];
            let is_include = entry.info.kind == DefKind::MacroCall && entry.extras().file.is_some();
            is_include || entry.extras().problems.iter().any(|problem| matches!(problem, Problem::Unread(_)))
        };
        if self.receives_macros || self.defs.iter().any(needs_other_file) {
            return None;
        }
        let file = match map.entries.get(&module) {
            Some(entry) => {
                let path = entry.extras().file.as_ref()?.absolute(db, module.krate);
                parsed_file(db, module.krate, &path)
            }
            None => loaded_file(db, module)?,
        };
        let mut hasher = KeyHasher::default().with(&(file.failure(db), file.attributes(db)));
        for (def, item) in &self.outward {
            let is_macro = matches!(item.outline(db).kind, ItemKind::MacroRules | ItemKind::MacroItem);
            let rules: Vec<Token> = if is_macro { placeless(item.body(db)).collect() } else { Vec::new() };
            hasher.push(&(def, &map.entries[def], item.outline(db), rules));
        }
        Some(Fingerprint(hasher.finish().short()))
    }
}

/// The module file that each definition of a collection belongs to.
struct Owners {
    modules: FxHashSet<DefId>,
    by_def: FxHashMap<DefId, DefId>,
}

impl Owners {
    fn of(map: &DefMap, modules: &[DefId]) -> Owners {
        let mut owners = Owners { modules: modules.iter().copied().collect(), by_def: FxHashMap::default() };
        // What holds a definition is declared before it.
        for def in &map.order {
            let entry = &map.entries[def];
            let owner = match (entry.item, entry.info.parent) {
                (Some((Container::File(loader), _)), _) => owners.of_scope(loader),
                (Some((container, _)), _) => owners.of_def(container.holder()),
                (None, parent) => parent.map_or(*def, |parent| owners.of_def(parent)),
            };
            owners.by_def.insert(*def, owner);
        }
        owners
    }

    fn of_def(&self, def: DefId) -> DefId {
        self.by_def.get(&def).copied().unwrap_or(def)
    }

    /// A file module is declared in one file, and has its names in another.
    fn of_scope(&self, scope: DefId) -> DefId {
        if self.modules.contains(&scope) { scope } else { self.of_def(scope) }
    }
}

fn is_module_file(entry: &DefEntry) -> bool {
    entry.extras().file.is_some() && entry.info.kind != DefKind::MacroCall
}
