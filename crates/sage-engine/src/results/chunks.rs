//! Some bytes for each of many nodes, with those of neighbouring ids in one record of an index file.

use sage_index::{IndexFile, IndexWriter, Section};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::node::NodeId;

const IDS_IN_CHUNK: u32 = 8;
/// A longer value has a record of its own, since reading a record costs a checksum of all of it.
const LONGEST_SHARED: usize = 400;

/// Where such values lie.
#[derive(Copy, Clone)]
pub(super) struct Chunked {
    pub chunks: Section,
    /// By id.
    pub large: Section,
}

#[derive(Copy, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ChunkNumber(u32);

/// A chunk is a run of these.
#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    /// From the chunk's first id.
    offset: u8,
    /// None for a large value.
    #[serde(borrow)]
    bytes: Option<&'a Bytes>,
}

pub(super) struct ChunkWriter {
    place: Chunked,
    /// The last is the one that `chunk` holds.
    numbers: Vec<ChunkNumber>,
    chunk: Vec<u8>,
}

impl Chunked {
    pub fn get(self, file: &IndexFile, id: NodeId) -> Option<&[u8]> {
        let (number, offset) = split(id);
        let entry = self.entries(file, number).find(|entry| entry.offset == offset)?;
        entry.bytes.map(|bytes| &**bytes).or_else(|| file.get(self.large, id.0.into()))
    }

    pub fn ids_in(self, file: &IndexFile, number: ChunkNumber) -> impl Iterator<Item = NodeId> {
        self.entries(file, number).map(move |entry| NodeId(number.0 * IDS_IN_CHUNK + u32::from(entry.offset)))
    }

    fn entries(self, file: &IndexFile, number: ChunkNumber) -> impl Iterator<Item = Entry<'_>> {
        let mut rest: &[u8] = file.get(self.chunks, number.0.into()).unwrap_or_default();
        std::iter::from_fn(move || {
            let entry;
            (entry, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(entry)
        })
    }
}

impl ChunkWriter {
    pub fn new(place: Chunked) -> ChunkWriter {
        ChunkWriter { place, numbers: Vec::new(), chunk: Vec::new() }
    }

    /// In the order of their ids.
    pub fn add(&mut self, writer: &mut IndexWriter, id: NodeId, value: &[u8]) {
        let (number, offset) = split(id);
        if self.numbers.last() != Some(&number) {
            self.flush(writer);
            self.numbers.push(number);
        }
        let mut entry = Entry { offset, bytes: Some(Bytes::new(value)) };
        if let Some(large) = entry.bytes.take_if(|bytes| bytes.len() > LONGEST_SHARED) {
            writer.put(self.place.large, id.0.into(), large);
        }
        postcard::to_io(&entry, &mut self.chunk).expect("bytes can be written");
    }

    /// Gives the chunks that it has written.
    pub fn finish(mut self, writer: &mut IndexWriter) -> Vec<ChunkNumber> {
        self.flush(writer);
        self.numbers
    }

    fn flush(&mut self, writer: &mut IndexWriter) {
        if let Some(number) = self.numbers.last() {
            writer.put(self.place.chunks, number.0.into(), Bytes::new(&self.chunk));
            self.chunk.clear();
        }
    }
}

fn split(id: NodeId) -> (ChunkNumber, u8) {
    (ChunkNumber(id.0 / IDS_IN_CHUNK), (id.0 % IDS_IN_CHUNK) as u8)
}
