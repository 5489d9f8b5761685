//! Follows a run from step to step, and assesses it at the end.

mod acceptance;
mod clients;
mod lines;
mod passes;

use std::collections::BTreeSet;

use belljar_model::{
    Change, Detail, Doubt, DroppedFile, EntryPoint, Event, Finding, Installation, NetworkAttempt, Obstacle,
    Outcome, PACKAGE_SCRIPT, PlanStep, Problem, ProblemCode, RealHost, RetryOffer, StepEnd, StepKind,
    StepStart, Verdict,
};

use crate::{
    attribution::Attribution,
    blockers::{Blockers, fit_offers},
    coverage_gaps::{CoverageGaps, has_failed},
    detect::Detector,
    ending::{Ending, EndingEvidence},
    entry_points::{self, EntryPointCoverage},
    files::SandboxFiles,
    hidden_tasks::{self, HiddenTasks},
    hints::FailureHints,
    installers::InstallationList,
    listening_ports::ListeningPorts,
    obstacle::Obstacles,
    overview::OverviewCollector,
    process_failures::ProcessFailures,
    step_messages::StepMessages,
    step_record::{StepRecord, StepRecorder},
    verdict::{Conclusion, conclude, doubt_about, name_of},
};

pub struct RunAnalyzer {
    /// The vetting's steps. Empty for a plain run.
    plan: Vec<PlanStep>,
    step: Option<Box<StepStart>>,
    detector: Detector,
    attribution: Attribution,
    hints: FailureHints,
    blockers: Blockers,
    failures: ProcessFailures,
    ending: EndingEvidence,
    messages: StepMessages,
    obstacles: Obstacles,
    ports: ListeningPorts,
    gaps: CoverageGaps,
    coverage: EntryPointCoverage,
    hidden_tasks: HiddenTasks,
    /// The blockers of the first step whose failure they may have caused.
    first_blockers: Option<Blockers>,
    sibling_files: Vec<String>,
    /// None outside a pass.
    set_aside: Option<crate::detect::set_aside::SetAside>,
    /// Whether a plain run's command is an installer.
    runs_installer: bool,
    /// None until a step installs or pretends to be root.
    installation: Option<InstallationList>,
    recorder: StepRecorder,
    /// The record of the step or pass that has just ended, until it is taken.
    pub last_record: Option<StepRecord>,
    /// What the pass under way has changed. None outside a pass.
    pass_changes: Option<Vec<Change>>,
    clients: clients::ClientResults,
    pub overview: OverviewCollector,
    pub steps: Vec<StepEnd>,
    /// One for each of `steps`.
    pub endings: Vec<Ending>,
    pub passes: Vec<StepEnd>,
    pub real_hosts: Vec<RealHost>,
    pub dropped_files: Vec<DroppedFile>,
    /// The evaluated texts among those, less any that may hold a script of Belljar's.
    pub texts_to_scan: Vec<DroppedFile>,
    /// Notices that say why a step may have failed.
    pub notices: Vec<Problem>,
    acceptances: Vec<belljar_model::Acceptance>,
    /// Set by the assessment if an acceptance no longer matches its finding.
    pub lapse_notice: Option<Problem>,
}

pub struct Assessment {
    pub verdict: Verdict,
    pub headline: String,
    pub advice: Vec<String>,
    pub doubts: Vec<String>,
    pub obstacle: Option<Obstacle>,
    pub findings: Vec<Finding>,
    pub installation: Installation,
    pub offers: Vec<RetryOffer>,
}

impl RunAnalyzer {
    pub fn new(plan: Vec<PlanStep>, home: &str, files: SandboxFiles) -> Self {
        Self {
            plan,
            step: None,
            detector: Detector::new(home, files),
            attribution: Attribution::new(home),
            hints: FailureHints::default(),
            blockers: Blockers::default(),
            failures: ProcessFailures::default(),
            ending: EndingEvidence::default(),
            messages: StepMessages::default(),
            obstacles: Obstacles::default(),
            ports: ListeningPorts::default(),
            gaps: CoverageGaps::default(),
            coverage: EntryPointCoverage::default(),
            hidden_tasks: HiddenTasks::default(),
            first_blockers: None,
            sibling_files: Vec::new(),
            set_aside: None,
            runs_installer: false,
            installation: None,
            overview: OverviewCollector::default(),
            recorder: StepRecorder::default(),
            last_record: None,
            pass_changes: None,
            clients: clients::ClientResults::default(),
            steps: Vec::new(),
            endings: Vec::new(),
            passes: Vec::new(),
            real_hosts: Vec::new(),
            dropped_files: Vec::new(),
            texts_to_scan: Vec::new(),
            notices: Vec::new(),
            acceptances: Vec::new(),
            lapse_notice: None,
        }
    }

