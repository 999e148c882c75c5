//! Closures and async blocks.

use rustc_hash::FxHashSet;
use sage_ir::code::{Closure, ExprId, ExprKind, StatementKind};
use sage_ir::diagnostic::{Diagnostic, Noun, TraitError};
use sage_resolve::Meaning;

use super::{Expected, Inferer};
use crate::body::{ClosureKind, TypedClosure};
use crate::item::elaborate;
use crate::lower::whole_meaning;
use crate::region::BoundSet;
use crate::ty::{Arguments, ClosureId, Flags, FunctionHeader, Head, Ty};

/// What a bound says of a closure. Its types keep the regions that the bound binds.
struct Deduced {
    inputs: &'static [Ty],
    /// For an async closure, what its future gives.
    output: Option<Ty>,
}

impl Inferer<'_> {
    pub(super) fn closure(&mut self, id: ExprId, closure: &Closure, expected: Expected) -> Ty {
        let expected = expected.any().map(|ty| self.settled(ty));
        let mut deduced = expected.and_then(|ty| self.deduce(ty, closure.is_async));
        let wrong_count = deduced.take_if(|deduced| deduced.inputs.len() != closure.parameters.len());
        if let Some(wanted) = &wrong_count {
            let (wanted, found) = (wanted.inputs.len(), closure.parameters.len());
            let span = expected.and_then(|ty| self.obligations.origin(ty)).unwrap_or(closure.head);
            self.report(Diagnostic::new(
                TraitError::ArgumentCount { noun: Noun::Closure, expected: wanted, found },
                span,
            ));
        }
        let is_lost = wrong_count.is_some() || expected.is_some_and(Ty::is_unknown);
        let kind = expected.and_then(|ty| self.expected_kind(ty));
        let closure_id = self.declare_closure(id, kind);
        let (written, mut parts) = (self.lower(|lowerer| lowerer.closure_annotations(closure)), Arguments::new());
        for (position, parameter) in closure.parameters.iter().enumerate() {
            let ty = self.closure_part(written[position], deduced.as_ref().map(|it| it.inputs[position]), is_lost);
            self.parameter(parameter.pattern, ty.without_escaping());
            // One error is enough, and rustc puts it at the type if that is written.
            let pattern = self.code[parameter.pattern].span;
            self.deferred.sized.pop_if(|(_, span)| *span == pattern);
            self.require_sized(ty.without_escaping(), parameter.ty.map_or(pattern, |written| self.code[written].span));
            parts.push(ty);
        }
        let output = self.closure_part(written[parts.len()], deduced.and_then(|deduced| deduced.output), is_lost);
        let returned = output.without_escaping();
        closure.output.into_iter().for_each(|written| self.require_sized(returned, self.code[written].span));
        self.in_own_flow(returned, |inferer| inferer.returned(closure.body, returned));
        parts.push(if closure.is_async { self.with_generics(Head::Future(closure_id), output) } else { output });
        let signature = Ty::function_pointer(Head::FunctionPointer(FunctionHeader::default()), &parts, BoundSet::EMPTY);
        if wrong_count.is_some() { Ty::UNKNOWN } else { self.with_generics(Head::Closure(closure_id), signature) }
    }

    pub(super) fn async_block(&mut self, id: ExprId, contents: impl FnOnce(&mut Self, Ty)) -> Ty {
        let (output, future) = (self.fresh(), self.declare_closure(id, None));
        self.in_own_flow(output, |inferer| contents(inferer, output));
        self.with_generics(Head::Future(future), output)
    }

    pub(super) fn declare_closure(&mut self, expr: ExprId, kind: Option<ClosureKind>) -> ClosureId {
        let id = ClosureId { owner: self.def, index: self.body.closures.len() as u32 };
        self.body.closures.push(TypedClosure {
            expr,
            kind,
            may_bind_more: kind.is_some() && self.solver.has_lost_binder,
        });
        self.solver.closure_kinds.extend(kind.map(|kind| (id, kind)));
        id
    }

    /// Whether it is a closure that names a variable from outside, and so is no function pointer.
    pub(super) fn captures(&self, ty: Ty) -> bool {
        let Head::Closure(id) = ty.head() else { return false };
        let Some(closure) = self.body.closure(id).filter(|_| id.owner == self.def) else { return false };
        let (mut exprs, mut patterns, mut named) = (vec![closure.expr], Vec::new(), FxHashSet::default());
        while let Some(expr) = exprs.pop() {
            let kind = &self.code[expr].kind;
            kind.for_each_child(|child| exprs.push(child));
            match kind {
                ExprKind::Path(path) => {
                    if let Some(Meaning::Local(variable)) = whole_meaning(self.resolved, *path) {
                        named.insert(variable);
                    }
                }
                ExprKind::Closure(closure) => patterns.extend(closure.parameters.iter().map(|it| it.pattern)),
                ExprKind::Let { pattern, .. } | ExprKind::For { pattern, .. } => patterns.push(*pattern),
                ExprKind::Match { arms, .. } => patterns.extend(arms.iter().map(|arm| arm.pattern)),
                ExprKind::Block(block) => patterns.extend(block.statements.iter().filter_map(|it| match it.kind {
                    StatementKind::Let { pattern, .. } => Some(pattern),
                    _ => None,
                })),
                _ => {}
            }
        }
        while let Some(pattern) = patterns.pop() {
            named.remove(&pattern);
            self.code[pattern].kind.for_each_child(|child| patterns.push(child));
        }
        !named.is_empty()
    }

    pub(super) fn with_generics(&self, head: Head, first: Ty) -> Ty {
        Ty::new(head, &[first, Ty::tuple(&self.generics.identity(self.db))])
    }

    /// The most demanding of the `Fn` traits that the expected type must implement.
    fn expected_kind(&self, expected: Ty) -> Option<ClosureKind> {
        let bounds = match expected.head() {
            Head::Dyn => expected.arguments().to_vec(),
            _ => self.obligations.about(expected).collect(),
        };
        elaborate(self.db, bounds).into_iter().filter_map(|bound| self.kind_of_trait(bound)).min()
    }

    pub(super) fn kind_of_trait(&self, bound: Ty) -> Option<ClosureKind> {
        ClosureKind::of_trait(self.solver.lang, bound.definition()?)
    }

    /// An input or the output. If what is written differs from the bound, the bound reports that later.
    fn closure_part(&mut self, written: Option<Ty>, deduced: Option<Ty>, is_lost: bool) -> Ty {
        match (written.map(|ty| self.solver.normalise(ty)), deduced) {
            (Some(written), Some(deduced)) if self.unify(written, deduced) => deduced,
            (Some(ty), _) | (None, Some(ty)) => ty,
            (None, None) if is_lost => Ty::UNKNOWN,
            (None, None) => self.fresh(),
        }
    }

    fn deduce(&mut self, expected: Ty, is_async: bool) -> Option<Deduced> {
        let lang = self.solver.lang;
        let bounds = match expected.head() {
            Head::FunctionPointer(_) => {
                let (&output, inputs) = expected.arguments().split_last()?;
                return Some(Deduced { inputs, output: Some(output).filter(|_| !is_async) });
            }
            Head::Dyn => expected.arguments().to_vec(),
            _ if expected.is_open() => self.obligations.about(expected).collect(),
            _ => return None,
        };
        let is_output = |bound: &Ty| {
            let outputs = [lang.call_output, lang.async_call_output].map(Head::Projection);
            bound.head() == Head::Equals && outputs.contains(&bound.first().head())
        };
        let bound = match bounds.iter().copied().find(is_output) {
            Some(bound) => bound,
            None => self.solver.normalise(elaborate(self.db, bounds).into_iter().find(is_output)?),
        };
        let (inputs, output) = (self.settled(bound.first().argument(1)), self.settled(bound.argument(1)));
        let mentions_itself = [inputs, output].iter().any(|ty| ty.any(Flags::VARIABLE, &mut |part| part == expected));
        if inputs.head() != Head::Tuple || mentions_itself {
            return None;
        }
        let output = match (is_async, bound.first().head() == Head::Projection(lang.async_call_output)) {
            (true, true) | (false, false) => Some(output),
            (false, true) => None,
            (true, false) => {
                let mut bounds = self.obligations.about(output);
                bounds.find(|it| it.first().head() == Head::Projection(lang.future_output)).map(|it| it.argument(1))
            }
        };
        Some(Deduced { inputs: inputs.arguments(), output })
    }
}
