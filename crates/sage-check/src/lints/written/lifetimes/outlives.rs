//! Bounds such as `T: 'a` that the fields of a type imply anyway.

use sage_ir::code::{Bound, Code, FieldStyle, GenericArg, Name, NodeSpan, Shape, TypeKind};
use sage_ir::diagnostic::{Edit, Site};
use sage_resolve::{LifetimeOrLabel, Meaning};
use sage_types::{Flags, Head, Region, Ty, all_fields, generics, parameter_use, split_declared};

use crate::Subject;
use crate::lints::written::nodes::{beside, bound_span};
use crate::lints::{Finding, Lint, Reporter, family};

family! {
    enum Outlives {
        Inferred => ExplicitOutlivesRequirements {
            message("outlives requirements can be inferred")
            fix(MachineApplicable, "remove the bounds")
        }
    }
}

/// A parameter that is to outlive another.
#[derive(Copy, Clone)]
enum Longer {
    /// By its index among the types and constants.
    Type(u32),
    Lifetime(Region),
}

pub(super) fn check(subject: Subject<'_>, reporter: &Reporter<'_>) {
    let code = subject.code;
    if !matches!(code.shape, Shape::Struct(_) | Shape::Enum(_))
        || code.generics.parameters.len() < 2
        || !reporter.wants(Lint::ExplicitOutlivesRequirements)
    {
        return;
    }
    let mut spans = Vec::new();
    for (index, parameter) in code.generics.parameters.iter().enumerate() {
        match inferred(subject, longer(subject, index as u32), &parameter.bounds) {
            Inferred::All => {
                spans.push(beside(parameter.span, parameter.name.span.range.end..end_of(code, &parameter.bounds)))
            }
            Inferred::Some(parts) => spans.extend(parts),
        }
    }
    spans.extend(in_where_clause(subject));
    let Some((first, rest)) = spans.split_first() else { return };
    let finding = Finding::new(Outlives::Inferred, *first).at_node(code.head);
    let finding = finding.with_more(rest.iter().copied().map(Site::Here));
    reporter.report(finding.with_fix(spans.iter().map(|span| Edit::replace(*span, ""))));
}

fn in_where_clause(subject @ Subject { code, resolved, .. }: Subject<'_>) -> Vec<NodeSpan> {
    let (Some(clause), predicates) = (code.generics.where_clause, &code.generics.predicates) else { return Vec::new() };
    let (mut spans, mut dropped) = (Vec::new(), 0);
    for (position, predicate) in predicates.iter().enumerate() {
        let index = match &predicate.subject {
            GenericArg::Lifetime(name) => lifetime_index(subject, name),
            GenericArg::Type(ty) if let TypeKind::Path(path) = code[*ty].kind => match resolved.path(path).segments[..]
            {
                [Meaning::Generic(id)] if code[path].segments.len() == 1 => Some(id.index),
                _ => None,
            },
            _ => None,
        };
        match inferred(subject, index.and_then(|index| longer(subject, index)), &predicate.bounds) {
            Inferred::All => {
                let end = predicates.get(position + 1).map_or(clause.range.end, |next| next.span.range.start);
                spans.push(beside(clause, predicate.span.range.start..end));
                dropped += 1;
            }
            Inferred::Some(parts) => spans.extend(parts),
        }
    }
    if dropped == 0 || dropped < predicates.len() {
        return spans;
    }
    let follows_fields = matches!(&code.shape, Shape::Struct(fields) if fields.style == FieldStyle::Tuple);
    let brackets = code.generics.brackets.filter(|_| !follows_fields);
    vec![beside(clause, brackets.map_or(clause.range.start, |it| it.range.end)..clause.range.end)]
}

/// Which bounds of one list can go.
enum Inferred {
    All,
    /// Each with a `+`. There may be none.
    Some(Vec<NodeSpan>),
}

fn inferred(
    subject @ Subject { db, def, code, .. }: Subject<'_>,
    longer: Option<Longer>,
    bounds: &[Bound],
) -> Inferred {
    let is_inferred = |bound: &Bound| {
        let (Bound::Lifetime(name), Some(longer)) = (bound, longer) else { return false };
        let shorter = lifetime_index(subject, name).and_then(region);
        shorter.is_some_and(|shorter| all_fields(db, def).any(|field| requires(subject, field.ty, longer, shorter)))
    };
    let can_go: Vec<bool> = bounds.iter().map(is_inferred).collect();
    let Some(first_kept) = can_go.iter().position(|can_go| !can_go) else {
        return if bounds.is_empty() { Inferred::Some(Vec::new()) } else { Inferred::All };
    };
    let part = |position: usize| {
        let span = |position: usize| bound_span(code, &bounds[position]);
        let own = span(position)?;
        let (start, end) = if position < first_kept {
            (own.range.start, span(position + 1)?.range.start)
        } else {
            (span(position - 1)?.range.end, own.range.end)
        };
        Some(beside(own, start..end))
    };
    Inferred::Some((0..bounds.len()).filter(|position| can_go[*position]).filter_map(part).collect())
}

fn end_of(code: &Code, bounds: &[Bound]) -> u32 {
    bounds.last().and_then(|last| bound_span(code, last)).map_or(0, |span| span.range.end)
}

fn lifetime_index(subject: Subject<'_>, name: &Name) -> Option<u32> {
    match subject.resolved.lifetimes_and_labels.iter().find(|(used, _)| used == name)? {
        (_, LifetimeOrLabel::Generic(id)) => Some(id.index),
        (_, LifetimeOrLabel::Here(_)) => None,
    }
}

/// Lifetimes come first among the parameters.
fn region(index: u32) -> Option<Region> {
    Some(Region::Parameter(index.try_into().ok()?))
}

/// The parameter that is written at `index`.
fn longer(subject: Subject<'_>, index: u32) -> Option<Longer> {
    match index.checked_sub(generics(subject.db, subject.def).lifetimes) {
        Some(position) => Some(Longer::Type(position)),
        None => region(index).map(Longer::Lifetime),
    }
}

/// Whether the type of a field is well formed only if `longer` outlives `shorter`.
fn requires(subject: Subject<'_>, ty: Ty, longer: Longer, shorter: Region) -> bool {
    if !ty.has(Flags::FREE_REGION) {
        return false;
    }
    let (arguments, regions) = (ty.arguments(), split_declared(ty.head(), ty.regions()).0);
    let says_so = |predicate: Ty| match (predicate.arguments(), predicate.regions()) {
        ([ty], [region]) => *region == shorter && holds(*ty, longer),
        ([], [first, second]) => *second == shorter && matches!(longer, Longer::Lifetime(it) if it == *first),
        _ => false,
    };
    let is_required_here = match ty.head() {
        Head::Reference { .. } => says_so(Ty::with_regions(Head::Outlives, arguments, regions)),
        // A type that holds itself requires its own bounds only because they are written.
        Head::Adt(def) if def != subject.def => {
            parameter_use(subject.db, def).outlives.iter().any(|it| says_so(it.substitute_all(arguments, regions)))
        }
        _ => false,
    };
    is_required_here || arguments.iter().any(|argument| requires(subject, *argument, longer, shorter))
}

/// An associated type can outlive what its arguments do not.
fn holds(ty: Ty, longer: Longer) -> bool {
    let is_here = match longer {
        Longer::Type(position) => matches!(ty.head(), Head::Parameter { index, .. } if index == position),
        Longer::Lifetime(region) => ty.regions().contains(&region),
    };
    !ty.is_alias() && (is_here || ty.arguments().iter().any(|argument| holds(*argument, longer)))
}
