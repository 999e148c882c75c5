//! Gives the moved code what it had where it stood: its names, its traits, its macros, and sight of what it uses.

use sage_ir::code::{Name, PathId, PathRoot};
use sage_ir::id::DefId;
use sage_ir::item::{Detail, ImportOutline, ItemKind, Outline};
use sage_ir::tokens::Anchor;
use sage_resolve::{
    DefKind, FileRange, Lookup, Meaning, Namespace, def_info, enclosing_scope, is_named_in, is_visible, item_of,
    lookup_in, lookup_lexical, module_of, nameable_crates, namespace_of, node_span, resolved_body, scope_defs,
    scope_of, traits_in_scope, written,
};
use sage_syntax::{Edition, Symbol, lex, sym};

use super::modules::ModulePath;
use super::pieces::has_attribute;
use super::plan::{Planner, Viewer};
use super::visibility::{Scope, takes_all_fields};
use crate::edit::draft::{Layer, Part};
use crate::edit::imports::Import;
use crate::edit::items::last_token;
use crate::edit::layout::indentation;
use crate::lexed::is_spelled_at;
use crate::lines::{Lines, find_word};
use crate::names::entity::Entity;
use crate::names::gates::{Gates, attribute, gates_at, gates_of, own_gates};
use crate::names::meaning::meaning;
use crate::names::occurrence::{Occurrence, Role, occurrences};
use crate::traced::Spot;
use crate::uses::stored::portable_hash;
use crate::uses::subject::declared_in_trait;

impl<'a> Planner<'a> {
    pub fn add_needs(&mut self) {
        let db = self.db;
        for def in
            self.moved.defs.clone().into_iter().filter(|it| !matches!(def_info(db, *it).kind, DefKind::Variant(_)))
        {
            let Some(viewer) = self.viewer(def, def) else { continue };
            for occurrence in occurrences(db, def).into_iter().filter(|it| !matches!(it.role, Role::Declaration(_))) {
                self.add_need(&viewer, occurrence);
            }
            if !self.moved.has(db, enclosing_scope(db, def)) {
                self.add_inactive_imports(&viewer, def);
            }
        }
    }

    fn add_need(&mut self, viewer: &Viewer, occurrence: Occurrence) -> Option<()> {
        let (db, user) = (self.db, Scope::Within(viewer.module.clone()));
        let entity = *meaning(db, occurrence).ok()?.first()?;
        let (Entity::Def(def) | Entity::Field { owner: def, .. }) = entity else { return None };
        if def_info(db, def).kind != DefKind::Module {
            self.demand(entity, &user);
        }
        let resolved = resolved_body(db, occurrence.body);
        match occurrence.role {
            Role::Segment { path, index } if index < resolved.path(path).segments.len() => {
                if index + 1 == resolved.code[path].segments.len() && takes_all_fields(db, occurrence.body, path, def) {
                    self.demand_fields(def, &user);
                }
                (index == 0 && resolved.code[path].root == PathRoot::Plain)
                    .then(|| self.keep_path(viewer, occurrence, path))?
            }
            Role::Binding(_) if !self.moved.has(db, def) => self.keep_name(viewer, occurrence, def),
            _ => {
                let member = declared_in_trait(db, entity).and_then(Entity::item).unwrap_or(def);
                let of_trait = def_info(db, member).parent.filter(|it| def_info(db, *it).kind == DefKind::Trait)?;
                self.keep_trait(viewer, occurrence, of_trait)
            }
        }
    }

    /// A path matters up to its first segment that is no module. What follows is found through that.
    fn keep_path(&mut self, viewer: &Viewer, first: Occurrence, path: PathId) -> Option<()> {
        let (db, resolved) = (self.db, resolved_body(self.db, first.body));
        let (names, mut defs) = (&resolved.code[path].segments, Vec::new());
        for def in resolved.path(path).segments.iter().map_while(|meaning| meaning.def()) {
            defs.push(def);
            if module_of(db, def) != def {
                break;
            }
        }
        let keywords =
            names.iter().take_while(|it| [sym::SELF, sym::SUPER, sym::CRATE].contains(&it.name.symbol)).count();
        let last = defs.len().checked_sub(1).filter(|last| last + 1 >= keywords)?;
        // The users' side mends a path to a thing that moves.
        if defs[keywords.saturating_sub(1)..].iter().any(|def| self.moved.has(db, *def)) {
            return None;
        }
        let leaves_crate = ModulePath::of(db, first.body).root != viewer.module.root;
        let is_open = |at: usize| {
            let (module, name) = (defs[at - 1], names[at].name.symbol);
            let Lookup::Found(binding) = lookup_in(db, module, name, namespace_of(def_info(db, defs[at]).kind)) else {
                return true;
            };
            Scope::of(db, &self.moved, binding.visibility).covers(&Scope::Within(viewer.module.clone()))
                || at == last && def_info(db, defs[at]).parent == Some(module)
        };
        let is_own = db.graph()[defs[0].krate].root_file == db.graph()[first.body.krate].root_file;
        if (keywords.max(1)..=last).all(is_open) && !(leaves_crate && is_own && last > 0) {
            if last > 0 {
                self.demand(Entity::Def(defs[last]), &Scope::Within(viewer.module.clone()));
            }
            return match keywords {
                0 => self.keep_name(viewer, first, defs[0]),
                _ => self.keep_keywords(
                    viewer,
                    first.body,
                    &names[..keywords].iter().map(|it| it.name).collect::<Vec<_>>(),
                    defs[keywords - 1],
                ),
            };
        }
        let (token, route) =
            (self.own_token(first.body, names[last].name)?, self.route(viewer, defs[last], names[last].name.symbol)?);
        let (name, prefix) = route.split_last()?;
        if *name != names[last].name.symbol {
            self.plan.draft.respell(&Spot::of(db, token), token.end - token.start, &self.spelled(viewer, &[*name]));
        }
        self.reroute(token, &self.spelled(viewer, prefix))
    }

