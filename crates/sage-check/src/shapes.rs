//! Items that cannot be as they are written, whatever their names mean.

use sage_ir::code::Shape;
use sage_ir::diagnostic::{Diagnostic, ItemError};
use sage_resolve::{DefFlags, DefKind, def_info};

use crate::{Errors, Subject};

pub(crate) fn check(Subject { db, def, code, .. }: Subject<'_>, errors: &mut Errors) {
    let info = def_info(db, def);
    if matches!(code.shape, Shape::Function(_))
        && !info.flags.intersects(DefFlags::HAS_BODY | DefFlags::FOREIGN)
        && info.parent.is_none_or(|parent| def_info(db, parent).kind != DefKind::Trait)
    {
        errors.push(Diagnostic::new(ItemError::FunctionWithoutBody, code.head));
    }
}
