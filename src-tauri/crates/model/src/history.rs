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
    /// Where it came from, if it was fetched or read from standard input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub source: Option<crate::FetchedSource>,
    pub command: Vec<String>,
    pub profile: String,
    /// Whether it is a vetting.
    pub is_vetting: bool,
    /// The run that this one continued, which may have been deleted since.
    pub from: Option<String>,
    pub input_sha256: Option<String>,
    /// How the run ended. Null, like `verdict`, while it is running.
    pub outcome: Option<Outcome>,
    /// Whether the time limit in `outcome` was only the last step's planned bound.
    #[serde(default)]
    pub reached_bound: bool,
    /// The report's `summary`, if the program failed or reached a limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub failure: Option<String>,
    pub verdict: Option<Verdict>,
    /// The summaries of its worst few findings.
    pub findings: Vec<String>,
    /// The first few hosts that it tried to reach.
    pub hosts: Vec<String>,
    pub changes: u64,
    pub disk_bytes: u64,
    /// A pinned run is never removed to make room.
    pub pinned: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct History {
    /// The runs, the newest first.
    pub runs: Vec<RunSummary>,
    /// The size of the whole store, with the copies of originals and the unpacked archives that runs share.
    pub disk_bytes: u64,
    pub retention: Retention,
    /// The runs that were removed to make room in the last 7 days, the latest first.
    pub removed: Vec<RemovedRun>,
    /// Runs that could not be read.
    pub problems: Vec<Problem>,
}

/// A run that was removed to make room.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RemovedRun {
    pub id: String,
    pub path: String,
    pub removed_at_ms: u64,
    /// What kind of run it was, such as "a batch's result".
    pub reason: String,
}

/// The history's limits. Past either, the least valuable runs are removed. Pinned runs and recent work stay.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Retention {
    pub runs: u64,
    pub bytes: u64,
}
