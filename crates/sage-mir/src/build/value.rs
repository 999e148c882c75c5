//! The match over all expressions, and those that only build a value.

use sage_ir::code::{BinaryOperator, BlockKind, ExprId, ExprKind, FieldInit, NodeSpan, PathId, Record, TypeId};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info, is_coordinate};
use sage_types::{AdjustmentKind, Flags, Head, Instance, Target, Ty, Variance, fields, generics};

use super::Builder;
use super::place::Adjusted;
use crate::context::{PART_LIMIT, is_same_type};
use crate::graph::*;

impl Builder<'_, '_> {
    /// Puts the value of an expression into `target`, which holds none yet.
    pub(super) fn evaluate(&mut self, target: PlaceId, expr: ExprId) {
        self.evaluate_adjusted(target, self.adjusted(expr));
    }

    pub(super) fn operand(&mut self, expr: ExprId) -> Operand {
        self.operand_of(self.adjusted(expr))
    }

    pub(super) fn operand_of(&mut self, node: Adjusted) -> Operand {
        let (ty, span) = (self.type_of(node), self.code[node.expr].span);
        match self.code[node.expr].kind {
            ExprKind::Literal(_) if node.count == 0 => Operand::Literal(Immediate::Expr(node.expr)),
            ExprKind::Path(path)
                if let (0, Head::Function(_), Some(_)) = (node.count, ty.head(), self.typed.path(path)) =>
            {
                self.item(node.expr, path, ty, span)
            }
            _ => {
                let place = self.local(LocalKind::Operand, ty, span);
                self.evaluate_adjusted(place, node);
                Operand::Move(place)
            }
        }
    }

    pub(super) fn operands(&mut self, exprs: impl IntoIterator<Item = ExprId>) -> Vec<Operand> {
        exprs.into_iter().map(|expr| self.operand(expr)).collect()
    }

    pub(super) fn evaluate_adjusted(&mut self, target: PlaceId, node: Adjusted) {
        let (span, origin) = (self.span_of(node), Origin::Expr(node.expr));
        let was_only_read = std::mem::take(&mut self.is_only_read);
        let is_wrapper =
            node.count == 0 && matches!(self.code[node.expr].kind, ExprKind::Paren(_) | ExprKind::Macro { .. });
        if !is_wrapper && let Some(place) = self.existing_place(node) {
            self.assign(target, Rvalue::Use(self.consume(place, span)), span, origin);
        } else if let Some((adjustment, before)) = self.last_adjustment(node) {
            let value = match adjustment.kind {
                AdjustmentKind::Borrow { mutable } => self.borrow(before, mutable),
                AdjustmentKind::Pointer => {
                    let pointer = self.place_of(before);
                    self.address_behind(pointer, adjustment.ty)
                }
                AdjustmentKind::FunctionPointer => Rvalue::Reify(self.operand_of(before)),
                _ => Rvalue::Unsize(self.operand_of(before)),
            };
            self.assign(target, value, span, origin);
        } else {
            self.evaluate_written(target, node.expr);
        }
        self.is_only_read = was_only_read;
        if self.type_of(node) == Ty::NEVER {
            self.diverge();
        }
    }