    /// The `self`, `super` and `crate` that start a path, and that lead to `module`.
    fn keep_keywords(&mut self, viewer: &Viewer, body: DefId, keywords: &[Name], module: DefId) -> Option<()> {
        let afterwards = keywords.iter().try_fold(viewer.module.clone(), |at, keyword| match keyword.symbol {
            sym::CRATE => Some(at.up_to(0)),
            sym::SUPER => at.parent(),
            _ => Some(at),
        });
        if afterwards == Some(ModulePath::of(self.db, module)) {
            return None;
        }
        let (first, last) = (self.own_token(body, keywords[0])?, self.own_token(body, keywords[keywords.len() - 1])?);
        let path = self.route(viewer, module, keywords[0].symbol)?;
        self.plan.draft.replace(
            &Spot::of(self.db, first),
            last.end.checked_sub(first.start)?,
            self.spelled(viewer, &path),
        );
        Some(())
    }

    /// A lone name, or the first of a path. It is imported, unless the destination has another use for it.
    fn keep_name(&mut self, viewer: &Viewer, occurrence: Occurrence, def: DefId) -> Option<()> {
        let (db, name, namespace) = (self.db, occurrence.name.symbol, namespace_of(def_info(self.db, def).kind));
        let source = module_of(db, scope_of(resolved_body(db, occurrence.body), &occurrence.name));
        let found = |lookup| if let Lookup::Found(binding) = lookup { binding.meaning.def() } else { None };
        let is_it =
            |other: Option<DefId>| other.is_some_and(|other| portable_hash(db, other) == portable_hash(db, def));
        if name == sym::SELF_TYPE || self.moved.has(db, source) {
            return None;
        }
        if !is_it(found(lookup_lexical(db, source, name, namespace))) {
            return (namespace == Namespace::Macro).then(|| self.keep_textual_macro(viewer, occurrence, def))?;
        }
        let is_from_prelude = lookup_in(db, source, name, namespace) == Lookup::Missing;
        let is_new = !self.whole.destination.new.is_empty();
        let is_taken = !is_new && found(lookup_in(db, viewer.scope, name, namespace)).is_some();
        let there = found(lookup_lexical(db, viewer.scope, name, namespace)).filter(|_| !is_new || is_from_prelude);
        let stays_in_crate = ModulePath::of(db, source).root == viewer.module.root;
        if is_it(there) || is_new && is_from_prelude && (stays_in_crate || db.graph()[def.krate].is_std()) {
            return None;
        }
        let text = Lines::of(db, db.file(self.whole.destination.place.file())).text;
        if is_taken
            || there.is_some() && find_word(text, name.as_str()).next().is_some()
            || def.is_root() && is_from_prelude
        {
            let (token, route) = (self.own_token(occurrence.body, occurrence.name), self.route(viewer, def, name)?);
            let token = token.filter(|_| route != [name])?;
            self.plan.draft.replace(&Spot::of(db, token), token.end - token.start, self.spelled(viewer, &route));
            return Some(());
        }
        self.import(viewer, source, def, Some(name), gates_at(db, occurrence.body, occurrence.name.span))
    }

