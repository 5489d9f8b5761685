//! Starts a run, and drives it from step to step until its report is stored.

use std::{sync::Arc, time::SystemTime};

use belljar_analysis::{RoutineRules, RunAnalyzer, StepRecord};
use belljar_gateway::Questions;
use belljar_markers::Markers;
use belljar_model::{FORMAT, Outcome, Problem, RunInfo, Update, text};
use belljar_passes::RiskyPlaces;
use belljar_project::is_login_file;
use belljar_sandbox::{FileWatcher, Sightings};
use belljar_secrets::{Redactor, SecretMarkers};
use belljar_tasks::{blocking, joined};
use belljar_workspace::ChangeTracker;
use tokio::sync::{mpsc, watch};

use super::{
    background_scan::BackgroundScan,
    code_reading,
    context::RunContext,
    control::Control,
    launch::LaunchedStep,
    passes::Passes,
    recorder::{self, Recorder},
    report::{self, RunResult},
    request::RunRequest,
    run_files::RunFiles,
    starting_point::StartedFrom,
    step_runner::StepRunner,
};
use crate::{engine::Engine, exercise::OutputChecker};

pub struct Run {
    pub info: RunInfo,
    pub control: Control,
    /// The channel is bounded: a slow reader slows the program and loses nothing. Dropping it stops the run.
    pub updates: mpsc::Receiver<Update>,
}

impl Engine {
    /// Starts a run. It fails, with nothing run and nothing stored, unless the sandbox is in place.
    pub async fn start(&self, request: RunRequest) -> Result<Run, Problem> {
        start(self, request).await
    }
}

async fn start(engine: &Engine, request: RunRequest) -> Result<Run, Problem> {
    let started_at_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    // Both take time on first use, and the sandbox is needed first.
    tokio::task::spawn_blocking(|| {
        belljar_sandbox::warm_up();
        belljar_analysis::warm_up();
    });
    let (sightings, sighted) = mpsc::channel(recorder::QUEUE);
    let engine = engine.clone();
    let (mut context, first) =
        blocking(move || RunContext::new(&engine, request).map(RunContext::without_secrets_in_plan))
            .await?
            .launch(0, &sightings)
            .await;
    // The store is awaited first: its folder must not be removed under it, and a full disk explains a failure best.
    let store = match context.store.take() {
        Some(making) => Some(joined(making).await?),
        None => None,
    };
    let first = first?;
    let (Some(store), Some(folder)) = (store, &mut context.folder) else {
        unreachable!("a step can't be launched without them")
    };
    let info = RunInfo {
        format: FORMAT,
        id: folder.id.clone(),
        started_at_ms,
        path: context.starting_point.path(),
        source: context.starting_point.fetched(),
        from: if let StartedFrom::Run(_, report) = &context.starting_point.from {
            Some(report.info.id.clone())
        } else {
            None
        },
        plan: context.request.steps.iter().filter_map(|step| step.planned.clone()).collect(),
        command: first.spec.argv.iter().map(text::from_os).collect(),
        profile: context.request.steps[0].profile.clone(),
        layers: first.sandbox.layers.clone(),
        home: text::from_os(&first.spec.view.home),
        trace_all: first.spec.trace_all,
        quick: context.request.is_quick,
        terminal: first.spec.stdio.terminal,
        real_hosts: first.network.reachable.hosts.clone(),
    };
    context.starting_point.baseline(&first.spec.workspace, started_at_ms).save(&store)?;
    store.begin(&info)?;
    context.secrets.save_at_start(&folder.path)?;
    context.engine.store.add_to_history(&info)?;
    folder.keep = true;
    tracing::info!(run = info.id, steps = context.request.steps.len(), "the run has started");

    let (control, inbox) = Control::new(Questions::new(context.request.answer_time));
    let (sender, updates) = mpsc::channel(2);
    let run = Run { info: info.clone(), control: control.clone(), updates };
    let (plan, view) = (info.plan.clone(), first.spec.view.clone());
    let files = context.files.insert(RunFiles::new(first.spec.workspace.clone(), view.home.clone())).reader();
    let (step_records, records) = context.request.has_passes().then(mpsc::unbounded_channel).unzip();
    let (activity, watched_activity) = watch::channel(Default::default());
    let handles = (sender.clone(), control.clone());
    let (secrets, found_hosts) = (context.secrets.clone(), context.found_hosts.clone());
    let secret_markers = SecretMarkers::new(&secrets);
    let markers = context.decoy_set.markers.iter().cloned().chain(secret_markers.markers());
    let markers = Arc::new(Markers::new(markers.collect()));
    let traced = markers.clone();
    let output_checker = context.request.expected.clone().map(OutputChecker::new);
    let (under_way, is_under_way) = std::sync::mpsc::channel();
    let source = context.starting_point.source();
    let (goes_on, runs_installer) = (info.from.is_some(), context.runs_installer);
    let acceptances = std::mem::take(&mut context.acceptances);
    let recording = tokio::task::spawn_blocking(move || {
        let roots: Vec<String> =
            view.toolchains.iter().map(|toolchain| text::from_os(&toolchain.root)).collect();
        let home = text::from_os(&view.home);
        let routine = RoutineRules::new(&roots, belljar_sandbox::routine_refusals());
        let files = files.with_programs(move |name| view.which(name.as_ref()).is_some());
        let analyzer = RunAnalyzer::new(plan, &home, files)
            .with_toolchains(roots)
            .continuing(goes_on)
            .accepting(acceptances)
            .of_installer(runs_installer);
        let analyzer = analyzer.with_sibling_files(belljar_project::sibling_files(&source));
        let mut recorder = Recorder::new(store, routine, analyzer, traced);
        (recorder.output_checker, recorder.downloads) = (output_checker, handles.1.downloads.clone());
        (recorder.redactor, recorder.found_hosts) = (Redactor::new(&secrets), found_hosts);
        (recorder.step_records, recorder.activity) = (step_records, activity);
        recorder.record(sighted, &handles.0, &handles.1, &is_under_way);
        recorder
    });
    let mut runner = StepRunner::new(control, inbox, markers, sightings.clone(), watched_activity);
    runner.respondent = belljar_passes::Respondent::for_installer(&context.decoy_set.texts);
    tokio::spawn(async move {
        let result = run_steps(context, first, runner, sightings, records, started_at_ms).await;
        drop(under_way);
        let recorder = joined(recording).await;
        let (last, report) = blocking(move || report::finish(info, result, recorder)).await;
        for update in last.into_iter().chain([Update::Finished(Box::new(report))]) {
            let _ = sender.send(update).await;
        }
    });
    Ok(run)
}

