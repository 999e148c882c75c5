//! Where a place is changed, the `*` and the indexing that lead to it call `DerefMut` and `IndexMut`.

use rustc_hash::FxHashSet;
use sage_ir::code::{Code, ExprId, ExprKind, OperandKind, PatId, PatKind, StatementKind, UnaryOperator};
use sage_ir::diagnostic::{Diagnostic, FormError};
use sage_ir::id::DefId;
use sage_resolve::DefKind;

use crate::body::{AdjustmentKind, TypedBody};
use crate::instance::Instance;
use crate::solve::{Evaluation, Solver};
use crate::ty::{Head, Ty};

/// For a body whose types are final. Where the `Mut` trait is not implemented, the borrow checker has the error.
pub(super) fn choose_mutable_callees(code: &Code, body: &mut TypedBody, solver: &mut Solver<'_>) {
    let lang = solver.lang;
    if !body.implicit_calls.iter().any(|(_, call)| call.def == lang.deref_method || call.def == lang.index_method) {
        return;
    }
    let mut mutation = Mutation { code, body, solver, changed: FxHashSet::default() };
    for (id, expr) in code.exprs.iter() {
        mutation.find_changes(id, &expr.kind);
    }
    let Mutation { changed, .. } = mutation;
    for (_, call) in body.implicit_calls.iter_mut().filter(|entry| changed.contains(*entry)) {
        call.def = if call.def == lang.deref_method { lang.deref_mut_method } else { lang.index_mut_method };
    }
}

struct Mutation<'a, 'db> {
    code: &'a Code,
    body: &'a mut TypedBody,
    solver: &'a mut Solver<'db>,
    /// The calls that are replaced.
    changed: FxHashSet<(ExprId, Instance)>,
}

impl Mutation<'_, '_> {
    fn find_changes(&mut self, id: ExprId, kind: &ExprKind) {
        let borrow = self.body.adjustments(id).position(|it| it.kind == AdjustmentKind::Borrow { mutable: true });
        if let Some(count) = borrow {
            self.adjusted(id, count);
        }
        match kind {
            ExprKind::Assign { target, .. } => self.assignee(*target),
            ExprKind::Assembly(assembly) => {
                for operand in &assembly.operands {
                    if let OperandKind::Register { output: Some(place), .. } = operand.kind {
                        self.whole(place);
                    }
                }
            }
            ExprKind::Reference { operand, mutable: true, .. } => self.whole(*operand),
            ExprKind::Call { callee, .. } if self.is_called_mutably(id, *callee) => self.whole(*callee),
            ExprKind::Let { pattern, value, .. } if self.borrows_mutably(*pattern) => self.whole(*value),
            ExprKind::Match { scrutinee, arms } if arms.iter().any(|arm| self.borrows_mutably(arm.pattern)) => {
                self.whole(*scrutinee);
            }
            ExprKind::Block(block) => {
                for statement in &block.statements {
                    if let StatementKind::Let { pattern, value: Some(value), .. } = statement.kind
                        && self.borrows_mutably(pattern)
                    {
                        self.whole(value);
                    }
                }
            }
            _ => {}
        }
    }

    fn is_called_mutably(&self, call: ExprId, callee: ExprId) -> bool {
        match self.body.adjusted_expr(callee).head() {
            Head::Closure(id) => self.body.closure(id).is_some_and(|it| it.kind != Some(crate::ClosureKind::Fn)),
            _ => self.body.callee(call).is_some_and(|method| method.def == self.solver.lang.call_mut_method),
        }
    }

    fn assignee(&mut self, id: ExprId) {
        match &self.code[id].kind {
            ExprKind::Tuple(parts) | ExprKind::Array(parts) | ExprKind::Call { arguments: parts, .. } => {
                parts.iter().for_each(|&part| self.assignee(part));
            }
            ExprKind::Record(record) => record.fields.iter().for_each(|field| self.assignee(field.value)),
            _ => self.place(id),
        }
    }

    /// Whether a `ref mut` is written in it.
    fn borrows_mutably(&self, id: PatId) -> bool {
        let mut found = matches!(self.code[id].kind, PatKind::Ident { by_reference: true, mutable: true, .. });
        self.code[id].kind.for_each_child(|inner| found = found || self.borrows_mutably(inner));
        found
    }

    fn whole(&mut self, id: ExprId) {
        self.adjusted(id, self.body.adjustments(id).count());
    }

    /// The place after the first `count` adjustments is changed.
    fn adjusted(&mut self, id: ExprId, count: usize) {
        let start = self.body.adjustments.partition_point(|(other, _)| other.index() < id.index());
        for position in (start..start + count).rev() {
            let before = if position == start { self.body.expr(id) } else { self.body.adjustments[position - 1].1.ty };
            match self.body.adjustments[position].1.kind {
                AdjustmentKind::Deref if matches!(before.head(), Head::Pointer { .. }) => return,
                AdjustmentKind::Deref | AdjustmentKind::Unsize => {}
                AdjustmentKind::OverloadedDeref { .. } => {
                    if self.replace(id, Instance::new(self.solver.lang.deref_method, &[before])).is_some() {
                        self.body.adjustments[position].1.kind = AdjustmentKind::OverloadedDeref { mutable: true };
                    }
                }
                _ => return,
            }
        }
        self.place(id);
    }

    /// Whether it is a field of a union, or a part of one. Writing through it would drop a value that may not be there.
    fn is_in_union(&self, id: ExprId) -> bool {
        let ExprKind::Field { base, .. } = self.code[self.code.unwrapped(id)].kind else { return false };
        let is_union = |def| self.solver.items.info(def).kind == DefKind::Union;
        self.body.expr(base).definition().is_some_and(is_union) || self.is_in_union(base)
    }

    fn place(&mut self, id: ExprId) {
        let base = match self.code[id].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => return self.whole(inner),
            ExprKind::Field { base, .. } => {
                let is_wrapped = self.body.expr(base).head() == Head::Adt(self.solver.lang.manually_drop);
                if is_wrapped && self.body.adjustments(base).next().is_some() && self.is_in_union(base) {
                    let error = Diagnostic::new(FormError::ImplicitDerefOfUnionField, self.code[base].span);
                    self.body.diagnostics.push(error);
                }
                return self.whole(base);
            }
            ExprKind::Index { base, .. } | ExprKind::Unary { operator: UnaryOperator::Deref, operand: base } => base,
            _ => return,
        };
        if let Ok(position) = self.body.callees.binary_search_by_key(&id.index(), |(expr, _)| expr.index())
            && let Some(method) = self.replace(id, self.body.callees[position].1)
        {
            self.body.callees[position].1.def = method;
        }
        if !matches!(self.body.adjusted_expr(base).head(), Head::Pointer { .. }) {
            self.whole(base);
        }
    }

    /// The method that is called in place of `call`, if its trait is implemented.
    fn replace(&mut self, id: ExprId, call: Instance) -> Option<DefId> {
        let lang = self.solver.lang;
        let (trait_, method) = match call.def {
            def if def == lang.deref_method => (lang.deref_mut, lang.deref_mut_method),
            def if def == lang.index_method => (lang.index_mut, lang.index_mut_method),
            _ => return None,
        };
        if self.solver.evaluate(Ty::implements(trait_, call.arguments())) == Evaluation::Fails {
            return None;
        }
        self.changed.insert((id, call));
        Some(method)
    }
}
