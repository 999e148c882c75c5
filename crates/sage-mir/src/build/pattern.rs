//! Patterns: which parts of a place they read, and which they bind.

use sage_ir::code::{NodeSpan, PatId, PatKind, PathId};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Meaning, def_info, members};
use sage_types::{Head, Ty, Variance, fields};
use smallvec::SmallVec;

use super::Builder;
use super::scope::Target;
use crate::graph::*;

/// What a walk over a pattern does at each variable.
#[derive(Copy, Clone)]
pub(super) enum Binding {
    /// Gives it its value, out of the value at this span.
    Value(NodeSpan),
    /// Makes a reference that stands for it in a guard.
    Guard(NodeSpan),
    /// The same as `Value` after a guard, when those that are bound by reference have theirs.
    AfterGuard(NodeSpan),
    /// Gives it the type of its part of the place, which is written at this span.
    Type(NodeSpan),
}

pub(super) type Parts = SmallVec<[(PatId, PlaceId); 4]>;

impl Builder<'_, '_> {
    /// The type of the value that a pattern is matched against.
    pub(super) fn matched_type(&self, id: PatId) -> Ty {
        let ty = self.typed.pat(id);
        let own = if self.typed.reference_binding(id).is_some() { ty.first() } else { ty };
        self.typed.peeled_references(id).next().unwrap_or(own)
    }

    /// The variable that an identifier pattern binds: itself, or its twin in the first alternative.
    fn bound_variable(&self, id: PatId) -> Option<PatId> {
        if let Meaning::Local(variable) = self.context.resolved.bindings.get(&id)? { Some(*variable) } else { None }
    }

    /// The variable, if the pattern only binds one by value.
    pub(super) fn plain_variable(&self, id: PatId) -> Option<PatId> {
        match self.code[id].kind {
            PatKind::Paren(inner) | PatKind::Macro { output: Some(inner), .. } => self.plain_variable(inner),
            PatKind::Ident { by_reference: false, subpattern: None, .. } => self.bound_variable(id),
            _ => None,
        }
    }

    pub(super) fn variables_in(&self, id: PatId, found: &mut SmallVec<[PatId; 4]>) {
        if self.bound_variable(id) == Some(id) {
            found.push(id);
        }
        self.code[id].kind.for_each_child(|inner| self.variables_in(inner, found));
    }

    /// Makes the locals of a pattern. It is for the caller to schedule them.
    pub(super) fn declare(&mut self, id: PatId) -> SmallVec<[PlaceId; 4]> {
        let mut variables = SmallVec::new();
        self.variables_in(id, &mut variables);
        variables.into_iter().map(|variable| self.variable(variable)).collect()
    }

    /// The variables go to the innermost scope.
    pub(super) fn bind_irrefutable(&mut self, id: PatId, place: PlaceId, span: NodeSpan) {
        let variables = self.declare(id);
        self.test_and_bind(id, place, span, None);
        variables.into_iter().for_each(|variable| self.schedule(variable, self.innermost()));
    }

    /// `span` is that of the value. Jumps to `failed`, if there is one, where the pattern does not match.
    pub(super) fn test_and_bind(&mut self, id: PatId, place: PlaceId, span: NodeSpan, failed: Option<Target>) {
        self.test(id, place, span);
        match failed {
            Some(failed) if self.is_executable => self.require(id, place, failed),
            Some(failed) => self.jump_or_advance(failed),
            None => {}
        }
        self.bind(id, place, Binding::Value(span));
    }

    /// Gives each variable of a `let` its part of the written type.
    pub(super) fn ascribe_pattern(&mut self, id: PatId, written: Ty, span: NodeSpan) {
        let whole = match self.plain_variable(id) {
            Some(variable) => self.variable(variable),
            None => self.local(LocalKind::Operand, self.matched_type(id), span),
        };
        self.ascribe(whole, Variance::Invariant, Ascription::Written(written), span);
        if self.plain_variable(id).is_none() {
            self.bind(id, whole, Binding::Type(span));
        }
    }

