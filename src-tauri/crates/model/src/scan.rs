//! What preflight finds in a project without running any of it.

use serde::{Deserialize, Serialize};

use crate::{Finding, Problem, SuggestedCommand};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Scan {
    /// Where it came from, if it was fetched or read from standard input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub source: Option<crate::FetchedSource>,
    pub entry_points: Vec<EntryPoint>,
    pub findings: Vec<Finding>,
    pub commands: Vec<SuggestedCommand>,
    /// How many files were looked at.
    pub files: u64,
    /// What could not be read, parsed or finished. A run can't be quiet while there is any.
    pub notices: Vec<Problem>,
    /// The kinds of code in the project, the largest first.
    #[serde(default)]
    pub languages: Vec<Language>,
    /// What the project's code, and that of the dependencies in its folder, can do.
    #[serde(default)]
    pub code: crate::CodeReading,
}

/// A project's files of one kind of code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Language {
    /// Such as "Python" or "Elixir".
    pub name: String,
    pub files: u64,
    /// The first few of those files, relative to the project.
    pub examples: Vec<String>,
    /// Whether Belljar knows how such code is installed and started.
    pub is_understood: bool,
    /// Whether it is a main part of the project, rather than a helper or an example.
    pub is_main: bool,
}

/// Code that runs without being asked for by name.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct EntryPoint {
    /// The file's path, relative to the project.
    pub file: String,
    /// The line number, from 1.
    pub line: u32,
    pub trigger: Trigger,
    pub kind: EntryPointKind,
    /// The command line, the code or the setting, as written.
    pub command: String,
    /// When it is triggered, such as "VS Code runs this task when the folder is opened."
    pub when: String,
    /// For a command, the folder that it runs in, relative to the project. Empty for the project itself.
    pub folder: String,
    /// For one of a package's scripts, its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub script: Option<String>,
    /// Whether a vetting must exercise it to be quiet.
    #[serde(default)]
    pub runnable: bool,
    /// In a report: whether the run was seen to exercise it.
    #[serde(default)]
    pub exercised: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// Opening the folder in an editor or agent, or entering it in a shell.
    Open,
    Git,
    Install,
    /// Building or testing.
    Build,
    Start,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EntryPointKind {
    /// `command` is a line for a shell. It is exercised when that line is run.
    Command,
    /// The file itself is code that a tool loads. It is exercised when it is run, or an interpreter or a compiler reads it.
    Code,
    /// It changes what a tool fetches or runs. It is exercised when a package manager or git reads its file.
    Setting,
}

/// A harmless project that comes with Belljar.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Example {
    pub name: String,
    pub title: String,
    pub summary: String,
}
