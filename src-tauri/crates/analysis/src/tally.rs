//! Counts a run's events for its report.

use std::collections::{BTreeMap, HashSet};

use belljar_model::{AttemptResult, Counts, Detail, Event};

#[derive(Default)]
pub struct Tally {
    pub counts: Counts,
    pub syscalls: BTreeMap<String, u64>,
    living: HashSet<u32>,
}

impl Tally {
    pub fn add(&mut self, event: &Event) {
        let counts = &mut self.counts;
        counts.events += 1;
        counts.routine += u64::from(event.routine.is_some());
        let blocked =
            |result: AttemptResult| u64::from(result == AttemptResult::Blocked && event.routine.is_none());
        match &event.detail {
            Detail::Fork { .. } => counts.processes += u64::from(self.living.insert(event.pid)),
            Detail::Exec(exec) => {
                counts.processes += u64::from(self.living.insert(event.pid));
                counts.blocked_files += blocked(exec.attempt.result);
            }
            Detail::Exit(_) => _ = self.living.remove(&event.pid),
            Detail::File(file) => counts.blocked_files += blocked(file.attempt.result),
            Detail::Network(network) => counts.blocked_network += blocked(network.attempt.result),
            Detail::Syscall(call) => {
                counts.refused_syscalls += blocked(call.attempt.result);
                // A program can make up billions of call numbers. Real names are a few hundred.
                let crowded = self.syscalls.len() >= 1000 && call.name.starts_with("syscall");
                *self
                    .syscalls
                    .entry(if crowded { "syscall_other".to_owned() } else { call.name.clone() })
                    .or_default() += 1;
            }
            _ => {}
        }
    }
}
