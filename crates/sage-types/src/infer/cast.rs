//! `as`.

use sage_ir::code::{ExprId, ExprKind, TypeId};
use sage_ir::diagnostic::{AmbiguityError, Diagnostic};

use super::{Expected, Inferer};
use crate::ty::{Flags, Head, Ty};

impl Inferer<'_> {
    pub(super) fn cast(&mut self, id: ExprId, operand: ExprId, target: TypeId) -> Ty {
        let target = self.written_type(target);
        let target = self.solver.table.resolve(target);
        let source = self.expr(operand, Expected::Hint(target));
        // A cast settles no variable until the rest of the body, and the default type of each number, have had their say.
        let is_open = target.has(Flags::VARIABLE) || self.solver.table.resolve(source).has(Flags::VARIABLE);
        if is_open || !self.coerce(operand, source, target) {
            self.deferred.casts.push((id, source, target));
        }
        target
    }

    pub(super) fn check_casts(&mut self) {
        let mut is_faultless = None;
        for (id, source, target) in std::mem::take(&mut self.deferred.casts) {
            let ExprKind::Cast { operand, ty } = self.code[id].kind else { continue };
            let source = self.known(source, self.code[operand].span);
            if self.coerce(operand, source, target) {
                continue;
            }
            let [source, target] = [source, target].map(|ty| self.solver.table.resolve(ty));
            if let (Head::Reference { .. }, Head::Array, Head::Pointer { .. }) =
                (source.head(), source.first().head(), target.head())
            {
                self.unify(source.first().first(), target.first());
            }
            if let (Head::Dyn, Head::Dyn) = (source.first().head(), target.first().head()) {
                self.unify(source.first().first(), target.first().first());
            }
            if source.is_integer()
                && self.may_be_wide(target)
                && *is_faultless.get_or_insert_with(|| self.is_faultless())
            {
                self.report(Diagnostic::new(AmbiguityError::PointerKind, self.code[ty].span));
            }
            self.body.conversions.push(id);
        }
    }

    /// Whether it is a pointer to a variable without bounds. One such as `Sized` may tell that it is thin.
    fn may_be_wide(&self, ty: Ty) -> bool {
        let pointee = self.shallow(ty.first());
        matches!(ty.head(), Head::Pointer { .. })
            && pointee.is_open()
            && self.obligations.about(pointee).next().is_none()
    }
}
