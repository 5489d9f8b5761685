//! Puts sightings in order, stores them, and passes them to the front end.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use belljar_analysis::{EventCounter, RoutineRules, RunAnalyzer, StepRecord};
use belljar_gateway::DownloadGate;
use belljar_markers::{Markers, unsearched};
use belljar_model::{
    Detail, Event, MarkerPlace, NetworkOperation, Problem, ProblemCode, Protocol, Sighting, Update, units,
};
use belljar_passes::Activity;
use belljar_secrets::Redactor;
use belljar_store::RecordWriter;
use tokio::sync::{mpsc, watch};

use super::control::Control;
use crate::{exercise::OutputChecker, network::FoundHosts};

/// How many sightings can wait before the program is slowed.
pub const QUEUE: usize = 1024;
/// Past this, attempts are counted and no longer kept, so that a flood can't fill the disk.
const MAX_EVENT_BYTES: u64 = 1 << 30;

pub struct Recorder {
    pub store: RecordWriter,
    pub tally: EventCounter,
    pub analyzer: RunAnalyzer,
    pub output_checker: Option<OutputChecker>,
    /// None for a project with no secrets.
    pub redactor: Option<Redactor>,
    pub found_hosts: FoundHosts,
    pub downloads: Arc<DownloadGate>,
    /// Where each step's record goes, for choosing the passes.
    pub step_records: Option<mpsc::UnboundedSender<StepRecord>>,
    pub activity: watch::Sender<Activity>,
    pub notices: Vec<Problem>,
    pub dropped: u64,
    /// The store could not be written, or a thread that the record depends on has crashed.
    pub failed: bool,
    routine: RoutineRules,
    markers: Arc<Markers>,
    started: Instant,
    most_bytes: u64,
    seq: u64,
}

impl Recorder {
    pub fn new(
        store: RecordWriter,
        routine: RoutineRules,
        analyzer: RunAnalyzer,
        markers: Arc<Markers>,
    ) -> Self {
        Self {
            store,
            tally: EventCounter::default(),
            analyzer,
            output_checker: None,
            redactor: None,
            found_hosts: FoundHosts::default(),
            downloads: Arc::default(),
            step_records: None,
            activity: watch::Sender::default(),
            notices: Vec::new(),
            dropped: 0,
            failed: false,
            routine,
            markers,
            started: Instant::now(),
            most_bytes: belljar_test_hooks::pretend::record_bytes().unwrap_or(MAX_EVENT_BYTES),
            seq: 0,
        }
    }

    /// Blocks until every sensor has let go of the channel. `is_under_way` is closed when little more will come.
    pub fn record(
        &mut self,
        mut sightings: mpsc::Receiver<Sighting>,
        updates: &mpsc::Sender<Update>,
        control: &Control,
        is_under_way: &std::sync::mpsc::Receiver<()>,
    ) {
        let (mut batch, mut has_crashed) = (Vec::new(), false);
        while let count @ 1.. = sightings.blocking_recv_many(&mut batch, QUEUE) {
            let taken = batch.drain(..);
            let kept = (!has_crashed).then(|| belljar_sandbox::vital("recorder", || self.keep(taken)));
            let events = match kept {
                Some(Ok(events)) => events,
                // The sensors must not be left waiting, so the rest is taken and counted.
                lost => {
                    self.notices.extend(lost.and_then(Result::err));
                    self.step_records = None;
                    (has_crashed, self.failed, self.dropped) = (true, true, self.dropped + count as u64);
                    Vec::new()
                }
            };
            if self.failed {
                control.interrupt();
            }
            let pause = self.pause_after(count, &events);
            if !events.is_empty() && updates.blocking_send(Update::Events(events)).is_err() {
                // The front end has gone, so nobody is watching.
                control.stop();
            }
            let _ = is_under_way.recv_timeout(pause);
        }
    }

    /// A moment's wait turns a trickle into batches, which cost the program far less. It is short while someone
    /// may be waiting for output, and while the queue could fill. The hooks' messages fill it too, and become no events.
    fn pause_after(&self, sightings: usize, events: &[Event]) -> Duration {
        let is_awaited = || {
            self.started.elapsed() < Duration::from_millis(50)
                || events.iter().any(|event| matches!(event.detail, Detail::Output(_)))
        };
        Duration::from_millis(match events.len().max(sightings) {
            many if many >= QUEUE / 2 => 0,
            some if some >= QUEUE / 8 || is_awaited() => 4,
            _ => 12,
        })
    }

