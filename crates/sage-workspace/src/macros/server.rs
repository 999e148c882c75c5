//! The toolchain's proc-macro server: one request and one reply a line, in JSON.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::process::{forward_lines, kill, printable};

/// Both have the same messages for token ids. Rust 1.85 speaks the first.
const PROTOCOLS: std::ops::RangeInclusive<u32> = 5..=6;

/// Starting and loading run no macro, so the limit for macros is not theirs.
const LOADING_LIMIT: Duration = Duration::from_secs(30);

pub(super) struct Server {
    pub version: u32,
    child: Child,
    input: ChildStdin,
    lines: Receiver<String>,
    time_limit: Duration,
    /// Each loaded library, with whether it has read a file. It may keep what it read, so that never wears off.
    libraries: FxHashMap<PathBuf, bool>,
}

pub(super) enum Failure {
    TimedOut,
    Ended,
    Refused(String),
}

impl Server {
    pub fn start(mut command: Command, time_limit: Duration) -> Result<Server, String> {
        tracing::debug!("starting {:?}", command.get_program());
        command.env("RUST_ANALYZER_INTERNALS_DO_NOT_USE", "this is unstable");
        // Both would read files, which would be put down to a macro: symbols, and the kernel's memory settings.
        command.env("RUST_BACKTRACE", "0").env("MALLOC_ARENA_MAX", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(|error| format!("the proc-macro server does not start: {error}"))?;
        let (sender, lines) = mpsc::channel();
        forward_lines(child.stdout.take(), sender, |line| String::from_utf8_lossy(&line).into_owned());
        let input = child.stdin.take().ok_or("the proc-macro server has no input")?;
        let mut server = Server { version: 0, child, input, lines, time_limit, libraries: FxHashMap::default() };
        server.limit_processor_time();

        let reply = server.ask("ApiVersionCheck", "{\"ApiVersionCheck\":{}}\n", LOADING_LIMIT);
        server.version =
            reply.ok().and_then(|reply| reply.parse().ok()).ok_or("the proc-macro server does not answer")?;
        if !PROTOCOLS.contains(&server.version) {
            let (version, (oldest, newest)) = (server.version, PROTOCOLS.into_inner());
            return Err(format!("the proc-macro server speaks protocol {version}, and Sage {oldest} to {newest}"));
        }
        Ok(server)
    }

    /// The reply, with whether the library has ever read a file, where the system can tell.
    pub fn expand(&mut self, library: &Path, request: &str) -> Result<(String, Option<bool>), Failure> {
        if !self.libraries.contains_key(library) {
            self.load(library)?;
        }
        let before = self.bytes_read();
        let reply = self.ask("ExpandMacro", request, self.time_limit)?;
        let read_more = before.zip(self.bytes_read()).map(|(before, after)| after - before != request.len() as u64);
        let has_read = self.libraries.entry(library.to_owned()).or_default();
        *has_read |= read_more == Some(true);
        Ok((reply, read_more.map(|_| *has_read)))
    }

    /// Apart from the first call, so that what the server itself reads is not put down to a macro: the library, and
    /// on meeting its first word, even in a call of no macro, the number of processors.
    fn load(&mut self, library: &Path) -> Result<(), Failure> {
        let request = json!({ "ListMacros": { "dylib_path": library.to_string_lossy() } }).to_string() + "\n";
        match serde_json::from_str::<Result<IgnoredAny, String>>(&self.ask("ListMacros", &request, LOADING_LIMIT)?) {
            Ok(Ok(_)) => self.ask("ExpandMacro", &super::wire::idle_request(library), LOADING_LIMIT).map(drop),
            Ok(Err(reason)) => Err(Failure::Refused(format!("its library does not load: {}", printable(&reason)))),
            Err(error) => Err(Failure::Refused(format!("the proc-macro server's reply cannot be read: {error}"))),
        }
    }

    /// The JSON inside the reply of that name. What a macro prints comes before it, perhaps on the same line.
    fn ask(&mut self, name: &str, request: &str, limit: Duration) -> Result<String, Failure> {
        self.input.write_all(request.as_bytes()).map_err(|_| Failure::Ended)?;
        let (deadline, opening) = (Instant::now() + limit, format!("{{\"{name}\":"));
        // A macro that prints without end never lets the channel time out.
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let line = self.lines.recv_timeout(left).map_err(|error| match error {
                RecvTimeoutError::Timeout => Failure::TimedOut,
                RecvTimeoutError::Disconnected => Failure::Ended,
            })?;
            if let Some(reply) = line.rsplit_once(&opening).and_then(|(_, rest)| rest.trim_end().strip_suffix('}')) {
                return Ok(reply.to_owned());
            }
        }
        Err(Failure::TimedOut)
    }

    /// By all of its threads and finished children, from any file or pipe. Only Linux counts them.
    fn bytes_read(&self) -> Option<u64> {
        let counts = std::fs::read_to_string(format!("/proc/{}/io", self.child.id())).ok()?;
        counts.lines().find_map(|line| line.strip_prefix("rchar: "))?.parse().ok()
    }

    /// The server ends with its input, but not while a macro loops. This ends it if Sage is killed meanwhile.
    fn limit_processor_time(&self) {
        #[cfg(target_os = "linux")]
        {
            use rustix::process::{Pid, Resource, Rlimit, prlimit};
            let seconds = Some(self.time_limit.as_secs() + 120);
            _ = prlimit(
                Some(Pid::from_child(&self.child)),
                Resource::Cpu,
                Rlimit { current: seconds, maximum: seconds },
            );
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        kill(&mut self.child);
        _ = self.child.wait();
    }
}
