//! Sends the observer's sightings on, in the order of their calls.
//!
//! Most watched calls open a file to read it. Such a call is let through as soon as its path is known, and waits here
//! to be looked up on another thread. Every call that can change what a path leads to is watched too, and is held
//! until the waiting reads are done. So each is judged by the files as they were when it was made.

use std::{
    io,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, Thread},
    time::Duration,
};

use belljar_model::{Detail, FileAttempt, Sighting};
use parking_lot::{Mutex, MutexGuard};

use super::{decoys::DecoyWatcher, files::DeferredRead, resolver::PathResolver};
use crate::Sightings;

/// With this many reads waiting to be looked up, the program waits too.
const MAX_DEFERRED_READS: usize = 1024;
/// How long reads are collected. Waking a thread for each would cost more than the look-up.
const BATCH_DELAY: Duration = Duration::from_millis(3);

pub struct SightingQueue {
    shared: Arc<SharedQueue>,
    resolver_thread: Thread,
}

/// Where the gateway's sightings join the observer's.
#[derive(Clone)]
pub struct EventSink {
    shared: Weak<SharedQueue>,
    order_lock: Arc<Mutex<()>>,
    network_was_used: Arc<AtomicBool>,
    sightings: Sightings,
}

struct SharedQueue {
    resolver: Arc<PathResolver>,
    deferred: Mutex<Vec<DeferredRead>>,
    /// None once the observer has finished.
    output: Mutex<Option<QueueOutput>>,
}

struct QueueOutput {
    decoy_watcher: DecoyWatcher,
    sightings: Sightings,
}

impl SightingQueue {
    pub fn new(
        resolver: Arc<PathResolver>,
        decoy_watcher: DecoyWatcher,
        sightings: Sightings,
    ) -> io::Result<Self> {
        let output = Mutex::new(Some(QueueOutput { decoy_watcher, sightings }));
        let shared = Arc::new(SharedQueue { resolver, deferred: Mutex::default(), output });
        let thread_state = shared.clone();
        let resolve_reads = move || {
            let outcome = crate::vital("reader of paths", || {
                while thread_state.after_reads(|_| ()).is_some() {
                    thread::park();
                    thread::sleep(BATCH_DELAY);
                }
            });
            if let (Err(problem), Some(output)) = (outcome, &*thread_state.output.lock()) {
                output.send(Detail::Notice(problem).into());
            }
        };
        let resolver_thread =
            thread::Builder::new().name("reads".to_owned()).spawn(resolve_reads)?.thread().clone();
        Ok(Self { shared, resolver_thread })
    }

    pub fn sink(&self, sightings: Sightings) -> EventSink {
        EventSink {
            shared: Arc::downgrade(&self.shared),
            order_lock: Arc::default(),
            network_was_used: Arc::default(),
            sightings,
        }
    }

    pub fn add_read(&self, read: DeferredRead) {
        let mut deferred = self.shared.deferred.lock();
        deferred.push(read);
        let count = deferred.len();
        drop(deferred);
        match count {
            1 => self.resolver_thread.unpark(),
            MAX_DEFERRED_READS.. => self.finish_reads(),
            _ => {}
        }
    }

    /// Looks up and sends every read that is waiting.
    pub fn finish_reads(&self) {
        self.shared.after_reads(|_| ());
    }

    pub fn send(&self, sighting: Sighting) {
        self.shared.after_reads(|output| output.send(sighting));
    }

    /// Tells the decoy watcher of a file call. Call it before that call is let through.
    pub fn note(&self, pid: u32, attempt: &FileAttempt) {
        self.shared.after_reads(|output| output.decoy_watcher.note(pid, attempt));
    }

    /// Sends a sighting for each decoy that was read with no call to show it.
    pub fn send_hidden_decoy_reads(&self) {
        self.shared.after_reads(QueueOutput::send_hidden_decoy_reads);
    }

    /// Ends the queue, so that nothing more is sent.
    pub fn close(&self) -> Option<DecoyWatcher> {
        self.finish_reads();
        let output = self.shared.output.lock().take();
        self.resolver_thread.unpark();
        output.map(|output| output.decoy_watcher)
    }
}

impl Drop for SightingQueue {
    fn drop(&mut self) {
        self.close();
    }
}

impl EventSink {
    /// Sends a sighting behind those of all calls that were let through, and may block. Writing to an open
    /// connection is not a watched call, so nothing else makes a request wait for the reads before it.
    pub fn send(&self, sighting: Sighting) {
        self.note(&sighting);
        let _in_order = self.hold_back();
        if let Some(shared) = self.shared.upgrade() {
            shared.after_reads(QueueOutput::send_hidden_decoy_reads);
        }
        let _ = self.sightings.blocking_send(sighting);
    }

    pub(super) fn note(&self, sighting: &Sighting) {
        if matches!(sighting.detail, Detail::Network(_)) {
            self.network_was_used.store(true, Ordering::Relaxed);
        }
    }

    /// Whether a sighting of the network has been noted since this was last asked.
    pub(super) fn take_network_use(&self) -> bool {
        self.network_was_used.swap(false, Ordering::Relaxed)
    }

    /// Makes [`Self::send`] wait. Hold it from when a call is let through until the queue knows of that call.
    pub(super) fn hold_back(&self) -> MutexGuard<'_, ()> {
        self.order_lock.lock()
    }
}

impl SharedQueue {
    /// Sends the deferred reads, and then calls `then`. None once the queue is closed.
    fn after_reads<T>(&self, then: impl FnOnce(&mut QueueOutput) -> T) -> Option<T> {
        let mut output = self.output.lock();
        let output = output.as_mut()?;
        let deferred = std::mem::take(&mut *self.deferred.lock());
        for read in deferred {
            let pid = read.pid;
            let Some(detail) = read.judge(&self.resolver) else { continue };
            if let Detail::File(attempt) = &detail {
                output.decoy_watcher.note(pid, attempt);
            }
            output.send(Sighting { pid, detail });
        }
        Some(then(output))
    }
}

impl QueueOutput {
    fn send_hidden_decoy_reads(&mut self) {
        self.decoy_watcher.hidden_reads().into_iter().for_each(|sighting| self.send(sighting));
    }

    fn send(&self, sighting: Sighting) {
        // With nobody left to record them, the engine is already killing the sandbox.
        let _ = self.sightings.blocking_send(sighting);
    }
}
