//! Sizes and alignments, as rustc lays types out. No offsets are worked out, and a generic or unsized type has no answer.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use sage_ir::attribute::{Attributes, Meta};
use sage_ir::id::DefId;
use sage_ir::tokens::split_commas;
use sage_resolve::{DefFlags, DefKind, Primitive, crate_cfg, def_info, fact, header_of};
use sage_syntax::integer_value;
use sage_types::{Head, IntegerType, Ty, discriminants};
use serde::Serialize;

use super::body::Body;
use super::properties::TYPE_LIMIT;

/// In bytes.
#[derive(Copy, Clone)]
pub(super) struct Layout {
    pub size: u64,
    align: u64,
    niche: Niche,
    is_inhabited: bool,
}

/// The scalar in a type that has the most invalid values. An enum around the type can keep its tag in those.
#[derive(Copy, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Niche {
    values: u128,
    size: u64,
}

/// The operands of an item's `repr`s.
#[derive(Copy, Clone, Default, PartialEq, Eq, Serialize)]
struct Hints {
    integer: Option<Primitive>,
    align: Option<u64>,
    packed: Option<u64>,
}

struct Calculator<'a> {
    body: &'a Body<'a>,
    /// A type that is being worked out has none, which ends a cycle.
    known: FxHashMap<Ty, Option<Layout>>,
}

/// Far past any real type, and small enough that sums do not overflow.
const SIZE_LIMIT: u64 = 1 << 40;
const EMPTY: Layout = Layout { size: 0, align: 1, niche: Niche { values: 0, size: 0 }, is_inhabited: true };

impl Body<'_> {
    pub fn layout(&self, ty: Ty) -> Option<Layout> {
        Calculator { body: self, known: FxHashMap::default() }.layout(ty)
    }

    /// For an enum with a tag of its own, what each variant takes beside that.
    pub fn variant_sizes(&self, ty: Ty) -> Option<Vec<u64>> {
        Calculator { body: self, known: FxHashMap::default() }.enumeration(ty, ty.definition()?)?.1
    }
}

impl Layout {
    /// Whether a field of it changes no layout.
    pub fn is_trivial(self) -> bool {
        self.size == 0 && self.align == 1
    }

    fn scalar(size: u64, invalid: u128) -> Layout {
        Layout { size, align: size, niche: Niche { values: invalid, size }, is_inhabited: true }
    }

    /// Fields that may be reordered need no padding between them.
    fn of_fields(fields: &[Layout], keeps_order: bool) -> Layout {
        let joined = fields.iter().fold(EMPTY, |whole, field| Layout {
            size: if keeps_order { whole.size.next_multiple_of(field.align) } else { whole.size } + field.size,
            align: whole.align.max(field.align),
            niche: whole.niche.max(field.niche),
            is_inhabited: whole.is_inhabited && field.is_inhabited,
        });
        joined.aligned(1)
    }

    fn overlaid(parts: &[Layout]) -> Layout {
        let widened =
            |whole: Layout, part: &Layout| Layout { size: whole.size.max(part.size), ..whole }.aligned(part.align);
        parts.iter().fold(EMPTY, widened)
    }

    fn aligned(self, least: u64) -> Layout {
        let align = self.align.max(least);
        Layout { size: self.size.next_multiple_of(align), align, ..self }
    }
}

