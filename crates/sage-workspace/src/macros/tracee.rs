//! The registers and memory of a traced thread that is stopped. Breakpoints are set on x86-64 only.

use std::fs::File;
use std::os::unix::fs::FileExt;

use nix::libc;
#[cfg(target_arch = "x86_64")]
use nix::sys::ptrace;
use nix::unistd::Pid;

/// A function of which no instruction has run yet.
pub(super) struct Entered {
    pub function: u64,
    pub first_argument: u64,
    pub return_address: Option<u64>,
}

/// The bytes of a C string. None if it is longer than a path can be.
pub(super) fn string_at(thread: Pid, address: u64) -> Option<Vec<u8>> {
    let mut bytes = [0; libc::PATH_MAX as usize];
    let length = File::open(format!("/proc/{thread}/mem")).ok()?.read_at(&mut bytes, address).ok()?;
    Some(bytes[..memchr::memchr(0, &bytes[..length])?].to_vec())
}

/// The number and the first arguments of the system call at which the thread has stopped.
#[cfg(target_arch = "x86_64")]
pub(super) fn system_call(thread: Pid) -> Option<(libc::c_long, [u64; 3])> {
    let registers = ptrace::getregs(thread).ok()?;
    Some((registers.orig_rax as libc::c_long, [registers.rdi, registers.rsi, registers.rdx]))
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn system_call(thread: Pid) -> Option<(libc::c_long, [u64; 3])> {
    let line = std::fs::read_to_string(format!("/proc/{thread}/syscall")).ok()?;
    let mut words = line.split_whitespace();
    let number = words.next()?.parse().ok()?;
    let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    Some((number, [argument()?, argument()?, argument()?]))
}

/// In place of any that the thread had; at most four. The kernel lets a thread that is resumed pass the one that it is at.
#[cfg(target_arch = "x86_64")]
pub(super) fn set_breakpoints(thread: Pid, addresses: &[u64]) -> Option<()> {
    /// It has two bits for each breakpoint, of which the lower turns it on. The rest being zero means "on execution".
    const CONTROL_REGISTER: usize = 7;
    let write = |register: usize, value: u64| {
        let offset = std::mem::offset_of!(libc::user, u_debugreg) + register * size_of::<u64>();
        ptrace::write_user(thread, std::ptr::without_provenance_mut(offset), value as libc::c_long).ok()
    };
    let mut control = 0;
    for (register, &address) in addresses.iter().enumerate() {
        write(register, address)?;
        control |= 1 << (2 * register);
    }
    write(CONTROL_REGISTER, control)
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn set_breakpoints(_: Pid, _: &[u64]) -> Option<()> {
    None
}

/// For a thread that has stopped at a function's first instruction.
#[cfg(target_arch = "x86_64")]
pub(super) fn entered(thread: Pid) -> Option<Entered> {
    let registers = ptrace::getregs(thread).ok()?;
    let top_of_stack = ptrace::read(thread, std::ptr::without_provenance_mut(registers.rsp as usize));
    let return_address = top_of_stack.ok().map(|word| word as u64);
    Some(Entered { function: registers.rip, first_argument: registers.rdi, return_address })
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn entered(_: Pid) -> Option<Entered> {
    None
}
