//! Whether an access goes against a loan, and whether it ends one.

use sage_types::Head;

use super::Loan;
use crate::flow::{Access, Flow};
use crate::graph::{AccessKind, BorrowKind, Inspection, Overlap, Projection};

/// How far behind a place an access reaches.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Depth {
    /// Only its length, or only which variant it is.
    Surface,
    /// Its own bytes.
    Shallow,
    /// All that it owns, and all that a destructor can reach.
    Drop,
    Deep,
}

/// For an access to the loan's local. A two-phase borrow is not active before its first use.
pub(super) fn conflicts(flow: &Flow<'_, '_>, loan: &Loan, access: &Access, is_active: bool) -> bool {
    let is_exclusive = loan.kind.is_mutable() && is_active;
    let (forbids, depth) = match access.kind {
        AccessKind::Initialise | AccessKind::Declare | AccessKind::Inspect(Inspection::Mention) => return false,
        AccessKind::Borrow(BorrowKind::Fake) | AccessKind::Inspect(Inspection::Repeated) => return false,
        AccessKind::Copy | AccessKind::Borrow(BorrowKind::Shared) | AccessKind::Address { mutable: false } => {
            (is_exclusive, Depth::Deep)
        }
        AccessKind::Inspect(Inspection::Length) => (is_exclusive, Depth::Surface),
        AccessKind::Inspect(_) => (is_exclusive, Depth::Shallow),
        AccessKind::Borrow(BorrowKind::TwoPhase) => (loan.kind.is_mutable(), Depth::Deep),
        AccessKind::Activate(origin) => (origin != loan.point, Depth::Deep),
        AccessKind::Move => (loan.kind != BorrowKind::Fake, Depth::Deep),
        AccessKind::Borrow(_) | AccessKind::Address { .. } => (true, Depth::Deep),
        AccessKind::Assign | AccessKind::Drop => (true, Depth::Drop),
    };
    forbids
        && match flow.body.places.overlap(flow.context, access.place, loan.place) {
            Overlap::Disjoint => false,
            Overlap::Same | Overlap::Union => true,
            Overlap::Inside => loan.kind != BorrowKind::Fake,
            Overlap::Contains => reaches(flow, loan, access, depth),
        }
}

/// For a loan of something inside or behind the place that is accessed.
fn reaches(flow: &Flow<'_, '_>, loan: &Loan, access: &Access, depth: Depth) -> bool {
    let places = &flow.body.places;
    for (base, projection) in places.steps(loan.place).into_iter().skip(places.steps_back(access.place).count()) {
        let ty = places.ty(base);
        match (depth, projection) {
            (Depth::Surface, _) | (Depth::Shallow, Projection::Deref) => return false,
            (Depth::Drop, Projection::Deref) if matches!(ty.head(), Head::Reference { .. }) => return false,
            (Depth::Drop, Projection::Field { .. }) if flow.context.destructor(ty).is_some() => return true,
            _ => {}
        }
    }
    true
}

/// After an assignment, the loan's path leads somewhere else.
pub(super) fn kills(flow: &Flow<'_, '_>, loan: &Loan, access: &Access) -> bool {
    let places = &flow.body.places;
    flow.replaces(access)
        || access.kind == AccessKind::Assign
            && (places.is_prefix(access.place, loan.place) || places.is_prefix(loan.place, access.place))
            && places.steps_back(access.place).all(|(_, step)| step != Projection::Index)
}
