//! One request and its answer, or one stream. All that a program sends over TCP is searched and recorded here.

use std::sync::{Arc, Mutex};

use belljar_markers::{Search, Trail};
use belljar_model::{
    Attempt, AttemptResult, Doubt, MarkerHit, MarkerPlace, NetworkOperation, Protocol, Sighting, Traffic,
};
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    lock,
    log::{Log, Peer, some},
};

/// How much of what the program sends is kept, for each exchange.
pub const KEPT_BYTES: usize = 64 * 1024;
/// Past this many `data` events, the rest of an exchange is gathered into one.
const MOST_PIECES: u32 = 100;

pub fn kept_back() -> Attempt {
    answered_because("It carried a decoy's marker")
}

fn answered_because(cause: &str) -> Attempt {
    Attempt::because(
        AttemptResult::Faked,
        format!("{cause}, so the gateway answered in its place and did not pass it on."),
    )
}

/// When an exchange appears in the record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Always,
    /// Once the program has sent something.
    IfAny,
    /// Once a marker is found. This is for a protocol's own bytes, which every honest client sends.
    IfMarked,
}

/// An exchange records its end when the last handle is dropped, so one that is cut off is recorded like any other.
#[derive(Clone)]
pub struct Exchange(Arc<Mutex<State>>);

struct State {
    log: Log,
    peer: Peer,
    protocol: Protocol,
    /// It gets its number with its first event.
    id: Option<u64>,
    shown: Shown,
    attempt: Attempt,
    /// A request that is waiting for the start of its body, with its path and query.
    head: Option<(Traffic, String)>,
    unsaid: Vec<u8>,
    pieces: u32,
    kept: usize,
    sent: u64,
    received: u64,
    answer: Traffic,
    body: Trail,
    /// What comes between the pieces of the body is searched apart, so that it can't break up a marker.
    framing: Trail,
    unsaid_markers: Vec<MarkerHit>,
    has_decoy: bool,
    has_secret: bool,
    has_doubt: bool,
    /// The project's own secrets, and what could not be searched, may go to a host that the user allowed. They
    /// never go with a download.
    is_download: bool,
}

impl Exchange {
    pub fn new(log: &Log, peer: &Peer, protocol: Protocol, attempt: Attempt, shown: Shown) -> Self {
        Self(Arc::new(Mutex::new(State {
            log: log.clone(),
            peer: peer.clone(),
            protocol,
            id: None,
            shown,
            attempt,
            head: None,
            unsaid: Vec::new(),
            pieces: 0,
            kept: 0,
            sent: 0,
            received: 0,
            answer: Traffic::default(),
            body: Trail::new(MarkerPlace::Body),
            framing: Trail::new(MarkerPlace::Body),
            unsaid_markers: Vec::new(),
            has_decoy: false,
            has_secret: false,
            has_doubt: false,
            is_download: false,
        })))
    }