    /// Reads what decides whether the pattern matches, and gives those places.
    pub(super) fn test(&mut self, id: PatId, place: PlaceId, span: NodeSpan) -> Vec<PlaceId> {
        let mut tested = Vec::new();
        self.test_parts(id, place, span, &mut tested);
        tested
    }

    fn test_parts(&mut self, id: PatId, place: PlaceId, span: NodeSpan, tested: &mut Vec<PlaceId>) {
        let (place, parts) = self.parts(id, place);
        let named = match self.code[id].kind {
            PatKind::Path(path) | PatKind::TupleStruct { path, .. } | PatKind::Record { path, .. } => {
                self.ascribe_path(path, place);
                self.typed.path(path)
            }
            _ => self.context.resolved.bindings.get(&id).and_then(|meaning| meaning.def()),
        };
        let inspection = match (&self.code[id].kind, named.map(|def| def_info(self.context.db, def))) {
            (_, Some(info)) if matches!(info.kind, DefKind::Variant(_)) => {
                info.parent.filter(|&owner| self.has_discriminant(owner)).map(|_| Inspection::Discriminant)
            }
            (PatKind::Slice(elements), _) if self.ty(place).head() == Head::Slice => {
                let is_any = elements.len() == 1 && self.code.rest_position(elements).is_some();
                (!is_any).then_some(Inspection::Length)
            }
            (PatKind::Value(_) | PatKind::Range { .. }, _) => Some(Inspection::Discriminant),
            (_, Some(info)) if info.kind == DefKind::Const => Some(Inspection::Discriminant),
            _ => None,
        };
        if let Some(inspection) = inspection {
            self.push(StatementKind::Inspect(place, inspection), span, Origin::Other);
            tested.push(place);
        }
        parts.into_iter().for_each(|(inner, part)| self.test_parts(inner, part, span, tested));
    }

    fn has_discriminant(&self, def: DefId) -> bool {
        let db = self.context.db;
        members(db, def).list.len() > 1 || def_info(db, def).flags.contains(DefFlags::NON_EXHAUSTIVE)
    }

    fn ascribe_path(&mut self, path: PathId, place: PlaceId) {
        let def = self.typed.path(path).filter(|&def| def_info(self.context.db, def).kind != DefKind::Const);
        if let Some(annotation) = def.and_then(|def| self.annotations.as_mut().and_then(|it| it.path(path, def))) {
            self.ascribe(place, Variance::Covariant, Ascription::Path(annotation), self.code[path].span);
        }
    }

    pub(super) fn bind(&mut self, id: PatId, place: PlaceId, binding: Binding) {
        let (place, parts) = self.parts(id, place);
        if matches!(self.code[id].kind, PatKind::Or(_)) && self.binds_any(id) {
            if self.is_executable {
                return self.first_alternative(parts, Some(binding), None);
            }
            let (start, end) = (BlockId::new(self.draft.current), self.block());
            for (alternative, part) in parts {
                self.resume(start);
                self.advance();
                self.bind(alternative, part, binding);
                self.goto(end);
            }
            return self.resume(end);
        }
        parts.into_iter().for_each(|(inner, part)| self.bind(inner, part, binding));
        if let Some(variable) = self.bound_variable(id) {
            self.bind_variable(id, variable, place, binding);
        }
    }

    pub(super) fn binds_any(&self, id: PatId) -> bool {
        let mut found = self.bound_variable(id).is_some();
        self.code[id].kind.for_each_child(|inner| found = found || self.binds_any(inner));
        found
    }

