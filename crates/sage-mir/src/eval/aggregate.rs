//! Putting values together from their parts, and telling which variant a value is.

use ra_ap_rustc_abi::TagEncoding;
use sage_ir::code::Name;
use sage_ir::id::DefId;
use sage_resolve::{DefKind, def_info, members};
use sage_types::{Flags, Head, Ty, fields};

use super::machine::Machine;
use super::memory::{Byte, Bytes, Scalar};
use super::place::Place;
use super::{EvalResult, Stop};
use crate::graph::Aggregate;
use crate::layout::{captured_types, part_type};

impl Machine<'_, '_> {
    pub fn aggregate(&mut self, kind: &Aggregate, ty: Ty, parts: &[Bytes]) -> EvalResult<Bytes> {
        let in_order = parts.iter().map(|part| &part[..]).enumerate();
        match kind {
            Aggregate::Closure(_) if parts.is_empty() => Ok(Bytes::new()),
            Aggregate::Tuple | Aggregate::Closure(_) => self.record(ty, 0, in_order),
            // An inclusive range also says that it is not exhausted.
            Aggregate::Range if self.part_count(ty, 0) > parts.len() => {
                self.record(ty, 0, in_order.chain([(parts.len(), &[Byte::Plain(0)][..])]))
            }
            Aggregate::Range => self.record(ty, 0, in_order),
            Aggregate::Record { owner, fields, .. } => {
                let placed = fields.iter().zip(parts).map(|(&index, part)| (index as usize, &part[..]));
                self.record(ty, self.variant_index(ty, *owner), placed)
            }
            Aggregate::Array => {
                let mut whole = self.filled(Byte::Uninitialised, ty)?;
                let stride = parts.first().map_or(0, |first| first.len());
                if stride > 0 {
                    let elements = whole.chunks_exact_mut(stride).zip(parts.iter().cycle());
                    elements
                        .for_each(|(element, part)| element.iter_mut().zip(part).for_each(|(to, from)| *to = *from));
                }
                Ok(whole)
            }
            Aggregate::Format => self.filled(Byte::Opaque, ty),
        }
    }

    /// Each part comes with the index of its field.
    pub fn record<'p>(
        &mut self,
        ty: Ty,
        variant: usize,
        parts: impl IntoIterator<Item = (usize, &'p [Byte])>,
    ) -> EvalResult<Bytes> {
        let (layout, mut whole) = (self.layout(ty)?, self.filled(Byte::Uninitialised, ty)?);
        let mut put = |offset: u64, part: &[Byte]| {
            let room = whole.get_mut(offset as usize..offset as usize + part.len());
            room.map(|room| room.copy_from_slice(part)).ok_or_else(Stop::unsupported)
        };
        for (index, part) in parts {
            put(layout.offset(variant, index), part)?;
        }
        if let Some(tag) = &layout.tag {
            let bits = match &tag.encoding {
                TagEncoding::Direct => layout.discriminants.get(variant).map(|value| value.cast_unsigned()),
                TagEncoding::Niche { untagged_variant, .. } if *untagged_variant == variant => None,
                TagEncoding::Niche { niche_variants, niche_start, .. } => {
                    Some(niche_start.wrapping_add(variant.wrapping_sub(*niche_variants.start()) as u128))
                }
            };
            bits.map_or(Ok(()), |bits| put(tag.offset, &self.encoding.encode(Scalar::of(bits), tag.size as usize)))?;
        }
        Ok(whole)
    }

    /// Zero for what is no enum.
    pub fn variant_index(&self, ty: Ty, owner: DefId) -> usize {
        let Some(def) = ty.definition().filter(|&def| def != owner) else { return 0 };
        members(self.db, def).list.iter().position(|variant| variant.def == owner).unwrap_or_default()
    }

    /// The index of the variant that a place holds.
    pub fn variant(&mut self, place: Place) -> EvalResult<usize> {
        let layout = self.layout(place.ty)?;
        let Some(tag) = &layout.tag else { return layout.only_variant().ok_or_else(|| self.invalid(place.ty)) };
        let (bytes, mask) = (self.read_part(place, tag.offset, tag.size)?, u128::MAX >> (128 - 8 * tag.size));
        match &tag.encoding {
            TagEncoding::Direct => {
                let bits = self.encoding.integer(&bytes)?;
                self.spend(layout.discriminants.len() as u64 / 16)?;
                let found = layout.discriminants.iter().position(|value| value.cast_unsigned() & mask == bits);
                found.ok_or_else(|| self.invalid(place.ty))
            }
            TagEncoding::Niche { untagged_variant, niche_variants, niche_start } => {
                let scalar = self.encoding.decode(&bytes)?;
                let (distance, first) = (scalar.bits.wrapping_sub(*niche_start) & mask, *niche_variants.start());
                let is_in_niche = scalar.allocation.is_none() && distance <= (niche_variants.end() - first) as u128;
                Ok(if is_in_niche { first + distance as usize } else { *untagged_variant })
            }
        }
    }

    pub fn discriminant(&mut self, place: Place) -> EvalResult<i128> {
        let variant = self.variant(place)?;
        Ok(self.layout(place.ty)?.discriminants.get(variant).copied().unwrap_or_default())
    }

    /// For a path of fields through structs, unions and tuples.
    pub fn offset_of(&mut self, mut ty: Ty, path: &[Name]) -> EvalResult<u64> {
        let mut offset = 0;
        for name in path {
            let (index, part) = match ty.head() {
                Head::Adt(def) => fields(self.db, def)
                    .position(name.symbol)
                    .map(|at| (at, part_type(self.db, self.context.environment, ty, def, at))),
                _ => name.symbol.as_str().parse().ok().map(|at| (at, ty.argument(at))),
            }
            .ok_or_else(Stop::unsupported)?;
            offset += self.exact_layout(ty)?.offset(0, index);
            ty = part;
        }
        Ok(offset)
    }

    /// The struct or the union itself, or the variant at this index.
    fn owner(&self, ty: Ty, variant: usize) -> Option<DefId> {
        let Head::Adt(def) = ty.head() else { return None };
        if def_info(self.db, def).kind == DefKind::Enum {
            Some(members(self.db, def).list.get(variant)?.def)
        } else {
            Some(def)
        }
    }

    pub fn part_count(&self, ty: Ty, variant: usize) -> usize {
        self.owner(ty, variant).map_or(ty.arguments().len(), |owner| fields(self.db, owner).list.len())
    }

    /// The fields of a struct, a variant, a tuple or a closure, but for those whose types are not known.
    pub fn parts(&mut self, place: Place, variant: usize) -> EvalResult<Vec<Place>> {
        let (db, context, ty) = (self.db, self.context.environment, place.ty);
        let types: Vec<Ty> = match (self.owner(ty, variant), ty.head()) {
            (Some(owner), _) => {
                (0..self.part_count(ty, variant)).map(|it| part_type(db, context, ty, owner, it)).collect()
            }
            (None, Head::Closure(_)) => captured_types(db, context, ty).ok_or_else(Stop::unsupported)?,
            (None, _) => ty.arguments().to_vec(),
        };
        let known = types.into_iter().enumerate().filter(|(_, ty)| !ty.has(Flags::UNKNOWN | Flags::UNEVALUATED));
        known.map(|(index, ty)| self.field(place, variant, index, ty)).collect()
    }
}
