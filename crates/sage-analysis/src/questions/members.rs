//! What a type, a trait or a module offers.

use rustc_hash::FxHashSet;
use sage_ir::code::WrittenVisibility;
use sage_ir::id::DefId;
use sage_resolve::{Binding, Db, DefFlags, DefKind, Meaning, Visibility, def_info, members, module_entries};
use sage_types::{Head, deref_chain};
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::docs::summary::summary;
use crate::names::declaration::{documentation, short_signature};
use crate::names::definition::definition_of;
use crate::names::entity::{Entity, fields};
use crate::names::gated::{self, Gated};
use crate::names::impls::{Implementation, Reach, as_type, impls_for};
use crate::names::importable::Speller;
use crate::names::meaning::Named;
use crate::names::path::path_of;
use crate::names::typed::{Typed, type_of_value};
use crate::questions::symbols::fuzzy::folded;
use crate::target::resolve_target;
use crate::uses::subject::declared_in_trait;
use crate::{Definition, Kind, Location, Session, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Members {
    /// The path of the type, trait or module; for a variable or a field, its name and type.
    pub path: String,
    pub kind: Kind,
    /// Its own fields and inherent members come first, then its traits, then the same for each `Deref` target.
    pub groups: Vec<MemberGroup>,
    /// False if a macro that could have added members was not expanded.
    pub complete: bool,
    /// What a feature or another cfg would add.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inactive: Vec<InactiveMember>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemberGroup {
    /// `fields`, `variants`, `members`, `exports`, or an impl's header.
    pub heading: String,
    /// The impl, if the group is one.
    #[serde(rename = "impl", skip_serializing_if = "Option::is_none")]
    pub implementation: Option<Definition>,
    /// The path of the trait that it implements.
    #[serde(rename = "trait", skip_serializing_if = "Option::is_none")]
    pub of_trait: Option<String>,
    /// The type to which `Deref` leads, if that is how these members are reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through_deref: Option<String>,
    /// Whether the impl is written for every type that meets its bounds.
    pub blanket: bool,
    /// For a trait's impl, the trait's defaults are among them.
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// Its `name` is the one that it has here, which an import may have changed.
    #[serde(flatten)]
    pub definition: Definition,
    /// On one line. Each type in it has a path that the workspace can import, but for those of the prelude and the one
    /// that was asked about.
    pub signature: String,
    /// The first sentence of its docs; for a member of a trait's impl that has none, of the trait's.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
}

/// A member, or the impl of a trait, that is turned off.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InactiveMember {
    #[serde(flatten)]
    pub location: Location,
    /// For an impl, its trait's.
    pub name: String,
    /// On one line, as it is written.
    pub signature: String,
    /// The condition, and the flags that meet it.
    pub reason: String,
}

impl Members {
    /// Keeps the members whose name holds the text, and all of a trait whose name does. Case and underscores do not count.
    pub fn retain_named(&mut self, text: &str) {
        let wanted: String = folded(text).collect();
        let fits = |name: &str| folded(name).collect::<String>().contains(&wanted);
        self.inactive.retain(|member| fits(&member.name));
        self.groups.retain_mut(|group| {
            if group.of_trait.as_ref().and_then(|path| path.rsplit("::").next()).is_some_and(fits) {
                return true;
            }
            group.members.retain(|member| fits(&member.definition.name));
            !group.members.is_empty()
        });
    }
}

impl Session {
    /// The fields, methods and impls of a type, through `Deref` and traits too; the members of a trait or an impl; or
    /// the exports of a module. For a variable or a field, those of its type. What a dependency keeps private is left out.
    pub fn members(&self, target: &Target) -> Answer<Members> {
        self.answer(|context| members_of_target(context, target))
    }
}

fn members_of_target(context: Context<'_>, target: &Target) -> Outcome<Vec<Members>> {
    gather(resolve_target(context, target)?.into_iter().map(|named| Ok(vec![Lister::new(context, named).list(named)?])))
}

struct Lister<'db> {
    context: Context<'db>,
    db: &'db dyn Db,
    /// The module, trait or type whose members are listed, where that is an item.
    owner: Option<DefId>,
    speller: Speller<'db>,
}

