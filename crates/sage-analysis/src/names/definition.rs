//! An entity as answers describe it.

use serde::Serialize;

use crate::answer::{Miss, Outcome};
use crate::context::Context;
use crate::location::{Generated, Location};
use crate::names::entity::{Entity, Kind};
use crate::names::path::path_of;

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

pub(crate) fn definition_of(context: Context<'_>, entity: Entity) -> Outcome<Definition> {
    let (db, name) = (context.db, entity.name(context.db).to_string());
    match entity.name_span(db).and_then(|span| context.provenance(span)) {
        Some((location, generated)) => {
            Ok(Definition { location, name, kind: entity.kind(db), path: path_of(db, entity), generated })
        }
        None if entity.item().is_none() => Err(Miss::none(format!("`{name}` is a primitive type, built into Rust"))),
        None => Err(Miss::unknown(format!("the source of `{}` cannot be read", path_of(db, entity)))),
    }
}
