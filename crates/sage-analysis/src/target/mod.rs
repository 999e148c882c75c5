//! From a target to what it names.

mod parse;
pub(crate) mod scoped;
mod search;
pub(crate) mod walk;

use std::ops::Range;

pub use parse::Target;
pub(crate) use parse::{Form, Spot};
use sage_ir::id::DefId;
use sage_ir::source::SourceFile;
use sage_resolve::{DefKind, crate_files, def_info};
pub(crate) use search::nearest;

use self::search::search_path;
use crate::address::find::at_address;
use crate::answer::{Miss, Outcome, Status, distinct_by, gather};
use crate::context::Context;
use crate::lines::{Lines, find_word, is_word_character, word_at};
use crate::names::crates::{Held, in_some_crate};
use crate::names::entity::Entity;
use crate::names::meaning::Named;
use crate::names::path::path_of;
use crate::names::position::{names_at, places_at};

/// A target with more meanings than this is not answered; they are listed instead.
const MOST_MEANINGS: usize = 3;

/// What a target names: at least one entity, each once. A position gives all that its name stands for; any other
/// form that has too many meanings is a miss that lists them.
pub(crate) fn resolve_target(context: Context<'_>, target: &Target) -> Outcome<Vec<Named>> {
    let found = meanings_of(context, target)?;
    let is_position = matches!(target.form, Form::InFile(_, Spot::Position { .. }) | Form::Address(_));
    // Crates share files, and a macro may declare many things at one token. A path tells the latter apart.
    let found = distinct_by(found, |each| {
        (each.entity.place(context.db), (!is_position).then(|| path_of(context.db, each.entity)))
    });
    if found.len() > MOST_MEANINGS && !is_position {
        let reason = format!("`{target}` has {} meanings", found.len());
        return Err(Miss::unknown(reason).with_candidates(spellings(context, &found)));
    }
    Ok(found)
}

/// With every copy that macros and crates make of one token.
pub(crate) fn meanings_of(context: Context<'_>, target: &Target) -> Outcome<Vec<Named>> {
    Ok(match &target.form {
        Form::InFile(file, spot) => at_spot(context, context.file(file)?, spot)?,
        Form::Address(address) => at_address(context, address)?,
        Form::Path { file, segments } => {
            let file = file.as_deref().map(|file| context.file(file)).transpose()?;
            search_path(context, file, segments)?.into_iter().map(Named::unplaced).collect()
        }
    })
}

/// The bytes that a spot stands for: one for a position, each of a word's, and a line's first that is not blank.
pub(crate) fn offsets_of(context: Context<'_>, file: SourceFile, spot: &Spot) -> Outcome<Vec<u32>> {
    let lines = Lines::of(context.db, file);
    match *spot {
        Spot::Whole => Ok(vec![0]),
        Spot::Line(line) => {
            let range = line_range(context, file, line)?;
            Ok(vec![range.end - lines.slice(range).trim_start().len() as u32])
        }
        Spot::Position { line, column } => {
            let width = lines.slice(line_range(context, file, line)?).chars().count();
            let outside = || Miss::unknown(format!("line {line} has only {width} characters"));
            Ok(vec![lines.offset(line, column).ok_or_else(outside)?])
        }
        Spot::Word { line, ref word } => {
            let range = line_range(context, file, line)?;
            let offsets: Vec<_> = find_word(lines.slice(range.clone()), word).map(|at| range.start + at).collect();
            if offsets.is_empty() { Err(word_elsewhere(context, file, line, word)) } else { Ok(offsets) }
        }
    }
}

fn at_spot(context: Context<'_>, file: SourceFile, spot: &Spot) -> Outcome<Vec<Named>> {
    let offsets = offsets_of(context, file, spot)?;
    let def = match spot {
        Spot::Whole => module_in(context, file)?,
        Spot::Line(_) => item_around(context, file, offsets[0])?,
        Spot::Word { .. } => return gather(offsets.iter().map(|offset| names_at(context, file, *offset))),
        Spot::Position { .. } => {
            // An editor's cursor is often just after the name.
            let is_after_word = word_at(Lines::of(context.db, file).text, offsets[0]).is_none();
            let text = Lines::of(context.db, file).slice(0..offsets[0]);
            let last = text.chars().next_back().filter(|last| is_after_word && is_word_character(*last));
            match names_at(context, file, offsets[0] - last.map_or(0, char::len_utf8) as u32) {
                // That is where answers put a file's module.
                Err(miss) if miss.status == Status::None && *spot == (Spot::Position { line: 1, column: 1 }) => {
                    module_in(context, file)?
                }
                found => return found,
            }
        }
    };
    Ok(vec![Named::unplaced(Entity::Def(def))])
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

fn line_range(context: Context<'_>, file: SourceFile, line: u32) -> Outcome<Range<u32>> {
    let lines = Lines::of(context.db, file);
    lines.line(line).ok_or_else(|| {
        Miss::unknown(format!("{} has only {} lines", context.shown(file.path(context.db)).display(), lines.count()))
    })
}

/// Line numbers go stale with each edit, so the word on a line nearby is the likeliest meaning; else it is misspelt.
fn word_elsewhere(context: Context<'_>, file: SourceFile, line: u32, word: &str) -> Miss {
    let lines = Lines::of(context.db, file);
    let nearest = find_word(lines.text, word).map(|at| lines.line_and_column(at).0).min_by_key(|at| at.abs_diff(line));
    let words = lines.slice(lines.line(line).unwrap_or_default()).split(|each| !is_word_character(each));
    let misspelt = search::nearest(word, words).into_iter().map(|word| (line, word));
    let shown = context.shown(file.path(context.db));
    let spell = |(line, word)| format!("{}:{line}:{word}", shown.display());
    let candidates = nearest.map(|line| (line, word)).into_iter().chain(misspelt).map(spell).collect();
    Miss::unknown(format!("`{word}` is not on line {line}")).with_candidates(candidates)
}

/// A target for each: its path where no other's path ends so, else its position.
fn spellings(context: Context<'_>, found: &[Named]) -> Vec<String> {
    let paths: Vec<String> = found.iter().map(|each| path_of(context.db, each.entity)).collect();
    let mut counts = rustc_hash::FxHashMap::<&str, usize>::default();
    paths.iter().for_each(|path| *counts.entry(path).or_default() += 1);
    let spell = |(each, path): (&Named, &String)| match each.entity.place(context.db) {
        Some(place) if counts[path.as_str()] > 1 || !path.contains("::") => context.location(place).to_string(),
        _ => path.clone(),
    };
    distinct_by(found.iter().zip(&paths).map(spell).collect(), String::clone)
}
