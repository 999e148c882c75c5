//! Paths, one segment at a time.

use sage_ir::host::MacroKind;
use sage_ir::id::DefId;
use sage_ir::tokens::{Anchor, SimplePath};
use sage_syntax::{Edition, Symbol, sym};

use super::Resolver;
use crate::def::{DefKind, Namespace};
use crate::doubt::Doubt;
use crate::lookup::visibility::modules_around;
use crate::lookup::{Resolution, Resolutions};

impl Resolver<'_> {
    /// What a path has reached before its first segment.
    pub fn anchor(&self, path: &SimplePath) -> Option<Resolution> {
        match path.anchor {
            Anchor::Crate(krate) if self.db.graph().crates.contains_key(&krate) => {
                Some(Resolution::public(DefId::root(krate)))
            }
            Anchor::Crate(_) => Some(Resolution::Blocked(Doubt::new("`$crate` names a crate that is not known"))),
            _ => None,
        }
    }

    /// Resolves every segment, for a path that cannot go through a type.
    pub fn path(&mut self, from: DefId, path: &SimplePath, namespace: Namespace, is_import: bool) -> Resolutions {
        let (mut outcomes, mut prefix) = (Resolutions::new(), self.anchor(path));
        for (index, name) in path.segments.iter().enumerate() {
            let namespace = if index + 1 == path.segments.len() { namespace } else { Namespace::Type };
            let outcome = self.step(from, path, prefix, *name, namespace, is_import);
            outcomes.push(outcome);
            if !matches!(outcome, Resolution::Found(_)) {
                break;
            }
            prefix = Some(outcome);
        }
        outcomes
    }

    /// Like [`Resolver::path`], for an import of several segments whose first is known.
    pub fn path_after(
        &mut self,
        from: DefId,
        path: &SimplePath,
        first: Resolution,
        namespace: Namespace,
    ) -> Resolutions {
        let mut outcomes = Resolutions::from_elem(first, 1);
        while let (Some(&prefix @ Resolution::Found(_)), Some(name)) =
            (outcomes.last(), path.segments.get(outcomes.len()))
        {
            let namespace = if outcomes.len() + 1 == path.segments.len() { namespace } else { Namespace::Type };
            outcomes.push(self.step(from, path, Some(prefix), *name, namespace, true));
        }
        outcomes
    }

    /// One segment of `path`, after what `prefix` is. Only the path's anchor and edition are read.
    pub fn step(
        &mut self,
        from: DefId,
        path: &SimplePath,
        prefix: Option<Resolution>,
        name: Symbol,
        namespace: Namespace,
        is_import: bool,
    ) -> Resolution {
        let root = DefId::root(self.krate);
        let module_around = |def, level| {
            modules_around(&|def| self.info(def), def).nth(level).map_or(Resolution::Missing, Resolution::public)
        };
        match (prefix, name) {
            (Some(failed @ (Resolution::Missing | Resolution::Perhaps(_) | Resolution::Blocked(_))), _) => failed,
            (_, sym::CRATE | sym::SELF | sym::SUPER) if namespace != Namespace::Type => Resolution::Missing,
            (Some(prefix), sym::SELF) => prefix,
            (Some(prefix), sym::SUPER) => prefix.def().map_or(Resolution::Missing, |module| module_around(module, 1)),
            (Some(prefix), _) => match prefix.def().map(|def| (def, self.info(def).kind)) {
                Some((module, DefKind::Module | DefKind::Enum)) => self.in_module(module, name, namespace),
                _ => Resolution::Missing,
            },
            (None, sym::CRATE) => Resolution::public(root),
            (None, sym::SELF) => module_around(from, 0),
            (None, sym::SUPER) => module_around(from, 1),
            (None, _) => {
                let is_global = path.anchor == Anchor::Global;
                let extern_crate = |this: &Self| {
                    if namespace == Namespace::Type { this.extern_crate(name) } else { Resolution::Missing }
                };
                if path.edition == Edition::E2015 && (is_global || is_import) {
                    self.in_module(root, name, namespace).or_else(|| extern_crate(self))
                } else if is_global {
                    extern_crate(self)
                } else {
                    self.lexical(from, name, namespace, is_import)
                }
            }
        }
    }

    /// Bang macros and the others share a namespace, but neither kind hides the other.
    pub fn macro_path(&mut self, from: DefId, path: &SimplePath, kind: MacroKind) -> Resolutions {
        let mut outcomes = self.path(from, path, Namespace::Macro, false);
        let is_other_kind = |this: &Self, outcome: Resolution| {
            outcome.def().is_some_and(|def| this.info(def).kind != DefKind::Macro(kind))
        };
        if outcomes.len() == path.segments.len()
            && let Some(last) = outcomes.last_mut().filter(|last| is_other_kind(self, **last))
        {
            let outer = path.lone_name().map_or(Resolution::Missing, |name| self.in_preludes(name, Namespace::Macro));
            let outermost =
                path.lone_name().map_or(Resolution::Missing, |name| self.in_std_prelude(name, Namespace::Macro));
            *last = [outer, outermost]
                .into_iter()
                .find(|found| !is_other_kind(self, *found))
                .unwrap_or(Resolution::Missing);
        }
        outcomes
    }
}
