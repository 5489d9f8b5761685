//! What the page asks about stored runs.

use belljar_model::{
    Comparison, Event, FileDiff, History, LineLocation, PageRequest, Problem, ProblemCode, Report, Retention,
    TimelineFilter, TimelineSnapshot,
};
use belljar_store::ReaderCache;
use tauri::State;

use crate::app_engine::AppEngine;

#[tauri::command]
pub async fn history(engine: State<'_, AppEngine>, search: String) -> Result<History, Problem> {
    engine.blocking(move |engine| engine.store.list_runs(&search)).await
}

#[tauri::command]
pub async fn pin(engine: State<'_, AppEngine>, run: String, pinned: bool) -> Result<(), Problem> {
    engine.blocking(move |engine| engine.store.set_pinned(&run, pinned)).await
}

#[tauri::command]
pub async fn remove(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
) -> Result<(), Problem> {
    let readers = readers.inner().clone();
    engine
        .blocking(move |engine| {
            readers.release(&run);
            engine.store.remove_run(&run)
        })
        .await
}

#[tauri::command]
pub async fn set_retention(
    engine: State<'_, AppEngine>,
    retention: Retention,
) -> Result<Vec<Problem>, Problem> {
    engine
        .blocking(move |engine| engine.store.set_retention(Some(retention.runs), Some(retention.bytes)))
        .await
}

#[tauri::command]
pub async fn compare(
    engine: State<'_, AppEngine>,
    first: String,
    second: String,
) -> Result<Comparison, Problem> {
    engine.blocking(move |engine| belljar_report::compare(&engine.store, &first, &second)).await
}

/// The diff of one of the files that differ between two runs' inputs.
#[tauri::command]
pub async fn compare_file(
    engine: State<'_, AppEngine>,
    first: String,
    second: String,
    path: String,
) -> Result<FileDiff, Problem> {
    let same =
        || Problem::new(ProblemCode::BadPath, "The two versions do not differ there.", "Compare them again.");
    engine
        .blocking(move |engine| {
            let (first, second) = (engine.store.open_run(&first)?, engine.store.open_run(&second)?);
            let inputs = belljar_report::Inputs::of(&engine.store, &first, &second)?;
            Ok(inputs.diff(&inputs.change_at(&path).ok_or_else(same)?))
        })
        .await
}

/// A run's report without its changes, of which there can be millions.
#[tauri::command]
pub async fn report(engine: State<'_, AppEngine>, run: String) -> Result<Report, Problem> {
    engine
        .blocking(move |engine| Ok(Report { changes: Vec::new(), ..engine.store.open_run(&run)?.report }))
        .await
}

/// The next of the events that the page follows one by one, such as output and findings. Empty after the last.
#[tauri::command]
pub async fn events(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    after: u64,
) -> Result<Vec<Event>, Problem> {
    engine.with_timeline(&readers, run, move |timeline| timeline.replay(after)).await
}

#[tauri::command]
pub async fn query_timeline(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    focus: TimelineFilter,
    requests: Vec<PageRequest>,
) -> Result<TimelineSnapshot, Problem> {
    engine.with_timeline(&readers, run, move |timeline| timeline.query(&focus, &requests)).await
}

#[tauri::command]
pub async fn locate_event(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    seq: u64,
) -> Result<LineLocation, Problem> {
    engine.with_timeline(&readers, run, move |timeline| timeline.locate(seq)).await
}

/// Closes a run that the page no longer shows, so that it can be deleted.
#[tauri::command]
pub async fn release(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
) -> Result<(), Problem> {
    let readers = readers.inner().clone();
    engine
        .blocking(move |_| {
            readers.release(&run);
            Ok(())
        })
        .await
}
