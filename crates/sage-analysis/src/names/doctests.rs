//! The examples in an item's docs that rustdoc would compile.

use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, def_info, docs, has_unread_docs, inactive_condition};
use sage_syntax::Edition;
use serde::{Deserialize, Serialize};

use crate::docs::crates::program;
use crate::docs::markdown::{Expectation, examples};
use crate::names::declaration::documentation;
use crate::names::entity::{Entity, fields};
use crate::traced::TracedText;

pub(crate) enum Doctests {
    These(Vec<Doctest>),
    /// The docs come from a file or a macro, or exist only under `cfg(doctest)`.
    Unknown,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Doctest {
    pub program: String,
    pub edition: Option<Edition>,
}

/// None if the item's docs, and its fields', have no example that rustdoc would compile.
pub(crate) fn doctests(db: &dyn Db, def: DefId) -> Option<Doctests> {
    match def_info(db, def).kind {
        DefKind::Inactive => return inactive_condition(db, def)?.contains("doctest").then_some(Doctests::Unknown),
        DefKind::MacroCall | DefKind::Block => return None,
        _ if has_unread_docs(db, def) => return Some(Doctests::Unknown),
        _ => {}
    }
    let named = fields(db, def).1.iter().map(|field| Entity::Field { owner: def, name: field.name.symbol });
    let has_code =
        |text: &String| text.contains("```") || text.contains("~~~") || text.contains("    ") || text.contains('\t');
    let own = Some(Entity::Def(def)).filter(|_| has_code(&docs(db, def)));
    let texts = own.into_iter().chain(named).map(|entity| documentation(db, entity) + "\n").filter(has_code);
    let compiled = texts
        .flat_map(|text| examples(&TracedText::without_origin(text)))
        .filter(|it| it.expectation != Expectation::Ignored);
    let library = &db.graph()[def.krate];
    let found: Vec<Doctest> = compiled
        .map(|it| Doctest { program: program(&it.code, library, it.edition).as_str().to_owned(), edition: it.edition })
        .collect();
    (!found.is_empty()).then_some(Doctests::These(found))
}
