//! Some lines of a file, and the code that stands on them.

use std::ops::RangeInclusive;
use std::path::Path;

use sage_ir::code::NodeSpan;
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_ir::span::ParseSource;
use sage_resolve::{Db, FileRange, file_defs, item_span, nested_defs, node_span, source_text, written};

use crate::answer::Outcome;
use crate::context::Context;
use crate::lexed::text_at;
use crate::lines::Lines;
use crate::names::position::module_in;

pub(super) struct Stretch<'db> {
    db: &'db dyn Db,
    file: SourceFile,
    pub bytes: RangeInclusive<u32>,
    /// Those that may touch it, but for what derives generate.
    pub items: Vec<DefId>,
}

impl<'db> Stretch<'db> {
    /// Lines count from 1.
    pub fn of(context: Context<'db>, file: &Path, lines: &RangeInclusive<u32>) -> Outcome<Stretch<'db>> {
        let (db, file) = (context.db, context.file(file)?);
        let [first, last] = [lines.start(), lines.end()].map(|line| Lines::of(db, file).line(*line.max(&1)));
        let bytes = first.map_or(u32::MAX, |line| line.start)..=last.map_or(u32::MAX, |line| line.end);
        let (mut pending, mut items) = (file_defs(db, module_in(context, file)?.krate, file), Vec::new());
        pending.reverse();
        while let Some(def) = pending.pop() {
            let is_elsewhere = item_span(db, def).is_none_or(|span| match span.source {
                ParseSource::File(_) => span.end < *bytes.start() || *bytes.end() < span.start,
                source => matches!(source, ParseSource::Derive(_)),
            });
            if !is_elsewhere {
                items.push(def);
                pending.extend(nested_defs(db, def).into_iter().rev());
            }
        }
        Ok(Stretch { db, file, bytes, items })
    }

    /// Where a node stands in this file, unless a macro made it up or took it from its own definition.
    pub fn as_written(&self, def: DefId, node: NodeSpan) -> Option<FileRange> {
        let span = node_span(self.db, def, node)?;
        let place = written(self.db, span).filter(|place| !place.in_definition && place.range.file == self.file)?.range;
        let generated = source_text(self.db, span.source).get(span.start as usize..span.end as usize)?;
        (text_at(self.db, place) == generated).then_some(place)
    }
}
