//! Runs the passes that follow a vetting's ordinary steps.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use belljar_analysis::StepRecord;
use belljar_model::{
    Detail, Doubt, Limit, NetworkMode, NetworkPolicy, Outcome, PassKind, PassMethod, Problem, ProblemCode,
    text,
};
use belljar_passes::{Observed, PassPlan, RiskyPlaces};
use belljar_sandbox::{Sightings, View};
use belljar_tasks::blocking;
use tokio::sync::mpsc;

use super::{
    context::RunContext,
    request::Step,
    run_files::RunFiles,
    step_runner::{StepResult, StepRunner},
};

/// Each round of passes stops at the first of these, so that a project can't make its vetting endless.
const MAX_PASSES: usize = 24;
const MAX_TIME: Duration = Duration::from_secs(90);
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

impl Step {
    /// A pass runs under the profile of the step that it repeats, less every real host.
    fn of_pass(plan: PassPlan, repeated: &Self) -> Self {
        let mut profile = repeated.profile.clone();
        let mode = if profile.network.needs_gateway() { NetworkMode::Fake } else { NetworkMode::None };
        profile.network = NetworkPolicy { mode, ..NetworkPolicy::default() };
        profile.pretend.ci |= plan.is_ci;
        profile.limits.output_bytes = profile.limits.output_bytes.min(MAX_OUTPUT_BYTES);
        profile.describe();
        let mut step = Self::planned(plan.step.clone(), profile);
        step.set_time_limit(Some(repeated.profile.limits.time_ms));
        Self { pass: Some(plan.into()), ..step }
    }
}

/// Gives a pass its own variables, files and programs.
pub(super) fn add_to_view(plan: &PassPlan, view: &mut View) {
    plan.variables.iter().for_each(|(name, value)| view.set(name, value));
    for (path, contents) in &plan.files {
        view.provide(&Path::new("/run/belljar").join(path), contents.to_vec());
    }
    view.provide_programs(plan.programs.iter().map(|(name, contents)| (name.as_str(), contents.to_vec())));
}

/// The code may fail in a pass. It is a doubt only if Belljar failed, or stopped reading what an MCP server says.
fn doubt_about(result: &StepResult) -> Option<Doubt> {
    let what = match (result.end.outcome, result.end.pass.as_ref()?.method) {
        (None, _) => "could not be started",
        (Some(Outcome::Interrupted), _) => "could not be watched to its end",
        (Some(Outcome::Limit { limit: Limit::Output }), PassMethod::Mcp) => "printed more than can be read",
        _ => return None,
    };
    Some(Doubt::new(format!(
        "The pass \"{}\" {what}, so not all that it sets off was seen.",
        result.end.label
    )))
}

/// The passes of one run.
pub(super) struct Passes<'a> {
    pub runner: &'a mut StepRunner,
    pub sightings: &'a Sightings,
    /// One for each step and pass, once the recorder has come to its end.
    pub records: mpsc::UnboundedReceiver<StepRecord>,
    pub results: Vec<StepResult>,
    /// Whether the run was stopped or interrupted before every pass had run.
    pub were_stopped: bool,
    /// What this round's passes have taken, less pauses and any time that the user added.
    pub time_spent: Duration,
}

impl Passes<'_> {
    /// Chooses and runs the passes. `steps` are the results of the ordinary steps.
    pub async fn run(
        &mut self,
        mut context: RunContext,
        steps: &mut [StepResult],
        risky: RiskyPlaces,
    ) -> RunContext {
        let Some(files) = context.files.as_ref().map(RunFiles::reader) else { return context };
        let mut observed = Observed::new(files, context.decoy_set.texts.clone());
        observed.risky = risky;
        for step in &context.request.steps {
            let Some((planned, record)) = step.planned.clone().zip(self.records.recv().await) else {
                return context;
            };
            observed.add(planned, None, record);
        }
        let (mut left_out, mut untried) = (0, Vec::new());
        for choose in
            [belljar_passes::choose, belljar_passes::choose_follow_ups, belljar_passes::choose_answers]
        {
            let plans;
            (plans, observed) = blocking(move || (observed.in_order(choose(&observed)), observed)).await;
            self.time_spent = Duration::ZERO;
            for (position, plan) in plans.into_iter().enumerate() {
                if observed.has_settled(&plan) {
                    continue;
                }
                if position >= MAX_PASSES || self.time_spent > MAX_TIME {
                    left_out += 1;
                    // A request that gets no reply keeps whatever doubt it has.
                    if plan.pass.kind != PassKind::AnswerIt && !observed.has_tried(&plan) {
                        untried.push(plan.step.label);
                    }
                    continue;
                }
                steps.iter_mut().for_each(StepResult::tear_down);
                if !self.runner.is_stopped() {
                    context = self.run_one(context, plan, &mut observed).await;
                }
                if self.runner.is_stopped() {
                    self.were_stopped = true;
                    return context;
                }
            }
        }
        if let Some(first) = untried.first() {
            let doubt = Doubt::new(format!(
                "{} left out, such as \"{first}\", so code that waits may not have been set off.",
                text::count(untried.len() as u64, "pass was", "passes were")
            ));
            let _ = self.sightings.send(Detail::from(doubt).into()).await;
        }
        if left_out > 0 {
            let message = format!(
                "The project gave cause for more passes than a vetting runs, and {} left out.",
                text::count(left_out, "was", "were")
            );
            let notice =
                Problem::new(ProblemCode::Incomplete, message, "Vet each of its packages by itself.");
            let _ = self.sightings.send(Detail::Notice(notice).into()).await;
        }
        context
    }

    async fn run_one(
        &mut self,
        mut context: RunContext,
        plan: PassPlan,
        observed: &mut Observed,
    ) -> RunContext {
        let index = context.request.steps.len();
        let repeated = &context.request.steps[plan.pass.repeats as usize];
        let step = Step::of_pass(plan, repeated);
        context.request.steps.push(step.clone());
        let began = Instant::now();
        let launched;
        (context, launched) = context.launch(index, self.sightings).await;
        self.time_spent += began.elapsed();
        let mut result = self.runner.run(index, &step, launched).await;
        self.time_spent += Duration::from_millis(result.usage.wall_ms.min(step.profile.limits.time_ms));
        // What a pass writes does not stay on the disk.
        result.usage.disk_bytes = 0;
        result.tear_down();
        let doubt = doubt_about(&result).filter(|_| !self.runner.is_stopped());
        if let Some(doubt) = doubt {
            let _ = self.sightings.send(Detail::from(doubt).into()).await;
        }
        // The rules read the fork's files until the recorder has come to the end of the pass.
        if let Some((planned, record)) = step.planned.zip(self.records.recv().await) {
            observed.add(planned, step.pass, record);
        }
        self.results.push(result);
        blocking(move || {
            context.files.iter().for_each(RunFiles::discard_fork);
            context
        })
        .await
    }

    /// The run's outcome, if a pass decides it.
    pub fn outcome(&self) -> Option<Outcome> {
        let is_interrupted =
            self.results.last().is_some_and(|pass| pass.end.outcome == Some(Outcome::Interrupted));
        self.were_stopped.then_some(if is_interrupted { Outcome::Interrupted } else { Outcome::Stopped })
    }
}
