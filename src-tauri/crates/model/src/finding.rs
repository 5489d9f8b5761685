//! What a run or a scan means: findings, and the verdict that they add up to.

use serde::{Deserialize, Serialize};

use crate::Allowance;

/// Ordered from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Dangerous,
    Suspicious,
    Inconclusive,
    Quiet,
}

/// Ordered from worst to mildest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Dangerous,
    Suspicious,
    Note,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct Finding {
    /// Its number within a run or a scan. A later `finding` event with the same number replaces this one.
    pub id: u64,
    pub rule: String,
    pub severity: Severity,
    /// What happened, in a sentence or two.
    pub summary: String,
    /// Why it matters.
    pub why: String,
    /// The `seq` of each piece of evidence. Empty for what preflight found, and for an earlier run's finding.
    pub events: Vec<u64>,
    /// From cause to effect: dependency, script, process, file, request.
    pub chain: Vec<Evidence>,
    /// The process responsible.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<u32>,
    /// The index of the step that it happened in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<u32>,
    /// Where preflight found it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
    /// Text to show with it, such as the lines added to a start-up file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// The earlier run that it was carried over from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_run: Option<String>,
}

impl Finding {
    /// With no evidence yet.
    pub fn new(rule: &str, severity: Severity, summary: String, why: &str) -> Self {
        Self {
            id: 0,
            rule: rule.to_owned(),
            severity,
            summary,
            why: why.to_owned(),
            events: Vec::new(),
            chain: Vec::new(),
            process: None,
            step: None,
            source: None,
            excerpt: None,
            from_run: None,
        }
    }
}

/// One link of a finding's chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Evidence {
    pub kind: EvidenceKind,
    pub label: String,
    /// The event that it opens to. For a request, the one that carries the marker.
    pub event: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum EvidenceKind {
    Dependency,
    Script,
    Process,
    File,
    Request,
    Syscall,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct SourceLine {
    /// Relative to the project.
    pub file: String,
    /// From 1.
    pub line: u32,
}

/// Something that the user can allow for another try.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Offer {
    /// What stood in the program's way.
    pub because: String,
    /// Such as "Fetch this URL for real and run again".
    pub label: String,
    pub allowance: Allowance,
}

/// A decoy's marker or one of the project's own secrets, found in what the program sent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct MarkerHit {
    /// The decoy's name, such as `ssh-key`. For one of the project's secrets, it begins with `project-`.
    pub decoy: String,
    /// Such as "your SSH key".
    pub what: String,
    pub place: MarkerPlace,
    /// What had to be undone to find it, outermost first, such as `base64`, `gzip`. Empty for plain text.
    pub encodings: Vec<String>,
    /// The part of the marker that was found.
    pub marker: String,
    /// The decoded text around it, with `marker` in it.
    pub context: String,
    /// The stretch of the name, URL, header or body that holds it, as sent. Null where that is not text, or not
    /// all in one message.
    pub as_sent: Option<String>,
}

impl MarkerHit {
    /// Begins the name of each of the project's own secrets.
    pub const PROJECT: &str = "project-";

    pub fn is_decoy(&self) -> bool {
        !self.decoy.starts_with(Self::PROJECT)
    }

    /// Whether it is a private key of the project's, or a secret that came with the text of its file.
    pub fn is_from_file(&self) -> bool {
        self.decoy.starts_with("project-file")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum MarkerPlace {
    Name,
    Url,
    /// The `Authorization` header.
    Login,
    Header,
    Body,
    /// Spread over several look-ups or requests, of which this is the last.
    Pieces,
}

/// A file that the program wrote, ran, and then deleted or overwrote, or ran from memory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct DroppedFile {
    pub path: String,
    pub size: u64,
    /// Null, like `kept_at`, for a file past the cap.
    pub sha256: Option<String>,
    /// The copy on this machine, which is not executable.
    pub kept_at: Option<String>,
}

/// One-line explanations, for people who are learning.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Glossary {
    pub syscalls: std::collections::BTreeMap<String, String>,
    pub errors: std::collections::BTreeMap<String, String>,
    /// A path, with `~` for the home, that stands for everything under it too. The longest that fits applies.
    pub paths: std::collections::BTreeMap<String, String>,
}
