//! References to fields of packed types, which may not be aligned as a reference must be.

use sage_ir::diagnostic::{ConstError, Diagnostic};
use sage_resolve::{DefFlags, def_info};
use sage_types::{Head, Ty};

use crate::context::Context;
use crate::graph::*;
use crate::layout::{NoLayout, layout, packing, tail};

pub(crate) fn check(context: &Context<'_>, body: &Body, errors: &mut Vec<Diagnostic>) {
    let db = context.db;
    for statement in &body.statements {
        let StatementKind::Assign(target, Rvalue::Borrow(kind, place)) = statement.kind else { continue };
        // A closure captures the whole of a packed value.
        if kind == BorrowKind::Fake
            || matches!(statement.origin, Origin::Capture { .. })
            || body.is_guard_reference(target)
        {
            continue;
        }
        let steps = body.places.steps_back(place).take_while(|(_, step)| *step != Projection::Deref);
        let packings = steps.filter_map(|(_, step)| match step {
            Projection::Field { owner: Some(owner), .. } => packing(db, owner),
            _ => None,
        });
        let is_derived =
            || def_info(db, context.def).parent.is_some_and(|it| def_info(db, it).flags.contains(DefFlags::DERIVED));
        if packings.min().is_some_and(|packing| may_need_more(context, body.places.ty(place), packing)) && !is_derived()
        {
            errors.push(Diagnostic::new(ConstError::UnalignedReference, statement.span));
        }
    }
}

fn may_need_more(context: &Context<'_>, ty: Ty, packing: u64) -> bool {
    match layout(context.db, context.def, ty) {
        Ok(layout) if layout.is_sized() => layout.align() > packing,
        Ok(layout) => layout.align() > packing || tail(context.db, context.def, ty).head() == Head::Dyn,
        Err(NoLayout::Generic) => ty.head() != Head::Array || may_need_more(context, ty.first(), packing),
        Err(NoLayout::TooLarge | NoLayout::Unknown) => false,
    }
}
