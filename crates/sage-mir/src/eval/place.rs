//! Where in memory the places of a graph are, and reading and writing them.

use std::ops::Range;

use sage_ir::diagnostic::Failure;
use sage_ir::id::DefId;
use sage_resolve::{DefFlags, Primitive, def_info};
use sage_types::{Head, Instance, Ty, declared_type};

use super::machine::{Frame, Machine};
use super::memory::{AllocationId, Byte, Bytes, Kind, Scalar};
use super::{EvalResult, Stop};
use crate::graph::*;
use crate::layout::{last_part, packing};

#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub address: Scalar,
    /// The length or the vtable of an unsized one.
    pub metadata: Option<Scalar>,
    pub ty: Ty,
    /// Whether the pointer that it was reached through is not aligned. That is wrong only if the place is accessed.
    pub is_misaligned: bool,
}

impl Place {
    pub fn at(allocation: AllocationId, ty: Ty) -> Place {
        Place { address: allocation.start(), metadata: None, ty, is_misaligned: false }
    }
}

impl Machine<'_, '_> {
    pub fn place(&mut self, frame: &mut Frame<'_>, id: PlaceId) -> EvalResult<Place> {
        let places = &frame.body.places;
        let ty = self.instantiate(frame, places.ty(id));
        let Some((base, projection)) = places.step(id) else { return self.local(frame, places.local(id), ty) };
        let base = self.place(frame, base)?;
        match projection {
            Projection::Deref if matches!(base.ty.head(), Head::Reference { .. } | Head::Pointer { .. }) => {
                let pointer = self.read(base)?;
                self.pointee(&pointer, ty)
            }
            Projection::Deref => Err(Stop::unsupported()),
            Projection::Field { owner, index } => {
                let variant = owner.map_or(0, |owner| self.variant_index(base.ty, owner));
                self.field(base, variant, index as usize, ty)
            }
            Projection::Index => {
                let index = self.operand(frame, places.index_of(id).ok_or_else(Stop::unsupported)?)?;
                self.element(base, self.encoding.integer(&index)? as u64)
            }
            Projection::Element { offset, from_end: false, .. } => self.element(base, offset.into()),
            Projection::Element { offset, .. } => self.element(base, self.length(base)?.wrapping_sub(offset.into())),
            Projection::Subslice { before, after, .. } => {
                let length = self.length(base)?.saturating_sub((before + after).into());
                let distance = self.layout(ty.first())?.size() * u64::from(before);
                let metadata = (ty.head() == Head::Slice).then_some(Scalar::of(length));
                Ok(Place { address: self.encoding.moved(base.address, distance), metadata, ty, ..base })
            }
        }
    }

    fn local(&mut self, frame: &mut Frame<'_>, local: LocalId, ty: Ty) -> EvalResult<Place> {
        if let Some(allocation) = frame.locals[local.index()] {
            return Ok(Place::at(allocation, ty));
        }
        let layout = self.layout(ty)?;
        let allocation = match frame.body.local(local).kind {
            LocalKind::Static(def) => self.memory.allocate(Kind::Static(def), layout.size(), layout.align())?,
            LocalKind::Outer(_) | LocalKind::Capture(_) => return Err(Stop::unsupported()),
            _ if !layout.is_sized() => return Err(Stop::unsupported()),
            _ => {
                let kind = Kind::Local { is_borrowed: false };
                *frame.locals[local.index()].insert(self.memory.allocate(kind, layout.size(), layout.align())?)
            }
        };
        Ok(Place::at(allocation, ty))
    }

    /// A new place that holds the value.
    pub fn temporary(&mut self, value: &[Byte], ty: Ty) -> EvalResult<Place> {
        let align = self.layout(ty)?.align();
        Ok(Place { address: self.memory.constant(value, align)?, metadata: None, ty, is_misaligned: false })
    }

    pub fn pointee(&mut self, pointer: &[Byte], ty: Ty) -> EvalResult<Place> {
        let (address, metadata) = self.encoding.decode_pointer(pointer)?;
        let place = Place { address, metadata, ty, is_misaligned: false };
        // A wrong vtable is an error only once it is needed.
        let align = self.extent(place).map(|(_, align)| align).or_else(|_| self.layout(ty).map(|it| it.align()))?;
        let is_base_aligned = address.allocation.is_none_or(|id| self.memory[id].align >= align);
        Ok(Place { is_misaligned: !is_base_aligned || !address.bits.is_multiple_of(align.into()), ..place })
    }

    pub fn field(&mut self, base: Place, variant: usize, index: usize, ty: Ty) -> EvalResult<Place> {
        let (mut offset, mut part) = (self.layout(base.ty)?.offset(variant, index), Place { ty, ..base });
        if base.metadata.is_some() && !self.layout(ty)?.is_sized() {
            offset = offset.next_multiple_of(self.extent(part)?.1.min(self.packing(base.ty)));
        } else {
            part.metadata = None;
        }
        Ok(Place { address: self.encoding.moved(base.address, offset), ..part })
    }

    fn packing(&self, ty: Ty) -> u64 {
        ty.definition().and_then(|def| packing(self.db, def)).unwrap_or(u64::MAX)
    }

    pub fn element(&mut self, base: Place, index: u64) -> EvalResult<Place> {
        let (length, ty) = (self.length(base)?, base.ty.first());
        if index >= length {
            return Err(Failure::IndexOutOfBounds { length, index }.into());
        }
        let address = self.encoding.moved(base.address, self.layout(ty)?.size().wrapping_mul(index));
        Ok(Place { address, metadata: None, ty, ..base })
    }

