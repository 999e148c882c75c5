//! The text of a declaration: its signature, its docs and its source.

use std::ops::Range;

use sage_ir::code::{NodeSpan, Shape};
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_ir::span::{AbsoluteSpan, ParseSource};
use sage_resolve::{
    Db, DefKind, FileRange, def_info, docs, item_span, name_span, node_span, resolved_signature, source_text, written,
};
use sage_syntax::{Edition, Token, TokenKind, doc_text, lex_file, skim};

use super::entity::{Entity, field, generic, variant};
use crate::lines::{excerpt, is_word_character, one_line, shortened};
use crate::written::items::WrittenItem;

/// A constant's value is part of its signature up to this many bytes.
const LONGEST_SHOWN_VALUE: u32 = 120;

/// An expression's text is cut after this many characters.
const LONGEST_EXPRESSION: usize = 60;

type Text<'db, 'a> = &'a dyn Fn(AbsoluteSpan<'db>) -> String;

/// The declaration without attributes, docs or body, as it is written. Variables and labels have none.
pub(crate) fn signature(db: &dyn Db, entity: Entity) -> Option<String> {
    signature_with(db, entity, &|span| text(db, span))
}

/// The same, where `text` gives the text of each stretch of it.
pub(crate) fn signature_with<'db>(db: &'db dyn Db, entity: Entity, text: Text<'db, '_>) -> Option<String> {
    match entity {
        Entity::Def(def) if def.is_root() => Some(format!("crate {}", entity.name(db))),
        Entity::Def(def) if variant(db, def).is_none() => item_signature(db, def, text),
        Entity::Field { name, .. } if name.as_str().starts_with(|first: char| first.is_ascii_digit()) => {
            let written = without_attributes(&text(whole_span(db, entity)?));
            let ty = text(entity.name_span(db)?);
            Some(format!("{}{name}: {ty}", written.strip_suffix(&ty).unwrap_or_default()))
        }
        Entity::Def(_) | Entity::Field { .. } => Some(without_attributes(&text(whole_span(db, entity)?))),
        Entity::Generic(id) => Some(text(node_span(db, id.owner, generic(db, id)?.span)?)),
        _ => None,
    }
}

/// For a list, where an entry has one line.
pub(crate) fn short_signature(db: &dyn Db, entity: Entity) -> String {
    one_line(&signature(db, entity).unwrap_or_else(|| entity.name(db).to_string()))
}

/// On one line, for an item that a cfg has turned off, and which is therefore not parsed.
pub(crate) fn inactive_signature<'db>(db: &'db dyn Db, item: AbsoluteSpan<'db>) -> String {
    let source = without_attributes(&text(db, item));
    let is_import = source.split_whitespace().take(2).any(|word| word == "use");
    one_line(source.split(|character| character == ';' || character == '{' && !is_import).next().unwrap_or_default())
}

fn item_signature<'db>(db: &'db dyn Db, def: DefId, text: Text<'db, '_>) -> Option<String> {
    let code = &resolved_signature(db, def).code;
    let mut head = node_span(db, def, code.head).filter(|head| head.start < head.end)?;
    let is_value = matches!(code.shape, Shape::Constant { .. } | Shape::TypeAlias { .. });
    let is_tuple = def_info(db, def).kind == DefKind::Struct(sage_ir::code::FieldStyle::Tuple);
    if let Some(item) =
        item_span(db, def).filter(|item| (is_value || is_tuple) && item.end <= head.end + LONGEST_SHOWN_VALUE)
    {
        head.end = item.end;
    }
    let clauses = code.generics.predicates.iter().filter_map(|predicate| node_span(db, def, predicate.span));
    head.end = clauses.filter(|clause| clause.source == head.source).fold(head.end, |end, clause| end.max(clause.end));
    Some(without_dollar_crate(text(head).trim_end().trim_end_matches([';', ','])))
}

