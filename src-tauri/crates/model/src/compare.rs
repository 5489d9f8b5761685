//! Two runs side by side, and a run as a file to send.

use serde::{Deserialize, Serialize};

use crate::{Finding, RunSummary};

/// Process ids, times, markers and temporary names are ignored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Comparison {
    pub first: RunSummary,
    pub second: RunSummary,
    /// What the second does that the first didn't, in a sentence.
    pub headline: String,
    pub new_findings: Vec<Finding>,
    pub gone_findings: Vec<Finding>,
    pub hosts: Differences,
    pub programs: Differences,
    /// Read or tried, routine aside.
    pub files_read: Differences,
    pub files_changed: Differences,
    pub refused_calls: Differences,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Differences {
    /// Only in the second run.
    pub new: Vec<String>,
    /// Only in the first.
    pub gone: Vec<String>,
    /// How many are in both.
    pub same: u64,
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
