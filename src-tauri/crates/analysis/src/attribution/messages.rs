//! Takes in the hooks' messages. Most wait for the event that they announce, and a few become events of their own.

use std::net::Ipv4Addr;

use belljar_model::{Capability, Detail, EnvironmentRead, HookMessage, HookedAct, SourceLine, StackFrame};

use super::{
    Attribution,
    process::{AnnouncedAct, remember},
    stack::{Stack, is_own_file},
};
use crate::{
    detect::REPLY_MARK, files::SandboxFiles, pattern::hash, process_table::ProcessTable, wording::shorten,
};

/// How many reads of the whole environment are recorded for one process, and how many of single variables.
const MAX_ENVIRONMENT_READS: usize = 100;

impl Attribution {
    /// Gives the event that a message becomes, if any, with its line.
    pub fn on_message(
        &mut self,
        pid: u32,
        message: &HookMessage,
        processes: &ProcessTable,
        files: &SandboxFiles,
    ) -> Option<(Detail, Option<SourceLine>)> {
        self.step.has_hooks = true;
        match message {
            HookMessage::Variables(line) => self.step.bash_line = line.clone().map(|line| (pid, line)),
            HookMessage::Started(interpreter) => {
                let process = self.step.processes.get_mut(&pid)?;
                (process.interpreter, process.is_hooked) = (Some(*interpreter), true);
                process.is_shell = *interpreter == "bash";
                process.script.take_if(|_| *interpreter != "bash");
            }
            // The line that a reviewer wants is the one that started the package manager.
            _ if processes.get(pid).is_package_manager() => {}
            HookMessage::Text { id, digits } => {
                self.texts.add_digits(hash((self.step.processes.get(&pid)?.id, id.as_str())), digits);
            }
            HookMessage::Act { kind: HookedAct::Environment, subject, frames } => {
                let stack = self.stack_of_direct_act(pid, frames, processes)?;
                return Some((self.on_environment(pid, subject, &stack)?, stack.source().cloned()));
            }
            HookMessage::Act { kind: HookedAct::Evaluation, subject, frames } => {
                let stack = self.stack_of_direct_act(pid, frames, processes);
                return Some((self.on_evaluation(pid, subject, stack, files)?, None));
            }
            HookMessage::Act { kind, subject, frames } => {
                let stack = Stack::new(*kind, frames, &self.home, processes);
                self.announce(pid, *kind, AnnouncedAct { subject: subject.clone(), stack });
            }
        }
        None
    }

    fn announce(&mut self, pid: u32, kind: HookedAct, act: AnnouncedAct) {
        let Some(process) = self.step.processes.get_mut(&pid) else { return };
        match kind {
            HookedAct::File => {
                self.step.files.insert(hash((process.id, act.subject.as_str())), act.stack.clone());
                process.last_file = Some(act);
            }
            HookedAct::Network if is_made_up(&act.subject) => process.at_made_up_address = Some(act.stack),
            HookedAct::Network => {
                self.step.hosts.insert_unless_vaguer(host_key(process.id, &act.subject), act.stack)
            }
            HookedAct::Exec => remember(&mut process.execs, act),
            _ => remember(&mut process.commands, act),
        }
    }

    /// The stack of an act that no event of the kernel's follows. None if the system's code or Belljar's did it.
    fn stack_of_direct_act(
        &self,
        pid: u32,
        frames: &[StackFrame],
        processes: &ProcessTable,
    ) -> Option<Stack> {
        let process = self.step.processes.get(&pid)?;
        match frames.first() {
            Some(innermost) => is_own_file(&innermost.path, processes)
                .then(|| Stack::new(HookedAct::Evaluation, frames, &self.home, processes)),
            None => process.has_no_file.then(|| process.started_by.clone()),
        }
    }

    fn on_environment(&mut self, pid: u32, subject: &str, stack: &Stack) -> Option<Detail> {
        let name = (subject != "*").then(|| shorten(subject));
        self.mark(if name.is_some() { Capability::Secrets } else { Capability::Environment }, stack);
        let reads = &mut self.step.processes.get_mut(&pid)?.environment_reads[usize::from(name.is_some())];
        let identity = hash((&name, stack.source().map(|source| (&source.file, source.line))));
        let is_new = reads.len() < MAX_ENVIRONMENT_READS && reads.insert(identity);
        is_new.then_some(Detail::Environment(EnvironmentRead { name }))
    }

    fn on_evaluation(
        &mut self,
        pid: u32,
        id: &str,
        stack: Option<Stack>,
        files: &SandboxFiles,
    ) -> Option<Detail> {
        let text = self.texts.take_text(hash((self.step.processes.get(&pid)?.id, id)));
        let stack = stack?;
        self.mark(Capability::Evaluation, &stack);
        let (text, process) = (text?, self.step.processes.get_mut(&pid)?);
        if memchr::memmem::find(&text, REPLY_MARK.as_bytes()).is_some() {
            process.at_reply = Some(stack.clone());
        }
        self.texts.keep(&text, process.interpreter?, stack.source(), files).map(Detail::Dropped)
    }
}

/// The key of a process's messages about a host, however the name is written.
pub(super) fn host_key(process: u64, host: &str) -> u64 {
    hash((process, host.trim_matches(['[', ']', '.']).to_lowercase()))
}

/// Whether an address is one that the gateway hands out for a name.
fn is_made_up(address: &str) -> bool {
    address.parse::<Ipv4Addr>().is_ok_and(|address| matches!(address.octets(), [198, 18 | 19, ..]))
}
