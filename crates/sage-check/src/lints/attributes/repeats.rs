//! Attributes that add nothing, since they are empty or say again what another has said.

use sage_ir::attribute::Meta;
use sage_ir::diagnostic::{Edit, Site};
use sage_ir::lint::LintLevel;
use sage_ir::tokens::split_commas;
use sage_syntax::{Symbol, Token};

use super::bearer::Bearer;
use crate::lints::family;

family! {
    enum Repeats {
        Repeated => UnusedAttributes {
            message("unused attribute")
            related("attribute also specified here")
            fix(MachineApplicable, "remove this attribute")
        }
        Empty { name: Symbol } => UnusedAttributes {
            message("unused attribute")
            note("`{name}` has no effect with nothing in its list")
            fix(MachineApplicable, "remove this attribute")
        }
    }
}

/// Which of several attributes of one name takes effect.
enum Winner {
    First,
    Last,
}

pub(super) fn check(bearer: &Bearer<'_>) {
    let report = |kind: Repeats, unused: &[Token], other: Option<&[Token]>| {
        let fix = unused[0].is_punct(b'#').then(|| Edit::replace(bearer.span(unused), ""));
        let other = other.map(|other| Site::Here(bearer.span(other)));
        bearer.reporter.report(bearer.finding(kind, unused).with_related(other).with_fix(fix));
    };
    let mut firsts: Vec<(Symbol, &[Token])> = Vec::new();
    for (meta, tokens) in bearer.metas() {
        if is_empty_list(meta) {
            report(Repeats::Empty { name: meta.name() }, tokens, None);
        }
        let Some(winner) = winner(meta) else { continue };
        match (firsts.iter().find(|(name, _)| *name == meta.name()), winner) {
            (None, _) => firsts.push((meta.name(), tokens)),
            (Some((_, first)), Winner::First) => report(Repeats::Repeated, tokens, Some(first)),
            (Some((_, first)), Winner::Last) => report(Repeats::Repeated, first, Some(tokens)),
        }
    }
}

/// None if each counts, or if a second one is an error.
fn winner(meta: Meta<'_>) -> Option<Winner> {
    match meta.name().as_str() {
        "export_name" | "link_name" | "link_section" => Some(Winner::Last),
        "macro_use" | "used" if meta.rest.is_empty() => Some(Winner::First),
        "automatically_derived"
        | "cold"
        | "crate_name"
        | "ignore"
        | "inline"
        | "macro_export"
        | "must_use"
        | "no_builtins"
        | "no_implicit_prelude"
        | "no_link"
        | "no_main"
        | "no_mangle"
        | "no_std"
        | "non_exhaustive"
        | "path"
        | "recursion_limit"
        | "should_panic"
        | "track_caller"
        | "type_length_limit"
        | "windows_subsystem" => Some(Winner::First),
        _ => None,
    }
}

fn is_empty_list(meta: Meta<'_>) -> bool {
    let name = meta.name().as_str();
    let is_level = LintLevel::of_attribute(name).is_some();
    let is_reason = |entry: Meta<'_>| is_level && entry.name().as_str() == "reason" && entry.string().is_some();
    (is_level || matches!(name, "feature" | "repr" | "target_feature"))
        && meta.rest.first().is_some_and(|open| open.tree_len() > 1)
        && split_commas(meta.arguments()).map(Meta::of).all(is_reason)
}
