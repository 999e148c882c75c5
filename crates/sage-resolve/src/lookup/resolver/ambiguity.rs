//! Names that two globs bring in, or a glob and an outer scope.
//!
//! Where rustc's answer depends on the order in which it resolves imports, it only warns, and no rival is noted here.

use sage_ir::diagnostic::Rival;
use sage_ir::id::DefId;
use sage_syntax::Symbol;

use super::{Resolver, Tables, Visited};
use crate::def::{DefFlags, Namespace, Visibility};
use crate::facts::entry;
use crate::lookup::{Binding, Resolution};
use crate::map::{Scope, ScopeImport};

/// A name that comes through more globs than this is not taken for ambiguous.
const STEADY_DEPTH_LIMIT: usize = 8;

impl<'a> Resolver<'a> {
    /// Only a crate that is checked needs them, and only once its scopes are complete.
    pub(super) fn looks_for_rivals(&self) -> bool {
        !self.ignores_rivals
            && matches!(self.tables, Tables::Finished { finds_globs: false })
            && self.db.graph()[self.krate].is_editable()
    }

    /// Chooses between two different meanings, each after the module from which a glob takes it.
    pub(super) fn between_globs(
        &mut self,
        candidates: [(DefId, Binding); 2],
        name: Symbol,
        namespace: Namespace,
    ) -> Binding {
        let [(first_source, first), (second_source, second)] = candidates;
        if !self.looks_for_rivals() || first.rival.is_some() || second.rival.is_some() {
            return first;
        }
        let mut probe = Resolver { ignores_rivals: true, ..Resolver::finished(self.db, self.krate) };
        let has_public_glob = |scope: &Scope| scope.globs.iter().any(|glob| glob.visibility == Visibility::Public);
        match [first_source, second_source].map(|source| probe.is_steady(source, name, namespace)) {
            [true, true] => Binding { rival: Some(Rival::Glob), ..first },
            // What the first source had earlier was private, so the second has arrived first.
            [false, true] if !self.own_scope(first_source).is_some_and(has_public_glob) => second,
            _ => first,
        }
    }

    /// Whether a module's name has had one meaning all through rustc's resolution of imports.
    fn is_steady(&mut self, mut module: DefId, name: Symbol, namespace: Namespace) -> bool {
        for _ in 0..STEADY_DEPTH_LIMIT {
            let Some(scope) = self.own_scope(module) else { return true };
            let declared = self.declared(module, scope, name, namespace).def();
            if declared.is_some_and(|def| self.is_declared_at_once(def, module)) {
                return true;
            }
            let mut sources: Vec<DefId> =
                (0..scope.globs.len()).filter_map(|index| self.glob_target(module, index).def()).collect();
            sources.retain(|source| {
                matches!(self.in_module(*source, name, namespace), Resolution::Found(it) if self.reaches(it.visibility, module))
            });
            match (declared, &sources[..]) {
                (Some(_), _) => return sources.is_empty(),
                (None, [only]) => module = *only,
                (None, _) => return false,
            }
        }
        false
    }

    /// rustc declares an item that a macro gives, or that has a derive, only after it has resolved some imports.
    fn is_declared_at_once(&self, def: DefId, module: DefId) -> bool {
        let entry = entry(self.db, def);
        entry.info.parent == Some(module)
            && !entry.info.flags.contains(DefFlags::GENERATED)
            && entry.extras().outputs.is_empty()
    }

    /// What the globs of a scope give, or else what is outside it.
    pub(super) fn glob_or_outer(
        &mut self,
        globbed: Resolution,
        name: Symbol,
        namespace: Namespace,
        outside: impl FnOnce(&mut Self) -> Resolution,
    ) -> Resolution {
        let Resolution::Found(inner) = globbed else { return globbed.or_else(|| outside(self)) };
        // Between core's `panic!` and std's it is a lint.
        if namespace == Namespace::Value
            || inner.rival.is_some()
            || name.as_str() == "panic"
            || !self.looks_for_rivals()
        {
            return globbed;
        }
        let is_rival = globbed.def().zip(outside(self).def()).is_some_and(|(inner, outer)| {
            inner != outer && (namespace == Namespace::Type || self.info(inner).kind == self.info(outer).kind)
        });
        Resolution::Found(Binding { rival: is_rival.then_some(Rival::OuterScope), ..inner })
    }

    /// An item that a macro declares in `module` does not hide a crate from imports.
    pub(super) fn generated_or_crate(
        &self,
        declared: Resolution,
        module: DefId,
        name: Symbol,
        namespace: Namespace,
    ) -> Resolution {
        let (Resolution::Found(binding), Some(def)) = (declared, declared.def()) else { return declared };
        if namespace != Namespace::Type || def.krate != self.krate || !self.looks_for_rivals() {
            return declared;
        }
        let info = self.info(def);
        let is_rival = info.parent == Some(module)
            && info.name == name
            && info.flags.contains(DefFlags::GENERATED)
            && self.extern_crate(name).def().is_some();
        if is_rival { Resolution::Found(Binding { rival: Some(Rival::OuterScope), ..binding }) } else { declared }
    }

    /// Until a macro has given its import, a glob answers for the name. If both mean one item, the wider visibility counts.
    pub(super) fn widened_by_globs(
        &mut self,
        module: DefId,
        scope: &'a Scope,
        name: Symbol,
        namespace: Namespace,
        import: &ScopeImport,
        imported: Resolution,
    ) -> Resolution {
        let Resolution::Found(binding) = imported else { return imported };
        if !import.is_generated
            || !self.looks_for_rivals()
            || binding.visibility == Visibility::Public
            || scope.globs.iter().all(|glob| glob.visibility != Visibility::Public)
            || self.glob_depth > 0
        {
            return imported;
        }
        match self.through_globs(module, scope, name, namespace, &mut Visited::default()) {
            Resolution::Found(globbed)
                if globbed.meaning == binding.meaning && globbed.visibility == Visibility::Public =>
            {
                Resolution::Found(Binding { visibility: Visibility::Public, ..binding })
            }
            _ => imported,
        }
    }
}
