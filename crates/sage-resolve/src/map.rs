//! What collecting items yields. All of it is plain data without spans, so an index can hold it as it is.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_ir::diagnostic::Fault;
use sage_ir::host::MacroKind;
use sage_ir::id::{CallKey, CrateId, DefId, ItemKey};
use sage_ir::tokens::SimplePath;
use sage_syntax::Symbol;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Db;
use crate::def::{DefInfo, Namespace, Visibility};
use crate::doubt::Doubt;
use crate::facts::note_variable;

/// The definitions of one [`Home`]. Its readers are narrow queries, and everybody else reads those.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct DefMap {
    pub entries: FxHashMap<DefId, DefEntry>,
    /// The keys of `entries`, in the order of declaration.
    pub order: Vec<DefId>,
    pub scopes: FxHashMap<DefId, Scope>,
    pub header: CrateHeader,
    pub files: CrateFiles,
    /// Every file that was looked for, found or not.
    pub probed: Vec<PathBuf>,
    /// The items that could have declared anything, had their macros or files not failed.
    pub gaps: Vec<DefId>,
    /// Whether something failed that might succeed next time.
    pub is_degraded: bool,
}

/// The places where definitions are collected, each only when it is needed.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Home {
    /// All modules of a crate.
    Crate,
    /// The members of this impl or trait.
    Members(DefId),
    /// The blocks in this item's code.
    Code(DefId),
    /// This item, which its crate's summary has as inactive.
    Assumed(DefId),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DefEntry {
    pub info: DefInfo,
    /// The list that holds its item, and its key there. A crate's root, a block and a variant have no item.
    pub item: Option<(Container, ItemKey)>,
    /// The last `macro_rules!` in scope before it. That one's own leads to the one before, and so on.
    pub macro_scope: Option<DefId>,
    /// Few definitions have any.
    pub extras: Option<Box<Extras>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extras {
    /// What its own call, attribute or derives generated.
    pub outputs: Vec<Output>,
    /// The file that it loads, as a module or an `include!`.
    pub file: Option<StoredPath>,
    pub problems: Vec<Problem>,
}

impl DefEntry {
    pub fn extras(&self) -> &Extras {
        static NONE: Extras = Extras { outputs: Vec::new(), file: None, problems: Vec::new() };
        self.extras.as_deref().unwrap_or(&NONE)
    }
}

#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Container {
    /// The file that this definition loads.
    File(DefId),
    /// This item's braces.
    Inside(DefId),
    /// The output of one of this item's calls.
    Output(DefId, CallKey),
    /// The blocks in this item's code.
    Code(DefId),
    /// The macros that this item's code exports.
    Exports(DefId),
}

impl Container {
    /// The id whose children the items are.
    pub fn owner(self) -> DefId {
        match self {
            Container::Output(def, call) => def.output(call),
            _ => self.holder(),
        }
    }

    pub fn holder(self) -> DefId {
        let (Container::File(def)
        | Container::Inside(def)
        | Container::Output(def, _)
        | Container::Code(def)
        | Container::Exports(def)) = self;
        def
    }
}

/// The key of the one impl that a built-in derive generates. Knowing it beforehand spares running the derive.
pub(crate) const DERIVED_IMPL: ItemKey = ItemKey(1);

/// The key, under its function, of the macro that a proc-macro crate exports.
pub(crate) const PROC_MACRO: ItemKey = ItemKey(2);

#[derive(Copy, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Output {
    pub key: CallKey,
    pub kind: MacroKind,
    pub callee: DefId,
}

/// Why an item does not mean all that it says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Problem {
    /// This cfg condition does not hold.
    Inactive(String),
    /// One of its macro calls gave nothing. `token` is the index of the one to blame in a call's input.
    Call { key: CallKey, fault: Fault, token: Option<u32> },
    /// Its cfg condition could not be evaluated, or the file that it names could not be loaded.
    Unread(Fault),
}

/// The names of a module, a block or an enum. Imports are kept as written, and followed when a name is asked for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scope {
    /// Imports `as _` are under `_`.
    #[serde(serialize_with = "sorted")]
    pub names: FxHashMap<Symbol, SmallVec<[Declared; 1]>>,
    pub globs: Vec<ScopeImport>,
    /// Why it may have more names.
    pub incomplete: Option<Doubt>,
    /// Whether it is a module with `#[no_implicit_prelude]`, which covers the modules inside it too.
    pub has_no_prelude: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Declared {
    Def(Namespace, DefId, Visibility),
    Import(Box<ScopeImport>),
    /// By an item that a cfg turned off.
    Inactive(DefId),
    /// By something that could not be worked out, for this reason.
    Doubtful(Symbol),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ScopeImport {
    pub path: SimplePath,
    pub visibility: Visibility,
    /// `a::{self}`, which imports from the type namespace alone.
    pub only_type: bool,
    /// The `macro_rules!` that a lone name refers to.
    pub textual: Option<DefId>,
    /// Whether it came out of a macro.
    pub is_generated: bool,
}

/// What holds for every module of a crate.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CrateHeader {
    pub no_std: bool,
    pub no_core: bool,
    /// The crates of std name their own preludes.
    pub prelude: Option<SimplePath>,
    /// What `extern crate` items at the root add to the extern prelude.
    pub extern_crates: Vec<(Symbol, CrateId)>,
    /// `#[macro_use] extern crate`, with its list of names if it has one.
    pub macro_use: Vec<(CrateId, Vec<Symbol>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CrateFiles {
    /// Each with the definition that loads it.
    pub loaded: Vec<(StoredPath, DefId)>,
    /// The files and folders that inactive modules would have loaded.
    pub inactive: Vec<(StoredPath, DefId)>,
}

/// A path that is the same in every checkout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum StoredPath {
    /// Relative to the crate's folder.
    Package(PathBuf),
    /// Relative to the build script's `OUT_DIR`.
    Generated(PathBuf),
}

impl StoredPath {
    pub fn new(db: &dyn Db, krate: CrateId, path: &Path) -> StoredPath {
        let folder = &db.graph()[krate].folder;
        if let Some(generated) =
            out_dir(db, krate).and_then(|out_dir| Some(path.strip_prefix(out_dir).ok()?.to_owned()))
        {
            return StoredPath::Generated(generated);
        }
        StoredPath::Package(relative(folder, path))
    }

    pub fn absolute(&self, db: &dyn Db, krate: CrateId) -> PathBuf {
        match self {
            StoredPath::Package(path) => join(&db.graph()[krate].folder, path),
            StoredPath::Generated(path) => {
                note_variable(db, krate, "OUT_DIR");
                join(&out_dir(db, krate).unwrap_or_default(), path)
            }
        }
    }
}

fn out_dir(db: &dyn Db, krate: CrateId) -> Option<PathBuf> {
    crate::facts::build_output(db, krate).env.get("OUT_DIR").map(PathBuf::from)
}

/// Symbols hash differently in each process, and a fingerprint must not.
fn sorted<S: serde::Serializer, T: Serialize>(map: &FxHashMap<Symbol, T>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut entries: Vec<(&Symbol, &T)> = map.iter().collect();
    entries.sort_unstable_by_key(|(name, _)| name.as_str());
    serializer.collect_map(entries)
}

/// The way from a folder to a path, which [`join`] follows.
pub fn relative(folder: &Path, path: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(ours, theirs)| ours == theirs).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

/// Joins and takes out `.` and `..`, so that each file has one name.
pub fn join(base: &Path, relative: &Path) -> PathBuf {
    let mut joined = base.to_owned();
    for component in relative.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(joined.pop()),
            _ => joined.push(component),
        }
    }
    joined
}
