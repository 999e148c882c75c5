//! How far a loan reaches: from its borrow, along each path that stays inside its region.
//!
//! Regions here are the same at every point, as in rustc's present borrow checker. One that tells points apart would
//! replace this module alone.

use std::ops::Range;

use super::Loan;
use super::conflict::{self, kills};
use crate::flow::{Access, Flow, Then};
use crate::graph::{AccessKind, BorrowKind, Point};
use crate::points::PointSet;
use crate::regions::{Graph, Liveness};

/// The points of a region.
enum Extent<'l> {
    Everywhere,
    Union(Vec<&'l PointSet>),
}

/// The accesses that the loan forbids while it is in scope.
pub(super) fn conflicts(
    flow: &Flow<'_, '_>,
    loan: &Loan,
    graph: &Graph,
    liveness: &Liveness<'_, '_, '_>,
) -> Vec<Access> {
    let (local, mut found) = (flow.body.places.local(loan.place), Vec::new());
    let extent = if graph.is_unbounded(loan.region) {
        Extent::Everywhere
    } else {
        let outlived = graph.outlived_by(loan.region);
        flow.context.spend(outlived.len());
        Extent::Union(outlived.into_iter().flat_map(|region| liveness.points(region)).flatten().collect())
    };
    // Code that compiles seldom has such an access inside the region, and then there is nothing to walk.
    let hull = extent.hull(flow);
    let mut inside = flow.accesses_in(local, hull.start.max(flow.floor(loan.point))..hull.end);
    let is_candidate = |access: &&Access| {
        conflict::conflicts(flow, loan, access, true)
            && extent.end_of_run(access.point, access.point.next()) > access.point
    };
    let Some(last) = inside.rfind(is_candidate) else { return found };
    let mut later = flow.accesses_in(local, loan.point..last.point.next());
    let activation = later.find(|access| access.kind == AccessKind::Activate(loan.point)).map(|access| access.point);
    let is_active =
        |point| loan.kind != BorrowKind::TwoPhase || point <= loan.point || activation.is_some_and(|it| point >= it);
    flow.forward([loan.point], last.point, |points| {
        let end = extent.end_of_run(points.start, points.end);
        for access in flow.accesses_in(local, points.start..end) {
            if conflict::conflicts(flow, loan, access, is_active(access.point)) {
                found.push(*access);
            }
            if kills(flow, loan, access) {
                return Then::Stop;
            }
        }
        if end == points.end { Then::Continue } else { Then::Stop }
    });
    found
}

impl Extent<'_> {
    fn hull(&self, flow: &Flow<'_, '_>) -> Range<Point> {
        match self {
            Extent::Everywhere => Point::new(0)..flow.end(),
            Extent::Union(sets) => {
                let hulls = sets.iter().filter_map(|set| set.hull());
                hulls
                    .reduce(|all, next| all.start.min(next.start)..all.end.max(next.end))
                    .unwrap_or(flow.end()..flow.end())
            }
        }
    }

    /// The first point from `start` on that is not in it, or else `limit`.
    fn end_of_run(&self, mut start: Point, limit: Point) -> Point {
        let Extent::Union(sets) = self else { return limit };
        while start < limit
            && let Some(end) = sets.iter().find_map(|set| set.end_of_run(start))
        {
            start = end;
        }
        start.min(limit)
    }
}
