//! A constant in a type is inferred by itself, since the rest of its item needs its value.

use sage_ir::code::{Code, ExprKind, NodeSpan};
use sage_ir::diagnostic::{Reason, Unchecked};
use sage_ir::id::DefId;
use sage_resolve::Db;

use super::Inferer;
use crate::body::TypedBody;
use crate::instance::solver_in;
use crate::item::AnonymousConstant;

pub(crate) fn infer_constant(db: &dyn Db, constant: AnonymousConstant) -> TypedBody {
    let (resolved, solver) = (constant.resolved(db), solver_in(db, constant.environment(db)));
    let mut inferer = Inferer::with(db, constant.owner, resolved, solver);
    inferer.scope = block_around(&resolved.code, resolved.code[constant.expr].span).unwrap_or(resolved.scope);
    inferer.body.output = constant.ty;
    inferer.coerced(constant.expr, constant.ty);
    inferer.fall_back();
    inferer.finish()
}

/// For a body in which a type needs the value of a constant that needs the body.
pub(super) fn on_cycle() -> TypedBody {
    let unchecked = vec![Unchecked { span: NodeSpan::default(), reason: Reason::UnevaluatedConstant }];
    TypedBody { unchecked, ..TypedBody::default() }
}

/// The innermost that has items.
fn block_around(code: &Code, span: NodeSpan) -> Option<DefId> {
    let mut places = std::iter::successors(Some(span), |span| Some(code[span.expansion?].span));
    places.find_map(|span| {
        let around = code.exprs.iter().filter_map(|(_, expr)| {
            let ExprKind::Block(block) = &expr.kind else { return None };
            let (outer, inner) = (expr.span.range, span.range);
            let holds = expr.span.expansion == span.expansion && outer.start <= inner.start && inner.end <= outer.end;
            Some((outer.start, block.scope.filter(|_| holds)?))
        });
        around.max_by_key(|(start, _)| *start).map(|(_, scope)| scope)
    })
}
