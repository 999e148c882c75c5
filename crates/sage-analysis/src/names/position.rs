//! From a byte of a file to the code and the names that stand there.

use sage_ir::code::{ExprId, NodeSpan};
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{
    Db, DefKind, Located, crate_files, def_info, enclosing_scope, inactive_condition, locate, resolved_body,
};
use sage_syntax::{Edition, LiteralKind, TokenKind, skim};

use super::crates::{Held, in_some_crate};
use super::entity::Entity;
use super::gated;
use super::meaning::{Named, named};
use super::occurrence::{Occurrence, occurrences_where};
use crate::answer::{Miss, Outcome, Status, gather};
use crate::context::Context;
use crate::lexed::Lexed;
use crate::lines::{Lines, word_at};
use crate::names::links::linked_at;
use crate::names::scoped::resolve_from;

/// Words that are never the name of anything. `self`, `Self`, `super` and `crate` are names.
const KEYWORDS: &str = "_ as async await break const continue dyn else enum extern false fn for if impl in let loop \
    macro_rules match mod move mut pub ref return static struct trait true type union unsafe use where while";

/// The places that a byte takes in the first crate where it is active: as written, then its copies in macro output.
/// The list is never empty.
pub(crate) fn places_at(context: Context<'_>, file: SourceFile, offset: u32) -> Outcome<Vec<Located>> {
    in_some_crate(context, file, |krate| {
        let places = locate(context.db, krate.id, file, offset);
        let conditions: Vec<_> = places.iter().map(|place| condition_at(context.db, *place)).collect();
        // A macro may copy its input under both a condition and its opposite.
        let has_active_copy = || {
            let mut copies = places.iter().zip(&conditions).skip(1);
            copies.any(|(place, condition)| condition.is_none() && !is_macro_input(context.db, *place))
        };
        match conditions.iter().flatten().next() {
            _ if places.is_empty() => Held::Absent,
            Some(condition) if !has_active_copy() => Held::Inactive(condition.clone()),
            _ => Held::Active(places),
        }
    })
}

/// What the word at a byte means. A name that macros copy to several places may have a meaning in each.
pub(crate) fn names_at(context: Context<'_>, file: SourceFile, offset: u32) -> Outcome<Vec<Named>> {
    let lines = Lines::of(context.db, file);
    let range = word_at(lines.text, offset).ok_or_else(|| Miss::none("there is no name here"))?;
    let word = lines.slice(range.clone());
    let places = places_at(context, file, range.start)?;
    // An attribute macro's input declares nothing: its parameters are those of the output.
    let is_input = def_info(context.db, places[0].def).kind == DefKind::MacroCall;
    let in_turn = if is_input { [&places[1..], &places[..1]] } else { [&places[..1], &places[1..]] };
    let at = |places: &[Located]| places.iter().flat_map(|place| occurrences_at(context.db, *place, word)).collect();
    let found: Vec<_> = in_turn.into_iter().map(at).find(|found: &Vec<_>| !found.is_empty()).unwrap_or_default();
    if found.is_empty() {
        let outside_code = named_outside_code(context, file, range.start, places[0].def);
        if outside_code.is_empty() {
            return Err(why_no_name(context, &places, lines.text, range.start, word));
        }
        return Ok(outside_code.into_iter().map(Named::unplaced).collect());
    }
    let explained = |occurrence, miss: Miss| match miss.status {
        Status::None => gated::sought(context, occurrence).map_or(miss, |gated| gated.miss(context)),
        _ => miss,
    };
    gather(found.into_iter().map(|it| named(context.db, it).map_err(|miss| explained(it, miss))))
}

/// The innermost expression around a byte, in the first of its places that is not just a macro's input.
pub(crate) fn expression_at(context: Context<'_>, file: SourceFile, offset: u32) -> Outcome<Option<(DefId, ExprId)>> {
    let places = places_at(context, file, offset)?;
    let place = places.iter().find(|place| !is_macro_input(context.db, **place)).unwrap_or(&places[0]);
    Ok(innermost_expression(context.db, *place).map(|id| (place.def, id)))
}

/// What a word of a link in docs, or of a `pub(in path)`, names.
fn named_outside_code(context: Context<'_>, file: SourceFile, offset: u32, item: DefId) -> Vec<Entity> {
    let lexed = Lexed::of(context.db, file);
    let Some(token) = lexed.token_at(offset) else { return Vec::new() };
    match lexed.restriction_ending_at(token) {
        Some(path) => {
            resolve_from(context, enclosing_scope(context.db, item), item, &path).into_iter().take(1).collect()
        }
        None => linked_at(context, item.krate, file, offset),
    }
}

