//! Plain imports that are read from a module's file, in place of those in its crate's summary.
//!
//! Imports are edited often, and seldom matter to the passes over a whole crate. A summary lists the names that those
//! passes looked up. While an edit leaves these alone, the summary stays in use and only the one module is read again.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_index::{IndexFile, IndexWriter, Section};
use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_ir::item::Detail;
use sage_ir::source::SourceFile;
use sage_syntax::Symbol;

use crate::collect::{imported_name, scope_import};
use crate::def::{DefFlags, DefInfo, DefKind};
use crate::facts::stored;
use crate::items::container_items;
use crate::lookup::restricted_to;
use crate::map::{Container, Declared, DefEntry, Scope, ScopeImport};
use crate::structure::loaders;
use crate::{Database, Db, DefKey, def_info, index};

const LOOKED_UP: Section = Section("looked up");

/// A name in a module, as a stable hash.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopedName(u64);

impl ScopedName {
    pub(crate) fn new(module: DefId, name: Symbol) -> ScopedName {
        ScopedName(mix(mix(module.krate.0.into(), module.hash), hash_text(name.as_str())))
    }

    /// Whether the name was looked up to build this part of a summary.
    pub fn matters_to(self, part: &IndexFile) -> bool {
        part.get::<bool>(LOOKED_UP, self.0).is_some()
    }
}

/// Adds to a part of a summary the names that have been looked up, in editable crates, to build it.
pub fn write_lookups(database: &Database, writer: &mut IndexWriter) {
    database.recorded_lookups().into_iter().for_each(|name| writer.put(LOOKED_UP, name.0, &true));
}

/// Has the file's plain imports read from the file from now on, and gives the names for which they differ from the
/// crate's summary. None for a file that is no module's own.
pub fn reread_imports(database: &mut Database, krate: CrateId, file: SourceFile) -> Option<Vec<ScopedName>> {
    let mut changed = Vec::new();
    for module in loaders(database, krate, file).collect::<Vec<_>>() {
        let before = stored::<Scope>(database, index::SCOPES, module)?.names;
        database.reread(module);
        let now = &imports(database, module).names;
        let differs = |name: &&Symbol| {
            let before = before.get(name).into_iter().flatten().filter_map(plain_import);
            before.ne(now.get(name).into_iter().flatten())
        };
        let names: FxHashSet<&Symbol> = before.keys().chain(now.keys()).collect();
        changed.extend(names.into_iter().filter(differs).map(|name| ScopedName::new(module, *name)));
    }
    Some(changed)
}

/// Brings a module's stored scope up to date.
pub(crate) fn update_scope(db: &dyn Db, module: DefId, scope: &mut Scope) {
    if !db.reread_modules(module.krate).contains(&module) {
        // salsa takes a result that has become less durable for a changed one. If the scope were first to depend on
        // its open file when an import is edited, all the module's bodies would be resolved again.
        if db.is_open(module) {
            imports(db, module);
        }
        return;
    }
    scope.names.retain(|_, all| {
        all.retain(|declared| plain_import(declared).is_none());
        !all.is_empty()
    });
    for (name, imports) in &imports(db, module).names {
        let declared = imports.iter().map(|import| Declared::Import(Box::new(import.clone())));
        scope.names.entry(*name).or_default().extend(declared);
    }
}

/// The entry of a `use` in a module that is read again. The module is given where the summary knows it.
pub(crate) fn entry(db: &dyn Db, def: DefId, module: Option<DefId>) -> Option<DefEntry> {
    let mut modules = db.reread_modules(def.krate).iter().filter(|each| module.is_none_or(|module| module == **each));
    modules.find_map(|module| imports(db, *module).entries.get(&def).cloned())
}

/// Brings a crate's stored list of definitions up to date.
pub(crate) fn update_defs(db: &dyn Db, krate: CrateId, defs: &mut Vec<DefId>) {
    let modules = db.reread_modules(krate);
    if modules.is_empty() {
        return;
    }
    let is_kept = |def: DefId, module: DefId| {
        crate::item_of(db, def).is_some() && !imports(db, module).entries.contains_key(&def)
    };
    defs.retain(|def| match def_info(db, *def) {
        DefInfo { kind: DefKind::Use, parent: Some(module), .. } if modules.contains(module) => is_kept(*def, *module),
        _ => true,
    });
    let start = defs.len();
    defs.extend(modules.iter().flat_map(|module| imports(db, *module).entries.keys()));
    defs[start..].sort_unstable();
}

#[derive(Default, PartialEq, Eq)]
struct Imports {
    entries: FxHashMap<DefId, DefEntry>,
    names: FxHashMap<Symbol, Vec<ScopeImport>>,
}

fn imports(db: &dyn Db, module: DefId) -> &Imports {
    plain_imports(db, DefKey::new(db, module))
}

#[salsa::tracked]
fn plain_imports<'db>(db: &'db dyn Db, key: DefKey<'db>) -> Imports {
    let (module, mut imports) = (key.id(db), Imports::default());
    let container = Container::File(module);
    for item in container_items(db, container) {
        let outline = item.outline(db);
        let (Detail::Imports(leaves), true) = (&outline.detail, outline.is_plain_import()) else { continue };
        let visibility = restricted_to(&|def| def_info(db, def), module, &outline.visibility);
        for leaf in leaves {
            imports.names.entry(imported_name(leaf)).or_default().push(scope_import(leaf, visibility, true));
        }
        let (kind, flags) = (DefKind::Use, DefFlags::empty());
        let info = DefInfo { kind, name: outline.name, parent: Some(module), visibility, flags, lang: None };
        let entry = DefEntry { info, item: Some((container, item.key(db))), macro_scope: None, extras: None };
        imports.entries.insert(module.child(item.key(db)), entry);
    }
    imports
}

fn plain_import(declared: &Declared) -> Option<&ScopeImport> {
    match declared {
        Declared::Import(import) if import.is_plain => Some(import),
        _ => None,
    }
}
