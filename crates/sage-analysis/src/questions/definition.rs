//! Where something is defined.

use sage_resolve::stored_place;
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome, gather};
use crate::context::Context;
use crate::location::{Generated, Location};
use crate::names::entity::{Entity, Kind};
use crate::names::path::path_of;
use crate::{Session, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Definition {
    /// The declared name; 1:1 of its file for a file module or a crate. A generated name is where its token was
    /// written, and one with no such token is at the macro's call.
    #[serde(flatten)]
    pub location: Location,
    pub name: String,
    pub kind: Kind,
    /// The public path where there is one, as in `std::sync::Mutex::lock`. A variable has only its name.
    pub path: String,
    /// The expansions that it came out of, innermost first.
    pub generated: Vec<Generated>,
}

impl Session {
    /// Where the target is defined. Imports and renames are followed to the original.
    pub fn definition(&self, target: &Target) -> Answer<Definition> {
        self.answer_even_if_inactive(|context| {
            let found = context.resolve(target)?;
            gather(found.iter().map(|named| Ok(vec![context.definition(named.entity)?])))
        })
    }

    /// Only the locations of [`Session::definition`], which are found sooner.
    pub fn definition_locations(&self, target: &Target) -> Answer<Location> {
        self.answer_even_if_inactive(|context| {
            let location = |entity: Entity| {
                let stored = if let Entity::Def(def) = entity { stored_place(context.db, def) } else { None };
                match stored.or_else(|| entity.place(context.db)) {
                    Some(place) => Ok(context.location(place)),
                    None => context.definition(entity).map(|definition| definition.location),
                }
            };
            gather(context.resolve(target)?.iter().map(|named| Ok(vec![location(named.entity)?])))
        })
    }
}

impl Context<'_> {
    pub(crate) fn definition(&self, entity: Entity) -> Outcome<Definition> {
        let (db, name) = (self.db, entity.name(self.db).to_string());
        match entity.name_span(db).and_then(|span| self.provenance(span)) {
            Some((location, generated)) => {
                Ok(Definition { location, name, kind: entity.kind(db), path: path_of(db, entity), generated })
            }
            None if entity.item().is_none() => {
                Err(Miss::none(format!("`{name}` is a primitive type, built into Rust")))
            }
            None => Err(Miss::unknown(format!("the source of `{}` cannot be read", path_of(db, entity)))),
        }
    }
}
