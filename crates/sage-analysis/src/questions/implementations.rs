//! The impls of a trait or a type, and the members of impls that stand for a trait's.

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{DefFlags, DefKind, def_info, members};
use sage_types::{applicable_impls, impls_of_trait, impls_of_type};
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::location::in_order;
use crate::names::declaration::short_signature;
use crate::names::definition::definition_of;
use crate::names::entity::{Entity, Kind};
use crate::names::impls::{Reach, as_type, impls_of};
use crate::names::path::impl_head;
use crate::target::resolve_target;
use crate::uses::doubts::doubts;
use crate::uses::finder::{Findings, Search, find};
use crate::uses::subject::{Fit, Identity, Subject, declared_in_trait};
use crate::uses::uncertain::{Uncertain, uncertain_places};
use crate::{Definition, Session, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Implementations {
    #[serde(flatten)]
    pub definition: Definition,
    /// The workspace's first.
    pub implementations: Vec<Implementation>,
    pub uncertain: Vec<Uncertain>,
    /// How many dependencies could have more, and were not searched.
    pub unsearched_dependencies: usize,
}

/// An impl, or a member of one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Implementation {
    #[serde(flatten)]
    pub definition: Definition,
    /// The impl's header, on one line.
    pub header: String,
}

impl Session {
    /// For a trait or a type, its impls; for a trait's member, that member in each impl. They are those of the workspace,
    /// of std and of the crate that declares the target.
    pub fn implementations(&self, target: &Target) -> Answer<Implementations> {
        self.answer(|context| implementations_of(context, target, false))
    }

    /// The same with those of every other dependency, which must all be indexed for it.
    pub fn implementations_in_dependencies(&self, target: &Target) -> Answer<Implementations> {
        self.answer(|context| implementations_of(context, target, true))
    }
}

fn implementations_of(context: Context<'_>, target: &Target, with_dependencies: bool) -> Outcome<Vec<Implementations>> {
    gather(
        resolve_target(context, target)?
            .iter()
            .map(|it| Ok(vec![implementations_of_entity(context, it.entity, with_dependencies)?])),
    )
}

fn implementations_of_entity(
    context: Context<'_>,
    entity: Entity,
    with_dependencies: bool,
) -> Outcome<Implementations> {
    let (db, definition) = (context.db, definition_of(context, entity)?);
    let subject = Subject::new(db, declared_in_trait(db, entity).unwrap_or(entity));
    let of_trait = subject.owner.filter(|_| subject.is_of_trait());
    if of_trait.is_none() && subject.kind != Kind::Trait && as_type(context, entity).is_none() {
        return Err(Miss::none(format!("`{}` is not a trait, a type or a member of a trait", definition.path)));
    }
    let owner = of_trait.map_or_else(|| subject.clone(), |of_trait| Subject::new(db, Entity::Def(of_trait)));
    let findings = find(context, Search::of(&owner))?;
    let mut found = impls_naming(context, &owner, &findings);
    let (mut others, mut unsearched) =
        other_users(context, owner.entity).into_iter().partition::<Vec<_>, _>(|it| it.is_std());
    if with_dependencies {
        context.workspace.prepare(&Vec::from_iter(unsearched.iter().map(|krate| krate.id)));
        others.append(&mut unsearched);
    }
    found.extend(context.on_all_cores(&others, |context, krate| impls_in(context, krate.id, owner.entity))?.concat());
    found.retain(|def| !def_info(db, *def).flags.contains(DefFlags::RESERVATION_IMPL));
    if of_trait.is_some() {
        found = found.into_iter().filter_map(|def| member_named(context, def, &subject)).collect();
    }
    let mut implementations = Vec::new();
    for def in distinct_by(found, |def| Identity::of(db, Entity::Def(*def))) {
        let holder = if of_trait.is_some() { def_info(db, def).parent.unwrap_or(def) } else { def };
        let header = short_signature(db, Entity::Def(holder));
        implementations.push(Implementation { definition: definition_of(context, Entity::Def(def))?, header });
    }
    implementations.sort_by(|first, second| {
        let (first, second) = (&first.definition.location, &second.definition.location);
        first.file.is_absolute().cmp(&second.file.is_absolute()).then_with(|| in_order(first, second))
    });
    let mut uncertain = uncertain_places(context, doubts(context, &owner, &findings));
    uncertain.retain(|each| crate::lines::find_word(&each.text, "impl").next().is_some());
    Ok(Implementations { definition, implementations, uncertain, unsearched_dependencies: unsearched.len() })
}

