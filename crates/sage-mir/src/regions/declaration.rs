//! The lifetimes in an item's declaration must be well formed too: `&'static T` in a field needs `T: 'static`.

use bumpalo::Bump;
use sage_ir::code::{Code, NodeSpan, Shape};
use sage_ir::diagnostic::{Diagnostic, IllFormed};
use sage_resolve::def_info;
use sage_syntax::sym;
use sage_types::{
    DeclaredKind, Flags, Head, Requirement, Selection, Ty, declaration, generics, impl_obligations, required_bounds,
    requirements, type_with_lifetimes,
};

use super::report::{RegionFindings, check_types, too_specific};
use super::{Category, Cause, Graph, Prover, RegionId, Universals};
use crate::context::Context;

pub(crate) fn check_declaration(context: &Context<'_>, errors: &mut Vec<Diagnostic>) {
    let (db, def, code) = (context.db, context.def, context.code);
    let goals = goals(context);
    let required = if let Shape::TypeAlias { .. } = code.shape { required_bounds(db, def) } else { Vec::new() };
    if goals.is_empty() && required.is_empty() {
        return;
    }
    let arena = Bump::new();
    let mut prover = Prover::new(context, &arena);
    let universals = Universals::of_item(&mut prover);
    prover.tests.clear();
    let before = errors.len();
    for (requirement, span) in goals {
        if errors[before..].iter().all(|earlier| earlier.span != span) {
            let error = fault(&mut prover, &universals, requirement, span);
            // A supertrait and the bound that it implies are one slip.
            let is_repeat = |error: &Diagnostic| {
                matches!(code.shape, Shape::Impl { .. }) && errors[before..].iter().any(|it| it.kind == error.kind)
            };
            let error = error.filter(|error| !is_repeat(error));
            errors.extend(error);
        }
    }
    let is_missing = |&predicate: &Ty| {
        fault(&mut prover, &universals, Requirement { predicate, origin: predicate }, code.head).is_some()
    };
    let bounds: Vec<String> = required.into_iter().filter(is_missing).map(|bound| context.show(bound)).collect();
    if !bounds.is_empty() {
        errors.push(Diagnostic::new(
            IllFormed::MissingRequiredBounds { name: def_info(db, def).name, bounds },
            code.head,
        ));
    }
}

/// All that the declaration needs and that lifetimes may decide.
fn goals(context: &Context<'_>) -> Vec<(Requirement, NodeSpan)> {
    let (db, def, code) = (context.db, context.def, context.code);
    let mut all = Vec::new();
    for part in declaration(db, def).into_iter().filter(|part| may_need_lifetimes(part.term)) {
        if part.kind == DeclaredKind::Input && is_receiver(code, part.span) {
            all.extend(receiver_is_self(context, part.term).map(|it| (it, part.span)));
        }
        let is_assumed = match part.kind {
            DeclaredKind::Default(_) | DeclaredKind::Header => continue,
            kind if kind.is_taken_on_trust(code) => continue,
            DeclaredKind::Input | DeclaredKind::Output | DeclaredKind::SelfType => true,
            DeclaredKind::Type | DeclaredKind::Clause { .. } | DeclaredKind::Bound => false,
        };
        let found = requirements(db, def, part.term).into_iter();
        let is_value = part.kind == DeclaredKind::Type && matches!(code.shape, Shape::TypeAlias { .. });
        let span = if is_value { code.head } else { part.span };
        all.extend(found.filter(|it| !is_assumed || it.predicate.head() != Head::Outlives).map(|it| (it, span)));
    }
    let (subject, other) = match code.shape {
        Shape::Impl { trait_path: Some(path), self_type, is_negative: false } => {
            (code[self_type].span, code[path].span)
        }
        Shape::TypeAlias { ty: Some(ty), .. } => (code[ty].span, code[ty].span),
        _ => (code.head, code.head),
    };
    if matches!(code.shape, Shape::Impl { is_negative: false, .. } | Shape::TypeAlias { .. }) {
        let mut obligations = impl_obligations(db, def);
        obligations.retain(|it| it.is_direct || it.predicate.head() == Head::Outlives);
        obligations.sort_by_key(|it| it.predicate.head() != Head::Outlives);
        for obligation in obligations {
            let predicate = obligation.predicate;
            let is_of_self = predicate.head() != Head::Outlives && predicate.subject() == *type_with_lifetimes(db, def);
            all.push((Requirement { predicate, origin: predicate }, if is_of_self { subject } else { other }));
        }
    }
    all.retain(|(it, _)| {
        may_need_lifetimes(it.predicate) && it.predicate.head() != Head::Implements(context.lang.sized)
    });
    all
}

