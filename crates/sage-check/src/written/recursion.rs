//! Opaque types and futures that hold themselves.

use rustc_hash::FxHashSet;
use sage_ir::code::{Shape, TypeKind};
use sage_ir::diagnostic::OpaqueError;
use sage_mir::captured_types;
use sage_types::{Head, Ty, endless_future, hidden_types, signature};

use super::Checker;
use crate::Subject;

impl Checker<'_, '_> {
    pub(super) fn recursion(&mut self) {
        let Subject { db, def, code, typed, .. } = self.subject;
        let Shape::Function(function) = &code.shape else { return };
        if let Some(future) = endless_future(db, def) {
            self.report(OpaqueError::RecursiveFuture, if function.is_async { code.head } else { code[future].span });
        }
        let written = &typed.hidden[..typed.hidden.len().saturating_sub(function.is_async.into())];
        // To return a recursive call as it is says nothing of the hidden type.
        let is_passed_on = |hidden: Ty| signature(db, def).opaques.iter().any(|opaque| opaque.ty == hidden);
        let mut defined =
            written.iter().enumerate().filter(|(_, hidden)| typed.unchecked.is_empty() && !is_passed_on(**hidden));
        if let Some((_, &hidden)) = defined.find(|&(index, &hidden)| self.leads_back(hidden, index)) {
            let mut types = code.types.iter().filter(|(_, ty)| matches!(ty.kind, TypeKind::Impl(_)));
            let own = types.find(|&(id, _)| typed.written_type(id) == hidden);
            self.report(OpaqueError::Recursive, own.map_or(code.head, |(_, ty)| ty.span));
        }
    }

    fn has_opaque_value(&self) -> bool {
        let Subject { def, code, typed, .. } = self.subject;
        let is_own = |ty: Ty| matches!(ty.head(), Head::Opaque { function, .. } if function.krate == def.krate);
        self.errors.is_empty()
            && typed.diagnostics.is_empty()
            && code.exprs.iter().any(|(id, _)| is_own(typed.expr(id)))
    }

    /// Whether revealing the opaque types in `hidden` comes to the function's own at `own_index`.
    fn leads_back(&self, hidden: Ty, own_index: usize) -> bool {
        let Subject { db, def, .. } = self.subject;
        let (mut pending, mut seen) = (vec![hidden], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if !seen.insert(ty) {
                continue;
            }
            match ty.head() {
                Head::Opaque { function, index, in_trait: false } if function.krate == def.krate => {
                    if function == def && usize::from(index) == own_index {
                        return true;
                    }
                    pending.extend(hidden_types(db, function).get(usize::from(index)));
                }
                // Finding the captures builds a graph of the body, which few need.
                Head::Closure(id) | Head::Future(id) if id.owner == def && self.has_opaque_value() => {
                    pending.extend(captured_types(db, id));
                    continue;
                }
                Head::Closure(_) | Head::Future(_) | Head::Projection(_) => continue,
                _ => {}
            }
            pending.extend(ty.arguments());
        }
        false
    }
}
