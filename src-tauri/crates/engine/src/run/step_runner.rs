//! Runs one step, from its launch until each of its sensors has sent all it had.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use belljar_egress::ScriptedReplies;
use belljar_markers::Markers;
use belljar_model::{
    Detail, Limit, Limits, Outcome, Problem, RunCommand, StepEnd, TerminalSize, Usage, units,
};
use belljar_passes::{Activity, ClientLinks, OutputTail, Respondent};
use belljar_sandbox::{FileWatcher, Sandbox, SandboxControl, SandboxNetwork, Sightings};
use belljar_tasks::{blocking, joined};
use belljar_workspace::ChangeTracker;
use tokio::{
    sync::{Mutex, mpsc, oneshot, watch},
    task::JoinSet,
};

use super::{
    control::{Control, Inbox, SupervisorMessage},
    ending,
    launch::LaunchedStep,
    monitor, outcome, previews, prompts,
    request::Step,
    streams::{self, InputQueue, OutputReader},
    supervisor::{SupervisedStep, Supervisor},
};
use crate::network::NetworkPlan;

/// How a step ended.
pub struct StepResult {
    pub end: StepEnd,
    pub usage: Usage,
    /// The limits, with any time that the user added.
    pub limits: Limits,
    /// The last step's sandbox, in which no program is left. Its teardown flushes the disk, so it is put off until the
    /// report is stored.
    sandbox: Option<Box<dyn SandboxControl>>,
}

impl StepResult {
    /// Lets go of the sandbox, whose files a pass is about to fork.
    pub fn tear_down(&mut self) {
        self.sandbox = None;
    }
}

/// Holds the channels and counters that last from step to step.
pub struct StepRunner {
    pub messages: mpsc::UnboundedReceiver<SupervisorMessage>,
    /// The terminal's size, once the user has changed it.
    pub terminal_size: Option<TerminalSize>,
    /// Answers the questions of installers.
    pub respondent: Respondent,
    control: Control,
    input: Arc<Mutex<InputQueue>>,
    previews: Arc<Mutex<mpsc::UnboundedReceiver<previews::PreviewRequest>>>,
    markers: Arc<Markers>,
    exchanges: Arc<AtomicU64>,
    sightings: Sightings,
    activity: watch::Receiver<Activity>,
}

impl StepRunner {
    pub fn new(
        control: Control,
        inbox: Inbox,
        markers: Arc<Markers>,
        sightings: Sightings,
        activity: watch::Receiver<Activity>,
    ) -> Self {
        Self {
            messages: inbox.messages,
            terminal_size: None,
            respondent: Respondent::default(),
            control,
            input: Arc::new(Mutex::new(Some(inbox.input))),
            previews: Arc::new(Mutex::new(inbox.previews)),
            markers,
            exchanges: Arc::default(),
            sightings,
            activity,
        }
    }

    /// Refuses previews from now on. A front end that waited for one would hold up the record, which passes wait for.
    pub fn end_previews(&mut self) {
        self.previews = Arc::new(Mutex::new(mpsc::unbounded_channel().1));
    }

    pub fn is_stopped(&self) -> bool {
        self.control.is_stopping()
    }

    pub async fn run(
        &mut self,
        index: usize,
        step: &Step,
        launched: Result<LaunchedStep, Problem>,
    ) -> StepResult {
        let mut result = StepResult {
            end: StepEnd {
                index: index as u32,
                label: step.label(),
                outcome: None,
                reached_bound: false,
                summary: "It could not be started.".to_owned(),
                pass: step.as_pass(),
            },
            usage: Usage::default(),
            limits: step.profile.limits,
            sandbox: None,
        };
        let failure = match launched {
            Ok(launched) => self.run_to_end(step, launched, &mut result).await,
            Err(problem) => Some(problem),
        };
        tracing::debug!(index, outcome = ?result.end.outcome, "a step has ended");
        let failure = failure.map(|problem| match step.pass {
            Some(_) => Problem {
                message: format!("The pass \"{}\" failed. {}", step.label(), problem.message),
                ..problem
            },
            None => problem,
        });
        for detail in failure.map(Detail::Notice).into_iter().chain([Detail::StepEnd(result.end.clone())]) {
            let _ = self.sightings.send(detail.into()).await;
        }
        // A pass's sandbox may fail. Whatever fails to record or limit it interrupts the run by itself.
        if result.end.outcome == Some(Outcome::Interrupted) && step.pass.is_none() {
            self.control.interrupt();
        }
        // A command that was meant for this step must not reach the next.
        while let Ok(message) = self.messages.try_recv() {
            if let SupervisorMessage::Command(RunCommand::Resize(size)) = message {
                self.terminal_size = Some(size);
            }
        }
        result
    }

