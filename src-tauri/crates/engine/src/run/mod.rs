//! One run, from its launch to its report.
//!
//! Sensors send sightings into one bounded channel. The recorder orders and stores them and passes them on. The
//! supervisor stands beside that path, so limits and Stop work however slowly anyone reads.

mod control;
mod monitor;
mod outcome;
mod prepare;
mod previews;
mod recorder;
mod request;
mod streams;
mod supervisor;

use std::{
    io,
    sync::{Arc, atomic::Ordering},
    time::SystemTime,
};

use belljar_analysis::Routine;
use belljar_gateway::{Questions, Sockets};
use belljar_model::{Detail, FORMAT, Outcome, Problem, Report, RunInfo, Stream, Update, Verdict, text};
use belljar_sandbox::{DiskMeter, LiveChanges, Plan, Sandbox, Sightings, Workspace};
pub use control::Control;
pub use request::{RunRequest, Start, Step};
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
};

use self::{
    control::Inbox,
    prepare::{LEAST_FREE_BYTES, Prepared},
    recorder::Recorder,
    streams::Printed,
    supervisor::{Supervised, Supervisor},
};
use crate::{Engine, network::NetworkPlan};

pub struct Run {
    pub info: RunInfo,
    pub control: Control,
    /// Bounded: a slow reader slows the program and loses nothing. Dropping it stops the run.
    pub updates: mpsc::Receiver<Update>,
}

pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    joined(tokio::task::spawn_blocking(work)).await
}

