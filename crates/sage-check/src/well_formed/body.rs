//! The types that a body writes, and the values in it that need a size.

use sage_ir::code::{
    ExprId, ExprKind, Function, GenericArg, GenericArgs, NodeSpan, PatId, PatKind, PathId, PathRoot, Shape,
    StatementKind, TypeId,
};
use sage_ir::diagnostic::IllFormed;
use sage_resolve::{DefKind, Meaning, Primitive, def_info};
use sage_types::{Flags, Head, Ty, display};

use super::Checker;
use crate::Subject;

impl Checker<'_, '_> {
    pub(super) fn body(&mut self) {
        let Subject { code, resolved, typed, .. } = self.subject;
        if code.exprs.is_empty() {
            return;
        }
        code.exprs.iter().for_each(|(id, _)| self.written_in(id));
        if let Shape::Function(Function { output: Some(output), .. }) = code.shape {
            typed.hidden.iter().for_each(|&hidden| _ = self.whole_type(hidden, code[output].span));
        }
        // The parameters of a function without a body are no variables. It may still have an array's length.
        let has_variables = !matches!(code.shape, Shape::Function(Function { body: None, .. }));
        for (id, pattern) in code.pats.iter().filter(|_| has_variables) {
            if matches!(pattern.kind, PatKind::Ident { .. })
                && !matches!(resolved.bindings.get(&id), Some(Meaning::Def(_)))
            {
                self.variable(id, pattern.span);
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

    fn variable(&mut self, id: PatId, span: NodeSpan) {
        let Subject { code, typed, .. } = self.subject;
        let ty = typed.pat(id);
        self.droppable(ty, span);
        if may_lack_size(ty) && self.fails(Ty::implements(self.lang.sized, &[ty]), span) {
            let written = code.exprs.iter().find_map(|(_, expr)| match &expr.kind {
                ExprKind::Closure(closure) => closure.parameters.iter().find(|it| it.pattern == id)?.ty,
                _ => None,
            });
            self.require_size(ty, written.map_or(span, |ty| code[ty].span));
        }
    }

    fn operands(&mut self, id: ExprId) {
        let Subject { db, code, typed, .. } = self.subject;
        match &code[id].kind {
            ExprKind::Call { arguments, .. } => {
                arguments.iter().for_each(|&argument| self.sized_operand(argument));
                if !matches!(typed.expr(id).head(), Head::Adt(_)) {
                    self.sized_value(typed.expr(id), code[id].span);
                }
            }
            ExprKind::MethodCall(call) => {
                call.arguments.iter().for_each(|&argument| self.sized_operand(argument));
                self.moved(call.receiver);
            }
            ExprKind::Block(block) => {
                for statement in &block.statements {
                    if let StatementKind::Expr { expr, .. } = statement.kind {
                        self.moved(expr);
                    }
                }
            }
            ExprKind::Path(_) => {
                if let Head::Function(def) = typed.expr(id).head()
                    && matches!(def_info(db, def).kind, DefKind::Struct(_))
                {
                    self.sized_value(Ty::new(Head::Adt(def), typed.expr(id).arguments()), code[id].span);
                }
            }
            ExprKind::Tuple(_) | ExprKind::Record(_) => self.sized_value(typed.expr(id), code[id].span),
            ExprKind::Closure(closure) => self.sized_operand(closure.body),
            ExprKind::Array(elements) => elements.iter().take(1).for_each(|&first| self.sized_operand(first)),
            ExprKind::Assign { operator: None, target, .. } => self.sized_operand(*target),
            _ => {}
        }
    }

    /// Any other expression than a place was checked where its value was made.
    fn is_place(&self, id: ExprId) -> bool {
        let code = self.subject.code;
        let kind = &code[code.unwrapped(id)].kind;
        matches!(kind, ExprKind::Unary { .. } | ExprKind::Index { .. } | ExprKind::Field { .. })
    }

    fn sized_operand(&mut self, id: ExprId) {
        if self.is_place(id) {
            self.sized_value(self.subject.typed.adjusted_expr(id), self.subject.code[id].span);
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
