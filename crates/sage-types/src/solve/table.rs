//! Inference variables and unification.

use sage_ir::id::DefId;

use crate::limit;
use crate::ty::{Flags, Head, Ty, VariableKind};

#[derive(Default)]
pub(crate) struct Table {
    variables: Vec<Variable>,
    /// Every variable that has been bound, in order: what a rollback undoes, and what wakes obligations.
    trail: Vec<u32>,
    /// Each time that two terms were let through as equal without being known to be, in order.
    assumptions: Vec<Assumption>,
    pub defining: Option<Defining>,
    /// A rollback leaves it set: what was tried may have steered inference.
    has_poisoned: bool,
}

/// Why it could not be told whether two terms are equal.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Assumption {
    UnknownType,
    UnevaluatedConstant,
    /// One is an `impl Trait` of the function being inferred.
    HiddenType(Ty),
    TypeSize,
}

/// The function being inferred. A recursive call gives its own `impl Trait` types, which are whatever it returns.
#[derive(Copy, Clone)]
pub(crate) struct Defining {
    pub function: DefId,
    /// How many are written. The future of an `async fn` comes after them.
    pub opaque_count: usize,
}

struct Variable {
    itself: Ty,
    value: Option<Ty>,
}

#[derive(Copy, Clone)]
pub(super) struct Mark {
    variables: usize,
    trail: usize,
    assumptions: usize,
}

/// How far a walk through a type has gone. Each term is within the limits, but variables can join terms into a type of
/// any size.
#[derive(Default)]
struct Walk {
    nodes: u32,
    depth: u8,
    /// Whether an `impl Trait` that is being defined may stand for another type.
    may_define: bool,
}

impl Walk {
    fn inside<T>(&mut self, visit: impl FnOnce(&mut Walk) -> T) -> Option<T> {
        if self.nodes >= limit::TYPE_SIZE || self.depth >= limit::TYPE_DEPTH {
            return None;
        }
        self.nodes += 1;
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        Some(result)
    }
}

impl Table {
    pub fn fresh(&mut self) -> Ty {
        self.fresh_of(VariableKind::General)
    }

    pub fn fresh_of(&mut self, kind: VariableKind) -> Ty {
        let itself = Ty::new(Head::Variable(kind, self.variables.len() as u32), &[]);
        self.variables.push(Variable { itself, value: None });
        itself
    }

    pub fn trail(&self) -> &[u32] {
        &self.trail
    }

    pub fn first_assumption(&self) -> Option<Assumption> {
        self.assumptions.first().copied()
    }

    /// Whether a variable has ever been made unknown.
    pub fn has_poisoned(&self) -> bool {
        self.has_poisoned
    }

    pub fn has_unbound(&self) -> bool {
        self.trail.len() < self.variables.len()
    }

    pub fn unbound(&self) -> Vec<Ty> {
        self.variables.iter().filter(|variable| variable.value.is_none()).map(|variable| variable.itself).collect()
    }

    /// Follows variables until the head is known, or is that of an unbound variable.
    pub fn shallow(&self, mut ty: Ty) -> Ty {
        while let Head::Variable(_, index) = ty.head() {
            match self.variables.get(index as usize) {
                Some(Variable { value: Some(value), .. }) => ty = *value,
                Some(_) => break,
                None => return Ty::UNKNOWN,
            }
        }
        ty
    }

    /// Replaces every bound variable.
    pub fn resolve(&self, ty: Ty) -> Ty {
        self.resolve_parts(ty, &mut Walk::default())
    }

    fn resolve_parts(&self, ty: Ty, walk: &mut Walk) -> Ty {
        if !ty.has(Flags::VARIABLE) {
            return ty;
        }
        let ty = self.shallow(ty);
        if !ty.has(Flags::VARIABLE) || ty.arguments().is_empty() {
            return ty;
        }
        walk.inside(|walk| ty.map(|part| self.resolve_parts(part, walk))).unwrap_or(Ty::OVERSIZED)
    }

    /// Replaces every variable; one that is unbound is unknown.
    pub fn finish(&self, ty: Ty) -> Ty {
        self.finish_parts(ty, &mut Walk::default())
    }

    fn finish_parts(&self, ty: Ty, walk: &mut Walk) -> Ty {
        if !ty.has(Flags::VARIABLE) {
            return ty;
        }
        let ty = self.shallow(ty);
        let finished = walk.inside(|walk| match ty.head() {
            Head::Variable(..) => Ty::UNKNOWN,
            _ => ty.map(|part| self.finish_parts(part, walk)),
        });
        finished.unwrap_or(Ty::OVERSIZED)
    }

    /// Makes the two equal, or changes nothing. Where that cannot be told it succeeds, and notes an assumption.
    pub fn unify(&mut self, left: Ty, right: Ty) -> bool {
        self.unify_or_rewind(left, right, Walk::default())
    }

    /// For the types of values, which may tell what an `impl Trait` stands for. Looking for an impl may not.
    pub fn unify_defining(&mut self, left: Ty, right: Ty) -> bool {
        self.unify_or_rewind(left, right, Walk { may_define: true, ..Walk::default() })
    }

