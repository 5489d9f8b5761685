//! Follows a run from step to step, and assesses it at the end.

use belljar_model::{
    Change, Detail, Doubt, DroppedFile, EntryPoint, Event, Finding, Offer, Outcome, PlanStep, Problem,
    ProblemCode, RealHost, StepEnd, StepStart, Verdict,
};

use crate::{
    exercised::Exercised,
    hints::Hints,
    judge::{Files, Judge},
    obstacles::Obstacles,
    verdict::{Conclusion, conclude, doubt_about},
};

pub struct Review {
    /// Empty for a plain run.
    plan: Vec<PlanStep>,
    step: Option<Box<StepStart>>,
    judge: Judge,
    hints: Hints,
    obstacles: Obstacles,
    exercised: Exercised,
    /// What stood in the way of the first step that failed.
    first_failure: Option<Obstacles>,
    doubts: Vec<String>,
    neighbours: Vec<String>,
    pub steps: Vec<StepEnd>,
    pub real_hosts: Vec<RealHost>,
    pub dropped_files: Vec<DroppedFile>,
    /// Why a step may have failed.
    pub notices: Vec<Problem>,
}

pub struct Assessment {
    pub verdict: Verdict,
    pub headline: String,
    pub advice: Vec<String>,
    pub doubts: Vec<String>,
    pub findings: Vec<Finding>,
    pub offers: Vec<Offer>,
}

impl Review {
    pub fn new(plan: Vec<PlanStep>, home: &str, files: Files) -> Self {
        Self {
            plan,
            step: None,
            judge: Judge::new(home, files),
            hints: Hints::default(),
            obstacles: Obstacles::default(),
            exercised: Exercised::default(),
            first_failure: None,
            doubts: Vec::new(),
            neighbours: Vec::new(),
            steps: Vec::new(),
            real_hosts: Vec::new(),
            dropped_files: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Their roots.
    pub fn with_toolchains(mut self, roots: Vec<String>) -> Self {
        self.judge.cast.toolchains = roots;
        self
    }

    /// The names of the files that a lone script came without.
    pub fn with_neighbours(self, neighbours: Vec<String>) -> Self {
        Self { neighbours, ..self }
    }

    /// False for an event that is not to go in the stream: a plain run's step, or a finding from elsewhere, which
    /// comes back as news with a number of this run's.
    pub fn add(&mut self, event: &mut Event) -> bool {
        const MOST_DROPPED: usize = 1000;
        match &event.detail {
            Detail::Step(step) => self.begin(step),
            Detail::StepEnd(end) => self.end(end),
            Detail::Finding(finding) => {
                self.judge.adopt((**finding).clone());
                return false;
            }
            Detail::Notice(notice) if notice.code == ProblemCode::Unseen => {
                return self.judge.doubt(Doubt::new(&notice.message));
            }
            Detail::Dropped(file) if self.dropped_files.len() < MOST_DROPPED => {
                self.dropped_files.push(file.clone())
            }
            _ => {
                self.judge.add(event);
                self.hints.add(event);
                self.exercised.add(event);
                self.step.iter().for_each(|step| self.obstacles.add(event, &self.judge, &step.profile));
            }
        }
        !self.plan.is_empty() || !matches!(event.detail, Detail::Step(_) | Detail::StepEnd(_))
    }

    /// The findings that are new or have changed since the last time.
    pub fn take_news(&mut self) -> Vec<Finding> {
        self.judge.take_news()
    }

    pub fn has_news(&self) -> bool {
        self.judge.has_news()
    }

    fn begin(&mut self, step: &StepStart) {
        self.judge.begin(step, self.plan.get(step.index as usize).map(|planned| planned.kind));
        if self.step.replace(step.clone().into()).is_some() {
            self.hints = Hints::default();
            self.obstacles.next_step();
        }
        self.exercised.add_line(&step.command.join(" "));
        self.add_real_hosts(&step.real_hosts);
    }

    /// For the hosts that a step begins with, and the download hosts that its registries turn out to have.
    pub fn add_real_hosts(&mut self, hosts: &[RealHost]) {
        self.judge.add_real_hosts(hosts);
        let new: Vec<_> = hosts.iter().filter(|host| !self.real_hosts.contains(host)).cloned().collect();
        self.real_hosts.extend(new);
    }

    fn end(&mut self, end: &StepEnd) {
        self.judge.end_step();
        let kind = self.plan.get(end.index as usize).map(|planned| planned.kind);
        let failed = matches!(end.outcome, Some(Outcome::Exited { code: 1.. } | Outcome::Signalled { .. }));
        let neighbour = self.hints.missing_neighbour(&self.neighbours).filter(|_| failed);
        let was_hindered = self.obstacles.is_hindered || neighbour.is_some();
        self.doubts.extend(doubt_about(end, kind, self.hints.failed_to_start(), was_hindered));
        self.doubts.extend(
            self.hints
                .missing_program()
                .map(|name| format!("`{name}` was not found, so what it was to do was not seen.")),
        );
        if kind.is_some() && self.hints.ends_at_prompt() {
            self.doubts.push(format!("The step \"{}\" ended at a question that got no answer.", end.label));
        }
        let obstacle = self.obstacles.notice().filter(|_| failed);
        for notice in self.hints.notices(failed).into_iter().chain(obstacle).chain(neighbour) {
            if self.notices.iter().all(|known| known.code != notice.code) {
                self.notices.push(notice);
            }
        }
        if failed && self.first_failure.is_none() && self.obstacles.is_hindered {
            self.first_failure = Some(std::mem::take(&mut self.obstacles));
        }
        self.steps.push(end.clone());
    }

    /// `doubts` are those that the events don't show. `can_share` says whether a path is a plain file of the user's.
    pub fn assess(
        &mut self,
        changes: &[Change],
        entry_points: &mut [EntryPoint],
        doubts: Vec<String>,
        can_share: impl Fn(&str) -> bool,
    ) -> Assessment {
        let judgement = self.judge.finish(changes);
        self.exercised.mark(entry_points);
        let skipped = self
            .plan
            .iter()
            .skip(self.steps.len())
            .map(|step| format!("The step \"{}\" was not run.", step.label));
        let doubts: Vec<String> = judgement
            .doubts
            .iter()
            .cloned()
            .chain(self.doubts.clone())
            .chain(skipped)
            .chain(doubts)
            .collect();
        let Conclusion { verdict, mut headline, advice } =
            conclude(&judgement.findings, &doubts, entry_points);
        if let (Verdict::Quiet, Some(Outcome::Exited { code: code @ 1.. })) =
            (verdict, self.steps.last().and_then(|step| step.outcome))
        {
            headline.push_str(&format!(" It failed, with status {code}, so it may have stopped early."));
            if self.notices.is_empty() {
                headline.push_str(" The sandbox was not seen in its way, so the error may well be its own.");
            }
        }
        let obstacles = self.first_failure.as_ref().unwrap_or(&self.obstacles);
        let mut offers = obstacles.offers(self.first_failure.is_some(), &judgement.named, can_share);
        // Nothing real is offered to code that has shown what it would do with it.
        offers.retain(|offer| {
            verdict != Verdict::Dangerous || offer.allowance == belljar_model::Allowance::PretendRoot
        });
        Assessment { verdict, headline, advice, doubts, findings: judgement.findings, offers }
    }
}
