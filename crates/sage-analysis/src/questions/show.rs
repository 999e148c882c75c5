//! The source of an item.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, FileRange, def_info};
use serde::Serialize;

use super::hover::captures_of;
use crate::answer::{Answer, Miss, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::lines::{Lines, excerpt};
use crate::names::declaration::{text, whole_span, written_whole};
use crate::names::definition::definition_of;
use crate::names::entity::Entity;
use crate::names::typed::type_of_value;
use crate::target::resolve_target;
use crate::written::items::WrittenItem;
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
    /// For a module, an impl or a trait, the lines of `text`, counted from 0, on which the items inside it start.
    #[serde(skip)]
    pub item_lines: Vec<u32>,
}

impl Session {
    /// The source of the target: an item, a field, a module's file, or the item that declares a variable.
    pub fn show(&self, target: &Target) -> Answer<Source> {
        self.answer(|context| show(context, target))
    }
}

fn show(context: Context<'_>, target: &Target) -> Outcome<Vec<Source>> {
    let shown = resolve_target(context, target)?.into_iter().map(|named| match named.entity {
        Entity::Field { .. } => (named.entity, None),
        Entity::Local { body, .. } => (Entity::Def(body), type_of_value(context.db, named)),
        entity => (entity.item().map_or(entity, Entity::Def), None),
    });
    gather(distinct_by(shown.collect(), |(entity, _)| *entity).into_iter().map(|(entity, variable)| {
        let captures = variable.map(|ty| captures_of(context, ty)).unwrap_or_default();
        Ok(vec![Source { captures, ..source_of(context, entity)? }])
    }))
}

pub(crate) fn source_of(context: Context<'_>, entity: Entity) -> Outcome<Source> {
    let (db, definition) = (context.db, definition_of(context, entity)?);
    if let Some(range) = module_file(context, entity).or_else(|| written_whole(db, entity)) {
        let lines = Lines::of(db, range.file);
        let first_line = lines.line_and_column(range.start).0;
        let starts = entity.item().into_iter().flat_map(|def| item_starts(db, def, range));
        return Ok(Source {
            definition,
            first_line: Some(first_line),
            item_lines: starts.map(|start| lines.line_and_column(start).0 - first_line).collect(),
            text: excerpt(lines.text, range.start..range.end),
            captures: Vec::new(),
        });
    }
    let span = whole_span(db, entity).ok_or_else(|| Miss::unknown("its source cannot be read"))?;
    Ok(Source { definition, first_line: None, text: text(db, span), captures: Vec::new(), item_lines: Vec::new() })
}

fn module_file(context: Context<'_>, entity: Entity) -> Option<FileRange> {
    entity.item().filter(|def| def_info(context.db, *def).kind == DefKind::Module)?;
    let start = entity.place(context.db).filter(|place| place.end == 0)?;
    Some(FileRange { end: Lines::of(context.db, start.file).text.len() as u32, ..start })
}

/// In order, the first bytes of the items in a stretch of a file, but for those in the body of a function.
fn item_starts(db: &dyn Db, holder: DefId, range: FileRange) -> Vec<u32> {
    if !matches!(def_info(db, holder).kind, DefKind::Module | DefKind::Impl | DefKind::Trait) {
        return Vec::new();
    }
    let (mut pending, mut starts) = (WrittenItem::all_in(db, range.file, db.graph()[holder.krate].edition), Vec::new());
    while let Some(item) = pending.pop() {
        let bytes = item.range();
        if range.start < bytes.start && bytes.start < range.end {
            starts.push(bytes.start);
        }
        if item.kind.has_members() && range.start < bytes.end && bytes.start < range.end {
            pending.extend(item.members());
        }
    }
    starts.sort_unstable();
    starts
}
