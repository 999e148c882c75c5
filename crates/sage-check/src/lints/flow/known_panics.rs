//! Arithmetic and indexing that is sure to panic.
//!
//! A build looks for it in every function. `cargo check` does so only in `const fn`s and associated constants.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{
    BinaryOperator, Block, BlockKind, ExprId, ExprKind, Literal, NodeSpan, PatId, PatKind, PathId, Shape,
    StatementKind, UnaryOperator,
};
use sage_resolve::{DefKind, Meaning, def_info};
use sage_syntax::{LiteralKind, integer_value};
use sage_types::{Head, Ty, value_of_constant};

use super::marked;
use crate::Subject;
use crate::lints::{Finding, Reporter, family, is_member};
use crate::patterns::Integers;

family! {
    enum KnownPanics {
        Overflow => ArithmeticOverflow { message("this arithmetic operation will overflow") }
        DivisionByZero => UnconditionalPanic { message("this operation will panic at runtime") label("the divisor is zero") }
        DivisionOverflow => UnconditionalPanic { message("this operation will panic at runtime") label("the quotient overflows") }
        OutOfBounds { length: i128, index: i128 } => UnconditionalPanic {
            message("this operation will panic at runtime")
            label("index out of bounds: the length is {length} but the index is {index}")
        }
    }
}

#[derive(Copy, Clone, PartialEq, Eq)]
enum Value {
    /// An integer, or a `bool` as 0 or 1.
    Known(i128),
    /// It depends on an argument or a call, so rustc does not know it either.
    AtRuntime,
    /// rustc may know it, and pass over the branches that it rules out.
    Unsure,
}

/// Each step gives none if the code after it may not be reached.
struct Walk<'a, 'db> {
    subject: Subject<'db>,
    reporter: &'a Reporter<'db>,
    variables: FxHashMap<PatId, Value>,
    /// rustc follows no variable that is borrowed anywhere.
    borrowed: FxHashSet<PatId>,
}

pub(super) fn check<'db>(subject: Subject<'db>, body: ExprId, reporter: &Reporter<'db>) {
    let Subject { db, def, code, typed, .. } = subject;
    let mut variables = FxHashMap::default();
    match &code.shape {
        Shape::Function(function) if function.is_const => {
            let is_fixed = |id: &PatId| matches!(code[*id].kind, PatKind::Ident { mutable: false, .. });
            variables.extend(
                function.parameters.iter().map(|it| it.pattern).filter(is_fixed).map(|it| (it, Value::AtRuntime)),
            );
        }
        Shape::Constant { .. } if is_member(db, def) => {}
        _ => return,
    }
    let borrowed = code.exprs.iter().filter_map(|(id, expr)| match expr.kind {
        ExprKind::Reference { operand, .. } => variable(subject, operand),
        _ => typed.adjustments(id).next().and_then(|_| variable(subject, id)),
    });
    Walk { subject, reporter, variables, borrowed: borrowed.collect() }.expr(body);
}

impl Walk<'_, '_> {
    fn expr(&mut self, outer: ExprId) -> Option<Value> {
        let Subject { code, typed, .. } = self.subject;
        let (id, span) = (code.unwrapped(outer), marked(code, outer));
        let ty = typed.expr(id);
        let value = match code[id].kind {
            ExprKind::Literal(Literal::Bool(value)) => Value::Known(value.into()),
            ExprKind::Literal(_) => literal(&code[id].kind).map_or(Value::Unsure, |value| wrapped(ty, value)),
            ExprKind::Path(path) => self.named(id, path),
            ExprKind::Cast { operand, .. } => match self.expr(operand)? {
                Value::Known(value) => wrapped(ty, value),
                other => other,
            },
            ExprKind::Unary { operator, operand } => self.unary(operator, operand, span)?,
            ExprKind::Binary {
                operator: operator @ (BinaryOperator::And | BinaryOperator::Or), left, right, ..
            } => {
                let branches = if operator == BinaryOperator::And { [Some(right), None] } else { [None, Some(right)] };
                self.branch(left, branches)?
            }
            ExprKind::Binary { operator, left, right, .. }
            | ExprKind::Assign { operator: Some(operator), target: left, value: right, .. } => {
                let operands = [self.expr(left)?, self.expr(right)?];
                self.binary(operator, typed.expr(left), operands, span)
            }
            ExprKind::Index { base, index } => self.index(base, index, span)?,
            ExprKind::If { condition, then, otherwise } => self.branch(condition, [Some(then), otherwise])?,
            ExprKind::While { condition, body, .. } => self.branch(condition, [Some(body), None])?,
            ExprKind::Match { scrutinee, ref arms } => {
                self.expr(scrutinee).filter(|value| *value == Value::AtRuntime)?;
                let reached = arms.iter().take_while(|arm| arm.guard.is_none());
                reached.fold(None, |end, arm| self.expr(arm.body).or(end)).map(|_| Value::Unsure)?
            }
            ExprKind::Block(ref block) if matches!(block.kind, BlockKind::Plain | BlockKind::Unsafe) => {
                self.block(block)?
            }
            ExprKind::Block(_) | ExprKind::Closure(_) | ExprKind::Repeat { .. } => Value::Unsure,
            ref kind => {
                let mut goes_on = true;
                kind.for_each_child(|child| goes_on = goes_on && self.expr(child).is_some());
                let is_call = matches!(kind, ExprKind::Call { .. } | ExprKind::MethodCall(_));
                goes_on.then_some(if is_call && matches!(ty.head(), Head::Primitive(_)) {
                    Value::AtRuntime
                } else {
                    Value::Unsure
                })?
            }
        };
        let is_jump = matches!(code[id].kind, ExprKind::Return(_) | ExprKind::Break { .. } | ExprKind::Continue { .. });
        (!is_jump && ty != Ty::NEVER).then_some(value)
    }

