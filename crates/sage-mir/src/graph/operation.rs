//! What only the interpreter needs of a statement: which operator, which literal, which test.

use sage_ir::code::{BinaryOperator, ExprId, PatId, UnaryOperator};
use sage_ir::id::DefId;
use sage_types::{Head, Ty, TypedBody};

use super::{Body, Operand};

#[derive(Copy, Clone)]
pub(crate) enum Operation {
    Unary(UnaryOperator),
    Binary(BinaryOperator),
    Cast,
    /// That of this variant, as the type of the result.
    Discriminant(DefId),
    /// It decides where its block goes on. Only a graph that is to be run has any.
    Test(Test),
}

#[derive(Copy, Clone)]
pub(crate) enum Test {
    True,
    Variant(DefId),
    /// That of a slice.
    Length {
        least: u32,
        has_rest: bool,
    },
    /// A literal, a range or a const.
    Value(PatId),
}

#[derive(Copy, Clone)]
pub(crate) enum Immediate {
    Unit,
    Bool(bool),
    /// A literal, perhaps negated, a const parameter, `line!()` or `offset_of!`.
    Expr(ExprId),
    Unknown,
}

impl Operand {
    pub const UNIT: Operand = Operand::Literal(Immediate::Unit);
    pub const UNKNOWN: Operand = Operand::Literal(Immediate::Unknown);
}

impl Body {
    /// An item is taken to be a function. Any other is first put into a local.
    pub fn operand_type(&self, typed: &TypedBody, operand: &Operand) -> Ty {
        match operand {
            Operand::Copy(place) | Operand::Move(place) => self.places.ty(*place),
            Operand::Item(item) => Ty::new(Head::Function(item.instance.def), item.instance.arguments()),
            Operand::Literal(Immediate::Unit) => Ty::UNIT,
            Operand::Literal(Immediate::Bool(_)) => Ty::bool(),
            Operand::Literal(Immediate::Expr(id)) => typed.expr(*id),
            Operand::Literal(Immediate::Unknown) => Ty::UNKNOWN,
        }
    }
}
