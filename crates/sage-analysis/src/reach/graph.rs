//! All that the tests lead to, and the shortest way from each test to a goal.
//!
//! A call of a trait's member leads to that member in every impl, but only for a test that also reaches the impl's type:
//! without a value of the type, the call cannot go there. A type leads to all its impls of foreign traits, since
//! operators, drops and dependencies call those without naming them.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use sage_ir::attribute::Attributes;
use sage_ir::graph::TargetKind;
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, DefFlags, DefKind, crate_cfg, crate_impls, def_info, item_of, members};
use sage_types::{Head, Ty, declared_type, implemented_trait};

use super::links::{Node, own_links};
use super::suite::{Entry, Suite, is_main};
use crate::answer::Error;
use crate::context::Context;
use crate::names::entity::Entity;
use crate::names::occurrence::{Role, occurrences};
use crate::names::path::path_of;
use crate::session::threads::in_parallel;
use crate::uses::subject::declared_in_trait;

#[derive(Copy, Clone, PartialEq, Eq)]
struct NodeIndex(u32);

#[derive(Copy, Clone)]
struct Link<N> {
    to: N,
    /// The link counts only once this type has been reached too.
    needs: Option<N>,
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<Node>,
    indices: FxHashMap<Node, NodeIndex>,
    links: Vec<Vec<Link<NodeIndex>>>,
    /// The statics that act without being named, such as an allocator.
    ambient: Vec<NodeIndex>,
}

/// The links that no item's own code shows.
type Table = FxHashMap<Node, Vec<Link<Node>>>;

impl Graph {
    /// Level by level, each on every core.
    pub fn from(context: Context<'_>, suite: &Suite, starts: &[&Entry]) -> Result<Graph, Error> {
        let (db, mut graph) = (context.db, Graph::default());
        if starts.is_empty() {
            return Ok(graph);
        }
        let mut table = Table::default();
        let tables = in_parallel(&suite.crates, || context.database.clone(), |db, (id, defs)| table_of(db, *id, defs))?;
        tables.into_iter().flatten().for_each(|(from, link)| table.entry(from).or_default().push(link));
        starts.iter().for_each(|entry| _ = graph.index(entry.node));
        let ambient = suite.crates.iter().flat_map(|(_, defs)| defs).filter(|def| is_ambient(db, **def));
        graph.ambient = ambient.map(|def| graph.index(Node::Item(*def))).collect();
        while graph.links.len() < graph.nodes.len() {
            let level = graph.nodes[graph.links.len()..].to_vec();
            let found = in_parallel(&level, || context.database.clone(), |db, node| own_links(db, *node))?;
            for (node, own) in level.iter().zip(found) {
                let all =
                    own.into_iter().map(|to| Link { to, needs: None }).chain(table.remove(node).unwrap_or_default());
                let links =
                    all.map(|it| Link { to: graph.index(it.to), needs: it.needs.map(|node| graph.index(node)) });
                let links = links.collect();
                graph.links.push(links);
            }
        }
        Ok(graph)
    }

    fn index(&mut self, node: Node) -> NodeIndex {
        *self.indices.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            NodeIndex(self.nodes.len() as u32 - 1)
        })
    }

    /// For each start, the way to its nearest goal.
    pub fn chains(&self, db: &dyn Db, starts: &[&Entry], is_goal: impl Fn(Node) -> bool) -> Vec<Option<Vec<String>>> {
        let goals: Vec<bool> = self.nodes.iter().map(|node| *node == Node::Anything || is_goal(*node)).collect();
        // What is compiled with `--test` is linked into no other test.
        let private_to = |node: &Node| match node {
            Node::Item(def) => Some(def.krate).filter(|krate| db.graph()[*krate].is_test),
            _ => None,
        };
        let owners: Vec<Option<CrateId>> = self.nodes.iter().map(private_to).collect();
        let mut names = FxHashMap::default();
        let mut chain = |entry: &&Entry| {
            let is_linked = |node: NodeIndex| owners[node.get()].is_none_or(|owner| owner == entry.krate);
            let way = self.nearest(self.indices[&entry.node], &goals, is_linked)?;
            let shown = way.into_iter().filter(|node| !matches!(self.nodes[node.get()], Node::Name(_)));
            Some(shown.map(|node| names.entry(node.0).or_insert_with(|| self.shown(db, node)).clone()).collect())
        };
        starts.iter().map(&mut chain).collect()
    }

    /// Breadth first. The way leaves out its start.
    fn nearest(
        &self,
        start: NodeIndex,
        goals: &[bool],
        is_linked: impl Fn(NodeIndex) -> bool,
    ) -> Option<Vec<NodeIndex>> {
        let mut came_from: Vec<Option<NodeIndex>> = vec![None; self.nodes.len()];
        let mut waiting = FxHashMap::<u32, Vec<(NodeIndex, NodeIndex)>>::default();
        let mut queue: VecDeque<_> = [start].iter().chain(&self.ambient).map(|node| (start, *node)).collect();
        while let Some((from, node)) = queue.pop_front() {
            if came_from[node.get()].is_some() || !is_linked(node) {
                continue;
            }
            came_from[node.get()] = Some(from);
            if goals[node.get()] {
                let back = std::iter::successors(Some(node), |node| came_from[node.get()]);
                let mut way: Vec<NodeIndex> = back.take_while(|node| *node != start).collect();
                way.reverse();
                return Some(way);
            }
            queue.extend(waiting.remove(&node.0).unwrap_or_default());
            for link in self.links[node.get()].iter().filter(|link| came_from[link.to.get()].is_none()) {
                match link.needs.filter(|needed| came_from[needed.get()].is_none()) {
                    Some(needed) => waiting.entry(needed.0).or_default().push((node, link.to)),
                    None => queue.push_back((node, link.to)),
                }
            }
        }
        None
    }

    fn shown(&self, db: &dyn Db, node: NodeIndex) -> String {
        match self.nodes[node.get()] {
            Node::Item(def) | Node::Examples(def) => path_of(db, Entity::Def(def)),
            Node::Name(name) => name.to_string(),
            Node::Binaries => "(a program that it starts)".to_owned(),
            Node::Anything => "(code that Sage cannot see)".to_owned(),
        }
    }
}

