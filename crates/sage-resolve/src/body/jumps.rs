//! Finds the loop or block that each `break` and `continue` leaves.

use sage_ir::code::{ExprId, ExprKind, Name};
use sage_ir::diagnostic::{BodyError, Diagnostic, DiagnosticKind, NameError, ScopeError};

use super::names::Names;
use super::ribs::Rib;
use crate::LifetimeOrLabel;

impl Names<'_> {
    pub(super) fn jump(&mut self, id: ExprId, label: Option<&Name>) {
        let target = match label {
            Some(label) => self.labelled_target(id, label),
            None => self.innermost_loop(id),
        };
        if let ExprKind::Break { value: Some(_), .. } = self.code[id].kind
            && target.is_some_and(|it| matches!(self.code[it].kind, ExprKind::While { .. } | ExprKind::For { .. }))
        {
            return self.report(Diagnostic::new(ScopeError::ValueOfConditionalLoop, self.code[id].span));
        }
        self.resolved.jumps.extend(target.map(|target| (id, target)));
    }

    fn innermost_target(&self) -> Option<Rib<'_>> {
        let is_target =
            |rib: &Rib<'_>| matches!(rib, Rib::Target { .. } | Rib::Barrier | Rib::Constant | Rib::Condition);
        self.ribs.without_locals().find(is_target)
    }

    fn innermost_loop(&mut self, jump: ExprId) -> Option<ExprId> {
        let error: DiagnosticKind = match self.innermost_target() {
            Some(Rib::Target { expr, is_loop: true, .. }) => return Some(expr),
            Some(Rib::Target { .. }) => ScopeError::UnlabelledInBlock.into(),
            Some(Rib::Condition) => ScopeError::UnlabelledInCondition.into(),
            Some(Rib::Barrier) => BodyError::JumpOutOfClosure.into(),
            _ => BodyError::JumpOutsideLoop.into(),
        };
        self.report(Diagnostic::new(error, self.code[jump].span));
        None
    }

    fn labelled_target(&mut self, id: ExprId, wanted: &Name) -> Option<ExprId> {
        let (name, jump, mut is_cut_off) = (wanted.symbol, &self.code[id], false);
        let found = self.find_rib(wanted, |rib, marks| {
            is_cut_off |= matches!(rib, Rib::Barrier | Rib::Constant);
            match rib {
                Rib::Target { label: Some(label), expr, is_loop }
                    if label.symbol == name && marks.contains(&label.mark) =>
                {
                    Some((label.span, expr, is_loop))
                }
                _ => None,
            }
        });
        let Some((declaration, target, is_loop)) = found else {
            self.report(Diagnostic::new(NameError::UndeclaredLabel { name }, wanted.span));
            return None;
        };
        self.resolved.lifetimes_and_labels.push((*wanted, LifetimeOrLabel::Here(declaration)));
        if is_cut_off {
            self.report(Diagnostic::new(ScopeError::UnreachableLabel { name }, wanted.span));
            if let Some(Rib::Barrier) = self.innermost_target() {
                self.report(Diagnostic::new(BodyError::JumpOutOfClosure, jump.span));
            }
            return None;
        }
        if !is_loop && matches!(jump.kind, ExprKind::Continue { .. }) {
            self.report(Diagnostic::new(ScopeError::ContinueToBlock, jump.span));
            return None;
        }
        Some(target)
    }
}
