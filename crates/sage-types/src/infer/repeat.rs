//! The element of `[element; length]` is copied, unless it is a constant or is needed at most once.

use sage_ir::code::{BlockKind, ExprKind};
use sage_resolve::{DefKind, def_info};

use super::{Inferer, Reason};
use crate::ty::{Head, Ty};

impl Inferer<'_> {
    /// It waits for the end of the body, since the length may be inferred.
    pub(super) fn require_copies(&mut self) {
        let (db, code) = (self.db, self.code);
        for (element, array) in std::mem::take(&mut self.deferred.repeats) {
            let is_constant = match &code[code.unwrapped(element)].kind {
                ExprKind::Block(block) => block.kind == BlockKind::Const,
                ExprKind::Path(path) => {
                    self.body.path(*path).is_some_and(|def| def_info(db, def).kind == DefKind::Const)
                }
                _ => false,
            };
            if !is_constant
                && matches!(self.shallow(array.argument(1)).head(), Head::Integer(2..) | Head::Parameter { .. })
            {
                self.require(
                    Ty::implements(self.solver.lang.copy, &[array.first()]),
                    code[element].span,
                    Reason::Other,
                );
            }
        }
        self.select_obligations();
    }
}
