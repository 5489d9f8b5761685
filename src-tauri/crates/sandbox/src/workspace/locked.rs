//! Measures folders that a running program has locked, without changing their modes under it.
//!
//! In a user namespace of its own, a process may read all that its user owns. Only a process with one thread can
//! enter one, so this binary is started again for it.

use std::{
    io,
    os::unix::process::CommandExt,
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};

use rustix::{
    process::Signal,
    thread::{CapabilitySet, CapabilitySets},
};
use serde::{Deserialize, Serialize};

use super::{disk, effort, tree::Tree};
use crate::{pretend, sys};

/// The folders to measure follow.
const ARGUMENT: &str = "--sandbox-measure";

#[derive(Serialize, Deserialize)]
pub struct Size {
    pub bytes: u64,
    /// Whether some folder could not be entered.
    pub is_partial: bool,
    /// The CPU time that another process spent on it.
    pub effort: Duration,
}

/// None if the system doesn't let it be done.
pub fn measure<'a>(folders: impl Iterator<Item = &'a Path>) -> Option<Size> {
    if pretend::no_looking_in() {
        return None;
    }
    let mut command = Command::new("/proc/self/exe");
    command.envs([crate::ONE_THREAD]);
    // In a group of its own, Ctrl-C doesn't reach it.
    command.arg(ARGUMENT).args(folders).process_group(0).stdin(Stdio::null());
    serde_json::from_slice(&command.output().ok()?.stdout).ok()
}

/// Prints a [`Size`], and never returns, if this process was started for that.
pub fn enter_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|first| first == ARGUMENT) {
        let printed = look().and_then(|size| Ok(serde_json::to_writer(io::stdout(), &size)?));
        std::process::exit(printed.is_err().into());
    }
}

fn look() -> io::Result<Size> {
    sys::launcher::enter_user_namespace()?;
    let reading = CapabilitySet::DAC_READ_SEARCH;
    let only = CapabilitySets { effective: reading, permitted: reading, inheritable: CapabilitySet::empty() };
    rustix::thread::set_capabilities(None, only)?;
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    let trees = std::env::args_os().skip(2).map(|folder| Tree::at(folder.as_ref()));
    let size = disk::add_up(&trees.collect::<io::Result<Vec<_>>>()?);
    Ok(Size { effort: effort::used(), ..size })
}
