//! What is known before anything runs.

use serde::{Deserialize, Serialize};

use crate::{LayerState, Problem};

/// The project's path inside a sandbox.
pub const PROJECT: &str = "/project";
/// Inside a sandbox, the stand-in for dpkg, rpm and pacman.
pub const PACKAGE_SCRIPT: &str = "/run/belljar/package.bash";
/// Inside a sandbox, the start-up file that lets a build's shell go on past a missing tool. It evaluates nothing.
pub const SKIP_MISSING: &str = "/run/belljar/skip-missing.bash";

/// A dropped folder or file, looked at without running any of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Project {
    pub name: String,
    /// The path, for display only: bytes that are not UTF-8 are escaped.
    pub path: String,
    pub kind: ProjectKind,
    /// Where it came from, if it was fetched or read from standard input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub source: Option<crate::FetchedSource>,
    /// For an archive, the hash of the file that was unpacked.
    pub archive_sha256: Option<String>,
    /// For a file, the folder that "include its folder" would add. Null where that folder may not be shared.
    pub folder: Option<String>,
    /// Suggested commands, the likeliest first. The last is always "Open a shell here".
    pub commands: Vec<SuggestedCommand>,
    pub notices: Vec<Problem>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ProjectKind {
    Folder,
    File,
    Archive,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SuggestedCommand {
    pub label: String,
    /// The command, as it would be typed in a shell.
    pub line: String,
    /// Set if the command needs a program that this machine lacks.
    pub missing: Option<Problem>,
}

/// One line of `belljar doctor`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DoctorCheck {
    pub name: String,
    pub state: LayerState,
    pub detail: String,
    pub remedy: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Diagnosis {
    /// Whether a sandbox could be started.
    pub ok: bool,
    pub checks: Vec<DoctorCheck>,
}
