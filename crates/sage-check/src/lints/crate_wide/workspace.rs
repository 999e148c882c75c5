//! What nothing in a whole workspace reaches. Rustc sees one crate at a time, and takes all that is public to be used.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use sage_ir::id::{CrateId, DefId};
use sage_resolve::{Db, def_info};
use sage_syntax::Symbol;

use super::graph::{Extents, Graph, NodeId};
use super::liveness::{Liveness, is_root, needs};
use super::usage::{Key, NameHash, NodeFlags, NodeKind, Relation, Usage};

/// One crate of the workspace.
pub struct Member {
    pub krate: CrateId,
    pub role: Role,
    pub usages: Vec<Usage>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// A program, a build script, or a library that only the workspace uses.
    Internal,
    /// A library that others may use.
    Published,
    /// Anything under `cfg(test)`, an example or a benchmark.
    Test,
}

/// An item that no program of the workspace reaches.
pub struct Unreached {
    pub def: DefId,
    pub standing: Standing,
    pub is_tested: bool,
    /// The items, impls and imports that name it all the same.
    pub named_by: Vec<DefId>,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Unused,
    /// Other crates can reach it, and its crate may be published.
    PublicApi,
    /// Code that was not analysed spells its name.
    Spelled,
}

/// A node, by the position of its crate among the members.
type Place = (usize, NodeId);

struct Workspace<'db, 'a> {
    db: &'db dyn Db,
    members: &'a [Member],
    graphs: Vec<Graph<'a>>,
    /// By the root file of a target, the positions of its crates. One without `cfg(test)` is first.
    variants: FxHashMap<&'db Path, Vec<usize>>,
}

/// What is reached, in each member.
struct Reach<'g, 'a>(Vec<Liveness<'g, 'a>>);

/// `spelled` has the names in the code that was not analysed.
pub fn unreached(db: &dyn Db, members: &[Member], spelled: &FxHashSet<Symbol>) -> Vec<Unreached> {
    let workspace = Workspace::new(db, members);
    let extents: Vec<Extents> = workspace.graphs.iter().map(Graph::extents).collect();
    let is_api = |(member, id): Place| members[member].role == Role::Published && extents[member].is_reachable(id);
    let spelled: FxHashSet<NameHash> = spelled.iter().copied().map(NameHash::of).collect();
    let is_spelled = |(member, id): Place| spelled.contains(&workspace.graphs[member].node(id).name);

    let by_tests = workspace.reach_of_roots(true);
    let mut reach = workspace.reach_of_roots(false);
    let mut left: Vec<Place> =
        workspace.places().filter(|it| workspace.is_listed(*it) && !workspace.has(&reach, *it)).collect();
    // What only the public API uses, or only what may be used elsewhere, is not unused.
    workspace.extend(&mut reach, workspace.places().filter(|place| is_api(*place)));
    left.retain(|place| is_api(*place) || !workspace.has(&reach, *place));
    workspace.extend(&mut reach, left.iter().copied().filter(|place| is_spelled(*place)));
    left.retain(|&place| {
        let is_used_test_code = members[place.0].role == Role::Test && workspace.has(&by_tests, place);
        (is_api(place) || is_spelled(place) || !workspace.has(&reach, place)) && !is_used_test_code
    });

    let standing = |place| match (is_spelled(place), is_api(place)) {
        (true, _) => Standing::Spelled,
        (false, true) => Standing::PublicApi,
        (false, false) => Standing::Unused,
    };
    let all: FxHashMap<Place, (Standing, bool)> =
        left.iter().map(|&it| (it, (standing(it), workspace.has(&by_tests, it)))).collect();
    // A member goes without saying where its type or its trait is listed alike.
    left.retain(|place| workspace.owner(*place).is_none_or(|owner| all.get(&owner) != all.get(place)));
    let mut namers = workspace.namers(&left);
    let described = left.into_iter().map(|place| Unreached {
        def: workspace.def(place),
        standing: all[&place].0,
        is_tested: all[&place].1,
        named_by: namers.remove(&place).into_iter().flatten().map(|namer| workspace.def(namer)).collect(),
    });
    described.filter(|it| !def_info(db, it.def).name.as_str().starts_with('_')).collect()
}

impl<'db, 'a> Workspace<'db, 'a> {
    fn new(db: &'db dyn Db, members: &'a [Member]) -> Workspace<'db, 'a> {
        let mut variants = FxHashMap::<&Path, Vec<usize>>::default();
        for (position, member) in members.iter().enumerate() {
            variants.entry(&db.graph()[member.krate].root_file).or_default().push(position);
        }
        variants.values_mut().for_each(|all| all.sort_by_key(|position| db.graph()[members[*position].krate].is_test));
        let graphs = members.iter().map(|member| Graph::new(member.krate, &member.usages)).collect();
        Workspace { db, members, graphs, variants }
    }

    fn places(&self) -> impl Iterator<Item = Place> {
        self.graphs.iter().enumerate().flat_map(|(member, graph)| graph.iter().map(move |(id, _)| (member, id)))
    }

