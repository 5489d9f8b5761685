//! What the page asks about stored runs.

use belljar_model::{
    ChangeDetail, Comparison, Detail, Event, FileDiff, History, Problem, ProblemCode, Report, Retention,
};
use tauri::State;

use super::Backend;
use crate::reading::Reading;

/// A page of events ends at this weight. Output and traffic weigh more, since they can be long.
const PAGE: usize = 5000;

#[tauri::command]
pub async fn history(backend: State<'_, Backend>, search: String) -> Result<History, Problem> {
    backend.blocking(move |engine| engine.runs(&search)).await
}

#[tauri::command]
pub async fn pin(backend: State<'_, Backend>, run: String, pinned: bool) -> Result<(), Problem> {
    backend.blocking(move |engine| engine.pin(&run, pinned)).await
}

#[tauri::command]
pub async fn remove(
    backend: State<'_, Backend>,
    reading: State<'_, Reading>,
    run: String,
) -> Result<(), Problem> {
    let reading = reading.inner().clone();
    backend
        .blocking(move |engine| {
            reading.release(&run);
            engine.remove(&run)
        })
        .await
}

#[tauri::command]
pub async fn set_retention(backend: State<'_, Backend>, retention: Retention) -> Result<(), Problem> {
    backend.blocking(move |engine| engine.set_retention(retention)).await
}

#[tauri::command]
pub async fn compare(
    backend: State<'_, Backend>,
    first: String,
    second: String,
) -> Result<Comparison, Problem> {
    backend.blocking(move |engine| engine.compare(&first, &second)).await
}

#[tauri::command]
pub async fn report(backend: State<'_, Backend>, run: String) -> Result<Report, Problem> {
    backend.blocking(move |engine| Ok(engine.stored(&run)?.report)).await
}

/// Empty after the last.
#[tauri::command]
pub async fn events(
    backend: State<'_, Backend>,
    reading: State<'_, Reading>,
    run: String,
    after: u64,
) -> Result<Vec<Event>, Problem> {
    backend
        .read(&reading, run, move |open| {
            let (mut page, mut weight) = (Vec::new(), 0);
            open.run.events(after, |event| {
                weight += if matches!(event.detail, Detail::Output(_) | Detail::Network(_)) { 25 } else { 1 };
                page.push(event);
                weight < PAGE
            })?;
            Ok(page)
        })
        .await
}

#[tauri::command]
pub async fn changes(
    backend: State<'_, Backend>,
    reading: State<'_, Reading>,
    run: String,
) -> Result<Vec<ChangeDetail>, Problem> {
    backend.read(&reading, run, |open| Ok(open.changes()?.list.clone())).await
}

#[tauri::command]
pub async fn diff(
    backend: State<'_, Backend>,
    reading: State<'_, Reading>,
    run: String,
    path: String,
) -> Result<FileDiff, Problem> {
    let unchanged =
        || Problem::new(ProblemCode::BadPath, "The run did not change that.", "Open the run again.");
    backend
        .read(&reading, run, move |open| {
            let changes = open.changes()?;
            let detail = changes.list.iter().find(|detail| detail.change.path == path);
            Ok(changes.diff(detail.ok_or_else(unchanged)?))
        })
        .await
}

#[tauri::command]
pub async fn release(
    backend: State<'_, Backend>,
    reading: State<'_, Reading>,
    run: String,
) -> Result<(), Problem> {
    let reading = reading.inner().clone();
    backend
        .blocking(move |_| {
            reading.release(&run);
            Ok(())
        })
        .await
}
