//! Which nodes of a crate can be reached from some others.

use rustc_hash::FxHashMap;
use sage_ir::id::CrateId;

use super::graph::{Adjacency, Graph, NodeId};
use super::usage::{Key, NodeFlags, NodeKind, Relation};

pub(super) struct Liveness<'g, 'a> {
    graph: &'g Graph<'a>,
    is_live: Vec<bool>,
    /// Whether what it uses has been marked.
    is_scanned: Vec<bool>,
    pending: Vec<NodeId>,
    /// By a type, a trait or a trait's member: the impls and their members that wait for it.
    waiting: Adjacency,
    by_name: Option<FxHashMap<Key, Vec<NodeId>>>,
    /// Where the whole workspace is searched: what live nodes name in other crates. A mention then counts as a use.
    pub outgoing: Option<Vec<(CrateId, Key)>>,
}

impl<'g, 'a> Liveness<'g, 'a> {
    /// Nothing is live yet.
    pub fn new(graph: &'g Graph<'a>) -> Liveness<'g, 'a> {
        let mut pairs = Vec::new();
        for (id, _) in graph.iter() {
            pairs.extend(needs(graph, id).into_iter().flatten().flatten().map(|needed| (needed, id)));
        }
        let (is_live, waiting) = (vec![false; graph.len()], Adjacency::new(graph.len(), &pairs));
        Liveness {
            graph,
            is_scanned: is_live.clone(),
            is_live,
            pending: Vec::new(),
            waiting,
            by_name: None,
            outgoing: None,
        }
    }

    pub fn is_live(&self, id: NodeId) -> bool {
        self.is_live[id.index()]
    }

    /// What follows from it is live only after [`Liveness::settle`].
    pub fn mark(&mut self, id: NodeId) {
        if !std::mem::replace(&mut self.is_live[id.index()], true) {
            self.pending.push(id);
        }
    }

    pub fn mark_named(&mut self, name: Key) {
        let by_name = self.by_name.get_or_insert_with(|| {
            let mut by_name = FxHashMap::<Key, Vec<NodeId>>::default();
            self.graph.iter().for_each(|(id, node)| by_name.entry(node.name.key()).or_default().push(id));
            by_name
        });
        by_name.remove(&name).into_iter().flatten().for_each(|named| self.mark(named));
    }

    /// Marks what the node uses, and not the node.
    pub fn scan(&mut self, id: NodeId) {
        if std::mem::replace(&mut self.is_scanned[id.index()], true) {
            return;
        }
        let graph = self.graph;
        for &(relation, key) in &graph.node(id).edges {
            match (relation, &mut self.outgoing) {
                (Relation::Uses, _) | (Relation::Mentions, Some(_)) => {
                    graph.id(key).into_iter().for_each(|it| self.mark(it))
                }
                (Relation::UsesName, _) => self.mark_named(key),
                (Relation::Names(krate), Some(outgoing)) => outgoing.push((krate, key)),
                _ => {}
            }
        }
        // The associated types of a trait are as live as it is.
        if graph.node(id).kind == NodeKind::Trait {
            graph.children(id).filter(|child| graph.node(*child).kind == NodeKind::Alias).for_each(|it| self.mark(it));
        }
    }

    pub fn settle(&mut self) {
        while let Some(id) = self.pending.pop() {
            self.scan(id);
            for position in 0..self.waiting.of(id).len() {
                let waiting = self.waiting.of(id)[position];
                if needs(self.graph, waiting).into_iter().flatten().flatten().all(|needed| self.is_live(needed)) {
                    self.mark(waiting);
                }
            }
        }
    }
}

/// Whether it is live whatever else is: the runtime uses it, or it implements another crate's trait for no type of this.
pub(super) fn is_root(graph: &Graph<'_>, id: NodeId) -> bool {
    graph.node(id).flags.contains(NodeFlags::ROOT) || needs(graph, id) == Some([None, None])
}

/// For an impl of a trait, or a member of one. It is live once the type and the trait, or the trait's member, are.
pub(super) fn needs(graph: &Graph<'_>, id: NodeId) -> Option<[Option<NodeId>; 2]> {
    let parent = graph.parent(id).filter(|_| !graph.node(id).flags.contains(NodeFlags::IN_BLOCK));
    let owner = [id].into_iter().chain(parent).find(|it| graph.node(*it).kind == NodeKind::TraitImpl)?;
    let ty = graph.targets(owner, Relation::SelfType).find(|ty| graph.node(*ty).kind == NodeKind::Type);
    Some([ty, graph.targets(id, Relation::Implements).next()])
}
