//! What a run was, and how it ended.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    DroppedFile, EntryPoint, Exercise, Finding, HostUse, Installation, Limit, PlanStep, Preview, Problem,
    Profile, RealHost, RetryOffer, StepEnd, TerminalSize, Verdict,
};

/// The `format` of a report, and the version of a stored run.
pub const FORMAT: u32 = 1;

/// What is known of a run from its start.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct RunInfo {
    pub format: u32,
    pub id: String,
    /// Milliseconds since 1970, UTC.
    pub started_at_ms: u64,
    /// The folder or file that was given, or the name of its `source`.
    pub path: String,
    /// Where it came from, if it was fetched or read from standard input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub source: Option<crate::FetchedSource>,
    /// The run whose files this one started from.
    pub from: Option<String>,
    /// A vetting's steps, or empty for a plain run. In a vetting, `command`, `profile` and `layers` are the first
    /// step's.
    pub plan: Vec<PlanStep>,
    pub command: Vec<String>,
    pub profile: Profile,
    pub layers: Layers,
    /// The home folder as the program sees it.
    pub home: String,
    pub trace_all: bool,
    /// Whether a vetting was told to leave out its passes.
    #[serde(default)]
    pub quick: bool,
    /// The terminal's size at the start. Null where the output went to pipes.
    pub terminal: Option<TerminalSize>,
    /// The hosts that the run could really reach without asking.
    pub real_hosts: Vec<RealHost>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Report {
    #[serde(flatten)]
    pub info: RunInfo,
    /// The hash of the file or archive, or of a folder's names, modes and contents. Null if it was too large, or
    /// changed while it was read.
    pub input_sha256: Option<String>,
    /// Which of those was hashed. A repository counts as a folder. Null where it is not known.
    #[serde(default)]
    pub input_kind: Option<crate::ProjectKind>,
    pub outcome: Outcome,
    /// How the program ended, as a sentence. For a vetting, it tells of the first step that failed.
    pub summary: String,
    /// The uncaught error that the summary names.
    #[serde(default)]
    pub error: Option<ProgramError>,
    /// What was seen of the sandbox's part in that ending, as a sentence.
    #[serde(default)]
    pub sandbox_part: Option<String>,
    /// Whether the summary is shown before the verdict: for a plain run or a script of the user's, unless the verdict
    /// is dangerous or suspicious.
    #[serde(default)]
    pub leads_with_summary: bool,
    pub usage: Usage,
    pub changes: Vec<Change>,
    /// What an installer, or any code under a pretended root, would install, enable and write. Empty for other runs.
    #[serde(default)]
    pub installation: Installation,
    pub hosts: Vec<HostUse>,
    pub previews: Vec<Preview>,
    pub counts: Counts,
    /// The number of calls by name: the refused ones or, with `--trace all`, every one.
    pub syscalls: BTreeMap<String, u64>,
    pub notices: Vec<Problem>,
    pub verdict: Verdict,
    /// The verdict in plain words, with how many entry points were not exercised.
    pub headline: String,
    /// What keeps the run from being conclusive.
    pub doubts: Vec<String>,
    /// The first thing that kept the run from showing everything. Only a run with a doubt has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub obstacle: Option<Obstacle>,
    /// What to do next.
    pub advice: Vec<String>,
    /// The findings, the worst first.
    pub findings: Vec<Finding>,
    pub entry_points: Vec<EntryPoint>,
    /// What the project and each dependency can do, and did.
    #[serde(default)]
    pub code: crate::CodeReading,
    /// The hosts, URLs and hashes that the run and the reading turned up.
    #[serde(default)]
    pub indicators: Vec<crate::Indicator>,
    /// A vetting's steps, as far as it got.
    pub steps: Vec<StepEnd>,
    /// The passes that followed those steps.
    #[serde(default)]
    pub passes: Vec<StepEnd>,
    /// Allowances for another run, the likeliest to help first.
    pub offers: Vec<RetryOffer>,
    pub dropped_files: Vec<DroppedFile>,
    pub dropped_events: u64,
    /// A vetting's short answer. A plain run has none, and nor has a vetting whose Belljar was ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub overview: Option<crate::Overview>,
    /// The exercise's result. Only a run that was given an output to expect has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub exercise: Option<Exercise>,
}

/// The error that ended a program, as read from its output. The program can forge it, so no verdict depends on it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct ProgramError {
    /// A name such as `TypeError`, or Belljar's words for the kind, such as `compile error`.
    pub name: String,
    /// The innermost line that it names in the project's own files.
    pub source: Option<crate::SourceLine>,
}

