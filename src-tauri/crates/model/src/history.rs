//! The runs that are stored.

use serde::{Deserialize, Serialize};

use crate::{Outcome, Problem, Verdict};

/// One line of the history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RunSummary {
    pub id: String,
    pub started_at_ms: u64,
    pub path: String,
    pub command: Vec<String>,
    pub profile: String,
    /// Whether it is a vetting.
    pub is_vetting: bool,
    /// The run that it went on from, which may have been deleted since.
    pub from: Option<String>,
    pub input_sha256: Option<String>,
    /// Null, like `verdict`, while it is running.
    pub outcome: Option<Outcome>,
    pub verdict: Option<Verdict>,
    /// The summaries of its worst few findings.
    pub findings: Vec<String>,
    /// The first few that it tried to reach.
    pub hosts: Vec<String>,
    pub changes: u64,
    pub disk_bytes: u64,
    /// A pinned run is never removed to make room.
    pub pinned: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct History {
    /// The newest first.
    pub runs: Vec<RunSummary>,
    /// Of the whole store, with the copies of originals that runs share.
    pub disk_bytes: u64,
    pub retention: Retention,
    /// Runs that could not be read.
    pub problems: Vec<Problem>,
}

/// Past either, the oldest runs that are not pinned are removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Retention {
    pub runs: u64,
    pub bytes: u64,
}
