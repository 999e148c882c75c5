//! Some nodes of a graph as an index file, with the table from each node to those of them that read it.
//!
//! Most nodes are smaller than the slot that a record costs, so each record holds several.

use std::sync::Arc;

use sage_index::{IndexFile, IndexWriter, Key, Section};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::chunks::{ChunkNumber, ChunkWriter, Chunked};
use super::graph::InputState;
use super::node::{Encoded, NodeId, decode_ids, encode_ids};
use crate::subject::SubjectHash;

const HEADER: Section = Section("header");
/// How many records [`IDS`] has.
const BUCKETS: Section = Section("buckets");
/// By [`bucket`], hashes with their ids.
const IDS: Section = Section("ids");
/// No bytes stand for a node that no longer holds.
const NODES: Chunked = Chunked { chunks: Section("nodes"), large: Section("large nodes") };
const READERS: Chunked = Chunked { chunks: Section("readers"), large: Section("many readers") };
/// In a layer that lies over another, the chunks of [`NODES`].
const CONTENTS: Section = Section("contents");

const IDS_IN_BUCKET: usize = 16;
/// A hash, then an id.
const ID_BYTES: usize = 12;

pub(super) struct Layer {
    pub file: Arc<IndexFile>,
    buckets: u64,
}

/// About the graph of which this is the top layer.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// The layer below.
    pub base: Option<Key>,
    pub next_id: NodeId,
    pub inputs: Vec<InputState>,
}

pub(super) struct LayerWriter {
    writer: IndexWriter,
    nodes: ChunkWriter,
    /// What is read in the high half, and its reader in the low.
    edges: Vec<u64>,
}

impl Layer {
    pub fn new(file: Arc<IndexFile>) -> Option<Layer> {
        Some(Layer { buckets: file.get(BUCKETS, 0)?, file })
    }

    pub fn header(&self) -> Option<Header> {
        self.file.get(HEADER, 0)
    }

    pub fn id(&self, hash: SubjectHash) -> Option<NodeId> {
        self.bucket(bucket(hash, self.buckets)).find(|(other, _)| *other == hash).map(|(_, id)| id)
    }

    pub fn ids(&self) -> impl Iterator<Item = (SubjectHash, NodeId)> {
        (0..self.buckets).flat_map(|number| self.bucket(number))
    }

    /// Encoded. None if the layer says nothing of it, and empty if it no longer holds.
    pub fn node(&self, id: NodeId) -> Option<&[u8]> {
        NODES.get(&self.file, id)
    }

    /// Those of which a layer over another says something.
    pub fn node_ids(&self) -> Vec<NodeId> {
        let chunks: Vec<ChunkNumber> = self.file.get(CONTENTS, 0).unwrap_or_default();
        chunks.into_iter().flat_map(|chunk| NODES.ids_in(&self.file, chunk)).collect()
    }

    pub fn readers(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        decode_ids(READERS.get(&self.file, id).unwrap_or_default())
    }

    fn bucket(&self, number: u64) -> impl Iterator<Item = (SubjectHash, NodeId)> {
        let (entries, _) = self.file.get::<&[u8]>(IDS, number).unwrap_or_default().as_chunks::<ID_BYTES>();
        entries.iter().map(|&[hash @ .., a, b, c, d]| {
            (SubjectHash(u64::from_le_bytes(hash)), NodeId(u32::from_le_bytes([a, b, c, d])))
        })
    }
}

impl LayerWriter {
    /// `bytes` is the size of all the nodes.
    pub fn new(bytes: usize) -> LayerWriter {
        let (writer, edges) = (IndexWriter::with_room(2 * bytes), Vec::with_capacity(bytes / 4));
        LayerWriter { writer, nodes: ChunkWriter::new(NODES), edges }
    }

    /// In the order of their ids.
    pub fn add_node(&mut self, id: NodeId, bytes: &[u8]) {
        self.nodes.add(&mut self.writer, id, bytes);
        let reads = Encoded::of(bytes).into_iter().flat_map(Encoded::reads);
        self.edges.extend(reads.map(|read| u64::from(read.0) << 32 | u64::from(id.0)));
    }

    pub fn finish(self, ids: Vec<(SubjectHash, NodeId)>, header: &Header) -> Vec<u8> {
        let LayerWriter { mut writer, nodes, edges } = self;
        let chunks = nodes.finish(&mut writer);
        if header.base.is_some() {
            writer.put(CONTENTS, 0, &chunks);
        }
        write_readers(edges, &mut writer);
        write_ids(ids, &mut writer);
        writer.put(HEADER, 0, header);
        writer.finish()
    }
}

fn write_readers(mut edges: Vec<u64>, writer: &mut IndexWriter) {
    edges.sort_unstable();
    let mut chunks = ChunkWriter::new(READERS);
    for to_one in edges.chunk_by(|first, second| first >> 32 == second >> 32) {
        let readers = encode_ids(to_one.iter().map(|edge| NodeId(*edge as u32)));
        chunks.add(writer, NodeId((to_one[0] >> 32) as u32), &readers);
    }
    chunks.finish(writer);
}

fn write_ids(mut ids: Vec<(SubjectHash, NodeId)>, writer: &mut IndexWriter) {
    let (buckets, mut bytes) = (ids.len().div_ceil(IDS_IN_BUCKET) as u64, Vec::new());
    writer.put(BUCKETS, 0, &buckets);
    ids.sort_unstable_by_key(|(hash, _)| hash.0);
    for in_one in ids.chunk_by(|(first, _), (second, _)| bucket(*first, buckets) == bucket(*second, buckets)) {
        bytes.clear();
        for (hash, id) in in_one {
            bytes.extend_from_slice(&hash.0.to_le_bytes());
            bytes.extend_from_slice(&id.0.to_le_bytes());
        }
        writer.put(IDS, bucket(in_one[0].0, buckets), Bytes::new(&bytes));
    }
}

/// It grows with the hash.
fn bucket(hash: SubjectHash, buckets: u64) -> u64 {
    ((u128::from(hash.0) * u128::from(buckets)) >> 64) as u64
}
