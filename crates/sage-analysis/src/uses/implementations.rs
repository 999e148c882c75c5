//! The impls of a trait or a type, and the members of impls that stand for a trait's.

use sage_ir::graph::TargetKind;
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info, members};
use sage_types::{impls_of_trait, impls_of_type};
use serde::Serialize;

use super::doubts::doubts;
use super::finder::{Findings, Search, find};
use super::references::{Uncertain, in_order};
use super::subject::{Fit, Identity, Subject, declared_in_trait};
use crate::answer::{Answer, Miss, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::names::declaration::short_signature;
use crate::names::entity::{Entity, Kind};
use crate::names::impls::Reach;
use crate::names::path::impl_head;
use crate::{Definition, Session, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Implementations {
    #[serde(flatten)]
    pub definition: Definition,
    /// The workspace's first, then those of the crate that declares the target.
    pub implementations: Vec<Implementation>,
    pub uncertain: Vec<Uncertain>,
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
    /// For a trait or a type, its impls; for a trait's member, that member in each impl.
    pub fn implementations(&self, target: &Target) -> Answer<Implementations> {
        self.answer(|context| {
            let found = context.resolve(target)?;
            gather(found.iter().map(|named| Ok(vec![context.implementations(named.entity)?])))
        })
    }
}

impl Context<'_> {
    fn implementations(&self, entity: Entity) -> Outcome<Implementations> {
        let (db, definition) = (self.db, self.definition(entity)?);
        let subject = Subject::new(db, declared_in_trait(db, entity).unwrap_or(entity));
        let of_trait = subject.owner.filter(|_| subject.is_of_trait());
        if of_trait.is_none() && subject.kind != Kind::Trait && self.as_type(entity).is_none() {
            return Err(Miss::none(format!("`{}` is not a trait, a type or a member of a trait", definition.path)));
        }
        let owner = of_trait.map_or_else(|| subject.clone(), |of_trait| Subject::new(db, Entity::Def(of_trait)));
        let findings = find(*self, Search::of(&owner))?;
        let mut found = self.impls_naming(&owner, &findings);
        if of_trait.is_some() {
            found = found.into_iter().filter_map(|def| self.member_named(def, &subject)).collect();
        }
        let mut implementations = Vec::new();
        for def in distinct_by(found, |def| Identity::of(db, Entity::Def(*def))) {
            let holder = if of_trait.is_some() { def_info(db, def).parent.unwrap_or(def) } else { def };
            let header = short_signature(db, Entity::Def(holder));
            implementations.push(Implementation { definition: self.definition(Entity::Def(def))?, header });
        }
        implementations.sort_by(|first, second| {
            let (first, second) = (&first.definition.location, &second.definition.location);
            first.file.is_absolute().cmp(&second.file.is_absolute()).then_with(|| in_order(first, second))
        });
        let mut uncertain = self.uncertain(doubts(*self, &owner, &findings));
        uncertain.retain(|each| crate::lines::find_word(&each.text, "impl").next().is_some());
        Ok(Implementations { definition, implementations, uncertain })
    }

    /// The members that stand for a trait's in the workspace's impls.
    pub(crate) fn overriding(&self, member: Entity) -> Outcome<Vec<DefId>> {
        let subject = Subject::new(self.db, member);
        let findings = find(*self, Search::of(&subject))?;
        let declared = findings.mentions.iter().filter(|mention| mention.fit == Fit::Exact && mention.declares());
        let defs = declared.map(|mention| mention.occurrence.body);
        let defs = defs.filter(|def| declared_in_trait(self.db, Entity::Def(*def)).is_some()).collect();
        Ok(distinct_by(defs, |def| Identity::of(self.db, Entity::Def(*def))))
    }

    /// Tables hold what derives and aliases hide from a search; the search finds what is inside bodies, or in a test.
    fn impls_naming(&self, subject: &Subject, findings: &Findings) -> Vec<DefId> {
        let db = self.db;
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
                let is_open = |krate: &&sage_ir::graph::Crate| {
                    !db.graph()[def.krate].is_editable() || krate.kind <= TargetKind::Binary
                };
                let crates = self.members().filter(is_open).map(|krate| krate.id).chain([def.krate]);
                found.extend(crates.flat_map(|krate| &impls_of_trait(db, krate, def).list));
                found.extend(&impls_of_type(db, def.krate, def).list);
            }
            entity => found.extend(self.impls_of(entity, Reach::Near).iter().map(|each| each.def)),
        }
        found.retain(|def| !def_info(db, *def).flags.contains(DefFlags::RESERVATION_IMPL));
        found
    }

    fn member_named(&self, holder: DefId, subject: &Subject) -> Option<DefId> {
        let mut named = members(self.db, holder).list.iter().filter(|member| member.name == subject.name);
        named.find(|member| subject.is(self.db, Entity::Def(member.def))).map(|member| member.def)
    }
}