    fn block(&mut self, block: &Block) -> Option<Value> {
        for statement in &block.statements {
            match statement.kind {
                StatementKind::Let { otherwise: Some(_), .. } => return None,
                StatementKind::Let { pattern, value: Some(value), .. } => {
                    let value = self.expr(value)?;
                    if matches!(
                        self.subject.code[pattern].kind,
                        PatKind::Ident { mutable: false, by_reference: false, .. }
                    ) && !self.borrowed.contains(&pattern)
                    {
                        self.variables.insert(pattern, value);
                    }
                }
                StatementKind::Expr { expr, .. } => _ = self.expr(expr)?,
                _ => {}
            }
        }
        let value = block.tail.map_or(Some(Value::Unsure), |tail| self.expr(tail))?;
        Some(if block.label.is_some() { Value::Unsure } else { value })
    }

    fn branch(&mut self, condition: ExprId, [then, otherwise]: [Option<ExprId>; 2]) -> Option<Value> {
        let condition = self.expr(condition)?;
        let mut take = |branch: Option<ExprId>| branch.map_or(Some(Value::Unsure), |branch| self.expr(branch));
        let end = match condition {
            Value::Known(0) => take(otherwise),
            Value::Known(_) => take(then),
            Value::AtRuntime => take(then).or(take(otherwise)),
            Value::Unsure => None,
        };
        end.map(|_| Value::Unsure)
    }

    fn named(&self, id: ExprId, path: PathId) -> Value {
        let Subject { db, typed, .. } = self.subject;
        if let Some(variable) = variable(self.subject, id) {
            return self.variables.get(&variable).copied().unwrap_or(Value::Unsure);
        }
        let Some(constant) = typed.path(path).filter(|def| def_info(db, *def).kind == DefKind::Const) else {
            return Value::Unsure;
        };
        let range = range(typed.expr(id)).filter(|_| db.graph()[constant.krate].is_std());
        match (def_info(db, constant).name.as_str(), range) {
            ("MIN", Some((least, _))) => Value::Known(least),
            ("MAX", Some((_, most))) => Value::Known(most),
            // Another crate's value would have to be read from its source.
            _ if constant.krate != self.subject.def.krate => Value::Unsure,
            _ => match value_of_constant(db, constant) {
                Some(Head::Integer(value)) => wrapped(typed.expr(id), value),
                Some(Head::Bool(value)) => Value::Known(value.into()),
                _ => Value::Unsure,
            },
        }
    }

    fn unary(&mut self, operator: UnaryOperator, operand: ExprId, span: NodeSpan) -> Option<Value> {
        let Subject { code, typed, .. } = self.subject;
        let ty = typed.expr(operand);
        // `-128` is one literal.
        if let (UnaryOperator::Negate, Some(value)) = (operator, literal(&code[code.unwrapped(operand)].kind)) {
            return Some(wrapped(ty, -value));
        }
        Some(match (operator, self.expr(operand)?) {
            (UnaryOperator::Deref, _) => Value::Unsure,
            (UnaryOperator::Not, Value::Known(value)) if ty == Ty::bool() => Value::Known(1 - value),
            (UnaryOperator::Not, Value::Known(value)) => wrapped(ty, !value),
            (UnaryOperator::Negate, Value::Known(value)) => self.checked(ty, value.checked_neg(), span),
            (_, other) => other,
        })
    }

