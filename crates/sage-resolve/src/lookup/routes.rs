//! The imports that a name, or a trait, comes through. An import that nothing comes through is unused.

use rustc_hash::FxHashSet;
use sage_ir::code::FieldStyle;
use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_ir::item::ImportOutline;
use sage_ir::tokens::SimplePath;
use sage_syntax::{Symbol, sym};
use serde::Serialize;

use super::shortlist::{has_many_globs, shortlisted_globs};
use super::traits::{renamed_in_group, scope_traits};
use super::visibility::narrower;
use super::{Binding, Resolution, Resolver, glob_targets, is_visible, module_entries, name_in, traits_declared_in};
use crate::collect::{imported_name, scope_import};
use crate::def::{DefKind, Namespace, Visibility};
use crate::facts::{enclosing_scope, header, scope};
use crate::map::{Declared, ScopeImport};
use crate::{Db, def_info, fact};

/// One leaf of a `use`, an `extern crate` or its `#[macro_use]`: a hash of its module, its name and its path.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ImportKey(pub u64);

impl ImportKey {
    pub fn of_leaf(module: DefId, leaf: &ImportOutline) -> ImportKey {
        let name = if leaf.is_glob { sym::EMPTY } else { imported_name(leaf) };
        ImportKey::new(module, name, Some(&scope_import(leaf, Visibility::Public).path))
    }

    /// `name` is the one that it binds.
    pub fn of_extern_crate(module: DefId, name: Symbol) -> ImportKey {
        ImportKey::new(module, name, None)
    }

    pub fn of_macro_use(krate: CrateId) -> ImportKey {
        ImportKey(mix(hash_text("macro_use"), krate.0.into()))
    }

    fn new(module: DefId, name: Symbol, path: Option<&SimplePath>) -> ImportKey {
        let names = [&name].into_iter().chain(path.iter().flat_map(|path| &path.segments));
        ImportKey(names.fold(mix(module.hash, hash_text("use")), |hash, name| mix(hash, hash_text(name.as_str()))))
    }
}

fact! {
    about("the imports of {} in {}", name, module);
    /// Those by which `module::name` means `def`: the one that has the name, and the globs on the way to it.
    pub fn imports_in(db, module: DefId, name: Symbol, def: DefId) -> Vec<ImportKey> {
        let mut route = Route::new(db, name, def);
        route.within(module);
        route.keys
    }
}

fact! {
    about("the imports of {} in {}", name, start);
    /// The same for a lone name in a module or a block.
    pub fn imports_from(db, start: DefId, name: Symbol, def: DefId) -> Vec<ImportKey> {
        let mut route = Route::new(db, name, def);
        if !scopes_outwards(db, start).any(|scope| route.within(scope)) {
            route.through_preludes(start.krate);
        }
        // A lone name would mean the crate without its `extern crate` too.
        if def.is_root() && db.graph()[start.krate].dependency(name).is_some_and(|it| it.in_prelude) {
            route.keys.retain(|key| scopes_outwards(db, start).chain([DefId::root(start.krate)]).all(|scope| *key != ImportKey::of_extern_crate(scope, name)));
        }
        route.keys
    }
}

fact! {
    about("the imports of {} in {}", trait_, start);
    /// Those that put a trait in scope in a module or a block.
    pub fn imports_of_trait(db, start: DefId, trait_: DefId) -> Vec<ImportKey> {
        let mut route = Route::new(db, def_info(db, trait_).name, trait_);
        route.pass_over_groups(start);
        scopes_outwards(db, start).any(|scope| {
            let is_named = route.within(scope);
            route.under_other_names(scope, scope, !is_named) || is_named
        });
        route.keys
    }
}

fact! {
    about("what a glob of {} gives", target);
    /// The visibility of the most visible name that a glob in `importer` takes from `target`, if it takes any.
    pub fn widest_globbed(db, importer: DefId, target: DefId) -> Option<Visibility> {
        let is_public = |declared: &Declared| matches!(declared, Declared::Def(.., Visibility::Public));
        let is_hidden = |name: &Symbol| scope(db, importer).names.contains_key(name);
        if scope(db, target).names.iter().any(|(name, all)| all.iter().any(is_public) && !is_hidden(name)) {
            return Some(Visibility::Public);
        }
        let entries = module_entries(db, target);
        let is_taken = |(name, namespace, binding): &&(Symbol, Namespace, Binding)| {
            let is_declared = |declared: &Declared| matches!(declared, Declared::Def(other, ..) if other == namespace);
            name_in(db, importer, *name, *namespace).meaning() == binding.meaning
                && !scope(db, importer).names.get(name).is_some_and(|all| all.iter().any(is_declared))
        };
        let traits = traits_declared_in(db, target).list.iter().map(|(.., visibility)| *visibility);
        let all = entries.list.iter().filter(is_taken).map(|(.., binding)| binding.visibility).chain(traits);
        let wider = |first, second| if narrower(&|def| def_info(db, def), first, second) == first { second } else { first };
        let widest = all.filter(|visibility| is_visible(db, *visibility, importer)).reduce(wider);
        if entries.complete { widest } else { Some(Visibility::Public) }
    }
}

/// A block, the blocks around it, and their module.
pub fn scopes_outwards(db: &dyn Db, from: DefId) -> impl Iterator<Item = DefId> {
    let is_block = move |scope: &DefId| def_info(db, *scope).kind == DefKind::Block;
    std::iter::successors(Some(from), move |scope| is_block(scope).then(|| enclosing_scope(db, *scope)))
}

