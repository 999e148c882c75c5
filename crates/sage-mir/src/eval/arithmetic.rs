//! The built-in operators.

use std::cmp::Ordering;

use sage_ir::attribute::Attributes;
use sage_ir::cfg::CfgOption;
use sage_ir::code::{BinaryOperator, Shape, UnaryOperator};
use sage_ir::diagnostic::Failure;
use sage_resolve::{Primitive, crate_cfg, header_of};
use sage_syntax::Symbol;
use sage_types::{Head, IntegerType, Ty, discriminant};

use super::machine::{Frame, Machine};
use super::memory::Bytes;
use super::{EvalResult, Stop, floats};
use crate::graph::{Operand, Operation};

impl Machine<'_, '_> {
    /// `ty` is that of the result.
    pub fn compute(
        &mut self,
        frame: &mut Frame<'_>,
        operation: Operation,
        operands: &[Operand],
        ty: Ty,
    ) -> EvalResult<Bytes> {
        let bits = match (operation, operands) {
            (Operation::Discriminant(variant), _) => discriminant(self.db, variant)
                .ok_or_else(|| Stop::unknown("a discriminant has no value"))?
                .cast_unsigned(),
            (Operation::Cast, [operand]) => {
                let (source, value) = (self.operand_type(frame, operand), self.operand(frame, operand)?);
                return self.cast(value, source, ty);
            }
            (Operation::Unary(operator), [operand]) => {
                let value = self.integer_operand(frame, operand)?;
                self.unary(frame, operator, value, ty)?
            }
            (Operation::Binary(operator), [left, right]) => {
                let types = [self.operand_type(frame, left), self.operand_type(frame, right)];
                let values = [self.integer_operand(frame, left)?, self.integer_operand(frame, right)?];
                self.binary(frame, operator, values, types)?
            }
            _ => return Err(Stop::unsupported()),
        };
        self.number(bits, ty)
    }

    pub fn integer_operand(&mut self, frame: &mut Frame<'_>, operand: &Operand) -> EvalResult<u128> {
        let value = self.operand(frame, operand)?;
        self.encoding.integer(&value)
    }

    /// Any scalar that is no signed integer counts as an unsigned one of its size.
    pub fn integer_type(&mut self, ty: Ty) -> EvalResult<IntegerType> {
        use Primitive::*;
        let bits =
            Some(8 * self.layout(ty)?.size()).filter(|bits| (1..=128).contains(bits)).ok_or_else(Stop::unsupported)?;
        Ok(IntegerType {
            bits: bits as u32,
            is_signed: matches!(ty.head(), Head::Primitive(I8 | I16 | I32 | I64 | I128 | Isize)),
        })
    }

    /// None if either is not a number.
    pub fn order(&mut self, left: u128, right: u128, ty: Ty) -> EvalResult<Option<Ordering>> {
        Ok(match self.integer_type(ty)? {
            _ if ty.is_float() => floats::value(left, ty)?.partial_cmp(&floats::value(right, ty)?),
            integers if integers.is_signed => Some(integers.extended(left).cmp(&integers.extended(right))),
            _ => Some(left.cmp(&right)),
        })
    }

    fn unary(&mut self, frame: &Frame<'_>, operator: UnaryOperator, value: u128, ty: Ty) -> EvalResult<u128> {
        match operator {
            UnaryOperator::Not if ty == Ty::bool() => Ok(value ^ 1),
            UnaryOperator::Not => Ok(!value),
            _ if ty.is_float() => Ok(value ^ 1 << (self.integer_type(ty)?.bits - 1)),
            _ => self.binary(frame, BinaryOperator::Subtract, [0, value], [ty; 2]),
        }
    }

