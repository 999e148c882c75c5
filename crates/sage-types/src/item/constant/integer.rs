//! Arithmetic in the integer types of a crate's target.

use sage_ir::cfg::CfgOption;
use sage_ir::code::BinaryOperator;
use sage_ir::id::CrateId;
use sage_resolve::{Db, Primitive, crate_cfg};
use sage_syntax::Symbol;

pub(super) const INTEGERS: [Primitive; 12] = {
    use Primitive::*;
    [I8, I16, I32, I64, I128, Isize, U8, U16, U32, U64, U128, Usize]
};

/// Values are held as `i128`, so the upper half of `u128` is never known.
#[derive(Copy, Clone)]
pub struct IntegerType {
    pub bits: u32,
    pub is_signed: bool,
}

impl IntegerType {
    pub fn of(db: &dyn Db, krate: CrateId, primitive: Primitive) -> Option<IntegerType> {
        if !INTEGERS.contains(&primitive) {
            return None;
        }
        let (sign, width) = primitive.name().split_at(1);
        Some(IntegerType { bits: width.parse().ok().or_else(|| pointer_width(db, krate))?, is_signed: sign == "i" })
    }

    pub fn least(self) -> i128 {
        if self.is_signed { i128::MIN >> (128 - self.bits) } else { 0 }
    }

    pub fn most(self) -> Option<i128> {
        (u128::MAX >> (128 - self.bits) >> u32::from(self.is_signed)).try_into().ok()
    }

    /// All its bits, set.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    /// The value that has these bits. The upper half of `u128` is negative.
    pub fn extended(self, bits: u128) -> i128 {
        self.wrapped(bits.cast_signed()).unwrap_or(bits.cast_signed())
    }

    /// None where rustc would report an overflow.
    pub fn checked(self, value: i128) -> Option<i128> {
        self.wrapped(value).filter(|&wrapped| wrapped == value)
    }

    /// What `as` makes of a value.
    pub fn wrapped(self, value: i128) -> Option<i128> {
        let unused = 128 - self.bits;
        let shifted = value << unused;
        if self.is_signed { Some(shifted >> unused) } else { (shifted.cast_unsigned() >> unused).try_into().ok() }
    }

    /// For an operator that gives an integer of this type.
    pub fn apply(self, operator: BinaryOperator, left: i128, right: i128) -> Option<i128> {
        use BinaryOperator::*;
        let distance = || u32::try_from(right).ok().filter(|&distance| distance < self.bits);
        let exact = match operator {
            Add => left.checked_add(right)?,
            Subtract => left.checked_sub(right)?,
            Multiply => left.checked_mul(right)?,
            Divide => left.checked_div(right)?,
            Remainder => self.checked(left.checked_div(right)?).and(left.checked_rem(right))?,
            BitAnd => left & right,
            BitOr => left | right,
            BitXor => left ^ right,
            ShiftLeft => self.wrapped(left << distance()?)?,
            ShiftRight => left >> distance()?,
            And | Or | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => return None,
        };
        self.checked(exact)
    }
}

fn pointer_width(db: &dyn Db, krate: CrateId) -> Option<u32> {
    let (cfg, name) = (crate_cfg(db, krate), Symbol::new("target_pointer_width"));
    let is_set = |width: &&str| cfg.0.contains(&CfgOption { name, value: Some(Symbol::new(width)) });
    ["64", "32", "16"].into_iter().find(is_set)?.parse().ok()
}
