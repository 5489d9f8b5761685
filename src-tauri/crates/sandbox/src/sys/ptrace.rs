//! The few ptrace requests that `--trace all` needs.

use std::{io, ptr::null_mut};

use super::check;

pub enum SyscallStop {
    Entry { arch: u32, number: u64, args: [u64; 6] },
    Exit { value: i64, is_error: bool },
}

/// A request whose data is a number, not a pointer.
fn request(code: libc::c_uint, thread: i32, data: i32) -> io::Result<()> {
    // SAFETY: every caller's request ignores the address and takes its data by value.
    check(unsafe { libc::ptrace(code as _, thread, null_mut::<libc::c_void>(), data as libc::c_long) })
        .map(drop)
}

/// Follows a process, and every process and thread that it starts, from its next exec on.
pub fn seize(process: i32) -> io::Result<()> {
    let forks = libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK | libc::PTRACE_O_TRACECLONE;
    request(libc::PTRACE_SEIZE as _, process, forks | libc::PTRACE_O_TRACEEXEC | libc::PTRACE_O_TRACESYSGOOD)
}

/// Lets a thread run to its next system call, delivering `signal` unless it is 0.
pub fn resume(thread: i32, signal: i32) -> io::Result<()> {
    request(libc::PTRACE_SYSCALL as _, thread, signal)
}

/// Leaves a thread stopped, as it would be if it were not traced, until SIGCONT.
pub fn leave_stopped(thread: i32) -> io::Result<()> {
    request(libc::PTRACE_LISTEN as _, thread, 0)
}

/// The call that a thread is stopped at (Linux 5.3).
pub fn syscall_stop(thread: i32) -> Option<SyscallStop> {
    // SAFETY: all zeroes is a valid `ptrace_syscall_info`.
    let mut info: libc::ptrace_syscall_info = unsafe { std::mem::zeroed() };
    // SAFETY: the kernel writes at most the size that it is given.
    check(unsafe { libc::ptrace(libc::PTRACE_GET_SYSCALL_INFO, thread, size_of_val(&info), &mut info) })
        .ok()?;
    // SAFETY: both members are plain numbers, and `op` says which one was filled in.
    let (entry, exit) = unsafe { (info.u.entry, info.u.exit) };
    match info.op {
        libc::PTRACE_SYSCALL_INFO_ENTRY => {
            Some(SyscallStop::Entry { arch: info.arch, number: entry.nr, args: entry.args })
        }
        libc::PTRACE_SYSCALL_INFO_EXIT => {
            Some(SyscallStop::Exit { value: exit.sval, is_error: exit.is_error != 0 })
        }
        _ => None,
    }
}