    fn binary(&self, operator: BinaryOperator, ty: Ty, operands: [Value; 2], span: NodeSpan) -> Value {
        use BinaryOperator::*;
        let bits = Integers::of(ty).filter(|_| ty.is_integer()).map(|all| i128::from(all.bits));
        let (left, right) = match (operator, operands, bits) {
            (Divide | Remainder, [_, Value::Known(0)], Some(_)) => {
                return self.panic(KnownPanics::DivisionByZero, span);
            }
            (ShiftLeft | ShiftRight, [_, Value::Known(by)], Some(bits)) if !(0..bits).contains(&by) => {
                return self.panic(KnownPanics::Overflow, span);
            }
            (_, [Value::Known(left), Value::Known(right)], _) => (left, right),
            _ => return if operands.contains(&Value::AtRuntime) { Value::AtRuntime } else { Value::Unsure },
        };
        let truth = |holds: bool| Value::Known(holds.into());
        match operator {
            Equal | NotEqual => truth((left == right) == (operator == Equal)),
            Less | GreaterOrEqual => truth((left < right) == (operator == Less)),
            Greater | LessOrEqual => truth((left > right) == (operator == Greater)),
            BitAnd | And => Value::Known(left & right),
            BitOr | Or => Value::Known(left | right),
            BitXor => Value::Known(left ^ right),
            _ if bits.is_none() => Value::Unsure,
            Add => self.checked(ty, left.checked_add(right), span),
            Subtract => self.checked(ty, left.checked_sub(right), span),
            Multiply => self.checked(ty, left.checked_mul(right), span),
            Divide | Remainder if right == -1 && range(ty).is_some_and(|(least, _)| left == least) => {
                self.panic(KnownPanics::DivisionOverflow, span)
            }
            Divide => left.checked_div(right).map_or(Value::Unsure, Value::Known),
            Remainder => left.checked_rem(right).map_or(Value::Unsure, Value::Known),
            ShiftLeft => wrapped(ty, left << right),
            ShiftRight => Value::Known(left >> right),
        }
    }

    fn index(&mut self, base: ExprId, index: ExprId, span: NodeSpan) -> Option<Value> {
        self.expr(base)?;
        let array = self.subject.typed.expr(base);
        if let (Value::Known(index), Head::Array, Head::Integer(length)) =
            (self.expr(index)?, array.head(), array.argument(1).head())
            && index >= length
        {
            self.panic(KnownPanics::OutOfBounds { length, index }, span);
        }
        Some(Value::Unsure)
    }

    /// `exact` is none if it does not fit an `i128`.
    fn checked(&self, ty: Ty, exact: Option<i128>, span: NodeSpan) -> Value {
        let Some((least, most)) = range(ty) else { return Value::Unsure };
        match exact.filter(|value| (least..=most).contains(value)) {
            Some(value) => Value::Known(value),
            None => self.panic(KnownPanics::Overflow, span),
        }
    }

    fn panic(&self, kind: KnownPanics, span: NodeSpan) -> Value {
        self.reporter.report(Finding::new(kind, span));
        Value::Unsure
    }
}

fn variable(Subject { code, resolved, .. }: Subject<'_>, id: ExprId) -> Option<PatId> {
    let ExprKind::Path(path) = code[code.unwrapped(id)].kind else { return None };
    if let Meaning::Local(variable) = resolved.path(path).segments.last()? { Some(*variable) } else { None }
}

fn literal(kind: &ExprKind) -> Option<i128> {
    let ExprKind::Literal(Literal::Token(LiteralKind::Int, text)) = kind else { return None };
    integer_value(text.as_str())?.try_into().ok()
}

/// The least and the largest value of an integer type. None for `u128`, whose values are not followed.
fn range(ty: Ty) -> Option<(i128, i128)> {
    match Integers::of(ty).filter(|_| ty.is_integer())? {
        Integers { bits, is_signed: true } => Some((i128::MIN >> (128 - bits), i128::MAX >> (128 - bits))),
        Integers { bits, .. } => (bits < 128).then(|| (0, (1 << bits) - 1)),
    }
}

/// The value as a cast to `ty` leaves it.
fn wrapped(ty: Ty, value: i128) -> Value {
    match range(ty) {
        Some((least, most)) if (least..=most).contains(&value) => Value::Known(value),
        Some((least, most)) => Value::Known((value.wrapping_sub(least) & (most - least)) + least),
        None => Value::Unsure,
    }
}