    fn evaluate_written(&mut self, target: PlaceId, id: ExprId) {
        let (code, ty, span) = (self.code, self.typed.expr(id), self.code[id].span);
        let value = match &code[id].kind {
            ExprKind::Literal(_) | ExprKind::OffsetOf { .. } => Rvalue::Use(Operand::Literal(Immediate::Expr(id))),
            ExprKind::Macro { call, .. }
                if self.is_executable && is_coordinate(self.context.db, self.context.resolved, *call) =>
            {
                Rvalue::Use(Operand::Literal(Immediate::Expr(id)))
            }
            ExprKind::Path(path) => Rvalue::Use(self.item(id, *path, ty, span)),
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => {
                return self.evaluate(target, *inner);
            }
            ExprKind::Tuple(parts) => Rvalue::Aggregate(Aggregate::Tuple, self.operands(parts.iter().copied())),
            ExprKind::Array(parts) => Rvalue::Aggregate(Aggregate::Array, self.operands(parts.iter().copied())),
            ExprKind::Repeat { element, .. } => Rvalue::Aggregate(Aggregate::Array, self.operands([*element])),
            ExprKind::Range { start, end, .. } => {
                Rvalue::Aggregate(Aggregate::Range, self.operands(start.iter().chain(end).copied()))
            }
            ExprKind::Record(record) => self.record(record, span),
            ExprKind::Reference { operand, mutable, raw: false } => self.borrow(self.adjusted(*operand), *mutable),
            ExprKind::Reference { operand, mutable, raw: true } => {
                Rvalue::Address { mutable: *mutable, place: self.place(*operand) }
            }
            ExprKind::Cast { operand, ty } => self.cast(id, *operand, *ty),
            ExprKind::Call { callee, arguments } => return self.call(target, id, *callee, arguments),
            ExprKind::MethodCall(call) => return self.method_call(target, id, call),
            ExprKind::Binary { operator: BinaryOperator::And | BinaryOperator::Or, .. } | ExprKind::Let { .. } => {
                return self.lazy_boolean(target, id);
            }
            ExprKind::Binary { operator, left, right, .. } => self.binary(id, *operator, *left, *right),
            ExprKind::Unary { operator, operand } => self.unary(id, *operator, *operand),
            ExprKind::Assign { operator: None, target, value, .. } => self.assignment(id, *target, *value),
            ExprKind::Assign { operator: Some(operator), target, value, .. } => {
                self.compound_assignment(id, *operator, *target, *value)
            }
            ExprKind::FormatArgs(format) => self.format_arguments(format),
            ExprKind::Closure(closure) => self.closure(id, closure),
            ExprKind::Block(block) if block.kind == BlockKind::Async => self.async_block(id, block),
            ExprKind::Block(block) => return self.plain_block(target, id, block),
            ExprKind::Try(operand) => return self.question_mark(target, id, *operand),
            ExprKind::Await(operand) => return self.awaited(target, id, *operand),
            ExprKind::If { condition, then, otherwise } => {
                return self.conditional(target, id, *condition, *then, *otherwise);
            }
            ExprKind::Match { scrutinee, arms } => return self.matched(target, *scrutinee, arms),
            ExprKind::Loop { body, .. } => return self.repeated(target, id, None, *body),
            ExprKind::While { condition, body, .. } => return self.repeated(target, id, Some(*condition), *body),
            ExprKind::For { pattern, iterable, body, .. } => {
                return self.for_loop(target, id, *pattern, *iterable, *body);
            }
            ExprKind::Break { value, .. } => return self.leave(id, *value),
            ExprKind::Continue { .. } => return self.next_iteration(id),
            ExprKind::Return(value) => return self.return_with(id, *value),
            ExprKind::Assembly(assembly) => self.assembly(assembly, span),
            _ => {
                self.context.note_doubt(span);
                Rvalue::Use(Operand::UNKNOWN)
            }
        };
        self.assign(target, value, span, Origin::Expr(id));
    }

    /// For an expression whose value is `()`.
    pub(super) fn unit(&mut self, target: PlaceId, span: NodeSpan) {
        if self.draft.locals[self.draft.places.local(target).index()].kind != LocalKind::Operand {
            self.assign(target, Rvalue::Use(Operand::UNIT), span, Origin::Other);
        }
    }

    /// The value of a path that is no place.
    fn item(&mut self, id: ExprId, path: PathId, ty: Ty, span: NodeSpan) -> Operand {
        let Some(def) = self.typed.path(path) else { return Operand::Literal(Immediate::Expr(id)) };
        let name = self.code[path].segments.last().map(|segment| segment.name.span);
        let instance = match (def_info(self.context.db, def).kind, name.and_then(|name| self.typed.target(name))) {
            (DefKind::Const, Some(Target::Item(instance))) => instance,
            (DefKind::Const, _) if generics(self.context.db, def).count() == 0 => Instance::new(def, &[]),
            (DefKind::Const, _) => return Operand::UNKNOWN,
            _ => Instance::new(def, ty.arguments()),
        };
        Operand::Item(Box::new(ItemValue {
            instance,
            annotation: self.annotations.as_mut().and_then(|it| it.path(path, def)),
            span,
        }))
    }

    pub(super) fn borrow(&mut self, node: Adjusted, mutable: bool) -> Rvalue {
        self.promote(node, mutable);
        Rvalue::Borrow(if mutable { BorrowKind::Mutable } else { BorrowKind::Shared }, self.place_of(node))
    }

