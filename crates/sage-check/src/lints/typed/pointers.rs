//! Raw pointers whose origin shows that a use of them is wrong, or that a test of them is needless.

use sage_ir::code::{ExprId, ExprKind, TypeKind, UnaryOperator};
use sage_ir::diagnostic::Site;
use sage_resolve::{DefFlags, def_info, lang_item};
use sage_types::{Flags, Head, Ty, implements};

use super::body::{Body, CHAIN_LIMIT, Call};
use super::properties::{is_function, is_pointer};
use crate::lints::{Finding, family};

family! {
    enum Pointers {
        BorrowedAsMutable => InvalidReferenceCasting {
            message("casting `&T` to `&mut T` is undefined behavior, even if the reference is unused, consider instead using an `UnsafeCell`")
            related("casting happened here")
        }
        Assigned => InvalidReferenceCasting {
            message("assigning to `&T` is undefined behavior, consider using an `UnsafeCell`")
            related("casting happened here")
        }
        Larger { from: String, to: String } => InvalidReferenceCasting {
            message("casting references to a bigger memory layout than the backing allocation is undefined behavior, even if the reference is unused")
            related("casting happened here")
            note("casting from {from} to {to}")
        }
        NullArgument => InvalidNullArguments {
            message("calling this function with a null pointer is undefined behavior, even if the result of the function is unused")
            related("null pointer originates from here")
        }
        NeverNull { what: String } => UselessPtrNullChecks {
            message("{what}, so checking for null will always return false")
        }
    }
}

/// `id` borrows the place or assigns to it.
pub(super) fn check_place(body: &Body<'_>, id: ExprId, place: ExprId, is_changed: bool) {
    if let ExprKind::Unary { operator: UnaryOperator::Deref, operand } = *body.kind(place)
        && is_pointer(body.ty(operand))
    {
        check_cast_reference(body, id, operand, is_changed);
    }
}

pub(super) fn check_call(body: &Body<'_>, call: &Call<'_>) {
    let pointer_count = match (call.known_as, call.receiver, call.arguments) {
        ("ptr_is_null" | "ptr_const_is_null", Some((pointer, _)), _)
        | ("ptr_is_null" | "ptr_const_is_null", _, &[pointer]) => {
            return check_null_test(body, call.id, pointer);
        }
        (_, Some(_), _) => return,
        ("ptr_read" | "ptr_read_unaligned" | "ptr_replace" | "ptr_write" | "ptr_write_bytes", ..) => 1,
        ("ptr_write_unaligned" | "slice_from_raw_parts" | "slice_from_raw_parts_mut", ..) => 1,
        ("ptr_copy" | "ptr_copy_nonoverlapping" | "ptr_swap" | "ptr_swap_nonoverlapping", ..) => 2,
        _ => 0,
    };
    call.arguments.iter().take(pointer_count).for_each(|argument| check_null_argument(body, call, *argument));
    if let ("ptr_write" | "ptr_write_volatile" | "ptr_write_unaligned", &[pointer, _]) = (call.known_as, call.arguments)
    {
        check_cast_reference(body, call.id, pointer, true);
    }
}

pub(super) fn check_equality(body: &Body<'_>, id: ExprId, [left, right]: [ExprId; 2]) {
    let is_written_null = |operand| match *body.kind(operand) {
        ExprKind::Cast { operand, .. } => body.integer(operand) == Some(0),
        _ => is_null_call(body, operand),
    };
    for (pointer, other) in [(left, right), (right, left)] {
        if is_pointer(body.ty(pointer)) && is_written_null(other) {
            check_null_test(body, id, pointer);
        }
    }
}

fn check_cast_reference(body: &Body<'_>, id: ExprId, pointer: ExprId, is_changed: bool) {
    let cast = body.origin(pointer);
    let (source, is_through_cell) = without_casts(body, cast);
    let (from, to) = (body.ty(source), body.ty(cast));
    let (Head::Reference { mutable: was_mutable }, Head::Pointer { mutable }) = (from.head(), to.head()) else {
        return;
    };
    let report = |kind| {
        let elsewhere = (cast != body.without_blocks(pointer)).then(|| Site::Here(body.span(cast)));
        body.reporter.report(Finding::new(kind, body.span(id)).with_related(elsewhere));
    };
    if is_changed && mutable && !was_mutable && !(is_through_cell && may_have_cell(body, from.first())) {
        let is_borrow = matches!(body.code[id].kind, ExprKind::Reference { .. });
        report(if is_borrow { Pointers::BorrowedAsMutable } else { Pointers::Assigned });
    }
    if let Some(kind) = larger_target(body, source, to.first()) {
        report(kind);
    }
}

