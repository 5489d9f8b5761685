//! What a look at the files costs, by which the looks are spaced.

use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

/// The thread's own CPU time. By the wall clock, a program that keeps the machine busy could make looks rare.
pub struct Effort(Duration);

pub fn used() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

impl Effort {
    pub fn begin() -> Self {
        Self(used())
    }

    pub fn so_far(&self) -> Duration {
        used().saturating_sub(self.0)
    }
}
