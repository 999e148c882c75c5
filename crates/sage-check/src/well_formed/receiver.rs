//! The type of `self`.

use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::IllFormed;
use sage_resolve::def_info;
use sage_types::{Flags, Head, Ty, declared_type, display, generics};

use super::Checker;
use crate::Subject;

/// A cyclic `Deref` has no end.
const DEREFERENCES: usize = 32;

const POINTERS: [&str; 4] = ["Arc", "Box", "Pin", "Rc"];

impl Checker<'_, '_> {
    /// It must lead to `Self`. On a stable toolchain it may do so only through references and std's pointers.
    pub(super) fn receiver(&mut self, written: Ty, span: NodeSpan) {
        let Subject { db, def, .. } = self.subject;
        let own = generics(db, def);
        let Some(owner) = own.parent else { return };
        let target = if own.in_trait { generics(db, owner).own(0) } else { self.normal(*declared_type(db, owner)) };
        let whole = self.normal(written);
        if Ty::tuple(&[whole, target]).has(Flags::UNKNOWN | Flags::UNEVALUATED) {
            return;
        }
        let (mut ty, mut is_stable) = (whole, true);
        for _ in 0..DEREFERENCES {
            let is_plain_pointer = match ty.head() {
                Head::Adt(adt) => db.graph()[adt.krate].is_std() && POINTERS.contains(&def_info(db, adt).name.as_str()),
                _ => ty.is_reference(),
            };
            is_stable &= is_plain_pointer || ty == target;
            ty = match ty.head() {
                _ if ty == target && !is_stable => {
                    return self.report(IllFormed::UnstableReceiver { ty: display(db, def, whole) }, span);
                }
                _ if ty == target || ty.has_unknown() => return,
                Head::Parameter { index, .. } if index >= own.parent_count && self.derefs(ty, span) => {
                    return self.report(IllFormed::GenericReceiver { ty: display(db, def, ty) }, span);
                }
                Head::Reference { .. } | Head::Pointer { .. } => ty.first(),
                _ if self.derefs(ty, span) => self.normal(Ty::new(Head::Projection(self.lang.deref_target), &[ty])),
                _ => return self.report(IllFormed::Receiver { ty: display(db, def, whole) }, span),
            };
        }
    }

    fn derefs(&mut self, ty: Ty, span: NodeSpan) -> bool {
        !self.fails(Ty::implements(self.lang.deref, &[ty]), span)
    }
}
