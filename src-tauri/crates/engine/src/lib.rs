//! A run's life, the manager of live runs, and the one value through which a front end reaches the store, the profiles
//! and the projects.

mod acceptance;
mod change_diff;
mod doctor;
mod engine;
mod exercise;
mod input;
mod live;
mod network;
mod reachable;
mod run;
mod source;

pub use belljar_config::AcceptFile;
pub use belljar_sandbox::Stdio;
pub use engine::Engine;
pub use input::{EncodingIssue, InputGuard, StandardInput};
pub use live::{
    EventScope, ExternalRun, LiveRuns, MESSAGES_IN_FLIGHT, PoolSlot, Registration, RunPool, follow_record,
    pace_updates,
};
pub use run::{Control, PlanOverrides, Run, RunRequest, Start, Step};

/// Becomes a sandbox's init, its unpacker, its reader, its fetcher or the doctor's trial, and never returns, if this process was started as one.
pub fn enter_init_if_asked() {
    belljar_sandbox::enter_init_if_asked();
    belljar_project::enter_unpacker_if_asked();
    belljar_project::enter_reader_if_asked();
    source::enter_fetcher_if_asked();
    doctor::trial::enter_if_asked();
    belljar_sandbox::make_room_for_descriptors();
}
