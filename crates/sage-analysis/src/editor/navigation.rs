//! The places beside a definition that an editor can jump to.

use sage_resolve::{Db, DefKind, def_info, node_span, resolved_signature};
use sage_types::{Head, Ty, declared_type, fields, infer, signature};

use super::cursor_at;
use crate::answer::{Answer, Miss, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::location::Location;
use crate::names::definition::definition_of;
use crate::names::entity::Entity;
use crate::names::meaning::Named;
use crate::names::occurrence::Role;
use crate::target::resolve_target;
use crate::uses::subject::declared_in_trait;
use crate::{Definition, Session, Target};

impl Session {
    /// As [`Session::definition`], but a member of a trait's impl is the trait's, and a module is its `mod` item.
    pub fn declaration(&self, target: &Target) -> Answer<Definition> {
        self.answer(|context| declarations(context, target))
    }

    /// The definitions of the types that make up the target's type, the outermost first; for a function, its result's.
    pub fn type_definition(&self, target: &Target) -> Answer<Definition> {
        self.answer(|context| type_definitions(context, target))
    }

    /// The name at a position, as it is written there, if it stands for something.
    pub fn name_at(&self, target: &Target) -> Answer<Location> {
        self.answer(|context| name_at(context, target))
    }
}

fn declarations(context: Context<'_>, target: &Target) -> Outcome<Vec<Definition>> {
    let found = resolve_target(context, target)?
        .into_iter()
        .map(|named| declared_in_trait(context.db, named.entity).unwrap_or(named.entity));
    gather(distinct_by(found.collect(), |entity| *entity).into_iter().map(|entity| {
        let definition = definition_of(context, entity)?;
        Ok(vec![Definition { location: mod_item(context, entity).unwrap_or(definition.location), ..definition }])
    }))
}

fn type_definitions(context: Context<'_>, target: &Target) -> Outcome<Vec<Definition>> {
    gather(resolve_target(context, target)?.into_iter().map(|named| types_of(context, named)))
}

fn name_at(context: Context<'_>, target: &Target) -> Outcome<Vec<Location>> {
    let (file, offset) = cursor_at(context, target)?;
    resolve_target(context, target)?;
    let text = crate::lines::Lines::of(context.db, file).text;
    let before = text.floor_char_boundary((offset as usize).saturating_sub(1)) as u32;
    let word = [offset, before].into_iter().find_map(|offset| crate::lines::word_at(text, offset));
    Ok(Vec::from_iter(
        word.map(|word| context.location(sage_resolve::FileRange { file, start: word.start, end: word.end })),
    ))
}

fn mod_item(context: Context<'_>, entity: Entity) -> Option<Location> {
    let Entity::Def(def) = entity else { return None };
    let is_module = !def.is_root() && def_info(context.db, def).kind == DefKind::Module;
    let name = is_module.then(|| resolved_signature(context.db, def).code.name).flatten()?;
    Some(context.provenance(node_span(context.db, def, name.span)?)?.0)
}

fn types_of(context: Context<'_>, named: Named) -> Outcome<Vec<Definition>> {
    let name = named.entity.name(context.db);
    let ty = type_of(context.db, named).ok_or_else(|| Miss::none(format!("`{name}` has no type")))?;
    let mut entities = Vec::new();
    named_parts(ty, &mut entities);
    match distinct_by(entities, |entity| *entity) {
        none if none.is_empty() && ty.has_unknown() => Err(Miss::unknown(format!("the type of `{name}` is not known"))),
        none if none.is_empty() => Err(Miss::none(format!("the type of `{name}` has no definition"))),
        entities => gather(entities.into_iter().map(|entity| Ok(vec![definition_of(context, entity)?]))),
    }
}

fn type_of(db: &dyn Db, named: Named) -> Option<Ty> {
    // Where it is used, its generic arguments are known.
    if let Some((body, Role::Field(expr) | Role::Method(expr))) = named.occurrence.map(|at| (at.body, at.role)) {
        return Some(infer(db, body).expr(expr));
    }
    match named.entity {
        Entity::Local { body, pattern } => Some(infer(db, body).pat(pattern)),
        Entity::Field { owner, name } => {
            fields(db, owner).list.iter().find(|field| field.name == name).map(|field| field.ty)
        }
        Entity::Def(def) => match def_info(db, def).kind {
            DefKind::Function => Some(signature(db, def).output),
            DefKind::Variant(_) => Some(*declared_type(db, def_info(db, def).parent?)),
            DefKind::Struct(_)
            | DefKind::Union
            | DefKind::Enum
            | DefKind::TypeAlias
            | DefKind::Const
            | DefKind::Static => Some(*declared_type(db, def)),
            _ => None,
        },
        _ => None,
    }
}

fn named_parts(ty: Ty, entities: &mut Vec<Entity>) {
    if let Head::Adt(def) | Head::Implements(def) | Head::Projection(def) = ty.head() {
        entities.push(Entity::Def(def));
    }
    ty.arguments().iter().for_each(|argument| named_parts(*argument, entities));
}
