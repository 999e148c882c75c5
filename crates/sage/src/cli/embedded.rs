//! Commands run inside a server: in workspaces that stay open, with all that they print written down instead.

use std::cell::RefCell;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Parser;
use sage_analysis::{Options, with_large_stack};
use serde_json::Value;

use super::arguments::Arguments;
use super::output::Output;
use super::runner::{Exit, Runner};
use super::sessions::{Preference, Sessions};

thread_local! {
    /// There while this thread runs a command for a server.
    static TRANSCRIPT: RefCell<Option<Transcript>> = const { RefCell::new(None) };
}

#[derive(Default)]
pub struct Transcript {
    /// Standard output, with no list cut.
    pub text: String,
    /// What would have gone to standard error.
    pub messages: Vec<String>,
    /// The objects that `--json` would have printed.
    pub records: Vec<Value>,
    /// Those of a check, apart from its errors.
    pub warnings: Vec<Value>,
    /// Of the workspaces that were asked.
    pub roots: Vec<PathBuf>,
    /// Whether it could not run, or answered nothing at all.
    pub has_failed: bool,
}

pub struct Embedded(Sessions);

impl Embedded {
    pub fn new(options: Options) -> Embedded {
        Embedded(Sessions::new(options, false))
    }

    /// Flags that choose the workspace are not read. With `stays_home`, a file's name cannot lead to another one.
    pub fn run(&mut self, command_line: &[String], stays_home: bool) -> Result<Transcript, String> {
        let words = ["sage", "--color=never", "--limit=0"].into_iter().chain(command_line.iter().map(String::as_str));
        let Arguments { command, output, .. } = Arguments::try_parse_from(words).map_err(|error| error.to_string())?;
        // After a panic, these fresh ones stay.
        let fresh = Sessions::new(self.0.options.clone(), false);
        let mut sessions = std::mem::replace(&mut self.0, fresh);
        sessions.preference = if stays_home { Preference::HomeOnly } else { Preference::Home };
        let finished = with_large_stack(|| {
            TRANSCRIPT.set(Some(Transcript::default()));
            sessions.refresh();
            let mut runner = Runner::within(Output::new(&output, Box::new(Recorder)), sessions);
            if let Err(error) = super::execute(command, &mut runner).and_then(|()| runner.out.flush()) {
                runner.fail(&error);
            }
            runner.print_notes();
            (TRANSCRIPT.take().unwrap_or_default(), runner.exit(), runner.sessions)
        });
        let (mut transcript, exit, sessions) = finished.map_err(|panic| panic.to_string())?;
        transcript.has_failed = exit == Exit::CouldNotRun || (exit == Exit::Unresolved && transcript.text.is_empty());
        if transcript.roots.is_empty() {
            transcript.roots.push(sessions.options.folder.clone());
        }
        self.0 = sessions;
        Ok(transcript)
    }
}

/// Does nothing, and says so, unless a transcript is being kept.
pub(super) fn transcribe(write: impl FnOnce(&mut Transcript)) -> bool {
    TRANSCRIPT.with_borrow_mut(|transcript| transcript.as_mut().map(write).is_some())
}

struct Recorder;

impl Write for Recorder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        transcribe(|transcript| transcript.text += &String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether this thread is running a command for a server.
pub fn is_embedded() -> bool {
    TRANSCRIPT.with_borrow(Option::is_some)
}
