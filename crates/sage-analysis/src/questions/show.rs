//! The source of an item.

use sage_resolve::{DefKind, FileRange, def_info};
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::lines::{Lines, excerpt};
use crate::names::declaration::{text, whole_span, written_whole};
use crate::names::entity::Entity;
use crate::names::typed::type_of_value;
use crate::{Capture, Definition, Session, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Source {
    #[serde(flatten)]
    pub definition: Definition,
    /// The line on which `text` starts, in the definition's file. None if a macro made the text up.
    pub first_line: Option<u32>,
    /// From the first attribute or doc comment, with `\n` line ends, and moved left as a whole.
    pub text: String,
    /// If the target is a variable that holds a closure or an async block, what that takes from the code around it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub captures: Vec<Capture>,
}

impl Session {
    /// The source of the target: an item, a field, a module's file, or the item that declares a variable.
    pub fn show(&self, target: &Target) -> Answer<Source> {
        self.answer(|context| {
            let shown = context.resolve(target)?.into_iter().map(|named| match named.entity {
                Entity::Field { .. } => (named.entity, None),
                Entity::Local { body, .. } => (Entity::Def(body), type_of_value(context.db, named)),
                entity => (entity.item().map_or(entity, Entity::Def), None),
            });
            gather(distinct_by(shown.collect(), |(entity, _)| *entity).into_iter().map(|(entity, variable)| {
                let captures = variable.map(|ty| context.captures(ty)).unwrap_or_default();
                Ok(vec![Source { captures, ..context.source(entity)? }])
            }))
        })
    }
}

impl Context<'_> {
    fn source(&self, entity: Entity) -> Outcome<Source> {
        let (db, definition) = (self.db, self.definition(entity)?);
        if let Some(range) = self.module_file(entity).or_else(|| written_whole(db, entity)) {
            let lines = Lines::of(db, range.file);
            let first_line = Some(lines.line_and_column(range.start).0);
            return Ok(Source {
                definition,
                first_line,
                text: excerpt(lines.text, range.start..range.end),
                captures: Vec::new(),
            });
        }
        let span = whole_span(db, entity).ok_or_else(|| Miss::unknown("its source cannot be read"))?;
        Ok(Source { definition, first_line: None, text: text(db, span), captures: Vec::new() })
    }

    fn module_file(&self, entity: Entity) -> Option<FileRange> {
        entity.item().filter(|def| def_info(self.db, *def).kind == DefKind::Module)?;
        let start = entity.place(self.db).filter(|place| place.end == 0)?;
        Some(FileRange { end: Lines::of(self.db, start.file).text.len() as u32, ..start })
    }
}