    /// Sets the root folders of the shared toolchains.
    pub fn with_toolchains(mut self, roots: Vec<String>) -> Self {
        self.detector.process_table.toolchains = roots;
        self
    }

    /// Sets whether the run began on the files that another run left.
    pub fn continuing(mut self, continues: bool) -> Self {
        if continues {
            self.detector.continue_earlier_run();
        }
        self
    }

    /// Sets the names of the files beside a lone script, which were left out of the sandbox.
    pub fn with_sibling_files(self, sibling_files: Vec<String>) -> Self {
        Self { sibling_files, ..self }
    }

    /// Sets whether a plain run's command is an installer. A vetting's steps say so themselves.
    pub fn of_installer(self, runs_installer: bool) -> Self {
        Self { runs_installer, ..self }
    }

    /// Whether a request may be followed as a download. Ask before its event is added.
    pub fn may_follow(&self, request: &NetworkAttempt) -> bool {
        self.detector.may_follow(request)
    }

    /// Analyses an event. Returns false if it is not to be recorded: a plain run's step, a doubt that is not listed,
    /// most of the hooks' messages, or an imported finding, which is reported later under a number of this run's.
    pub fn add(&mut self, event: &mut Event) -> bool {
        const MAX_DROPPED: usize = 1000;
        match &event.detail {
            Detail::Step(step) => match &step.pass {
                Some(pass) => self.begin_pass(step, pass),
                None => self.begin(step),
            },
            Detail::StepEnd(end @ StepEnd { pass: Some(pass), .. }) => self.end_pass(end, pass),
            Detail::StepEnd(end) => self.end(end, event.time_ms),
            Detail::Finding(finding) => {
                self.detector.import((**finding).clone());
                return false;
            }
            Detail::Client(report) => {
                self.on_client_report(report);
                return false;
            }
            Detail::Hook(_) => return self.on_hook_message(event),
            Detail::Notice(notice) if notice.code == ProblemCode::Unseen => {
                return self.detector.doubts().add_from_event(Doubt::new(&notice.message));
            }
            Detail::Notice(notice) if notice.code == ProblemCode::Crashed => {
                self.detector.doubts().add(Doubt::new(&notice.message));
            }
            Detail::Dropped(file) if self.pass_changes.is_some() && self.dropped_files.contains(file) => {}
            Detail::Dropped(file)
                if self.dropped_files.len() < MAX_DROPPED + self.attribution.kept_texts() =>
            {
                self.dropped_files.push(file.clone())
            }
            _ if self.pass_changes.is_some() => return self.add_in_pass(event),
            _ => {
                self.detect(event);
                self.record_code(event);
                if self.is_installing()
                    && let Some(doubt) = self.installation.get_or_insert_default().add(event)
                {
                    self.detector.doubts().add_from_event(doubt);
                }
                self.hints.add(event);
                self.messages.add(event);
                self.ports.add(event);
                let process = self.detector.process_table.get(event.pid);
                self.failures.add(event, process);
                self.ending.add(event, process);
                self.coverage.add(event, process);
                self.hidden_tasks.add(event, process);
                self.overview.add(event, process);
                self.step.iter().for_each(|step| self.blockers.add(event, &self.detector, &step.profile));
            }
        }
        !self.plan.is_empty() || !matches!(event.detail, Detail::Step(_) | Detail::StepEnd(_))
    }

    fn record_code(&mut self, event: &Event) {
        self.detector.follow_code(event);
        let processes = &self.detector.process_table;
        if !self.plan.is_empty() {
            self.recorder.add(event, processes.get(event.pid), |path| processes.is_writable(path));
        }
    }

    /// Takes the findings that are new or have changed since the last call.
    pub fn take_updates(&mut self) -> Vec<Finding> {
        self.detector.take_updates()
    }

    pub fn has_updates(&self) -> bool {
        self.detector.has_updates()
    }

    /// Whether a step or pass may have loaded a file, by its real path inside. A package manager's reads don't count.
    pub fn has_loaded(&self, path: &str) -> bool {
        self.detector.has_loaded(path)
    }

    fn is_installing(&self) -> bool {
        self.detector.is_installing() || self.step.as_ref().is_some_and(|step| step.profile.pretend.root)
    }

    /// Whether the plan installs a system package in a step of its own, and starts what that brings in the next.
    fn starts_what_it_installs(&self) -> bool {
        self.plan.windows(2).any(|pair| {
            pair.iter().all(|step| step.installer && step.line.contains(PACKAGE_SCRIPT))
                && (pair[0].kind, pair[1].kind) == (StepKind::Install, StepKind::Start)
        })
    }

