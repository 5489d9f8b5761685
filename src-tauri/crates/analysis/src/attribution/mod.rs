//! Gives events the line of Python, JavaScript or shell behind them.
//!
//! A hook in the interpreter tells its stack just before an act, and the kernel's event for that act then takes it. A
//! shell with no hook is matched against its script's text, and any other process has the line that started it. The
//! program can forge every message, so nothing here decides whether an event is recorded or how a rule judges it.

mod capabilities;
mod evaluated;
mod matching;
mod messages;
mod process;
mod recent;
mod shell_commands;
mod shell_scripts;
mod stack;
#[cfg(test)]
mod tests;

use std::{collections::HashMap, sync::Arc};

use belljar_model::{
    AttemptResult, Capability, Detail, Event, NetworkOperation, Protocol, SourceLine, StackFrame,
};

pub use self::stack::is_network_library;
use self::{
    evaluated::EvaluatedTexts, matching::may_load_code, process::ProcessLines, recent::RecentStacks,
    shell_scripts::ShellScripts, stack::Stack,
};
use crate::{
    detect::{FileAccess, file_access, network::is_external},
    files::SandboxFiles,
    lines_run::LinesRun,
    process_table::{ProcessTable, TrackedProcess},
};

/// Ended processes are kept until there are this many, since the gateway's events name a process a moment late.
const MAX_ENDED: usize = 500;

#[derive(Default)]
pub struct Attribution {
    home: String,
    step: StepState,
    texts: EvaluatedTexts,
    /// The last number that a process was given.
    last_id: u64,
    pub lines_run: Arc<LinesRun>,
}

/// What holds for one step or pass.
#[derive(Default)]
struct StepState {
    processes: HashMap<u32, ProcessLines>,
    ended: usize,
    files: RecentStacks,
    hosts: RecentStacks,
    scripts: ShellScripts,
    /// The line in the environment of the exec that comes next, with its process.
    bash_line: Option<(u32, StackFrame)>,
    /// Whether anything has shown that the hooks are turned on.
    has_hooks: bool,
}

/// A process of Python, Node or bash whose hook has not told of what it does.
pub struct SilentProcess {
    pub process: TrackedProcess,
    pub interpreter: &'static str,
    /// Whether its hook had loaded.
    pub is_hooked: bool,
    /// Whether the event opens a decoy or makes a connection.
    pub is_notable: bool,
}

impl Attribution {
    pub fn new(home: &str) -> Self {
        Self { home: home.to_owned(), ..Self::default() }
    }

    /// Starts a step or a pass.
    pub fn begin(&mut self) {
        self.step = StepState::default();
    }

    /// How many evaluated texts have been kept.
    pub fn kept_texts(&self) -> usize {
        self.texts.count()
    }

    /// The line at which a process has just evaluated a reply, if it has.
    pub fn take_line_of_reply(&mut self, pid: u32) -> Option<SourceLine> {
        self.step.processes.get_mut(&pid)?.at_reply.take()?.source().cloned()
    }

    /// Gives an event its line. `processes` must not have seen the event yet.
    pub fn add(
        &mut self,
        event: &mut Event,
        processes: &ProcessTable,
        files: &SandboxFiles,
    ) -> Option<SilentProcess> {
        match &event.detail {
            Detail::Fork { parent } => {
                self.adopt(event.pid, *parent);
                return None;
            }
            Detail::Exit(_) => {
                let silent = self.silent_process(event, processes);
                self.end(event.pid);
                return silent;
            }
            Detail::Exec(exec) => self.adopt(event.pid, exec.parent),
            Detail::File(file) if file_access(file).0 == Some(FileAccess::Write) => {
                self.step.scripts.forget(file_access(file).1);
            }
            Detail::File(_) | Detail::Network(_) => {}
            _ => return None,
        }
        let is_start =
            matches!(&event.detail, Detail::Exec(exec) if exec.attempt.result == AttemptResult::Allowed);
        if event.routine.is_some() && !is_start {
            return None;
        }
        let compound = self.stack_of_compound(event, processes, files);
        let announced = compound.or_else(|| self.announced_stack(event, processes));
        let silent = if announced.is_none() { self.silent_process(event, processes) } else { None };
        let stack = self.choose_stack(event, announced, processes, files);
        event.source = stack.source().cloned().map(Box::new);
        self.mark_act(event, &stack);
        if is_start && let Detail::Exec(exec) = &event.detail {
            self.last_id += 1;
            self.step
                .processes
                .insert(event.pid, ProcessLines::after_exec(self.last_id, exec, stack, processes));
        }
        silent
    }

