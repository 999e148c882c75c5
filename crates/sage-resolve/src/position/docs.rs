//! An item's documentation.

use sage_ir::attribute::{Attributes, each_attribute, split_attributes};
use sage_ir::cfg::CfgSet;
use sage_ir::id::DefId;
use sage_ir::tokens::inside;
use sage_syntax::{Token, doc_text, sym};

use super::item_span;
use crate::body::code_owner;
use crate::facts::crate_cfg;
use crate::items::loaded_file;
use crate::{Db, item_of};

/// Doc comments and `#[doc = "…"]`, without their markers. A module's inner ones follow its outer ones.
pub fn docs(db: &dyn Db, def: DefId) -> String {
    let item = item_of(db, code_owner(db, def));
    let outer = item.zip(item_span(db, def)).map(|(item, span)| {
        let (header, start) = (item.header(db), span.start - item.absolute_span(db).start);
        &header[header.partition_point(|token| token.start < start)..]
    });
    let braces = item
        .filter(|item| item.outline(db).kind.has_members())
        .map(|item| split_attributes(inside(item.body(db)), true).0);
    let file = loaded_file(db, def).map(|file| &file.preamble(db)[..]);
    let attributes = [outer, braces, file].into_iter().flatten().flat_map(each_attribute);
    let cfg = crate_cfg(db, def.krate);
    attributes.flat_map(|attribute| pieces(attribute, cfg)).collect::<Vec<_>>().join("\n")
}

fn pieces(attribute: &[Token], cfg: &CfgSet) -> Vec<String> {
    match attribute {
        [comment] => vec![doc_text(comment)],
        _ => Attributes::of(attribute, cfg)
            .0
            .iter()
            .filter(|meta| meta.name() == sym::DOC)
            .filter_map(|meta| meta.string())
            .collect(),
    }
}
