//! Watches a sandbox from outside: answers its seccomp listener, and turns each call into a sighting.
//!
//! One thread answers every call, and sightings are in the order that the calls were let through.

mod caller;
mod clock;
mod decoys;
mod dispatch;
mod dropped;
mod exec;
mod file_call;
mod files;
mod held_calls;
mod hook_messages;
mod identity;
mod interrupted;
mod network;
mod path_argument;
mod processes;
mod reopen;
mod resolver;
mod sighting_queue;
mod syscall_event;
mod tracer;

use std::{
    collections::HashMap,
    io,
    os::fd::{AsFd, AsRawFd, OwnedFd},
    sync::Arc,
    thread::JoinHandle,
};

use belljar_model::{Detail, Exit, Problem, Sighting, text};
use belljar_test_hooks::pretend;
use belljar_workspace::Workspace;
pub use clock::{ClockCall, moved_clock};
pub use network::SocketOwners;
pub use processes::kernel_keeps_exit_status;
use rustix::event::{PollFd, PollFlags};
pub use sighting_queue::EventSink;
pub use tracer::Tracer;

use self::{
    clock::Clock, decoys::DecoyWatcher, dropped::DroppedFileTracker, held_calls::HeldCall,
    network::SocketTracker, processes::ProcessTracker, resolver::PathResolver, sighting_queue::SightingQueue,
};
use crate::{
    GatewayRoute, LaunchSpec, SandboxExit, Sightings,
    scope::CgroupScope,
    sys::seccomp::Listener,
    wire::{FromInit, InitChannel, ToInit},
};

/// The handles on a started sandbox that the observer needs.
pub struct SandboxHandles {
    pub channel: Arc<InitChannel>,
    pub listener: Listener,
    pub root: OwnedFd,
    /// Init's id outside the sandbox.
    pub init_pid: u32,
    /// The command's id inside it.
    pub command: u32,
    /// The command's id outside it.
    pub command_pid: u32,
    pub tracer: Tracer,
    /// The route of outward traffic, if it goes to the gateway.
    pub route: Option<GatewayRoute>,
    pub can_read_memory: bool,
    pub scope: Option<CgroupScope>,
}

/// Answers and records the calls of one sandbox.
pub struct Observer {
    channel: Arc<InitChannel>,
    listener: Listener,
    workspace: Arc<Workspace>,
    resolver: Arc<PathResolver>,
    processes: ProcessTracker,
    sockets: SocketTracker,
    queue: SightingQueue,
    pub sink: EventSink,
    dropped: DroppedFileTracker,
    /// Calls that wait for init, by notification.
    held: HashMap<u64, HeldCall>,
    init_pid: u32,
    tracer: Tracer,
    /// None for the real clock.
    clock: Option<Clock>,
    /// The thread that records every call, for `--trace all`.
    recording: Option<JoinHandle<()>>,
    /// The notice to send if some decoys are not watched.
    decoy_warning: Option<Problem>,
    can_read_memory: bool,
    /// False only where a test imitates a broken seccomp layer.
    refuses: bool,
    is_last: bool,
    scope: Option<CgroupScope>,
    ending: SandboxExit,
}

impl Observer {
    pub fn new(
        spec: &LaunchSpec,
        handles: SandboxHandles,
        owners: SocketOwners,
        sightings: Sightings,
    ) -> io::Result<Self> {
        if !pretend::old_kernel() {
            // This is only a speed-up, which older kernels lack.
            let _ = handles.listener.wake_synchronously();
        }
        let home = format!("/proc/self/fd/{}{}", handles.root.as_raw_fd(), spec.view.home.display());
        let decoys = spec.workspace.decoys_inside(home.as_ref())?;
        let resolver = Arc::new(PathResolver::new(handles.root, spec.view.clone(), decoys.clone()));
        let decoy_watcher = DecoyWatcher::new(decoys, spec.view.home.clone());
        let decoy_warning = decoy_watcher.warning();
        let queue = SightingQueue::new(resolver.clone(), decoy_watcher, sightings.clone())?;
        let sink = queue.sink(sightings);
        let recording = spec.trace_all.then(|| handles.tracer.record_all(handles.command_pid, sink.clone()));
        let no_ptrace =
            |error| io::Error::other(format!("tracing all calls needs ptrace: {}", text::cause(&error)));
        Ok(Self {
            recording: recording.transpose().map_err(no_ptrace)?,
            clock: moved_clock(spec).map(|clock| Clock::new(clock, &handles.tracer, handles.command_pid)),
            init_pid: handles.init_pid,
            tracer: handles.tracer,
            decoy_warning,
            channel: handles.channel,
            listener: handles.listener,
            workspace: spec.workspace.clone(),
            sink,
            queue,
            resolver,
            dropped: DroppedFileTracker::new(spec.workspace.clone()),
            processes: ProcessTracker::new(handles.init_pid, handles.command)?,
            sockets: SocketTracker::new(owners, handles.route),
            held: HashMap::new(),
            can_read_memory: handles.can_read_memory,
            refuses: !pretend::no_refusals(),
            is_last: spec.is_last,
            scope: handles.scope,
            ending: SandboxExit::default(),
        })
    }

