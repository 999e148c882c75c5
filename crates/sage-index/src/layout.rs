//! The bytes of an index file: a header, a hash table with linear probing, then the records. All are little-endian.
//!
//! Every part that a look-up reads has a checksum of its own, empty slots too: that is what tells damage from absence
//! without a pass over the file.

use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 8] = b"sageidx2";
pub(crate) const HEADER_SIZE: usize = 32;
pub(crate) const SLOT_SIZE: usize = 24;

/// A kind of record. Its name must be unique within a file.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Section(pub &'static str);

#[derive(Copy, Clone)]
pub(crate) struct Header {
    pub length: u64,
    /// A hash of the records. It seeds the slots' checksums, so that a page of another file does not pass for ours.
    pub content: u64,
    pub slot_count: u32,
}

#[derive(Copy, Clone, Default)]
pub(crate) struct Slot {
    pub key: u64,
    /// From the start of the file. Zero in an empty slot.
    pub offset: u32,
    pub length: u32,
    pub checksum: u32,
}

impl Section {
    #[inline]
    pub(crate) fn slot_key(self, key: u64) -> u64 {
        let name = self.0.bytes().fold(0, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3));
        scramble(scramble(key) ^ name)
    }
}

impl Header {
    pub fn write(self, output: &mut Vec<u8>) {
        let start = output.len();
        output.extend(MAGIC);
        output.extend(self.length.to_le_bytes());
        output.extend(self.content.to_le_bytes());
        output.extend(self.slot_count.to_le_bytes());
        output.extend(checksum(&output[start..], 0).to_le_bytes());
    }

    pub fn read(file: &[u8]) -> Option<Header> {
        let bytes = verified(file.get(..HEADER_SIZE)?, 0)?.strip_prefix(MAGIC)?;
        let header = Header {
            length: u64::from_le_bytes(field(bytes, 0)?),
            content: u64::from_le_bytes(field(bytes, 8)?),
            slot_count: u32::from_le_bytes(field(bytes, 16)?),
        };
        (header.length == file.len() as u64).then_some(header)
    }

    /// The slots in which a key may be, in the order to try them.
    pub fn probe(self, key: u64) -> impl Iterator<Item = u32> {
        let first = ((u128::from(key) * u128::from(self.slot_count)) >> 64) as u32;
        (first..self.slot_count).chain(0..first)
    }

    pub fn write_slot(self, number: u32, slot: Slot, output: &mut Vec<u8>) {
        output.extend(slot.key.to_le_bytes());
        output.extend(slot.offset.to_le_bytes());
        output.extend(slot.length.to_le_bytes());
        output.extend(slot.checksum.to_le_bytes());
        output.extend(self.slot_checksum(number, slot).to_le_bytes());
    }

    pub fn read_slot(self, number: u32, file: &[u8]) -> Option<Slot> {
        let start = HEADER_SIZE + number as usize * SLOT_SIZE;
        let bytes = file.get(start..start + SLOT_SIZE)?;
        let slot = Slot {
            key: u64::from_le_bytes(field(bytes, 0)?),
            offset: u32::from_le_bytes(field(bytes, 8)?),
            length: u32::from_le_bytes(field(bytes, 12)?),
            checksum: u32::from_le_bytes(field(bytes, 16)?),
        };
        (u32::from_le_bytes(field(bytes, 20)?) == self.slot_checksum(number, slot)).then_some(slot)
    }

    /// Every look-up checks a few slots, and a hash function for bytes would take most of its time.
    fn slot_checksum(self, number: u32, slot: Slot) -> u32 {
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let words = [pair(number, slot.checksum), slot.key, pair(slot.offset, slot.length)];
        (words.into_iter().fold(self.content, |hash, word| scramble(hash ^ word)) >> 32) as u32
    }
}

impl Slot {
    pub fn is_empty(self) -> bool {
        self.offset == 0
    }

    pub fn record(self, file: &[u8]) -> Option<&[u8]> {
        let record = file.get(self.offset as usize..)?.get(..self.length as usize)?;
        (checksum(record, 0) == self.checksum).then_some(record)
    }
}

pub(crate) fn checksum(bytes: &[u8], seed: u64) -> u32 {
    (scramble(xxh3_64(bytes) ^ seed) >> 32) as u32
}

/// Spreads each bit over all. No two numbers give the same.
#[inline]
fn scramble(bits: u64) -> u64 {
    let bits = (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// What stands before a final checksum, if that holds.
pub(crate) fn verified(bytes: &[u8], seed: u64) -> Option<&[u8]> {
    let (content, expected) = bytes.split_last_chunk()?;
    (checksum(content, seed) == u32::from_le_bytes(*expected)).then_some(content)
}

fn field<const SIZE: usize>(bytes: &[u8], offset: usize) -> Option<[u8; SIZE]> {
    bytes.get(offset..)?.first_chunk().copied()
}
