//! Launches, confines and observes one program.
//!
//! The host side builds a [`View`] and a [`Workspace`], and [`launch`] starts bubblewrap with them. Inside,
//! this same binary runs as init, applies limits, Landlock and seccomp, and starts the command.

mod bubblewrap;
mod ecryptfs;
mod filter;
mod init;
mod launch;
mod layers;
mod meter;
mod observe;
mod policy;
pub mod pretend;
mod procfs;
mod redirect;
mod remedies;
mod reserve;
mod scope;
pub mod script;
#[allow(unsafe_code)]
mod sys;
mod view;
mod vital;
mod wire;
mod workspace;

pub use belljar_model::TerminalSize;
pub use bubblewrap::Bubblewrap;
pub use launch::{Door, Network, Plan, ProcessTree, Route, Sandbox, Streams, launch};
pub use meter::{Meter, Reading};
pub use observe::{Ending, Entrance, Origins};
pub use policy::routine_refusals;
pub use remedies::Remedies;
pub use sys::socket::dropped_datagrams;
pub use view::{Host, INIT, PROJECT, Toolchain, View, matches};
pub use vital::vital;
pub use wire::{Stdio, resize_terminal};
pub use workspace::{
    Beginning, DiskMeter, Earlier, FinalChanges, Gap, LiveChanges, Meta, Planting, Ration, Record, Restored,
    RunFile, Side, Source, Survey, Tree, Workspace, copy_contents, hash_file, remove_all, size_on_disk,
};

/// Where sensors send what they see. It is bounded, so a flood slows the program instead of being lost.
pub type Sightings = tokio::sync::mpsc::Sender<belljar_model::Sighting>;

/// For starting this binary again with one thread. Without this variable WebKit, which the window's binary links,
/// starts another before `main`.
const ONE_THREAD: (&str, &str) = ("Malloc", "1");

/// Becomes the sandbox's init, or measures locked folders, and never returns, if this process was started for that.
pub fn enter_init_if_asked() {
    init::enter_if_asked();
    workspace::locked::enter_if_asked();
}

/// Call it while the process has one thread. With more, the kernel pauses for many milliseconds each time that the
/// table of descriptors has to grow.
pub fn make_room_for_descriptors() {
    let _ = rustix::io::fcntl_dupfd_cloexec(std::io::stderr(), 511);
}

/// Compiles the system call filter, which would otherwise be done at the first launch.
pub fn warm_up() {
    std::sync::LazyLock::force(&launch::FILTER);
}
