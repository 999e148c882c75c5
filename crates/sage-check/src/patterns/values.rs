//! Consts and ranges in patterns: their values, and which of them may not stand there.

use std::cmp::Ordering;
use std::rc::Rc;

use sage_ir::code::{ExprId, ExprKind, Literal, PatId, PatKind, PathId, UnaryOperator};
use sage_ir::diagnostic::{Fault, Faults, ValuePatternError};
use sage_mir::{Structure, constant_at, constant_in_pattern, pattern_value};
use sage_resolve::{DefKind, Meaning, Primitive, def_info};
use sage_syntax::{LiteralKind, character_value, integer_value, split_suffix};
use sage_types::{Head, Instance, Ty, declared_type, value_of_constant};

use super::types::{Integers, Types};

pub(super) type ConstantValue = Result<Rc<Structure>, Fault>;

impl Types<'_> {
    pub fn check_values(&self, faults: &mut Faults) {
        let crate::Subject { db, code, resolved, typed, .. } = self.subject;
        for (id, pattern) in code.pats.iter() {
            match pattern.kind {
                PatKind::Range { start, end, inclusive } => self.check_range(id, [start, end], inclusive, faults),
                PatKind::Path(path) if self.is_parameter(path) => {
                    faults.error(ValuePatternError::Generic, pattern.span)
                }
                PatKind::Ident { .. } if matches!(resolved.bindings.get(&id), Some(Meaning::Generic(_))) => {
                    faults.error(ValuePatternError::Generic, pattern.span);
                }
                _ => {
                    let constant = constant_in_pattern(db, resolved, typed, id).filter(|&it| !self.is_plain_string(it));
                    if let Some(Err(fault)) = constant.map(|constant| self.value(constant)) {
                        faults.add(fault, pattern.span);
                    }
                }
            }
        }
    }

    /// No list of strings is complete, so such a const need not be evaluated.
    pub fn is_plain_string(&self, constant: Instance) -> bool {
        let ty = declared_type(self.subject.db, constant.def);
        constant.arguments().is_empty() && ty.without_references().head() == Head::Primitive(Primitive::Str)
    }

    pub fn value(&self, constant: Instance) -> ConstantValue {
        let (db, def) = (self.subject.db, self.subject.def);
        let is_scalar =
            constant.arguments().is_empty() && matches!(declared_type(db, constant.def).head(), Head::Primitive(_));
        let evaluate = || {
            Ok(Rc::new(match is_scalar.then(|| value_of_constant(db, constant.def)).flatten() {
                Some(Head::Integer(value)) => Structure::Scalar(value.cast_unsigned()),
                Some(Head::Bool(value)) => Structure::Scalar(value.into()),
                Some(Head::Char(value)) => Structure::Scalar(value.into()),
                _ => pattern_value(db, def, constant)?,
            }))
        };
        self.values.borrow_mut().entry(constant).or_insert_with(evaluate).clone()
    }

    fn is_parameter(&self, path: PathId) -> bool {
        let resolved = self.subject.resolved;
        matches!(resolved.path(path).segments[..], [Meaning::Generic(_)]) && resolved.code[path].segments.len() == 1
    }

    fn check_range(&self, id: PatId, ends: [Option<ExprId>; 2], inclusive: bool, faults: &mut Faults) {
        let crate::Subject { db, code, resolved, typed, .. } = self.subject;
        for end in ends.into_iter().flatten() {
            let ExprKind::Path(path) = code[end].kind else { continue };
            let fault = match resolved.path(path).segments.last() {
                Some(Meaning::Local(_)) => Some(Fault::error(ValuePatternError::Variable)),
                Some(&Meaning::Def(def)) if def_info(db, def).kind == DefKind::Static => {
                    Some(Fault::error(ValuePatternError::Static))
                }
                _ if self.is_parameter(path) => Some(Fault::error(ValuePatternError::Generic)),
                _ => constant_at(db, resolved, typed, path).and_then(|constant| self.value(constant).err()),
            };
            if let Some(fault) = fault {
                return faults.add(fault, code[end].span);
            }
        }
        let is_empty = self
            .order(ends, typed.pat(id))
            .is_some_and(|order| order.is_gt() || order.is_eq() && !inclusive && ends[1].is_some());
        if is_empty && typed.unchecked.is_empty() {
            faults.error(ValuePatternError::EmptyRange { inclusive }, code[id].span);
        }
    }

    /// How the start of a range compares with its end.
    fn order(&self, [start, end]: [Option<ExprId>; 2], ty: Ty) -> Option<Ordering> {
        let Some(all) = Integers::of(ty) else { return self.float(start?, ty)?.partial_cmp(&self.float(end?, ty)?) };
        let start = start.map_or(Some(all.least()), |start| Some(all.value(self.bits(start)?)))?;
        Some(start.cmp(&all.value(self.bits(end?)?)))
    }

    fn float(&self, id: ExprId, ty: Ty) -> Option<f64> {
        let is_single = ty.head() == Head::Primitive(Primitive::F32);
        match self.subject.code[self.subject.code.unwrapped(id)].kind {
            ExprKind::Unary { operator: UnaryOperator::Negate, operand } => Some(-self.float(operand, ty)?),
            ExprKind::Literal(Literal::Token(_, text)) => {
                let digits = split_suffix(text.as_str()).0.replace('_', "");
                if is_single { digits.parse::<f32>().ok().map(f64::from) } else { digits.parse().ok() }
            }
            _ => Some(float_of(self.bits(id)?, ty)),
        }
    }

    /// Of a literal or a const, in two's complement.
    pub fn bits(&self, id: ExprId) -> Option<u128> {
        let crate::Subject { db, code, resolved, typed, .. } = self.subject;
        match code[id].kind {
            ExprKind::Unary { operator: UnaryOperator::Negate, operand } => self.bits(operand).map(u128::wrapping_neg),
            ExprKind::Literal(Literal::Token(LiteralKind::Int, text)) => integer_value(text.as_str()),
            ExprKind::Literal(Literal::Token(LiteralKind::Char | LiteralKind::Byte, text)) => {
                character_value(text.as_str()).map(u128::from)
            }
            ExprKind::Path(path) => match *self.value(constant_at(db, resolved, typed, path)?).ok()? {
                Structure::Scalar(bits) => Some(bits),
                _ => None,
            },
            _ => None,
        }
    }
}

pub(super) fn float_of(bits: u128, ty: Ty) -> f64 {
    if ty.head() == Head::Primitive(Primitive::F32) {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits as u64)
    }
}
