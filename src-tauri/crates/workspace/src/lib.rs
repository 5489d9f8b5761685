//! A run's own files: the copy-on-write project, a fresh home and `/tmp`, with their changes and their disk use.
//!
//! The original is never bound into the sandbox, even read-only: its sockets and FIFOs would be live. This crate
//! prepares and compares folders. A back end mounts and watches them.

mod changes;
mod copy;
mod cpu_timer;
mod disk;
mod dropped;
mod finish;
mod fork;
mod initial;
mod layers;
mod layout;
mod overlay;
mod provided;
mod reading;
mod record;
mod reserve;
mod run_tree;
mod stand_ins;
mod summary;
mod tracker;
mod workspace;
mod writable_tree;

pub use changes::FinalChanges;
pub use cpu_timer::CpuTimer;
pub use disk::{DiskMeter, DiskUse, MeasureLocked};
pub use dropped::DroppedFileStore;
pub use fork::remove_fork;
pub use initial::{HomeFile, InitialFiles, PinnedDecoy, PreviousWorkspace};
pub use layout::{StepLayout, SystemFile, SystemFolders};
pub use overlay::{COPY_UP_PREFIX, OverlayFolders, overlay_obstacle};
pub use provided::ProvidedFile;
pub use record::{ChangeRecord, FileVersion};
pub use reserve::{Capacity, Reserve};
pub use run_tree::RunTree;
pub use stand_ins::{RestoredFiles, RunFile};
pub use summary::SourceSummary;
pub use tracker::ChangeTracker;
pub use workspace::Workspace;
