//! Names that are not in scope, each with the `use` that would bring it in.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use sage_ir::id::DefId;
use sage_resolve::{
    DefFlags, DefKind, Lookup, Meaning, Namespace, def_info, is_importable, lookup_lexical, members, module_entries,
    nameable_modules, spell_path, traits_in_scope,
};
use sage_syntax::{Edition, Symbol, skim};
use sage_types::{Ty, deref_chain, generics, implements};

use super::scope::Wanted;
use super::{Completion, MADE_UP, Offer};
use crate::edit::import_list::ImportList;
use crate::edit::imports::{Import, ImportPlace};
use crate::edit::layout::line_ending;
use crate::editor::files::Replacement;
use crate::lines::Lines;
use crate::written::items::WrittenItem;

/// The list is made anew with each character, so what is cut off comes into it as more is typed.
const MOST_IMPORTS: usize = 100;

/// A definition, by the shortest path that leads to it from here.
struct Importable {
    name: Symbol,
    def: DefId,
    path: String,
}

impl Offer<'_> {
    pub(super) fn unimported_items(&mut self, wanted: Wanted) {
        let db = self.context.db;
        let mut found = self.importable(|name, def| self.is_begun(name) && wanted.admits(def_info(db, def).kind));
        found.sort_by_key(|each| each.name.as_str().len());
        let taken = std::mem::take(&mut self.seen);
        self.with_imports(|offer, list| {
            for each in found.iter().take(MOST_IMPORTS) {
                // Several modules may have the name, and the user chooses. One that is in scope would collide.
                offer.seen.clone_from(&taken);
                offer.add_imported(each.name, each.def, each, list);
            }
        });
    }

    /// The methods of the traits that the type implements and that are not in scope.
    pub(super) fn unimported_methods(&mut self, ty: Ty) {
        let (db, body) = (self.context.db, self.place.def);
        let in_scope = &traits_in_scope(db, self.scope).list;
        let traits = self.importable(|_, def| def_info(db, def).kind == DefKind::Trait && !in_scope.contains(&def));
        let types = deref_chain(db, body, ty).list;
        let mut found = Vec::new();
        for each in &traits {
            let mut methods = members(db, each.def).list.clone();
            methods.retain(|member| {
                self.is_begun(member.name) && def_info(db, member.def).flags.contains(DefFlags::HAS_SELF)
            });
            let is_implemented = || types.iter().any(|ty| implements(db, body, *ty, each.def) == Some(true));
            if !methods.is_empty() && generics(db, each.def).count() == 1 && is_implemented() {
                found.extend(methods.into_iter().map(|method| (method, each)));
            }
        }
        self.with_imports(|offer, list| {
            found.iter().for_each(|(it, of)| offer.add_imported(it.name, it.def, of, list))
        });
    }

    fn is_begun(&self, name: Symbol) -> bool {
        name.as_str().get(..self.typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(self.typed))
    }

    fn add_imported(&mut self, name: Symbol, def: DefId, imported: &Importable, list: &ImportList<'_>) {
        // A trait that is wanted for its methods alone need not take a name.
        let is_taken =
            matches!(lookup_lexical(self.context.db, self.scope, imported.name, Namespace::Type), Lookup::Found(_));
        let alias = (def != imported.def && is_taken).then(|| "_".to_owned());
        let import = Import { alias, ..Import::of(imported.path.clone()) };
        let Some((offset, text)) = list.insertions(&[import], &BTreeSet::new()).pop() else { return };
        // The file has a made-up word at the cursor, which the editor's text lacks.
        let offset = if offset > self.replaces.end { offset - MADE_UP.len() as u32 } else { offset };
        let text = text.replace('\n', line_ending(Lines::of(self.context.db, self.file).text));
        if let Some(Completion { import, .. }) = self.add_def(name, def) {
            *import = Some((imported.path.clone(), Replacement { bytes: offset..offset, text }));
        }
    }

    /// Nothing until something is typed.
    fn importable(&self, is_wanted: impl Fn(Symbol, DefId) -> bool) -> Vec<Importable> {
        let (db, from, mut seen, mut found) = (self.context.db, self.module(), FxHashSet::default(), Vec::new());
        for (module, path) in nameable_modules(db, from).take_while(|_| !self.typed.is_empty()) {
            for (name, _, binding) in module_entries(db, module).list {
                if let Meaning::Def(def) = binding.meaning
                    && is_wanted(name, def)
                    && is_importable(db, module, binding, from)
                    && seen.insert(def)
                {
                    let path = spell_path(&[&path[..], &[name]].concat(), db.graph()[from.krate].edition);
                    found.push(Importable { name, def, path });
                }
            }
        }
        found
    }

    /// Does nothing if the module's imports are in another file.
    fn with_imports(&mut self, add: impl FnOnce(&mut Self, &ImportList<'_>)) {
        let (db, text) = (self.context.db, Lines::of(self.context.db, self.file).text);
        let place = ImportPlace::of(db, self.module()).filter(|place| **place.file() == *self.file.path(db));
        let tokens = skim(text, Edition::E2021);
        if let Some(list) = place.and_then(|place| ImportList::at(text, &WrittenItem::among(&tokens), &place)) {
            add(self, &list);
        }
    }
}
