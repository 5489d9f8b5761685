//! What the page asks about the files that a run changed.

use belljar_model::{ChangePage, FileDiff, Problem};
use belljar_store::ReaderCache;
use tauri::State;

use crate::app_engine::AppEngine;

/// Some rows of the tree of changes that can be kept. `toggled` are the folders that the user has opened or folded.
#[tauri::command]
pub async fn changes(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    toggled: Vec<usize>,
    from: usize,
    rows: usize,
) -> Result<ChangePage, Problem> {
    engine.with_changes(&readers, run, move |changes| Ok(changes.page(&toggled, from, rows))).await
}

#[tauri::command]
pub async fn count_changes(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
) -> Result<usize, Problem> {
    engine.with_changes(&readers, run, |changes| Ok(changes.list.len())).await
}

/// The diff of a change that can be kept, against the original.
#[tauri::command]
pub async fn diff(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    path: String,
) -> Result<FileDiff, Problem> {
    engine.with_changes(&readers, run, move |changes| changes.diff_at(&path)).await
}

/// The diff of a change of a live or finished run, against the files that this run started from.
#[tauri::command]
pub async fn diff_since_start(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    path: String,
) -> Result<FileDiff, Problem> {
    let readers = readers.inner().clone();
    engine.blocking(move |engine| engine.change_diff(&readers, &run, path)).await
}
