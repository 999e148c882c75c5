//! The module that items move to.

use std::path::{Path, PathBuf};

use sage_ir::graph::{Crate, TargetKind};
use sage_ir::id::DefId;
use sage_resolve::{
    Db, DefKind, Lookup, Namespace, ancestors, def_info, enclosing_scope, lookup_in, lookup_lexical, module_of,
};
use sage_syntax::{Symbol, sym};
use sage_workspace::files::{exists, is_file};

use super::modules::ModulePath;
use crate::answer::{Miss, Outcome};
use crate::context::{Context, known_path};
use crate::edit::imports::ImportPlace;
use crate::edit::new_name::NewName;
use crate::names::declared::modules_of;
use crate::names::entity::{Entity, Kind};
use crate::names::gates::{Gates, gates_of};
use crate::names::path::path_of;
use crate::names::position::module_in;

pub(super) struct Destination {
    pub path: ModulePath,
    /// The module itself, or the innermost around it that exists.
    pub existing: DefId,
    /// The list of items of that one.
    pub place: ImportPlace,
    /// The modules to make below that one, each with its file.
    pub new: Vec<(Symbol, PathBuf)>,
    /// The folder for the files of its own modules.
    pub folder: PathBuf,
    /// Those of `existing`.
    pub gates: Gates,
}

impl Destination {
    /// `item` says which crate and which module the text counts from.
    pub fn of(context: Context<'_>, item: DefId, text: &str) -> Outcome<Destination> {
        let db = context.db;
        let (mut existing, mut names) =
            if text.ends_with(".rs") { of_file(context, text)? } else { of_path(context, item, text)? };
        while let Some(child) = names.first().and_then(|name| child_module(db, existing, *name)) {
            existing = child;
            names.remove(0);
        }
        let by_macro = || Miss::none(format!("a macro declares the module `{}`", path_of(db, Entity::Def(existing))));
        let place = ImportPlace::of(db, existing).ok_or_else(by_macro)?;
        if let Some(name) =
            names.first().filter(|it| matches!(lookup_lexical(db, existing, **it, Namespace::Type), Lookup::Found(_)))
        {
            return Err(Miss::none(format!(
                "a new module `{name}` would take a name that `{}` uses",
                path_of(db, Entity::Def(existing))
            )));
        }
        let (mut folder, mut new) = (folder_of(db, existing, &place), Vec::new());
        // Cargo takes each file beside the root of a test or an example for another.
        let has_strict_folder =
            existing.is_root() && !["lib.rs", "main.rs"].iter().any(|it| place.file().ends_with(it));
        for name in &names {
            folder.push(name.as_str());
            let files = [folder.with_extension("rs"), folder.join("mod.rs")];
            if let Some(taken) = files.iter().find(|file| exists(file)) {
                return Err(Miss::none(format!("{} exists, and is no active module", context.shown(taken).display())));
            }
            new.push((*name, files[usize::from(has_strict_folder && new.is_empty())].clone()));
        }
        Ok(Destination {
            path: ModulePath::of(db, existing).below(&names),
            gates: gates_of(db, existing),
            existing,
            place,
            new,
            folder,
        })
    }

    pub fn check_for(&self, context: Context<'_>, item: DefId) -> Outcome<()> {
        let (db, path) = (context.db, path_of(context.db, Entity::Def(item)));
        if ModulePath::of(db, enclosing_scope(db, item)) == self.path {
            return Err(Miss::none(format!("`{path}` is in that module already")));
        }
        if def_info(db, item).kind == DefKind::Module && ModulePath::of(db, item).contains(&self.path) {
            return Err(Miss::none(format!("`{path}` cannot move into itself")));
        }
        Ok(())
    }

    pub fn shown(&self, db: &dyn Db) -> String {
        let names = [db.graph()[self.existing.krate].name].into_iter().chain(self.path.names.iter().copied());
        names.map(Symbol::as_str).collect::<Vec<_>>().join("::")
    }
}

fn child_module(db: &dyn Db, parent: DefId, name: Symbol) -> Option<DefId> {
    let Lookup::Found(binding) = lookup_in(db, parent, name, Namespace::Type) else { return None };
    binding
        .meaning
        .def()
        .filter(|def| def_info(db, *def).kind == DefKind::Module && !def.is_root() && def.krate == parent.krate)
}