impl<'db> Lister<'db> {
    fn new(context: Context<'db>, named: Named) -> Lister<'db> {
        let owner = match type_of_value(context.db, named).or_else(|| as_type(context, named.entity)) {
            Some(typed) => typed.ty.without_references().definition(),
            None => named.entity.item(),
        };
        Lister { context, db: context.db, owner, speller: Speller::new(context, owner) }
    }

    fn list(&self, named: Named) -> Outcome<Members> {
        let (db, entity) = (self.db, named.entity);
        let (kind, mut path) = (entity.kind(db), path_of(db, entity));
        let (mut groups, complete) = match (entity, kind) {
            (Entity::Def(def), Kind::Crate | Kind::Module) => self.exports(def),
            (Entity::Def(def), Kind::Trait | Kind::Impl) => {
                let list = members(db, def);
                (vec![self.group("members", list.list.iter().map(|member| Entity::Def(member.def)))], list.complete)
            }
            (Entity::Def(variant), Kind::Variant) => (vec![self.fields_group(variant)], true),
            _ => {
                let value = type_of_value(db, named).map(|value| Typed { ty: value.ty.without_references(), ..value });
                let no_members = || Miss::none(format!("`{path}` is a {kind}, which has no members"));
                let typed = value.or_else(|| as_type(self.context, entity)).ok_or_else(no_members)?;
                if typed.ty.is_unknown() {
                    return Err(Miss::unknown(format!("the type of `{path}` is not known")));
                }
                path.extend(value.map(|value| format!(": {}", value.shown(db))));
                let unexpanded = DefFlags::UNEXPANDED_DERIVE | DefFlags::UNEXPANDED_ATTRIBUTE;
                let is_whole = typed.ty.definition().is_none_or(|def| !def_info(db, def).flags.intersects(unexpanded));
                (self.type_groups(typed), is_whole)
            }
        };
        groups.retain(|group| group.of_trait.is_some() || !group.members.is_empty());
        Ok(Members { path, kind, inactive: self.inactive(&groups), groups, complete })
    }

    /// Without those that have an active twin.
    fn inactive(&self, groups: &[MemberGroup]) -> Vec<InactiveMember> {
        let mut active = FxHashSet::default();
        for group in groups.iter().filter(|group| group.through_deref.is_none()) {
            match &group.of_trait {
                Some(path) => active.extend(path.rsplit("::").next()),
                None => active.extend(group.members.iter().map(|member| member.definition.name.as_str())),
            }
        }
        let gated = self.owner.into_iter().flat_map(|owner| gated::members_of(self.context, owner, None));
        let describe = |Gated { name, range, signature, reason }| InactiveMember {
            location: self.context.location(range),
            name: name.to_string(),
            signature,
            reason,
        };
        gated.filter(|gated| !active.contains(gated.name.as_str())).map(describe).collect()
    }

    /// What it declares, and what it imports for others to use.
    fn exports(&self, module: DefId) -> (Vec<MemberGroup>, bool) {
        let entries = module_entries(self.db, module);
        let is_editable = self.db.graph()[module.krate].is_editable();
        let export = |(name, _, binding): &(sage_syntax::Symbol, _, Binding)| {
            let Meaning::Def(def) = binding.meaning else { return None };
            let is_own =
                def_info(self.db, def).parent == Some(module) || binding.visibility != Visibility::Within(module);
            (binding.visibility == Visibility::Public || (is_editable && is_own)).then_some((*name, def))
        };
        let exports = distinct_by(entries.list.iter().filter_map(export).collect(), |export| *export);
        let members = exports.into_iter().filter(|(_, def)| !self.is_hidden(*def)).filter_map(|(name, def)| {
            let mut member = self.member(Entity::Def(def))?;
            member.definition.name = name.to_string();
            Some(member)
        });
        (vec![MemberGroup { members: members.collect(), ..self.group("exports", []) }], entries.complete)
    }

    fn type_groups(&self, outer: Typed) -> Vec<MemberGroup> {
        let mut groups = self.own_groups(outer, false);
        for ty in deref_chain(self.db, outer.within, outer.ty).list.into_iter().skip(1) {
            let target = Typed { ty, ..outer };
            let mut reached = self.own_groups(target, true);
            // A trait that the outer type implements hides the same trait of the inner one.
            let is_hidden = |group: &MemberGroup| {
                group.of_trait.is_some() && groups.iter().any(|outer| outer.of_trait == group.of_trait)
            };
            reached.retain(|group| !group.blanket && !group.members.is_empty() && !is_hidden(group));
            let through_deref = Some(target.shown(self.db));
            groups
                .extend(reached.into_iter().map(|group| MemberGroup { through_deref: through_deref.clone(), ..group }));
        }
        groups
    }

    fn fields_group(&self, owner: DefId) -> MemberGroup {
        let db = self.db;
        let are_open = db.graph()[owner.krate].is_editable() || matches!(def_info(db, owner).kind, DefKind::Variant(_));
        let visible =
            fields(db, owner).1.iter().filter(|field| are_open || field.visibility == WrittenVisibility::Public);
        self.group("fields", visible.map(|field| Entity::Field { owner, name: field.name.symbol }))
    }

    /// What a type parameter, a `dyn` or an `impl Trait` offers is the members of its bounds.
    fn bound_groups(&self, typed: Typed) -> Vec<MemberGroup> {
        let scope = sage_resolve::module_of(self.db, typed.within);
        let mut offered = sage_types::members_of_type(self.db, typed.within, scope, typed.ty).list;
        offered.retain(|member| member.owner == typed.ty && member.trait_.is_some());
        let of_one_trait = offered.chunk_by(|first, second| first.trait_ == second.trait_).filter_map(|members| {
            let heading = format!("trait {}", path_of(self.db, Entity::Def(members[0].trait_?)));
            let defs = members.iter().filter_map(|member| match member.target {
                sage_types::Target::Item(instance) => Some(instance.def),
                _ => None,
            });
            Some(self.group(&heading, defs.filter(|def| self.is_offered(*def)).map(Entity::Def)))
        });
        of_one_trait.collect()
    }

    fn own_groups(&self, typed: Typed, methods_only: bool) -> Vec<MemberGroup> {
        let (db, mut groups) = (self.db, Vec::new());
        match typed.ty.head() {
            Head::Adt(def) if def_info(db, def).kind != DefKind::Enum => groups.push(self.fields_group(def)),
            Head::Adt(def) if !methods_only => {
                groups
                    .push(self.group("variants", members(db, def).list.iter().map(|variant| Entity::Def(variant.def))));
            }
            Head::Parameter { .. } | Head::Opaque { .. } | Head::Projection(_) => return self.bound_groups(typed),
            Head::Dyn => groups = self.bound_groups(typed),
            _ => {}
        }
        let mut impls = impls_for(self.context, typed, Reach::Far);
        impls.retain(|each| each.of_trait.is_none_or(|of_trait| self.is_offered(of_trait)));
        impls.sort_by_key(|each| (each.is_blanket, each.of_trait.map(|of_trait| def_info(db, of_trait).name)));
        let impls =
            distinct_by(impls, |each| (Entity::Def(each.def).place(db), short_signature(db, Entity::Def(each.def))));
        groups.extend(impls.into_iter().map(|each| self.impl_group(each, methods_only)));
        groups
    }

    fn impl_group(&self, implementation: Implementation, methods_only: bool) -> MemberGroup {
        let (db, entity) = (self.db, Entity::Def(implementation.def));
        let own = &members(db, implementation.def).list;
        let declared = implementation.of_trait.iter().flat_map(|of_trait| &members(db, *of_trait).list);
        let inherited =
            declared.filter(|member| own.iter().all(|each| each.name != member.name) && self.is_offered(member.def));
        let offered = own
            .iter()
            .filter(|member| self.is_offered(member.def))
            .chain(inherited)
            .map(|member| Entity::Def(member.def));
        MemberGroup {
            implementation: definition_of(self.context, entity).ok(),
            of_trait: implementation.of_trait.map(|of_trait| path_of(db, Entity::Def(of_trait))),
            blanket: implementation.is_blanket,
            ..self.group(
                &short_signature(db, entity),
                offered.filter(|member| !methods_only || member.kind(db) == Kind::Method),
            )
        }
    }

    fn group(&self, heading: &str, entities: impl IntoIterator<Item = Entity>) -> MemberGroup {
        let members = entities.into_iter().filter_map(|entity| self.member(entity)).collect();
        let heading = heading.to_owned();
        MemberGroup { heading, implementation: None, of_trait: None, through_deref: None, blanket: false, members }
    }

    fn member(&self, entity: Entity) -> Option<Member> {
        let documented = [Some(entity), declared_in_trait(self.db, entity)].into_iter().flatten();
        let docs = documented.map(|entity| documentation(self.db, entity)).find(|docs| !docs.is_empty());
        Some(Member {
            definition: definition_of(self.context, entity).ok()?,
            signature: self.speller.signature(entity),
            summary: summary(&docs.unwrap_or_default()),
        })
    }

    /// Whether the workspace could use it.
    fn is_offered(&self, def: DefId) -> bool {
        let is_public = def_info(self.db, def).visibility == Visibility::Public && !self.is_hidden(def);
        is_public || self.db.graph()[def.krate].is_editable()
    }

    fn is_hidden(&self, def: DefId) -> bool {
        let flags = def_info(self.db, def).flags;
        !self.db.graph()[def.krate].is_editable() && flags.intersects(DefFlags::DOC_HIDDEN | DefFlags::UNSTABLE)
    }
}
