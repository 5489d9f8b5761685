//! Passes events and the hooks' messages through the attribution of lines, on their way to the rules.

use belljar_model::{CodeReading, Detail, Event, Finding};

use super::RunAnalyzer;
use crate::{lines_run::LinesRun, places_run::summary_with_outcome};

impl RunAnalyzer {
    /// The lines that have acted, in every step and pass so far.
    pub fn lines_run(&self) -> &LinesRun {
        &self.attribution.lines_run
    }

    /// Marks what has run of `code`, and has each flow's finding say whether its line did. `home` is the home folder
    /// inside.
    pub fn mark_code(&mut self, code: &mut CodeReading, home: &str) {
        self.attribution.lines_run.mark(code, &self.detector.files, home);
        let places = code.packages.iter().flat_map(|package| &package.places);
        let ends: Vec<_> = places.filter(|place| place.in_flow).collect();
        self.detector.reword(|finding| summary_with_outcome(finding, &ends));
    }

    /// Adds a finding that was made once the events had ended.
    pub fn import(&mut self, finding: Finding) {
        self.detector.import(finding);
    }

    /// Gives an event its line, and applies the rules to it.
    pub(super) fn detect(&mut self, event: &mut Event) {
        let silent = self.attribution.add(event, &self.detector.process_table, &self.detector.files);
        self.detector.add(event);
        if let Some(silent) = silent {
            self.detector.on_silent_process(event, &silent);
        }
    }

    /// Takes in a hook's message. Returns whether the event has become one that is to be recorded.
    pub(super) fn on_hook_message(&mut self, event: &mut Event) -> bool {
        let Detail::Hook(message) = &event.detail else { return false };
        let (processes, files) = (&self.detector.process_table, &self.detector.files);
        let Some((detail, source)) = self.attribution.on_message(event.pid, message, processes, files) else {
            return false;
        };
        (event.detail, event.source) = (detail, source.map(Box::new));
        match &event.detail {
            Detail::Dropped(text) => {
                self.dropped_files.push(text.clone());
                if !self.detector.sends_scripts() {
                    self.texts_to_scan.push(text.clone());
                }
            }
            _ => self.detector.on_environment(event),
        }
        true
    }
}
