//! Processes that a test started, as the host sees them.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

const PF_EXITING: u64 = 0x4;

#[derive(Debug, Clone)]
pub struct Process {
    pub pid: u32,
    parent: u32,
    /// Tells this process from a later one with the same id.
    started: u64,
    /// It will run no more code, though the kernel may still be taking it apart.
    ended: bool,
    pub name: String,
    pub state: char,
    pub cpu_ticks: u64,
}

impl Process {
    pub(super) fn find(pid: u32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            pid,
            parent: number(1)?.try_into().ok()?,
            started: number(19)?,
            ended: number(6)? & PF_EXITING != 0,
            name: name.to_owned(),
            state: rest.chars().next()?,
            cpu_ticks: number(11)? + number(12)?,
        })
    }

    pub fn descendants(ancestor: u32) -> Vec<Self> {
        let mut others: Vec<_> = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| Self::find(entry.ok()?.file_name().to_str()?.parse().ok()?))
            .collect();
        let (mut found, mut parents) = (Vec::new(), vec![ancestor]);
        while let Some(parent) = parents.pop() {
            for child in others.extract_if(.., |process| process.parent == parent) {
                parents.push(child.pid);
                found.push(child);
            }
        }
        found
    }

    /// The same process as it is now, unless it has ended.
    pub fn now(&self) -> Option<Self> {
        Self::find(self.pid).filter(|now| now.started == self.started && !now.ended)
    }

    /// The most memory that it has held at once.
    pub fn peak_mebibytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid)).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(pid) = self.now().and_then(|now| Pid::from_raw(now.pid.try_into().ok()?)) {
            let _ = kill_process(pid, signal);
        }
    }
}
