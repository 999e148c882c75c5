//! The faults of built-in attributes that are errors and no lints.

mod forms;
mod input;
mod items;
mod linking;
mod places;
mod representation;
mod unstable;

use sage_ir::attribute::Meta;
use sage_ir::code::Code;
use sage_ir::diagnostic::{DiagnosticKind, Faults};
use sage_syntax::Token;

pub(super) use self::items::{check_foreign_main, check_unused_test};
use super::bearer::Bearer;

/// The attributes of one item or part, and the place for their errors.
struct Attributed<'a> {
    bearer: &'a Bearer<'a>,
    faults: &'a mut Faults,
}

/// One attribute.
#[derive(Copy, Clone)]
struct Written<'a> {
    meta: Meta<'a>,
    /// With its `#[` and `]`, unless it stands in a `cfg_attr`.
    whole: &'a [Token],
}

impl Attributed<'_> {
    fn error(&mut self, kind: impl Into<DiagnosticKind>, tokens: &[Token]) {
        self.faults.error(kind, self.bearer.span(tokens));
    }
}

/// What needs only the attributes and the kind of thing that they stand on.
pub(super) fn check(bearer: &Bearer<'_>, faults: &mut Faults) {
    let attributed = &mut Attributed { bearer, faults };
    for (meta, whole) in bearer.metas() {
        let written = Written { meta, whole };
        places::check(attributed, written);
        unstable::check(attributed, written);
        if meta.is_inert() || meta.is_derive() {
            forms::check(attributed, written);
        }
    }
    places::check_repeats(attributed);
}

/// What needs the item's declaration too.
pub(super) fn check_item(bearer: &Bearer<'_>, code: &Code, faults: &mut Faults) {
    let attributed = &mut Attributed { bearer, faults };
    items::check(attributed, code);
    representation::check_item(attributed, code);
    linking::check_ordinal_use(attributed);
}
