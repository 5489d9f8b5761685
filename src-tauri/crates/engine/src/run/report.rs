//! Makes and stores a run's report, once every process is gone.

use std::{io, path::Path, sync::Arc};

use belljar_model::{
    Allowance, LayerState, Limit, Outcome, Problem, ProblemCode, Report, RetryOffer, RunInfo, Scan, Severity,
    Update, Usage, Verdict, WorkspaceMode, text,
};
use belljar_store::{CapturedInput, TIMESTAMP_MARGIN_MS};
use belljar_workspace::{FinalChanges, Workspace};

use super::{
    code_reading, context::RunContext, ending, folder::MIN_FREE_BYTES, recorder::Recorder,
    starting_point::StartedFrom, step_runner::StepResult,
};

/// All that a run's steps and its background scan came to.
pub struct RunResult {
    pub context: RunContext,
    pub input: CapturedInput,
    pub workspace: Arc<Workspace>,
    /// One result for each step that was begun.
    pub steps: Vec<StepResult>,
    pub passes: Vec<StepResult>,
    /// Why later steps or passes were not begun.
    pub cut_short: Option<Outcome>,
    pub scan: Result<Scan, Problem>,
}

/// Makes and stores the report. It also returns the last events, if the final changes led to any.
pub fn finish(mut info: RunInfo, result: RunResult, mut recorder: Recorder) -> (Option<Update>, Report) {
    let RunResult { context, input, workspace, steps, passes, cut_short, scan } = result;
    let engine = &context.engine;
    let mut inherited = context.starting_point.inherited.clone();
    inherited.is_batch = context.request.is_batch;
    inherited.base = input.base.as_ref().map(|(name, _)| name.clone());
    let is_stale = |_: &&String| {
        !workspace.is_original_unchanged_since(info.started_at_ms.saturating_sub(TIMESTAMP_MARGIN_MS))
            && input.survey.as_ref().is_some_and(|survey| !survey.is_current())
    };
    let captured = inherited.base.as_ref().filter(is_stale).and_then(|name| engine.store.open_base(name));
    let FinalChanges { changes, records, gap } =
        workspace.finish(info.started_at_ms, captured.as_ref().map(|(files, _)| files.as_path()));
    inherited.decoys = workspace.decoy_places();
    let (usage, last) = (total_usage(steps.iter().chain(&passes)), &steps[steps.len() - 1]);
    let outcome = match last.end.outcome {
        Some(outcome) if !recorder.failed && outcome != Outcome::Interrupted => cut_short.unwrap_or(outcome),
        _ => Outcome::Interrupted,
    };
    let is_fetched = info.source.as_ref().is_some_and(|source| source.url.is_some());
    let is_own = !is_fetched && (info.plan.is_empty() || context.starting_point.is_script());
    let (ran, endings) = ((&steps[..], passes.len()), &recorder.analyzer.endings);
    let (summary, ending) = ending::of_run(&info, is_own, ran, endings, (outcome, usage.wall_ms));
    let can_lead = is_own || info.plan.is_empty();
    info.profile.limits = steps[0].limits;
    let exercise = recorder.output_checker.as_ref().map(|output_checker| output_checker.judge(outcome));
    if !last.end.reached_bound {
        let (input, expected) = (context.request.input.as_ref(), context.request.expected.as_deref());
        recorder.notices.extend(crate::input::explain_failure(input, expected, outcome, exercise.as_ref()));
    }

    // What an earlier vetting's plan left out is among the doubts that were inherited from it.
    let follows_vetting =
        matches!(&context.starting_point.from, StartedFrom::Run(_, earlier) if !earlier.info.plan.is_empty());
    let left_out = scan.as_ref().ok().filter(|_| !info.plan.is_empty() && !follows_vetting);
    let left_out =
        left_out.map(|scan| belljar_project::plan_doubts(&context.starting_point.source(), scan, &info.plan));
    let Scan { mut entry_points, notices: gaps, mut code, findings: known, .. } =
        scan.unwrap_or_else(|problem| Scan { notices: vec![problem], ..Scan::default() });
    let is_stopped = matches!(outcome, Outcome::Stopped | Outcome::Interrupted);
    code_reading::add_evaluated(&engine.projects, &workspace, &known, is_stopped, &mut recorder);
    recorder.analyzer.mark_code(&mut code, &info.home);
    // A vetting that goes on from a run has that run's findings, so what was exercised there has been seen.
    if let StartedFrom::Run(_, earlier) = &context.starting_point.from
        && !info.plan.is_empty()
    {
        for entry in &mut entry_points {
            entry.exercised |= earlier.entry_points.iter().any(|old| {
                old.exercised
                    && old.file == entry.file
                    && old.line == entry.line
                    && old.command == entry.command
            });
        }
    }
    inherited.doubts.extend(gaps.iter().map(|gap| format!("Preflight is incomplete. {}", gap.message)));
    let mut doubts = inherited.doubts.clone();
    doubts.extend(left_out.into_iter().flatten().map(|doubt| doubt.to_string()));
    doubts.extend(code_reading::doubts(&code, &gaps, &recorder.analyzer, &info.home, outcome));
    doubts.extend(gap.iter().map(|gap| gap.message.clone()));
    recorder.notices.extend(gap);
    if cut_short.is_some() && steps.len() == info.plan.len() {
        doubts.push("The run was ended before all of its passes had run.".to_owned());
    }
    if recorder.dropped > 0 {
        doubts.push(format!("{} could not be kept.", text::count(recorder.dropped, "event", "events")));
    }
    if info.layers.seccomp.state != LayerState::On {
        doubts.push("This system hid the paths and addresses of the program's calls.".to_owned());
    }
    if !recorder.failed && workspace.free_bytes() < MIN_FREE_BYTES {
        let full = io::ErrorKind::StorageFull.into();
        recorder.notices.push(Problem::storage("be sure that the program's files were written", &full));
    }

    let foreign = input.survey.as_ref().and_then(|survey| survey.foreign_file.as_ref());
    if let Some(path) = foreign.filter(|_| workspace.mode == WorkspaceMode::Overlay) {
        let message = format!(
            "`{}` has another owner or group. On an overlay, the program could not change such files.",
            text::from_os(path)
        );
        let remedy = "If it needs to, make them yours, or run it with `--workspace copy`.";
        recorder.notices.push(Problem::new(ProblemCode::Incomplete, message, remedy));
    }

    let can_share = |path: &str| {
        let is_plain =
            Path::new(path).canonicalize().is_ok_and(|real| real == Path::new(path) && real.is_file());
        is_plain && belljar_profiles::check_share(path).is_ok() && std::fs::File::open(path).is_ok()
    };
    let mut assessment = recorder.analyzer.assess(&changes, &mut entry_points, doubts, can_share);
    let own = assessment.doubts.iter().filter(|doubt| !inherited.doubts.contains(doubt));
    let own: Vec<String> = own.map(|doubt| format!("In the run {}: {doubt}", info.id)).collect();
    inherited.doubts.extend(own);
    if assessment.findings.iter().all(|finding| finding.severity != Severity::Dangerous) {
        assessment.offers.extend(steps.iter().find_map(offer_higher_limit));
    }
    let events = recorder.keep(std::iter::empty());

    let Recorder { store, tally, analyzer, mut notices, dropped, redactor, .. } = recorder;
    let hints: Vec<Problem> = analyzer
        .notices
        .into_iter()
        .filter(|hint| notices.iter().all(|known| known.code != hint.code))
        .collect();
    notices.extend(analyzer.lapse_notice.into_iter().chain(hints));
    let mut report = Report {
        steps: if info.plan.is_empty() { Vec::new() } else { analyzer.steps },
        passes: analyzer.passes,
        info: RunInfo { real_hosts: analyzer.real_hosts, ..info },
        input_sha256: input.sha256.clone(),
        input_kind: Some(context.starting_point.input_kind()),
        outcome,
        summary,
        error: ending.error,
        sandbox_part: ending.sandbox_part,
        leads_with_summary: can_lead && matches!(assessment.verdict, Verdict::Quiet | Verdict::Inconclusive),
        usage,
        changes,
        installation: assessment.installation,
        hosts: tally.hosts(),
        previews: tally.previews,
        counts: tally.counts,
        syscalls: tally.syscalls,
        notices,
        verdict: assessment.verdict,
        headline: assessment.headline,
        doubts: assessment.doubts,
        obstacle: assessment.obstacle,
        advice: assessment.advice,
        findings: assessment.findings,
        entry_points,
        code: code.trimmed(),
        indicators: Vec::new(),
        offers: assessment.offers,
        dropped_files: analyzer.dropped_files,
        dropped_events: dropped,
        overview: None,
        exercise,
    };
    report.overview = (!report.info.plan.is_empty()).then(|| analyzer.overview.finish(&report));
    report.indicators = tally.indicators.finish(&report);
    redactor.iter().for_each(|redactor| redactor.report(&mut report));
    engine.store.finish_run(store, &mut report, records, &inherited, input.new_bytes);
    tracing::info!(run = report.info.id, outcome = ?report.outcome, verdict = ?report.verdict, "the run has ended");
    ((!events.is_empty()).then_some(Update::Events(events)), report)
}