async fn joined<T>(task: tokio::task::JoinHandle<T>) -> T {
    match task.await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

pub(crate) async fn start(engine: &Engine, request: RunRequest) -> Result<Run, Problem> {
    let (sightings, sighted) = mpsc::channel(recorder::QUEUE);
    let (Prepared { plan, path, network, store, notices, mut folder, .. }, sandbox) =
        prepare::launch(engine, &request, &sightings).await?;
    let info = RunInfo {
        format: FORMAT,
        id: folder.id.clone(),
        started_at_ms: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
        path: text::from_os(path),
        from: None,
        plan: Vec::new(),
        command: plan.argv.iter().map(text::from_os).collect(),
        profile: request.steps[0].profile.clone(),
        layers: sandbox.layers.clone(),
        home: text::from_os(&plan.view.home),
        trace_all: plan.trace_all,
        real_hosts: network.outlook.hosts.clone(),
    };
    store.begin(&info)?;

    let (control, inbox) = Control::new(Questions::new(request.answer_time));
    let supervision = supervise(&plan, sandbox, network, sightings, notices, control.clone(), inbox);
    let supervision =
        supervision.map_err(|error| Problem::sandbox("connect to the program", text::cause(&error)))?;
    folder.keep = true;

    let (sender, updates) = mpsc::channel(2);
    let roots: Vec<String> =
        plan.view.toolchains.iter().map(|toolchain| text::from_os(&toolchain.root)).collect();
    let handles = (sender.clone(), control.clone());
    let recording = tokio::task::spawn_blocking(move || {
        let mut recorder = Recorder::new(store);
        recorder.record(
            sighted,
            &Routine::new(&roots, belljar_sandbox::routine_refusals()),
            &handles.0,
            &handles.1,
        );
        recorder
    });
    let run = Run { info: info.clone(), control, updates };
    tokio::spawn(async move {
        let (supervised, recorder) = (supervision.await, joined(recording).await);
        let report = blocking(move || report(info, plan.workspace, supervised, recorder)).await;
        let _ = sender.send(Update::Finished(Box::new(report))).await;
    });
    Ok(run)
}

/// Starts the sensors. The future ends when the sandbox has, and every sensor has sent all it had.
fn supervise(
    plan: &Plan,
    sandbox: Sandbox,
    network: NetworkPlan,
    sightings: Sightings,
    notices: Vec<Problem>,
    control: Control,
    Inbox { orders, input, previews }: Inbox,
) -> io::Result<impl Future<Output = Supervised> + use<>> {
    let Sandbox { tree, streams, meter, network: ends, ended, .. } = sandbox;
    let mut sensors = JoinSet::new();

    let (notes, mut noted) = mpsc::unbounded_channel();
    notices.into_iter().for_each(|notice| _ = notes.send(Detail::Notice(notice)));
    let to_stream = sightings.clone();
    sensors.spawn(async move {
        while let Some(note) = noted.recv().await {
            let _ = to_stream.send(note.into()).await;
        }
    });

    let (over, is_over) = oneshot::channel::<()>();
    let NetworkPlan { rules, book, authority, .. } = network;
    let sender = Box::new(move |protocol, port| ends.origins.of(protocol, port));
    let config =
        belljar_gateway::Config { rules, authority, questions: control.questions.clone(), sender, book };
    let gateway =
        belljar_gateway::serve(config, Sockets { udp: ends.udp, tcp: ends.tcp }, sightings.clone(), async {
            _ = is_over.await
        });
    let (to_stream, to_supervisor) = (sightings.clone(), control.clone());
    sensors.spawn(async move {
        if let Err(error) = gateway.await {
            to_supervisor.order(control::Order::Interrupt);
            let _ = to_stream
                .send(Detail::Notice(Problem::sandbox("keep the gateway going", error)).into())
                .await;
        }
    });
    let previewing = tokio::spawn(previews::serve(previews, ends.door, notes.clone()));

    let terminal = plan.stdio.terminal.map(|_| streams.output.try_clone()).transpose()?;
    let printed = Printed {
        bytes: Arc::default(),
        limit: plan.limits.output_bytes,
        control,
        sightings: sightings.clone(),
    };
    let stdout = if terminal.is_some() { Stream::Terminal } else { Stream::Stdout };
    for (fd, stream) in
        [(streams.output, stdout)].into_iter().chain(streams.errors.map(|fd| (fd, Stream::Stderr)))
    {
        sensors.spawn(printed.clone().drain(streams::reader(fd)?, stream));
    }
    let feeding = tokio::spawn(streams::feed(streams::writer(streams.input)?, input));

    let live = LiveChanges::start(plan.workspace.clone(), sightings);
    let measurements = monitor::start(meter, plan.workspace.clone(), plan.limits);
    let supervisor = Supervisor::new(tree, terminal, plan.limits, notes);
    let printed = printed.bytes;
    Ok(async move {
        let mut supervised = supervisor.run(orders, measurements, ended).await;
        drop((over, live));
        feeding.abort();
        previewing.abort();
        sensors.join_all().await;
        supervised.usage.output_bytes = printed.load(Ordering::Relaxed);
        supervised
    })
}

fn report(mut info: RunInfo, workspace: Arc<Workspace>, mut run: Supervised, recorder: Recorder) -> Report {
    let changes = workspace.finish();
    run.usage.disk_bytes =
        run.usage.disk_bytes.max(DiskMeter::new(workspace.clone(), run.limits.disk_bytes).measure(0));
    let outcome = if recorder.failed { Outcome::Interrupted } else { outcome::decide(&mut run) };
    info.profile.limits = run.limits;

    let mut notices = recorder.notices;
    notices.extend(run.ending.failure);
    if !recorder.failed && workspace.free_bytes() < LEAST_FREE_BYTES {
        notices.push(Problem::storage(
            "be sure that the program's files were written",
            &io::ErrorKind::StorageFull.into(),
        ));
    }
    let failed = matches!(outcome, Outcome::Exited { code: 1.. } | Outcome::Signalled { .. });
    let hints: Vec<Problem> = recorder
        .hints
        .notices(failed)
        .into_iter()
        .filter(|hint| notices.iter().all(|known| known.code != hint.code))
        .collect();
    notices.extend(hints);

    let mut report = Report {
        info,
        outcome,
        summary: outcome::describe(outcome, &run.limits, run.usage.wall_ms),
        usage: run.usage,
        changes,
        hosts: recorder.tally.hosts(),
        previews: recorder.tally.previews,
        counts: recorder.tally.counts,
        syscalls: recorder.tally.syscalls,
        notices,
        // Events are recorded and not judged, so no run has earned any other verdict.
        verdict: Verdict::Inconclusive,
        findings: Default::default(),
        headline: Default::default(),
        doubts: Default::default(),
        advice: Default::default(),
        entry_points: Default::default(),
        steps: Default::default(),
        offers: Default::default(),
        dropped_files: Default::default(),
        dropped_events: recorder.dropped,
    };
    if let Err(problem) = recorder.store.finish(&report)
        && !report.notices.contains(&problem)
    {
        report.notices.push(problem);
    }
    report
}
