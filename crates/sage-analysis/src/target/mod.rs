//! From a target to what it names.

mod parse;
mod search;

use std::ops::Range;

pub use parse::Target;
pub(crate) use parse::{Form, Spot};
use sage_ir::item::ItemKind;
use sage_ir::source::SourceFile;
pub(crate) use search::nearest;

use self::search::search_path;
use crate::address::Address;
use crate::address::find::find_address;
use crate::answer::{Miss, Outcome, Status, distinct_by, gather};
use crate::context::Context;
use crate::lines::{Lines, find_word, is_word_character, word_at};
use crate::names::entity::Entity;
use crate::names::meaning::Named;
use crate::names::path::path_of;
use crate::names::position::{item_around, module_in, names_at};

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

/// The name at an address. One at the start of an item without a name stands for that item.
pub(crate) fn at_address(context: Context<'_>, address: &Address) -> Outcome<Vec<Named>> {
    let whole = |def| Ok(vec![Named::unplaced(Entity::Def(def))]);
    gather(find_address(context, address)?.into_iter().map(|(holder, byte)| match holder.item {
        None if holder.range.is_empty() => whole(module_in(context, holder.file)?),
        Some(item) if item.anchor() == byte && item.name().is_none() && item.kind != ItemKind::MacroCall => {
            whole(item_around(context, holder.file, byte)?)
        }
        _ => names_at(context, holder.file, byte),
    }))
}

/// For a question that reads positions: the position of an address, where it has just one. Else the target as it is.
pub(crate) fn as_position(context: Context<'_>, target: &Target) -> Target {
    let Form::Address(address) = &target.form else { return target.clone() };
    match find_address(context, address).as_deref() {
        Ok([(holder, byte)]) if !holder.range.is_empty() => {
            let (line, column) = Lines::of(context.db, holder.file).line_and_column(*byte);
            Target::position(holder.file.path(context.db), line, column)
        }
        _ => target.clone(),
    }
}
