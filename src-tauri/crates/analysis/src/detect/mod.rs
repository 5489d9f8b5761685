//! Turns events into findings, as they happen.

mod arguments;
mod changed_world;
mod client_reports;
mod context;
mod dependencies;
mod evaluation;
mod event_lines;
mod file_rules;
mod finding_set;
mod fingerprints;
mod home;
mod hooks;
mod installed_files;
mod left_code;
mod loaded_code;
pub mod network;
mod other_systems;
mod pass_scope;
mod polling;
mod refused_calls;
mod rules;
mod second_stage;
pub mod set_aside;
mod side_effects;
mod start_up;
mod start_up_lines;
#[cfg(test)]
pub mod tests;
mod theft;

use std::collections::{HashMap, HashSet};

use belljar_model::{
    AttemptResult, Change, Detail, Event, EvidenceKind, Finding, NetworkAttempt, NetworkOperation, PassKind,
    ProblemCode, Protocol, RealHost, StepEnd, StepKind, StepStart,
};
pub(crate) use file_rules::file_access;
pub use loaded_code::{is_named_as_code, source_of};
pub use other_systems::{LazyRegex, OTHER_SYSTEMS, OtherSystemTable};
pub use rules::{FileAccess, RULES};
pub use second_stage::{FakedRequest, REPLY_MARK, ScriptPlace};

use self::{
    arguments::ArgumentRules,
    changed_world::Worlds,
    context::RuleContext,
    dependencies::{Dependencies, is_fetching_tool},
    finding_set::{FindingDraft, FindingSet},
    home::HomeRules,
    installed_files::{InstalledFiles, Writer},
    left_code::LeftCode,
    network::{host_or_address, host_with_port, request_label},
    other_systems::OtherSystemRules,
    pass_scope::PassScope,
    polling::PollingRule,
    rules::command_line,
    second_stage::SecondStageRules,
    start_up::StartUpFileRules,
    theft::TheftRules,
};
use crate::{
    doubts::Doubts, driver_messages::DriverMessage, files::SandboxFiles, installers::is_own_command,
    pattern::any_text, process_table::ProcessTable, step_record::StepRecord, wording::shorten,
};

pub struct Detections {
    pub findings: Vec<Finding>,
    /// The hosts and paths in findings above a note.
    pub flagged_targets: HashSet<String>,
}

pub struct Detector {
    pub(crate) process_table: ProcessTable,
    findings: FindingSet,
    context: RuleContext,
    pub files: SandboxFiles,
    home_path: String,
    arguments: ArgumentRules,
    theft: TheftRules,
    home: HomeRules,
    left_code: LeftCode,
    start_up: StartUpFileRules,
    second_stage: SecondStageRules,
    dependencies: Dependencies,
    polling: PollingRule,
    other_systems: OtherSystemRules,
    side_effects: side_effects::SideEffectRules,
    worlds: Worlds,
    /// The paths that a rule has matched already, which `finish` skips.
    checked_paths: HashSet<String>,
    /// By new name: who moved something there, in which step, and the event.
    moved: HashMap<String, Writer>,
    installed: InstalledFiles,
    /// The steps whose purpose is to install.
    installer_steps: HashSet<Option<u32>>,
    /// The steps and passes that do nothing but import the code.
    import_steps: HashSet<u32>,
}

impl Detector {
    pub fn new(home: &str, files: SandboxFiles) -> Self {
        Self {
            process_table: ProcessTable::new(home),
            findings: FindingSet::default(),
            context: RuleContext::default(),
            files,
            home_path: home.to_owned(),
            arguments: ArgumentRules::default(),
            theft: TheftRules::default(),
            home: HomeRules::default(),
            left_code: LeftCode::default(),
            start_up: StartUpFileRules::default(),
            second_stage: SecondStageRules::default(),
            dependencies: Dependencies::default(),
            polling: PollingRule::default(),
            other_systems: OtherSystemRules::default(),
            side_effects: side_effects::SideEffectRules::default(),
            worlds: Worlds::default(),
            checked_paths: HashSet::new(),
            moved: HashMap::new(),
            installed: InstalledFiles::default(),
            installer_steps: HashSet::new(),
            import_steps: HashSet::new(),
        }
    }

