//! The gateway's record: what was asked of it, and what it did.

use std::{
    net::Ipv4Addr,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use belljar_markers::{Markers, Trail};
use belljar_model::{
    Attempt, AttemptResult, Detail, MarkerHit, NetworkAttempt, NetworkOperation, Protocol, Sighting, Traffic,
};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, watch};

use crate::lock;

/// How much of what the program sends is kept, for each exchange.
pub const KEPT_BYTES: usize = 64 * 1024;
/// Past this many `data` events, the rest of an exchange is gathered into one.
const MOST_PIECES: u32 = 100;

/// Of a stream that goes nowhere, only so much is searched for markers.
const MOST_SEARCHED: u64 = 4 << 20;

type Entry = (Sighting, Option<OwnedSemaphorePermit>);

/// The entries that are not in the run's record yet.
pub struct Backlog {
    entries: mpsc::UnboundedReceiver<Entry>,
    passed: watch::Sender<u64>,
}

impl Backlog {
    /// Blocks until the last [`Log`] is gone.
    pub fn pass_to(mut self, record: impl Fn(Sighting)) {
        while let Some((sighting, _turn)) = self.entries.blocking_recv() {
            record(sighting);
            self.passed.send_modify(|passed| *passed += 1);
        }
    }
}

#[derive(Clone)]
pub struct Log {
    entries: mpsc::UnboundedSender<Entry>,
    added: Arc<AtomicU64>,
    passed: watch::Receiver<u64>,
    turns: Arc<Semaphore>,
    busy: Arc<AtomicBool>,
    exchanges: Arc<AtomicU64>,
    pub markers: Arc<Markers>,
}

impl Log {
    const TURNS: usize = 64;

    pub fn new(markers: Arc<Markers>, exchanges: Arc<AtomicU64>) -> (Self, Backlog) {
        let (progress, passed) = watch::channel(0);
        let (entries, receiver) = mpsc::unbounded_channel();
        (
            Self {
                entries,
                added: Arc::default(),
                passed,
                turns: Arc::new(Semaphore::new(Self::TURNS)),
                busy: Arc::default(),
                exchanges,
                markers,
            },
            Backlog { entries: receiver, passed: progress },
        )
    }

    /// Waits until it is in the record, which slows the program.
    pub async fn add(&self, pid: u32, detail: Detail) {
        let turn = self.turn().await;
        self.push(Sighting { pid, detail }, turn);
        self.recorded().await;
    }

    fn push(&self, sighting: Sighting, turn: Option<OwnedSemaphorePermit>) {
        self.added.fetch_add(1, Ordering::Relaxed);
        let _ = self.entries.send((sighting, turn));
    }

    /// Waits for all that has been added. What a program does with an answer must come after its question.
    async fn recorded(&self) {
        let added = self.added.load(Ordering::Relaxed);
        let _ = self.passed.clone().wait_for(|passed| *passed >= added).await;
    }

    async fn turn(&self) -> Option<OwnedSemaphorePermit> {
        self.busy.store(true, Ordering::Relaxed);
        self.turns.clone().acquire_owned().await.ok()
    }

    /// For the few entries that follow one that has waited its turn.
    pub fn add_now(&self, pid: u32, detail: Detail) {
        self.push(Sighting { pid, detail }, None);
    }

    /// Whether anything was added since the last time, or is still waiting.
    pub fn was_busy(&self) -> bool {
        self.busy.swap(false, Ordering::Relaxed) || *self.passed.borrow() < self.added.load(Ordering::Relaxed)
    }
}

const SECRET_KEPT_BACK: &str =
    "It carried a secret of the project's, so the gateway answered in its place. Nothing left this machine.";

pub fn kept_back() -> Attempt {
    let reason =
        "It carried a decoy's marker, so the gateway answered in its place. Nothing left this machine.";
    Attempt::because(AttemptResult::Faked, reason)
}

/// For an event's `markers`.
pub fn some(hits: Vec<MarkerHit>) -> Option<Vec<MarkerHit>> {
    Some(hits).filter(|hits| !hits.is_empty())
}

/// Who connected, and to where.
#[derive(Debug, Clone)]
pub struct Peer {
    pub pid: u32,
    /// The name that the address was made up for, or the address itself.
    pub host: String,
    /// Set when the program connected to an address that it never looked up.
    pub address: Option<Ipv4Addr>,
    pub port: u16,
}

impl Peer {
    pub fn event(
        &self,
        operation: NetworkOperation,
        protocol: Protocol,
        attempt: Attempt,
        traffic: Traffic,
    ) -> Detail {
        let address = self.address.map(|address| address.to_string());
        let host = Some(self.host.clone()).filter(|host| Some(host) != address.as_ref());
        Detail::Network(NetworkAttempt {
            operation,
            protocol,
            host,
            address,
            port: self.port,
            attempt,
            traffic: Box::new(traffic),
        })
    }
}

/// One request and its answer, or one stream. It records its end when the last handle is dropped, so an
/// exchange that is cut off is recorded like any other.
#[derive(Clone)]
pub struct Exchange(Arc<Mutex<State>>);

struct State {
    log: Log,
    peer: Peer,
    protocol: Protocol,
    id: u64,
    attempt: Attempt,
    /// A request that is waiting for the start of its body.
    head: Option<Traffic>,
    unsaid: Vec<u8>,
    pieces: u32,
    kept: usize,
    sent: u64,
    received: u64,
    answer: Traffic,
    trail: Trail,
    unsaid_markers: Vec<MarkerHit>,
    carries_marker: bool,
    /// The project's own secrets may go to a host that the user allowed, but never with a download.
    is_download: bool,
}