    fn def(&self, (member, id): Place) -> DefId {
        self.graphs[member].def(self.db, id)
    }

    /// The node with this key in each variant of a crate.
    fn twins(&self, krate: CrateId, key: Key) -> impl Iterator<Item = Place> {
        let variants = self.variants.get(self.db.graph()[krate].root_file.as_path()).into_iter().flatten();
        variants.filter_map(move |&member| Some((member, self.graphs[member].id(key)?)))
    }

    /// The first variant of the node, which stands for all.
    fn first(&self, (member, id): Place) -> Place {
        self.twins(self.members[member].krate, self.graphs[member].node(id).key).next().unwrap_or((member, id))
    }

    fn has(&self, reach: &Reach<'_, '_>, (member, id): Place) -> bool {
        self.twins(self.members[member].krate, self.graphs[member].node(id).key)
            .any(|(member, id)| reach.0[member].is_live(id))
    }

    /// Whether it is of a kind that can be deleted by itself.
    fn is_listed(&self, place @ (member, id): Place) -> bool {
        use NodeKind::{Alias, Macro, Trait, Type, Value, Variant};
        let graph = &self.graphs[member];
        matches!(graph.node(id).kind, Type | Variant | Trait | Value | Alias | Macro)
            && !graph.node(id).flags.contains(NodeFlags::ROOT)
            && needs(graph, id).is_none()
            && self.first(place) == place
    }

    /// The type, trait, enum or function that it is a part of.
    fn owner(&self, (member, id): Place) -> Option<Place> {
        let graph = &self.graphs[member];
        let parent = graph.parent(id)?;
        let owner = graph.targets(parent, Relation::SelfType).next().unwrap_or(parent);
        Some(self.first((member, owner)))
    }

    /// From the roots of the tests, or of all other crates.
    fn reach_of_roots(&self, of_tests: bool) -> Reach<'_, 'a> {
        let mut reach = Reach(self.graphs.iter().map(Liveness::new).collect());
        reach.0.iter_mut().for_each(|liveness| liveness.outgoing = Some(Vec::new()));
        let is_chosen = |member: usize| (self.members[member].role == Role::Test) == of_tests;
        // A macro is used wherever it is called.
        let calls = |member: usize, key: Key| is_chosen(member) && self.graphs[member].marks.contains(&key);
        let is_seed = |&(member, id): &Place| match self.graphs[member].node(id) {
            node if node.kind == NodeKind::Macro => {
                calls(member, node.key)
                    || calls(member, Key::of_macro_name(def_info(self.db, self.def((member, id))).name))
                    || (0..self.members.len()).any(|other| calls(other, Key::of_foreign_macro(node.key)))
            }
            _ => is_chosen(member) && is_root(&self.graphs[member], id),
        };
        self.extend(&mut reach, self.places().filter(is_seed));
        reach
    }

    fn extend(&self, reach: &mut Reach<'_, '_>, seeds: impl Iterator<Item = Place>) {
        let mut seeds: Vec<Place> = seeds.collect();
        while !seeds.is_empty() {
            seeds.drain(..).for_each(|(member, id)| reach.0[member].mark(id));
            for liveness in &mut reach.0 {
                liveness.settle();
                let outgoing = liveness.outgoing.iter_mut().flat_map(|outgoing| outgoing.drain(..));
                seeds.extend(outgoing.filter_map(|(krate, key)| self.twins(krate, key).next()));
            }
        }
    }

    /// For each of these, what names it or a part of it from outside it. An impl stands for its members.
    fn namers(&self, listed: &[Place]) -> FxHashMap<Place, Vec<Place>> {
        let mut namers: FxHashMap<Place, Vec<Place>> = listed.iter().map(|place| (*place, Vec::new())).collect();
        let outwards = |(member, id): Place| {
            let all = std::iter::successors(Some(id), move |id| self.graphs[member].parent(*id));
            all.map(move |id| self.first((member, id)))
        };
        for source @ (member, id) in self.places() {
            let (graph, node) = (&self.graphs[member], self.graphs[member].node(id));
            let is_part = matches!(node.kind, NodeKind::Import | NodeKind::Glob | NodeKind::Field);
            let namer = self.first(graph.parent(id).filter(|_| is_part).map_or(source, |parent| (member, parent)));
            for &(relation, key) in &node.edges {
                let target = match relation {
                    Relation::Names(krate) => self.twins(krate, key).next(),
                    _ => graph.id(key).map(|target| (member, target)),
                };
                for named in target.into_iter().flat_map(outwards) {
                    if let Some(found) = namers.get_mut(&named).filter(|_| !outwards(source).any(|it| it == named)) {
                        found.push(namer);
                    }
                }
            }
        }
        for found in namers.values_mut() {
            let all: FxHashSet<Place> = found.iter().copied().collect();
            found.retain(|namer| !outwards(*namer).skip(1).any(|outer| all.contains(&outer)));
            found.sort_unstable();
            found.dedup();
        }
        namers
    }
}
