//! Follows imports and globs on demand.
//!
//! Within one crate they may form cycles, so one resolver follows them all the way and notices when it comes round.
//! Crates form no cycles, so a step into another one is a query.

mod ambiguity;
mod globs;
mod imports;
mod paths;
mod preludes;

use rustc_hash::FxHashMap;
use sage_ir::id::{CrateId, DefId};
use sage_syntax::Symbol;

use super::shortlist::GlobTables;
use super::visibility::{narrower, reaches};
use super::{Binding, Resolution, name_from, name_in};
use crate::collect::Lookups;
use crate::def::{DefInfo, DefKind, Namespace, Visibility};
use crate::doubt::{Cause, Doubt};
use crate::facts::{header, scope};
use crate::map::{CrateHeader, Declared, DefMap, Scope, ScopeImport};
use crate::{Db, Meaning, def_info};

/// How many imports may be followed one through another.
const IMPORT_DEPTH_LIMIT: usize = 256;
const TOO_LONG: &str = "the chain of imports is longer than Sage's limit";

pub(crate) struct Resolver<'a> {
    db: &'a dyn Db,
    krate: CrateId,
    tables: Tables<'a>,
    /// The imports that are being followed.
    following: Vec<&'a ScopeImport>,
    followed: u32,
    /// How often an import has led back to one that is being followed.
    cycles: u32,
    glob_depth: usize,
    globs: FxHashMap<(DefId, usize), Resolution>,
    /// The keys in `globs` of those that were not found.
    failed_globs: Vec<(DefId, usize)>,
    glob_search: GlobSearch<'a>,
    is_finding_prelude: bool,
    /// Set in the resolver that weighs two rivals, so that it starts no other.
    ignores_rivals: bool,
    /// Where each name that it looks for is noted.
    lookups: Option<&'a Lookups>,
}

/// How much a collection takes in.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Extent {
    Crate,
    ModuleFile,
    /// The members or the blocks of one item.
    Item,
}

/// How the resolver searches through globs.
#[derive(Copy, Clone)]
enum GlobSearch<'a> {
    /// Where there are many, a query says which.
    Finished,
    /// Where there are many, these say which.
    Collecting(&'a GlobTables),
    /// Not at all.
    Refused { was_needed: bool },
}

/// Which scopes the resolver reads itself. It asks a query about any other.
#[derive(Copy, Clone)]
enum Tables<'a> {
    None,
    /// Those of a collection in progress.
    Collecting(&'a DefMap, Extent),
    /// All of the crate's. It resolves their globs itself only if it is the one to answer that query.
    Finished {
        finds_globs: bool,
    },
}

/// The modules that one search through globs has been to.
type Visited = FxHashMap<DefId, Resolution>;

impl<'a> Resolver<'a> {
    /// For a body, which must depend on single names only.
    pub fn asking(db: &'a dyn Db, krate: CrateId) -> Resolver<'a> {
        Resolver {
            db,
            krate,
            tables: Tables::None,
            following: Vec::new(),
            followed: 0,
            cycles: 0,
            glob_depth: 0,
            globs: FxHashMap::default(),
            failed_globs: Vec::new(),
            glob_search: GlobSearch::Finished,
            is_finding_prelude: false,
            ignores_rivals: false,
            lookups: None,
        }
    }

    pub fn noting(self, lookups: Option<&'a Lookups>) -> Resolver<'a> {
        Resolver { lookups, ..self }
    }

    pub fn collecting(
        db: &'a dyn Db,
        krate: CrateId,
        map: &'a DefMap,
        globs: &'a GlobTables,
        extent: Extent,
    ) -> Resolver<'a> {
        let glob_search = GlobSearch::Collecting(globs);
        Resolver { tables: Tables::Collecting(map, extent), glob_search, ..Resolver::asking(db, krate) }
    }

    pub(super) fn finished(db: &'a dyn Db, krate: CrateId) -> Resolver<'a> {
        Resolver { tables: Tables::Finished { finds_globs: false }, ..Resolver::asking(db, krate) }
    }

    pub(super) fn finding_globs(db: &'a dyn Db, krate: CrateId) -> Resolver<'a> {
        Resolver { tables: Tables::Finished { finds_globs: true }, ..Resolver::asking(db, krate) }
    }

    pub(super) fn own_scope(&self, module: DefId) -> Option<&'a Scope> {
        match self.tables {
            // A query would follow imports back into the file as the summary has it, and note no look-up.
            Tables::Collecting(map, Extent::ModuleFile) if module.krate == self.krate => {
                map.scopes.get(&module).or_else(|| Some(scope(self.db, module)))
            }
            Tables::Collecting(map, _) => map.scopes.get(&module),
            Tables::Finished { .. } if module.krate == self.krate => Some(scope(self.db, module)),
            _ => None,
        }
    }

    fn info(&self, def: DefId) -> &'a DefInfo {
        let collected = if let Tables::Collecting(map, _) = self.tables { map.entries.get(&def) } else { None };
        collected.map_or_else(|| def_info(self.db, def), |entry| &entry.info)
    }

    fn header(&self) -> &'a CrateHeader {
        if let Tables::Collecting(map, Extent::Crate) = self.tables { &map.header } else { header(self.db, self.krate) }
    }

