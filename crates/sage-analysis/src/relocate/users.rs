//! Mends the code that names the moved items, or uses their fields and members.

use rustc_hash::FxHashSet;
use sage_ir::code::{PathId, PathRoot, Shape};
use sage_ir::id::DefId;
use sage_ir::item::Detail;
use sage_resolve::{
    Db, DefKind, FileRange, Lookup, Namespace, Visibility, def_info, enclosing_scope, is_named_in, item_of, lookup_in,
    lookup_lexical, module_of, namespace_of, resolved_body, resolved_signature, scope_defs, scope_of, scopes_outwards,
    traits_declared_in, traits_in_scope,
};
use sage_syntax::{Symbol, sym};

use super::modules::ModulePath;
use super::plan::{Planner, Viewer};
use super::visibility::{Scope, own_visibility, takes_all_fields};
use crate::edit::imports::{Import, ImportPlace};
use crate::names::declared::modules_of;
use crate::names::entity::Entity;
use crate::names::gates::{gates_at, gates_of};
use crate::names::occurrence::Role;
use crate::names::position::module_in;
use crate::names::scoped::resolve_from;
use crate::traced::Spot;
use crate::uses::finder::Mention;
use crate::uses::subject::declared_in_trait;
use crate::views::survey::Survey;
use crate::views::{HOME, ViewId};

