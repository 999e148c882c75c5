//! What a move has to change, gathered over all views, and the paths by which things can be named afterwards.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sage_ir::graph::Crate;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefKind, SourceFile, ancestors, def_info, nameable_crates, path_to, spell_path};
use sage_syntax::{Symbol, sym};

use super::Move;
use super::dependencies::Want;
use super::modules::ModulePath;
use super::pieces::Moved;
use super::visibility::{Scope, Visibilities};
use crate::answer::Outcome;
use crate::context::Context;
use crate::edit::draft::Draft;
use crate::edit::imports::{Import, ImportPlace};
use crate::lexed::Lexed;
use crate::names::entity::Entity;
use crate::names::gates::Gates;

#[derive(Default)]
pub(super) struct Plan {
    /// The edits of text where it stands now.
    pub draft: Draft,
    /// Each with the conditions of each of its users. Without a place, it is for the destination.
    pub imports: BTreeMap<(Option<ImportPlace>, Import), BTreeSet<Gates>>,
    pub visibilities: Visibilities,
    /// Where the new modules must be visible.
    pub new_modules: Vec<Scope>,
    pub dependencies: BTreeSet<Want>,
}

/// Adds to the plan what one view shows.
pub(super) struct Planner<'a> {
    pub context: Context<'a>,
    pub db: &'a dyn Db,
    pub whole: &'a Move,
    pub moved: Moved<'a>,
    pub plan: &'a mut Plan,
    files: FxHashMap<SourceFile, Rc<Lexed>>,
}

/// Code that names something, as it will be afterwards.
#[derive(Clone)]
pub(super) struct Viewer {
    /// A scope that exists now, and that sees what it will see.
    pub scope: DefId,
    pub module: ModulePath,
}

impl Plan {
    pub fn imported_names(&self) -> impl Iterator<Item = Symbol> {
        let name = |import: &Import| import.alias.as_deref().or(import.path.rsplit("::").next()).map(Symbol::new);
        self.imports.keys().filter_map(move |(_, import)| name(import)).filter(|name| *name != sym::UNDERSCORE)
    }
}

