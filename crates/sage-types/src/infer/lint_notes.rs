//! Facts that only lints need, and that are gone once every variable has a type.

use rustc_hash::FxHashSet;
use sage_ir::code::NodeSpan;
use sage_syntax::Edition;

use super::Inferer;
use crate::body::Target;
use crate::solve::Evaluation;
use crate::ty::{Flags, Head, Ty};

impl Inferer<'_> {
    /// `receiver` is resolved, and is the last type that the method is looked for in.
    pub(super) fn note_unknown_pointer(&mut self, receiver: Ty, method: NodeSpan) {
        let mut target = receiver;
        while let Head::Pointer { .. } | Head::Reference { .. } = target.head() {
            target = target.first();
        }
        if target == receiver || !target.is_open() {
            return;
        }
        if self.db.graph()[self.def.krate].edition == Edition::E2015 {
            self.body.lint_notes.get_or_insert_default().calls_on_unknown_pointers.push(method);
        } else {
            self.known(target, method);
        }
    }

    /// To be called just before the variables that `!` was coerced to get their fallback.
    pub(super) fn note_fallback(&mut self) {
        let diverging = self.deferred.diverging.iter().map(|variable| self.shallow(*variable));
        let open: FxHashSet<Ty> = diverging.filter(|variable| variable.is_open()).collect();
        if open.is_empty() {
            return;
        }
        let exprs = self.code.exprs.iter().map(|(id, expr)| (expr.span, self.body.expr(id)));
        let members = self.notes.targets.iter().filter_map(|(name, target)| match target {
            Target::Item(instance) => Some((*name, instance.arguments)),
            _ => None,
        });
        let mut fallen_back = Vec::new();
        for (span, ty) in exprs.chain(members) {
            let mut pending = vec![self.solver.table.resolve(ty)];
            while let Some(part) = pending.pop() {
                match part.head() {
                    Head::Variable(_, index) if open.contains(&part) => fallen_back.push((span, index)),
                    // rustc does not count what these return.
                    Head::Closure(_) | Head::Future(_) => {}
                    _ => pending.extend(part.arguments().iter().rev().filter(|it| it.has(Flags::VARIABLE))),
                }
            }
        }
        let needs_unit = self.goal_that_needs_unit(&open);
        let notes = self.body.lint_notes.get_or_insert_default();
        (notes.fallen_back, notes.needs_unit) = (fallen_back, needs_unit);
    }

    fn goal_that_needs_unit(&mut self, open: &FxHashSet<Ty>) -> Option<Ty> {
        let goals: Vec<Ty> = self.obligations.stuck().collect();
        if goals.is_empty() || self.diverging_fallback() != Ty::UNIT {
            return None;
        }
        self.solver.probe(|solver| {
            open.iter().for_each(|variable| _ = solver.table.unify(*variable, Ty::NEVER));
            goals.into_iter().find_map(|goal| {
                let goal = solver.table.resolve(goal);
                (solver.evaluate(goal) == Evaluation::Fails).then(|| solver.table.finish(goal))
            })
        })
    }
}