    /// From a reference or a raw pointer, to the raw pointer `ty`.
    pub(super) fn address_behind(&mut self, pointer: PlaceId, ty: Ty) -> Rvalue {
        let is_reference = self.ty(pointer).is_reference();
        let mutable = is_reference && ty.head() == Head::Pointer { mutable: true };
        Rvalue::Address { mutable, place: self.draft.places.deref(pointer) }
    }

    fn cast(&mut self, id: ExprId, operand: ExprId, written: TypeId) -> Rvalue {
        let (source, ty, span) = (self.typed.adjusted_expr(operand), self.typed.expr(id), self.code[id].span);
        let value = match source.head() {
            // The discriminant of a later variant may need this one's, before the enum has a layout.
            Head::Adt(_)
                if self.is_executable
                    && ty.is_integer()
                    && let Some(variant) = self.named_variant(operand) =>
            {
                Rvalue::Compute(Operation::Discriminant(variant), Vec::new())
            }
            // It may change any lifetime but that of a `dyn`.
            Head::Pointer { .. } if !self.ends_in_dyn(source.first()) => {
                Rvalue::Compute(Operation::Cast, self.operands([operand]))
            }
            _ if is_same_type(source, ty) => Rvalue::Use(self.operand(operand)),
            Head::Reference { .. } => {
                let (reference, mutable) = (self.place(operand), ty.head() == Head::Pointer { mutable: true });
                let address = self.address_behind(reference, ty);
                let pointer = Ty::new(Head::Pointer { mutable }, source.arguments());
                Rvalue::Compute(
                    Operation::Cast,
                    vec![Operand::Move(self.computed(pointer, address, span, Origin::Other))],
                )
            }
            _ => Rvalue::Compute(Operation::Cast, self.operands([operand])),
        };
        let Some(annotation) = self.annotations.as_mut().and_then(|it| it.ty(written)) else { return value };
        let place = self.computed(ty, value, span, Origin::Other);
        self.ascribe(place, Variance::Invariant, Ascription::Written(annotation), self.code[written].span);
        Rvalue::Use(Operand::Move(place))
    }

    fn named_variant(&self, id: ExprId) -> Option<DefId> {
        let ExprKind::Path(path) = self.code[self.code.unwrapped(id)].kind else { return None };
        self.typed.path(path).filter(|&def| matches!(def_info(self.context.db, def).kind, DefKind::Variant(_)))
    }

    /// Whether it is a `dyn`, or a struct whose last field is.
    fn ends_in_dyn(&self, ty: Ty) -> bool {
        let last_field = |&ty: &Ty| {
            let Head::Adt(def) = ty.head() else { return None };
            Some(self.context.field_type(ty, def, fields(self.context.db, def).list.len().checked_sub(1)?))
        };
        ty.has(Flags::UNSIZED)
            && std::iter::successors(Some(ty), last_field).take(PART_LIMIT).any(|ty| ty.head() == Head::Dyn)
    }

    pub(super) fn ascribe(&mut self, place: PlaceId, variance: Variance, ascription: Ascription, span: NodeSpan) {
        self.push(StatementKind::Ascribe(place, variance, Box::new(ascription)), span, Origin::Other);
    }

    fn record(&mut self, record: &Record, span: NodeSpan) -> Rvalue {
        let Some(owner) = self.typed.path(record.path) else { return Rvalue::Use(Operand::UNKNOWN) };
        let declared = fields(self.context.db, owner);
        let position = |field: &FieldInit| declared.position(field.name.symbol).unwrap_or_default() as u32;
        let mut indices: Vec<u32> = record.fields.iter().map(position).collect();
        let mut operands = self.operands(record.fields.iter().map(|field| field.value));
        if let Some(base) = record.base {
            let (base, mut is_given) = (self.place(base), vec![false; declared.list.len()]);
            indices.iter().for_each(|&index| is_given[index as usize] = true);
            for index in (0..is_given.len()).filter(|&index| !is_given[index]) {
                let field = self.field(base, Some(owner), index);
                operands.push(self.consume(field, span));
                indices.push(index as u32);
            }
        }
        let annotation = self.annotations.as_mut().and_then(|it| it.path(record.path, owner)).map(Box::new);
        Rvalue::Aggregate(Aggregate::Record { owner, fields: indices, annotation }, operands)
    }
}