    fn bind_variable(&mut self, id: PatId, variable: PatId, place: PlaceId, binding: Binding) {
        let (span, own) = (self.code[id].span, self.variable(variable));
        let borrow = self
            .typed
            .reference_binding(id)
            .map(|mutable| if mutable { BorrowKind::Mutable } else { BorrowKind::Shared });
        match (binding, borrow) {
            (Binding::Type(written), _) => {
                let typed = if borrow.is_some() { self.draft.places.deref(own) } else { own };
                self.ascribe(typed, Variance::Invariant, Ascription::Place(place), written);
            }
            (Binding::Value(whole) | Binding::AfterGuard(whole), None) => {
                self.assign(own, Rvalue::Use(self.consume(place, span)), span, Origin::Binding(whole));
            }
            (Binding::Value(whole), Some(kind)) => {
                self.assign(own, Rvalue::Borrow(kind, place), span, Origin::Binding(whole))
            }
            (Binding::AfterGuard(_), Some(_)) => {}
            (Binding::Guard(whole), _) => {
                if let Some(kind) = borrow {
                    let kind = if kind.is_mutable() { BorrowKind::TwoPhase } else { kind };
                    self.assign(own, Rvalue::Borrow(kind, place), span, Origin::Binding(whole));
                }
                let value = Rvalue::Borrow(BorrowKind::Shared, if borrow.is_some() { own } else { place });
                let reference = self.guard_reference(variable);
                self.assign(reference, value, span, Origin::Binding(whole));
            }
        }
    }

    /// The place that a pattern matches once references are peeled, and the place of each pattern directly in it.
    pub(super) fn parts(&mut self, id: PatId, mut place: PlaceId) -> (PlaceId, Parts) {
        for _ in self.typed.peeled_references(id) {
            place = self.draft.places.deref(place);
        }
        let (code, mut parts) = (self.code, Parts::new());
        let (elements, owner) = match &code[id].kind {
            PatKind::Reference { inner, .. } | PatKind::Box(inner) => {
                return (place, [(*inner, self.draft.places.deref(place))][..].into());
            }
            PatKind::Record { path, fields: written, .. } if let Some(owner) = self.typed.path(*path) => {
                for field in written {
                    let index = fields(self.context.db, owner).position(field.name.symbol).unwrap_or_default();
                    parts.push((field.pattern, self.field(place, Some(owner), index)));
                }
                return (place, parts);
            }
            PatKind::TupleStruct { path, fields } => (fields, self.typed.path(*path)),
            PatKind::Tuple(elements) | PatKind::Slice(elements) => (elements, None),
            other => {
                other.for_each_child(|inner| parts.push((inner, place)));
                return (place, parts);
            }
        };
        let rest = code.rest_position(elements);
        for (position, &element) in elements.iter().enumerate() {
            if Some(position) != rest
                || code[element].kind != PatKind::Rest && matches!(code[id].kind, PatKind::Slice(_))
            {
                parts.push((element, self.positional_part(place, owner, position, elements.len(), rest)));
            }
        }
        (place, parts)
    }

    /// The part of a tuple, tuple struct, array or slice at `position` of the `count` that are written, of which the one
    /// at `rest` is a `..`.
    pub(super) fn positional_part(
        &mut self,
        place: PlaceId,
        owner: Option<DefId>,
        position: usize,
        count: usize,
        rest: Option<usize>,
    ) -> PlaceId {
        let ty = self.ty(place);
        let length = match (owner, ty.head(), ty.argument(1).head()) {
            (Some(owner), ..) => Some(fields(self.context.db, owner).list.len()),
            (_, Head::Tuple, _) => Some(ty.arguments().len()),
            (_, Head::Array, Head::Integer(length)) => Some(length as usize),
            _ => None,
        };
        let from_end = rest.is_some_and(|rest| position > rest);
        let index =
            if from_end { length.map(|length| (length + position).saturating_sub(count)) } else { Some(position) };
        if !matches!(ty.head(), Head::Array | Head::Slice) {
            return self.field(place, owner, index.unwrap_or_default());
        }
        let least_length = (count - usize::from(rest.is_some())) as u32;
        if rest == Some(position) {
            let (before, after, length) = (position as u32, (count - position - 1) as u32, length.map(|it| it as u32));
            let remaining =
                length.map(|length| Ty::new(Head::Integer(length.saturating_sub(least_length).into()), &[]));
            let ty = remaining.map_or(ty, |remaining| Ty::new(Head::Array, &[ty.first(), remaining]));
            return self.draft.places.project(place, Projection::Subslice { before, after, length }, ty);
        }
        let (offset, least_length) =
            (index.unwrap_or(count - position) as u32, length.map_or(least_length, |it| it as u32));
        self.draft.places.project(
            place,
            Projection::Element { offset, from_end: index.is_none(), least_length },
            ty.first(),
        )
    }
}
