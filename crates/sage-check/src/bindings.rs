//! Names that one item declares twice, and variables that an or-pattern binds in only some alternatives.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{ExprKind, Fields, Name, PatId, PatKind, Shape};
use sage_ir::diagnostic::{Declaration, Diagnostic, DiagnosticKind, NameError, Role, ScopeError, Site};
use sage_resolve::Meaning;
use sage_syntax::Symbol;

use crate::{Errors, Subject};

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let code = subject.code;
    errors.extend(repeated(code.generics.parameters.iter().map(|it| [it.name]), |name| NameError::DuplicateGeneric {
        name,
    }));
    match &code.shape {
        Shape::Struct(fields) => check_fields(fields, errors),
        Shape::Enum(variants) => {
            let twice = |name| NameError::DefinedTwice { name, first: Declaration::Item, second: Declaration::Item };
            errors.extend(repeated(variants.iter().map(|variant| [variant.name]), twice));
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
    if has_twins
        && !errors.iter().any(|error| matches!(error.kind, DiagnosticKind::Name(NameError::DuplicateBinding { .. })))
    {
        errors.extend(code.pats.iter().filter_map(|(id, _)| inconsistent_mode(subject, id)));
    }
}

/// Each alternative must bind a variable as the first does.
fn inconsistent_mode(Subject { code, resolved, .. }: Subject<'_>, id: PatId) -> Option<Diagnostic> {
    let Some(&Meaning::Local(first)) = resolved.bindings.get(&id) else { return None };
    let binding = |id: PatId| match code[id].kind {
        PatKind::Ident { name, by_reference, mutable, .. } => Some((name, [by_reference, mutable])),
        _ => None,
    };
    let ((name, mode), (first_name, first_mode)) = (binding(id)?, binding(first)?);
    (mode != first_mode).then(|| {
        Diagnostic::new(ScopeError::InconsistentBinding { name: name.symbol }, name.span)
            .with_label(Role::OtherAlternative, Site::Here(first_name.span))
    })
}

fn check_fields(fields: &Fields, errors: &mut Errors) {
    errors.extend(repeated(fields.list.iter().map(|field| [field.name]), |name| NameError::DuplicateField { name }));
}

fn check_list(subject: Subject<'_>, parameters: impl ExactSizeIterator<Item = PatId>, errors: &mut Errors) {
    if parameters.len() > 1 {
        let bound = parameters.map(|pattern| variables(subject, pattern).unwrap_or_default());
        errors.extend(repeated(bound, |name| NameError::DuplicateParameter { name }));
    }
}

fn check_parts(subject: Subject<'_>, id: PatId, errors: &mut Errors) {
    let bound = parts(&subject.code[id].kind).into_iter().map(|part| variables(subject, part).unwrap_or_default());
    errors.extend(repeated(bound, |name| NameError::DuplicateBinding { name }));
}

fn check_alternatives(subject: Subject<'_>, alternatives: &[PatId], errors: &mut Errors) {
    let Some(bound) = alternatives.iter().map(|it| variables(subject, *it)).collect::<Option<Vec<_>>>() else { return };
    let key = |name: &Name| (name.symbol, name.mark);
    let sets: Vec<FxHashSet<_>> = bound.iter().map(|names| names.iter().map(key).collect()).collect();
    let mut seen = FxHashSet::default();
    for name in bound.iter().flatten().filter(|name| seen.insert(key(name))) {
        if let Some(index) = sets.iter().position(|names| !names.contains(&key(name))) {
            let error = NameError::NotBoundInAllPatterns { name: name.symbol };
            let error = Diagnostic::new(error, subject.code[alternatives[index]].span);
            errors.push(error.with_label(Role::OtherAlternative, Site::Here(name.span)));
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

pub(crate) fn parts(kind: &PatKind) -> Vec<PatId> {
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

/// An error for each name that an earlier group has too.
fn repeated<Group: AsRef<[Name]>>(groups: impl Iterator<Item = Group>, error: impl Fn(Symbol) -> NameError) -> Errors {
    let (mut seen, mut errors) = (FxHashMap::default(), Vec::new());
    for group in groups {
        for name in group.as_ref() {
            if let Some(&first) = seen.get(&(name.symbol, name.mark)) {
                errors.push(
                    Diagnostic::new(error(name.symbol), name.span)
                        .with_label(Role::EarlierDefinition, Site::Here(first)),
                );
            }
        }
        for name in group.as_ref() {
            seen.entry((name.symbol, name.mark)).or_insert(name.span);
        }
    }
    errors
}
