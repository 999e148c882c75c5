//! Syntax that stands for calls of traits: `?`, `.await`, `for` and format strings.

use sage_ir::code::{ExprId, FormatArgs, NodeSpan, PatId};
use sage_types::{Instance, member_named};

use super::Builder;
use crate::graph::*;

const AWAIT: &str = "await";

impl Builder<'_, '_> {
    pub(super) fn question_mark(&mut self, target: PlaceId, id: ExprId, operand: ExprId) {
        let (lang, span, ty) = (self.context.lang, self.code[id].span, self.typed.adjusted_expr(operand));
        let operand = self.operand(operand);
        let flow = self.call_method(lang.branch, ty, operand, LocalKind::Temporary, span);
        self.schedule(flow, self.temporaries());
        let (value, residual) = (self.payload(flow, "Continue"), self.payload(flow, "Break"));
        if let Some((_, Projection::Field { owner: Some(variant), .. })) = self.draft.places.step(value) {
            self.decide(Test::Variant(variant), Operand::Copy(flow), span);
        }
        let (goes_on, returns) = (self.block(), self.block());
        self.goto(goes_on);
        self.goto(returns);
        self.resume(returns);
        let output = self.draft.places.of_local(LocalId::RETURN);
        let convert = Instance::new(lang.from_residual_method, &[self.ty(output), self.ty(residual)]);
        self.assign(
            output,
            Rvalue::Call(vec![Operand::item(convert, span), Operand::Move(residual)]),
            span,
            Origin::Sugar,
        );
        self.draft.exit.into_iter().for_each(|exit| self.branch(exit));
        self.resume(goes_on);
        self.assign(target, Rvalue::Use(Operand::Move(value)), span, Origin::Other);
    }

    /// The one field of a variant.
    fn payload(&mut self, place: PlaceId, variant: &str) -> PlaceId {
        let owner = self.ty(place).definition().and_then(|def| member_named(self.context.db, def, variant));
        self.field(place, owner, 0)
    }

    pub(super) fn awaited(&mut self, target: PlaceId, id: ExprId, operand: ExprId) {
        let (lang, span, ty) = (self.context.lang, self.code[id].span, self.typed.adjusted_expr(operand));
        let future = if self.context.implements(ty, lang.future) == Some(true) {
            let future = self.local(LocalKind::Temporary, ty, self.code[operand].span);
            self.evaluate(future, operand);
            future
        } else {
            let operand = self.operand(operand);
            self.call_method(lang.into_future_method, ty, operand, LocalKind::Temporary, span)
        };
        let mut keyword: NodeSpan = span;
        keyword.range.start = span.range.end.saturating_sub(AWAIT.len() as u32);
        self.scope(span, |this| {
            this.schedule(future, this.innermost());
            let pinned = this.borrowed(BorrowKind::Mutable, future, span, Origin::Sugar);
            this.push(StatementKind::Await, keyword, Origin::Sugar);
            this.assign(target, Rvalue::Output(pinned), span, Origin::Expr(id));
        });
    }

    pub(super) fn for_loop(&mut self, target: PlaceId, id: ExprId, pattern: PatId, iterable: ExprId, body: ExprId) {
        let (lang, span, ty) = (self.context.lang, self.code[iterable].span, self.typed.adjusted_expr(iterable));
        self.temporary_scope(self.code[id].span, |this| {
            let iterable = this.operand(iterable);
            let iterator = this.call_method(lang.into_iter, ty, iterable, LocalKind::Temporary, span);
            this.schedule(iterator, this.innermost());
            this.looping(target, id, |this, end| {
                this.scope(this.code[body].span, |this| {
                    let borrowed = this.borrowed(BorrowKind::Mutable, iterator, span, Origin::Sugar);
                    let next = this.call_method(lang.next, this.ty(iterator), borrowed, LocalKind::Temporary, span);
                    this.schedule(next, this.innermost());
                    this.condition_jump(end);
                    let item = this.payload(next, "Some");
                    this.bind_irrefutable(pattern, item, span);
                    this.discard(body, this.code[body].span);
                });
            });
        });
        self.unit(target, self.code[id].span);
    }

    pub(super) fn format_arguments(&mut self, format: &FormatArgs) -> Rvalue {
        let references = format.arguments.iter().map(|&argument| {
            let (node, span) = (self.adjusted(argument), self.code[argument].span);
            let value = self.borrow(node, false);
            Operand::Move(self.computed(self.type_of(node).reference(false), value, span, Origin::Other))
        });
        Rvalue::Aggregate(Aggregate::Format, references.collect())
    }
}
