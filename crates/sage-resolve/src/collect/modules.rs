//! Modules, and which file each one loads.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use sage_ir::attribute::Attributes;
use sage_ir::diagnostic::{Fault, Reason, SyntaxError};
use sage_ir::host::FileError;
use sage_ir::id::DefId;
use sage_ir::item::{Item, Outline};
use sage_ir::source::ParsedFile;
use sage_syntax::{Edition, Symbol, Token, sym};

use super::{Collector, Link, Place};
use crate::def::{DefFlags, DefInfo, DefKind, Namespace, Visibility};
use crate::facts::std_crate;
use crate::items::path_holding;
use crate::macros::Failure;
use crate::map::{Container, Declared, Home, Problem, Scope, StoredPath, join};

/// How deep modules and included files may nest. Each inline module holds a copy of all the tokens in it.
const MODULE_DEPTH_LIMIT: u32 = 64;

/// What the paths in one module are relative to.
pub(super) struct Directory {
    /// The file that is being read.
    pub file: PathBuf,
    /// For `mod name;`.
    children: PathBuf,
    /// For `#[path]`.
    paths: PathBuf,
    outer: Option<Rc<Directory>>,
    depth: u32,
}

impl Directory {
    /// `subfolder` is the module's name for a `name.rs`, whose children are in `name/`.
    pub(super) fn of_file(file: PathBuf, subfolder: Option<Symbol>, outer: Option<Rc<Directory>>) -> Rc<Directory> {
        let paths = file.parent().unwrap_or(Path::new("")).to_owned();
        let children = subfolder.map_or_else(|| paths.clone(), |name| paths.join(name.as_str()));
        Rc::new(Directory { file, children, paths, depth: outer.as_ref().map_or(0, |outer| outer.depth + 1), outer })
    }

    fn inline(self: &Rc<Directory>, name: Symbol, path: Option<String>) -> Rc<Directory> {
        let children =
            path.map_or_else(|| self.children.join(name.as_str()), |path| join(&self.paths, Path::new(&path)));
        let (file, paths) = (self.file.clone(), children.clone());
        Rc::new(Directory { file, children, paths, outer: Some(Rc::clone(self)), depth: self.depth + 1 })
    }

    fn is_reading(&self, file: &Path) -> bool {
        std::iter::successors(Some(self), |directory| directory.outer.as_deref())
            .any(|directory| directory.file == file)
    }
}

impl<'db> Collector<'db> {
    pub(super) fn crate_root(&mut self) {
        let root = DefId::root(self.krate.id);
        let (kind, name, flags) = (DefKind::Module, self.krate.name, DefFlags::empty());
        self.add(
            root,
            DefInfo { kind, name, parent: None, visibility: Visibility::Public, flags, lang: None },
            None,
            Link::OUTER,
        );
        self.map.scopes.insert(root, Scope::default());
        if self.is_one_file() {
            self.summarised_exports(root);
        }
        let directory = Directory::of_file(self.krate.root_file.clone(), None, None);
        let place = Place {
            parent: root,
            scope: root,
            container: Container::File(root),
            directory: Some(directory),
            depth: 0,
            flags,
        };
        let Some(file) = self.open(&place, root) else { return };
        let attributes = Attributes::of(file.attributes(self.db), self.cfg);
        self.note_prelude(root, &attributes);
        self.map.header.no_core = attributes.has("no_core");
        self.map.header.no_std = attributes.has("no_std") || self.map.header.no_core;
        // In 2015 imports start at the root, where the compiler has put an `extern crate`.
        let implied = if self.map.header.no_std { sym::CORE } else { sym::STD };
        if let Some(krate) = std_crate(self.db, root.krate, implied).filter(|_| self.krate.edition == Edition::E2015) {
            self.bind(root, implied, Declared::Def(Namespace::Type, DefId::root(krate), Visibility::Within(root)));
        }
        if !self.turned_off_from_inside(&place, root, file.attributes(self.db)) {
            self.items(&place, file.items(self.db), Link::OUTER);
        }
    }

    fn note_prelude(&mut self, module: DefId, attributes: &Attributes<'_>) {
        if let Some(scope) = self.map.scopes.get_mut(&module) {
            scope.has_no_prelude |= attributes.has("no_implicit_prelude");
        }
    }

