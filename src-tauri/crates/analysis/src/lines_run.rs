//! The lines of code that a run was seen to act from.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use belljar_model::Capability;

/// Past either of these, a line counts as not run.
const MAX_FILES: usize = 20_000;
const MAX_LINES: usize = 500_000;

/// Files are written as in a report's `changes`. The hooks' word is behind it, so it may label a place and never clears one.
#[derive(Debug, Clone, Default)]
pub struct LinesRun {
    /// Every line that was on the stack of an act.
    lines: BTreeMap<String, FileLines>,
    count: usize,
}

#[derive(Debug, Clone, Default)]
struct FileLines {
    ran: BTreeSet<(Capability, u32)>,
    /// What the file did itself, and not merely led to.
    did: BTreeSet<Capability>,
}

impl LinesRun {
    pub fn add(&mut self, capability: Capability, file: &str, line: u32) {
        self.add_caller(capability, file, line);
        if let Some(lines) = self.lines.get_mut(file) {
            lines.did.insert(capability);
        }
    }

    /// Adds a line that only led to an act, such as the import of a dependency that then acted by itself.
    pub fn add_caller(&mut self, capability: Capability, file: &str, line: u32) {
        if self.count < MAX_LINES && (self.lines.len() < MAX_FILES || self.lines.contains_key(file)) {
            let is_new = self.lines.entry(file.to_owned()).or_default().ran.insert((capability, line));
            self.count += usize::from(is_new);
        }
    }

    pub fn has(&self, capability: Capability, file: &str, lines: RangeInclusive<u32>) -> bool {
        let (first, last) = (*lines.start(), *lines.end().max(lines.start()));
        self.lines
            .get(file)
            .is_some_and(|lines| lines.ran.range((capability, first)..=(capability, last)).next().is_some())
    }

    /// Each file that acted, or led to an act.
    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.lines.keys().map(String::as_str)
    }

    /// Each file that acted, with what it did.
    pub fn acts(&self) -> impl Iterator<Item = (&str, Capability)> {
        self.lines
            .iter()
            .flat_map(|(file, lines)| lines.did.iter().map(|capability| (file.as_str(), *capability)))
    }
}
