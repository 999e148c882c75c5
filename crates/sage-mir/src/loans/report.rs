//! The error for an access that a loan forbids: where the borrow began, and why it still lasts.

use rustc_hash::FxHashSet;
use sage_ir::code::{ExprKind, NodeSpan};
use sage_ir::diagnostic::{BorrowError, Conflict, Diagnostic, LifetimeFault, Role, Site};

use super::Loan;
use crate::fixes;
use crate::flow::{Access, Flow, Then};
use crate::graph::*;
use crate::moves::with_capture;
use crate::regions::{Category, Cause, Graph, Liveness, RegionId, Universals};

pub(super) struct Reporter<'r, 'l, 'a, 'db> {
    flow: &'r Flow<'r, 'db>,
    universals: &'r Universals,
    graph: &'r Graph,
    liveness: &'r Liveness<'l, 'a, 'db>,
    /// Each place and span has one error.
    reported: FxHashSet<(PlaceId, NodeSpan)>,
    /// The points of the two-phase borrows that were wrong from the start.
    failed_reservations: FxHashSet<Point>,
}

/// Why a loan is still in scope.
#[derive(Copy, Clone)]
enum Explanation {
    Later(Role, Point),
    Outlives(RegionId, Cause),
    Unknown,
}

impl<'r, 'l, 'a, 'db> Reporter<'r, 'l, 'a, 'db> {
    pub fn new(
        flow: &'r Flow<'r, 'db>,
        universals: &'r Universals,
        graph: &'r Graph,
        liveness: &'r Liveness<'l, 'a, 'db>,
    ) -> Self {
        Reporter {
            flow,
            universals,
            graph,
            liveness,
            reported: FxHashSet::default(),
            failed_reservations: FxHashSet::default(),
        }
    }

    /// None if it has been reported.
    pub fn report(&mut self, access: Access, loan: &Loan) -> Option<Diagnostic> {
        let (body, statement) = (self.flow.body, self.flow.body.at(access.point));
        let borrow = body.at(loan.point);
        let span = if access.kind == AccessKind::Drop { borrow.span } else { statement.span };
        match access.kind {
            AccessKind::Activate(origin) if self.failed_reservations.contains(&origin) => return None,
            AccessKind::Borrow(BorrowKind::TwoPhase) => _ = self.failed_reservations.insert(access.point),
            _ => {}
        }
        if !self.reported.insert((access.place, span)) || !self.flow.context.spend(self.flow.body.statements.len()) {
            return None;
        }
        let explanation = self.explain(loan, access.point);
        let error = if access.kind == AccessKind::Drop {
            self.outlived(access, loan, explanation)
        } else {
            let conflict = conflict(access.kind, loan.kind, borrow.origin);
            let error = BorrowError::Conflict { place: body.describe(self.flow.context, access.place), conflict };
            let span = match (conflict, statement.origin) {
                (Conflict::Use, Origin::Capture { usage, .. }) => usage,
                _ => span,
            };
            let role = if loan.kind.is_mutable() { Role::MutablyBorrowed } else { Role::Borrowed };
            let error = with_capture(Diagnostic::new(error, span), statement).with_label(role, Site::Here(borrow.span));
            with_capture(error, borrow)
        };
        Some(match explanation {
            Explanation::Later(role, point) => error.with_label(role, Site::Here(body.at(point).span)),
            Explanation::Outlives(_, cause) if cause.span != error.span => {
                error.with_label(Role::Demand, Site::Here(cause.span))
            }
            _ => error,
        })
    }

