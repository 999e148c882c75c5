//! Expressions as places. One that is a value is first put into a temporary.

use sage_ir::code::{BlockKind, ExprId, ExprKind, NodeSpan, PathId, UnaryOperator};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Meaning, def_info};
use sage_types::{Adjustment, AdjustmentKind, Head, Instance, Target, Ty};

use super::Builder;
use crate::graph::*;

/// An expression after its first `count` adjustments.
#[derive(Copy, Clone)]
pub(super) struct Adjusted {
    pub expr: ExprId,
    pub count: usize,
}

impl Builder<'_, '_> {
    pub(super) fn adjusted(&self, expr: ExprId) -> Adjusted {
        let count = self.typed.adjustments(expr).count();
        // Its branches have been coerced already, and an error is told of the one that has it.
        let is_idle_reborrow = count == 2
            && self.typed.expr(expr).head() == Head::Reference { mutable: false }
            && self
                .typed
                .adjustments(expr)
                .map(|it| it.kind)
                .eq([AdjustmentKind::Deref, AdjustmentKind::Borrow { mutable: false }])
            && self.has_branches(expr);
        Adjusted { expr, count: if is_idle_reborrow || self.lone_block == Some(expr) { 0 } else { count } }
    }

    fn has_branches(&self, expr: ExprId) -> bool {
        match self.code[expr].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => self.has_branches(inner),
            ref kind => matches!(
                kind,
                ExprKind::Block(_) | ExprKind::If { .. } | ExprKind::Match { .. } | ExprKind::Loop { .. }
            ),
        }
    }

    /// The coercion of a block is told of its tail.
    pub(super) fn span_of(&self, node: Adjusted) -> NodeSpan {
        let mut expr = node.expr;
        while let (ExprKind::Block(block), 1..) = (&self.code[expr].kind, node.count)
            && let Some(tail) = block.tail.filter(|_| block.kind != BlockKind::Async)
        {
            expr = tail;
        }
        self.code[expr].span
    }

    /// The last adjustment, and what it applies to.
    pub(super) fn last_adjustment(&self, node: Adjusted) -> Option<(Adjustment, Adjusted)> {
        let count = node.count.checked_sub(1)?;
        Some((self.typed.adjustments(node.expr).nth(count)?, Adjusted { count, ..node }))
    }

    pub(super) fn type_of(&self, node: Adjusted) -> Ty {
        self.last_adjustment(node).map_or(self.typed.expr(node.expr), |(adjustment, _)| adjustment.ty)
    }

    pub(super) fn place(&mut self, expr: ExprId) -> PlaceId {
        self.place_of(self.adjusted(expr))
    }

    pub(super) fn place_of(&mut self, node: Adjusted) -> PlaceId {
        if let Some(place) = self.existing_place(node) {
            return place;
        }
        let place = self.local(LocalKind::Temporary, self.type_of(node), self.code[node.expr].span);
        self.evaluate_adjusted(place, node);
        self.schedule(place, self.lifespan(node.expr));
        place
    }

    /// None, with nothing evaluated, if the expression is a value.
    pub(super) fn existing_place(&mut self, node: Adjusted) -> Option<PlaceId> {
        let (id, span) = (node.expr, self.code[node.expr].span);
        let Some((adjustment, before)) = self.last_adjustment(node) else { return self.written_place(id) };
        Some(match adjustment.kind {
            AdjustmentKind::Deref => {
                let pointer = self.place_of(before);
                self.draft.places.deref(pointer)
            }
            AdjustmentKind::OverloadedDeref { mutable } => {
                self.promote(before, mutable);
                let base = self.place_of(before);
                self.overloaded_deref(base, mutable, adjustment.ty, span)
            }
            AdjustmentKind::Unsize if adjustment.ty.head() == Head::Slice => {
                let array = self.place_of(before);
                self.draft.places.project(
                    array,
                    Projection::Subslice { before: 0, after: 0, length: None },
                    adjustment.ty,
                )
            }
            _ => return None,
        })
    }

    pub(super) fn overloaded_deref(&mut self, base: PlaceId, mutable: bool, ty: Ty, span: NodeSpan) -> PlaceId {
        let method = if mutable { self.context.lang.deref_mut_method } else { self.context.lang.deref_method };
        self.overloaded_place(Instance::new(method, &[self.ty(base)]), base, span, None, ty, span)
    }

    fn written_place(&mut self, id: ExprId) -> Option<PlaceId> {
        let (ty, span) = (self.typed.expr(id), self.code[id].span);
        Some(match self.code[id].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => {
                return self.existing_place(self.adjusted(inner));
            }
            ExprKind::Path(path) => return self.named_place(path, ty, span),
            ExprKind::Field { base, name } => {
                let (owner, index) = match self.typed.target(name.span) {
                    Some(Target::Field(field)) => (Some(field.owner), field.index),
                    _ => (None, name.symbol.as_str().parse().unwrap_or_default()),
                };
                let base = self.place(base);
                self.draft.places.project(base, Projection::Field { owner, index }, ty)
            }
            ExprKind::Index { base, index } => self.indexed(id, base, index),
            ExprKind::Unary { operator: UnaryOperator::Deref, operand } => {
                self.promote_for(self.typed.callee(id), operand);
                let pointer = self.place(operand);
                match self.typed.callee(id) {
                    Some(method) => self.overloaded_place(method, pointer, self.code[operand].span, None, ty, span),
                    None => self.draft.places.deref(pointer),
                }
            }
            _ => return None,
        })
    }

    fn named_place(&mut self, path: PathId, ty: Ty, span: NodeSpan) -> Option<PlaceId> {
        match *self.context.resolved.path(path).segments.last()? {
            // Those of this body were declared before they are used.
            Meaning::Local(pattern) => Some(self.variable_as(LocalKind::Outer(pattern), pattern)),
            Meaning::Def(def) => {
                let info = def_info(self.context.db, def);
                (info.kind == DefKind::Static).then(|| {
                    let place = self.local(LocalKind::Static(def), ty, span);
                    let local = &mut self.draft.locals[self.draft.places.local(place).index()];
                    (local.name, local.is_mutable) = (Some(info.name), info.flags.contains(DefFlags::MUTABLE));
                    place
                })
            }
            _ => None,
        }
    }

    fn indexed(&mut self, id: ExprId, base: ExprId, index: ExprId) -> PlaceId {
        self.promote_for(self.typed.callee(id), base);
        let (ty, span, place) = (self.typed.expr(id), self.code[id].span, self.place(base));
        let is_built_in = matches!(self.ty(place).head(), Head::Array | Head::Slice)
            && self.typed.adjusted_expr(index) == Ty::usize();
        if let Some(method) = self.typed.callee(id).filter(|_| !is_built_in) {
            return self.overloaded_place(method, place, self.code[base].span, Some(index), ty, span);
        }
        if self.is_executable {
            let index = self.operand(index);
            return self.draft.places.element(place, index, ty);
        }
        // An index must not replace a slice whose bounds have already been checked.
        let steps = self.draft.places.steps(place);
        let measured = steps.iter().rposition(|&(_, projection)| projection == Projection::Index);
        let is_slice = self.ty(place).head() == Head::Slice;
        let pointers =
            steps[..measured.filter(|_| is_slice).unwrap_or(0)].iter().filter(|it| it.1 == Projection::Deref);
        let guards: Vec<PlaceId> =
            pointers.map(|&(pointer, _)| self.fake_borrow(pointer, span, Origin::Index)).collect();
        self.operand(index);
        self.push(StatementKind::Inspect(place, Inspection::Length), span, Origin::Other);
        self.keep_alive(&guards, span);
        self.draft.places.project(place, Projection::Index, ty)
    }

    pub(super) fn fake_borrow(&mut self, place: PlaceId, span: NodeSpan, origin: Origin) -> PlaceId {
        self.computed(self.ty(place).reference(false), Rvalue::Borrow(BorrowKind::Fake, place), span, origin)
    }

    pub(super) fn keep_alive(&mut self, references: &[PlaceId], span: NodeSpan) {
        for &reference in references {
            self.push(StatementKind::Inspect(reference, Inspection::Mention), span, Origin::Other);
        }
    }

    /// `*method(&base)` or `*method(&base, index)`, which has the type `ty`.
    fn overloaded_place(
        &mut self,
        mut method: Instance,
        base: PlaceId,
        base_span: NodeSpan,
        index: Option<ExprId>,
        ty: Ty,
        span: NodeSpan,
    ) -> PlaceId {
        if self.is_only_read {
            method.def = if index.is_some() { self.context.lang.index_method } else { self.context.lang.deref_method };
        }
        let mutable = self.borrows_mutably(method);
        let kind = if mutable { BorrowKind::Mutable } else { BorrowKind::Shared };
        let mut operands = vec![Operand::item(method, span), self.borrowed(kind, base, base_span, Origin::Other)];
        operands.extend(index.map(|index| self.operand(index)));
        let pointer = self.computed(ty.reference(mutable), Rvalue::Call(operands), span, Origin::Other);
        self.draft.places.deref(pointer)
    }

    fn borrows_mutably(&self, method: Instance) -> bool {
        method.def == self.context.lang.deref_mut_method || method.def == self.context.lang.index_mut_method
    }

    /// For the operand of a `*` or an index, which is borrowed if they call a method.
    fn promote_for(&mut self, method: Option<Instance>, base: ExprId) {
        if let Some(method) = method {
            self.promote(self.adjusted(base), self.borrows_mutably(method));
        }
    }

    pub(super) fn borrowed(&mut self, kind: BorrowKind, place: PlaceId, span: NodeSpan, origin: Origin) -> Operand {
        Operand::Move(self.computed(
            self.ty(place).reference(kind.is_mutable()),
            Rvalue::Borrow(kind, place),
            span,
            origin,
        ))
    }

    /// The value in a place, copied if its type allows.
    pub(super) fn consume(&self, place: PlaceId, span: NodeSpan) -> Operand {
        if self.context.is_copy(self.ty(place), span) { Operand::Copy(place) } else { Operand::Move(place) }
    }

    /// `owner` is the type of the place, or a variant of it.
    pub(super) fn field(&mut self, base: PlaceId, owner: Option<DefId>, index: usize) -> PlaceId {
        let ty = match owner {
            Some(owner) => self.context.field_type(self.ty(base), owner, index),
            None => self.ty(base).argument(index),
        };
        self.draft.places.project(base, Projection::Field { owner, index: index as u32 }, ty)
    }
}

impl Operand {
    pub(super) fn item(instance: Instance, span: NodeSpan) -> Operand {
        Operand::Item(Box::new(ItemValue { instance, annotation: None, span }))
    }
}
