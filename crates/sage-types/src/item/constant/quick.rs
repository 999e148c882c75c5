//! A short cut past the interpreter, for arithmetic on literals and consts. None is "could not tell".
//!
//! It infers no types and looks for no impl of a trait, so the header of an impl can use it. An expression is told its
//! type from outside, and the operand of a cast shows its own by a suffix or by the const that it names.

use sage_ir::code::{
    BinaryOperator, ExprId, ExprKind, GenericArg, Literal, PathId, PathRoot, TypeId, TypeKind, UnaryOperator,
};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Primitive, coordinate_value, def_info, is_coordinate, std_item};
use sage_syntax::{LiteralKind, Symbol, character_value, integer_value, split_suffix};

use super::integer::IntegerType;
use super::{Constants, constant_value, is_in_trait, plain_type, type_meant};
use crate::item::{Bucket, declared_type, inherent_crates, inherent_members_named};
use crate::lower::whole_meaning;
use crate::ty::{Head, Ty};

impl Constants<'_> {
    pub(super) fn value(self, id: ExprId, ty: Primitive) -> Option<Head> {
        let id = self.unwrapped(id);
        match &self.resolved.code[id].kind {
            ExprKind::Literal(literal) => self.literal(*literal, ty),
            ExprKind::Path(path) => self.path_value(*path),
            ExprKind::Macro { call, .. } => {
                coordinate_value(self.db, self.def, self.resolved, *call).map(|value| Head::Integer(value.into()))
            }
            ExprKind::Unary { operator, operand } => self.unary(*operator, *operand, ty),
            ExprKind::Binary { operator, left, right, .. } => self.binary(*operator, *left, *right, ty),
            ExprKind::Cast { operand, .. } => self.cast(*operand, self.type_of(id)?),
            ExprKind::Call { callee, arguments } if arguments.is_empty() => self.size_call(*callee).map(Head::Integer),
            _ => None,
        }
    }

    pub(super) fn integer(self, id: ExprId, ty: Primitive) -> Option<i128> {
        if let Head::Integer(value) = self.value(id, ty)? { Some(value) } else { None }
    }

    pub(super) fn path_value(self, id: PathId) -> Option<Head> {
        // Std defines these through intrinsics.
        if let Some((owner, name)) = self.member_path(id)
            && let Head::Primitive(primitive) = owner.head()
        {
            let integers = self.integers(primitive)?;
            return match name.as_str() {
                "BITS" => Some(Head::Integer(integers.bits.into())),
                "MIN" => Some(Head::Integer(integers.least())),
                "MAX" => integers.most().map(Head::Integer),
                _ => None,
            };
        }
        constant_value(self.db, self.named_constant(id)?).filter(|head| !matches!(head, Head::Unevaluated(_)))
    }

    /// The free or inherent const that a path names.
    pub(super) fn named_constant(self, id: PathId) -> Option<DefId> {
        let db = self.db;
        let def = match whole_meaning(self.resolved, id) {
            Some(meaning) => meaning.def()?,
            None => {
                let (owner, name) = self.member_path(id)?;
                let krate = *inherent_crates(db, self.def.krate, owner).first()?;
                let [only] = inherent_members_named(db, krate, Bucket::of(owner), name).list[..] else { return None };
                only.def
            }
        };
        (def_info(db, def).kind == DefKind::Const && !is_in_trait(db, def)).then_some(def)
    }

    /// The expression inside any parentheses, braces and macro calls.
    pub fn unwrapped(self, mut id: ExprId) -> ExprId {
        loop {
            id = match &self.resolved.code[id].kind {
                // Its output is only a stand-in.
                ExprKind::Macro { call, .. } if is_coordinate(self.db, self.resolved, *call) => return id,
                ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => *inner,
                ExprKind::Block(block) if block.statements.is_empty() && block.tail.is_some() => {
                    block.tail.unwrap_or(id)
                }
                _ => return id,
            };
        }
    }

    fn literal(self, literal: Literal, ty: Primitive) -> Option<Head> {
        match literal {
            Literal::Bool(value) => Some(Head::Bool(value)),
            Literal::Token(LiteralKind::Int, text) => {
                self.integers(ty)?.checked(integer_value(text.as_str())?.try_into().ok()?).map(Head::Integer)
            }
            Literal::Token(LiteralKind::Char, text) => character_value(text.as_str()).map(Head::Char),
            Literal::Token(LiteralKind::Byte, text) => {
                character_value(text.as_str()).map(|byte| Head::Integer(u32::from(byte).into()))
            }
            Literal::Token(..) => None,
        }
    }

    fn unary(self, operator: UnaryOperator, operand: ExprId, ty: Primitive) -> Option<Head> {
        let value = match (operator, &self.resolved.code[self.unwrapped(operand)].kind) {
            (UnaryOperator::Deref, _) => return None,
            (UnaryOperator::Not, _) => self.integers(ty)?.wrapped(!self.integer(operand, ty)?)?,
            // `-128` is an `i8`, though `128` is not.
            (UnaryOperator::Negate, ExprKind::Literal(_)) => -self.integer(operand, Primitive::I128)?,
            (UnaryOperator::Negate, _) => self.integer(operand, ty)?.checked_neg()?,
        };
        self.integers(ty)?.checked(value).map(Head::Integer)
    }

    fn binary(self, operator: BinaryOperator, left: ExprId, right: ExprId, ty: Primitive) -> Option<Head> {
        let is_shift = matches!(operator, BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight);
        let right_type = if is_shift { self.type_of(right).unwrap_or(Primitive::I32) } else { ty };
        self.integers(ty)?.apply(operator, self.integer(left, ty)?, self.integer(right, right_type)?).map(Head::Integer)
    }

    fn cast(self, operand: ExprId, target: Primitive) -> Option<Head> {
        // A literal without a suffix takes the type that it is cast to.
        let default = if self.is_literal(operand) { target } else { Primitive::I32 };
        let value = as_integer(self.value(operand, self.type_of(operand).unwrap_or(default))?)?;
        match target {
            Primitive::Char => u8::try_from(value).ok().map(|byte| Head::Char(byte.into())),
            _ => self.integers(target)?.wrapped(value).map(Head::Integer),
        }
    }

    fn is_literal(self, id: ExprId) -> bool {
        match self.resolved.code[self.unwrapped(id)].kind {
            ExprKind::Unary { operand, .. } => self.is_literal(operand),
            ExprKind::Literal(_) => true,
            _ => false,
        }
    }

    /// `size_of::<T>()`
    fn size_call(self, callee: ExprId) -> Option<i128> {
        let ExprKind::Path(path) = self.resolved.code[callee].kind else { return None };
        if whole_meaning(self.resolved, path)?.def()? != std_item(self.db, self.def.krate, &["core", "mem", "size_of"])?
        {
            return None;
        }
        let [GenericArg::Type(ty)] = self.resolved.code[path].segments.last()?.args.as_ref()?.args[..] else {
            return None;
        };
        self.size_of(ty)
    }

    /// Of a primitive type, or of `*const ()`.
    fn size_of(self, ty: TypeId) -> Option<i128> {
        let code = &self.resolved.code;
        if let TypeKind::Pointer { inner, .. } = code[ty].kind
            && matches!(&code[inner].kind, TypeKind::Tuple(parts) if parts.is_empty())
        {
            return Some((self.integers(Primitive::Usize)?.bits / 8).into());
        }
        Some(match primitive_of(plain_type(self.db, self.resolved, ty)?)? {
            Primitive::Bool => 1,
            Primitive::Char | Primitive::F32 => 4,
            Primitive::F64 => 8,
            other => (self.integers(other)?.bits / 8).into(),
        })
    }

    /// The type that an expression shows by itself. One that is made of plain literals shows none.
    fn type_of(self, id: ExprId) -> Option<Primitive> {
        use BinaryOperator::*;
        match &self.resolved.code[self.unwrapped(id)].kind {
            ExprKind::Literal(Literal::Bool(_)) => Some(Primitive::Bool),
            // `line!()` or `column!()`
            ExprKind::Macro { output: Some(_), .. } => Some(Primitive::U32),
            ExprKind::Literal(Literal::Token(LiteralKind::Byte, _)) => Some(Primitive::U8),
            ExprKind::Literal(Literal::Token(LiteralKind::Int, text)) => {
                Primitive::from_name(split_suffix(text.as_str()).1)
            }
            ExprKind::Path(path) => primitive_of(*declared_type(self.db, self.named_constant(*path)?)),
            ExprKind::Unary { operand, .. } => self.type_of(*operand),
            ExprKind::Binary { operator, left, right, .. } => match operator {
                And | Or | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => Some(Primitive::Bool),
                ShiftLeft | ShiftRight => self.type_of(*left),
                _ => self.type_of(*right).or_else(|| self.type_of(*left)),
            },
            ExprKind::Cast { ty, .. } => primitive_of(plain_type(self.db, self.resolved, *ty)?),
            // The only call that has a value here is that of `size_of`.
            ExprKind::Call { .. } => Some(Primitive::Usize),
            _ => None,
        }
    }

    /// The type and the name of `Type::NAME`.
    pub(super) fn member_path(self, id: PathId) -> Option<(Ty, Symbol)> {
        let (path, meanings) = (&self.resolved.code[id], &self.resolved.path(id).segments);
        let owner = match path.root {
            _ if meanings.len() + 1 != path.segments.len() => return None,
            PathRoot::Qualified { ty, as_trait: None } => plain_type(self.db, self.resolved, ty)?,
            _ => type_meant(self.db, *meanings.last()?)?,
        };
        Some((owner, path.segments.last()?.name.symbol))
    }

    fn integers(self, primitive: Primitive) -> Option<IntegerType> {
        IntegerType::of(self.db, self.def.krate, primitive)
    }
}

fn as_integer(value: Head) -> Option<i128> {
    match value {
        Head::Integer(value) => Some(value),
        Head::Bool(value) => Some(value.into()),
        Head::Char(value) => Some(u32::from(value).into()),
        _ => None,
    }
}

fn primitive_of(ty: Ty) -> Option<Primitive> {
    if let Head::Primitive(primitive) = ty.head() { Some(primitive) } else { None }
}
