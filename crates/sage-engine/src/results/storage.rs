//! Loads and stores a graph. An edit writes only the small layer, until that has grown enough to repay a new base.

use std::sync::Arc;

use sage_index::{IndexFile, Key, Store};
use serde_bytes::{ByteBuf, Bytes};

use super::Purpose;
use super::graph::{Graph, InputState};
use super::layer::{Header, Layer, LayerWriter};
use super::node::{Encoded, NodeId};
use crate::stores::LiveCrate;
use crate::subject::SubjectHash;

/// Each edit writes all nodes of the small layer, and a new base writes all that there are.
fn most_changed_nodes(all: NodeId) -> usize {
    (all.0 as usize / 8).clamp(256, 16_000)
}

impl Graph {
    /// An empty one if none is stored.
    pub(super) fn load(live: LiveCrate<'_>, purpose: Purpose) -> Graph {
        let load = |place: Key| {
            let delta = small_layer(live.results().blob::<ByteBuf>(place)?.into_vec())?;
            let Header { base, next_id, inputs } = delta.header()?;
            let base = (base?, Layer::new(live.stores.watched(live.results().file(base?)?))?);
            Some(Graph { base: Some(base), delta: Some(delta), inputs, next_id, ..Graph::default() })
        };
        places(live, purpose).into_iter().find_map(load).unwrap_or_default()
    }

    pub(super) fn save(&mut self, live: LiveCrate<'_>, purpose: Purpose) {
        if !self.is_unsaved || live.stores.is_twin && !live.is_saved() || !live.stores.are_healthy() {
            return;
        }
        let [own, anywhere] = places(live, purpose);
        let limit = most_changed_nodes(self.next_id);
        // An editor's unsaved text changes with each key, and is not what the next process will see.
        if !live.is_saved() && self.recent.nodes.len() <= limit {
            return;
        }
        let mut changed = self.delta.as_ref().map(Layer::node_ids).unwrap_or_default();
        changed.extend(self.recent.nodes.keys());
        changed.sort_unstable();
        changed.dedup();
        let is_rebased = self.base.is_none() || changed.len() > limit;
        if is_rebased {
            let Some(rebased) = self.rebased(live) else { return };
            if let (Some((old, layer)), Some((new, _))) = (&self.base, &rebased.base)
                && old != new
            {
                Store::retire(&layer.file);
            }
            (*self, changed) = (rebased, Vec::new());
        }
        let bytes = self.write_delta(&changed);
        // Damage to a layer that has just been read leaves holes in the new one.
        if live.stores.are_healthy() {
            live.results().put_blob(own, &Bytes::new(&bytes));
            if is_rebased {
                live.results().put_blob(anywhere, &Bytes::new(&bytes));
            }
        }
        if let Some(delta) = small_layer(bytes) {
            (self.delta, self.recent, self.is_unsaved) = (Some(delta), Default::default(), false);
        }
    }

    /// `changed` are the nodes that differ from the base's, sorted.
    fn write_delta(&self, changed: &[NodeId]) -> Vec<u8> {
        let nodes: Vec<&[u8]> = changed.iter().map(|&id| self.bytes(id)).collect();
        let mut writer = LayerWriter::new(nodes.iter().map(|bytes| bytes.len()).sum());
        changed.iter().zip(nodes).for_each(|(&id, bytes)| writer.add_node(id, bytes));
        let ids = self.delta.iter().flat_map(Layer::ids).chain(self.recent_ids()).collect();
        let base = self.base.as_ref().map(|(key, _)| *key);
        writer.finish(ids, &Header { base, next_id: self.next_id, inputs: self.inputs.clone() })
    }

    /// The results, and what they still lead to, as one layer with new ids.
    fn rebased(&self, live: LiveCrate<'_>) -> Option<Graph> {
        let nodes: Vec<&[u8]> = (0..self.next_id.0).map(|id| self.bytes(NodeId(id))).collect();
        let new_ids = renumbered(&nodes)?;
        let next_id = NodeId(new_ids.iter().flatten().count() as u32);
        let mut writer = LayerWriter::new(nodes.iter().map(|bytes| bytes.len()).sum());
        for (bytes, id) in nodes.into_iter().zip(&new_ids).filter_map(|(bytes, id)| Some((bytes, (*id)?))) {
            if next_id == self.next_id {
                writer.add_node(id, bytes);
            } else {
                let node = Encoded::of(bytes)?;
                writer.add_node(id, &node.with_reads(node.reads().filter_map(|read| new_ids[read.index()])));
            }
        }
        let ids = self.layers().flat_map(Layer::ids).chain(self.recent_ids());
        let ids = ids.filter_map(|(hash, id)| Some((hash, (*new_ids.get(id.index())?)?))).collect();
        let renamed = |input: &InputState| Some(InputState { id: new_ids[input.id.index()]?, ..input.clone() });
        let header = Header { base: None, next_id, inputs: self.inputs.iter().filter_map(renamed).collect() };
        let bytes = writer.finish(ids, &header);
        let key = live.stores.store.hasher("graph").with(&Key::of(&bytes)).finish();
        let file = live.stores.are_healthy().then(|| live.results().put_file(key, bytes))??;
        let base = Some((key, Layer::new(live.stores.watched(file))?));
        Some(Graph { base, inputs: header.inputs, next_id, generation: self.generation, ..Graph::default() })
    }

    fn recent_ids(&self) -> impl Iterator<Item = (SubjectHash, NodeId)> {
        self.recent.ids.iter().map(|(hash, id)| (*hash, *id))
    }
}

/// A new id for each result, and for all that results lead to. They keep their order, so lists of them stay sorted.
///
/// None if a node that is read is not there, which only damage causes.
fn renumbered(nodes: &[&[u8]]) -> Option<Vec<Option<NodeId>>> {
    let mut is_kept: Vec<bool> = nodes.iter().map(|bytes| Encoded::of(bytes).is_some_and(|it| it.is_result)).collect();
    let mut pending: Vec<usize> = (0..nodes.len()).filter(|id| is_kept[*id]).collect();
    while let Some(id) = pending.pop() {
        let reads = Encoded::of(nodes[id])?.reads().map(NodeId::index);
        pending.extend(reads.filter(|read| !std::mem::replace(&mut is_kept[*read], true)));
    }
    let mut new_ids = (0..).map(NodeId);
    Some(is_kept.into_iter().map(|is_kept| if is_kept { new_ids.next() } else { None }).collect())
}

/// It is replaced in place, so it is not mapped.
fn small_layer(bytes: Vec<u8>) -> Option<Layer> {
    Layer::new(Arc::new(IndexFile::from_bytes(bytes)?))
}

fn places(live: LiveCrate<'_>, purpose: Purpose) -> [Key; 2] {
    live.places(&format!("results: {purpose:?}"))
}
