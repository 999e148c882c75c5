//! Calls that do less than they seem to, because of how their receiver is borrowed.

use sage_ir::code::{ExprId, NodeSpan};
use sage_ir::diagnostic::Edit;
use sage_resolve::{def_info, diagnostic_name};
use sage_syntax::Symbol;
use sage_types::{AdjustmentKind, Head, Ty, lang_name};

use super::body::{Body, Call, stretch};
use crate::lints::{Finding, family};

family! {
    enum Methods {
        Idle { method: Symbol, ty: String } => NoopMethodCall {
            message("call to `.{method}()` on a reference in this situation does nothing")
            note("the method is not that of `{ty}`, so it only copies the reference")
            fix(MachineApplicable, "remove this redundant call")
        }
        DoubleReference { method: Symbol, ty: String } => SuspiciousDoubleRefOp {
            message("using `.{method}()` on a double reference, which returns `{ty}` instead of reaching the inner type")
        }
        BorrowedArray => ArrayIntoIter {
            message("this method call resolves to `<&[T; N] as IntoIterator>::into_iter` (due to backwards compatibility), but will resolve to `<[T; N] as IntoIterator>::into_iter` in Rust 2021")
            fix(MachineApplicable, "use `.iter()` instead of `.into_iter()` to avoid ambiguity")
        }
        BorrowedBox => BoxedSliceIntoIter {
            message("this method call resolves to `<&Box<[T]> as IntoIterator>::into_iter` (due to backwards compatibility), but will resolve to `<Box<[T]> as IntoIterator>::into_iter` in Rust 2024")
            fix(MachineApplicable, "use `.iter()` instead of `.into_iter()` to avoid ambiguity")
        }
        Allocation { mutable: bool } => UnusedAllocation {
            message("unnecessary allocation, use `{}` instead", if *mutable { "&mut" } else { "&" })
        }
    }
}

pub(super) fn check(body: &Body<'_>, call: &Call<'_>) {
    let method = def_info(body.db, call.def).name;
    match (call.receiver, method.as_str()) {
        (None, "new") if call.known_as == "box_new" => check_allocation(body, call.id),
        (Some((receiver, name)), "clone" | "deref" | "borrow") => check_idle(body, call, method, receiver, name),
        (Some((receiver, name)), "into_iter") if lang_name(body.db, call.def) == "into_iter" => {
            check_into_iter(body, receiver, name)
        }
        _ => {}
    }
}

fn check_allocation(body: &Body<'_>, id: ExprId) {
    for adjustment in body.typed.adjustments(body.outer(id)) {
        if let AdjustmentKind::Borrow { mutable } = adjustment.kind
            && !body.is_box(adjustment.ty.first())
        {
            body.report(Methods::Allocation { mutable }, body.span(id));
        }
    }
}

fn check_idle(body: &Body<'_>, call: &Call<'_>, method: Symbol, receiver: ExprId, name: NodeSpan) {
    let may_be_idle = match *call.instance.arguments() {
        [ty] => ty.head() == Head::Reference { mutable: false },
        [ty, borrowed] => ty == borrowed,
        _ => false,
    };
    let is_overloaded = |kind| matches!(kind, AdjustmentKind::OverloadedDeref { .. });
    let is_idle = |chosen| diagnostic_name(body.db, chosen).starts_with("noop_method_");
    if !may_be_idle
        || body.typed.adjustments(receiver).any(|adjustment| is_overloaded(adjustment.kind))
        || body.reporter.is_from_macro(name)
        || !call.instance.implementation(body.db, body.def).is_some_and(is_idle)
    {
        return;
    }
    let (whole, result) = (body.code[call.id].span, body.typed.adjusted_expr(body.outer(call.id)));
    let span = stretch(whole, body.code[receiver].span.range.end, whole.range.end);
    if result.erased() == body.ty(receiver).erased() {
        let kind = Methods::Idle { method, ty: body.show(result.without_references()) };
        body.reporter.report(Finding::new(kind, span).with_fix([Edit::replace(span, "")]));
    } else if method.as_str() != "borrow" {
        body.report(Methods::DoubleReference { method, ty: body.show(body.ty(call.id)) }, span);
    }
}

fn check_into_iter(body: &Body<'_>, receiver: ExprId, name: NodeSpan) {
    let borrowed = body.typed.adjusted_expr(receiver);
    let owned = borrowed.first();
    let kind = match owned.head() {
        _ if !borrowed.is_reference() => return,
        Head::Array => Methods::BorrowedArray,
        Head::Adt(_) if owned.first().head() == Head::Slice && body.is_box(owned) => Methods::BorrowedBox,
        _ => return,
    };
    let steps = [body.ty(receiver)].into_iter().chain(body.typed.adjustments(receiver).map(|adjustment| adjustment.ty));
    let is_borrowed = |ty: &Ty| ty.is_reference() && ty.first() == owned;
    if steps.take_while(|ty| !is_borrowed(ty)).any(|ty| ty == owned) {
        body.reporter.report(Finding::new(kind, name).with_fix([Edit::replace(name, "iter")]));
    }
}
