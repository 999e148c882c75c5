//! The intrinsics for integers.

use sage_ir::code::BinaryOperator;
use sage_ir::diagnostic::Failure;
use sage_syntax::Symbol;
use sage_types::Ty;

use super::EvalResult;
use super::arithmetic::overflowing;
use super::machine::Machine;
use super::memory::Bytes;

impl Machine<'_, '_> {
    /// `ty` is that of the first operand. None if there is no such intrinsic.
    pub fn integer_intrinsic(
        &mut self,
        name: &str,
        operands: &[u128],
        ty: Ty,
        output: Ty,
    ) -> EvalResult<Option<Bytes>> {
        let (integers, undefined) = (self.integer_type(ty)?, || Err(Failure::Precondition(Symbol::new(name)).into()));
        let (width, unused) = (u128::from(integers.bits), 128 - integers.bits);
        let bits = match (name, operands) {
            ("ctlz_nonzero" | "cttz_nonzero", [0]) => return undefined(),
            ("ctpop", [value]) => value.count_ones().into(),
            ("ctlz" | "ctlz_nonzero", [value]) => (value.leading_zeros() - unused).into(),
            ("cttz" | "cttz_nonzero", [value]) => width.min(value.trailing_zeros().into()),
            ("bswap", [value]) => value.swap_bytes() >> unused,
            ("bitreverse", [value]) => value.reverse_bits() >> unused,
            ("rotate_left", [value, by]) => value << (by % width) | value >> ((width - by % width) % width),
            ("rotate_right", [value, by]) => value >> (by % width) | value << ((width - by % width) % width),
            ("disjoint_bitor", [left, right]) => left | right,
            ("three_way_compare", &[left, right]) => {
                self.order(left, right, ty)?.map_or(0, |order| order as i128).cast_unsigned()
            }
            (_, &[left, right]) => {
                let Some((operator, manner)) = split_name(name) else { return Ok(None) };
                let (value, has_overflowed) = overflowing(integers, operator, left, right)?;
                match manner {
                    "with_overflow" => {
                        let parts = [self.number(value, ty)?, self.number(has_overflowed, Ty::bool())?];
                        return self.record(output, 0, parts.iter().map(|part| &part[..]).enumerate()).map(Some);
                    }
                    "exact" if overflowing(integers, BinaryOperator::Remainder, left, right)? != (0, false) => {
                        return undefined();
                    }
                    "unchecked" if has_overflowed => return undefined(),
                    "saturating" if has_overflowed && integers.is_signed => {
                        (if integers.extended(left) < 0 { integers.least() } else { !integers.least() }).cast_unsigned()
                    }
                    "saturating" if has_overflowed && operator == BinaryOperator::Subtract => 0,
                    "saturating" if has_overflowed => integers.mask(),
                    _ => value,
                }
            }
            _ => return Ok(None),
        };
        self.number(bits, output).map(Some)
    }
}

/// The operator in a name such as `wrapping_add` or `add_with_overflow`, and the rest of the name.
fn split_name(name: &str) -> Option<(BinaryOperator, &str)> {
    let (operator, manner) = match name.split_once('_')? {
        (operator, manner @ "with_overflow") => (operator, manner),
        (manner @ ("wrapping" | "saturating" | "unchecked" | "exact"), operator) => (operator, manner),
        _ => return None,
    };
    let operator = match operator {
        "add" => BinaryOperator::Add,
        "sub" => BinaryOperator::Subtract,
        "mul" => BinaryOperator::Multiply,
        "div" => BinaryOperator::Divide,
        "rem" => BinaryOperator::Remainder,
        "shl" => BinaryOperator::ShiftLeft,
        "shr" => BinaryOperator::ShiftRight,
        _ => return None,
    };
    Some((operator, manner))
}
