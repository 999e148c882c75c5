//! Functions that cannot return without calling themselves.

use sage_ir::code::{NodeSpan, Shape};
use sage_resolve::{DefFlags, def_info};
use sage_types::{Head, Instance, declared_type, generics};

use crate::context::Context;
use crate::flow::Flow;
use crate::graph::*;

/// The first such call on each path. None if any path returns, panics or loops before it comes to one.
pub(super) fn find(flow: &Flow<'_, '_>) -> Option<Vec<NodeSpan>> {
    let (context, body) = (flow.context, flow.body);
    let Shape::Function(function) = &context.code.shape else { return None };
    if body.kind != BodyKind::Function || function.is_async {
        return None;
    }
    let (mut calls, mut is_reached) = (Vec::new(), vec![false; body.blocks.len()]);
    is_reached[0] = true;
    // Only the edge that closes a loop leads to an earlier block.
    for (index, block) in body.blocks.iter().enumerate() {
        if !is_reached[index] {
            continue;
        }
        let statements = &body.statements[block.points.start.index()..block.points.end.index()];
        if let Some(call) = statements.iter().find(|it| callee(it).is_some_and(|callee| is_itself(context, callee))) {
            calls.push(call.span);
        } else if block.successors.is_empty() || block.successors.iter().any(|next| next.index() <= index) {
            return None;
        } else {
            block.successors.iter().for_each(|next| is_reached[next.index()] = true);
        }
    }
    Some(calls)
}

fn callee(statement: &Statement) -> Option<Instance> {
    let StatementKind::Assign(_, Rvalue::Call(operands)) = &statement.kind else { return None };
    if let Operand::Item(item) = operands.first()? { Some(item.instance) } else { None }
}

fn is_itself(&Context { db, def, code, .. }: &Context<'_>, callee: Instance) -> bool {
    if callee.def == def {
        // For other arguments of its trait, a provided method may be overridden.
        let generics = generics(db, def);
        let of_trait = if generics.in_trait { generics.parent_count as usize } else { 0 };
        let mut arguments = callee.arguments().iter().take(of_trait).zip(0..);
        return arguments.all(|(ty, own)| matches!(ty.head(), Head::Parameter { index, .. } if index == own));
    }
    if code.name.is_none_or(|name| name.symbol != def_info(db, callee.def).name) {
        return false;
    }
    let owner = def_info(db, def).parent.filter(|owner| def_info(db, *owner).flags.contains(DefFlags::TRAIT_IMPL));
    // Most calls of a namesake are for a field, which the type shows without a search for the impl.
    owner.zip(callee.arguments().first()).is_some_and(|(owner, ty)| declared_type(db, owner).head() == ty.head())
        && callee.implementation(db, def) == Some(def)
}