/// A search for the ways in which a name comes to mean one definition.
struct Route<'db> {
    db: &'db dyn Db,
    name: Symbol,
    def: DefId,
    namespaces: &'static [Namespace],
    /// The modules whose globs have been followed for the name, and for other names of a trait.
    visited: [FxHashSet<DefId>; 2],
    /// The modules that are known to give the trait under no other name.
    passed_over: FxHashSet<DefId>,
    keys: Vec<ImportKey>,
}

impl<'db> Route<'db> {
    fn new(db: &'db dyn Db, name: Symbol, def: DefId) -> Route<'db> {
        let namespaces: &[Namespace] = match (!def.is_root()).then(|| def_info(db, def).kind) {
            Some(DefKind::Macro(_)) => &[Namespace::Macro],
            Some(DefKind::Function | DefKind::Const | DefKind::Static) => &[Namespace::Value],
            Some(DefKind::Struct(style) | DefKind::Variant(style)) if style != FieldStyle::Record => {
                &[Namespace::Type, Namespace::Value]
            }
            _ => &[Namespace::Type],
        };
        Route {
            db,
            name,
            def,
            namespaces,
            visited: Default::default(),
            passed_over: Default::default(),
            keys: Vec::new(),
        }
    }

    fn binding_in(&self, module: DefId) -> Option<Binding> {
        self.namespaces.iter().find_map(|namespace| match name_in(self.db, module, self.name, *namespace) {
            found @ Resolution::Found(binding) if found.def() == Some(self.def) => Some(binding),
            _ => None,
        })
    }

    fn brings(&self, module: DefId, import: &'db ScopeImport) -> bool {
        let resolve =
            |namespace: &Namespace| Resolver::finished(self.db, module.krate).import(module, import, *namespace);
        self.namespaces.iter().any(|namespace| resolve(namespace).def() == Some(self.def))
    }

    /// Returns whether the module has the definition under the name.
    fn within(&mut self, module: DefId) -> bool {
        let (db, name, names) = (self.db, self.name, scope(self.db, module));
        for declared in names.names.get(&name).into_iter().flatten() {
            match declared {
                Declared::Def(_, def, _) if *def == self.def => {
                    if def.is_root() {
                        self.keys.push(ImportKey::of_extern_crate(module, name));
                    }
                    return true;
                }
                Declared::Import(import) if self.brings(module, import) => {
                    self.keys.push(ImportKey::new(module, name, Some(&import.path)));
                    return true;
                }
                _ => {}
            }
        }
        if names.globs.is_empty() || self.binding_in(module).is_none() {
            return false;
        }
        self.visited[0].insert(module);
        let indices: Vec<usize> = if has_many_globs(module, names) {
            shortlisted_globs(db, module, name).iter().map(|index| index.0 as usize).collect()
        } else {
            (0..names.globs.len()).collect()
        };
        // Of several globs that give it, rustc credits the one that it resolves first. That order is not known here.
        for index in indices {
            let Some(target) = glob_targets(db, module)[index].def() else { continue };
            if !self.visited[0].contains(&target)
                && self.binding_in(target).is_some_and(|binding| is_visible(db, binding.visibility, module))
            {
                self.keys.push(ImportKey::new(module, sym::EMPTY, Some(&names.globs[index].path)));
                if target.krate == module.krate {
                    self.within(target);
                }
            }
        }
        true
    }

    fn through_preludes(&mut self, krate: CrateId) {
        let header = header(self.db, krate);
        if self.def.is_root() && header.extern_crates.iter().any(|(name, _)| *name == self.name) {
            self.keys.push(ImportKey::of_extern_crate(DefId::root(krate), self.name));
        }
        if self.namespaces == [Namespace::Macro] {
            let exporters = header.macro_use.iter().filter(|(other, _)| self.binding_in(DefId::root(*other)).is_some());
            let keys: Vec<ImportKey> = exporters.map(|(other, _)| ImportKey::of_macro_use(*other)).collect();
            self.keys.extend(keys);
        }
    }

    /// Thousands of scopes may share a group of traits. Its globs are followed only if a group has the trait under another name.
    fn pass_over_groups(&mut self, start: DefId) {
        let groups = scope_traits(self.db, start).groups.iter().map(|(group, _)| group);
        if !groups.clone().any(|group| renamed_in_group(self.db, group.module, group.viewer).contains(&self.def)) {
            self.passed_over.extend(groups.map(|group| group.module));
        }
    }

    /// Returns whether the module gives `importer` the trait as `_`, or renamed.
    fn under_other_names(&mut self, module: DefId, importer: DefId, follows_globs: bool) -> bool {
        let (db, names, mut is_found) = (self.db, scope(self.db, module), false);
        let is_own = module.krate == importer.krate;
        for &(name, def, visibility) in &traits_declared_in(db, module).list {
            if def == self.def && name != self.name && is_visible(db, visibility, importer) {
                is_found = true;
                for declared in names.names.get(&name).into_iter().flatten().filter(|_| is_own) {
                    if let Declared::Import(import) = declared
                        && self.brings(module, import)
                    {
                        self.keys.push(ImportKey::new(module, name, Some(&import.path)));
                    }
                }
            }
        }
        if names.globs.is_empty() || !follows_globs || !self.visited[1].insert(module) {
            return is_found;
        }
        for (glob, target) in names.globs.iter().zip(glob_targets(db, module)) {
            let target = target.def().filter(|target| !self.passed_over.contains(target));
            if is_visible(db, glob.visibility, importer)
                && target.is_some_and(|target| self.under_other_names(target, importer, true))
            {
                is_found = true;
                if is_own {
                    self.keys.push(ImportKey::new(module, sym::EMPTY, Some(&glob.path)));
                }
            }
        }
        is_found
    }
}
