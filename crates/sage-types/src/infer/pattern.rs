//! Patterns, with default binding modes.

use rustc_hash::FxHashSet;
use sage_ir::code::{ExprId, FieldPat, FieldStyle, Name, NodeSpan, PatId, PatKind, PathId};
use sage_ir::diagnostic::{Diagnostic, Edit, FixKind, RecordForm, TypeError};
use sage_ir::id::DefId;
use sage_resolve::{DefKind, Meaning};

use super::{Expected, Inferer};
use crate::item::{fields, generics};
use crate::ty::{Arguments, Head, Ty};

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
                self.constant_pattern(id, ty, def, place);
            }
            PatKind::Value(value) => self.literal_pattern(id, *value, place),
            PatKind::Range { start, end, .. } => {
                let place = self.peel(id, place, 0);
                for &bound in start.iter().chain(end) {
                    let ty = self.expr(bound, Expected::Nothing);
                    self.demand(code[bound].span, place.ty, ty);
                }
            }
            PatKind::Reference { inner, mutable } => {
                let referent = self.fresh();
                let ty = self.settled(place.ty);
                self.demand(code[id].span, ty, referent.reference(*mutable));
                self.pattern(*inner, referent);
            }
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
        if first != id {
            self.demand(self.code[id].span, self.body.pat(first), ty);
        }
    }

    /// A const, a unit struct or a unit variant.
    fn constant_pattern(&mut self, id: PatId, ty: Ty, def: Option<DefId>, place: Place) {
        let is_function = matches!(ty.head(), Head::Function(_));
        let ty = if def.is_none() || is_function { Ty::UNKNOWN } else { self.settled(ty) };
        let place = self.peel(id, place, reference_depth(ty));
        self.demand(self.code[id].span, place.ty, ty);
    }

    fn literal_pattern(&mut self, id: PatId, value: ExprId, place: Place) {
        let mut ty = self.expr(value, Expected::Nothing);
        let place = self.peel(id, place, reference_depth(ty));
        // A byte string also matches a slice.
        if ty.is_reference() && ty.first().head() == Head::Array && place.ty.first().head() == Head::Slice {
            ty = Ty::new(Head::Slice, &[ty.first().first()]).reference(false);
        }
        self.demand(self.code[id].span, place.ty, ty);
    }

    fn tuple_pattern(&mut self, id: PatId, elements: &[PatId], place: Place) {
        let place = self.peel(id, place, 0);
        let has_rest = self.code.rest_position(elements).is_some();
        let written = elements.len() - usize::from(has_rest);
        let count = place.ty.arguments().len();
        if place.ty.head() == Head::Tuple && (count == written || has_rest && count > written) {
            return self.elements(elements, place.ty.arguments(), place);
        }
        let types: Arguments = (0..written).map(|_| self.fresh()).collect();
        self.demand(
            self.code[id].span,
            place.ty,
            if has_rest && place.ty.is_open() { Ty::UNKNOWN } else { Ty::tuple(&types) },
        );
        self.elements(elements, &types, place);
    }

    fn tuple_struct_pattern(&mut self, id: PatId, path: PathId, elements: &[PatId], place: Place) {
        let (constructor, def) = self.value_path(path, None);
        let place = self.peel(id, place, 0);
        let is_tuple = |def: &DefId| {
            let kind = self.solver.items.info(*def).kind;
            matches!(kind, DefKind::Struct(FieldStyle::Tuple) | DefKind::Variant(FieldStyle::Tuple))
                && fields(self.db, *def).is_certain
        };
        let Some(mut types) = def.filter(is_tuple).and_then(|_| self.solver.callable_parts(constructor)) else {
            self.poison(place.ty);
            return self.elements(elements, &[], place);
        };
        self.demand(self.code[id].span, place.ty, types.pop().unwrap_or_default());
        let has_rest = self.code.rest_position(elements).is_some();
        let written = elements.len() - usize::from(has_rest);
        if written > types.len() || (written < types.len() && !has_rest) {
            let error = TypeError::PatternFieldCount { expected: types.len(), found: written };
            let span = elements.first().map_or(self.code[id].span, |&first| self.code[first].span);
            self.report(Diagnostic::new(error, span));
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
        let mut has_wrong_field = false;
        for field in written {
            let ty = found.and_then(|(ty, owner)| self.named_field(ty, owner, field.name));
            if let (None, Some((_, owner))) = (ty, found) {
                match self.solver.items.info(owner).kind {
                    DefKind::Variant(FieldStyle::Tuple) => self.report_unknown_field(
                        RecordForm::PatternOfTupleVariant,
                        owner,
                        Name { span: self.code[id].span, ..field.name },
                    ),
                    _ => self.report_unknown_field(RecordForm::Pattern, owner, field.name),
                }
                has_wrong_field = true;
            }
            self.subpattern(field.pattern, place.part(ty.filter(|_| !place.ty.is_unknown()).unwrap_or_default()));
        }
        if let Some((_, owner)) = found.filter(|_| !has_rest && !has_wrong_field) {
            self.report_unmentioned(self.code[id].span, owner, written);
        }
    }

    fn report_unmentioned(&mut self, span: NodeSpan, owner: DefId, written: &[FieldPat]) {
        let mentioned: FxHashSet<_> = written.iter().map(|field| field.name.symbol).collect();
        let missing = self.unmentioned(owner, |name| mentioned.contains(&name));
        if missing.is_empty() {
            return;
        }
        let mut diagnostic = Diagnostic::new(TypeError::UnmentionedFields { names: missing.clone() }, span);
        if let Some(last) = written.last() {
            let text: String = missing.iter().map(|name| format!(", {name}: _")).collect();
            diagnostic =
                diagnostic.with_fix(FixKind::MentionFields { count: missing.len() }, Edit::after(last.span, text));
        }
        self.report(diagnostic);
    }

    fn slice_pattern(&mut self, id: PatId, elements: &[PatId], place: Place) {
        let (mut place, span) = (self.peel(id, place, 0), self.code[id].span);
        let rest = self.code.rest_position(elements);
        let written = (elements.len() - usize::from(rest.is_some())) as i128;
        if place.ty.is_open() && rest.is_none() {
            // Only an array can match in a `let`, but elsewhere it may be a slice.
            let array = Ty::new(Head::Array, &[self.fresh(), Ty::new(Head::Integer(written), &[])]);
            self.unify(place.ty, array);
            if !place.is_irrefutable {
                self.doubt();
            }
            place.ty = array;
        }
        let (mut element, length) = (place.ty.first(), place.ty.argument(1));
        let rest_type = match (place.ty.head(), length.head()) {
            (Head::Slice, _) => place.ty,
            (Head::Array, Head::Integer(length)) => {
                if length < written || (length > written && rest.is_none()) {
                    let error = TypeError::PatternLength {
                        expected: length,
                        found: written as usize,
                        has_rest: rest.is_some(),
                    };
                    self.report(Diagnostic::new(error, span));
                }
                Ty::new(Head::Array, &[element, Ty::new(Head::Integer((length - written).max(0)), &[])])
            }
            (Head::Array, _) => {
                if rest.is_some() || !self.unify(length, Ty::new(Head::Integer(written), &[])) {
                    self.skip(sage_ir::diagnostic::Reason::UnevaluatedConstant, span);
                }
                Ty::new(Head::Array, &[element, Ty::UNKNOWN])
            }
            _ => {
                let error = TypeError::ExpectedSlice { found: self.show(place.ty) };
                let ty = self.known(place.ty);
                self.report_about(&[ty], Diagnostic::new(error, span));
                element = Ty::UNKNOWN;
                Ty::UNKNOWN
            }
        };
        for (position, &inner) in elements.iter().enumerate() {
            self.subpattern(inner, place.part(if Some(position) == rest { rest_type } else { element }));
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
