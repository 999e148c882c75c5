//! The search for a name through the globs of a scope.

use sage_ir::diagnostic::Rival;
use sage_ir::id::DefId;
use sage_syntax::Symbol;

use super::{GlobSearch, IMPORT_DEPTH_LIMIT, Resolver, TOO_LONG, Tables, Visited};
use crate::Meaning;
use crate::def::{Namespace, Visibility};
use crate::doubt::{Cause, Doubt};
use crate::lookup::shortlist::{GlobIndex, has_many_globs, shortlisted_globs};
use crate::lookup::{Binding, Resolution, glob_targets};
use crate::map::{Scope, ScopeImport};

impl<'a> Resolver<'a> {
    pub(super) fn through_globs(
        &mut self,
        module: DefId,
        scope: &'a Scope,
        name: Symbol,
        namespace: Namespace,
        visited: &mut Visited,
    ) -> Resolution {
        let mut outcome = scope.incomplete.map_or(Resolution::Missing, Resolution::Perhaps);
        let mut first_source = module;
        if scope.globs.is_empty() {
            return outcome;
        }
        if let GlobSearch::Refused { was_needed } = &mut self.glob_search {
            *was_needed = true;
            return outcome;
        }
        if let Some(known) = visited.get(&module) {
            return *known;
        }
        if self.glob_depth >= IMPORT_DEPTH_LIMIT {
            return Resolution::Perhaps(Doubt::new(TOO_LONG));
        }
        // Only the module that was asked about has rivals. In any other, a longer search would mark modules as visited
        // that a later glob still needs.
        let is_start = visited.is_empty();
        visited.insert(module, Resolution::Missing);
        self.glob_depth += 1;
        let shortlist = self.shortlist(module, scope, name);
        let all = 0..if shortlist.is_some() { 0 } else { scope.globs.len() };
        for index in all.chain(shortlist.into_iter().flatten().map(|index| index.0 as usize)) {
            let glob = &scope.globs[index];
            let mut source = module;
            let next = match self.glob_target(module, index) {
                Resolution::Found(Binding { meaning: Meaning::Def(target), .. }) => {
                    source = target;
                    self.search(target, name, namespace, visited)
                }
                Resolution::Perhaps(doubt) | Resolution::Blocked(doubt) => Resolution::Perhaps(doubt),
                _ => Resolution::Missing,
            };
            outcome = match (outcome, next) {
                (_, Resolution::Found(binding)) if !self.reaches(binding.visibility, module) => outcome,
                (Resolution::Found(first), Resolution::Found(second)) if first.meaning != second.meaning => {
                    let candidates = [(first_source, first), (source, self.limited(second, glob.visibility))];
                    Resolution::Found(self.between_globs(candidates, name, namespace))
                }
                // The same item through two globs is as visible as the more visible of them.
                (Resolution::Found(first), Resolution::Found(second)) => {
                    let second = self.limited(second, glob.visibility);
                    let is_wider = self.limited(first, second.visibility) == first;
                    Resolution::Found(if is_wider { Binding { rival: first.rival, ..second } } else { first })
                }
                (_, Resolution::Found(binding)) => {
                    first_source = source;
                    let found = Resolution::Found(self.limited(binding, glob.visibility));
                    if binding.rival == Some(Rival::Glob) { found } else { found.settled() }
                }
                (_, Resolution::Perhaps(doubt) | Resolution::Blocked(doubt)) => {
                    outcome.or_else(|| Resolution::Perhaps(doubt))
                }
                _ => outcome,
            };
            let is_public = matches!(outcome, Resolution::Found(Binding { visibility: Visibility::Public, .. }));
            if is_public && !(is_start && self.looks_for_rivals()) {
                break;
            }
        }
        self.glob_depth -= 1;
        visited.insert(module, outcome);
        outcome
    }

    /// The globs that are worth searching for a name. None for all of them.
    fn shortlist(&self, module: DefId, scope: &Scope, name: Symbol) -> Option<Vec<GlobIndex>> {
        match self.glob_search {
            _ if !has_many_globs(module, scope) => None,
            GlobSearch::Collecting(tables) => {
                self.lookups.inspect(|lookups| lookups.note(None, name));
                tables.shortlist(self, module, name)
            }
            _ => Some(shortlisted_globs(self.db, module, name).to_vec()),
        }
    }

    /// What a glob imports from, if that can be found without a search through any glob.
    pub(in crate::lookup) fn plain_target(&self, module: DefId, glob: &ScopeImport) -> Option<DefId> {
        let glob_search = GlobSearch::Refused { was_needed: false };
        let mut resolver =
            Resolver { tables: self.tables, glob_search, ..Resolver::asking(self.db, self.krate) }.noting(self.lookups);
        let target = resolver.path(module, &glob.path, Namespace::Type, true).last()?.def();
        target.filter(|_| matches!(resolver.glob_search, GlobSearch::Refused { was_needed: false }))
    }

    /// The module or enum that a glob imports from.
    pub(in crate::lookup) fn glob_target(&mut self, module: DefId, index: usize) -> Resolution {
        let own = self.own_scope(module).filter(|_| !matches!(self.tables, Tables::Finished { finds_globs: false }));
        let Some(glob) = own.and_then(|scope| scope.globs.get(index)) else {
            return glob_targets(self.db, module).get(index).copied().unwrap_or(Resolution::Missing);
        };
        if let Some(known) = self.globs.get(&(module, index)) {
            return *known;
        }
        if self.following.len() >= IMPORT_DEPTH_LIMIT {
            return Resolution::Perhaps(Doubt::new(TOO_LONG));
        }
        // A glob cannot lead through itself.
        self.globs.insert((module, index), Resolution::Missing);
        self.following.push(glob);
        let target =
            match self.path(module, &glob.path, Namespace::Type, true).last().copied().or(self.anchor(&glob.path)) {
                Some(Resolution::Found(binding)) => Resolution::Found(binding),
                Some(Resolution::Perhaps(doubt) | Resolution::Blocked(doubt)) => {
                    Resolution::Perhaps(Doubt { cause: doubt.cause.of_dependents(), ..doubt })
                }
                None => Resolution::public(DefId::root(self.krate)),
                Some(Resolution::Missing) => {
                    let doubt = Doubt::new(&format!("the import `{}::*` is not resolved", glob.path));
                    Resolution::Perhaps(Doubt { cause: Cause::Unimported, ..doubt })
                }
            };
        self.following.pop();
        if matches!(target, Resolution::Found(_)) {
            // Globs that failed while this one was being followed may have needed it.
            self.failed_globs.drain(..).for_each(|failed| _ = self.globs.remove(&failed));
        } else {
            self.failed_globs.push((module, index));
        }
        self.globs.insert((module, index), target);
        target
    }
}
