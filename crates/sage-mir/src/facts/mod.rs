//! What the graphs say about a body that is no error: variables, values and `mut`s that it does not need, and the like.

mod liveness;
mod needless_mut;
mod recursion;

use std::cell::{LazyCell, OnceCell};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::code::{ExprKind, NodeSpan, PatId, StatementKind as Written};
use sage_resolve::Meaning;
use sage_types::{ClosureId, Ty};

use crate::context::Context;
use crate::flow::{Access, Flow};
use crate::graph::*;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlowFact {
    /// Nothing reads the variable. With `is_assigned`, it is given more values than its first.
    UnreadVariable {
        variable: PatId,
        is_assigned: bool,
    },
    /// Nothing reads this value of a variable, or of a place that a closure has captured.
    UnreadValue {
        place: String,
        span: NodeSpan,
        store: Store,
    },
    NeedlessMut(PatId),
    AfterEmptyCall(AfterEmptyCall),
    /// Every path through the function comes to one of these calls of itself.
    Recursion(Vec<NodeSpan>),
}

/// How a place got a value.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Store {
    Argument,
    Capture,
    Assignment,
    /// An assignment that has an old value to drop.
    Replacement,
}

/// Code that follows a call whose type has no value, and is not `!`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct AfterEmptyCall {
    pub call: NodeSpan,
    pub next: NodeSpan,
    /// Whether `next` is the variable that the call's value was meant for.
    pub is_definition: bool,
}

/// Takes the bodies of one item, each closure before the body that holds it.
#[derive(Default)]
pub(crate) struct Facts {
    pub found: Vec<FlowFact>,
    /// What a closure does with each place that it has captured, by the index of the capture.
    taken: FxHashMap<(ClosureId, usize), Treatment>,
    /// The variables that a closure names without capturing them, as in `let _ = name`.
    mentioned: FxHashSet<PatId>,
    /// The variables that some pattern is matched against, in whole or in part.
    matched: OnceCell<FxHashSet<PatId>>,
}

#[derive(Copy, Clone)]
struct Treatment {
    is_read: bool,
    is_changed: bool,
}

/// A variable or a capture.
#[derive(Copy, Clone)]
struct Tracked<'a, 'db> {
    flow: &'a Flow<'a, 'db>,
    local: LocalId,
    place: PlaceId,
    /// For each statement that hands a place to a closure, what becomes of it there.
    handed: &'a FxHashMap<Point, Treatment>,
}

impl Facts {
    pub fn add(&mut self, flow: &Flow<'_, '_>) {
        let body = flow.body;
        self.found.extend(body.after_empty_calls.iter().copied().map(FlowFact::AfterEmptyCall));
        self.found.extend(recursion::find(flow).map(FlowFact::Recursion));
        let (handed, read_in_guards) = (self.handed_to_closures(flow), read_in_guards(flow));
        let writes_through_pointer = LazyCell::new(|| needless_mut::writes_through_pointer(flow));
        for local in flow.locals() {
            let (declared, place) = (body.local(local), body.places.of_local(local));
            match declared.kind {
                LocalKind::Variable(variable) if declared.name.is_some_and(|it| !it.as_str().starts_with('_')) => {
                    let tracked = Tracked { flow, local, place, handed: &handed };
                    if declared.is_mutable && needless_mut::is_needless(tracked, || *writes_through_pointer) {
                        self.found.push(FlowFact::NeedlessMut(variable));
                    }
                    if declared.name != Some(sage_syntax::sym::SELF) && !self.mentioned.contains(&variable) {
                        liveness::of_variable(tracked, variable, read_in_guards.contains(&variable), &mut self.found);
                    }
                }
                LocalKind::Capture(index) if let BodyKind::Closure { id, .. } = body.kind => {
                    let capture = &body.captures[index];
                    let tracked = Tracked { flow, local, place: capture.inner, handed: &handed };
                    let is_read = is_async_closure(flow, id) || liveness::of_capture(tracked, capture, &mut self.found);
                    // To borrow a place is to read it.
                    let is_read = is_read || capture.mode != CaptureMode::Value || self.is_matched(flow, capture);
                    let is_changed = needless_mut::is_changed(tracked);
                    self.taken.insert((id, index), Treatment { is_read, is_changed });
                }
                _ => {}
            }
        }
        self.note_mentions(flow);
    }

