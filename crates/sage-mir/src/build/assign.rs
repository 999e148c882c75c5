//! Assignments, which may take a value apart as a pattern does.

use sage_ir::code::{BinaryOperator, ExprId, ExprKind};
use sage_types::{Adjustment, AdjustmentKind, Head, fields};

use super::Builder;
use super::place::Adjusted;
use crate::graph::*;

impl Builder<'_, '_> {
    /// This and the next give the value of the whole, which is `()`.
    pub(super) fn assignment(&mut self, id: ExprId, target: ExprId, value: ExprId) -> Rvalue {
        if self.destructures(target) {
            self.temporary_scope(self.code[id].span, |this| {
                let value_place = this.place(value);
                this.push(
                    StatementKind::Inspect(value_place, Inspection::Mention),
                    this.code[value].span,
                    Origin::Other,
                );
                let mut parts = Vec::new();
                this.take_apart(target, value_place, &mut parts);
                for (assignee, part) in parts {
                    let place = this.place_of(Adjusted { expr: assignee, count: 0 });
                    let value = this.coerced_part(assignee, part);
                    this.assign(place, value, this.code[assignee].span, Origin::Assignment);
                }
            });
        } else {
            let value = self.operand(value);
            let place = self.place(target);
            self.assign(place, Rvalue::Use(value), self.code[id].span, Origin::Assignment);
        }
        Rvalue::Use(Operand::UNIT)
    }

    pub(super) fn compound_assignment(
        &mut self,
        id: ExprId,
        operator: BinaryOperator,
        target: ExprId,
        value: ExprId,
    ) -> Rvalue {
        if let Some(method) = self.overloaded(id, [target, value]) {
            let place = self.place(target);
            let target = self.borrowed(BorrowKind::TwoPhase, place, self.code[target].span, Origin::Other);
            return Rvalue::Call(vec![method, target, self.operand(value)]);
        }
        let value = self.operand(value);
        let place = self.place(target);
        self.assign(
            place,
            Rvalue::Compute(Operation::Binary(operator), vec![Operand::Copy(place), value]),
            self.code[id].span,
            Origin::Assignment,
        );
        Rvalue::Use(Operand::UNIT)
    }

    /// The adjustments of an assignee are those of the part that goes into it.
    fn coerced_part(&mut self, assignee: ExprId, mut part: PlaceId) -> Rvalue {
        let span = self.code[assignee].span;
        for Adjustment { kind, ty } in self.typed.adjustments(assignee) {
            let value = match kind {
                AdjustmentKind::Deref => {
                    part = self.draft.places.deref(part);
                    continue;
                }
                AdjustmentKind::OverloadedDeref { mutable } => {
                    part = self.overloaded_deref(part, mutable, ty, span);
                    continue;
                }
                AdjustmentKind::Borrow { mutable: true } => Rvalue::Borrow(BorrowKind::Mutable, part),
                AdjustmentKind::Borrow { mutable: false } => Rvalue::Borrow(BorrowKind::Shared, part),
                AdjustmentKind::Pointer => self.address_behind(part, ty),
                AdjustmentKind::Unsize => Rvalue::Unsize(Operand::Move(part)),
                AdjustmentKind::FunctionPointer => Rvalue::Reify(Operand::Move(part)),
            };
            part = self.computed(ty, value, span, Origin::Other);
        }
        Rvalue::Use(Operand::Move(part))
    }

    fn destructures(&self, target: ExprId) -> bool {
        match self.code[target].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => self.destructures(inner),
            ExprKind::Underscore | ExprKind::Tuple(_) | ExprKind::Array(_) | ExprKind::Record(_) => true,
            ExprKind::Call { .. } | ExprKind::Range { .. } => true,
            ExprKind::Path(path) => self
                .typed
                .path(path)
                .is_some_and(|def| sage_resolve::def_info(self.context.db, def).kind != sage_resolve::DefKind::Static),
            _ => false,
        }
    }

    /// Takes each part out of `value`, and lists it with the place that it goes to.
    fn take_apart(&mut self, id: ExprId, value: PlaceId, parts: &mut Vec<(ExprId, PlaceId)>) {
        let (code, span) = (self.code, self.code[id].span);
        if !self.destructures(id) {
            let part = Rvalue::Use(self.consume(value, span));
            return parts.push((id, self.computed(self.ty(value), part, span, Origin::Other)));
        }
        let is_rest = |&expr: &ExprId| matches!(code[expr].kind, ExprKind::Range { .. });
        let (elements, owner) = match &code[id].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => {
                return self.take_apart(*inner, value, parts);
            }
            ExprKind::Tuple(elements) | ExprKind::Array(elements) => (elements, None),
            ExprKind::Call { callee, arguments } if let Head::Function(def) = self.typed.expr(*callee).head() => {
                (arguments, Some(def))
            }
            ExprKind::Record(record) if let Some(owner) = self.typed.path(record.path) => {
                for field in &record.fields {
                    let index = fields(self.context.db, owner).position(field.name.symbol).unwrap_or_default();
                    let part = self.field(value, Some(owner), index);
                    self.take_apart(field.value, part, parts);
                }
                return;
            }
            _ => return,
        };
        let rest = elements.iter().position(is_rest);
        for (position, &element) in elements.iter().enumerate().filter(|(position, _)| Some(*position) != rest) {
            let part = self.positional_part(value, owner, position, elements.len(), rest);
            self.take_apart(element, part, parts);
        }
    }
}
