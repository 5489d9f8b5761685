//! Answers each call that reaches the seccomp listener, and records it.

use belljar_model::{Attempt, AttemptResult, Detail, Sighting};
use syscalls::Sysno;

use super::{
    Observer,
    caller::Caller,
    exec, files,
    identity::{self, EmulatedResult},
    interrupted,
    syscall_event::{call_name, rule_on, syscall_detail},
};
use crate::{policy::SyscallRuling, sys::seccomp::Notification};

impl Observer {
    pub(super) fn on_call(&mut self, call: &Notification) {
        let (number, ruling) = rule_on(call.native, call.number as u64, &call.args);
        if ruling == SyscallRuling::Proceed
            && number.is_some_and(|number| self.answer_unrecorded(call, number))
        {
            return;
        }
        let is_exec =
            ruling == SyscallRuling::Proceed && matches!(number, Some(Sysno::execve | Sysno::execveat));
        let caller = self.processes.identify(call.thread, call.args, is_exec);
        let pid = caller.pid;
        self.send_process_events();

        match (ruling, number) {
            (SyscallRuling::Refuse { .. }, _) if !self.refuses => _ = self.listener.proceed(call.id),
            (SyscallRuling::Refuse { errno, reason }, _) => {
                self.listener.refuse(call.id, errno as i32);
                let name = call_name(call.native, call.number as u64);
                let detail =
                    syscall_detail(name, &call.args, Some(Err(errno as i32)), Attempt::blocked(reason));
                self.send(Sighting { pid, detail });
            }
            (SyscallRuling::Proceed, Some(number)) => self.let_through(call.id, number, &caller),
            (SyscallRuling::Proceed, None) => unreachable!("the policy refuses calls that it doesn't know"),
        }
    }

    /// Answers the calls that are watched only so that they work as they do outside, and records one if it does not.
    /// False for any other call.
    fn answer_unrecorded(&mut self, call: &Notification, number: Sysno) -> bool {
        if self.clock.as_mut().is_some_and(|clock| clock.answer(&self.listener, call, number)) {
            return true;
        }
        let caller = Caller { thread: call.thread, args: call.args, ..Caller::default() };
        let answer = if number == Sysno::rt_sigaction {
            if interrupted::installs_interrupting_handler(&caller) {
                self.tracer.follow(call.thread);
            }
            None
        } else if let Some(answer) = identity::for_call(&caller, number, self.resolver.view.is_root) {
            answer
        } else {
            return false;
        };
        let Some(EmulatedResult { errno, attempt }) = answer else {
            self.listener.proceed(call.id);
            return true;
        };
        if attempt.result != AttemptResult::Allowed {
            let pid = self.processes.identify(call.thread, call.args, false).pid;
            self.send_process_events();
            let result = Some(if errno == 0 { Ok(0) } else { Err(errno) });
            self.send(Sighting {
                pid,
                detail: syscall_detail(number.name().to_owned(), &call.args, result, attempt),
            });
        }
        self.listener.refuse(call.id, errno);
        true
    }

    /// Inspects a call and then lets it run, in that order since it changes what there is to see. What was read counts
    /// only if the call was still waiting when it was let through.
    fn let_through(&mut self, id: u64, number: Sysno, caller: &Caller) {
        let pid = caller.pid;
        if let Some(read) = files::DeferredRead::of(caller, number) {
            // A hook's message is never recorded, so the kernel must not get to open anything for it.
            let was_waiting = if read.is_hook_message() {
                self.listener.refuse(id, libc::ENOENT)
            } else {
                self.listener.proceed(id)
            };
            if was_waiting {
                self.queue.add_read(read);
            }
            return;
        }
        self.queue.finish_reads();
        let mut of_hooks = None;
        let details = match number {
            Sysno::execve | Sysno::execveat => {
                let (exec, argument) = exec::inspect(&self.resolver, caller, number);
                of_hooks = exec::hook_message(&self.resolver, caller, number, &exec);
                let nameless = self.dropped.on_exec(&self.resolver, caller, &exec, &argument);
                [Detail::Exec(exec)].into_iter().chain(nameless.map(Detail::Dropped)).collect()
            }
            Sysno::connect
            | Sysno::bind
            | Sysno::listen
            | Sysno::sendto
            | Sysno::sendmsg
            | Sysno::sendmmsg => {
                self.queue.send_hidden_decoy_reads();
                self.sockets
                    .attempts(&self.resolver, caller, number)
                    .into_iter()
                    .map(Detail::Network)
                    .collect()
            }
            Sysno::exit_group => Vec::new(),
            _ => return self.on_file_call(id, number, caller),
        };
        if !self.fail_if_hidden(id, number, caller) && self.listener.proceed(id) {
            self.processes.note(caller, number, details.first());
            of_hooks.into_iter().chain(details).for_each(|detail| self.send(Sighting { pid, detail }));
        }
    }

    fn on_file_call(&mut self, id: u64, number: Sysno, caller: &Caller) {
        let Some(mut inspected) = files::inspect(&self.resolver, caller, number) else {
            self.listener.proceed(id);
            return;
        };
        if self.fail_if_hidden(id, number, caller) {
            return;
        }
        let pid = caller.pid;
        if let Some(answer) =
            inspected.new_owner.and_then(|ids| identity::for_ids(&ids, self.resolver.view.is_root))
        {
            inspected.attempt.attempt = answer.attempt;
            if self.listener.refuse(id, answer.errno) {
                self.send(Sighting { pid, detail: Detail::File(inspected.attempt) });
            }
            return;
        }
        self.queue.note(pid, &inspected.attempt);
        let kept = inspected
            .destroyed
            .take()
            .and_then(|destroyed| self.dropped.on_destroy(&self.resolver, &destroyed));
        self.run_file_call(id, caller, inspected, kept);
    }

    /// Fails a call with `EFAULT`, as for any bad pointer, if Belljar could not read one of its arguments. The kernel
    /// can read some memory that Belljar can't, so such a call would otherwise run unseen.
    fn fail_if_hidden(&self, id: u64, number: Sysno, caller: &Caller) -> bool {
        let is_hidden = self.can_read_memory && caller.was_unreadable.get();
        if is_hidden && self.listener.refuse(id, libc::EFAULT) {
            let reason = "An argument points at memory that can't be read. That is a bug in the program, or a try \
                          at hiding it.";
            let result = Some(Err(libc::EFAULT));
            let detail =
                syscall_detail(number.name().to_owned(), &caller.args, result, Attempt::blocked(reason));
            self.send(Sighting { pid: caller.pid, detail });
        }
        is_hidden
    }
}
