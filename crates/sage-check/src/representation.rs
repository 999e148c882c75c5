//! What the `repr` of a type asks of its variants and fields.

use rustc_hash::FxHashSet;
use sage_ir::code::{FieldStyle, Fields, Shape};
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind, RepresentationError, StabilityError};
use sage_ir::id::DefId;
use sage_mir::{NoLayout, layout};
use sage_resolve::{Db, DefFlags, DefKind, def_info};
use sage_types::{Head, all_fields, normalised};

use crate::Subject;

pub(crate) fn check(subject: Subject<'_>) -> Option<Diagnostic> {
    let info = def_info(subject.db, subject.def);
    let is_transparent = info.flags.contains(DefFlags::REPR_TRANSPARENT);
    let error: DiagnosticKind = match &subject.code.shape {
        Shape::Struct(_) if is_transparent && info.kind == DefKind::Union => {
            StabilityError::Attribute { name: "repr".into() }.into()
        }
        Shape::Struct(fields) if is_transparent && has_two_layouts(subject, fields) => {
            RepresentationError::TransparentFields.into()
        }
        Shape::Enum(variants) if is_transparent && variants.len() != 1 => {
            RepresentationError::TransparentVariants.into()
        }
        Shape::Enum(variants) if is_transparent && has_two_layouts(subject, &variants[0].fields) => {
            RepresentationError::TransparentFields.into()
        }
        Shape::Enum(variants)
            if !info.flags.contains(DefFlags::REPR_INTEGER)
                && variants.iter().any(|variant| variant.discriminant.is_some())
                && variants.iter().any(|variant| variant.fields.style != FieldStyle::Unit) =>
        {
            RepresentationError::DiscriminantsWithFields.into()
        }
        Shape::Struct(_) if info.flags.contains(DefFlags::PACKED) && holds_aligned(subject.db, subject.def) => {
            RepresentationError::AlignedInPacked.into()
        }
        _ => return None,
    };
    Some(Diagnostic::new(error, subject.code.head))
}

/// Whether a field, or a field of one, is declared as a struct or a union with `repr(align)`.
fn holds_aligned(db: &dyn Db, def: DefId) -> bool {
    let (mut pending, mut seen) = (vec![def], FxHashSet::from_iter([def]));
    while let Some(holder) = pending.pop() {
        for field in all_fields(db, holder) {
            let Head::Adt(inner) = field.ty.head() else { continue };
            let info = def_info(db, inner);
            if info.kind != DefKind::Enum && seen.insert(inner) {
                if info.flags & (DefFlags::REPR_ALIGNED | DefFlags::SIMD) == DefFlags::REPR_ALIGNED {
                    return true;
                }
                pending.push(inner);
            }
        }
    }
    false
}

/// Whether more than one field has a size or an alignment, or may have for some generic arguments.
fn has_two_layouts(Subject { db, def, typed, .. }: Subject<'_>, fields: &Fields) -> bool {
    let counts = |ty| match layout(db, def, normalised(db, def, typed.written_type(ty))) {
        Ok(layout) => !layout.is_trivial(),
        Err(why) => matches!(why, NoLayout::Generic),
    };
    fields.list.len() > 1 && fields.list.iter().filter(|field| counts(field.ty)).count() > 1
}
