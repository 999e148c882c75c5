//! Patterns as constructors applied to fields. None stands for a pattern that does not fit its type.

use ra_ap_rustc_pattern_analysis::constructor::{
    Constructor, IntRange, MaybeInfiniteInt, OpaqueId, RangeEnd, Slice, SliceKind,
};
use ra_ap_rustc_pattern_analysis::pat::DeconstructedPat;
use sage_ir::code::{ExprId, ExprKind, Literal, PatId, PatKind, PathId};
use sage_ir::id::DefId;
use sage_mir::{Structure, constant_in_pattern};
use sage_resolve::{DefKind, Meaning, Primitive, def_info, is_coordinate, members};
use sage_syntax::{LiteralKind, Symbol, split_suffix, string_bytes};
use sage_types::{Head, Target, Ty, fields};

use super::endless::{Endless, is_endless, string_of, string_of_constant};
use super::types::{Integers, Types, array_length};
use super::values::float_of;

type Pattern<'db> = DeconstructedPat<Types<'db>>;

impl<'db> Types<'db> {
    pub fn lower(&self, id: PatId, ty: Ty) -> Option<Pattern<'db>> {
        self.behind_references(id, ty, self.subject.typed.peeled_references(id).count())
    }

    fn behind_references(&self, id: PatId, ty: Ty, count: usize) -> Option<Pattern<'db>> {
        match (count, ty.head()) {
            (0, _) => self.direct(id, ty),
            (_, Head::Reference { .. }) => {
                let inner = self.behind_references(id, ty.first(), count - 1)?;
                Some(Pattern::new(Constructor::Ref, vec![inner.at_index(0)], 1, ty, id))
            }
            _ => None,
        }
    }

    fn direct(&self, id: PatId, ty: Ty) -> Option<Pattern<'db>> {
        let leaf = |constructor| Some(Pattern::new(constructor, Vec::new(), 0, ty, id));
        match &self.subject.code[id].kind {
            PatKind::Wildcard | PatKind::Rest => leaf(Constructor::Wildcard),
            PatKind::Macro { call, .. } if is_coordinate(self.subject.db, self.subject.resolved, *call) => {
                leaf(self.guess())
            }
            PatKind::Paren(inner)
            | PatKind::Macro { output: Some(inner), .. }
            | PatKind::Ident { subpattern: Some(inner), .. } => self.lower(*inner, ty),
            PatKind::Ident { .. } => match self.subject.resolved.bindings.get(&id) {
                Some(Meaning::Def(def)) => self.named_value(id, Some(*def), ty),
                _ => leaf(Constructor::Wildcard),
            },
            PatKind::Path(path) => self.named_value(id, self.named(*path), ty),
            PatKind::Value(value)
                if let ExprKind::Literal(Literal::Token(LiteralKind::ByteStr, text)) =
                    self.subject.code[*value].kind =>
            {
                self.byte_string(id, text, ty)
            }
            PatKind::Value(value) => leaf(self.literal(*value, ty)),
            PatKind::Range { start, end, inclusive } => leaf(self.range(*start, *end, *inclusive, ty)),
            PatKind::Reference { inner, .. } if matches!(ty.head(), Head::Reference { .. }) => {
                self.applied(id, Constructor::Ref, ty, [(0, *inner)])
            }
            PatKind::Tuple(elements) if ty.head() == Head::Tuple => {
                self.positional(id, Constructor::Struct, ty, elements)
            }
            PatKind::TupleStruct { path, fields } => {
                self.positional(id, self.constructor(self.named(*path), ty)?, ty, fields)
            }
            PatKind::Record { path, fields: written, .. } => {
                let constructor = self.constructor(self.named(*path), ty)?;
                let owner = self.owner(&constructor, ty)?;
                let (declared, columns) = (fields(self.subject.db, owner), self.columns(owner, ty));
                let mut parts = Vec::new();
                for field in written {
                    let position = declared.position(field.name.symbol)?;
                    // A field that is no column has a pattern that matches everything.
                    if let Ok(column) = columns.as_ref().map_or(Ok(position), |all| all.binary_search(&position)) {
                        parts.push((column, field.pattern));
                    }
                }
                self.applied(id, constructor, ty, parts)
            }
            PatKind::Slice(elements) => {
                let kind = match self.subject.code.rest_position(elements) {
                    Some(before) => SliceKind::VarLen(before, elements.len() - before - 1),
                    None => SliceKind::FixedLen(elements.len()),
                };
                let length = array_length(ty).ok().filter(|it| it.is_none_or(|length| kind.arity() <= length))?;
                self.positional(id, Constructor::Slice(Slice::new(length, kind)), ty, elements)
            }
            PatKind::Or(alternatives) => {
                let each =
                    alternatives.iter().enumerate().map(|(index, it)| Some(self.lower(*it, ty)?.at_index(index)));
                Some(Pattern::new(Constructor::Or, each.collect::<Option<_>>()?, alternatives.len(), ty, id))
            }
            _ => None,
        }
    }

    fn applied(
        &self,
        id: PatId,
        constructor: Constructor<Self>,
        ty: Ty,
        parts: impl IntoIterator<Item = (usize, PatId)>,
    ) -> Option<Pattern<'db>> {
        let types = self.parts(&constructor, ty);
        let parts = parts.into_iter().map(|(index, part)| Some(self.lower(part, *types.get(index)?)?.at_index(index)));
        Some(Pattern::new(constructor, parts.collect::<Option<_>>()?, types.len(), ty, id))
    }

    /// The elements after a `..` are the last fields.
    fn positional(
        &self,
        id: PatId,
        constructor: Constructor<Self>,
        ty: Ty,
        elements: &[PatId],
    ) -> Option<Pattern<'db>> {
        use ra_ap_rustc_pattern_analysis::PatCx;
        let rest = self.subject.code.rest_position(elements).unwrap_or(elements.len());
        let (before, after) = (&elements[..rest], elements.get(rest + 1..).unwrap_or_default());
        let last_start = self.ctor_arity(&constructor, &ty).checked_sub(after.len())?;
        let parts = (0..).zip(before.iter().copied()).chain((last_start..).zip(after.iter().copied()));
        self.applied(id, constructor, ty, parts)
    }

    pub fn named(&self, path: PathId) -> Option<DefId> {
        let (written, meanings) = (&self.subject.code[path].segments, &self.subject.resolved.path(path).segments);
        match self.subject.typed.target(written.last()?.name.span) {
            Some(Target::Item(instance)) => Some(instance.def),
            _ => meanings.last()?.def().filter(|_| meanings.len() == written.len()),
        }
    }

    /// A unit struct, a unit variant or a const.
    fn named_value(&self, id: PatId, named: Option<DefId>, ty: Ty) -> Option<Pattern<'db>> {
        let crate::Subject { db, def, resolved, typed, .. } = self.subject;
        let constructor = match constant_in_pattern(db, resolved, typed, id) {
            Some(constant) if self.is_plain_string(constant) => {
                // The value of another crate's constant would have to be read from its source.
                let text = if constant.def.krate == def.krate { *string_of_constant(db, constant.def) } else { None };
                self.endless(text.map_or(Endless::Constant(constant.def), Endless::Text))
            }
            Some(constant) if let Ok(value) = self.value(constant) => return self.structured(id, &value, ty),
            _ if named.is_some_and(|named| def_info(db, named).kind == DefKind::Const) => self.unknown_value(ty),
            _ => return self.applied(id, self.constructor(named, ty)?, ty, []),
        };
        Some(Pattern::new(constructor, Vec::new(), 0, ty, id))
    }

    fn structured(&self, id: PatId, value: &Structure, ty: Ty) -> Option<Pattern<'db>> {
        let (constructor, parts) = match (value, ty.head()) {
            (&Structure::Scalar(bits), _) => (self.scalar(bits, ty), &[][..]),
            (Structure::Text(text), _) => (self.endless(Endless::Text(Symbol::new(text))), &[][..]),
            // A string is one value, like its literal.
            (Structure::Reference(inner), _) if matches!(**inner, Structure::Text(_)) => {
                return self.structured(id, inner, ty);
            }
            (Structure::Reference(inner), _) => (Constructor::Ref, std::slice::from_ref(&**inner)),
            (Structure::Built { parts, .. }, Head::Array | Head::Slice) => {
                let length =
                    array_length(ty).ok().filter(|length| length.is_none_or(|length| length == parts.len()))?;
                (Constructor::Slice(Slice::new(length, SliceKind::FixedLen(parts.len()))), &parts[..])
            }
            (Structure::Built { variant, parts }, Head::Adt(def))
                if def_info(self.subject.db, def).kind == DefKind::Enum =>
            {
                (Constructor::Variant(*variant), &parts[..])
            }
            (Structure::Built { parts, .. }, _) => (Constructor::Struct, &parts[..]),
        };
        let types = Some(self.parts(&constructor, ty)).filter(|types| types.len() == parts.len())?;
        let each = parts.iter().zip(&types).enumerate();
        let parts = each.map(|(index, (part, ty))| Some(self.structured(id, part, *ty)?.at_index(index)));
        Some(Pattern::new(constructor, parts.collect::<Option<_>>()?, types.len(), ty, id))
    }

    fn scalar(&self, bits: u128, ty: Ty) -> Constructor<Self> {
        match self.integers(ty).map(|all| all.value(bits)) {
            Some(value) => Constructor::IntRange(IntRange::from_range(value, value, RangeEnd::Included)),
            None if ty == Ty::bool() => Constructor::Bool(bits != 0),
            None if ty.is_float() => self.endless(Endless::Float(float_of(bits, ty).to_bits())),
            None if matches!(ty.head(), Head::Pointer { .. }) => self.endless(Endless::Address(bits)),
            None => self.guess(),
        }
    }

    fn byte_string(&self, id: PatId, written: Symbol, ty: Ty) -> Option<Pattern<'db>> {
        let parts = string_bytes(written.as_str())?.into_iter().map(|byte| Structure::Scalar(byte.into())).collect();
        self.structured(id, &Structure::Reference(Box::new(Structure::Built { variant: 0, parts })), ty)
    }

    /// `named` is missing for `Self`.
    fn constructor(&self, named: Option<DefId>, ty: Ty) -> Option<Constructor<Self>> {
        let db = self.subject.db;

        let Head::Adt(adt) = ty.head() else { return None };
        match def_info(db, adt).kind {
            DefKind::Enum => {
                members(db, adt).list.iter().position(|it| Some(it.def) == named).map(Constructor::Variant)
            }
            DefKind::Struct(_) => Some(Constructor::Struct),
            DefKind::Union => Some(Constructor::UnionField),
            _ => None,
        }
    }

    fn literal(&self, value: ExprId, ty: Ty) -> Constructor<Self> {
        match self.subject.code[value].kind {
            ExprKind::Literal(Literal::Bool(value)) if ty.head() == Head::Primitive(Primitive::Bool) => {
                Constructor::Bool(value)
            }
            ExprKind::Literal(Literal::Token(LiteralKind::Str, text)) if let Some(text) = string_of(text) => {
                self.endless(Endless::Text(text))
            }
            ExprKind::Literal(Literal::Token(LiteralKind::Float, text))
                if let Ok(number) = split_suffix(text.as_str()).0.replace('_', "").parse::<f64>() =>
            {
                self.endless(Endless::Float(number.to_bits()))
            }
            _ => self.range(Some(value), Some(value), true, ty),
        }
    }

    fn range(&self, start: Option<ExprId>, end: Option<ExprId>, inclusive: bool, ty: Ty) -> Constructor<Self> {
        let Some(all) = self.integers(ty) else { return self.unknown_value(ty) };
        let [least, most] = [start, end].map(|bound| Some(all.value(self.bits(bound?)?)));
        let is_unknown = (start.is_some() && least.is_none()) || (end.is_some() && most.is_none());
        if is_unknown && !matches!(self.guess(), Constructor::Wildcard) {
            return self.guess();
        }
        let whole = all.range(ty);
        let end = most.map_or(Some(whole.hi), |most| if inclusive { most.plus_one() } else { Some(most) });
        let range = IntRange { lo: least.unwrap_or(whole.lo), hi: end.unwrap_or(MaybeInfiniteInt::PosInfinity) };
        if range.lo < range.hi { Constructor::IntRange(range) } else { self.guess() }
    }

    /// Where inference could not see everything, an integer's type may be the fallback and not the real one.
    fn integers(&self, ty: Ty) -> Option<Integers> {
        Integers::of(ty).filter(|_| self.subject.typed.unchecked.is_empty())
    }

    /// No list of strings or floats is complete, so it does not matter which of them a pattern matches.
    fn unknown_value(&self, ty: Ty) -> Constructor<Self> {
        if is_endless(ty) { Constructor::Opaque(OpaqueId::new()) } else { self.guess() }
    }

    /// It covers only itself.
    fn endless(&self, value: Endless) -> Constructor<Self> {
        Constructor::Opaque(self.endless.borrow_mut().entry(value).or_insert_with(OpaqueId::new).clone())
    }

    fn guess(&self) -> Constructor<Self> {
        self.has_guessed.set(true);
        if self.is_generous.get() { Constructor::Wildcard } else { Constructor::Opaque(OpaqueId::new()) }
    }
}
