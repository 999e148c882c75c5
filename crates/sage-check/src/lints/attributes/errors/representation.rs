//! The hints of `#[repr]`.

use sage_ir::code::{Code, Shape};
use sage_ir::diagnostic::{AttributeError, Flaw, RepresentationError};
use sage_ir::tokens::split_commas;
use sage_resolve::Primitive;
use sage_syntax::Token;

use super::input::{Entry, Input, only_entry};
use super::{Attributed, Written};
use crate::lints::attributes::targets::Target;

const LARGEST_ALIGNMENT: u128 = 1 << 29;

#[derive(Copy, Clone, PartialEq, Eq)]
enum Hint {
    /// `C`, `Rust` or `simd`.
    Layout,
    Transparent,
    Integer,
    Align,
    Packed(u128),
}

/// Each hint by itself.
pub(super) fn check_hints(attributed: &mut Attributed<'_>, written: Written<'_>, list: &[Token]) {
    let target = attributed.bearer.target;
    for tokens in split_commas(list) {
        if let Entry::Literal(_) = Entry::of(tokens) {
            attributed
                .error(AttributeError::Malformed { name: written.meta.name(), flaw: Flaw::Surplus }, written.whole);
            continue;
        }
        match read_hint(tokens) {
            Ok(hint) if !applies_to(hint, target) => {
                attributed.error(RepresentationError::Misplaced { is_for_enums: hint == Hint::Integer }, tokens);
            }
            Ok(_) => {}
            Err((error, tokens)) => attributed.error(error, tokens),
        }
    }
}

fn read_hint(tokens: &[Token]) -> Result<Hint, (RepresentationError, &[Token])> {
    let Entry::Named(name, input) = Entry::of(tokens) else { return Err((RepresentationError::UnknownHint, tokens)) };
    let alignment = |entry: Entry<'_>| entry.integer().filter(|it| it.is_power_of_two() && *it <= LARGEST_ALIGNMENT);
    match (name, input) {
        ("C" | "Rust" | "simd", Input::Word) => Ok(Hint::Layout),
        ("transparent", Input::Word) => Ok(Hint::Transparent),
        ("packed", Input::Word) => Ok(Hint::Packed(1)),
        (_, Input::Word) if name.starts_with(['i', 'u']) && Primitive::from_name(name).is_some() => Ok(Hint::Integer),
        ("align", Input::Word) => Err((RepresentationError::InvalidAlignment, tokens)),
        ("align" | "packed", Input::Value(_)) => Err((RepresentationError::NeedsOneInteger, tokens)),
        ("align" | "packed", Input::List(list)) => match only_entry(list) {
            Some(entry @ Entry::Literal(_)) => {
                let bytes = alignment(entry).ok_or((RepresentationError::InvalidAlignment, list))?;
                Ok(if name == "align" { Hint::Align } else { Hint::Packed(bytes) })
            }
            _ if name == "packed" => Err((RepresentationError::UnknownHint, tokens)),
            Some(_) => Err((RepresentationError::NeedsOneInteger, list)),
            None => Err((RepresentationError::NeedsOneInteger, tokens)),
        },
        _ => Err((RepresentationError::UnknownHint, tokens)),
    }
}

fn applies_to(hint: Hint, target: Target) -> bool {
    match target {
        Target::Struct | Target::Union => hint != Hint::Integer,
        Target::Enum => !matches!(hint, Hint::Packed(_)),
        _ => target == Target::Other,
    }
}

/// The hints of one type together.
pub(super) fn check_item(attributed: &mut Attributed<'_>, code: &Code) {
    let bearer = attributed.bearer;
    let Some((_, attribute)) = bearer.named("repr").next() else { return };
    let written = bearer.named("repr").flat_map(|(meta, _)| split_commas(meta.arguments()));
    let hints: Vec<(Hint, &[Token])> = written.filter_map(|tokens| Some((read_hint(tokens).ok()?, tokens))).collect();
    let has = |wanted: Hint| hints.iter().any(|(hint, _)| *hint == wanted);
    if hints.len() > 1 && has(Hint::Transparent) {
        attributed.error(RepresentationError::TransparentWithOthers, hints[0].1);
    }
    let mut packings = hints.iter().map(|(hint, _)| *hint).filter(|hint| matches!(hint, Hint::Packed(_)));
    match (&code.shape, packings.next()) {
        (Shape::Enum(variants), _) if variants.is_empty() => {
            attributed.error(RepresentationError::EmptyEnum, hints.first().map_or(attribute, |(_, tokens)| tokens));
        }
        (Shape::Struct(_), Some(first)) => {
            if packings.any(|other| other != first) {
                attributed.faults.error(RepresentationError::PackedTwice, code.head);
            }
            if has(Hint::Align) {
                attributed.faults.error(RepresentationError::PackedAndAligned, code.head);
            }
        }
        _ => {}
    }
}
