//! Variables that are `mut` and never changed.

use sage_types::Head;

use super::Tracked;
use crate::flow::{Access, Then};
use crate::graph::*;

/// One that never gets a value is passed over: the code that would change it may not be written yet.
pub(super) fn is_needless(tracked: Tracked<'_, '_>) -> bool {
    let has_value = tracked.is_parameter() || tracked.accesses().iter().any(|access| tracked.is_store(access));
    has_value && !is_changed(tracked)
}

pub(super) fn is_changed(tracked: Tracked<'_, '_>) -> bool {
    let starts_empty = tracked.accesses().iter().any(|access| access.kind == AccessKind::Declare);
    let changes = |access: &Access| {
        let is_change = match access.kind {
            AccessKind::Assign => !starts_empty || access.place != tracked.place,
            AccessKind::Borrow(BorrowKind::Mutable | BorrowKind::TwoPhase) => true,
            AccessKind::Address { mutable } => mutable,
            AccessKind::Copy | AccessKind::Move => tracked.handed.get(&access.point).is_some_and(|it| it.is_changed),
            _ => false,
        };
        // What a `Box` holds is a part of it.
        is_change && !tracked.is_indirect(access.place, |ty| !matches!(ty.head(), Head::Adt(_)))
    };
    tracked.accesses().iter().any(changes) || starts_empty && is_assigned_twice(tracked)
}

fn is_assigned_twice(Tracked { flow, local, .. }: Tracked<'_, '_>) -> bool {
    let assignments = flow.accesses(local).iter().filter(|it| it.kind == AccessKind::Assign && flow.replaces(it));
    let mut is_repeated = false;
    flow.forward(assignments.map(|access| access.point), flow.end(), |points| {
        let next = flow.accesses_in(local, points).find(|access| flow.replaces(access));
        is_repeated |= next.is_some_and(|access| access.kind == AccessKind::Assign);
        if is_repeated || next.is_some() { Then::Stop } else { Then::Continue }
    });
    is_repeated
}
