//! Watches a sandbox from outside: answers its seccomp listener, and turns each call into a sighting.
//!
//! One thread answers every call, and sightings are in the order that the calls were let through.

mod caller;
mod decoys;
mod dropped;
mod files;
mod lookup;
mod network;
mod outbox;
mod processes;

use std::{
    collections::HashMap,
    io,
    os::fd::{AsFd, OwnedFd},
    path::PathBuf,
    sync::Arc,
};

use belljar_model::{Attempt, Detail, Exit, Limit, Problem, Sighting, Syscall, text};
pub use network::Origins;
pub use outbox::Entrance;
pub use processes::kernel_keeps_exit_status;
use rustix::event::{PollFd, PollFlags};
use syscalls::{Errno, Sysno};

use self::{
    caller::Caller, decoys::Tripwire, dropped::Dropped, lookup::Lookup, network::Sockets, outbox::Outbox,
    processes::Processes,
};
use crate::{
    Plan, Route, Sightings, Workspace,
    policy::{POLICY, Ruling},
    pretend,
    scope::Scope,
    sys::seccomp::{Listener, Notification},
    wire::{FromInit, Link, ToInit, TracedCall},
};

/// How a sandbox ended.
#[derive(Debug, Default)]
pub struct Ending {
    /// The command's own end. None if the sandbox was killed first.
    pub exit: Option<Exit>,
    /// Why the command never ran, or why it could not be watched to the end.
    pub failure: Option<Problem>,
    /// Processes and threads that were still running when the command ended.
    pub tasks_left: u64,
    /// Whether a process died of writing a file larger than the disk limit.
    pub file_too_large: bool,
    /// The limit at which the run's cgroup refused something.
    pub reached: Option<Limit>,
    pub cpu_ms: u64,
    pub largest_process_bytes: u64,
    /// Init has waited for every other process.
    pub(crate) all_gone: bool,
}

/// What init handed out.
pub struct Inside {
    pub link: Arc<Link>,
    pub listener: Listener,
    pub root: OwnedFd,
    /// Init's id outside the sandbox.
    pub init_pid: u32,
    /// The command's id inside it.
    pub command: u32,
    /// Set when outward traffic goes to the gateway.
    pub route: Option<Route>,
    pub can_read_memory: bool,
    pub scope: Option<Scope>,
}

pub struct Observer {
    link: Arc<Link>,
    listener: Listener,
    workspace: Arc<Workspace>,
    lookup: Arc<Lookup>,
    processes: Processes,
    sockets: Sockets,
    outbox: Outbox,
    pub entrance: Entrance,
    dropped: Dropped,
    /// Renames that wait for init to lift a folder, by notification.
    lifting: HashMap<u64, Sighting>,
    /// Why decoys are not watched.
    fault: Option<Problem>,
    can_read_memory: bool,
    refuses: bool,
    is_last: bool,
    scope: Option<Scope>,
    ending: Ending,
}

impl Observer {
    pub fn new(plan: &Plan, inside: Inside, origins: Origins, sightings: Sightings) -> io::Result<Self> {
        if !pretend::old_kernel() {
            // Only a speed-up, which older kernels lack.
            let _ = inside.listener.wake_synchronously();
        }
        let lookup = Arc::new(Lookup::new(inside.root, plan.view.clone(), plan.workspace.decoys.clone()));
        let tripwire = Tripwire::new(plan.workspace.decoys.clone(), plan.view.home.clone());
        let fault = tripwire.fault();
        let outbox = Outbox::new(lookup.clone(), tripwire, sightings.clone())?;
        Ok(Self {
            fault,
            link: inside.link,
            listener: inside.listener,
            workspace: plan.workspace.clone(),
            entrance: outbox.entrance(sightings),
            outbox,
            lookup,
            dropped: Dropped::new(plan.workspace.clone()),
            processes: Processes::new(inside.init_pid, inside.command)?,
            sockets: Sockets::new(origins, inside.route),
            lifting: HashMap::new(),
            can_read_memory: inside.can_read_memory,
            refuses: !pretend::no_refusals(),
            is_last: plan.is_last,
            scope: inside.scope,
            ending: Ending::default(),
        })
    }

