//! Closures and async blocks. What one captures, and how, is read off its graph: the uses of variables from outside.

use sage_ir::code::{Block, Closure, ExprId, NodeSpan, PatId};
use sage_resolve::{DefFlags, def_info};
use sage_syntax::Edition;
use sage_types::{ClosureKind, Head, Ty, Variance};

use super::{Builder, Draft};
use crate::context::{ClosureShape, Context};
use crate::graph::*;

const ASYNC: &str = "async";

/// How a closure or an async block is written.
#[derive(Copy, Clone)]
struct Form {
    expr: ExprId,
    head: NodeSpan,
    is_move: bool,
    edition: Edition,
}

/// A place from outside, and what is done with it.
#[derive(Copy, Clone)]
struct Use {
    place: PlaceId,
    mode: CaptureMode,
    span: NodeSpan,
}

impl Builder<'_, '_> {
    pub(super) fn closure(&mut self, id: ExprId, closure: &Closure) -> Rvalue {
        let mut parts = self.typed.expr(id).signature_parts().iter().map(|part| part.without_escaping());
        let parameters: Vec<(PatId, Ty)> = closure.parameters.iter().map(|it| it.pattern).zip(parts.clone()).collect();
        let output =
            parts.next_back().map_or(Ty::UNKNOWN, |output| if closure.is_async { output.first() } else { output });
        let (outer, written) = (
            std::mem::take(&mut self.draft),
            self.annotations.as_mut().map(|it| it.closure(closure)).unwrap_or_default(),
        );
        self.draft.is_async = closure.is_async;
        self.body(&parameters, output, closure.body, |this, output| {
            let places: Vec<PlaceId> = this.draft.parameters.iter().map(|&it| this.draft.places.of_local(it)).collect();
            let types = closure.parameters.iter().map(|parameter| parameter.ty).chain([closure.output]);
            for ((place, annotation), ty) in places.into_iter().chain([output]).zip(written).zip(types) {
                if let (Some(annotation), Some(ty)) = (annotation, ty) {
                    this.ascribe(place, Variance::Invariant, Ascription::Written(annotation), this.code[ty].span);
                }
            }
            this.evaluate(output, closure.body);
        });
        self.capture(outer, Form { expr: id, head: closure.head, is_move: closure.is_move, edition: closure.edition })
    }

    pub(super) fn async_block(&mut self, id: ExprId, block: &Block) -> Rvalue {
        let (outer, mut head) = (std::mem::take(&mut self.draft), self.code[id].span);
        self.body(&[], self.typed.expr(id).first(), id, |this, output| this.block_contents(output, id, block));
        head.range.end = head.range.end.min(head.range.start + ASYNC.len() as u32);
        self.capture(outer, Form { expr: id, head, is_move: block.is_move, edition: block.edition })
    }

    /// Finishes the closure's graph, goes back to the `outer` one, and gives the value that holds the captures.
    fn capture(&mut self, outer: Draft, form: Form) -> Rvalue {
        let (mut inner, ty) = (std::mem::replace(&mut self.draft, outer), self.typed.expr(form.expr));
        let (Head::Closure(id) | Head::Future(id)) = ty.head() else { return Rvalue::Use(Operand::UNKNOWN) };
        let uses = inner.outer_uses(self.context, form);
        let needed = match uses.iter().map(|it| it.mode).max() {
            _ if matches!(ty.head(), Head::Future(_)) => ClosureKind::FnOnce,
            Some(CaptureMode::Value) => ClosureKind::FnOnce,
            Some(CaptureMode::Mutable | CaptureMode::Unique) => ClosureKind::FnMut,
            Some(CaptureMode::Shared) | None => ClosureKind::Fn,
        };
        let kind = self.typed.closure(id).and_then(|closure| closure.kind).unwrap_or(needed);
        let uses = uses.into_iter().map(|it| inner.as_held(self.context, it, form)).collect();
        let captures: Vec<Capture> =
            inner.merged(uses).into_iter().zip(0..).map(|(it, index)| inner.add_capture(it, index, kind)).collect();
        inner.redirect(&captures);
        let held: Vec<Ty> = captures.iter().map(|capture| capture.held_type(&inner.places)).collect();
        self.context
            .note_closure(id, ClosureShape { kind, captures: Ty::tuple(&held), locals: inner.waiting_locals() });
        let operands = captures.iter().map(|capture| self.captured(&inner, capture, form)).collect();
        self.done.push(inner.finish(BodyKind::Closure { ty, id, kind }, captures));
        Rvalue::Aggregate(Aggregate::Closure(id), operands)
    }

