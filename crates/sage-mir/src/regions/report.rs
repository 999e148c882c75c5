//! Checks the constraints against what is known of the universal regions. In a closure, what only the enclosing body
//! can tell becomes a requirement.

use sage_ir::diagnostic::{BorrowError, Diagnostic, Label, LifetimeFault, Role, Site};
use sage_resolve::{DefFlags, def_info};
use sage_syntax::Symbol;
use sage_types::{ClosureKind, Head, Region, Ty, generics};

use super::outlives::{Bounds, Component};
use super::types::{Slot, Type};
use super::universal::Holder;
use super::{Category, Cause, Graph, Prover, RegionId, Requirement, Subject, Universals};
use crate::context::Context;
use crate::flow::Flow;
use crate::graph::{BodyKind, Local};

#[derive(Default)]
pub(super) struct RegionFindings {
    pub errors: Vec<Diagnostic>,
    pub requirements: Vec<Requirement>,
}

/// A placeholder stands for every lifetime, so it can outlive no other, and only `'static` outlives it.
pub(super) fn too_specific(prover: &Prover<'_, '_>, graph: &mut Graph) -> Option<Diagnostic> {
    let is_placeholder = |region| prover.placeholders.binary_search_by_key(&region, |it| it.region).is_ok();
    for placeholder in &prover.placeholders {
        let (region, mut above) = (placeholder.region, graph.outliving(placeholder.region));
        let below = graph.outlived_by(region);
        if !prover.context.spend(above.len() + below.len()) {
            break;
        }
        // A region that was made earlier cannot be the placeholder.
        above.retain(|&other| other < region && !is_placeholder(other));
        if below.iter().any(|&other| {
            other != region && (graph.is_universal(other) || is_placeholder(other) || above.contains(&other))
        }) {
            let trait_ = placeholder.trait_.map(|trait_| def_info(prover.context.db, trait_).name);
            let error = match trait_ {
                Some(trait_) if placeholder.is_assumed => BorrowError::BoundNotGeneralEnough { trait_ },
                _ => BorrowError::NotGeneralEnough { trait_ },
            };
            return Some(Diagnostic::new(error, placeholder.cause.span));
        }
        above.into_iter().for_each(|other| graph.add(other, RegionId::STATIC, placeholder.cause));
    }
    None
}

pub(super) fn check_universals(
    flow: &Flow<'_, '_>,
    universals: &Universals,
    graph: &Graph,
    outcome: &mut RegionFindings,
) {
    let closure = if let BodyKind::Closure { id, .. } = flow.body.kind { flow.context.typed.closure(id) } else { None };
    for longer in (1..universals.count).map(RegionId::new) {
        let mut outlived = graph.outlived_by(longer);
        if !flow.context.spend(outlived.len()) {
            return;
        }
        outlived.retain(|&shorter| graph.is_universal(shorter));
        outlived.sort_unstable();
        for &shorter in outlived.iter().filter(|&&shorter| !universals.outlives(longer, shorter)) {
            let cause = graph.blame(longer, shorter);
            let below = if closure.is_some() { universals.external_below(longer) } else { Vec::new() };
            let is_enough =
                |&&external: &&RegionId| external == longer || graph.outlived_by(external).contains(&shorter);
            let Some(&external) = below.iter().find(is_enough).or(below.first()) else {
                if closure.is_some_and(|closure| closure.may_bind_more) {
                    flow.context.note_doubt(cause.span);
                } else {
                    outcome.errors.push(describe(flow, universals, graph, [longer, shorter], cause));
                }
                break;
            };
            // One way to outlive a region of the closure is enough, if that is required anyway.
            let above = universals.external_above(shorter);
            let is_implied = |it: &RegionId| {
                outlived
                    .iter()
                    .any(|&other| other != shorter && universals.is_external(other) && universals.outlives(other, *it))
            };
            if universals.is_external(shorter) || !above.iter().any(is_implied) {
                outcome.requirements.extend(above.into_iter().map(|shorter| Requirement {
                    longer: Subject::Region(external),
                    shorter,
                    cause,
                }));
            }
        }
    }
}

