//! What a static or an array's length must be, beside having the right type.

use sage_ir::attribute::Attributes;
use sage_ir::code::{ExprId, ExprKind, Shape, TypeKind};
use sage_ir::diagnostic::{Diagnostic, NameError};
use sage_resolve::{DefFlags, DefKind, Meaning, crate_cfg, def_info, header_of, lang_item};
use sage_types::{Head, Ty, holds};

use crate::impls::unmet_bound;
use crate::{Errors, Subject};

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let code = subject.code;
    errors.extend(unshareable_static(subject));
    let of_values = code.exprs.iter().filter_map(|(_, expr)| match expr.kind {
        ExprKind::Repeat { length, .. } => Some(length),
        _ => None,
    });
    let of_types = code.types.iter().filter_map(|(_, ty)| match ty.kind {
        TypeKind::Array { length, .. } => Some(length),
        _ => None,
    });
    errors.extend(of_values.chain(of_types).filter_map(|length| variable_in(subject, length)));
}

/// Every thread can reach a static, so its type must be `Sync`.
fn unshareable_static(subject: Subject<'_>) -> Option<Diagnostic> {
    let Subject { db, def, code, typed, .. } = subject;
    let Shape::Constant { ty: Some(ty), .. } = code.shape else { return None };
    let info = def_info(db, def);
    if info.kind != DefKind::Static
        || info.flags.intersects(DefFlags::MUTABLE | DefFlags::FOREIGN)
        || Attributes::of(header_of(db, def), crate_cfg(db, def.krate)).has("thread_local")
    {
        return None;
    }
    let needed = Ty::new(Head::Implements(lang_item(db, def.krate, "sync")?), &[typed.written_type(ty)]);
    (holds(db, def, needed) == Some(false)).then(|| unmet_bound(subject, needed, code[ty].span))
}

/// The error for the first variable that a length names. What may declare variables of its own is not looked into.
fn variable_in(Subject { code, resolved, .. }: Subject<'_>, length: ExprId) -> Option<Diagnostic> {
    let mut pending = vec![length];
    while let Some(id) = pending.pop() {
        match &code[id].kind {
            ExprKind::Path(path) if matches!(resolved.path(*path).segments[..], [Meaning::Local(_)]) => {
                return Some(Diagnostic::new(NameError::VariableInConstant, code[id].span));
            }
            ExprKind::Block(_)
            | ExprKind::Closure(_)
            | ExprKind::Match { .. }
            | ExprKind::If { .. }
            | ExprKind::While { .. }
            | ExprKind::For { .. }
            | ExprKind::Repeat { .. } => {}
            kind => kind.for_each_child(|child| pending.push(child)),
        }
    }
    None
}