    fn captured(&mut self, inner: &Draft, capture: &Capture, form: Form) -> Operand {
        let root = &inner.locals[inner.places.local(capture.outer).index()];
        let LocalKind::Outer(variable) = root.kind else { return Operand::UNKNOWN };
        let mut place = self.variable_as(root.kind, variable);
        let steps = inner.places.steps(capture.outer);
        let types = steps.iter().skip(1).map(|&(base, _)| base).chain([capture.outer]).map(|it| inner.places.ty(it));
        for (&(_, projection), ty) in steps.iter().zip(types) {
            place = self.draft.places.project(place, projection, ty);
        }
        let origin = Origin::Capture { usage: capture.span, closure: form.expr };
        let kind = match capture.mode {
            CaptureMode::Value => {
                let value = Rvalue::Use(self.consume(place, capture.span));
                return Operand::Move(self.computed(self.ty(place), value, form.head, origin));
            }
            CaptureMode::Shared => BorrowKind::Shared,
            CaptureMode::Mutable if root.is_mutable => BorrowKind::Mutable,
            CaptureMode::Mutable | CaptureMode::Unique => BorrowKind::Unique,
        };
        self.borrowed(kind, place, form.head, origin)
    }
}

impl Draft {
    fn is_outer(&self, place: PlaceId) -> bool {
        matches!(self.locals[self.places.local(place).index()].kind, LocalKind::Outer(_))
    }

    fn waiting_locals(&self) -> Ty {
        let waits =
            self.blocks.iter().flat_map(|block| &block.statements).any(|it| matches!(it.kind, StatementKind::Await));
        let scoped =
            self.locals.iter().filter(|it| waits && matches!(it.kind, LocalKind::Variable(_) | LocalKind::Temporary));
        let mut seen = rustc_hash::FxHashSet::default();
        Ty::tuple(&scoped.map(|local| local.ty).filter(|&ty| seen.insert(ty)).collect::<Vec<Ty>>())
    }

    fn outer_uses(&self, context: &Context<'_>, form: Form) -> Vec<Use> {
        let (mut uses, is_precise) = (Vec::new(), form.edition >= Edition::E2021);
        for statement in self.blocks.iter().flat_map(|block| &block.statements) {
            let span = if let Origin::Capture { usage, .. } = statement.origin { usage } else { statement.span };
            statement.for_each_access(&self.places, |place, kind| {
                let mode = match kind {
                    _ if !self.is_outer(place) => return,
                    AccessKind::Borrow(BorrowKind::Fake) => return,
                    AccessKind::Inspect(Inspection::Mention) if is_precise => return,
                    AccessKind::Move => CaptureMode::Value,
                    AccessKind::Borrow(kind) if kind.is_mutable() => CaptureMode::Mutable,
                    AccessKind::Assign | AccessKind::Initialise | AccessKind::Address { mutable: true } => {
                        CaptureMode::Mutable
                    }
                    _ => CaptureMode::Shared,
                };
                let found = self.nameable(context, Use { place, mode, span });
                uses.push(if is_precise { found } else { self.cut(found, |_, _| true) });
            });
        }
        uses.sort_by_key(|it| (it.span.expansion.map(|call| call.index()), it.span.range.start));
        uses
    }

    /// The part of the path that can be followed when the closure is made.
    fn nameable(&self, context: &Context<'_>, mut found: Use) -> Use {
        let is_raw = |ty: Ty| matches!(ty.head(), Head::Pointer { .. });
        if found.mode != CaptureMode::Value
            && self.places.steps_back(found.place).any(|(base, _)| is_raw(self.places.ty(base)))
        {
            found.mode = CaptureMode::Shared;
        }
        let is_packed =
            |ty: Ty| matches!(ty.head(), Head::Adt(def) if def_info(context.db, def).flags.contains(DefFlags::PACKED));
        let mut found = self.cut(found, |ty, projection| match projection {
            Projection::Deref => is_raw(ty),
            Projection::Field { .. } => context.is_union(ty) || found.mode != CaptureMode::Value && is_packed(ty),
            _ => true,
        });
        // Behind a shared reference, a field is no easier to share than the whole.
        let mut steps = std::iter::once(found.place).chain(self.places.steps_back(found.place).map(|(base, _)| base));
        if let Some(referent) = steps.find(|&place| matches!(self.places.step(place), Some((_, Projection::Deref))))
            && self
                .places
                .step(referent)
                .is_some_and(|(pointer, _)| self.places.ty(pointer).head() == Head::Reference { mutable: false })
        {
            found.place = referent;
        }
        found
    }