    fn unify_or_rewind(&mut self, left: Ty, right: Ty, mut walk: Walk) -> bool {
        let mark = self.mark();
        let unified = self.unify_parts(left, right, &mut walk);
        if !unified {
            self.rewind(mark);
        }
        unified
    }

    pub fn can_unify(&mut self, left: Ty, right: Ty) -> bool {
        let mark = self.mark();
        let unified = self.unify_parts(left, right, &mut Walk::default());
        self.rewind(mark);
        unified
    }

    /// Makes each variable in a type unknown. Something that could not be seen may have settled them, and a guess from
    /// what comes later could give a false error.
    pub fn poison(&mut self, ty: Ty) {
        self.poison_parts(ty, &mut Walk::default());
    }

    /// The same after an error, which tells nothing of the type of a number.
    pub fn poison_open(&mut self, ty: Ty) {
        self.resolve(ty).any(Flags::VARIABLE, &mut |part| {
            if part.is_open() {
                self.poison(part);
            }
            false
        });
    }

    fn poison_parts(&mut self, ty: Ty, walk: &mut Walk) {
        if ty.has(Flags::VARIABLE) {
            let ty = self.shallow(ty);
            match ty.head() {
                Head::Variable(_, index) => self.bind(index, Ty::UNKNOWN),
                _ => _ = walk.inside(|walk| ty.arguments().iter().for_each(|&part| self.poison_parts(part, walk))),
            }
        }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { variables: self.variables.len(), trail: self.trail.len(), assumptions: self.assumptions.len() }
    }

    pub(super) fn rewind(&mut self, mark: Mark) {
        for index in self.trail.drain(mark.trail..) {
            self.variables[index as usize].value = None;
        }
        self.variables.truncate(mark.variables);
        self.assumptions.truncate(mark.assumptions);
    }

    pub(super) fn has_assumed_since(&self, mark: Mark) -> bool {
        self.assumptions.len() > mark.assumptions
    }

    /// Whether a variable that existed at the mark has been bound since.
    pub(super) fn has_learnt_since(&self, mark: Mark) -> bool {
        self.trail[mark.trail..].iter().any(|&index| (index as usize) < mark.variables)
    }

    fn unify_parts(&mut self, left: Ty, right: Ty, walk: &mut Walk) -> bool {
        if left == right {
            return true;
        }
        let (left, right) = (self.shallow(left), self.shallow(right));
        match (left.head(), right.head()) {
            _ if left == right => true,
            (Head::Variable(left_kind, left_index), Head::Variable(right_kind, right_index)) => {
                match (left_kind, right_kind) {
                    _ if left_kind == right_kind && left_index < right_index => self.bind(right_index, left),
                    _ if left_kind == right_kind => self.bind(left_index, right),
                    (VariableKind::General, _) => self.bind(left_index, right),
                    (_, VariableKind::General) => self.bind(right_index, left),
                    _ => return false,
                }
                true
            }
            (Head::Unknown, _) | (_, Head::Unknown) => {
                self.poison_parts(left, walk);
                self.poison_parts(right, walk);
                self.assume(Assumption::UnknownType)
            }
            (Head::Variable(kind, index), _) => self.assign(kind, index, left, right) || self.define(right, walk),
            (_, Head::Variable(kind, index)) => self.assign(kind, index, right, left) || self.define(left, walk),
            // Whatever its value, it is not the parameter's in every instance.
            (Head::Parameter { .. }, Head::Unevaluated(_)) | (Head::Unevaluated(_), Head::Parameter { .. }) => false,
            (Head::Unevaluated(_), _) | (_, Head::Unevaluated(_)) => self.assume(Assumption::UnevaluatedConstant),
            (left_head, right_head) if left_head == right_head && left.arguments().len() == right.arguments().len() => {
                let mut pairs = left.arguments().iter().zip(right.arguments());
                walk.inside(|walk| pairs.all(|(&left, &right)| self.unify_parts(left, right, walk)))
                    .unwrap_or_else(|| self.assume(Assumption::TypeSize))
            }
            _ => self.define(left, walk) || self.define(right, walk),
        }
    }

    fn assign(&mut self, kind: VariableKind, index: u32, variable: Ty, value: Ty) -> bool {
        let value = self.resolve(value).without_escaping();
        let fits = match kind {
            VariableKind::General => !value.any(Flags::VARIABLE, &mut |part| part == variable),
            VariableKind::Integer => value.is_integer(),
            VariableKind::Float => value.is_float(),
        };
        if fits {
            self.bind(index, value);
        }
        fits
    }

    /// Whether `ty` is an `impl Trait` that may turn out to be the type that it is compared with.
    fn define(&mut self, ty: Ty, walk: &Walk) -> bool {
        let (Head::Opaque { function, index, .. }, Some(defining)) = (ty.head(), self.defining) else { return false };
        walk.may_define
            && function == defining.function
            && usize::from(index) < defining.opaque_count
            && self.assume(Assumption::HiddenType(ty))
    }

    fn assume(&mut self, assumption: Assumption) -> bool {
        self.assumptions.push(assumption);
        true
    }

    fn bind(&mut self, index: u32, value: Ty) {
        self.has_poisoned |= value.is_unknown();
        self.variables[index as usize].value = Some(value);
        self.trail.push(index);
    }
}
