//! One request and its response, or one stream. All that a program sends over TCP is searched and recorded here.

use std::sync::Arc;

use belljar_markers::{MarkerSearch, StreamSearch};
use belljar_model::{
    Attempt, AttemptResult, Doubt, MarkerHit, MarkerPlace, NetworkOperation, Protocol, Sighting, Traffic,
};
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;

use crate::event_log::{EventLog, Peer, non_empty};

/// How much of what the program sends is kept, for each exchange.
pub const KEPT_BYTES: usize = 64 * 1024;
/// Past this many `data` events, the rest of an exchange is gathered into one.
const MAX_DATA_EVENTS: u32 = 100;

pub fn faked_for_marker() -> Attempt {
    faked_because("It carried a decoy's marker")
}

fn faked_because(cause: &str) -> Attempt {
    Attempt::because(
        AttemptResult::Faked,
        format!("{cause}, so the gateway answered in its place and did not pass it on."),
    )
}

/// When an exchange appears in the record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordWhen {
    Always,
    /// Only once the program has sent something.
    NotEmpty,
    /// Only once a marker is found. This is for a protocol's own bytes, which every honest client sends.
    MarkerFound,
}

/// An exchange records its end when the last handle is dropped, so one that is cut off is recorded like any other.
#[derive(Clone)]
pub struct Exchange(Arc<Mutex<ExchangeState>>);

struct ExchangeState {
    log: EventLog,
    peer: Peer,
    protocol: Protocol,
    /// The exchange's number, which it gets with its first event.
    id: Option<u64>,
    record_when: RecordWhen,
    attempt: Attempt,
    /// A request that is waiting for the start of its body, with its path and query.
    head: Option<(Traffic, String)>,
    /// The kept bytes that are in no event yet.
    pending: Vec<u8>,
    data_events: u32,
    kept: usize,
    sent: u64,
    received: u64,
    response: Traffic,
    body: StreamSearch,
    /// What comes between the pieces of the body is searched apart, so that it can't break up a marker.
    framing: StreamSearch,
    pending_markers: Vec<MarkerHit>,
    has_decoy: bool,
    has_secret: bool,
    has_doubt: bool,
    /// Whether it is allowed only as a download. The project's own secrets, and what could not be searched, may go to a
    /// host that the user allowed. They never go with a download.
    is_download: bool,
}

impl Exchange {
    pub fn new(
        log: &EventLog,
        peer: &Peer,
        protocol: Protocol,
        attempt: Attempt,
        record_when: RecordWhen,
    ) -> Self {
        Self(Arc::new(Mutex::new(ExchangeState {
            log: log.clone(),
            peer: peer.clone(),
            protocol,
            id: None,
            record_when,
            attempt,
            head: None,
            pending: Vec::new(),
            data_events: 0,
            kept: 0,
            sent: 0,
            received: 0,
            response: Traffic::default(),
            body: StreamSearch::new(MarkerPlace::Body),
            framing: StreamSearch::new(MarkerPlace::Body),
            pending_markers: Vec::new(),
            has_decoy: false,
            has_secret: false,
            has_doubt: false,
            is_download: false,
        })))
    }

    /// Makes this a request, whose first event waits for [`Self::record_request`].
    pub fn with_head(self, head: Traffic, target: String) -> Self {
        self.0.lock().head = Some((head, target));
        self
    }

    /// Records the request with the body so far.
    pub async fn record_request(&self) {
        let log = self.0.lock().log.clone();
        let permit = log.permit().await;
        self.0.lock().record_pending(permit);
        log.recorded().await;
    }

    /// Waits until the events so far are in the record. The program must get no response before that.
    pub async fn recorded(&self) {
        let log = self.0.lock().log.clone();
        log.recorded().await;
    }

    /// Adds a piece of the body or stream.
    pub fn sent(&self, bytes: &[u8]) {
        let state = &mut *self.0.lock();
        let search = state.body.add(&state.log.markers, bytes);
        state.append(bytes, search);
    }

