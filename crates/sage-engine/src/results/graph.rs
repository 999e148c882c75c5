//! What each result and fact of one crate has read.
//!
//! Every node that is there holds, and so does all that it reads. The graph is three layers, of which the upper wins: a
//! large base, a small file of what has changed since, and what has changed in this process.

use rustc_hash::FxHashMap;
use sage_index::Key;
use sage_resolve::fact::Fingerprint;
use serde::{Deserialize, Serialize};

use super::layer::Layer;
use super::node::{Encoded, Node, NodeId};
use crate::files::Generation;
use crate::subject::{Subject, SubjectHash};

/// An input, in the state in which the graph holds.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct InputState {
    pub id: NodeId,
    pub subject: Subject,
    pub state: Fingerprint,
}

#[derive(Default)]
pub(super) struct Graph {
    pub base: Option<(Key, Layer)>,
    pub delta: Option<Layer>,
    pub recent: Recent,
    pub inputs: Vec<InputState>,
    pub next_id: NodeId,
    /// The last in which it was found to hold.
    pub generation: Option<Generation>,
    /// Whether a process that loads it would have to do again some of what this one has done.
    pub is_unsaved: bool,
}

#[derive(Default)]
pub(super) struct Recent {
    /// Encoded. Empty for one that no longer holds.
    pub nodes: FxHashMap<NodeId, Box<[u8]>>,
    pub ids: FxHashMap<SubjectHash, NodeId>,
    /// Made only when it is needed: a first check adds millions of edges, and asks for no reader.
    readers: FxHashMap<NodeId, Vec<NodeId>>,
    not_in_readers: Vec<NodeId>,
}

impl Graph {
    /// None unless it holds.
    pub fn node(&self, id: NodeId) -> Option<Encoded<'_>> {
        Encoded::of(self.bytes(id))
    }

    pub fn holds(&self, id: NodeId) -> bool {
        !self.bytes(id).is_empty()
    }

    /// Empty unless it holds.
    pub fn bytes(&self, id: NodeId) -> &[u8] {
        let stored = || self.layers().find_map(|layer| layer.node(id)).unwrap_or_default();
        self.recent.nodes.get(&id).map_or_else(stored, Box::as_ref)
    }

    /// A new one if the subject has none yet.
    pub fn id_for(&mut self, hash: SubjectHash) -> NodeId {
        self.id(hash).unwrap_or_else(|| {
            let id = self.next_id;
            self.next_id.0 += 1;
            self.recent.ids.insert(hash, id);
            id
        })
    }

    pub fn set(&mut self, id: NodeId, node: Option<Node>) {
        self.recent.not_in_readers.push(id);
        self.recent.nodes.insert(id, node.as_ref().map(Node::encode).unwrap_or_default().into());
        self.is_unsaved = true;
    }

    /// Those that have read it at some time, each once. [`Graph::reader`] tells whether one still does.
    pub fn possible_readers(&mut self, id: NodeId) -> Vec<NodeId> {
        let Recent { nodes, readers, not_in_readers, .. } = &mut self.recent;
        for reader in not_in_readers.drain(..) {
            let reads = Encoded::of(&nodes[&reader]).into_iter().flat_map(Encoded::reads);
            reads.for_each(|read| add_reader(readers.entry(read).or_default(), reader));
        }
        let mut all = readers.get_mut(&id).map_or_else(Vec::new, |recent| {
            recent.sort_unstable();
            recent.dedup();
            recent.clone()
        });
        self.layers().for_each(|layer| all.extend(layer.readers(id)));
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The node of `reader`, if it holds and reads `read`.
    pub fn reader(&self, reader: NodeId, read: NodeId) -> Option<Encoded<'_>> {
        self.node(reader).filter(|node| node.reads().find(|other| *other >= read) == Some(read))
    }

    pub fn id(&self, hash: SubjectHash) -> Option<NodeId> {
        self.recent.ids.get(&hash).copied().or_else(|| self.layers().find_map(|layer| layer.id(hash)))
    }

    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.delta.iter().chain(self.base.iter().map(|(_, base)| base))
    }
}

/// A server adds the same readers after every edit, so repeats are taken out before the list grows.
fn add_reader(readers: &mut Vec<NodeId>, reader: NodeId) {
    if readers.len() == readers.capacity() {
        readers.sort_unstable();
        readers.dedup();
        readers.reserve(readers.len());
    }
    readers.push(reader);
}
