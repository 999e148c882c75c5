//! Calls, and the operators that may stand for one.

use sage_ir::code::{BinaryOperator, ExprId, ExprKind, MethodCall, NodeSpan, UnaryOperator};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, def_info, is_visible, members};
use sage_types::{AdjustmentKind, ClosureKind, Head, Instance, Target, Ty, fields, signature};

use super::Builder;
use crate::graph::*;

/// Real types that have no value say so within a level or two.
const EMPTINESS_DEPTH: u32 = 3;

impl Builder<'_, '_> {
    pub(super) fn call(&mut self, target: PlaceId, id: ExprId, callee: ExprId, arguments: &[ExprId]) {
        let span = self.code[id].span;
        if let ExprKind::Path(path) = self.code[callee].kind
            && let Some(owner) = self.typed.path(path).filter(|_| self.is_constructor(callee))
        {
            let (fields, annotation) = (
                (0..arguments.len() as u32).collect(),
                self.annotations.as_mut().and_then(|it| it.path(path, owner)).map(Box::new),
            );
            let operands = arguments.iter().map(|&argument| self.argument(argument)).collect();
            let value = Rvalue::Aggregate(Aggregate::Record { owner, fields, annotation }, operands);
            return self.assign(target, value, span, Origin::Expr(id));
        }
        let mut operands = match (self.typed.callee(id), self.typed.adjusted_expr(callee).head()) {
            (Some(method), _) => {
                let trait_ = def_info(self.context.db, method.def).parent;
                let kind = trait_.and_then(|trait_| ClosureKind::of_trait(self.context.lang, trait_));
                vec![Operand::item(method, span), self.called(callee, kind)]
            }
            (None, Head::Closure(closure)) => {
                vec![self.called(callee, self.context.closure(closure).map(|it| it.kind))]
            }
            (None, _) => vec![self.operand(callee)],
        };
        let arguments = arguments.iter().map(|&argument| self.argument(argument));
        let arguments: Vec<Operand> = arguments.collect();
        match self.typed.callee(id) {
            Some(method) => {
                let (ty, tuple) = (method.arguments()[1], Rvalue::Aggregate(Aggregate::Tuple, arguments));
                operands.push(Operand::Move(self.computed(ty, tuple, span, Origin::Other)));
            }
            None => operands.extend(arguments),
        }
        self.finish_call(target, id, operands);
    }

    pub(super) fn method_call(&mut self, target: PlaceId, id: ExprId, call: &MethodCall) {
        let Some(Target::Item(instance)) = self.typed.target(call.name.span) else {
            return self.context.note_doubt(call.name.span);
        };
        let method = ItemValue {
            instance,
            annotation: self.annotations.as_mut().and_then(|it| it.method(call, instance.def)),
            span: call.name.span,
        };
        let mut operands = vec![Operand::Item(Box::new(method))];
        operands.extend([call.receiver].iter().chain(&call.arguments).map(|&argument| self.argument(argument)));
        self.finish_call(target, id, operands);
    }

    fn finish_call(&mut self, target: PlaceId, id: ExprId, operands: Vec<Operand>) {
        self.assign(target, Rvalue::Call(operands), self.code[id].span, Origin::Expr(id));
        if self.is_empty(self.typed.expr(id)) {
            self.diverge();
            if self.typed.expr(id) != Ty::NEVER {
                self.draft.empty_calls.push((self.code[id].span, self.draft.current));
            }
        }
    }

    /// A callee as its kind of call takes it.
    fn called(&mut self, callee: ExprId, kind: Option<ClosureKind>) -> Operand {
        let kind = match kind {
            Some(ClosureKind::FnOnce) => return self.operand(callee),
            Some(ClosureKind::FnMut) => BorrowKind::Mutable,
            Some(ClosureKind::Fn) | None => BorrowKind::Shared,
        };
        self.is_only_read = kind == BorrowKind::Shared;
        let place = self.place(callee);
        self.is_only_read = false;
        self.borrowed(kind, place, self.code[callee].span, Origin::Other)
    }

    /// A `&mut` that is taken for an argument without being written becomes exclusive only at the call.
    fn argument(&mut self, expr: ExprId) -> Operand {
        match self.last_adjustment(self.adjusted(expr)) {
            Some((adjustment, before)) if adjustment.kind == (AdjustmentKind::Borrow { mutable: true }) => {
                self.promote(before, true);
                let place = self.place_of(before);
                self.borrowed(BorrowKind::TwoPhase, place, self.code[expr].span, Origin::Expr(expr))
            }
            _ => self.operand(expr),
        }
    }

