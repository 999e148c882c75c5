//! Resolves the paths of a `use` or an `extern crate`.

use sage_ir::attribute::is_attribute_or_tool;
use sage_ir::code::Import;
use sage_ir::diagnostic::{Diagnostic, NameError, PathError};
use sage_ir::id::DefId;
use sage_ir::tokens::{Anchor, SimplePath};
use sage_syntax::{Edition, Symbol, sym};

use super::errors::is_path_keyword;
use super::names::Names;
use super::paths::simple;
use super::uses::textual;
use crate::def::{DefFlags, DefKind, Namespace};
use crate::doubt::{Cause, Doubt, ImportId};
use crate::facts::header;
use crate::lookup::{Binding, Resolution, Resolutions, Resolver, name_behind_import};
use crate::{Meaning, def_info};

impl Names<'_> {
    pub(super) fn imports(&mut self, imports: &[Import]) {
        imports.iter().for_each(|import| self.import(import));
        self.check_empty_lists();
    }

    fn import(&mut self, import: &Import) {
        let path = simple(&self.code[import.path]);
        if def_info(self.db, self.def).kind == DefKind::ExternCrate {
            return self.extern_crate(import, &path);
        }
        let is_well_formed = self.check_import_form(import);
        let mut outcomes = self.import_segments(import, &path, Namespace::Type);
        if import.is_glob
            && let Some(last) = outcomes.last_mut()
        {
            let holds_names =
                |def| matches!(def_info(self.db, def).kind, DefKind::Module | DefKind::Enum | DefKind::Trait);
            if last.def().is_some_and(|def| !def.is_root() && !holds_names(def)) {
                *last = Resolution::Missing;
            }
        }
        let (count, only_type) = (path.segments.len(), import.is_glob || path.segments.last() == Some(&sym::SELF));
        if outcomes.len() == count
            && !only_type
            && let Some(last) = outcomes.last_mut()
        {
            let mut others = [Namespace::Value, Namespace::Macro]
                .map(|namespace| self.import_segments(import, &path, namespace)[count - 1]);
            if let Some(def) = path.lone_name().and_then(|name| textual(self.db, self.def, name)) {
                others[1] = Resolution::Found(Binding::new(Meaning::Def(def), def_info(self.db, def).visibility));
            }
            let mut all: Vec<Binding> = [*last]
                .into_iter()
                .chain(others)
                .filter_map(|outcome| if let Resolution::Found(binding) = outcome { Some(binding) } else { None })
                .collect();
            if all.iter().any(|binding| self.can_see(binding)) {
                all.retain(|binding| self.can_see(binding));
            }
            let is_type = matches!(last, Resolution::Found(_)) && !matches!(others[0], Resolution::Found(_));
            let is_certain = [*last]
                .iter()
                .chain(&others)
                .all(|outcome| matches!(outcome, Resolution::Found(_) | Resolution::Missing));
            if is_certain {
                self.check_reexport(import, &all, is_type);
            }
            let rival = all.iter().find_map(|binding| binding.rival);
            all.dedup_by_key(|binding| binding.meaning);
            *last =
                all.first().map_or(others.into_iter().fold(*last, |so_far, other| so_far.or_else(|| other)), |first| {
                    Resolution::Found(Binding { rival, ..*first })
                });
            self.resolved.paths[import.path.index()].also =
                all.iter().skip(1).filter_map(|binding| Resolution::Found(*binding).def()).collect();
        }
        if let Some(&Resolution::Found(binding)) = outcomes.last().filter(|_| only_type && !import.is_glob) {
            self.check_reexport(import, &[binding], true);
        }
        // What only unresolved imports put in doubt is missing, unless it is the name of another such import.
        let own = Cause::Import(ImportId::new(self.scope, &path));
        if let Some(last) = outcomes.last_mut()
            && let Resolution::Perhaps(doubt) | Resolution::Blocked(doubt) = *last
            && (doubt.cause == Cause::Unimported || doubt.cause == own)
        {
            *last = Resolution::Missing;
        }
        // A crate's name may start with `rustc_`, and the attributes that do are unstable.
        let is_built_in = |name: Symbol| is_attribute_or_tool(name.as_str()) && !name.as_str().starts_with("rustc_");
        let names_attribute =
            !import.is_glob && path.edition > Edition::E2015 && path.lone_name().is_some_and(is_built_in);
        if is_well_formed && !names_attribute {
            self.check_import(&self.code[import.path], import, &outcomes);
        }
        self.store(import.path, &outcomes);
    }

    fn import_segments(&self, import: &Import, path: &SimplePath, namespace: Namespace) -> Resolutions {
        let mut resolver = Resolver::asking(self.db, self.def.krate);
        let bound = import.alias.map(|alias| alias.symbol).or(path.segments.last().copied());
        match path.segments[..] {
            [first, _, ..]
                if bound == Some(first)
                    && !import.is_glob
                    && path.anchor == Anchor::Plain
                    && path.edition > Edition::E2015
                    && !is_path_keyword(first) =>
            {
                resolver.path_after(self.scope, path, *name_behind_import(self.db, self.scope, first), namespace)
            }
            _ => resolver.path(self.scope, path, namespace, true),
        }
    }

    fn extern_crate(&mut self, import: &Import, path: &SimplePath) {
        let krate = &self.db.graph()[self.def.krate];
        let outcome = match path.lone_name().unwrap_or_default() {
            sym::SELF => Resolution::public(DefId::root(krate.id)),
            name => match krate.dependency(name) {
                Some(dependency) => Resolution::public(DefId::root(dependency.krate)),
                None => {
                    krate.incomplete.as_deref().map_or(Resolution::Missing, |it| Resolution::Perhaps(Doubt::new(it)))
                }
            },
        };
        if let Some(name) = path.lone_name().filter(|_| outcome == Resolution::Missing) {
            self.report(if name.as_str().is_ascii() {
                Diagnostic::new(NameError::CrateNotFound { name }, self.code.head)
            } else {
                Diagnostic::new(PathError::NonAsciiCrate { name }, self.code.head)
            });
        }
        if path.lone_name() == Some(sym::SELF) && import.alias.is_none() {
            self.report(Diagnostic::new(PathError::UnnamedImport, self.code.head));
        }
        if let Some(alias) = import.alias.filter(|alias| self.scope.is_root() && Some(alias.symbol) != path.lone_name())
            && def_info(self.db, self.def).flags.contains(DefFlags::GENERATED)
            && krate.dependency(alias.symbol).is_some_and(|hidden| {
                hidden.in_prelude || alias.symbol == sym::STD && !header(self.db, krate.id).no_std
            })
        {
            self.report(Diagnostic::new(PathError::GeneratedCrateShadows { name: alias.symbol }, self.code.head));
        }
        self.store(import.path, &Resolutions::from_elem(outcome, 1));
    }
}
