//! Turns the reads of this process into edges, and adds the facts and inputs that the graph lacks.

use rustc_hash::FxHashMap;
use sage_ir::id::mix;
use sage_ir::reads::{LargeReads, Read, Reads};
use sage_resolve::StoredHomes;
use sage_resolve::fact::FactKind;

use super::graph::{Graph, InputState, Node, NodeId};
use super::{Asked, RESULT};
use crate::stores::LiveCrate;
use crate::subject::{Subject, SubjectHash};

pub(super) struct Recorder<'a> {
    live: LiveCrate<'a>,
    ids: FxHashMap<Read, Edge>,
    /// By the digest of their reads.
    groups: FxHashMap<u64, Edge>,
    /// The facts that have an id and no node yet.
    pending: Vec<(NodeId, Subject)>,
}

#[derive(Copy, Clone)]
struct Edge {
    id: NodeId,
    hash: SubjectHash,
}

impl<'a> Recorder<'a> {
    pub fn new(live: LiveCrate<'a>) -> Recorder<'a> {
        Recorder { live, ids: FxHashMap::default(), groups: FxHashMap::default(), pending: Vec::new() }
    }

    /// The new ones of its crate.
    pub fn add_results(&mut self, graph: &mut Graph, asked: &[Asked]) {
        let is_own = |it: &Asked| it.def.krate == self.live.krate.id;
        let own: Vec<(&Asked, u32)> = asked.iter().zip(0..).filter(|(it, _)| is_own(it)).collect();
        if own.iter().all(|(it, _)| it.new.is_none()) {
            return;
        }
        for (Asked { tag, def, new }, position) in own {
            let subject = Subject::Result(*tag, *def);
            let hash = subject.hash();
            let id = graph.id_for(hash);
            if let Some(new) = new {
                let reads = self.edges(graph, &new.reads);
                graph.set(id, Some(Node { subject, homes: new.homes.clone(), value: new.value.clone(), reads }));
            }
            // A result that is not in the graph counts as volatile to its readers.
            if graph.holds(id) {
                self.ids.insert(Read { tag: RESULT, key: position }, Edge { id, hash });
            }
        }
    }

    /// The graph then has all that they lead to.
    pub fn edges(&mut self, graph: &mut Graph, reads: &Reads) -> Vec<NodeId> {
        let edges = self.ids_of(graph, reads);
        while let Some((id, subject)) = self.pending.pop() {
            let Subject::Fact(tag, key) = &subject else { continue };
            let evaluated = FactKind::of(*tag).and_then(|kind| (kind.evaluate)(self.live.db, key));
            let (fingerprint, reads) = evaluated.expect("this process has made the key");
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
        let hash = subject.hash();
        let edge = Edge { id: graph.id_for(hash), hash };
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
        let subject = Subject::of(self.live, read);
        let hash = subject.hash();
        let id = graph.id_for(hash);
        self.ids.insert(read, Edge { id, hash });
        if graph.holds(id) {
            return Edge { id, hash };
        }
        if subject.is_input() {
            graph.inputs.push(InputState { id, state: subject.state(self.live), subject: subject.clone() });
            graph.set(id, Some(Node::without_value(subject, Vec::new())));
        } else {
            self.pending.push((id, subject));
        }
        Edge { id, hash }
    }
}

fn sorted_ids(edges: &[Edge]) -> Vec<NodeId> {
    let mut ids: Vec<NodeId> = edges.iter().map(|edge| edge.id).collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}
