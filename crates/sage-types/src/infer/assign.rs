//! Assignments, which may take a value apart as a pattern does.

use sage_ir::code::{ExprId, ExprKind, FieldStyle, NodeSpan};
use sage_ir::diagnostic::{BodyError, Diagnostic, TypeError};
use sage_resolve::{DefKind, Meaning, def_info};

use super::pattern::around_rest;
use super::{Expected, Inferer};
use crate::lower::whole_meaning;
use crate::ty::{Arguments, Head, Ty};

impl Inferer<'_> {
    pub(super) fn assignment(
        &mut self,
        id: ExprId,
        operator: NodeSpan,
        target: ExprId,
        value: ExprId,
        expected: Expected,
    ) -> Ty {
        if self.destructures(target) {
            let ty = self.value(value, Expected::Nothing);
            self.assignee(operator, target, ty);
            return Ty::UNIT;
        }
        let ty = self.expr(target, Expected::Nothing);
        if expected.exact() == Some(Ty::bool()) {
            // `==` was meant, so neither side is at fault.
            let found = self.expr(value, Expected::Nothing);
            let error = TypeError::Mismatch(self.mismatch(Ty::bool(), Ty::UNIT));
            self.report_about(&[ty, found], Diagnostic::new(error, self.code[id].span));
            return Ty::UNKNOWN;
        }
        if self.demand_place(false, operator, target) {
            self.coerced(value, ty);
            self.require_sized(ty, self.code[target].span);
        } else {
            self.unchecked(&[value]);
        }
        Ty::UNIT
    }

    /// Tells whether the target, which has been inferred, can be assigned to.
    pub(super) fn demand_place(&mut self, is_compound: bool, operator: NodeSpan, target: ExprId) -> bool {
        let is_place = match self.code[self.code.unwrapped(target)].kind {
            ExprKind::Path(path) => self.body.path(path).is_none_or(|def| match def_info(self.db, def).kind {
                // A unit struct or variant is a pattern that takes nothing apart.
                DefKind::Struct(FieldStyle::Unit) | DefKind::Variant(FieldStyle::Unit) => !is_compound,
                kind => kind == DefKind::Static,
            }),
            ExprKind::Error | ExprKind::Opaque(_) | ExprKind::Macro { .. } => true,
            _ => self.is_place(target),
        };
        if !is_place {
            self.report(Diagnostic::new(BodyError::NotAPlace { is_compound }, operator));
        }
        is_place
    }

    fn destructures(&self, target: ExprId) -> bool {
        match self.code[target].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => {
                self.is_rest(inner) || self.destructures(inner)
            }
            ExprKind::Underscore | ExprKind::Tuple(_) | ExprKind::Array(_) | ExprKind::Record(_) => true,
            ExprKind::Call { callee, .. } => match self.code[callee].kind {
                ExprKind::Path(path) => match whole_meaning(self.resolved, path) {
                    Some(Meaning::Def(def)) => def_info(self.db, def).kind != DefKind::Function,
                    Some(Meaning::Local(_)) => false,
                    _ => true,
                },
                _ => false,
            },
            _ => false,
        }
    }

    fn is_rest(&self, expr: ExprId) -> bool {
        matches!(self.code[expr].kind, ExprKind::Range { start: None, end: None, .. })
    }

    fn assignee(&mut self, operator: NodeSpan, id: ExprId, ty: Ty) {
        let (code, ty) = (self.code, self.settled(ty));
        if !self.destructures(id) {
            let place = self.expr(id, Expected::Nothing);
            if self.demand_place(false, operator, id) && !self.coerce(id, ty, place) {
                self.report_mismatch(code[id].span, place, ty);
            }
            return;
        }
        self.body.exprs[id.index()] = Some(ty);
        match &code[id].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } if !self.is_rest(*inner) => {
                self.assignee(operator, *inner, ty);
            }
            ExprKind::Tuple(elements) if elements.iter().any(|&element| self.is_rest(element)) => {
                self.assignees(operator, elements, if ty.head() == Head::Tuple { ty.arguments() } else { &[] });
            }
            ExprKind::Tuple(elements) => {
                let types: Arguments = elements.iter().map(|_| self.fresh()).collect();
                self.demand(code[id].span, ty, Ty::tuple(&types));
                self.assignees(operator, elements, &types);
            }
            ExprKind::Array(elements) => self.array_assignee(operator, code[id].span, elements, ty),
            ExprKind::Call { callee, arguments } => {
                let constructor = self.expr(*callee, Expected::Nothing);
                let mut parts = self.solver.callable_parts(constructor).unwrap_or_default();
                self.demand(code[id].span, ty, parts.pop().unwrap_or_default());
                let rest = arguments.iter().filter(|&&argument| self.is_rest(argument)).count();
                let span = arguments.first().map_or(code[id].span, |&first| code[first].span);
                if !constructor.is_unknown()
                    && !self.check_field_count(span, parts.len(), arguments.len() - rest, rest > 0)
                {
                    parts.clear();
                }
                self.assignees(operator, arguments, &parts);
            }
            ExprKind::Record(record) => {
                let found = self.record_path(record.path, None);
                self.demand(code[id].span, ty, found.map_or(Ty::UNKNOWN, |(ty, _)| ty));
                for field in &record.fields {
                    let ty = found.and_then(|(ty, owner)| self.named_field(ty, owner, field.name));
                    self.assignee(operator, field.value, ty.unwrap_or_default());
                }
                if let Some((_, owner)) = found {
                    let written: Vec<_> = record.fields.iter().map(|field| (field.name, field.span)).collect();
                    self.check_pattern_fields(code[id].span, owner, &written, record.has_rest);
                }
            }
            _ => {}
        }
    }

    fn array_assignee(&mut self, operator: NodeSpan, span: NodeSpan, elements: &[ExprId], ty: Ty) {
        let has_rest = elements.iter().any(|&element| self.is_rest(element));
        if ty.is_open() && !has_rest {
            let array = Ty::new(Head::Array, &[self.fresh(), Ty::length(elements.len())]);
            self.unify(ty, array);
        }
        let (ty, written) = (self.known(ty, span), elements.len() - usize::from(has_rest));
        let (mut element, length) = (ty.first(), ty.argument(1));
        match (ty.head(), length.head()) {
            (Head::Array, Head::Integer(length)) => self.check_array_length(span, length, written, has_rest),
            (Head::Array, _) if length.is_open() && !has_rest => _ = self.unify(length, Ty::length(written)),
            (Head::Array | Head::Slice, _) => {}
            // A reference is looked through, as by any pattern.
            (Head::Reference { .. }, _) => element = Ty::UNKNOWN,
            _ => {
                self.report_about(&[ty], Diagnostic::new(TypeError::ExpectedSlice { found: self.show(ty) }, span));
                element = Ty::UNKNOWN;
            }
        }
        self.assignees(operator, elements, &vec![element; elements.len()]);
    }

    fn assignees(&mut self, operator: NodeSpan, elements: &[ExprId], types: &[Ty]) {
        let rest = elements.iter().position(|&element| self.is_rest(element));
        around_rest(elements, rest, types).for_each(|(element, ty)| self.assignee(operator, element, ty));
    }
}
