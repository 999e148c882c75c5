//! Coercions, and finding one type for the branches of an `if`, a `match` or an array.

use sage_ir::code::{BlockKind, ExprId, ExprKind};
use sage_resolve::DefFlags;
use smallvec::{SmallVec, smallvec};

use super::obligations::Cause;
use super::{Expected, Inferer, Reason};
use crate::body::{Adjustment, AdjustmentKind};
use crate::lookup::Step;
use crate::solve::Evaluation;
use crate::ty::{Flags, FunctionHeader, Head, Ty};

type Adjustments = SmallVec<[Adjustment; 3]>;

/// Enough for `Pin<Box<Wrapper<T>>>` many times over.
const UNSIZE_STEP_LIMIT: usize = 32;

/// The type that several expressions have in common.
pub(super) struct Merge {
    /// None while nothing is expected and every expression has diverged.
    ty: Option<Ty>,
    /// The expressions so far that have a value.
    values: SmallVec<[ExprId; 2]>,
    has_diverged: bool,
}

impl Merge {
    pub fn new(expected: Option<Ty>) -> Merge {
        Merge { ty: expected, values: SmallVec::new(), has_diverged: false }
    }

    pub fn so_far(&self) -> Option<Ty> {
        self.ty
    }

    pub fn result(&self) -> Ty {
        self.ty.filter(|_| !self.values.is_empty()).unwrap_or(Ty::NEVER)
    }
}

