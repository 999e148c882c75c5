//! Turns the reads of this process into edges, and adds the facts and inputs that the graph lacks.

use rustc_hash::FxHashMap;
use sage_ir::id::{DefId, mix};
use sage_ir::reads::{LargeReads, Read, Reads, Tag};
use sage_resolve::StoredHomes;
use sage_resolve::fact::FactKind;

use super::graph::{Graph, InputState};
use super::node::{Node, NodeId};
use super::{Asked, RESULT};
use crate::stores::LiveCrate;
use crate::subject::{Subject, SubjectHash};

pub(super) struct Recorder<'a> {
    live: LiveCrate<'a>,
    ids: FxHashMap<Read, Edge>,
    /// The results that were found in the graph, by their positions among those asked for.
    stored: FxHashMap<u32, Subject>,
    /// By the digest of their reads.
    groups: FxHashMap<u64, Edge>,
    /// The facts that have an id and no node yet.
    pending: Vec<(NodeId, Subject, Read)>,
}

#[derive(Copy, Clone)]
struct Edge {
    id: NodeId,
    hash: SubjectHash,
}

impl<'a> Recorder<'a> {
    pub fn new(live: LiveCrate<'a>) -> Recorder<'a> {
        let (ids, stored, groups, pending) = Default::default();
        Recorder { live, ids, stored, groups, pending }
    }

    /// All that a question has asked about its crate, in order.
    pub fn add_results(&mut self, graph: &mut Graph, asked: Vec<Asked>) {
        // Results of one kind are looked up together. Ids that are near one another put them on few pages of the file.
        let mut new: Vec<(Tag, DefId)> =
            asked.iter().filter(|it| it.new.is_some()).map(|it| (it.tag, it.def)).collect();
        new.sort_by_key(|(tag, _)| *tag);
        for (tag, def) in new {
            graph.id_for(Subject::Result(tag, def).hash());
        }
        for Asked { tag, def, position, new } in asked {
            let Some(new) = new else {
                self.stored.insert(position, Subject::Result(tag, def));
                continue;
            };
            let (subject, reads) = (Subject::Result(tag, def), self.edges(graph, &new.reads));
            let edge = Edge::to(graph, &subject);
            graph.set(edge.id, Some(Node { subject, homes: new.homes, value: new.value, reads }));
            self.ids.insert(Read { tag: RESULT, key: position }, edge);
        }
    }

    /// The graph then has all that they lead to.
    pub fn edges(&mut self, graph: &mut Graph, reads: &Reads) -> Vec<NodeId> {
        let edges = self.ids_of(graph, reads);
        while let Some((id, subject, read)) = self.pending.pop() {
            let (Subject::Fact(_, key), Some(kind)) = (&subject, FactKind::of(read.tag)) else { continue };
            let (fingerprint, reads) = (kind.evaluate)(self.live.db, read.id());
            let (homes, reads) = (StoredHomes::within(self.live.db, key), self.ids_of(graph, &reads));
            graph.set(id, Some(Node::of_fact(subject, homes, fingerprint, reads)));
        }
        edges
    }

    fn ids_of(&mut self, graph: &mut Graph, reads: &Reads) -> Vec<NodeId> {
        sorted_ids(&self.edges_of(graph, reads))
    }

    fn edges_of(&mut self, graph: &mut Graph, reads: &Reads) -> Vec<Edge> {
        let (single, large) = reads.split();
        let mut edges: Vec<Edge> = single.into_iter().map(|read| self.edge_to(graph, read)).collect();
        edges.extend(large.into_iter().map(|large| self.edge_to_group(graph, large)));
        edges
    }

    fn edge_to_group(&mut self, graph: &mut Graph, large: LargeReads) -> Edge {
        let digest = large.digest();
        if let Some(edge) = self.groups.get(&digest) {
            return *edge;
        }
        let members = self.edges_of(graph, &large.reads());
        let mut hashes: Vec<u64> = members.iter().map(|member| member.hash.0).collect();
        hashes.sort_unstable();
        let subject = Subject::Group(SubjectHash(hashes.into_iter().fold(0, mix)));
        let edge = Edge::to(graph, &subject);
        if !graph.holds(edge.id) {
            graph.set(edge.id, Some(Node::without_value(subject, sorted_ids(&members))));
        }
        self.groups.insert(digest, edge);
        edge
    }

    fn edge_to(&mut self, graph: &mut Graph, read: Read) -> Edge {
        if let Some(edge) = self.ids.get(&read) {
            return *edge;
        }
        let stored = if read.tag == RESULT { self.stored.remove(&read.key) } else { None };
        let holds = |result: &Subject| graph.id(result.hash()).is_some_and(|id| graph.holds(id));
        // A result that is not in the graph counts as volatile to its readers.
        let subject = stored.filter(holds).unwrap_or_else(|| Subject::of(self.live, read));
        let edge @ Edge { id, .. } = Edge::to(graph, &subject);
        self.ids.insert(read, edge);
        if graph.holds(id) {
            return edge;
        }
        if subject.is_input() {
            graph.inputs.push(InputState { id, state: subject.state(self.live), subject: subject.clone() });
            graph.set(id, Some(Node::without_value(subject, Vec::new())));
        } else {
            self.pending.push((id, subject, read));
        }
        edge
    }
}

impl Edge {
    fn to(graph: &mut Graph, subject: &Subject) -> Edge {
        let hash = subject.hash();
        Edge { id: graph.id_for(hash), hash }
    }
}

fn sorted_ids(edges: &[Edge]) -> Vec<NodeId> {
    let mut ids: Vec<NodeId> = edges.iter().map(|edge| edge.id).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