impl NodeIndex {
    fn get(self) -> usize {
        self.0 as usize
    }
}

fn table_of(db: &dyn Db, krate: CrateId, defs: &[DefId]) -> Vec<(Node, Link<Node>)> {
    let mut table = Vec::new();
    let is_program = matches!(db.graph()[krate].kind, TargetKind::Binary | TargetKind::Example);
    for &def in defs {
        let (info, to) = (def_info(db, def), Node::Item(def));
        if info.kind == DefKind::Use {
            let aliases = occurrences(db, def).into_iter().filter(|it| matches!(it.role, Role::Alias(_)));
            table.extend(aliases.map(|alias| (Node::Name(alias.name.symbol), Link { to, needs: None })));
        } else if is_program && is_main(db, def) {
            table.push((Node::Binaries, Link { to, needs: None }));
        } else if !matches!(info.kind, DefKind::Module | DefKind::Inactive | DefKind::MacroCall | DefKind::Impl) {
            let needs = info.parent.and_then(|parent| type_of_holder(db, parent));
            table.push((Node::Name(info.name), Link { to, needs }));
        }
    }
    for &def in &crate_impls(db, krate).list {
        let Some(header) = *implemented_trait(db, def) else { continue };
        let is_derived = def_info(db, def).flags.contains(DefFlags::DERIVED);
        let own = if is_derived { &[][..] } else { &members(db, def).list };
        let is_foreign = header.definition().is_none_or(|of_trait| !db.graph()[of_trait.krate].is_editable());
        // By the orphan rule, an impl of a foreign trait names a type of its own crate.
        let mut local_types = Vec::new();
        add_definitions(header, &mut |def| local_types.extend(db.graph()[def.krate].is_editable().then_some(def)));
        let reached = own.iter().filter(|_| is_foreign).map(|member| member.def).chain([def]);
        let needs = type_of_holder(db, def);
        for to in reached.map(Node::Item) {
            table.extend(local_types.iter().map(|from| (Node::Item(*from), Link { to, needs })));
        }
        for member in own.iter().filter(|_| !is_foreign) {
            let declared = declared_in_trait(db, Entity::Def(member.def)).and_then(Entity::item);
            table.extend(declared.map(|from| (Node::Item(from), Link { to: Node::Item(member.def), needs })));
        }
    }
    table
}

/// The struct, enum or union of the workspace that an impl is for.
fn type_of_holder(db: &dyn Db, holder: DefId) -> Option<Node> {
    if def_info(db, holder).kind != DefKind::Impl {
        return None;
    }
    match declared_type(db, holder).without_references().head() {
        Head::Adt(def) if db.graph()[def.krate].is_editable() => Some(Node::Item(def)),
        _ => None,
    }
}

fn add_definitions(ty: Ty, add: &mut dyn FnMut(DefId)) {
    if let Head::Adt(def) | Head::Implements(def) = ty.head() {
        add(def);
    }
    ty.arguments().iter().for_each(|argument| add_definitions(*argument, add));
}

fn is_ambient(db: &dyn Db, def: DefId) -> bool {
    let item = (def_info(db, def).kind == DefKind::Static).then(|| item_of(db, def)).flatten();
    item.is_some_and(|item| {
        let attributes = Attributes::of(item.header(db), crate_cfg(db, def.krate));
        ["global_allocator", "used", "link_section"].iter().any(|name| attributes.has(name))
    })
}
