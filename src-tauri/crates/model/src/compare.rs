//! Comparisons of two runs, and the formats that a run is exported in.

use serde::{Deserialize, Serialize};

use crate::{Finding, RunSummary, Upgrade};

/// The differences between two runs. Process ids, times, markers and temporary names are ignored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    pub first: RunSummary,
    pub second: RunSummary,
    /// What the second run does that the first didn't, in a sentence.
    pub headline: String,
    /// How their code differs. Null if they had the same input and the same dependencies.
    pub upgrade: Option<Upgrade>,
    pub new_findings: Vec<Finding>,
    pub gone_findings: Vec<Finding>,
    pub hosts: Differences,
    pub programs: Differences,
    /// The files that were read or tried, apart from routine ones.
    pub files_read: Differences,
    pub files_changed: Differences,
    pub refused_calls: Differences,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Differences {
    /// The items that only the second run has.
    pub new: Vec<String>,
    /// The items that only the first run has.
    pub gone: Vec<String>,
    /// How many items both runs have.
    pub same: u64,
    /// New items that the upgrade accounts for, or that differ from a gone one only by a version or a hash.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    pub folded_new: Vec<String>,
    /// The same for items that are gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<Vec<String>>", optional))]
    pub folded_gone: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Html,
    Markdown,
    Sarif,
    Jsonl,
}
