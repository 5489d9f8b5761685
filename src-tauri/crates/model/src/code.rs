//! What reading a project's code by its syntax finds, and which of it a run saw happen.

use serde::{Deserialize, Serialize};

/// Something sensitive that code can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    /// Reads keys, credentials or other private files.
    Secrets,
    /// Reads the whole environment.
    Environment,
    Network,
    /// Starts programs.
    Programs,
    /// Evaluates text as code.
    Evaluation,
    /// Writes start-up files.
    StartUp,
}

/// A sensitive place in the code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct SensitivePlace {
    pub capability: Capability,
    /// The file's path, written as in a report's `changes`.
    pub file: String,
    /// The first and last line of the call or command, from 1.
    pub line: u32,
    pub end_line: u32,
    /// What is used there, such as `https.request` or `~/.ssh/id_rsa`.
    pub what: String,
    /// The outermost named function that holds it, as `name` or `Class.method`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// Whether it is one end of a flow.
    pub in_flow: bool,
    /// In a report: whether the run was seen to reach it.
    pub ran: bool,
}

/// What a package can do of one capability, and whether it did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct CapabilityUse {
    pub capability: Capability,
    /// How many places the reading found.
    pub places: u32,
    /// How many of those ran.
    pub ran: u32,
    /// Whether the run saw the package do it, at one of those places or elsewhere.
    pub did: bool,
}

/// The code of the project itself, or of one dependency.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct PackageCode {
    /// The dependency's name. Null for the project's own code.
    pub name: Option<String>,
    pub version: Option<String>,
    /// Where its files are, written as in a report's `changes`. Empty for the project's own code.
    pub folder: String,
    /// How many of its files were read.
    pub files: u32,
    /// A hash of the names and contents of those files.
    pub sha256: String,
    /// The scripts that run when it is installed, such as `postinstall: node setup.js`.
    pub install_scripts: Vec<String>,
    pub capabilities: Vec<CapabilityUse>,
    /// Its places, those in flows first. `capabilities` counts any that are left out.
    pub places: Vec<SensitivePlace>,
}

/// A file of code that was not read, or not all of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct SkippedFile {
    pub file: String,
    /// The end of a sentence about the file, such as "is larger than 16 MiB".
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct CodeReading {
    /// The project's own code, and then its dependencies by name.
    pub packages: Vec<PackageCode>,
    pub skipped: Vec<SkippedFile>,
    /// The fixed URLs that the project's own code, or a flow in a dependency, would contact.
    pub urls: Vec<String>,
}

/// A host, URL or hash for a reviewer to look up or block.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Indicator {
    pub kind: IndicatorKind,
    pub value: String,
    /// Where it is from, such as "contacted" or "in the code".
    pub seen: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum IndicatorKind {
    Host,
    Url,
    Sha256,
}
