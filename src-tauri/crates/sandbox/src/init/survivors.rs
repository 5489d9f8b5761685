//! The processes that are still running after the command has ended.

use std::time::Duration;

use belljar_model::Survivor;

use crate::procfs::{self, Stat};

/// Helpers end a moment after the program that they served, and have not outlived it.
pub const GRACE: Duration = Duration::from_secs(1);

pub fn living() -> impl Iterator<Item = (u32, Stat)> {
    let all = super::others().into_iter().filter_map(|pid| Some((pid, Stat::of(pid)?)));
    // A process whose first thread has ended reads as a zombie.
    all.filter(|(_, stat)| stat.state != 'Z' || stat.threads > 1)
}

/// The command led the only session that there was at the start.
pub fn list(command: u32) -> Vec<(u32, Survivor)> {
    const MOST: usize = 500;
    let ignores_hangups = |pid: u32| {
        procfs::read(pid, "status").is_some_and(|status| procfs::has_signal(&status, "SigIgn", libc::SIGHUP))
    };
    let standing = |(pid, stat): (u32, Stat)| {
        let is_detached = stat.session != command || ignores_hangups(pid);
        (pid, if is_detached { Survivor::Detached } else { Survivor::Attached })
    };
    living().take(MOST).map(standing).collect()
}
