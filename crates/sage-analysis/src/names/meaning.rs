//! What an occurrence of a name means. Types are inferred only for a name that name resolution does not settle.

use sage_ir::code::{Bound, ExprKind, PatKind, PathId, Shape};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefKind, LifetimeOrLabel, Meaning, Resolved, def_info, members, resolved_body, resolved_signature,
};
use sage_syntax::Symbol;

use super::entity::{Entity, field};
use super::occurrence::{Occurrence, Role};
use super::path::impl_head;
use super::typed;
use crate::answer::{Miss, Outcome};

/// An entity, and the name by which a target reached it.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Named {
    pub entity: Entity,
    pub occurrence: Option<Occurrence>,
}

impl Named {
    pub fn unplaced(entity: Entity) -> Named {
        Named { entity, occurrence: None }
    }
}

pub(crate) fn named(db: &dyn Db, occurrence: Occurrence) -> Outcome<Vec<Named>> {
    Ok(meaning(db, occurrence)?.into_iter().map(|entity| Named { entity, occurrence: Some(occurrence) }).collect())
}

/// Never empty. There are several for an import in several namespaces, and for an associated type or const whose impl
/// is known: the trait's, then the impl's.
pub(crate) fn meaning(db: &dyn Db, occurrence: Occurrence) -> Outcome<Vec<Entity>> {
    settled(db, occurrence).unwrap_or_else(|| typed::meaning(db, occurrence))
}

/// The meaning, if it takes no types to know it.
pub(crate) fn settled(db: &dyn Db, occurrence: Occurrence) -> Option<Outcome<Vec<Entity>>> {
    let Occurrence { body, name, role } = occurrence;
    let resolved = resolved_body(db, body);
    let entity = match role {
        Role::Declaration(entity) => entity,
        Role::LifetimeOrLabel(LifetimeOrLabel::Generic(id)) => Entity::Generic(id),
        Role::LifetimeOrLabel(LifetimeOrLabel::Here(span)) => Entity::LifetimeOrLabel { body, name: name.symbol, span },
        Role::Binding(pattern) => {
            let meaning = resolved.bindings.get(&pattern).copied().unwrap_or(Meaning::Local(pattern));
            return Some(entity_of(db, occurrence, meaning).map(|entity| vec![entity]));
        }
        Role::Segment { path, index } => return segment(db, occurrence, path, index),
        Role::Alias(path) => return segment(db, occurrence, path, resolved.code[path].segments.len().checked_sub(1)?),
        Role::Constraint(path) => Entity::Def(trait_member(db, named_def(db, resolved, path)?, name.symbol)?),
        Role::FieldInit(expr) => match &resolved.code[expr].kind {
            ExprKind::Record(record) => record_field(db, resolved, record.path, name.symbol)?,
            _ => return None,
        },
        Role::FieldPattern(pattern) => match resolved.code[pattern].kind {
            PatKind::Record { path, .. } => record_field(db, resolved, path, name.symbol)?,
            _ => return None,
        },
        Role::Method(_) | Role::Field(_) => return None,
    };
    Some(Ok(vec![entity]))
}

fn segment(db: &dyn Db, occurrence: Occurrence, path: PathId, index: usize) -> Option<Outcome<Vec<Entity>>> {
    let resolved = resolved_body(db, occurrence.body);
    let (resolution, written) = (resolved.path(path), &resolved.code[path]);
    if let Some(meaning) = resolution.segments.get(index) {
        let also = resolution.also.iter().filter(|_| index + 1 == written.segments.len()).map(|def| Entity::Def(*def));
        return Some(entity_of(db, occurrence, *meaning).map(|first| [first].into_iter().chain(also).collect()));
    }
    match resolution.segments.last() {
        Some(Meaning::Unknown(reason)) => Some(Err(Miss::unknown(reason.as_str()))),
        Some(Meaning::Missing) => {
            let missing = written.segments[resolution.segments.len() - 1].name.symbol;
            Some(Err(Miss::unknown(format!("`{missing}` before it is not defined"))))
        }
        _ => None,
    }
}

fn entity_of(db: &dyn Db, occurrence: Occurrence, meaning: Meaning) -> Outcome<Entity> {
    Ok(match meaning {
        Meaning::Def(def) => Entity::Def(def),
        Meaning::Local(pattern) => Entity::Local { body: occurrence.body, pattern },
        Meaning::Generic(id) => Entity::Generic(id),
        Meaning::SelfType(owner) => self_type(db, owner),
        Meaning::Primitive(primitive) => Entity::Primitive(primitive),
        Meaning::Missing => return Err(Miss::none(format!("`{}` is not defined here", occurrence.name.symbol))),
        Meaning::Unknown(reason) => return Err(Miss::unknown(reason.as_str())),
    })
}

/// `Self` is the type's. Where an impl's type has no name, as a tuple has none, it is the impl's.
fn self_type(db: &dyn Db, owner: DefId) -> Entity {
    let head = (def_info(db, owner).kind == DefKind::Impl).then(|| impl_head(db, owner)).flatten();
    head.and_then(|head| head.self_type).unwrap_or(Entity::Def(owner))
}

/// What a path leads to, if name resolution reaches its end.
fn named_def(db: &dyn Db, resolved: &Resolved, path: PathId) -> Option<DefId> {
    match resolved.path(path).segments.get(resolved.code[path].segments.len().checked_sub(1)?)? {
        Meaning::Def(def) => Some(*def),
        Meaning::SelfType(owner) => self_type(db, *owner).item(),
        _ => None,
    }
}

fn record_field(db: &dyn Db, resolved: &Resolved, path: PathId, name: Symbol) -> Option<Entity> {
    let owner = named_def(db, resolved, path)?;
    field(db, owner, name).map(|_| Entity::Field { owner, name })
}

/// The member of a trait, or of the nearest supertrait that has one of that name.
pub(crate) fn trait_member(db: &dyn Db, of_trait: DefId, name: Symbol) -> Option<DefId> {
    let (mut traits, mut next) = (vec![of_trait], 0);
    while let Some(&current) = traits.get(next) {
        next += 1;
        if def_info(db, current).kind != DefKind::Trait {
            continue;
        }
        if let Some(member) = members(db, current).list.iter().find(|member| member.name == name) {
            return Some(member.def);
        }
        let signature = resolved_signature(db, current);
        let Shape::Trait { supertraits } = &signature.code.shape else { continue };
        for bound in supertraits {
            if let Bound::Trait { path, .. } = bound {
                traits.extend(named_def(db, signature, *path).filter(|def| !traits.contains(def)));
            }
        }
    }
    None
}
