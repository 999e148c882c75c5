//! What a future holds while it waits.

use rustc_hash::FxHashSet;
use sage_ir::code::NodeSpan;
use sage_syntax::Symbol;
use sage_types::{Head, Ty};

use crate::flow::{Access, Flow};
use crate::graph::*;
use crate::points::PointSet;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) struct Held {
    pub ty: Ty,
    pub name: Option<Symbol>,
    pub span: NodeSpan,
    /// None for a parameter, which the future holds before it is first polled.
    pub across: Option<NodeSpan>,
}

/// The locals that have a value at an `.await`, and may be used, dropped or reached through a borrow after it. Of
/// those of one type, only the first is listed.
pub(crate) fn held(flow: &Flow<'_, '_>) -> Vec<Held> {
    let body = flow.body;
    let awaits: Vec<Point> =
        body.points().filter(|(_, it)| matches!(it.kind, StatementKind::Await)).map(|(point, _)| point).collect();
    let (mut all, mut types) = (Vec::new(), FxHashSet::default());
    for id in flow.locals() {
        let local = body.local(id);
        let is_own = matches!(
            local.kind,
            LocalKind::Variable(_) | LocalKind::Temporary | LocalKind::Operand | LocalKind::Return
        );
        if !is_own
            || matches!(local.ty.head(), Head::Primitive(_) | Head::Never)
            || local.ty == Ty::UNIT
            || types.contains(&local.ty)
        {
            continue;
        }
        let across = first_await(flow, id, &awaits).map(|point| body.at(point).span);
        if across.is_some() {
            types.insert(local.ty);
        }
        if across.is_some() || body.parameters.contains(&id) {
            all.push(Held { ty: local.ty, name: local.name, span: local.span, across });
        }
    }
    all
}

fn first_await(flow: &Flow<'_, '_>, local: LocalId, awaits: &[Point]) -> Option<Point> {
    let body = flow.body;
    let is_borrow = |access: &&Access| {
        matches!(access.kind, AccessKind::Borrow(_) | AccessKind::Address { .. })
            && access.kind != AccessKind::Borrow(BorrowKind::Fake)
            && body.places.steps_back(access.place).all(|(_, step)| step != Projection::Deref)
    };
    let borrowed = flow.accesses(local).iter().find(is_borrow).map(|access| access.point);
    let is_borrowed = |point: Point| borrowed.is_some_and(|borrowed| borrowed < point);
    let is_dropped = || body.local(local).kind != LocalKind::Operand && flow.context.needs_drop(body.local(local).ty);
    let live = flow.live(local, |access| !flow.replaces(access));
    let first_in = |points: &PointSet, is_wanted: &dyn Fn(Point) -> bool| {
        let hull = points.hull()?;
        let later = awaits[awaits.partition_point(|&point| point < hull.start)..].iter().copied();
        later.take_while(|&point| point < hull.end).find(|&point| points.contains(point) && is_wanted(point))
    };
    first_in(&live, &|_| true).or_else(|| {
        let is_dropped = is_dropped();
        let initialised =
            (is_dropped || borrowed.is_some()).then(|| flow.initialised(local, |moved| is_borrowed(moved.point)))?;
        first_in(&initialised, &|point| is_dropped || is_borrowed(point))
    })
}
