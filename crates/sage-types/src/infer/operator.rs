//! Unary and binary operators.

use sage_ir::code::{BinaryOperator, ExprId, NodeSpan, UnaryOperator};
use sage_ir::diagnostic::{Diagnostic, Need, TraitError, TypeText};
use sage_resolve::Primitive;

use super::values::is_unsigned;
use super::{Expected, Inferer, Reason};
use crate::item::operator_trait;
use crate::solve::Evaluation;
use crate::ty::{Flags, Head, Ty};

/// An operator and where it is written.
type Operator = (BinaryOperator, NodeSpan);

#[derive(Copy, Clone, PartialEq, Eq)]
enum Family {
    Arithmetic,
    Bitwise,
    Shift,
    Comparison,
    Lazy,
}

/// An operator's token and family, the lang item of its trait and of its assigning form, and its method.
struct Facts(&'static str, Family, &'static str, &'static str, &'static str);

fn facts(operator: BinaryOperator) -> Facts {
    use {BinaryOperator as Operator, Family::*};
    match operator {
        Operator::Add => Facts("+", Arithmetic, "add", "add_assign", "add"),
        Operator::Subtract => Facts("-", Arithmetic, "sub", "sub_assign", "sub"),
        Operator::Multiply => Facts("*", Arithmetic, "mul", "mul_assign", "mul"),
        Operator::Divide => Facts("/", Arithmetic, "div", "div_assign", "div"),
        Operator::Remainder => Facts("%", Arithmetic, "rem", "rem_assign", "rem"),
        Operator::BitAnd => Facts("&", Bitwise, "bitand", "bitand_assign", "bitand"),
        Operator::BitOr => Facts("|", Bitwise, "bitor", "bitor_assign", "bitor"),
        Operator::BitXor => Facts("^", Bitwise, "bitxor", "bitxor_assign", "bitxor"),
        Operator::ShiftLeft => Facts("<<", Shift, "shl", "shl_assign", "shl"),
        Operator::ShiftRight => Facts(">>", Shift, "shr", "shr_assign", "shr"),
        Operator::And => Facts("&&", Lazy, "", "", ""),
        Operator::Or => Facts("||", Lazy, "", "", ""),
        Operator::Equal => Facts("==", Comparison, "eq", "", "eq"),
        Operator::NotEqual => Facts("!=", Comparison, "eq", "", "ne"),
        Operator::Less => Facts("<", Comparison, "partial_ord", "", "lt"),
        Operator::LessOrEqual => Facts("<=", Comparison, "partial_ord", "", "le"),
        Operator::Greater => Facts(">", Comparison, "partial_ord", "", "gt"),
        Operator::GreaterOrEqual => Facts(">=", Comparison, "partial_ord", "", "ge"),
    }
}

/// For an operator whose trait is not implemented for these operands.
pub(super) fn unmet_operator(operator: BinaryOperator, left: TypeText, right: TypeText) -> Need {
    match facts(operator) {
        Facts(_, Family::Comparison, ..) => Need::Comparison { left, right },
        Facts(token, ..) => Need::Operator { operator: token.into(), left, right },
    }
}

