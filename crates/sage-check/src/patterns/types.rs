//! What the analysis needs to know of types: their constructors, and the fields of each.

use std::cell::{Cell, RefCell};
use std::fmt;

use ra_ap_rustc_pattern_analysis::constructor::{
    Constructor, ConstructorSet, IntRange, MaybeInfiniteInt, OpaqueId, RangeEnd, VariantVisibility,
};
use ra_ap_rustc_pattern_analysis::pat::DeconstructedPat;
use ra_ap_rustc_pattern_analysis::{PatCx, PrivateUninhabitedField};
use rustc_hash::FxHashMap;
use sage_ir::code::{PatId, PatKind};
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, DefKind, Primitive, def_info, is_visible, members};
use sage_types::{Head, Instance, Ty, field_type, fields};

use super::columns::Columns;
use super::endless::Endless;
use super::facts::PatternFact;
use super::values::ConstantValue;
use crate::Subject;

/// Only a type that holds itself by value, which is an error, nests deeper.
const DEPTH_LIMIT: u32 = 32;
/// Such a type may also hold ever more different ones.
const TYPE_LIMIT: usize = 10_000;

pub(super) struct Types<'db> {
    pub subject: Subject<'db>,
    /// Whether all missing patterns are wanted, which can take far longer than finding some.
    pub lists_all: Cell<bool>,
    /// Whether a pattern whose values are not known is taken to match all of them, or else none.
    pub is_generous: Cell<bool>,
    /// Whether there has been such a pattern.
    pub has_guessed: Cell<bool>,
    pub values: RefCell<FxHashMap<Instance, ConstantValue>>,
    /// What the analysis has said of ranges while it ran.
    pub range_facts: RefCell<Vec<PatternFact>>,
    pub endless: RefCell<FxHashMap<Endless, OpaqueId>>,
    pub is_too_complex: Cell<bool>,
    pub columns: RefCell<Columns>,
    emptiness: RefCell<FxHashMap<Ty, bool>>,
}

/// An integer type or `char`.
#[derive(Copy, Clone)]
pub(crate) struct Integers {
    pub bits: u64,
    pub is_signed: bool,
}

impl Integers {
    pub fn of(ty: Ty) -> Option<Integers> {
        match ty.head() {
            Head::Primitive(Primitive::Char) => Some(Integers { bits: 32, is_signed: false }),
            Head::Primitive(primitive) if ty.is_integer() => {
                let (sign, width) = primitive.name().split_at(1);
                Some(Integers { bits: width.parse().unwrap_or(64), is_signed: sign == "i" })
            }
            _ => None,
        }
    }

    /// The value whose two's complement is `bits`.
    pub fn value(self, bits: u128) -> MaybeInfiniteInt {
        let bits = bits & self.mask();
        if self.is_signed {
            MaybeInfiniteInt::new_finite_int(bits, self.bits)
        } else {
            MaybeInfiniteInt::new_finite_uint(bits)
        }
    }

    pub fn least(self) -> MaybeInfiniteInt {
        self.value(if self.is_signed { 1 << (self.bits - 1) } else { 0 })
    }

    pub fn most(self) -> MaybeInfiniteInt {
        self.value(self.mask() >> u32::from(self.is_signed))
    }

    /// To rustc a `usize` may be larger than its `MAX`, so only a range without an end covers it.
    pub fn range(self, ty: Ty) -> IntRange {
        let is_endless = matches!(ty.head(), Head::Primitive(Primitive::Usize | Primitive::Isize));
        let finite = IntRange::from_range(self.least(), self.most(), RangeEnd::Included);
        let lo = if self.is_signed { MaybeInfiniteInt::NegInfinity } else { finite.lo };
        if is_endless { IntRange { lo, hi: MaybeInfiniteInt::PosInfinity } } else { finite }
    }

    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }
}

