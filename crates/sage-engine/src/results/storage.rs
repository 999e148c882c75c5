//! Loads and stores a graph. An edit writes only the small layer, until that has grown enough to repay a new base.

use std::sync::Arc;

use sage_index::{IndexFile, Key, Store};
use serde_bytes::{ByteBuf, Bytes};

use super::Purpose;
use super::graph::{Graph, InputState, Node, NodeId};
use super::layer::{Contents, Header, Layer, LayerWriter};
use crate::stores::LiveCrate;
use crate::subject::Subject;

/// Each edit writes all nodes of the small layer, and a new base writes all that there are.
fn most_changed_nodes(all: NodeId) -> usize {
    (all.0 as usize / 8).clamp(256, 16_000)
}

impl Graph {
    /// An empty one if none is stored.
    pub(super) fn load(live: LiveCrate<'_>, purpose: Purpose) -> Graph {
        let load = |place: Key| {
            // It is replaced in place, so it is not mapped.
            let delta = Layer(Arc::new(IndexFile::from_bytes(live.results().blob::<ByteBuf>(place)?.into_vec())?));
            let Header { base, next_id, inputs } = delta.header()?;
            let base = (base?, Layer(live.stores.watched(live.results().file(base?)?)));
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
        let mut contents = self.delta.as_ref().map(Layer::contents).unwrap_or_default();
        contents.nodes.retain(|id| !self.recent.nodes.contains_key(id));
        let is_rebased = self.base.is_none() || contents.nodes.len() + self.recent.nodes.len() > limit;
        if is_rebased {
            let Some(rebased) = self.rebased(live) else { return };
            if let (Some((old, layer)), Some((new, _))) = (&self.base, &rebased.base)
                && old != new
            {
                Store::retire(&layer.0);
            }
            (*self, contents) = (rebased, Contents::default());
        }
        let bytes = self.write_delta(contents);
        // Damage to a layer that has just been read leaves holes in the new one.
        if live.stores.are_healthy() {
            live.results().put_blob(own, &Bytes::new(&bytes));
            is_rebased.then(|| live.results().put_blob(anywhere, &Bytes::new(&bytes)));
        }
        if let Some(delta) = IndexFile::from_bytes(bytes) {
            (self.delta, self.recent, self.is_unsaved) = (Some(Layer(Arc::new(delta))), Default::default(), false);
        }
    }

    /// `kept` is what the last small layer still adds.
    fn write_delta(&self, kept: Contents) -> Vec<u8> {
        let mut writer = LayerWriter::default();
        kept.nodes.into_iter().for_each(|id| writer.add_node(id, self.node(id).as_ref()));
        self.recent.nodes.iter().for_each(|(id, node)| writer.add_node(*id, node.as_ref()));
        let recent = self.recent.ids.iter().map(|(hash, id)| (*hash, *id));
        kept.ids.into_iter().chain(recent).for_each(|(hash, id)| writer.add_id(hash, id));
        let base = self.base.as_ref().map(|(key, _)| *key);
        writer.finish(&Header { base, next_id: self.next_id, inputs: self.inputs.clone() })
    }

    /// The results, and what they still lead to, as one layer with new ids.
    fn rebased(&self, live: LiveCrate<'_>) -> Option<Graph> {
        let mut nodes: Vec<Option<Node>> = (0..self.next_id.0).map(|id| self.node(NodeId(id))).collect();
        let is_result = |node: &Option<Node>| node.as_ref().is_some_and(|it| matches!(it.subject, Subject::Result(..)));
        let mut is_kept: Vec<bool> = nodes.iter().map(is_result).collect();
        let mut pending: Vec<usize> = (0..nodes.len()).filter(|id| is_kept[*id]).collect();
        while let Some(id) = pending.pop() {
            let reads = nodes[id].as_ref()?.reads.iter().map(|read| read.0 as usize);
            pending.extend(reads.filter(|read| !std::mem::replace(&mut is_kept[*read], true)));
        }
        // They keep their order, so lists of them stay sorted.
        let mut next_id = NodeId(0);
        let mut new_ids = Vec::with_capacity(nodes.len());
        for is_kept in &is_kept {
            new_ids.push(next_id);
            next_id.0 += u32::from(*is_kept);
        }

        let mut writer = LayerWriter::default();
        for (old, node) in nodes.iter_mut().enumerate().filter(|(old, _)| is_kept[*old]) {
            let mut node = node.take()?;
            node.reads.iter_mut().for_each(|read| *read = new_ids[read.0 as usize]);
            writer.add_id(node.subject.hash(), new_ids[old]);
            writer.add_node(new_ids[old], Some(&node));
        }
        let inputs = self.inputs.iter().filter(|input| is_kept[input.id.0 as usize]);
        let inputs = inputs.map(|input| InputState { id: new_ids[input.id.0 as usize], ..input.clone() }).collect();
        let header = Header { base: None, next_id, inputs };
        let bytes = writer.finish(&header);
        let key = live.stores.store.hasher("graph").with(&Key::of(&bytes)).finish();
        let file = live.stores.are_healthy().then(|| live.results().put_file(key, bytes))??;
        let base = Some((key, Layer(live.stores.watched(file))));
        Some(Graph { base, inputs: header.inputs, next_id, generation: self.generation, ..Graph::default() })
    }
}

fn places(live: LiveCrate<'_>, purpose: Purpose) -> [Key; 2] {
    live.places(&format!("results: {purpose:?}"))
}