    /// For a loan that is in scope where its local is dropped.
    fn outlived(&self, access: Access, loan: &Loan, explanation: Explanation) -> Diagnostic {
        let (context, body) = (self.flow.context, self.flow.body);
        let (borrow, root, place) = (body.at(loan.point), body.root(loan.place), body.describe(context, loan.place));
        let (span, closure) = match borrow.origin {
            Origin::Capture { usage, closure } => (usage, Some(closure)),
            _ => (borrow.span, None),
        };
        let dropped = |error: Diagnostic| error.with_label(Role::Dropped, Site::Here(body.at(access.point).span));
        let has_destructor = |(base, step): (PlaceId, Projection)| {
            step != Projection::Deref && context.destructor(body.places.ty(base)).is_some()
        };
        if body.places.steps_back(loan.place).any(has_destructor) {
            return dropped(Diagnostic::new(BorrowError::Conflict { place, conflict: Conflict::Destructor }, span));
        }
        let closure_escapes = match explanation {
            Explanation::Outlives(_, cause) if cause.is_from_closure => false,
            Explanation::Outlives(_, cause) => {
                matches!(cause.category, Category::Return | Category::Hidden | Category::Argument | Category::Capture)
            }
            Explanation::Later(_, point) => body.at(point).origin == Origin::Let,
            Explanation::Unknown => false,
        };
        if let Some(closure) = closure.filter(|_| closure_escapes && place.is_some()) {
            let is_async = !matches!(context.code[closure].kind, ExprKind::Closure(_));
            let error =
                with_capture(Diagnostic::new(BorrowError::ClosureOutlives { place, is_async }, borrow.span), borrow);
            return fixes::with_move(context.code, error, closure);
        }
        if let Explanation::Outlives(region, cause) = explanation {
            match cause.category {
                Category::Assignment if !cause.is_from_closure && self.universals.is_captured(region) => {
                    let longer =
                        format!("a borrow of {}", place.map_or("a temporary".to_owned(), |it| format!("`{it}`")));
                    let (shorter, fault) =
                        ("a captured variable".into(), LifetimeFault::Escapes { from_closure: true });
                    let error = BorrowError::Lifetime { longer: longer.as_str().into(), shorter, fault };
                    return Diagnostic::new(error, cause.span).with_label(Role::Borrowed, Site::Here(span));
                }
                Category::Return | Category::ImpliedReturn if !cause.is_from_closure => {
                    let place = body.describe(context, access.place).or(place);
                    let error = Diagnostic::new(
                        BorrowError::ReturnsLocal { place, is_reference: cause.span == span },
                        cause.span,
                    );
                    return if cause.span == span { error } else { error.with_label(Role::Borrowed, Site::Here(span)) };
                }
                _ => {}
            }
        }
        match place {
            Some(place) => dropped(Diagnostic::new(BorrowError::DoesNotLiveLongEnough { place }, span))
                .with_label(Role::Variable, Site::Here(root.span)),
            None => {
                let error = dropped(Diagnostic::new(BorrowError::TemporaryDropped, root.span));
                fixes::with_binding(context.code, error, root.span, loan.kind.is_mutable())
            }
        }
    }

    /// By the nearest region that the loan outlives and that is live at the point.
    fn explain(&self, loan: &Loan, point: Point) -> Explanation {
        let outlived = self.graph.outlived_by(loan.region);
        for &region in &outlived {
            if self.graph.is_universal(region) {
                let region =
                    self.universals.longest(outlived.iter().copied().filter(|&it| self.graph.is_universal(it)));
                return Explanation::Outlives(region, self.graph.blame(loan.region, region));
            }
            let [is_used, is_dropped] =
                self.liveness.points(region).map(|points| points.is_some_and(|it| it.contains(point)));
            if let Some(local) = self.liveness.owner(region).filter(|_| is_used || is_dropped) {
                return self.next_use(local, point, is_used);
            }
        }
        Explanation::Unknown
    }

    fn next_use(&self, local: LocalId, point: Point, is_used: bool) -> Explanation {
        let (flow, mut found) = (self.flow, None);
        let is_it =
            |access: &Access| if is_used { self.liveness.is_use(access) } else { self.liveness.is_drop(access) };
        let mut visit = |points| {
            let next = flow.accesses_in(local, points).find(|access| is_it(access) || flow.replaces(access));
            found = found.or(next.filter(|access| is_it(access)).map(|access| access.point));
            if next.is_some() || found.is_some() { Then::Stop } else { Then::Continue }
        };
        if visit(point..point.next()) == Then::Continue {
            flow.forward([point], flow.end(), visit);
        }
        let role = if is_used { Role::LaterUse } else { Role::LaterDrop };
        found.map_or(Explanation::Unknown, |point| Explanation::Later(role, point))
    }
}

fn conflict(access: AccessKind, loan: BorrowKind, origin: Origin) -> Conflict {
    let wanted = match access {
        _ if loan == BorrowKind::Fake && origin == Origin::Index => return Conflict::InIndex,
        _ if loan == BorrowKind::Fake => return Conflict::InGuard,
        AccessKind::Move => return Conflict::Move,
        AccessKind::Assign => return Conflict::Assign,
        AccessKind::Borrow(kind) => kind,
        AccessKind::Activate(_) | AccessKind::Address { mutable: true } => BorrowKind::Mutable,
        AccessKind::Address { .. } => BorrowKind::Shared,
        _ => return Conflict::Use,
    };
    match (wanted, loan) {
        (BorrowKind::Unique, BorrowKind::Unique) => Conflict::TwoClosures,
        (BorrowKind::Unique, _) => Conflict::ClosureAfterBorrow,
        (_, BorrowKind::Unique) => Conflict::BorrowAfterClosure,
        (BorrowKind::Shared, _) => Conflict::SharedAfterMutable,
        (_, BorrowKind::Shared) => Conflict::MutableAfterShared,
        _ => Conflict::MutableTwice,
    }
}
