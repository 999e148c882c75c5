//! Sees which variables the traced server's macros read, by a breakpoint on the C library's `getenv`.
//!
//! Rust's std, `secure_getenv` and the C library's own readers all call that function. The breakpoint lies in each
//! thread's debug registers, so no code is changed, and no thread can pass while another is stopped there.

use std::fs;
use std::ops::Range;
use std::path::Path;

use nix::unistd::Pid;
use object::{Object, ObjectSymbol};

use super::tracee::{self, Entered};

pub(super) struct Breakpoints {
    getenv: u64,
    /// The server calls it for every reply. Only a stop there proves that breakpoints work: an emulator may accept them
    /// and never stop.
    write: u64,
    is_proven: bool,
    /// Whether a thread has had to run without them.
    has_failed: bool,
    /// What was mapped before any macro's library, apart from the C library.
    server_code: Vec<Range<u64>>,
}

/// Why a thread has stopped at a breakpoint.
pub(super) enum Hit {
    /// None if the name cannot be read, or is not UTF-8.
    Variable(Option<String>),
    /// The server's own work, which no macro sees.
    Server,
}

impl Breakpoints {
    /// None if the process has no shared C library. It must not have loaded a macro yet.
    pub fn find(process: Pid) -> Option<Breakpoints> {
        let maps = fs::read(format!("/proc/{process}/maps")).ok()?;
        let maps = String::from_utf8_lossy(&maps);
        let (of_libc, others): (Vec<_>, Vec<_>) = maps.lines().filter_map(mapping).partition(|(_, file)| is_libc(file));
        let (first, file) = of_libc.first()?;
        let bytes = fs::read(file).ok()?;
        let libc = object::File::parse(&*bytes).ok()?;
        let address = |name| {
            let symbol = libc.dynamic_symbols().find(|symbol| symbol.is_definition() && symbol.name() == Ok(name))?;
            first.start.checked_add(symbol.address())
        };
        Some(Breakpoints {
            getenv: address("getenv")?,
            write: address("write")?,
            is_proven: false,
            has_failed: false,
            server_code: others.into_iter().map(|(range, _)| range).collect(),
        })
    }

    /// Whether every call of `getenv` is seen.
    pub fn are_reliable(&self) -> bool {
        self.is_proven && !self.has_failed
    }

    /// For a stopped thread, before its first instruction: a new one does not inherit them.
    pub fn set(&mut self, thread: Pid) {
        let addresses: &[u64] = if self.is_proven { &[self.getenv] } else { &[self.getenv, self.write] };
        self.has_failed |= tracee::set_breakpoints(thread, addresses).is_none();
    }

    /// For a thread that has received `SIGTRAP`. None if that has another cause.
    pub fn hit(&mut self, thread: Pid) -> Option<Hit> {
        let Entered { function, first_argument, return_address } = tracee::entered(thread)?;
        if function == self.write {
            self.is_proven = true;
            self.set(thread);
            return Some(Hit::Server);
        }
        if function != self.getenv {
            return None;
        }
        if return_address.is_some_and(|address| self.server_code.iter().any(|code| code.contains(&address))) {
            return Some(Hit::Server);
        }
        Some(Hit::Variable(tracee::string_at(thread, first_argument).and_then(|name| String::from_utf8(name).ok())))
    }
}

/// The addresses and the file in a line of `/proc/PID/maps`. None if no file is mapped there.
fn mapping(line: &str) -> Option<(Range<u64>, &Path)> {
    let (start, end) = line.split_once(' ')?.0.split_once('-')?;
    let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
    Some((range, Path::new(&line[line.find('/')?..])))
}

/// By the names of glibc and of musl.
fn is_libc(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    ["libc.so", "libc-2.", "ld-musl-"].iter().any(|prefix| name.starts_with(prefix))
}