    /// Fills in `result`, and returns the sandbox's own failure if it had one.
    async fn run_to_end(
        &mut self,
        step: &Step,
        launched: LaunchedStep,
        result: &mut StepResult,
    ) -> Option<Problem> {
        let (workspace, is_last) = (launched.spec.workspace.clone(), launched.spec.is_last);
        let mut run = self.supervise(launched, step).await;
        result.sandbox = run.sandbox.take().filter(|_| is_last);
        if step.pass.is_some() {
            self.send_changes(ChangeTracker::of_run(&workspace)).await;
            if let Some(system) = ChangeTracker::of_system(&workspace) {
                self.send_changes(system).await;
            }
        }
        let limit = run.limits.disk_bytes;
        let on_disk = blocking(move || monitor::final_disk_use(workspace, limit)).await;
        run.usage.disk_bytes = run.usage.disk_bytes.max(on_disk);
        self.terminal_size = run.terminal_size.or(self.terminal_size);

        let outcome = outcome::decide(&mut run);
        let is_bounded =
            step.pass.is_some() || step.planned.as_ref().is_some_and(|planned| planned.bound_ms.is_some());
        result.end.reached_bound = is_bounded && outcome == Outcome::Limit { limit: Limit::Time };
        result.end.summary = if result.end.reached_bound && step.pass.is_some() {
            format!("Watched for {}.", units::show_duration(run.usage.wall_ms))
        } else if result.end.reached_bound {
            format!("Watched for {}, as planned.", units::show_duration(run.limits.time_ms))
        } else {
            ending::of_step(outcome, &run.limits, run.usage.wall_ms)
        };
        (result.end.outcome, result.usage, result.limits) = (Some(outcome), run.usage, run.limits);
        let is_unexplained = outcome == Outcome::Interrupted && run.ended_by.is_none();
        let vanished = || Problem::sandbox("keep the sandbox going", "its first process ended unasked");
        run.exit.failure.or_else(|| is_unexplained.then(vanished))
    }

    /// Gives the rules what a pass has changed in its fork, which nobody watches live.
    async fn send_changes(&self, mut tracker: ChangeTracker) {
        let sightings = self.sightings.clone();
        blocking(move || {
            for root in tracker.roots().map(ToOwned::to_owned).collect::<Vec<_>>() {
                for change in tracker.refresh(&root) {
                    let _ = sightings.blocking_send(Detail::Change(change).into());
                }
            }
        })
        .await
    }

