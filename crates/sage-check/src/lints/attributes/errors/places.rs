//! The things that each built-in attribute may stand on, and how often.

use sage_ir::attribute::Meta;
use sage_ir::diagnostic::AttributeError;
use sage_ir::tokens::split_commas;
use sage_resolve::{DefFlags, def_info};
use sage_syntax::{Token, string_value};

use super::input::{Entry, Input, entries};
use super::{Attributed, Written};
use crate::lints::attributes::placement::is_ignored;
use crate::lints::attributes::targets::Target::{self, *};

pub(super) fn check(attributed: &mut Attributed<'_>, Written { meta, whole }: Written<'_>) {
    let (name, bearer) = (meta.name(), attributed.bearer);
    let target = bearer.target;
    let is_misplaced = match (name.as_str(), target) {
        ("", _) | (_, Other) => false,
        ("allow" | "cfg" | "cfg_attr" | "deny" | "expect" | "forbid" | "warn", _) => false,
        (_, Parameter) => meta.is_inert(),
        (
            "automatically_derived" | "derive" | "global_allocator" | "macro_export" | "path" | "repr" | "test",
            Crate,
        ) => true,
        ("inline", Macro) => return attributed.error(AttributeError::InlinedMacro, whole),
        // On the parts that take no macro it is reported as any attribute macro is.
        (
            "derive",
            Struct | Enum | Union | Field | Variant | GenericParameter | Arm | ExpressionField | PatternField,
        ) => false,
        ("derive", _) => return attributed.error(AttributeError::DeriveOnOtherItem, whole),
        ("test", _) => {
            bearer.part.is_none()
                && target != Function
                && def_info(bearer.db, bearer.def).flags.contains(DefFlags::TEST)
        }
        ("doc", _) => return check_aliases(attributed, meta),
        (name, _) => !is_allowed(name, target) && !is_ignored(name, target),
    };
    if is_misplaced {
        attributed.error(AttributeError::Misplaced { name, targets: target.plural().to_owned() }, whole);
    }
}

/// True too where a wrong place is never more than a lint.
fn is_allowed(name: &str, target: Target) -> bool {
    let has_code = matches!(target, Function | InherentMethod | ProvidedMethod | ImplMethod);
    match name {
        "inline" => has_code || target == Closure,
        "track_caller" => has_code || matches!(target, RequiredMethod | ForeignFunction | Closure),
        "non_exhaustive" => matches!(target, Struct | Enum | Variant),
        "export_name" => has_code || target == Static,
        "target_feature" => has_code,
        "naked" => has_code || target == MacroCall,
        "no_link" => target == ExternCrate,
        "no_mangle" => target != Closure,
        "used" => target == Static,
        "link_ordinal" => matches!(target, ForeignFunction | ForeignStatic | MacroCall),
        "proc_macro" | "proc_macro_attribute" | "proc_macro_derive" => matches!(target, Function | MacroCall | Crate),
        "collapse_debuginfo" => target == Macro,
        "debugger_visualizer" => matches!(target, Module | Crate),
        _ => true,
    }
}

/// `doc(alias = "a")` and `doc(alias("a", "b"))`.
fn check_aliases(attributed: &mut Attributed<'_>, meta: Meta<'_>) {
    let takes_none = matches!(
        attributed.bearer.target,
        Crate | ExternBlock | InherentImpl | TraitImpl | ImplType | ImplConst | Let | Arm | Closure | Expression
    );
    let lists = entries(meta.arguments()).filter_map(|entry| match entry {
        Entry::Named("alias", Input::Value(tokens) | Input::List(tokens)) => Some(tokens),
        _ => None,
    });
    for tokens in lists.flat_map(split_commas) {
        let Some(alias) = tokens.iter().find_map(string_value) else { continue };
        let is_odd = |character: char| matches!(character, '"' | '\'') || character.is_whitespace() && character != ' ';
        if takes_none || alias.is_empty() || alias.contains(is_odd) || alias.trim() != alias {
            attributed.error(AttributeError::InvalidAlias { alias }, tokens);
        }
    }
}

pub(super) fn check_repeats(attributed: &mut Attributed<'_>) {
    let bearer = attributed.bearer;
    if bearer.metas().next().is_none() || bearer.target == MacroCall {
        return;
    }
    for name in ["deprecated", "link_ordinal", "collapse_debuginfo", "instruction_set"] {
        for (meta, whole) in bearer.named(name).skip(1) {
            attributed.error(AttributeError::Repeated { name: meta.name() }, whole);
        }
    }
    let word = |wanted: &str| {
        let is_it = |entry: &&[Token]| matches!(Entry::of(entry), Entry::Named(name, Input::Word) if name == wanted);
        bearer.named("doc").flat_map(|(meta, _)| split_commas(meta.arguments())).find(is_it)
    };
    if let Some((inline, no_inline)) = word("inline").and_then(|inline| Some((inline, word("no_inline")?))) {
        let first = if inline[0].start < no_inline[0].start { inline } else { no_inline };
        attributed.error(AttributeError::ConflictingInlining, first);
    }
}
