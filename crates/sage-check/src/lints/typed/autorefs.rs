//! References that are taken without being written, to a place behind a raw pointer.

use sage_ir::code::{ExprId, ExprKind, UnaryOperator};
use sage_ir::diagnostic::{Edit, Site};
use sage_resolve::DefFlags;
use sage_types::{AdjustmentKind, Head, Ty, lang};

use super::body::{Body, Call};
use super::properties::is_pointer;
use crate::lints::{Finding, family};

family! {
    enum Autorefs {
        Implicit => DangerousImplicitAutorefs {
            message("implicit autoref creates a reference to the dereference of a raw pointer")
            related("this is the raw pointer")
            note("a reference needs a valid target, and must keep to the aliasing rules")
            fix(MaybeIncorrect, "if this reference is intended, make it explicit")
        }
    }
}

pub(super) fn check_field(body: &Body<'_>, id: ExprId, base: ExprId) {
    if let Some(AdjustmentKind::OverloadedDeref { mutable }) = last_adjustment(body, base) {
        check_borrowed(body, id, base, mutable);
    }
}

pub(super) fn check_index(body: &Body<'_>, id: ExprId, base: ExprId, index: ExprId) {
    let is_built_in =
        || matches!(body.typed.adjusted_expr(base).head(), Head::Array | Head::Slice) && body.ty(index) == Ty::usize();
    match body.typed.callee(id) {
        Some(_) if !is_built_in() => check_overloaded(body, id, id, base),
        _ => check_field(body, id, base),
    }
}

pub(super) fn check_raw_borrow(body: &Body<'_>, id: ExprId, place: ExprId) {
    if let ExprKind::Unary { operator: UnaryOperator::Deref, operand } = *body.kind(place) {
        check_overloaded(body, id, body.inner(place), operand);
    }
}

pub(super) fn check_method(body: &Body<'_>, call: &Call<'_>) {
    if let Some((receiver, _)) = call.receiver
        && body.has_flag(call.def, DefFlags::NO_IMPLICIT_AUTOREFS)
        && let Some(AdjustmentKind::Borrow { mutable }) = last_adjustment(body, receiver)
        && body.typed.adjustments(receiver).all(|adjustment| adjustment.kind != AdjustmentKind::Unsize)
    {
        check_borrowed(body, call.id, receiver, mutable);
    }
}

fn last_adjustment(body: &Body<'_>, id: ExprId) -> Option<AdjustmentKind> {
    Some(body.typed.adjustments(id).next_back()?.kind)
}

/// An index or a `*` that calls a method borrows its operand.
fn check_overloaded(body: &Body<'_>, id: ExprId, operator: ExprId, operand: ExprId) {
    if let Some(method) = body.typed.callee(operator)
        && raw_pointer_under(body, operand).is_some()
    {
        let lang = lang(body.db, body.def.krate);
        check_borrowed(body, id, operand, [lang.index_mut_method, lang.deref_mut_method].contains(&method.def));
    }
}

fn check_borrowed(body: &Body<'_>, id: ExprId, place: ExprId, mutable: bool) {
    let Some(pointer) = raw_pointer_under(body, place) else { return };
    let (node, place) = (body.span(id), body.code[place].span);
    let edits = [Edit::before(place, if mutable { "(&mut " } else { "(&" }), Edit::after(place, ")")];
    let finding = Finding::new(Autorefs::Implicit, body.written(node)).at_node(node);
    body.reporter.report(finding.with_related([Site::Here(body.span(pointer))]).with_fix(edits));
}

fn raw_pointer_under(body: &Body<'_>, mut place: ExprId) -> Option<ExprId> {
    while let ExprKind::Field { base, .. } | ExprKind::Index { base, .. } = body.kind(place) {
        place = *base;
    }
    let ExprKind::Unary { operator: UnaryOperator::Deref, operand } = *body.kind(place) else { return None };
    is_pointer(body.ty(operand)).then_some(operand)
}
