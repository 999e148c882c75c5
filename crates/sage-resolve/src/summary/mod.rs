//! Summaries: what it takes a pass over a whole editable crate to work out.
//!
//! With one, a process reads only the files that have changed and those that it answers from. It is a *base*, written
//! by that pass, and a *patch* for each module file that has been collected again on its own. All that it holds belongs
//! to one module file, which stands for the files that it includes too.

mod impls;
mod write;

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sage_index::{IndexFile, Section};
use sage_ir::id::{CrateId, DefId, hash_text, mix};
use sage_syntax::Symbol;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::impls::{ImplShard, ImplSummary};
pub use self::write::{write_patch, write_summary};
use crate::fact::Fingerprint;
use crate::map::{CrateFiles, StoredPath};
use crate::{Db, Input, index};

/// Each module file with its fingerprint, in the order of the crate's text.
const MODULE_FILES: Section = Section("module files");
const LAYOUT: Section = Section("layout");
/// By module file, a [`Boundary`].
const BOUNDARIES: Section = Section("boundaries");
/// The names that were looked up from another module file than their own, sorted.
const LOOKED_UP: Section = Section("looked up");
/// The names for which a patch differs from the base.
const CHANGED: Section = Section("changed");

#[derive(Clone)]
pub struct Summary {
    base: Arc<IndexFile>,
    patches: Vec<(DefId, Arc<IndexFile>)>,
    module_files: Vec<DefId>,
    fingerprints: FxHashMap<DefId, Fingerprint>,
    layout: Fingerprint,
    whole: Fingerprint,
}

/// How one module file bears on the collection of the others.
#[derive(Serialize, Deserialize)]
struct Boundary {
    /// Of its macros and modules, which a patch must leave as they are. None if it cannot be patched at all.
    outward: Option<Fingerprint>,
    /// Its modules and enums, in which another file may look up the path of a macro.
    scopes: Vec<DefId>,
}

/// A name in a module, or in any module, as a stable hash. The empty name stands for the module's globs and doubts.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct ScopedName(#[serde(with = "postcard::fixint::le")] u64);

impl ScopedName {
    fn new(module: Option<DefId>, name: Symbol) -> ScopedName {
        ScopedName(mix(module.map_or(u64::MAX, |module| module.hash), hash_text(name.as_str())))
    }
}

impl Summary {
    pub fn new(base: Arc<IndexFile>) -> Option<Summary> {
        let listed: Vec<(DefId, Fingerprint)> = base.get(MODULE_FILES, 0)?;
        let (module_files, layout) = (listed.iter().map(|(module, _)| *module).collect(), base.get(LAYOUT, 0)?);
        let fingerprints = FxHashMap::from_iter(listed);
        Some(Summary { base, patches: Vec::new(), module_files, fingerprints, layout, whole: layout }.with_whole())
    }

    /// It has no patches yet. None if one changes a name that the base or another patch has looked up.
    pub fn with_patches(&self, patches: Vec<Arc<IndexFile>>) -> Option<Summary> {
        if !patches.is_empty() {
            let layers = patches.iter().chain([&self.base]);
            let looked_up: Vec<Vec<ScopedName>> = layers.map(|it| it.get(LOOKED_UP, 0)).collect::<Option<_>>()?;
            for patch in &patches {
                let is_looked_up = |name| looked_up.iter().any(|names| names.binary_search(name).is_ok());
                if patch.get::<Vec<ScopedName>>(CHANGED, 0)?.iter().any(is_looked_up) {
                    return None;
                }
            }
        }
        let mut summary = self.clone();
        for patch in patches {
            let (module, fingerprint) = *patch.get::<Vec<(DefId, Fingerprint)>>(MODULE_FILES, 0)?.first()?;
            summary.fingerprints.insert(module, fingerprint);
            summary.patches.push((module, patch));
        }
        Some(summary.with_whole())
    }

    fn with_whole(self) -> Summary {
        let parts = self.module_files.iter().map(|module| self.fingerprints[module].0);
        Summary { whole: Fingerprint(parts.fold(self.layout.0, mix)), ..self }
    }

    /// The one module that loads the file, if a patch may stand for an edit of it. The path counts from the crate's folder.
    pub fn patchable_module(&self, path: &Path) -> Option<DefId> {
        let files: CrateFiles = self.base.get(index::FILES, 0)?;
        let is_it = |(stored, _): &&(StoredPath, DefId)| matches!(stored, StoredPath::Package(it) if it == path);
        let mut loaders = files.loaded.iter().chain(&files.inactive).filter(is_it);
        let (_, module) = loaders.next().filter(|_| loaders.next().is_none())?;
        self.base.get::<Boundary>(BOUNDARIES, module.hash)?.outward.map(|_| *module)
    }

    pub fn module_files(&self, db: &dyn Db, krate: CrateId) -> &[DefId] {
        Input::Layout(krate).record(db);
        &self.module_files
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.whole
    }

    pub(crate) fn layout_fingerprint(&self) -> Fingerprint {
        self.layout
    }

    pub(crate) fn file_fingerprint(&self, module: DefId) -> Option<Fingerprint> {
        self.fingerprints.get(&module).copied()
    }

    /// A record about the whole crate.
    pub(crate) fn of_crate<T: DeserializeOwned>(&self, db: &dyn Db, section: Section, krate: CrateId) -> Option<T> {
        Input::Layout(krate).record(db);
        self.base.get(section, 0)
    }

    /// A record about one definition.
    pub(crate) fn get<T: DeserializeOwned>(&self, db: &dyn Db, section: Section, def: DefId) -> Option<T> {
        let is_patched = |module: DefId| self.patches.iter().any(|(patched, _)| *patched == module);
        let in_patch = self.patches.iter().find_map(|(_, patch)| patch.get::<(DefId, T)>(section, def.hash));
        let found = in_patch.or_else(|| self.base.get(section, def.hash).filter(|(module, _)| !is_patched(*module)));
        found.as_ref().map_or(Input::Summary(def.krate), |(module, _)| Input::ModuleFile(*module)).record(db);
        found.map(|(_, record)| record)
    }
}

impl PartialEq for Summary {
    fn eq(&self, other: &Summary) -> bool {
        self.whole == other.whole
    }
}

impl Eq for Summary {}