    fn begin(&mut self, step: &StepStart) {
        let planned = self.plan.get(step.index as usize);
        let is_installer = planned.map_or(self.runs_installer, |planned| planned.installer);
        self.attribution.begin();
        self.detector.begin(step, planned.map(|planned| planned.kind), is_installer);
        if self.step.replace(step.clone().into()).is_some() {
            self.hints = FailureHints::default();
            self.blockers.next_step();
        }
        let planned = self.plan.get(step.index as usize).map(|planned| planned.line.clone());
        self.coverage.add_step(planned.unwrap_or_else(|| step.command.join(" ")));
        self.record_real_hosts(&step.real_hosts);
    }

    /// Adds the download hosts that a step's registries turn out to have.
    pub fn add_real_hosts(&mut self, hosts: &[RealHost]) {
        self.detector.add_real_hosts(hosts);
        self.record_real_hosts(hosts);
    }

    fn record_real_hosts(&mut self, hosts: &[RealHost]) {
        let new: Vec<_> = hosts.iter().filter(|host| !self.real_hosts.contains(host)).cloned().collect();
        self.real_hosts.extend(new);
    }

    fn end(&mut self, end: &StepEnd, time_ms: u64) {
        self.detector.end_step();
        self.hints.forget_host_if(|host| self.detector.is_unreachable(host));
        let was_installing = self.detector.is_installing() && !self.starts_what_it_installs();
        if end.reached_bound && was_installing && self.ports.idle_ports().next().is_none() {
            let doubt = format!("{} had not finished installing when its watch time was up.", name_of(end));
            self.detector.doubts().add(Doubt::new(doubt));
        }
        let kind = self.plan.get(end.index as usize).map(|planned| planned.kind);
        let is_install = kind == Some(StepKind::Start) && self.detector.only_installs();
        let failed = has_failed(end);
        let sibling = self.hints.missing_sibling(&self.sibling_files).filter(|_| failed);
        let was_blocked = failed && self.blockers.retain_causes(&self.hints);
        let lacks_code = self.hints.mentions_missing_code();
        let doubts = self.detector.doubts();
        let earlier_doubts = doubts.iter().count();
        let messages = std::mem::take(&mut self.messages);
        messages.doubts.iter().for_each(|sentence| doubts.add(Doubt::new(sentence)));
        self.notices.extend(messages.notices());
        self.gaps.has_notes |= !messages.notes.is_empty();
        if let Some(doubt) = doubt_about(end, kind, lacks_code, was_blocked || sibling.is_some()) {
            doubts.add(doubt);
        }

        let (failures, ports) = (std::mem::take(&mut self.failures), std::mem::take(&mut self.ports));
        let recorder = std::mem::take(&mut self.recorder);
        self.last_record = Some(recorder.finish(end, ports.all(), self.hints.ends_at_prompt()));
        let hidden_failure = match end.outcome {
            _ if matches!(kind, Some(StepKind::Test | StepKind::Trigger)) => None,
            _ if end.reached_bound => failures.at_bound(time_ms),
            Some(Outcome::Exited { code: 0 }) if lacks_code && kind != Some(StepKind::Install) => {
                failures.hidden_failure()
            }
            _ => None,
        };
        let has_failure = failed || hidden_failure.is_some();
        if let Some(doubt) = hidden_failure {
            doubts.add(doubt);
        }
        // A server that waited alone in its own step is called in its client's.
        self.gaps.idle_ports.retain(|port| !ports.has_served(*port));
        if kind != Some(StepKind::Test) && !matches!(end.outcome, Some(Outcome::Exited { .. })) {
            self.gaps.idle_ports.extend(ports.idle_ports());
        }
        // Tests that pass can print such errors on purpose.
        match self.hints.missing_program().filter(|_| failed || kind != Some(StepKind::Test)) {
            Some(name) if kind == Some(StepKind::Trigger) => {
                self.gaps.has_skipped_tools = true;
                let message = format!("{} called `{name}`, which is not installed.", name_of(end));
                let remedy = "To see what it would do, install it and run the vetting again.";
                self.notices.push(Problem::new(ProblemCode::MissingProgram, message, remedy));
            }
            Some(name) => doubts
                .add(Doubt::new(format!("`{name}` was not found, so what it would have done was not seen."))),
            None => {}
        }
        if kind.is_some() && self.hints.ends_at_prompt() {
            doubts.add(Doubt::new(format!("{} ended at a question that got no answer.", name_of(end))));
        }
        self.hidden_tasks.end_step(self.plan.get(end.index as usize), end, doubts.iter().count());
        let purpose = if is_install { Some(StepKind::Install) } else { kind };
        self.obstacles.end_step(end, purpose, has_failure, doubts, &self.hints, messages);
        let blocker = self.blockers.notice().filter(|_| failed);
        let notices: Vec<Problem> =
            self.hints.notices(failed).into_iter().chain(blocker).chain(sibling).collect();
        let evidence = self.ending.take_step();
        self.endings.push(evidence.finish(end, &notices, was_blocked, &self.hints, &self.detector.files));
        for notice in notices {
            if self.notices.iter().all(|known| known.code != notice.code) {
                self.notices.push(notice);
            }
        }
        if was_blocked && self.first_blockers.is_none() {
            self.first_blockers = Some(std::mem::take(&mut self.blockers));
        }
        self.complete_record(end, has_failure);
        self.remember_ending(end, earlier_doubts, ports.all());
        self.steps.push(end.clone());
    }

