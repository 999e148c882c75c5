//! Attributes whose input or order rustc once let pass.

use sage_ir::attribute::Meta;
use sage_ir::code::{FieldStyle, Shape};
use sage_ir::diagnostic::{Faults, ItemError, Site};
use sage_ir::host::MacroKind;
use sage_ir::lint::LintLevel;
use sage_ir::tokens::split_commas;
use sage_resolve::{Primitive, is_helper_of};
use sage_syntax::{Symbol, Token, TokenKind};

use super::bearer::Bearer;
use super::root::has_feature;
use crate::Subject;
use crate::lints::{Lint, family};

family! {
    enum Inputs {
        IllFormed { name: Symbol } => IllFormedAttributeInput {
            message("valid forms for the attribute are {}", match name.as_str() {
                "inline" => "`#[inline]`, `#[inline(always)]` and `#[inline(never)]`".to_owned(),
                "ignore" => "`#[ignore]` and `#[ignore = \"reason\"]`".to_owned(),
                _ => format!("only `#[{name}]`"),
            })
        }
        ExportArguments => InvalidMacroExportArguments {
            message("valid forms for the attribute are `#[macro_export(local_inner_macros)]` and `#[macro_export]`")
        }
        RepeatedTest => DuplicateMacroAttributes { message("duplicated attribute") }
        ConflictingHints => ConflictingReprHints { message("conflicting representation hints") }
        EarlyHelper => LegacyDeriveHelpers {
            message("derive helper attribute is used before it is introduced")
            related("the attribute is introduced here")
        }
        TrackedAsync => UngatedAsyncFnTrackCaller { message("`#[track_caller]` on async functions is a no-op") }
    }
}

pub(super) fn check(bearer: &Bearer<'_>) {
    for (meta, tokens) in bearer.metas() {
        let Some(first) = meta.rest.first() else { continue };
        let (name, has_value) = (meta.name(), first.is_punct(b'='));
        match name.as_str() {
            "inline" if has_value => bearer.report(Inputs::IllFormed { name }, tokens),
            "ignore" if !has_value || is_other_literal(meta) => bearer.report(Inputs::IllFormed { name }, tokens),
            "macro_export" if !has_value => {
                let mut entries = split_commas(meta.arguments()).map(|entry| Meta::of(entry).name());
                if (entries.next().map(Symbol::as_str), entries.next()) != (Some("local_inner_macros"), None) {
                    bearer.report(Inputs::ExportArguments, tokens);
                }
            }
            _ => {}
        }
    }
}

/// Whether it is `name = literal` with a literal that is no string.
pub(super) fn is_other_literal(meta: Meta<'_>) -> bool {
    let is_literal = |token: &Token| matches!(token.kind, TokenKind::Literal(_));
    matches!(meta.rest, [equals, value] if equals.is_punct(b'=') && is_literal(value)) && meta.string().is_none()
}

/// Of a function whose `#[test]` is the built-in one.
pub(super) fn check_test(bearer: &Bearer<'_>) {
    for (position, (meta, tokens)) in bearer.named("test").enumerate() {
        if !meta.rest.is_empty() {
            bearer.report_early(bearer.finding(Inputs::IllFormed { name: meta.name() }, tokens));
        }
        if position == 1 {
            bearer.report_early(bearer.finding(Inputs::RepeatedTest, tokens));
        }
    }
}

pub(super) fn check_item(bearer: &Bearer<'_>, subject: Subject<'_>, faults: &mut Faults) {
    match &subject.code.shape {
        Shape::Function(function) if function.is_async && function.body.is_some() => {
            if let Some((_, tokens)) = bearer.named("track_caller").next()
                && !has_feature(bearer.db, bearer.def, "async_fn_track_caller")
            {
                bearer.report(Inputs::TrackedAsync, tokens);
            }
        }
        Shape::Enum(variants) => {
            check_hints(bearer, variants.iter().all(|variant| variant.fields.style == FieldStyle::Unit), faults);
            check_helpers(bearer, subject);
        }
        Shape::Struct(_) => check_helpers(bearer, subject),
        _ => {}
    }
}

/// An enum has one integer type at most, and beside `C` only if it has fields.
fn check_hints(bearer: &Bearer<'_>, has_only_units: bool, faults: &mut Faults) {
    let hints = || bearer.named("repr").flat_map(|(meta, _)| split_commas(meta.arguments()));
    let names = || hints().map(|hint| Meta::of(hint).name().as_str());
    let integers = names().filter(|name| name.starts_with(['i', 'u']) && Primitive::from_name(name).is_some()).count();
    let conflicts = integers > 1 || integers == 1 && has_only_units && names().any(|name| name == "C");
    let Some(first) = hints().next().filter(|_| conflicts) else { return };
    // Though it is a lint, rustc gives it an error's code.
    if bearer.reporter.levels.at(Lint::ConflictingReprHints, bearer.span(first)).level >= LintLevel::Deny {
        return faults.error(ItemError::ConflictingReprHints, bearer.span(first));
    }
    let others = hints().skip(1).map(|hint| Site::Here(bearer.span(hint)));
    bearer.reporter.report(bearer.finding(Inputs::ConflictingHints, first).with_more(others));
}

fn check_helpers(bearer: &Bearer<'_>, Subject { db, code, resolved, .. }: Subject<'_>) {
    for (meta, _) in bearer.metas().filter(|(meta, _)| !meta.is_inert() && !meta.is_derive()) {
        let mut derives = code.macro_calls.iter().map(|(_, call)| call).filter(|call| call.kind == MacroKind::Derive);
        let introducing = derives.find(|call| {
            let derive = resolved.path(call.path).segments.last().and_then(|segment| segment.def());
            derive.is_some_and(|derive| is_helper_of(db, derive, meta.name()))
        });
        if let Some(derive) = introducing.filter(|call| call.span.range.start > bearer.span(meta.path).range.start) {
            bearer.report_early(bearer.finding(Inputs::EarlyHelper, meta.path).with_related([Site::Here(derive.span)]));
        }
    }
}