/// The libraries outside the workspace that can name a trait or a type, but for the one that declares it.
fn other_users(context: Context<'_>, entity: Entity) -> Vec<&Crate> {
    let graph = context.db.graph();
    let home = entity.item().map(|def| def.krate);
    let users = home.map(|home| graph.depending_on([home]));
    let can_name_it = |krate: &Crate| users.as_ref().is_none_or(|users| users.contains(&krate.id));
    // What only a macro or a build script depends on is no part of the workspace's programs.
    let (mut pending, mut seen) = (Vec::from_iter(context.members()), FxHashSet::default());
    pending.retain(|krate| krate.kind != TargetKind::BuildScript);
    let mut found = Vec::new();
    while let Some(krate) = pending.pop() {
        let is_public = krate.is_core_alloc_or_std() || !krate.is_std();
        if !krate.is_editable() && Some(krate.id) != home && can_name_it(krate) && is_public {
            found.push(krate);
        }
        let next = krate.dependencies.iter().map(|dependency| &graph[dependency.krate]);
        pending.extend(next.filter(|next| next.kind == TargetKind::Library && seen.insert(next.id)));
    }
    found
}

/// The members that stand for a trait's in the workspace's impls.
pub(crate) fn overriding_members(context: Context<'_>, member: Entity) -> Outcome<Vec<DefId>> {
    let subject = Subject::new(context.db, member);
    let findings = find(context, Search::of(&subject))?;
    let declared = findings.mentions.iter().filter(|mention| mention.fit == Fit::Exact && mention.declares());
    let defs = declared.map(|mention| mention.occurrence.body);
    let defs = defs.filter(|def| declared_in_trait(context.db, Entity::Def(*def)).is_some()).collect();
    Ok(distinct_by(defs, |def| Identity::of(context.db, Entity::Def(*def))))
}

/// Tables hold what derives and aliases hide from a search; the search finds what is inside bodies, or in a test.
fn impls_naming(context: Context<'_>, subject: &Subject, findings: &Findings) -> Vec<DefId> {
    let db = context.db;
    let fitting = || findings.mentions.iter().filter(|mention| mention.fit == Fit::Exact);
    let is_about = |def: &DefId| {
        let head = (def_info(db, *def).kind == DefKind::Impl).then(|| impl_head(db, *def)).flatten();
        head.is_some_and(|head| {
            head.of_trait.map(Entity::Def).into_iter().chain(head.self_type).any(|it| subject.is(db, it))
        })
    };
    let mut found: Vec<DefId> = fitting().map(|mention| mention.occurrence.body).filter(is_about).collect();
    match subject.entity {
        Entity::Def(def) if subject.kind == Kind::Trait => {
            let is_open = |krate: &&Crate| !db.graph()[def.krate].is_editable() || krate.kind <= TargetKind::Binary;
            let crates = context.members().filter(is_open).map(|krate| krate.id).chain([def.krate]);
            found.extend(crates.flat_map(|krate| &impls_of_trait(db, krate, def).list));
            found.extend(&impls_of_type(db, def.krate, def).list);
        }
        entity => found.extend(impls_of(context, entity, Reach::Near).iter().map(|each| each.def)),
    }
    found
}

fn member_named(context: Context<'_>, holder: DefId, subject: &Subject) -> Option<DefId> {
    let mut named = members(context.db, holder).list.iter().filter(|member| member.name == subject.name);
    named.find(|member| subject.is(context.db, Entity::Def(member.def))).map(|member| member.def)
}

fn impls_in(context: Context<'_>, krate: CrateId, entity: Entity) -> Vec<DefId> {
    match (as_type(context, entity), entity) {
        (Some(typed), _) => {
            let found = applicable_impls(context.db, typed.within, typed.ty, &[krate], false).list;
            found.into_iter().filter(|def| def.krate == krate).collect()
        }
        (None, Entity::Def(of_trait)) => impls_of_trait(context.db, krate, of_trait).list.clone(),
        _ => Vec::new(),
    }
}
