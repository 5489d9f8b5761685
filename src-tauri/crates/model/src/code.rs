//! What reading a project's code by its syntax finds, and which of it a run saw happen.

use std::collections::BTreeMap;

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

impl PackageCode {
    /// Keeps at most so many places: those in flows, then those that did not run, and then some of each capability.
    pub fn keep_places(&mut self, most: usize) {
        if self.places.len() > most {
            let mut counts = BTreeMap::<_, usize>::new();
            let mut rank = |place: &SensitivePlace| {
                let count = counts.entry((place.in_flow, place.ran, place.capability)).or_default();
                *count += 1;
                (!place.in_flow, place.ran, *count)
            };
            let mut ranked: Vec<_> = self.places.drain(..).map(|place| (rank(&place), place)).collect();
            ranked.sort_by_key(|(rank, _)| *rank);
            self.places.extend(ranked.into_iter().take(most).map(|(_, place)| place));
            self.places.shrink_to_fit();
        }
        self.places.sort_by(|a, b| (!a.in_flow, &a.file, a.line).cmp(&(!b.in_flow, &b.file, b.line)));
    }
}

/// A file of code that was not read, or not all of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS, schemars::JsonSchema))]
pub struct SkippedFile {
    pub file: String,
    /// The end of a sentence about the file, such as "is larger than 16 MiB".
    pub reason: String,
}

impl SkippedFile {
    /// Whether its own interpreter would refuse it too, so that it hides nothing.
    pub fn is_malformed(&self) -> bool {
        ["has a syntax error", "is not valid"].iter().any(|start| self.reason.starts_with(start))
    }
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

impl CodeReading {
    /// The reading with few enough places to show and store. The counts in `capabilities` stay whole.
    pub fn trimmed(mut self) -> Self {
        for package in &mut self.packages {
            package.keep_places(if package.name.is_none() { 200 } else { 20 });
        }
        self
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_flows_what_did_not_run_and_a_place_of_each_capability() {
        let place = |line: u32| SensitivePlace {
            capability: if line == 98 { Capability::Programs } else { Capability::Network },
            file: "a.js".to_owned(),
            line,
            end_line: line,
            what: String::new(),
            function: None,
            in_flow: line == 100,
            ran: line == 1,
        };
        let own = PackageCode { places: (1..=100).map(place).collect(), ..PackageCode::default() };
        let packages = vec![own.clone(), PackageCode { name: Some("a".to_owned()), ..own }];
        let trimmed = CodeReading { packages, ..CodeReading::default() }.trimmed();
        let lines: Vec<u32> = trimmed.packages[1].places.iter().map(|place| place.line).collect();
        assert_eq!(lines, [100].into_iter().chain(2..=19).chain([98]).collect::<Vec<_>>());
        assert_eq!(trimmed.packages[0].places.len(), 100);
    }
}