    /// Stores the events that these sightings become, each followed by the findings that it leads to.
    pub fn keep(&mut self, sightings: impl Iterator<Item = Sighting>) -> Vec<Event> {
        let time_ms = self.started.elapsed().as_millis() as u64;
        let mut events = Vec::new();
        self.add_findings(time_ms, &mut events);
        let markers = self.markers.clone();
        for Sighting { pid, mut detail } in sightings.flat_map(|sighting| trace_datagram(&markers, sighting))
        {
            if let Detail::Network(network) = &mut detail {
                self.analyzer.add_real_hosts(&self.found_hosts.take());
                self.redactor.iter().for_each(|redactor| redactor.classify_hits(&mut network.traffic));
                self.downloads.review(network, |request| self.analyzer.may_follow(request));
            }
            let routine = self.routine.reason(pid, &detail).map(str::to_owned);
            let mut event = Event { seq: self.seq + 1, time_ms, pid, detail, routine, source: None };
            if !matches!(event.detail, Detail::Hook(_)) {
                self.activity.send_modify(|activity| activity.add(&event.detail));
            }
            if self.analyzer.add(&mut event) {
                self.admit(event, &mut events);
            }
            if let Some((records, record)) = self.step_records.as_ref().zip(self.analyzer.last_record.take())
            {
                let _ = records.send(record);
            }
            self.add_findings(time_ms, &mut events);
        }
        if let Err(problem) = self.store.append(&events) {
            self.dropped += events.len() as u64;
            if !std::mem::replace(&mut self.failed, true) {
                self.notices.push(problem);
            }
        }
        events
    }

    fn add_findings(&mut self, time_ms: u64, events: &mut Vec<Event>) {
        for finding in self.analyzer.take_updates() {
            let (pid, detail) = (finding.process.unwrap_or(0), Detail::Finding(finding.into()));
            self.admit(
                Event { seq: self.seq + 1, time_ms, pid, detail, routine: None, source: None },
                events,
            );
        }
    }

    fn admit(&mut self, mut event: Event, events: &mut Vec<Event>) {
        // The review has seen the event whole, so no text can be hidden from the rules by being called a secret.
        self.redactor.iter_mut().for_each(|redactor| redactor.event(&mut event.detail));
        if let (Some(redactor), Some(source)) = (&self.redactor, &mut event.source) {
            redactor.source(source);
        }
        self.tally.add(&event);
        self.output_checker.iter_mut().for_each(|output_checker| output_checker.add(&event.detail));
        match &event.detail {
            Detail::Notice(problem)
                if problem.code == ProblemCode::Unseen || self.notices.contains(problem) => {}
            Detail::Notice(problem) => {
                self.failed |= problem.code == ProblemCode::Crashed;
                self.notices.push(problem.clone());
            }
            Detail::Output(_)
            | Detail::Sample(_)
            | Detail::State(_)
            | Detail::Step(_)
            | Detail::StepEnd(_) => {}
            Detail::Resize(_)
            | Detail::Question(_)
            | Detail::Answer(_)
            | Detail::Preview(_)
            | Detail::Finding(_) => {}
            // Evidence is kept whatever the flood around it.
            _ if self.store.event_bytes() > self.most_bytes && !self.analyzer.has_updates() => {
                self.dropped += 1;
                if self.dropped == 1 {
                    self.admit(
                        Event {
                            pid: 0,
                            detail: Detail::Notice(flood_notice(self.most_bytes)),
                            routine: None,
                            source: None,
                            ..event
                        },
                        events,
                    );
                }
                return;
            }
            _ => {}
        }
        self.seq += 1;
        events.push(event);
    }
}

/// A datagram that is refused never reaches the gateway, which searches everything else. The sighting is followed
/// by the search's doubt, if it has one.
fn trace_datagram(markers: &Markers, mut sighting: Sighting) -> impl Iterator<Item = Sighting> + use<> {
    let mut doubt = None;
    if let Detail::Network(sent) = &mut sighting.detail
        && (sent.operation, sent.protocol) == (NetworkOperation::Send, Protocol::Udp)
        && let Some(body) = &sent.traffic.body
    {
        let search = markers.search(body.as_bytes(), MarkerPlace::Body);
        let host = sent.host.as_deref().or(sent.address.as_deref()).unwrap_or_default();
        doubt = search
            .doubt
            .map(|reason| Sighting { pid: sighting.pid, detail: unsearched(host, &reason).into() });
        sent.traffic.markers = Some(search.hits).filter(|hits| !hits.is_empty());
    }
    [sighting].into_iter().chain(doubt)
}

fn flood_notice(most_bytes: u64) -> Problem {
    let message = format!(
        "The record reached {}. From here on, attempts are counted but not kept.",
        units::show_size(most_bytes)
    );
    Problem::new(
        ProblemCode::Incomplete,
        message,
        "The sandbox still holds, and the final list of changes is complete.",
    )
}
