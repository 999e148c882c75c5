//! Indexing ahead of the questions. It runs in a process of its own, so that the memory it takes is given back.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use sage_analysis::Options;

use crate::cli::cargo_flags;

#[derive(Default)]
pub struct Warming {
    pending: Vec<Command>,
    running: Option<Child>,
}

impl Warming {
    pub fn plan(&mut self, folder: &Path, options: &Options) {
        let Ok(program) = std::env::current_exe() else { return };
        let mut command = Command::new(program);
        command.args(["cache", "warm"]).args(cargo_flags(options)).args(options.no_build.then_some("--no-build"));
        command.args(options.cfg.iter().map(|cfg| format!("--cfg={cfg}"))).envs(&options.env).current_dir(folder);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        self.pending.push(command);
    }

    /// Starts the next workspace once the last is done, and says whether all are. A failure costs only the head start.
    pub fn advance(&mut self) -> bool {
        if self.running.as_mut().is_none_or(|child| !matches!(child.try_wait(), Ok(None))) {
            self.running = self.pending.pop().and_then(|mut command| command.spawn().ok());
        }
        self.running.is_none() && self.pending.is_empty()
    }
}