    /// Returns when init has finished or died.
    pub fn run(mut self) -> Ending {
        self.fault.take().into_iter().for_each(|fault| self.send(Detail::Notice(fault).into()));
        if let Err(error) = self.watch() {
            self.ending.failure = Some(Problem::sandbox("keep watching the program", text::cause(&error)));
        }
        self.ending.reached = self.scope.as_ref().and_then(Scope::reached);
        if !self.ending.all_gone {
            self.hang_up();
        }
        self.outbox.send_unseen_reads();
        self.processes.end_all();
        self.send_process_news();
        if let Some(watcher) = self.outbox.close().and_then(Tripwire::into_watcher) {
            let _ = self.link.order(&ToInit::Hold, &[watcher.as_fd()]);
        }
        if !self.is_last {
            self.hang_up();
        }
        self.ending
    }

    /// Init ends the sandbox when it sees this: nothing goes on unwatched.
    fn hang_up(&self) {
        let _ = rustix::net::shutdown(&*self.link, rustix::net::Shutdown::Both);
    }

    fn watch(&mut self) -> io::Result<()> {
        let entrance = self.entrance.clone();
        let mut listening = true;
        while !self.ending.all_gone {
            let mut fds = [
                PollFd::new(&self.processes, PollFlags::IN),
                PollFd::new(&*self.link, PollFlags::IN),
                PollFd::new(&self.listener, PollFlags::IN),
            ];
            rustix::io::retry_on_intr(|| rustix::event::poll(&mut fds[..2 + usize::from(listening)], None))?;
            let [exits, message, call] = fds.map(|fd| fd.revents());
            let _turn = entrance.shut();
            // Ends first: a parent's next act comes after its child's end. Survivors are named before they are killed.
            if !exits.is_empty() && (message.is_empty() || self.ending.exit.is_none()) {
                self.outbox.send_unseen_reads();
                self.processes.collect_ended()?;
                self.send_process_news();
            }
            if !message.is_empty() {
                let Some((message, _)) = self.link.receive()? else { return Ok(()) };
                self.on_message(message);
            } else if call.contains(PollFlags::IN) {
                if let Some(call) = self.listener.receive()? {
                    self.on_call(&call);
                }
            } else if call.contains(PollFlags::HUP) {
                listening = false;
            }
        }
        Ok(())
    }

    fn on_message(&mut self, message: FromInit) {
        match message {
            FromInit::Traced(call) => traced(&call).into_iter().for_each(|sighting| self.send(sighting)),
            FromInit::Lifted { id } => {
                if let Some(sighting) = self.lifting.remove(&id).filter(|_| self.listener.proceed(id)) {
                    self.send(sighting);
                }
            }
            FromInit::Exited { status, tasks } => {
                self.ending.exit = Some(self.processes.end_command(status));
                self.ending.tasks_left = tasks;
                self.send_process_news();
            }
            FromInit::Survivors(survivors) => {
                self.processes.doom(survivors);
                self.send_process_news();
            }
            FromInit::Usage { cpu_ms, largest_process_bytes } => {
                self.ending.cpu_ms = cpu_ms;
                self.ending.largest_process_bytes = largest_process_bytes;
                self.ending.all_gone = true;
            }
            FromInit::Failed(problem) => self.ending.failure = Some(problem),
            FromInit::Network | FromInit::Ready { .. } | FromInit::Confined { .. } => {}
        }
    }

    fn on_call(&mut self, call: &Notification) {
        let (number, ruling) = rule_on(call.native, call.number as u64, &call.args);
        let is_exec = ruling == Ruling::Proceed && matches!(number, Some(Sysno::execve | Sysno::execveat));
        let caller = self.processes.identify(call.thread, call.args, is_exec);
        let pid = caller.pid;
        self.send_process_news();

        match (ruling, number) {
            (Ruling::Refuse { .. }, _) if !self.refuses => _ = self.listener.proceed(call.id),
            (Ruling::Refuse { errno, reason }, _) => {
                self.listener.refuse(call.id, errno as i32);
                let name = name(call.native, call.number as u64);
                let detail = syscall(name, &call.args, Some(Err(errno as i32)), Attempt::blocked(reason));
                self.send(Sighting { pid, detail });
            }
            (Ruling::Proceed, Some(number)) => self.let_through(call.id, number, &caller),
            (Ruling::Proceed, None) => unreachable!("the policy refuses calls that it doesn't know"),
        }
    }

