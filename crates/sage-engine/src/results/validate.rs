//! Brings a graph up to date, from the inputs that have changed outwards.
//!
//! A fact that has read something that changed is worked out again, and the change goes on only if its value differs.
//! A result is dropped. Nothing else is looked at, so the cost follows the edit and not the size of the crate.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rustc_hash::{FxHashMap, FxHashSet};
use sage_resolve::fact::FactKind;

use super::graph::{Graph, InputState};
use super::node::{Encoded, Node, NodeId};
use super::record::Recorder;
use crate::stores::LiveCrate;
use crate::subject::Subject;

impl Graph {
    pub(super) fn validated(mut self, live: LiveCrate<'_>) -> Graph {
        // A stored fact may be about code that no question would reach any more. If Sage has a bug there, the graph
        // must not lead every later process into it.
        match catch_unwind(AssertUnwindSafe(|| self.validate(live))) {
            Ok(()) => {}
            Err(payload) if payload.is::<salsa::Cancelled>() => resume_unwind(payload),
            Err(_) => self = Graph::default(),
        }
        Graph { generation: Some(live.stores.files.generation()), ..self }
    }

    fn validate(&mut self, live: LiveCrate<'_>) {
        let mut changed = update_inputs(live, &mut self.inputs);
        if changed.is_empty() {
            return;
        }
        // After an edit has been undone, the base alone is nearer.
        if let Some(mut header) = self.base.as_ref().and_then(|(_, base)| base.header()) {
            let since_base = update_inputs(live, &mut header.inputs);
            let is_known = |id| changed.contains(id);
            if since_base.len() < changed.len() && since_base.iter().all(is_known) {
                *self = Graph {
                    base: self.base.take(),
                    inputs: header.inputs,
                    next_id: header.next_id,
                    ..Graph::default()
                };
                changed = since_base;
            }
        }
        self.is_unsaved = true;
        let mut queue = Vec::from_iter(changed);
        queue.sort_unstable();
        Wave { live, recorder: Recorder::new(live), seen: FxHashSet::default(), causes: FxHashMap::default() }
            .run(self, queue.into_iter().map(|id| (id, id)).collect());
    }
}

/// Gives those that have changed.
fn update_inputs(live: LiveCrate<'_>, inputs: &mut [InputState]) -> FxHashSet<NodeId> {
    // The others open the summaries, which know the files by their stamps.
    let (files, others): (Vec<_>, Vec<_>) = inputs.iter_mut().partition(|it| matches!(it.subject, Subject::File(_)));
    let update = |input: &mut InputState| {
        let now = input.subject.state(live);
        (std::mem::replace(&mut input.state, now) != now).then_some(input.id)
    };
    others.into_iter().chain(files).filter_map(update).collect()
}

struct Wave<'a> {
    live: LiveCrate<'a>,
    recorder: Recorder<'a>,
    /// The nodes that have been worked out again or dropped.
    seen: FxHashSet<NodeId>,
    /// Descriptions, for the statistics.
    causes: FxHashMap<NodeId, String>,
}

impl Wave<'_> {
    /// Each node in the queue has changed, and comes with the fact or input that is to blame: itself, if it is one.
    fn run(&mut self, graph: &mut Graph, mut queue: VecDeque<(NodeId, NodeId)>) {
        while let Some((changed, cause)) = queue.pop_front() {
            for id in graph.possible_readers(changed) {
                let Some(node) = (!self.seen.contains(&id)).then(|| graph.reader(id, changed)?.decode()).flatten()
                else {
                    continue;
                };
                self.seen.insert(id);
                if let Subject::Result(..) = node.subject {
                    self.explain(graph, &node, cause);
                    graph.set(id, None);
                    queue.push_back((id, cause));
                } else if let Subject::Group(_) = node.subject {
                    queue.push_back((id, cause));
                } else if self.update_fact(graph, id, node) {
                    queue.push_back((id, id));
                }
            }
        }
    }

    /// Whether its value has changed.
    fn update_fact(&mut self, graph: &mut Graph, id: NodeId, before: Node) -> bool {
        let Subject::Fact(tag, key) = &before.subject else { return false };
        if graph.possible_readers(id).into_iter().all(|reader| graph.reader(reader, id).is_none()) {
            graph.set(id, None);
            return false;
        }
        before.homes.restore(self.live.db);
        let evaluated = FactKind::evaluate_stored(self.live.db, *tag, key);
        let (fingerprint, reads) = evaluated.expect("this build of Sage has made the key");
        let reads = self.recorder.edges(graph, &reads);
        let now = Node::of_fact(before.subject.clone(), before.homes.clone(), fingerprint, reads);
        let has_changed = now.value != before.value;
        if now != before {
            graph.set(id, Some(now));
        }
        has_changed
    }

    fn explain(&mut self, graph: &Graph, result: &Node, cause: NodeId) {
        let rechecks = &self.live.stores.rechecks;
        if rechecks.is_on() {
            let describe = || {
                graph
                    .node(cause)
                    .and_then(Encoded::decode)
                    .map(|node| node.subject.describe(self.live))
                    .unwrap_or_default()
            };
            rechecks.explain(result.subject.hash(), self.causes.entry(cause).or_insert_with(describe));
        }
    }
}
