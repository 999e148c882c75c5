//! Runs calls in the right server, and tells a macro's own failures from the server's.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sage_ir::host::{MacroKind, Obstacle, ProcMacroError};
use sage_ir::id::CrateId;
use sage_syntax::{Edition, Symbol};

use super::call::{Call, Expansion};
use super::launcher::Launcher;
use super::library::{Abilities, Positions};
use super::positions::Oracle;
use super::protocol::{Expand, Format};
use super::reads::{Reads, Unlisted};
use super::server::{Failure, Reply, Server, unreadable};
use super::spans::Spans;
use super::wire;
use crate::process::printable;

/// A macro that has run out of time this often is not called again: each further call would cost as much.
const MOST_TIMEOUTS: u32 = 2;

/// Of those that serve one library in one crate. Past it, idle ones are ended.
const MOST_SERVERS: usize = 8;

/// What a Rust program exits with when its main thread panics.
const PANIC_CODE: i32 = 101;

/// A call with all that running it takes.
pub(super) struct Job<'a> {
    pub call: &'a Call,
    pub library: &'a Path,
    pub abilities: Abilities,
    pub provider_edition: Edition,
    pub variables: &'a [(String, String)],
    pub folder: &'a Path,
    pub oracle: Oracle<'a>,
    /// Whether other calls can come to stand beside it, so that it matters whether it counts them.
    pub is_editable: bool,
}

/// Most libraries share one server. As with rustc, what a library remembers must not pass from one crate to the next, so
/// one with statics has a server for each crate. So has one that asks for positions, since answering may run other macros.
#[derive(Default)]
pub(super) struct Runner {
    shared: SharedSlot,
    /// By caller and provider.
    own: Mutex<FxHashMap<(CrateId, CrateId), SharedSlot>>,
    timeouts: Mutex<FxHashMap<(PathBuf, Symbol), u32>>,
}

type SharedSlot = Arc<Mutex<Slot>>;

#[derive(Default)]
pub(super) struct Slot {
    server: Option<Server>,
    /// All that a library with statics has read in this server. It may have kept any of it.
    remembered: Reads,
    /// Whether one call has given two outputs.
    is_unrepeatable: bool,
}

impl Runner {
    pub fn slot(&self, job: &Job<'_>) -> SharedSlot {
        if !job.abilities.keeps_state && job.abilities.positions == Positions::Unused {
            return self.shared.clone();
        }
        let mut own = self.own.lock();
        let slot = own.entry((job.call.caller, job.call.provider)).or_default().clone();
        if own.len() > MOST_SERVERS {
            own.retain(|_, slot| Arc::strong_count(slot) > 1 || slot.lock().is_unrepeatable);
        }
        slot
    }

    /// A library with statics is called twice, to see whether it counts its calls.
    pub fn run(&self, launcher: &Launcher, slot: &mut Slot, job: &Job<'_>) -> Expansion {
        let mut expansion = self.run_once(launcher, slot, job);
        let is_in_doubt = job.abilities.keeps_state && job.is_editable && !slot.is_unrepeatable;
        if is_in_doubt && !expansion.is_transient() && self.run_once(launcher, slot, job).output != expansion.output {
            // The second call has been counted too.
            *slot = Slot { is_unrepeatable: true, ..Slot::default() };
            expansion = self.run_once(launcher, slot, job);
        }
        Expansion { is_unrepeatable: slot.is_unrepeatable, ..expansion }
    }

    fn run_once(&self, launcher: &Launcher, slot: &mut Slot, job: &Job<'_>) -> Expansion {
        self.try_to_run(launcher, slot, job).unwrap_or_else(|obstacle| Expansion::pure(Err(obstacle.into())))
    }

