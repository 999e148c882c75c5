//! All that code in one module could import, and what of it suits a need.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use sage_ir::code::{ExprKind, FieldStyle, PathId};
use sage_ir::diagnostic::Usage;
use sage_ir::id::DefId;
use sage_resolve::{
    Binding, DefFlags, DefKind, Lookup, Meaning, Namespace, def_info, importable_in, is_visible, lookup_in,
    lookup_lexical, members, module_entries, offered_traits, path_to, public_entries, resolved_body, spell_path,
    traits_in_scope,
};
use sage_syntax::{Symbol, sym};
use sage_types::{Head, Ty, deref_chain, generics, implements, infer};

use super::directory::{Directory, Sought};
use super::habits::{Habit, Habits};
use super::{NameRole, Need, NeedKind};
use crate::answer::distinct_by;
use crate::context::Context;
use crate::edit::imports::Import;
use crate::names::entity::Entity;
use crate::names::impls::as_type;

const NAMESPACES: [Namespace; 3] = [Namespace::Type, Namespace::Value, Namespace::Macro];

pub(crate) struct Catalogue<'db> {
    context: Context<'db>,
    module: DefId,
    /// Whether it also reads the crate's other imports and all enums, which takes too long for a mere suggestion.
    is_thorough: bool,
    directory: Directory<'db>,
    habits: OnceCell<Habits>,
    enums: OnceCell<Vec<DefId>>,
}

#[derive(Clone)]
pub(crate) struct Candidate {
    pub def: DefId,
    pub path: Vec<Symbol>,
    pub alias: Option<Symbol>,
    /// For a route, the segment of the written path that it leads to.
    pub segment: usize,
    /// Whether names and types already speak for it, so that it need not be tried if there is no other.
    pub is_likely: bool,
    /// How often the crate imports it.
    habit: usize,
}

