//! Method calls.

use sage_ir::code::{Expr, ExprId, ExprKind, MethodCall, Name};
use sage_ir::diagnostic::{AmbiguityError, Diagnostic, FormError, Role, Site, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Primitive};

use super::call::Callee;
use super::{Expected, Inferer};
use crate::body::{Adjustment, AdjustmentKind, Target};
use crate::instance::Instance;
use crate::item::{declared_type, lang_type, predicates, trait_members_named};
use crate::lookup::{Found, Pick, Probe, Receiver};
use crate::ty::{Head, Ty};
use crate::words::noun_of;

impl Inferer<'_> {
    pub(super) fn method_call(&mut self, id: ExprId, call: &MethodCall, expected: Expected) -> Ty {
        let receiver = self.expr(call.receiver, Expected::Nothing);
        let receiver = self.known(receiver, self.code[call.receiver].span);
        let mut steps = self.solver.autoderef(receiver);
        self.note_unknown_pointer(steps.last(), call.name.span);
        let found = Probe::new(&mut self.solver, self.def, self.scope, call.name).method(&mut steps);
        let is_missing = matches!(found, Found::Missing { .. });
        if let Found::Unknown = found {
            self.demand_known_end(&steps, call.name.span);
        }
        let is_reported = is_missing && self.report_misplaced_method(id, receiver, call.name);
        let Some(pick) = (if is_reported { None } else { self.accept(found, receiver, call.name, true) }) else {
            if !is_missing {
                self.poison(receiver);
            }
            self.lower(|lowerer| lowerer.visit_arguments(call.generic_args.as_ref()));
            self.unchecked(&call.arguments);
            return Ty::UNKNOWN;
        };
        if self.needs_sized_dyn(&pick) {
            self.report(Diagnostic::new(FormError::SizedMethodOfDyn { name: call.name.symbol }, call.name.span));
            self.note_target(call.name.span, Target::Item(Instance::new(pick.def, &pick.arguments)));
            self.unchecked(&call.arguments);
            return Ty::UNKNOWN;
        }
        self.note_steps(call.receiver, &steps.list[..=pick.step]);
        self.note_receiver(call.receiver, pick.receiver, steps.list[pick.step].ty);
        let ty = self.member(pick.def, &pick.arguments, call.name, call.generic_args.as_ref(), Some(id));
        let mut parts = self.solver.callable_parts(ty).unwrap_or_default();
        if parts.len() > 1 {
            // The type of `self` may have a parameter of the method's own, as `Box<Self, A>` does.
            let declared = parts.remove(0);
            if !self.solver.items.generics(pick.def).parameters.is_empty() {
                self.unify(declared, pick.receiver.apply(steps.list[pick.step].ty));
            }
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
            Found::Missing { .. } if self.lacks_type_of_number(ty) => None,
            Found::Missing { has_unmet_bounds } => {
                if self.report_no_member(ty, name, is_method, has_unmet_bounds) {
                    self.note_target(name.span, Target::Missing);
                }
                None
            }
            Found::Several(owners) => {
                let owners = owners.into_iter().map(|owner| self.show_owner(owner)).collect();
                self.report_about(
                    &[ty],
                    Diagnostic::new(AmbiguityError::Members { name: name.symbol, owners }, name.span),
                );
                None
            }
            Found::Unknown => None,
        }
    }

    fn show_owner(&self, owner: DefId) -> String {
        let info = self.solver.items.info(owner);
        if info.kind == DefKind::Trait { info.name.to_string() } else { self.show(*declared_type(self.db, owner)) }
    }

    /// Whether it is a number whose type something unseen may have settled.
    fn lacks_type_of_number(&self, ty: Ty) -> bool {
        matches!(ty.without_references().head(), Head::Variable(..))
            && self.notes.diagnostics.is_empty()
            && !self.has_seen_everything()
    }

    /// For a method that the receiver lacks, and would have if it had a type or the range around it had parentheses.
    fn report_misplaced_method(&mut self, id: ExprId, receiver: Ty, name: Name) -> bool {
        let ty = self.show(receiver);
        let is_range_end = |expr: &Expr| matches!(expr.kind, ExprKind::Range { end: Some(end), .. } if end == id);
        let range = lang_type(self.db, self.def.krate, "Range", &[receiver]);
        let numbers = [Primitive::I32, Primitive::U8, Primitive::F64].map(Ty::primitive);
        let is_number = matches!(receiver.head(), Head::Variable(..)) && !self.lacks_type_of_number(receiver);
        let is_in_trait = !trait_members_named(self.db, self.scope, name.symbol).list.is_empty();
        let error = if self.code.exprs.iter().any(|(_, expr)| is_range_end(expr)) && self.has_method(range, name) {
            AmbiguityError::MethodOfRangeEnd { name: name.symbol, ty }
        } else if is_number && (is_in_trait || numbers.into_iter().any(|it| self.has_method(it, name))) {
            AmbiguityError::MethodOfNumber { name: name.symbol, ty }
        } else {
            return false;
        };
        self.report_about(&[receiver], Diagnostic::new(error, name.span))
    }

    fn has_method(&mut self, ty: Ty, name: Name) -> bool {
        let (def, scope) = (self.def, self.scope);
        self.solver.probe(|solver| {
            let mut steps = solver.autoderef(ty);
            matches!(Probe::new(solver, def, scope, name).method(&mut steps), Found::Pick(_))
        })
    }

    /// Whether it is a method of a `dyn` that says `where Self: Sized`.
    fn needs_sized_dyn(&self, pick: &Pick) -> bool {
        let is_sized_self = |bound: &Ty| {
            bound.head() == Head::Implements(self.solver.lang.sized)
                && matches!(bound.first().head(), Head::Parameter { index: 0, .. })
        };
        if !pick.arguments.first().is_some_and(|&subject| self.shallow(subject).head() == Head::Dyn) {
            return false;
        }
        let generics = self.solver.items.generics(pick.def);
        generics.in_trait && predicates(self.db, pick.def, generics).iter().any(is_sized_self)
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
