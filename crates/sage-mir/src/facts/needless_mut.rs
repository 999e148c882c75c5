//! Variables that are `mut` and never changed.

use sage_types::Head;

use super::Tracked;
use crate::flow::{Access, Flow, Then};
use crate::graph::*;

/// One that never gets a value is passed over: the code that would change it may not be written yet.
pub(super) fn is_needless(tracked: Tracked<'_, '_>, writes_through_pointer: impl Fn() -> bool) -> bool {
    let has_value = tracked.is_parameter() || tracked.accesses().iter().any(|access| tracked.is_store(access));
    // On its way to a raw pointer that is written through, rustc takes `DerefMut` or `IndexMut` if it can. Inference
    // does not, so what is a shared borrow here may be a mutable one to rustc.
    let is_lent = |access: &Access| {
        access.kind == AccessKind::Borrow(BorrowKind::Shared)
            && tracked.flow.body.at(access.point).origin == Origin::Other
    };
    has_value && !is_changed(tracked) && !(tracked.accesses().iter().any(is_lent) && writes_through_pointer())
}

pub(super) fn writes_through_pointer(flow: &Flow<'_, '_>) -> bool {
    let places = &flow.body.places;
    flow.locals().flat_map(|local| flow.accesses(local)).any(|access| {
        (access.kind == AccessKind::Assign || lends_mutably(access))
            && places.steps_back(access.place).any(|(base, _)| matches!(places.ty(base).head(), Head::Pointer { .. }))
    })
}

fn lends_mutably(access: &Access) -> bool {
    matches!(
        access.kind,
        AccessKind::Borrow(BorrowKind::Mutable | BorrowKind::TwoPhase) | AccessKind::Address { mutable: true }
    )
}

pub(super) fn is_changed(tracked: Tracked<'_, '_>) -> bool {
    let starts_empty = tracked.accesses().iter().any(|access| access.kind == AccessKind::Declare);
    let changes = |access: &Access| {
        let is_change = match access.kind {
            AccessKind::Assign => !starts_empty || access.place != tracked.place,
            _ if lends_mutably(access) => true,
            // A closure may change its own copy.
            _ => tracked.handed.get(&access.point).is_some_and(|it| it.is_changed),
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
