//! What each result and fact of one crate has read.
//!
//! Every node that is there holds, and so does all that it reads. The graph is three layers, of which the upper wins: a
//! large base, a small file of what has changed since, and what has changed in this process.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use sage_index::Key;
use sage_resolve::StoredHomes;
use sage_resolve::fact::{Fingerprint, from_bytes};
use serde::{Deserialize, Serialize};

use super::layer::Layer;
use crate::files::Generation;
use crate::subject::{Subject, SubjectHash};

/// They count up from 0, and a subject keeps its own until a new base is written.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct NodeId(pub u32);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Node {
    pub subject: Subject,
    /// Of the ids in a fact's key, or in a result's value.
    pub homes: StoredHomes,
    /// That of a result. Of a fact there is only the fingerprint.
    #[serde(with = "serde_bytes")]
    pub value: Vec<u8>,
    /// Sorted.
    #[serde(with = "super::layer::gaps")]
    pub reads: Vec<NodeId>,
}

/// The start of an encoded [`Node`].
#[derive(Deserialize)]
struct NodeHead<'a> {
    _subject: Subject,
    homes: StoredHomes,
    value: &'a [u8],
}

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
    /// None for one that no longer holds.
    pub nodes: FxHashMap<NodeId, Option<Node>>,
    pub ids: FxHashMap<SubjectHash, NodeId>,
    /// Made only when it is needed: a first check adds millions of edges, and asks for no reader.
    readers: FxHashMap<NodeId, Vec<NodeId>>,
    not_in_readers: Vec<NodeId>,
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    pub fn without_value(subject: Subject, reads: Vec<NodeId>) -> Node {
        Node { subject, homes: StoredHomes::default(), value: Vec::new(), reads }
    }

    pub fn of_fact(subject: Subject, homes: StoredHomes, fingerprint: Fingerprint, reads: Vec<NodeId>) -> Node {
        Node { subject, homes, value: fingerprint.0.to_le_bytes().to_vec(), reads }
    }
}

impl Graph {
    /// The value of a result that holds, with the homes of the ids in it.
    pub fn value(&self, hash: SubjectHash) -> Option<(&[u8], Cow<'_, StoredHomes>)> {
        let id = self.id(hash)?;
        if let Some(recent) = self.recent.nodes.get(&id) {
            return recent.as_ref().map(|node| (&node.value[..], Cow::Borrowed(&node.homes)));
        }
        let head: NodeHead<'_> = postcard::from_bytes(self.encoded(id)).ok()?;
        Some((head.value, Cow::Owned(head.homes)))
    }

    pub fn node(&self, id: NodeId) -> Option<Node> {
        self.recent.nodes.get(&id).cloned().unwrap_or_else(|| self.stored_node(id))
    }

    /// As the files have it.
    pub fn stored_node(&self, id: NodeId) -> Option<Node> {
        from_bytes(self.encoded(id))
    }

    pub fn holds(&self, id: NodeId) -> bool {
        self.recent.nodes.get(&id).map_or_else(|| !self.encoded(id).is_empty(), Option::is_some)
    }

    /// Empty unless the files have it, and it holds there.
    fn encoded(&self, id: NodeId) -> &[u8] {
        self.layers().find_map(|layer| layer.node(id)).unwrap_or_default()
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
        self.recent.nodes.insert(id, node);
        self.is_unsaved = true;
    }

    /// Those that have read it at some time, each once. [`Graph::reader`] tells whether one still does.
    pub fn possible_readers(&mut self, id: NodeId) -> Vec<NodeId> {
        let Recent { nodes, readers, not_in_readers, .. } = &mut self.recent;
        for reader in not_in_readers.drain(..) {
            let reads = nodes[&reader].iter().flat_map(|node| &node.reads);
            reads.for_each(|read| readers.entry(*read).or_default().push(reader));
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
    pub fn reader(&self, reader: NodeId, read: NodeId) -> Option<Node> {
        self.node(reader).filter(|node| node.reads.binary_search(&read).is_ok())
    }

    pub fn id(&self, hash: SubjectHash) -> Option<NodeId> {
        self.recent.ids.get(&hash).copied().or_else(|| self.layers().find_map(|layer| layer.id(hash)))
    }

    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        self.delta.iter().chain(self.base.iter().map(|(_, base)| base))
    }
}