fn is_receiver(code: &Code, span: NodeSpan) -> bool {
    let Shape::Function(function) = &code.shape else { return false };
    function.has_self && function.parameters.first().is_some_and(|first| code[first.ty].span == span)
}

/// The struct, enum or union in the type of `self` must have the lifetimes of `Self`.
fn receiver_is_self(context: &Context<'_>, receiver: Ty) -> Option<Requirement> {
    let own = *type_with_lifetimes(context.db, generics(context.db, context.def).parent?);
    let mut layers = std::iter::successors(Some(receiver), |ty| ty.arguments().first().copied());
    let written = layers.find(|ty| matches!(own.head(), Head::Adt(_)) && ty.erased() == own.erased())?;
    let predicate = Ty::new(Head::Equals, &[written, own]);
    (written != own).then_some(Requirement { predicate, origin: own })
}

fn may_need_lifetimes(term: Ty) -> bool {
    term.has(Flags::PARAMETER | Flags::FREE_REGION | Flags::BOUND_REGION) && !term.has_unknown()
}

/// Each requirement is checked alone, since what it is decides the error.
fn fault(
    prover: &mut Prover<'_, '_>,
    universals: &Universals,
    requirement: Requirement,
    span: NodeSpan,
) -> Option<Diagnostic> {
    let assumed = prover.constraints.len();
    prover.cause = Cause::new(span, Category::Predicate);
    let goal = prover.own(requirement.predicate);
    prover.prove(goal);
    if prover.constraints.len() == assumed && prover.tests.is_empty() {
        return None;
    }
    let mut graph = Graph::new(prover.region_count, prover.constraints.clone(), universals.count);
    prover.context.spend(prover.region_count);
    prover.constraints.truncate(assumed);
    let unspecific = too_specific(prover, &mut graph);
    prover.placeholders.clear();
    graph.find_unbounded();
    let mut outcome = RegionFindings::default();
    check_types(prover, universals, &graph, &mut outcome);
    let of_regions = || {
        let regions = (1..universals.count).map(RegionId::new).find_map(|longer| {
            let mut outlived = graph.outlived_by(longer).into_iter();
            Some([longer, outlived.find(|&it| graph.is_universal(it) && !universals.outlives(longer, it))?])
        })?;
        Some(Diagnostic::new(describe(prover.context, universals, requirement, regions), span))
    };
    unspecific.or_else(of_regions).or(outcome.errors.into_iter().next())
}

fn describe(
    context: &Context<'_>,
    universals: &Universals,
    Requirement { predicate, origin }: Requirement,
    regions: [RegionId; 2],
) -> IllFormed {
    let [longer, shorter] = regions.map(|region| universals.name(context, region).unwrap_or(sym::ELIDED_LIFETIME));
    let too_short = || IllFormed::TypeDoesNotOutlive { ty: context.show(predicate.first()), lifetime: shorter };
    let is_of_header = origin == predicate && matches!(context.code.shape, Shape::Impl { .. });
    match predicate.head() {
        Head::Outlives if origin.is_reference() => IllFormed::ReferenceOutlivesReferent { ty: context.show(origin) },
        Head::Outlives if predicate.arguments().is_empty() || is_of_header => {
            IllFormed::LifetimeDoesNotOutlive { longer, shorter }
        }
        Head::Outlives => too_short(),
        Head::Implements(_)
            if let Selection::Impl(found, _) = context.select(context.normalise(predicate.erased())) =>
        {
            match found.lifetime_count {
                0 if !found.header.has(Flags::FREE_REGION) => too_short(),
                0 => IllFormed::LifetimeMismatch { expected: context.show(predicate) },
                _ => IllFormed::ConflictingLifetimes { bound: context.show(predicate) },
            }
        }
        _ => IllFormed::LifetimeMismatch { expected: context.show(origin) },
    }
}
