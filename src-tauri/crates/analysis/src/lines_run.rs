//! The lines of code that a run was seen to act from.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

use belljar_model::Capability;

/// Files are written as in a report's `changes`. The hooks' word is behind it, so it may label a place and never clears one.
#[derive(Debug, Clone, Default)]
pub struct LinesRun {
    /// Every line that was on the stack of an act.
    lines: BTreeMap<String, BTreeSet<(Capability, u32)>>,
}

impl LinesRun {
    pub fn add(&mut self, capability: Capability, file: &str, line: u32) {
        self.lines.entry(file.to_owned()).or_default().insert((capability, line));
    }

    pub fn has(&self, capability: Capability, file: &str, lines: RangeInclusive<u32>) -> bool {
        let (first, last) = (*lines.start(), *lines.end().max(lines.start()));
        self.lines
            .get(file)
            .is_some_and(|ran| ran.range((capability, first)..=(capability, last)).next().is_some())
    }

    /// Each file that acted, with what it did.
    pub fn acts(&self) -> impl Iterator<Item = (&str, Capability)> {
        self.lines
            .iter()
            .flat_map(|(file, ran)| ran.iter().map(|(capability, _)| (file.as_str(), *capability)))
    }
}