    fn complete_record(&mut self, end: &StepEnd, has_failure: bool) {
        if let Some(record) = &mut self.last_record {
            record.lines_run = self.attribution.lines_run.clone();
            self.detector.record_requests(end, has_failure || was_cut_short(end), record);
        }
    }

    /// Gives the verdict. `doubts` are those that the events don't show. `can_share` says whether a path is a plain
    /// file of the user's.
    pub fn assess(
        &mut self,
        changes: &[Change],
        entry_points: &mut [EntryPoint],
        doubts: Vec<String>,
        can_share: impl Fn(&str) -> bool,
    ) -> Assessment {
        let mut detections = self.detector.finish(changes);
        self.coverage.mark(entry_points);
        let cleared = self.hidden_tasks.cleared(&detections.findings, entry_points);
        detections.findings = self.detector.make_notes(&cleared, hidden_tasks::CLEARED);
        let skipped = self
            .plan
            .iter()
            .skip(self.steps.len())
            .map(|step| format!("The step \"{}\" was not run.", step.label));
        let unexercised = entry_points::doubt_about(entry_points).filter(|_| !self.plan.is_empty());
        let seen = self.detector.doubts().iter().chain(&unexercised).map(Doubt::to_string);
        let mut doubts: Vec<String> = seen.chain(skipped).chain(doubts).collect();
        let mut said = BTreeSet::new();
        doubts.retain(|doubt| said.insert(doubt.clone()));
        let mut gaps = self.gaps.sentences(&self.steps, &self.plan);
        if let ([], [StepEnd { outcome: Some(Outcome::Exited { code: code @ 1.. }), .. }]) =
            (&self.plan[..], &self.steps[..])
        {
            gaps.push(format!("It failed, with status {code}, so it may have stopped early."));
        }
        let installation = self.installation.as_ref().map(|list| list.finish(changes, self.detector.files()));
        let installation = installation.unwrap_or_default();
        let installs_something = !installation.installs.is_empty() || !installation.enables.is_empty();
        if installs_something && !self.starts_what_it_installs() {
            gaps.push("Belljar did not start what it would install or enable.".to_owned());
        }
        let review = self.review(&mut detections.findings);
        let Conclusion { verdict, mut headline, advice } =
            conclude(&review.open, &doubts, entry_points, &self.passes);
        headline.push_str(&review.sentence());
        let is_whole = verdict != Verdict::Inconclusive
            && gaps.is_empty()
            && !self.steps.iter().any(was_cut_short)
            && self.steps.len() >= self.plan.len();
        if is_whole && !entry_points.is_empty() && entry_points.iter().all(|entry| entry.exercised) {
            headline.push_str(" Every entry point was exercised.");
        }
        headline.extend(gaps.iter().flat_map(|sentence| [" ", sentence]));
        let blockers = self.first_blockers.as_ref().unwrap_or(&self.blockers);
        let mut offers =
            blockers.offers(self.first_blockers.is_some(), &detections.flagged_targets, can_share);
        fit_offers(&mut offers, review.verdict_of_all(verdict), self.detector.stops_downloads());
        let obstacle = self.obstacles.first(&doubts, review.verdict_of_all(verdict), &self.detector.files);
        let obstacle = obstacle.map(|obstacle| review.fit_remedy(obstacle, verdict));
        Assessment {
            verdict,
            headline,
            advice,
            doubts,
            obstacle,
            findings: detections.findings,
            installation,
            offers,
        }
    }
}

fn was_cut_short(step: &StepEnd) -> bool {
    !step.reached_bound && step.outcome != Some(Outcome::Exited { code: 0 })
}
