//! The end of a body: fallback for what nothing settled, and types without variables.

use sage_ir::code::{Code, ExprId, NodeSpan};
use sage_ir::diagnostic::{Diagnostic, DiagnosticKind, OpaqueError, Reason, TypeError, Unchecked};
use sage_resolve::{DefKind, Primitive, def_info, std_item};
use sage_syntax::Edition;

use super::Inferer;
use super::mutation::choose_mutable_callees;
use crate::body::{Adjustment, AdjustmentKind, Target, TypedBody, span_order};
use crate::display::display;
use crate::limit::Limit;
use crate::ty::{Flags, Head, Ty, VariableKind};

impl Inferer<'_> {
    pub(super) fn fall_back(&mut self) {
        self.select_obligations();
        for goal in self.obligations.stuck() {
            if self.solver.table.resolve(goal).has_unknown() {
                self.solver.table.poison(goal);
            }
        }
        // After an error, a default is as likely wrong as right.
        self.is_in_doubt |= !self.notes.diagnostics.is_empty() || !self.resolved.diagnostics.is_empty();
        for variable in self.solver.table.unbound() {
            match variable.head() {
                Head::Variable(VariableKind::Integer, _) => self.unify(variable, Ty::primitive(Primitive::I32)),
                Head::Variable(VariableKind::Float, _) => self.unify(variable, Ty::primitive(Primitive::F64)),
                _ => continue,
            };
        }

        self.select_obligations();
        self.note_fallback();
        for variable in std::mem::take(&mut self.deferred.diverging) {
            if self.shallow(variable).is_open() {
                self.unify(variable, self.diverging_fallback());
            }
        }
        self.select_obligations();
        self.check_casts();
        self.select_obligations();
    }

    /// It is `!` from the 2024 edition on. The release that stabilised `!` made it so in every edition, and also made
    /// `Infallible` an alias, by which that release is known.
    pub(super) fn diverging_fallback(&self) -> Ty {
        let (db, krate) = (self.db, self.def.krate);
        let is_alias = |def| def_info(db, def).kind == DefKind::TypeAlias;
        let is_never = db.graph()[krate].edition >= Edition::E2024
            || std_item(db, krate, &["core", "convert", "Infallible"]).is_some_and(is_alias);
        if is_never { Ty::NEVER } else { Ty::UNIT }
    }

    /// A recursive call tells what the function hides only if its arguments are parameters.
    fn check_defining_use(&mut self) {
        let Some((opaque, span)) = self.deferred.defining_use else { return };
        let mut arguments = self.solver.table.finish(opaque).arguments().iter();
        if let Some(&found) = arguments.find(|it| !it.has_unknown() && !matches!(it.head(), Head::Parameter { .. })) {
            let found = display(self.db, self.def, found);
            self.report(Diagnostic::new(OpaqueError::NonDefiningUse { found }, span));
        }
    }

    pub(super) fn finish(mut self) -> TypedBody {
        self.note_assumption(self.code.head);
        self.check_defining_use();
        self.postpone_presumed();
        let mut body = self.body;
        body.types = vec![None; self.code.types.len()];
        for &(id, ty) in &self.notes.types {
            body.types[id.index()] = Some(ty);
        }
        body.unevaluated = std::mem::take(&mut self.notes.unevaluated);
        body.targets = std::mem::take(&mut self.notes.targets);
        body.targets.sort_by_key(|(span, _)| span_order(*span));
        body.targets.dedup_by_key(|(span, _)| *span);
        body.targets.shrink_to_fit();
        body.adjustments.sort_by_key(|(expr, _)| expr.index());
        body.adjustments = without_undone_borrows(&body.adjustments);
        body.peeled.sort_by_key(|(pattern, _)| pattern.index());
        body.reference_bindings.sort_by_key(|(pattern, _)| pattern.index());
        body.callees.sort_by_key(|(expr, _)| expr.index());
        let calls = body.implicit_calls.iter_mut().chain(&mut body.callees).map(|(_, call)| call);
        let instances = body.targets.iter_mut().filter_map(|(_, target)| match target {
            Target::Item(instance) => Some(instance),
            _ => None,
        });
        let types = (body.exprs.iter_mut().chain(&mut body.pats).chain(&mut body.types).flatten())
            .chain(body.adjustments.iter_mut().map(|(_, adjustment)| &mut adjustment.ty))
            .chain(body.peeled.iter_mut().map(|(_, ty)| ty))
            .chain(body.hidden.iter_mut().chain([&mut body.output]))
            .chain(instances.chain(calls).map(|it| &mut it.arguments));
        types.for_each(|ty| *ty = self.solver.table.finish(*ty));
        choose_mutable_callees(self.code, &mut body, &mut self.solver);
        if self.is_in_doubt {
            body.diagnostics.clear();
        }
        body.diagnostics.append(&mut self.notes.diagnostics);
        // rustc looks at the privacy of named fields only once the types are right.
        let is_late =
            |it: &Diagnostic| matches!(it.kind, DiagnosticKind::Type(TypeError::PrivateField { in_record: true, .. }));
        if !body.diagnostics.iter().all(is_late) || !self.resolved.diagnostics.is_empty() {
            body.diagnostics.retain(|diagnostic| !is_late(diagnostic));
        }
        body.diagnostics.sort_by_key(|diagnostic| span_order(diagnostic.span));
        body.diagnostics.dedup_by_key(|diagnostic| (diagnostic.span, diagnostic.kind.code()));
        let unknown = first_unknown(self.code, &body).map(|span| Unchecked { span, reason: Reason::UnknownType });
        let undecided = self.obligations.undecided.map(|span| Unchecked { span, reason: Reason::UndecidedBound });
        let in_doubt = self.is_in_doubt.then_some(Unchecked { span: self.code.head, reason: Reason::UnknownType });
        if let Some(first) = unknown.or(body.unchecked.pop()).or(undecided).or(in_doubt) {
            body.unchecked = vec![first];
            let is_oversized = body.exprs.iter().flatten().any(|ty| ty.has(Flags::OVERSIZED));
            body.limit = self.solver.limit.or(is_oversized.then_some(Limit::TypeSize));
        }
        body
    }
}

fn first_unknown(code: &Code, body: &TypedBody) -> Option<NodeSpan> {
    let is_unknown = |ty: &Option<Ty>| ty.is_some_and(Ty::has_unknown);
    let exprs = code.exprs.iter().zip(&body.exprs).filter(|(_, ty)| is_unknown(ty)).map(|((_, expr), _)| expr.span);
    let pats = code.pats.iter().zip(&body.pats).filter(|(_, ty)| is_unknown(ty)).map(|((_, pat), _)| pat.span);
    exprs.chain(pats).next()
}

/// A branch that was reborrowed as `&mut`, and then coerced to the `&` of a later branch, is only borrowed as `&`.
fn without_undone_borrows(sorted: &[(ExprId, Adjustment)]) -> Vec<(ExprId, Adjustment)> {
    let mut kept: Vec<(ExprId, Adjustment)> = Vec::with_capacity(sorted.len());
    for &(expr, adjustment) in sorted {
        let is_borrow =
            |(own, last): &mut (ExprId, Adjustment)| *own == expr && matches!(last.kind, AdjustmentKind::Borrow { .. });
        if adjustment.kind != AdjustmentKind::Deref || kept.pop_if(is_borrow).is_none() {
            kept.push((expr, adjustment));
        }
    }
    kept
}
