//! The definitions of a crate as its text arranges them: by file, and one inside another.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sage_ir::graph::TargetKind;
use sage_ir::host::MacroKind;
use sage_ir::id::{CrateId, DefId};
use sage_ir::item::{Detail, Item};
use sage_ir::source::SourceFile;

use crate::def::{DefFlags, DefKind};
use crate::facts::{ancestors, entry, stored_files};
use crate::items::{container_items, loaded_path};
use crate::map::{Container, DERIVED_IMPL, Output, PROC_MACRO, Problem};
use crate::{Db, def_info, item_of, module_of, problems, query};

/// The files that the crate holds, each with its module; for an included file, the module that includes it.
pub fn crate_files(db: &dyn Db, krate: CrateId) -> &[(PathBuf, DefId)] {
    files_with_modules(db, krate)
}

query! {
    fn files_with_modules(db, krate: CrateId) -> Vec<(PathBuf, DefId)> {
        crate_loaders(db, krate).iter().map(|(path, loader)| (path.clone(), module_of(db, *loader))).collect()
    }
}

query! {
    /// The files that the crate holds, each with the module or the `include!` that loads it.
    pub fn crate_loaders(db, krate: CrateId) -> Vec<(PathBuf, DefId)> {
        stored_files(db, krate).loaded.iter().map(|(path, loader)| (path.absolute(db, krate), *loader)).collect()
    }
}

query! {
    fn loaders_by_file(db, krate: CrateId) -> FxHashMap<PathBuf, Vec<DefId>> {
        let mut loaders = FxHashMap::<PathBuf, Vec<DefId>>::default();
        for (path, loader) in crate_loaders(db, krate) {
            loaders.entry(path.clone()).or_default().push(*loader);
        }
        loaders
    }
}

/// The modules and `include!`s that load the file.
pub fn loaders(db: &dyn Db, krate: CrateId, file: SourceFile) -> impl Iterator<Item = DefId> {
    loaders_by_file(db, krate).get(file.path(db)).into_iter().flatten().copied()
}

/// The top-level items of the file that a module or an `include!` loads, in order, of every kind.
pub fn loaded_defs(db: &dyn Db, loader: DefId) -> Vec<DefId> {
    defs_in(db, Container::File(loader))
}

/// The top-level items of a file in this crate, in order, of every kind.
pub fn file_defs(db: &dyn Db, krate: CrateId, file: SourceFile) -> Vec<DefId> {
    loaders(db, krate, file).flat_map(|loader| loaded_defs(db, loader)).collect()
}

/// What is directly inside an item, in order: its members or variants, the items in its blocks, then what its own call,
/// attribute or derives generated. A file module's items are not among them.
pub fn nested_defs(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let Some(item) = item_of(db, def) else { return Vec::new() };
    let mut defs = Vec::new();
    if !matches!(def_info(db, def).kind, DefKind::Inactive | DefKind::MacroCall | DefKind::Macro(_) | DefKind::Use) {
        if item.outline(db).kind.has_members() {
            defs = defs_in(db, Container::Inside(def));
        } else if let Detail::Enum(variants) = &item.outline(db).detail {
            defs.extend(variants.iter().map(|variant| def.child(variant.key)));
        }
        defs.extend(defs_in(db, Container::Code(def)));
    }
    defs.extend(
        entry(db, def).extras().outputs.iter().flat_map(|output| defs_in(db, Container::Output(def, output.key))),
    );
    defs
}

/// An item's members and what its macros generate, found without lowering its code. Built-in derives are left out, and
/// so are the items of a file, unless it is loaded [inside a body](file_inside_body).
pub fn outer_defs(db: &dyn Db, def: DefId) -> Vec<DefId> {
    let has_members =
        matches!(def_info(db, def).kind, DefKind::Module | DefKind::Impl | DefKind::Trait | DefKind::ExternBlock);
    let mut defs = if has_members { defs_in(db, Container::Inside(def)) } else { Vec::new() };
    if file_inside_body(db, def).is_some() {
        defs.extend(defs_in(db, Container::File(def)));
    }
    let outputs = entry(db, def).extras().outputs.iter().filter(|output| derived_by(db, def, output).is_none());
    defs.extend(outputs.flat_map(|output| defs_in(db, Container::Output(def, output.key))));
    defs
}

