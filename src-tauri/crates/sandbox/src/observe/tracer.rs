//! Traces processes with ptrace, for the four things that the seccomp listener can't do: restart a watched call that
//! a signal interrupted, make a process reopen a folder that was copied up, end a wait early for a moved clock, and
//! record every call for `--trace all`.
//!
//! Only the last two follow every process. Otherwise a process is traced from when it needs to be until its next
//! exec. The tracer is outside the sandbox's PID namespace, so `TracerPid` stays 0 inside. Tracing enforces nothing.

use std::{
    collections::{HashMap, HashSet},
    io,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use parking_lot::{Mutex, MutexGuard};
use syscalls::Sysno;

use super::{
    EventSink,
    caller::Caller,
    clock::{ClockCall, TimedCall},
    files::DeferredRead,
    interrupted,
    reopen::PendingReopens,
    syscall_event::{known_call, traced_sighting},
};
use crate::{
    procfs,
    sys::{
        process::{has_thread, stop_thread},
        ptrace::{self, SyscallStop},
        seccomp,
    },
};

/// What a sandbox's tracing threads share.
#[derive(Clone, Default)]
pub struct Tracer(Arc<Mutex<TracerState>>);

#[derive(Default)]
struct TracerState {
    /// The folders that each thread has yet to reopen.
    reopens: HashMap<u32, PendingReopens>,
    /// Traced threads that the program itself has stopped, as a shell does a job.
    suspended: HashSet<u32>,
    /// The thread of Belljar's that traces every process for a moved clock.
    clock_tracer: Option<u64>,
    /// The wait that each thread has been signalled to leave.
    timeouts: HashMap<u32, TimedCall>,
}

pub struct TracedCall {
    pub pid: u32,
    pub native: bool,
    pub number: u64,
    pub args: [u64; 6],
    /// The value or the errno. None for a call that never returned.
    pub result: Option<Result<i64, i32>>,
}

impl Tracer {
    fn state(&self) -> MutexGuard<'_, TracerState> {
        self.0.lock()
    }

    /// Records every call of a process and its descendants, from its next exec until all have ended.
    pub(super) fn record_all(&self, process: u32, sink: EventSink) -> io::Result<JoinHandle<()>> {
        self.start(process, Some(SyscallRecorder::new(sink)))
    }

    /// Traces the process that a thread belongs to, unless it is traced already. False if it can't be.
    pub(super) fn follow(&self, thread: u32) -> bool {
        let Some(status) = procfs::read(thread, "status") else { return false };
        procfs::field(&status, "TracerPid") != Some(0)
            || procfs::field(&status, "Tgid").is_some_and(|process| self.start(process as u32, None).is_ok())
    }

    /// Traces a process and its descendants until all have ended, so that their waits can be timed out. False if it
    /// can't.
    pub(super) fn follow_all(&self, process: u32) -> bool {
        self.follow(process);
        let tracer = procfs::read(process, "status").and_then(|status| procfs::field(&status, "TracerPid"));
        let mut state = self.state();
        state.clock_tracer = tracer.filter(|tracer| has_thread(std::process::id(), *tracer as u32));
        state.clock_tracer.is_some()
    }

    /// Makes a thread's wait time out, if the thread is still in it. False for a thread that is not traced for the clock,
    /// which the signal would really stop, and whose id may since have gone to a process outside.
    pub(super) fn time_out(&self, thread: u32, call: TimedCall) -> bool {
        let mut state = self.state();
        let status = procfs::read(thread, "status").unwrap_or_default();
        let is_traced = procfs::field(&status, "TracerPid") == state.clock_tracer;
        let Some(process) = procfs::field(&status, "Tgid").filter(|_| is_traced) else { return false };
        state.timeouts.insert(thread, call);
        stop_thread(process as u32, thread);
        true
    }

    /// Keeps a late signal from [`Self::time_out`] from ending the thread's next wait, which can look the same.
    pub(super) fn cancel_timeout(&self, thread: u32) {
        self.state().timeouts.remove(&thread);
    }

    /// Has a thread make the calls in `reopens` before its next call.
    pub(super) fn schedule_reopens(&self, process: u32, thread: u32, reopens: PendingReopens) {
        // The lock keeps the thread from being detached meanwhile, after which the signal would really stop it.
        let mut state = self.state();
        if self.follow(thread) {
            state.reopens.entry(thread).or_default().add(reopens);
            stop_thread(process, thread);
        }
    }

    /// The ids inside of the traced processes that the program has stopped. In `/proc` they look like any that
    /// is waiting for its tracer.
    pub fn suspended(&self) -> Vec<u32> {
        let pids: HashSet<u32> = self.state().suspended.iter().filter_map(|id| pid_inside(*id)).collect();
        pids.into_iter().collect()
    }

    /// Traces a process on a new thread. A tracee belongs to the thread that seized it, which can wait for nothing
    /// else.
    fn start(&self, process: u32, mut recorder: Option<SyscallRecorder>) -> io::Result<JoinHandle<()>> {
        let (tracer, (report, seized)) = (self.clone(), mpsc::channel());
        let body = move || {
            let _ = report.send(seize_threads(process));
            while let Some((thread, status)) = ptrace::wait() {
                tracer.on_wait_status(thread, status, recorder.as_mut());
            }
        };
        let tracing = thread::Builder::new().name("tracer".to_owned()).stack_size(256 << 10).spawn(body)?;
        seized.recv().map_err(io::Error::other)?.map(|()| tracing)
    }

    fn on_wait_status(&self, thread: u32, status: i32, mut recorder: Option<&mut SyscallRecorder>) {
        const SYSCALL_STOP: i32 = libc::SIGTRAP | 0x80;
        let was_suspended = self.state().suspended.remove(&thread);
        if !libc::WIFSTOPPED(status) {
            self.state().reopens.remove(&thread);
            self.cancel_timeout(thread);
            return recorder.into_iter().for_each(|recorder| recorder.ended(thread));
        }
        // A request fails only when the thread was killed meanwhile, which the next wait reports.
        let mut to_deliver = 0;
        match (libc::WSTOPSIG(status), status >> 16) {
            (SYSCALL_STOP, _) => self.at_call(thread, recorder.as_deref_mut()),
            // This SIGSTOP is from `schedule_reopens` or `time_out`.
            (libc::SIGSTOP, 0) if ptrace::sender(thread) == (0, true) => {
                let timeout = self.state().timeouts.remove(&thread);
                timeout.and_then(|call| call.time_out(thread));
            }
            (signal, 0) => {
                interrupted::restart_watched_call(thread);
                to_deliver = signal;
                // A SIGSTOP from init is a pause, and not the program's doing.
                self.state()
                    .suspended
                    .extend((signal == libc::SIGSTOP && ptrace::sender(thread).0 != 1).then_some(thread));
            }
            (signal, libc::PTRACE_EVENT_STOP) if signal != libc::SIGTRAP => {
                self.state().suspended.extend((was_suspended || signal != libc::SIGSTOP).then_some(thread));
                return drop(ptrace::leave_stopped(thread));
            }
            (_, libc::PTRACE_EVENT_EXEC) => {
                let state = self.state();
                match recorder.as_deref_mut() {
                    Some(recorder) => recorder.has_started = true,
                    // The new program has no signal handlers yet.
                    None if !state.reopens.contains_key(&thread) && state.clock_tracer.is_none() => {
                        return drop(ptrace::detach(thread));
                    }
                    None => {}
                }
            }
            _ => {}
        }
        let to_next_call = recorder.is_some() || self.state().reopens.contains_key(&thread);
        let _ = ptrace::resume(thread, to_deliver, to_next_call);
    }

    fn at_call(&self, thread: u32, recorder: Option<&mut SyscallRecorder>) {
        let Some(stop) = ptrace::syscall_stop(thread) else { return };
        let mut state = self.state();
        let is_injected =
            state.reopens.get_mut(&thread).is_some_and(|reopens| reopens.on_stop(thread, &stop));
        if state.reopens.get(&thread).is_some_and(PendingReopens::is_done) {
            state.reopens.remove(&thread);
        }
        // With the real clock, the vDSO would have answered these without a call.
        let reads_moved_clock = state.clock_tracer.is_some()
            && matches!(stop, SyscallStop::Entry { arch, number, .. }
                if known_call(seccomp::is_native(arch, number), number).and_then(ClockCall::of).is_some_and(ClockCall::is_reading));
        drop(state);
        recorder
            .into_iter()
            .filter(|_| !is_injected && !reads_moved_clock)
            .for_each(|recorder| recorder.note(thread, &stop));
    }
}