/// What stood in a run's way, and how to clear it. Its text can quote the project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Obstacle {
    /// Whole sentences, such as "The install was clean. The start failed: it needs MONGODB_URL."
    pub summary: String,
    /// The line of the program's output that shows it, if there is one.
    pub error: Option<String>,
    pub remedy: String,
}

impl Report {
    /// The summary, and then the sandbox's part.
    pub fn ending(&self) -> String {
        self.sandbox_part.iter().fold(self.summary.clone(), |summary, part| format!("{summary} {part}"))
    }

    /// Whether the program, or a step of the vetting, ended other than with status 0 or as planned.
    pub fn has_failure(&self) -> bool {
        let is_failure = |outcome: Outcome| outcome != Outcome::Exited { code: 0 };
        let has_failed = |step: &StepEnd| !step.reached_bound && step.outcome.is_none_or(is_failure);
        // A summary that tells of no one step comes with no word on the sandbox.
        self.sandbox_part.is_some()
            && (self.steps.iter().any(has_failed) || (self.steps.is_empty() && is_failure(self.outcome)))
    }

    /// Whether the time limit that ended the run was only its last step's planned bound.
    pub fn reached_bound(&self) -> bool {
        matches!(self.outcome, Outcome::Limit { .. })
            && self.steps.last().is_some_and(|step| step.reached_bound)
    }

    /// What went unseen, less what the obstacle's summary says already.
    pub fn gaps_beside_obstacle(&self) -> Vec<String> {
        let gaps = self.overview.as_ref().map_or(&self.doubts, |overview| &overview.not_looked_at);
        let said = self.obstacle.as_ref().map_or("", |obstacle| obstacle.summary.as_str());
        gaps.iter().filter(|gap| !said.ends_with(gap.as_str())).cloned().collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Outcome {
    Exited {
        code: i32,
    },
    Signalled {
        signal: i32,
    },
    /// The user stopped it.
    Stopped,
    /// Belljar could not go on. A notice says why.
    Interrupted,
    Limit {
        limit: Limit,
    },
}

/// What was really in force, as read back from inside the sandbox.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Layers {
    pub bubblewrap: BubblewrapLayer,
    pub landlock: LandlockLayer,
    pub seccomp: Layer,
    pub workspace: WorkspaceLayer,
    pub network: Layer,
    pub limits: LimitsLayer,
}

impl Layers {
    /// Each layer with its name, outermost first.
    pub fn named(&self) -> [(&'static str, &Layer); 6] {
        [
            ("bubblewrap", &self.bubblewrap.layer),
            ("Landlock", &self.landlock.layer),
            ("seccomp", &self.seccomp),
            ("workspace", &self.workspace.layer),
            ("network", &self.network),
            ("limits", &self.limits.layer),
        ]
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Layer {
    pub state: LayerState,
    pub detail: String,
}

impl Layer {
    pub fn new(state: LayerState, detail: impl Into<String>) -> Self {
        Self { state, detail: detail.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum LayerState {
    On,
    Partial,
    Off,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct BubblewrapLayer {
    #[serde(flatten)]
    pub layer: Layer,
    /// The namespaces found to differ from Belljar's own.
    pub namespaces: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct LandlockLayer {
    #[serde(flatten)]
    pub layer: Layer,
    /// The ABI in use. 0 without Landlock.
    pub abi: u32,
    pub files: bool,
    pub scopes: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct WorkspaceLayer {
    #[serde(flatten)]
    pub layer: Layer,
    pub mode: WorkspaceMode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum WorkspaceMode {
    Overlay,
    Copy,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct LimitsLayer {
    #[serde(flatten)]
    pub layer: Layer,
    /// What enforces the limits on memory and processes.
    #[serde(default)]
    pub by: Enforcer,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Enforcer {
    Cgroup,
    #[default]
    Monitor,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Usage {
    /// The run's duration. Pauses don't count.
    pub wall_ms: u64,
    pub cpu_ms: u64,
    pub peak_memory_bytes: u64,
    pub peak_processes: u64,
    pub disk_bytes: u64,
    pub output_bytes: u64,
}

/// Numbers of events. The blocked and refused counts leave routine events out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Counts {
    pub events: u64,
    pub routine: u64,
    pub processes: u64,
    pub blocked_files: u64,
    pub blocked_network: u64,
    pub refused_syscalls: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct Change {
    /// The path: relative inside the project, `~/…` in the home, absolute elsewhere.
    pub path: String,
    pub change: ChangeKind,
    /// The old path of a renamed file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(rename = "type")]
    pub entry: EntryKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    Renamed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    File,
    Directory,
    Symlink,
    /// A FIFO, socket or device.
    Special,
}

/// What a front end receives from a run, in order. `Finished` comes once, last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Update {
    Events(Vec<crate::Event>),
    Finished(Box<Report>),
}