/// The file that a module or an `include!` inside a body loads. [`crate_files`] lacks it.
#[expect(clippy::disallowed_methods, reason = "it gives the file, and not the file's text")]
pub fn file_inside_body(db: &dyn Db, loader: DefId) -> Option<SourceFile> {
    let is_in_body = || ancestors(db, loader).any(|def| def_info(db, def).kind == DefKind::Block);
    loaded_path(db, loader).filter(|_| is_in_body()).map(|path| db.file(&path))
}

/// The items that stand directly in the blocks of an item's code.
pub fn block_defs(db: &dyn Db, def: DefId) -> Vec<DefId> {
    defs_in(db, Container::Code(def))
}

/// The impls that built-in derives give a type. The derives are not run.
pub fn derived_impls(db: &dyn Db, def: DefId) -> Vec<DefId> {
    entry(db, def).extras().outputs.iter().filter_map(|output| derived_by(db, def, output)).collect()
}

fn derived_by(db: &dyn Db, def: DefId, output: &Output) -> Option<DefId> {
    let derived = (output.kind == MacroKind::Derive).then(|| def.output(output.key).child(DERIVED_IMPL));
    derived.filter(|derived| def_info(db, *derived).flags.contains(DefFlags::DERIVED))
}

/// The macro that a function of a proc-macro crate stands for.
pub fn proc_macro_for(db: &dyn Db, function: DefId) -> Option<DefId> {
    let exported = (db.graph()[function.krate].kind == TargetKind::ProcMacro).then(|| function.child(PROC_MACRO));
    exported.filter(|def| matches!(def_info(db, *def).kind, DefKind::Macro(_)))
}

/// The items of a module or a block, in order, with those that macros, `include!` and extern blocks give it.
pub fn scope_defs(db: &dyn Db, scope: DefId) -> Vec<DefId> {
    let within = |def: DefId| match file_inside_body(db, def) {
        Some(_) => outer_defs(db, def),
        None => [defs_in(db, Container::File(def)), outer_defs(db, def)].concat(),
    };
    let mut pending = match ancestors(db, scope).find(|def| def_info(db, *def).kind != DefKind::Block) {
        Some(owner) if owner != scope => block_defs(db, owner),
        _ => within(scope),
    };
    pending.reverse();
    let mut defs = Vec::new();
    while let Some(def) = pending.pop() {
        let info = def_info(db, def);
        if matches!(info.kind, DefKind::MacroCall | DefKind::ExternBlock | DefKind::Struct(_) | DefKind::Enum) {
            pending.extend(within(def).into_iter().rev());
        }
        if info.parent == Some(scope) {
            defs.push(def);
        }
    }
    defs
}

pub(crate) fn defs_in(db: &dyn Db, container: Container) -> Vec<DefId> {
    defs_of(db, container, container_items(db, container))
}

/// The ids of some of the container's items.
pub(crate) fn defs_of(db: &dyn Db, container: Container, items: &[Item<'_>]) -> Vec<DefId> {
    let derived = container.owner().child(DERIVED_IMPL);
    match container {
        Container::Output(..) if def_info(db, derived).flags.contains(DefFlags::DERIVED) => return vec![derived],
        // The ids mean nothing until the members have been collected.
        Container::Inside(owner) if matches!(def_info(db, owner).kind, DefKind::Impl | DefKind::Trait) => {
            crate::members(db, owner);
        }
        _ => {}
    }
    items.iter().map(|item| container.owner().child(item.key(db))).collect()
}

/// The cfg condition that turned the item off. Those of its parts are in its code.
pub fn inactive_condition(db: &dyn Db, def: DefId) -> Option<String> {
    problems(db, def)
        .iter()
        .find_map(|problem| if let Problem::Inactive(condition) = problem { Some(condition.clone()) } else { None })
}

/// The cfg condition of the module that would have held this file.
pub fn inactive_file(db: &dyn Db, krate: CrateId, path: &Path) -> Option<String> {
    let modules = inactive_modules_by_path(db, krate);
    inactive_condition(db, *path.ancestors().find_map(|path| modules.get(path))?)
}

query! {
    /// By the files and folders that they would have loaded. The first to claim one has it.
    fn inactive_modules_by_path(db, krate: CrateId) -> FxHashMap<PathBuf, DefId> {
        stored_files(db, krate).inactive.iter().rev().map(|(path, def)| (path.absolute(db, krate), *def)).collect()
    }
}