    /// Of an array, a slice or a `str`.
    pub fn length(&self, place: Place) -> EvalResult<u64> {
        match (place.metadata, place.ty.argument(1).head()) {
            (Some(Scalar { allocation: Some(_), .. }), _) => Err(Failure::PointerAsInteger.into()),
            (Some(length), _) => Ok(length.bits as u64),
            (None, Head::Integer(length)) => Ok(length as u64),
            (None, Head::Parameter { .. }) => Err(Stop::Generic),
            _ => Err(Stop::unsupported()),
        }
    }

    /// The type of the value in a `dyn` place.
    pub fn erased_type(&self, place: Place) -> EvalResult<Ty> {
        match place.metadata.filter(|it| it.bits == 0).and_then(|it| it.allocation).map(|id| self.memory[id].kind) {
            Some(Kind::Table(ty)) => Ok(ty),
            _ => Err(self.invalid(place.ty.reference(false))),
        }
    }

    /// The size and the alignment of the value in a place.
    pub fn extent(&mut self, place: Place) -> EvalResult<(u64, u64)> {
        let layout = self.layout(place.ty)?;
        Ok(match place.ty.head() {
            _ if layout.is_sized() => (layout.size(), layout.align()),
            Head::Primitive(Primitive::Str) => (self.length(place)?, 1),
            Head::Slice => (self.layout(place.ty.first())?.size().saturating_mul(self.length(place)?), layout.align()),
            Head::Dyn => self.layout(self.erased_type(place)?).map(|erased| (erased.size(), erased.align()))?,
            _ => {
                let ty = last_part(self.db, self.context.environment, place.ty).ok_or_else(Stop::unsupported)?;
                let (size, align) = self.extent(Place { ty, ..place })?;
                let (align, last) = (align.min(self.packing(place.ty)), self.part_count(place.ty, 0).saturating_sub(1));
                let end = layout.offset(0, last).next_multiple_of(align).saturating_add(size);
                let align = align.max(layout.align());
                (end.checked_next_multiple_of(align).unwrap_or(u64::MAX), align)
            }
        })
    }

    pub fn read(&mut self, place: Place) -> EvalResult<Bytes> {
        let layout = self.layout(place.ty)?;
        if layout.is_uninhabited() {
            return Err(self.invalid(place.ty));
        }
        self.read_part(place, 0, layout.size())
    }

    pub fn read_part(&mut self, place: Place, offset: u64, size: u64) -> EvalResult<Bytes> {
        let found = self.reach(self.encoding.moved(place.address, offset), size)?;
        if place.is_misaligned {
            return Err(Failure::Misaligned.into());
        }
        let Some((mut id, range)) = found else { return Ok(Bytes::new()) };
        if let Kind::Static(def) = self.memory[id].kind {
            id = self.static_contents(def)?;
        }
        self.spend(size / 32)?;
        Ok(Bytes::from_slice(self.memory[id].bytes.get(range).ok_or_else(Stop::unsupported)?))
    }

    pub fn write(&mut self, place: Place, value: &[Byte]) -> EvalResult<()> {
        let found = self.reach(place.address, value.len() as u64)?;
        if place.is_misaligned {
            return Err(Failure::Misaligned.into());
        }
        let Some((id, range)) = found else { return Ok(()) };
        match self.memory[id].kind {
            Kind::Static(def) if def == self.context.def => return Err(Failure::OwnStatic.into()),
            Kind::Static(_) => return Err(Failure::WritesStatic.into()),
            Kind::Local { .. } if !place.address.is_shared => self.memory[id].bytes[range].copy_from_slice(value),
            _ => return Err(Failure::ReadOnly.into()),
        }
        Ok(())
    }

    /// Where the bytes are that an access needs. One of no size needs none.
    pub fn reach(&self, address: Scalar, size: u64) -> EvalResult<Option<(AllocationId, Range<usize>)>> {
        if size == 0 {
            return Ok(None);
        }
        let id = address.allocation.filter(|&id| self.memory[id].kind != Kind::Freed).ok_or(Failure::Dangling)?;
        let end = address.bits + u128::from(size);
        if end > self.memory[id].size.into() {
            return Err(Failure::OutOfBounds.into());
        }
        Ok(Some((id, address.bits as usize..end as usize)))
    }

    /// Whether the static may hold another value when the program runs.
    pub fn can_change(&mut self, def: DefId) -> EvalResult<bool> {
        let ty = self.context.normalise(*declared_type(self.db, def));
        Ok(def_info(self.db, def).flags.intersects(DefFlags::MUTABLE | DefFlags::FOREIGN)
            || !self.layout(ty)?.is_frozen)
    }

    fn static_contents(&mut self, def: DefId) -> EvalResult<AllocationId> {
        let (info, is_in_static) = (def_info(self.db, def), self.is_in_static());
        if info.flags.contains(DefFlags::FOREIGN) {
            Err(Failure::ExternStatic(info.name).into())
        } else if def == self.context.def {
            Err(Failure::OwnStatic.into())
        } else if !is_in_static && self.can_change(def)? {
            Err(Failure::ReadsMutableStatic.into())
        } else {
            self.constant(Instance::new(def, &[]))
        }
    }

    fn is_in_static(&self) -> bool {
        def_info(self.db, self.context.def).kind == sage_resolve::DefKind::Static
    }
}