    fn keep_trait(&mut self, viewer: &Viewer, occurrence: Occurrence, of_trait: DefId) -> Option<()> {
        let (db, name) = (self.db, def_info(self.db, of_trait).name);
        let source = module_of(db, resolved_body(db, occurrence.body).scope);
        let has_it = |scope| {
            traits_in_scope(db, scope).list.iter().any(|it| portable_hash(db, *it) == portable_hash(db, of_trait))
        };
        let means_it = |lookup| matches!(lookup, Lookup::Found(it) if it.meaning == Meaning::Def(of_trait));
        let is_named = means_it(lookup_in(db, source, name, Namespace::Type));
        let is_from_prelude = !is_named && means_it(lookup_lexical(db, source, name, Namespace::Type));
        let is_new = !self.whole.destination.new.is_empty();
        if self.moved.has(db, source)
            || self.moved.has(db, of_trait)
            || is_from_prelude
            || !has_it(source)
            || !is_new && has_it(viewer.scope)
        {
            return None;
        }
        let is_taken = !is_new && lookup_lexical(db, viewer.scope, name, Namespace::Type) != Lookup::Missing;
        self.import(
            viewer,
            source,
            of_trait,
            Some(name).filter(|_| is_named && !is_taken),
            gates_at(db, occurrence.body, occurrence.name.span),
        )
    }

    /// A `macro_rules!` is in scope only after its definition, so it gets a path.
    fn keep_textual_macro(&mut self, viewer: &Viewer, occurrence: Occurrence, def: DefId) -> Option<()> {
        let (db, info) = (self.db, def_info(self.db, def));
        let parent = info.parent.filter(|it| def_info(db, *it).kind == DefKind::Module)?;
        let is_exported = has_attribute(db, def, sym::MACRO_EXPORT);
        if has_attribute(db, parent, sym::MACRO_USE) && ModulePath::of(db, def).root == viewer.module.root
            || ModulePath::of(db, parent) == viewer.module
        {
            return None;
        }
        let path = if is_exported {
            self.route(viewer, DefId::root(def.krate), info.name)?
        } else {
            self.route(viewer, parent, info.name)?
        };
        if !is_exported {
            let end = last_token(db, def)?;
            let indent = indentation(Lines::of(db, end.file).text, end.start);
            let gate = attribute(&own_gates(db, def)).map_or(String::new(), |it| format!("{it}\n{indent}"));
            let text = format!("\n{indent}{gate}pub(crate) use {};", self.spelled(viewer, &[info.name]));
            self.plan.draft.insert(&Spot::of(db, end).at(end.end), Layer::Beside, vec![Part::Text(text)]);
        }
        let import = Import::of(self.spelled(viewer, &[path, vec![info.name]].concat()));
        self.add_import(None, import, gates_at(db, occurrence.body, occurrence.name.span));
        Some(())
    }

    /// As the source module imports it, where that works from the destination. Without a name, it is a trait as `_`.
    fn import(&mut self, viewer: &Viewer, source: DefId, def: DefId, name: Option<Symbol>, user: Gates) -> Option<()> {
        let db = self.db;
        let is_for_it = |leaf: &ImportOutline| match name {
            Some(name) => bound_name(leaf) == Some(name),
            None => leaf.path.segments.last() == Some(&def_info(db, def).name),
        };
        let own = self
            .leaves(source)
            .into_iter()
            .find(|(item, leaf)| def_info(db, *item).kind == DefKind::Use && is_for_it(leaf));
        let written =
            own.and_then(|(_, leaf)| self.absolute(source, leaf)).filter(|path| self.leads_to(viewer, path, def));
        let path = written.or_else(|| self.route(viewer, def, name.unwrap_or(def_info(db, def).name)))?;
        let alias = match name {
            Some(name) => (path.last() != Some(&name)).then(|| self.spelled(viewer, &[name])),
            None => Some("_".to_owned()),
        };
        let gates = own.map(|(item, _)| own_gates(db, item)).unwrap_or_default();
        self.add_import(None, Import { alias, ..Import::of(self.spelled(viewer, &path)) }, &user | &gates);
        Some(())
    }

