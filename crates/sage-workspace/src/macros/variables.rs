//! The values of variables, as the macros and `env!` of one crate see them.

use std::collections::BTreeMap;

use sage_index::Key;
use sage_ir::graph::Crate;
use sage_ir::host::BuildOutput;

use super::launcher::Launcher;
use super::reads::Variables;
use crate::inputs::hash;

/// What cargo and the build script set for a crate in which macros are called.
pub(super) struct Caller {
    pub variables: Vec<(String, String)>,
    /// If so, any variable might have had another value.
    pub script_failure: Option<String>,
}

impl Caller {
    pub fn new(krate: &Crate, built: &BuildOutput) -> Caller {
        let variables: BTreeMap<String, String> = (*krate.env).clone().into_iter().chain(built.env.clone()).collect();
        Caller { variables: variables.into_iter().collect(), script_failure: built.failure.clone() }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// What a macro gets.
    pub fn value<'a>(&'a self, launcher: &'a Launcher, name: &str) -> Option<&'a [u8]> {
        self.get(name).map(str::as_bytes).or_else(|| launcher.variable(name))
    }

    /// A hash of their values.
    pub fn key(&self, launcher: &Launcher, variables: &Variables) -> Key {
        let named: Vec<_> = variables.names.iter().map(|name| self.value(launcher, name)).collect();
        let all = variables.all.then(|| (launcher.variables_key(), &self.variables));
        hash(&(named, all, self.script_failure.is_some()))
    }
}