    fn handed_to_closures(&self, flow: &Flow<'_, '_>) -> FxHashMap<Point, Treatment> {
        let mut handed = FxHashMap::default();
        if self.taken.is_empty() {
            return handed;
        }
        for statement in &flow.body.statements {
            let StatementKind::Assign(_, Rvalue::Aggregate(Aggregate::Closure(id), operands)) = &statement.kind else {
                continue;
            };
            for (index, operand) in operands.iter().enumerate() {
                if let (Operand::Move(held), Some(treatment)) = (operand, self.taken.get(&(*id, index)))
                    && let Some(filled) = flow.accesses(flow.body.places.local(*held)).first()
                {
                    handed.insert(filled.point, *treatment);
                }
            }
        }
        handed
    }

    /// What a closure matches a pattern against is read where the closure is made, even if that code is never reached.
    fn is_matched(&self, flow: &Flow<'_, '_>, capture: &Capture) -> bool {
        let matched = self.matched.get_or_init(|| matched_variables(flow.context));
        matches!(flow.body.root(capture.outer).kind, LocalKind::Outer(variable) if matched.contains(&variable))
    }

    fn note_mentions(&mut self, flow: &Flow<'_, '_>) {
        let body = flow.body;
        let captured: FxHashSet<LocalId> = body.captures.iter().map(|it| body.places.local(it.outer)).collect();
        for local in flow.locals() {
            if let LocalKind::Outer(variable) = body.local(local).kind
                && !captured.contains(&local)
            {
                self.mentioned.insert(variable);
            }
        }
    }
}

impl Tracked<'_, '_> {
    fn accesses(&self) -> &[Access] {
        self.flow.accesses(self.local)
    }

    /// Whether the access gives it, or a part of it, a value. A call of type `!` gives none.
    fn is_store(&self, access: &Access) -> bool {
        match (access.kind, self.flow.body.at(access.point).origin) {
            (AccessKind::Initialise, Origin::Expr(value)) => self.flow.context.typed.expr(value) != Ty::NEVER,
            (AccessKind::Initialise | AccessKind::Assign, _) => !self.is_indirect(access.place, |_| true),
            _ => false,
        }
    }

    /// Whether the way from it to `place` leads through a pointer of a type that `counts`.
    fn is_indirect(&self, place: PlaceId, counts: impl Fn(Ty) -> bool) -> bool {
        let places = &self.flow.body.places;
        let mut current = place;
        while current != self.place {
            match places.step(current) {
                Some((base, projection)) if projection != Projection::Deref || !counts(places.ty(base)) => {
                    current = base;
                }
                _ => return true,
            }
        }
        false
    }

    fn is_parameter(&self) -> bool {
        self.flow.body.parameters.binary_search(&self.local).is_ok()
    }
}

/// A guard reads its variables through references of their own.
fn read_in_guards(flow: &Flow<'_, '_>) -> FxHashSet<PatId> {
    let read = flow.locals().filter_map(|local| {
        let LocalKind::Guard(variable) = flow.body.local(local).kind else { return None };
        flow.accesses(local).iter().any(|access| !flow.body.places.is_local(access.place)).then_some(variable)
    });
    read.collect()
}

fn matched_variables(&Context { code, resolved, .. }: &Context<'_>) -> FxHashSet<PatId> {
    let mut values = Vec::new();
    for (_, expr) in code.exprs.iter() {
        match &expr.kind {
            ExprKind::Match { scrutinee: value, .. } | ExprKind::Let { value, .. } => values.push(*value),
            ExprKind::Block(block) => values.extend(block.statements.iter().filter_map(|it| match it.kind {
                Written::Let { value, .. } => value,
                _ => None,
            })),
            _ => {}
        }
    }
    let mut variables = FxHashSet::default();
    while let Some(value) = values.pop() {
        match code[value].kind {
            ExprKind::Paren(base) | ExprKind::Field { base, .. } => values.push(base),
            ExprKind::Path(path) if let Some(Meaning::Local(variable)) = resolved.path(path).segments.last() => {
                variables.insert(*variable);
            }
            _ => {}
        }
    }
    variables
}

/// Such a closure reads all its captures, to hand them to its future.
fn is_async_closure(flow: &Flow<'_, '_>, id: ClosureId) -> bool {
    let written = flow.context.typed.closure(id).map(|closure| &flow.context.code[closure.expr].kind);
    matches!(written, Some(ExprKind::Closure(closure)) if closure.is_async)
}
