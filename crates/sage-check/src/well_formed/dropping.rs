//! A type that owns itself with ever larger arguments cannot be dropped.

use rustc_hash::FxHashSet;
use sage_ir::code::NodeSpan;
use sage_ir::diagnostic::IllFormed;
use sage_ir::id::DefId;
use sage_resolve::fact;
use sage_types::{Flags, Head, Ty, all_fields, display};

use super::Checker;
use crate::Subject;

/// How many owned types are looked at.
const OWNED_LIMIT: usize = 5000;

impl Checker<'_, '_> {
    pub(super) fn droppable(&mut self, ty: Ty, span: NodeSpan) {
        let Subject { db, def, .. } = self.subject;
        if self.mentions_growing_type(ty) && self.owns_without_end(ty) {
            self.report(IllFormed::DropOverflow { ty: display(db, def, ty) }, span);
        }
    }

    fn mentions_growing_type(&self, ty: Ty) -> bool {
        let Subject { db, def, .. } = self.subject;
        match ty.head() {
            _ if ty.arguments().is_empty() => false,
            Head::Adt(adt) if adt.krate == def.krate && *grows(db, adt) => true,
            Head::Adt(_) | Head::Tuple | Head::Array => ty.arguments().iter().any(|&it| self.mentions_growing_type(it)),
            _ => false,
        }
    }

    fn owns_without_end(&self, ty: Ty) -> bool {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(part) = pending.pop().filter(|_| seen.len() < OWNED_LIMIT) {
            match part.head() {
                _ if part.has(Flags::OVERSIZED) => return true,
                _ if part.arguments().is_empty() || !seen.insert(part) => {}
                Head::Adt(adt) if adt == self.lang.manually_drop => {}
                Head::Adt(adt) if adt != self.lang.phantom_data => {
                    pending
                        .extend(all_fields(self.subject.db, adt).map(|it| it.ty.erased().substitute(part.arguments())));
                }
                Head::Adt(_) | Head::Tuple | Head::Array | Head::Slice => pending.extend(part.arguments()),
                _ => {}
            }
        }
        false
    }
}

fact! {
    about("the fields of {}", def);
    /// Whether a field names the type itself with an argument that wraps a parameter.
    fn grows(db, def) -> bool {
        all_fields(db, def).any(|field| field.ty.any(Flags::PARAMETER, &mut |part| is_larger_self(part, def)))
    }
}

fn is_larger_self(ty: Ty, def: DefId) -> bool {
    ty.head() == Head::Adt(def)
        && ty.arguments().iter().any(|it| it.has(Flags::PARAMETER) && !it.arguments().is_empty())
}