    pub(super) fn module(
        &mut self,
        place: &Place,
        def: DefId,
        item: Item<'db>,
        attributes: &Attributes<'_>,
        link: Link,
    ) -> Link {
        let outline = item.outline(self.db);
        if !outline.has_body && self.is_one_file() {
            self.summarised_module(place, def);
            return link;
        }
        let (outer, path) = (self.directory(place), attributes.get("path").and_then(|meta| meta.string()));
        let (container, directory) = if outline.has_body {
            (Container::Inside(def), outer.inline(outline.name, path))
        } else {
            (Container::File(def), self.module_file(def, outer, path))
        };
        let (flags, depth) = if outline.has_body { (place.flags, place.depth) } else { (DefFlags::empty(), 0) };
        let inner = Place { parent: def, scope: def, container, directory: Some(directory), depth, flags };
        self.map.scopes.insert(def, Scope::default());
        self.note_prelude(def, attributes);
        let mut keeps_macros = attributes.has("macro_use");
        let mut items: &[Item<'db>] = &[];
        if outline.has_body && self.is_within_limit(&inner, def) {
            items = item.members(self.db);
        } else if let Some(file) = (!outline.has_body).then(|| self.open(&inner, def)).flatten() {
            let attributes = Attributes::of(file.attributes(self.db), self.cfg);
            if self.turned_off_from_inside(&inner, def, file.attributes(self.db)) {
                self.update(def, |info| info.kind = DefKind::Inactive);
                self.bind(place.scope, outline.name, Declared::Inactive(def));
                return link;
            }
            self.note_prelude(def, &attributes);
            if self.krate.is_std() && attributes.has("unstable") {
                self.update(def, |info| info.flags |= DefFlags::UNSTABLE);
            }
            keeps_macros |= attributes.has("macro_use");
            items = file.items(self.db);
            if let Some(notes) = self.notes.as_mut().filter(|_| keeps_macros) {
                notes.macro_use_files.push(def);
            }
        }
        self.bind(place.scope, outline.name, Declared::Def(Namespace::Type, def, self.info(def).visibility));
        let after = self.items(&inner, items, link);
        if keeps_macros { after } else { link }
    }

    /// The items of `include!(path)`.
    pub(super) fn include(&mut self, place: &Place, def: DefId, path: &str, link: Link) -> Link {
        let outer = self.directory(place);
        let directory = Directory::of_file(self.beside(place, path), None, Some(outer));
        let inner = Place { container: Container::File(def), directory: Some(directory), ..place.clone() };
        self.open(&inner, def).map_or(link, |file| self.items(&inner, file.items(self.db), link))
    }

    /// A path as the built-in macros take it: relative to the file of the call.
    pub(crate) fn beside(&self, place: &Place, path: &str) -> PathBuf {
        join(self.directory(place).file.parent().unwrap_or(Path::new("")), Path::new(path))
    }

    pub(super) fn directory(&self, place: &Place) -> Rc<Directory> {
        place.directory.clone().unwrap_or_else(|| {
            let (Home::Members(owner) | Home::Code(owner) | Home::Assumed(owner)) = self.home else {
                return Directory::of_file(self.krate.root_file.clone(), None, None);
            };
            Directory::of_file(path_holding(self.db, owner).unwrap_or_default(), None, None)
        })
    }

    fn module_file(&mut self, module: DefId, outer: Rc<Directory>, path: Option<String>) -> Rc<Directory> {
        let name = self.info(module).name;
        if let Some(path) = path {
            return Directory::of_file(join(&outer.paths, Path::new(&path)), None, Some(outer));
        }
        let (flat, nested) =
            (outer.children.join(format!("{name}.rs")), outer.children.join(name.as_str()).join("mod.rs"));
        let is_editable = self.krate.is_editable();
        let mut exists = |path: &Path| *self.parsed(path).failure(self.db) != Some(FileError::Missing);
        let has_flat = exists(&flat);
        if (is_editable || !has_flat) && exists(&nested) {
            if !has_flat {
                return Directory::of_file(nested, None, Some(outer));
            }
            let error =
                SyntaxError::TwoModuleFiles { module: name, flat: self.shown(&flat), nested: self.shown(&nested) };
            self.update_extras(module, |extras| extras.problems.push(Problem::Unread(Fault::error(error))));
        }
        Directory::of_file(flat, Some(name), Some(outer))
    }

    /// A path as messages give it, which is the same in every checkout.
    pub(super) fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.krate.folder).unwrap_or(path).display().to_string()
    }

    /// rustc has no limit on a file's size, and fails as Sage does on one that cannot be read.
    pub(super) fn unreadable(&self, path: &Path, error: &FileError) -> Fault {
        let file = self.shown(path);
        match error {
            FileError::TooLarge { .. } => Fault::Unchecked(Reason::Limit(format!("could not read {file}: {error}"))),
            _ => Fault::error(SyntaxError::UnreadableFile { file, cause: error.to_string() }),
        }
    }

    fn parsed(&mut self, path: &Path) -> ParsedFile<'db> {
        if !self.map.probed.iter().rev().take(2).any(|recent| recent == path) {
            self.map.probed.push(path.to_owned());
        }
        crate::items::parsed_file(self.db, self.krate.id, path)
    }

    /// Reads the file of `place` for `loader`, or notes why not.
    fn open(&mut self, place: &Place, loader: DefId) -> Option<ParsedFile<'db>> {
        let directory = self.directory(place);
        let path = &directory.file;

        if directory.outer.as_ref().is_some_and(|outer| outer.is_reading(path)) {
            self.fail_to_read(place, loader, Fault::error(SyntaxError::CircularFile { file: self.shown(path) }));
            return None;
        }
        let file = self.is_within_limit(place, loader).then(|| self.parsed(path))?;
        if let Some(error) = file.failure(self.db) {
            self.map.is_degraded |= *error != FileError::Missing;
            let DefInfo { kind, name, .. } = *self.info(loader);
            let fault = match (error, kind) {
                (FileError::Missing, DefKind::Module) => {
                    Fault::error(SyntaxError::MissingModuleFile { module: name, file: self.shown(path) })
                }
                _ => self.unreadable(path, error),
            };
            self.fail_to_read(place, loader, fault);
            return None;
        }
        let stored = StoredPath::new(self.db, loader.krate, path);
        self.map.files.loaded.push((stored.clone(), loader));
        self.update_extras(loader, |extras| extras.file = Some(stored));
        Some(file)
    }

    fn is_within_limit(&mut self, place: &Place, loader: DefId) -> bool {
        let is_within = self.directory(place).depth <= MODULE_DEPTH_LIMIT && self.budget.spend_call();
        if !is_within {
            let what = format!("modules are nested more than {MODULE_DEPTH_LIMIT} deep or are too many");
            self.fail_to_read(place, loader, Failure::limit(what).fault);
        }
        is_within
    }

    /// Whether a `#![cfg]` at the top of the file that was just opened does not hold.
    fn turned_off_from_inside(&mut self, place: &Place, def: DefId, attributes: &[Token]) -> bool {
        let Some(condition) = Attributes::of(attributes, self.cfg).unmet_condition(self.cfg) else { return false };
        // The file stays in the crate, so that its check reports the condition.
        if self.cfg_fault(attributes).is_some() {
            return false;
        }
        self.update_extras(def, |extras| extras.problems.push(Problem::Inactive(condition)));
        self.map.files.inactive.extend(self.map.files.loaded.pop());
        if !def.is_root() {
            self.note_inactive_path(&self.directory(place).children, def);
        }
        true
    }

    pub(super) fn note_inactive_module(
        &mut self,
        place: &Place,
        def: DefId,
        outline: &Outline,
        attributes: &Attributes<'_>,
    ) {
        let directory = self.directory(place);
        let path =
            attributes.get("path").and_then(|meta| meta.string()).map(|path| join(&directory.paths, Path::new(&path)));
        match path {
            Some(path) if path.ends_with("mod.rs") => self.note_inactive_path(path.parent().unwrap_or(&path), def),
            Some(path) => self.note_inactive_path(&path, def),
            None => {
                self.note_inactive_path(&directory.children.join(format!("{}.rs", outline.name)), def);
                self.note_inactive_path(&directory.children.join(outline.name.as_str()), def);
            }
        }
    }

    fn note_inactive_path(&mut self, path: &Path, def: DefId) {
        self.map.files.inactive.push((StoredPath::new(self.db, def.krate, path), def));
    }
}
