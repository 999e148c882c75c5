//! The types that a body writes, and the values in it that need a size.

use sage_ir::code::{
    ExprId, ExprKind, GenericArg, GenericArgs, NodeSpan, PatKind, PathId, PathRoot, StatementKind, TypeId,
};
use sage_ir::diagnostic::IllFormed;
use sage_resolve::{Meaning, Primitive};
use sage_types::{Flags, Head, Ty, display};

use super::Checker;
use crate::Subject;

impl Checker<'_, '_> {
    pub(super) fn body(&mut self) {
        let Subject { code, resolved, typed, .. } = self.subject;
        if code.exprs.len() == 0 {
            return;
        }
        code.exprs.iter().for_each(|(id, _)| self.written_in(id));
        for (id, pattern) in code.pats.iter() {
            if matches!(pattern.kind, PatKind::Ident { .. })
                && !matches!(resolved.bindings.get(&id), Some(Meaning::Def(_)))
            {
                self.sized_value(typed.pat(id), pattern.span);
                self.droppable(typed.pat(id), pattern.span);
            }
        }
        // A value without a size is often bound to a variable, and one error is enough.
        for (id, _) in code.exprs.iter() {
            if self.faults.diagnostics.is_empty() {
                self.operands(id);
            }
        }
    }

    fn written_in(&mut self, id: ExprId) {
        match &self.subject.code[id].kind {
            ExprKind::Block(block) => {
                for statement in &block.statements {
                    if let StatementKind::Let { ty: Some(ty), .. } = statement.kind {
                        self.written(ty);
                    }
                }
            }
            ExprKind::Cast { ty, .. } | ExprKind::OffsetOf { ty, .. } => self.written(*ty),
            ExprKind::Closure(closure) => {
                closure.parameters.iter().filter_map(|it| it.ty).chain(closure.output).for_each(|ty| self.written(ty));
            }
            ExprKind::MethodCall(call) => self.written_arguments(call.generic_args.as_ref()),
            ExprKind::Path(path) => self.written_path(*path),
            ExprKind::Record(record) => self.written_path(record.path),
            _ => {}
        }
    }

    fn written_path(&mut self, id: PathId) {
        let path = &self.subject.code[id];
        if let PathRoot::Qualified { ty, as_trait } = path.root {
            self.written(ty);
            as_trait.into_iter().for_each(|trait_| self.written_path(trait_));
        }
        path.segments.iter().for_each(|segment| self.written_arguments(segment.args.as_deref()));
    }

    fn written_arguments(&mut self, written: Option<&GenericArgs>) {
        for argument in written.iter().flat_map(|written| &written.args) {
            if let GenericArg::Type(ty) = argument {
                self.written(*ty);
            }
        }
    }

    fn written(&mut self, id: TypeId) {
        self.whole_type(self.subject.typed.written_type(id), self.subject.code[id].span);
    }

    fn operands(&mut self, id: ExprId) {
        let Subject { code, typed, .. } = self.subject;
        let mut sized = |operand: ExprId| self.sized_value(typed.adjusted_expr(operand), code[operand].span);
        match &code[id].kind {
            ExprKind::Call { arguments, .. } => arguments.iter().chain([&id]).copied().for_each(sized),
            ExprKind::MethodCall(call) => {
                call.arguments.iter().copied().for_each(sized);
                self.moved(call.receiver);
            }
            ExprKind::Block(block) => {
                for statement in &block.statements {
                    if let StatementKind::Expr { expr, .. } = statement.kind {
                        self.moved(expr);
                    }
                }
            }
            ExprKind::Tuple(_) | ExprKind::Record(_) => sized(id),
            ExprKind::Array(elements) => elements.iter().take(1).copied().for_each(sized),
            ExprKind::Assign { operator: None, target, .. } => sized(*target),
            _ => {}
        }
    }

    fn sized_value(&mut self, ty: Ty, span: NodeSpan) {
        if may_lack_size(ty) {
            self.require_size(ty, span);
        }
    }

    fn moved(&mut self, id: ExprId) {
        let Subject { db, def, code, typed, .. } = self.subject;
        let (ty, span) = (typed.adjusted_expr(id), code[id].span);
        if may_lack_size(ty) && self.fails(Ty::implements(self.lang.sized, &[ty]), span) {
            self.report(IllFormed::UnsizedMove { ty: display(db, def, ty) }, span);
        }
    }
}

/// It spares the solver most values.
fn may_lack_size(ty: Ty) -> bool {
    matches!(ty.head(), Head::Adt(_) | Head::Tuple | Head::Primitive(Primitive::Str)) && ty != Ty::UNIT
        || !ty.is_reference() && ty.has(Flags::UNSIZED | Flags::PARAMETER | Flags::ALIAS)
}