impl Planner<'_> {
    pub fn add_users(&mut self, view: ViewId) {
        let (db, whole) = (self.db, self.whole);
        for (survey, is_target) in
            whole.targets.iter().map(|it| (it, true)).chain(whole.members.iter().map(|it| (it, false)))
        {
            for mention in survey.looks.iter().filter(|look| look.view == view).flat_map(|look| look.exact()) {
                let mut meanings =
                    mention.meanings.iter().flatten().copied().filter(|it| survey.sought.subject.is(db, *it));
                let Some(entity) =
                    meanings.find(|it| it.item().is_some_and(|def| self.moved.has(db, def)) || !is_target)
                else {
                    continue;
                };
                if mention.declares() {
                    self.demand(
                        entity,
                        &Scope::Within(self.moved.parent_after(db, entity.item().unwrap_or(mention.occurrence.body))),
                    );
                } else {
                    self.add_user(mention, entity, is_target && mention.occurrence.name.symbol == survey.sought.name);
                }
            }
            if view == HOME && is_target {
                self.add_unresolved(survey);
                survey.sought.subject.entity.item().into_iter().for_each(|def| self.keep_exported(def));
            }
        }
    }

    fn add_user(&mut self, mention: &Mention, entity: Entity, is_named: bool) -> Option<()> {
        let (db, body, name) = (self.db, mention.occurrence.body, mention.occurrence.name);
        let (resolved, def) = (resolved_body(db, body), entity.item()?);
        let viewer = self.viewer(body, scope_of(resolved, &name))?;
        let user = Scope::Within(viewer.module.clone());
        self.demand(entity, &user);
        self.demand_for_interface(mention, entity);
        let declared = declared_in_trait(db, entity).and_then(Entity::item).unwrap_or(def);
        if let Some(of_trait) = def_info(db, declared).parent.filter(|it| def_info(db, *it).kind == DefKind::Trait) {
            return self.keep_in_scope(mention, &viewer, of_trait);
        }
        match mention.occurrence.role {
            Role::Segment { path, index } => {
                if index + 1 == resolved.code[path].segments.len() && takes_all_fields(db, body, path, def) {
                    self.demand_fields(def, &user);
                }
                is_named.then(|| self.mend_path(mention, &viewer, def, (path, index)))?
            }
            Role::Binding(_) if is_named => self.mend_lone_name(mention, &viewer, def),
            _ => None,
        }
    }

    /// An import, or a signature, shows a thing to all who see it.
    fn demand_for_interface(&mut self, mention: &Mention, entity: Entity) -> Option<()> {
        let (db, body, span) = (self.db, mention.occurrence.body, mention.occurrence.name.span);
        let is_in_signature = resolved_signature(db, body)
            .code
            .paths
            .iter()
            .any(|(_, it)| it.segments.iter().any(|it| it.name.span == span));
        let shown_to = match def_info(db, body).kind {
            DefKind::Use => def_info(db, body).visibility,
            DefKind::Struct(_) | DefKind::Union => return None,
            _ => own_visibility(db, Entity::Def(body)).filter(|_| is_in_signature && !self.moved.has(db, body))?,
        };
        let [shown_to, before] = [shown_to, own_visibility(db, entity)?].map(|it| Scope::of(db, &self.moved, it));
        self.demand(entity, if before.covers(&shown_to) { &shown_to } else { &before });
        Some(())
    }

    fn mend_path(
        &mut self,
        mention: &Mention,
        viewer: &Viewer,
        def: DefId,
        (path, index): (PathId, usize),
    ) -> Option<()> {
        let (db, resolved, name) =
            (self.db, resolved_body(self.db, mention.occurrence.body), mention.occurrence.name.symbol);
        let (written, source) = (&resolved.code[path], enclosing_scope(db, def));
        let leaf = if let Shape::Imports(leaves) = &resolved.code.shape {
            leaves.iter().find(|it| it.path == path)
        } else {
            None
        };
        let before = match (index.checked_sub(1), written.root) {
            (Some(index), _) => resolved.path(path).segments.get(index)?.def()?,
            (None, PathRoot::Crate(krate)) => DefId::root(krate),
            _ if leaf.is_some() && resolved.scope.hash == source.hash => source,
            _ => return self.mend_lone_name(mention, viewer, def),
        };
        if before.hash != source.hash && self.still_gives(before, def, &mut FxHashSet::default()) {
            return None;
        }
        let is_whole_leaf = leaf.is_some_and(|it| it.alias.is_none() && !it.is_glob)
            && written.segments[index + 1..].iter().all(|it| it.name.symbol == sym::SELF);
        let token = Spot::of(db, mention.range);
        // The same name may stand for something else too, in another namespace.
        let has_namesake =
            mention.meanings.iter().flatten().filter_map(|it| it.item()).any(|it| !self.moved.has(db, it));
        if is_whole_leaf && viewer.module == self.whole.destination.path && !has_namesake {
            self.plan.draft.imports.remove(&token);
            return Some(());
        }
        let prefix = match mention.call {
            Some(_) => self.prefix_in_rules(mention.range, viewer, name)?,
            None if leaf.is_some() => self.path_to_destination(viewer, name).map(|path| self.spelled(viewer, &path))?,
            None => self.short_prefix(viewer, mention.occurrence.body, name)?,
        };
        match has_namesake {
            true if viewer.module == self.whole.destination.path => {}
            true => self.plan.draft.imports.reroute(&token, &prefix, true),
            false => self.reroute(mention.range, &prefix)?,
        }
        Some(())
    }

    pub fn reroute(&mut self, segment: FileRange, prefix: &str) -> Option<()> {
        let lexed = self.lexed(segment.file);
        self.plan.draft.reroute(self.db, &lexed, lexed.token_at(segment.start)?, prefix);
        Some(())
    }

    /// In code, a path is no longer than it must be.
    fn short_prefix(&mut self, viewer: &Viewer, user: DefId, reason: Symbol) -> Option<String> {
        let (db, destination) = (self.db, &self.whole.destination);
        let path = self.path_to_destination(viewer, reason)?;
        let is_in_scope = |name: &Symbol| {
            let found = lookup_lexical(db, viewer.scope, *name, Namespace::Type);
            let is_it = |def| ModulePath::of(db, def) == destination.path && module_of(db, def) == def;
            !self.moved.has(db, user) && matches!(found, Lookup::Found(it) if it.meaning.def().is_some_and(is_it))
        };
        let is_child = destination.path.parent().as_ref() == Some(&viewer.module);
        Some(match destination.path.names.last() {
            _ if viewer.module == destination.path => String::new(),
            Some(name) if is_child || is_in_scope(name) => self.spelled(viewer, &[*name]),
            _ => self.spelled(viewer, &path),
        })
    }

    /// A macro's rules serve every caller, so the path starts at the macro's own crate.
    fn prefix_in_rules(&mut self, token: FileRange, viewer: &Viewer, reason: Symbol) -> Option<String> {
        let (lexed, mut path) = (self.lexed(token.file), self.path_to_destination(viewer, reason)?);
        let at = lexed.token_at(token.start)?;
        let start = lexed.path_start(lexed.import_list_around(lexed.path_start(at)).unwrap_or(at));
        let owner = module_in(self.context, token.file).ok()?;
        if !lexed.tokens[start].is_punct(b'$')
            || ModulePath::of(self.db, owner).root != self.whole.destination.path.root
        {
            return Some(self.spelled(viewer, &path));
        }
        path[0] = sym::CRATE;
        Some(format!("${}", self.spelled(viewer, &path)))
    }

    /// A path in a macro's rule that nothing uses.
    fn add_unresolved(&mut self, survey: &Survey) {
        for open in survey.leading() {
            let token = open.spot.range(self.db, open.length);
            self.add_unresolved_at(token, survey);
        }
    }

    fn add_unresolved_at(&mut self, token: FileRange, survey: &Survey) -> Option<()> {
        let (db, def, lexed) = (self.db, survey.sought.subject.entity.item()?, self.lexed(token.file));
        let path = lexed.path_ending_at(lexed.token_at(token.start)?)?;
        let module = module_in(self.context, token.file).ok()?;
        let before = resolve_from(self.context, module, module, &path[..path.len() - 1]);
        before.iter().find(|it| it.item().is_some_and(|it| it.hash == enclosing_scope(db, def).hash))?;
        let viewer = Viewer { scope: module, module: ModulePath::of(db, module) };
        let prefix = self.prefix_in_rules(token, &viewer, survey.sought.name)?;
        self.reroute(token, &prefix)
    }

    fn mend_lone_name(&mut self, mention: &Mention, viewer: &Viewer, def: DefId) -> Option<()> {
        let (db, name) = (self.db, mention.occurrence.name);
        let (scope, namespace) =
            (scope_of(resolved_body(db, mention.occurrence.body), &name), namespace_of(def_info(db, def).kind));
        let has_it = |scope: &DefId| matches!(lookup_in(db, *scope, name.symbol, namespace), Lookup::Found(_));
        let holder = scopes_outwards(db, scope).find(has_it).unwrap_or(module_of(db, scope));
        self.import_unless_given(mention, viewer, holder, def)
    }

    /// A trait whose member is used.
    fn keep_in_scope(&mut self, mention: &Mention, viewer: &Viewer, of_trait: DefId) -> Option<()> {
        let (db, scope) = (self.db, resolved_body(self.db, mention.occurrence.body).scope);
        let is_by_name = |scope: DefId| {
            scope.hash != enclosing_scope(db, of_trait).hash
                && traits_declared_in(db, scope).list.iter().any(|it| it.1 == of_trait)
        };
        if !self.moved.has(db, of_trait)
            || scopes_outwards(db, scope).any(is_by_name)
            || !traits_in_scope(db, scope).list.contains(&of_trait)
        {
            return None;
        }
        self.import_unless_given(mention, viewer, module_of(db, scope), of_trait)
    }

    /// `holder` is the scope that gives the mention its meaning now.
    fn import_unless_given(&mut self, mention: &Mention, viewer: &Viewer, holder: DefId, def: DefId) -> Option<()> {
        let (db, body, name) = (self.db, mention.occurrence.body, def_info(self.db, def).name);
        let is_at_source = holder.hash == enclosing_scope(db, def).hash
            && ModulePath::of(db, holder).root == ModulePath::of(db, def).root;
        if viewer.module == self.whole.destination.path
            || !is_at_source && self.still_gives(holder, def, &mut FxHashSet::default())
        {
            return None;
        }
        let path = [self.path_to_destination(viewer, name)?, vec![name]].concat();
        let gates = &gates_at(db, body, mention.occurrence.name.span) - &gates_of(db, holder);
        self.add_import(Some(ImportPlace::of(db, holder)?), Import::of(self.spelled(viewer, &path)), gates);
        Some(())
    }

    /// Whether a scope other than its own still has the item afterwards: by an import that is mended itself, or by a glob
    /// of a module that has it.
    fn still_gives(&self, scope: DefId, def: DefId, seen: &mut FxHashSet<DefId>) -> bool {
        let (db, info) = (self.db, def_info(self.db, def));
        if scope.hash == enclosing_scope(db, def).hash && ModulePath::of(db, scope).root == ModulePath::of(db, def).root
            || !seen.insert(scope)
        {
            return false;
        }
        let is_destination = module_of(db, scope) == scope && ModulePath::of(db, scope) == self.whole.destination.path;
        let has_it = matches!(lookup_in(db, scope, info.name, namespace_of(info.kind)), Lookup::Found(_));
        is_destination && (seen.len() == 1 || info.visibility == Visibility::Public)
            || has_it && is_named_in(db, scope, info.name)
            || has_it
                && globs(db, scope)
                    .any(|(glob, target)| self.exports(glob, target, def) || self.still_gives(target, def, seen))
    }

    /// A `pub use module::*` has made the item a part of an API, in which it stays.
    fn keep_exported(&mut self, def: DefId) {
        let (db, name) = (self.db, def_info(self.db, def).name);
        for module in [DefId::root(def.krate)].into_iter().chain(modules_of(self.context, def.krate)) {
            let Some((glob, _)) = globs(db, module).find(|(glob, target)| self.exports(*glob, *target, def)) else {
                continue;
            };
            let viewer = Viewer { scope: module, module: ModulePath::of(db, module) };
            let is_given = viewer.module == self.whole.destination.path
                || globs(db, module).any(|(glob, it)| {
                    def_info(db, glob).visibility == Visibility::Public
                        && ModulePath::of(db, it) == self.whole.destination.path
                });
            if let Some(path) = self.path_to_destination(&viewer, name).filter(|_| !is_given) {
                let import = Import {
                    visibility: "pub ".to_owned(),
                    ..Import::of(self.spelled(&viewer, &[path, vec![name]].concat()))
                };
                let gates = &(&gates_of(db, def) | &gates_of(db, glob)) - &gates_of(db, module);
                ImportPlace::of(db, module)
                    .into_iter()
                    .for_each(|place| self.add_import(Some(place), import.clone(), gates.clone()));
            }
        }
    }

    fn exports(&self, glob: DefId, target: DefId, def: DefId) -> bool {
        let is_public = |def: DefId| def_info(self.db, def).visibility == Visibility::Public;
        is_public(glob)
            && is_public(def)
            && ModulePath::of(self.db, target) == ModulePath::of(self.db, enclosing_scope(self.db, def))
    }
}

/// Each `use` of a scope that has a glob of a module, with that module.
fn globs(db: &dyn Db, scope: DefId) -> impl Iterator<Item = (DefId, DefId)> {
    let has_glob = move |def: &DefId| {
        let detail = item_of(db, *def).map(|item| &item.outline(db).detail);
        def_info(db, *def).kind == DefKind::Use
            && matches!(detail, Some(Detail::Imports(all)) if all.iter().any(|it| it.is_glob))
    };
    scope_defs(db, scope).into_iter().filter(has_glob).flat_map(move |def| {
        let resolved = resolved_body(db, def);
        let leaves = if let Shape::Imports(leaves) = &resolved.code.shape { &leaves[..] } else { &[] };
        let targets =
            leaves.iter().filter(|it| it.is_glob).filter_map(|it| resolved.path(it.path).segments.last()?.def());
        targets
            .filter(move |it| module_of(db, *it) == *it && db.graph()[it.krate].is_editable())
            .map(move |target| (def, target))
    })
}
