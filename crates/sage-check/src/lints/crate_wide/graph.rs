//! The nodes of one crate, with how far outside its module each can be named or reached.

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, block_defs, members};

use super::usage::{Key, Node, NodeFlags, NodeKind, Relation, Usage};

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(pub u32);

/// The module in which something is visible.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(super) enum Extent {
    Public,
    Within(NodeId),
}

pub(super) struct Graph<'a> {
    pub krate: CrateId,
    nodes: Vec<&'a Node>,
    /// For each node, the position of its file among those that were given.
    files: Vec<u32>,
    ids: FxHashMap<Key, NodeId>,
    parents: Vec<Option<NodeId>>,
    /// By parent, the nodes directly in it. By a type or a trait, also the impls whose header starts with it.
    dependents: Adjacency,
    pub marks: FxHashSet<Key>,
}

/// A list of nodes for each node, in one allocation.
pub(super) struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<NodeId>,
}

/// Rustc's effective visibilities.
pub(super) struct Extents {
    /// How far each node can be named, through re-exports too.
    named: Vec<Extent>,
    /// How far it can be reached, through the signatures of others too.
    reached: Vec<Extent>,
}

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Adjacency {
    /// Each list keeps the order of `pairs`.
    pub fn new(count: usize, pairs: &[(NodeId, NodeId)]) -> Adjacency {
        let mut starts = vec![0; count + 1];
        pairs.iter().for_each(|(from, _)| starts[from.index() + 1] += 1);
        (0..count).for_each(|index| starts[index + 1] += starts[index]);
        let (mut targets, mut next) = (vec![NodeId(0); pairs.len()], starts.clone());
        for (from, to) in pairs {
            targets[next[from.index()] as usize] = *to;
            next[from.index()] += 1;
        }
        Adjacency { starts, targets }
    }

    pub fn of(&self, id: NodeId) -> &[NodeId] {
        &self.targets[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }
}

impl<'a> Graph<'a> {
    pub fn new(krate: CrateId, usages: &'a [Usage]) -> Graph<'a> {
        let placed = (0..).zip(usages).flat_map(|(file, usage)| usage.nodes.iter().map(move |node| (node, file)));
        let (nodes, files): (Vec<&Node>, Vec<u32>) = placed.unzip();
        let ids: FxHashMap<Key, NodeId> = (0..).zip(&nodes).map(|(id, node)| (node.key, NodeId(id))).collect();
        let parent = |node: &&Node| ids.get(&node.parent).copied().filter(|_| node.key != Key::ROOT);
        let (parents, mut pairs): (Vec<Option<NodeId>>, _) = (nodes.iter().map(parent).collect(), Vec::new());
        for (id, node) in (0..).map(NodeId).zip(&nodes) {
            pairs.extend(parents[id.index()].map(|parent| (parent, id)));
            if matches!(node.kind, NodeKind::InherentImpl | NodeKind::TraitImpl) {
                let header = node.targets(Relation::SelfType).chain(node.targets(Relation::Implements));
                pairs.extend(header.filter_map(|key| Some((*ids.get(&key)?, id))));
            }
        }
        let (dependents, marks) =
            (Adjacency::new(nodes.len(), &pairs), usages.iter().flat_map(|it| &it.marks).copied());
        Graph { krate, nodes, files, ids, parents, dependents, marks: marks.collect() }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (NodeId, &'a Node)> {
        (0..).map(NodeId).zip(self.nodes.iter().copied())
    }

    pub fn node(&self, id: NodeId) -> &'a Node {
        self.nodes[id.index()]
    }

    pub fn id(&self, key: Key) -> Option<NodeId> {
        self.ids.get(&key).copied()
    }

    pub fn file(&self, id: NodeId) -> usize {
        self.files[id.index()] as usize
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        self.parents[id.index()]
    }

    /// In the order of the text.
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.dependents.of(id).iter().copied().filter(move |child| self.parent(*child) == Some(id))
    }

    pub fn targets(&self, id: NodeId, relation: Relation) -> impl Iterator<Item = NodeId> {
        self.node(id).targets(relation).filter_map(|key| self.id(key))
    }

    /// The definition that a node is, after the database has collected it, so that queries can be asked about it.
    pub fn def(&self, db: &dyn Db, id: NodeId) -> DefId {
        let outwards: Vec<NodeId> = std::iter::successors(Some(id), |id| self.parent(*id)).collect();
        for pair in outwards.windows(2).rev() {
            let outer = self.node(pair[1]).key.def(self.krate);
            match self.node(pair[1]).kind {
                _ if self.node(pair[0]).flags.contains(NodeFlags::IN_BLOCK) => _ = block_defs(db, outer),
                NodeKind::Trait | NodeKind::InherentImpl | NodeKind::TraitImpl => _ = members(db, outer),
                _ => {}
            }
        }
        self.node(id).key.def(self.krate)
    }

    /// As it is declared.
    pub fn visibility(&self, id: NodeId) -> Extent {
        self.node(id).visible_in.and_then(|key| self.id(key)).map_or(Extent::Public, Extent::Within)
    }

    /// Whether `outer` takes in all of `inner`.
    pub fn covers(&self, outer: Extent, inner: Extent) -> bool {
        match (outer, inner) {
            (Extent::Public, _) => true,
            (Extent::Within(_), Extent::Public) => false,
            (Extent::Within(outer), Extent::Within(inner)) => {
                std::iter::successors(Some(inner), |id| self.parent(*id)).any(|id| id == outer)
            }
        }
    }

    pub fn narrower(&self, first: Extent, second: Extent) -> Extent {
        if self.covers(first, second) { second } else { first }
    }

    pub fn extents(&self) -> Extents {
        let private = |(id, _)| {
            let mut around = std::iter::successors(self.parent(id), |id| self.parent(*id));
            around.find(|id| self.node(*id).kind == NodeKind::Module).map_or(Extent::Public, Extent::Within)
        };
        let named: Vec<Extent> = self.iter().map(private).collect();
        let contents = self
            .iter()
            .map(|(id, node)| if node.kind == NodeKind::Module { named[id.index()] } else { Extent::Within(id) });
        let mut spread = Spread {
            graph: self,
            contents: contents.collect(),
            extents: named,
            pending: Vec::new(),
            through_signatures: false,
        };
        for (id, _) in self.iter().filter(|(_, node)| node.flags.contains(NodeFlags::EXPORTED)) {
            spread.extents[id.index()] = Extent::Public;
        }
        spread.run();
        let named = spread.extents.clone();
        spread.through_signatures = true;
        spread.run();
        Extents { named, reached: spread.extents }
    }
}

impl Extents {
    pub fn reached(&self, id: NodeId) -> Extent {
        self.reached[id.index()]
    }

    pub fn is_reachable(&self, id: NodeId) -> bool {
        self.reached[id.index()] == Extent::Public
    }

    pub fn is_exported(&self, id: NodeId) -> bool {
        self.named[id.index()] == Extent::Public
    }
}

/// Widens extents until each is as wide as those that lead to it allow.
struct Spread<'g, 'a> {
    graph: &'g Graph<'a>,
    extents: Vec<Extent>,
    /// How far what is in a node can be named. A glob makes this wider than the extent of the node itself.
    contents: Vec<Extent>,
    pending: Vec<NodeId>,
    through_signatures: bool,
}

impl Spread<'_, '_> {
    fn run(&mut self) {
        for (id, _) in self.graph.iter() {
            self.visit(id);
            while let Some(id) = self.pending.pop() {
                self.visit(id);
            }
        }
    }

    fn visit(&mut self, id: NodeId) {
        let (graph, node) = (self.graph, self.graph.node(id));
        if matches!(node.kind, NodeKind::InherentImpl | NodeKind::TraitImpl) {
            let header = graph.targets(id, Relation::SelfType).chain(graph.targets(id, Relation::Implements));
            let extent = header.fold(Extent::Public, |so_far, part| graph.narrower(so_far, self.extents[part.index()]));
            self.extents[id.index()] = self.wider(self.extents[id.index()], extent);
        }
        let extent = self.extents[id.index()];
        let contents = self.wider(self.contents[id.index()], extent);
        for &dependent in graph.dependents.of(id) {
            let inner = graph.node(dependent);
            if matches!(inner.kind, NodeKind::InherentImpl | NodeKind::TraitImpl) {
                if matches!(node.kind, NodeKind::Type | NodeKind::Trait) {
                    self.pending.push(dependent);
                }
            } else if !inner.flags.contains(NodeFlags::IN_BLOCK) && inner.kind != NodeKind::Macro {
                self.widen(dependent, contents);
            }
        }
        for target in graph.targets(id, Relation::Exports) {
            if node.kind != NodeKind::Glob {
                self.widen(target, extent);
                continue;
            }
            // One name that is passed on through a glob makes the glob as visible, but not all else that it brings.
            let given = graph.parent(id).map_or(extent, |item| graph.narrower(extent, self.extents[item.index()]));
            let wider = self.wider(self.contents[target.index()], given);
            if std::mem::replace(&mut self.contents[target.index()], wider) != wider {
                self.pending.push(target);
            }
        }
        if self.through_signatures {
            graph.targets(id, Relation::Shows).for_each(|target| self.widen(target, extent));
        }
    }

    /// Nothing is ever visible further than it is declared to be.
    fn widen(&mut self, id: NodeId, limit: Extent) {
        let extent = &self.extents[id.index()];
        if *extent != limit && *extent != Extent::Public {
            let wider = self.wider(*extent, self.graph.narrower(limit, self.graph.visibility(id)));
            if std::mem::replace(&mut self.extents[id.index()], wider) != wider {
                self.pending.push(id);
            }
        }
    }

    fn wider(&self, old: Extent, new: Extent) -> Extent {
        if self.graph.covers(new, old) { new } else { old }
    }
}
