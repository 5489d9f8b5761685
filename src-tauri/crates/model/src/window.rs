//! The messages between the window's page and the process behind it. None is stored.

use serde::{Deserialize, Serialize};

use crate::{Allowance, Frontend, PlanStep, Problem, RunInfo, Update};

/// The files that the page asks about or wants run.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(untagged)]
pub enum RunSubject {
    /// An opened path, by its `OpenedPath.id`.
    Opened { id: usize, include_folder: bool },
    /// The files that a stored run left.
    Stored { run: String },
}

/// The page's request to start a run.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StartRequest {
    pub subject: RunSubject,
    pub task: RunTask,
    pub allowances: Vec<Allowance>,
    pub trace_all: bool,
}

/// One command or a whole vetting. Profiles are given by name, never by path.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RunTask {
    Command { line: String, profile: String },
    Vetting { steps: Vec<PlanStep>, quick: bool },
}

/// What the page is told of one run: `started`, then updates up to the report, or `lost` in the report's place.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum RunMessage {
    Started(Box<RunInfo>),
    Update(Update),
    Lost(Problem),
}

/// What the page is told without asking.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum AppEvent {
    /// Something is being dragged over the window, or no longer is.
    Drag { over: bool },
    /// Paths were opened. `problem` says why some were left out, or why the last page ended.
    Opened { paths: Vec<OpenedPath>, problem: Option<Problem> },
    /// An address was dropped. Nothing is fetched until the user asks for it.
    SourceDropped { text: String },
    /// A run was picked in the tray or in a notification.
    Show { run: String },
    /// The user was about to quit, and wants to go back to what is not saved.
    ShowUnsaved,
    /// Another process has a run going on. The page may be told twice.
    ExternalRun { info: Box<RunInfo>, frontend: Frontend },
}

/// A path that the user opened. The page knows it by its number and its file name only.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct OpenedPath {
    pub id: usize,
    pub name: String,
    /// It is a URL, a package or a pasted line, which is fetched when it is prepared.
    pub is_remote: bool,
    /// It came from a second launch, or from any other program on the session bus.
    pub handed_over: bool,
    /// The stored run that it was opened to repeat, whose choices it starts with.
    pub again: Option<String>,
}

/// A `KeepRequest` as the page gives it, with numbers in place of the ticked paths and the destination's.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct KeepSelection {
    pub named: Vec<String>,
    pub ticked: crate::TickedLeaves,
    /// The number of a folder that the user picked. Null for the original.
    pub destination: Option<usize>,
    pub confirmed: bool,
    pub partial: bool,
}

/// How Belljar is set up on this desktop.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DesktopSettings {
    /// A double-click on a script opens Belljar.
    pub opens_scripts: bool,
    /// The desktop entry that `opens_scripts` needs is installed.
    pub installed: bool,
    pub has_tray: bool,
    pub version: String,
}
