//! Moves and initialisation: what may not be moved out of, and what may not be used after a move or before a value.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::diagnostic::{BorrowError, Diagnostic, DiagnosticKind, Holder, Label, MovedUse, Role, Site};
use sage_types::{ClosureKind, Head};
use smallvec::SmallVec;

use crate::fixes;
use crate::flow::{Access, Flow, Then};
use crate::graph::*;

/// What it costs to keep one use with one of its causes. Each of many moves in a loop is a cause for all the others.
const FAULT_STEPS: usize = 50;

/// The moves, or the declaration, that a use may follow.
type Causes = SmallVec<[Access; 2]>;

/// Gives the points at which a variable may not have been given a value.
pub(crate) fn check(flow: &Flow<'_, '_>, errors: &mut Vec<Diagnostic>) -> FxHashSet<Point> {
    let mut uninitialised = FxHashSet::default();
    for local in flow.locals() {
        let mut faults: BTreeMap<(Point, PlaceId), (Access, Causes)> = BTreeMap::new();
        for &access in flow.accesses(local) {
            let emptied = match access.kind {
                AccessKind::Move if let Some(holder) = holder(flow, access.place) => {
                    report_holder(flow, access, holder, errors);
                    continue;
                }
                AccessKind::Move | AccessKind::Declare if flow.body.local(local).kind != LocalKind::Operand => access,
                _ => continue,
            };
            for usage in uses_after(flow, local, emptied) {
                let causes = &mut faults.entry((usage.point, usage.place)).or_insert((usage, Causes::new())).1;
                if causes.last().is_none_or(|cause| cause.point != emptied.point) {
                    causes.push(emptied);
                }
            }
        }
        let mut faults: Vec<(Access, Causes)> = faults.into_values().collect();
        faults.sort_by_key(|(usage, _)| flow.reporting_order(usage.point));
        report_uses(flow, faults, &mut uninitialised, errors);
    }
    uninitialised
}

/// What keeps a value from being moved out of the place.
fn holder(flow: &Flow<'_, '_>, place: PlaceId) -> Option<Holder> {
    let (context, body) = (flow.context, flow.body);
    match (body.root(place).kind, body.kind) {
        (LocalKind::Static(_), _) => return Some(Holder::Static),
        (LocalKind::Guard(_), _) => return Some(Holder::Guard),
        (LocalKind::Capture(_), BodyKind::Closure { kind, .. }) if kind != ClosureKind::FnOnce => {
            return Some(Holder::Closure(kind.name().into()));
        }
        _ => {}
    }
    body.places.steps(place).into_iter().find_map(|(base, projection)| {
        let ty = body.places.ty(base);
        match (ty.head(), projection) {
            (Head::Reference { .. } | Head::Pointer { .. }, _)
                if matches!(ty.first().head(), Head::Array | Head::Slice) =>
            {
                Some(Holder::Sequence(context.show(ty.first())))
            }
            (Head::Reference { mutable: true }, _) => Some(Holder::MutableReference),
            (Head::Reference { .. }, _) => Some(Holder::SharedReference),
            (Head::Pointer { .. }, _) => Some(Holder::Pointer),
            (Head::Slice, _) | (_, Projection::Index) => Some(Holder::Sequence(context.show(ty))),
            (_, Projection::Field { .. }) if context.destructor(ty).is_some() => {
                Some(Holder::Destructor(context.show(ty)))
            }
            _ => None,
        }
    })
}

fn report_holder(flow: &Flow<'_, '_>, access: Access, holder: Holder, errors: &mut Vec<Diagnostic>) {
    let (context, statement, ty) = (flow.context, flow.body.at(access.point), flow.body.places.ty(access.place));
    let span = if let Origin::Binding(whole) = statement.origin { whole } else { statement.span };
    let is_same = |earlier: &&mut Diagnostic| {
        earlier.span == span && matches!(earlier.kind, DiagnosticKind::Borrow(BorrowError::MoveOutOf { .. }))
    };
    if !context.spend(errors.len()) {
        return;
    }
    // All that one pattern moves is one error.
    if let Some(earlier) = errors.iter_mut().rfind(is_same) {
        return earlier.labels.push(Label { site: Site::Here(statement.span), role: Role::Moved });
    }
    let error =
        BorrowError::MoveOutOf { place: flow.body.describe(context, access.place), ty: context.show(ty), holder };
    let mut error = fixes::without_move(context, Diagnostic::new(error, span), statement, ty);
    if span != statement.span {
        error = error.with_label(Role::Moved, Site::Here(statement.span));
    }
    errors.push(with_capture(error, statement));
}

/// The accesses that need what `emptied` leaves without a value, and may come before it has one again.
fn uses_after(flow: &Flow<'_, '_>, local: LocalId, emptied: Access) -> SmallVec<[Access; 2]> {
    let mut found = SmallVec::<[Access; 2]>::new();
    // A field gives a union its value back after a move, but cannot give it the first.
    let is_first_part = |access: &Access| {
        (emptied.kind, access.kind) == (AccessKind::Declare, AccessKind::Assign)
            && !flow.body.places.is_local(access.place)
    };
    let is_use = |access: &&Access| needs(flow, access, emptied.place) || is_first_part(access);
    // A struct update moves several fields in one statement.
    let at_once = flow.accesses_in(local, emptied.point..emptied.point.next());
    found.extend(at_once.skip_while(|access| access.place != emptied.place).skip(1).filter(is_use).copied());
    let mut later = flow.accesses_in(local, flow.floor(emptied.point)..flow.end());
    let Some(last) = later.rfind(is_use) else { return found };
    // An assignment to a part is wrong itself, but gives that part its value back.
    let mut given: Vec<PlaceId> = Vec::new();
    flow.forward([emptied.point], last.point, |points| {
        for access in flow.accesses_in(local, points) {
            if is_use(&access)
                && flow.context.spend(FAULT_STEPS + given.len())
                && !given.iter().any(|&part| flow.body.places.is_prefix(part, access.place))
            {
                found.push(*access);
                if access.kind == AccessKind::Assign {
                    given.push(access.place);
                }
            }
            if refills(flow, access, emptied.place) || access.kind == AccessKind::Move && access.place == emptied.place
            {
                return Then::Stop;
            }
        }
        Then::Continue
    });
    found
}

