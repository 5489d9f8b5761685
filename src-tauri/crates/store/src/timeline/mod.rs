//! A run's events as lists that are filtered and read a page at a time, live or stored alike.
//!
//! The record is read once into an index of about 30 bytes an event, which is brought up to date before each answer.
//! Every answer is worked out afresh from the index, and only the lines on a page are read back from the record.

mod bit_set;
mod changes;
mod escapes;
mod filter;
mod index;
mod ingest;
mod lists;
mod network;
mod output;
mod processes;
mod replay;
mod scope;
mod source_lines;
mod templates;
#[cfg(test)]
mod tests;
mod texts;

use std::path::PathBuf;

use belljar_model::{
    Change, Detail, Event, LineEvents, LineKey, LineLocation, PageRequest, Problem, ProblemCode, RunInfo,
    TimelineFilter, TimelineList, TimelineSnapshot,
};
pub use replay::{is_replayed, omitted_output};

use self::{
    filter::{Filter, Term},
    index::{Index, RowKind},
    lists::PageBuilder,
    scope::FocusScope,
};
use crate::{Lock, RecordReader, Store, StoredRun};

/// A long record is read in parts of this many events, so that a front end can show progress.
const MAX_AT_ONCE: u64 = 500_000;

/// One run's events, indexed for searching. Once the run has ended, it can't be deleted while this is held.
pub struct Timeline {
    store: Store,
    id: String,
    folder: PathBuf,
    /// None while the run goes on.
    stored: Option<StoredRun>,
    index: Index,
}

impl Store {
    /// Opens the timeline of a live or finished run, by its id.
    pub fn open_timeline(&self, id: &str) -> Result<Timeline, Problem> {
        let folder = self.find_run(id)?;
        let index = Index::new(self.folders.data.clone());
        Ok(Timeline { store: self.clone(), id: id.to_owned(), folder, stored: None, index })
    }
}

impl Timeline {
    /// Gives one page for each request, of the events that `focus` leaves in view.
    pub fn query(
        &mut self,
        focus: &TimelineFilter,
        requests: &[PageRequest],
    ) -> Result<TimelineSnapshot, Problem> {
        self.with_record(MAX_AT_ONCE, |index, reader, behind| {
            let events = index.entries.len() as u64;
            if behind {
                return Ok(TimelineSnapshot { events, behind, ..TimelineSnapshot::default() });
            }
            let texts = requests.iter().map(|request| &request.text).chain([&focus.search]);
            let terms: Vec<Vec<Term>> = texts.map(|text| filter::parse(text, &index.home)).collect();
            let needles = terms.iter().flatten().filter_map(Term::needle);
            let lines = terms.iter().flatten().filter_map(Term::line_needle);
            let searched =
                index.texts.search_for(needles).and_then(|()| index.sources.texts.search_for(lines));
            searched.map_err(|error| Problem::storage("search the run", &error))?;

            let index = &*index;
            let scope = FocusScope::new(index, focus, Filter::new(index, &terms[requests.len()]));
            let pages = requests.iter().zip(&terms).map(|(request, terms)| {
                PageBuilder { index, reader, scope: &scope, request, filter: Filter::new(index, terms) }
                    .page()
            });
            let span_ms = index.span_ms();
            Ok(TimelineSnapshot {
                events,
                behind,
                span_ms,
                bins: scope.bins(span_ms),
                period: scope.period,
                changed: index.changes.totals(),
                only_looked_up: index.network.only_looked_up(),
                pages: pages.collect::<Result<_, _>>()?,
            })
        })
    }

    /// The lines of a file that events have as their source, in order.
    pub fn line_events(&mut self, file: &str) -> Result<Vec<LineEvents>, Problem> {
        self.with_record(u64::MAX, |index, reader, _| {
            let (index, request) = (&*index, PageRequest::default());
            let scope = FocusScope::new(index, &TimelineFilter::default(), Filter::new(index, &[]));
            let builder = PageBuilder {
                index,
                reader,
                scope: &scope,
                request: &request,
                filter: Filter::new(index, &[]),
            };
            builder.line_events(file)
        })
    }

    /// The list that has the event numbered `seq`.
    pub fn locate(&mut self, seq: u64) -> Result<LineLocation, Problem> {
        self.with_record(u64::MAX, |index, reader, _| {
            let unlisted = || {
                let message = format!("The run's record does not list event {seq}.");
                Problem::new(ProblemCode::BadRun, message, "Export the run to see all that was recorded.")
            };
            let class = index.class(index.row_at(seq).ok_or_else(unlisted)?);
            let list = match class.kind {
                RowKind::Process => TimelineList::Processes,
                RowKind::Change | RowKind::Dropped => TimelineList::Changes,
                RowKind::File => TimelineList::Files,
                RowKind::Network => TimelineList::Network,
                RowKind::Syscall => TimelineList::Syscalls,
                RowKind::Output | RowKind::Note => TimelineList::Events,
            };
            let key = match reader.event(seq)?.detail {
                Detail::Change(change) => LineKey::Name(change.path),
                _ => LineKey::Seq(seq),
            };
            Ok(LineLocation { list, key, routine: class.is_routine() })
        })
    }

    /// What the run has done to a path so far. It fails if that is nothing, and is None once the run has ended.
    pub fn live_change(&mut self, path: &str) -> Result<Option<Change>, Problem> {
        let change = self.with_record(u64::MAX, |index, _, _| Ok(index.live_change(path).cloned()))?;
        if self.stored.is_some() { Ok(None) } else { change.map(Some).ok_or_else(crate::not_changed) }
    }

    /// The next events [to replay](is_replayed), with only the end of a long output. Empty after the last.
    pub fn replay(&mut self, after: u64) -> Result<Vec<Event>, Problem> {
        self.with_record(u64::MAX, |index, reader, _| index.replay.page(reader, after))
    }

    /// Reads up to `most` new events into the index, and then calls `work`, which is told whether more are waiting.
    fn with_record<T>(
        &mut self,
        most: u64,
        work: impl FnOnce(&mut Index, &RecordReader, bool) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let has_ended =
            || Lock::shared(&self.folder).map_err(|error| Problem::storage("open the run", &error));
        if self.stored.is_none() && has_ended()?.is_some() {
            self.stored = Some(self.store.open_run(&self.id)?);
        }
        // A live record is not held open between answers, so that its writer is nearly always the last to close it.
        let mut live;
        let (reader, report) = match &mut self.stored {
            Some(StoredRun { reader, report, .. }) => (reader, Some(report)),
            None => {
                live = RecordReader::follow(&self.folder)?;
                (&mut live, None)
            }
        };
        if self.index.home.is_empty() {
            self.index.home = reader.get::<RunInfo>("info")?.map(|info| info.home).unwrap_or_default();
        }
        let behind = !self.index.is_whole && ingest::read(&mut self.index, reader, most)?;
        if let Some(report) = report.filter(|_| !behind && !self.index.is_whole) {
            self.index.finish(std::mem::take(&mut report.changes));
        }
        work(&mut self.index, reader, behind)
    }
}
