//! Loans: where each is in scope, and the accesses that it forbids there.

mod conflict;
mod report;
mod scope;

use std::collections::BTreeMap;

use sage_ir::diagnostic::Diagnostic;

use self::report::Reporter;
use crate::flow::{Access, Flow};
use crate::graph::{AccessKind, BorrowKind, PlaceId, Point};
use crate::regions::{Graph, Liveness, RegionId, Universals};

/// A borrow of a place that the body could invalidate.
#[derive(Copy, Clone)]
pub(crate) struct Loan {
    pub point: Point,
    pub kind: BorrowKind,
    pub place: PlaceId,
    pub region: RegionId,
}

pub(crate) fn check<'db>(
    flow: &Flow<'_, 'db>,
    loans: &[Loan],
    universals: &Universals,
    graph: &Graph,
    liveness: &Liveness<'_, '_, 'db>,
    errors: &mut Vec<Diagnostic>,
) {
    // An access is blamed on the first loan that forbids it.
    let mut conflicts: BTreeMap<(Point, PlaceId), (Access, &Loan)> = BTreeMap::new();
    let mut escaping = Vec::new();
    for loan in loans.iter().take_while(|_| !flow.context.is_exhausted()) {
        let found = scope::conflicts(flow, loan, graph, liveness);
        let whole = flow.body.places.of_local(flow.body.places.local(loan.place));
        // A body that never ends may still unwind, and what a closure owns has no statement that drops it.
        let end = Access { point: Point::new(flow.end().index() - 1), place: whole, kind: AccessKind::Drop };
        if found.is_empty() && graph.is_unbounded(loan.region) && conflict::conflicts(flow, loan, &end, true) {
            escaping.push((end, loan));
        }
        for access in found {
            conflicts.entry((access.point, access.place)).or_insert((access, loan));
        }
    }
    let mut reporter = Reporter::new(flow, universals, graph, liveness);
    errors.extend(conflicts.into_values().chain(escaping).filter_map(|(access, loan)| reporter.report(access, loan)));
}