    /// Calls a method that syntax stands for, and gives a new local of this kind that holds the result.
    pub(super) fn call_method(
        &mut self,
        method: DefId,
        ty: Ty,
        argument: Operand,
        kind: LocalKind,
        span: NodeSpan,
    ) -> PlaceId {
        let output = self.context.normalise(signature(self.context.db, method).output.substitute(&[ty]));
        let result = self.local(kind, output, span);
        let operands = vec![Operand::item(Instance::new(method, &[ty]), span), argument];
        self.assign(result, Rvalue::Call(operands), span, Origin::Sugar);
        result
    }

    pub(super) fn unary(&mut self, id: ExprId, operator: UnaryOperator, operand: ExprId) -> Rvalue {
        // `-128` is an `i8`, though `128` is not.
        let is_literal = operator == UnaryOperator::Negate
            && matches!(self.code[self.code.unwrapped(operand)].kind, ExprKind::Literal(_));
        match self.overloaded(id, [operand]) {
            None if is_literal && self.is_executable => Rvalue::Use(Operand::Literal(Immediate::Expr(id))),
            Some(method) => Rvalue::Call(vec![method, self.operand(operand)]),
            None => Rvalue::Compute(Operation::Unary(operator), self.operands([operand])),
        }
    }

    pub(super) fn binary(&mut self, id: ExprId, operator: BinaryOperator, left: ExprId, right: ExprId) -> Rvalue {
        use BinaryOperator::*;
        let Some(method) = self.overloaded(id, [left, right]) else {
            return Rvalue::Compute(Operation::Binary(operator), self.operands([left, right]));
        };
        let mut operands = vec![method];
        for side in [left, right] {
            operands.push(if matches!(operator, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual) {
                let (node, span) = (self.adjusted(side), self.code[side].span);
                let value = self.borrow(node, false);
                Operand::Move(self.computed(self.type_of(node).reference(false), value, span, Origin::Other))
            } else {
                self.operand(side)
            });
        }
        Rvalue::Call(operands)
    }

    /// The method of an operator, unless its operands have turned out to be scalars.
    pub(super) fn overloaded<const COUNT: usize>(&self, id: ExprId, operands: [ExprId; COUNT]) -> Option<Operand> {
        let is_scalar = |&expr: &ExprId| match self.typed.adjusted_expr(expr).head() {
            Head::Primitive(primitive) => primitive != sage_resolve::Primitive::Str,
            head => matches!(head, Head::Pointer { .. } | Head::FunctionPointer(_)),
        };
        let method = self.typed.callee(id).filter(|_| !operands.iter().all(is_scalar))?;
        Some(Operand::item(method, self.code[id].span))
    }

    /// Whether the code here can see that a type has no value, so that a call which gives one does not return.
    pub(super) fn is_empty(&self, ty: Ty) -> bool {
        self.is_empty_type(ty, EMPTINESS_DEPTH)
    }

    fn is_empty_type(&self, ty: Ty, depth: u32) -> bool {
        let db = self.context.db;
        let has_empty_field = |owner| {
            let visible =
                fields(db, owner).list.iter().filter(|it| is_visible(db, it.visibility, self.context.resolved.scope));
            visible.map(|field| field.ty.substitute(ty.arguments())).any(|field| self.is_empty_type(field, depth - 1))
        };
        match ty.head() {
            Head::Never => true,
            _ if depth == 0 => false,
            Head::Tuple => ty.arguments().iter().any(|&part| self.is_empty_type(part, depth - 1)),
            Head::Adt(def) if *may_be_empty(db, def) => match def_info(db, def) {
                info if info.flags.contains(DefFlags::NON_EXHAUSTIVE) && def.krate != self.context.def.krate => false,
                info if info.kind == DefKind::Enum => {
                    members(db, def).list.iter().all(|variant| has_empty_field(variant.def))
                }
                info => info.kind != DefKind::Union && has_empty_field(def),
            },
            _ => false,
        }
    }
}

sage_resolve::fact! {
    about("whether {} has a value", def);
    on_cycle = false;
    /// For some arguments. It keeps a caller from depending on the fields of all that it is given.
    fn may_be_empty(db, def) -> bool {
        let is_doubtful = |ty: Ty| match ty.head() {
            Head::Adt(inner) => *self::may_be_empty(db, inner),
            Head::Tuple => ty != Ty::UNIT,
            head => matches!(head, Head::Never | Head::Parameter { .. }),
        };
        let has_such_field = |owner| fields(db, owner).list.iter().any(|field| is_doubtful(field.ty));
        match def_info(db, def).kind {
            DefKind::Enum => members(db, def).list.iter().all(|variant| has_such_field(variant.def)),
            _ => has_such_field(def),
        }
    }
}
