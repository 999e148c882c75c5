//! Which summaries a running process can go on using after an edit.

use std::path::Path;

use rustc_hash::FxHashSet;
use sage_index::IndexFile;
use sage_ir::Db as _;
use sage_ir::graph::Crate;
use sage_ir::id::CrateId;
use sage_ir::item::Interface;
use sage_resolve::{Database, ScopedName, generates_the_same, reread_imports};
use sage_workspace::{read_source, stamp_of};

use super::listing::{FileState, collected, differs_for_macros_alone, interface_in, with_inputs_of};
use super::{Summaries, Summary};
use crate::session::Text;

/// How the files have come to differ from the summaries that are still in use.
#[derive(Default)]
pub(super) struct Edits {
    /// The crates of which a body could read something else than their interface key says.
    pub crates: FxHashSet<CrateId>,
    imports: FxHashSet<ScopedName>,
}

impl Summaries {
    /// Tells the database of a file that may have changed, and makes live the crates whose summaries that outdates.
    /// Says whether it was read.
    pub fn file_changed(&self, database: &mut Database, path: &Path, overlay: Option<&Text>) -> bool {
        let was_overlaid = match overlay {
            Some(text) => self.overlays.lock().insert(path.to_owned(), text.clone()).is_some(),
            None => self.overlays.lock().remove(path).is_some(),
        };
        if let Some(text) = overlay.filter(|_| !was_overlaid) {
            database.expect_edits(path, text);
        }
        let holders = || self.opened().filter_map(|(id, summary)| Some((id, *summary.files.get(path)?)));
        if overlay.is_none() && !was_overlaid && !database.has_read(path) {
            let stamp = stamp_of(path);
            let is_same = |state: FileState| state.stamp == stamp && (stamp.is_some() || state.content.is_none());
            if holders().next().is_some() && holders().all(|(_, state)| is_same(state)) {
                return false;
            }
        }
        database.set_file(path, overlay.cloned().unwrap_or_else(|| read_source(path)));
        for (id, state) in holders() {
            if !database.is_live(id) {
                self.compare(database, &self.workspace.graph()[id], path, state.interface);
            }
        }
        true
    }

    fn compare(&self, database: &mut Database, krate: &Crate, path: &Path, before: Option<Interface>) {
        let (graph, now) = (self.workspace.graph(), interface_in(database, krate, path));
        let is_same = || generates_the_same(database, krate.id, database.file(path));
        let now = if differs_for_macros_alone(before, now) && is_same() { with_inputs_of(before, now) } else { now };
        if now == before {
            return;
        }
        if !self.edits.lock().crates.contains(&krate.id) {
            self.edits.lock().crates.extend(graph.depending_on([krate.id]));
        }
        let imports = match before.zip(now).filter(|(before, now)| collected(before) == collected(now)) {
            Some((before, now)) if before.imports == now.imports => Some(Vec::new()),
            Some(_) => reread_imports(database, krate.id, database.file(path)),
            None => None,
        };
        let outdated = imports.map_or_else(|| vec![krate.id], |imports| self.resting_on(imports));
        if !outdated.is_empty() {
            graph.depending_on(outdated).into_iter().for_each(|id| database.go_live(id));
        }
    }

    /// Notes that these imports have been edited, and gives the crates whose open summaries rest on one of them.
    fn resting_on(&self, mut imports: Vec<ScopedName>) -> Vec<CrateId> {
        imports.retain(|name| self.edits.lock().imports.insert(*name));
        let rests_on_one = |(_, summary): &(CrateId, &Summary)| {
            let mut parts = [Some(&summary.names), summary.types.get().and_then(Option::as_ref)].into_iter().flatten();
            parts.any(|part| imports.iter().any(|name| name.matters_to(part)))
        };
        self.opened().filter(rests_on_one).map(|(id, _)| id).collect()
    }

    /// Whether no import has been edited that the part rests on, in a dependency whose summary is still in use.
    pub(super) fn is_current(&self, part: &IndexFile) -> bool {
        !self.edits.lock().imports.iter().any(|name| name.matters_to(part))
    }
}
