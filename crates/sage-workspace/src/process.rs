//! Running a tool to its end, within a time limit.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// How the message about a tool ends if somebody stopped it, which says nothing of the workspace.
pub(crate) const SIGNALLED: &str = "was ended by a signal";

#[derive(Copy, Clone)]
pub(crate) struct Limits {
    pub total: Duration,
    /// How long cargo may go on waiting for another cargo's lock on the package cache.
    pub blocked: Duration,
}

#[derive(Default)]
pub(crate) struct Output {
    pub succeeded: bool,
    /// Why it was not started, or was stopped.
    pub interruption: Option<String>,
    pub stdout: String,
    pub stderr: String,
}

enum Line {
    Out(String),
    Error(String),
}

impl Limits {
    pub const fn seconds(total: u64) -> Limits {
        Limits { total: Duration::from_secs(total), blocked: Duration::from_secs(2) }
    }
}

pub(crate) fn run(command: &mut Command, limits: Limits) -> Output {
    run_on(Stdio::null(), command, limits)
}

pub(crate) fn run_on(input: Stdio, command: &mut Command, limits: Limits) -> Output {
    tracing::debug!("running {:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
    let name = std::path::Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let mut output = Output::default();
    let mut child = match command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Ok(child) => child,
        Err(error) => return Output { interruption: Some(format!("cannot run `{name}`: {error}")), ..output },
    };
    let (sender, lines) = mpsc::channel();
    forward_lines(child.stdout.take(), sender.clone(), Line::Out);
    forward_lines(child.stderr.take(), sender, Line::Error);

    let end = Instant::now() + limits.total;
    let mut blocked_until = None;
    loop {
        let deadline = blocked_until.map_or(end, |until| end.min(until));
        match lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Line::Out(line)) => {
                blocked_until = None;
                output.stdout += &line;
            }
            Ok(Line::Error(line)) => {
                let is_blocked = line.contains("Blocking waiting for file lock") && line.contains("package cache");
                blocked_until = is_blocked.then(|| Instant::now() + limits.blocked);
                output.stderr += &line;
            }
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                output.interruption = Some(match blocked_until {
                    Some(_) => "another cargo holds the lock on the package cache".to_owned(),
                    None => format!("`{name}` did not finish in {} s", limits.total.as_secs()),
                });
                kill(&mut child);
                break;
            }
        }
    }
    let code = child.wait().ok().and_then(|status| status.code());
    output.succeeded = code == Some(0);
    output.interruption = output.interruption.or_else(|| code.is_none().then(|| format!("`{name}` {SIGNALLED}")));
    output
}

impl Output {
    /// The standard output, or one line that says what went wrong.
    pub fn into_result(self) -> Result<String, String> {
        if self.succeeded { Ok(self.stdout) } else { Err(self.interruption.unwrap_or_else(|| summary(&self.stderr))) }
    }
}

/// A tool's error with its causes, on one line, without the source snippets.
pub(crate) fn summary(stderr: &str) -> String {
    let first = stderr.lines().position(|line| line.starts_with("error")).unwrap_or(0);
    let is_snippet = |line: &str| line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|');
    let lines = stderr.lines().skip(first).map(str::trim);
    let parts = lines.filter(|line| !line.is_empty() && *line != "Caused by:" && !is_snippet(line));
    let parts: Vec<&str> =
        parts.map(|line| line.trim_start_matches("error: ").trim_start_matches("--> ")).take(6).collect();
    let line = parts.join(": ");
    if line.is_empty() { "it failed without a message".to_owned() } else { printable(&line) }
}

/// Tools quote what users wrote, and this goes to a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|character| if character.is_control() { ' ' } else { character }).take(600).collect()
}

pub(crate) fn forward_lines<T: Send + 'static>(
    stream: Option<impl Read + Send + 'static>,
    sender: Sender<T>,
    wrap: fn(String) -> T,
) {
    let Some(stream) = stream else { return };
    // Without the thread the sender is dropped, and the receiver sees a tool that said nothing.
    _ = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        let (mut stream, mut line) = (BufReader::new(stream), Vec::new());
        while stream.read_until(b'\n', &mut line).is_ok_and(|length| length > 0)
            && sender.send(wrap(String::from_utf8_lossy(&line).into_owned())).is_ok()
        {
            line.clear();
        }
    });
}

pub(crate) fn kill(child: &mut Child) {
    kill_trees(vec![child.id()]);
    _ = child.kill();
}

/// Kills every process that this one has started, and theirs. Only Linux lists them: elsewhere each goes when it next
/// reads or writes its pipe.
pub fn stop_helpers() {
    kill_trees(children(std::process::id()));
}

/// Children stay in Sage's process group, so that Ctrl-C reaches them. Theirs must therefore be found one by one.
#[cfg(target_os = "linux")]
fn kill_trees(mut pending: Vec<u32>) {
    use rustix::process::{Pid, Signal, kill_process};
    let send = |process: u32, signal| Pid::from_raw(process as i32).map(|process| kill_process(process, signal));
    while let Some(process) = pending.pop() {
        // Stopped first, so that it starts no other while its children are listed.
        send(process, Signal::STOP);
        pending.extend(children(process));
        send(process, Signal::KILL);
    }
}

#[cfg(not(target_os = "linux"))]
fn kill_trees(_: Vec<u32>) {}

fn children(process: u32) -> Vec<u32> {
    let tasks = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let lists: Vec<String> =
        tasks.filter_map(|task| std::fs::read_to_string(task.path().join("children")).ok()).collect();
    lists.iter().flat_map(|list| list.split_whitespace()).filter_map(|number| number.parse().ok()).collect()
}

/// In bytes, where this process's is limited. Other systems than Linux have no such limit, or do not enforce it.
pub fn address_space() -> Option<usize> {
    #[cfg(target_os = "linux")]
    return rustix::process::getrlimit(rustix::process::Resource::As).current?.try_into().ok();
    #[cfg(not(target_os = "linux"))]
    return None;
}
