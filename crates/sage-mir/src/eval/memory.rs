//! Allocations of bytes, and the scalars that are read from them.

use ra_ap_rustc_abi::Endian;
use rustc_hash::FxHashMap;
use sage_ir::diagnostic::{ConstError, Failure};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::Db;
use sage_types::Ty;
use serde::Serialize;
use smallvec::SmallVec;

use super::{EvalResult, Stop};
use crate::layout::target;

/// How many bytes one evaluation may hold at a time. Each takes eight of Sage's.
const BYTE_LIMIT: u64 = 1 << 26;

/// What an allocation counts as beside its bytes.
const OVERHEAD: u64 = 8;

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) struct AllocationId(u32);

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize)]
pub(super) enum Byte {
    Uninitialised,
    /// Part of a valid value that Sage does not know. It can be copied, and not looked at.
    Opaque,
    Plain(u8),
    /// A byte of the offset, and its position in the pointer.
    Pointer {
        byte: u8,
        position: u8,
        is_shared: bool,
        allocation: AllocationId,
    },
}

pub(super) type Bytes = SmallVec<[Byte; 8]>;

/// A number, or with an allocation an offset into that.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Scalar {
    pub bits: u128,
    pub allocation: Option<AllocationId>,
    /// Whether it comes from a shared reference, so that nothing may be written through it.
    pub is_shared: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(super) struct Allocation {
    pub kind: Kind,
    pub size: u64,
    pub align: u64,
    pub bytes: Vec<Byte>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Kind {
    /// Unless its address has been taken, its id can be used again.
    Local {
        is_borrowed: bool,
    },
    Freed,
    Constant,
    /// Its bytes are those of the static's own evaluation.
    Static(DefId),
    Function,
    /// The vtable of this type.
    Table(Ty),
}

/// The value of a constant: its own bytes first, then all that they lead to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(super) struct Value(Vec<Allocation>);

#[derive(Default)]
pub(super) struct Memory {
    allocations: Vec<Allocation>,
    unused: Vec<AllocationId>,
    statics: FxHashMap<DefId, AllocationId>,
    byte_count: u64,
}

/// How the target writes scalars.
#[derive(Copy, Clone)]
pub(super) struct Encoding {
    /// The size of a pointer.
    pub word: usize,
    is_big_endian: bool,
}

impl Memory {
    /// Fails if a value of this size would be past the limit.
    pub fn has_room(&self, size: u64) -> EvalResult<()> {
        if self.byte_count.saturating_add(size) > BYTE_LIMIT {
            return Err(Stop::Unknown(format!("it is past Sage's limit of {BYTE_LIMIT} bytes")));
        }
        Ok(())
    }

    pub fn allocate(&mut self, kind: Kind, size: u64, align: u64) -> EvalResult<AllocationId> {
        if let Kind::Static(def) = kind {
            let id = self.statics.get(&def).copied();
            let id = id.unwrap_or_else(|| self.insert(Allocation { kind, size, align, bytes: Vec::new() }));
            self.statics.insert(def, id);
            return Ok(id);
        }
        self.has_room(size)?;
        self.byte_count += size;
        let Some(id) = self.unused.pop() else {
            return Ok(self.insert(Allocation { kind, size, align, bytes: vec![Byte::Uninitialised; size as usize] }));
        };
        let reused = &mut self[id];
        (reused.kind, reused.size, reused.align) = (kind, size, align);
        reused.bytes.resize(size as usize, Byte::Uninitialised);
        Ok(id)
    }

    /// A pointer to a new allocation that cannot change.
    pub fn constant(&mut self, bytes: &[Byte], align: u64) -> EvalResult<Scalar> {
        let id = self.allocate(Kind::Constant, bytes.len() as u64, align)?;
        self[id].bytes.copy_from_slice(bytes);
        Ok(id.start())
    }

    fn insert(&mut self, allocation: Allocation) -> AllocationId {
        self.byte_count += OVERHEAD;
        self.allocations.push(allocation);
        AllocationId(self.allocations.len() as u32 - 1)
    }

    pub fn free(&mut self, id: AllocationId) {
        self.byte_count -= self[id].bytes.len() as u64;
        if std::mem::replace(&mut self[id].kind, Kind::Freed) == (Kind::Local { is_borrowed: false }) {
            self[id].bytes.clear();
            // The room that is kept for the next local does not count towards the limit, so it must be small.
            self[id].bytes.shrink_to(OVERHEAD as usize);
            self.unused.push(id);
        } else {
            self[id].bytes = Vec::new();
        }
    }

    /// Takes out an allocation and all that it leads to.
    pub fn export(mut self, root: AllocationId) -> EvalResult<Value> {
        let (mut order, mut new_ids, mut all) = (vec![root], FxHashMap::default(), Vec::new());
        new_ids.insert(root, AllocationId(0));
        while let Some(&old) = order.get(all.len()) {
            let mut allocation = Allocation { bytes: std::mem::take(&mut self[old].bytes), ..self[old] };
            match allocation.kind {
                Kind::Freed => return Err(Stop::Error(Box::new(ConstError::DanglingValue))),
                Kind::Local { .. } => allocation.kind = Kind::Constant,
                _ => {}
            }
            allocation.relocate(|id| {
                *new_ids.entry(id).or_insert_with(|| {
                    order.push(id);
                    AllocationId(order.len() as u32 - 1)
                })
            });
            all.push(allocation);
        }
        Ok(Value(all))
    }

    /// Gives the allocation that holds the value itself.
    pub fn import(&mut self, value: &Value) -> EvalResult<AllocationId> {
        let ids = value.0.iter().map(|it| self.allocate(it.kind, it.size, it.align)).collect::<EvalResult<Vec<_>>>()?;
        for (allocation, &id) in value.0.iter().zip(&ids) {
            self[id].bytes.clone_from(&allocation.bytes);
            self[id].relocate(|old| ids[old.0 as usize]);
        }
        Ok(ids[0])
    }
}

impl std::ops::Index<AllocationId> for Memory {
    type Output = Allocation;

    fn index(&self, id: AllocationId) -> &Allocation {
        &self.allocations[id.0 as usize]
    }
}

impl std::ops::IndexMut<AllocationId> for Memory {
    fn index_mut(&mut self, id: AllocationId) -> &mut Allocation {
        &mut self.allocations[id.0 as usize]
    }
}

impl Allocation {
    fn relocate(&mut self, mut change: impl FnMut(AllocationId) -> AllocationId) {
        for byte in &mut self.bytes {
            if let Byte::Pointer { allocation, .. } = byte {
                *allocation = change(*allocation);
            }
        }
    }
}

impl AllocationId {
    pub fn start(self) -> Scalar {
        Scalar { allocation: Some(self), ..Scalar::default() }
    }
}

impl Value {
    pub fn integer(&self, db: &dyn Db, krate: CrateId) -> EvalResult<u128> {
        Encoding::of(db, krate).integer(&self.0[0].bytes)
    }
}

impl Scalar {
    pub fn of(bits: impl Into<u128>) -> Scalar {
        Scalar { bits: bits.into(), ..Scalar::default() }
    }
}

impl Encoding {
    pub fn of(db: &dyn Db, krate: CrateId) -> Encoding {
        let target = target(db, krate).as_ref();
        Encoding {
            word: target.map_or(0, |target| target.pointer_size().bytes_usize()),
            is_big_endian: target.is_some_and(|target| target.endian == Endian::Big),
        }
    }

    /// The greatest `usize`.
    pub fn mask(self) -> u128 {
        (1 << (8 * self.word)) - 1
    }

    /// The pointer that lies this many bytes further, with wrapping.
    pub fn moved(self, pointer: Scalar, distance: impl Into<i128>) -> Scalar {
        Scalar { bits: pointer.bits.wrapping_add_signed(distance.into()) & self.mask(), ..pointer }
    }

    pub fn encode(self, Scalar { bits, allocation, is_shared }: Scalar, size: usize) -> Bytes {
        let each = bits.to_le_bytes().into_iter().zip(0..).take(size).map(|(byte, position)| match allocation {
            Some(allocation) => Byte::Pointer { byte, position, is_shared, allocation },
            None => Byte::Plain(byte),
        });
        let mut bytes: Bytes = each.collect();
        if self.is_big_endian {
            bytes.reverse();
        }
        bytes
    }

    /// A pointer, with the length or the vtable of a wide one.
    pub fn encode_pointer(self, address: Scalar, metadata: Option<Scalar>) -> Bytes {
        let mut bytes = self.encode(address, self.word);
        bytes.extend(metadata.into_iter().flat_map(|metadata| self.encode(metadata, self.word)));
        bytes
    }

    pub fn decode_pointer(self, bytes: &[Byte]) -> EvalResult<(Scalar, Option<Scalar>)> {
        let (address, rest) = bytes.split_at_checked(self.word).ok_or_else(Stop::unsupported)?;
        Ok((self.decode(address)?, if rest.is_empty() { None } else { Some(self.decode(rest)?) }))
    }

    pub fn decode(self, bytes: &[Byte]) -> EvalResult<Scalar> {
        let mut scalar = Scalar::default();
        for index in 0..bytes.len().min(size_of::<u128>()) {
            let (byte, allocation) = match bytes[if self.is_big_endian { bytes.len() - 1 - index } else { index }] {
                Byte::Uninitialised => return Err(Failure::Uninitialised.into()),
                Byte::Opaque => return Err(Stop::Opaque),
                Byte::Plain(byte) => (byte, None),
                Byte::Pointer { .. } if bytes.len() != self.word => return Err(Failure::PointerAsInteger.into()),
                Byte::Pointer { position, .. } if usize::from(position) != index => {
                    return Err(Failure::PartialPointer.into());
                }
                Byte::Pointer { byte, is_shared, allocation, .. } => {
                    scalar.is_shared = is_shared;
                    (byte, Some(allocation))
                }
            };
            if index > 0 && allocation != scalar.allocation {
                return Err(Failure::PartialPointer.into());
            }
            scalar.allocation = allocation;
            scalar.bits |= u128::from(byte) << (8 * index);
        }
        Ok(scalar)
    }

    pub fn integer(self, bytes: &[Byte]) -> EvalResult<u128> {
        let scalar = self.decode(bytes)?;
        if scalar.allocation.is_some() { Err(Failure::PointerAsInteger.into()) } else { Ok(scalar.bits) }
    }
}
