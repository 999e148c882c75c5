//! Some nodes of a graph as an index file, with the table from each node to those of them that read it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_index::{IndexFile, IndexWriter, Key, Section};
use serde::{Deserialize, Serialize};

use super::graph::{InputState, Node, NodeId};
use crate::subject::SubjectHash;

const HEADER: Section = Section("header");
const IDS: Section = Section("ids");
const NODES: Section = Section("nodes");
const READERS: Section = Section("readers");
/// In a layer that lies over another, the keys of [`NODES`] and those of [`IDS`].
const CONTENTS: Section = Section("contents");

pub(super) struct Layer(pub Arc<IndexFile>);

/// About the graph of which this is the top layer.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    /// The layer below.
    pub base: Option<Key>,
    pub next_id: NodeId,
    pub inputs: Vec<InputState>,
}

/// What it takes to write a layer again with more in it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Contents {
    pub nodes: Vec<NodeId>,
    pub ids: Vec<(SubjectHash, NodeId)>,
}

#[derive(Serialize, Deserialize)]
struct SortedIds(#[serde(with = "gaps")] Vec<NodeId>);

#[derive(Default)]
pub(super) struct LayerWriter {
    writer: IndexWriter,
    contents: Contents,
    readers: FxHashMap<NodeId, Vec<NodeId>>,
}

impl Layer {
    pub fn header(&self) -> Option<Header> {
        self.0.get(HEADER, 0)
    }

    pub fn contents(&self) -> Contents {
        self.0.get(CONTENTS, 0).unwrap_or_default()
    }

    pub fn id(&self, hash: SubjectHash) -> Option<NodeId> {
        self.0.get(IDS, hash.0)
    }

    /// None if the layer says nothing of it.
    pub fn node(&self, id: NodeId) -> Option<Option<Node>> {
        self.0.get(NODES, id.0.into())
    }

    /// The same, from the start of its record alone.
    pub fn holds(&self, id: NodeId) -> Option<bool> {
        self.0.get::<Option<()>>(NODES, id.0.into()).map(|node| node.is_some())
    }

    pub fn readers(&self, id: NodeId) -> Vec<NodeId> {
        self.0.get(READERS, id.0.into()).map_or_else(Vec::new, |SortedIds(readers)| readers)
    }
}

impl LayerWriter {
    pub fn add_id(&mut self, hash: SubjectHash, id: NodeId) {
        self.writer.put(IDS, hash.0, &id);
        self.contents.ids.push((hash, id));
    }

    pub fn add_node(&mut self, id: NodeId, node: Option<&Node>) {
        self.writer.put(NODES, id.0.into(), &node);
        self.contents.nodes.push(id);
        node.iter().flat_map(|node| &node.reads).for_each(|read| self.readers.entry(*read).or_default().push(id));
    }

    pub fn finish(mut self, header: &Header) -> Vec<u8> {
        for (id, mut readers) in self.readers {
            readers.sort_unstable();
            self.writer.put(READERS, id.0.into(), &SortedIds(readers));
        }
        if header.base.is_some() {
            self.writer.put(CONTENTS, 0, &self.contents);
        }
        self.writer.put(HEADER, 0, header);
        self.writer.finish()
    }
}

/// Sorted ids, each as its distance from the one before: most then take a byte.
pub(super) mod gaps {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::NodeId;

    pub fn serialize<S: Serializer>(ids: &[NodeId], serializer: S) -> Result<S::Ok, S::Error> {
        let mut last = 0;
        serializer.collect_seq(ids.iter().map(|id| id.0 - std::mem::replace(&mut last, id.0)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<NodeId>, D::Error> {
        let (mut ids, mut last) = (Vec::<NodeId>::deserialize(deserializer)?, 0_u32);
        for id in &mut ids {
            last = last.wrapping_add(id.0);
            id.0 = last;
        }
        Ok(ids)
    }
}
