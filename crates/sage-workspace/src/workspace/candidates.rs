//! Which crates may hold a file.

use std::path::Path;

use rustc_hash::FxHashSet;
use sage_ir::graph::{Crate, CrateOrigin};
use sage_ir::id::CrateId;

use super::Workspace;
use crate::build::is_generated;
use crate::locate::is_below;

impl Workspace {
    /// The crates that may hold a [canonical](crate::canonical) file, the likeliest first, and a test variant before the plain one.
    /// Only their module trees tell which do: any editable crate can reach any file through `#[path]`.
    pub fn candidates(&self, file: &Path) -> Vec<CrateId> {
        if is_generated(file) {
            return self.sorted_candidates(file);
        }
        self.candidates.lock().entry(file.into()).or_insert_with(|| self.sorted_candidates(file)).clone()
    }

    fn sorted_candidates(&self, file: &Path) -> Vec<CrateId> {
        let depth = |folder: &Path| if is_below(file, folder) { folder.as_os_str().len() } else { 0 };
        let nearest = self.package_folder(file).map(Path::as_os_str);
        let is_owner = |krate: &Crate| Some(krate.folder.as_os_str()) == nearest;
        let is_fixed = self.graph.crates.values().any(|krate| is_owner(krate) && !krate.is_editable());
        let members: FxHashSet<CrateId> = self.member_crates().iter().copied().collect();
        let is_candidate = |krate: &&Crate| {
            if is_fixed { is_owner(krate) } else { krate.is_editable() || self.host.has_generated(krate, file) }
        };
        let mut crates: Vec<&Crate> = self.graph.crates.values().filter(is_candidate).collect();
        crates.sort_by_cached_key(|krate| {
            let closeness = krate.root_file.parent().map_or(0, depth);
            let is_root = krate.root_file.as_os_str() == file.as_os_str();
            let is_likely = is_root || is_owner(krate) || self.host.has_generated(krate, file);
            let place = (!is_root, !is_likely, std::cmp::Reverse(closeness));
            let is_spare = krate.origin == CrateOrigin::Member && !members.contains(&krate.id);
            (is_spare, place, krate.kind, &krate.target, !krate.is_test, std::cmp::Reverse(krate.cfg.len()), krate.id)
        });
        crates.into_iter().map(|krate| krate.id).collect()
    }
}