    fn try_to_run(&self, launcher: &Launcher, slot: &mut Slot, job: &Job<'_>) -> Result<Expansion, Obstacle> {
        let name = (job.library.to_owned(), job.call.name);
        let too_slow = Obstacle::TimeLimit { seconds: launcher.time_limit.as_secs() };
        if self.timeouts.lock().get(&name).is_some_and(|&count| count >= MOST_TIMEOUTS) {
            return Err(too_slow);
        }
        let spans = Spans::of(job.call, job.provider_edition);
        let (tag_width, Reply { result, reads, sees_variables, answers }) = loop {
            let is_new = slot.server.is_none();
            let mut server = slot.server.take().map_or_else(|| start(launcher, job), Ok)?;
            let reply = ask(launcher, &mut server, job, job.call.name.as_str(), &spans)?;
            let tag_width = server.protocol.tag_width();
            slot.server = reply.result.is_ok().then_some(server);
            // One that has served before may have died of something else.
            if is_new || !matches!(reply.result, Err(Failure::Ended(_))) {
                break (tag_width, reply);
            }
        };
        let output = match result {
            Ok(Ok(expanded)) => wire::output(&expanded, tag_width, job.call, &spans)
                .unwrap_or_else(|| Err(obstacle(unreadable())))
                .map_err(ProcMacroError::from),
            Ok(Err(message)) => Err(ProcMacroError::Panicked { message: printable(&message) }),
            Err(Failure::TimedOut) => {
                *self.timeouts.lock().entry(name).or_default() += 1;
                Err(too_slow.into())
            }
            Err(Failure::Ended(Some(status))) if is_a_macros_doing(status) && is_understood(launcher, job, &spans) => {
                Err(ProcMacroError::EndedProcess { status: status.to_string() })
            }
            Err(failure) => Err(obstacle(failure).into()),
        };
        let unwatched = if job.abilities.reads_files { Unlisted::Files } else { Unlisted::Nothing };
        let mut reads = reads.unwrap_or(Reads { unlisted: unwatched, ..Reads::default() });
        reads.variables.all |= job.abilities.lists_variables || (job.abilities.reads_variables && !sees_variables);
        if job.abilities.keeps_state {
            slot.remembered.extend(&reads);
            reads = slot.remembered.clone();
        }
        Ok(Expansion { output, reads, answers, is_unrepeatable: false })
    }
}

fn start(launcher: &Launcher, job: &Job<'_>) -> Result<Server, Obstacle> {
    let preferred = if job.abilities.positions == Positions::Unused { Format::Json } else { Format::Postcard };
    let server = launcher.start(preferred).map_err(Obstacle::NoServer)?;
    if job.abilities.positions == Positions::Needed && server.protocol.format == Format::Json {
        let reason = "it asks for lines or files, which this toolchain's proc-macro server cannot pass on";
        return Err(Obstacle::Server(reason.to_owned()));
    }
    Ok(server)
}

/// Sends the job's input to the macro of that name.
fn ask(launcher: &Launcher, server: &mut Server, job: &Job<'_>, name: &str, spans: &Spans) -> Result<Reply, Obstacle> {
    let Job { call, library, variables, folder, .. } = *job;
    match server.load(library, call.name.as_str()) {
        Ok(()) => {}
        Err(Failure::Ended(_)) => {
            let result = Err(Failure::Ended(None));
            return Ok(Reply { result, reads: None, sees_variables: false, answers: Default::default() });
        }
        Err(failure) => return Err(obstacle(failure)),
    }
    let flatten = |range| wire::flatten(&call.tokens, range, server.protocol.tag_width()).ok_or(Obstacle::BadInput);
    let input = flatten(call.argument_count..call.tokens.len())?;
    let arguments = (call.kind == MacroKind::Attribute).then(|| flatten(0..call.argument_count)).transpose()?;
    let expand = Expand { library, variables, folder, name, input: &input, arguments: arguments.as_ref(), spans };
    Ok(server.expand(&expand, job.oracle, launcher.time_limit))
}

/// Whether a server survives the same request for a macro that does not exist. If not, the request is what ends it.
fn is_understood(launcher: &Launcher, job: &Job<'_>, spans: &Spans) -> bool {
    let reply = start(launcher, job).and_then(|mut server| ask(launcher, &mut server, job, "", spans));
    reply.is_ok_and(|reply| reply.result.is_ok())
}

/// A macro exits, aborts or overflows its stack. It is not what panics in the server, or kills it from outside.
fn is_a_macros_doing(status: ExitStatus) -> bool {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        use rustix::process::Signal;
        // A failed allocation aborts too.
        let is_crash = [Signal::ABORT, Signal::SEGV, Signal::ILL].iter().any(|crash| crash.as_raw() == signal);
        return is_crash && crate::process::address_space().is_none();
    }
    status.code().is_some_and(|code| code != 0 && code != PANIC_CODE)
}

fn obstacle(failure: Failure) -> Obstacle {
    Obstacle::Server(match failure {
        Failure::TimedOut => "the proc-macro server does not answer".to_owned(),
        Failure::Ended(Some(status)) => format!("the proc-macro server ended ({status})"),
        Failure::Ended(None) => "the proc-macro server ended".to_owned(),
        Failure::Unable(reason) => reason,
    })
}