    fn binary(
        &mut self,
        frame: &Frame<'_>,
        operator: BinaryOperator,
        [left, right]: [u128; 2],
        [ty, right_type]: [Ty; 2],
    ) -> EvalResult<u128> {
        use BinaryOperator::*;
        let holds = match operator {
            Equal | NotEqual => (self.order(left, right, ty)? == Some(Ordering::Equal)) == (operator == Equal),
            Less => self.order(left, right, ty)?.is_some_and(Ordering::is_lt),
            LessOrEqual => self.order(left, right, ty)?.is_some_and(Ordering::is_le),
            Greater => self.order(left, right, ty)?.is_some_and(Ordering::is_gt),
            GreaterOrEqual => self.order(left, right, ty)?.is_some_and(Ordering::is_ge),
            _ if ty.is_float() => return floats::binary(operator, left, right, ty),
            _ => {
                // A distance has a type of its own, and one that is negative is too far.
                let is_shift = matches!(operator, ShiftLeft | ShiftRight);
                let right =
                    if is_shift { self.integer_type(right_type)?.extended(right).cast_unsigned() } else { right };
                let (value, has_overflowed) = overflowing(self.integer_type(ty)?, operator, left, right)?;
                if has_overflowed && (matches!(operator, Divide | Remainder) || self.checks_overflow(frame)) {
                    return Err(Failure::Overflow { ty: self.context.show(ty) }.into());
                }
                return Ok(value);
            }
        };
        Ok(holds.into())
    }

    /// A constant always does. A function does as it would when the program runs.
    fn checks_overflow(&self, frame: &Frame<'_>) -> bool {
        let (db, def) = (self.db, frame.program.def);
        let is_function = matches!(frame.program.resolved.code.shape, Shape::Function(_)) && self.depth > 1;
        let is_debug =
            |krate| crate_cfg(db, krate).0.contains(&CfgOption { name: Symbol::new("debug_assertions"), value: None });
        if !is_function {
            true
        } else if db.graph()[def.krate].is_std() {
            Attributes::of(header_of(db, def), crate_cfg(db, def.krate)).has("rustc_inherit_overflow_checks")
        } else {
            is_debug(def.krate)
        }
    }
}

/// The result with wrapping, and whether it has wrapped. The bits above the type's are not cleared.
pub(super) fn overflowing(
    integers: IntegerType,
    operator: BinaryOperator,
    left: u128,
    right: u128,
) -> EvalResult<(u128, bool)> {
    use BinaryOperator::*;
    let (signed_left, signed_right) = (integers.extended(left), integers.extended(right));
    let (distance, is_too_far) = (right % u128::from(integers.bits), right >= integers.bits.into());
    let signed = |(value, has_overflowed): (i128, bool)| {
        (value.cast_unsigned(), has_overflowed || integers.extended(value.cast_unsigned()) != value)
    };
    let unsigned = |(value, has_overflowed): (u128, bool)| (value, has_overflowed || value > integers.mask());
    Ok(match (operator, integers.is_signed) {
        (Divide | Remainder, _) if right == 0 => return Err(Failure::DivisionByZero.into()),
        (Add, true) => signed(signed_left.overflowing_add(signed_right)),
        (Add, false) => unsigned(left.overflowing_add(right)),
        (Subtract, true) => signed(signed_left.overflowing_sub(signed_right)),
        (Subtract, false) => unsigned(left.overflowing_sub(right)),
        (Multiply, true) => signed(signed_left.overflowing_mul(signed_right)),
        (Multiply, false) => unsigned(left.overflowing_mul(right)),
        (Divide, true) => signed(signed_left.overflowing_div(signed_right)),
        (Divide, false) => (left / right, false),
        (Remainder, true) => (
            signed_left.wrapping_rem(signed_right).cast_unsigned(),
            signed_left == integers.least() && signed_right == -1,
        ),
        (Remainder, false) => (left % right, false),
        (BitAnd, _) => (left & right, false),
        (BitOr, _) => (left | right, false),
        (BitXor, _) => (left ^ right, false),
        (ShiftLeft, _) => (left << distance, is_too_far),
        (ShiftRight, true) => ((signed_left >> distance).cast_unsigned(), is_too_far),
        (ShiftRight, false) => (left >> distance, is_too_far),
        _ => return Err(Stop::unsupported()),
    })
}
