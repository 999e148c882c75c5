//! Watches the system calls of the proc-macro server, to list the files that a macro or a program of its looks at,
//! and its calls of [`getenv`](super::getenv), to list the variables.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace::{self, Options};
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, prlimit};

use super::getenv::{Breakpoints, Hit};
use super::reads::{Files, Reads, Unlisted, Variables};
use super::tracee;
use crate::inputs::Probe;

/// The system's own: a runtime reads them to count processors or to seed a hash table.
const NO_FILES: [&str; 3] = ["/proc", "/sys", "/dev"];

/// Once it is attached, it is the one that waits for the process.
pub(super) struct Tracer {
    watch: Arc<Mutex<Watch>>,
    thread: JoinHandle<Option<ExitStatus>>,
}

struct Watch {
    server: Pid,
    breakpoints: Option<Breakpoints>,
    /// None between requests.
    log: Option<Log>,
}

#[derive(Default)]
struct Log {
    /// The server looks at it on every call. None while it loads one, when files do not count.
    library: Option<PathBuf>,
    /// Each as it was before the system carried out the call.
    seen: BTreeMap<PathBuf, Seen>,
    reads: Reads,
}

struct Seen {
    access: Access,
    state: Files,
}

/// A later one says more than an earlier one.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Existence,
    Metadata,
    Content,
    /// What the macro then reads there is its own doing.
    Write,
}

impl Tracer {
    /// None where the system forbids it, or the process is traced already. The process must be idle. Variables are seen
    /// from its next reply on.
    pub fn attach(process: u32) -> Option<Tracer> {
        // It is only a wrapper around the server.
        if !crate::process::children(process).is_empty() {
            return None;
        }
        let server = Pid::from_raw(process as i32);
        // If Sage is killed, a breakpoint ends the server, which must not leave a core file in the workspace.
        let no_core = Rlimit { current: Some(0), maximum: Some(0) };
        _ = prlimit(Some(rustix::process::Pid::from_raw(server.as_raw())?), Resource::Core, no_core);
        let watch = Arc::new(Mutex::new(Watch { server, breakpoints: Breakpoints::find(server), log: None }));
        let (shared, (attached, is_attached)) = (watch.clone(), mpsc::channel());
        // Only the thread that attaches may give orders.
        let thread = std::thread::Builder::new().name("macro tracer".to_owned()).spawn(move || {
            seize(process)?;
            attached.send(()).ok()?;
            follow(server, &shared)
        });
        is_attached.recv().ok()?;
        Some(Tracer { watch, thread: thread.ok()? })
    }

    pub fn start(&self, library: &Path) {
        self.watch.lock().log = Some(Log { library: Some(library.to_owned()), ..Log::default() });
    }

    /// What has been read since the start.
    pub fn stop(&self) -> Reads {
        let Some(Log { seen, mut reads, .. }) = self.watch.lock().log.take() else { return Reads::default() };
        for (path, Seen { access, state }) in seen {
            match access {
                // The output may name it.
                Access::Write => reads.files.add(Probe::Entry(path)),
                _ => reads.extend(&Reads { files: state, ..Reads::default() }),
            }
        }
        reads
    }

    pub fn start_loading(&self) {
        self.watch.lock().log = Some(Log::default());
    }

    /// What the library's constructors have read.
    pub fn stop_loading(&self) -> Variables {
        self.stop().variables
    }

    /// Whether the variables that it has listed are all that were read by name.
    pub fn sees_variables(&self) -> bool {
        self.watch.lock().breakpoints.as_ref().is_some_and(Breakpoints::are_reliable)
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    pub fn wait(self) -> Option<ExitStatus> {
        self.thread.join().ok().flatten()
    }
}

fn seize(process: u32) -> Option<()> {
    let descendants = Options::PTRACE_O_TRACECLONE | Options::PTRACE_O_TRACEFORK | Options::PTRACE_O_TRACEVFORK;
    for task in fs::read_dir(format!("/proc/{process}/task")).ok()? {
        let task = Pid::from_raw(task.ok()?.file_name().to_str()?.parse().ok()?);
        ptrace::seize(task, descendants | Options::PTRACE_O_TRACESYSGOOD).ok()?;
        // Some sandboxes allow tracing, and lack these two.
        fs::read(format!("/proc/{task}/syscall")).and(File::open(format!("/proc/{task}/mem"))).ok()?;
        ptrace::interrupt(task).ok()?;
    }
    Some(())
}

/// Until the server ends. A program that it has left running is then let go.
fn follow(server: Pid, watch: &Mutex<Watch>) -> Option<ExitStatus> {
    loop {
        // Without `__WNOTHREAD` this would take the statuses of other threads' children, such as cargo.
        let (task, signal) = match waitpid(None, Some(WaitPidFlag::__WALL | WaitPidFlag::__WNOTHREAD)) {
            Ok(WaitStatus::Exited(task, code)) if task == server => return Some(ExitStatus::from_raw(code << 8)),
            Ok(WaitStatus::Signaled(task, signal, _)) if task == server => {
                return Some(ExitStatus::from_raw(signal as i32));
            }
            Ok(WaitStatus::PtraceSyscall(task)) => {
                if let Some(log) = watch.lock().log.as_mut().filter(|log| log.library.is_some()) {
                    log.system_call(task, server);
                }
                (task, None)
            }
            Ok(WaitStatus::PtraceEvent(task, _, event)) => {
                watch.lock().event(task, event);
                (task, None)
            }
            Ok(WaitStatus::Stopped(task, Signal::SIGTRAP)) if watch.lock().breakpoint(task) => (task, None),
            Ok(WaitStatus::Stopped(task, signal)) => (task, Some(signal)),
            Ok(_) | Err(Errno::EINTR | Errno::EINVAL) => continue,
            Err(_) => return None,
        };
        // It fails if the task has been killed meanwhile.
        _ = ptrace::syscall(task, signal);
    }
}

impl Watch {
    fn event(&mut self, task: Pid, event: libc::c_int) {
        match event {
            // Each task stops so before it runs under the tracer.
            libc::PTRACE_EVENT_STOP if Path::new(&format!("/proc/{}/task/{task}", self.server)).exists() => {
                self.breakpoints.iter_mut().for_each(|breakpoints| breakpoints.set(task));
            }
            // Another process has all variables and no breakpoint, which would kill it once it outlives the tracer.
            libc::PTRACE_EVENT_STOP | libc::PTRACE_EVENT_FORK | libc::PTRACE_EVENT_VFORK => {
                self.log.iter_mut().for_each(|log| log.reads.variables.all = true);
            }
            _ => {}
        }
    }

