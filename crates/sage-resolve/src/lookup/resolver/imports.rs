//! What a named import brings in.

use sage_ir::diagnostic::Rival;
use sage_ir::id::DefId;
use sage_syntax::Symbol;

use super::{IMPORT_DEPTH_LIMIT, Resolver, TOO_LONG};
use crate::Meaning;
use crate::def::Namespace;
use crate::doubt::{Cause, Doubt, ImportId};
use crate::lookup::{Binding, Resolution};
use crate::map::ScopeImport;

/// How many imports one look-up may follow in all: broken ones are tried in every namespace, which can multiply.
const IMPORT_COUNT_LIMIT: u32 = 100_000;

const NAMESPACES: [Namespace; 3] = [Namespace::Type, Namespace::Value, Namespace::Macro];

impl<'a> Resolver<'a> {
    /// What a named import brings in. One that brings in nothing at all blocks its name, so that its uses are neither
    /// reported again nor taken for something else.
    pub(in crate::lookup) fn import(
        &mut self,
        module: DefId,
        import: &'a ScopeImport,
        namespace: Namespace,
    ) -> Resolution {
        if self.following.iter().any(|followed| std::ptr::eq(*followed, import)) {
            self.cycles += 1;
            return Resolution::Missing;
        }
        self.followed += 1;
        if self.following.len() >= IMPORT_DEPTH_LIMIT || self.followed > IMPORT_COUNT_LIMIT {
            return Resolution::Blocked(Doubt::new(TOO_LONG));
        }
        self.following.push(import);
        let (prefix, last) = self.import_prefix(module, import);
        let mut find = |namespace| match (namespace, import.textual) {
            (Namespace::Macro, Some(def)) => {
                Resolution::Found(Binding::new(Meaning::Def(def), self.info(def).visibility))
            }
            _ if import.only_type && namespace != Namespace::Type => Resolution::Missing,
            _ => last.map_or(prefix.unwrap_or(Resolution::Missing), |name| {
                self.step(module, &import.path, prefix, name, namespace, true)
            }),
        };
        let outcome = match find(namespace) {
            Resolution::Found(binding) if last.is_some() || namespace == Namespace::Type => Resolution::Found(binding),
            _ if NAMESPACES
                .into_iter()
                .any(|other| other != namespace && matches!(find(other), Resolution::Found(_))) =>
            {
                Resolution::Missing
            }
            Resolution::Perhaps(doubt) | Resolution::Blocked(doubt) if doubt.cause != Cause::Unimported => {
                Resolution::Blocked(doubt)
            }
            _ => Resolution::Blocked(Doubt {
                cause: Cause::Import(ImportId::new(module, &import.path)),
                ..Doubt::new(&format!("the import `{}` is not resolved", import.path))
            }),
        };
        let outcome = match outcome {
            // Of a name's namespaces, an import takes those that it may see. If it may see none, that is its own error.
            Resolution::Found(binding)
                if !self.reaches(binding.visibility, module)
                    && self.sees_another(module, import, prefix, last, namespace) =>
            {
                Resolution::Missing
            }
            Resolution::Found(binding) if !self.reaches(binding.visibility, module) => {
                Resolution::Found(Binding { visibility: import.visibility, ..binding })
            }
            Resolution::Found(binding) => Resolution::Found(self.limited(binding, import.visibility)),
            outcome => outcome,
        };
        self.following.pop();
        match outcome {
            Resolution::Found(Binding { rival: Some(Rival::OuterScope), .. }) => outcome.settled(),
            _ => outcome,
        }
    }

    fn sees_another(
        &mut self,
        module: DefId,
        import: &ScopeImport,
        prefix: Option<Resolution>,
        last: Option<Symbol>,
        namespace: Namespace,
    ) -> bool {
        NAMESPACES.into_iter().filter(|other| *other != namespace).any(|other| {
            let found = last.map(|name| self.step(module, &import.path, prefix, name, other, true));
            matches!(found, Some(Resolution::Found(binding)) if self.reaches(binding.visibility, module))
        })
    }

    /// What all but the last segment lead to, if there are any, and the last.
    fn import_prefix(&mut self, module: DefId, import: &ScopeImport) -> (Option<Resolution>, Option<Symbol>) {
        let path = &import.path;
        let (last, before) = path.segments.split_last().map_or((None, &[][..]), |(last, before)| (Some(*last), before));
        let prefix = before.iter().fold(self.anchor(path), |prefix, name| {
            Some(self.step(module, path, prefix, *name, Namespace::Type, true))
        });
        (prefix, last)
    }
}
