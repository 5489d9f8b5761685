//! Counts a run's events for its report.

use std::collections::{BTreeMap, HashSet};

use belljar_model::{
    AttemptResult, Counts, Detail, Event, HostUse, NetworkAttempt, NetworkOperation, Preview, Protocol,
    is_stand_in_host,
};

use crate::IndicatorCollector;

#[derive(Default)]
pub struct EventCounter {
    pub counts: Counts,
    pub syscalls: BTreeMap<String, u64>,
    pub previews: Vec<Preview>,
    pub indicators: IndicatorCollector,
    hosts: BTreeMap<(AttemptResult, String, u16), HostUse>,
    living: HashSet<u32>,
    is_in_pass: bool,
}

impl EventCounter {
    pub fn add(&mut self, event: &Event) {
        self.is_in_pass |= event.detail.begins_pass();
        self.indicators.add(event);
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
            Detail::Network(network) => {
                let is_counted =
                    !matches!(network.operation, NetworkOperation::Request | NetworkOperation::Data);
                counts.blocked_network += u64::from(is_counted) * blocked(network.attempt.result);
                self.add_to_host(network);
            }
            Detail::Preview(preview) => self.previews.push(preview.clone()),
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

    /// The hosts that were tried. Those that were really reached come first.
    pub fn hosts(&self) -> Vec<HostUse> {
        self.hosts.values().cloned().collect()
    }

    fn add_to_host(&mut self, network: &NetworkAttempt) {
        /// Past this many, only hosts that were really reached are added. The events have them all.
        const MAX_HOSTS: usize = 1000;
        let result = network.attempt.result;
        // An allowed connection may yet carry nothing but faked requests, so what it carried is what counts.
        let counts = match network.operation {
            NetworkOperation::End | NetworkOperation::Handshake => true,
            NetworkOperation::Connect => {
                network.protocol == Protocol::Tcp && result != AttemptResult::Allowed
            }
            _ => false,
        };
        let Some(host) = network.host.as_ref().or(network.address.as_ref()).filter(|_| counts) else {
            return;
        };
        let is_in_pass = self.is_in_pass;
        if is_in_pass && is_stand_in_host(host) {
            return;
        }
        let key = (result, host.clone(), network.port);
        if self.hosts.len() < MAX_HOSTS || result == AttemptResult::Allowed || self.hosts.contains_key(&key) {
            // A host that a step really reached is faked in a pass.
            let was_reached = self.hosts.contains_key(&(AttemptResult::Allowed, host.clone(), network.port));
            let new = || HostUse {
                host: host.clone(),
                port: network.port,
                result,
                requests: 0,
                sent_bytes: 0,
                received_bytes: 0,
                only_in_pass: is_in_pass && !was_reached,
            };
            let used = self.hosts.entry(key).or_insert_with(new);
            used.requests +=
                u64::from(matches!(network.protocol, Protocol::Http | Protocol::Https | Protocol::Websocket));
            used.sent_bytes += network.traffic.sent_bytes.unwrap_or(0);
            used.received_bytes += network.traffic.received_bytes.unwrap_or(0);
        }
    }
}
