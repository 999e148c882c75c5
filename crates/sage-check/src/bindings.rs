//! Names that one item declares twice, and variables that an or-pattern binds in only some alternatives.

use rustc_hash::FxHashSet;
use sage_ir::code::{ExprKind, Fields, Name, PatId, PatKind, Shape};
use sage_ir::diagnostic::Diagnostic;
use sage_resolve::Meaning;

use crate::duplicates::defined_twice;
use crate::{Errors, Subject};

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let code = subject.code;
    for name in repeated(code.generics.parameters.iter().map(|parameter| parameter.name)) {
        let message = format!("the name `{}` is already used for a generic parameter", name.symbol);
        errors.push(Diagnostic::new(403, name.span, message).with_label("already used"));
    }
    match &code.shape {
        Shape::Struct(fields) => check_fields(fields, errors),
        Shape::Enum(variants) => {
            let again = repeated(variants.iter().map(|variant| variant.name));
            errors.extend(again.into_iter().map(|name| defined_twice(428, name.span, name.symbol)));
            variants.iter().for_each(|variant| check_fields(&variant.fields, errors));
        }
        Shape::Function(function) => check_list(subject, function.parameters.iter().map(|it| it.pattern), errors),
        _ => {}
    }
    // A variable that is bound more than once refers to its first pattern.
    let has_twins = subject.resolved.bindings.iter().any(|(id, it)| matches!(it, Meaning::Local(first) if first != id));
    for (_, expr) in code.exprs.iter() {
        if let ExprKind::Closure(closure) = &expr.kind {
            check_list(subject, closure.parameters.iter().map(|parameter| parameter.pattern), errors);
        }
    }
    for (id, pattern) in code.pats.iter() {
        match &pattern.kind {
            PatKind::Or(alternatives) => check_alternatives(subject, alternatives, errors),
            _ if has_twins => check_parts(subject, id, errors),
            _ => {}
        }
    }
}

fn check_fields(fields: &Fields, errors: &mut Errors) {
    for name in repeated(fields.list.iter().map(|field| field.name)) {
        let message = format!("field `{}` is already declared", name.symbol);
        errors.push(Diagnostic::new(124, name.span, message).with_label("field already declared"));
    }
}

fn check_list(subject: Subject<'_>, parameters: impl ExactSizeIterator<Item = PatId>, errors: &mut Errors) {
    if parameters.len() > 1 {
        errors.extend(bound_again(subject, parameters).map(|name| bound_twice(415, name, "this parameter list")));
    }
}

fn check_parts(subject: Subject<'_>, id: PatId, errors: &mut Errors) {
    let parts = parts(&subject.code[id].kind);
    errors.extend(bound_again(subject, parts.into_iter()).map(|name| bound_twice(416, name, "the same pattern")));
}

fn bound_twice(code: u16, name: Name, place: &str) -> Diagnostic {
    Diagnostic::new(code, name.span, format!("identifier `{}` is bound more than once in {place}", name.symbol))
        .with_label("used more than once")
}

/// The variables that one of the patterns binds after an earlier one has.
fn bound_again(subject: Subject<'_>, patterns: impl Iterator<Item = PatId>) -> impl Iterator<Item = Name> {
    let (mut seen, mut again) = (FxHashSet::default(), Vec::new());
    for pattern in patterns {
        let names = variables(subject, pattern).unwrap_or_default();
        again.extend(names.iter().filter(|name| seen.contains(&(name.symbol, name.mark))));
        seen.extend(names.iter().map(|name| (name.symbol, name.mark)));
    }
    again.into_iter()
}

fn check_alternatives(subject: Subject<'_>, alternatives: &[PatId], errors: &mut Errors) {
    let Some(bound) = alternatives.iter().map(|it| variables(subject, *it)).collect::<Option<Vec<_>>>() else { return };
    let mut seen = FxHashSet::default();
    for name in bound.iter().flatten().filter(|name| seen.insert((name.symbol, name.mark))) {
        let lacks_it = |names: &Vec<Name>| !names.iter().any(|it| (it.symbol, it.mark) == (name.symbol, name.mark));
        if let Some(index) = bound.iter().position(lacks_it) {
            let message = format!("variable `{}` is not bound in all patterns", name.symbol);
            let error = Diagnostic::new(408, subject.code[alternatives[index]].span, message);
            errors.push(error.with_label(format!("pattern doesn't bind `{}`", name.symbol)));
        }
    }
}

/// None if that cannot be told.
fn variables(subject: Subject<'_>, pattern: PatId) -> Option<Vec<Name>> {
    let (mut names, mut pending) = (Vec::new(), vec![pattern]);
    while let Some(id) = pending.pop() {
        let kind = &subject.code[id].kind;
        match (kind, subject.resolved.bindings.get(&id)) {
            (PatKind::Ident { name, .. }, Some(Meaning::Local(_))) => names.push(*name),
            (PatKind::Macro { output: None, .. } | PatKind::Error, _) | (_, Some(Meaning::Unknown(_))) => return None,
            _ => {}
        }
        pending.extend(parts(kind));
    }
    Some(names)
}

fn parts(kind: &PatKind) -> Vec<PatId> {
    match kind {
        PatKind::Ident { subpattern: inner, .. } | PatKind::Macro { output: inner, .. } => Vec::from_iter(*inner),
        PatKind::Paren(inner) | PatKind::Reference { inner, .. } | PatKind::Box(inner) => vec![*inner],
        PatKind::Tuple(all) | PatKind::Slice(all) | PatKind::Or(all) | PatKind::TupleStruct { fields: all, .. } => {
            all.to_vec()
        }
        PatKind::Record { fields, .. } => fields.iter().map(|field| field.pattern).collect(),
        _ => Vec::new(),
    }
}

fn repeated(names: impl Iterator<Item = Name>) -> Vec<Name> {
    let mut seen = FxHashSet::default();
    names.filter(|name| !seen.insert((name.symbol, name.mark))).collect()
}
