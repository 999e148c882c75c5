//! Types, paths and bounds that cannot be written so, or not in that place.
//!
//! The faults that leave a type without a meaning, such as a wrong number of arguments, are found as it is lowered.

mod arguments;
mod captures;
mod elision;
mod impl_trait;
pub(crate) mod mentions;
mod objects;
mod recursion;
mod relaxed;
mod repeats;
mod walk;

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind};

use crate::{Errors, Subject};

struct Checker<'a, 'db> {
    subject: Subject<'db>,
    errors: &'a mut Errors,
}

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let mut checker = Checker { subject, errors };
    checker.item();
    checker.expressions();
    checker.elision_in_item();
    checker.coercions_to_objects();
    checker.recursion();
    checker.objects_without_keyword();
}

impl Checker<'_, '_> {
    fn report(&mut self, kind: impl Into<DiagnosticKind>, span: NodeSpan) {
        self.errors.push(Diagnostic::new(kind, span));
    }
}
