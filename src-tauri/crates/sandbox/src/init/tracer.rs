//! `--trace all`: every system call, with its result, through ptrace.
//!
//! The seccomp listener can't do this. A signal that arrives while a call waits for it fails that call with
//! EINTR, which no program expects of `fork` or `brk`.

use std::{collections::HashMap, io};

use crate::{
    procfs,
    sys::{
        ptrace::{self, SyscallStop},
        seccomp,
    },
    wire::{FromInit, Link, TracedCall},
};

#[derive(Default)]
pub struct Tracer {
    /// Calls before the first exec are init's own.
    started: bool,
    /// The process of each thread.
    processes: HashMap<i32, u32>,
    under_way: HashMap<i32, TracedCall>,
}

impl Tracer {
    /// Notes why a thread stopped, and lets it go on.
    pub fn stopped(&mut self, link: &Link, thread: i32, status: i32) -> io::Result<()> {
        const SYSCALL_STOP: i32 = libc::SIGTRAP | 0x80;
        // A request fails only when the thread was killed meanwhile, which the next wait reports.
        let _ = match (libc::WSTOPSIG(status), status >> 16) {
            (SYSCALL_STOP, _) => {
                self.at_syscall(link, thread)?;
                ptrace::resume(thread, 0)
            }
            (signal, 0) => ptrace::resume(thread, signal),
            (signal, libc::PTRACE_EVENT_STOP) if signal != libc::SIGTRAP => ptrace::leave_stopped(thread),
            (_, event) => {
                self.started |= event == libc::PTRACE_EVENT_EXEC;
                ptrace::resume(thread, 0)
            }
        };
        Ok(())
    }

    /// Reports the call that a thread never returned from, such as `exit_group`.
    pub fn ended(&mut self, link: &Link, thread: i32) -> io::Result<()> {
        self.processes.remove(&thread);
        self.finish(link, thread, None)
    }

    fn at_syscall(&mut self, link: &Link, thread: i32) -> io::Result<()> {
        match ptrace::syscall_stop(thread) {
            Some(SyscallStop::Entry { arch, number, args }) if self.started => {
                let process = || procfs::field(&procfs::read(thread as u32, "status")?, "Tgid");
                let pid = *self
                    .processes
                    .entry(thread)
                    .or_insert_with(|| process().map_or(thread as u32, |id| id as u32));
                let native = seccomp::is_native(arch, number);
                self.under_way.insert(thread, TracedCall { pid, native, number, args, result: None });
                Ok(())
            }
            Some(SyscallStop::Exit { value, is_error }) => {
                self.finish(link, thread, Some(if is_error { Err(-value as i32) } else { Ok(value) }))
            }
            _ => Ok(()),
        }
    }

    fn finish(&mut self, link: &Link, thread: i32, result: Option<Result<i64, i32>>) -> io::Result<()> {
        let Some(call) = self.under_way.remove(&thread) else { return Ok(()) };
        link.send(&FromInit::Traced(TracedCall { result, ..call }), &[])
    }
}