/// Seizes every thread of a process. The kernel follows those that a seized one starts, and the list is read again
/// until it holds no others.
fn seize_threads(process: u32) -> io::Result<()> {
    let mut outcome = Err(io::ErrorKind::NotFound.into());
    loop {
        let threads = procfs::numbered(&format!("/proc/{process}/task"));
        match threads.into_iter().map(ptrace::seize).reduce(Result::or) {
            Some(Ok(())) => outcome = Ok(()),
            failure => return outcome.or_else(|error| failure.unwrap_or(Err(error))),
        }
    }
}

fn pid_inside(thread: u32) -> Option<u32> {
    procfs::field(&procfs::read(thread, "status")?, "NStgid").map(|pid| pid as u32)
}

/// Pairs each call's entry with its result, for `--trace all`.
struct SyscallRecorder {
    sink: EventSink,
    /// Whether the command's exec has happened. Calls before it are init's own.
    has_started: bool,
    /// For each thread, the id inside of its process.
    pids: HashMap<u32, u32>,
    in_progress: HashMap<u32, TracedCall>,
}

impl SyscallRecorder {
    fn new(sink: EventSink) -> Self {
        Self { sink, has_started: false, pids: HashMap::new(), in_progress: HashMap::new() }
    }

    fn note(&mut self, thread: u32, stop: &SyscallStop) {
        match *stop {
            SyscallStop::Entry { arch, number, args } if self.has_started => {
                let pid = *self.pids.entry(thread).or_insert_with(|| pid_inside(thread).unwrap_or(0));
                let native = seccomp::is_native(arch, number);
                let caller = Caller { thread, args, ..Caller::default() };
                let read = known_call(native, number).and_then(|call| DeferredRead::of(&caller, call));
                if read.is_some_and(|read| read.is_hook_message()) {
                    return;
                }
                self.in_progress.insert(thread, TracedCall { pid, native, number, args, result: None });
                // These have no result to wait for, and belong before the process's end.
                if matches!(known_call(native, number), Some(Sysno::exit | Sysno::exit_group)) {
                    self.finish(thread, None);
                }
            }
            SyscallStop::Entry { .. } => {}
            SyscallStop::Exit { value, is_error } => {
                self.finish(thread, Some(if is_error { Err(-value as i32) } else { Ok(value) }))
            }
        }
    }

    fn ended(&mut self, thread: u32) {
        self.pids.remove(&thread);
        self.finish(thread, None);
    }

    fn finish(&mut self, thread: u32, result: Option<Result<i64, i32>>) {
        let call = self.in_progress.remove(&thread).map(|call| TracedCall { result, ..call });
        if let Some(sighting) = call.as_ref().and_then(traced_sighting) {
            self.sink.send(sighting);
        }
    }
}
