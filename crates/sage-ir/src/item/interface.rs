//! A hash of all that the pass over a crate's modules reads of one file.
//!
//! It leaves out places, comments, signatures, bodies and the members of impls, so most edits do not change it.

use sage_syntax::{Token, stable_hash, sym};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

use super::{Item, ItemKind};
use crate::Db;
use crate::attribute::{Meta, each_attribute, meta_of};
use crate::source::ParsedFile;
use crate::tokens::{placeless, split_commas};

/// Modules that are nested deeper than this are hashed whole.
const DEPTH_LIMIT: u32 = 64;

pub fn interface_of_file<'db>(db: &'db dyn Db, file: ParsedFile<'db>) -> u128 {
    let mut bytes = Vec::new();
    write(&(file.failure(db), file.attributes(db)), &mut bytes);
    write_items(db, file.items(db), 0, &mut bytes);
    xxh3_128(&bytes)
}

fn write_items<'db>(db: &'db dyn Db, items: &[Item<'db>], depth: u32, bytes: &mut Vec<u8>) {
    write(&items.len(), bytes);
    for item in items {
        let outline = item.outline(db);
        write(&(item.key(db), outline), bytes);
        let metas = || each_attribute(&outline.attributes).filter_map(meta_of);
        let is_macro = matches!(outline.kind, ItemKind::MacroCall | ItemKind::MacroRules | ItemKind::MacroItem);
        let has_items = matches!(outline.kind, ItemKind::Module | ItemKind::ExternBlock);
        if is_macro || outline.exports_macros || metas().any(may_be_macro) || has_items && depth >= DEPTH_LIMIT {
            write_tokens(item.header(db), bytes);
            write_tokens(item.body(db), bytes);
        } else if has_items {
            write_items(db, item.members(db), depth + 1, bytes);
        } else if metas().any(|meta| meta.name() == sym::TEST) {
            write_tokens(item.header(db), bytes);
        }
    }
}

fn write_tokens(tokens: &[Token], bytes: &mut Vec<u8>) {
    bytes.extend(stable_hash(placeless(tokens)).to_le_bytes());
}

fn write(value: &impl Serialize, bytes: &mut Vec<u8>) {
    postcard::to_io(value, bytes).expect("outlines and tokens hold only what serde can write");
}

/// `#[test]` may name a macro too, but what such a macro declares does not depend on the test's statements.
fn may_be_macro(meta: Meta<'_>) -> bool {
    match meta.name() {
        sym::CFG_ATTR => split_commas(meta.arguments())
            .skip(1)
            .map(Meta::of)
            .any(|inner| inner.name() == sym::CFG_ATTR || may_be_macro(inner)),
        name => name != sym::TEST && !meta.is_inert(),
    }
}