impl<'db> Catalogue<'db> {
    pub fn new(context: Context<'db>, module: DefId, is_thorough: bool) -> Catalogue<'db> {
        let (habits, enums) = Default::default();
        Catalogue { context, module, is_thorough, directory: Directory::new(context, module), habits, enums }
    }

    /// Those that suit every need, all of which are for one name. No two give those needs the same meaning.
    pub fn candidates(&self, needs: &[Need]) -> Vec<Candidate> {
        let mut found = match needs[0].kind {
            NeedKind::Name { .. } => self.for_name(needs),
            NeedKind::Method(_) | NeedKind::Member(_) => self.for_member(needs[0]),
            NeedKind::Route { path, segment } => self.for_route(needs[0], path, segment),
        };
        found.sort_by_key(|it| std::cmp::Reverse(it.habit));
        found
    }

    fn for_name(&self, needs: &[Need]) -> Vec<Candidate> {
        let (db, name, namespace) = (self.context.db, needs[0].name, needs[0].namespace());
        let namespaces = match needs[0].kind {
            NeedKind::Name { role: NameRole::Used(Usage::TypeOrConstant), .. } => &NAMESPACES[..2],
            _ => std::slice::from_ref(&namespace),
        };
        let habits = self.habits_about(name);
        let aliased = habits.iter().filter(|it| it.alias.is_none_or(|alias| alias == name || alias == sym::UNDERSCORE));
        let mut found: Vec<Candidate> = aliased.filter_map(|it| self.candidate(it.def, name, &habits, None)).collect();
        for (module, path) in &self.directory.modules_with(Sought::Item, name) {
            let defs = namespaces.iter().filter_map(|it| importable_in(db, *module, name, *it, Some(self.module)));
            found.extend(defs.filter_map(|def| self.candidate(def, name, &habits, Some(path))));
        }
        if self.is_thorough && namespace == Namespace::Value && name.as_str().starts_with(char::is_uppercase) {
            let variants = self.enums().iter().flat_map(|def| &members(db, *def).list).filter(|it| it.name == name);
            found.extend(variants.filter_map(|variant| self.candidate(variant.def, name, &habits, None)));
        }
        let current = if let Lookup::Found(it) = lookup_lexical(db, self.module, name, namespace) {
            it.meaning.def()
        } else {
            None
        };
        found.retain(|it| Some(it.def) != current);
        // Of two modules that give the same things, the one that the crate uses wins, and then std's.
        found.sort_by_key(|it| {
            (
                std::cmp::Reverse(it.habit),
                def_info(db, it.def).kind == DefKind::Module && !db.graph()[it.def.krate].is_std(),
            )
        });
        let meanings =
            |it: &Candidate| needs.iter().map(|need| self.meaning_with(*need, it.def)).collect::<Option<Vec<_>>>();
        let found = found.into_iter().filter_map(|it| Some((meanings(&it)?, it)));
        let is_likely = namespace != Namespace::Value && current.is_none();
        distinct_by(found.collect(), |(meanings, _)| meanings.clone())
            .into_iter()
            .map(|(_, it)| Candidate { is_likely, ..it })
            .collect()
    }

    /// What the need's path would lead to, as far as modules take it. None if the definition cannot stand there.
    fn meaning_with(&self, need: Need, def: DefId) -> Option<DefId> {
        let NeedKind::Name { path, role } = need.kind else { return None };
        let kind = def_info(self.context.db, def).kind;
        let is_type = matches!(kind, DefKind::Struct(_) | DefKind::Enum | DefKind::Union | DefKind::TypeAlias);
        let is_built = matches!(kind, DefKind::Struct(style) | DefKind::Variant(style) if style != FieldStyle::Record);
        let fits = match role {
            NameRole::Macro(called) => kind == DefKind::Macro(called),
            NameRole::Prefix => is_type || matches!(kind, DefKind::Module | DefKind::Trait),
            NameRole::Shadowing | NameRole::Used(Usage::Type) => is_type,
            NameRole::Used(Usage::TypeOrConstant) => is_type || kind == DefKind::Const,
            NameRole::Used(Usage::Trait) => kind == DefKind::Trait,
            NameRole::Used(Usage::Record) => is_type && kind != DefKind::Enum || matches!(kind, DefKind::Variant(_)),
            NameRole::Used(Usage::Value) => {
                is_built || matches!(kind, DefKind::Function | DefKind::Const | DefKind::Static)
            }
            NameRole::Used(Usage::TuplePattern | Usage::UnitPattern) => is_built || kind == DefKind::Const,
        };
        self.through_modules(def, need.item, path, 1).filter(|_| fits)
    }

    /// Follows the segments from `from` on, while each leads to a module.
    fn through_modules(&self, mut def: DefId, item: DefId, path: PathId, from: usize) -> Option<DefId> {
        let db = self.context.db;
        for segment in &resolved_body(db, item).code[path].segments[from..] {
            if def_info(db, def).kind != DefKind::Module || segment.name.symbol == sym::SELF {
                break;
            }
            def =
                NAMESPACES.iter().find_map(|namespace| match lookup_in(db, def, segment.name.symbol, *namespace) {
                    Lookup::Found(it) if is_visible(db, it.visibility, self.module) => it.meaning.def(),
                    _ => None,
                })?;
        }
        Some(def)
    }

    fn for_member(&self, need: Need) -> Vec<Candidate> {
        let (db, resolved) = (self.context.db, resolved_body(self.context.db, need.item));
        let in_scope = traits_in_scope(db, resolved.scope).list;
        let (mut found, (context, types)) = (Vec::<Candidate>::new(), self.receivers(need));
        for (module, path) in &self.directory.modules_with(Sought::TraitMember, need.name) {
            for (name, def, _) in offered_traits(db, *module) {
                let has_it = || members(db, def).list.iter().any(|member| member.name == need.name);
                let is_offered = || importable_in(db, *module, name, Namespace::Type, Some(self.module)) == Some(def);
                if found.iter().any(|it| it.def == def) || in_scope.contains(&def) || !has_it() || !is_offered() {
                    continue;
                }
                let answers: Vec<Option<bool>> = types.iter().map(|ty| implements(db, context, *ty, def)).collect();
                let is_generic = generics(db, def).count() > 1;
                if !is_generic && !answers.is_empty() && answers.iter().all(|it| *it == Some(false)) {
                    continue;
                }
                let habits = self.habits_about(name);
                let unnamed = habits.iter().filter(|it| it.def == def && it.alias == Some(sym::UNDERSCORE)).count();
                let is_taken = lookup_lexical(db, resolved.scope, name, Namespace::Type) != Lookup::Missing;
                found.extend(self.candidate(def, name, &habits, Some(path)).map(|it| Candidate {
                    alias: (is_taken || 2 * unnamed > it.habit).then_some(sym::UNDERSCORE),
                    is_likely: answers.contains(&Some(true)),
                    ..it
                }));
            }
        }
        found
    }

    /// The types on which a member is looked for, with the item whose generics they may have. Empty if they are not known.
    fn receivers(&self, need: Need) -> (DefId, Vec<Ty>) {
        let (db, resolved) = (self.context.db, resolved_body(self.context.db, need.item));
        match need.kind {
            NeedKind::Method(call) if let ExprKind::MethodCall(call) = &resolved.code[call].kind => {
                let steps = deref_chain(db, need.item, infer(db, need.item).expr(call.receiver)).list.into_iter();
                let steps = steps
                    .flat_map(|ty| [Some(ty), (ty.head() == Head::Array).then(|| Ty::new(Head::Slice, &[ty.first()]))])
                    .flatten();
                let borrowed = |ty: Ty| [ty, Ty::reference(ty, false), Ty::reference(ty, true)];
                (need.item, steps.flat_map(borrowed).collect())
            }
            NeedKind::Member(path) => {
                let entity = match resolved.path(path).segments.last() {
                    Some(Meaning::Def(def)) if generics(db, *def).count() == 0 => Entity::Def(*def),
                    Some(Meaning::Primitive(primitive)) => Entity::Primitive(*primitive),
                    _ => return (need.item, Vec::new()),
                };
                (need.item, Vec::from_iter(as_type(self.context, entity).map(|typed| typed.ty)))
            }
            _ => (need.item, Vec::new()),
        }
    }

    /// Only the workspace's own items move. A module that is gone may have left its items elsewhere.
    fn for_route(&self, need: Need, path: PathId, first: usize) -> Vec<Candidate> {
        let (db, resolved) = (self.context.db, resolved_body(self.context.db, need.item));
        let (segments, hidden) =
            (&resolved.code[path].segments, resolved.path(path).segments.get(first).and_then(|it| it.def()));
        for (segment, name) in segments.iter().map(|it| it.name.symbol).enumerate().skip(first) {
            let own = self.directory.modules(|root| db.can_change(root.krate));
            let own = own.filter(|(module, _)| db.graph()[module.krate].is_editable());
            let named = own
                .flat_map(|(module, _)| NAMESPACES.map(|it| importable_in(db, *module, name, it, Some(self.module))))
                .flatten();
            let defs: BTreeSet<DefId> = match hidden {
                Some(def) => BTreeSet::from([def]),
                None => named.filter(|def| db.graph()[def.krate].is_editable()).collect(),
            };
            let fitting =
                defs.into_iter().filter(|def| self.through_modules(*def, need.item, path, segment + 1).is_some());
            let found = fitting.filter_map(|def| self.candidate(def, name, &[], None).filter(|it| it.alias.is_none()));
            let found = distinct_by(found.map(|it| Candidate { segment, ..it }).collect(), |it| it.path.clone());
            if !found.is_empty() || hidden.is_some() {
                return found;
            }
        }
        Vec::new()
    }

    /// By the path that the crate uses most, if that works from here. `found_in` is the path of a module that has it.
    fn candidate(
        &self,
        def: DefId,
        name: Symbol,
        habits: &[Habit],
        found_in: Option<&Vec<Symbol>>,
    ) -> Option<Candidate> {
        let db = self.context.db;
        let own: Vec<&Habit> = habits.iter().filter(|habit| habit.def == def).collect();
        let paths: Vec<&Vec<Symbol>> =
            own.iter().filter_map(|it| it.path.as_ref()).filter(|it| self.leads_to(it, def)).collect();
        let usual = paths
            .iter()
            .max_by_key(|path| (paths.iter().filter(|other| other == path).count(), std::cmp::Reverse(**path)));
        let found = || found_in.map(|module| [&module[..], &[name]].concat());
        let plain = || path_to(db, self.module, def).filter(|path| found_in.is_none() || path.last() == Some(&name));
        let path = usual.map(|path| (*path).clone()).or_else(plain).or_else(found)?;
        let alias = Some(name).filter(|name| path.last() != Some(name));
        Some(Candidate { def, path, alias, segment: 0, is_likely: false, habit: own.len() })
    }

    fn leads_to(&self, path: &[Symbol], def: DefId) -> bool {
        let db = self.context.db;
        let visible = |lookup| match lookup {
            Lookup::Found(Binding { meaning: Meaning::Def(def), visibility, .. })
                if is_visible(db, visibility, self.module) =>
            {
                Some(def)
            }
            _ => None,
        };
        let [first, middle @ .., last] = path else { return false };
        let root = if *first == sym::CRATE {
            Some(DefId::root(self.module.krate))
        } else {
            visible(lookup_lexical(db, self.module, *first, Namespace::Type))
        };
        let parent = middle.iter().fold(root, |module, name| visible(lookup_in(db, module?, *name, Namespace::Type)));
        parent
            .filter(|parent| *parent != self.module)
            .is_some_and(|parent| NAMESPACES.iter().any(|it| visible(lookup_in(db, parent, *last, *it)) == Some(def)))
    }

    fn habits_about(&self, name: Symbol) -> Vec<Habit> {
        let habits =
            self.is_thorough.then(|| self.habits.get_or_init(|| Habits::of(self.context.db, self.module.krate)));
        habits.map(|habits| habits.about(self.context.db, name)).unwrap_or_default()
    }

    /// Those of the workspace and of std.
    fn enums(&self) -> &[DefId] {
        let db = self.context.db;
        let declared = |(module, _): &(DefId, _)| match &db.graph()[module.krate] {
            krate if krate.is_std() => public_entries(db, *module).iter().map(|entry| entry.def).collect(),
            krate if krate.is_editable() => {
                module_entries(db, *module).list.iter().filter_map(|it| it.2.meaning.def()).collect()
            }
            _ => Vec::new(),
        };
        let is_enum = |def: &DefId| {
            def_info(db, *def).kind == DefKind::Enum && !def_info(db, *def).flags.contains(DefFlags::UNSTABLE)
        };
        self.enums.get_or_init(|| {
            distinct_by(self.directory.modules(|_| true).flat_map(declared).filter(is_enum).collect(), |def| *def)
        })
    }

    pub fn import(&self, candidate: &Candidate) -> Import {
        let edition = self.context.db.graph()[self.module.krate].edition;
        Import {
            alias: candidate.alias.map(|alias| spell_path(&[alias], edition)),
            ..Import::of(spell_path(&candidate.path, edition))
        }
    }
}