impl Inferer<'_> {
    /// Infers an expression that must coerce to `target`.
    pub(super) fn coerced(&mut self, expr: ExprId, target: Ty) {
        let ty = self.expr(expr, Expected::Type(target));
        if !self.coerce(expr, ty, target) {
            self.report_mismatch(self.code[self.last_expression(expr)].span, target, ty);
        }
    }

    /// Changes nothing if it fails.
    pub(super) fn coerce(&mut self, expr: ExprId, source: Ty, target: Ty) -> bool {
        if source == target && !source.is_reference() && !points_to_dyn(source) {
            return true;
        }
        let (source, target) = (self.settled(source), self.settled(target));
        if source == Ty::NEVER {
            self.deferred.diverging.extend(Some(target).filter(|target| target.is_open()));
            return true;
        }
        self.obligations.adopt(&mut self.solver, Cause::derived());
        let Some(adjustments) = self.coercion(source, target) else { return false };
        self.obligations.adopt(&mut self.solver, Cause { span: self.code[expr].span, reason: Reason::Other });
        self.note_derefs(expr, source, &adjustments);
        self.body.adjustments.extend(adjustments.into_iter().map(|adjustment| (expr, adjustment)));
        self.note_assumption(self.code[expr].span);
        true
    }

    /// For a value that no expression stands for.
    pub(super) fn coerces(&mut self, source: Ty, target: Ty) -> bool {
        let (source, target) = (self.settled(source), self.settled(target));
        self.coercion(source, target).is_some()
    }

    fn note_derefs(&mut self, expr: ExprId, mut ty: Ty, adjustments: &[Adjustment]) {
        for adjustment in adjustments {
            if let AdjustmentKind::OverloadedDeref { .. } = adjustment.kind {
                self.note_call(expr, Some(self.solver.lang.deref_method), &[ty]);
            }
            ty = adjustment.ty;
        }
    }

    pub(super) fn merge(&mut self, merge: &mut Merge, expr: ExprId, ty: Ty) {
        if let Err(expected) = self.try_merge(merge, expr, ty) {
            self.report_mismatch(self.code[self.last_expression(expr)].span, expected, ty);
        }
    }

    /// The error is the type that was expected.
    pub(super) fn try_merge(&mut self, merge: &mut Merge, expr: ExprId, ty: Ty) -> Result<(), Ty> {
        if self.shallow(ty) == Ty::NEVER {
            merge.has_diverged = true;
            self.deferred.diverging.extend(merge.ty);
            return Ok(());
        }
        if merge.has_diverged {
            self.deferred.diverging.push(ty);
        }
        let had_value = !merge.values.is_empty();
        merge.values.push(expr);
        // With no type to coerce to, a `&mut` is moved and not reborrowed.
        let Some(previous) = merge.ty else {
            merge.ty = Some(ty);
            return Ok(());
        };
        if had_value && let Some(pointer) = self.common_function_pointer(previous, ty) {
            let adjustment = Adjustment { kind: AdjustmentKind::FunctionPointer, ty: pointer };
            self.body.adjustments.extend(merge.values.iter().map(|&value| (value, adjustment)));
            merge.ty = Some(pointer);
        } else if !self.coerce(expr, ty, previous) {
            let (earlier, later) = (self.settled(previous), self.settled(ty));
            if had_value && let Some(adjustments) = self.coercion(earlier, later) {
                for &value in &merge.values[..merge.values.len() - 1] {
                    self.note_derefs(value, earlier, &adjustments);
                    self.body.adjustments.extend(adjustments.iter().map(|&adjustment| (value, adjustment)));
                }
                merge.ty = Some(ty);
            } else {
                merge.ty = Some(Ty::UNKNOWN);
                return Err(previous);
            }
        }
        Ok(())
    }

    pub(super) fn diverging_variable(&mut self) -> Ty {
        let variable = self.fresh();
        self.deferred.diverging.push(variable);
        variable
    }

    pub(super) fn note_steps(&mut self, expr: ExprId, steps: &[Step]) {
        for pair in steps.windows(2) {
            let Some(kind) = pair[1].through else { continue };
            if let AdjustmentKind::OverloadedDeref { .. } = kind {
                self.note_call(expr, Some(self.solver.lang.deref_method), &[pair[0].ty]);
            }
            self.body.adjustments.push((expr, Adjustment { kind, ty: pair[1].ty }));
        }
    }

    /// The expression that gives a block its value.
    pub(super) fn last_expression(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Block(block) = &self.code[expr].kind
            && let (Some(tail), BlockKind::Plain) = (block.tail, block.kind)
        {
            expr = tail;
        }
        expr
    }

    /// Takes resolved types. The goals that it leads to are left in the solver's queue.
    fn coercion(&mut self, source: Ty, target: Ty) -> Option<Adjustments> {
        let may_unsize = target.has(Flags::UNSIZED | Flags::PARAMETER)
            && (source != target || points_to_dyn(source))
            && is_pointer_like(source, target);
        // An unsizing whose bounds fail is an error to rustc even if a deref would do, but trying that costs nothing.
        if may_unsize && let Some(adjustments) = self.unsizing(source, target, true) {
            return Some(adjustments);
        }
        let snapshot = self.solver.snapshot();
        let plain = self.plain_coercion(source, target);
        if plain.is_none() {
            self.solver.rollback(snapshot);
        }
        // What is unsized may also be hidden behind a projection in a struct's last field.
        plain.or_else(|| is_pointer_like(source, target).then(|| self.unsizing(source, target, false))?)
    }

    fn plain_coercion(&mut self, source: Ty, target: Ty) -> Option<Adjustments> {
        let adjusted = |kind| smallvec![Adjustment { kind, ty: target }];
        match (source.head(), target.head()) {
            (
                Head::Reference { mutable: false },
                Head::Reference { mutable: true } | Head::Pointer { mutable: true },
            ) => None,
            (Head::Reference { .. }, Head::Reference { mutable }) => self.reborrow(source, target, mutable),
            (Head::Reference { .. }, Head::Pointer { .. })
            | (Head::Pointer { mutable: true }, Head::Pointer { mutable: false }) => {
                self.unify(source.first(), target.first()).then(|| adjusted(AdjustmentKind::Pointer))
            }
            (Head::Closure(_), Head::FunctionPointer(_)) if self.captures(source) => None,
            (Head::Function(_) | Head::Closure(_) | Head::FunctionPointer(_), Head::FunctionPointer(wanted)) => {
                let (header, pointer) =
                    (self.solver.header_of(source)?, Ty::new(target.head(), &self.solver.callable_parts(source)?));
                let fits = FunctionHeader { is_unsafe: header.is_unsafe || wanted.is_unsafe, ..header } == wanted;
                let is_same = source.head() == target.head();
                (fits && self.unify(pointer, target))
                    .then(|| if is_same { Adjustments::new() } else { adjusted(AdjustmentKind::FunctionPointer) })
            }
            _ => self.unify(source, target).then(Adjustments::new),
        }
    }

    /// From `&A` to `&B`, where `A` dereferences to `B` in any number of steps.
    fn reborrow(&mut self, source: Ty, target: Ty, mutable: bool) -> Option<Adjustments> {
        let (mut ty, mut adjustments) = (source, Adjustments::new());
        for _ in 0..crate::limit::DEREFERENCES {
            let step = match self.solver.dereference(ty) {
                Ok(step) => step,
                Err(Evaluation::Fails) => return None,
                Err(_) => break,
            };
            adjustments.extend(step.through.map(|kind| Adjustment { kind, ty: step.ty }));
            if self.unify(step.ty, target.first()) {
                adjustments.push(Adjustment { kind: AdjustmentKind::Borrow { mutable }, ty: target });
                return Some(adjustments);
            }
            ty = step.ty;
        }
        self.skip(sage_ir::diagnostic::Reason::UnknownType, self.code.head);
        self.poison(target);
        Some(Adjustments::new())
    }

    fn unsizing(&mut self, source: Ty, target: Ty, must_hold: bool) -> Option<Adjustments> {
        let lang = self.solver.lang;
        let first = match (source.head(), target.head()) {
            (Head::Adt(_), _) => Ty::implements(lang.coerce_unsized, &[source, target]),
            _ => Ty::implements(lang.unsize, &[source.first(), target.first()]),
        };
        let (snapshot, start) = (self.solver.snapshot(), self.solver.queue.len());
        let is_unsized = self.follow_unsizing(first)
            && !(must_hold && {
                let bounds = self.solver.queue[start..].to_vec();
                bounds.into_iter().any(|bound| self.solver.evaluate(bound) == Evaluation::Fails)
            });
        if !is_unsized {
            self.solver.rollback(snapshot);
            return None;
        }
        let mut adjustments = Adjustments::new();
        if let (Head::Reference { .. }, Head::Reference { mutable } | Head::Pointer { mutable }) =
            (source.head(), target.head())
        {
            adjustments.push(Adjustment { kind: AdjustmentKind::Deref, ty: source.first() });
            adjustments
                .push(Adjustment { kind: AdjustmentKind::Borrow { mutable }, ty: source.first().reference(mutable) });
        }
        adjustments.push(Adjustment { kind: AdjustmentKind::Unsize, ty: target });
        Some(adjustments)
    }

    /// Solves the chain of `CoerceUnsized` and `Unsize` goals, and leaves all others in the queue.
    fn follow_unsizing(&mut self, mut goal: Ty) -> bool {
        let lang = self.solver.lang;
        let is_link = |goal: &Ty| [lang.coerce_unsized, lang.unsize].map(Head::Implements).contains(&goal.head());
        for _ in 0..UNSIZE_STEP_LIMIT {
            let start = self.solver.queue.len();
            goal = self.solver.table.resolve(goal);
            let (source, target) = (goal.first(), goal.argument(1));
            if source.is_open() {
                // A variable that is known to be sized cannot be the `dyn` itself.
                let is_sized = self.obligations.about(source).any(|it| it.head() == Head::Implements(lang.sized));
                self.solver.queue.push(goal);
                return is_sized && target.head() == Head::Dyn;
            }
            if target.is_open() || self.solver.expand(goal).is_err() {
                return false;
            }
            match self.solver.queue[start..].iter().position(is_link) {
                Some(position) => goal = self.solver.queue.remove(start + position),
                None => return true,
            }
        }
        false
    }

    /// Two different functions or closures meet at a function pointer.
    fn common_function_pointer(&mut self, left: Ty, right: Ty) -> Option<Ty> {
        let (left, right) = (self.shallow(left), self.shallow(right));
        let is_item = |ty: Ty| matches!(ty.head(), Head::Function(_) | Head::Closure(_));
        if !is_item(left) || !is_item(right) {
            return None;
        }
        // Unification does not see that two instances differ in the lifetimes that their arguments bind.
        let binds_differently = left != right
            && matches!(left.head(), Head::Function(_))
            && [left, right].iter().all(|ty| ty.has(Flags::BOUND_REGION) && !ty.has(Flags::VARIABLE));
        if !binds_differently && self.solver.table.can_unify(left, right) {
            return None;
        }
        if self.captures(left) || self.captures(right) {
            return None;
        }
        let (header, other) = (self.solver.header_of(left)?, self.solver.header_of(right)?);
        // Whether a function that has features has the right ones is asked once the pointer is made.
        let needs_features = [left, right].iter().any(|&callee| self.solver.needs_features(callee))
            && !self.solver.items.info(self.def).flags.contains(DefFlags::TARGET_FEATURE);
        let header = FunctionHeader { is_unsafe: header.is_unsafe || other.is_unsafe || needs_features, ..header };
        let [left, right] = [left, right].map(|callee| self.solver.pointer_to(callee, header));
        self.unify(left, right).then_some(left)
    }
}

/// Such a pointer is unsized even to its own type, which lets the lifetime of the `dyn` shrink behind a `&mut`.
fn points_to_dyn(ty: Ty) -> bool {
    let mut inner = std::iter::successors(Some(ty), |ty| ty.arguments().first().copied());
    ty.has(Flags::UNSIZED) && inner.any(|ty| ty.head() == Head::Dyn)
}

/// Whether the two are the same kind of pointer, or the first weakens to the second.
fn is_pointer_like(source: Ty, target: Ty) -> bool {
    match (source.head(), target.head()) {
        (Head::Reference { mutable }, Head::Reference { mutable: wanted } | Head::Pointer { mutable: wanted })
        | (Head::Pointer { mutable }, Head::Pointer { mutable: wanted }) => mutable || !wanted,
        (Head::Adt(def), Head::Adt(wanted)) => def == wanted && target.has(Flags::UNSIZED),
        _ => false,
    }
}
