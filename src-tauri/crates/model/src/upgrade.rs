//! What differs between the code that two runs were of.

use serde::{Deserialize, Serialize};

use crate::{Capability, ChangeDetail, SensitivePlace};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Upgrade {
    /// The project's own files that differ. One whose name differs only by a version or a hash has its old name in `from`.
    pub files: Vec<ChangeDetail>,
    pub same_files: u64,
    pub dependencies: Vec<DependencyChange>,
    pub same_dependencies: u64,
    pub install_scripts: Vec<ScriptChange>,
    pub capabilities: Vec<NewCapability>,
    /// Sentences on what could not be compared.
    pub gaps: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DependencyChange {
    pub name: String,
    pub change: DependencyChangeKind,
    /// The versions that the first run had.
    pub before: Vec<String>,
    /// The versions that the second run had.
    pub after: Vec<String>,
}

/// The values are in the order in which they are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum DependencyChangeKind {
    /// The same version has other code or other install scripts.
    Content,
    Added,
    Version,
    Removed,
}

/// An install script that the second run's code has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ScriptChange {
    /// The dependency's name. Null for the project's own.
    pub package: Option<String>,
    pub change: ScriptChangeKind,
    /// Such as `postinstall: node setup.js`, or `setup.py`.
    pub script: String,
    /// What it was, if its text has changed.
    pub before: Option<String>,
}

/// The values are in the order in which they are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ScriptChangeKind {
    New,
    /// Its text has changed, or a file of the project's that it names.
    Changed,
    /// Its text is the same, but its package has changed, and so may what it runs.
    Same,
}

/// Something that a package can do in the second run, and could not in the first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct NewCapability {
    /// The dependency's name. Null for the project's own code.
    pub package: Option<String>,
    pub capability: Capability,
    /// Whether the second run saw it happen.
    pub did: bool,
    /// A line to look at. Null if reading found none.
    pub place: Option<SensitivePlace>,
}