    /// Starts a step. `kind` is None for a plain run.
    pub fn begin(&mut self, step: &StepStart, kind: Option<StepKind>, is_installer: bool) {
        self.process_table.clear();
        self.findings.world = self.worlds.enter(step);
        self.theft.begin(kind, step.pass.is_some());
        self.second_stage.begin(step.pass.as_ref());
        self.findings.fingerprints.begin(step);
        self.findings.step = kind.map(|_| step.index);
        self.findings.pass = step.pass.as_ref().map(PassScope::new);
        self.installer_steps.extend(is_installer.then_some(self.findings.step));
        self.context = RuleContext::new(step, kind == Some(StepKind::Open), is_installer);
        self.context.is_test = kind == Some(StepKind::Test);
        self.context.is_import = match &step.pass {
            Some(pass) => pass.kind != PassKind::UseIt && self.import_steps.contains(&pass.repeats),
            None => kind.is_some() && OTHER_SYSTEMS.only_loads(&self.context.command),
        };
        self.import_steps.extend(self.context.is_import.then_some(step.index));
        self.findings.unasked_steps.extend(self.context.is_unasked.then_some(self.findings.step));
        self.arguments.begin(step, &mut self.findings);
    }

    pub(crate) fn is_installing(&self) -> bool {
        self.context.is_installer
    }

    /// Whether the step is an installer, and has not gone on to start what it installed.
    pub(crate) fn only_installs(&self) -> bool {
        self.context.is_installer && !self.context.runs_packages_programs
    }

    pub(crate) fn files(&self) -> &SandboxFiles {
        &self.files
    }

    /// Whether the run has read or tried to send something after which no download is followed.
    pub fn stops_downloads(&self) -> bool {
        self.findings.stops_downloads
    }

    /// Whether a request may be followed as a download, going by it and by all that came before it.
    pub fn may_follow(&self, request: &NetworkAttempt) -> bool {
        let mut hits = request.traffic.markers.iter().flatten().filter(|hit| !hit.is_argument());
        !self.stops_downloads()
            && hits.all(|hit| hit.is_decoy() && theft::is_login(hit, request, &self.context))
            && !RULES.for_network(request, false).any(|rule| any_text(&RULES.lists.stops_downloads, &rule.id))
    }

    /// Adds real hosts that were found after the step began.
    pub fn add_real_hosts(&mut self, hosts: &[RealHost]) {
        self.context.real_hosts.extend(hosts.iter().map(|real| real.host.clone()));
    }

    /// Whether a finished step was allowed to download from this host, and the machine could not connect to it.
    pub fn is_unreachable(&self, host: &str) -> bool {
        self.dependencies.is_unreachable(host)
    }

    pub fn end_step(&mut self) {
        self.dependencies.end_step(&mut self.findings);
        self.installed.end_step(&mut self.findings);
        self.left_code.end_step(&self.files, &self.home_path, &mut self.findings);
        self.start_up.check(&self.files, &self.home_path, &mut self.findings);
    }

    /// Applies the rules to what a pass has changed in its fork of the files, and leaves the pass.
    pub fn end_pass(&mut self, changes: &[Change]) {
        self.end_step();
        // There is no telling which stimulus these changes followed.
        self.findings.pass.iter_mut().for_each(|scope| scope.stimulus.clear());
        self.on_changes(changes);
        self.findings.pass = None;
        self.findings.fingerprints.settle(&self.files);
    }

    /// Adds to the record of a step or pass what it asked for, and what it did with the replies.
    pub fn record_requests(&mut self, end: &StepEnd, has_failed: bool, record: &mut StepRecord) {
        self.second_stage.end_step(end, has_failed, record, &self.files, &self.findings);
    }

