//! What a static must be, beside having the right type.

use sage_ir::attribute::Attributes;
use sage_ir::code::Shape;
use sage_ir::diagnostic::Diagnostic;
use sage_resolve::{DefFlags, DefKind, crate_cfg, def_info, header_of, lang_item, std_item};
use sage_types::{Head, Ty, holds};

use crate::Subject;
use crate::impls::unmet_bound;

/// Every thread can reach a static, so its type must be `Sync`.
pub(crate) fn unshareable_static(subject: Subject<'_>) -> Option<Diagnostic> {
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

/// The error if a static has `#[global_allocator]` and cannot allocate.
pub(crate) fn unfit_allocator(subject: Subject<'_>) -> Option<Diagnostic> {
    let Subject { db, def, code, typed, .. } = subject;
    let Shape::Constant { ty: Some(ty), .. } = code.shape else { return None };
    if def_info(db, def).kind != DefKind::Static
        || !Attributes::of(header_of(db, def), crate_cfg(db, def.krate)).has("global_allocator")
    {
        return None;
    }
    let needed = Ty::implements(std_item(db, def.krate, &["core", "alloc", "GlobalAlloc"])?, &[typed.written_type(ty)]);
    (holds(db, def, needed) == Some(false)).then(|| unmet_bound(subject, needed, code[ty].span))
}
