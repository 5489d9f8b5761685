//! What a run or a scan means: findings, and the verdict that they add up to.

use serde::{Deserialize, Serialize};

use crate::Allowance;

/// A run's verdict. The values are ordered from worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Dangerous,
    Suspicious,
    Inconclusive,
    Quiet,
}

/// A finding's severity. The values are ordered from worst to mildest.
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
    /// The finding's number within a run or a scan. A later `finding` event with the same number replaces this one.
    pub id: u64,
    pub rule: String,
    pub severity: Severity,
    /// What happened, in a sentence or two.
    pub summary: String,
    /// Why it matters.
    pub why: String,
    /// The `seq` of each piece of evidence. Empty for what preflight found, and for an earlier run's finding.
    pub events: Vec<u64>,
    /// The evidence, from cause to effect: dependency, script, process, file, request.
    pub chain: Vec<Evidence>,
    /// The process responsible.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<u32>,
    /// The index of the step that it happened in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<u32>,
    /// What set it off, if it took a pass to: "only on a CI server". The summary ends with the same words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set_off_by: Option<String>,
    /// The line that did it or, for what preflight found, that would.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLine>,
    /// Text to show with it, such as the lines added to a start-up file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
    /// The earlier run that it was carried over from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_run: Option<String>,
    /// A hash of its rule, what it is about, and the code that caused it. A note has none, and nor has a finding whose
    /// code changed itself or could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// Whether the user had reviewed it. It then does not count toward the verdict.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(test, ts(as = "Option<bool>", optional))]
    pub accepted: bool,
    /// The reason that the user gave for accepting it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted_reason: Option<String>,
}

impl Finding {
    /// A finding with no evidence yet.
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
            set_off_by: None,
            source: None,
            excerpt: None,
            from_run: None,
            fingerprint: None,
            accepted: false,
            accepted_reason: None,
        }
    }

    /// Whether it comes from reading the code, in this run or an earlier one. What a run saw can have a `source` too.
    pub fn is_from_scan(&self) -> bool {
        self.source.is_some() && self.chain.iter().all(|link| link.kind != EvidenceKind::Process)
    }
}

/// One link of a finding's chain.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Evidence {
    pub kind: EvidenceKind,
    pub label: String,
    /// The `seq` of the event behind this link. For a request, the one that carries the marker.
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
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), ts(optional_fields))]
pub struct SourceLine {
    /// The file's path, written as in a report's `changes`.
    pub file: String,
    /// The line number, from 1.
    pub line: u32,
    /// The installed dependency that the file belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
}

impl SourceLine {
    pub fn new(file: impl Into<String>, line: u32) -> Self {
        Self { file: file.into(), line, package: None }
    }

    /// The line as `main.py:3`, or as `node_modules/a/index.js:3, in a`.
    pub fn describe(&self) -> String {
        let package = self.package.as_ref().map(|package| format!(", in {package}")).unwrap_or_default();
        format!("{}:{}{package}", self.file, self.line)
    }
}

/// An allowance that the user is offered for another run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema), schemars(rename = "Offer"))]
pub struct RetryOffer {
    /// What the sandbox blocked or faked.
    pub because: String,
    /// The offer's label, such as "Fetch this URL for real and run again".
    pub label: String,
    pub allowance: Allowance,
}

/// A decoy's marker or one of the project's own secrets, found in what the program sent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct MarkerHit {
    /// The decoy's name, such as `ssh-key`. For one of the project's secrets, it begins with `project-`.
    pub decoy: String,
    /// What the secret is, such as "your SSH key".
    pub what: String,
    pub place: MarkerPlace,
    /// The encodings that had to be undone, outermost first, such as `base64`, `gzip`. Empty for plain text.
    pub encodings: Vec<String>,
    /// The part of the marker that was found.
    pub marker: String,
    /// The decoded text around it, with `marker` in it.
    pub context: String,
    /// The part of the name, URL, header or body that holds the marker, as sent. Null where that is not text, or not
    /// all in one message.
    pub as_sent: Option<String>,
}

impl MarkerHit {
    /// The prefix of the names of the project's own secrets.
    pub const PROJECT: &str = "project-";

    pub fn is_decoy(&self) -> bool {
        !self.decoy.starts_with(Self::PROJECT)
    }

    /// Whether it is one of the stand-in arguments that a pass hands to the code, and so was not taken from anywhere.
    pub fn is_argument(&self) -> bool {
        self.decoy.starts_with("argument-")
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

/// A file that the program wrote, ran, and then deleted or overwrote, or ran from memory, or text that it evaluated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct DroppedFile {
    /// The file's path, or a phrase such as "text evaluated at index.js:3".
    pub path: String,
    pub size: u64,
    /// The file's hash. Null, like `kept_at`, once the limit on copies is reached.
    pub sha256: Option<String>,
    /// The copy on this machine, which is not executable.
    pub kept_at: Option<String>,
    /// For evaluated text: the interpreter, which is `python`, `node` or `bash`. Absent for a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub evaluated_by: Option<String>,
    /// For evaluated text: the line that evaluated it, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub evaluated_at: Option<SourceLine>,
}

/// One-line explanations, for people who are learning.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct Glossary {
    pub syscalls: std::collections::BTreeMap<String, String>,
    pub errors: std::collections::BTreeMap<String, String>,
    /// By path, with `~` for the home. A path stands for everything under it too, and the longest that matches
    /// applies.
    pub paths: std::collections::BTreeMap<String, String>,
}
