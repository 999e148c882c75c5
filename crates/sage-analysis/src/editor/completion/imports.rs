//! Names that are not in scope, each with the `use` that would bring it in.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use sage_ir::id::DefId;
use sage_ir::span::ParseSource;
use sage_resolve::{
    Binding, DefFlags, DefKind, Lookup, Meaning, Namespace, Visibility, def_info, file_defs, is_visible, item_span,
    lookup_lexical, members, module_entries, nested_defs, traits_in_scope,
};
use sage_syntax::Symbol;
use sage_types::{Ty, deref_chain, generics, implements};

use super::scope::Wanted;
use super::{Completion, Offer};
use crate::editor::files::Replacement;
use crate::lines::Lines;

/// The list is made anew with each character, so what is cut off comes into it as more is typed.
const MOST_IMPORTS: usize = 100;

/// A definition, by the shortest path that leads to it from here.
struct Importable {
    name: Symbol,
    def: DefId,
    module: String,
}

impl Offer<'_> {
    pub(super) fn unimported_items(&mut self, wanted: Wanted) {
        let db = self.context.db;
        let mut found = self.importable(|name, def| self.is_begun(name) && wanted.admits(def_info(db, def).kind));
        found.sort_by_key(|each| each.name.as_str().len());
        let taken = std::mem::take(&mut self.seen);
        for each in found.iter().take(MOST_IMPORTS) {
            // Several modules may have the name, and the user chooses. One that is in scope would collide.
            self.seen.clone_from(&taken);
            self.add_imported(each.name, each.def, each);
        }
    }

    /// The methods of the traits that the type implements and that are not in scope.
    pub(super) fn unimported_methods(&mut self, ty: Ty) {
        let (db, body) = (self.context.db, self.place.def);
        let in_scope = &traits_in_scope(db, self.scope).list;
        let traits = self.importable(|_, def| def_info(db, def).kind == DefKind::Trait && !in_scope.contains(&def));
        let types = deref_chain(db, body, ty).list;
        for each in &traits {
            let mut methods = members(db, each.def).list.clone();
            methods.retain(|member| {
                self.is_begun(member.name) && def_info(db, member.def).flags.contains(DefFlags::HAS_SELF)
            });
            let is_implemented = || types.iter().any(|ty| implements(db, body, *ty, each.def) == Some(true));
            if !methods.is_empty() && generics(db, each.def).count() == 1 && is_implemented() {
                methods.iter().for_each(|method| self.add_imported(method.name, method.def, each));
            }
        }
    }

    fn is_begun(&self, name: Symbol) -> bool {
        name.as_str().get(..self.typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(self.typed))
    }

    fn add_imported(&mut self, name: Symbol, def: DefId, imported: &Importable) {
        let path = format!("{}::{}", imported.module, self.spelled(imported.name));
        // A trait that is wanted for its methods alone need not take a name.
        let is_taken =
            matches!(lookup_lexical(self.context.db, self.scope, imported.name, Namespace::Type), Lookup::Found(_));
        let alias = if def != imported.def && is_taken { " as _" } else { "" };
        if let Some(edit) = self.insertion(&format!("use {path}{alias};"))
            && let Some(Completion { import, .. }) = self.add_def(name, def)
        {
            *import = Some((path, edit));
        }
    }

    /// Breadth first, from this crate's root and those of the crates that it can name. Nothing until something is typed.
    fn importable(&self, is_wanted: impl Fn(Symbol, DefId) -> bool) -> Vec<Importable> {
        let (db, from) = (self.context.db, self.module());
        let mut queue: VecDeque<_> = self.roots().into_iter().filter(|_| !self.typed.is_empty()).collect();
        let (mut seen, mut found) = (FxHashSet::from_iter(queue.iter().map(|(root, _)| *root)), Vec::new());
        while let Some((module, path)) = queue.pop_front() {
            for (name, _, binding) in module_entries(db, module).list {
                let Meaning::Def(def) = binding.meaning else { continue };
                if !is_visible(db, binding.visibility, from)
                    || !self.is_for_import(module, def, binding)
                    || !seen.insert(def)
                {
                    continue;
                }
                // `arch` holds thousands of intrinsics, and a prelude only what is elsewhere too.
                if def_info(db, def).kind == DefKind::Module && !["arch", "prelude"].contains(&name.as_str()) {
                    queue.push_back((def, format!("{path}::{}", self.spelled(name))));
                }
                if is_wanted(name, def) {
                    found.push(Importable { name, def, module: path.clone() });
                }
            }
        }
        found
    }

    /// A private `use` in a module above is visible, but nobody means to import through it.
    fn is_for_import(&self, module: DefId, def: DefId, binding: Binding) -> bool {
        let info = def_info(self.context.db, def);
        match def.krate == self.scope.krate {
            true => info.parent == Some(module) || binding.visibility != Visibility::Within(module),
            false => {
                binding.visibility == Visibility::Public
                    && !info.flags.intersects(DefFlags::UNSTABLE | DefFlags::DOC_HIDDEN | DefFlags::DEPRECATED)
            }
        }
    }

    fn roots(&self) -> Vec<(DefId, String)> {
        let (db, graph) = (self.context.db, self.context.db.graph());
        let root = |name: Symbol| match lookup_lexical(db, self.scope, name, Namespace::Type) {
            Lookup::Found(Binding { meaning: Meaning::Def(def), .. }) if def.is_root() => Some((def, name.to_string())),
            _ => None,
        };
        let library = ["std", "core"].into_iter().find_map(|name| root(Symbol::new(name)));
        let dependencies = graph[self.scope.krate].dependencies.iter();
        let others = dependencies.filter(|each| !graph[each.krate].is_std());
        let own = (DefId::root(self.scope.krate), "crate".to_owned());
        [own].into_iter().chain(library).chain(others.filter_map(|each| root(each.name))).collect()
    }

    /// After the module's last `use` above the cursor, else before its first item.
    fn insertion(&self, import: &str) -> Option<Replacement> {
        let (db, module, text) = (self.context.db, self.module(), Lines::of(self.context.db, self.file).text);
        let is_file = self.context.module_in(self.file) == Ok(module);
        let defs = if is_file { file_defs(db, module.krate, self.file) } else { nested_defs(db, module) };
        let spans = defs.into_iter().filter_map(|def| Some((def_info(db, def).kind, item_span(db, def)?)));
        let above: Vec<_> = spans
            .filter(|(_, span)| span.source == ParseSource::File(self.file) && span.start < self.replaces.start)
            .collect();
        let first = above.first()?.1.start;
        let indent =
            text[..first as usize].rsplit('\n').next().filter(|before| before.trim().is_empty()).unwrap_or_default();
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let (offset, text) =
            match above.iter().rfind(|(kind, span)| *kind == DefKind::Use && span.end < self.replaces.start) {
                Some((_, last)) => (last.end, format!("{line_end}{indent}{import}")),
                None => (first, format!("{import}{line_end}{line_end}{indent}")),
            };
        Some(Replacement { bytes: offset..offset, text })
    }
}
