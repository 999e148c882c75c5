//! Follows imports and globs on demand.
//!
//! Within one crate they may form cycles, so one resolver follows them all the way and notices when it comes round.
//! Crates form no cycles, so a step into another one is a query.

mod ambiguity;

use rustc_hash::FxHashMap;
use sage_ir::diagnostic::Rival;
use sage_ir::host::MacroKind;
use sage_ir::id::{CrateId, DefId};
use sage_ir::tokens::{Anchor, SimplePath};
use sage_syntax::{Edition, Symbol, sym};

use super::shortlist::{GlobIndex, GlobTables, has_many_globs, shortlisted_globs};
use super::visibility::{modules_around, narrower, reaches};
use super::{Binding, Outcome, Outcomes, glob_targets, lacks_prelude, name_from, name_in};
use crate::collect::Lookups;
use crate::def::{DefInfo, DefKind, Namespace, Primitive, Visibility};
use crate::doubt::{Cause, Doubt, ImportId};
use crate::facts::{header, scope, std_crate};
use crate::map::{CrateHeader, Declared, DefMap, Scope, ScopeImport};
use crate::{Db, Meaning, def_info};

/// How many imports may be followed one through another.
const IMPORT_DEPTH_LIMIT: usize = 256;
/// How many imports one look-up may follow in all: broken ones are tried in every namespace, which can multiply.
const IMPORT_COUNT_LIMIT: u32 = 100_000;
const TOO_LONG: &str = "the chain of imports is longer than Sage's limit";

