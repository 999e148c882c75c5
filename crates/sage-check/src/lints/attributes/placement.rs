//! Built-in attributes on things for which they mean nothing. Where rustc makes that an error, nothing is said here.

use sage_ir::attribute::Meta;
use sage_ir::diagnostic::Edit;
use sage_ir::lint::LintLevel;
use sage_ir::tokens::SimplePath;
use sage_syntax::{Symbol, Token};

use super::bearer::{Bearer, is_newer_toolchain, is_older_toolchain};
use super::docs::is_text;
use super::targets::Target::{self, *};
use crate::lints::family;

family! {
    enum Placement {
        Ignored { name: Symbol, target: Target } => UnusedAttributes {
            message("`#[{name}]` attribute cannot be used on {}", target.plural())
            fix(MachineApplicable, "remove the attribute")
        }
        OnlyForCrates { name: Symbol } => UnusedAttributes {
            message("crate-level attribute `{name}` should be an inner attribute of the root module")
        }
        LevelOfCall { name: Symbol } => UnusedAttributes {
            message("unused attribute `{name}`")
            note("a built-in attribute on a macro call does not reach what the macro generates")
        }
        DeprecationOfImplMember => UnusedAttributes { message("this `#[deprecated]` annotation has no effect") }
        UselessDeprecation { target: Target } => UselessDeprecated {
            message("`#[deprecated]` attribute cannot be used on {}", target.plural())
            fix(MachineApplicable, "remove the attribute")
        }
        UnknownDiagnostic => UnknownDiagnosticAttributes { message("unknown diagnostic attribute") }
        MisplacedDiagnostic { name: Symbol, wanted: Target } => MisplacedDiagnosticAttributes {
            message("`#[diagnostic::{name}]` can only be applied to {}", wanted.plural())
        }
    }
}

pub(super) fn check(bearer: &Bearer<'_>) {
    let target = bearer.target;
    if matches!(target, Other | Parameter) {
        return;
    }
    for (index, attribute) in bearer.attributes.iter().enumerate() {
        let (Some(meta), tokens) = (attribute.meta, attribute.tokens) else { continue };
        let (name, precedes_docs) = (meta.name(), bearer.attributes.get(index + 1).is_some_and(is_text));
        let report = |kind: Placement, is_removable: bool| {
            // Inside a `cfg_attr` a comma may have to go too.
            let fix = (is_removable && tokens[0].is_punct(b'#')).then(|| Edit::replace(bearer.span(tokens), ""));
            let finding = bearer.finding(kind, tokens).with_fix(fix);
            if target == MacroCall { bearer.report_early(finding) } else { bearer.reporter.report(finding) }
        };
        match name.as_str() {
            "" => check_diagnostic(bearer, meta, tokens),
            text if target == MacroCall && LintLevel::of_attribute(text).is_some() && !precedes_docs => {
                report(Placement::LevelOfCall { name }, false);
            }
            text if is_for_crates(text) && target != Crate => report(Placement::OnlyForCrates { name }, false),
            _ if is_older_toolchain(bearer.db) => {}
            text if is_ignored(text, target) => report(Placement::Ignored { name, target }, true),
            "deprecated" => {
                if matches!(target, ImplMethod | ImplConst | ImplType) {
                    report(Placement::DeprecationOfImplMember, false);
                }
                if matches!(
                    target,
                    ExternCrate
                        | ExternBlock
                        | TraitImpl
                        | ImplMethod
                        | GenericParameter
                        | ExpressionField
                        | PatternField
                ) {
                    report(Placement::UselessDeprecation { target }, true);
                }
            }
            _ => {}
        }
    }
}

fn is_for_crates(name: &str) -> bool {
    matches!(
        name,
        "crate_name"
            | "crate_type"
            | "feature"
            | "no_builtins"
            | "no_main"
            | "no_std"
            | "recursion_limit"
            | "type_length_limit"
            | "windows_subsystem"
    )
}

pub(super) fn is_ignored(name: &str, target: Target) -> bool {
    let has_code = matches!(target, Function | InherentMethod | ProvidedMethod | ImplMethod);
    // Attributes on these once went unchecked, so rustc only warns there of what is an error elsewhere.
    let was_unchecked = matches!(target, Macro | Field | Arm | MacroCall);
    match name {
        "inline" => {
            was_unchecked && target != Macro
                || matches!(target, RequiredMethod | AssociatedConst | ImplConst | ForeignFunction)
        }
        "track_caller" | "export_name" | "non_exhaustive" => was_unchecked,
        "target_feature" => was_unchecked || target == Let,
        "no_link" => was_unchecked && target != MacroCall,
        "used" => target == MacroCall,
        "deprecated" => matches!(target, Arm | Let | Expression | Closure | MacroCall),
        "cold" => !has_code && !matches!(target, ForeignFunction | Closure),
        "must_use" => !matches!(
            target,
            Function
                | InherentMethod
                | RequiredMethod
                | ProvidedMethod
                | ForeignFunction
                | Struct
                | Enum
                | Union
                | Trait
        ),
        "no_mangle" => !matches!(target, Function | InherentMethod | ImplMethod | Static | Const | Closure),
        "link_section" => !has_code && target != Static,
        "link_name" => !matches!(target, ForeignFunction | ForeignStatic),
        "link" => !matches!(target, ExternBlock | MacroCall),
        "path" => !matches!(target, Module | Crate),
        "macro_use" => !matches!(target, Module | ExternCrate | Crate),
        "macro_export" => !matches!(target, Macro | Crate),
        "no_implicit_prelude" => !matches!(target, Module | Crate),
        "automatically_derived" => !matches!(target, TraitImpl | Crate),
        "ignore" | "should_panic" => target != Function,
        _ => false,
    }
}

fn check_diagnostic(bearer: &Bearer<'_>, meta: Meta<'_>, tokens: &[Token]) {
    let [tool, name] = SimplePath::of(meta.path).segments[..] else { return };
    if tool.as_str() != "diagnostic" || bearer.target == MacroCall {
        return;
    }
    let wanted = match name.as_str() {
        "on_unimplemented" => Trait,
        "do_not_recommend" => TraitImpl,
        _ if name.as_str() == "on_const" || is_newer_toolchain(bearer.db) => return,
        _ => {
            let last = meta.path.iter().rfind(|token| token.ident().is_some());
            return bearer.report_early(bearer.finding(Placement::UnknownDiagnostic, last.copied().as_slice()));
        }
    };
    if bearer.target != wanted && !is_older_toolchain(bearer.db) {
        bearer.report(Placement::MisplacedDiagnostic { name, wanted }, tokens);
    }
}