/// Runs every step, with preflight beside them, reads what they installed, and then runs the passes if there are
/// `records` to choose them by. It ends when every sensor has sent all it had.
async fn run_steps(
    mut context: RunContext,
    first: LaunchedStep,
    mut runner: StepRunner,
    sightings: Sightings,
    records: Option<mpsc::UnboundedReceiver<StepRecord>>,
    started_ms: u64,
) -> RunResult {
    let (mut workspace, home) = (first.spec.workspace.clone(), text::from_os(&first.spec.view.home));
    let mut background = BackgroundScan::begin(&context, workspace.mode, started_ms, sightings.clone());
    let watcher = FileWatcher::start(ChangeTracker::of_run(&workspace), sightings.clone());

    let (mut steps, mut next) = (Vec::new(), Ok(first));
    for index in 0.. {
        if let Ok(launched) = &next {
            workspace = launched.spec.workspace.clone();
        }
        steps.push(runner.run(index, &context.request.steps[index], next).await);
        let is_over = runner.is_stopped() || index + 1 == context.request.steps.len();
        context = context.settle_secrets(index, is_over, &sightings).await;
        if is_over {
            break;
        }
        context.request.stdio.terminal = runner
            .terminal_size
            .or(context.request.stdio.terminal)
            .filter(|_| context.request.stdio.terminal.is_some());
        (context, next) = context.launch(index + 1, &sightings).await;
    }
    drop(watcher);

    runner.end_previews();
    let mut scan = background.scan(&mut runner).await;
    if let Ok(scanned) = scan {
        let projects = context.engine.projects.clone();
        scan =
            code_reading::add_installed(scanned, projects, workspace.clone(), sightings.clone(), &mut runner)
                .await;
    }

    // A stop that came just after the last step leaves out the passes, and no step says so.
    let is_told = matches!(steps[steps.len() - 1].end.outcome, Some(Outcome::Stopped | Outcome::Interrupted));
    let has_more = steps.len() < context.request.steps.len() || (records.is_some() && !is_told);
    let mut cut_short = (runner.is_stopped() && has_more).then_some(Outcome::Stopped);
    let mut passes = Vec::new();
    if let Some(records) = records.filter(|_| cut_short.is_none() && !is_told) {
        let mut all = Passes {
            runner: &mut runner,
            sightings: &sightings,
            records,
            results: passes,
            were_stopped: false,
            time_spent: Default::default(),
        };
        let risky =
            scan.as_ref().map(|scan| RiskyPlaces::new(&scan.code, &scan.findings, home, is_login_file));
        context = all.run(context, &mut steps, risky.unwrap_or_default()).await;
        (cut_short, passes) = (all.outcome(), all.results);
    }
    let input = background.finish(&mut runner).await;
    RunResult { context, workspace, steps, passes, cut_short, scan, input }
}
