//! `#![feature]`, and the built-in attributes that need one.

use sage_ir::diagnostic::StabilityError;
use sage_ir::id::DefId;
use sage_resolve::{Author, Authors};
use sage_syntax::Token;

use super::input::{Entry, entries};
use super::{Attributed, Written};
use crate::lints::attributes::bearer::{Bearer, is_newer_toolchain};
use crate::lints::attributes::root::unstable_features;
use crate::lints::attributes::targets::Target;

pub(super) fn check(attributed: &mut Attributed<'_>, Written { meta, whole }: Written<'_>) {
    let bearer @ &Bearer { db, def, target, .. } = attributed.bearer;
    let name = meta.name();
    let error = match name.as_str() {
        "feature" if target == Target::Crate => {
            if !meta.arguments().is_empty() && !db.graph()[def.krate].allows_features {
                attributed.error(StabilityError::FeatureOnStable, whole);
            }
            return;
        }
        "stable" | "unstable" | "rustc_const_stable" | "rustc_const_unstable" => StabilityError::MarkOutsideStd,
        "track_caller" if target == Target::Closure => StabilityError::Attribute { name },
        "repr" if meta.has_argument("simd") => StabilityError::Attribute { name },
        "doc"
            if ["cfg", "auto_cfg", "masked", "notable_trait"].iter().any(|key| starts_entry(meta.arguments(), key)) =>
        {
            StabilityError::Attribute { name }
        }
        text if is_unstable(text) || text.starts_with("rustc_") && meta.is_inert() => {
            StabilityError::Attribute { name }
        }
        _ => return,
    };
    // Which feature allows which attribute is not known, and std's macros may use any.
    if !is_newer_toolchain(db)
        && unstable_features(db, DefId::root(def.krate)).is_empty()
        && (target == Target::Crate || Authors::new(db, def).of(bearer.span(meta.path)) != Author::ForeignMacro)
    {
        attributed.error(error, whole);
    }
}

fn starts_entry(list: &[Token], key: &str) -> bool {
    entries(list).any(|entry| matches!(entry, Entry::Named(name, _) if name == key))
}

fn is_unstable(name: &str) -> bool {
    matches!(
        name,
        "allow_internal_unsafe"
            | "allow_internal_unstable"
            | "cfi_encoding"
            | "compiler_builtins"
            | "coverage"
            | "default_lib_allocator"
            | "ffi_const"
            | "ffi_pure"
            | "fundamental"
            | "lang"
            | "linkage"
            | "marker"
            | "may_dangle"
            | "must_not_suspend"
            | "needs_allocator"
            | "needs_panic_runtime"
            | "no_core"
            | "optimize"
            | "panic_runtime"
            | "prelude_import"
            | "register_tool"
            | "sanitize"
            | "test_runner"
            | "thread_local"
    )
}