impl Calculator<'_> {
    fn layout(&mut self, ty: Ty) -> Option<Layout> {
        if let Some(known) = self.known.get(&ty) {
            return *known;
        }
        if self.known.len() > TYPE_LIMIT {
            return None;
        }
        self.known.insert(ty, None);
        let layout = self.calculate(ty).filter(|layout| layout.size < SIZE_LIMIT);
        self.known.insert(ty, layout);
        layout
    }

    fn all(&mut self, types: impl Iterator<Item = Ty>) -> Option<Vec<Layout>> {
        types.map(|ty| self.layout(ty)).collect()
    }

    fn size_of(&self, primitive: Primitive) -> Option<u64> {
        Some(u64::from(IntegerType::of(self.body.db, self.body.def.krate, primitive)?.bits / 8))
    }

    fn calculate(&mut self, ty: Ty) -> Option<Layout> {
        Some(match ty.head() {
            Head::Primitive(Primitive::Bool) => Layout::scalar(1, 254),
            Head::Primitive(Primitive::Char) => Layout::scalar(4, (u32::MAX - u32::from(char::MAX)).into()),
            Head::Primitive(Primitive::F32) => Layout::scalar(4, 0),
            Head::Primitive(Primitive::F64) => Layout::scalar(8, 0),
            Head::Primitive(integer) => Layout::scalar(self.size_of(integer)?, 0),
            Head::Never => Layout { is_inhabited: false, ..EMPTY },
            Head::Function(_) => EMPTY,
            Head::FunctionPointer(_) => Layout::scalar(self.size_of(Primitive::Usize)?, 1),
            Head::Reference { .. } | Head::Pointer { .. } => {
                let address = Layout::scalar(self.size_of(Primitive::Usize)?, ty.is_reference().into());
                match self.body.is_sized(ty.first())? {
                    true => address,
                    false if matches!(ty.first().head(), Head::Parameter { .. } | Head::Projection(_)) => return None,
                    false => Layout { size: 2 * address.size, ..address },
                }
            }
            Head::Tuple => Layout::of_fields(&self.all(ty.arguments().iter().copied())?, false),
            Head::Array => match (self.layout(ty.first())?, ty.argument(1).head()) {
                (element, Head::Integer(0)) => EMPTY.aligned(element.align),
                (element, Head::Integer(length)) => {
                    Layout { size: element.size.checked_mul(length.try_into().ok()?)?, ..element }
                }
                _ => return None,
            },
            Head::Adt(adt) if self.body.is_kind(ty, DefKind::Enum) => self.enumeration(ty, adt)?.0,
            Head::Adt(adt) => self.structure(ty, adt)?,
            _ => return None,
        })
    }

    fn hints(&self, adt: DefId) -> Option<Hints> {
        let has_operands = self.body.has_flag(adt, DefFlags::REPR_INTEGER | DefFlags::REPR_ALIGNED | DefFlags::PACKED);
        if has_operands { *hints(self.body.db, adt) } else { Some(Hints::default()) }
    }

    fn structure(&mut self, ty: Ty, adt: DefId) -> Option<Layout> {
        let body = self.body;
        let (hints, mut fields) = (self.hints(adt)?, self.all(body.field_types(ty, adt))?);
        fields.iter_mut().for_each(|field| field.align = field.align.min(hints.packed.unwrap_or(u64::MAX)));
        let mut layout = match body.is_kind(ty, DefKind::Union) {
            true => Layout::overlaid(&fields),
            false => Layout::of_fields(&fields, body.has_flag(adt, DefFlags::REPR_C)),
        };
        if body.lang_name(ty) == "unsafe_cell" {
            layout.niche = Niche::default();
        } else if body.has_flag(adt, DefFlags::RESTRICTED_RANGE) {
            layout.niche = Niche { values: 1, size: layout.align };
        } else if let Some(values) = self.invalid_values(adt, layout.size) {
            layout.niche = Niche { values, size: layout.size };
        }
        Some(layout.aligned(hints.align.unwrap_or(1)))
    }

    /// For std's integers with a restricted range. Sage reads their pattern types as plain integers, so it goes by name.
    fn invalid_values(&self, adt: DefId, size: u64) -> Option<u128> {
        let (db, info) = (self.body.db, def_info(self.body.db, adt));
        if !db.graph()[adt.krate].is_std() || def_info(db, info.parent?).name.as_str() != "niche_types" {
            return None;
        }
        Some(match info.name.as_str() {
            "Nanoseconds" => (1 << 32) - 1_000_000_000,
            "UsizeNoHighBit" => 1 << (8 * size.clamp(1, 8) - 1),
            _ => 1,
        })
    }

    /// With the size of each variant, if there is a tag beside them.
    fn enumeration(&mut self, ty: Ty, adt: DefId) -> Option<(Layout, Option<Vec<u64>>)> {
        let (body, hints) = (self.body, self.hints(adt)?);
        let owners = body.variants(adt);
        let variants: Vec<_> = owners.iter().map(|it| self.all(body.field_types(ty, *it))).collect::<Option<_>>()?;
        let is_c = body.has_flag(adt, DefFlags::REPR_C);
        let is_fixed = is_c || hints.integer.is_some();
        let plain: Vec<Layout> = variants.iter().map(|fields| Layout::of_fields(fields, is_fixed)).collect();
        let present: Vec<Layout> = plain.iter().copied().filter(|it| it.is_inhabited || !it.is_trivial()).collect();
        let least_align = hints.align.unwrap_or(1);
        match present[..] {
            [] => return Some((Layout { is_inhabited: false, ..EMPTY }, None)),
            [only] if !is_fixed => return Some((only.aligned(least_align), None)),
            _ => {}
        }
        let span = self.discriminant_range(adt, &owners, &variants)?;
        let needed = [1, 2, 4, 8].into_iter().find(|size| span.fits(*size))?;
        let least = match hints.integer {
            Some(integer) => self.size_of(integer)?,
            None if is_c => needed.max(4),
            None => needed,
        };
        // A tag grows to fill the padding that every variant has after it.
        let first_align = variants.iter().flatten().filter(|it| !it.is_trivial()).map(|field| field.align).min();
        let tag_size = if is_fixed { least } else { least.max(first_align.filter(|align| *align <= 16).unwrap_or(1)) };
        let tag = Layout::scalar(
            tag_size,
            (u128::MAX >> (128 - 8 * tag_size)).saturating_sub(span.most.abs_diff(span.least)),
        );
        let start = if is_c { tag.aligned(Layout::overlaid(&plain).align) } else { tag };
        let with_tag = |fields: &Vec<Layout>| Layout::of_fields(&[&[start], &fields[..]].concat(), is_fixed);
        let tagged: Vec<Layout> = variants.iter().map(with_tag).collect();
        let is_inhabited = plain.iter().any(|variant| variant.is_inhabited);
        let whole = Layout { niche: tag.niche, is_inhabited, ..Layout::overlaid(&tagged) }.aligned(least_align);
        let rank = |layout: &Layout| (layout.size, Reverse(layout.niche.values));
        let packed = with_tag_in_niche(&present).map(|layout| Layout { is_inhabited, ..layout }.aligned(least_align));
        Some(match packed.filter(|packed| !is_fixed && rank(packed) < rank(&whole)) {
            Some(packed) => (packed, None),
            None => (whole, Some(tagged.iter().map(|variant| variant.size - tag_size).collect())),
        })
    }

    fn discriminant_range(&self, adt: DefId, owners: &[DefId], variants: &[Vec<Layout>]) -> Option<Range> {
        // Without a `repr`, an enum that has fields cannot set its discriminants. So its source need not be read.
        if variants.iter().any(|fields| !fields.is_empty()) && !self.body.has_flag(adt, DefFlags::REPR_INTEGER) {
            return Some(Range { least: 0, most: owners.len() as i128 - 1 });
        }
        *discriminant_range(self.body.db, adt)
    }
}

