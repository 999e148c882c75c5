//! Regions: gives a body's types their lifetimes back, collects what must outlive what, and checks that against the
//! lifetimes that the item declares.

mod annotation;
mod callable;
mod constraint;
mod contract;
mod declaration;
mod liveness;
mod opaque;
mod outlives;
mod project;
mod prove;
mod relate;
mod report;
mod statement;
mod types;
mod universal;
mod unsize;

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use sage_ir::diagnostic::Diagnostic;
use sage_types::{ClosureId, Ty};

pub(crate) use self::constraint::{Category, Cause, Graph, RegionId};
pub use self::contract::{Breach, lifetime_breaches};
pub(crate) use self::declaration::check_declaration;
pub(crate) use self::liveness::Liveness;
use self::prove::Prover;
pub(crate) use self::universal::Universals;
use crate::flow::Flow;
use crate::graph::BodyKind;
use crate::loans;

/// What each closure that has been checked needs of the body around it.
pub(crate) type Requirements = FxHashMap<ClosureId, Vec<Requirement>>;

/// Its regions are the closure's own: `'static`, the item's lifetimes, then those in the closure's type, in order.
#[derive(Copy, Clone)]
pub(crate) struct Requirement {
    longer: Subject,
    shorter: RegionId,
    cause: Cause,
}

#[derive(Copy, Clone)]
enum Subject {
    Region(RegionId),
    /// Each `Region::Parameter` in it counts the closure's own regions.
    Type(Ty),
}

pub(crate) fn check(flow: &Flow<'_, '_>, requirements: &mut Requirements, errors: &mut Vec<Diagnostic>) {
    let arena = Bump::new();
    let mut prover = Prover::new(flow.context, &arena);
    let (universals, header) = Universals::of_body(&mut prover, flow.body);
    let typed = statement::relate_all(&mut prover, flow.body, header, requirements);
    if flow.context.is_exhausted() {
        return;
    }
    let mut graph = Graph::new(prover.region_count, std::mem::take(&mut prover.constraints), universals.count);
    if let Some(error) = report::too_specific(&prover, &mut graph) {
        return errors.push(error);
    }
    let hidden = opaque::choose_members(flow.context, &universals, &typed.members, &mut graph);
    graph.find_unbounded();
    let (mut outcome, before) = (report::RegionFindings::default(), errors.len());
    report::check_universals(flow, &universals, &graph, &mut outcome);
    report::check_types(&mut prover, &universals, &graph, &mut outcome);
    errors.append(&mut outcome.errors);
    let liveness = Liveness::new(flow, &mut prover, &typed.locals, &graph);
    loans::check(flow, &typed.loans, &universals, &graph, &liveness, errors);
    if errors.len() == before {
        errors.extend(hidden);
    }
    if let BodyKind::Closure { id, .. } = flow.body.kind {
        requirements.insert(id, outcome.requirements);
    }
}
