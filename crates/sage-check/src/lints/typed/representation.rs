//! Structs and enums whose layout is wasteful, or rests on what another crate may change.

use rustc_hash::FxHashSet;
use sage_ir::code::{Fields, Shape, Variant};
use sage_resolve::{DefFlags, Visibility};
use sage_types::{Head, Ty, all_fields, declared_type, normalised};

use super::body::{Body, stretch};
use super::properties::TYPE_LIMIT;
use crate::derives::without_attributes;
use crate::lints::{Lint, family};

family! {
    enum Representation {
        MayGrow { what: String, ty: String } => ReprTransparentNonZstFields {
            message("zero-sized fields in `repr(transparent)` cannot contain {what}")
            note("this field contains `{ty}`, which is not promised to stay zero-sized")
        }
        LargeVariant { size: u64 } => VariantSizeDifferences {
            message("enum variant is more than three times larger ({size} bytes) than the next largest")
        }
    }
}

pub(super) fn check(body: &Body<'_>) {
    let is_transparent = || body.has_flag(body.def, DefFlags::REPR_TRANSPARENT);
    match &body.code.shape {
        Shape::Struct(fields) if is_transparent() => check_transparent(body, fields),
        Shape::Enum(variants) if is_transparent() => variants.iter().for_each(|it| check_transparent(body, &it.fields)),
        Shape::Enum(variants) if body.reporter.wants(Lint::VariantSizeDifferences) => check_sizes(body, variants),
        _ => {}
    }
}

/// One field may decide the layout. If there is no other, that may be an empty one which could grow.
fn check_transparent(body: &Body<'_>, fields: &Fields) {
    if fields.list.len() < 2 {
        return;
    }
    let types = fields.list.iter().map(|field| normalised(body.db, body.def, body.typed.written_type(field.ty)));
    let (empty, others): (Vec<_>, Vec<_>) =
        fields.list.iter().zip(types).partition(|(_, ty)| body.layout(*ty).is_some_and(|layout| layout.is_trivial()));
    let doubtful = empty.into_iter().filter_map(|(field, ty)| Some((field, part_that_may_grow(body, ty)?)));
    for (field, (what, part)) in doubtful.skip(usize::from(others.is_empty())) {
        let kind = Representation::MayGrow { what: what.to_owned(), ty: body.show(part) };
        body.report(kind, without_attributes(body.db, body.def, field.span));
    }
}

fn part_that_may_grow(body: &Body<'_>, ty: Ty) -> Option<(&'static str, Ty)> {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(part) = pending.pop().filter(|_| seen.len() < TYPE_LIMIT) {
        match part.head() {
            _ if !seen.insert(part) => {}
            Head::Tuple | Head::Array => pending.extend(part.arguments()),
            Head::Adt(adt) => {
                let variants = body.variants(adt);
                if adt.krate != body.def.krate && !body.has_flag(adt, DefFlags::PUBLICLY_TRANSPARENT) {
                    if body.may_grow(adt) || variants.iter().any(|variant| body.may_grow(*variant)) {
                        return Some(("external non-exhaustive types", part));
                    }
                    if all_fields(body.db, adt).any(|field| field.visibility != Visibility::Public) {
                        return Some(("external types with private fields", part));
                    }
                }
                if body.has_flag(adt, DefFlags::REPR_C) {
                    return Some(("`repr(C)` types", part));
                }
                pending.extend(variants.into_iter().flat_map(|owner| body.field_types(part, owner)));
            }
            _ => {}
        }
    }
    None
}

fn check_sizes(body: &Body<'_>, variants: &[Variant]) {
    let sizes = body.layout(*declared_type(body.db, body.def)).and_then(|it| it.variant_sizes()).unwrap_or_default();
    let mut sorted: Vec<_> = sizes.into_iter().zip(variants).collect();
    sorted.sort_by_key(|(size, _)| *size);
    if let [.., (second @ 1.., _), (size, largest)] = sorted[..]
        && size > 3 * second
    {
        let span = stretch(largest.span, largest.name.span.range.start, largest.span.range.end);
        body.report(Representation::LargeVariant { size }, span);
    }
}
