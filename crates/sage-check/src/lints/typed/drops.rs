//! Calls of `drop` and `forget` that do nothing, and bounds on `Drop`.

use sage_ir::code::{Bound, ExprId, ExprKind, FieldStyle, NodeSpan, PathId, Shape, TypeKind};
use sage_ir::diagnostic::{Edit, Site};
use sage_resolve::{DefKind, Meaning, def_info};
use sage_types::lang_name;

use super::body::{Body, Call, stretch};
use crate::lints::{Finding, family, is_member};

family! {
    enum Drops {
        DroppedReference { ty: String } => DroppingReferences {
            message("calls to `std::mem::drop` with a reference instead of an owned value does nothing")
            related("argument has type `{ty}`")
            fix(MaybeIncorrect, "use `let _ = ...` to ignore the expression or result")
        }
        DroppedCopy { ty: String } => DroppingCopyTypes {
            message("calls to `std::mem::drop` with a value that implements `Copy` does nothing")
            related("argument has type `{ty}`")
            fix(MaybeIncorrect, "use `let _ = ...` to ignore the expression or result")
        }
        ForgottenReference { ty: String } => ForgettingReferences {
            message("calls to `std::mem::forget` with a reference instead of an owned value does nothing")
            related("argument has type `{ty}`")
            fix(MaybeIncorrect, "use `let _ = ...` to ignore the expression or result")
        }
        ForgottenCopy { ty: String } => ForgettingCopyTypes {
            message("calls to `std::mem::forget` with a value that implements `Copy` does nothing")
            related("argument has type `{ty}`")
            fix(MaybeIncorrect, "use `let _ = ...` to ignore the expression or result")
        }
        Undropped { ty: String } => UndroppedManuallyDrops {
            message("calls to `std::mem::drop` with `std::mem::ManuallyDrop` instead of the inner value does nothing")
            related("argument has type `{ty}`")
            fix(MachineApplicable, "use `std::mem::ManuallyDrop::into_inner` to get the inner value")
        }
        Bound => DropBounds {
            message("bounds on `Drop` are most likely incorrect, consider instead using `std::mem::needs_drop` to detect whether a type can be trivially dropped")
        }
        Object => DynDrop {
            message("types that do not implement `Drop` can still have drop glue, consider instead using `std::mem::needs_drop` to detect whether a type is trivially dropped")
        }
    }
}

pub(super) fn check_call(body: &Body<'_>, call: &Call<'_>) {
    let ("mem_drop" | "mem_forget", &[argument]) = (call.known_as, call.arguments) else { return };
    let (is_drop, ty) = (call.known_as == "mem_drop", body.ty(argument));
    let (whole, value) = (body.code[call.id].span, body.code[argument].span);
    let does_nothing = ty.is_reference() || body.is_copy(ty) == Some(true);
    let (kind, edits) = if does_nothing && !(is_drop && only_discards(body, call.id, argument)) {
        let kind = match (is_drop, ty.is_reference(), body.show(ty)) {
            (true, true, ty) => Drops::DroppedReference { ty },
            (true, false, ty) => Drops::DroppedCopy { ty },
            (false, true, ty) => Drops::ForgottenReference { ty },
            (false, false, ty) => Drops::ForgottenCopy { ty },
        };
        (kind, if is_statement(body, call.id) { as_let(whole, value) } else { Vec::new() })
    } else if is_drop && body.lang_name(ty) == "manually_drop" {
        let edits = vec![Edit::before(value, "std::mem::ManuallyDrop::into_inner("), Edit::after(value, ")")];
        (Drops::Undropped { ty: body.show(ty) }, edits)
    } else {
        return;
    };
    body.reporter.report(Finding::new(kind, body.span(call.id)).with_related([Site::Here(value)]).with_fix(edits));
}

fn as_let(call: NodeSpan, value: NodeSpan) -> Vec<Edit> {
    let (before, after) =
        (stretch(call, call.range.start, value.range.start), stretch(call, value.range.end, call.range.end));
    vec![Edit::replace(before, "let _ = "), Edit::replace(after, "")]
}

fn is_statement(body: &Body<'_>, id: ExprId) -> bool {
    let Some(ExprKind::Block(block)) = body.parent(id).map(|parent| &body.code[parent].kind) else { return false };
    let span = body.code[id].span;
    let position = block.statements.partition_point(|statement| statement.span.range.start < span.range.start);
    block
        .statements
        .get(position)
        .is_some_and(|it| it.span.expansion == span.expansion && it.span.range.start == span.range.start)
}

/// `pattern => drop(effect())` is a way to give an arm the type `()`.
fn only_discards(body: &Body<'_>, call: ExprId, argument: ExprId) -> bool {
    let is_arm = |parent: ExprId| matches!(body.code[parent].kind, ExprKind::Match { scrutinee, .. } if body.inner(scrutinee) != call);
    body.parent(call).is_some_and(is_arm) && may_have_effect(body, argument)
}

fn may_have_effect(body: &Body<'_>, id: ExprId) -> bool {
    use ExprKind::*;
    let is_constructor =
        |def| matches!(def_info(body.db, def).kind, DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(_));
    let mut pending = vec![id];
    while let Some(id) = pending.pop() {
        match body.kind(id) {
            Call { callee, arguments } if body.named(*callee).is_some_and(is_constructor) => pending.extend(arguments),
            Path(_) | Literal(_) | OffsetOf { .. } => {}
            Index { base, .. } => pending.push(*base),
            kind @ (Unary { .. } | Field { .. } | Reference { .. } | Cast { .. } | Record(_) | Array(_) | Tuple(_)) => {
                kind.for_each_child(|child| pending.push(child));
            }
            _ => return true,
        }
    }
    false
}

pub(super) fn check_bounds(body: &Body<'_>) {
    let code = body.code;
    let is_drop = |path: PathId| {
        let is_whole = body.resolved.path(path).segments.len() == code[path].segments.len();
        matches!(body.resolved.path(path).segments[..], [.., Meaning::Def(def)] if is_whole && lang_name(body.db, def) == "drop")
    };
    let check = |bounds: &[Bound], kind: Drops| {
        for bound in bounds {
            if let Bound::Trait { path, .. } = *bound
                && is_drop(path)
            {
                body.report(kind.clone(), code[path].span);
            }
        }
    };
    // The bounds of a member may be dictated by its trait.
    let is_free = || !is_member(body.db, body.def);
    let is_in_parameter = |span| match &code.shape {
        Shape::Function(function) => function.parameters.iter().any(|parameter| body.is_within(span, parameter.span)),
        _ => false,
    };
    for (_, ty) in code.types.iter() {
        match &ty.kind {
            TypeKind::Dyn(bounds) => check(bounds, Drops::Object),
            TypeKind::Impl(bounds) if is_in_parameter(ty.span) && is_free() => check(bounds, Drops::Bound),
            _ => {}
        }
    }
    if let Shape::Trait { supertraits } = &code.shape {
        check(supertraits, Drops::Bound);
    }
    let of_parameters = code.generics.parameters.iter().map(|parameter| &parameter.bounds);
    for bounds in of_parameters.chain(code.generics.predicates.iter().map(|predicate| &predicate.bounds)) {
        if !bounds.is_empty() && is_free() {
            check(bounds, Drops::Bound);
        }
    }
}