fn describe(
    flow: &Flow<'_, '_>,
    universals: &Universals,
    graph: &Graph,
    regions: [RegionId; 2],
    cause: Cause,
) -> Diagnostic {
    let (context, body, [longer, shorter]) = (flow.context, flow.body, regions);
    let holder = |region: RegionId| -> Option<&Local> {
        match universals.holders[region.index()]? {
            Holder::Parameter(index) => body.parameters.get(index).map(|&local| body.local(local)),
            Holder::Capture(index) => body.captures.get(index).map(|capture| body.root(capture.outer)),
        }
    };
    let escapes = !universals.is_external(longer) && universals.is_external(shorter);
    let fault = match (cause.category, body.kind) {
        (_, BodyKind::Function) if let Some(region) = unnamed_beside_named(flow, universals, regions) => {
            LifetimeFault::Unnamed { parameter: holder(region).and_then(|it| it.name).map(|name| name.to_string()) }
        }
        (Category::Return, BodyKind::Closure { kind: ClosureKind::FnMut, .. })
            if escapes && Some(longer) == universals.environment =>
        {
            LifetimeFault::EscapesFnMut
        }
        (Category::Assignment, BodyKind::Function) | (_, BodyKind::Constant) => LifetimeFault::Plain,
        (Category::Assignment | Category::Argument, kind)
            if escapes && regions.iter().any(|&it| Some(it) != universals.environment && holder(it).is_some()) =>
        {
            LifetimeFault::Escapes { from_closure: kind != BodyKind::Function }
        }
        _ => LifetimeFault::Plain,
    };
    let [longer_name, shorter_name] = regions.map(|region| {
        let held = || match holder(region).and_then(|holder| holder.name) {
            _ if Some(region) == universals.environment => "the closure's call".into(),
            Some(name) => Symbol::new(&format!("`{name}`")),
            None if holder(region).is_some() => "a parameter".into(),
            None => "the result".into(),
        };
        universals.name(context, region).unwrap_or_else(held)
    });
    let mut error =
        Diagnostic::new(BorrowError::Lifetime { longer: longer_name, shorter: shorter_name, fault }, cause.span);
    if let Some(holder) = holder(longer) {
        error = error.with_label(Role::Variable, Site::Here(holder.span));
    }
    let last = graph
        .path(longer, shorter)
        .pop()
        .filter(|last| last.span != cause.span && last.category == Category::Annotation);
    error.labels.extend(last.map(|last| Label { site: Site::Here(last.span), role: Role::Demand }));
    error
}

/// Where one of the two is a named lifetime parameter, the other if a parameter's type leaves it out.
fn unnamed_beside_named(
    flow: &Flow<'_, '_>,
    universals: &Universals,
    [longer, shorter]: [RegionId; 2],
) -> Option<RegionId> {
    let (db, def) = (flow.context.db, flow.context.def);
    let is_named = |region| universals.name(flow.context, region).is_some();
    let (named, unnamed) = if is_named(shorter) { (shorter, longer) } else { (longer, shorter) };
    let parent = generics(db, def).parent;
    let inherited = parent.map_or(0, |parent| *sage_types::lifetime_count(db, parent));
    let Holder::Parameter(index) = universals.holders[unnamed.index()]? else { return None };
    let is_of_trait_impl = parent.is_some_and(|parent| def_info(db, parent).flags.contains(DefFlags::TRAIT_IMPL));
    let is_receiver = index == 0 && def_info(db, def).flags.contains(DefFlags::HAS_SELF);
    (is_named(named)
        && named != RegionId::STATIC
        && !is_named(unnamed)
        && unnamed.index() > inherited
        && !is_receiver
        && !is_of_trait_impl)
        .then_some(unnamed)
}

