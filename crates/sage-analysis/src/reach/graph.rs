//! All that the tests lead to, and the shortest way from each test to a goal.
//!
//! A call of a trait's member leads to that member in every impl, but only for a test that also reaches the impl's type:
//! without a value of the type, the call cannot go there. A type leads to all its impls of foreign traits, since
//! operators, drops and dependencies call those without naming them.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use sage_engine::threads::in_parallel;
use sage_ir::id::CrateId;

use super::facts::Entry;
use super::goals::Goals;
use super::links::{Link, Node, STARTING_WORDS};
use super::suite::Suite;
use crate::answer::Error;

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
    pub fn chains(mut self, tests: &[&Entry]) -> Result<Vec<Option<Vec<String>>>, Error> {
        let leads_on = self.leading_to_goals(false);
        let matters = self.leading_to_goals(true);
        self.vertices.iter_mut().for_each(|vertex| vertex.links.retain(|link| matters[link.to.get()]));
        let chain = |search: &mut Search<'_>, test: &&Entry| {
            let start = *self.indices.get(&test.node)?;
            [start].iter().chain(&self.ambient).find(|node| leads_on[node.get()])?;
            let shown = search.nearest(start, test.def.krate)?.into_iter().map(|node| self.vertices[node.get()].shown);
            Some(shown.filter(|path| !path.is_empty()).map(str::to_owned).collect())
        };
        Ok(in_parallel(tests, || Search::new(&self), chain)?)
    }

    /// Whether each node has any way to a goal, whatever its links need; or, `with_needs`, to a type that such a way needs.
    fn leading_to_goals(&self, with_needs: bool) -> Vec<bool> {
        let mut sources = vec![Vec::new(); self.vertices.len()];
        for (from, vertex) in self.vertices.iter().enumerate() {
            for link in &vertex.links {
                sources[link.to.get()].push(from);
                sources[link.to.get()].extend(link.needs.filter(|_| with_needs).map(NodeIndex::get));
            }
        }
        let mut leads_on = vec![false; self.vertices.len()];
        let mut pending: Vec<usize> = (0..self.vertices.len()).filter(|at| self.vertices[*at].is_goal).collect();
        while let Some(at) = pending.pop() {
            leads_on[at] = true;
            pending.append(&mut sources[at]);
        }
        leads_on
    }
}

/// A breadth-first search, whose tables serve one test after another.
struct Search<'a> {
    graph: &'a Graph<'a>,
    came_from: Vec<Option<NodeIndex>>,
    /// The nodes that have been reached, in order.
    reached: Vec<NodeIndex>,
    /// The ends of links, by the type that each is waiting for.
    waiting: FxHashMap<NodeIndex, Vec<(NodeIndex, NodeIndex)>>,
}

impl<'a> Search<'a> {
    fn new(graph: &'a Graph<'a>) -> Search<'a> {
        Search {
            graph,
            came_from: vec![None; graph.vertices.len()],
            reached: Vec::new(),
            waiting: FxHashMap::default(),
        }
    }

    /// The way leaves out its start.
    fn nearest(&mut self, start: NodeIndex, krate: CrateId) -> Option<Vec<NodeIndex>> {
        self.reached.drain(..).for_each(|node| self.came_from[node.get()] = None);
        self.waiting.values_mut().for_each(Vec::clear);
        let goal = self.run(start, krate).break_value()?;
        let back = std::iter::successors(Some(goal), |node| self.came_from[node.get()]);
        let mut way: Vec<NodeIndex> = back.take_while(|node| *node != start).collect();
        way.reverse();
        Some(way)
    }

    /// Breaks with the first goal.
    fn run(&mut self, start: NodeIndex, krate: CrateId) -> ControlFlow<NodeIndex> {
        let graph = self.graph;
        [start].iter().chain(&graph.ambient).try_for_each(|node| self.reach(start, *node, krate))?;
        let mut next = 0;
        while let Some(&node) = self.reached.get(next) {
            next += 1;
            for (from, to) in self.waiting.remove(&node).unwrap_or_default() {
                self.reach(from, to, krate)?;
            }
            for link in &graph.vertices[node.get()].links {
                if self.came_from[link.to.get()].is_some() {
                    continue;
                }
                match link.needs.filter(|needed| self.came_from[needed.get()].is_none()) {
                    Some(needed) => self.waiting.entry(needed).or_default().push((node, link.to)),
                    None => self.reach(node, link.to, krate)?,
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn reach(&mut self, from: NodeIndex, node: NodeIndex, krate: CrateId) -> ControlFlow<NodeIndex> {
        let vertex = &self.graph.vertices[node.get()];
        if self.came_from[node.get()].is_some() || vertex.private_to.is_some_and(|owner| owner != krate) {
            return ControlFlow::Continue(());
        }
        self.came_from[node.get()] = Some(from);
        self.reached.push(node);
        if vertex.is_goal { ControlFlow::Break(node) } else { ControlFlow::Continue(()) }
    }
}

impl NodeIndex {
    fn get(self) -> usize {
        self.0 as usize
    }
}