/// A module, and the names that lead on from it.
fn of_path(context: Context<'_>, item: DefId, text: &str) -> Outcome<(DefId, Vec<Symbol>)> {
    let (db, mut words) = (context.db, text.split("::").peekable());
    let (mut start, own) = (None, module_of(db, enclosing_scope(db, item)));
    while let Some(keyword) = words.next_if(|word| ["crate", "self", "super"].contains(word)) {
        start = Some(match Symbol::new(keyword) {
            sym::CRATE => DefId::root(item.krate),
            sym::SELF => start.unwrap_or(own),
            _ => {
                def_info(db, start.unwrap_or(own)).parent.ok_or_else(|| Miss::none("a crate's root has no `super`"))?
            }
        });
    }
    let name = |word: &str| Ok(NewName::parse(&word.replace('-', "_"), Kind::Module)?.symbol);
    let names: Vec<Symbol> = words.map(name).collect::<Outcome<_>>()?;
    if let Some(start) = start {
        return Ok((start, names));
    }
    let is_named = |krate: &&Crate| krate.name == names[0] && krate.kind <= TargetKind::Binary;
    let mut crates: Vec<&Crate> =
        [&db.graph()[item.krate]].into_iter().chain(context.members()).filter(is_named).collect();
    crates.sort_by_key(|krate| (krate.kind, krate.id != item.krate, !krate.is_test));
    if let Some(krate) = crates.first().filter(|_| child_module(db, DefId::root(item.krate), names[0]).is_none()) {
        return Ok((DefId::root(krate.id), names[1..].to_vec()));
    }
    let modules = modules_of(context, item.krate);
    for known in (1..=names.len()).rev() {
        let mut found: Vec<DefId> =
            modules.iter().copied().filter(|it| ModulePath::of(db, *it).names.ends_with(&names[..known])).collect();
        found.sort_by_key(|module| ancestors(db, *module).count());
        match found[..] {
            [] => {}
            [first, ..] if found.len() == 1 || ModulePath::of(db, first).names.len() == known => {
                return Ok((first, names[known..].to_vec()));
            }
            _ => {
                let spelled = |it: &DefId| {
                    ModulePath::of(db, *it)
                        .names
                        .iter()
                        .chain(&names[known..])
                        .fold("crate".to_owned(), |path, name| format!("{path}::{name}"))
                };
                return Err(Miss::unknown(format!("`{text}` could be {} modules", found.len()))
                    .with_candidates(found.iter().map(spelled).collect()));
            }
        }
    }
    Ok((DefId::root(item.krate), names))
}

fn of_file(context: Context<'_>, text: &str) -> Outcome<(DefId, Vec<Symbol>)> {
    let path = known_path(context.workspace, &context.folder.join(text));
    if is_file(&path) {
        let module = module_in(context, context.file(&path)?)?;
        if !context.db.graph()[module.krate].is_editable() {
            return Err(Miss::none(format!("{text} is outside the workspace's sources")));
        }
        return Ok((module, Vec::new()));
    }
    let stem = if path.ends_with("mod.rs") { path.with_file_name("") } else { path.with_extension("") };
    let below = |krate: &Crate| Some((krate.id, stem.strip_prefix(krate.root_file.parent()?).ok()?));
    let (krate, rest) = context
        .crates_near(&path)
        .into_iter()
        .filter(|it| it.is_editable())
        .find_map(below)
        .ok_or_else(|| Miss::none(format!("{text} is in no crate of the workspace")))?;
    let names = rest.iter().map(|step| Ok(NewName::parse(&step.to_string_lossy(), Kind::Module)?.symbol));
    Ok((DefId::root(krate), names.collect::<Outcome<_>>()?))
}

/// Where the files of a module's own modules are.
fn folder_of(db: &dyn Db, module: DefId, place: &ImportPlace) -> PathBuf {
    let name = def_info(db, module).name.as_str();
    match place {
        ImportPlace::File(file) if module.is_root() || file.file_stem() != Some(name.as_ref()) => {
            file.parent().unwrap_or(Path::new("")).to_owned()
        }
        ImportPlace::File(file) => file.with_extension(""),
        _ => {
            let parent = module_of(db, enclosing_scope(db, module));
            ImportPlace::of(db, parent).map(|place| folder_of(db, parent, &place)).unwrap_or_default().join(name)
        }
    }
}
