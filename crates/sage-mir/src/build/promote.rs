//! Promotion: a reference to a constant expression is `'static`, though the expression is a temporary.

use sage_ir::code::{BinaryOperator, BlockKind, ExprId, ExprKind, Literal, UnaryOperator};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Meaning, def_info};
use sage_types::{AdjustmentKind, Head, Target, Ty};

use super::Builder;
use super::place::Adjusted;
use super::scope::Lifespan;
use crate::constness::holds_destructor_or_cell;

impl Builder<'_, '_> {
    /// For an expression that is about to be borrowed.
    pub(super) fn promote(&mut self, node: Adjusted, mutable: bool) {
        let ty = self.type_of(node);
        let is_empty_array = self.typed.expr(node.expr).head() == Head::Array
            && self.typed.expr(node.expr).argument(1).head() == Head::Integer(0)
            && matches!(ty.head(), Head::Array | Head::Slice);
        let is_deref = |it: sage_types::Adjustment| it.kind == AdjustmentKind::Deref;
        if (!mutable || is_empty_array)
            && !self.typed.adjustments(node.expr).take(node.count).any(is_deref)
            && self.is_constant(node.expr)
        {
            self.extend_place(node.expr, Lifespan::Static);
        }
    }

    /// Whether it can be evaluated before the program runs, to a value that has no destructor and cannot change.
    fn is_constant(&self, id: ExprId) -> bool {
        let (code, ty) = (self.code, self.typed.expr(id));
        let are_parts_constant = || {
            let mut all = true;
            code[id].kind.for_each_child(|part| all = all && self.is_constant_operand(part));
            all
        };
        match &code[id].kind {
            ExprKind::Literal(_) | ExprKind::OffsetOf { .. } => true,
            ExprKind::Path(path) => {
                match self.typed.path(*path).map(|def| (def, def_info(self.context.db, def).kind)) {
                    Some((def, DefKind::Const)) => {
                        self.may_be_plain(ty) && !holds_destructor_or_cell(self.context, def, ty)
                    }
                    Some((_, DefKind::Static)) => false,
                    Some(_) => self.is_plain_constructor(ty),
                    None => matches!(self.context.resolved.path(*path).segments[..], [Meaning::Generic(_)]),
                }
            }
            ExprKind::Block(block) if block.kind == BlockKind::Const => self.may_be_plain(ty),
            ExprKind::Block(block) => {
                block.kind != BlockKind::Async && block.tail.is_none_or(|tail| self.is_constant_operand(tail))
            }
            ExprKind::Closure(_) => self.mentions_no_outer_variable(id),
            ExprKind::Reference { operand, mutable, raw } => {
                let is_static = |path| {
                    self.typed.path(path).is_some_and(|def| def_info(self.context.db, def).kind == DefKind::Static)
                };
                !raw && (!mutable || self.typed.expr(*operand).argument(1).head() == Head::Integer(0))
                    && (are_parts_constant()
                        || matches!(code[*operand].kind, ExprKind::Path(path) if self.draft.is_constant && is_static(path)))
            }
            ExprKind::Repeat { element, .. } => self.is_constant_operand(*element),
            ExprKind::Paren(_) | ExprKind::Macro { .. } | ExprKind::Tuple(_) | ExprKind::Array(_) => {
                are_parts_constant()
            }
            ExprKind::Range { .. } => are_parts_constant(),
            ExprKind::Field { base, .. } => {
                !self.context.is_union(self.typed.adjusted_expr(*base)) && are_parts_constant()
            }
            ExprKind::Cast { operand, .. } => {
                let is_address = matches!(
                    self.typed.expr(*operand).head(),
                    Head::Pointer { .. } | Head::Function(_) | Head::FunctionPointer(_)
                );
                !(is_address && ty.is_integer()) && are_parts_constant()
            }
            ExprKind::Record(_) => self.is_plain_constructor(ty) && are_parts_constant(),
            ExprKind::Index { base, index } => {
                self.typed.expr(*base).head() == Head::Array
                    && matches!(code[*index].kind, ExprKind::Literal(_))
                    && are_parts_constant()
            }
            ExprKind::Unary { operator: UnaryOperator::Deref, .. } => false,
            ExprKind::Binary { operator: BinaryOperator::And | BinaryOperator::Or, .. } => false,
            ExprKind::Binary { operator: BinaryOperator::Divide | BinaryOperator::Remainder, right, .. }
                if ty.is_integer() && !self.is_safe_divisor(*right) =>
            {
                false
            }
            ExprKind::Unary { operand, .. } | ExprKind::Binary { left: operand, .. } => {
                matches!(self.typed.expr(*operand).head(), Head::Primitive(_)) && are_parts_constant()
            }
            ExprKind::Call { callee, .. } if self.is_constructor(*callee) => {
                self.is_plain_constructor(ty) && are_parts_constant()
            }
            ExprKind::Call { callee, .. } => {
                matches!(self.typed.expr(*callee).head(), Head::Function(def) if self.is_promotable_call(def, ty))
                    && are_parts_constant()
            }
            ExprKind::MethodCall(call) => {
                matches!(self.typed.target(call.name.span), Some(Target::Item(it)) if self.is_promotable_call(it.def, ty))
                    && are_parts_constant()
            }
            _ => false,
        }
    }