    /// Adds bytes that came with the body and are not part of it: trailers, chunk extensions or a ping.
    pub fn sent_framing(&self, bytes: &[u8]) {
        let state = &mut *self.0.lock();
        let search = state.framing.add(&state.log.markers, bytes);
        state.append(bytes, search);
    }

    /// Completes the search of a body that has ended, before its last piece can go out.
    pub fn finish(&self) {
        let state = &mut *self.0.lock();
        let search = state.finish();
        state.append(&[], search);
    }

    /// Adds what was found outside the body.
    pub fn add_search(&self, search: MarkerSearch) {
        self.0.lock().add_search(search);
    }

    /// Records why some of what was sent can't be searched.
    pub fn doubt(&self, reason: Doubt) {
        self.add_search(MarkerSearch { hits: Vec::new(), doubt: Some(reason) });
    }

    /// Records markers without stopping the exchange, since the header that holds them may not be passed on.
    pub fn note_markers(&self, hits: &[MarkerHit]) {
        self.0.lock().note_markers(hits.to_vec());
    }

    /// Ok while the exchange may go to the real host. Otherwise it gives the result that is on record.
    pub fn may_forward(&self) -> Result<(), Attempt> {
        let state = self.0.lock();
        if state.attempt.result == AttemptResult::Allowed { Ok(()) } else { Err(state.attempt.clone()) }
    }

    /// Whether to wait for more of a request before any of it goes out, so that it can be searched whole.
    pub fn is_worth_holding(&self) -> bool {
        self.may_forward().is_ok() && !self.0.lock().log.markers.is_empty()
    }

    /// Whether this is the last handle to the exchange.
    pub fn is_abandoned(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    pub fn received(&self, bytes: usize) {
        self.0.lock().received += bytes as u64;
    }

    pub fn set_response(&self, status: u16, headers: Vec<(String, String)>) {
        self.0.lock().response =
            Traffic { status: Some(status), headers: Some(headers), ..Traffic::default() };
    }

    /// Records the hash of the response's body, once all of that has arrived.
    pub fn set_received_sha256(&self, hash: String) {
        self.0.lock().response.received_sha256 = Some(hash);
    }

    /// Sets the result, unless a marker has already stopped the exchange.
    pub fn set_result(&self, attempt: Attempt) {
        let mut state = self.0.lock();
        if state.head.is_some() || !state.has_decoy {
            state.attempt = attempt;
            state.revoke_if_needed();
        }
    }

    /// The exchange's number, or 0 before its first event.
    pub fn id(&self) -> u64 {
        self.0.lock().id.unwrap_or_default()
    }

    /// Allows a request as a download that is followed.
    pub fn set_followed(&self) {
        self.0.lock().is_download = true;
        self.set_result(crate::follow::followed());
    }

    /// Allows a request as a download.
    pub fn set_download(&self) {
        self.0.lock().is_download = true;
        self.set_result(Attempt::because(
            AttemptResult::Allowed,
            "A download. Only standard headers went with it.",
        ));
    }
}

impl ExchangeState {
    fn append(&mut self, bytes: &[u8], search: MarkerSearch) {
        self.log.note_activity();
        let kept = &bytes[..bytes.len().min(KEPT_BYTES - self.kept)];
        self.sent += bytes.len() as u64;
        self.kept += kept.len();
        self.pending.extend(kept);
        self.add_search(search);
        if self.head.is_none() && (self.data_events < MAX_DATA_EVENTS || !self.pending_markers.is_empty()) {
            self.record_pending(None);
        }
    }

    fn finish(&mut self) -> MarkerSearch {
        let mut search = self.body.finish(&self.log.markers);
        search.merge(self.framing.finish(&self.log.markers));
        search
    }