pub(super) fn check_types(
    prover: &mut Prover<'_, '_>,
    universals: &Universals,
    graph: &Graph,
    outcome: &mut RegionFindings,
) {
    let is_closure = universals.external_count > 1 || universals.environment.is_some();
    for test in std::mem::take(&mut prover.tests).into_iter().filter(|test| graph.is_unbounded(test.region)) {
        let outlived = graph.universals_under(test.region);
        if !prover.context.spend(outlived.len() + 10) {
            return;
        }
        let mut outside = None;
        for region in outlived {
            if prover.is_known_to_outlive(test.ty, region, universals, graph) {
                continue;
            }
            if is_closure {
                let ty = *outside.get_or_insert_with(|| seen_from_outside(prover.context, test.ty, universals, graph));
                let requirement = |shorter| Requirement { longer: Subject::Type(ty), shorter, cause: test.cause };
                outcome.requirements.extend(universals.external_above(region).into_iter().map(requirement));
                continue;
            }
            let (ty, is_parameter) =
                (prover.context.show(test.ty.erased), matches!(test.ty.head(), Head::Parameter { .. }));
            let fault =
                BorrowError::TypeOutlives { ty, is_parameter, lifetime: universals.name(prover.context, region) };
            let error = Diagnostic::new(fault, test.cause.span);
            if !outcome.errors.contains(&error) {
                outcome.errors.push(error);
            }
            break;
        }
    }
}

/// A type of a closure, with each region as the one from outside that it equals. The others are erased.
fn seen_from_outside(context: &Context<'_>, ty: Type<'_>, universals: &Universals, graph: &Graph) -> Ty {
    if !ty.has_free || context.is_exhausted() || matches!(ty.head(), Head::Closure(_) | Head::Future(_)) {
        return ty.erased;
    }
    let external = |region| {
        let (below, above) = (graph.outlived_by(region), graph.outliving(region));
        context.spend(below.len() + above.len());
        let is_equal = |it: &RegionId| universals.is_external(*it) && (*it == RegionId::STATIC || above.contains(it));
        u16::try_from(below.into_iter().filter(is_equal).min()?.index()).ok()
    };
    let regions = ty.regions.iter().map(|&slot| match slot {
        Slot::Free(region) => external(region).map_or(Region::Erased, Region::Parameter),
        Slot::Bound(bound) => Region::Bound(bound),
        Slot::Late => Region::Erased,
    });
    let arguments: Vec<Ty> = ty.arguments.iter().map(|&it| seen_from_outside(context, it, universals, graph)).collect();
    Ty::with_regions(ty.head(), &arguments, &regions.collect::<Vec<_>>())
}

impl<'a> Prover<'a, '_> {
    /// For a parameter, an associated type or an opaque type, and a universal region.
    fn is_known_to_outlive(&mut self, ty: Type<'a>, shorter: RegionId, universals: &Universals, graph: &Graph) -> bool {
        // What a universal region is only required to outlive counts too: if it does not, that is the error.
        let outlives = |longer: RegionId| {
            let under =
                if graph.is_universal(longer) { graph.outlived_by(longer) } else { graph.universals_under(longer) };
            under.into_iter().any(|it| graph.is_universal(it) && universals.outlives(it, shorter))
        };
        if self.type_bounds.iter().any(|&(known, longer)| may_be_same(known, ty, graph) && outlives(longer)) {
            return true;
        }
        if let Head::Parameter { .. } = ty.head() {
            return false;
        }
        let mut bounds = Bounds::new();
        self.add_arguments(ty, shorter, &mut bounds);
        self.declared_bounds(ty).into_iter().any(outlives)
            || bounds.into_iter().all(|(component, _)| match component {
                Component::Region(longer) => outlives(longer),
                Component::Generic(inner) => self.is_known_to_outlive(inner, shorter, universals, graph),
            })
    }
}

/// Whether a type that a bound is about is `ty`, whose regions are known by now.
fn may_be_same(known: Type<'_>, ty: Type<'_>, graph: &Graph) -> bool {
    let is_same_region = |(known, own): (&Slot, &Slot)| match (known.free(), own.free()) {
        (Some(known), Some(own)) if graph.is_universal(known) && graph.is_unbounded(own) => {
            graph.universals_under(own).contains(&known)
        }
        _ => true,
    };
    known.head() == ty.head()
        && known.arguments.len() == ty.arguments.len()
        && known.regions.iter().zip(ty.regions).all(is_same_region)
        && known.arguments.iter().zip(ty.arguments).all(|(&known, &own)| may_be_same(known, own, graph))
}
