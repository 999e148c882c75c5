//! Code that depends on which type a diverging expression gets where nothing else settles it.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{ExprId, ExprKind, NodeSpan, UnaryOperator};
use sage_resolve::{DefFlags, DefKind};
use sage_types::{Head, Ty};

use super::body::Body;
use super::properties::is_pointer;
use crate::lints::family;

family! {
    enum Fallback {
        NeedsUnit { goal: String } => DependencyOnUnitNeverTypeFallback {
            message("this function depends on never type fallback being `()`")
            note("in edition 2024, the requirement `{goal}` will fail: specify the types explicitly")
        }
        IntoUnsafe { what: String } => NeverTypeFallbackFlowingIntoUnsafe {
            message("never type fallback affects this {what}")
            note("specify the type explicitly")
        }
    }
}

pub(super) fn check(body: &Body<'_>) {
    let Some(notes) = &body.typed.lint_notes else { return };
    if let Some(goal) = notes.needs_unit {
        body.report(Fallback::NeedsUnit { goal: body.show(goal) }, body.code.head);
    }
    let mut variables = FxHashMap::<NodeSpan, Vec<u32>>::default();
    notes.fallen_back.iter().for_each(|(span, variable)| variables.entry(*span).or_default().push(*variable));
    let is_never = |id| match body.kind(id) {
        ExprKind::Block(block) if block.tail.is_some() => false,
        ExprKind::If { .. } | ExprKind::Match { .. } => false,
        _ => body.ty(id) == Ty::NEVER,
    };
    let borrowed = body.code.exprs.iter().filter_map(|(_, expr)| match expr.kind {
        ExprKind::Reference { operand, .. } if is_never(operand) => variables.get(&expr.span),
        _ => None,
    });
    // A borrowed operand that diverges has the type `!`. Unless a tail or a branch in it is coerced, nothing falls back.
    let mut reported: FxHashSet<u32> = borrowed.flatten().copied().collect();
    let mut uses = Vec::new();
    for (id, _) in body.code.exprs.iter() {
        if let Some((what, holders)) = unsafe_use(body, id) {
            let affecting = holders.iter().filter_map(|holder| variables.get(holder)).flatten();
            uses.extend(affecting.map(|variable| (id, what, *variable)));
        }
    }
    // Each type is reported at its first use, and there at the outermost expression.
    uses.sort_by_cached_key(|(id, ..)| {
        let outwards = std::iter::successors(Some(body.code[*id].span), |it| Some(body.code[it.expansion?].span));
        let mut places: Vec<_> = outwards.map(|span| (span.range.start, Reverse(span.range.end))).collect();
        places.reverse();
        places
    });
    for (id, what, variable) in uses {
        if reported.insert(variable) {
            body.report(Fallback::IntoUnsafe { what: what.to_owned() }, body.span(id));
        }
    }
}

/// With the spans of the parts whose types it rests on.
fn unsafe_use(body: &Body<'_>, id: ExprId) -> Option<(&'static str, [NodeSpan; 2])> {
    let own = body.code[id].span;
    let is_unsafe = |ty: Ty| match ty.head() {
        Head::Function(def) => body.has_flag(def, DefFlags::UNSAFE),
        Head::FunctionPointer(header) => header.is_unsafe,
        _ => false,
    };
    let is_unsafe_item = |id| body.named(id).is_some() && is_unsafe(body.ty(id));
    Some(match &body.code[id].kind {
        ExprKind::Call { callee, .. } if is_unsafe(body.ty(*callee)) => {
            ("call to an `unsafe` function", [own, if is_unsafe_item(*callee) { body.code[*callee].span } else { own }])
        }
        ExprKind::MethodCall(call) if body.has_flag(body.call(id)?.def, DefFlags::UNSAFE) => {
            ("call to an `unsafe` method", [call.name.span; 2])
        }
        ExprKind::Path(_) if is_unsafe_item(id) => ("`unsafe` function", [own; 2]),
        ExprKind::Unary { operator: UnaryOperator::Deref, operand } if is_pointer(body.ty(*operand)) => {
            ("raw pointer dereference", [own; 2])
        }
        ExprKind::Field { base, .. } if body.is_kind(body.ty(*base), DefKind::Union) => ("union access", [own; 2]),
        _ => return None,
    })
}
