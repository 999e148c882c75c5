//! The items of a file.

use std::path::Path;

use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{DefKind, FileRange, def_info, file_defs, inactive_condition, item_span, nested_defs, written};
use serde::Serialize;

use crate::Session;
use crate::answer::{Answer, Outcome};
use crate::context::Context;
use crate::lines::Lines;
use crate::location::{Generated, Location};
use crate::names::declaration::{inactive_signature, short_signature, whole_span, written_whole};
use crate::names::entity::{Entity, Kind, fields};
use crate::names::inactive;
use crate::names::position::module_in;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OutlineItem {
    /// Its name; the macro's call, if the name was written in another place.
    #[serde(flatten)]
    pub location: Location,
    /// The last line of its text, if that is in the file.
    pub last_line: Option<u32>,
    pub name: String,
    pub kind: Kind,
    /// On one line.
    pub signature: String,
    /// The expansions that it came out of, innermost first.
    pub generated: Vec<Generated>,
    /// The condition that turns it off, and the flags that would meet it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inactive: Option<String>,
    /// Its fields, variants, members and inner items.
    pub children: Vec<OutlineItem>,
}

impl Session {
    /// The items of a file in order, with those that its macros generate. Imports are left out.
    pub fn outline(&self, file: &Path) -> Answer<OutlineItem> {
        self.answer(|context| outline(context, file))
    }
}

fn outline(context: Context<'_>, file: &Path) -> Outcome<Vec<OutlineItem>> {
    let file = context.file(file)?;
    let defs = file_defs(context.db, module_in(context, file)?.krate, file);
    Ok(Outline { context, file }.items(defs))
}

struct Outline<'db> {
    context: Context<'db>,
    file: SourceFile,
}

impl Outline<'_> {
    fn items(&self, defs: Vec<DefId>) -> Vec<OutlineItem> {
        let mut items = Vec::new();
        defs.into_iter().for_each(|def| self.add(def, &mut items));
        items
    }

    fn add(&self, def: DefId, items: &mut Vec<OutlineItem>) {
        let db = self.context.db;
        let info = def_info(db, def);
        let is_anonymous = info.kind == DefKind::Const && ["", "_"].contains(&info.name.as_str());
        match info.kind {
            DefKind::Use | DefKind::ExternCrate | DefKind::Error => {}
            DefKind::Inactive => items.extend(self.inactive(def)),
            DefKind::MacroCall | DefKind::ExternBlock | DefKind::Block => {
                items.extend(self.items(nested_defs(db, def)))
            }
            _ if is_anonymous => items.extend(self.items(nested_defs(db, def))),
            _ => {
                let has_derives = matches!(info.kind, DefKind::Struct(_) | DefKind::Union | DefKind::Enum);
                let is_derived = |nested: &DefId| {
                    has_derives && !matches!(def_info(db, *nested).kind, DefKind::Variant(_) | DefKind::Inactive)
                };
                let (derived, inside): (Vec<_>, Vec<_>) = nested_defs(db, def).into_iter().partition(is_derived);
                let fields = fields(db, def).1.iter().filter(|_| {
                    matches!(info.kind, DefKind::Union | DefKind::Struct(sage_ir::code::FieldStyle::Record))
                });
                let fields =
                    fields.filter_map(|field| self.item(Entity::Field { owner: def, name: field.name.symbol }));
                let children = fields.chain(self.items(inside)).collect();
                items.extend(self.item(Entity::Def(def)).map(|item| OutlineItem { children, ..item }));
                // A derived impl's members are those of its trait, and would only bury the file's own.
                items.extend(self.items(derived).into_iter().map(|item| OutlineItem { children: Vec::new(), ..item }));
            }
        }
    }

    fn item(&self, entity: Entity) -> Option<OutlineItem> {
        let db = self.context.db;
        let name = match entity {
            // A module's definition is its file, but here it is the `mod` item that is listed.
            Entity::Def(def) if def_info(db, def).kind == DefKind::Module => {
                sage_resolve::node_span(db, def, sage_resolve::resolved_signature(db, def).code.name?.span)
            }
            _ => entity.name_span(db),
        };
        let span = name.or_else(|| whole_span(db, entity))?;
        let (mut location, generated) = self.context.provenance(span)?;
        if written(db, span).is_some_and(|name| name.in_definition || name.range.file != self.file) {
            location = generated.last().map_or(location, |outermost| outermost.call.clone());
        }
        Some(OutlineItem {
            location,
            last_line: written_whole(db, entity).and_then(|range| self.last_line(range)),
            name: entity.name(db).to_string(),
            kind: entity.kind(db),
            signature: short_signature(db, entity),
            generated,
            inactive: None,
            children: Vec::new(),
        })
    }

    fn inactive(&self, def: DefId) -> Option<OutlineItem> {
        let db = self.context.db;
        let span = item_span(db, def)?;
        let signature = inactive_signature(db, span);
        if signature.split(' ').take(2).any(|word| word == "use") {
            return None;
        }
        let inactive = Some(inactive::explain(&db.graph()[def.krate], &inactive_condition(db, def)?));
        Some(OutlineItem { signature, inactive, ..self.item(Entity::Def(def))? })
    }

    fn last_line(&self, range: FileRange) -> Option<u32> {
        (range.file == self.file).then(|| Lines::of(self.context.db, self.file).line_and_column(range.end).0)
    }
}
