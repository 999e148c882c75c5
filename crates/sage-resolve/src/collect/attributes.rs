//! The built-in attributes and qualifiers that other items need to know of, as flags.

use sage_ir::attribute::Attributes;
use sage_ir::item::{Detail, ItemKind, Outline};
use sage_syntax::{Token, sym};

use crate::def::{DefFlags, Primitive};

pub(super) fn flags_of(outline: &Outline, attributes: &Attributes<'_>, inherited: DefFlags) -> DefFlags {
    let qualifiers = outline.qualifiers;
    let is_foreign_value =
        inherited.contains(DefFlags::FOREIGN) && matches!(outline.kind, ItemKind::Function | ItemKind::Static);
    let mut flags = attribute_flags(attributes);
    flags.set(DefFlags::UNSAFE, qualifiers.is_unsafe || is_foreign_value && !qualifiers.is_safe);
    flags.set(DefFlags::CONST, qualifiers.is_const);
    flags.set(DefFlags::AUTO, qualifiers.is_auto);
    flags.set(DefFlags::DEFAULT, qualifiers.is_default);
    flags.set(DefFlags::HAS_BODY, outline.has_body);
    flags.set(DefFlags::MAY_HOLD_IMPL, outline.may_hold_impl);
    flags.set(DefFlags::HAS_SELF, outline.detail == Detail::Function { has_self: true });
    flags.set(DefFlags::MUTABLE, outline.detail == Detail::Static { mutable: true });
    flags.set(DefFlags::TRAIT_IMPL, outline.detail == Detail::Impl { of_trait: true });
    flags
}

pub(super) fn attribute_flags(attributes: &Attributes<'_>) -> DefFlags {
    let mut flags = DefFlags::empty();
    for meta in &attributes.0 {
        flags |= match meta.name().as_str() {
            "non_exhaustive" => DefFlags::NON_EXHAUSTIVE,
            "fundamental" => DefFlags::FUNDAMENTAL,
            "unstable" => DefFlags::UNSTABLE,
            "doc" if meta.has_argument("hidden") => DefFlags::DOC_HIDDEN,
            "deprecated" => DefFlags::DEPRECATED,
            "target_feature" => DefFlags::TARGET_FEATURE,
            "repr" => meta.arguments().iter().filter_map(Token::ident).map(|hint| repr_flag(hint.as_str())).collect(),
            "naked" => DefFlags::NAKED,
            "must_use" => DefFlags::MUST_USE,
            "rustc_diagnostic_item" => DefFlags::DIAGNOSTIC_ITEM,
            "rustc_layout_scalar_valid_range_start" | "rustc_layout_scalar_valid_range_end" => {
                DefFlags::RESTRICTED_RANGE
            }
            "rustc_nonnull_optimization_guaranteed" => DefFlags::NULLABLE,
            "rustc_pub_transparent" => DefFlags::PUBLICLY_TRANSPARENT,
            "rustc_no_implicit_autorefs" => DefFlags::NO_IMPLICIT_AUTOREFS,
            "rustc_never_returns_null_ptr" => DefFlags::NEVER_NULL,
            "rustc_allowed_through_unstable_modules" => DefFlags::HAS_OLD_PATH,
            "rustc_const_unstable" => DefFlags::CONST_UNSTABLE,
            "rustc_promotable" => DefFlags::PROMOTABLE,
            "rustc_reservation_impl" => DefFlags::RESERVATION_IMPL,
            "rustc_has_incoherent_inherent_impls" => DefFlags::INCOHERENT_IMPLS,
            "rustc_legacy_const_generics" => DefFlags::LEGACY_CONST_GENERICS,
            "rustc_skip_during_method_dispatch" => {
                let skipped =
                    [("array", DefFlags::SKIP_ARRAY_DISPATCH), ("boxed_slice", DefFlags::SKIP_BOXED_SLICE_DISPATCH)];
                skipped.into_iter().filter(|(word, _)| meta.has_argument(word)).map(|(_, flag)| flag).collect()
            }
            _ => DefFlags::empty(),
        };
    }
    flags
}

fn repr_flag(hint: &str) -> DefFlags {
    match hint {
        "C" => DefFlags::REPR_C,
        "transparent" => DefFlags::REPR_TRANSPARENT,
        "packed" => DefFlags::PACKED,
        "align" => DefFlags::REPR_ALIGNED,
        "simd" => DefFlags::REPR_ALIGNED | DefFlags::SIMD,
        _ if Primitive::from_name(hint).is_some() => DefFlags::REPR_INTEGER,
        _ => DefFlags::empty(),
    }
}

/// Whether a `cfg` names an option that neither the compiler nor cargo sets.
pub(super) fn has_unknown_condition(attributes: &Attributes<'_>) -> bool {
    let conditions = attributes.0.iter().filter(|meta| meta.name() == sym::CFG);
    conditions.flat_map(|meta| meta.arguments()).filter_map(Token::ident).any(|name| {
        let is_known = matches!(
            name.as_str(),
            "all"
                | "any"
                | "not"
                | "true"
                | "false"
                | "feature"
                | "test"
                | "unix"
                | "windows"
                | "debug_assertions"
                | "doc"
                | "doctest"
                | "docsrs"
                | "miri"
                | "clippy"
                | "panic"
                | "proc_macro"
        );
        !is_known && !name.as_str().starts_with("target_")
    })
}
