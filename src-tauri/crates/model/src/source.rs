//! Where code came from, when it was not a path on this machine.

use serde::{Deserialize, Serialize};

/// What Belljar fetched or read from standard input, pinned to the bytes that it got.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct FetchedSource {
    /// The URL, a package such as `npm:left-pad@1.3.0`, or `standard input`.
    pub name: String,
    pub kind: SourceKind,
    /// The address that the bytes came from after any redirects, without its query. Null for standard input.
    pub url: Option<String>,
    /// For a package, the version that was chosen.
    pub version: Option<String>,
    /// For a package, when its registry says that it was published, in milliseconds since 1970, UTC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub published_at_ms: Option<u64>,
    /// For a repository, the commit that was checked out.
    pub commit: Option<String>,
    /// For an archive or a file, the hash of what arrived.
    pub sha256: Option<String>,
    /// The name that a file was saved under, or the part of a repository that the URL named.
    pub path: Option<String>,
    /// For a pasted line, the command that runs the saved script with the line's interpreter, variables and arguments.
    pub command: Option<String>,
    /// Sentences on what belongs to it and was not fetched, such as submodules. Each is a doubt.
    pub unfetched: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    Git,
    Archive,
    /// An archive that a system's package manager installs, such as a .deb.
    SystemPackage,
    /// A script, or any other file that is not unpacked.
    #[default]
    File,
}

impl FetchedSource {
    /// The commit or hash, such as `commit 4b56f99…` or `SHA-256 9f86d08…`, in full.
    pub fn pin(&self) -> String {
        match &self.commit {
            Some(commit) => format!("commit {commit}"),
            None => format!("SHA-256 {}", self.sha256.as_deref().unwrap_or_default()),
        }
    }

    /// The name and the pin, with the address that it came from where that is another.
    pub fn describe(&self) -> String {
        let other = self.url.as_ref().filter(|url| !self.name.starts_with(url.trim_end_matches('/')));
        let from = other.map(|url| format!(" (from {url})")).unwrap_or_default();
        format!("{}{from}, {}", self.name, self.pin())
    }
}