    /// Looks first, since the call changes what there is to see. What was read counts only if the call was
    /// still waiting when it was let through.
    fn let_through(&mut self, id: u64, number: Sysno, caller: &Caller) {
        let pid = caller.pid;
        if let Some(reading) = files::Reading::of(caller, number) {
            if self.listener.proceed(id) {
                self.outbox.add_read(reading);
            }
            return;
        }
        self.outbox.finish_reads();
        let details = match number {
            Sysno::execve | Sysno::execveat => {
                let (exec, place) = files::exec(&self.lookup, caller, number);
                let nameless = self.dropped.note_start(&self.lookup, caller, &exec, &place);
                [Detail::Exec(exec)].into_iter().chain(nameless.map(Detail::Dropped)).collect()
            }
            Sysno::connect
            | Sysno::bind
            | Sysno::listen
            | Sysno::sendto
            | Sysno::sendmsg
            | Sysno::sendmmsg => {
                self.outbox.send_unseen_reads();
                self.sockets.attempts(&self.lookup, caller, number).into_iter().map(Detail::Network).collect()
            }
            Sysno::exit_group => Vec::new(),
            _ => {
                let Some(files::Act { attempt, moved_folders, doomed }) =
                    files::attempt(&self.lookup, caller, number)
                else {
                    self.listener.proceed(id);
                    return;
                };
                if self.fail_if_hidden(id, number, caller) {
                    return;
                }
                self.outbox.note(pid, &attempt);
                let kept = doomed.and_then(|doomed| self.dropped.note_end(&self.lookup, &doomed));
                let detail = Detail::File(attempt);
                if self.ask_to_lift(id, moved_folders) {
                    self.lifting.insert(id, Sighting { pid, detail });
                    return;
                }
                [detail].into_iter().chain(kept.map(Detail::Dropped)).collect()
            }
        };
        if !self.fail_if_hidden(id, number, caller) && self.listener.proceed(id) {
            self.processes.note(caller, number, details.first());
            details.into_iter().for_each(|detail| self.send(Sighting { pid, detail }));
        }
    }

    /// The kernel can read some memory that Belljar can't. A call with an argument there would run unseen, so it
    /// gets the error of any bad pointer.
    fn fail_if_hidden(&self, id: u64, number: Sysno, caller: &Caller) -> bool {
        let is_hidden = self.can_read_memory && caller.was_unreadable.get();
        if is_hidden && self.listener.refuse(id, libc::EFAULT) {
            let reason = "An argument points at memory that can't be read. That is a bug in the program, or a try \
                          at hiding it.";
            let result = Some(Err(libc::EFAULT));
            let detail = syscall(number.name().to_owned(), &caller.args, result, Attempt::blocked(reason));
            self.send(Sighting { pid: caller.pid, detail });
        }
        is_hidden
    }

    fn ask_to_lift(&self, id: u64, folders: Vec<PathBuf>) -> bool {
        let stuck = folders.into_iter().filter(|folder| self.workspace.may_be_in_lower_layer(folder));
        let paths: Vec<_> = stuck.map(Into::into).collect();
        !paths.is_empty() && self.link.order(&ToInit::Lift { id, paths }, &[]).is_ok()
    }

    fn send_process_news(&mut self) {
        for sighting in self.processes.take_news() {
            self.ending.file_too_large |=
                matches!(sighting.detail, Detail::Exit(Exit { signal: Some(libc::SIGXFSZ), .. }));
            self.send(sighting);
        }
    }

    fn send(&self, sighting: Sighting) {
        self.outbox.send(sighting);
    }
}

fn known(native: bool, number: u64) -> Option<Sysno> {
    Sysno::new(number as usize).filter(|_| native)
}

fn rule_on(native: bool, number: u64, args: &[u64; 6]) -> (Option<Sysno>, Ruling<'static>) {
    let call = known(native, number);
    (call, if native { POLICY.rule_on(call, args) } else { POLICY.rule_on_foreign() })
}

fn name(native: bool, number: u64) -> String {
    match known(native, number) {
        Some(call) => call.name().to_owned(),
        None if native => format!("syscall_{}", number as i32),
        None => format!("syscall32_{}", number as i32),
    }
}

/// None for a refused call, which the listener reports.
fn traced(call: &TracedCall) -> Option<Sighting> {
    let (_, Ruling::Proceed) = rule_on(call.native, call.number, &call.args) else { return None };
    let detail = syscall(name(call.native, call.number), &call.args, call.result, Attempt::ALLOWED);
    Some(Sighting { pid: call.pid, detail })
}

fn syscall(name: String, args: &[u64; 6], result: Option<Result<i64, i32>>, attempt: Attempt) -> Detail {
    let errno_name = |errno: i32| Errno::new(errno).name().map_or_else(|| errno.to_string(), str::to_owned);
    Detail::Syscall(Syscall {
        name,
        args: args.iter().map(|arg| format!("{arg:#x}")).collect(),
        errno: result.and_then(Result::err).map(errno_name),
        returned: result.and_then(Result::ok),
        attempt,
    })
}
