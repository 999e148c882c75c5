//! Where the tokens of a call were written, for a proc macro that asks.
//!
//! The crate's items, or the body that holds the call, are still being collected, so this cannot go through
//! [`crate::position`]. It reads placements, and so has the one call run again when code moves.

#![expect(clippy::disallowed_methods, reason = "a proc macro may ask where its tokens stand")]

use std::ops::RangeInclusive;

use sage_ir::code::NodeSpan;
use sage_ir::host::{MacroKind, Site};
use sage_ir::id::DefId;
use sage_ir::item::{Item, ItemKind, scan};
use sage_ir::lower::Call;
use sage_ir::source::{CallSite, Callee, Expansion};
use sage_ir::span::{AbsoluteSpan, ParseSource, RelativeSpan};
use sage_ir::tokens::span_of;
use sage_syntax::{Origin, Token};

use super::{Generated, expand_macro, input};
use crate::body::Trace;
use crate::facts::crate_cfg;
use crate::position::FileRange;
use crate::{Db, item_of};

/// Gives nothing where the place cannot be told. Tokens count from the start of the call's input.
pub(crate) type Finder<'a> = &'a dyn Fn(Site) -> Option<FileRange>;

/// Of an item that is a macro call, without its attributes.
pub(super) fn find_item_call<'db>(db: &'db dyn Db, item: Item<'db>) -> Option<FileRange> {
    let tokens = item.tokens(db);
    let head = scan(&tokens).next()?.head;
    find(db, item.absolute_span(db).resolve(span_of(&tokens[head..])))
}

/// Of the tokens with these indices among the item's.
pub(super) fn find_in_item<'db>(db: &'db dyn Db, item: Item<'db>, tokens: RangeInclusive<u32>) -> Option<FileRange> {
    let (header, body) = (item.header(db), item.body(db));
    let token = |index: u32| header.get(index as usize).or_else(|| body.get(index as usize - header.len()));
    let span = RelativeSpan { start: token(*tokens.start())?.start, end: token(*tokens.end())?.end() };
    find(db, item.absolute_span(db).resolve(span))
}

/// Of a call in the item's code. `calls` are those that have been expanded before it.
pub(crate) fn find_in_code<'db>(
    db: &'db dyn Db,
    item: Item<'db>,
    calls: &[Trace],
    callee_of: &dyn Fn(DefId) -> Callee<'db>,
    call: &Call<'_>,
    site: Site,
) -> Option<FileRange> {
    let mut span = match site {
        Site::Call => call.span,
        Site::Token(index) => NodeSpan { range: span_of(&[*call.input.get(index as usize)?]), ..call.span },
    };
    while let Some(outer) = span.expansion {
        let outer = calls.iter().rfind(|trace| trace.id == outer)?;
        span = match origin(outer.output.as_ref()?, span.range)? {
            Source::Input(tokens) => NodeSpan { range: span_between(&outer.input, tokens)?, ..outer.span },
            Source::Definition(tokens) => return find_in_definition(db, callee_of(outer.callee()?), tokens),
            Source::Call => outer.span,
        };
    }
    find(db, item.absolute_span(db).resolve(span.range))
}

fn find<'db>(db: &'db dyn Db, span: AbsoluteSpan<'db>) -> Option<FileRange> {
    let expansion = match span.source {
        ParseSource::File(file) => return Some(FileRange { file, start: span.start, end: span.end }),
        source => source.expansion()?,
    };
    // What a call in a body has generated is known only once that body is done.
    let CallSite::Item(item) = expansion.site(db) else { return None };
    let range = RelativeSpan { start: span.start, end: span.end };
    match origin(expand_macro(db, expansion).as_ref().ok()?, range)? {
        Source::Input(tokens) => find_in_item(db, item, tokens),
        Source::Definition(tokens) => find_in_definition(db, expansion.callee(db), tokens),
        Source::Call => find_call(db, expansion, item),
    }
}

fn find_call<'db>(db: &'db dyn Db, expansion: Expansion<'db>, item: Item<'db>) -> Option<FileRange> {
    match expansion.kind(db) {
        MacroKind::Bang => find_item_call(db, item),
        kind => {
            let cfg = crate_cfg(db, expansion.owner(db).krate);
            find_in_item(db, item, input::attributed(&item.tokens(db), cfg, expansion.key(db), kind).site)
        }
    }
}

fn find_in_definition<'db>(db: &'db dyn Db, callee: Callee<'db>, tokens: RangeInclusive<u32>) -> Option<FileRange> {
    let item = callee.item.or_else(|| item_of(db, callee.def))?;
    let rules = item.body(db).get(usize::from(item.outline(db).kind == ItemKind::MacroRules)..)?;
    find(db, item.absolute_span(db).resolve(span_between(rules, tokens)?))
}

/// Where generated tokens came from, by the indices of the first and the last.
enum Source {
    Input(RangeInclusive<u32>),
    Definition(RangeInclusive<u32>),
    /// The macro made them up.
    Call,
}

fn origin(generated: &Generated, span: RelativeSpan) -> Option<Source> {
    let tokens = &generated.tokens;
    let has_width = |index: &usize| tokens[*index].width() > 0;
    let first = (tokens.partition_point(|token| token.end() <= span.start)..tokens.len()).find(has_width)?;
    let last = (first..tokens.partition_point(|token| token.start < span.end)).rfind(has_width).unwrap_or(first);
    Some(match (Origin::decode(generated.origins[first]), Origin::decode(generated.origins[last])) {
        (Origin::Input(from), Origin::Input(to)) => Source::Input(from.min(to)..=from.max(to)),
        (Origin::Definition(from), Origin::Definition(to)) => Source::Definition(from.min(to)..=from.max(to)),
        (Origin::Definition(one), _) | (_, Origin::Definition(one)) => Source::Definition(one..=one),
        _ => Source::Call,
    })
}

fn span_between(tokens: &[Token], indices: RangeInclusive<u32>) -> Option<RelativeSpan> {
    Some(span_of(tokens.get(*indices.start() as usize..=*indices.end() as usize)?))
}
