//! Running the program in a fixture.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Once;

use crate::fixture::{Fixture, shared_cache};

#[derive(Debug)]
pub struct Finished {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// With pipes for all three streams.
pub fn sage(folder: &Path, arguments: &[&str]) -> Command {
    // Opening a workspace fetches std's sources where they are missing, which a command with `--offline` cannot do.
    static FETCH: Once = Once::new();
    FETCH.call_once(|| drop(Fixture::new("").open()));
    let mut command = Command::new(env!("CARGO_BIN_EXE_sage"));
    command.args(arguments).current_dir(folder).env("SAGE_CACHE_DIR", shared_cache());
    // Whether a wait is long enough to be told of depends on the machine.
    command.env("CARGO_TERM_PROGRESS_WHEN", "never");
    // Some panics cost no answer, and would go unseen.
    command.env("SAGE_ABORT_ON_PANIC", "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn finish(mut command: Command, input: &str) -> Finished {
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn run(folder: &Path, arguments: &[&str]) -> Finished {
    finish(sage(folder, arguments), "")
}

impl Finished {
    /// Standard output, from a run that must have succeeded.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!(self.status, Some(0), "{self:?}");
        self.stdout
    }

    pub fn objects(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// The same command, started by another program, such as `nice`.
#[cfg(unix)]
pub fn under(wrapper: &[&str], inner: &Command) -> Command {
    let mut command = Command::new(wrapper[0]);
    command.args(&wrapper[1..]).arg(inner.get_program()).args(inner.get_args());
    for (name, value) in inner.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    command.current_dir(inner.get_current_dir().unwrap());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// With the arguments of the shell's `ulimit`.
#[cfg(unix)]
pub fn limited(limit: &str, command: &Command) -> Command {
    under(&["sh", "-c", &format!("ulimit {limit} && exec \"$@\""), "sh"], command)
}