    fn choose_stack(
        &mut self,
        event: &Event,
        announced: Option<Stack>,
        processes: &ProcessTable,
        files: &SandboxFiles,
    ) -> Stack {
        let is_announced = announced.is_some();
        let own = announced.filter(|stack| !stack.is_empty());
        own.or_else(|| self.stack_in_script(event, processes, files)).unwrap_or_else(|| {
            let inherits = |process: &&ProcessLines| match &event.detail {
                Detail::File(file) => is_announced || !process.is_hooked || !may_load_code(file),
                // A package's script is written in its manifest, whatever started the package manager.
                Detail::Exec(exec) if exec.is_shell() => {
                    !processes.before(event, exec.parent).is_package_manager()
                }
                _ => true,
            };
            let process = self.step.processes.get(&event.pid).filter(inherits);
            process.map(|process| process.started_by.clone()).unwrap_or_default()
        })
    }

    /// Makes a new process a copy of its parent.
    fn adopt(&mut self, pid: u32, parent: u32) {
        if self.step.processes.get(&pid).is_none_or(|known| known.ended) {
            let parent = self.step.processes.get(&parent).cloned().unwrap_or_default();
            self.last_id += 1;
            let environment_reads = Default::default();
            self.step
                .processes
                .insert(pid, ProcessLines { id: self.last_id, ended: false, environment_reads, ..parent });
        }
    }

    fn end(&mut self, pid: u32) {
        if self.step.ended >= MAX_ENDED {
            self.step.processes.retain(|_, process| !process.ended);
            self.step.ended = 0;
        }
        if let Some(process) = self.step.processes.get_mut(&pid) {
            process.ended = true;
            self.step.ended += 1;
        }
    }

    /// Call it for an event that no hook told of. One that never loaded is also named when it execs or ends, by when it
    /// may have a finding.
    fn silent_process(&self, event: &Event, processes: &ProcessTable) -> Option<SilentProcess> {
        let lines =
            self.step.processes.get(&event.pid).filter(|lines| self.step.has_hooks && !lines.is_belljars)?;
        let (interpreter, is_hooked) = (lines.interpreter?, lines.is_hooked);
        let is_notable = match &event.detail {
            Detail::File(file) => file.attempt.result == AttemptResult::Decoy,
            Detail::Network(network) => {
                let connects =
                    (network.operation, network.protocol) == (NetworkOperation::Connect, Protocol::Tcp);
                (connects || network.operation == NetworkOperation::Send) && is_external(network)
            }
            _ => false,
        };
        let process = match &event.detail {
            Detail::Exec(exec) if !is_hooked => processes.before(event, exec.parent),
            Detail::Exit(_) if !is_hooked => processes.get(event.pid).clone(),
            _ if is_notable => processes.get(event.pid).clone(),
            _ => return None,
        };
        (!process.is_package_manager()).then_some(SilentProcess {
            process,
            interpreter,
            is_hooked,
            is_notable,
        })
    }

    /// Notes that the lines behind an event have run, and so have those that started its process.
    fn mark_act(&mut self, event: &Event, stack: &Stack) {
        let Some(process) = self.step.processes.get(&event.pid).filter(|_| !stack.is_empty()) else { return };
        let started_by = process.started_by.clone();
        for capability in capabilities::shown_by(&event.detail, process.is_shell || process.script.is_some())
        {
            self.mark(capability, stack);
            let (starters, callers) = started_by.split();
            for line in starters.iter().chain(callers) {
                Arc::make_mut(&mut self.lines_run).add_caller(capability, &line.file, line.line);
            }
        }
    }

    fn mark(&mut self, capability: Capability, stack: &Stack) {
        let (lines_run, (actors, callers)) = (Arc::make_mut(&mut self.lines_run), stack.split());
        actors.iter().for_each(|line| lines_run.add(capability, &line.file, line.line));
        callers.iter().for_each(|line| lines_run.add_caller(capability, &line.file, line.line));
    }
}
