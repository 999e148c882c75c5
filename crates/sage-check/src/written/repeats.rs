//! The length of `[x; n]`, which may mention a generic parameter but not depend on it.

use sage_ir::code::{ExprId, ExprKind, PathId};
use sage_ir::diagnostic::WrittenError;
use sage_resolve::{DefKind, def_info, diagnostic_name};
use sage_types::{Flags, Head, Instance, Target, Ty, generics};

use super::Checker;
use crate::Subject;

impl Checker<'_, '_> {
    pub(super) fn repeat_count(&mut self, repeat: ExprId, length: ExprId) {
        let (code, mut pending) = (self.subject.code, vec![length]);
        while let Some(id) = pending.pop() {
            match &code[id].kind {
                ExprKind::Path(path) if self.needs_parameter(id, *path) => {
                    self.report(WrittenError::GenericRepeatCount, code[repeat].span);
                    return self.report(WrittenError::GenericRepeatCount, code[length].span);
                }
                ExprKind::Closure(_) | ExprKind::Repeat { .. } => {}
                kind => kind.for_each_child(|child| pending.push(child)),
            }
        }
    }

    /// Whether it is a trait's constant whose impl is not known, or asks for the size of a parameter.
    fn needs_parameter(&self, expr: ExprId, path: PathId) -> bool {
        let Subject { db, def, code, typed, .. } = self.subject;
        let is_open = |ty: Ty| matches!(ty.head(), Head::Parameter { .. } | Head::Projection(_));
        if let Some(function) = Instance::of_function(typed.expr(expr)) {
            return function.arguments().first().copied().is_some_and(is_open)
                && matches!(diagnostic_name(db, function.def), "mem_size_of" | "mem_align_of");
        }
        let target = code[path].segments.last().and_then(|segment| typed.target(segment.name.span));
        let Some(Target::Item(constant)) = target else { return false };
        let arguments = Ty::tuple(constant.arguments());
        def_info(db, constant.def).kind == DefKind::Const
            && generics(db, constant.def).in_trait
            && arguments.has(Flags::PARAMETER)
            && !arguments.has_unknown()
            && constant.chosen_impl(db, def).is_none()
    }
}
