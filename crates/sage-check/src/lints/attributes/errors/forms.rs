//! The input that each built-in attribute takes.

use sage_ir::attribute::Meta;
use sage_ir::diagnostic::{AttributeError, Flaw};
use sage_ir::tokens::{split_commas, unwrapped};
use sage_syntax::{Delimiter, Edition, LiteralKind, Token, TokenKind, sym};

use super::input::{Entry, Input, entries, literal, only_entry};
use super::{Attributed, Written, linking, representation};
use crate::lints::attributes::targets::Target;

pub(super) fn check(attributed: &mut Attributed<'_>, written: Written<'_>) {
    let (name, input) = (written.meta.name(), Input::of(written.meta));
    // The conditions have been checked where they were evaluated, and a tool's attribute may hold anything.
    if matches!(name, sym::EMPTY | sym::CFG | sym::CFG_ATTR) {
        return;
    }
    check_safety(attributed, written);
    if let Some((error, tokens)) = syntax_error(written, input, attributed.bearer.target) {
        return attributed.error(error, tokens);
    }
    if attributed.bearer.target == Target::MacroCall {
        return;
    }
    if let Some(flaw) = flaw(name.as_str(), input) {
        attributed.error(AttributeError::Malformed { name, flaw }, written.whole);
    }
    match (name.as_str(), input) {
        ("repr", Input::List(list)) => representation::check_hints(attributed, written, list),
        ("link", Input::List(list)) => linking::check_link(attributed, written, list),
        ("link_ordinal", Input::List(list)) if only_entry(list).and_then(Entry::integer) > Some(u16::MAX.into()) => {
            attributed.error(AttributeError::OrdinalTooLarge, written.whole);
        }
        ("derive", Input::List(list)) => split_commas(list).for_each(|entry| check_derived(attributed, entry)),
        ("recursion_limit" | "type_length_limit", _) if input.text().is_some_and(|it| it.parse::<usize>().is_err()) => {
            attributed.error(AttributeError::InvalidLimit, written.whole);
        }
        ("export_name", _) if input.text().is_some_and(|text| text.contains('\0')) => {
            attributed.error(AttributeError::NullInExportName, written.whole);
        }
        _ => {}
    }
}

fn check_safety(attributed: &mut Attributed<'_>, Written { meta, whole }: Written<'_>) {
    let (name, first) = (meta.name(), meta.path[0]);
    let keyword =
        whole.iter().take_while(|token| !std::ptr::eq(*token, &meta.path[0])).find(|it| it.is_word(sym::UNSAFE));
    let is_unsafe = match name.as_str() {
        "no_mangle" | "export_name" | "link_section" | "naked" => true,
        "ffi_pure" | "ffi_const" => return,
        name if name.starts_with("rustc_") => return,
        _ => false,
    };
    match keyword {
        Some(keyword) if !is_unsafe => attributed.error(AttributeError::NeedlessUnsafe { name }, &[*keyword]),
        None if is_unsafe && (name.as_str() == "naked" || whole[0].edition.min(first.edition) >= Edition::E2024) => {
            attributed.error(AttributeError::MissingUnsafe { name }, meta.path);
        }
        _ => {}
    }
}

/// A value must be a literal. Outside a list it may also be a macro call, unless it is needed before macros are expanded.
fn syntax_error<'t>(written: Written<'t>, input: Input<'t>, target: Target) -> Option<(AttributeError, &'t [Token])> {
    let name = written.meta.name().as_str();
    match input {
        Input::Value(value) if literal(value).is_none() => {
            let is_call = unwrapped(value).iter().skip(1).any(|token| token.is_punct(b'!'));
            let is_early = target == Target::Crate && matches!(name, "recursion_limit" | "crate_name" | "crate_type");
            (!is_call || is_early).then_some((AttributeError::ExpectedLiteral, value))
        }
        Input::List(_)
            if matches!(written.meta.rest[0].kind, TokenKind::Open(Delimiter::Brace | Delimiter::Bracket)) =>
        {
            Some((AttributeError::WrongDelimiters, written.meta.rest))
        }
        Input::List(list) if !name.starts_with("rustc_") => entries(list).find_map(|entry| match entry {
            Entry::Named(_, Input::Value(value)) if literal(value).is_none() => {
                Some((AttributeError::ExpectedLiteral, value))
            }
            _ => None,
        }),
        _ => None,
    }
}

