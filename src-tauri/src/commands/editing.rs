//! Editing a snippet or a copy of an opened script, and noticing saves in other editors. No original is written.

use std::path::{Path, PathBuf};

use belljar_engine::Engine;
use belljar_model::{Problem, ProblemCode, text};
use belljar_project::Target;
use belljar_store::Snippet;
use tauri::{State, WebviewWindow, ipc::Channel};
use tauri_plugin_dialog::DialogExt;

use crate::{app_engine::AppEngine, grants::OpenedPaths, save_watch};

/// The text to edit, and whether it is a copy. None unless a snippet was opened or a copy has been made.
#[tauri::command]
pub async fn read_snippet(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    id: usize,
) -> Result<Option<(String, bool)>, Problem> {
    let pasted = as_snippet(engine.get()?, &opened.original(id)?);
    let is_copy = pasted.is_none();
    let Some(snippet) = opened.snippet(id).or(pasted) else { return Ok(None) };
    Ok(Some((begin_editing(&engine, &opened, id, snippet).await?, is_copy)))
}

/// Gives the text of a new copy, which is scanned and run from now on.
#[tauri::command]
pub async fn copy_script(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    id: usize,
) -> Result<String, Problem> {
    let original = opened.original(id)?;
    let copy = move |engine: Engine| {
        let found = engine.projects.locate(&original)?;
        if found.file.is_none() {
            let message = "Only a script that was opened by itself can be edited.";
            return Err(Problem::new(ProblemCode::BadPath, message, "Open the one file."));
        }
        engine.store.copy_script(&found.path)
    };
    let snippet = engine.blocking(copy).await?;
    begin_editing(&engine, &opened, id, snippet).await
}

#[tauri::command]
pub async fn save_script(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    id: usize,
    text: String,
) -> Result<(), Problem> {
    let snippet = opened.snippet(id).ok_or_else(not_being_edited)?;
    let edited = engine.blocking(move |engine| engine.store.edit_snippet(snippet, &text)).await?;
    opened.set_snippet(id, Some(edited));
    Ok(())
}

#[tauri::command]
pub fn discard_copy(opened: State<OpenedPaths>, id: usize) {
    opened.set_snippet(id, None);
}

/// The file that was written, or None if the dialog was cancelled.
#[tauri::command]
pub async fn export_script(
    window: WebviewWindow,
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    id: usize,
    text: String,
) -> Result<Option<String>, Problem> {
    let (snippet, original) = (opened.snippet(id).ok_or_else(not_being_edited)?, opened.original(id)?);
    let dialog = window.dialog().file().set_parent(&window).set_title("Save the script");
    let export = move |engine: Engine| {
        let is_copy = as_snippet(&engine, &original).is_none();
        let picked = dialog.set_file_name(proposed_name(&snippet.path, is_copy)).blocking_save_file();
        let Some(file) = picked.and_then(|path| path.into_path().ok()) else { return Ok(None) };
        if file.canonicalize().is_ok_and(|file| original.path.canonicalize().is_ok_and(|path| path == file)) {
            let message = "That is the original, which the editor never changes.";
            return Err(Problem::new(ProblemCode::BadPath, message, "Save under another name."));
        }
        snippet.export(&text, &file)?;
        Ok(Some(text::from_os(&file)))
    };
    engine.blocking(export).await
}

/// Tells `saves` when what was opened is written. Archives and Belljar's own copies are not watched.
#[tauri::command]
pub async fn watch_saves(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    id: usize,
    include_folder: bool,
    saves: Channel<Option<String>>,
) -> Result<(), Problem> {
    let target = Target { include_folder, ..opened.original(id)? };
    let watch = move |engine: Engine| {
        let source = engine.projects.locate(&target)?.source;
        if engine.store.folders.data.canonicalize().is_ok_and(|data| source.folder.starts_with(data)) {
            return Ok(None);
        }
        save_watch::watch(source.folder, source.only, move |name| _ = saves.send(name)).map(Some)
    };
    if let Some(watcher) = engine.blocking(watch).await? {
        opened.set_watcher(id, watcher);
    }
    Ok(())
}

async fn begin_editing(
    engine: &AppEngine,
    opened: &OpenedPaths,
    id: usize,
    snippet: Snippet,
) -> Result<String, Problem> {
    let (code, snippet) = engine.blocking(move |_| Ok((snippet.read()?, snippet))).await?;
    opened.set_snippet(id, Some(snippet));
    Ok(code)
}

fn as_snippet(engine: &Engine, target: &Target) -> Option<Snippet> {
    engine.store.open_snippet(&target.path).filter(|_| target.unpacked.is_none())
}

fn proposed_name(script: &Path, is_copy: bool) -> String {
    let mut name = script.file_stem().unwrap_or_default().to_owned();
    name.push(if is_copy { "-edited" } else { "" });
    text::from_os(PathBuf::from(name).with_added_extension(script.extension().unwrap_or_default()))
}

fn not_being_edited() -> Problem {
    Problem::new(ProblemCode::BadPath, "That script is not being edited.", "Press “Edit a copy” first.")
}
