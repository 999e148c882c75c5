//! Modules by their paths, which can stand for one that does not exist yet and mean the same in every view.

use std::path::Path;
use std::sync::Arc;

use sage_ir::id::DefId;
use sage_resolve::{Db, DefKind, ancestors, def_info};
use sage_syntax::Symbol;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ModulePath {
    /// The root file of its crate.
    pub root: Arc<Path>,
    pub names: Vec<Symbol>,
}

impl ModulePath {
    /// Of the nearest module: itself, for a module.
    pub fn of(db: &dyn Db, def: DefId) -> ModulePath {
        let modules = ancestors(db, def).filter(|it| !it.is_root() && def_info(db, *it).kind == DefKind::Module);
        let mut names: Vec<Symbol> = modules.map(|module| def_info(db, module).name).collect();
        names.reverse();
        ModulePath { root: db.graph()[def.krate].root_file.as_path().into(), names }
    }

    /// Whether the other is this one, or lies below it.
    pub fn contains(&self, other: &ModulePath) -> bool {
        self.root == other.root && other.names.starts_with(&self.names)
    }

    pub fn parent(&self) -> Option<ModulePath> {
        Some(self.up_to(self.names.len().checked_sub(1)?))
    }

    pub fn up_to(&self, depth: usize) -> ModulePath {
        ModulePath { root: self.root.clone(), names: self.names[..depth].to_vec() }
    }

    pub fn below(&self, names: &[Symbol]) -> ModulePath {
        ModulePath { root: self.root.clone(), names: [&self.names, names].concat() }
    }

    /// The innermost that contains both. None if they are in different crates.
    pub fn around_both(&self, other: &ModulePath) -> Option<ModulePath> {
        let shared = self.names.iter().zip(&other.names).take_while(|(ours, theirs)| ours == theirs).count();
        (self.root == other.root).then(|| self.up_to(shared))
    }
}