/// A type parameter counts as having none.
fn may_have_cell(body: &Body<'_>, ty: Ty) -> bool {
    let freeze = lang_item(body.db, body.def.krate, "freeze");
    !matches!(ty.head(), Head::Parameter { .. })
        && freeze.and_then(|freeze| implements(body.db, body.def, ty, freeze)) != Some(true)
}

fn larger_target(body: &Body<'_>, reference: ExprId, to: Ty) -> Option<Pointers> {
    let ExprKind::Reference { operand: allocation, .. } = *body.kind(body.origin(reference)) else { return None };
    // What is part of a larger value, or lies behind a pointer, may have more after it.
    let is_part = matches!(
        body.kind(allocation),
        ExprKind::Index { .. } | ExprKind::Field { .. } | ExprKind::Unary { operator: UnaryOperator::Deref, .. }
    );
    let (from, allocated) = (body.ty(reference).first(), body.ty(allocation));
    if is_part
        || from == to
        || matches!(allocated.head(), Head::Reference { .. } | Head::Pointer { .. } | Head::FunctionPointer(_))
    {
        return None;
    }
    let size = |ty| Some(body.layout(ty)?.size());
    let describe = |ty| Some(format!("`{}` ({} bytes)", body.show(ty), size(ty)?));
    if size(to)? > size(from)?.max(size(allocated)?) {
        Some(Pointers::Larger { from: describe(from)?, to: describe(to)? })
    } else {
        None
    }
}

fn check_null_argument(body: &Body<'_>, call: &Call<'_>, argument: ExprId) {
    let (source, ty) = (without_casts(body, argument).0, body.ty(argument));
    if !is_pointer(ty) || body.integer(source) != Some(0) && !is_null_call(body, source) {
        return;
    }
    // Nothing is read or written where the type is empty.
    let may_be_empty = body.layout(ty.first()).map_or(!ty.has(Flags::PARAMETER), |layout| layout.is_trivial());
    if !may_be_empty || call.known_as.starts_with("slice_") {
        let finding = Finding::new(Pointers::NullArgument, body.span(call.id));
        body.reporter.report(finding.with_related([Site::Here(body.span(source))]));
    }
}

fn check_null_test(body: &Body<'_>, test: ExprId, mut pointer: ExprId) {
    let mut is_cast = false;
    let what = loop {
        pointer = body.without_blocks(pointer);
        pointer = match (body.call(pointer), body.kind(pointer)) {
            (Some(call), _)
                if body.has_flag(call.def, DefFlags::NEVER_NULL)
                    && (call.receiver.is_none() || call.arguments.is_empty()) =>
            {
                break format!("the pointer that `{}` returns is never null", def_info(body.db, call.def).name);
            }
            (Some(Call { known_as: "ptr_cast" | "ptr_cast_mut", receiver: Some((inner, _)), .. }), _) => inner,
            (_, ExprKind::Cast { operand, ty }) if matches!(body.code[*ty].kind, TypeKind::Pointer { .. }) => *operand,
            _ if is_cast && is_function(body.ty(pointer)) => break "function pointers are not nullable".to_owned(),
            _ if is_cast && body.ty(pointer).is_reference() => break "references are not nullable".to_owned(),
            _ => return,
        };
        is_cast = true;
    };
    body.report(Pointers::NeverNull { what }, body.span(test));
}

fn is_null_call(body: &Body<'_>, id: ExprId) -> bool {
    body.call(id).is_some_and(|call| matches!(call.known_as, "ptr_null" | "ptr_null_mut"))
}

/// What a pointer was made from, and whether `UnsafeCell::raw_get` lies on the way.
fn without_casts(body: &Body<'_>, mut id: ExprId) -> (ExprId, bool) {
    let mut is_through_cell = false;
    for _ in 0..CHAIN_LIMIT {
        id = body.origin(id);
        if let ExprKind::Cast { operand, .. } = body.code[id].kind {
            id = operand;
            continue;
        }
        let Some(call) = body.call(id) else { break };
        is_through_cell |= call.known_as == "unsafe_cell_raw_get";
        id = match (call.known_as, call.receiver, call.arguments) {
            ("ptr_cast" | "const_ptr_cast" | "ptr_cast_mut" | "ptr_cast_const", Some((inner, _)), _) => inner,
            ("ptr_from_ref" | "unsafe_cell_raw_get" | "transmute", None, &[inner]) => inner,
            _ => break,
        };
    }
    (id, is_through_cell)
}