impl<'a> Planner<'a> {
    pub fn new(context: Context<'a>, whole: &'a Move, plan: &'a mut Plan) -> Outcome<Planner<'a>> {
        let moved = Moved::of(context, whole)?;
        Ok(Planner { context, db: context.db, whole, moved, plan, files: FxHashMap::default() })
    }

    pub fn lexed(&mut self, file: SourceFile) -> Rc<Lexed> {
        self.files.entry(file).or_insert_with(|| Rc::new(Lexed::of(self.db, file))).clone()
    }

    /// None for moved code, in a variant of its crate that lacks the destination.
    pub fn viewer(&self, item: DefId, scope: DefId) -> Option<Viewer> {
        let module = self.moved.module_after(self.db, item);
        let scope = if self.moved.has(self.db, item) { self.destination_for(item.krate)? } else { scope };
        Some(Viewer { scope, module })
    }

    /// The part of the destination that exists, as code of this crate sees it.
    pub fn destination_for(&self, user: CrateId) -> Option<DefId> {
        let (graph, destination) = (self.db.graph(), &self.whole.destination);
        let is_it = |krate: &&Crate| *krate.root_file == *destination.path.root;
        let used = graph[user].dependencies.iter().map(|dependency| &graph[dependency.krate]);
        let leaves = self.whole.pieces.iter().any(|piece| *piece.from.root == *graph[user].root_file);
        let alike = self.context.members().filter(is_it).find(|it| it.is_test == (leaves && graph[user].is_test));
        let own = Some(&graph[user]).filter(is_it).or(alike.filter(|_| leaves));
        let krate = own.or_else(|| used.clone().find(is_it)).or(alike).unwrap_or(&graph[destination.existing.krate]);
        let module = DefId { krate: krate.id, ..destination.existing };
        (module.is_root() || def_info(self.db, module).kind == DefKind::Module).then_some(module)
    }

    /// A path to the destination, which is made visible along it.
    pub fn path_to_destination(&mut self, viewer: &Viewer, reason: Symbol) -> Option<Vec<Symbol>> {
        let destination = &self.whole.destination;
        let existing = self.destination_for(viewer.scope.krate)?;
        let mut path = if viewer.module.root == destination.path.root {
            self.declared_path(viewer, existing, reason)?
        } else {
            self.route(viewer, existing, reason)?
        };
        path.extend(destination.new.iter().map(|(name, _)| *name));
        self.plan.new_modules.push(Scope::Within(viewer.module.clone()));
        Some(path)
    }

    /// A path to something that stays where it is. If none is open, the one through its own modules is opened.
    pub fn route(&mut self, viewer: &Viewer, def: DefId, reason: Symbol) -> Option<Vec<Symbol>> {
        let (db, graph) = (self.db, self.db.graph());
        // The viewer may be in another variant of the definition's crate, or depend on another.
        let is_same = |krate: &CrateId| graph[*krate].root_file == graph[def.krate].root_file;
        let near =
            [viewer.scope.krate].into_iter().chain(graph[viewer.scope.krate].dependencies.iter().map(|it| it.krate));
        let twin = near
            .filter(is_same)
            .map(|krate| DefId { krate, ..def })
            .find(|it| it.is_root() || def_info(db, *it).kind == def_info(db, def).kind);
        let avoids_pieces =
            |path: &Vec<Symbol>| self.whole.targets.iter().all(|it| !path[..path.len() - 1].contains(&it.sought.name));
        if let Some(path) = path_to(db, viewer.scope, twin.unwrap_or(def)).filter(avoids_pieces) {
            return Some(path);
        }
        if graph[def.krate].is_editable() {
            return self.declared_path(viewer, def, reason);
        }
        // The crate that it comes from knows the way.
        let source = self.moved.defs.first().map(|moved| DefId::root(moved.krate))?;
        let path = path_to(db, source, def)?;
        let (root, _) = nameable_crates(db, source).into_iter().find(|(_, name)| *name == path[0])?;
        self.crate_name(viewer, root.krate, Some(path[0]), reason)?;
        Some(path)
    }

    fn declared_path(&mut self, viewer: &Viewer, def: DefId, reason: Symbol) -> Option<Vec<Symbol>> {
        let (db, mut path) = (self.db, Vec::new());
        for step in ancestors(db, def).filter(|it| !it.is_root()) {
            if !def_info(db, step).kind.is_nameable() {
                return None;
            }
            self.demand(Entity::Def(step), &Scope::Within(viewer.module.clone()));
            path.push(def_info(db, step).name);
        }
        path.push(self.crate_name(viewer, def.krate, None, reason)?);
        path.reverse();
        Some(path)
    }

    /// Notes a dependency that is lacking.
    fn crate_name(
        &mut self,
        viewer: &Viewer,
        used: CrateId,
        known_as: Option<Symbol>,
        reason: Symbol,
    ) -> Option<Symbol> {
        let graph = self.db.graph();
        if *graph[used].root_file == *viewer.module.root {
            return Some(sym::CRATE);
        }
        let user = &graph[viewer.scope.krate];
        if let Some(known) = user.dependencies.iter().find(|it| graph[it.krate].root_file == graph[used].root_file) {
            return Some(known.name);
        }
        let name = known_as.unwrap_or(graph[used].name);
        self.plan.dependencies.insert(Want { user: user.id, used, name, reason });
        Some(name)
    }

    pub fn spelled(&self, viewer: &Viewer, path: &[Symbol]) -> String {
        spell_path(path, self.db.graph()[viewer.scope.krate].edition)
    }

    pub fn add_import(&mut self, place: Option<ImportPlace>, import: Import, user: Gates) {
        self.plan.imports.entry((place, import)).or_default().insert(user);
    }
}
