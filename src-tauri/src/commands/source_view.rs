//! What the source view asks about the files of an opened project or of a run.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use belljar_engine::{Engine, Start};
use belljar_model::{
    FolderListing, LineEvents, Problem, RunSubject, SourceDocument, SourceMatches, ViewedFile,
};
use belljar_store::{ReaderCache, SourceTree};
use tauri::State;

use crate::{app_engine::AppEngine, grants::OpenedPaths};

/// The number of the latest search. An earlier one ends when it sees a higher number than its own.
#[derive(Default)]
pub struct LatestSearch(Arc<AtomicU64>);

fn tree_of(engine: &Engine, start: &Start) -> Result<SourceTree, Problem> {
    match start {
        Start::Target(target) => SourceTree::of_project(&engine.projects.locate(target)?.source),
        Start::Run(id) => engine.store.open_source_tree(id),
    }
}

#[tauri::command]
pub async fn list_folder(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    subject: RunSubject,
    folder: String,
    offset: usize,
) -> Result<FolderListing, Problem> {
    let start = opened.resolve(subject)?;
    engine
        .blocking(move |engine| belljar_project::list_folder(&tree_of(&engine, &start)?, &folder, offset))
        .await
}

#[tauri::command]
pub async fn read_source(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    subject: RunSubject,
    file: ViewedFile,
) -> Result<SourceDocument, Problem> {
    let start = opened.resolve(subject)?;
    engine.blocking(move |engine| belljar_project::read_source(&tree_of(&engine, &start)?, &file)).await
}

#[tauri::command]
pub async fn search_source(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    latest: State<'_, LatestSearch>,
    subject: RunSubject,
    query: String,
) -> Result<SourceMatches, Problem> {
    let (start, latest) = (opened.resolve(subject)?, Arc::clone(&latest.inner().0));
    let own = latest.fetch_add(1, Ordering::Relaxed) + 1;
    let is_cancelled = move || latest.load(Ordering::Relaxed) != own;
    engine
        .blocking(move |engine| {
            belljar_project::search_source(&tree_of(&engine, &start)?, &query, is_cancelled)
        })
        .await
}

#[tauri::command]
pub async fn line_events(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    file: String,
) -> Result<Vec<LineEvents>, Problem> {
    engine.with_timeline(&readers, run, move |timeline| timeline.line_events(&file)).await
}
