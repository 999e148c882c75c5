//! The attributes that name a symbol or place it.

use sage_ir::code::{Code, GenericParameterKind, NodeSpan, Shape, TypeKind};
use sage_ir::diagnostic::Edit;
use sage_ir::span::RelativeSpan;
use sage_ir::tokens::span_of;
use sage_resolve::{def_info, item_of, resolved_signature};
use sage_syntax::{Edition, sym};

use super::bearer::{Bearer, is_older_toolchain};
use super::targets::Target;
use crate::lints::{Finding, Lint, family};

family! {
    enum Symbols {
        NotMarkedUnsafe => UnsafeAttrOutsideUnsafe {
            message("unsafe attribute used without unsafe")
            fix(MachineApplicable, "wrap the attribute in `unsafe(...)`")
        }
        NamedTwice => UnusedAttributes {
            message("`#[no_mangle]` attribute may not be used in combination with `#[export_name]`")
        }
        InlinedExport => UnusedAttributes { message("`#[inline]` is ignored on externally exported functions") }
        Constant => NoMangleConstItems {
            message("const items should never be `#[no_mangle]`")
            fix(MachineApplicable, "try a static value")
        }
        Generic => NoMangleGenericItems { message("functions generic over types or consts must be mangled") }
    }
}

pub(super) fn check(bearer: &Bearer<'_>) {
    for (meta, tokens) in bearer.metas() {
        if !matches!(meta.name().as_str(), "no_mangle" | "export_name" | "link_section") {
            continue;
        }
        // From edition 2024 it is an error.
        let is_old = tokens[0].edition < Edition::E2024 && meta.path[0].edition < Edition::E2024;
        let mut before = tokens.iter().take_while(|token| token.start < meta.path[0].start);
        if is_old && !before.any(|it| it.is_word(sym::UNSAFE)) && bearer.reporter.wants(Lint::UnsafeAttrOutsideUnsafe) {
            let whole = bearer.span(meta.tokens);
            let fix = [Edit::before(whole, "unsafe("), Edit::after(whole, ")")];
            bearer.reporter.report(bearer.finding(Symbols::NotMarkedUnsafe, meta.path).with_fix(fix));
        }
    }
}

pub(super) fn check_item(bearer: &Bearer<'_>, code: &Code) {
    let (no_mangle, export_name) = (bearer.named("no_mangle").next(), bearer.named("export_name").next());
    if let Some(((_, tokens), _)) = no_mangle.zip(export_name) {
        bearer.report(Symbols::NamedTwice, tokens);
    }
    match bearer.target {
        Target::Const if no_mangle.is_some() => report_constant(bearer, code),
        Target::Function | Target::InherentMethod | Target::ImplMethod if no_mangle.or(export_name).is_some() => {
            if let Some((_, tokens)) = bearer.named("inline").next().filter(|(meta, _)| !meta.has_argument("never"))
                && !is_older_toolchain(bearer.db)
            {
                bearer.report(Symbols::InlinedExport, tokens);
            }
            let owner = def_info(bearer.db, bearer.def).parent.filter(|_| bearer.target != Target::Function);
            if is_generic(code) || owner.is_some_and(|owner| is_generic(&resolved_signature(bearer.db, owner).code)) {
                bearer.reporter.report(Finding::new(Symbols::Generic, code.head));
            }
        }
        _ => {}
    }
}

fn report_constant(bearer: &Bearer<'_>, code: &Code) {
    let Some(item) = item_of(bearer.db, bearer.def) else { return };
    let (tokens, start) = (item.tokens(bearer.db), code.head.range.start);
    let keyword = tokens.iter().find(|token| token.start >= start && token.is_word(sym::CONST));
    let fix = keyword.map(|keyword| Edit::replace(bearer.at(RelativeSpan { start, end: keyword.end() }), "pub static"));
    let whole = bearer.at(RelativeSpan { start, end: span_of(&tokens).end });
    bearer.reporter.report(Finding::new(Symbols::Constant, whole).with_fix(fix));
}

/// Lifetimes do not count, and an `impl Trait` among the parameters does.
fn is_generic(code: &Code) -> bool {
    let is_in_parameter = |span: NodeSpan| {
        let Shape::Function(function) = &code.shape else { return false };
        span.expansion.is_none() && function.parameters.iter().any(|it| it.span.range.contains(span.range.start))
    };
    code.generics.parameters.iter().any(|parameter| parameter.kind != GenericParameterKind::Lifetime)
        || code.types.iter().any(|(_, ty)| matches!(ty.kind, TypeKind::Impl(_)) && is_in_parameter(ty.span))
}
