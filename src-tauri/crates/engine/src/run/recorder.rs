//! Puts sightings in order, stores them, and passes them to the front end.

use std::{
    thread,
    time::{Duration, Instant},
};

use belljar_analysis::{Hints, Lineage, Routine, Tally};
use belljar_model::{Detail, Event, Problem, ProblemCode, Sighting, Update, units};
use tokio::sync::mpsc;

use super::control::{Control, Order};
use crate::store::Store;

/// How many sightings can wait before the program is slowed.
pub const QUEUE: usize = 512;
/// Past this, attempts are counted and no longer kept, so that a flood can't fill the disk.
const MOST_EVENT_BYTES: u64 = 1 << 30;

pub struct Recorder {
    pub store: Store,
    pub tally: Tally,
    pub hints: Hints,
    pub notices: Vec<Problem>,
    pub dropped: u64,
    /// The store could not be written.
    pub failed: bool,
    lineage: Lineage,
    seq: u64,
}

impl Recorder {
    pub fn new(store: Store) -> Self {
        Self {
            store,
            tally: Tally::default(),
            hints: Hints::default(),
            notices: Vec::new(),
            dropped: 0,
            failed: false,
            lineage: Lineage::default(),
            seq: 0,
        }
    }

    /// Blocks until every sensor has let go of the channel.
    pub fn record(
        &mut self,
        mut sightings: mpsc::Receiver<Sighting>,
        routine: &Routine,
        updates: &mpsc::Sender<Update>,
        control: &Control,
    ) {
        let started = Instant::now();
        let mut batch = Vec::new();
        while sightings.blocking_recv_many(&mut batch, QUEUE) > 0 {
            let time_ms = started.elapsed().as_millis() as u64;
            let events: Vec<Event> =
                batch.drain(..).filter_map(|sighting| self.admit(sighting, time_ms, routine)).collect();
            if let Err(problem) = self.store.append(&events) {
                self.dropped += events.len() as u64;
                if !std::mem::replace(&mut self.failed, true) {
                    self.notices.push(problem);
                    control.order(Order::Interrupt);
                }
            }
            let few = events.len() < QUEUE / 8;
            if !events.is_empty() && updates.blocking_send(Update::Events(events)).is_err() {
                // Nobody is watching any more.
                control.stop();
            }
            // A moment's wait turns a trickle into batches, which cost the program far less.
            if few && !sightings.is_closed() {
                thread::sleep(Duration::from_millis(2));
            }
        }
    }

    fn admit(
        &mut self,
        Sighting { pid, mut detail }: Sighting,
        time_ms: u64,
        routine: &Routine,
    ) -> Option<Event> {
        if let Detail::Question(question) = &mut detail {
            question.text = self.lineage.phrase(pid, question);
        }
        let reason = routine.reason(pid, &detail).map(str::to_owned);
        let event = Event { seq: self.seq + 1, time_ms, pid, detail, routine: reason };
        self.tally.add(&event);
        self.hints.add(&event);
        self.lineage.add(&event);
        match &event.detail {
            Detail::Notice(problem) => self.notices.push(problem.clone()),
            Detail::Output(_) | Detail::Sample(_) | Detail::State(_) => {}
            Detail::Question(_) | Detail::Answer(_) | Detail::Preview(_) => {}
            _ if self.store.event_bytes > MOST_EVENT_BYTES => {
                self.dropped += 1;
                return (self.dropped == 1)
                    .then(|| self.admit(Detail::Notice(flood()).into(), time_ms, routine))
                    .flatten();
            }
            _ => {}
        }
        self.seq += 1;
        Some(event)
    }
}

fn flood() -> Problem {
    let message = format!(
        "The record reached {}. From here on, attempts are counted but not kept.",
        units::show_size(MOST_EVENT_BYTES)
    );
    Problem::new(
        ProblemCode::Incomplete,
        message,
        "The sandbox still holds, and the final list of changes is complete.",
    )
}
