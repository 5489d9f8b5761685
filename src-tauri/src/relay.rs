//! Carries a run's updates to the page, no faster than the page takes them.

use belljar_model::{Detail, Event, Update};
use tokio::sync::{Semaphore, mpsc::Receiver};

/// How many messages may be on their way before the page has acknowledged one.
pub const IN_FLIGHT: usize = 3;

/// Waiting batches are joined up to this weight: a message has a fixed cost, but a long one holds up clicks.
const FULL: usize = 1000;

/// Sends each message for one permit of `credit`. Once `credit` is closed nobody is watching, and the rest is
/// read and let go so that the run can finish its record. Returns whether the run ended with a report.
pub async fn relay(mut updates: Receiver<Update>, credit: &Semaphore, mut send: impl FnMut(Update)) -> bool {
    let mut held = None;
    loop {
        let Some(mut update) = (if held.is_some() { held.take() } else { updates.recv().await }) else {
            return false;
        };
        let finished = matches!(update, Update::Finished(_));
        if let Ok(permit) = credit.acquire().await {
            permit.forget();
            if let Update::Events(events) = &mut update {
                held = join_waiting(events, &mut updates);
            }
            send(update);
        }
        if finished {
            return true;
        }
    }
}

/// Returns the update that ended the joining, if it was not a batch of events.
fn join_waiting(events: &mut Vec<Event>, updates: &mut Receiver<Update>) -> Option<Update> {
    let mut total = weight(events);
    while total < FULL {
        match updates.try_recv().ok()? {
            Update::Events(more) => {
                total += weight(&more);
                events.extend(more);
            }
            other => return Some(other),
        }
    }
    None
}

fn weight(events: &[Event]) -> usize {
    events.iter().map(|event| if matches!(event.detail, Detail::Output(_)) { 25 } else { 1 }).sum()
}

#[cfg(test)]
mod tests {
    use std::{
        pin::pin,
        task::{Context, Poll, Waker},
    };

    use super::*;

    /// Relays `batches` batches of `size` events until it has to wait. Gives the `seq`s of each message.
    fn relayed(batches: u64, size: u64, credit: &Semaphore) -> (Poll<bool>, Vec<Vec<u64>>) {
        let (sender, updates) = tokio::sync::mpsc::channel(batches as usize);
        for batch in 0..batches {
            let event = |seq| serde_json::json!({"seq": seq, "time_ms": 0, "pid": 2, "kind": "exit"});
            let events = (0..size).map(|n| serde_json::from_value(event(batch * size + n)).unwrap());
            sender.try_send(Update::Events(events.collect())).unwrap();
        }
        drop(sender);
        let mut sent = Vec::new();
        let state = pin!(relay(updates, credit, |update| {
            if let Update::Events(events) = update {
                sent.push(events.iter().map(|event| event.seq).collect());
            }
        }))
        .poll(&mut Context::from_waker(Waker::noop()));
        (state, sent)
    }

    #[test]
    fn small_batches_are_joined_in_order() {
        assert_eq!(relayed(2, 2, &Semaphore::new(1)), (Poll::Ready(false), vec![vec![0, 1, 2, 3]]));
    }

    #[test]
    fn a_page_that_acknowledges_nothing_is_sent_no_more() {
        let (state, sent) = relayed(10, FULL as u64, &Semaphore::new(IN_FLIGHT));
        assert_eq!((state, sent.len()), (Poll::Pending, IN_FLIGHT));
    }

    #[test]
    fn a_run_that_nobody_watches_is_read_to_its_end() {
        let credit = Semaphore::new(0);
        credit.close();
        assert_eq!(relayed(10, 1, &credit), (Poll::Ready(false), vec![]));
    }
}
