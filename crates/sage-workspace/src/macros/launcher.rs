//! How the proc-macro server is started, and which variables macros see.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use sage_index::Key;

use super::protocol::Format;
use super::server::Server;
use crate::environment::Environment;
use crate::inputs::hash;
use crate::snapshot::Snapshot;

/// In seconds, for one call, unless `SAGE_MACRO_SECONDS` says otherwise. Macros are compiled without optimisation, and
/// the largest real calls take about a second.
const TIME_LIMIT: u64 = 8;

/// A shell changes them from one command to the next, and each change would have macros run again.
const HIDDEN_VARIABLES: [&str; 3] = ["OLDPWD", "SHLVL", "_"];

pub(super) struct Launcher {
    snapshot: Arc<Snapshot>,
    environment: Environment,
    pub time_limit: Duration,
    variables: OnceLock<BTreeMap<OsString, OsString>>,
    variables_key: OnceLock<Key>,
}

impl Launcher {
    pub fn new(snapshot: Arc<Snapshot>, environment: Environment) -> Launcher {
        let time_limit = environment.seconds("SAGE_MACRO_SECONDS", TIME_LIMIT);
        Launcher { snapshot, environment, time_limit, variables: OnceLock::new(), variables_key: OnceLock::new() }
    }

    /// In the other format if it does not speak this one.
    pub fn start(&self, preferred: Format) -> Result<Server, String> {
        let toolchain = &self.snapshot.toolchain;
        let missing = || format!("the toolchain in {} has no proc-macro server", toolchain.sysroot.display());
        let program =
            self.environment.path("SAGE_MACRO_SERVER").or_else(|| toolchain.macro_server()).ok_or_else(missing)?;
        let start = |format| Server::start(self.command(program.as_os_str()), format, self.time_limit);
        let other = if preferred == Format::Json { Format::Postcard } else { Format::Json };
        start(preferred).or_else(|reason| start(other).map_err(|_| reason))
    }

    /// The value that a server is started with.
    pub fn variable(&self, name: &str) -> Option<&[u8]> {
        self.variables().get(OsStr::new(name)).map(|value| value.as_encoded_bytes())
    }

    /// A hash of all the variables that a server is started with.
    pub fn variables_key(&self) -> Key {
        *self.variables_key.get_or_init(|| {
            let pairs =
                self.variables().iter().map(|(name, value)| (name.as_encoded_bytes(), value.as_encoded_bytes()));
            hash(&pairs.collect::<Vec<_>>())
        })
    }

    fn variables(&self) -> &BTreeMap<OsString, OsString> {
        self.variables.get_or_init(|| {
            let mut variables: BTreeMap<OsString, OsString> = std::env::vars_os().collect();
            for (name, value) in self.command("".as_ref()).get_envs() {
                match value {
                    Some(value) => variables.insert(name.to_owned(), value.to_owned()),
                    None => variables.remove(name),
                };
            }
            variables
        })
    }

    fn command(&self, program: &OsStr) -> Command {
        let mut command = self.environment.command(program, &self.snapshot.root);
        command.env("RUST_ANALYZER_INTERNALS_DO_NOT_USE", "this is unstable").env("PWD", &self.snapshot.root);
        // A backtrace reads files, which would be put down to the macro.
        command.env("RUST_BACKTRACE", "0");
        for name in HIDDEN_VARIABLES {
            command.env_remove(name);
        }
        command
    }
}