impl<'db> Types<'db> {
    pub fn new(subject: Subject<'db>) -> Types<'db> {
        let (lists_all, is_generous, has_guessed, is_too_complex, columns, emptiness) = Default::default();
        let (values, range_facts, endless) = Default::default();
        Types {
            subject,
            values,
            range_facts,
            endless,
            lists_all,
            is_generous,
            has_guessed,
            is_too_complex,
            columns,
            emptiness,
        }
    }

    /// The struct or the variant.
    pub fn owner(&self, constructor: &Constructor<Self>, ty: Ty) -> Option<DefId> {
        let Head::Adt(adt) = ty.head() else { return None };
        match constructor {
            Constructor::Variant(index) => members(self.subject.db, adt).list.get(*index).map(|variant| variant.def),
            Constructor::Struct | Constructor::UnionField => Some(adt),
            _ => None,
        }
    }

    pub fn parts(&self, constructor: &Constructor<Self>, ty: Ty) -> Vec<Ty> {
        let Subject { db, def, .. } = self.subject;
        match (constructor, self.owner(constructor, ty)) {
            (_, Some(owner)) => {
                let part = |position| field_type(db, def, ty, owner, position);
                match self.columns(owner, ty) {
                    Some(columns) => columns.iter().copied().map(part).collect(),
                    None => (0..fields(db, owner).list.len()).map(part).collect(),
                }
            }
            (Constructor::Struct | Constructor::Ref, _) => ty.arguments().to_vec(),
            (Constructor::Slice(slice), _) => vec![ty.first(); slice.arity()],
            _ => Vec::new(),
        }
    }

    /// Whether the type may have no value. An arm for such a type can be left out.
    pub fn may_be_empty(&self, ty: Ty, depth: u32) -> bool {
        if let Some(known) = self.emptiness.borrow().get(&ty) {
            return *known;
        }
        let db = self.subject.db;
        let is_empty = match ty.head() {
            Head::Never | Head::Unknown => true,
            _ if depth > DEPTH_LIMIT || self.emptiness.borrow().len() > TYPE_LIMIT => true,
            Head::Tuple => ty.arguments().iter().any(|element| self.may_be_empty(*element, depth + 1)),
            Head::Array => self.may_be_empty(ty.first(), depth + 1),
            Head::Adt(adt) => match def_info(db, adt).kind {
                DefKind::Enum => members(db, adt).list.iter().all(|it| self.has_empty_field(ty, it.def, depth)),
                DefKind::Struct(_) => self.has_empty_field(ty, adt, depth),
                _ => false,
            },
            _ => false,
        };
        self.emptiness.borrow_mut().insert(ty, is_empty);
        is_empty
    }

    pub fn has_empty_field(&self, ty: Ty, owner: DefId, depth: u32) -> bool {
        let Subject { db, def, .. } = self.subject;
        fields(db, owner).list.iter().enumerate().any(|(index, field)| {
            is_visible(db, field.visibility, def) && self.may_be_empty(field_type(db, def, ty, owner, index), depth + 1)
        })
    }

    fn variants(&self, ty: Ty, adt: DefId) -> Result<ConstructorSet<Self>, ()> {
        let Subject { db, def, .. } = self.subject;
        let variants = Some(members(db, adt)).filter(|variants| variants.complete).ok_or(())?;
        let non_exhaustive = adt.krate != def.krate && def_info(db, adt).flags.contains(DefFlags::NON_EXHAUSTIVE);
        if variants.list.is_empty() && !non_exhaustive {
            return Ok(ConstructorSet::NoConstructors);
        }
        let visibility = |variant: DefId| {
            if self.has_empty_field(ty, variant, 0) { VariantVisibility::Empty } else { VariantVisibility::Visible }
        };
        let variants = variants.list.iter().map(|variant| visibility(variant.def)).collect();
        Ok(ConstructorSet::Variants { variants, non_exhaustive })
    }
}

pub(super) fn array_length(ty: Ty) -> Result<Option<usize>, ()> {
    match (ty.head(), ty.argument(1).head()) {
        (Head::Array, Head::Integer(length)) => usize::try_from(length).map(Some).map_err(drop),
        (Head::Slice, _) => Ok(None),
        _ => Err(()),
    }
}

impl PatCx for Types<'_> {
    type Ty = Ty;
    /// Could not tell.
    type Error = ();
    type VariantIdx = usize;
    type StrLit = ();
    type ArmData = ();
    type PatData = PatId;

