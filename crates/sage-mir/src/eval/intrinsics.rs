//! The functions of `core::intrinsics`, by name. One that is not here runs the body that std gives as a fallback.

use sage_ir::diagnostic::Failure;
use sage_syntax::Symbol;
use sage_types::{Flags, Head, Instance, Ty, signature};

use super::machine::Machine;
use super::memory::{Byte, Bytes, Kind, Scalar};
use super::place::Place;
use super::program::Program;
use super::{EvalResult, Stop, floats};
use crate::layout::layout;

/// What `ptr_guaranteed_cmp` gives where it cannot tell.
const UNDECIDED: u8 = 2;

impl Machine<'_, '_> {
    pub fn intrinsic(&mut self, name: &str, instance: Instance, values: Vec<Bytes>, output: Ty) -> EvalResult<Bytes> {
        let types = Ty::tuple(instance.arguments());
        let (ty, undefined) = (types.first(), || Stop::from(Failure::Precondition(Symbol::new(name))));
        match (name, &values[..]) {
            ("size_of", []) => self.exact_layout(ty).and_then(|layout| self.number(layout.size(), output)),
            ("align_of" | "min_align_of", []) => self.layout(ty).and_then(|layout| self.number(layout.align(), output)),
            ("size_of_val" | "align_of_val" | "min_align_of_val", [pointer]) => {
                self.exact_layout(ty)?;
                let (size, align) = self.pointee(pointer, ty).and_then(|place| self.extent(place))?;
                self.number(if name == "size_of_val" { size } else { align }, output)
            }
            ("needs_drop", []) => {
                let is_copy = || self.context.implements(ty, self.context.lang.copy) == Some(true);
                let has_hidden_part = layout(self.db, self.context.environment, ty).is_ok_and(|it| it.has_hidden_part);
                let needs_drop = self.context.needs_drop(ty) || has_hidden_part && !is_copy();
                if ty.has(Flags::PARAMETER) { Err(Stop::Generic) } else { self.number(needs_drop, output) }
            }
            ("caller_location", []) => {
                let location = self.filled(Byte::Opaque, output.first())?;
                Ok(self.encoding.encode_pointer(self.temporary(&location, output.first())?.address, None))
            }
            ("variant_count", []) => self.layout(ty).and_then(|it| self.number(it.discriminants.len() as u64, output)),
            ("type_id" | "type_name", []) => self.filled(Byte::Opaque, output),
            ("ub_checks" | "overflow_checks", []) => self.number(true, output),
            ("is_val_statically_known" | "contract_checks", _) => self.number(false, output),
            ("likely" | "unlikely" | "black_box", [value]) => Ok(value.clone()),
            ("forget" | "cold_path" | "assert_zero_valid" | "assert_mem_uninitialized_valid", _) => Ok(Bytes::new()),
            ("assert_inhabited", []) if self.layout(ty)?.is_uninhabited() => Err(self.invalid(ty)),
            ("assume", [holds]) if self.encoding.integer(holds)? == 0 => Err(undefined()),
            ("assume" | "assert_inhabited", _) => Ok(Bytes::new()),
            ("unreachable", []) => Err(Failure::Unreachable.into()),
            ("abort", []) => Err(Failure::Panic(None).into()),
            ("select_unpredictable", [holds, then, otherwise]) => {
                Ok(if self.encoding.integer(holds)? == 0 { otherwise } else { then }.clone())
            }
            ("transmute" | "transmute_unchecked", [value]) => match self.layout(types.argument(1))? {
                layout if layout.is_uninhabited() => Err(self.invalid(types.argument(1))),
                layout if layout.size() != value.len() as u64 => Err(Stop::unsupported()),
                _ => Ok(value.clone()),
            },
            ("const_eval_select", [tuple, ..]) => {
                let parts = self.temporary(tuple, ty).and_then(|tuple| self.parts(tuple, 0))?;
                let values = parts.into_iter().map(|part| self.read(part)).collect::<EvalResult<_>>()?;
                self.invoke(Instance::of_function(types.argument(1)).ok_or_else(Stop::unsupported)?, values, output)
            }
            ("discriminant_value", [pointer]) => {
                let value = self.pointee(pointer, ty).and_then(|place| self.discriminant(place))?;
                self.number(value.cast_unsigned(), output)
            }
            _ => match self.memory_intrinsic(name, types, &values, output)? {
                Some(value) => Ok(value),
                None => self.other_intrinsic(name, instance, values, output),
            },
        }
    }

