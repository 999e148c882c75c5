//! The text that a macro call, a derive or an attribute generates.

use sage_ir::code::MacroCallId;
use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{
    Db, DefKind, Located, call_output, def_info, fully_expanded, node_span, resolved_body, source_text,
};
use serde::Serialize;

use crate::answer::{Answer, Miss, Outcome, distinct_by, gather};
use crate::context::Context;
use crate::lines::{Lines, find_word, is_word_character};
use crate::location::{ExpansionKind, Generated};
use crate::names::position::{holds, places_at};
use crate::target::as_position;
use crate::target::{Form, Spot, offsets_of, resolve_target};
use crate::{Session, Target};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Expansion {
    #[serde(flatten)]
    pub call: Generated,
    pub text: String,
}

/// One of `resolved_body(def).code.macro_calls`.
type Call = (DefId, MacroCallId);

impl Session {
    /// What the macro at the target generates, in one step. For a line, the macros called on it; for an item, its
    /// derives and attribute macros.
    pub fn expand(&self, target: &Target) -> Answer<Expansion> {
        self.answer(|context| {
            expansions_at(context, target, |db, (def, call)| {
                Some(source_text(db, call_output(db, def, call)?).to_owned())
            })
        })
    }

    /// As [`Session::expand`], with every macro in the output expanded too.
    pub fn expand_all(&self, target: &Target) -> Answer<Expansion> {
        self.answer(|context| expansions_at(context, target, |db, (def, call)| fully_expanded(db, def, call)))
    }
}

fn expansions_at(
    context: Context<'_>,
    target: &Target,
    output: fn(&dyn Db, Call) -> Option<String>,
) -> Outcome<Vec<Expansion>> {
    let calls = distinct_by(calls_for(context, target)?, |call| *call);
    if calls.is_empty() {
        return Err(Miss::none("there is no macro call, derive or attribute macro here"));
    }
    let expansions = gather(calls.into_iter().map(|call| Ok(vec![expansion_of(context, call, output)?])))?;
    Ok(distinct_by(expansions, |expansion| expansion.call.call.clone()))
}

fn expansion_of(
    context: Context<'_>,
    (def, id): Call,
    output: fn(&dyn Db, Call) -> Option<String>,
) -> Outcome<Expansion> {
    let code = &resolved_body(context.db, def).code;
    let (data, path) = (&code[id], &code[code[id].path]);
    let name = path.segments.last().map(|segment| segment.name.symbol).unwrap_or_default().to_string();
    let place = node_span(context.db, def, path.span).and_then(|span| context.provenance(span));
    match (place, output(context.db, (def, id)), &data.failure) {
        (Some((call, _)), Some(text), _) => {
            let call = Generated { kind: ExpansionKind::of(data.kind), name, call };
            Ok(Expansion { call, text: text.trim_end().to_owned() })
        }
        (_, _, Some(failure)) => Err(Miss::unknown(format!("`{name}` could not be expanded: {failure}"))),
        _ => Err(Miss::none(format!("`{name}` is built into the compiler, and generates no text"))),
    }
}

fn calls_for(context: Context<'_>, target: &Target) -> Outcome<Vec<Call>> {
    let Form::InFile(path, spot) = &as_position(context, target).form else {
        let places = resolve_target(context, target)?.into_iter().filter_map(|named| named.entity.place(context.db));
        return gather(places.map(|place| calls_around(context, place.file, place.start)));
    };
    let file = context.file(path)?;
    let offsets = offsets_of(context, file, spot)?;
    if let Spot::Line(line) = spot {
        let on_line = calls_on_line(context, file, *line)?;
        if !on_line.is_empty() {
            return Ok(on_line);
        }
    }
    gather(offsets.into_iter().map(|offset| calls_around(context, file, offset)))
}

/// The outermost calls whose names stand on the line.
fn calls_on_line(context: Context<'_>, file: SourceFile, line: u32) -> Outcome<Vec<Call>> {
    let lines = Lines::of(context.db, file);
    let range = lines.line(line).unwrap_or_default();
    let text = lines.slice(range.clone());
    let words = text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty());
    let mut offsets: Vec<u32> = words.flat_map(|word| find_word(text, word)).map(|at| range.start + at).collect();
    offsets.sort_unstable();
    offsets.dedup();
    let mut calls: Vec<(usize, Call)> = Vec::new();
    for offset in offsets {
        let places = places_at(context, file, offset)?;
        calls.extend(
            places.iter().enumerate().find_map(|(depth, place)| Some((depth, call_named_at(context.db, *place)?))),
        );
    }
    let outermost = calls.iter().map(|(depth, _)| *depth).min();
    Ok(calls.into_iter().filter(|(depth, _)| Some(*depth) == outermost).map(|(_, call)| call).collect())
}

/// The call whose name is at the byte; else the innermost around it; else the derives and attributes of its item.
fn calls_around(context: Context<'_>, file: SourceFile, offset: u32) -> Outcome<Vec<Call>> {
    let (db, places) = (context.db, places_at(context, file, offset)?);
    if let Some(call) = places.iter().find_map(|place| call_named_at(db, *place)) {
        return Ok(vec![call]);
    }
    let calls_at = |place: &Located| {
        let is_call = def_info(db, place.def).kind == DefKind::MacroCall;
        let calls = || resolved_body(db, place.def).code.macro_calls.iter();
        let around = calls().find(|(_, call)| call.kind == MacroKind::Bang && holds(call.span, *place));
        let of_item = calls().filter(|(id, call)| {
            (is_call || call.kind != MacroKind::Bang)
                && (call.failure.is_some() || call_output(db, place.def, *id).is_some())
        });
        let found: Vec<_> = around.map_or_else(|| of_item.collect(), |call| vec![call]);
        Some(found.into_iter().map(|(id, _)| (place.def, id)).collect::<Vec<_>>()).filter(|calls| !calls.is_empty())
    };
    Ok(places.iter().find_map(calls_at).unwrap_or_default())
}

fn call_named_at(db: &dyn Db, place: Located) -> Option<Call> {
    let code = &resolved_body(db, place.def).code;
    let is_named_here = |(id, call): &(MacroCallId, &sage_ir::code::MacroCall)| {
        let is_inert =
            call.kind == MacroKind::Attribute && call.failure.is_none() && call_output(db, place.def, *id).is_none();
        holds(code[call.path].span, place) && !is_inert
    };
    code.macro_calls.iter().find(is_named_here).map(|(id, _)| (place.def, id))
}
