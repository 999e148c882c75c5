//! Which of a module's many globs are worth searching for one name.
//!
//! Under a root of `pub use m::*`, with `use super::*` in each module, every look-up would otherwise visit every module.
//! A shortlist only leaves globs out: what a name means is still decided by the search.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::DefId;
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Resolver;
use crate::def::Visibility;
use crate::map::{Declared, Scope};
use crate::{fact, query};

/// The position of a glob among those of its module.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct GlobIndex(pub u32);

/// Whether a module has enough globs to repay a table. Private ones count for less: many modules may have the same,
/// and each table would hold the same names again.
pub(super) fn has_many_globs(module: DefId, scope: &Scope) -> bool {
    const GLOBS: usize = 32;
    const REEXPORTS: usize = 8;
    let reexports = || scope.globs.iter().filter(|glob| glob.visibility != Visibility::Within(module)).count();
    scope.globs.len() >= GLOBS || reexports() >= REEXPORTS
}

fact! {
    about("the globs in {} that may give {}", module, name);
    /// The globs of a module that may give the name or cast doubt on it, in order. It stands in front of the table.
    pub(super) fn shortlisted_globs(db, module: DefId, name: Symbol) -> Vec<GlobIndex> {
        glob_table(db, module).shortlist(name)
    }
}

query! {
    fn glob_table(db, module) -> GlobTable {
        GlobTable::new(&Resolver::finished(db, module.krate), module)
    }
}

/// The tables of a collection in progress, whose scopes still grow.
#[derive(Default)]
pub(crate) struct GlobTables {
    /// How often each module has been searched without a table.
    searches: RefCell<FxHashMap<DefId, u32>>,
    tables: RefCell<FxHashMap<DefId, GlobTable>>,
    /// Declared after a table was made, which therefore says nothing about them.
    late_names: FxHashSet<Symbol>,
}

impl GlobTables {
    /// A table costs as much as several searches, and the next macro may outdate it.
    const SEARCHES_WITHOUT_TABLE: u32 = 32;

    pub fn note_declaration(&mut self, name: Symbol) {
        if !self.tables.get_mut().is_empty() {
            self.late_names.insert(name);
        }
    }

    /// None if every glob must be searched.
    pub(super) fn shortlist(&self, resolver: &Resolver<'_>, module: DefId, name: Symbol) -> Option<Vec<GlobIndex>> {
        let mut searches = self.searches.borrow_mut();
        let searches = searches.entry(module).or_default();
        if *searches < Self::SEARCHES_WITHOUT_TABLE {
            *searches += 1;
            return None;
        }
        if self.late_names.contains(&name) {
            return None;
        }
        let mut tables = self.tables.borrow_mut();
        Some(tables.entry(module).or_insert_with(|| GlobTable::new(resolver, module)).shortlist(name))
    }
}

/// The modules that one module's globs lead to, directly or through others, and the names in them.
#[derive(Debug, Default, PartialEq, Eq)]
struct GlobTable {
    sources: FxHashMap<DefId, Source>,
    declarers: FxHashMap<Symbol, Declarers>,
    /// Globs that may give any name, or a doubt about it.
    unlisted: Vec<GlobIndex>,
}

/// A module or an enum that globs lead to.
#[derive(Debug, PartialEq, Eq)]
struct Source {
    /// The first glob that leads here, if only through private ones. Those pass on no name, but they do pass on doubts.
    first: GlobIndex,
    /// The globs that name it.
    globs: SmallVec<[GlobIndex; 1]>,
    /// The other sources whose globs pass its names on.
    reexporters: Vec<DefId>,
}

/// The sources that have one name.
#[derive(Debug, Default, PartialEq, Eq)]
struct Declarers {
    sources: SmallVec<[DefId; 1]>,
    /// Every module may import the same name privately. That can only be a cause of doubt, so the first is enough.
    has_private_import: bool,
}

