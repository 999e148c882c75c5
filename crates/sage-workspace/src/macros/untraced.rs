//! In place of the tracer, on systems where one process cannot watch another's system calls.

use std::path::Path;
use std::process::ExitStatus;

use super::reads::{Reads, Variables};

pub(super) enum Tracer {}

impl Tracer {
    pub fn attach(_: u32) -> Option<Tracer> {
        None
    }

    pub fn start(&self, _: &Path) {}

    pub fn stop(&self) -> Reads {
        match *self {}
    }

    pub fn start_loading(&self) {}

    pub fn stop_loading(&self) -> Variables {
        match *self {}
    }

    pub fn sees_variables(&self) -> bool {
        match *self {}
    }

    pub fn has_ended(&self) -> bool {
        match *self {}
    }

    pub fn wait(self) -> Option<ExitStatus> {
        match self {}
    }
}