fn why_no_name(context: Context<'_>, places: &[Located], text: &str, offset: u32, word: &str) -> Miss {
    let tokens = skim(text, Edition::E2021);
    let token = tokens.iter().find(|token| token.start <= offset && offset < token.end());
    let is_name = token.is_some_and(|token| token.ident().is_some() || token.kind == TokenKind::Lifetime);
    let is_string = token.is_some_and(|token| token.kind == TokenKind::Literal(LiteralKind::Str));
    let failure = places.iter().find_map(|place| {
        let mut calls = resolved_body(context.db, place.def).code.macro_calls.iter();
        let whole_item = def_info(context.db, place.def).kind == DefKind::MacroCall;
        calls.find_map(|(_, call)| call.failure.as_ref().filter(|_| whole_item || holds(call.span, *place)))
    });
    if token.is_none() || KEYWORDS.split(' ').any(|keyword| keyword == word) {
        Miss::none("there is no name here")
    } else if let Some(failure) = failure {
        Miss::unknown(format!("`{word}` is in a macro call that could not be expanded: {failure}"))
    } else if is_string && places.iter().any(|place| is_derive_input(context.db, *place)) {
        Miss::unknown(format!("`{word}` is in a string, which a macro may read as a name"))
    } else if !is_name {
        Miss::none("there is no name here")
    } else if places.iter().any(|place| matches!(def_info(context.db, place.def).kind, DefKind::Macro(_))) {
        Miss::unknown(format!("`{word}` is in a macro's definition, so its meaning depends on the call"))
    } else if is_macro_input(context.db, places[0]) {
        Miss::unknown(format!("the macro does not use `{word}` as a name"))
    } else {
        Miss::unknown(format!("`{word}` is not part of an item, type, pattern or expression"))
    }
}

pub(crate) fn holds(span: NodeSpan, place: Located) -> bool {
    span.expansion == place.expansion && span.range.contains(place.offset)
}

/// The text must match too: a proc macro gives names of its own the spans of the user's tokens, to steer error messages.
fn occurrences_at(db: &dyn Db, place: Located, word: &str) -> Vec<Occurrence> {
    occurrences_where(db, place.def, &|name| {
        holds(name.span, place) && name.symbol.as_str().trim_start_matches('\'') == word
    })
}

pub(crate) fn condition_at(db: &dyn Db, place: Located) -> Option<String> {
    if def_info(db, place.def).kind == DefKind::Inactive {
        return inactive_condition(db, place.def);
    }
    let mut parts = resolved_body(db, place.def).code.inactive.iter();
    parts.find(|(span, _)| holds(*span, place)).map(|(_, condition)| condition.clone())
}

pub(crate) fn is_macro_input(db: &dyn Db, place: Located) -> bool {
    def_info(db, place.def).kind == DefKind::MacroCall
        || resolved_body(db, place.def).code.macro_calls.iter().any(|(_, call)| holds(call.span, place))
}

/// As in `#[serde(default = "name")]`: the macro makes tokens of its own from the text, and nothing leads back.
fn is_derive_input(db: &dyn Db, place: Located) -> bool {
    let code = &resolved_body(db, place.def).code;
    let is_in_expression = code.exprs.iter().any(|(_, expr)| holds(expr.span, place));
    !is_in_expression && code.macro_calls.iter().any(|(_, call)| call.kind == MacroKind::Derive)
}

pub(super) fn innermost_expression(db: &dyn Db, place: Located) -> Option<ExprId> {
    let around = resolved_body(db, place.def).code.exprs.iter().filter(|(_, expr)| holds(expr.span, place));
    around.min_by_key(|(_, expr)| expr.span.range.width()).map(|(id, _)| id)
}

/// The module whose items a file holds.
pub(crate) fn module_in(context: Context<'_>, file: SourceFile) -> Outcome<DefId> {
    in_some_crate(context, file, |krate| {
        let held = crate_files(context.db, krate.id).iter().find(|(path, _)| path == file.path(context.db));
        held.map_or(Held::Absent, |(_, module)| Held::Active(*module))
    })
}

/// Inside a macro call or under an attribute macro, it is the item that the macro made of the text.
pub(crate) fn item_around(context: Context<'_>, file: SourceFile, offset: u32) -> Outcome<DefId> {
    let places = places_at(context, file, offset)?;
    let is_item = |def: &DefId| !matches!(def_info(context.db, *def).kind, DefKind::MacroCall | DefKind::Inactive);
    Ok(places.iter().map(|place| place.def).find(is_item).unwrap_or(places[0].def))
}
