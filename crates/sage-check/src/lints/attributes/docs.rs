//! Docs where rustdoc does not read them, and `#[doc(…)]` that it does not understand.

use rustc_hash::FxHashSet;
use sage_ir::attribute::Meta;
use sage_ir::span::RelativeSpan;
use sage_ir::tokens::{SimplePath, span_of, split_commas};
use sage_syntax::{Token, string_value};

use super::bearer::{Attribute, Bearer, is_newer_toolchain};
use super::targets::Target;
use crate::lints::{Finding, family};

family! {
    enum Docs {
        Unused { target: Target } => UnusedDocComments {
            message("unused doc comment")
            label("rustdoc does not generate documentation for {}", target.plural())
        }
        RepeatedAlias => UnusedAttributes { message("doc alias is duplicated") }
        Empty => InvalidDocAttributes { message("`#[doc]` needs a text or a list") }
        Unknown { key: String } => InvalidDocAttributes { message("unknown `doc` attribute `{key}`") }
        UnknownForTests { key: String } => InvalidDocAttributes { message("unknown `doc(test)` attribute `{key}`") }
        OnlyForCrates => InvalidDocAttributes { message("this attribute can only be applied at the crate level") }
        OnlyForImports => InvalidDocAttributes { message("this attribute can only be applied to a `use` item") }
        NeedsText => InvalidDocAttributes { message("expected this to be of the form `... = \"...\"`") }
        NeedsList => InvalidDocAttributes { message("`#[doc(test(...))]` takes a list of attributes") }
        TakesNothing => InvalidDocAttributes { message("didn't expect any arguments here") }
    }
}

pub(super) fn check(bearer: &Bearer<'_>) {
    use Target::*;
    match bearer.target {
        MacroCall => return check_on_call(bearer),
        ExternBlock | GenericParameter | Let | Arm | Closure | Expression | ExpressionField | PatternField => {
            check_unread(bearer);
        }
        _ => {}
    }
    let mut aliases = FxHashSet::default();
    for (meta, tokens) in bearer.named("doc") {
        if meta.rest.is_empty() {
            bearer.report(Docs::Empty, tokens);
        }
        for entry in split_commas(meta.arguments()).map(Meta::of) {
            check_entry(bearer, entry);
            if entry.name().as_str() == "alias" {
                let is_repeated = |token: &&Token| string_value(token).is_some_and(|alias| !aliases.insert(alias));
                entry.rest.iter().filter(is_repeated).for_each(|alias| bearer.report(Docs::RepeatedAlias, &[*alias]));
            }
        }
    }
}

/// Doc comments that follow one another are one finding.
fn check_unread(bearer: &Bearer<'_>) {
    for run in bearer.attributes.chunk_by(|one, next| one.meta.is_none() && next.meta.is_none()) {
        if run[0].meta.is_none_or(|meta| meta.name().as_str() == "doc") {
            bearer.reporter.report(unused(bearer, run));
        }
    }
}

/// Each finding reaches from the call's first attribute to the end of a run of docs.
fn check_on_call(bearer: &Bearer<'_>) {
    let all = &bearer.attributes;
    for end in (0..all.len()).filter(|&at| is_text(&all[at]) && !all.get(at + 1).is_some_and(is_text)) {
        bearer.report_early(unused(bearer, &all[..=end]));
    }
}

/// Whether it is a doc comment or `#[doc = "…"]`.
pub(super) fn is_text(attribute: &Attribute<'_>) -> bool {
    attribute.meta.is_none_or(|meta| meta.name().as_str() == "doc" && meta.string().is_some())
}

/// The run is not empty.
fn unused(bearer: &Bearer<'_>, run: &[Attribute<'_>]) -> Finding {
    let range = RelativeSpan { start: span_of(run[0].tokens).start, end: span_of(run[run.len() - 1].tokens).end };
    let span = bearer.at(range);
    Finding::new(Docs::Unused { target: bearer.target }, span).at_node(bearer.part.unwrap_or(span))
}

fn check_entry(bearer: &Bearer<'_>, entry: Meta<'_>) {
    let (is_crate, has_input) = (bearer.target == Target::Crate, !entry.rest.is_empty());
    let is_for_crates = |key: &str| {
        matches!(key, "html_favicon_url" | "html_logo_url" | "html_playground_url" | "html_root_url")
            || key == "issue_tracker_base_url"
    };
    match entry.name().as_str() {
        _ if entry.path.is_empty() => bearer.report(Docs::NeedsText, entry.tokens),
        "hidden" | "inline" | "no_inline" | "html_no_source" if has_input => {
            bearer.report(Docs::TakesNothing, entry.rest)
        }
        "inline" | "no_inline" if !matches!(bearer.target, Target::Use | Target::ExternCrate) => {
            bearer.report(Docs::OnlyForImports, entry.path);
        }
        key if is_for_crates(key) && !entry.rest.first().is_some_and(|first| first.is_punct(b'=')) => {
            bearer.report(Docs::NeedsText, if has_input { entry.rest } else { entry.path });
        }
        key if is_for_crates(key) || key == "html_no_source" => {
            if !is_crate {
                bearer.report(Docs::OnlyForCrates, entry.path);
            }
        }
        "test" if entry.rest.first().is_none_or(|first| first.is_punct(b'=')) => {
            bearer.report(Docs::NeedsList, if has_input { entry.rest } else { entry.path });
        }
        "test" => split_commas(entry.arguments()).for_each(|inner| check_test_entry(bearer, Meta::of(inner))),
        "alias" | "attribute" | "auto_cfg" | "cfg" | "fake_variadic" | "hidden" | "inline" | "keyword" | "masked"
        | "no_inline" | "notable_trait" | "rust_logo" | "search_unbox" => {}
        _ if is_newer_toolchain(bearer.db) => {}
        _ => bearer.report(Docs::Unknown { key: SimplePath::of(entry.path).to_string() }, entry.path),
    }
}

fn check_test_entry(bearer: &Bearer<'_>, entry: Meta<'_>) {
    match entry.name().as_str() {
        "no_crate_inject" if bearer.target != Target::Crate => bearer.report(Docs::OnlyForCrates, entry.path),
        "no_crate_inject" | "attr" => {}
        _ if entry.path.is_empty() || is_newer_toolchain(bearer.db) => {}
        _ => bearer.report(Docs::UnknownForTests { key: SimplePath::of(entry.path).to_string() }, entry.path),
    }
}
