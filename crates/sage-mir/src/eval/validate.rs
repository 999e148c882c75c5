//! The finished value of a constant, and all that it refers to, must be one that its type allows.

use rustc_hash::FxHashSet;
use sage_resolve::{DefFlags, Primitive, def_info};
use sage_types::{Head, Ty};

use super::machine::Machine;
use super::memory::{Byte, Kind};
use super::place::Place;
use super::{EvalResult, Stop};
use crate::layout::{revealed, tail};

impl Machine<'_, '_> {
    pub fn validate(&mut self, root: Place) -> EvalResult<()> {
        let (mut pending, mut followed) = (vec![root], FxHashSet::default());
        let mut empty_types = FxHashSet::default();
        while let Some(place) = pending.pop() {
            self.spend(1)?;
            let place = Place { ty: revealed(self.db, self.context.environment, place.ty), ..place };
            // All values of a type without a size are alike.
            if self.layout(place.ty).is_ok_and(|it| it.size() == 0)
                && place.metadata.is_none()
                && !empty_types.insert(place.ty)
            {
                continue;
            }
            let count = pending.len();
            match self.is_valid(place, &mut pending) {
                Ok(true) | Err(Stop::Opaque) => {}
                Ok(false) | Err(Stop::Error(_)) => return Err(self.invalid(place.ty)),
                Err(stop) => return Err(stop),
            }
            if place.ty.is_reference() && pending.len() > count && !followed.insert(pending[count]) {
                pending.pop();
            }
        }
        Ok(())
    }

    /// Adds the parts of the value to `pending`.
    fn is_valid(&mut self, place: Place, pending: &mut Vec<Place>) -> EvalResult<bool> {
        let (layout, encoding) = (self.layout(place.ty)?, self.encoding);
        if let Some((range, size)) = layout.restriction {
            let scalar = encoding.decode(&self.read_part(place, 0, size)?)?;
            if if scalar.allocation.is_some() { self.may_be_null(scalar) } else { !range.contains(scalar.bits) } {
                return Ok(false);
            }
        }
        match place.ty.head() {
            _ if layout.is_uninhabited() => return Ok(false),
            Head::Primitive(Primitive::Str) => return self.are_numbers(place),
            Head::Primitive(primitive) => {
                let bits = encoding.integer(&self.read(place)?)?;
                return Ok(match primitive {
                    Primitive::Bool => bits <= 1,
                    Primitive::Char => char::from_u32(bits as u32).is_some(),
                    _ => true,
                });
            }
            Head::FunctionPointer(_) => {
                let pointer = encoding.decode(&self.read(place)?)?;
                return Ok(
                    pointer.bits == 0 && pointer.allocation.is_some_and(|id| self.memory[id].kind == Kind::Function)
                );
            }
            Head::Pointer { .. } => {
                let metadata = encoding.decode_pointer(&self.read(place)?)?.1;
                if metadata.is_some() && tail(self.db, self.context.environment, place.ty.first()).head() == Head::Dyn {
                    self.erased_type(Place { metadata, ..place })?;
                }
            }
            Head::Reference { mutable } => return self.is_valid_reference(place, mutable, pending),
            Head::Array | Head::Slice if place.ty.first().is_integer() || place.ty.first().is_float() => {
                return self.are_numbers(place);
            }
            Head::Array | Head::Slice if place.ty.first() == Ty::bool() => {
                let size = self.extent(place)?.0;
                return Ok(self
                    .read_part(place, 0, size)?
                    .iter()
                    .all(|byte| matches!(byte, Byte::Plain(0 | 1) | Byte::Opaque)));
            }
            Head::Array | Head::Slice => {
                let is_uniform = self.layout(place.ty.first())?.size() == 0;
                let count = self.length(place)?.min(if is_uniform { 1 } else { u64::MAX });
                self.memory.has_room(count.saturating_mul(size_of::<Place>() as u64 / 8))?;
                for index in 0..count {
                    pending.push(self.element(place, index)?);
                }
            }
            Head::Dyn => pending.push(Place { ty: self.erased_type(place)?, metadata: None, ..place }),
            Head::Adt(_) if self.context.is_union(place.ty) => {}
            Head::Adt(_) | Head::Tuple | Head::Closure(_) => {
                let variant = self.variant(place)?;
                pending.extend(self.parts(place, variant)?);
            }
            _ => {}
        }
        Ok(true)
    }

    fn are_numbers(&mut self, place: Place) -> EvalResult<bool> {
        let size = self.extent(place)?.0;
        Ok(self.read_part(place, 0, size)?.iter().all(|byte| matches!(byte, Byte::Plain(_) | Byte::Opaque)))
    }

    fn is_valid_reference(&mut self, place: Place, mutable: bool, pending: &mut Vec<Place>) -> EvalResult<bool> {
        let pointer = self.read(place)?;
        let target = self.pointee(&pointer, place.ty.first())?;
        let (size, kind) = (self.extent(target)?.0, target.address.allocation.map(|id| self.memory[id].kind));
        if let Some(Kind::Static(def)) = kind
            && def_info(self.db, def).flags.contains(DefFlags::FOREIGN)
        {
            return Ok(true);
        }
        self.reach(target.address, size)?;
        // A static is checked where it stands, and may be one that refers back to this value.
        if !matches!(kind, Some(Kind::Static(_))) {
            pending.push(target);
        }
        let is_read_only = mutable && size > 0 && target.address.is_shared;
        Ok(!target.is_misaligned && !self.may_be_null(target.address) && !is_read_only)
    }
}
