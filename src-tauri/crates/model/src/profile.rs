//! What a run may see, reach and use.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{NetworkPolicy, Problem, Usage, units};

/// A profile with every inherited value filled in.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Profile {
    pub name: String,
    /// What the profile is for.
    pub summary: String,
    /// The file that the profile came from. Null for a built-in profile.
    pub file: Option<String>,
    pub project: ProjectAccess,
    /// Whether the toolchains in the user's home are shared, read-only.
    pub toolchains: bool,
    /// Whether the home and the environment hold believable credentials, each with a marker.
    pub decoys: bool,
    /// Whether Python, Node and bash get hooks that tell the lines behind their acts.
    #[serde(default)]
    pub hooks: bool,
    /// The user's files that are shared, read-only, at their own paths.
    pub share: Vec<String>,
    pub pretend: PretendOptions,
    pub network: NetworkPolicy,
    pub limits: Limits,
    pub env: BTreeMap<String, String>,
    /// A sentence on the files that the code can see.
    pub sees: String,
    /// A sentence on the network that the code can reach.
    pub reaches: String,
}

impl Profile {
    /// Brings `sees` and `reaches` up to date.
    pub fn describe(&mut self) {
        let project = match self.project {
            ProjectAccess::CopyOnWrite => "Its own copy of the project",
            ProjectAccess::ReadOnly => "The project, read-only",
        };
        let home = if self.decoys { "a home full of decoys" } else { "an empty home" };
        let shared: String = self.share.iter().map(|path| format!("{path}, ")).collect();
        let toolchains = if self.toolchains { " and toolchains" } else { "" };
        self.sees = format!("{project}, {home}, {shared}and your system's programs{toolchains}.");
        self.reaches = self.network.describe();
    }
}

/// What the sandbox is made to look like.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), schemars(rename = "Pretend"))]
pub struct PretendOptions {
    /// Whether the sandbox has the variables of a CI job.
    pub ci: bool,
    /// Whether the program seems to be root, with stand-ins for sudo and throwaway system folders. There is no real
    /// privilege.
    pub root: bool,
}

/// The profiles that loaded, the default first, and why the others did not.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct ProfileList {
    pub profiles: Vec<Profile>,
    pub problems: Vec<Problem>,
    /// The names of the profiles that did not load.
    pub broken: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ProjectAccess {
    CopyOnWrite,
    ReadOnly,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Limits {
    pub time_ms: u64,
    pub cpu_ms: u64,
    pub memory_bytes: u64,
    /// The number of processes. Threads count too.
    pub processes: u64,
    pub disk_bytes: u64,
    pub output_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Time,
    Cpu,
    Memory,
    Processes,
    Disk,
    Output,
}

impl Limit {
    pub const ALL: [Self; 6] =
        [Self::Time, Self::Cpu, Self::Memory, Self::Processes, Self::Disk, Self::Output];
}

impl Limits {
    pub fn get(mut self, limit: Limit) -> u64 {
        *self.of(limit)
    }

    pub fn of(&mut self, limit: Limit) -> &mut u64 {
        match limit {
            Limit::Time => &mut self.time_ms,
            Limit::Cpu => &mut self.cpu_ms,
            Limit::Memory => &mut self.memory_bytes,
            Limit::Processes => &mut self.processes,
            Limit::Disk => &mut self.disk_bytes,
            Limit::Output => &mut self.output_bytes,
        }
    }

    /// The limit that this usage exceeds, if any. The time limit is enforced by a timer instead.
    pub fn passed_by(&self, usage: &Usage) -> Option<Limit> {
        let passed = [
            (Limit::Processes, usage.peak_processes > self.processes),
            (Limit::Memory, usage.peak_memory_bytes > self.memory_bytes),
            // The kernel stops any one file at exactly this size.
            (Limit::Disk, usage.disk_bytes >= self.disk_bytes),
            (Limit::Output, usage.output_bytes > self.output_bytes),
            (Limit::Cpu, usage.cpu_ms > self.cpu_ms),
        ];
        passed.into_iter().find_map(|(limit, passed)| passed.then_some(limit))
    }

    /// One limit with its value, such as "memory limit (512 MiB)".
    pub fn describe(&self, limit: Limit) -> String {
        let (name, value) = match limit {
            Limit::Time => ("time", units::show_duration(self.time_ms)),
            Limit::Cpu => ("CPU time", units::show_duration(self.cpu_ms)),
            Limit::Memory => ("memory", units::show_size(self.memory_bytes)),
            Limit::Processes => ("processes", format!("{}, threads included", self.processes)),
            Limit::Disk => ("disk", units::show_size(self.disk_bytes)),
            Limit::Output => ("output", units::show_size(self.output_bytes)),
        };
        format!("{name} limit ({value})")
    }
}
