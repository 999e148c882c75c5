//! `match`. The arms are tried one after another, which is the order that the borrow checker must assume.

use sage_ir::code::{Arm, ExprId, NodeSpan, PatId, PatKind};
use sage_types::Head;
use smallvec::SmallVec;

use super::Builder;
use super::pattern::Binding;
use super::scope::Target;
use crate::graph::*;

impl Builder<'_, '_> {
    /// The place that patterns are matched against.
    pub(super) fn scrutinee(&mut self, expr: ExprId, mut patterns: impl Iterator<Item = PatId> + Clone) -> PlaceId {
        if patterns.clone().any(|it| self.binds_by_ref(it, false)) && !patterns.any(|it| self.binds_by_ref(it, true)) {
            self.promote(self.adjusted(expr), false);
        }
        let place = self.place(expr);
        self.push(StatementKind::Inspect(place, Inspection::Mention), self.code[expr].span, Origin::Other);
        place
    }

    pub(super) fn matched(&mut self, target: PlaceId, scrutinee: ExprId, arms: &[Arm]) {
        let (place, span) = (self.scrutinee(scrutinee, arms.iter().map(|arm| arm.pattern)), self.code[scrutinee].span);
        if arms.is_empty() {
            self.push(StatementKind::Inspect(place, Inspection::Whole), span, Origin::Other);
        }
        let tests: Vec<Vec<PlaceId>> = arms.iter().map(|arm| self.test(arm.pattern, place, span)).collect();
        let has_guard = arms.iter().any(|arm| arm.guard.is_some());
        let tested = if has_guard { self.with_their_pointers(tests.concat()) } else { Vec::new() };
        let (end, mut is_after_guard) = (self.block(), false);
        for (arm, own_tests) in arms.iter().zip(tests) {
            let next = self.target();
            if is_after_guard {
                for part in own_tests {
                    self.push(StatementKind::Inspect(part, Inspection::Repeated), span, Origin::Other);
                }
            }
            is_after_guard |= arm.guard.is_some();
            let head = self.advance();
            // No value gets past the last arm. As in rustc, only a test of variants has a way out all the same.
            let is_last = arms.last().is_some_and(|last| std::ptr::eq(last, arm));
            if self.is_executable {
                self.require(arm.pattern, place, next);
            } else if !is_last || self.tests_variant(arm.pattern) {
                self.jump_or_advance(next);
            }
            // A guard that fails would run again for another alternative that matches. There the evaluation gives up.
            let gives_up = self.is_executable && arm.guard.is_some() && self.may_match_twice(arm.pattern);
            let after_guard = if gives_up { self.target() } else { next };
            self.temporary_scope(arm.span, |this| {
                for variable in this.declare(arm.pattern) {
                    this.schedule(variable, this.innermost());
                }
                match arm.guard {
                    Some(guard) => this.guarded(arm.pattern, guard, (place, span), &tested, after_guard),
                    None => this.bind(arm.pattern, place, Binding::Value(span)),
                }
                this.evaluate_in_scope(target, arm.body);
            });
            self.goto(end);
            self.resume(next.block);
            // A guard that fails runs again for the next alternative.
            if !self.is_executable && arm.guard.is_some() && self.has_alternatives(arm.pattern) {
                self.goto(head);
                self.advance();
            }
        }
        self.resume(end);
    }

    fn tests_variant(&self, id: PatId) -> bool {
        let is_catch_all = self.code[id].kind == PatKind::Wildcard || self.plain_variable(id).is_some();
        !is_catch_all && !matches!(self.typed.pat(id).head(), Head::Primitive(_))
    }

    /// Whether a `ref` is written in it, or with `mutable` a `ref mut`.
    fn binds_by_ref(&self, id: PatId, mutable: bool) -> bool {
        let mut found =
            matches!(self.code[id].kind, PatKind::Ident { by_reference: true, mutable: own, .. } if own == mutable);
        self.code[id].kind.for_each_child(|inner| found = found || self.binds_by_ref(inner, mutable));
        found
    }

    fn has_alternatives(&self, id: PatId) -> bool {
        let mut found = matches!(self.code[id].kind, PatKind::Or(_));
        self.code[id].kind.for_each_child(|inner| found = found || self.has_alternatives(inner));
        found
    }

    /// The places, and each pointer on the way to one, without repeats.
    fn with_their_pointers(&self, mut tested: Vec<PlaceId>) -> Vec<PlaceId> {
        let steps = tested.iter().flat_map(|&place| self.draft.places.steps_back(place));
        let pointers: Vec<PlaceId> =
            steps.filter(|(_, step)| *step == Projection::Deref).map(|(base, _)| base).collect();
        tested.extend(pointers);
        tested.sort_unstable();
        tested.dedup();
        tested
    }

    /// A guard sees its variables through shared references, and may not change what any arm tests.
    fn guarded(
        &mut self,
        pattern: PatId,
        guard: ExprId,
        (place, span): (PlaceId, NodeSpan),
        tested: &[PlaceId],
        next: Target,
    ) {
        self.bind(pattern, place, Binding::Guard(span));
        let fakes: Vec<PlaceId> = tested.iter().map(|&tested| self.fake_borrow(tested, span, Origin::Other)).collect();
        let (mut variables, mut references, mut own) = (SmallVec::new(), Vec::new(), Vec::new());
        self.variables_in(pattern, &mut variables);
        for &variable in &variables {
            references.push(self.guard_reference(variable));
            let stand_in = self.draft.places.deref(references[references.len() - 1]);
            own.extend(self.draft.variables.insert(variable, stand_in).map(|place| (variable, place)));
        }
        self.condition(guard, next);
        self.draft.variables.extend(own);
        self.keep_alive(&fakes, self.code[guard].span);
        let by_value = variables.iter().zip(references).filter(|(it, _)| self.typed.reference_binding(**it).is_none());
        self.keep_alive(&by_value.map(|(_, reference)| reference).collect::<Vec<_>>(), self.code[guard].span);
        self.bind(pattern, place, Binding::AfterGuard(span));
    }

    pub(super) fn guard_reference(&mut self, variable: PatId) -> PlaceId {
        if let Some(&known) = self.draft.guards.get(&variable) {
            return known;
        }
        let own = self.variable(variable);
        let reference = self.local(LocalKind::Guard(variable), self.ty(own).reference(false), self.code[variable].span);
        let [own, new] = [own, reference].map(|place| self.draft.places.local(place).index());
        self.draft.locals[new].name = self.draft.locals[own].name;
        self.draft.guards.insert(variable, reference);
        reference
    }
}
