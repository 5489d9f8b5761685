//! The pictures and tables that a stored run wrote. The page names each by its path among the run's changes.

use std::{fs::File, path::Path};

use belljar_engine::Engine;
use belljar_model::{Artifact, ArtifactList, Problem, TableExcerpt, text};
use belljar_store::ReaderCache;
use tauri::{State, WebviewWindow, ipc::Response};
use tauri_plugin_dialog::DialogExt;

use crate::app_engine::AppEngine;

fn open(
    engine: &Engine,
    readers: &ReaderCache,
    run: &str,
    path: String,
) -> Result<(Artifact, File), Problem> {
    readers.with_changes(&engine.store, run, move |changes| changes.open_artifact(&path))
}

#[tauri::command]
pub async fn list_artifacts(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
) -> Result<ArtifactList, Problem> {
    engine.with_changes(&readers, run, |changes| Ok(changes.artifacts())).await
}

/// None for a change that is no picture or table.
#[tauri::command]
pub async fn find_artifact(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    path: String,
) -> Result<Option<Artifact>, Problem> {
    engine.with_changes(&readers, run, move |changes| Ok(changes.artifact(&path))).await
}

/// A header and raw pixels. No byte of the file itself reaches the page.
#[tauri::command]
pub async fn decode_picture(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    path: String,
) -> Result<Response, Problem> {
    let readers = readers.inner().clone();
    let decode = move |engine: Engine| -> Result<Vec<u8>, Problem> {
        let (artifact, file) = open(&engine, &readers, &run, path)?;
        Ok(belljar_artifacts::decode_picture(&engine.projects, &artifact, file)?.to_bytes())
    };
    engine.blocking(decode).await.map(Response::new)
}

#[tauri::command]
pub async fn read_table(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    path: String,
) -> Result<TableExcerpt, Problem> {
    let readers = readers.inner().clone();
    engine
        .blocking(move |engine| {
            let (artifact, file) = open(&engine, &readers, &run, path)?;
            belljar_artifacts::read_table(&artifact, file)
        })
        .await
}

/// The file that was written, or None if the dialog was cancelled.
#[tauri::command]
pub async fn save_artifact(
    window: WebviewWindow,
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    run: String,
    path: String,
    confirmed: bool,
) -> Result<Option<String>, Problem> {
    let readers = readers.inner().clone();
    let dialog = window.dialog().file().set_parent(&window).set_title("Save the file");
    engine
        .blocking(move |engine| {
            let (artifact, file) = open(&engine, &readers, &run, path)?;
            belljar_artifacts::check_can_save(&artifact, confirmed)?;
            let project = engine.store.open_run(&run)?.report.info.path;
            let picked =
                dialog.set_file_name(belljar_artifacts::proposed_name(&artifact)).blocking_save_file();
            let Some(to) = picked.and_then(|path| path.into_path().ok()) else { return Ok(None) };
            belljar_artifacts::save(&artifact, file, &to, Path::new(&project))?;
            Ok(Some(text::from_os(&to)))
        })
        .await
}
