//! The match over all expressions, and those that only build a value.

use sage_ir::code::{ExprId, ExprKind, Literal};
use sage_ir::diagnostic::{Diagnostic, FormError};
use sage_resolve::Primitive;
use sage_syntax::LiteralKind;

use super::coerce::Merge;
use super::{Expected, Inferer};
use crate::item::{lang_type, unsized_tail};
use crate::ty::{Arguments, Head, Ty, VariableKind};

impl Inferer<'_> {
    pub(super) fn expr(&mut self, id: ExprId, expected: Expected) -> Ty {
        let diverged_before = std::mem::take(&mut self.flow.diverges);
        let ty = self.expr_kind(id, expected);
        let ty = self.shallow(ty).without_escaping();
        self.flow.diverges |= diverged_before || ty == Ty::NEVER;
        self.body.exprs[id.index()] = Some(ty);
        self.note_partial_type(ty);
        self.note_assumption(self.code[id].span);
        ty
    }

    /// For where no coercion follows: an expression that diverges stands for a value of any type.
    pub(super) fn value(&mut self, id: ExprId, expected: Expected) -> Ty {
        match self.expr(id, expected) {
            ty if ty == Ty::NEVER && !self.is_place(id) => self.diverging_variable(),
            ty => ty,
        }
    }

    /// For what is passed to something unknown, which may have settled any variable in it.
    pub(super) fn unchecked(&mut self, exprs: &[ExprId]) {
        for &expr in exprs {
            let ty = self.expr(expr, Expected::Nothing);
            self.poison(ty);
        }
    }

    /// What to expect of a value that will go behind a pointer to `ty`.
    pub(super) fn expect_unsizable(&mut self, ty: Ty) -> Expected {
        let mut tail = self.shallow(ty);
        while let Head::Adt(def) = tail.head() {
            let Some(template) = unsized_tail(self.db, def) else { break };
            tail = self.shallow(template.substitute(tail.arguments()));
        }
        match tail.head() {
            Head::Slice | Head::Dyn | Head::Primitive(Primitive::Str) => Expected::Hint(ty),
            _ => Expected::Type(ty),
        }
    }

    /// A literal of a struct takes its arguments from what is expected, so that its fields can be coerced.
    pub(super) fn unify_if_expected(&mut self, expected: Expected, ty: Ty) {
        if let Some(expected) = expected.exact().filter(|&expected| self.shallow(expected).head() == ty.head()) {
            self.unify(expected, ty);
        }
    }

    fn expr_kind(&mut self, id: ExprId, expected: Expected) -> Ty {
        let code = self.code;
        match &code[id].kind {
            ExprKind::Literal(literal) => self.literal(*literal, expected),
            ExprKind::Path(path) => self.value_path(*path, Some(id)).0,
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => self.expr(*inner, expected),
            ExprKind::Tuple(elements) => self.tuple(id, elements, expected),
            ExprKind::Array(elements) => self.array(elements, expected),
            ExprKind::Repeat { element, length } => self.repeat(id, *element, *length, expected),
            ExprKind::Record(record) => self.record(id, record, expected),
            ExprKind::Call { callee, arguments } => self.call(id, *callee, arguments, expected),
            ExprKind::MethodCall(call) => self.method_call(id, call, expected),
            ExprKind::Field { base, name } => self.field(*base, *name),
            ExprKind::Index { base, index } => self.index(id, *base, *index),
            ExprKind::Unary { operator, operand } => self.unary(id, *operator, *operand, expected),
            ExprKind::Reference { operand, mutable, raw } => self.reference(*operand, *mutable, *raw, expected),
            ExprKind::Binary { operator, operator_span, left, right } => {
                self.binary(id, (*operator, *operator_span), *left, *right)
            }
            ExprKind::Assign { operator: Some(operator), operator_span, target, value } => {
                self.compound_assignment(id, (*operator, *operator_span), *target, *value)
            }
            ExprKind::Assign { operator: None, operator_span, target, value } => {
                self.assignment(id, *operator_span, *target, *value, expected)
            }
            ExprKind::Range { start, end, inclusive } => self.range(*start, *end, *inclusive, expected),
            ExprKind::Cast { operand, ty } => self.cast(id, *operand, *ty),
            ExprKind::Try(operand) => self.question_mark(id, *operand),
            ExprKind::Await(operand) => self.awaited(id, *operand),
            ExprKind::Block(block) => self.block(id, block, expected),
            ExprKind::If { condition, then, otherwise } => {
                self.conditional(id, *condition, *then, *otherwise, expected)
            }
            ExprKind::Let { pattern, value, .. } => self.let_condition(*pattern, *value),
            ExprKind::Match { scrutinee, arms } => self.matched(*scrutinee, arms, expected),
            ExprKind::Loop { body, .. } => self.endless_loop(id, *body, expected),
            ExprKind::While { condition, body, .. } => self.while_loop(*condition, *body),
            ExprKind::For { pattern, iterable, body, .. } => self.for_loop(id, *pattern, *iterable, *body),
            ExprKind::Break { value, .. } => self.break_with(id, *value),
            ExprKind::Continue { .. } => Ty::NEVER,
            ExprKind::Return(value) => self.return_with(id, *value),
            ExprKind::Closure(closure) => self.closure(id, closure, expected),
            ExprKind::FormatArgs(format) => self.format_arguments(id, format),
            ExprKind::OffsetOf { ty, fields } => self.offset_of(*ty, fields, code[id].span),
            ExprKind::Assembly(assembly) => self.assembly(assembly),
            ExprKind::Opaque(operands) => {
                self.unchecked(operands);
                self.flow.may_diverge = true;
                Ty::UNKNOWN
            }
            ExprKind::Macro { output: None, .. } | ExprKind::Error => self.unseen_code(),
            ExprKind::Underscore => Ty::UNKNOWN,
        }
    }

    /// Code that could not be read may have settled any local's type, or left the block.
    fn unseen_code(&mut self) -> Ty {
        for ty in self.body.pats.iter().flatten().chain(&self.flow.output) {
            self.solver.table.poison(*ty);
        }
        self.flow.may_diverge = true;
        Ty::UNKNOWN
    }

    pub(super) fn literal(&mut self, literal: Literal, expected: Expected) -> Ty {
        let Literal::Token(kind, text) = literal else { return Ty::bool() };
        let hint = expected.any().map_or(Ty::UNKNOWN, |ty| self.shallow(ty));
        match kind {
            LiteralKind::Int | LiteralKind::Float => {
                match (Primitive::from_name(sage_syntax::split_suffix(text.as_str()).1), kind, hint.head()) {
                    (Some(primitive), ..) => Ty::primitive(primitive),
                    (_, LiteralKind::Float, Head::Primitive(_)) if hint.is_float() => hint,
                    (_, LiteralKind::Float, _) => self.solver.table.fresh_of(VariableKind::Float),
                    (.., Head::Primitive(_)) if hint.is_integer() => hint,
                    (.., Head::Primitive(Primitive::Char)) if expected.exact().is_none() => {
                        Ty::primitive(Primitive::U8)
                    }
                    (.., Head::Pointer { .. }) if expected.exact().is_none() => Ty::usize(),
                    _ => self.solver.table.fresh_of(VariableKind::Integer),
                }
            }
            LiteralKind::Char => Ty::primitive(Primitive::Char),
            LiteralKind::Byte => Ty::primitive(Primitive::U8),
            LiteralKind::Str => Ty::primitive(Primitive::Str).reference(false),
            LiteralKind::CStr => lang_type(self.db, self.def.krate, "CStr", &[]).reference(false),
            LiteralKind::ByteStr => {
                let length = sage_syntax::string_bytes(text.as_str()).map(|bytes| bytes.len());
                let length = length.map_or(Ty::UNKNOWN, Ty::length);
                Ty::new(Head::Array, &[Ty::primitive(Primitive::U8), length]).reference(false)
            }
        }
    }

    fn tuple(&mut self, id: ExprId, elements: &[ExprId], expected: Expected) -> Ty {
        let expected = expected.exact().map(|ty| self.settled(ty)).filter(|ty| ty.head() == Head::Tuple);
        let expected = expected.map_or(&[][..], Ty::arguments);
        let types = elements.iter().enumerate().map(|(position, &element)| match expected.get(position) {
            Some(&ty) => {
                self.coerced(element, ty);
                ty
            }
            None => self.value(element, Expected::Nothing),
        });
        let ty = Ty::tuple(&types.collect::<Arguments>());
        ty.arguments().iter().for_each(|&element| self.require_sized(element, self.code[id].span));
        ty
    }

    fn expected_element(&mut self, expected: Expected) -> Option<Ty> {
        let sequence = self.settled(expected.any()?);
        Some(sequence.first())
            .filter(|element| matches!(sequence.head(), Head::Array | Head::Slice) && !element.is_open())
    }

    fn array(&mut self, elements: &[ExprId], expected: Expected) -> Ty {
        let expected = self.expected_element(expected);
        let (mut merge, mut first) = (Merge::new(expected), None);
        for &element in elements {
            let like = expected.or(first).map_or(Expected::Nothing, Expected::Type);
            let ty = self.expr(element, like);
            self.merge(&mut merge, element, ty);
            first = first.or(merge.so_far());
        }
        let element = match merge.so_far() {
            Some(ty) => ty,
            None if elements.is_empty() => self.fresh(),
            None => self.diverging_variable(),
        };
        elements.first().into_iter().for_each(|&first| self.require_sized(element, self.code[first].span));
        Ty::new(Head::Array, &[element, Ty::length(elements.len())])
    }

    fn repeat(&mut self, id: ExprId, element: ExprId, length: ExprId, expected: Expected) -> Ty {
        let length = self.lower(|lowerer| lowerer.constant(length, Ty::usize()));
        let ty = self.expected_element(expected).unwrap_or_else(|| self.fresh());
        self.coerced(element, ty);
        self.require_sized(ty, self.code[element].span);
        self.deferred.repeats.push(id);
        Ty::new(Head::Array, &[ty, length])
    }

    fn reference(&mut self, operand: ExprId, mutable: bool, raw: bool, expected: Expected) -> Ty {
        let pointer = expected.exact().map(|ty| self.settled(ty));
        let expected = match pointer.filter(|ty| matches!(ty.head(), Head::Reference { .. } | Head::Pointer { .. })) {
            Some(pointer) if self.is_place(operand) => Expected::Type(pointer.first()),
            Some(pointer) => self.expect_unsizable(pointer.first()),
            None => Expected::Nothing,
        };
        let referent = self.value(operand, expected);
        let referent = self.coerce_arm(operand, referent, expected);
        if raw && !self.has_address(operand) {
            self.report_about(&[referent], Diagnostic::new(FormError::AddressOfTemporary, self.code[operand].span));
        }
        Ty::new(if raw { Head::Pointer { mutable } } else { Head::Reference { mutable } }, &[referent])
    }

    fn range(&mut self, start: Option<ExprId>, end: Option<ExprId>, inclusive: bool, expected: Expected) -> Ty {
        let name = match (start, end, inclusive) {
            (None, None, _) => return lang_type(self.db, self.def.krate, "RangeFull", &[]),
            (Some(_), None, _) => "RangeFrom",
            (None, Some(_), false) => "RangeTo",
            (None, Some(_), true) => "RangeToInclusive",
            (Some(_), Some(_), false) => "Range",
            (Some(_), Some(_), true) => "RangeInclusive",
        };
        let bound = self.fresh();
        let ty = lang_type(self.db, self.def.krate, name, &[bound]);
        self.unify_if_expected(expected, ty);
        start.into_iter().chain(end).for_each(|expr| self.coerced(expr, bound));
        start.or(end).into_iter().for_each(|expr| self.require_sized(bound, self.code[expr].span));
        ty
    }
}