/// Whether the access is wrong while `empty` has no value.
fn needs(flow: &Flow<'_, '_>, access: &Access, empty: PlaceId) -> bool {
    let (context, places) = (flow.context, &flow.body.places);
    let overlap = || places.overlap(context, empty, access.place);
    match access.kind {
        AccessKind::Initialise | AccessKind::Declare | AccessKind::Drop | AccessKind::Activate(_) => false,
        AccessKind::Inspect(Inspection::Mention) | AccessKind::Borrow(BorrowKind::Fake) => false,
        AccessKind::Inspect(Inspection::Length | Inspection::Repeated) => {
            !matches!(overlap(), Overlap::Disjoint | Overlap::Inside)
        }
        AccessKind::Assign => matches!(overlap(), Overlap::Contains | Overlap::Union) && !refills(flow, access, empty),
        _ => overlap() != Overlap::Disjoint,
    }
}

fn refills(flow: &Flow<'_, '_>, access: &Access, empty: PlaceId) -> bool {
    let places = &flow.body.places;
    // To assign to a field of a union is to assign to the union.
    let union = places.step(access.place).map(|(base, _)| base).filter(|&base| flow.context.is_union(places.ty(base)));
    match access.kind {
        AccessKind::Initialise | AccessKind::Assign => places.is_prefix(union.unwrap_or(access.place), empty),
        AccessKind::Declare | AccessKind::Drop => true,
        _ => false,
    }
}

/// One error for each set of moves, and one for a variable without a value.
fn report_uses(
    flow: &Flow<'_, '_>,
    faults: Vec<(Access, Causes)>,
    uninitialised: &mut FxHashSet<Point>,
    errors: &mut Vec<Diagnostic>,
) {
    let mut reported: FxHashMap<SmallVec<[Point; 2]>, (usize, PlaceId)> = FxHashMap::default();
    for (usage, mut causes) in faults {
        causes.retain(|cause| cause.kind == AccessKind::Move);
        if causes.is_empty() {
            uninitialised.insert(usage.point);
        }
        let (key, position) = (causes.iter().map(|cause| cause.point).collect(), errors.len());
        // An assignment needs the value around its place.
        let needed =
            causes.first().filter(|_| usage.kind == AccessKind::Assign).map_or(usage.place, |cause| cause.place);
        match reported.get_mut(&key) {
            Some((_, earlier)) if causes.is_empty() || flow.body.places.is_prefix(needed, *earlier) => {}
            Some((position, earlier)) => (errors[*position], *earlier) = (after_move(flow, usage, &causes), needed),
            None => {
                errors.push(if causes.is_empty() {
                    before_value(flow, usage)
                } else {
                    after_move(flow, usage, &causes)
                });
                reported.insert(key, (position, needed));
            }
        }
    }
}

fn before_value(flow: &Flow<'_, '_>, usage: Access) -> Diagnostic {
    let (body, local) = (flow.body, flow.body.places.local(usage.place));
    let is_certain = !flow.initialised(local, |_| true).contains(usage.point);
    let variable = body.describe(flow.context, body.places.of_local(local));
    let error = Diagnostic::new(BorrowError::Uninitialised { variable, is_certain }, body.at(usage.point).span);
    with_capture(error.with_label(Role::Variable, Site::Here(body.local(local).span)), body.at(usage.point))
}

fn after_move(flow: &Flow<'_, '_>, usage: Access, moves: &[Access]) -> Diagnostic {
    let (context, body, moved) = (flow.context, flow.body, moves[0].place);
    let is_partial = body.places.overlap(context, moved, usage.place) == Overlap::Inside;
    let kind = match usage.kind {
        AccessKind::Borrow(_) => MovedUse::Borrow,
        AccessKind::Assign if !body.places.steps_back(usage.place).any(|(_, step)| step == Projection::Deref) => {
            MovedUse::PartialAssignment
        }
        _ => MovedUse::Use,
    };
    let (place, ty) = (body.describe(context, if is_partial { usage.place } else { moved }), body.places.ty(moved));
    let error = BorrowError::UseAfterMove { place, ty: context.show(ty), usage: kind, is_partial };
    let mut error = with_capture(Diagnostic::new(error, body.at(usage.point).span), body.at(usage.point));
    for moved in moves {
        let role = if moved.point < usage.point { Role::Moved } else { Role::MovedInEarlierIteration };
        error = with_capture(error.with_label(role, Site::Here(body.at(moved.point).span)), body.at(moved.point));
    }
    fixes::without_move(context, error, body.at(moves[0].point), ty)
}

/// For a statement that captures, marks the use inside the closure.
pub(crate) fn with_capture(error: Diagnostic, statement: &Statement) -> Diagnostic {
    match statement.origin {
        Origin::Capture { usage, .. } if usage != error.span => error.with_label(Role::Captured, Site::Here(usage)),
        _ => error,
    }
}
