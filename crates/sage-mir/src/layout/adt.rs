//! The layouts of structs, unions and enums.

use std::cell::OnceCell;

use ra_ap_rustc_abi::{
    Align, BackendRepr, Integer, IntegerType, Niche, ReprFlags, ReprOptions, Size, StructKind, Variants, WrappingRange,
};
use ra_ap_rustc_index::IndexVec;
use sage_ir::attribute::{Attributes, Meta};
use sage_ir::id::DefId;
use sage_ir::tokens::split_commas;
use sage_resolve::{Db, DefFlags, DefKind, Primitive, crate_cfg, def_info, diagnostic_name, fact, header_of, members};
use sage_syntax::integer_value;
use sage_types::{Flags, Ty, discriminants, fields, implements, lang, lang_name};
use serde::Serialize;

use super::{Calculator, Data, Layout, NoLayout, Tag, no_layout, part_type};

/// The operands of an item's `repr`s.
#[derive(Copy, Clone, Default, PartialEq, Eq, Serialize)]
struct Hints {
    integer: Option<Primitive>,
    align: Option<u64>,
    packed: Option<u64>,
    is_vector: bool,
}

/// The greatest alignment that the fields of a packed struct or union have.
pub(crate) fn packing(db: &dyn Db, def: DefId) -> Option<u64> {
    if def_info(db, def).flags.contains(DefFlags::PACKED) {
        hints(db, def).as_ref()?.packed.filter(|it| *it > 0)
    } else {
        None
    }
}

impl Calculator<'_> {
    pub(super) fn adt(&self, ty: Ty, def: DefId) -> Result<Layout, NoLayout> {
        let (db, info) = (self.db, def_info(self.db, def));
        let is_enum = info.kind == DefKind::Enum;
        let owners = if is_enum { members(db, def).list.iter().map(|it| it.def).collect() } else { vec![def] };
        if !members(db, def).complete || owners.iter().any(|&owner| !fields(db, owner).is_certain) {
            return Err(NoLayout::Unknown);
        }
        let stand_in = OnceCell::new();
        let mut parts: Vec<Vec<&Layout>> = Vec::new();
        for &owner in &owners {
            let each = fields(db, owner).list.iter().enumerate().map(|(index, field)| {
                if field.ty.has(Flags::UNKNOWN | Flags::UNEVALUATED) && db.graph()[def.krate].is_std() {
                    return stand_in.get_or_init(|| self.stand_in(ty, def)).as_ref().map_err(|why| *why);
                }
                self.part(part_type(db, self.context, ty, owner, index))
            });
            parts.push(each.collect::<Result<_, _>>()?);
        }
        let options = self.options(def, &parts)?;
        let values = if is_enum { self.discriminants(def, &parts)? } else { Vec::new() };
        let borrowed: Vec<Vec<&Data>> = parts.iter().map(|all| all.iter().map(|it| &it.data).collect()).collect();
        let variants: IndexVec<usize, IndexVec<usize, _>> = borrowed.iter().map(|all| all.iter().collect()).collect();
        let is_cell = matches!(lang_name(db, def), "unsafe_cell" | "unsafe_pinned");
        let data = if info.kind == DefKind::Union {
            self.calculator().layout_of_union(&options, &variants)
        } else {
            let is_always_sized =
                is_enum || parts[0].last().is_none_or(|last| last.is_sized() && !self.may_be_unsized(def));
            self.calculator().layout_of_struct_or_enum(
                &options,
                &variants,
                is_enum,
                is_cell,
                |least, most| self.tag_type(&options, least, most),
                values.iter().copied().enumerate(),
                is_always_sized,
            )
        };
        let mut layout = Layout::of(data.map_err(no_layout)?, parts.iter().flatten().copied());
        if let Variants::Multiple { tag, tag_encoding, tag_field, .. } = &layout.data.variants {
            let (offset, size) = (layout.data.fields.offset(*tag_field).bytes(), tag.size(self.target).bytes());
            layout.tag = Some(Tag { offset, size, encoding: tag_encoding.clone() });
        }
        layout.is_frozen &= !is_cell;
        layout.discriminants = values;
        self.restrict(def, &mut layout);
        Ok(layout)
    }

    /// For a field of a type of std whose own type is not known.
    fn stand_in(&self, ty: Ty, def: DefId) -> Result<Layout, NoLayout> {
        let hasher = match diagnostic_name(self.db, def) {
            "HashMap" => ty.argument(2),
            "HashSet" => ty.argument(1),
            _ => return Ok(Layout { has_hidden_part: true, is_exact: false, ..self.part(Ty::usize())?.clone() }),
        };
        // A hash table is a pointer that is never null, and three counts.
        let table = Ty::tuple(&[Ty::UNIT.reference(false), Ty::usize(), Ty::usize(), Ty::usize()]);
        Ok(Layout { has_hidden_part: true, ..self.record(&[hasher, table], StructKind::AlwaysSized)? })
    }

    /// The last field of such a struct stays last, whatever its arguments are.
    fn may_be_unsized(&self, def: DefId) -> bool {
        let last = fields(self.db, def).list.last().map(|field| field.ty).filter(|ty| ty.has(Flags::PARAMETER));
        last.is_some_and(|last| implements(self.db, def, last, lang(self.db, def.krate).sized) == Some(false))
    }

    fn options(&self, def: DefId, parts: &[Vec<&Layout>]) -> Result<ReprOptions, NoLayout> {
        let info = def_info(self.db, def);
        let has_operands = info.flags.intersects(DefFlags::REPR_INTEGER | DefFlags::REPR_ALIGNED | DefFlags::PACKED);
        let mut hints = if has_operands { hints(self.db, def).ok_or(NoLayout::Unknown)? } else { Hints::default() };
        if hints.is_vector {
            hints.align = parts.iter().flatten().map(|part| part.size()).sum::<u64>().checked_next_power_of_two();
        }
        if hints.packed.is_some() && (hints.align.is_some() || info.kind == DefKind::Enum) {
            return Err(NoLayout::Unknown);
        }
        let alignment = |bytes: Option<u64>| bytes.map(Align::from_bytes).transpose().map_err(|_| NoLayout::Unknown);
        let integer = hints.integer.map(|primitive| self.integer(primitive)).transpose()?;
        let mut flags = ReprFlags::empty();
        flags.set(ReprFlags::IS_C, info.flags.contains(DefFlags::REPR_C));
        flags.set(ReprFlags::IS_LINEAR, lang_name(self.db, def) == "owned_box");
        Ok(ReprOptions {
            int: integer.map(|(integer, is_signed)| IntegerType::Fixed(integer, is_signed)),
            align: alignment(hints.align)?,
            pack: alignment(hints.packed)?,
            flags,
            ..ReprOptions::default()
        })
    }

    fn discriminants(&self, def: DefId, parts: &[Vec<&Layout>]) -> Result<Vec<i128>, NoLayout> {
        // Without a `repr`, an enum that has fields cannot set its discriminants. So its source need not be read.
        let has_fields = parts.iter().any(|fields| !fields.is_empty());
        if has_fields && !def_info(self.db, def).flags.contains(DefFlags::REPR_INTEGER) {
            return Ok((0..parts.len() as i128).collect());
        }
        let values: Option<Vec<i128>> = discriminants(self.db, def).iter().copied().collect();
        values.filter(|values| values.len() == parts.len()).ok_or(NoLayout::Unknown)
    }

    fn tag_type(&self, options: &ReprOptions, least: i128, most: i128) -> (Integer, bool) {
        let smallest = if options.c() { self.target.c_enum_min_size } else { Integer::I8 };
        match options.int {
            Some(IntegerType::Fixed(integer, is_signed)) => (integer, is_signed),
            _ if least >= 0 => (Integer::fit_unsigned(most.cast_unsigned()).max(smallest), false),
            _ => (Integer::fit_signed(least).max(Integer::fit_signed(most)).max(smallest), true),
        }
    }

    fn restrict(&self, def: DefId, layout: &mut Layout) {
        let (BackendRepr::Scalar(scalar) | BackendRepr::ScalarPair(scalar, _)) = &mut layout.data.backend_repr else {
            return;
        };
        let size = scalar.size(self.target);
        if let Some(range) = valid_range(self.db, def, size.unsigned_int_max()).filter(|_| !scalar.is_uninit_valid()) {
            *scalar.valid_range_mut() = range;
            layout.data.largest_niche = Niche::from_scalar(self.target, Size::ZERO, *scalar);
            layout.restriction = Some((range, size.bytes()));
        }
    }
}