    /// What is taken by value cannot be behind a pointer, or inside a value with a destructor.
    fn as_held(&self, context: &Context<'_>, found: Use, form: Form) -> Use {
        if !form.is_move && found.mode != CaptureMode::Value {
            return found;
        }
        let found = self.cut(found, |_, projection| projection == Projection::Deref);
        let is_copy = context.is_copy(self.places.ty(found.place), found.span);
        Use { mode: CaptureMode::Value, ..self.cut(found, |ty, _| !is_copy && context.destructor(ty).is_some()) }
    }

    /// Ends the path before the first step of which `ends` holds. It is given the type that the step starts from.
    fn cut(&self, found: Use, ends: impl Fn(Ty, Projection) -> bool) -> Use {
        let steps = self.places.steps(found.place);
        match steps.iter().find(|&&(base, projection)| ends(self.places.ty(base), projection)) {
            Some(&(base, _)) => self.widened(found, base),
            None => found,
        }
    }

    /// The same use as one of `prefix`.
    fn widened(&self, found: Use, prefix: PlaceId) -> Use {
        let mut dropped =
            self.places.steps_back(found.place).take_while(|&(base, _)| self.places.is_prefix(prefix, base));
        let is_indirect = found.place != prefix
            && dropped.any(|(base, _)| self.places.ty(base).head() == Head::Reference { mutable: true });
        let mode = if found.mode == CaptureMode::Mutable && is_indirect { CaptureMode::Unique } else { found.mode };
        Use { place: prefix, mode, ..found }
    }

    /// One for each place that lies in no other.
    fn merged(&self, uses: Vec<Use>) -> Vec<Use> {
        let used: rustc_hash::FxHashSet<PlaceId> = uses.iter().map(|it| it.place).collect();
        let (mut merged, mut positions): (Vec<Use>, _) = (Vec::new(), rustc_hash::FxHashMap::default());
        for found in uses {
            let prefixes = self.places.steps_back(found.place).map(|(base, _)| base);
            let found = self.widened(found, prefixes.filter(|it| used.contains(it)).last().unwrap_or(found.place));
            let position = *positions.entry(found.place).or_insert(merged.len());
            match merged.get_mut(position) {
                Some(earlier) if earlier.mode < found.mode => *earlier = found,
                Some(_) => {}
                None => merged.push(found),
            }
        }
        merged
    }

    fn add_capture(&mut self, found: Use, index: usize, kind: ClosureKind) -> Capture {
        let mut is_mutable = self.locals[self.places.local(found.place).index()].is_mutable;
        for (base, _) in self.places.steps(found.place) {
            match self.places.ty(base).head() {
                Head::Reference { mutable: true } => is_mutable = true,
                Head::Reference { mutable: false } => {
                    is_mutable = false;
                    break;
                }
                _ => {}
            }
        }
        let (outer, mode, span) = (found.place, found.mode, found.span);
        let mut capture = Capture { outer, inner: outer, local: LocalId::RETURN, mode, is_mutable, span };
        let held = capture.held_type(&self.places);
        let ty = if kind == ClosureKind::FnOnce { held } else { held.reference(kind == ClosureKind::FnMut) };
        capture.inner = self.local(LocalKind::Capture(index), ty, span);
        capture.local = self.places.local(capture.inner);
        for _ in 0..usize::from(kind != ClosureKind::FnOnce) + usize::from(mode != CaptureMode::Value) {
            capture.inner = self.places.deref(capture.inner);
        }
        capture
    }

    /// Has every statement reach the places from outside through the captures.
    fn redirect(&mut self, captures: &[Capture]) {
        let mut new: Vec<Option<PlaceId>> = Vec::with_capacity(self.places.count());
        let by_place: rustc_hash::FxHashMap<PlaceId, PlaceId> =
            captures.iter().map(|it| (it.outer, it.inner)).collect();
        for place in (0..self.places.count()).map(PlaceId::new) {
            new.push(match (by_place.get(&place), self.places.step(place)) {
                _ if !self.is_outer(place) => Some(place),
                (Some(&inner), _) => Some(inner),
                (None, Some((base, step))) => {
                    new[base.index()].map(|base| self.places.project(base, step, self.places.ty(place)))
                }
                (None, None) => None,
            });
        }
        for statement in self.blocks.iter_mut().flat_map(|block| &mut block.statements) {
            statement.map_places(|place| new[place.index()]);
        }
    }
}
