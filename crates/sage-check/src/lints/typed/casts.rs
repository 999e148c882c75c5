//! `as` and `transmute`.

use sage_ir::code::{ExprId, TypeId};
use sage_ir::diagnostic::Edit;
use sage_resolve::diagnostic_name;
use sage_types::{Head, Ty};

use super::body::{Body, stretch};
use super::properties::is_pointer;
use crate::lints::{Finding, Lint, family};

family! {
    enum Casts {
        Trivial { from: String, to: String } => TrivialCasts {
            message("trivial cast: `{from}` as `{to}`")
            note("a coercion would do, perhaps with a variable of that type")
        }
        TrivialNumeric { ty: String } => TrivialNumericCasts {
            message("trivial numeric cast: `{ty}` as `{ty}`")
            note("a coercion would do, perhaps with a variable of that type")
        }
        FunctionAsInteger => FunctionCastsAsInteger {
            message("direct cast of function item into an integer")
            fix(MachineApplicable, "first cast to a pointer `as *const ()`")
        }
        ToMutable => MutableTransmutes {
            message("transmuting &T to &mut T is undefined behavior, even if the reference is unused, consider instead using an UnsafeCell")
        }
    }
}

pub(super) fn check(body: &Body<'_>, id: ExprId, operand: ExprId, written: TypeId) {
    let (from, to) = (body.ty(operand), body.ty(id));
    if matches!(from.head(), Head::Function(_)) && to.is_integer() {
        let (operand, target) = (body.code[operand].span, body.code[written].span);
        let finding = Finding::new(Casts::FunctionAsInteger, stretch(target, operand.range.end + 1, target.range.end));
        body.reporter.report(finding.with_fix([Edit::after(operand, " as *const ()")]));
    }
    // Only a reference to an array can become a pointer in any other way than by a coercion.
    let is_coercion = body.typed.adjusted_expr(operand).erased() == to.erased()
        || from.is_reference() && is_pointer(to) && from.first().head() != Head::Array;
    // Between raw pointers a cast may change a lifetime, where a coercion may not.
    if !is_coercion || is_pointer(from) && is_pointer(to) {
        return;
    }
    if to.is_integer() || to.is_float() {
        if body.reporter.wants(Lint::TrivialNumericCasts) {
            body.report(Casts::TrivialNumeric { ty: body.show(to) }, body.span(id));
        }
    } else if body.reporter.wants(Lint::TrivialCasts) && !to.has_unknown() {
        body.report(Casts::Trivial { from: body.show(from), to: body.show(to) }, body.span(id));
    }
}

pub(super) fn check_transmute(body: &Body<'_>, path: ExprId) {
    let ty = body.ty(path);
    let is_reference = |ty: &Ty, mutable| ty.head() == Head::Reference { mutable };
    if let (Head::Function(function), [from, to]) = (ty.head(), ty.arguments())
        && is_reference(from, false)
        && is_reference(to, true)
        && body.named(path) == Some(function)
        && diagnostic_name(body.db, function) == "transmute"
    {
        body.report(Casts::ToMutable, body.span(path));
    }
}