impl Inferer<'_> {
    pub(super) fn unary(&mut self, id: ExprId, operator: UnaryOperator, operand: ExprId, expected: Expected) -> Ty {
        let (token, name) = match operator {
            UnaryOperator::Not => ("!", "not"),
            UnaryOperator::Negate => ("-", "neg"),
            UnaryOperator::Deref => {
                let ty = self.expr(operand, Expected::Nothing);
                let ty = self.known(ty, self.code[id].span);
                return self.dereferenced(id, ty);
            }
        };
        let ty = self.expr(operand, expected.any().map_or(Expected::Nothing, Expected::Hint));
        let ty = self.coerce_arm(operand, ty, expected);
        let ty = self.known(ty, self.code[id].span);
        match operator {
            UnaryOperator::Not if ty.is_integer() || ty == Ty::bool() => return ty,
            UnaryOperator::Negate if ty.is_number() && !is_unsigned(ty) => {
                if ty.has(Flags::VARIABLE) {
                    self.deferred.negated.push((ty, self.code[id].span));
                }
                return ty;
            }
            _ => {}
        }
        let Some((trait_, method, Some(output))) = *operator_trait(self.db, self.def.krate, name, name) else {
            return Ty::UNKNOWN;
        };
        if self.solver.evaluate(Ty::implements(trait_, &[ty])) == Evaluation::Fails {
            let error = TraitError::UnaryOperator { operator: token.into(), ty: self.show(ty) };
            self.report_about(&[ty], Diagnostic::new(error, self.code[id].span));
            return Ty::UNKNOWN;
        }
        self.note_callee(id, method, &[ty]);
        self.solver.associated(output, &[ty])
    }

    pub(super) fn binary(&mut self, id: ExprId, operator: Operator, left: ExprId, right: ExprId) -> Ty {
        let Facts(_, family, name, _, method) = facts(operator.0);
        if family == Family::Lazy {
            self.coerced(left, Ty::bool());
            let diverges = self.flow.diverges;
            self.coerced(right, Ty::bool());
            self.flow.diverges = diverges;
            return Ty::bool();
        }
        let output = self.operation(id, operator, (name, method), left, right);
        if family == Family::Comparison { Ty::bool() } else { output }
    }

    pub(super) fn compound_assignment(&mut self, id: ExprId, operator: Operator, target: ExprId, value: ExprId) -> Ty {
        let Facts(_, _, _, name, _) = facts(operator.0);
        let has_failed = self.operation(id, operator, (name, name), target, value).is_unknown();
        let ty = self.solver.table.resolve(self.body.expr(target));
        // A forgotten `*` is one slip.
        if !has_failed || self.solver.probe(|solver| solver.dereference(ty).is_err()) {
            self.demand_place(true, operator.1, target);
        }
        Ty::UNIT
    }

    /// Gives the trait's `Output`, if it has one.
    fn operation(
        &mut self,
        id: ExprId,
        (operator, span): Operator,
        (name, method): (&'static str, &'static str),
        left: ExprId,
        right: ExprId,
    ) -> Ty {
        let Facts(token, family, _, assigning, _) = facts(operator);
        let left_type = self.value(left, Expected::Nothing);
        let left_type = self.settled(left_type);
        // Between numbers no impl need be looked up, so the right operand is inferred first to see if that is so.
        let is_plain =
            left_type.is_number() || matches!(left_type.head(), Head::Primitive(Primitive::Bool | Primitive::Char));
        let early = is_plain.then(|| self.expr(right, Expected::Nothing)).map(|ty| self.settled(ty));
        if let Some(right_type) = early
            && is_built_in(family, left_type, right_type)
        {
            if family != Family::Shift && !self.unify(left_type, right_type) {
                if family != Family::Comparison {
                    let need = unmet_operator(operator, self.show(left_type), self.show(right_type));
                    self.report(Diagnostic::new(TraitError::Unmet { bound: None, need }, span));
                }
                self.report_mismatch(self.code[right].span, left_type, right_type);
            }
            return left_type;
        }
        let wanted = self.fresh();
        let found = *operator_trait(self.db, self.def.krate, name, method);
        let goal = found.map_or(Ty::UNKNOWN, |(trait_, ..)| Ty::implements(trait_, &[left_type, wanted]));
        let Some((_, method, output)) = found.filter(|_| self.solver.evaluate(goal).may_hold()) else {
            let right_type = early.unwrap_or_else(|| self.expr(right, Expected::Nothing));
            if self.solver.evaluate(goal) == Evaluation::Fails {
                let (operator, ty) = (token.into(), self.show(left_type));
                let diagnostic = if name == assigning {
                    Diagnostic::new(TraitError::AssignOperator { operator, ty }, self.code[id].span)
                } else {
                    Diagnostic::new(TraitError::BinaryOperator { operator, ty }, span)
                };
                if self.report_about(&[left_type, right_type], diagnostic) {
                    return Ty::UNKNOWN;
                }
            }
            self.poison(right_type);
            return Ty::UNKNOWN;
        };
        self.require(goal, span, Reason::Operator(operator));
        self.select_obligations();
        let right_type = early.unwrap_or_else(|| self.expr(right, Expected::Type(wanted)));
        if !self.coerce(right, right_type, wanted) {
            self.report_mismatch(self.code[right].span, wanted, right_type);
        }
        self.note_callee(id, method, &[left_type, wanted]);
        let output = output.map_or(Ty::UNIT, |output| self.solver.associated(output, &[left_type, wanted]));
        // Numbers behind one reference are also known to give their own type, whichever impl is meant.
        let [left_type, right_type] = [left_type, wanted].map(|ty| self.settled(ty)).map(|ty| match ty.head() {
            Head::Reference { mutable: false } => ty.first(),
            _ => ty,
        });
        if is_built_in(family, left_type, right_type)
            && (family == Family::Shift || self.unify(left_type, right_type))
            && output != Ty::UNIT
        {
            self.unify(output, left_type);
        }
        output
    }
}

fn is_built_in(family: Family, left: Ty, right: Ty) -> bool {
    let both = |test: fn(Ty) -> bool| test(left) && test(right);
    match family {
        Family::Shift => both(Ty::is_integer),
        Family::Arithmetic => both(Ty::is_integer) || both(Ty::is_float),
        Family::Bitwise | Family::Lazy => both(Ty::is_integer) || both(|ty| ty == Ty::bool()),
        Family::Comparison => {
            both(|ty| ty.is_number() || matches!(ty.head(), Head::Primitive(Primitive::Bool | Primitive::Char)))
        }
    }
}