/// The least and the greatest discriminant of an enum.
#[derive(Copy, Clone, PartialEq, Eq, Serialize)]
struct Range {
    least: i128,
    most: i128,
}

impl Range {
    fn fits(self, size: u64) -> bool {
        let count = 1_i128 << (8 * size);
        if self.least >= 0 { self.most < count } else { self.least >= -count / 2 && self.most < count / 2 }
    }
}

/// The layout in which invalid values of the largest variant stand for the others. It takes the niche to lie at one
/// end of that variant, where rustc moves it if it can.
fn with_tag_in_niche(variants: &[Layout]) -> Option<Layout> {
    let (position, largest) = variants.iter().enumerate().max_by_key(|(_, variant)| variant.size)?;
    let is_at_end = position == 0 || position == variants.len() - 1;
    let values = largest.niche.values.checked_sub((variants.len() - usize::from(is_at_end)) as u128)?;
    let whole = Layout::overlaid(variants);
    let fits = |(index, other): (usize, &Layout)| {
        index == position
            || other.size == 0
            || largest.niche.size.next_multiple_of(other.align) + other.size <= whole.size
    };
    variants.iter().enumerate().all(fits).then_some(Layout { niche: Niche { values, ..largest.niche }, ..whole })
}

fact! {
    about("the range of the discriminants of {}", def);
    fn discriminant_range(db, def) -> Option<Range> {
        let values = discriminants(db, def);
        let is_whole = values.len() == sage_resolve::members(db, def).list.len();
        let ends = values.values().min().zip(values.values().max()).filter(|_| is_whole);
        ends.map(|(&least, &most)| Range { least, most })
    }
}

fact! {
    about("the representation of {}", def);
    fn hints(db, def) -> Option<Hints> {
        let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
        let lists = attributes.0.iter().filter(|meta| meta.name().as_str() == "repr");
        lists.flat_map(|meta| split_commas(meta.arguments())).map(Meta::of).try_fold(Hints::default(), |hints, hint| {
            let written = hint.arguments().iter().find(|token| !token.is_invisible());
            let bytes = written.map_or(Some(1), |token| integer_value(token.symbol().as_str())?.try_into().ok());
            let bytes = bytes.filter(|bytes| (1..SIZE_LIMIT).contains(bytes))?;
            Some(match hint.name().as_str() {
                "align" => Hints { align: hints.align.max(Some(bytes)), ..hints },
                "packed" => Hints { packed: Some(bytes), ..hints },
                "simd" => return None,
                name => Hints { integer: Primitive::from_name(name).or(hints.integer), ..hints },
            })
        })
    }
}