    fn add_search(&mut self, MarkerSearch { hits, doubt }: MarkerSearch) {
        self.has_decoy |= hits.iter().any(MarkerHit::is_decoy);
        self.has_secret |= !hits.iter().all(MarkerHit::is_decoy);
        if let Some(reason) = doubt.filter(|_| !self.has_doubt) {
            self.has_doubt = true;
            self.log.doubt(self.peer.pid, &self.peer.host, &reason);
        }
        self.revoke_if_needed();
        self.note_markers(hits);
    }

    /// Adds the hits that are new. A token that signs in and is also sent in another way is listed for both.
    fn note_markers(&mut self, hits: Vec<MarkerHit>) {
        let is_login = |hit: &MarkerHit| hit.place == MarkerPlace::Login;
        for hit in hits {
            if !self
                .pending_markers
                .iter()
                .any(|known| known.decoy == hit.decoy && is_login(known) == is_login(&hit))
            {
                self.pending_markers.push(hit);
            }
        }
    }

    /// Withdraws the permission to go out, if what has been found forbids that.
    fn revoke_if_needed(&mut self) {
        self.attempt = match self.attempt.result {
            AttemptResult::Allowed if self.has_decoy && self.head.is_none() => {
                Attempt::blocked("It was cut off at a decoy's marker. What came before may have gone out.")
            }
            AttemptResult::Allowed if self.has_decoy => faked_for_marker(),
            AttemptResult::Allowed if self.is_download && self.has_secret => {
                faked_because("It carried a secret of the project's")
            }
            AttemptResult::Allowed if self.is_download && self.has_doubt => {
                Attempt::blocked("Not all of it could be searched, so it was not passed on as a download.")
            }
            _ => return,
        };
    }

    fn record_pending(&mut self, permit: Option<OwnedSemaphorePermit>) {
        // A request that holds a marker whole is not joined to others, or the marker would be reported for the next one
        // too.
        let is_whole =
            self.pending_markers.iter().any(|hit| matches!(hit.place, MarkerPlace::Url | MarkerPlace::Body));
        if let Some((_, target)) = self.head.as_ref().filter(|_| !is_whole) {
            self.add_search(self.log.markers.search_pieces(&self.peer.host, target, &self.pending));
        }
        if self.record_when == RecordWhen::MarkerFound && self.pending_markers.is_empty() {
            return;
        }
        let body = (!self.pending.is_empty()).then(|| std::mem::take(&mut self.pending).into());
        let markers = non_empty(std::mem::take(&mut self.pending_markers));
        match self.head.take() {
            Some((head, _)) => {
                self.push_event(NetworkOperation::Request, Traffic { body, markers, ..head }, permit)
            }
            None if body.is_some() || markers.is_some() => {
                self.data_events += 1;
                self.push_event(
                    NetworkOperation::Data,
                    Traffic { body, markers, ..Traffic::default() },
                    permit,
                );
            }
            None => {}
        }
    }

    fn push_event(
        &mut self,
        operation: NetworkOperation,
        traffic: Traffic,
        permit: Option<OwnedSemaphorePermit>,
    ) {
        self.record_when = RecordWhen::Always;
        let exchange = Some(*self.id.get_or_insert_with(|| self.log.next_exchange()));
        let detail =
            self.peer.event(operation, self.protocol, self.attempt.clone(), Traffic { exchange, ..traffic });
        self.log.push(Sighting { pid: self.peer.pid, detail }, permit);
    }
}

impl Drop for ExchangeState {
    fn drop(&mut self) {
        // A search that has panicked would do so again, and that would end the whole process.
        if !std::thread::panicking() {
            // What has gone out by now stays on record as having gone out.
            let (search, attempt) = (self.finish(), self.attempt.clone());
            self.add_search(search);
            self.attempt = attempt;
            self.record_pending(None);
        }
        if self.record_when == RecordWhen::Always {
            let response = std::mem::take(&mut self.response);
            self.push_event(
                NetworkOperation::End,
                Traffic { sent_bytes: Some(self.sent), received_bytes: Some(self.received), ..response },
                None,
            );
        }
    }
}
