//! Follows a pass. Its events go through the same rules as a step's, but its failure is no doubt, and what it changes is
//! thrown away with its fork of the files.

use belljar_model::{
    Change, Detail, EntryKind, Event, LiveChange, Pass, PlanStep, StepEnd, StepStart, Stimulus,
};

use super::RunAnalyzer;
use crate::driver_messages::DriverMessage;

/// How many of a pass's changed files the rules look at. Each call that changed one has been judged already.
const MAX_CHANGES: usize = 100_000;

impl RunAnalyzer {
    /// The ordinary step that a pass goes back to, through any earlier passes.
    fn repeated_step(&self, pass: &Pass) -> Option<&PlanStep> {
        let earlier =
            self.passes.iter().find(|end| end.index == pass.repeats).and_then(|end| end.pass.as_ref());
        earlier.map_or(self.plan.get(pass.repeats as usize), |earlier| self.repeated_step(earlier))
    }

    pub(super) fn begin_pass(&mut self, step: &StepStart, pass: &Pass) {
        let repeated = self.repeated_step(pass);
        let (kind, is_installer) =
            (repeated.map(|step| step.kind), repeated.is_some_and(|step| step.installer));
        self.set_aside = Some(self.detector.set_steps_aside());
        self.attribution.begin();
        self.detector.begin(step, kind, is_installer);
        self.pass_changes = Some(Vec::new());
    }

    /// Analyses an event of a pass. Returns false if it is not to be recorded.
    pub(super) fn add_in_pass(&mut self, event: &mut Event) -> bool {
        if let Some(message) = DriverMessage::of(&event.detail) {
            if message.verb == "stimulus" {
                (event.detail, event.routine) = (Detail::Stimulus(Stimulus { text: message.text }), None);
            } else {
                event.routine = Some("Belljar's own driver reports to it this way.".to_owned());
                if message.verb == "ran" {
                    event.source = self.attribution.take_line_of_reply(event.pid).map(Box::new);
                }
                self.detector.on_driver_message(event, &message);
                return true;
            }
        }
        if let Detail::Change(LiveChange { path, change }) = &event.detail {
            if let Some((changes, change)) = self.pass_changes.as_mut().zip(*change)
                && changes.len() < MAX_CHANGES
            {
                changes.push(Change { path: path.clone(), change, from: None, entry: EntryKind::File });
            }
            return false;
        }
        self.detect(event);
        self.ports.add(event);
        self.clients.add(event);
        self.record_code(event);
        true
    }

    pub(super) fn end_pass(&mut self, end: &StepEnd, pass: &Pass) {
        // A pass that could not be launched has an end and no beginning.
        if let Some((changes, steps)) = self.pass_changes.take().zip(self.set_aside.take()) {
            self.detector.end_pass(&changes);
            self.detector.return_to_steps(steps);
        }
        let ports = std::mem::take(&mut self.ports);
        self.weigh_client_results(end, pass, &ports.all());
        self.last_record = Some(std::mem::take(&mut self.recorder).finish(end, ports.all(), false));
        self.complete_record(end, false);
        self.passes.push(end.clone());
    }
}
