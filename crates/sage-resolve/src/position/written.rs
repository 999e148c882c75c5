//! Follows origin links from generated text back to what somebody wrote.

use std::borrow::Cow;

use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::item::ItemKind;
use sage_ir::source::{CallSite, Expansion, SourceFile};
use sage_ir::span::{AbsoluteSpan, ParseSource, RelativeSpan};
use sage_syntax::{Delimiter, Origin, Token, TokenKind};

use super::node_span;
use crate::body::expanded;
use crate::macros::expand_macro;
use crate::{Db, item_of};

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileRange {
    pub file: SourceFile,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug)]
pub struct Written<'db> {
    pub range: FileRange,
    /// The expansions that the span lies in, innermost first. Empty for text in a file.
    pub generated: Vec<Step<'db>>,
    /// Whether `range` is inside a macro's definition.
    pub in_definition: bool,
}

#[derive(Copy, Clone, Debug)]
pub struct Step<'db> {
    pub kind: MacroKind,
    pub macro_def: DefId,
    /// In the generated text.
    pub span: AbsoluteSpan<'db>,
    pub call: FileRange,
}

/// Where the span's tokens were written: in a call or in a macro's definition, else at the call that made them up.
// Implements generated_identity: the way back to the origin is a query on the identity, and no part of it.
// Gap in generated_identity: a token that a proc macro makes up has no origin, and is placed at the call.
pub fn written<'db>(db: &'db dyn Db, span: AbsoluteSpan<'db>) -> Option<Written<'db>> {
    let Copied { from: range, in_definition } = follow(db, span)?;
    let (mut generated, mut span) = (Vec::new(), span);
    while let Some(expansion) = span.source.expansion() {
        let call = call_span(db, expansion)?;
        generated.push(Step {
            kind: expansion.kind(db),
            macro_def: expansion.callee(db).def,
            span,
            call: follow(db, call)?.from,
        });
        span = match origin(db, expansion, span) {
            Some(Copied { from, in_definition: false }) => from,
            _ => call,
        };
    }
    Some(Written { range, generated, in_definition })
}

/// Where some tokens were copied from.
pub(super) struct Copied<Place> {
    pub from: Place,
    /// Whether that is in a macro's definition, and not in its input.
    pub in_definition: bool,
}

pub(crate) fn origin_of<'db>(db: &'db dyn Db, span: AbsoluteSpan<'db>) -> Option<FileRange> {
    Some(follow(db, span)?.from)
}

fn follow<'db>(db: &'db dyn Db, mut span: AbsoluteSpan<'db>) -> Option<Copied<FileRange>> {
    let mut in_definition = false;
    loop {
        let expansion = match span.source {
            ParseSource::File(file) => {
                return Some(Copied { from: FileRange { file, start: span.start, end: span.end }, in_definition });
            }
            source => source.expansion()?,
        };
        match origin(db, expansion, span) {
            Some(copied) => (span, in_definition) = (copied.from, in_definition || copied.in_definition),
            None => span = call_span(db, expansion)?,
        }
    }
}

pub(super) fn call_span<'db>(db: &'db dyn Db, expansion: Expansion<'db>) -> Option<AbsoluteSpan<'db>> {
    let (owner, key) = (expansion.owner(db), expansion.key(db));
    let (_, call) = expanded(db, owner).code.macro_calls.iter().find(|(_, call)| call.key == key)?;
    node_span(db, owner, call.span)
}

/// The tokens that [`Origin::Input`] indexes, and the span that they count from.
pub(super) fn input_of<'db>(
    db: &'db dyn Db,
    expansion: Expansion<'db>,
) -> Option<(Cow<'db, [Token]>, AbsoluteSpan<'db>)> {
    if let CallSite::Item(item) = expansion.site(db) {
        return Some((item.tokens(db).into(), item.absolute_span(db)));
    }
    let (owner, code) = (expansion.owner(db), expanded(db, expansion.owner(db)));
    let trace = code.calls.iter().find(|trace| trace.key == expansion.key(db))?;
    let start = sage_ir::code::NodeSpan { range: RelativeSpan::default(), ..code.code[trace.id].span };
    Some((Cow::Borrowed(&trace.input), node_span(db, owner, start)?))
}

/// One step back. None where the tokens come from no one place.
pub(super) fn origin<'db>(
    db: &'db dyn Db,
    expansion: Expansion<'db>,
    span: AbsoluteSpan<'db>,
) -> Option<Copied<AbsoluteSpan<'db>>> {
    let generated = expand_macro(db, expansion).as_ref().ok()?;
    let tokens = &generated.tokens;
    let has_width = |index: &usize| tokens[*index].width() > 0;
    // The empty place where a fragment starts stands for the `$name` that put it there.
    let here =
        tokens.partition_point(|token| token.start < span.start)..tokens.partition_point(|it| it.start <= span.start);
    let opens_fragment = |index: &usize| matches!(tokens[*index].kind, TokenKind::Open(Delimiter::Invisible(_)));
    let fragment = here.filter(|_| span.start == span.end).find(opens_fragment);
    let first = fragment
        .or_else(|| (tokens.partition_point(|token| token.end() <= span.start)..tokens.len()).find(has_width))?;
    let last = (first..tokens.partition_point(|token| token.start < span.end)).rfind(has_width).unwrap_or(first);
    let own_token = || {
        (first..last).filter(has_width).find_map(|index| match Origin::decode(generated.origins[index]) {
            Origin::Definition(index) => Some(index),
            _ => None,
        })
    };
    let (from, to, (sources, base), is_definition) =
        match (Origin::decode(generated.origins[first]), Origin::decode(generated.origins[last])) {
            // As in `$left == $right`, which only the macro has put together.
            (Origin::Input(_), Origin::Input(_)) if let Some(inner) = own_token() => {
                (inner, inner, definition_of(db, expansion)?, true)
            }
            (Origin::Input(from), Origin::Input(to)) => (from, to, input_of(db, expansion)?, false),
            (Origin::Definition(from), Origin::Definition(to)) => (from, to, definition_of(db, expansion)?, true),
            (Origin::Definition(from), _) | (_, Origin::Definition(from)) => {
                (from, from, definition_of(db, expansion)?, true)
            }
            _ => return None,
        };
    let (from, to) = (sources.get(from.min(to) as usize)?, sources.get(from.max(to) as usize)?);
    let range = match tokens[first] {
        // A part of one token, such as a name in a format string.
        token if first == last && token.symbol() == from.symbol() && token.width() == from.width() => {
            from.start + span.start.saturating_sub(token.start)
                ..from.start + span.end.clamp(token.start, token.end()) - token.start
        }
        // A proc macro may give a name of its own making the span of another.
        token if first == last && token.ident().is_some() && !is_definition => return None,
        _ => from.start..to.end(),
    };
    Some(Copied { from: base.resolve(range.into()), in_definition: is_definition })
}

fn definition_of<'db>(db: &'db dyn Db, expansion: Expansion<'db>) -> Option<(Cow<'db, [Token]>, AbsoluteSpan<'db>)> {
    let item = item_of(db, expansion.callee(db).def)?;
    let rules = item.body(db).get(usize::from(item.outline(db).kind == ItemKind::MacroRules)..)?;
    Some((Cow::Borrowed(rules), item.absolute_span(db)))
}
