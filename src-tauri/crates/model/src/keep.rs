//! Taking a run's files out of the sandbox.

use serde::{Deserialize, Serialize};

use crate::Change;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct KeepRequest {
    /// The paths that the user named, as in a report's `changes`. A folder stands for everything under it. With no
    /// `ticked` either, all of the project's changes are meant.
    pub paths: Vec<String>,
    /// More paths to keep, which don't count as chosen by name.
    pub ticked: Vec<String>,
    /// The folder to save the files in. Null to apply them to the original.
    pub to: Option<String>,
    /// The user knows that the run was found dangerous.
    pub confirmed: bool,
    /// The user has seen that something is left out, and wants the rest all the same.
    pub partial: bool,
}

/// What keeping would do, or did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct KeepSummary {
    /// The folder that is written.
    pub target: String,
    pub kept: Vec<Change>,
    pub left_out: Vec<Exclusion>,
    /// The files that are kept without the set-id bit that the run gave them.
    pub set_id_dropped: Vec<String>,
    /// What prevents keeping anything, such as a file that has changed since the run.
    pub conflicts: Vec<Exclusion>,
    /// The run was found dangerous, and the request is not `confirmed`.
    pub needs_confirmation: bool,
}

/// As much of a `KeepSummary` as the window shows at once, and the whole length of each of its lists.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct KeepPage {
    pub shown: KeepSummary,
    /// How many kept changes come before those that are shown. The other lists are shown from their start.
    pub from: usize,
    pub kept: usize,
    pub left_out: usize,
    pub set_id_dropped: usize,
    pub conflicts: usize,
}

impl KeepSummary {
    /// Up to `rows` of the kept changes, beginning at `from`, and the first `exclusions` of each other list.
    pub fn page(&self, from: usize, rows: usize, exclusions: usize) -> KeepPage {
        let shown = Self {
            target: self.target.clone(),
            kept: self.kept.iter().skip(from).take(rows).cloned().collect(),
            left_out: self.left_out.iter().take(exclusions).cloned().collect(),
            set_id_dropped: self.set_id_dropped.iter().take(exclusions).cloned().collect(),
            conflicts: self.conflicts.iter().take(exclusions).cloned().collect(),
            needs_confirmation: self.needs_confirmation,
        };
        KeepPage {
            shown,
            from,
            kept: self.kept.len(),
            left_out: self.left_out.len(),
            set_id_dropped: self.set_id_dropped.len(),
            conflicts: self.conflicts.len(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Exclusion {
    pub path: String,
    pub reason: String,
    /// Whether naming this path itself would keep it.
    pub can_be_named: bool,
}
