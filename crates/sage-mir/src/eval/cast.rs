//! `as`, and unsizing.

use sage_resolve::Primitive;
use sage_types::{Head, Ty};

use super::machine::Machine;
use super::memory::{Bytes, Kind, Scalar};
use super::{EvalResult, Stop, floats};
use crate::layout::{last_part, revealed};

impl Machine<'_, '_> {
    pub fn cast(&mut self, mut value: Bytes, source: Ty, target: Ty) -> EvalResult<Bytes> {
        let bits = match (source.head(), target.head()) {
            (Head::Function(_), Head::Pointer { .. }) => return self.function_pointer(),
            (Head::Pointer { .. } | Head::FunctionPointer(_), Head::Pointer { .. } | Head::FunctionPointer(_)) => {
                value.truncate(self.layout(target)?.size() as usize);
                return Ok(value);
            }
            (Head::Adt(_), _) => {
                let place = self.temporary(&value, source)?;
                self.discriminant(place)?.cast_unsigned()
            }
            (Head::Primitive(_), _) => self.convert(self.encoding.integer(&value)?, source, target)?,
            _ => return Err(Stop::unsupported()),
        };
        self.number(bits, target)
    }

    fn convert(&mut self, bits: u128, source: Ty, target: Ty) -> EvalResult<u128> {
        let (from, to) = (self.integer_type(source)?, self.integer_type(target)?);
        let signed = from.extended(bits);
        Ok(match target.head() {
            _ if source.is_float() => match floats::value(bits, source)? {
                value if target.is_float() => floats::bits(value, target)?,
                value if to.is_signed => (value as i128).clamp(to.least(), !to.least()).cast_unsigned(),
                value => (value as u128).min(to.mask()),
            },
            Head::Primitive(Primitive::F32) => {
                (if from.is_signed { signed as f32 } else { bits as f32 }).to_bits().into()
            }
            _ if target.is_float() => floats::bits(if from.is_signed { signed as f64 } else { bits as f64 }, target)?,
            _ => signed.cast_unsigned(),
        })
    }

    /// For a pointer, or a struct that holds nothing else.
    pub fn unsize(&mut self, value: Bytes, source: Ty, target: Ty) -> EvalResult<Bytes> {
        let (address, metadata) = self.encoding.decode_pointer(&value)?;
        let (db, context) = (self.db, self.context.environment);
        let (mut from, mut to) = (source, target);
        while let Head::Adt(_) = from.head() {
            let pairs = from.arguments().iter().copied().zip(to.arguments().iter().copied());
            let Some(differing) = pairs.clone().find(|(from, to)| from != to) else { return Ok(value) };
            if !self.layout(differing.1)?.is_sized() {
                (from, to) = (differing.0.reference(false), differing.1.reference(false));
            } else {
                (from, to) = differing;
            }
        }
        (from, to) = (from.first(), to.first());
        while metadata.is_none()
            && let Some(inner) = last_part(db, context, to)
        {
            (from, to) = (last_part(db, context, from).ok_or_else(Stop::unsupported)?, inner);
        }
        let metadata = match (metadata, to.head(), revealed(db, context, from).argument(1).head()) {
            (Some(metadata), ..) => metadata,
            (None, Head::Dyn, _) => self.memory.allocate(Kind::Table(from), 0, 1)?.start(),
            (None, Head::Slice, Head::Integer(length)) => Scalar::of(length.cast_unsigned()),
            (None, Head::Slice, Head::Parameter { .. }) => return Err(Stop::Generic),
            _ => return Err(Stop::unsupported()),
        };
        Ok(self.encoding.encode_pointer(address, Some(metadata)))
    }
}