    /// Takes a finding from a driver inside the sandbox. The verb is the id of a rule that allows this.
    pub fn on_driver_message(&mut self, event: &Event, message: &DriverMessage) {
        self.findings.lines.add(event);
        if message.verb == "ran" {
            let (runner, replies) = (self.process_table.get(event.pid), &mut self.second_stage.replies);
            replies.on_report(
                event,
                (message.text.as_str(), "code"),
                runner,
                &self.context,
                &mut self.findings,
            );
        }
        if any_text(&RULES.lists.reported_by_drivers, &message.verb) && RULES.has(&message.verb) {
            let process = self.process_table.get(event.pid);
            let draft = FindingDraft::new(&message.verb, process, &message.text);
            self.findings.add(draft.link(EvidenceKind::Script, &message.text, event.seq));
        }
    }

    pub fn continue_earlier_run(&mut self) {
        self.second_stage.continues_earlier_run = true;
    }

    /// Adds a finding from the scan or from an earlier run.
    pub fn import(&mut self, finding: Finding) {
        self.findings.import(finding);
    }

    /// Makes notes of the findings with these ids, and gives all findings again. `reason` is a sentence.
    pub fn make_notes(&mut self, ids: &[u64], reason: &str) -> Vec<Finding> {
        ids.iter().for_each(|id| self.findings.make_note(*id, reason));
        self.findings.sorted()
    }

    /// Gives each finding the summary that `summary_of` has for it, if any.
    pub fn reword(&mut self, summary_of: impl Fn(&Finding) -> Option<String>) {
        self.findings.reword(summary_of);
    }

    pub fn doubts(&mut self) -> &mut Doubts {
        &mut self.findings.doubts
    }

    /// Takes the findings that are new or have changed since the last call.
    pub fn take_updates(&mut self) -> Vec<Finding> {
        self.findings.take_updates()
    }

    pub fn has_updates(&self) -> bool {
        !self.findings.unreported.is_empty()
    }

    /// Applies the rules to an event. It also words a question's text, and marks what is routine for the tool that
    /// did it.
    pub fn add(&mut self, event: &mut Event) {
        self.findings.lines.add(event);
        self.theft.strangers.on_event(event, &self.process_table);
        if let Detail::Exec(exec) = &event.detail {
            if installed_files::starts_packages_programs(exec) {
                self.context.runs_packages_programs = true;
                self.installer_steps.remove(&self.findings.step);
            }
            let starter = self.process_table.before(event, exec.parent);
            self.other_systems.add(event, &starter, (&self.context, &self.files), &mut self.findings);
            self.side_effects.add(event, &starter, (&self.context, &self.files), &mut self.findings);
            let sets_hooks = self.left_code.track_setting(exec, &starter, self.findings.step, event.seq);
            if let Some(rule) = RULES.for_exec(exec).filter(|_| !sets_hooks) {
                let line = shorten(&command_line(exec));
                let draft =
                    FindingDraft::new(&rule.id, &starter, &line).about(belljar_model::file_name(&exec.path));
                let is_sudo = rule.id == "probe.sudo";
                let is_note = (is_sudo && !self.context.runs_unasked(&starter))
                    || (self.context.is_installers(&starter)
                        && is_own_command(&command_line(exec), self.context.is_root));
                if is_sudo && !self.context.is_root {
                    let who = starter.subject();
                    let doubt = format!("{who} asked for root, and what it would do as root was not seen.");
                    if self.findings.world.is_some() && !changed_world::only_manages_packages(&exec.argv) {
                        self.findings.doubt_in_any_step(doubt);
                    } else {
                        self.findings.doubt(doubt);
                    }
                }
                self.findings
                    .add(FindingDraft { is_note, ..draft.link(EvidenceKind::Process, &line, event.seq) });
            }
            self.second_stage.on_exec_attempt(
                event,
                exec,
                &starter,
                (&self.context, &self.files),
                &mut self.findings,
            );
            self.process_table.add(event);
            if exec.attempt.result == AttemptResult::Allowed {
                self.installed.note_run(exec, self.findings.step, &self.files);
                let processes = (&starter, self.process_table.get(event.pid));
                theft::named_files::on_exec(
                    event,
                    exec,
                    processes.1,
                    (&self.context, &self.files),
                    &mut self.findings,
                );
                self.second_stage.on_exec(
                    event,
                    exec,
                    processes,
                    (&self.context, &self.files),
                    &mut self.findings,
                );
            }
            return;
        }
        self.process_table.add(event);
        let (process, findings) = (self.process_table.get(event.pid), &mut self.findings);
        self.other_systems.add(event, process, (&self.context, &self.files), findings);
        self.side_effects.add(event, process, (&self.context, &self.files), findings);
        match &event.detail {
            Detail::File(file) if event.routine.is_none() => event.routine = self.on_file(event, file),
            Detail::Network(network) => self.on_network(event, network),
            Detail::Syscall(call)
                if call.attempt.result == AttemptResult::Blocked && event.routine.is_none() =>
            {
                event.routine = refused_calls::on_refused_call(call, event.seq, process, findings);
            }
            Detail::Stimulus(stimulus) => {
                // What has been written until now belongs to the stimulus that is ending.
                self.start_up.check(&self.files, &self.home_path, findings);
                findings.pass.iter_mut().for_each(|scope| scope.announce(event.seq, &stimulus.text));
                self.arguments.on_stimulus(findings);
                // Belljar calls functions in a row that no program would, so each is judged by itself.
                if findings.is_calling() {
                    self.theft.forget_reads();
                }
            }
            Detail::Notice(notice) if notice.code == ProblemCode::Incomplete => {
                self.second_stage.replies.on_omission()
            }
            Detail::Exit(exit) => {
                self.second_stage.on_exit(event, exit, process, findings);
                if self.start_up.was_written_by(process) {
                    self.start_up.check(&self.files, &self.home_path, findings);
                }
            }
            Detail::Change(change) if self.start_up.is_tracking(&change.path) => {
                self.start_up.check(&self.files, &self.home_path, findings)
            }
            _ => {}
        }
        if let Detail::Question(question) = &mut event.detail {
            question.text = self.process_table.phrase(event.pid, question);
        }
    }