fn total_usage<'a>(steps: impl Iterator<Item = &'a StepResult>) -> Usage {
    steps.fold(Usage::default(), |all, StepResult { usage, .. }| Usage {
        wall_ms: all.wall_ms + usage.wall_ms,
        cpu_ms: all.cpu_ms + usage.cpu_ms,
        peak_memory_bytes: all.peak_memory_bytes.max(usage.peak_memory_bytes),
        peak_processes: all.peak_processes.max(usage.peak_processes),
        disk_bytes: all.disk_bytes + usage.disk_bytes,
        output_bytes: all.output_bytes + usage.output_bytes,
    })
}

/// Offers twice the limit, for a step that a limit ended.
fn offer_higher_limit(StepResult { end, limits, .. }: &StepResult) -> Option<RetryOffer> {
    let Some(Outcome::Limit { limit }) = end.outcome.filter(|_| !end.reached_bound) else { return None };
    let mut doubled = *limits;
    let value = doubled.of(limit).saturating_mul(2);
    *doubled.of(limit) = value;
    let hint = if matches!(limit, Limit::Time | Limit::Cpu) {
        " If this is an endless loop, more time won't help."
    } else {
        ""
    };
    Some(RetryOffer {
        because: format!("It reached the {}.{hint}", limits.describe(limit)),
        label: format!("Run again with twice the {}", doubled.describe(limit)),
        allowance: Allowance::Limit { limit, value },
    })
}
