//! An item's documentation.

use sage_ir::attribute::{Attributes, Meta, each_attribute, meta_of, split_attributes};
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_ir::tokens::{inside, path_len, split_commas, unwrapped};
use sage_syntax::{Token, doc_text, string_value, stringify, sym, without_byte_order_mark};

use super::{item_span, written};
use crate::body::code_owner;
use crate::facts::crate_cfg;
use crate::items::{loaded_file, loaded_path};
use crate::{Db, item_of, join};

/// Calls of `concat!` and its like that are nested deeper than this give no docs.
const DEEPEST_CALL: u32 = 8;

/// Doc comments and `#[doc = …]`, without their markers. A module's inner ones follow its outer ones.
pub fn docs(db: &dyn Db, def: DefId) -> String {
    let item = item_of(db, code_owner(db, def));
    let outer = item.zip(item_span(db, def)).map(|(item, span)| {
        let (header, start) = (item.header(db), span.start - item.absolute_span(db).start);
        &header[header.partition_point(|token| token.start < start)..]
    });
    let braces = item
        .filter(|item| item.outline(db).kind.has_members())
        .map(|item| split_attributes(inside(item.body(db)), true).0);
    let around = Reader { db, def, is_in_own_file: false };
    let mut pieces: Vec<String> = [outer, braces].into_iter().flatten().flat_map(|it| around.pieces(it)).collect();
    if let Some(file) = loaded_file(db, def) {
        pieces.extend(Reader { is_in_own_file: true, ..around }.pieces(file.preamble(db)));
    }
    pieces.join("\n")
}

/// Whether rustdoc may see docs on the item, or on its fields or variants, that [`docs`] may not give: from a file or a
/// macro, or under a `cfg_attr` that holds only for rustdoc.
pub fn has_unread_docs(db: &dyn Db, def: DefId) -> bool {
    let item = item_of(db, def);
    let body = item.map(|item| match item.outline(db).kind {
        ItemKind::Struct | ItemKind::Enum | ItemKind::Union => item.body(db),
        _ => split_attributes(inside(item.body(db)), true).0,
    });
    let file = loaded_file(db, def).map(|file| &file.preamble(db)[..]);
    let stretches = [item.map(|item| item.header(db)), body, file].into_iter().flatten();
    let attributes =
        stretches.flat_map(|tokens| (0..tokens.len()).filter_map(|at| each_attribute(&tokens[at..]).next()));
    let mut pending: Vec<Meta<'_>> = attributes.filter_map(meta_of).collect();
    let is_text = |meta: &Meta<'_>| meta.name() == sym::DOC && meta.rest.first().is_some_and(|it| it.is_punct(b'='));
    while let Some(meta) = pending.pop() {
        if is_text(&meta) && meta.string().is_none() {
            return true;
        } else if meta.name() == sym::CFG_ATTR {
            let mut parts = split_commas(meta.arguments());
            let mut names = parts.next().unwrap_or_default().iter().filter_map(Token::ident);
            let inner: Vec<Meta<'_>> = parts.map(Meta::of).collect();
            if names.any(|name| name == sym::DOC || name.as_str() == "doctest") && inner.iter().any(is_text) {
                return true;
            }
            pending.extend(inner);
        }
    }
    false
}

/// Reads the attributes of one definition.
#[derive(Copy, Clone)]
struct Reader<'db> {
    db: &'db dyn Db,
    def: DefId,
    /// Whether they stand at the top of the module's file, and not in the file that declares the item.
    is_in_own_file: bool,
}

impl Reader<'_> {
    fn pieces(self, attributes: &[Token]) -> Vec<String> {
        let mut pieces = Vec::new();
        for attribute in each_attribute(attributes) {
            if let [comment] = attribute {
                pieces.push(doc_text(comment));
                continue;
            }
            let metas = Attributes::of(attribute, crate_cfg(self.db, self.def.krate)).0;
            for meta in metas.iter().filter(|meta| meta.name() == sym::DOC) {
                // A comment's text starts with a space. With one too, a macro's text lines up with it.
                let indented = |text: String| text.lines().map(|line| format!(" {line}\n")).collect();
                pieces.extend(meta.string().or_else(|| self.value(meta.rest.get(1..)?, 0).map(indented)));
            }
        }
        pieces
    }

    /// Of a literal, or of a call of one of the built-in macros that give text.
    fn value(self, tokens: &[Token], depth: u32) -> Option<String> {
        let tokens = unwrapped(tokens);
        if let [literal] = tokens {
            return Some(string_value(literal).unwrap_or_else(|| literal.text().into_owned()));
        }
        let (path, call) = tokens.split_at(path_len(tokens));
        let (bang, group) = call.split_first()?;
        if !bang.is_punct(b'!') || depth == DEEPEST_CALL {
            return None;
        }
        let input = inside(group);
        let mut arguments = split_commas(input).map(|argument| self.value(argument, depth + 1));
        match path.last()?.ident()?.as_str() {
            "concat" => arguments.collect(),
            "stringify" => Some(stringify(input)),
            "env" => self.db.graph()[self.def.krate].env.get(&arguments.next()??).cloned(),
            "include_str" => self.included(&arguments.next()??),
            _ => None,
        }
    }

    fn included(self, name: &str) -> Option<String> {
        let db = self.db;
        let holder = if self.is_in_own_file {
            loaded_path(db, self.def)?
        } else {
            let written = written(db, item_span(db, self.def)?)?;
            written.generated.last().map_or(written.range, |step| step.call).file.path(db).to_owned()
        };
        let text = db.file(&join(holder.parent()?, name.as_ref())).text(db).as_deref().ok()?;
        Some(without_byte_order_mark(text).to_owned())
    }
}
