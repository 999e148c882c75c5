//! One process of the toolchain's proc-macro server.

use std::io::{BufRead, BufReader, PipeReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::call::Answers;
use super::positions::Oracle;
use super::protocol::{Asked, Expand, Expanded, Format, Message, OLDEST_VERSION, Protocol, Request};
use super::reads::{Reads, Variables};
use super::trace::Tracer;
use crate::process::{kill, printable};

/// Starting and loading run no macro, so the limit for macros is not theirs.
const LOADING_LIMIT: Duration = Duration::from_secs(30);

/// How long an idle server is given to remove its temporary folder.
const PARTING_LIMIT: Duration = Duration::from_secs(1);

/// Std prints this for a panic. A macro's library has a std of its own, which prints nothing while the macro runs.
const PANIC_REPORT: &[u8] = b" panicked at ";

pub(super) struct Server {
    pub protocol: Protocol,
    child: Child,
    /// None once the process has been waited for.
    input: Option<ChildStdin>,
    /// Of its standard output and error, which share one pipe so that they stay in order.
    frames: Receiver<Vec<u8>>,
    tracer: Option<Tracer>,
    libraries: FxHashMap<PathBuf, Library>,
    is_busy: bool,
    /// Whether the server's own code has panicked since the last request.
    has_panicked: bool,
}

struct Library {
    macros: Vec<String>,
    /// What its constructors read when it was loaded. Any call may rest on that.
    variables: Variables,
}

/// After any of these the server is of no more use.
pub(super) enum Failure {
    TimedOut,
    Ended(Option<ExitStatus>),
    Unable(String),
}

pub(super) struct Reply {
    /// With the message of the macro's panic.
    pub result: Result<Result<Expanded, String>, Failure>,
    /// None if the process cannot be watched.
    pub reads: Option<Reads>,
    /// Whether `reads` has every variable that was read by name.
    pub sees_variables: bool,
    pub answers: Answers,
}

impl Server {
    pub fn start(mut command: Command, format: Format, time_limit: Duration) -> Result<Server, String> {
        tracing::debug!("starting {:?}", command.get_program());
        let cannot_start = |error| format!("the proc-macro server does not start: {error}");
        let (output, writer) = std::io::pipe().map_err(cannot_start)?;
        command.stdin(Stdio::piped()).stdout(writer.try_clone().map_err(cannot_start)?).stderr(writer);
        let mut child = command.args(format.arguments()).spawn().map_err(cannot_start)?;
        // It holds the pipe's other end, and would keep the output from ever ending.
        drop(command);
        let mut server = Server {
            protocol: Protocol { format, version: 0 },
            input: child.stdin.take(),
            child,
            frames: read_frames(output, format.terminator()),
            tracer: None,
            libraries: FxHashMap::default(),
            is_busy: false,
            has_panicked: false,
        };
        server.limit_processor_time(time_limit);

        let silent = "the proc-macro server does not answer";
        let version = server.ask(&format.version_request()).ok().and_then(|reply| format.version(&reply));
        server.protocol.version = version.ok_or(silent)?;
        if server.protocol.version < OLDEST_VERSION {
            let version = server.protocol.version;
            return Err(format!("the proc-macro server speaks protocol {version}, and Sage {OLDEST_VERSION} or later"));
        }
        server.tracer = Tracer::attach(server.child.id());
        server.ask(&format.spans_request()).map_err(|_| silent)?;
        Ok(server)
    }

    /// Apart from the first call, so that the files that loading reads are not put down to a macro.
    pub fn load(&mut self, library: &Path, name: &str) -> Result<(), Failure> {
        if !self.libraries.contains_key(library) {
            let format = self.protocol.format;
            self.tracer.iter().for_each(Tracer::start_loading);
            let reply = self.ask(&format.list_request(library));
            let variables = self.tracer.as_ref().map(Tracer::stop_loading).unwrap_or_default();
            let list = format.macro_list(&reply?).ok_or_else(unreadable)?;
            let unloadable = |reason: String| format!("its library does not load: {}", printable(&reason));
            let macros = list.map_err(unloadable).map_err(Failure::Unable)?;
            self.libraries.insert(library.to_owned(), Library { macros, variables });
        }
        if self.libraries[library].macros.iter().any(|known| known == name) {
            Ok(())
        } else {
            Err(Failure::Unable("its library has no macro of that name".to_owned()))
        }
    }

    pub fn expand(&mut self, expand: &Expand<'_>, oracle: Oracle<'_>, limit: Duration) -> Reply {
        self.tracer.iter().for_each(|tracer| tracer.start(expand.library));
        let mut answers = Answers::default();
        let result = self.converse(expand, oracle, limit, &mut answers);
        let mut reads = self.tracer.as_ref().map(Tracer::stop);
        if let (Some(reads), Some(library)) = (&mut reads, self.libraries.get(expand.library)) {
            reads.variables.extend(&library.variables);
        }
        let sees_variables = self.tracer.as_ref().is_some_and(Tracer::sees_variables);
        let result = result.map_err(|failure| match failure {
            Failure::Ended(_) => Failure::Ended(self.end()),
            _ => failure,
        });
        Reply { result, reads, sees_variables, answers }
    }

    fn converse(
        &mut self,
        expand: &Expand<'_>,
        oracle: Oracle<'_>,
        limit: Duration,
        answers: &mut Answers,
    ) -> Result<Result<Expanded, String>, Failure> {
        let (request, mut deadline) = (self.protocol.expand_request(expand), Instant::now() + limit);
        self.has_panicked = false;
        self.send(&request.bytes)?;
        let reply = loop {
            let asked = match self.receive(&request, deadline)? {
                Message::Reply(reply) => break reply,
                Message::Question(contents) => Asked::decode(&contents),
            };
            let unknown = || Failure::Unable("it asks about a span what Sage cannot tell".to_owned());
            let (asked, start) = (asked.ok_or_else(unknown)?, Instant::now());
            let question = asked.question(expand.spans).ok_or_else(unknown)?;
            let answer = oracle(question).ok_or_else(unknown)?;
            deadline += start.elapsed();
            self.send(&asked.encode_answer(&answer).ok_or_else(unknown)?)?;
            answers.0.push((question, answer));
        };
        match self.protocol.expanded(&reply).ok_or_else(unreadable)? {
            // The server hands its own panics to the macro, which goes on unwinding.
            Err(message) if self.has_panicked => {
                Err(Failure::Unable(format!("the proc-macro server failed: {}", printable(&message))))
            }
            result => Ok(result),
        }
    }

    fn ask(&mut self, request: &Request) -> Result<Vec<u8>, Failure> {
        self.send(&request.bytes)?;
        match self.receive(request, Instant::now() + LOADING_LIMIT)? {
            Message::Reply(reply) => Ok(reply),
            Message::Question(_) => Err(unreadable()),
        }
    }

    fn send(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.is_busy = true;
        self.input.as_mut().and_then(|input| input.write_all(bytes).ok()).ok_or(Failure::Ended(None))
    }

    fn receive(&mut self, request: &Request, deadline: Instant) -> Result<Message, Failure> {
        // A macro that prints without end never lets the channel time out.
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let frame = self.frames.recv_timeout(left).map_err(|error| match error {
                RecvTimeoutError::Timeout => Failure::TimedOut,
                RecvTimeoutError::Disconnected => Failure::Ended(None),
            })?;
            let (printed, message) = self.protocol.format.split(&frame, request);
            self.has_panicked |= memchr::memmem::find(printed, PANIC_REPORT).is_some();
            if let Some(message) = message {
                self.is_busy = matches!(message, Message::Question(_));
                return Ok(message);
            }
        }
        Err(Failure::TimedOut)
    }

    /// A process that is exiting already keeps its own status.
    fn end(&mut self) -> Option<ExitStatus> {
        drop(self.input.take()?);
        let has_left = !self.is_busy && self.frames.recv_timeout(PARTING_LIMIT) == Err(RecvTimeoutError::Disconnected);
        if !has_left && !self.tracer.as_ref().is_some_and(Tracer::has_ended) {
            kill(&mut self.child);
        }
        match self.tracer.take() {
            Some(tracer) => tracer.wait(),
            None => self.child.wait().ok(),
        }
    }

    /// The server ends with its input, but not while a macro loops. This ends it if Sage is killed meanwhile.
    fn limit_processor_time(&self, time_limit: Duration) {
        #[cfg(target_os = "linux")]
        {
            use rustix::process::{Pid, Resource, Rlimit, prlimit};
            let seconds = Some(time_limit.as_secs() + 120);
            _ = prlimit(
                Some(Pid::from_child(&self.child)),
                Resource::Cpu,
                Rlimit { current: seconds, maximum: seconds },
            );
        }
        #[cfg(not(target_os = "linux"))]
        let _ = time_limit;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.end();
    }
}

pub(super) fn unreadable() -> Failure {
    Failure::Unable("the proc-macro server's reply cannot be read".to_owned())
}

fn read_frames(output: PipeReader, terminator: u8) -> Receiver<Vec<u8>> {
    let (sender, frames) = mpsc::channel();
    // Without the thread the sender is dropped, and the receiver sees a server that has ended.
    _ = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        let (mut output, mut frame) = (BufReader::with_capacity(1 << 16, output), Vec::new());
        while output.read_until(terminator, &mut frame).is_ok_and(|length| length > 0)
            && sender.send(std::mem::take(&mut frame)).is_ok()
        {}
    });
    frames
}
