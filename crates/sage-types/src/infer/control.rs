//! Blocks, statements, branches, loops and jumps.

use sage_ir::code::{Arm, Block, BlockKind, ExprId, ExprKind, NodeSpan, PatId, StatementKind, TypeId};
use sage_ir::diagnostic::{Diagnostic, FormError, TypeError};

use super::coerce::Merge;
use super::{Expected, Inferer};
use crate::ty::Ty;

/// Where control can go, within one function, closure or async block.
#[derive(Default)]
pub(super) struct Flow {
    /// Whether the expression being inferred cannot reach its end.
    pub diverges: bool,
    /// Whether code that could not be read has been met, which may have diverged or jumped.
    pub may_diverge: bool,
    /// What `return` and `?` give.
    pub output: Option<Ty>,
    /// A function's body and its written output, which rustc marks when the body has no value.
    pub written_output: Option<(ExprId, NodeSpan)>,
    has_wrong_return: bool,
    breakables: Vec<Breakable>,
}

/// A `loop` or a labelled block.
struct Breakable {
    expr: ExprId,
    merge: Merge,
    is_left: bool,
}

impl Inferer<'_> {
    pub(super) fn block(&mut self, id: ExprId, block: &Block, expected: Expected) -> Ty {
        let outer_scope = self.scope;
        self.scope = block.scope.unwrap_or(outer_scope);
        let ty = match block.kind {
            BlockKind::Async => self.async_block(id, |inferer, output| {
                let ty = inferer.block_contents(id, block, Expected::Type(output));
                inferer.coerce(id, ty, output);
            }),
            BlockKind::Try => {
                let ty = expected.exact().unwrap_or_else(|| self.fresh());
                let (outer, diverges) = (self.flow.output.replace(ty), self.flow.diverges);
                let output = self.solver.associated(self.solver.lang.try_output, &[ty]);
                self.block_contents(id, block, Expected::Type(output));
                (self.flow.output, self.flow.diverges) = (outer, diverges);
                ty
            }
            BlockKind::Const => {
                let output = self.flow.output.take();
                let ty = self.block_contents(id, block, expected);
                self.flow.output = output;
                ty
            }
            _ => self.block_contents(id, block, expected),
        };
        self.scope = outer_scope;
        ty
    }

    /// For a closure or an async block, which control neither enters nor leaves.
    pub(super) fn in_own_flow(&mut self, output: Ty, work: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.flow, Flow { output: Some(output), ..Flow::default() });
        work(self);
        self.flow = outer;
    }

    fn block_contents(&mut self, id: ExprId, block: &Block, expected: Expected) -> Ty {
        let merge = Merge::new(expected.exact());
        let (mut merge, is_left, tail) = match block.label {
            Some(_) => self.breakable(id, merge, |inferer| inferer.statements(block, expected)),
            None => (merge, false, self.statements(block, expected)),
        };
        match tail {
            // With no type to coerce to, `{ reference }` moves a `&mut` and does not reborrow it.
            Some((_, ty)) if block.label.is_none() && merge.so_far().is_none() => return ty,
            Some((tail, ty)) => self.merge(&mut merge, tail, ty),
            None if self.flow.diverges => {}
            None if self.flow.may_diverge && merge.so_far() != Some(Ty::UNIT) => return Ty::UNKNOWN,
            None => {
                if let Err(expected) = self.try_merge(&mut merge, id, Ty::UNIT) {
                    let output = self.flow.written_output.filter(|(body, _)| *body == id);
                    self.report_mismatch(output.map_or(self.code[id].span, |(_, span)| span), expected, Ty::UNIT);
                }
            }
        }
        self.flow.diverges &= !is_left;
        merge.result()
    }

    /// Gives the tail and its type.
    fn statements(&mut self, block: &Block, expected: Expected) -> Option<(ExprId, Ty)> {
        for statement in &block.statements {
            match statement.kind {
                StatementKind::Let { pattern, ty, value, otherwise, .. } => {
                    self.declaration(pattern, ty, value, otherwise)
                }
                StatementKind::Expr { expr, semicolon: true } => _ = self.expr(expr, Expected::Nothing),
                StatementKind::Expr { expr, semicolon: false } => self.coerced(expr, Ty::UNIT),
                StatementKind::Item { .. } => {}
            }
        }
        block.tail.map(|tail| (tail, self.expr(tail, expected)))
    }

    fn declaration(
        &mut self,
        pattern: PatId,
        written: Option<TypeId>,
        value: Option<ExprId>,
        otherwise: Option<ExprId>,
    ) {
        let ty = match (written.map(|ty| self.written_type(ty)), value) {
            (Some(ty), Some(value)) => {
                self.coerced(value, ty);
                ty
            }
            (None, Some(value)) => self.value(value, Expected::Nothing),
            (ty, None) => ty.unwrap_or_else(|| self.fresh()),
        };
        let Some(otherwise) = otherwise else { return self.irrefutable_pattern(pattern, ty) };
        self.pattern(pattern, ty);
        let diverges = self.flow.diverges;
        let ty = self.expr(otherwise, Expected::Nothing);
        if !self.coerce(otherwise, ty, Ty::NEVER) {
            self.report_mismatch(self.code[otherwise].span, Ty::NEVER, ty);
        }
        self.flow.diverges = diverges;
    }

    /// A variable is not passed on to branches: the first would bind it, and leave no room to coerce the others.
    fn for_branches(&mut self, expected: Expected) -> Expected {
        match expected {
            Expected::Type(ty) if self.shallow(ty).is_open() && self.settled(ty).is_open() => Expected::Nothing,
            Expected::Hint(ty) if self.shallow(ty).is_number() => Expected::Nothing,
            expected => expected,
        }
    }

    pub(super) fn conditional(
        &mut self,
        id: ExprId,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
        expected: Expected,
    ) -> Ty {
        self.coerced(condition, Ty::bool());
        let condition_diverges = std::mem::take(&mut self.flow.diverges);
        let expected = self.for_branches(expected);
        let then_type = self.expr(then, expected);
        let then_diverges = std::mem::take(&mut self.flow.diverges);
        let otherwise = otherwise.map(|otherwise| (otherwise, self.expr(otherwise, expected)));
        self.flow.diverges = condition_diverges || (then_diverges && self.flow.diverges);
        let mut merge = Merge::new(expected.exact());
        self.merge(&mut merge, then, then_type);
        let Some((otherwise, ty)) = otherwise else {
            let Err(expected) = self.try_merge(&mut merge, id, Ty::UNIT) else { return Ty::UNIT };
            let error = TypeError::MissingElse { expected: self.show(expected) };
            self.report_about(&[expected], Diagnostic::new(error, self.code[id].span));
            return Ty::UNKNOWN;
        };
        self.merge_branch(&mut merge, otherwise, ty);
        merge.result()
    }

    /// A block without a value is marked at its last statement, whose `;` is often the slip.
    fn merge_branch(&mut self, merge: &mut Merge, branch: ExprId, ty: Ty) {
        let Err(expected) = self.try_merge(merge, branch, ty) else { return };
        let last = &self.code[self.last_expression(branch)];
        let statement = if let ExprKind::Block(block) = &last.kind { block.statements.last() } else { None };
        self.report_mismatch(statement.map_or(last.span, |statement| statement.span), expected, ty);
    }

    pub(super) fn let_condition(&mut self, pattern: PatId, value: ExprId) -> Ty {
        let ty = self.value(value, Expected::Nothing);
        self.pattern(pattern, ty);
        Ty::bool()
    }

    pub(super) fn matched(&mut self, scrutinee: ExprId, arms: &[Arm], expected: Expected) -> Ty {
        let ty = self.value(scrutinee, Expected::Nothing);
        let scrutinee_diverges = self.flow.diverges;
        arms.iter().for_each(|arm| self.pattern(arm.pattern, ty));
        let expected = self.for_branches(expected);
        // Where `()` is expected rustc first compares the arms with one another.
        let mut merge = Merge::new(expected.exact().filter(|&ty| ty != Ty::UNIT));
        let mut all_diverge = true;
        for arm in arms {
            arm.guard.iter().for_each(|&guard| self.coerced(guard, Ty::bool()));
            self.flow.diverges = false;
            let ty = self.expr(arm.body, expected);
            all_diverge &= self.flow.diverges;
            self.merge_branch(&mut merge, arm.body, ty);
        }
        self.flow.diverges = scrutinee_diverges || all_diverge;
        merge.result()
    }

    pub(super) fn endless_loop(&mut self, id: ExprId, body: ExprId, expected: Expected) -> Ty {
        let (merge, is_left, ()) = self.breakable(id, Merge::new(expected.exact()), |it| it.coerced(body, Ty::UNIT));
        self.flow.diverges = !is_left;
        if !is_left && self.flow.may_diverge { Ty::UNKNOWN } else { merge.result() }
    }

    pub(super) fn while_loop(&mut self, condition: ExprId, body: ExprId) -> Ty {
        let (errors, ty) = (self.notes.diagnostics.len(), self.expr(condition, Expected::Type(Ty::bool())));
        // `while Some(x) = next()` lacks its `let`, and has an error for that already.
        let has_error = self.notes.diagnostics.len() > errors || self.is_reported_by_name(self.code[condition].span);
        let is_explained = has_error && matches!(self.code[condition].kind, ExprKind::Assign { .. });
        if !self.coerce(condition, ty, Ty::bool()) && !is_explained {
            self.report_mismatch(self.code[self.last_expression(condition)].span, Ty::bool(), ty);
        }
        self.loop_body(body)
    }

    /// Of a loop that may run no times.
    pub(super) fn loop_body(&mut self, body: ExprId) -> Ty {
        let diverges = self.flow.diverges;
        self.coerced(body, Ty::UNIT);
        self.flow.diverges = diverges;
        Ty::UNIT
    }

    pub(super) fn break_with(&mut self, id: ExprId, value: Option<ExprId>) -> Ty {
        let target = self.resolved.jumps.get(&id);
        let Some(position) = self.flow.breakables.iter().rposition(|breakable| Some(&breakable.expr) == target) else {
            self.flow.may_diverge |= target.is_none();
            self.unchecked(value.as_slice());
            return if target.is_none() { Ty::UNKNOWN } else { Ty::NEVER };
        };
        let expected = self.flow.breakables[position].merge.so_far().map_or(Expected::Nothing, Expected::Type);
        let ty = value.map_or(Ty::UNIT, |value| self.expr(value, expected));
        let mut merge = std::mem::replace(&mut self.flow.breakables[position].merge, Merge::new(None));
        self.merge(&mut merge, value.unwrap_or(id), ty);
        let breakable = &mut self.flow.breakables[position];
        breakable.merge = merge;
        breakable.is_left |= !self.flow.diverges;
        Ty::NEVER
    }

    pub(super) fn return_with(&mut self, id: ExprId, value: Option<ExprId>) -> Ty {
        let Some(output) = self.flow.output else {
            self.report(Diagnostic::new(FormError::ReturnOutsideFunction, self.code[id].span));
            self.unchecked(value.as_slice());
            return Ty::NEVER;
        };
        match value {
            Some(value) => self.returned(value, output),
            None if self.unify(output, Ty::UNIT) => {}
            None => {
                self.report_about(&[output], Diagnostic::new(TypeError::ReturnWithoutValue, self.code[id].span));
            }
        }
        Ty::NEVER
    }

    /// Of the values that one body returns, only the first that is wrong is reported.
    pub(super) fn returned(&mut self, value: ExprId, output: Ty) {
        let ty = self.expr(value, Expected::Type(output));
        if !self.coerce(value, ty, output) && !std::mem::replace(&mut self.flow.has_wrong_return, true) {
            self.report_mismatch(self.code[self.last_expression(value)].span, output, ty);
        }
    }

    /// Also tells whether a `break` leaves it.
    fn breakable<T>(&mut self, expr: ExprId, merge: Merge, work: impl FnOnce(&mut Self) -> T) -> (Merge, bool, T) {
        self.flow.breakables.push(Breakable { expr, merge, is_left: false });
        let result = work(self);
        let breakable = self.flow.breakables.pop().expect("pushed above, and each use pops its own");
        (breakable.merge, breakable.is_left, result)
    }
}
