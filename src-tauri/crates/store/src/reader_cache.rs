//! Keeps the runs that a viewer is looking at open, so that each is read once and not for every question.
//!
//! Each open timeline or run lives on a thread of its own. That keeps a long read from holding up the others, puts a
//! timeline's memory in one arena, and lets a run's changes borrow the run.

use std::{
    cell::OnceCell,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use belljar_model::Problem;
use parking_lot::Mutex;

use crate::{RunChanges, Store, StoredRun, Timeline};

/// A timeline that has been closed is read again when it is next asked about.
const MAX_TIMELINES: usize = 4;

type TimelineQuery = Box<dyn FnOnce(&mut Timeline) + Send>;
type ChangesQuery = Box<dyn FnOnce(Result<&RunChanges, Problem>) + Send>;

/// What a run's files are compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Since {
    Original,
    OwnStart,
}

/// Clones share one cache. Its methods block.
#[derive(Clone, Default)]
pub struct ReaderCache {
    timelines: Arc<ReaderThreads<TimelineQuery>>,
    changes: Arc<ReaderThreads<(Since, ChangesQuery)>>,
}

impl ReaderCache {
    /// Asks about the timeline of a live or finished run.
    pub fn with_timeline<T: Send + 'static>(
        &self,
        store: &Store,
        id: &str,
        query: impl FnOnce(&mut Timeline) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (reply, replied) = mpsc::channel();
        let query: TimelineQuery = Box::new(move |timeline| _ = reply.send(query(timeline)));
        self.timelines.send(id, query, MAX_TIMELINES, |queries| {
            let mut timeline = store.open_timeline(id)?;
            Ok(thread::spawn(move || queries.into_iter().for_each(|query| query(&mut timeline))))
        })?;
        replied.recv().map_err(|error| Problem::sandbox("read the run's events", error))?
    }

    /// Asks about the changes that can be kept from a finished run, which include those of the runs that it went on
    /// from. Only the latest run that was asked about stays open.
    pub fn with_changes<T: Send + 'static>(
        &self,
        store: &Store,
        id: &str,
        query: impl FnOnce(&RunChanges) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.with_changes_since(Since::Original, store, id, query)
    }

    /// As [`Self::with_changes`], without the changes of the runs that it went on from.
    pub fn with_own_changes<T: Send + 'static>(
        &self,
        store: &Store,
        id: &str,
        query: impl FnOnce(&RunChanges) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        self.with_changes_since(Since::OwnStart, store, id, query)
    }

    fn with_changes_since<T: Send + 'static>(
        &self,
        since: Since,
        store: &Store,
        id: &str,
        query: impl FnOnce(&RunChanges) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (reply, replied) = mpsc::channel();
        let query: ChangesQuery = Box::new(move |changes| _ = reply.send(changes.and_then(query)));
        self.changes.send(id, (since, query), 1, |queries| {
            let run = store.open_run(id)?;
            Ok(thread::spawn(move || serve_changes(&run, queries)))
        })?;
        replied.recv().map_err(|error| Problem::sandbox("read the stored run", error))?
    }

    /// Closes a run. Once this returns, the cache no longer keeps it from being deleted.
    pub fn release(&self, id: &str) {
        self.timelines.close(id);
        self.changes.close(id);
    }
}

/// Changes that could not be read are tried again for the next query.
fn serve_changes(run: &StoredRun, queries: mpsc::Receiver<(Since, ChangesQuery)>) {
    let (own, total) = (OnceCell::new(), OnceCell::new());
    for (since, query) in queries {
        let is_own = since == Since::OwnStart || run.report.info.from.is_none();
        let cached = if is_own { &own } else { &total };
        let read = || if is_own { run.changes() } else { run.total_changes() };
        query(match cached.get() {
            Some(changes) => Ok(changes),
            None => read().map(|changes| cached.get_or_init(|| changes)),
        });
    }
}

/// The most recently used is last.
struct ReaderThreads<Query>(Mutex<Vec<ReaderThread<Query>>>);

struct ReaderThread<Query> {
    run: String,
    queries: mpsc::Sender<Query>,
    thread: JoinHandle<()>,
}

impl<Query> Default for ReaderThreads<Query> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Query> ReaderThreads<Query> {
    /// Sends `query` to the run's thread, which `spawn` starts if there is none. At most `capacity` threads are kept.
    fn send(
        &self,
        run: &str,
        query: Query,
        capacity: usize,
        spawn: impl FnOnce(mpsc::Receiver<Query>) -> Result<JoinHandle<()>, Problem>,
    ) -> Result<(), Problem> {
        let mut readers = self.0.lock();
        let reader = match readers.iter().position(|reader| reader.run == run) {
            Some(index) => readers.remove(index),
            None => {
                let (queries, received) = mpsc::channel();
                ReaderThread { run: run.to_owned(), queries, thread: spawn(received)? }
            }
        };
        if reader.queries.send(query).is_ok() {
            readers.push(reader);
        }
        if readers.len() > capacity {
            readers.remove(0);
        }
        Ok(())
    }

    fn close(&self, run: &str) {
        let reader = self.0.lock().extract_if(.., |reader| reader.run == run).next();
        if let Some(ReaderThread { queries, thread, .. }) = reader {
            drop(queries);
            let _ = thread.join();
        }
    }
}