/// Macros spell every path in full. `$crate::clone::Clone` reads better as `Clone`.
fn without_dollar_crate(text: &str) -> String {
    let mut parts = text.split("$crate::");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |plain, part| {
        let path_end = part.find(|character| !is_word_character(character) && character != ':').unwrap_or(part.len());
        plain + &part[part[..path_end].rfind("::").map_or(0, |index| index + 2)..]
    })
}

/// As rustdoc reads them: without the indentation that all their lines share.
pub(crate) fn documentation(db: &dyn Db, entity: Entity) -> String {
    let written = match entity {
        Entity::Def(def) => docs(db, def),
        Entity::Field { .. } => whole_span(db, entity).map(|span| leading_docs(&text(db, span))).unwrap_or_default(),
        _ => String::new(),
    };
    let indents = written.lines().filter_map(|line| line.find(|character| character != ' '));
    let indent = indents.min().unwrap_or(0);
    written.lines().map(|line| line.get(indent..).unwrap_or_default()).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// A field, a variant or an item, from its first attribute. For what a body declares, the item that holds it.
pub(crate) fn whole_span(db: &dyn Db, entity: Entity) -> Option<AbsoluteSpan<'_>> {
    let within = |holder: DefId, span: NodeSpan| node_span(db, holder, span);
    match entity {
        Entity::Field { owner, name } => field(db, owner, name).and_then(|(holder, field)| within(holder, field.span)),
        Entity::Def(def) => {
            variant(db, def).map_or_else(|| item_span(db, def), |(holder, variant)| within(holder, variant.span))
        }
        _ => item_span(db, entity.item()?),
    }
}

/// The stretch of a file in which somebody wrote the whole of a declaration, be it as a macro's input.
pub(crate) fn written_whole(db: &dyn Db, entity: Entity) -> Option<FileRange> {
    let span = whole_span(db, entity)?;
    if let ParseSource::File(file) = span.source {
        return Some(FileRange { file, start: span.start, end: span.end });
    }
    let Entity::Def(def) = entity else { return None };
    let is_impl = def_info(db, def).kind == DefKind::Impl;
    let name = written(db, name_span(db, def)?).filter(|name| !name.in_definition)?.range;
    // A macro's input is only tokens, and macros rearrange them freely. So the item is found among the tokens themselves.
    let around = WrittenItem::around(db, name.file, db.graph()[def.krate].edition, name.start);
    let is_it = |item: &&WrittenItem<'_>| item.anchor() == name.start || item.kind == ItemKind::Impl && is_impl;
    let Range { start, end } = around.last().filter(is_it)?.range();
    Some(FileRange { start, end, ..name })
}

/// The start of an expression, on one line.
pub(crate) fn expression_text<'db>(db: &'db dyn Db, span: AbsoluteSpan<'db>) -> String {
    shortened(&one_line(&text(db, span)), LONGEST_EXPRESSION)
}

pub(crate) fn text<'db>(db: &'db dyn Db, span: AbsoluteSpan<'db>) -> String {
    excerpt(source_text(db, span.source), span.start..span.end)
}

/// The text without its doc comments and attributes, those of a variant's fields included.
pub(crate) fn without_attributes(text: &str) -> String {
    let tokens = skim(text, Edition::E2021);
    let (mut kept, mut from, mut index) = (String::new(), 0, 0);
    while let Some(token) = tokens.get(index) {
        let skipped = match token.kind {
            TokenKind::Doc { .. } => 1,
            TokenKind::Punct(b'#') => 1 + tokens.get(index + 1).map_or(0, Token::tree_len),
            _ => 0,
        };
        index += skipped.max(1);
        if skipped > 0 {
            kept.push_str(&text[from..token.start as usize]);
            from = tokens.get(index).map_or(text.len(), |next| next.start as usize);
        }
    }
    (kept + &text[from..]).replace("\n\n", "\n")
}

fn leading_docs(text: &str) -> String {
    let (lexed, _docs) = lex_file(text, Edition::E2021);
    let comments = lexed.tokens.iter().filter(|token| token.kind == TokenKind::Doc { inner: false });
    comments.map(doc_text).collect::<Vec<_>>().join("\n")
}
