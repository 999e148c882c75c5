//! Telling "this needs an annotation" from "Sage could not tell".
//!
//! A variable that nothing settles is the user's fault only if inference has seen all that rustc sees. After an unknown
//! type, an undecided goal or an error, it is merely unknown.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{ExprKind, NodeSpan, TypeKind};
use sage_ir::diagnostic::{AmbiguityError, Diagnostic, Lack};
use sage_resolve::{DefKind, Meaning, resolved_signature};

use super::annotation::best_annotation;
use super::obligations::{Cause, Stuck};
use super::{Inferer, Reason};
use crate::body::Target;
use crate::instance::Instance;
use crate::item::{implied_bounds, predicates};
use crate::lower::Lowerer;
use crate::ty::{Flags, Head, Ty};
use crate::words::noun_of;

impl Inferer<'_> {
    /// For where rustc demands that the type be known by now.
    pub(super) fn known(&mut self, ty: Ty, span: NodeSpan) -> Ty {
        let mut ty = self.settled(ty);
        if ty.is_open() && self.is_faultless() {
            self.require_well_formed_types();
            ty = self.settled(ty);
        }
        if !ty.is_open() {
            return ty;
        }
        if self.is_faultless() {
            self.ask_for_annotation(Lack::Type, ty, span);
        }
        self.poison(ty);
        Ty::UNKNOWN
    }

    /// Reports the first thing that is still open at the end of the body. One annotation often settles the rest.
    pub(super) fn report_ambiguity(&mut self) {
        if !self.has_open_type() || !self.is_faultless() {
            return;
        }
        self.require_well_formed_types();
        if !self.is_faultless() {
            return;
        }
        let resolved = |it: Stuck| Stuck { goal: self.solver.table.resolve(it.goal), ..it };
        let stuck: Vec<Stuck> = self.obligations.stuck_with_causes().map(resolved).collect();
        if stuck.iter().any(|it| self.rustc_may_solve(it.goal)) {
            return;
        }
        // rustc comes to the goals of `?`, `for` and the like only after it has asked for the type itself.
        let written = stuck.iter().copied().filter(|it| {
            matches!(it.cause.reason, Reason::Bound { .. } | Reason::Operator(_) | Reason::Index | Reason::Other)
                && it.goal.head() != Head::Implements(self.solver.lang.sized)
        });
        let mut written: Vec<Stuck> = written.collect();
        written.sort_by_key(|it| matches!(it.cause.reason, Reason::Other));
        let passed = self.first_passed_variable().filter(|(_, time)| written.first().is_none_or(|it| *time <= it.time));
        match (written.first(), passed, self.first_open_constant(), self.oldest_variable()) {
            (None, _, Some((variable, span)), _) => self.ask_for_annotation(Lack::Constant, variable, span),
            (Some(_), Some((variable, _)), ..) => self.ask_for_annotation(Lack::Type, variable, written[0].cause.span),
            (Some(&first), ..) => self.report_stuck(first, &stuck),
            (None, _, _, Some((variable, span))) => self.ask_for_annotation(Lack::Type, variable, span),
            _ => return,
        }
        // A choice between a few impls is worth an error of its own.
        for Stuck { goal, cause, .. } in
            written.into_iter().filter(|it| matches!(it.cause.reason, Reason::Bound { .. }))
        {
            if let Some(variable) = first_variable(goal).filter(|_| self.solver.has_few_impls(goal)) {
                let span = self.argument_with_variable(goal, cause).unwrap_or(cause.span);
                let lack = Lack::Impl { bound: self.show(goal) };
                let is_passed = passed.is_some_and(|(other, _)| other == variable);
                if is_passed {
                    self.report(Diagnostic::new(AmbiguityError::Annotation { lack, binding: None }, span));
                } else {
                    self.ask_for_annotation(lack, variable, span);
                }
            }
        }
    }

    /// The ways in which a goal is known to get stuck only here.
    fn rustc_may_solve(&self, goal: Ty) -> bool {
        if self.deferred.has_foreign_goals && !goal.subject().is_open() {
            return true;
        }
        // rustc tries the goal again once it knows what a closure does with its captures.
        if goal
            .arguments()
            .iter()
            .any(|it| matches!(it.head(), Head::Closure(id) if !self.solver.closure_kinds.contains_key(&id)))
        {
            return true;
        }
        // An impl of an auto trait may settle a variable, and is never asked to.
        if self.solver.is_auto_trait(goal)
            && matches!(goal.first().head(), Head::Adt(def) if !self.db.graph()[def.krate].is_std())
        {
            return true;
        }
        // Under a binder rustc leaves a projection as it is, and can match it with another.
        let (Head::Equals, Head::Projection(associated)) = (goal.head(), goal.first().head()) else { return false };
        let own = self.solver.items.generics(associated);
        let lifetimes = own.lifetimes + own.parent.map_or(0, |trait_| self.solver.items.generics(trait_).lifetimes);
        let may_bind = lifetimes > 0 || goal.first().arguments().iter().any(|argument| argument.is_reference());
        may_bind && goal.first().head() == goal.argument(1).head()
    }

    /// Notes the type of an expression, if it is known in part. rustc relates such a type to the place that the value
    /// goes to by a goal, which gets stuck like any other.
    pub(super) fn note_partial_type(&mut self, ty: Ty) {
        if ty.has(Flags::VARIABLE) && matches!(ty.head(), Head::Adt(_) | Head::Tuple | Head::Array) {
            self.deferred.partial.push((ty, self.obligations.time()));
        }
    }

    fn first_passed_variable(&self) -> Option<(Ty, usize)> {
        let mut types = self.deferred.partial.iter().map(|&(ty, time)| (self.solver.table.resolve(ty), time));
        types.find_map(|(ty, time)| Some((first_variable(ty)?, time)))
    }

    /// rustc chooses among an item's bounds without regard to lifetimes, so it cannot use two that differ only in those.
    pub(super) fn report_twin_bounds(&mut self) {
        let inherited = self.generics.parent.map_or(0, |parent| self.solver.items.generics(parent).lifetimes);
        if self.generics.lifetimes + inherited == 0 {
            return;
        }
        let mut lowerer = Lowerer::of_signature(self.db, self.def);
        let mut first_of = FxHashMap::default();
        for (bound, span) in lowerer.trait_bounds() {
            if !bound.has(Flags::PARAMETER) || bound.has(Flags::BOUND_REGION | Flags::UNKNOWN | Flags::ALIAS) {
                continue;
            }
            let (first, span) = *first_of.entry(bound.erased()).or_insert((bound, span));
            if first != bound && span.expansion.is_none() {
                self.report(Diagnostic::new(AmbiguityError::Bounds { bound: self.show(first) }, span));
                return;
            }
        }
    }

    /// Whether nothing so far has been unknown, assumed or undecided.
    pub(super) fn has_seen_everything(&self) -> bool {
        let (solver, body) = (&self.solver, &self.body);
        let has_gap = self.is_in_doubt
            || !body.unchecked.is_empty()
            || !self.code.faults.unchecked.is_empty()
            || self.obligations.undecided.is_some()
            || solver.table.has_poisoned()
            || solver.table.first_assumption().is_some()
            || solver.limit.is_some()
            || solver.has_lost_binder
            || solver.environment.lacks_bounds
            || solver.environment.lacks_impls;
        if has_gap {
            return false;
        }
        let written = self.notes.types.iter().map(|(_, ty)| *ty);
        let mut types = self.typed_nodes().map(|(ty, _)| ty).chain(written).chain(self.obligations.stuck());
        !types.any(|ty| solver.table.resolve(ty).has_unknown())
    }

    /// The same, and no error has been found either.
    pub(super) fn is_faultless(&self) -> bool {
        // Every `_` in a signature is an error of its own.
        let has_placeholder = || {
            let signature = &resolved_signature(self.db, self.def).code;
            signature.types.iter().any(|(_, ty)| ty.kind == TypeKind::Infer)
                || signature.exprs.iter().any(|(_, expr)| expr.kind == ExprKind::Underscore)
        };
        self.notes.diagnostics.is_empty()
            && self.resolved.diagnostics.is_empty()
            && self.has_seen_everything()
            && !has_placeholder()
    }

    fn has_open_type(&self) -> bool {
        !self.code.exprs.is_empty() && self.solver.table.has_unbound()
    }

    /// The type of each expression and pattern so far, and the generic arguments of each member that was named.
    fn typed_nodes(&self) -> impl Iterator<Item = (Ty, NodeSpan)> {
        let exprs = self.code.exprs.iter().zip(&self.body.exprs).filter_map(|((_, it), ty)| Some(((*ty)?, it.span)));
        let pats = self.code.pats.iter().zip(&self.body.pats).filter_map(|((_, it), ty)| Some(((*ty)?, it.span)));
        exprs.chain(pats).chain(self.members().map(|(instance, span)| (instance.arguments, span)))
    }

    fn members(&self) -> impl Iterator<Item = (Instance, NodeSpan)> {
        self.notes.targets.iter().filter_map(|(span, target)| match target {
            Target::Item(instance) => Some((*instance, *span)),
            _ => None,
        })
    }

    /// rustc requires the bounds of every type and trait that a body mentions, and they can settle variables. They
    /// nearly always follow from other goals, so they are left out until inference would have to give up.
    fn require_well_formed_types(&mut self) {
        let written = self.notes.types.iter().map(|(_, ty)| *ty);
        let (mut seen, mut applied) = (FxHashSet::default(), Vec::new());
        for ty in self.typed_nodes().map(|(ty, _)| ty).chain(written) {
            self.solver.table.resolve(ty).any(Flags::VARIABLE, &mut |part| {
                if let Head::Adt(def) = part.head()
                    && seen.insert(part)
                {
                    applied.push((def, part.arguments()));
                }
                false
            });
        }
        for (member, _) in self.members().filter(|(member, _)| member.arguments.has(Flags::VARIABLE)) {
            let generics = self.solver.items.generics(member.def);
            if let Some(trait_) = generics.parent.filter(|_| generics.in_trait) {
                applied.push((trait_, member.arguments()));
            }
        }
        for (def, arguments) in applied {
            self.solver.require(predicates(self.db, def, self.solver.items.generics(def)), arguments);
            if self.solver.items.info(def).kind == DefKind::Trait {
                self.solver.require(implied_bounds(self.db, def), arguments);
            }
        }
        self.select_obligations();
    }

    fn report_stuck(&mut self, Stuck { goal, cause, .. }: Stuck, all: &[Stuck]) {
        let Some(variable) = first_variable(goal) else { return };
        let argument = self.argument_with_variable(goal, cause);
        if let (None, Some((error, span))) = (argument, self.member_of_bare_trait(goal, cause)) {
            self.report(Diagnostic::new(error, span));
            return;
        }
        // The output of an operator or a method is normalised before its bounds are required, and a path's after them.
        let is_method = matches!(cause.reason, Reason::Bound { expr, .. } if matches!(self.code[expr].kind, ExprKind::MethodCall(_)));
        let is_operator =
            |it: &&Stuck| matches!(it.cause.reason, Reason::Operator(_)) && first_variable(it.goal) == Some(variable);
        let owner = all.iter().find(is_operator).map(|it| it.goal).or(is_method.then_some(goal));
        let is_output = |it: &&Stuck| {
            matches!(it.cause.reason, Reason::Derived)
                && it.goal.head() == Head::Equals
                && Some(self.solver.trait_of(it.goal.first())) == owner
        };
        let goal = all.iter().find(is_output).map_or(goal, |it| it.goal);
        let lack = match goal.head() {
            Head::Equals => Lack::AssociatedType { projection: self.show(goal.first()) },
            _ => Lack::Impl { bound: self.show(goal) },
        };
        self.ask_for_annotation(lack, variable, argument.unwrap_or(self.whole_path(cause)));
    }

    fn whole_path(&self, cause: Cause) -> NodeSpan {
        match cause.reason {
            Reason::Bound { expr, .. } if matches!(self.code[expr].kind, ExprKind::Path(_)) => self.code[expr].span,
            _ => cause.span,
        }
    }

    /// The argument of a call that brought in the open part of a bound, if just one did.
    fn argument_with_variable(&self, goal: Ty, cause: Cause) -> Option<NodeSpan> {
        let Reason::Bound { expr, def, template } = cause.reason else { return None };
        let mut parts = template.arguments().iter().zip(goal.arguments()).filter(|_| template.head() == goal.head());
        let open = parts.find(|(_, ty)| ty.has(Flags::VARIABLE)).map_or(template, |(&part, _)| part);
        self.blamed_argument(expr, def, open)
    }

    /// If the goal is that of a path `Trait::member` whose `Self` is open.
    fn member_of_bare_trait(&self, goal: Ty, cause: Cause) -> Option<(AmbiguityError, NodeSpan)> {
        let Reason::Bound { expr, def, .. } = cause.reason else { return None };
        let ExprKind::Path(path) = self.code[expr].kind else { return None };
        let &Meaning::Def(trait_) = self.resolved.path(path).segments.last()? else { return None };
        let error =
            AmbiguityError::MemberOfTrait { noun: noun_of(self.db, def), trait_: self.solver.items.info(trait_).name };
        (goal.head() == Head::Implements(trait_) && goal.first().is_open()).then_some((error, self.code[expr].span))
    }

    fn first_open_constant(&self) -> Option<(Ty, NodeSpan)> {
        let resolved = self.typed_nodes().map(|(ty, span)| (self.solver.table.resolve(ty), span));
        let applied = resolved.filter_map(|(ty, span)| match ty.head() {
            Head::Function(def) | Head::Adt(def) => Some((Instance::new(def, ty.arguments()), span)),
            _ => None,
        });
        applied.chain(self.members()).find_map(|(instance, span)| {
            let own = self.solver.items.generics(instance.def);
            let inherited = own.parent.iter().flat_map(|&parent| &self.solver.items.generics(parent).parameters);
            let pairs = inherited.chain(&own.parameters).zip(instance.arguments());
            let mut constants = pairs.filter(|(it, _)| it.constant.is_some()).map(|(_, &value)| self.shallow(value));
            Some((constants.find(|value| value.is_open())?, span))
        })
    }

    /// With the first node whose type holds it.
    fn oldest_variable(&self) -> Option<(Ty, NodeSpan)> {
        let mut oldest: Option<(u32, Ty, NodeSpan)> = None;
        for (ty, span) in self.typed_nodes() {
            self.solver.table.resolve(ty).any(Flags::VARIABLE, &mut |part| {
                if let Head::Variable(_, index) = part.head()
                    && oldest.is_none_or(|(other, ..)| index < other)
                {
                    oldest = Some((index, part, span));
                }
                false
            });
        }
        oldest.map(|(_, variable, span)| (variable, span))
    }

    /// `span` is marked if there is no better place for an annotation.
    fn ask_for_annotation(&mut self, lack: Lack, variable: Ty, span: NodeSpan) {
        let best = best_annotation(self, variable);
        let binding = best.and_then(|best| best.binding).filter(|ty| !ty.is_open()).map(|ty| self.show(ty));
        self.report(Diagnostic::new(AmbiguityError::Annotation { lack, binding }, best.map_or(span, |best| best.span)));
    }
}

fn first_variable(ty: Ty) -> Option<Ty> {
    if ty.is_open() { Some(ty) } else { ty.arguments().iter().copied().find_map(first_variable) }
}