    /// None if there is no such intrinsic.
    fn memory_intrinsic(&mut self, name: &str, types: Ty, values: &[Bytes], output: Ty) -> EvalResult<Option<Bytes>> {
        let (encoding, ty) = (self.encoding, types.first());
        let undefined = || Stop::from(Failure::Precondition(Symbol::new(name)));
        let value = match (name, values) {
            ("ptr_metadata", [pointer]) => pointer.iter().copied().skip(encoding.word).collect(),
            ("aggregate_raw_ptr", [address, metadata]) => address.iter().chain(metadata).copied().collect(),
            ("read_via_copy" | "volatile_load", [pointer]) => self.pointee(pointer, ty).and_then(|it| self.load(it))?,
            ("write_via_move" | "volatile_store", [pointer, value]) => {
                self.pointee(pointer, ty).and_then(|place| self.write(place, value)).map(|()| Bytes::new())?
            }
            ("typed_swap_nonoverlapping", [left, right]) => {
                let (left, right) = (self.pointee(left, ty)?, self.pointee(right, ty)?);
                let (old_left, old_right) = (self.read(left)?, self.read(right)?);
                self.write(left, &old_right).and_then(|()| self.write(right, &old_left)).map(|()| Bytes::new())?
            }
            ("copy" | "copy_nonoverlapping", [source, target, count]) => {
                let (source, target, size) =
                    (self.pointee(source, ty)?, self.pointee(target, ty)?, self.size_of_many(ty, count)?);
                let (bytes, [from, to]) = (self.read_part(source, 0, size)?, [source.address, target.address]);
                if name != "copy" && from.allocation == to.allocation && from.bits.abs_diff(to.bits) < size.into() {
                    return Err(undefined());
                }
                self.write(target, &bytes).map(|()| Bytes::new())?
            }
            ("write_bytes", [target, byte, count]) => {
                let (target, size) = (self.pointee(target, ty)?, self.size_of_many(ty, count)?);
                self.reach(target.address, size)?;
                self.memory.has_room(size).and_then(|()| self.spend(size / 32))?;
                self.write(target, &byte.repeat(size as usize)).map(|()| Bytes::new())?
            }
            ("compare_bytes", [left, right, count]) => {
                let order = self.plain_bytes(left, count)?.cmp(&self.plain_bytes(right, count)?);
                self.number((order as i128).cast_unsigned(), output)?
            }
            ("raw_eq", [left, right]) => {
                let size = self.layout(ty).and_then(|layout| self.number(layout.size(), Ty::usize()))?;
                let is_equal = self.plain_bytes(left, &size)? == self.plain_bytes(right, &size)?;
                self.number(is_equal, output)?
            }
            ("offset" | "arith_offset" | "slice_get_unchecked", [pointer, count]) => {
                let count_type =
                    if name == "offset" { types.argument(1) } else { Ty::primitive(sage_resolve::Primitive::Isize) };
                let count = self.integer_type(count_type)?.extended(encoding.integer(count)?);
                let (start, distance) = (
                    encoding.decode_pointer(pointer)?.0,
                    count.wrapping_mul(self.layout(output.first())?.size().into()),
                );
                let end = encoding.moved(start, distance);
                if name != "arith_offset" {
                    self.reach(
                        if distance < 0 { end } else { start },
                        distance.unsigned_abs().try_into().unwrap_or(u64::MAX),
                    )?;
                }
                encoding.encode_pointer(end, None)
            }
            ("ptr_offset_from" | "ptr_offset_from_unsigned", [left, right]) => {
                let (left, right, size) =
                    (encoding.decode(left)?, encoding.decode(right)?, i128::from(self.layout(ty)?.size()));
                let distance = left.bits.cast_signed() - right.bits.cast_signed();
                self.reach(if distance < 0 { left } else { right }, distance.unsigned_abs() as u64)?;
                if left.allocation != right.allocation
                    || distance.checked_rem(size) != Some(0)
                    || distance < 0 && name.ends_with("unsigned")
                {
                    return Err(undefined());
                }
                self.number((distance / size).cast_unsigned(), output)?
            }
            ("ptr_guaranteed_cmp", [left, right]) => {
                let answer =
                    self.compare_addresses(encoding.decode_pointer(left)?.0, encoding.decode_pointer(right)?.0);
                self.number(answer, output)?
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }

    fn other_intrinsic(&mut self, name: &str, instance: Instance, values: Vec<Bytes>, output: Ty) -> EvalResult<Bytes> {
        let ty =
            signature(self.db, instance.def).inputs.first().map_or(Ty::UNIT, |ty| ty.substitute(instance.arguments()));
        if let Head::Primitive(_) = ty.head() {
            let operands =
                values.iter().map(|value| self.encoding.integer(value)).collect::<EvalResult<Vec<u128>>>()?;
            let found = if ty.is_float() {
                floats::intrinsic(name, &operands, ty)?.map(|bits| self.number(bits, output)).transpose()?
            } else {
                self.integer_intrinsic(name, &operands, ty, output)?
            };
            if let Some(value) = found {
                return Ok(value);
            }
        }
        let fallback = Program::of_item(self.db, instance.def).ok_or_else(|| self.unreadable(instance.def))?;
        // Some only stand in for the compiler's own code, and panic.
        self.enter(&fallback, Ty::tuple(instance.arguments()), values).map_err(|stop| match stop {
            Stop::Error(_) => self.unreadable(instance.def),
            other => other,
        })
    }

    fn size_of_many(&mut self, ty: Ty, count: &[Byte]) -> EvalResult<u64> {
        Ok(self.layout(ty)?.size().saturating_mul(self.encoding.integer(count)? as u64))
    }

    fn plain_bytes(&mut self, pointer: &[Byte], count: &[Byte]) -> EvalResult<Vec<u8>> {
        let place = self.pointee(pointer, Ty::UNIT)?;
        self.bytes_at(place, self.encoding.integer(count)? as u64)
    }

    pub fn bytes_at(&mut self, place: Place, count: u64) -> EvalResult<Vec<u8>> {
        let bytes = self.read_part(place, 0, count)?;
        bytes.iter().map(|&byte| Ok(self.encoding.integer(&[byte])? as u8)).collect()
    }

    /// The contents of a `str`.
    pub fn text(&mut self, place: Place) -> EvalResult<String> {
        Ok(String::from_utf8_lossy(&self.bytes_at(place, self.length(place)?)?).into_owned())
    }

    fn compare_addresses(&self, left: Scalar, right: Scalar) -> u8 {
        match (left.allocation, right.allocation) {
            (None, None) => (left.bits == right.bits).into(),
            (Some(_), None) if right.bits == 0 && !self.may_be_null(left) => 0,
            (None, Some(_)) if left.bits == 0 && !self.may_be_null(right) => 0,
            _ => UNDECIDED,
        }
    }

    pub fn may_be_null(&self, pointer: Scalar) -> bool {
        let Some(id) = pointer.allocation else { return pointer.bits == 0 };
        let allocation = &self.memory[id];
        allocation.kind != Kind::Function
            && pointer.bits > allocation.size.into()
            && pointer.bits.is_multiple_of(allocation.align.into())
    }
}
