//! One run, from its launch to its report.
//!
//! Sensors send sightings into one bounded channel. The recorder orders and stores them and passes them on. The
//! supervisor stands beside that path, so limits and Stop work however slowly anyone reads.

mod background_scan;
mod code_reading;
mod context;
mod control;
mod downloaded_tools;
mod ending;
mod folder;
mod hooks;
mod launch;
pub(crate) mod monitor;
mod outcome;
mod passes;
mod previews;
mod prompts;
mod recorder;
mod report;
mod request;
mod run_files;
mod secrets;
mod start;
mod starting_point;
mod step_runner;
mod step_view;
mod streams;
mod supervisor;

pub use control::Control;
pub use request::{PlanOverrides, RunRequest, Start, Step};
pub(crate) use secrets::notices_of_secrets;
pub use start::Run;
pub(crate) use starting_point::StartingPoint;