    /// Makes this a request, whose first event waits for [`Self::announce`].
    pub fn with_head(self, head: Traffic, target: String) -> Self {
        lock(&self.0).head = Some((head, target));
        self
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

    /// Adds a piece of the body or stream.
    pub fn sent(&self, bytes: &[u8]) {
        let state = &mut *lock(&self.0);
        let search = state.body.add(&state.log.markers, bytes);
        state.keep(bytes, search);
    }

    /// Adds bytes that came with the body and are not part of it: trailers, chunk extensions or a ping.
    pub fn sent_aside(&self, bytes: &[u8]) {
        let state = &mut *lock(&self.0);
        let search = state.framing.add(&state.log.markers, bytes);
        state.keep(bytes, search);
    }

    /// Completes the search of a body that has ended, before its last piece can go out.
    pub fn finish(&self) {
        let state = &mut *lock(&self.0);
        let search = state.finish();
        state.keep(&[], search);
    }

    /// Adds what was found outside the body.
    pub fn mark(&self, search: Search) {
        lock(&self.0).mark(search);
    }

    /// Records why some of what was sent can't be searched.
    pub fn doubt(&self, reason: Doubt) {
        self.mark(Search { hits: Vec::new(), doubt: Some(reason) });
    }

    /// Adds markers that are worth recording, but may not be going to be passed on.
    pub fn mention(&self, hits: &[MarkerHit]) {
        lock(&self.0).mention(hits.to_vec());
    }

    /// Once this fails, with the result that is on record, no more of the exchange may leave.
    pub fn may_leave(&self) -> Result<(), Attempt> {
        let state = lock(&self.0);
        if state.attempt.result == AttemptResult::Allowed { Ok(()) } else { Err(state.attempt.clone()) }
    }

    /// Whether to wait for more of a request before any of it goes out, so that it can be searched whole.
    pub fn is_worth_holding(&self) -> bool {
        self.may_leave().is_ok() && !lock(&self.0).log.markers.is_empty()
    }

    /// Whether nothing but this handle is concerned with it.
    pub fn is_abandoned(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    pub fn received(&self, bytes: usize) {
        lock(&self.0).received += bytes as u64;
    }

    pub fn answered(&self, status: u16, headers: Vec<(String, String)>) {
        lock(&self.0).answer = Traffic { status: Some(status), headers: Some(headers), ..Traffic::default() };
    }

    /// What a marker has stopped stays stopped.
    pub fn set_result(&self, attempt: Attempt) {
        let mut state = lock(&self.0);
        if state.head.is_some() || !state.has_decoy {
            state.attempt = attempt;
            state.hold_back();
        }
    }

    /// Allows a request as a download.
    pub fn set_download(&self) {
        lock(&self.0).is_download = true;
        self.set_result(Attempt::because(
            AttemptResult::Allowed,
            "A download. Only standard headers went with it.",
        ));
    }
}

impl State {
    fn keep(&mut self, bytes: &[u8], search: Search) {
        self.log.note_activity();
        let kept = &bytes[..bytes.len().min(KEPT_BYTES - self.kept)];
        self.sent += bytes.len() as u64;
        self.kept += kept.len();
        self.unsaid.extend(kept);
        self.mark(search);
        if self.head.is_none() && (self.pieces < MOST_PIECES || !self.unsaid_markers.is_empty()) {
            self.say(None);
        }
    }

    fn finish(&mut self) -> Search {
        let mut search = self.body.finish(&self.log.markers);
        search.merge(self.framing.finish(&self.log.markers));
        search
    }

    fn mark(&mut self, Search { hits, doubt }: Search) {
        self.has_decoy |= hits.iter().any(MarkerHit::is_decoy);
        self.has_secret |= !hits.iter().all(MarkerHit::is_decoy);
        if let Some(reason) = doubt.filter(|_| !self.has_doubt) {
            self.has_doubt = true;
            self.log.doubt(self.peer.pid, &self.peer.host, &reason);
        }
        self.hold_back();
        self.mention(hits);
    }

    /// A token that signs in and is also sent in another way is listed for both.
    fn mention(&mut self, hits: Vec<MarkerHit>) {
        let is_login = |hit: &MarkerHit| hit.place == MarkerPlace::Login;
        for hit in hits {
            if !self
                .unsaid_markers
                .iter()
                .any(|known| known.decoy == hit.decoy && is_login(known) == is_login(&hit))
            {
                self.unsaid_markers.push(hit);
            }
        }
    }

    /// Withdraws the permission to go out, if what has been found forbids that.
    fn hold_back(&mut self) {
        self.attempt = match self.attempt.result {
            AttemptResult::Allowed if self.has_decoy && self.head.is_none() => {
                Attempt::blocked("It was cut off at a decoy's marker. What came before may have gone out.")
            }
            AttemptResult::Allowed if self.has_decoy => kept_back(),
            AttemptResult::Allowed if self.is_download && self.has_secret => {
                answered_because("It carried a secret of the project's")
            }
            AttemptResult::Allowed if self.is_download && self.has_doubt => {
                Attempt::blocked("Not all of it could be searched, so it was not passed on as a download.")
            }
            _ => return,
        };
    }

    fn say(&mut self, turn: Option<OwnedSemaphorePermit>) {
        // A request that holds a marker whole is no piece, or the next one would be blamed for it too.
        let is_whole =
            self.unsaid_markers.iter().any(|hit| matches!(hit.place, MarkerPlace::Url | MarkerPlace::Body));
        if let Some((_, target)) = self.head.as_ref().filter(|_| !is_whole) {
            self.mark(self.log.markers.search_pieces(&self.peer.host, target, &self.unsaid));
        }
        if self.shown == Shown::IfMarked && self.unsaid_markers.is_empty() {
            return;
        }
        let body = (!self.unsaid.is_empty()).then(|| std::mem::take(&mut self.unsaid).into());
        let markers = some(std::mem::take(&mut self.unsaid_markers));
        match self.head.take() {
            Some((head, _)) => self.add(NetworkOperation::Request, Traffic { body, markers, ..head }, turn),
            None if body.is_some() || markers.is_some() => {
                self.pieces += 1;
                self.add(NetworkOperation::Data, Traffic { body, markers, ..Traffic::default() }, turn);
            }
            None => {}
        }
    }

    fn add(&mut self, operation: NetworkOperation, traffic: Traffic, turn: Option<OwnedSemaphorePermit>) {
        self.shown = Shown::Always;
        let exchange = Some(*self.id.get_or_insert_with(|| self.log.next_exchange()));
        let detail =
            self.peer.event(operation, self.protocol, self.attempt.clone(), Traffic { exchange, ..traffic });
        self.log.push(Sighting { pid: self.peer.pid, detail }, turn);
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // A search that has panicked would do so again, and that would end the whole process.
        if !std::thread::panicking() {
            // What has gone out by now stays on record as having gone out.
            let (search, attempt) = (self.finish(), self.attempt.clone());
            self.mark(search);
            self.attempt = attempt;
            self.say(None);
        }
        if self.shown == Shown::Always {
            let answer = std::mem::take(&mut self.answer);
            self.add(
                NetworkOperation::End,
                Traffic { sent_bytes: Some(self.sent), received_bytes: Some(self.received), ..answer },
                None,
            );
        }
    }
}
