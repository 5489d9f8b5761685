//! Finds the message, or the line of a shell script, that one of the kernel's events belongs to.

use belljar_model::{
    AttemptResult, Detail, Event, FileAttempt, FileOperation, HookedAct, NetworkOperation, StackFrame,
};

use super::{Attribution, messages::host_key, stack::Stack};
use crate::{detect::file_access, files::SandboxFiles, pattern::hash, process_table::ProcessTable};

impl Attribution {
    /// The stack that a hook gave for an event. None if no hook told of it.
    pub(super) fn announced_stack(&mut self, event: &Event, processes: &ProcessTable) -> Option<Stack> {
        let step = &mut self.step;
        let process = step.processes.get_mut(&event.pid)?;
        match &event.detail {
            Detail::Exec(exec) => {
                let line = step.bash_line.take().filter(|(pid, _)| *pid == event.pid);
                // Other programs pass the variable on as they got it.
                if process.is_shell && process.is_hooked {
                    return line
                        .map(|(_, frame)| Stack::new(HookedAct::Command, &[frame], &self.home, processes));
                }
                process.stack_of_exec(exec).cloned()
            }
            Detail::Network(_) if process.is_shell => process.stack_of_connection().cloned(),
            detail if process.is_shell => {
                let (path, is_write) = opened_by_shell(detail)?;
                process.stack_of_open(path, is_write).cloned()
            }
            Detail::File(file) => {
                let recent = |path: &str| step.files.get(hash((process.id, path)));
                let stack = process.stack_of_last_file(file);
                let stack = stack.or_else(|| recent(&file.path)).or_else(|| recent(file_access(file).1));
                stack
                    .or_else(|| process.stack_of_related_file(file).filter(|_| !may_load_code(file)))
                    .cloned()
            }
            Detail::Network(network) => {
                if matches!(network.operation, NetworkOperation::Connect | NetworkOperation::Send)
                    && let Some(host) = &network.host
                    && let Some(stack) = process.at_made_up_address.take()
                {
                    step.hosts.insert_unless_vaguer(host_key(process.id, host), stack);
                }
                let mut names = network.host.iter().chain(&network.address);
                names.find_map(|name| step.hosts.get(host_key(process.id, name))).cloned()
            }
            _ => None,
        }
    }

    /// bash runs no trap for the redirection of a compound command, so its hook can't tell of one.
    pub(super) fn stack_of_compound(
        &mut self,
        event: &Event,
        processes: &ProcessTable,
        files: &SandboxFiles,
    ) -> Option<Stack> {
        let script =
            self.step.processes.get(&event.pid).filter(|process| process.is_hooked)?.script.as_ref()?;
        let (path, is_write) = opened_by_shell(&event.detail)?;
        let line = self.step.scripts.line_of_compound(script, path, is_write, files)?;
        let frame = StackFrame { line, path: script.clone() };
        Some(Stack::new(HookedAct::Command, &[frame], &self.home, processes))
    }

    /// The line of its process's shell script that an event fits best.
    pub(super) fn stack_in_script(
        &mut self,
        event: &Event,
        processes: &ProcessTable,
        files: &SandboxFiles,
    ) -> Option<Stack> {
        let script = self.step.processes.get(&event.pid)?.script.as_ref()?;
        let line = match &event.detail {
            Detail::Exec(exec) => self.step.scripts.line_of_exec(script, exec, files),
            detail => {
                let (path, is_write) = opened_by_shell(detail)?;
                self.step.scripts.line_of_open(script, path, is_write, files)
            }
        };
        let frame = StackFrame { line: line?, path: script.clone() };
        Some(Stack::new(HookedAct::Command, &[frame], &self.home, processes))
    }
}

/// Whether an attempt can be the runtime's own, as it looks for a module or loads one. No hook tells of those.
pub(super) fn may_load_code(file: &FileAttempt) -> bool {
    file.operation == FileOperation::Read && file.attempt.result != AttemptResult::Decoy
}

/// The path of an open that a redirection can cause, and whether it is for writing.
fn opened_by_shell(detail: &Detail) -> Option<(&str, bool)> {
    let Detail::File(file) = detail else { return None };
    let is_write = matches!(file.operation, FileOperation::Write | FileOperation::Create);
    (is_write || file.operation == FileOperation::Read).then_some((file.path.as_str(), is_write))
}
