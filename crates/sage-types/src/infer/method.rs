//! Method calls.

use sage_ir::code::{ExprId, MethodCall, Name};
use sage_ir::diagnostic::{Diagnostic, Role, Site, TypeError};

use super::call::Callee;
use super::{Expected, Inferer};
use crate::body::{Adjustment, AdjustmentKind, Target};
use crate::lookup::{Found, Pick, Probe, Receiver};
use crate::ty::{Head, Ty};
use crate::words::noun_of;

impl Inferer<'_> {
    pub(super) fn method_call(&mut self, id: ExprId, call: &MethodCall, expected: Expected) -> Ty {
        let receiver = self.expr(call.receiver, Expected::Nothing);
        let receiver = self.known(receiver);
        let mut steps = self.solver.autoderef(receiver);
        self.note_unknown_pointer(steps.last(), call.name.span);
        let found = Probe::new(&mut self.solver, self.def, self.scope, call.name).method(&mut steps);
        let Some(pick) = self.accept(found, receiver, call.name, true) else {
            self.poison(receiver);
            self.lower(|lowerer| lowerer.visit_arguments(call.generic_args.as_ref()));
            self.unchecked(&call.arguments);
            return Ty::UNKNOWN;
        };
        self.note_steps(call.receiver, &steps.list[..=pick.step]);
        self.note_receiver(call.receiver, pick.receiver, steps.list[pick.step].ty);
        let ty = self.member(pick.def, &pick.arguments, call.name, call.generic_args.as_ref(), Some(id));
        let mut parts = self.solver.callable_parts(ty).unwrap_or_default();
        if parts.len() > 1 {
            parts.remove(0);
        }
        self.arguments(Callee { parts, ty, span: call.name.span }, &call.arguments, expected)
    }

    /// Reports what a probe on `ty` did not find.
    pub(super) fn accept(&mut self, found: Found, ty: Ty, name: Name, is_method: bool) -> Option<Pick> {
        match found {
            Found::Pick(pick) => {
                if !pick.is_certain {
                    self.doubt();
                }
                if pick.is_extension {
                    self.body.extensions.push((self.scope, pick.def));
                }
                Some(pick)
            }
            Found::Private(pick) => {
                let error = TypeError::PrivateMember { noun: noun_of(self.db, pick.def), name: name.symbol };
                let diagnostic = Diagnostic::new(error, name.span).with_label(Role::Definition, Site::NameOf(pick.def));
                self.report_private(name, diagnostic);
                Some(pick)
            }
            // rustc asks for the type of a number before it looks any further.
            Found::Missing { .. } if matches!(ty.without_references().head(), Head::Variable(..)) => None,
            Found::Missing { has_unmet_bounds } => {
                if self.report_no_member(ty, name, is_method, has_unmet_bounds) {
                    self.note_target(name.span, Target::Missing);
                }
                None
            }
            Found::Unknown => None,
        }
    }

    fn note_receiver(&mut self, expr: ExprId, receiver: Receiver, step: Ty) {
        let mut note = |kind, ty| self.body.adjustments.push((expr, Adjustment { kind, ty }));
        match (receiver, step.head()) {
            (Receiver::Value, Head::Reference { mutable }) => {
                note(AdjustmentKind::Deref, step.first());
                note(AdjustmentKind::Borrow { mutable }, step);
            }
            (Receiver::Value, _) => {}
            (Receiver::Borrowed { mutable }, _) => note(AdjustmentKind::Borrow { mutable }, receiver.apply(step)),
            (Receiver::ConstPointer, _) => note(AdjustmentKind::Pointer, receiver.apply(step)),
        }
    }
}
