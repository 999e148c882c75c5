//! The shapes of type that std's derives refuse, and `#[default]`.

use sage_ir::attribute::{Attributes, Meta, each_attribute, meta_of, split_attributes};
use sage_ir::code::{Annotated, FieldStyle, NodeSpan, Shape, Variant};
use sage_ir::diagnostic::{AttributeError, Diagnostic, Flaw};
use sage_ir::tokens::span_of;
use sage_resolve::{DefKind, crate_cfg, def_info, derived_impl, derived_impls, header_of};
use sage_syntax::{SyntaxKind, Token, sym};

use crate::derives::derive_span;
use crate::{Errors, Subject};

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let Subject { db, def, code, .. } = subject;
    if !matches!(code.shape, Shape::Struct(_) | Shape::Enum(_)) {
        return;
    }
    for (trait_, _) in derived_impls(db, def).into_iter().filter_map(|derived| derived_impl(db, derived)) {
        let name = def_info(db, trait_).name;
        let span = || derive_span(code, name).unwrap_or(code.head);
        if def_info(db, def).kind == DefKind::Union && !matches!(name.as_str(), "Clone" | "Copy" | "Eq") {
            errors.push(Diagnostic::new(AttributeError::DeriveForUnion, span()));
        } else if name.as_str() == "Default" {
            check_default(subject, span(), errors);
        }
    }
}

fn check_default(subject: Subject<'_>, derive: NodeSpan, errors: &mut Errors) {
    let Subject { db, def, code, .. } = subject;
    let own = split_attributes(header_of(db, def), false).0;
    let of_fields = code.annotated.iter().filter(|part| part.is_active && part.kind != SyntaxKind::VARIANT);
    let runs = of_fields.filter(|part| part.node.expansion.is_none()).map(|part| &*part.attributes).chain([own]);
    for attribute in
        runs.flat_map(each_attribute).filter(|it| meta_of(it).is_some_and(|meta| meta.name() == sym::DEFAULT))
    {
        errors.push(Diagnostic::new(AttributeError::MisplacedDefault, at(attribute)));
    }
    let Shape::Enum(variants) = &code.shape else { return };
    let marked = code.annotated.iter().filter(|part| part.is_active && part.kind == SyntaxKind::VARIANT);
    let defaults: Vec<&Annotated> = marked.filter(|part| attributes(subject, part).has("default")).collect();
    match defaults[..] {
        [] => {}
        [part] => {
            let variant = variants.iter().find(|variant| part.node.range.contains(variant.name.span.range.start));
            errors.extend(variant.and_then(|variant| default_fault(subject, part, variant)));
        }
        _ => errors.push(Diagnostic::new(AttributeError::SeveralDefaults, derive)),
    }
}

fn default_fault(subject: Subject<'_>, part: &Annotated, variant: &Variant) -> Option<Diagnostic> {
    let attributes = attributes(subject, part);
    let marks: Vec<&Meta<'_>> = attributes.0.iter().filter(|meta| meta.name() == sym::DEFAULT).collect();
    if variant.fields.style != FieldStyle::Unit || attributes.has("non_exhaustive") {
        Some(Diagnostic::new(AttributeError::MisplacedDefault, variant.name.span))
    } else if marks.len() > 1 {
        Some(Diagnostic::new(AttributeError::Repeated { name: sym::DEFAULT }, variant.name.span))
    } else {
        let has_input = |meta: Meta<'_>| meta.name() == sym::DEFAULT && !meta.rest.is_empty();
        let written = each_attribute(&part.attributes).find(|it| meta_of(it).is_some_and(has_input))?;
        Some(Diagnostic::new(AttributeError::Malformed { name: sym::DEFAULT, flaw: Flaw::Syntax }, at(written)))
    }
}

fn attributes<'t>(subject: Subject<'_>, part: &'t Annotated) -> Attributes<'t> {
    Attributes::of(&part.attributes, crate_cfg(subject.db, subject.def.krate))
}

fn at(tokens: &[Token]) -> NodeSpan {
    NodeSpan { expansion: None, range: span_of(tokens) }
}
