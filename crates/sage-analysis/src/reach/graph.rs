//! All that the tests lead to, and the shortest way from each test to a goal.
//!
//! A call of a trait's member leads to that member in every impl, but only for a test that also reaches the impl's type:
//! without a value of the type, the call cannot go there. A type leads to all its impls of foreign traits, since
//! operators, drops and dependencies call those without naming them.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use sage_ir::id::CrateId;

use super::facts::Entry;
use super::goals::Goals;
use super::links::{Link, Node, STARTING_WORDS};
use super::suite::Suite;
use crate::answer::Error;
use crate::session::threads::in_parallel;

#[derive(Copy, Clone, PartialEq, Eq, Hash)]
struct NodeIndex(u32);

#[derive(Default)]
struct Vertex<'a> {
    /// Empty for a node that a chain leaves out.
    shown: &'a str,
    links: Vec<Link<NodeIndex>>,
    /// What is compiled with `--test` is linked into no other test.
    private_to: Option<CrateId>,
    is_goal: bool,
}

#[derive(Default)]
pub(super) struct Graph<'a> {
    vertices: Vec<Vertex<'a>>,
    indices: FxHashMap<Node, NodeIndex>,
    /// Where every test starts, beside itself.
    ambient: Vec<NodeIndex>,
}

impl<'a> Graph<'a> {
    pub fn new(suite: &'a Suite<'_>, goals: &Goals) -> Graph<'a> {
        let mut graph = Graph::default();
        for (krate, path, facts) in &suite.files {
            for (def, shown, own) in &facts.items {
                own.iter().for_each(|to| graph.link(Node::Item(*def), Link { to: *to, needs: None }));
                let vertex = graph.vertex(Node::Item(*def));
                (vertex.shown, vertex.private_to) = (shown, krate.is_test.then_some(krate.id));
            }
            facts.links.iter().for_each(|(from, link)| graph.link(*from, *link));
            for def in &facts.ambient {
                let index = graph.index(Node::Item(*def));
                graph.ambient.push(index);
            }
            goals.in_file(krate.id, path).for_each(|node| graph.vertex(node).is_goal = true);
        }
        for name in STARTING_WORDS.map(sage_syntax::Symbol::new) {
            graph.link(Node::Name(name), Link { to: Node::Binaries, needs: None });
        }
        for name in &goals.names {
            graph.vertex(Node::Name(*name)).shown = name.as_str();
            graph.vertex(Node::Name(*name)).is_goal = true;
        }
        for name in &goals.types {
            let named = graph.vertex(Node::Name(*name)).links.clone();
            named.iter().for_each(|link| graph.vertices[link.to.get()].is_goal = true);
        }
        graph.vertex(Node::Binaries).shown = "(a program that it starts)";
        let unseen = graph.vertex(Node::Anything);
        (unseen.shown, unseen.is_goal) = ("(code that Sage cannot see)", !goals.is_empty());
        graph
    }

    fn index(&mut self, node: Node) -> NodeIndex {
        *self.indices.entry(node).or_insert_with(|| {
            self.vertices.push(Vertex::default());
            NodeIndex(self.vertices.len() as u32 - 1)
        })
    }

    fn vertex(&mut self, node: Node) -> &mut Vertex<'a> {
        let index = self.index(node);
        &mut self.vertices[index.get()]
    }

    fn link(&mut self, from: Node, link: Link<Node>) {
        let link = Link { to: self.index(link.to), needs: link.needs.map(|node| self.index(node)) };
        self.vertex(from).links.push(link);
    }

    /// For each test, the way to its nearest goal.
    pub fn chains(&self, tests: &[&Entry]) -> Result<Vec<Option<Vec<String>>>, Error> {
        let leads_on = self.leading_to_goals();
        let chain = |(): &mut (), test: &&Entry| {
            let start = *self.indices.get(&test.node)?;
            [start].iter().chain(&self.ambient).find(|node| leads_on[node.get()])?;
            let shown = self.nearest(start, test.def.krate)?.into_iter().map(|node| self.vertices[node.get()].shown);
            Some(shown.filter(|path| !path.is_empty()).map(str::to_owned).collect())
        };
        in_parallel(tests, || (), chain)
    }

    /// Whether each node has any way to a goal, whatever its links need. It spares most tests a search of their own.
    fn leading_to_goals(&self) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.vertices.len()];
        for (from, vertex) in self.vertices.iter().enumerate() {
            vertex.links.iter().for_each(|link| sources[link.to.get()].push(from));
        }
        let mut leads_on = vec![false; self.vertices.len()];
        let mut pending: Vec<usize> = (0..self.vertices.len()).filter(|at| self.vertices[*at].is_goal).collect();
        while let Some(at) = pending.pop() {
            leads_on[at] = true;
            pending.append(&mut sources[at]);
        }
        leads_on
    }

    /// Breadth first. The way leaves out its start.
    fn nearest(&self, start: NodeIndex, krate: CrateId) -> Option<Vec<NodeIndex>> {
        let mut came_from: Vec<Option<NodeIndex>> = vec![None; self.vertices.len()];
        let mut waiting = FxHashMap::<NodeIndex, Vec<(NodeIndex, NodeIndex)>>::default();
        let mut queue: VecDeque<_> = [start].iter().chain(&self.ambient).map(|node| (start, *node)).collect();
        while let Some((from, node)) = queue.pop_front() {
            let vertex = &self.vertices[node.get()];
            if came_from[node.get()].is_some() || vertex.private_to.is_some_and(|owner| owner != krate) {
                continue;
            }
            came_from[node.get()] = Some(from);
            if vertex.is_goal {
                let back = std::iter::successors(Some(node), |node| came_from[node.get()]);
                let mut way: Vec<NodeIndex> = back.take_while(|node| *node != start).collect();
                way.reverse();
                return Some(way);
            }
            queue.extend(waiting.remove(&node).unwrap_or_default());
            for link in vertex.links.iter().filter(|link| came_from[link.to.get()].is_none()) {
                match link.needs.filter(|needed| came_from[needed.get()].is_none()) {
                    Some(needed) => waiting.entry(needed).or_default().push((node, link.to)),
                    None => queue.push_back((node, link.to)),
                }
            }
        }
        None
    }
}

impl NodeIndex {
    fn get(self) -> usize {
        self.0 as usize
    }
}
