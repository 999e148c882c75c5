//! Most constants only put literals together, and need not be evaluated to be checked.

use sage_ir::code::{BlockKind, ExprId, ExprKind, UnaryOperator};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info};
use sage_types::{AdjustmentKind, Head, generics};

use crate::context::Context;

pub(super) fn cannot_fail(context: &Context<'_>, value: ExprId) -> bool {
    let Context { db, code, typed, .. } = *context;
    let (kind_of, mut pending) = (|def: DefId| def_info(db, def).kind, vec![value]);
    let is_static = |id: ExprId| matches!(code[code.unwrapped(id)].kind, ExprKind::Path(path) if typed.path(path).map(kind_of) == Some(DefKind::Static));
    while let Some(id) = pending.pop() {
        if typed.adjustments(id).any(|adjustment| matches!(adjustment.kind, AdjustmentKind::OverloadedDeref { .. })) {
            return false;
        }
        let is_plain = match &code[id].kind {
            ExprKind::Literal(_) | ExprKind::Closure(_) => continue,
            ExprKind::Reference { operand, .. } if is_static(*operand) => continue,
            ExprKind::Repeat { element, .. } => {
                pending.push(*element);
                continue;
            }
            ExprKind::Path(path) => typed.path(*path).is_some_and(|def| match kind_of(def) {
                // A free const is checked where it stands, and the bounds of std's numbers are right.
                DefKind::Const => {
                    let own = generics(db, def);
                    own.parent.is_none() || own.count() == 0 && db.graph()[def.krate].is_std()
                }
                kind => kind != DefKind::Static,
            }),
            ExprKind::Unary { operator: UnaryOperator::Negate, operand } => {
                matches!(code[*operand].kind, ExprKind::Literal(_))
            }
            ExprKind::Call { callee, .. } => {
                matches!(typed.expr(*callee).head(), Head::Function(def) if kind_of(def) != DefKind::Function)
            }
            ExprKind::Block(block) => block.statements.is_empty() && block.kind != BlockKind::Async,
            ExprKind::Paren(_)
            | ExprKind::Macro { .. }
            | ExprKind::Tuple(_)
            | ExprKind::Array(_)
            | ExprKind::Range { .. }
            | ExprKind::Record(_)
            | ExprKind::Cast { .. }
            | ExprKind::Reference { .. } => true,
            _ => false,
        };
        if !is_plain {
            return false;
        }
        code[id].kind.for_each_child(|child| pending.push(child));
    }
    true
}
