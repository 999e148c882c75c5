//! `f32` and `f64`, as their bits. An `f32` is worked on as an `f64`, which rounds to the same result.

use sage_ir::code::BinaryOperator;
use sage_resolve::Primitive;
use sage_types::{Head, Ty};

use super::{EvalResult, Stop};

pub(super) fn value(bits: u128, ty: Ty) -> EvalResult<f64> {
    match ty.head() {
        Head::Primitive(Primitive::F32) => Ok(f32::from_bits(bits as u32).into()),
        Head::Primitive(Primitive::F64) => Ok(f64::from_bits(bits as u64)),
        _ => Err(Stop::unsupported()),
    }
}

pub(super) fn bits(value: f64, ty: Ty) -> EvalResult<u128> {
    // The sign of a new NaN would depend on the machine that Sage runs on.
    let value = if value.is_nan() { f64::NAN } else { value };
    match ty.head() {
        Head::Primitive(Primitive::F32) => Ok((value as f32).to_bits().into()),
        Head::Primitive(Primitive::F64) => Ok(value.to_bits().into()),
        _ => Err(Stop::unsupported()),
    }
}

pub(super) fn binary(operator: BinaryOperator, left: u128, right: u128, ty: Ty) -> EvalResult<u128> {
    let (left, right) = (value(left, ty)?, value(right, ty)?);
    let result = match operator {
        BinaryOperator::Add => left + right,
        BinaryOperator::Subtract => left - right,
        BinaryOperator::Multiply => left * right,
        BinaryOperator::Divide => left / right,
        BinaryOperator::Remainder => left % right,
        _ => return Err(Stop::unsupported()),
    };
    bits(result, ty)
}

/// None if there is no intrinsic of this name for floats.
pub(super) fn intrinsic(name: &str, operands: &[u128], ty: Ty) -> EvalResult<Option<u128>> {
    let sign = if ty.head() == Head::Primitive(Primitive::F32) { 1 << 31 } else { 1 << 63 };
    let values = operands.iter().map(|&operand| value(operand, ty)).collect::<EvalResult<Vec<f64>>>()?;
    let result = match (name.trim_end_matches("f32").trim_end_matches("f64").trim_end_matches('_'), &values[..]) {
        ("fabs", [_]) => return Ok(Some(operands[0] & !sign)),
        ("copysign", [_, _]) => return Ok(Some(operands[0] & !sign | operands[1] & sign)),
        ("floor", [only]) => only.floor(),
        ("ceil", [only]) => only.ceil(),
        ("trunc", [only]) => only.trunc(),
        ("round", [only]) => only.round(),
        ("round_ties_even", [only]) => only.round_ties_even(),
        ("minnum" | "minimum_number_nsz", [left, right]) => left.min(*right),
        ("maxnum" | "maximum_number_nsz", [left, right]) => left.max(*right),
        ("fma", &[left, right, added]) if sign == 1 << 31 => (left as f32).mul_add(right as f32, added as f32).into(),
        ("fma", &[left, right, added]) => left.mul_add(right, added),
        _ => return Ok(None),
    };
    bits(result, ty).map(Some)
}
