//! `#[link]` and `#[link_ordinal]`.

use sage_ir::attribute::Attributes;
use sage_ir::diagnostic::{AttributeError, Flaw};
use sage_resolve::{crate_cfg, header_of, holder_of};
use sage_syntax::Token;

use super::input::{Entry, Input, entries, only_entry};
use super::{Attributed, Written};
use crate::lints::attributes::bearer::Bearer;
use crate::lints::attributes::targets::Target;

const KINDS: [&str; 5] = ["static", "dylib", "framework", "raw-dylib", "link-arg"];

pub(super) fn check_link(attributed: &mut Attributed<'_>, written: Written<'_>, list: &[Token]) {
    let mut seen = Vec::new();
    for entry in entries(list) {
        let flaw = match entry {
            Entry::Literal(_) => Some(Flaw::Surplus),
            Entry::Named(key, _) if seen.contains(&key) => Some(Flaw::RepeatedKey),
            Entry::Named(key, input) => {
                seen.push(key);
                flaw_of_key(key, input)
            }
        };
        if let Some(flaw) = flaw {
            attributed.error(AttributeError::Malformed { name: written.meta.name(), flaw }, written.whole);
        }
    }
    match value_of(list, "name") {
        Some((name, tokens)) if name.is_empty() => attributed.error(AttributeError::EmptyLinkName, tokens),
        None if !seen.contains(&"wasm_import_module") => {
            attributed.error(AttributeError::LinkWithoutName, written.whole)
        }
        _ => {}
    }
    check_modifiers(attributed, list);
}

fn flaw_of_key(key: &str, input: Input<'_>) -> Option<Flaw> {
    let is_right = match (key, input) {
        ("cfg", Input::List(list)) => return only_entry(list).is_none().then_some(Flaw::NotOneArgument),
        ("kind", _) => input.text().is_some_and(|kind| KINDS.contains(&&*kind)),
        ("name" | "modifiers" | "wasm_import_module" | "import_name_type", _) => input.is_text(),
        _ => false,
    };
    (!is_right).then_some(Flaw::Form)
}

fn check_modifiers(attributed: &mut Attributed<'_>, list: &[Token]) {
    let Some((modifiers, tokens)) = value_of(list, "modifiers") else { return };
    let is_static = value_of(list, "kind").is_some_and(|(kind, _)| kind == "static");
    let mut seen = Vec::new();
    for modifier in modifiers.split(',') {
        let name = modifier.strip_prefix(['+', '-']);
        let needs_static = matches!(name, Some("bundle" | "whole-archive"));
        if name.is_none() || needs_static && !is_static || seen.contains(&name) {
            return attributed.error(AttributeError::InvalidModifier { modifier: modifier.to_owned() }, tokens);
        }
        seen.push(name);
    }
}

/// The text of the first `key = "text"`, with its tokens.
fn value_of<'t>(list: &'t [Token], wanted: &str) -> Option<(String, &'t [Token])> {
    entries(list).find_map(|entry| match entry {
        Entry::Named(key, input @ Input::Value(tokens)) if key == wanted => Some((input.text()?, tokens)),
        _ => None,
    })
}

pub(super) fn check_ordinal_use(attributed: &mut Attributed<'_>) {
    let bearer @ &Bearer { db, def, target, .. } = attributed.bearer;
    let Some((meta, whole)) = bearer.named("link_ordinal").next() else { return };
    let is_valid = only_entry(meta.arguments()).and_then(Entry::integer).is_some_and(|it| it <= u16::MAX.into());
    if !is_valid || !matches!(target, Target::ForeignFunction | Target::ForeignStatic) {
        return;
    }
    if bearer.named("link_name").next().is_some() {
        return attributed.error(AttributeError::OrdinalWithName, whole);
    }
    let Some((block, _)) = holder_of(db, def) else { return };
    let attributes = Attributes::of(header_of(db, block), crate_cfg(db, def.krate));
    let mut links = attributes.0.iter().filter(|meta| meta.name().as_str() == "link");
    if links.any(|link| value_of(link.arguments(), "kind").is_none_or(|(kind, _)| kind != "raw-dylib")) {
        attributed.error(AttributeError::OrdinalOutsideRawDylib, whole);
    }
}