const NAMESPACES: [Namespace; 3] = [Namespace::Type, Namespace::Value, Namespace::Macro];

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
    globs: FxHashMap<(DefId, usize), Outcome>,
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
type Visited = FxHashMap<DefId, Outcome>;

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

    pub fn in_module(&mut self, module: DefId, name: Symbol, namespace: Namespace) -> Outcome {
        self.search(module, name, namespace, &mut Visited::default())
    }

    fn search(&mut self, module: DefId, name: Symbol, namespace: Namespace, visited: &mut Visited) -> Outcome {
        let Some(scope) = self.own_scope(module) else {
            // What is ambiguous in another crate is a lint here.
            let outcome = name_in(self.db, module, name, namespace);
            return if module.krate == self.krate { outcome } else { outcome.settled() };
        };
        let cycles = self.cycles;
        match self.declared(module, scope, name, namespace) {
            // An import that leads back to the one being followed may get its item from the very glob that it would hide.
            blocked @ Outcome::Blocked(_) if self.cycles > cycles && !self.following.is_empty() => {
                Some(self.through_globs(module, scope, name, namespace, visited))
                    .filter(|it| matches!(it, Outcome::Found(_)))
                    .unwrap_or(blocked)
            }
            declared => declared.or_else(|| self.through_globs(module, scope, name, namespace, visited)),
        }
    }

    /// What the scope declares or imports by name.
    fn declared(&mut self, module: DefId, scope: &'a Scope, name: Symbol, namespace: Namespace) -> Outcome {
        self.lookups.inspect(|lookups| lookups.note(Some(module), name));
        let mut outcome = Outcome::Missing;
        for declared in scope.names.get(&name).into_iter().flatten() {
            let next = match declared {
                Declared::Def(declared, def, visibility) if *declared == namespace => {
                    Outcome::Found(Binding::new(Meaning::Def(*def), *visibility))
                }
                Declared::Import(import) if !matches!(outcome, Outcome::Found(_)) => {
                    let imported = self.import(module, import, namespace);
                    self.widened_by_globs(module, scope, name, namespace, import, imported)
                }
                Declared::Doubtful(reason) => return Outcome::Blocked(Doubt { reason: *reason, cause: Cause::Other }),
                _ => continue,
            };
            if !matches!(outcome, Outcome::Found(_)) && next != Outcome::Missing {
                outcome = next;
            }
        }
        outcome
    }

    /// What a named import brings in. One that brings in nothing at all blocks its name, so that its uses are neither
    /// reported again nor taken for something else.
    pub(super) fn import(&mut self, module: DefId, import: &'a ScopeImport, namespace: Namespace) -> Outcome {
        if self.following.iter().any(|followed| std::ptr::eq(*followed, import)) {
            self.cycles += 1;
            return Outcome::Missing;
        }
        self.followed += 1;
        if self.following.len() >= IMPORT_DEPTH_LIMIT || self.followed > IMPORT_COUNT_LIMIT {
            return Outcome::Blocked(Doubt::new(TOO_LONG));
        }
        self.following.push(import);
        let (prefix, last) = self.import_prefix(module, import);
        let mut find = |namespace| match (namespace, import.textual) {
            (Namespace::Macro, Some(def)) => Outcome::Found(Binding::new(Meaning::Def(def), self.info(def).visibility)),
            _ if import.only_type && namespace != Namespace::Type => Outcome::Missing,
            _ => last.map_or(prefix.unwrap_or(Outcome::Missing), |name| {
                self.step(module, &import.path, prefix, name, namespace, true)
            }),
        };
        let outcome = match find(namespace) {
            Outcome::Found(binding) if last.is_some() || namespace == Namespace::Type => Outcome::Found(binding),
            _ if NAMESPACES.into_iter().any(|other| other != namespace && matches!(find(other), Outcome::Found(_))) => {
                Outcome::Missing
            }
            Outcome::Perhaps(doubt) | Outcome::Blocked(doubt) if doubt.cause != Cause::Unimported => {
                Outcome::Blocked(doubt)
            }
            _ => Outcome::Blocked(Doubt {
                cause: Cause::Import(ImportId::new(module, &import.path)),
                ..Doubt::new(&format!("the import `{}` is not resolved", import.path))
            }),
        };
        let outcome = match outcome {
            // Of a name's namespaces, an import takes those that it may see. If it may see none, that is its own error.
            Outcome::Found(binding)
                if !self.reaches(binding.visibility, module)
                    && self.sees_another(module, import, prefix, last, namespace) =>
            {
                Outcome::Missing
            }
            Outcome::Found(binding) if !self.reaches(binding.visibility, module) => {
                Outcome::Found(Binding { visibility: import.visibility, ..binding })
            }
            Outcome::Found(binding) => Outcome::Found(self.limited(binding, import.visibility)),
            outcome => outcome,
        };
        self.following.pop();
        match outcome {
            Outcome::Found(Binding { rival: Some(Rival::OuterScope), .. }) => outcome.settled(),
            _ => outcome,
        }
    }

    fn sees_another(
        &mut self,
        module: DefId,
        import: &ScopeImport,
        prefix: Option<Outcome>,
        last: Option<Symbol>,
        namespace: Namespace,
    ) -> bool {
        NAMESPACES.into_iter().filter(|other| *other != namespace).any(|other| {
            let found = last.map(|name| self.step(module, &import.path, prefix, name, other, true));
            matches!(found, Some(Outcome::Found(binding)) if self.reaches(binding.visibility, module))
        })
    }

    /// What all but the last segment lead to, if there are any, and the last.
    fn import_prefix(&mut self, module: DefId, import: &ScopeImport) -> (Option<Outcome>, Option<Symbol>) {
        let path = &import.path;
        let (last, before) = path.segments.split_last().map_or((None, &[][..]), |(last, before)| (Some(*last), before));
        let prefix = before.iter().fold(self.anchor(path), |prefix, name| {
            Some(self.step(module, path, prefix, *name, Namespace::Type, true))
        });
        (prefix, last)
    }

    pub(super) fn reaches(&self, visibility: Visibility, from: DefId) -> bool {
        reaches(&|def| self.info(def), visibility, from)
    }

    fn limited(&self, binding: Binding, limit: Visibility) -> Binding {
        Binding { visibility: narrower(&|def| self.info(def), binding.visibility, limit), ..binding }
    }

    fn through_globs(
        &mut self,
        module: DefId,
        scope: &'a Scope,
        name: Symbol,
        namespace: Namespace,
        visited: &mut Visited,
    ) -> Outcome {
        let mut outcome = scope.incomplete.map_or(Outcome::Missing, Outcome::Perhaps);
        let mut first_source = module;
        if scope.globs.is_empty() {
            return outcome;
        }
        if let GlobSearch::Refused { was_needed } = &mut self.glob_search {
            *was_needed = true;
            return outcome;
        }
        if let Some(known) = visited.get(&module) {
            return *known;
        }
        if self.glob_depth >= IMPORT_DEPTH_LIMIT {
            return Outcome::Perhaps(Doubt::new(TOO_LONG));
        }
        // Only the module that was asked about has rivals. In any other, a longer search would mark modules as visited
        // that a later glob still needs.
        let is_start = visited.is_empty();
        visited.insert(module, Outcome::Missing);
        self.glob_depth += 1;
        let shortlist = self.shortlist(module, scope, name);
        let all = 0..if shortlist.is_some() { 0 } else { scope.globs.len() };
        for index in all.chain(shortlist.into_iter().flatten().map(|index| index.0 as usize)) {
            let glob = &scope.globs[index];
            let mut source = module;
            let next = match self.glob_target(module, index) {
                Outcome::Found(Binding { meaning: Meaning::Def(target), .. }) => {
                    source = target;
                    self.search(target, name, namespace, visited)
                }
                Outcome::Perhaps(doubt) | Outcome::Blocked(doubt) => Outcome::Perhaps(doubt),
                _ => Outcome::Missing,
            };
            outcome = match (outcome, next) {
                (_, Outcome::Found(binding)) if !self.reaches(binding.visibility, module) => outcome,
                (Outcome::Found(first), Outcome::Found(second)) if first.meaning != second.meaning => {
                    let candidates = [(first_source, first), (source, self.limited(second, glob.visibility))];
                    Outcome::Found(self.between_globs(candidates, name, namespace))
                }
                // The same item through two globs is as visible as the more visible of them.
                (Outcome::Found(first), Outcome::Found(second)) => {
                    let second = self.limited(second, glob.visibility);
                    let is_wider = self.limited(first, second.visibility) == first;
                    Outcome::Found(if is_wider { Binding { rival: first.rival, ..second } } else { first })
                }
                (_, Outcome::Found(binding)) => {
                    first_source = source;
                    Outcome::Found(self.limited(binding, glob.visibility)).settled()
                }
                (_, Outcome::Perhaps(doubt) | Outcome::Blocked(doubt)) => outcome.or_else(|| Outcome::Perhaps(doubt)),
                _ => outcome,
            };
            let is_public = matches!(outcome, Outcome::Found(Binding { visibility: Visibility::Public, .. }));
            if is_public && !(is_start && self.looks_for_rivals()) {
                break;
            }
        }
        self.glob_depth -= 1;
        visited.insert(module, outcome);
        outcome
    }

    /// The globs that are worth searching for a name. None for all of them.
    fn shortlist(&self, module: DefId, scope: &Scope, name: Symbol) -> Option<Vec<GlobIndex>> {
        match self.glob_search {
            _ if !has_many_globs(module, scope) => None,
            GlobSearch::Collecting(tables) => {
                self.lookups.inspect(|lookups| lookups.note(None, name));
                tables.shortlist(self, module, name)
            }
            _ => Some(shortlisted_globs(self.db, module, name).to_vec()),
        }
    }

    /// What a glob imports from, if that can be found without a search through any glob.
    pub(super) fn plain_target(&self, module: DefId, glob: &ScopeImport) -> Option<DefId> {
        let glob_search = GlobSearch::Refused { was_needed: false };
        let mut resolver =
            Resolver { tables: self.tables, glob_search, ..Resolver::asking(self.db, self.krate) }.noting(self.lookups);
        let target = resolver.path(module, &glob.path, Namespace::Type, true).last()?.def();
        target.filter(|_| matches!(resolver.glob_search, GlobSearch::Refused { was_needed: false }))
    }

    /// The module or enum that a glob imports from.
    pub(super) fn glob_target(&mut self, module: DefId, index: usize) -> Outcome {
        let own = self.own_scope(module).filter(|_| !matches!(self.tables, Tables::Finished { finds_globs: false }));
        let Some(glob) = own.and_then(|scope| scope.globs.get(index)) else {
            return glob_targets(self.db, module).get(index).copied().unwrap_or(Outcome::Missing);
        };
        if let Some(known) = self.globs.get(&(module, index)) {
            return *known;
        }
        if self.following.len() >= IMPORT_DEPTH_LIMIT {
            return Outcome::Perhaps(Doubt::new(TOO_LONG));
        }
        // A glob cannot lead through itself.
        self.globs.insert((module, index), Outcome::Missing);
        self.following.push(glob);
        let target =
            match self.path(module, &glob.path, Namespace::Type, true).last().copied().or(self.anchor(&glob.path)) {
                Some(Outcome::Found(binding)) => Outcome::Found(binding),
                Some(Outcome::Perhaps(doubt) | Outcome::Blocked(doubt)) => {
                    Outcome::Perhaps(Doubt { cause: doubt.cause.of_dependents(), ..doubt })
                }
                None => Outcome::public(DefId::root(self.krate)),
                Some(Outcome::Missing) => {
                    let doubt = Doubt::new(&format!("the import `{}::*` is not resolved", glob.path));
                    Outcome::Perhaps(Doubt { cause: Cause::Unimported, ..doubt })
                }
            };
        self.following.pop();
        if matches!(target, Outcome::Found(_)) {
            // Globs that failed while this one was being followed may have needed it.
            self.failed_globs.drain(..).for_each(|failed| _ = self.globs.remove(&failed));
        } else {
            self.failed_globs.push((module, index));
        }
        self.globs.insert((module, index), target);
        target
    }

    /// A lone name, from a module or block outwards.
    pub fn lexical(&mut self, from: DefId, name: Symbol, namespace: Namespace, is_import: bool) -> Outcome {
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
        declared.or_else(|| early.map_or(Outcome::Missing, Outcome::public)).or_else(|| {
            let globbed = globbed(self);
            self.glob_or_outer(globbed, name, namespace, |this| this.around_module(from, name, namespace))
        })
    }

    /// A lone name as the imports see it that both start and end with it.
    pub(super) fn behind_import(&mut self, from: DefId, name: Symbol) -> Outcome {
        let declared = self.own_scope(from).and_then(|scope| scope.names.get(&name));
        self.following.extend(declared.into_iter().flatten().filter_map(|declared| match declared {
            Declared::Import(import) if import.path.segments.first() == Some(&name) => Some(&**import),
            _ => None,
        }));
        self.lexical(from, name, Namespace::Type, false)
    }

    /// Without its prelude a module keeps the primitive types, and std's macros.
    fn around_module(&mut self, module: DefId, name: Symbol, namespace: Namespace) -> Outcome {
        let may_lose = namespace != Namespace::Macro && Primitive::from_name(name.as_str()).is_none();
        if may_lose && matches!(self.tables, Tables::Finished { .. }) && *lacks_prelude(self.db, module) {
            return Outcome::Missing;
        }
        self.in_preludes(name, namespace)
    }

    fn in_preludes(&mut self, name: Symbol, namespace: Namespace) -> Outcome {
        let first = match namespace {
            Namespace::Type => self.extern_crate(name),
            Namespace::Macro => {
                self.header().macro_use.iter().rev().fold(Outcome::Missing, |outcome, (krate, listed)| {
                    let is_listed = listed.is_empty() || listed.contains(&name);
                    outcome.or_else(|| {
                        if is_listed { self.exported(DefId::root(*krate), name, namespace) } else { Outcome::Missing }
                    })
                })
            }
            Namespace::Value => Outcome::Missing,
        };
        let primitive = Primitive::from_name(name.as_str()).filter(|_| namespace == Namespace::Type);
        match primitive {
            Some(primitive) => {
                first.or_else(|| Outcome::Found(Binding::new(Meaning::Primitive(primitive), Visibility::Public)))
            }
            None => first.or_else(|| self.in_std_prelude(name, namespace)),
        }
    }

    fn exported(&mut self, module: DefId, name: Symbol, namespace: Namespace) -> Outcome {
        match self.in_module(module, name, namespace) {
            Outcome::Found(binding) if binding.visibility != Visibility::Public => Outcome::Missing,
            outcome => outcome,
        }
    }

    /// `std`, or `core` without it.
    fn library(&self) -> Option<DefId> {
        std_crate(self.db, self.krate, if self.header().no_std { sym::CORE } else { sym::STD }).map(DefId::root)
    }

    pub(super) fn prelude(&mut self) -> Option<DefId> {
        let Some(path) = &self.header().prelude else {
            let edition = match self.db.graph()[self.krate].edition {
                Edition::E2015 => "rust_2015",
                Edition::E2018 => "rust_2018",
                Edition::E2021 => "rust_2021",
                Edition::E2024 => "rust_2024",
            };
            let library = self.library().filter(|library| library.krate != self.krate)?;
            return ["prelude", edition]
                .into_iter()
                .try_fold(library, |module, name| self.in_module(module, Symbol::new(name), Namespace::Type).def());
        };
        if std::mem::replace(&mut self.is_finding_prelude, true) {
            return None;
        }
        let found = self.path(DefId::root(self.krate), path, Namespace::Type, true).last().and_then(|last| last.def());
        self.is_finding_prelude = false;
        found
    }

    fn in_std_prelude(&mut self, name: Symbol, namespace: Namespace) -> Outcome {
        let (library, prelude) = (self.library(), self.prelude());
        if library.is_none() && !self.header().no_core {
            return Outcome::Perhaps(Doubt::new("the sources of the standard library are missing"));
        }
        // Older toolchains keep their macros out of the prelude module, and import them with `#[macro_use]`.
        let root = library.filter(|library| namespace == Namespace::Macro && library.krate != self.krate);
        // A doubt inside std is not passed on: it would make every misspelt name unknown.
        let mut found = [prelude, root].into_iter().flatten().map(|module| self.exported(module, name, namespace));
        found.find(|found| matches!(found, Outcome::Found(_))).unwrap_or(Outcome::Missing)
    }

    fn extern_crate(&self, name: Symbol) -> Outcome {
        let (krate, header) = (&self.db.graph()[self.krate], self.header());
        let declared = header.extern_crates.iter().find(|(declared, _)| *declared == name).map(|(_, krate)| *krate);
        let given = || krate.dependency(name).filter(|found| found.in_prelude || name == sym::STD && !header.no_std);
        match declared.or_else(|| Some(given()?.krate)) {
            Some(krate) => Outcome::public(DefId::root(krate)),
            None if Primitive::from_name(name.as_str()).is_some() || krate.is_std() => Outcome::Missing,
            None => krate.incomplete.as_deref().map_or(Outcome::Missing, |reason| Outcome::Perhaps(Doubt::new(reason))),
        }
    }

    /// What a path has reached before its first segment.
    pub fn anchor(&self, path: &SimplePath) -> Option<Outcome> {
        match path.anchor {
            Anchor::Crate(krate) if self.db.graph().crates.contains_key(&krate) => {
                Some(Outcome::public(DefId::root(krate)))
            }
            Anchor::Crate(_) => Some(Outcome::Blocked(Doubt::new("`$crate` names a crate that is not known"))),
            _ => None,
        }
    }

    /// Resolves every segment, for a path that cannot go through a type.
    pub fn path(&mut self, from: DefId, path: &SimplePath, namespace: Namespace, is_import: bool) -> Outcomes {
        let (mut outcomes, mut prefix) = (Outcomes::new(), self.anchor(path));
        for (index, name) in path.segments.iter().enumerate() {
            let namespace = if index + 1 == path.segments.len() { namespace } else { Namespace::Type };
            let outcome = self.step(from, path, prefix, *name, namespace, is_import);
            outcomes.push(outcome);
            if !matches!(outcome, Outcome::Found(_)) {
                break;
            }
            prefix = Some(outcome);
        }
        outcomes
    }

    /// Like [`Resolver::path`], for an import of several segments whose first is known.
    pub fn path_after(&mut self, from: DefId, path: &SimplePath, first: Outcome, namespace: Namespace) -> Outcomes {
        let mut outcomes = Outcomes::from_elem(first, 1);
        while let (Some(&prefix @ Outcome::Found(_)), Some(name)) = (outcomes.last(), path.segments.get(outcomes.len()))
        {
            let namespace = if outcomes.len() + 1 == path.segments.len() { namespace } else { Namespace::Type };
            outcomes.push(self.step(from, path, Some(prefix), *name, namespace, true));
        }
        outcomes
    }

    /// One segment of `path`, after what `prefix` is. Only the path's anchor and edition are read.
    pub fn step(
        &mut self,
        from: DefId,
        path: &SimplePath,
        prefix: Option<Outcome>,
        name: Symbol,
        namespace: Namespace,
        is_import: bool,
    ) -> Outcome {
        let root = DefId::root(self.krate);
        let module_around = |def, level| {
            modules_around(&|def| self.info(def), def).nth(level).map_or(Outcome::Missing, Outcome::public)
        };
        match (prefix, name) {
            (Some(failed @ (Outcome::Missing | Outcome::Perhaps(_) | Outcome::Blocked(_))), _) => failed,
            (_, sym::CRATE | sym::SELF | sym::SUPER) if namespace != Namespace::Type => Outcome::Missing,
            (Some(prefix), sym::SELF) => prefix,
            (Some(prefix), sym::SUPER) => prefix.def().map_or(Outcome::Missing, |module| module_around(module, 1)),
            (Some(prefix), _) => match prefix.def().map(|def| (def, self.info(def).kind)) {
                Some((module, DefKind::Module | DefKind::Enum)) => self.in_module(module, name, namespace),
                _ => Outcome::Missing,
            },
            (None, sym::CRATE) => Outcome::public(root),
            (None, sym::SELF) => module_around(from, 0),
            (None, sym::SUPER) => module_around(from, 1),
            (None, _) => {
                let is_global = path.anchor == Anchor::Global;
                let extern_crate =
                    |this: &Self| if namespace == Namespace::Type { this.extern_crate(name) } else { Outcome::Missing };
                if path.edition == Edition::E2015 && (is_global || is_import) {
                    self.in_module(root, name, namespace).or_else(|| extern_crate(self))
                } else if is_global {
                    extern_crate(self)
                } else {
                    self.lexical(from, name, namespace, is_import)
                }
            }
        }
    }

    /// Bang macros and the others share a namespace, but neither kind hides the other.
    pub fn macro_path(&mut self, from: DefId, path: &SimplePath, kind: MacroKind) -> Outcomes {
        let mut outcomes = self.path(from, path, Namespace::Macro, false);
        let is_other_kind = |this: &Self, outcome: Outcome| {
            outcome.def().is_some_and(|def| this.info(def).kind != DefKind::Macro(kind))
        };
        if outcomes.len() == path.segments.len()
            && let Some(last) = outcomes.last_mut().filter(|last| is_other_kind(self, **last))
        {
            let outer = path.lone_name().map_or(Outcome::Missing, |name| self.in_preludes(name, Namespace::Macro));
            let outermost =
                path.lone_name().map_or(Outcome::Missing, |name| self.in_std_prelude(name, Namespace::Macro));
            *last =
                [outer, outermost].into_iter().find(|found| !is_other_kind(self, *found)).unwrap_or(Outcome::Missing);
        }
        outcomes
    }
}