    /// Starts the sensors and the supervisor, and waits for all of them. A crash of any sensor interrupts the run.
    async fn supervise(&mut self, launched: LaunchedStep, step: &Step) -> SupervisedStep {
        let LaunchedStep { spec, sandbox, network: network_plan, notices } = launched;
        let Sandbox { control: sandbox, usage, streams, network, ended, .. } = sandbox;
        // Sensors are awaited to their end, so that nothing they saw is lost.
        let mut sensors = JoinSet::new();

        // The supervisor must never wait for the bounded stream, so its notes go through a queue of their own.
        let (notes, mut noted) = mpsc::unbounded_channel();
        notices.into_iter().for_each(|notice| _ = notes.send(Detail::Notice(notice)));
        let sightings = self.sightings.clone();
        sensors.spawn(async move {
            while let Some(note) = noted.recv().await {
                let _ = sightings.send(note.into()).await;
            }
        });

        let (weak_notes, control) = (notes.downgrade(), self.control.clone());
        let on_crash = move |problem| {
            if let Some(notes) = weak_notes.upgrade() {
                let _ = notes.send(Detail::Notice(problem));
            }
            control.interrupt();
        };

        let (step_running, step_ended) = oneshot::channel::<()>();
        let loopback = network.loopback.clone();
        let replies = step.pass.as_ref().and_then(|plan| plan.replies.clone());
        sensors.spawn(self.serve_gateway(network_plan, network, replies, step_ended));

        let client = step.pass.as_ref().and_then(|plan| plan.client.clone());
        let (to_client, output) = mpsc::channel(64);
        let reader = OutputReader {
            bytes: Arc::default(),
            limit: spec.limits.output_bytes,
            control: self.control.clone(),
            sightings: self.sightings.clone(),
            tail: (step.is_installer() && client.is_none()).then(OutputTail::default),
            client: client.is_some().then_some(to_client),
            is_of_pass: step.pass.is_some(),
        };
        for (stream, output) in streams.outputs {
            let draining = reader.clone().drain(output, stream);
            sensors.spawn(async {
                belljar_test_hooks::pretend::crash("reader of output");
                draining.await
            });
        }
        // These tasks carry data into the sandbox, and are aborted when the step ends.
        let mut inbound = JoinSet::new();
        // What the user types is not for a pass.
        let typed = if step.pass.is_some() { Arc::default() } else { self.input.clone() };
        let mut talk = None;
        match (client, reader.tail.clone()) {
            (Some(client), _) => {
                let (input, loopback) = (streams.input, loopback.clone());
                let (activity, sightings) = (self.activity.clone(), self.sightings.clone());
                talk = Some(client.run(ClientLinks { input, output, loopback, activity, sightings }));
            }
            (_, Some(tail)) => {
                _ = inbound.spawn(prompts::answer(self.respondent.clone(), streams.input, typed, tail))
            }
            _ => _ = inbound.spawn(streams::feed(streams.input, typed)),
        }
        // A client's output ends once the last reader is gone.
        let output_bytes = reader.bytes.clone();
        drop(reader);
        if step.pass.is_some() {
            let (activity, control) = (self.activity.clone(), self.control.clone());
            inbound.spawn(async move {
                if let Some(talk) = talk {
                    talk.await;
                }
                if Activity::until_still(activity).await.is_ok() {
                    control.limit_reached(Limit::Time);
                }
            });
        }
        inbound.spawn(previews::serve(self.previews.clone(), loopback, notes.clone()));

        let system_watcher = ChangeTracker::of_system(&spec.workspace)
            .filter(|_| step.pass.is_none())
            .map(|tracker| FileWatcher::start(tracker, self.sightings.clone()));
        let reports = monitor::start(usage, spec.workspace.clone(), spec.limits, on_crash.clone());
        let sensing = tokio::spawn(async move {
            while let Some(ended) = sensors.join_next().await {
                ended.unwrap_or_else(|_| on_crash(Problem::crashed("reader of output")));
            }
        });
        let supervisor = Supervisor::new(sandbox, spec.limits, notes);
        let mut supervised = supervisor.run(&mut self.messages, reports, ended).await;
        drop((step_running, system_watcher));
        // Nothing that these tasks send may arrive once the next step has begun.
        inbound.shutdown().await;
        joined(sensing).await;
        supervised.usage.output_bytes = output_bytes.load(Ordering::Relaxed);
        supervised
    }

    /// Serves the sandbox's traffic until the step has ended and all of it is recorded.
    fn serve_gateway(
        &self,
        NetworkPlan { rules, address_book, authority, .. }: NetworkPlan,
        network: SandboxNetwork,
        replies: Option<Arc<dyn ScriptedReplies>>,
        step_ended: oneshot::Receiver<()>,
    ) -> impl Future<Output = ()> + use<> {
        let config = belljar_gateway::Config {
            rules,
            authority,
            questions: self.control.questions.clone(),
            address_book,
            markers: self.markers.clone(),
            exchanges: self.exchanges.clone(),
            downloads: self.control.downloads.clone(),
            replies,
        };
        let gateway = belljar_gateway::serve(config, network.egress, network.send_in_order, async {
            _ = step_ended.await
        });
        let (sightings, control) = (self.sightings.clone(), self.control.clone());
        async move {
            if let Err(error) = gateway.await {
                control.interrupt();
                let problem = Problem::sandbox("keep the gateway going", error);
                let _ = sightings.send(Detail::Notice(problem).into()).await;
            }
        }
    }
}