    /// The source's imports that a cfg turns off, or that name a missing dependency, cannot be resolved. Each whose name the
    /// item spells is copied.
    fn add_inactive_imports(&mut self, viewer: &Viewer, def: DefId) -> Option<()> {
        let (db, piece) = (self.db, self.moved.piece_of(self.db, def)?);
        let source = module_of(db, enclosing_scope(db, def));
        let is_elsewhere =
            |item: DefId| def_info(db, item).kind == DefKind::Inactive && !own_gates(db, item).contains("test");
        let inactive: Vec<_> = self.leaves(source).into_iter().filter(|(item, _)| is_elsewhere(*item)).collect();
        let text = Lines::of(db, db.file(&piece.text.file)).slice(piece.text.range.clone());
        let tokens = lex(if inactive.is_empty() { "" } else { text }, Edition::E2021).tokens;
        for (item, leaf) in inactive {
            let is_spelled = |name: &Symbol| {
                let starts_path = |at: usize| match &tokens[..at] {
                    [.., first, second] if first.is_punct(b':') && second.is_punct(b':') => false,
                    before => before.last().is_none_or(|token| !token.is_punct(b'.')),
                };
                (0..tokens.len()).any(|at| tokens[at].ident() == Some(*name) && starts_path(at))
            };
            let is_target = |name: &Symbol| self.whole.targets.iter().any(|it| it.sought.name == *name);
            let is_there =
                |name: &Symbol| self.whole.destination.new.is_empty() && is_named_in(db, viewer.scope, *name);
            if bound_name(leaf).filter(|it| is_spelled(it) && !is_target(it) && !is_there(it)).is_some()
                && let Some(path) = self
                    .absolute(source, leaf)
                    .filter(|path| path[0] != sym::CRATE || piece.from.root == viewer.module.root)
            {
                let alias = leaf.alias.map(|alias| self.spelled(viewer, &[alias]));
                self.add_import(
                    None,
                    Import { alias, ..Import::of(self.spelled(viewer, &path)) },
                    &gates_of(db, def) | &own_gates(db, item),
                );
            }
        }
        Some(())
    }

    /// Those of a module's imports, active or not, each with its `use`.
    fn leaves(&self, module: DefId) -> Vec<(DefId, &'a ImportOutline)> {
        let db = self.db;
        let of_item = |def: DefId| match item_of(db, def).map(|item| item.outline(db)) {
            Some(outline)
                if outline.kind == ItemKind::Use
                    && let Detail::Imports(leaves) = &outline.detail =>
            {
                &leaves[..]
            }
            _ => &[],
        };
        scope_defs(self.db, module)
            .into_iter()
            .flat_map(|def| of_item(def).iter().map(move |leaf| (def, leaf)))
            .collect()
    }

    /// A leaf's path from `crate`, or from another crate.
    fn absolute(&self, module: DefId, leaf: &ImportOutline) -> Option<Vec<Symbol>> {
        let mut rest = leaf.path.segments.strip_suffix(&[sym::SELF]).unwrap_or(&leaf.path.segments);
        let first =
            *rest.first().filter(|_| leaf.path.anchor == Anchor::Plain || leaf.path.anchor == Anchor::Global)?;
        // An inactive module counts too.
        let is_declaration =
            |outline: &Outline| outline.name == first && matches!(outline.kind, ItemKind::Module | ItemKind::Enum);
        let is_its_item = |def: DefId| item_of(self.db, def).is_some_and(|item| is_declaration(item.outline(self.db)));
        let is_local = || scope_defs(self.db, module).into_iter().any(is_its_item);
        if first != sym::SELF && first != sym::SUPER && !is_local() {
            return Some(rest.to_vec());
        }
        let mut start = ModulePath::of(self.db, module);
        while let [keyword @ (sym::SELF | sym::SUPER), after @ ..] = rest {
            start = if *keyword == sym::SUPER { start.parent()? } else { start };
            rest = after;
        }
        Some([&[sym::CRATE], &start.names[..], rest].concat())
    }

    /// Whether a path leads to something that stays, through nothing that moves and no private import.
    fn leads_to(&self, viewer: &Viewer, path: &[Symbol], def: DefId) -> bool {
        let db = self.db;
        let step = |module: DefId, name: Symbol, namespace| match lookup_in(db, module, name, namespace) {
            Lookup::Found(it) if is_visible(db, it.visibility, viewer.scope) => {
                let def = it.meaning.def()?;
                let is_borrowed =
                    ModulePath::of(db, module) == viewer.module && def_info(db, def).parent != Some(module);
                Some(def).filter(|def| !self.moved.has(db, *def) && !is_borrowed)
            }
            _ => None,
        };
        let [first, middle @ .., last] = path else { return false };
        let root = nameable_crates(db, viewer.scope).into_iter().find(|(_, name)| name == first).map(|it| it.0);
        let parent = middle.iter().fold(root, |module, name| step(module?, *name, Namespace::Type));
        let end = parent.and_then(|parent| step(parent, *last, namespace_of(def_info(db, def).kind)));
        end.is_some_and(|end| portable_hash(db, end) == portable_hash(db, def))
    }

    /// Where a name is written, if that is in the text that moves.
    fn own_token(&self, body: DefId, name: Name) -> Option<FileRange> {
        let token = written(self.db, node_span(self.db, body, name.span)?)?.range;
        let is_spelled = is_spelled_at(self.db, token, name.symbol);
        Some(token).filter(|token| is_spelled && self.moved.holds(&Spot::of(self.db, *token)))
    }
}

fn bound_name(leaf: &ImportOutline) -> Option<Symbol> {
    leaf.alias.or(leaf.path.segments.iter().copied().rfind(|name| *name != sym::SELF)).filter(|_| !leaf.is_glob)
}