/// For std's scalars that do not take every value. Sage reads their pattern types as plain ones, so it goes by name.
fn valid_range(db: &dyn Db, def: DefId, most: u128) -> Option<WrappingRange> {
    let info = def_info(db, def);
    let is_restricted = db.graph()[def.krate].is_std()
        && (info.flags.contains(DefFlags::RESTRICTED_RANGE)
            || info.name.as_str() == "NonNull"
            || def_info(db, info.parent?).name.as_str() == "niche_types");
    let (start, end) = match info.name.as_str() {
        _ if !is_restricted => return None,
        "Nanoseconds" => (0, 999_999_999),
        "CodePointInner" => (0, char::MAX.into()),
        "NonZeroCharInner" => (1, char::MAX.into()),
        "UsizeNoHighBit" | "Cap" => (0, most >> 1),
        name if name.starts_with("Non") => (1, most),
        _ => (0, most - 1),
    };
    Some(WrappingRange { start, end })
}

fact! {
    about("the representation of {}", def);
    fn hints(db, def) -> Option<Hints> {
        let attributes = Attributes::of(header_of(db, def), crate_cfg(db, def.krate));
        let lists = attributes.0.iter().filter(|meta| meta.name().as_str() == "repr");
        lists.flat_map(|meta| split_commas(meta.arguments())).map(Meta::of).try_fold(Hints::default(), |hints, hint| {
            let written = hint.arguments().iter().find(|token| !token.is_invisible());
            let bytes = written.map_or(Some(1), |token| integer_value(token.symbol().as_str())?.try_into().ok())?;
            Some(match hint.name().as_str() {
                "align" => Hints { align: hints.align.max(Some(bytes)), ..hints },
                "packed" => Hints { packed: Some(bytes), ..hints },
                "simd" => Hints { is_vector: true, ..hints },
                name => Hints { integer: Primitive::from_name(name).or(hints.integer), ..hints },
            })
        })
    }
}