    fn on_network(&mut self, event: &Event, network: &NetworkAttempt) {
        if matches!(network.operation, NetworkOperation::Bind | NetworkOperation::Listen)
            || event.routine.is_some()
        {
            return;
        }
        let (process, findings) = (self.process_table.get(event.pid), &mut self.findings);
        if self.arguments.on_network(event, network, process, &self.files, findings) {
            return;
        }
        self.theft.on_network(event, network, process, (&self.context, &self.files), findings);
        self.dependencies.on_network(network, process, &self.context, findings);
        // A build tool is trusted only to download packages. All else that it does may be the project's doing.
        let is_package_download = process.is_build_tool()
            && self.context.has_registries
            && network.attempt.result == AttemptResult::Allowed;
        if !is_fetching_tool(process) && !is_package_download {
            self.second_stage.on_network(event, network, process, (&self.context, &self.files), findings);
        }
        // Honest code asks again after the errors and the nonsense that it is answered with.
        if !is_package_download && !self.second_stage.replies.is_answering() {
            self.polling.on_network(event, network, process, findings);
        }

        let host = host_or_address(network);
        let is_users = self.context.is_real(host)
            || (network.protocol == Protocol::Unix && network.attempt.result == AttemptResult::Allowed);
        // A registry's paths and packages can have any name.
        if network.operation == NetworkOperation::End || (is_users && process.is_package_manager()) {
            return;
        }
        for rule in RULES.for_network(network, is_users) {
            let shown = shorten(&host_with_port(network));
            findings.add(FindingDraft::new(&rule.id, process, &shown).about(host).link(
                EvidenceKind::Request,
                &request_label(network),
                event.seq,
            ));
        }
    }

    /// Judges the run's final `changes`, and gives all that was found.
    pub fn finish(&mut self, changes: &[Change]) -> Detections {
        self.end_step();
        self.on_changes(changes);
        self.second_stage.replies.clear(&mut self.findings.doubts);
        Detections {
            findings: self.findings.sorted(),
            flagged_targets: self.findings.flagged_targets.clone(),
        }
    }
}
