//! Lenses that run a test: in the editor's own terminal if it offers that, and else from the server.

use std::process::Stdio;
use std::sync::Arc;

use lsp_server::ErrorCode;
use sage_analysis::Runnable;
use serde_json::{Value, json};

use super::client::{Client, Loudness, Reply, error};
use super::question::{Question, parameter};
use crate::test_command::test_command;

/// The client's own. Its argument says what to run.
pub const CLIENT_COMMAND: &str = "sage.runTest";

/// The server's. Its argument names a file and a test, and never a program.
pub const SERVER_COMMAND: &str = "sage.test";

/// How many of the last lines of a failed run are shown.
const LINES_SHOWN: usize = 30;

pub fn list(question: &mut Question<'_>) -> Reply {
    let lens = |runnable: &Runnable| {
        let Runnable { location, name, tests, command, folder, .. } = runnable;
        let title = if *tests == 1 { "Run test".to_owned() } else { format!("Run {tests} tests") };
        let (id, argument) = if question.abilities.runs_tests {
            let (label, cwd) = (format!("test {name}"), folder.display().to_string());
            (CLIENT_COMMAND, json!({"label": label, "cwd": cwd, "program": command[0], "args": command[1..]}))
        } else {
            (SERVER_COMMAND, json!({"uri": question.uri(location), "name": name}))
        };
        json!({"range": question.range(location), "command": {"title": title, "command": id, "arguments": [argument]}})
    };
    Ok(runnables(question).iter().map(lens).collect())
}

/// It answers at once, and the result comes as a message. The question's parameters are the command's argument.
pub fn run(question: &mut Question<'_>, client: Arc<Client>) -> Reply {
    let name: &str = parameter(question.params, "/name")?;
    let missing = || error(ErrorCode::RequestFailed, format!("this file has no test `{name}` that can be run"));
    let runnable = runnables(question).into_iter().find(|runnable| runnable.name == name).ok_or_else(missing)?;
    let mut command = test_command(&runnable.command, &runnable.folder);
    command.stdin(Stdio::null()).envs(question.session.options_in_effect().env).env("CARGO_TERM_COLOR", "never");
    client.show(Loudness::Information, &format!("running `{name}`"));
    let report = move || match command.output() {
        Ok(output) if output.status.success() => {
            client.show(Loudness::Information, &format!("`{}` passed", runnable.name))
        }
        Ok(output) => {
            // The harness writes to standard output, and the compiler to standard error.
            let printed =
                String::from_utf8_lossy(if output.stdout.is_empty() { &output.stderr } else { &output.stdout });
            let lines: Vec<&str> = printed.trim_end().lines().collect();
            let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
            client.show(Loudness::Error, &format!("`{}` failed:\n{}", runnable.name, crate::terminal::harmless(&last)));
        }
        Err(cause) => client.show(Loudness::Error, &format!("cannot run {}: {cause}", runnable.command[0])),
    };
    std::thread::Builder::new()
        .spawn(report)
        .map(|_| Value::Null)
        .map_err(|cause| error(ErrorCode::InternalError, cause))
}

/// None where the user has forbidden to run the workspace's code.
fn runnables(question: &Question<'_>) -> Vec<Runnable> {
    if question.session.options_in_effect().no_build {
        Vec::new()
    } else {
        question.session.runnables(question.file).results
    }
}