impl GlobTable {
    fn new(resolver: &Resolver<'_>, module: DefId) -> GlobTable {
        let mut builder = Builder {
            resolver,
            module,
            table: GlobTable::default(),
            pending: Vec::new(),
            unlisted: Vec::new(),
            has_private_gap: false,
        };
        let globs = resolver.own_scope(module).into_iter().flat_map(|scope| &scope.globs);
        for (glob, index) in globs.zip((0..).map(GlobIndex)) {
            match resolver.plain_target(module, glob) {
                Some(target) if target == module => {}
                Some(target) => builder.source(target, index).globs.push(index),
                None => builder.table.unlisted.push(index),
            }
            while let Some(source) = builder.pending.pop() {
                builder.read(source, index);
            }
        }
        let Builder { mut table, unlisted, .. } = builder;
        table.unlisted = table.globs_leading_to(&unlisted);
        table
    }

    fn shortlist(&self, name: Symbol) -> Vec<GlobIndex> {
        self.globs_leading_to(self.declarers.get(&name).map_or(&[], |declarers| &declarers.sources))
    }

    /// With the unlisted ones, sorted.
    fn globs_leading_to(&self, sources: &[DefId]) -> Vec<GlobIndex> {
        let mut globs = self.unlisted.clone();
        globs.extend(sources.iter().map(|source| self.sources[source].first));
        let (mut pending, mut seen) = (sources.to_vec(), FxHashSet::default());
        while let Some(next) = pending.pop() {
            if seen.insert(next) {
                globs.extend(&self.sources[&next].globs);
                pending.extend(&self.sources[&next].reexporters);
            }
        }
        globs.sort_unstable();
        globs.dedup();
        globs
    }
}

struct Builder<'a, 'db> {
    resolver: &'a Resolver<'db>,
    module: DefId,
    table: GlobTable,
    pending: Vec<DefId>,
    /// The sources whose names are not all in the table.
    unlisted: Vec<DefId>,
    /// Whether one of those is there for a private glob. As with private imports, the first is enough.
    has_private_gap: bool,
}

impl Builder<'_, '_> {
    fn source(&mut self, target: DefId, first: GlobIndex) -> &mut Source {
        self.table.sources.entry(target).or_insert_with(|| {
            self.pending.push(target);
            Source { first, globs: SmallVec::new(), reexporters: Vec::new() }
        })
    }

    fn read(&mut self, source: DefId, first: GlobIndex) {
        let (resolver, module) = (self.resolver, self.module);
        // Another module with many globs has a table of its own. Only the tables of the modules around it repeat that.
        let is_inside = || resolver.reaches(Visibility::Within(module), source);
        let Some(scope) = resolver.own_scope(source).filter(|scope| !has_many_globs(source, scope) || is_inside())
        else {
            return self.unlisted.push(source);
        };
        if scope.incomplete.is_some() {
            self.unlisted.push(source);
        }
        for (name, all) in &scope.names {
            all.iter().for_each(|declared| self.add_name(source, *name, declared));
        }
        for glob in &scope.globs {
            let is_visible = resolver.reaches(glob.visibility, module);
            match resolver.plain_target(source, glob) {
                Some(target) if target == module => {}
                Some(target) if is_visible => self.source(target, first).reexporters.push(source),
                Some(target) => _ = self.source(target, first),
                None if is_visible || !self.has_private_gap => {
                    self.has_private_gap |= !is_visible;
                    self.unlisted.push(source);
                }
                None => {}
            }
        }
    }

    fn add_name(&mut self, source: DefId, name: Symbol, declared: &Declared) {
        let is_visible = |visibility| self.resolver.reaches(visibility, self.module);
        let is_private_import = match declared {
            Declared::Def(_, _, visibility) if is_visible(*visibility) => false,
            Declared::Def(..) | Declared::Inactive(_) => return,
            Declared::Import(import) => !is_visible(import.visibility),
            Declared::Doubtful(_) => false,
        };
        let declarers = self.table.declarers.entry(name).or_default();
        if is_private_import && declarers.has_private_import {
            return;
        }
        declarers.has_private_import |= is_private_import;
        if declarers.sources.last() != Some(&source) {
            declarers.sources.push(source);
        }
    }
}