/// Where rustc has only a lint for a wrong form, there is none here.
fn flaw(name: &str, input: Input<'_>) -> Option<Flaw> {
    use Input::*;
    let form_unless = |is_right: bool| (!is_right).then_some(Flaw::Form);
    match (name, input) {
        (_, Other) => None,
        // An old spelling, for which rustc has only a lint.
        ("link", Value(_)) if input.text().as_deref() == Some("dl") => None,
        (
            "automatically_derived"
            | "cold"
            | "naked"
            | "no_builtins"
            | "no_implicit_prelude"
            | "no_link"
            | "no_main"
            | "no_mangle"
            | "no_std"
            | "non_exhaustive"
            | "proc_macro"
            | "proc_macro_attribute"
            | "track_caller",
            Value(_) | List(_),
        ) => Some(Flaw::Surplus),
        (
            "crate_name" | "crate_type" | "export_name" | "link_name" | "link_section" | "path" | "recursion_limit"
            | "type_length_limit",
            _,
        ) => form_unless(input.is_text()),
        ("windows_subsystem", _) => {
            form_unless(input.is_text() && input.text().is_none_or(|text| matches!(&*text, "console" | "windows")))
        }
        ("must_use", Value(_) | List(_)) | ("deprecated" | "should_panic", Value(_)) => form_unless(input.is_text()),
        ("macro_export" | "macro_use", Value(_)) => Some(Flaw::Form),
        (
            "collapse_debuginfo"
            | "debugger_visualizer"
            | "feature"
            | "instruction_set"
            | "link"
            | "link_ordinal"
            | "proc_macro_derive"
            | "repr"
            | "target_feature",
            Word | Value(_),
        ) => Some(Flaw::Form),
        ("allow" | "deny" | "derive" | "expect" | "forbid" | "warn", Word | Value(_)) => Some(Flaw::Syntax),
        (_, List(list)) => flaw_in_list(name, list),
        _ => None,
    }
}

fn flaw_in_list(name: &str, list: &[Token]) -> Option<Flaw> {
    use Entry::*;
    let only = |is_right: fn(Entry<'_>) -> bool| match only_entry(list) {
        Some(entry) => (!is_right(entry)).then_some(Flaw::Form),
        None => Some(Flaw::NotOneArgument),
    };
    match name {
        "inline" => only(|entry| matches!(entry, Named("always" | "never", Input::Word))),
        "used" => only(|entry| matches!(entry, Named("compiler" | "linker", Input::Word))),
        "collapse_debuginfo" => only(|entry| matches!(entry, Named("yes" | "no" | "external", Input::Word))),
        "should_panic" => only(|entry| matches!(entry, Named("expected", value) if value.is_text())),
        "debugger_visualizer" => {
            only(|entry| matches!(entry, Named("natvis_file" | "gdb_script_file", it) if it.is_text()))
        }
        "link_ordinal" => {
            only(|entry| matches!(entry, Literal(Token { kind: TokenKind::Literal(LiteralKind::Int), .. })))
        }
        "target_feature" => {
            entries(list).any(|it| !matches!(it, Named("enable", value) if value.is_text())).then_some(Flaw::Form)
        }
        "deprecated" => flaw_in_keys(list, &["since", "note", "suggestion"]),
        "feature" | "macro_use" => entries(list).find_map(|entry| match entry {
            Literal(_) | Named("", _) => Some(Flaw::Form),
            Named(_, Input::Word) => None,
            Named(..) => Some(Flaw::Surplus),
        }),
        "proc_macro_derive" => match entries(list).collect::<Vec<_>>()[..] {
            [Literal(_), ..] | [Named(_, Input::Value(_) | Input::List(_)), ..] => Some(Flaw::Surplus),
            [Named("", _), ..] => Some(Flaw::Form),
            [_] | [_, Named("attributes", Input::List(_))] => None,
            _ => Some(Flaw::Form),
        },
        _ => None,
    }
}

/// Of a list of `key = "text"`, with each key at most once.
fn flaw_in_keys(list: &[Token], keys: &[&str]) -> Option<Flaw> {
    let mut seen = Vec::new();
    entries(list).find_map(|entry| match entry {
        Entry::Literal(_) => Some(Flaw::Surplus),
        Entry::Named(key, _) if seen.contains(&key) => Some(Flaw::RepeatedKey),
        Entry::Named(key, value) => {
            seen.push(key);
            (!keys.contains(&key) || !value.is_text()).then_some(Flaw::Form)
        }
    })
}

fn check_derived(attributed: &mut Attributed<'_>, entry: &[Token]) {
    match Entry::of(entry) {
        Entry::Literal(_) => attributed.error(AttributeError::DerivedLiteral, entry),
        Entry::Named(_, Input::Value(_) | Input::List(_)) => {
            attributed.error(AttributeError::DeriveWithArguments, Meta::of(entry).rest);
        }
        Entry::Named(..) => {}
    }
}