impl Exchange {
    pub fn new(log: &Log, peer: &Peer, protocol: Protocol, attempt: Attempt, head: Option<Traffic>) -> Self {
        Self(Arc::new(Mutex::new(State {
            log: log.clone(),
            peer: peer.clone(),
            protocol,
            id: log.exchanges.fetch_add(1, Ordering::Relaxed) + 1,
            attempt,
            head,
            unsaid: Vec::new(),
            pieces: 0,
            kept: 0,
            sent: 0,
            received: 0,
            answer: Traffic::default(),
            trail: Trail::new(log.markers.clone()),
            unsaid_markers: Vec::new(),
            carries_marker: false,
            is_download: false,
        })))
    }

    /// Records the request with the body so far.
    pub async fn announce(&self) {
        let log = lock(&self.0).log.clone();
        let turn = log.turn().await;
        lock(&self.0).say(turn);
        log.recorded().await;
    }

    /// To wait for before the program gets any of an answer.
    pub async fn recorded(&self) {
        let log = lock(&self.0).log.clone();
        log.recorded().await;
    }

    pub fn sent(&self, bytes: &[u8]) {
        let mut state = lock(&self.0);
        let kept = &bytes[..bytes.len().min(KEPT_BYTES - state.kept)];
        state.sent += bytes.len() as u64;
        state.kept += kept.len();
        state.unsaid.extend(kept);
        if state.sent <= MOST_SEARCHED || state.attempt.result == AttemptResult::Allowed {
            let hits = state.trail.add(bytes);
            state.mark(hits);
        }
        if state.head.is_none() && (state.pieces < MOST_PIECES || !state.unsaid_markers.is_empty()) {
            state.say(None);
        }
    }

    /// Keeps the project's own secrets from leaving with this exchange, as it does decoys.
    pub fn set_download(&self) {
        lock(&self.0).is_download = true;
    }

    /// Adds markers that were found outside the body.
    pub fn mark(&self, hits: Vec<MarkerHit>) {
        lock(&self.0).mark(hits);
    }

    /// Adds markers that are worth recording, but were not going to be passed on.
    pub fn mention(&self, hits: Vec<MarkerHit>) {
        lock(&self.0).unsaid_markers.extend(hits);
    }

    /// Searches all that was sent as one, which finds what is compressed across many pieces.
    pub fn settle(&self) {
        lock(&self.0).settle();
    }

    /// Once this is true, no more of the exchange may leave.
    pub fn carries_marker(&self) -> bool {
        lock(&self.0).carries_marker
    }

    /// Whether to wait for more of a request before any of it goes out, so that it can be searched whole.
    pub fn is_worth_holding(&self) -> bool {
        let state = lock(&self.0);
        state.attempt.result == AttemptResult::Allowed && state.trail.is_whole()
    }

    pub fn received(&self, bytes: usize) {
        lock(&self.0).received += bytes as u64;
    }

    pub fn answered(&self, status: u16, headers: Vec<(String, String)>) {
        lock(&self.0).answer = Traffic { status: Some(status), headers: Some(headers), ..Traffic::default() };
    }

    pub fn set_result(&self, attempt: Attempt) {
        let mut state = lock(&self.0);
        if !state.carries_marker {
            state.attempt = attempt;
        }
    }
}

impl State {
    fn settle(&mut self) {
        let hits = self.trail.settle();
        self.mark(hits);
    }

    fn mark(&mut self, hits: Vec<MarkerHit>) {
        let has_decoy = hits.iter().any(MarkerHit::is_decoy);
        let is_stopped = has_decoy || (self.is_download && !hits.is_empty());
        self.carries_marker |= is_stopped;
        if is_stopped && self.attempt.result == AttemptResult::Allowed {
            self.attempt = match self.head {
                Some(_) if has_decoy => kept_back(),
                Some(_) => Attempt::because(AttemptResult::Faked, SECRET_KEPT_BACK),
                None => {
                    Attempt::blocked("It was cut off at a decoy's marker. What came before had gone out.")
                }
            };
        }
        for hit in hits {
            if self.unsaid_markers.iter().all(|known| known.decoy != hit.decoy) {
                self.unsaid_markers.push(hit);
            }
        }
    }

    fn say(&mut self, turn: Option<OwnedSemaphorePermit>) {
        let body = (!self.unsaid.is_empty()).then(|| std::mem::take(&mut self.unsaid).into());
        let markers = some(std::mem::take(&mut self.unsaid_markers));
        match self.head.take() {
            Some(head) => self.add(NetworkOperation::Request, Traffic { body, markers, ..head }, turn),
            None if body.is_some() || markers.is_some() => {
                self.pieces += 1;
                self.add(NetworkOperation::Data, Traffic { body, markers, ..Traffic::default() }, turn);
            }
            None => {}
        }
    }

    fn add(&self, operation: NetworkOperation, traffic: Traffic, turn: Option<OwnedSemaphorePermit>) {
        let detail = self.peer.event(
            operation,
            self.protocol,
            self.attempt.clone(),
            Traffic { exchange: Some(self.id), ..traffic },
        );
        self.log.push(Sighting { pid: self.peer.pid, detail }, turn);
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // What has gone out by now stays on record as having gone out.
        let hits = self.trail.settle();
        self.unsaid_markers.extend(hits);
        self.say(None);
        let answer = std::mem::take(&mut self.answer);
        self.add(
            NetworkOperation::End,
            Traffic { sent_bytes: Some(self.sent), received_bytes: Some(self.received), ..answer },
            None,
        );
    }
}
