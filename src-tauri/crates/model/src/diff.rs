//! A run's changes, looked at closely.

use serde::{Deserialize, Serialize};

use crate::{Change, EntryKind};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ChangeDetail {
    #[serde(flatten)]
    pub change: Change,
    /// Null for what was added. For a renamed file, as it was under its old name.
    pub before: Option<FileState>,
    /// Null for what was deleted.
    pub after: Option<FileState>,
    /// The last process that was seen to touch it.
    pub by: Option<Author>,
    /// The folder of bulk that it lies in, such as `node_modules`. Views fold these.
    pub bulk: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileState {
    #[serde(rename = "type")]
    pub entry: EntryKind,
    /// The permission bits, set-id and sticky included.
    pub mode: u32,
    pub size: u64,
    /// What a link points at.
    pub target: Option<String>,
    /// Of a regular file. In a list of changes, only `before` has it.
    pub sha256: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Author {
    pub pid: u32,
    /// The program, or the script that an interpreter ran.
    pub name: String,
    /// The `seq` of the call.
    pub event: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct FileDiff {
    #[serde(flatten)]
    pub detail: ChangeDetail,
    pub contents: Contents,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Contents {
    /// They are the same, or it is no regular file.
    Same,
    Text {
        hunks: Vec<Hunk>,
    },
    /// `format` is such as "ELF program". The sizes and hashes are in `before` and `after`.
    Binary {
        format: String,
    },
    /// A true diff can't be given.
    Unknown {
        reason: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Hunk {
    /// From 1.
    pub old_start: u64,
    pub new_start: u64,
    pub lines: Vec<DiffLine>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DiffLine {
    pub kind: LineKind,
    /// With its line end, if it has one.
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Same,
    Added,
    Removed,
}
