//! Reporting a trait bound that does not hold, where rustc would.

use rustc_hash::FxHashMap;
use sage_ir::attribute::Attributes;
use sage_ir::code::{Expr, ExprId, ExprKind, GenericArg, GenericArgs, NodeSpan, PathRoot};
use sage_ir::diagnostic::{self, Diagnostic, FormError, Need, Noun, TraitError, UnmetBound};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, bare_preamble_of, crate_cfg, def_info};
use sage_syntax::sym;

use super::obligations::{Cause, Failure};
use super::operator::unmet_operator;
use super::{Inferer, Reason};
use crate::body::Postponed;
use crate::display::{display, display_trait};
use crate::item::{fields, generics, lang_name, signature};
use crate::lower::whole_meaning;
use crate::solve::Evaluation;
use crate::ty::{Flags, FunctionHeader, Head, Ty};

impl Inferer<'_> {
    pub(super) fn report_unmet(&mut self, Failure { goal, root, cause }: Failure) {
        if self.is_in_doubt
            || goal.has_unknown()
            || self.holds_hidden_type(goal)
            || root.has_unknown()
            || matches!(cause.reason, Reason::Derived)
        {
            self.skip(diagnostic::Reason::UndecidedBound, cause.span);
            return;
        }
        let span = match cause.reason {
            Reason::Bound { .. } if matches!(goal.subject().head(), Head::Closure(_)) => cause.span,
            Reason::Bound { expr, def, template } => self.blame(expr, def, template).unwrap_or(cause.span),
            _ => cause.span,
        };
        // One argument often fails several bounds, such as a trait's and that of its associated type.
        if self.notes.diagnostics.iter().any(|earlier| earlier.span == span) {
            return;
        }
        if self.is_unsized_variable(goal, span) {
            return;
        }
        let culprit = if goal.has(Flags::VARIABLE) { goal } else { self.solver.culprit(goal) };
        if let Some(closure) = self.closure_in_own_inputs(culprit) {
            self.report(Diagnostic::new(FormError::ClosureInOwnSignature, closure));
            return;
        }
        let (error, span) = match self.wrong_closure_kind(culprit) {
            Some(found) => found,
            None => (self.describe(culprit, root, cause.reason), span),
        };
        self.report(Diagnostic::new(error, span));
    }

    pub(super) fn report_overflow(&mut self, goal: Ty, cause: Cause) {
        let root = DefId::root(self.def.krate);
        let is_raised =
            Attributes::of(bare_preamble_of(self.db, root), crate_cfg(self.db, root.krate)).has("recursion_limit");
        // Without variables it was seen to have no end. With them it was only followed past the default limit.
        let may_end = is_raised && goal.has(Flags::VARIABLE);
        if !may_end && !matches!(cause.reason, Reason::Derived) {
            let requirement = display(self.db, self.def, goal);
            let span = match cause.reason {
                Reason::Bound { expr, .. } => self.whole_call(expr).unwrap_or(cause.span),
                _ => cause.span,
            };
            self.report(Diagnostic::new(diagnostic::IllFormed::Overflow { requirement }, span));
        }
    }

    fn whole_call(&self, callee: ExprId) -> Option<NodeSpan> {
        let mut all = self.code.exprs.iter().map(|(_, expr)| expr);
        all.find(|expr| matches!(expr.kind, ExprKind::Call { callee: it, .. } if it == callee)).map(|expr| expr.span)
    }

    /// Whether the goal is that the variable used at `span` is sized. Its declaration has that error.
    fn is_unsized_variable(&self, goal: Ty, span: NodeSpan) -> bool {
        let is_it = |(id, expr): (ExprId, &Expr)| {
            let ExprKind::Path(path) = expr.kind else { return false };
            expr.span == span
                && matches!(whole_meaning(self.resolved, path), Some(Meaning::Local(_)))
                && self.solver.table.resolve(self.body.expr(id)) == goal.first()
        };
        goal.head() == Head::Implements(self.solver.lang.sized) && self.code.exprs.iter().any(is_it)
    }

    fn closure_in_own_inputs(&self, culprit: Ty) -> Option<NodeSpan> {
        let culprit = if culprit.head() == Head::Equals { self.solver.trait_of(culprit.first()) } else { culprit };
        let Head::Closure(id) = culprit.first().head() else { return None };
        let is_cyclic = culprit.argument(1).any(Flags::CLOSURE, &mut |part| part.head() == Head::Closure(id));
        let closure = self.body.closure(id).filter(|_| is_cyclic && self.kind_of_trait(culprit).is_some())?;
        Some(self.code[closure.expr].span)
    }

    /// For a closure that an earlier bound has made less than this one asks for.
    fn wrong_closure_kind(&self, culprit: Ty) -> Option<(TraitError, NodeSpan)> {
        let Head::Closure(id) = culprit.first().head() else { return None };
        let (closure, wanted) = (self.body.closure(id)?, self.kind_of_trait(culprit)?);
        let found = closure.kind.filter(|&found| found > wanted)?;
        let error = TraitError::ClosureKind { wanted: wanted.name().into(), found: found.name().into() };
        Some((error, self.code[closure.expr].span))
    }

    /// Keeps the goals that were presumed, to be solved once captures are known.
    pub(super) fn postpone_presumed(&mut self) {
        let presumed = self.obligations.take_presumed();
        if presumed.is_empty() {
            return;
        }
        let calls = self.code.exprs.iter().filter_map(|(_, expr)| match expr.kind {
            ExprKind::Call { callee, .. } => Some((callee, expr.span)),
            _ => None,
        });
        let calls: FxHashMap<ExprId, NodeSpan> = calls.collect();
        for (goal, cause) in presumed {
            let (argument, whole) = match cause.reason {
                Reason::Derived => continue,
                Reason::Bound { expr, def, template } => {
                    let whole = calls.get(&expr).copied().unwrap_or(cause.span);
                    let receiver =
                        self.receiver_of(expr).filter(|_| is_self(template.subject())).map(|it| self.code[it].span);
                    (self.blame(expr, def, template).or(receiver).unwrap_or(cause.span), whole)
                }
                _ => (cause.span, cause.span),
            };
            self.body.postponed.push(Postponed { goal: self.solver.table.finish(goal), argument, whole });
        }
    }

    fn describe(&mut self, culprit: Ty, root: Ty, reason: Reason) -> TraitError {
        let db = self.db;
        let shown = |ty| display(db, self.def, ty);
        let (subject, argument) = (shown(root.subject()), shown(root.argument(1)));
        if culprit.head() == Head::Equals {
            let unmet = self.solver.trait_of(culprit.first());
            if self.solver.evaluate(unmet) == Evaluation::Fails {
                return self.describe(unmet, root, reason);
            }
            return TraitError::ProjectionMismatch { equality: shown(culprit) };
        }
        let bound = UnmetBound { ty: shown(culprit.first()), trait_: display_trait(db, self.def, culprit) };
        let name = culprit.definition().map_or("", |trait_| lang_name(db, trait_));
        let is_callable = self.solver.header_of(culprit.first()) == Some(FunctionHeader::default())
            && !self.solver.needs_features(culprit.first());
        if matches!(name, "fn" | "fn_mut" | "fn_once") && is_callable {
            let taken =
                self.solver.probe(|solver| solver.callable_parts(culprit.first()).map_or(0, |parts| parts.len() - 1));
            let wanted = culprit.argument(1).arguments().len();
            return match taken == wanted {
                true => TraitError::ArgumentTypes { expected: shown(culprit.argument(1)), bound },
                false => TraitError::ArgumentCount { noun: Noun::Function, expected: wanted, found: taken },
            };
        }
        let need = match reason {
            Reason::Operator(operator) => unmet_operator(operator, subject, argument),
            Reason::TryOperand => Need::TryOperand,
            Reason::TryResidual if culprit.head() != root.head() => Need::ErrorConversion { target: bound.ty.clone() },
            Reason::TryResidual => Need::TryInFunction { output: subject },
            Reason::Await => Need::Await { ty: subject },
            Reason::For => Need::Loop { ty: subject },
            Reason::Index => Need::Index { ty: subject, index: argument },
            Reason::Format => {
                let trait_ = root.definition().map(|trait_| def_info(db, trait_).name).unwrap_or_default();
                Need::Format { ty: subject, trait_ }
            }
            _ if name == "sized" => Need::Size { ty: bound.ty.clone() },
            _ => Need::Bound { bound: shown(culprit) },
        };
        TraitError::Unmet { bound: Some(bound), need }
    }

    /// The argument of a call that gave a parameter of the bound its type, if just one did.
    pub(super) fn blamed_argument(&self, expr: ExprId, def: DefId, template: Ty) -> Option<NodeSpan> {
        let span = self.blame(expr, def, template)?;
        self.given(expr, def).0.iter().any(|&(_, argument)| self.code[argument].span == span).then_some(span)
    }

    /// The one argument, or else the generic argument, that gave a parameter of the bound its type.
    fn blame(&self, expr: ExprId, def: DefId, template: Ty) -> Option<NodeSpan> {
        let own = generics(self.db, def);
        let mut parameters = Vec::new();
        let subject = if template.head() == Head::Equals { template.first() } else { template };
        subject.any(Flags::PARAMETER, &mut |part| {
            if let Head::Parameter { index, .. } = part.head() {
                parameters.push((index, part));
            }
            false
        });
        // The item's own come first, and a trait's `Self` last.
        parameters.sort_by_key(|&(index, _)| (index < own.parent_count, own.in_trait && index == 0));
        if let Some(span) = self.written_self_type(expr).filter(|_| own.in_trait && is_self(template.subject())) {
            return Some(span);
        }
        let (given, written) = self.given(expr, def);
        for (index, parameter) in parameters {
            let position = index.checked_sub(own.parent_count).map(|position| position as usize);
            let types =
                written.iter().flat_map(|written| &written.args).filter(|it| !matches!(it, GenericArg::Lifetime(_)));
            if let Some(GenericArg::Type(ty)) = position.and_then(|position| types.clone().nth(position)) {
                return Some(self.code[*ty].span);
            }
            let mut mentions =
                given.iter().filter(|(input, _)| input.any(Flags::PARAMETER, &mut |part| part == parameter));
            match (mentions.next(), mentions.next()) {
                (Some((_, argument)), None) if Some(*argument) != self.receiver_of(expr) => {
                    return Some(self.code[*argument].span);
                }
                (Some(_), _) => return None,
                _ => {}
            }
        }
        match self.code[expr].kind {
            ExprKind::Path(path) => match self.code[path].root {
                PathRoot::Qualified { ty, .. } => Some(self.code[ty].span),
                _ => Some(self.code[path].span),
            },
            _ => None,
        }
    }

    /// The `T` of a path `T::member` or `<T as Trait>::member`.
    fn written_self_type(&self, expr: ExprId) -> Option<NodeSpan> {
        let ExprKind::Path(id) = self.code[expr].kind else { return None };
        let path = &self.code[id];
        if let PathRoot::Qualified { ty, .. } = path.root {
            return Some(self.code[ty].span);
        }
        let named = self.resolved.path(id).segments.last()?.def();
        named.is_none_or(|def| def_info(self.db, def).kind != DefKind::Trait).then_some(path.span)
    }

    fn receiver_of(&self, expr: ExprId) -> Option<ExprId> {
        if let ExprKind::MethodCall(call) = &self.code[expr].kind { Some(call.receiver) } else { None }
    }

    /// Each expression that is passed to the item that `expr` names, with the declared type that it goes to, and the
    /// generic arguments that are written.
    fn given(&self, expr: ExprId, def: DefId) -> (Vec<(Ty, ExprId)>, Option<&GenericArgs>) {
        let code = self.code;
        let inputs = || signature(self.db, def).inputs.iter().copied();
        match &code[expr].kind {
            ExprKind::MethodCall(call) => {
                let passed = std::iter::once(call.receiver).chain(call.arguments.iter().copied());
                (inputs().zip(passed).collect(), call.generic_args.as_ref())
            }
            ExprKind::Path(path) => {
                let passed = code.exprs.iter().find_map(|(_, other)| match &other.kind {
                    ExprKind::Call { callee, arguments } if *callee == expr => {
                        Some(inputs().zip(arguments.iter().copied()))
                    }
                    _ => None,
                });
                (
                    passed.into_iter().flatten().collect(),
                    code[*path].segments.last().and_then(|last| last.args.as_deref()),
                )
            }
            ExprKind::Record(record) => {
                let fields = fields(self.db, def);
                let declared = |name| Some(fields.list[fields.position(name)?]);
                (record.fields.iter().filter_map(|it| Some((declared(it.name.symbol)?.ty, it.value))).collect(), None)
            }
            _ => (Vec::new(), None),
        }
    }
}

fn is_self(ty: Ty) -> bool {
    matches!(ty.head(), Head::Parameter { name: sym::SELF_TYPE, .. })
}
