//! Keeps the output of a call for as long as all that it read stays the same.
//!
//! A call's key leads to its output if it read nothing. Otherwise it leads to the call's *scopes*, and a scope with today's
//! values gives the key of the expansion. So going back to an earlier value, or to another worktree, runs nothing.

use sage_index::Key;
use sage_ir::id::CrateId;
use serde::{Deserialize, Serialize};

use super::Macros;
use super::call::{Call, Expansion, Output};
use super::positions::Oracle;
use super::reads::{Reads, Unlisted, Variables};
use crate::host::DiskHost;
use crate::inputs::hash;

/// Of one call. It has several if the value of one variable decides which others it reads.
const MOST_SCOPES: usize = 8;

#[derive(Serialize, Deserialize)]
enum Entry {
    Pure(Output),
    /// The latest first.
    Scopes(Vec<Scope>),
}

/// What, beside the call, goes into the key of an expansion.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Scope {
    variables: Variables,
    /// Whether it holds in one worktree only.
    is_local: bool,
}

impl Scope {
    pub fn of(reads: &Reads) -> Scope {
        Scope { variables: reads.variables.clone(), is_local: reads.folder || !reads.files.is_empty() }
    }
}

impl Macros {
    pub(super) fn find(&self, host: &DiskHost, call: &Call, key: Key, oracle: Oracle<'_>) -> Option<Expansion> {
        let holds = |found: &Expansion| found.answers.hold(oracle);
        let unstored = self.unstored.lock().get(&(call.caller, call.mark)).filter(|(known, _)| *known == key).cloned();
        if let Some((_, found)) = unstored {
            return Some(found).filter(holds);
        }
        match self.shared.blob(key).or_else(|| self.private.blob(key))? {
            Entry::Pure(output) => Some(Expansion::pure(output)),
            Entry::Scopes(scopes) => scopes
                .iter()
                .filter_map(|scope| self.private.blob(self.key_in_scope(host, key, call.caller, scope)))
                .find(|found: &Expansion| found.reads.files.hold() && holds(found)),
        }
    }

    pub(super) fn keep(&self, host: &DiskHost, call: &Call, key: Key, expansion: &Expansion) {
        if expansion.is_transient() {
            return;
        }
        if expansion.is_pure() {
            // Its input may have come from a macro that read a variable.
            self.note_script(host, call.caller);
            let is_private = self.ledger.lock().private.contains(&call.caller);
            let store = if is_private { &self.private } else { &self.shared };
            store.put_blob(key, &Entry::Pure(expansion.output.clone()));
        } else if expansion.is_unrepeatable || expansion.reads.unlisted != Unlisted::Nothing {
            self.unstored.lock().insert((call.caller, call.mark), (key, expansion.clone()));
        } else {
            let mut scope = Scope::of(&expansion.reads);
            // The call may stand elsewhere in each worktree, and they would keep replacing each other's expansion.
            scope.is_local |= !expansion.answers.0.is_empty();
            self.private.put_blob(self.key_in_scope(host, key, call.caller, &scope), expansion);
            self.add_scope(key, scope);
        }
    }

    /// A key that holds under today's values of the scope's variables, and perhaps only in this worktree.
    pub(super) fn key_in_scope(&self, host: &DiskHost, key: Key, caller: CrateId, scope: &Scope) -> Key {
        let krate = &self.graph[caller];
        // The values take a run of the crate's build script.
        let values = if scope.variables.is_empty() {
            None
        } else {
            Some(self.caller(host, krate).key(&self.launcher, &scope.variables))
        };
        let worktree = scope.is_local.then_some((&self.snapshot.root, &krate.folder));
        hash(&(key, scope, values, worktree))
    }

    fn add_scope(&self, key: Key, scope: Scope) {
        let mut scopes = match self.private.blob(key) {
            Some(Entry::Scopes(scopes)) => scopes,
            _ => Vec::new(),
        };
        if !scopes.contains(&scope) {
            scopes.insert(0, scope);
            scopes.truncate(MOST_SCOPES);
            self.private.put_blob(key, &Entry::Scopes(scopes));
        }
    }
}
