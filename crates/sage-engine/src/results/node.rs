//! One node of a graph, and its bytes. A large crate has a million, so they are kept encoded in memory too.

use sage_resolve::StoredHomes;
use sage_resolve::fact::{Fingerprint, to_bytes};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use crate::subject::Subject;

/// They count up from 0, and a subject keeps its own until a new base is written.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct NodeId(pub u32);

#[derive(Clone, PartialEq)]
pub(super) struct Node {
    pub subject: Subject,
    /// Of the ids in a fact's key, or in a result's value.
    pub homes: StoredHomes,
    /// That of a result. Of a fact there is only the fingerprint.
    pub value: Vec<u8>,
    /// Sorted.
    pub reads: Vec<NodeId>,
}

/// A node of which each part can be read without the others.
#[derive(Copy, Clone, Serialize, Deserialize)]
pub(super) struct Encoded<'a> {
    pub is_result: bool,
    #[serde(borrow)]
    reads: &'a Bytes,
    #[serde(borrow)]
    pub value: &'a Bytes,
    #[serde(borrow)]
    homes_and_subject: &'a Bytes,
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

    pub fn encode(&self) -> Vec<u8> {
        let (reads, rest) = (encode_ids(self.reads.iter().copied()), to_bytes(&(&self.homes, &self.subject)));
        to_bytes(&Encoded {
            is_result: matches!(self.subject, Subject::Result(..)),
            reads: Bytes::new(&reads),
            value: Bytes::new(&self.value),
            homes_and_subject: Bytes::new(&rest),
        })
    }
}

impl<'a> Encoded<'a> {
    /// No bytes stand for a node that no longer holds.
    pub fn of(bytes: &'a [u8]) -> Option<Encoded<'a>> {
        postcard::from_bytes(bytes).ok()
    }

    pub fn decode(self) -> Option<Node> {
        let (homes, subject) = postcard::from_bytes(self.homes_and_subject).ok()?;
        Some(Node { subject, homes, value: self.value.to_vec(), reads: self.reads().collect() })
    }

    /// Sorted.
    pub fn reads(self) -> impl Iterator<Item = NodeId> + use<'a> {
        decode_ids(self.reads)
    }

    pub fn homes(self) -> StoredHomes {
        postcard::from_bytes(self.homes_and_subject).unwrap_or_default()
    }

    /// The bytes of the same node with other reads, which are sorted.
    pub fn with_reads(self, reads: impl Iterator<Item = NodeId>) -> Vec<u8> {
        let reads = encode_ids(reads);
        to_bytes(&Encoded { reads: Bytes::new(&reads), ..self })
    }
}

/// Sorted ids, each as its distance from the one before: most then take a byte.
pub(super) fn encode_ids(ids: impl Iterator<Item = NodeId>) -> Vec<u8> {
    let (mut bytes, mut last) = (Vec::with_capacity(2 * ids.size_hint().0), 0);
    for id in ids {
        bytes = postcard::to_extend(&(id.0 - last), bytes).expect("a number can be written");
        last = id.0;
    }
    bytes
}

pub(super) fn decode_ids(mut bytes: &[u8]) -> impl Iterator<Item = NodeId> {
    let mut last = 0_u32;
    std::iter::from_fn(move || {
        let gap;
        (gap, bytes) = postcard::take_from_bytes(bytes).ok()?;
        last = last.wrapping_add(gap);
        Some(NodeId(last))
    })
}