    fn is_constant_operand(&self, id: ExprId) -> bool {
        let is_call = |it: sage_types::Adjustment| matches!(it.kind, AdjustmentKind::OverloadedDeref { .. });
        !self.typed.adjustments(id).any(is_call) && self.is_constant(id)
    }

    fn is_plain_constructor(&self, ty: Ty) -> bool {
        ty.head() != Head::Adt(self.context.lang.unsafe_cell) && self.context.destructor(ty).is_none()
    }

    /// For a constant, whose value is not looked at. An enum may well be a variant that holds nothing.
    fn may_be_plain(&self, ty: Ty) -> bool {
        match ty.head() {
            Head::Adt(def) if matches!(def_info(self.context.db, def).kind, DefKind::Struct(_)) => {
                let count = sage_types::fields(self.context.db, def).list.len();
                self.is_plain_constructor(ty)
                    && (0..count).all(|index| self.may_be_plain(self.context.field_type(ty, def, index)))
            }
            Head::Parameter { .. } | Head::Projection(_) => false,
            _ => self.is_plain_constructor(ty),
        }
    }

    fn is_promotable_call(&self, def: DefId, output: Ty) -> bool {
        let flags = def_info(self.context.db, def).flags;
        (flags.contains(DefFlags::PROMOTABLE) || self.draft.is_constant && flags.contains(DefFlags::CONST))
            && !self.context.needs_drop(output)
            && !self.context.has_interior_mutability(output)
    }

    fn is_safe_divisor(&self, id: ExprId) -> bool {
        match self.code[id].kind {
            ExprKind::Paren(inner) | ExprKind::Macro { output: Some(inner), .. } => self.is_safe_divisor(inner),
            ExprKind::Literal(Literal::Token(_, text)) => sage_syntax::split_suffix(text.as_str()).0 != "0",
            ExprKind::Unary { operator: UnaryOperator::Negate, operand } => self.is_safe_divisor(operand),
            ExprKind::Path(_) => true,
            _ => false,
        }
    }

    fn mentions_no_outer_variable(&self, id: ExprId) -> bool {
        let mut is_free = match self.code[id].kind {
            ExprKind::Path(path) => !matches!(self.context.resolved.path(path).segments[..],
                [Meaning::Local(variable)] if self.draft.variables.contains_key(&variable)),
            _ => true,
        };
        self.code[id].kind.for_each_child(|part| is_free = is_free && self.mentions_no_outer_variable(part));
        is_free
    }
}