    pub fn in_module(&mut self, module: DefId, name: Symbol, namespace: Namespace) -> Resolution {
        self.search(module, name, namespace, &mut Visited::default())
    }

    fn search(&mut self, module: DefId, name: Symbol, namespace: Namespace, visited: &mut Visited) -> Resolution {
        let Some(scope) = self.own_scope(module) else {
            // What is ambiguous in another crate is a lint here.
            let outcome = name_in(self.db, module, name, namespace);
            return if module.krate == self.krate { outcome } else { outcome.settled() };
        };
        let cycles = self.cycles;
        match self.declared(module, scope, name, namespace) {
            // An import that leads back to the one being followed may get its item from the very glob that it would hide.
            blocked @ Resolution::Blocked(_) if self.cycles > cycles && !self.following.is_empty() => {
                Some(self.through_globs(module, scope, name, namespace, visited))
                    .filter(|it| matches!(it, Resolution::Found(_)))
                    .unwrap_or(blocked)
            }
            declared => declared.or_else(|| self.through_globs(module, scope, name, namespace, visited)),
        }
    }

    /// What the scope declares or imports by name.
    fn declared(&mut self, module: DefId, scope: &'a Scope, name: Symbol, namespace: Namespace) -> Resolution {
        self.lookups.inspect(|lookups| lookups.note(Some(module), name));
        let mut outcome = Resolution::Missing;
        for declared in scope.names.get(&name).into_iter().flatten() {
            let next = match declared {
                Declared::Def(declared, def, visibility) if *declared == namespace => {
                    Resolution::Found(Binding::new(Meaning::Def(*def), *visibility))
                }
                Declared::Import(import) if !matches!(outcome, Resolution::Found(_)) => {
                    let imported = self.import(module, import, namespace);
                    self.widened_by_globs(module, scope, name, namespace, import, imported)
                }
                Declared::Doubtful(reason) => {
                    return Resolution::Blocked(Doubt { reason: *reason, cause: Cause::Other });
                }
                _ => continue,
            };
            if !matches!(outcome, Resolution::Found(_)) && next != Resolution::Missing {
                outcome = next;
            }
        }
        outcome
    }

    pub(super) fn reaches(&self, visibility: Visibility, from: DefId) -> bool {
        reaches(&|def| self.info(def), visibility, from)
    }

    fn limited(&self, binding: Binding, limit: Visibility) -> Binding {
        Binding { visibility: narrower(&|def| self.info(def), binding.visibility, limit), ..binding }
    }

    /// A lone name, from a module or block outwards.
    pub fn lexical(&mut self, from: DefId, name: Symbol, namespace: Namespace, is_import: bool) -> Resolution {
        let Some(scope) = self.own_scope(from) else { return name_from(self.db, from, name, namespace) };
        let globbed = |this: &mut Self| this.through_globs(from, scope, name, namespace, &mut Visited::default());
        let declared = self.declared(from, scope, name, namespace);
        if self.info(from).kind == DefKind::Block {
            let mut around = std::iter::successors(self.info(from).parent, |def| self.info(*def).parent);
            let outer = around
                .find(|def| matches!(self.info(*def).kind, DefKind::Module | DefKind::Block))
                .unwrap_or(DefId::root(self.krate));
            let outside = |this: &mut Self| this.lexical(outer, name, namespace, is_import);
            return declared.or_else(|| {
                let globbed = globbed(self);
                self.glob_or_outer(globbed, name, namespace, outside)
            });
        }
        // In an import, a name that both a glob and a crate have is an error, so the cheaper one can go first.
        let early = if is_import && namespace == Namespace::Type { self.extern_crate(name).def() } else { None };
        let declared = self.generated_or_crate(declared, from, name, namespace);
        declared.or_else(|| early.map_or(Resolution::Missing, Resolution::public)).or_else(|| {
            let globbed = globbed(self);
            self.glob_or_outer(globbed, name, namespace, |this| this.around_module(from, name, namespace))
        })
    }

    /// A lone name as the imports see it that both start and end with it.
    pub(super) fn behind_import(&mut self, from: DefId, name: Symbol) -> Resolution {
        let declared = self.own_scope(from).and_then(|scope| scope.names.get(&name));
        self.following.extend(declared.into_iter().flatten().filter_map(|declared| match declared {
            Declared::Import(import) if import.path.segments.first() == Some(&name) => Some(&**import),
            _ => None,
        }));
        self.lexical(from, name, Namespace::Type, false)
    }
}
