//! What each name on some lines stands for, so that an editor can colour it.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use sage_ir::code::PatKind;
use sage_ir::id::DefId;
use sage_resolve::{Db, DefFlags, DefKind, def_info, resolved_body};

use super::stretch::Stretch;
use crate::answer::{Answer, Outcome, distinct_by};
use crate::context::Context;
use crate::lexed::{is_path_keyword, is_spelled_at};
use crate::names::entity::Entity;
use crate::names::meaning::meaning;
use crate::names::occurrence::{Occurrence, Role, occurrences};
use crate::{Kind, Session};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Highlight {
    pub bytes: Range<u32>,
    pub kind: Kind,
    pub is_declaration: bool,
    /// A `mut` variable or a `static mut`.
    pub is_mutable: bool,
    pub is_deprecated: bool,
    pub is_of_std: bool,
}

impl Session {
    /// The names on some lines of a file, counted from 1, in order. One whose meaning is not known is left out, as are `self`,
    /// `Self`, `super` and `crate`.
    pub fn highlights(&self, file: &Path, lines: RangeInclusive<u32>) -> Answer<Highlight> {
        self.answer(|context| highlights(context, file, &lines))
    }
}

fn highlights(context: Context<'_>, file: &Path, lines: &RangeInclusive<u32>) -> Outcome<Vec<Highlight>> {
    let (db, stretch) = (context.db, Stretch::of(context, file, lines)?);
    // A variant's names are in its enum's code.
    let has_code = |def: &&DefId| !matches!(def_info(db, **def).kind, DefKind::Variant(_) | DefKind::Inactive);
    let all = stretch.items.iter().filter(has_code).flat_map(|def| occurrences(db, *def));
    let mut found: Vec<Highlight> = all.filter_map(|occurrence| highlight(db, &stretch, occurrence)).collect();
    found.sort_by_key(|highlight| highlight.bytes.start);
    Ok(distinct_by(found, |highlight| highlight.bytes.start))
}

fn highlight(db: &dyn Db, stretch: &Stretch<'_>, occurrence: Occurrence) -> Option<Highlight> {
    let Occurrence { body, name, role } = occurrence;
    let place = stretch.as_written(body, name.span).filter(|place| stretch.bytes.contains(&place.start))?;
    if is_path_keyword(name.symbol) || !is_spelled_at(db, place, name.symbol) {
        return None;
    }
    let entity = *meaning(db, occurrence).ok()?.first()?;
    let flags = if let Entity::Def(def) = entity { def_info(db, def).flags } else { DefFlags::empty() };
    let (is_binding, is_mutable) = match entity {
        Entity::Local { body, pattern } => {
            let is_mutable = matches!(resolved_body(db, body).code[pattern].kind, PatKind::Ident { mutable: true, .. });
            (role == Role::Binding(pattern), is_mutable)
        }
        _ => (false, flags.contains(DefFlags::MUTABLE)),
    };
    Some(Highlight {
        bytes: place.start..place.end,
        kind: entity.kind(db),
        is_declaration: is_binding || matches!(role, Role::Declaration(_)),
        is_mutable,
        is_deprecated: flags.contains(DefFlags::DEPRECATED),
        is_of_std: entity.item().is_none_or(|def| db.graph()[def.krate].is_std()),
    })
}
