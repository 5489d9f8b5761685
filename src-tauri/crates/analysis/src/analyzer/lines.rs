//! Passes events and the hooks' messages through the attribution of lines, on their way to the rules.

use belljar_model::{Detail, Event};

use super::RunAnalyzer;
use crate::lines_run::LinesRun;

impl RunAnalyzer {
    /// The lines that have acted, in every step and pass so far.
    pub fn lines_run(&self) -> &LinesRun {
        &self.attribution.lines_run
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
            Detail::Dropped(text) => self.dropped_files.push(text.clone()),
            _ => self.detector.on_environment(event),
        }
        true
    }
}
