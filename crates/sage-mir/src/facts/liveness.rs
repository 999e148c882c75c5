//! Variables that nothing reads, and values that are replaced or dropped unread. To drop a value is not to read it.

use sage_ir::code::{NodeSpan, PatId};
use sage_types::ClosureKind;

use super::{FlowFact, Store, Tracked};
use crate::flow::Access;
use crate::graph::*;
use crate::points::PointSet;

/// The body's first statement does nothing, so what it is given is there after it.
const START: Point = Point::new(0);

pub(super) fn of_variable(
    tracked: Tracked<'_, '_>,
    variable: PatId,
    is_read_in_guard: bool,
    found: &mut Vec<FlowFact>,
) {
    let body = tracked.flow.body;
    let is_read = is_read_in_guard || tracked.accesses().iter().any(|access| tracked.is_read(access));
    let is_assigned = tracked.assignments().next().is_some();
    if !is_read {
        let is_reached = !tracked.accesses().is_empty() || body.declared.binary_search(&tracked.local).is_ok();
        let is_for_destructor = is_assigned && tracked.assignments().all(|it| tracked.may_serve_destructor(it));
        if (is_reached || tracked.is_parameter()) && !is_for_destructor {
            found.push(FlowFact::UnreadVariable { variable, is_assigned });
        }
    }
    // Nearly all variables have one value, which is read if they are.
    if !is_assigned {
        return;
    }
    let live = tracked.live(&[]);
    if is_read && tracked.is_parameter() && !tracked.flow.is_live_after(&live, START) {
        tracked.note_unread(body.local(tracked.local).span, Store::Argument, found);
    }
    tracked.note_unread_stores(&live, is_read && !is_read_in_guard, found);
}

/// Tells whether the closure ever reads it.
pub(super) fn of_capture(tracked: Tracked<'_, '_>, capture: &Capture, found: &mut Vec<FlowFact>) -> bool {
    let is_read = tracked.accesses().iter().any(|access| tracked.is_read(access));
    let is_owned = capture.mode == CaptureMode::Value;
    let mut is_first_value_read = is_read;
    if tracked.assignments().next().is_some() {
        let mut live = tracked.live(&[]);
        is_first_value_read = tracked.flow.is_live_after(&live, START);
        let is_called_again = matches!(tracked.flow.body.kind, BodyKind::Closure { kind: ClosureKind::FnMut, .. });
        // The owner of a borrowed place may read it afterwards, and so may the next call.
        if !is_owned || is_called_again && is_first_value_read {
            live = tracked.live(&exits(tracked.flow.body));
        }
        tracked.note_unread_stores(&live, false, found);
    }
    if is_owned && !is_first_value_read {
        tracked.note_unread(capture.span, Store::Capture, found);
    }
    is_read
}

/// Where a closure or a future may be left: by returning, by waiting, or by a panic that is caught.
fn exits(body: &Body) -> Vec<Point> {
    let may_leave = |statement: &Statement| match &statement.kind {
        StatementKind::Return | StatementKind::Await => true,
        StatementKind::Assign(_, value) => matches!(value, Rvalue::Call(_) | Rvalue::Compute(..)),
        _ => false,
    };
    body.points().filter(|(_, statement)| may_leave(statement)).map(|(point, _)| point).collect()
}

impl Tracked<'_, '_> {
    fn assignments(&self) -> impl Iterator<Item = &Access> {
        self.accesses().iter().filter(|access| access.kind == AccessKind::Assign && self.is_store(access))
    }

    fn is_read(&self, access: &Access) -> bool {
        let statement = self.flow.body.at(access.point);
        match access.kind {
            AccessKind::Declare | AccessKind::Drop | AccessKind::Activate(_) | AccessKind::Initialise => false,
            AccessKind::Inspect(_) => statement.origin != Origin::Let,
            _ if access.kind == AccessKind::Assign || is_update(statement) => self.is_indirect(access.place, |_| true),
            _ => self.handed.get(&access.point).is_none_or(|treatment| treatment.is_read),
        }
    }

    /// As in rustc, a `let` whose value is a call does not end the life of the value from a loop's last round.
    fn is_overwritten(&self, access: &Access) -> bool {
        let statement = self.flow.body.at(access.point);
        access.place == self.place
            && matches!(access.kind, AccessKind::Initialise | AccessKind::Assign)
            && !is_update(statement)
            && !matches!(statement.kind, StatementKind::Assign(_, Rvalue::Call(_)))
    }

    fn live(&self, exits: &[Point]) -> PointSet {
        self.flow.live_until(self.local, exits, |access| self.is_read(access), |access| self.is_overwritten(access))
    }

    /// A field may be set for a destructor to read.
    fn may_serve_destructor(&self, store: &Access) -> bool {
        store.place != self.place && self.flow.context.needs_drop(self.flow.body.places.ty(self.place))
    }

    fn note_unread_stores(&self, live: &PointSet, with_first_value: bool, found: &mut Vec<FlowFact>) {
        let (context, body) = (self.flow.context, self.flow.body);
        for access in self.accesses().iter().filter(|access| self.is_store(access)) {
            let is_assignment = access.kind == AccessKind::Assign;
            if (is_assignment || with_first_value)
                && !self.flow.is_live_after(live, access.point)
                && !self.may_serve_destructor(access)
            {
                let replaces = is_assignment && context.needs_drop(body.places.ty(access.place));
                let store = if replaces { Store::Replacement } else { Store::Assignment };
                self.note_unread(body.at(access.point).span, store, found);
            }
        }
    }

    fn note_unread(&self, span: NodeSpan, store: Store, found: &mut Vec<FlowFact>) {
        let body = self.flow.body;
        if let Some(place) = body.describe(self.flow.context, self.place).filter(|name| !name.starts_with('_')) {
            found.push(FlowFact::UnreadValue { place, span, store });
        }
    }
}

/// A built-in `+=` or the like. Its result is needed only if something else reads it.
fn is_update(statement: &Statement) -> bool {
    statement.origin == Origin::Assignment && matches!(statement.kind, StatementKind::Assign(_, Rvalue::Compute(..)))
}
