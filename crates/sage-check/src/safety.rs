//! Unsafe operations outside `unsafe`.

use sage_ir::attribute::Attributes;
use sage_ir::code::{BlockKind, ExprId, ExprKind, Shape, UnaryOperator};
use sage_ir::diagnostic::{BodyError, Diagnostic, UnsafeOperation};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Meaning, crate_cfg, def_info, header_of};
use sage_syntax::Edition;
use sage_types::{Head, Target};

use crate::{Errors, Subject};

/// What is done with the place that an expression names.
#[derive(Copy, Clone, PartialEq, Eq)]
enum Access {
    Use,
    Assign,
    /// `&raw`, which touches nothing.
    Address,
}

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let root = match &subject.code.shape {
        Shape::Function(_) if def_info(subject.db, subject.def).flags.contains(DefFlags::UNSAFE) => None,
        Shape::Function(function) => function.body,
        Shape::Constant { value, .. } => *value,
        _ => None,
    };
    let mut pending: Vec<(ExprId, Access)> = root.into_iter().map(|root| (root, Access::Use)).collect();
    while let Some((id, access)) = pending.pop() {
        let expr = &subject.code[id];
        if let Some(operation) = unsafe_operation(subject, id, access) {
            errors.push(Diagnostic::new(BodyError::Unsafe(operation), expr.span));
        }
        match &expr.kind {
            ExprKind::Block(block) if block.kind == BlockKind::Unsafe => {}
            ExprKind::Reference { operand, raw: true, .. } => pending.push((*operand, Access::Address)),
            ExprKind::Assign { operator: None, target, value, .. } => {
                pending.extend([(*target, Access::Assign), (*value, Access::Use)]);
            }
            kind @ (ExprKind::Paren(_) | ExprKind::Macro { .. } | ExprKind::Field { .. }) => {
                kind.for_each_child(|child| pending.push((child, access)));
            }
            // Part of a destructuring assignment, or an element of an array in a union.
            kind if access == Access::Assign => kind.for_each_child(|child| pending.push((child, access))),
            kind => kind.for_each_child(|child| pending.push((child, Access::Use))),
        }
    }
}

fn unsafe_operation(subject: Subject<'_>, id: ExprId, access: Access) -> Option<UnsafeOperation> {
    let Subject { db, code, typed, .. } = subject;
    match &code[id].kind {
        ExprKind::Call { callee, .. } => match typed.expr(*callee).head() {
            Head::Function(function) => unsafe_call(subject, function),
            Head::FunctionPointer(header) if header.is_unsafe => Some(UnsafeOperation::Call(None)),
            _ => None,
        },
        ExprKind::MethodCall(call) => match typed.target(call.name.span)? {
            Target::Item(method) => unsafe_call(subject, method.def),
            _ => None,
        },
        _ if access == Access::Address => None,
        ExprKind::Unary { operator: UnaryOperator::Deref, operand } => {
            matches!(typed.expr(*operand).head(), Head::Pointer { .. }).then_some(UnsafeOperation::Dereference)
        }
        ExprKind::Path(path) => {
            let Meaning::Def(def) = subject.resolved.path(*path).segments.last()? else { return None };
            let flags = Some(def_info(db, *def)).filter(|info| info.kind == DefKind::Static)?.flags;
            let which = if flags.contains(DefFlags::MUTABLE) {
                UnsafeOperation::MutableStatic
            } else {
                UnsafeOperation::ExternStatic
            };
            flags.intersects(DefFlags::MUTABLE | DefFlags::UNSAFE).then_some(which)
        }
        ExprKind::Field { base, .. } if access == Access::Use => {
            let Head::Adt(owner) = typed.adjusted_expr(*base).head() else { return None };
            (def_info(db, owner).kind == DefKind::Union).then_some(UnsafeOperation::UnionField)
        }
        _ => None,
    }
}

fn unsafe_call(Subject { db, def, .. }: Subject<'_>, function: DefId) -> Option<UnsafeOperation> {
    let info = Some(def_info(db, function)).filter(|info| info.flags.contains(DefFlags::UNSAFE))?;
    // A few functions of std became unsafe with the 2024 edition.
    let attributes = Attributes::of(header_of(db, function), crate_cfg(db, function.krate));
    let was_safe = attributes.has("rustc_deprecated_safe_2024") && db.graph()[def.krate].edition < Edition::E2024;
    (!was_safe).then_some(UnsafeOperation::Call(Some(info.name)))
}
