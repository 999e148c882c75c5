//! Crates in memory, for the tests of this layer and of those above it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sage_index::{IndexFile, IndexWriter};
use sage_ir::cfg::CfgOption;
use sage_ir::graph::{Crate, CrateGraph, CrateOrigin, Dependency, TargetKind};
use sage_ir::host::{BuildOutput, FileError, Host, Obstacle, Outside, ProcMacroCall, ProcMacroError};
use sage_ir::id::{CrateId, hash_text};
use sage_syntax::{Edition, Symbol, Token};

use crate::{Database, IndexPart, IndexProvider, write_index};

/// Files in one string, each after a line `//- /crate/path.rs`.
///
/// Each `/name/lib.rs` is a crate that depends on all those before it. One named `core` or `std` is that crate of std.
#[derive(Clone)]
pub struct Fixture {
    pub files: BTreeMap<PathBuf, String>,
    graph: Arc<CrateGraph>,
}

impl Fixture {
    pub fn new(text: &str) -> Fixture {
        let (mut files, mut graph) = (BTreeMap::new(), CrateGraph::default());
        for part in text.split("//- ").skip(1) {
            let (path, text) = part.split_once('\n').unwrap_or((part, ""));
            files.insert(PathBuf::from(path), text.to_owned());
            if let Some(name) = path.strip_suffix("/lib.rs").map(|folder| folder.trim_start_matches('/')) {
                graph.crates.insert(crate_id(name), library(name, &graph));
            }
        }
        Fixture { files, graph: Arc::new(graph) }
    }

    /// With every crate live.
    pub fn database(&self) -> Database {
        self.with_indexes(Vec::new())
    }

    /// With the names of these crates served from indexes.
    pub fn indexed(&self, crates: &[&str]) -> Database {
        let live = self.database();
        let index = |name: &&str| {
            let mut writer = IndexWriter::default();
            write_index(&live, crate_id(name), &mut writer);
            Some((crate_id(name), Arc::new(IndexFile::from_bytes(writer.finish())?)))
        };
        self.with_indexes(crates.iter().filter_map(index).collect())
    }

    fn with_indexes(&self, indexes: Vec<(CrateId, Arc<IndexFile>)>) -> Database {
        Database::new(Arc::clone(&self.graph), Arc::new(self.clone()), Arc::new(Indexes(indexes)))
    }
}

pub fn crate_id(name: &str) -> CrateId {
    CrateId(hash_text(name) as u32)
}

fn library(name: &str, before: &CrateGraph) -> Crate {
    let dependency =
        |krate: &Crate| Dependency { name: krate.name, krate: krate.id, in_prelude: krate.package != "std" };
    Crate {
        id: crate_id(name),
        name: Symbol::new(name),
        package: name.to_owned(),
        version: "0.0.0".to_owned(),
        target: name.to_owned(),
        kind: TargetKind::Library,
        is_test: false,
        is_program: false,
        origin: if matches!(name, "core" | "std") {
            CrateOrigin::Std { content: String::new() }
        } else {
            CrateOrigin::Member
        },
        edition: Edition::E2024,
        folder: Path::new("/").join(name),
        root_file: Path::new("/").join(name).join("lib.rs"),
        cfg: vec![CfgOption { name: Symbol::new("target_pointer_width"), value: Some(Symbol::new("64")) }],
        declared_features: Vec::new().into(),
        env: BTreeMap::new().into(),
        dependencies: before.crates.values().map(dependency).collect(),
        incomplete: None,
        allows_features: true,
        has_build_script: false,
        lints: Default::default(),
    }
}

impl Host for Fixture {
    fn read_file(&self, path: &Path) -> Result<String, FileError> {
        self.files.get(path).cloned().ok_or(FileError::Missing)
    }

    fn variable(&self, _: &str) -> Option<String> {
        None
    }

    fn workspace_root(&self) -> &Path {
        Path::new("/")
    }

    fn build_output(&self, _: &Crate) -> Arc<BuildOutput> {
        Arc::default()
    }

    fn expand(&self, _: &ProcMacroCall<'_>) -> (Result<Vec<Token>, ProcMacroError>, Vec<Outside>) {
        (Err(Obstacle::NotBuilt("a fixture has no compiled macros".to_owned()).into()), vec![Outside::Unrepeatable])
    }

    fn state_of(&self, _: &Crate, _: &Outside) -> u64 {
        0
    }
}

/// The indexes of names that some crates have. By default there are none.
#[derive(Default)]
pub struct Indexes(Vec<(CrateId, Arc<IndexFile>)>);

impl IndexProvider for Indexes {
    fn index(&self, krate: &Crate, part: IndexPart) -> Option<Arc<IndexFile>> {
        self.0.iter().find(|(id, _)| *id == krate.id && part == IndexPart::Names).map(|(_, index)| Arc::clone(index))
    }
}
