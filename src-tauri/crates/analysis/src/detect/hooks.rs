//! The rules that rest on what the interpreters' hooks say, or fail to say.

use belljar_model::{Event, EvidenceKind, PassMethod};

use super::{Detector, finding_set::FindingDraft};
use crate::attribution::SilentProcess;

impl Detector {
    /// Takes in an `environment` event.
    pub fn on_environment(&mut self, event: &Event) {
        self.theft.on_environment(event, self.process_table.get(event.pid));
    }

    /// Whether the pass under way gives the code a script of Belljar's, in a reply or in a request.
    pub fn sends_scripts(&self) -> bool {
        self.findings.pass.as_ref().is_some_and(|scope| {
            scope.pass.method == PassMethod::Reply || scope.used_by == Some(PassMethod::Requests)
        })
    }

    /// Call it after the rules have seen the event.
    pub fn on_silent_process(&mut self, event: &Event, silent: &SilentProcess) {
        let SilentProcess { process, interpreter, is_hooked, is_notable } = silent;
        if event.routine.is_some() || !(*is_notable || self.findings.has_alarm_about(process)) {
            return;
        }
        let what = if *is_hooked {
            format!(
                "opened a decoy or a connection in a way that Belljar's hook in {interpreter} did not see"
            )
        } else {
            format!("ran {interpreter} without Belljar's hook")
        };
        let draft = FindingDraft::new("hooks.bypassed", process, what);
        self.findings.add(draft.link(EvidenceKind::Process, "not seen from inside", event.seq));
    }
}
