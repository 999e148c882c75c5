//! Views in which inactive code is active.
//!
//! Only the cfg changes. A dependency that the condition would add stays missing, and std stays that of the real target,
//! so such a view has errors of its own, and what it cannot find proves nothing.

use std::collections::BTreeSet;
use std::path::PathBuf;

use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::CrateId;
use sage_resolve::crate_cfg;
use sage_syntax::{Symbol, sym};
use sage_workspace::{Variation, implied_features};

use super::{View, ViewId, Views};
use crate::answer::Outcome;
use crate::context::Context;
use crate::lines::one_line;
use crate::names::inactive::assume;
use crate::names::position::places_at;
use crate::traced::Spot;

/// How many conditions may stand one inside another: a crate's, its modules', an item's, a statement's.
const MOST_CONDITIONS: usize = 6;

impl Views<'_> {
    /// A view like `start` in which a byte is active. None if no cfg makes it so.
    pub fn turning_on(&mut self, start: ViewId, spot: &Spot) -> Outcome<Option<ViewId>> {
        let mut view = start;
        for _ in 0..MOST_CONDITIONS {
            // An example has the conditions of the item that it is about too.
            let spots = [self.on_disk(spot).filter(|it| it != spot), Some(spot.clone())];
            let misses = self.run(view, |context| {
                let miss = |spot: &Spot| places_at(context, context.db.file(&spot.file), spot.offset).err();
                Ok(spots.iter().flatten().find_map(miss))
            })?;
            let Some(miss) = misses else { return Ok(Some(view)) };
            let Some((krate, condition)) = miss.inactive else { break };
            let Some(next) = self.assuming(view, krate, &condition)? else { break };
            view = next;
        }
        Ok(None)
    }

    /// A view like `start` in which a condition holds in a crate. None if nothing would make it hold.
    pub fn assuming(&mut self, start: ViewId, krate: CrateId, condition: &str) -> Outcome<Option<ViewId>> {
        let Some(variation) = self.run(start, |context| Ok(variation(context, krate, condition)))? else {
            return Ok(None);
        };
        let (from, workspace) = (&self[start], self.session(start).workspace());
        let is_same = |id: &ViewId| {
            let other = self.session(*id).workspace();
            let has_its_cfg = |it: &Crate| variation.crates.get(&it.id).unwrap_or(it).cfg == other.graph()[it.id].cfg;
            self[*id].base == from.base && workspace.graph().crates.values().all(has_its_cfg)
        };
        if let Some(known) = self.ids().find(is_same).filter(|_| variation.cleared.is_empty()) {
            return Ok(Some(known));
        }
        let mut view = View::new(Some(self.session(start).twin(variation)), from.base, from.crates.clone());
        view.examples = from.examples.clone();
        view.conditions = [&from.conditions[..], &[one_line(condition)]].concat();
        self.add(view).map(Some)
    }
}

/// A feature is set in its own package. Any other option is set in every crate, as a flag would set it.
fn variation(context: Context<'_>, id: CrateId, condition: &str) -> Option<Variation> {
    let (db, graph) = (context.db, context.db.graph());
    // The variant for tests cannot meet `not(test)`, but the plain one can.
    let mut variants =
        [&graph[id]].into_iter().chain(context.members().filter(|it| it.root_file == graph[id].root_file));
    let (before, after) = variants.find_map(|krate| {
        let before: BTreeSet<CfgOption> = crate_cfg(db, krate.id).0.iter().copied().collect();
        let mut assumed = Crate { cfg: Vec::from_iter(before.clone()), ..krate.clone() };
        assume(&mut assumed, condition).then(|| (before, BTreeSet::from_iter(assumed.cfg)))
    })?;
    let (home, feature) = (&graph[id].folder, sym::FEATURE);
    let mut set: Vec<(PathBuf, CfgOption)> = Vec::new();
    for option in after.difference(&before) {
        let Some(name) = option.value.filter(|_| option.name == feature) else {
            set.push((home.clone(), *option));
            continue;
        };
        let implied = implied_features(graph, home, name.as_str()).into_iter();
        set.extend(
            implied.map(|(folder, name)| (folder, CfgOption { name: feature, value: Some(Symbol::new(&name)) })),
        );
    }
    let (cleared, mut variation) = (&before - &after, Variation::default());
    for krate in context.crates().filter(|krate| krate.is_editable()) {
        let is_built_for_host = matches!(krate.kind, TargetKind::ProcMacro | TargetKind::BuildScript);
        let applies = |folder: &PathBuf, option: &CfgOption| {
            krate.folder == *folder || option.name != feature && !is_built_for_host
        };
        let mut cfg = BTreeSet::from_iter(krate.cfg.iter().copied());
        cfg.extend(set.iter().filter(|(folder, option)| applies(folder, option)).map(|(_, option)| *option));
        cfg.retain(|option| !(cleared.contains(option) && applies(home, option)));
        if !cfg.iter().eq(&krate.cfg) {
            variation.crates.insert(krate.id, Crate { cfg: Vec::from_iter(cfg), ..krate.clone() });
        }
    }
    variation.cleared = cleared.into_iter().filter(|option| !graph[id].cfg.contains(option)).collect();
    Some(variation)
}