    /// Whether one of the tracer's breakpoints is what has stopped the thread.
    fn breakpoint(&mut self, thread: Pid) -> bool {
        let Some(hit) = self.breakpoints.as_mut().and_then(|breakpoints| breakpoints.hit(thread)) else { return false };
        match (hit, &mut self.log) {
            (Hit::Variable(Some(name)), Some(log)) => _ = log.reads.variables.names.insert(name),
            (Hit::Variable(None), Some(log)) => log.reads.variables.all = true,
            (Hit::Server, _) | (_, None) => {}
        }
        true
    }
}

impl Log {
    /// Called on entry and on exit, which is not told apart: the second time finds nothing new.
    fn system_call(&mut self, task: Pid, server: Pid) -> Option<()> {
        let (number, [first, second, third]) = tracee::system_call(task)?;
        let (folder, path, access) = match number {
            libc::SYS_openat => (first as i32, second, Access::of_flags(third)),
            libc::SYS_openat2 | libc::SYS_execveat => (first as i32, second, Access::Content),
            libc::SYS_statx | libc::SYS_newfstatat | libc::SYS_faccessat | libc::SYS_faccessat2 => {
                (first as i32, second, Access::Metadata)
            }
            libc::SYS_readlinkat => (first as i32, second, Access::Existence),
            libc::SYS_execve => (libc::AT_FDCWD, first, Access::Metadata),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => (libc::AT_FDCWD, first, Access::of_flags(second)),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_stat | libc::SYS_lstat | libc::SYS_access => (libc::AT_FDCWD, first, Access::Metadata),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_readlink => (libc::AT_FDCWD, first, Access::Existence),
            // The server's first thread asks before each call, to go back afterwards. Macros run in other threads.
            libc::SYS_getcwd if task != server => {
                self.reads.folder = true;
                return None;
            }
            libc::SYS_connect => {
                self.reads.unlisted = Unlisted::Network;
                return None;
            }
            _ => return None,
        };
        self.reads.variables.all |= matches!(number, libc::SYS_execve | libc::SYS_execveat);
        self.add(path_at(task, folder, path)?, access);
        Some(())
    }

    fn add(&mut self, path: PathBuf, access: Access) {
        self.reads.variables.all |= path.starts_with("/proc") && path.ends_with("environ");
        let is_file = path.starts_with("/dev/shm") || !NO_FILES.iter().any(|folder| path.starts_with(folder));
        let is_known = self.seen.get(&path).is_some_and(|seen| seen.access >= access);
        if !is_file || is_known || self.library.as_ref() == Some(&path) {
            return;
        }
        // Such a path cannot be stored.
        if path.to_str().is_none() {
            self.reads.unlisted = Unlisted::Files;
            return;
        }
        let mut state = Files::default();
        state.add(Probe::Entry(path.clone()));
        match access {
            Access::Content => state.add(Probe::File(path.clone())),
            // A folder's time stamps change with any file in it.
            Access::Metadata if path.is_file() => state.add(Probe::Stamp(path.clone())),
            _ => {}
        }
        self.seen.insert(path, Seen { access, state });
    }
}

impl Access {
    fn of_flags(flags: u64) -> Access {
        let flags = flags as libc::c_int;
        let discards_content = flags & (libc::O_TRUNC | libc::O_EXCL) != 0;
        if flags & libc::O_ACCMODE == libc::O_WRONLY || discards_content { Access::Write } else { Access::Content }
    }
}

/// The absolute form of the path at an address of the task. None if it is empty, which means the open file itself.
fn path_at(task: Pid, folder: i32, address: u64) -> Option<PathBuf> {
    let bytes = tracee::string_at(task, address).filter(|bytes| !bytes.is_empty())?;
    let path = Path::new(OsStr::from_bytes(&bytes));
    if path.is_absolute() {
        return Some(path.to_owned());
    }
    let link = if folder == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{folder}") };
    Some(fs::read_link(format!("/proc/{task}/{link}")).ok()?.join(path))
}
