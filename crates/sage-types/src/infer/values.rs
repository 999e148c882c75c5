//! What a value's type must be beyond matching: sized, `Copy` where it is repeated, signed where it is negated.
//!
//! These wait for the end of the body. By then nearly all are plain from the type, and need no goal.

use sage_ir::code::{BlockKind, ExprId, ExprKind, NodeSpan};
use sage_ir::diagnostic;
use sage_resolve::DefKind;

use super::{Inferer, Reason};
use crate::item::{operator_trait, unsized_tail};
use crate::solve::{Evaluation, is_plainly_sized};
use crate::ty::{Head, Ty};

impl Inferer<'_> {
    pub(super) fn require_sized(&mut self, ty: Ty, span: NodeSpan) {
        if self.may_be_unsized(ty) {
            self.deferred.sized.push((ty, span));
        }
    }

    pub(super) fn check_values(&mut self) {
        self.select_obligations();
        for id in std::mem::take(&mut self.deferred.repeats) {
            self.check_repeat(id);
        }
        for (ty, span) in std::mem::take(&mut self.deferred.sized) {
            if self.may_be_unsized(ty) && !self.shallow(ty).is_open() {
                self.require(Ty::implements(self.solver.lang.sized, &[ty]), span, Reason::Other);
            }
        }
        for (ty, span) in std::mem::take(&mut self.deferred.negated) {
            if is_unsigned(self.shallow(ty))
                && let Some((trait_, ..)) = *operator_trait(self.db, self.def.krate, "neg", "neg")
            {
                self.require(Ty::implements(trait_, &[ty]), span, Reason::Other);
            }
        }
    }

    pub(super) fn may_be_unsized(&self, ty: Ty) -> bool {
        let ty = self.shallow(ty);
        match ty.head() {
            Head::Adt(def) => unsized_tail(self.db, def).is_some(),
            _ => !is_plainly_sized(ty),
        }
    }

    fn check_repeat(&mut self, id: ExprId) {
        let ExprKind::Repeat { element, length } = self.code[id].kind else { return };
        let (array, span) = (self.body.expr(id), self.code[element].span);
        if self.is_constant(element) {
            return;
        }
        let goal = Ty::implements(self.solver.lang.copy, &[array.first()]);
        match self.known(array.argument(1), self.code[length].span).head() {
            Head::Integer(0 | 1) | Head::Unknown => {}
            Head::Unevaluated(_) => {
                if self.solver.evaluate(goal) == Evaluation::Fails {
                    self.skip(diagnostic::Reason::UnevaluatedConstant, span);
                }
            }
            _ => self.require(goal, span, Reason::Other),
        }
    }

    /// Such an element is evaluated anew for each place in the array.
    fn is_constant(&self, element: ExprId) -> bool {
        match &self.code[self.code.unwrapped(element)].kind {
            ExprKind::Block(block) => block.kind == BlockKind::Const,
            ExprKind::Path(path) => {
                self.body.path(*path).is_some_and(|def| self.solver.items.info(def).kind == DefKind::Const)
            }
            _ => false,
        }
    }
}

pub(super) fn is_unsigned(ty: Ty) -> bool {
    matches!(ty.head(), Head::Primitive(primitive) if primitive.name().starts_with('u'))
}
