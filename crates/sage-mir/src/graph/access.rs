//! What each statement does to which places.

use super::{BorrowKind, Inspection, Operand, Origin, PlaceId, Places, Point, Rvalue, Statement, StatementKind};

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum AccessKind {
    Copy,
    Move,
    Borrow(BorrowKind),
    /// The first use of the two-phase borrow that was made at this point.
    Activate(Point),
    Address {
        mutable: bool,
    },
    Inspect(Inspection),
    /// The first value of a binding or a temporary.
    Initialise,
    Assign,
    Declare,
    Drop,
}

impl Rvalue {
    pub fn operands(&self) -> &[Operand] {
        match self {
            Rvalue::Use(only) | Rvalue::Unsize(only) | Rvalue::Reify(only) | Rvalue::Output(only) => {
                std::slice::from_ref(only)
            }
            Rvalue::Aggregate(_, all) | Rvalue::Compute(_, all) | Rvalue::Call(all) => all,
            Rvalue::Borrow(..) | Rvalue::Address { .. } => &[],
        }
    }

    fn operands_mut(&mut self) -> &mut [Operand] {
        match self {
            Rvalue::Use(only) | Rvalue::Unsize(only) | Rvalue::Reify(only) | Rvalue::Output(only) => {
                std::slice::from_mut(only)
            }
            Rvalue::Aggregate(_, all) | Rvalue::Compute(_, all) | Rvalue::Call(all) => all,
            Rvalue::Borrow(..) | Rvalue::Address { .. } => &mut [],
        }
    }
}

impl Statement {
    /// In the order in which they happen.
    pub fn for_each_access(&self, places: &Places, mut visit: impl FnMut(PlaceId, AccessKind)) {
        match self.kind {
            StatementKind::Assign(target, ref value) => {
                for operand in value.operands() {
                    match *operand {
                        Operand::Copy(place) => visit(place, AccessKind::Copy),
                        Operand::Move(place) => visit(place, AccessKind::Move),
                        Operand::Literal(_) | Operand::Item(_) => {}
                    }
                }
                match *value {
                    Rvalue::Borrow(kind, place) => visit(place, AccessKind::Borrow(kind)),
                    Rvalue::Address { mutable, place } => visit(place, AccessKind::Address { mutable }),
                    _ => {}
                }
                visit(
                    target,
                    if self.origin == Origin::Assignment { AccessKind::Assign } else { AccessKind::Initialise },
                );
            }
            StatementKind::Inspect(place, inspection) => visit(place, AccessKind::Inspect(inspection)),
            StatementKind::Declare(local) => visit(places.of_local(local), AccessKind::Declare),
            StatementKind::Drop(local) => visit(places.of_local(local), AccessKind::Drop),
            StatementKind::Return => {
                visit(places.of_local(super::LocalId::RETURN), AccessKind::Inspect(Inspection::Mention))
            }
            StatementKind::Ascribe(..) | StatementKind::Await | StatementKind::Nothing => {}
        }
    }

    /// Replaces each place. A statement that only looks at one for which `change` has none is dropped.
    pub fn map_places(&mut self, mut change: impl FnMut(PlaceId) -> Option<PlaceId>) {
        let mut is_lost = false;
        let mut replace = |place: &mut PlaceId| match change(*place) {
            Some(new) => *place = new,
            None => is_lost = true,
        };
        match &mut self.kind {
            StatementKind::Assign(target, value) => {
                replace(target);
                if let Rvalue::Borrow(_, place) | Rvalue::Address { place, .. } = value {
                    replace(place);
                }
                for operand in value.operands_mut() {
                    if let Operand::Copy(place) | Operand::Move(place) = operand {
                        replace(place);
                    }
                }
            }
            StatementKind::Inspect(place, _) | StatementKind::Ascribe(place, ..) => replace(place),
            _ => {}
        }
        if is_lost {
            self.kind = match self.kind {
                StatementKind::Assign(target, _) => StatementKind::Assign(target, Rvalue::Use(Operand::UNKNOWN)),
                _ => StatementKind::Nothing,
            };
        }
    }
}
