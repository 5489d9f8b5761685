//! What the page asks about stored runs.

use belljar_model::{
    ChangeDetail, Comparison, Event, FileDiff, History, LineLocation, PageRequest, Problem, ProblemCode,
    Report, Retention, TimelineFilter, TimelineSnapshot,
};
use belljar_store::{ReaderCache, RunChanges};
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

/// `brief` leaves out the changes, of which there can be millions.
#[tauri::command]
pub async fn report(engine: State<'_, AppEngine>, run: String, brief: bool) -> Result<Report, Problem> {
    let report = engine.blocking(move |engine| Ok(engine.store.open_run(&run)?.report)).await?;
    Ok(if brief { Report { changes: Vec::new(), ..report } } else { report })
}

/// The next of the events that the page follows one by one, such as output and findings. Empty after the last.
#[tauri::command]
pub async fn events(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    after: u64,
) -> Result<Vec<Event>, Problem> {
    let readers = readers.inner().clone();
    engine
        .blocking(move |engine| {
            readers.with_timeline(&engine.store, &run, move |timeline| timeline.replay(after))
        })
        .await
}

#[tauri::command]
pub async fn query_timeline(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    focus: TimelineFilter,
    requests: Vec<PageRequest>,
) -> Result<TimelineSnapshot, Problem> {
    let readers = readers.inner().clone();
    engine
        .blocking(move |engine| {
            readers.with_timeline(&engine.store, &run, move |timeline| timeline.query(&focus, &requests))
        })
        .await
}

#[tauri::command]
pub async fn locate_event(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    seq: u64,
) -> Result<LineLocation, Problem> {
    let readers = readers.inner().clone();
    engine
        .blocking(move |engine| {
            readers.with_timeline(&engine.store, &run, move |timeline| timeline.locate(seq))
        })
        .await
}

#[tauri::command]
pub async fn changes(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
) -> Result<Vec<ChangeDetail>, Problem> {
    let readers = readers.inner().clone();
    engine
        .blocking(move |engine| readers.with_changes(&engine.store, &run, |changes| Ok(changes.list.clone())))
        .await
}

#[tauri::command]
pub async fn count_changes(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
) -> Result<usize, Problem> {
    let readers = readers.inner().clone();
    engine
        .blocking(move |engine| readers.with_changes(&engine.store, &run, |changes| Ok(changes.list.len())))
        .await
}

#[tauri::command]
pub async fn diff(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    path: String,
) -> Result<FileDiff, Problem> {
    let unchanged =
        || Problem::new(ProblemCode::BadPath, "The run did not change that.", "Open the run again.");
    let readers = readers.inner().clone();
    let diff = move |changes: &RunChanges| {
        let detail = changes.list.iter().find(|detail| detail.change.path == path);
        Ok(changes.diff(detail.ok_or_else(unchanged)?))
    };
    engine.blocking(move |engine| readers.with_changes(&engine.store, &run, diff)).await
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
