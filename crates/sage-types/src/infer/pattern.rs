//! Patterns, with default binding modes.

use sage_ir::code::{ExprId, FieldPat, FieldStyle, NodeSpan, PatId, PatKind, PathId};
use sage_ir::diagnostic::{Diagnostic, FormError, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning, Primitive};
use smallvec::SmallVec;

use super::{Expected, Inferer};
use crate::item::{fields, generics};
use crate::ty::{Arguments, Head, Ty};
use crate::words::noun_of;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
enum BindingMode {
    Value,
    Reference { mutable: bool },
}

/// The type of the value that a pattern is matched against, and how an identifier binds there by default.
#[derive(Copy, Clone)]
struct Place {
    ty: Ty,
    mode: BindingMode,
    /// Whether the pattern must match, as in a `let` without `else`.
    is_irrefutable: bool,
}

impl Place {
    fn part(self, ty: Ty) -> Place {
        Place { ty, ..self }
    }
}

impl Inferer<'_> {
    pub(super) fn pattern(&mut self, id: PatId, ty: Ty) {
        self.subpattern(id, Place { ty, mode: BindingMode::Value, is_irrefutable: false });
    }

    pub(super) fn irrefutable_pattern(&mut self, id: PatId, ty: Ty) {
        self.subpattern(id, Place { ty, mode: BindingMode::Value, is_irrefutable: true });
    }

    /// Of a function or a closure. A type without a size is an error of the whole, and not of each variable.
    pub(super) fn parameter(&mut self, id: PatId, ty: Ty) {
        let count = self.deferred.sized.len();
        self.pattern(id, ty);
        if self.may_be_unsized(ty) {
            self.deferred.sized.truncate(count);
        }
    }

    fn subpattern(&mut self, id: PatId, place: Place) {
        let code = self.code;
        self.body.pats[id.index()] = Some(place.ty);
        match &code[id].kind {
            PatKind::Wildcard | PatKind::Rest => {}
            PatKind::Error | PatKind::Macro { output: None, .. } => self.poison(place.ty),
            PatKind::Paren(inner) | PatKind::Macro { output: Some(inner), .. } => self.subpattern(*inner, place),
            PatKind::Or(alternatives) => alternatives.iter().for_each(|&inner| self.subpattern(inner, place)),
            PatKind::Ident { by_reference, mutable, subpattern, .. } => {
                self.identifier(id, *by_reference, *mutable, place);
                subpattern.iter().for_each(|&inner| self.subpattern(inner, place));
            }
            PatKind::Path(path) => {
                let (ty, def) = self.value_path(*path, None);
                self.check_unit_path(*path, def);
                self.constant_pattern(id, ty, def, place);
            }
            PatKind::Value(value) => self.literal_pattern(id, *value, place),
            PatKind::Range { start, end, .. } => self.range_pattern(id, [*start, *end], place),
            PatKind::Reference { inner, mutable, .. } => self.reference_pattern(id, *inner, *mutable, place),
            PatKind::Box(inner) => {
                let place = self.peel(id, place, 0);
                self.subpattern(*inner, place.part(place.ty.first()));
            }
            PatKind::Tuple(elements) => self.tuple_pattern(id, elements, place),
            PatKind::Slice(elements) => self.slice_pattern(id, elements, place),
            PatKind::TupleStruct { path, fields } => self.tuple_struct_pattern(id, *path, fields, place),
            PatKind::Record { path, fields, has_rest } => self.record_pattern(id, *path, fields, *has_rest, place),
        }
    }

    /// Looks through references until no more than `kept` are left.
    fn peel(&mut self, id: PatId, place: Place, kept: usize) -> Place {
        let mut place = place.part(self.settled(place.ty));
        for _ in kept..reference_depth(place.ty) {
            self.body.peeled.push((id, place.ty));
            let is_shared = place.mode == BindingMode::Reference { mutable: false };
            let mutable = !is_shared && place.ty.head() == Head::Reference { mutable: true };
            place = Place { ty: place.ty.first(), mode: BindingMode::Reference { mutable }, ..place };
        }
        self.body.pats[id.index()] = Some(place.ty);
        place
    }

    fn range_pattern(&mut self, id: PatId, bounds: [Option<ExprId>; 2], place: Place) {
        let place = self.peel(id, place, 0);
        let bounds = bounds.map(|it| it.map(|bound| (self.code[bound].span, self.expr(bound, Expected::Nothing))));
        let is_ordered = |ty: Ty| ty.is_number() || ty.is_open() || ty.head() == Head::Primitive(Primitive::Char);
        if let Some((span, ty)) = bounds.into_iter().flatten().find(|(_, ty)| !is_ordered(*ty) && !ty.is_unknown()) {
            self.report_about(&[ty], Diagnostic::new(FormError::RangeOfNonNumbers { ty: self.show(ty) }, span));
            return;
        }
        bounds.into_iter().flatten().for_each(|(span, ty)| self.demand(span, place.ty, ty));
    }

    fn reference_pattern(&mut self, id: PatId, inner: PatId, mutable: bool, place: Place) {
        let (mut referent, ty, span) = (self.fresh(), self.settled(place.ty), self.code[id].span);
        self.demand(span, ty, referent.reference(mutable));
        let is_moved = matches!(self.code[inner].kind, PatKind::Ident { by_reference: false, .. });
        if is_moved && self.shallow(referent).head() == Head::Dyn {
            self.report(Diagnostic::new(FormError::DereferencedDyn { ty: self.show(ty) }, span));
            referent = Ty::UNKNOWN;
        }
        self.subpattern(inner, Place { ty: referent, mode: BindingMode::Value, ..place });
    }

    /// Name resolution cannot tell what a path that goes through a type names.
    fn check_unit_path(&mut self, path: PathId, def: Option<DefId>) {
        let (Some(def), span) = (def, self.code[path].span) else { return };
        let info = self.solver.items.info(def);
        let has_parts =
            matches!(info.kind, DefKind::Function | DefKind::Variant(FieldStyle::Tuple | FieldStyle::Record));
        if has_parts && !self.is_reported_by_name(span) {
            self.report(Diagnostic::new(FormError::NotAUnit { noun: noun_of(self.db, def), name: info.name }, span));
        }
    }

    fn identifier(&mut self, id: PatId, by_reference: bool, mutable: bool, place: Place) {
        let first = match self.resolved.bindings.get(&id) {
            Some(&Meaning::Def(def)) => {
                let arguments: Arguments = (0..generics(self.db, def).count()).map(|_| self.fresh()).collect();
                let ty = self.item_type(def, &arguments);
                return self.constant_pattern(id, ty, Some(def), place);
            }
            Some(&Meaning::Local(first)) => first,
            _ => id,
        };
        let mode = match (by_reference, mutable) {
            (true, mutable) => BindingMode::Reference { mutable },
            (false, true) => BindingMode::Value,
            (false, false) => place.mode,
        };
        let mut ty = place.ty;
        if let BindingMode::Reference { mutable } = mode {
            self.body.reference_bindings.push((id, mutable));
            ty = if self.shallow(ty).is_unknown() && !by_reference { ty } else { ty.reference(mutable) };
        }
        self.body.pats[id.index()] = Some(ty);
        if first == id {
            self.require_sized(ty, self.code[id].span);
        } else {
            self.demand(self.code[id].span, self.body.pat(first), ty);
        }
    }

    /// A const, a unit struct or a unit variant.
    fn constant_pattern(&mut self, id: PatId, ty: Ty, def: Option<DefId>, place: Place) {
        let is_function = matches!(ty.head(), Head::Function(_));
        let ty = if def.is_none() || is_function { Ty::UNKNOWN } else { self.settled(ty) };
        let is_const = def.is_some_and(|def| self.solver.items.info(def).kind == DefKind::Const);
        let place = self.peel(id, place, if is_const { usize::MAX } else { 0 });
        self.demand(self.code[id].span, place.ty, ty);
    }

    fn literal_pattern(&mut self, id: PatId, value: ExprId, place: Place) {
        let mut ty = self.expr(value, Expected::Nothing);
        let place = self.peel(id, place, if ty.is_reference() { usize::MAX } else { 0 });
        // A byte string also matches a slice.
        if ty.is_reference() && ty.first().head() == Head::Array && place.ty.first().head() == Head::Slice {
            ty = Ty::new(Head::Slice, &[ty.first().first()]).reference(false);
        }
        self.demand(self.code[id].span, place.ty, ty);
    }

    fn tuple_pattern(&mut self, id: PatId, elements: &[PatId], place: Place) {
        let mut place = self.peel(id, place, 0);
        let has_rest = self.code.rest_position(elements).is_some();
        if has_rest {
            place.ty = self.known(place.ty, self.code[id].span);
        }
        let written = elements.len() - usize::from(has_rest);
        let count = place.ty.arguments().len();
        if place.ty.head() == Head::Tuple && (count == written || has_rest && count > written) {
            return self.elements(elements, place.ty.arguments(), place);
        }
        let types: Arguments = (0..written).map(|_| self.fresh()).collect();
        self.demand(self.code[id].span, place.ty, Ty::tuple(&types));
        self.elements(elements, &types, place);
    }

    fn tuple_struct_pattern(&mut self, id: PatId, path: PathId, elements: &[PatId], place: Place) {
        let (constructor, def) = self.value_path(path, None);
        let place = self.peel(id, place, 0);
        let is_tuple = |def: &DefId| {
            let kind = self.solver.items.info(*def).kind;
            matches!(kind, DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(FieldStyle::Tuple))
        };
        let tuple = def.filter(is_tuple);
        if let (Some(def), None) = (def, tuple)
            && !self.is_reported_by_name(self.code[path].span)
        {
            let error =
                FormError::NotATuplePattern { noun: noun_of(self.db, def), name: self.solver.items.info(def).name };
            self.report(Diagnostic::new(error, self.code[id].span));
        }
        let tuple = tuple.filter(|&def| fields(self.db, def).is_certain);
        let Some(mut types) = tuple.and_then(|_| self.solver.callable_parts(constructor)) else {
            self.poison(place.ty);
            return self.elements(elements, &[], place);
        };
        self.demand(self.code[id].span, place.ty, types.pop().unwrap_or_default());
        let has_rest = self.code.rest_position(elements).is_some();
        let written = elements.len() - usize::from(has_rest);
        let span = elements.first().map_or(self.code[id].span, |&first| self.code[first].span);
        if !self.check_field_count(span, types.len(), written, has_rest) {
            types.clear();
        }
        // An unknown type may be a reference, which would change what each part binds.
        if place.ty.is_unknown() {
            types.clear();
        }
        self.elements(elements, &types, place);
    }

    fn record_pattern(&mut self, id: PatId, path: PathId, written: &[FieldPat], has_rest: bool, place: Place) {
        let found = self.record_path(path, None);
        let place = self.peel(id, place, 0);
        self.demand(self.code[id].span, place.ty, found.map_or(Ty::UNKNOWN, |(ty, _)| ty));
        for field in written {
            let ty = found.and_then(|(ty, owner)| self.named_field(ty, owner, field.name));
            self.subpattern(field.pattern, place.part(ty.filter(|_| !place.ty.is_unknown()).unwrap_or_default()));
        }
        if let Some((_, owner)) = found {
            let written: SmallVec<[_; 8]> = written.iter().map(|field| (field.name, field.span)).collect();
            self.check_pattern_fields(self.code[id].span, owner, &written, has_rest);
        }
    }

    fn slice_pattern(&mut self, id: PatId, elements: &[PatId], place: Place) {
        let (mut place, span) = (self.peel(id, place, 0), self.code[id].span);
        let rest = self.code.rest_position(elements);
        let written = (elements.len() - usize::from(rest.is_some())) as i128;
        // Only an array can match in a `let`, but elsewhere it may be a slice.
        if place.ty.is_open() && rest.is_none() && place.is_irrefutable {
            let array = Ty::new(Head::Array, &[self.fresh(), Ty::new(Head::Integer(written), &[])]);
            self.unify(place.ty, array);
        }
        place.ty = self.known(place.ty, span);
        let (mut element, length) = (place.ty.first(), place.ty.argument(1));
        let rest_type = match (place.ty.head(), length.head()) {
            (Head::Slice, _) => place.ty,
            (Head::Array, Head::Integer(length)) => {
                self.check_array_length(span, length, written as usize, rest.is_some());
                Ty::new(Head::Array, &[element, Ty::new(Head::Integer((length - written).max(0)), &[])])
            }
            (Head::Array, Head::Parameter { .. }) => {
                match rest {
                    Some(_) => _ = self.report(Diagnostic::new(FormError::RestOfGenericArray, span)),
                    None => self.report_mismatch(
                        span,
                        place.ty,
                        Ty::new(Head::Array, &[element, Ty::new(Head::Integer(written), &[])]),
                    ),
                }
                Ty::UNKNOWN
            }
            (Head::Array, _) => {
                if rest.is_some() || !self.unify(length, Ty::new(Head::Integer(written), &[])) {
                    self.skip(sage_ir::diagnostic::Reason::UnevaluatedConstant, span);
                }
                Ty::new(Head::Array, &[element, Ty::UNKNOWN])
            }
            _ => {
                let error = TypeError::ExpectedSlice { found: self.show(place.ty) };
                self.report_about(&[place.ty], Diagnostic::new(error, span));
                element = Ty::UNKNOWN;
                Ty::UNKNOWN
            }
        };
        for (position, &inner) in elements.iter().enumerate() {
            self.subpattern(inner, place.part(if Some(position) == rest { rest_type } else { element }));
        }
    }

    /// Tells whether it is right.
    pub(super) fn check_field_count(&mut self, span: NodeSpan, expected: usize, found: usize, has_rest: bool) -> bool {
        let is_right = found == expected || has_rest && found < expected;
        if !is_right {
            self.report(Diagnostic::new(TypeError::PatternFieldCount { expected, found }, span));
        }
        is_right
    }

    pub(super) fn check_array_length(&mut self, span: NodeSpan, expected: i128, found: usize, has_rest: bool) {
        if expected < found as i128 || (expected > found as i128 && !has_rest) {
            self.report(Diagnostic::new(TypeError::PatternLength { expected, found, has_rest }, span));
        }
    }

    fn elements(&mut self, elements: &[PatId], types: &[Ty], place: Place) {
        for (element, ty) in around_rest(elements, self.code.rest_position(elements), types) {
            self.subpattern(element, place.part(ty));
        }
    }
}

/// Each element but the `..`, with its type. Those after the `..` take the last types.
pub(super) fn around_rest<T: Copy>(elements: &[T], rest: Option<usize>, types: &[Ty]) -> impl Iterator<Item = (T, Ty)> {
    let rest = rest.unwrap_or(elements.len());
    elements.iter().enumerate().filter(move |(position, _)| *position != rest).map(move |(position, &element)| {
        let index = if position < rest { Some(position) } else { (types.len() + position).checked_sub(elements.len()) };
        (element, index.and_then(|index| types.get(index)).copied().unwrap_or_default())
    })
}

fn reference_depth(ty: Ty) -> usize {
    std::iter::successors(Some(ty), |ty| Some(ty.first())).take_while(|ty| ty.is_reference()).count()
}