    /// Watches the sandbox, and returns when init has finished or died.
    pub fn run(mut self) -> SandboxExit {
        self.decoy_warning
            .take()
            .into_iter()
            .for_each(|decoy_warning| self.send(Detail::Notice(decoy_warning).into()));
        if let Err(error) = self.watch() {
            self.ending.failure = Some(Problem::sandbox("keep watching the program", text::cause(&error)));
        }
        self.ending.reached = self.scope.as_ref().and_then(CgroupScope::reached);
        if !self.ending.all_gone {
            self.hang_up();
        }
        if self.recording.take().is_some_and(|recording| recording.join().is_err()) {
            self.ending.failure =
                Some(Problem::sandbox("trace all system calls", "the tracer stopped early"));
        }
        self.queue.send_hidden_decoy_reads();
        self.processes.end_all();
        self.send_process_events();
        if let Some(watcher) = self.queue.close().and_then(DecoyWatcher::into_watcher) {
            let _ = self.channel.request(&ToInit::Hold, &[watcher.as_fd()]);
        }
        if !self.is_last {
            self.hang_up();
        }
        self.ending
    }

    /// Closes the channel to init, which then ends the sandbox, so that nothing goes on unwatched.
    fn hang_up(&self) {
        let _ = rustix::net::shutdown(&*self.channel, rustix::net::Shutdown::Both);
    }

    fn watch(&mut self) -> io::Result<()> {
        let sink = self.sink.clone();
        let mut listening = true;
        while !self.ending.all_gone {
            let mut fds = [
                PollFd::new(&self.processes, PollFlags::IN),
                PollFd::new(&*self.channel, PollFlags::IN),
                PollFd::new(&self.listener, PollFlags::IN),
            ];
            let timeout = self.clock.as_ref().and_then(|clock| clock.time_to_spare().try_into().ok());
            let watched = &mut fds[..2 + usize::from(listening)];
            rustix::io::retry_on_intr(|| rustix::event::poll(watched, timeout.as_ref()))?;
            let [exits, message, call] = fds.map(|fd| fd.revents());
            let _in_order = sink.hold_back();
            // Exits are handled first, since a parent's next call comes after its child's exit. Only init's list of
            // survivors goes ahead of them, since it names processes before they are killed.
            if !exits.is_empty() && (message.is_empty() || self.ending.exit.is_none()) {
                self.queue.send_hidden_decoy_reads();
                self.processes.collect_ended()?;
                self.send_process_events();
            }
            if !message.is_empty() {
                let Some((message, _)) = self.channel.receive()? else { return Ok(()) };
                self.on_message(message);
            } else if call.contains(PollFlags::IN) {
                if let Some(call) = self.listener.receive()? {
                    self.on_call(&call);
                }
            } else if call.contains(PollFlags::HUP) {
                listening = false;
            }
            self.tend_clock();
        }
        Ok(())
    }

    fn on_message(&mut self, message: FromInit) {
        match message {
            FromInit::CopiedUp { id } => self.on_copied_up(id),
            FromInit::Relinked { id, errno } => self.on_relinked(id, errno),
            FromInit::Exited { status, tasks } => {
                self.ending.exit = Some(self.processes.end_command(status));
                self.ending.tasks_left = tasks;
                self.send_process_events();
            }
            FromInit::Survivors(survivors) => {
                self.processes.note_survivors(survivors);
                self.send_process_events();
            }
            FromInit::Usage { cpu_ms, largest_process_bytes } => {
                self.ending.cpu_ms = cpu_ms;
                self.ending.largest_process_bytes = largest_process_bytes;
                self.ending.all_gone = true;
            }
            FromInit::Failed(problem) => self.ending.failure = Some(problem),
            FromInit::Network { .. } | FromInit::Ready { .. } | FromInit::Confined { .. } => {}
        }
    }

    fn send_process_events(&mut self) {
        for sighting in self.processes.take_events() {
            self.ending.file_too_large |=
                matches!(sighting.detail, Detail::Exit(Exit { signal: Some(libc::SIGXFSZ), .. }));
            self.send(sighting);
        }
    }

    fn send(&self, sighting: Sighting) {
        self.sink.note(&sighting);
        self.queue.send(sighting);
    }
}