    fn is_exhaustive_patterns_feature_on(&self) -> bool {
        false
    }

    fn exhaustive_witnesses(&self) -> bool {
        self.lists_all.get()
    }

    fn ctor_arity(&self, constructor: &Constructor<Self>, ty: &Ty) -> usize {
        match self.owner(constructor, *ty) {
            Some(owner) => {
                self.columns(owner, *ty).map_or_else(|| fields(self.subject.db, owner).list.len(), |it| it.len())
            }
            None => self.parts(constructor, *ty).len(),
        }
    }

    fn ctor_sub_tys(
        &self,
        constructor: &Constructor<Self>,
        ty: &Ty,
    ) -> impl ExactSizeIterator<Item = (Ty, PrivateUninhabitedField)> {
        self.parts(constructor, *ty).into_iter().map(|part| (part, PrivateUninhabitedField(false)))
    }

    fn ctors_for_ty(&self, ty: &Ty) -> Result<ConstructorSet<Self>, ()> {
        let range = |least, most| IntRange::from_range(least, most, RangeEnd::Included);
        Ok(match (ty.head(), Integers::of(*ty)) {
            (Head::Primitive(Primitive::Bool), _) => ConstructorSet::Bool,
            (Head::Primitive(Primitive::Char), Some(all)) => ConstructorSet::Integers {
                range_1: range(all.value(0), all.value(0xD7FF)),
                range_2: Some(range(all.value(0xE000), all.value(char::MAX.into()))),
            },
            (_, Some(all)) => ConstructorSet::Integers { range_1: all.range(*ty), range_2: None },
            (Head::Adt(adt), _) => match def_info(self.subject.db, adt).kind {
                DefKind::Enum => self.variants(*ty, adt)?,
                DefKind::Struct(_) => ConstructorSet::Struct { empty: self.may_be_empty(*ty, 0) },
                _ => ConstructorSet::Union,
            },
            (Head::Tuple, _) => ConstructorSet::Struct { empty: self.may_be_empty(*ty, 0) },
            (Head::Reference { .. }, _) => ConstructorSet::Ref,
            (Head::Array | Head::Slice, _) => match array_length(*ty) {
                Ok(array_len) => {
                    ConstructorSet::Slice { array_len, subtype_is_empty: self.may_be_empty(ty.first(), 0) }
                }
                // No pattern looks into an array of unknown length.
                Err(()) => ConstructorSet::Unlistable,
            },
            (Head::Never, _) => ConstructorSet::NoConstructors,
            (Head::Unknown, _) => return Err(()),
            _ => ConstructorSet::Unlistable,
        })
    }

    fn write_variant_name(formatter: &mut fmt::Formatter<'_>, _: &Constructor<Self>, ty: &Ty) -> fmt::Result {
        write!(formatter, "{ty:?}")
    }

    fn bug(&self, _: fmt::Arguments<'_>) {}

    fn lint_overlapping_range_endpoints(
        &self,
        range: &DeconstructedPat<Self>,
        _: IntRange,
        with: &[&DeconstructedPat<Self>],
    ) {
        let with = with.iter().map(|other| *other.data()).collect();
        self.range_facts.borrow_mut().push(PatternFact::Overlap { range: *range.data(), with });
    }

    fn lint_non_contiguous_range_endpoints(
        &self,
        range: &DeconstructedPat<Self>,
        _: IntRange,
        next: &[&DeconstructedPat<Self>],
    ) {
        if matches!(self.subject.code[*range.data()].kind, PatKind::Range { end: Some(_), inclusive: false, .. }) {
            let followed_by = next.iter().map(|other| *other.data()).collect();
            self.range_facts.borrow_mut().push(PatternFact::Gap { range: *range.data(), followed_by });
        }
    }

    fn complexity_exceeded(&self) -> Result<(), ()> {
        self.is_too_complex.set(true);
        Err(())
    }

    fn match_may_contain_deref_pats(&self) -> bool {
        false
    }

    fn report_mixed_deref_pat_ctors(&self, _: &DeconstructedPat<Self>, _: &DeconstructedPat<Self>) {}
}

impl fmt::Debug for Types<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the types of {:?}", self.subject.def)
    }
}
