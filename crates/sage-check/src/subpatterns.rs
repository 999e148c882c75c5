//! `whole @ pattern`, where the pattern moves or borrows a part that `whole` has as well.

use sage_ir::code::{PatId, PatKind};
use sage_ir::diagnostic::{BindingConflict, BodyError, Diagnostic, Role, Site};
use sage_resolve::Meaning;
use sage_types::{implements, lang};

use crate::{Errors, Subject};

#[derive(Copy, Clone, PartialEq, Eq)]
enum Access {
    Move,
    Borrow,
    MutableBorrow,
}

pub(crate) fn check(subject: Subject<'_>, errors: &mut Errors) {
    let code = subject.code;
    for (id, pattern) in code.pats.iter() {
        let PatKind::Ident { subpattern: Some(inner), .. } = pattern.kind else { continue };
        let Some(whole) = access(subject, id) else { continue };
        let (mut pending, mut conflicts) = (vec![inner], Vec::new());
        while let Some(part) = pending.pop() {
            conflicts.extend(access(subject, part).and_then(|access| conflict(whole, access)).map(|it| (it, part)));
            code[part].kind.for_each_child(|child| pending.push(child));
        }
        if let Some((conflict, part)) = conflicts.into_iter().min_by_key(|(conflict, _)| *conflict) {
            let role = if conflict == BindingConflict::MovedWhileBorrowed { Role::Moved } else { Role::Borrowed };
            let error = Diagnostic::new(BodyError::ConflictingBindings(conflict), pattern.span);
            errors.push(error.with_label(role, Site::Here(code[part].span)));
        }
    }
}

/// None for what is no variable, or copies its value.
fn access(Subject { db, def, resolved, typed, .. }: Subject<'_>, id: PatId) -> Option<Access> {
    let Meaning::Local(_) = resolved.bindings.get(&id)? else { return None };
    match typed.reference_binding(id) {
        Some(true) => Some(Access::MutableBorrow),
        Some(false) => Some(Access::Borrow),
        None => (!implements(db, def, typed.pat(id), lang(db, def.krate).copy)?).then_some(Access::Move),
    }
}

/// Two moves are for the borrow checker.
fn conflict(whole: Access, part: Access) -> Option<BindingConflict> {
    Some(match (whole, part) {
        (Access::Move, Access::Move) | (Access::Borrow, Access::Borrow) => return None,
        (Access::Move, _) => BindingConflict::BorrowedAfterMove,
        (_, Access::Move) => BindingConflict::MovedWhileBorrowed,
        (Access::MutableBorrow, Access::MutableBorrow) => BindingConflict::MutableTwice,
        _ => BindingConflict::MutableAndShared,
    })
}
