//! From the 2024 edition on, `ref`, `mut` and `&` may not stand inside a pattern that looks through a reference unasked.

use rustc_hash::FxHashSet;
use sage_ir::code::{PatId, PatKind};
use sage_ir::diagnostic::{Diagnostic, FormError};
use sage_syntax::Edition;

use crate::{Errors, Subject};

pub(crate) fn check(Subject { code, typed, .. }: Subject<'_>, errors: &mut Errors) {
    let mut seen = FxHashSet::default();
    // A pattern is stored after its parts, so the outermost come first here.
    for &(borrowing, _) in typed.all_peeled().iter().rev() {
        let (mut pending, mut first): (Vec<PatId>, _) = (Vec::new(), None);
        code[borrowing].kind.for_each_child(|part| pending.push(part));
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            let edition = match code[id].kind {
                PatKind::Ident { name, by_reference, mutable, .. } if by_reference || mutable => Some(name.edition),
                PatKind::Reference { edition, .. } => Some(edition),
                _ => None,
            };
            // The last one that is found is the first in the text.
            if edition >= Some(Edition::E2024) {
                first = Some(id);
            }
            if !matches!(code[id].kind, PatKind::Reference { .. }) {
                code[id].kind.for_each_child(|part| pending.push(part));
            }
        }
        errors.extend(first.map(|id| Diagnostic::new(FormError::ModifierInBorrowingPattern, code[id].span)));
    }
}
