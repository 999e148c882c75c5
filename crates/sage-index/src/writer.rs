//! Gathers records and lays them out as an index file.

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::layout::{HEADER_SIZE, Header, SLOT_SIZE, Section, Slot, checksum};

#[derive(Default)]
pub struct IndexWriter {
    /// Their offsets count from the start of `records`.
    slots: Vec<Slot>,
    records: Vec<u8>,
}

impl IndexWriter {
    /// For a large file, which would be copied each time that it outgrows its buffer. Room that is not used costs nothing.
    pub fn with_room(bytes: usize) -> IndexWriter {
        IndexWriter { slots: Vec::new(), records: Vec::with_capacity(bytes) }
    }

    /// `key` must be a stable hash. A later record with the same section and key replaces an earlier one.
    pub fn put<T: Serialize + ?Sized>(&mut self, section: Section, key: u64, record: &T) {
        let start = self.records.len();
        if let Err(error) = postcard::to_io(record, &mut self.records) {
            // An empty record does not decode, so its reader sees damage rather than absence.
            tracing::error!("a record of `{}` cannot be stored: {error}", section.0);
            self.records.truncate(start);
        }
        let record = &self.records[start..];
        self.slots.push(Slot {
            key: section.slot_key(key),
            offset: start as u32,
            length: record.len() as u32,
            checksum: checksum(record, 0),
        });
    }

    pub fn finish(self) -> Vec<u8> {
        // At two thirds full, a miss reads five slots on average: two cache lines.
        let slot_count = self.slots.len() + self.slots.len() / 2 + 1;
        let records_start = HEADER_SIZE + slot_count * SLOT_SIZE;
        let length = records_start + self.records.len();
        let header = Header { length: length as u64, content: xxh3_64(&self.records), slot_count: slot_count as u32 };

        let mut table = vec![Slot::default(); slot_count];
        for slot in self.slots {
            let is_free = |other: Slot| other.is_empty() || other.key == slot.key;
            if let Some(number) = header.probe(slot.key).find(|&number| is_free(table[number as usize])) {
                table[number as usize] = Slot { offset: slot.offset.wrapping_add(records_start as u32), ..slot };
            }
        }

        let mut head = Vec::with_capacity(records_start);
        header.write(&mut head);
        for (number, slot) in (0..).zip(table) {
            header.write_slot(number, slot, &mut head);
        }
        let mut file = self.records;
        file.reserve_exact(records_start);
        file.splice(..0, head);
        file
    }
}
