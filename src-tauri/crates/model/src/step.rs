//! The steps of a vetting. Each starts on the files that the last one left.

use serde::{Deserialize, Serialize};

use crate::{Layers, Outcome, Profile, RealHost};

/// A step as it is proposed and edited.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct PlanStep {
    pub label: String,
    pub kind: StepKind,
    /// As it would be typed in a shell.
    pub line: String,
    /// A profile's name or file.
    pub profile: String,
    /// How long it is watched. Reaching this is as good as finishing. Null for a step that must finish.
    pub bound_ms: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// What an editor would run by itself.
    Open,
    Install,
    Start,
    /// A failure here is the tests' own business, and casts no doubt on the verdict.
    Test,
    /// It sets off one more entry point, such as a build script or a git hook. A failure here is like that of a test.
    Trigger,
}

/// A step has begun. Process ids start again with each step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct StepStart {
    /// Into the run's `plan`.
    pub index: u32,
    pub label: String,
    pub command: Vec<String>,
    /// With the step's bound as its time limit.
    pub profile: Profile,
    pub layers: Layers,
    pub real_hosts: Vec<RealHost>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct StepEnd {
    pub index: u32,
    pub label: String,
    /// Null for a step that could not be started.
    pub outcome: Option<Outcome>,
    /// It was ended because its time was up, as planned.
    pub reached_bound: bool,
    pub summary: String,
}
