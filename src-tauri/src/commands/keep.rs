//! Keeping a stored run's files, and exporting it. They go to the original, or to a place picked in a native dialog.

use belljar_model::{
    ExportFormat, KeepPage, KeepRequest, KeepSelection, KeepSummary, Problem, ProblemCode, text,
};
use belljar_store::ReaderCache;
use parking_lot::Mutex;
use tauri::{State, WebviewWindow};
use tauri_plugin_dialog::DialogExt;

use crate::{app_engine::AppEngine, grants::Destinations};

/// How many kept changes the page gets at once, which is more than fit on any screen.
const ROWS: usize = 400;
/// How many it gets at first of each other list of a preview.
const FIRST_EXCLUSIONS: usize = 20;

/// The latest preview and the id of its run, so that the page can read it a part at a time.
#[derive(Default)]
pub struct LastPreview(Mutex<Option<(String, KeepSummary)>>);

/// The paths that stand for the selection's ticks.
async fn ticked_paths(
    engine: &AppEngine,
    readers: &ReaderCache,
    run: &str,
    selection: &KeepSelection,
) -> Result<Vec<String>, Problem> {
    let ticked = selection.ticked.clone();
    engine.with_changes(readers, run.to_owned(), move |changes| changes.ticked_paths(&ticked)).await
}

fn request_for(
    selection: KeepSelection,
    ticked: Vec<String>,
    destinations: &Destinations,
) -> Result<KeepRequest, Problem> {
    // To the engine, no paths means all of them.
    if selection.named.is_empty() && ticked.is_empty() {
        return Err(Problem::new(ProblemCode::Keep, "No file is chosen.", "Tick the ones to keep."));
    }
    let to = selection.destination.map(|id| destinations.get(id)).transpose()?;
    Ok(KeepRequest {
        paths: selection.named,
        ticked,
        to,
        confirmed: selection.confirmed,
        partial: selection.partial,
    })
}

/// The number of the folder that the user picks, or None if the dialog was cancelled.
#[tauri::command]
pub async fn choose_destination(
    window: WebviewWindow,
    engine: State<'_, AppEngine>,
    destinations: State<'_, Destinations>,
) -> Result<Option<usize>, Problem> {
    let dialog = window.dialog().file().set_parent(&window).set_title("Save the files in a folder");
    let picked = engine.blocking(|_| Ok(dialog.blocking_pick_folder())).await?;
    picked.and_then(|path| path.into_path().ok()).map(|folder| destinations.add(folder)).transpose()
}

#[tauri::command]
pub async fn preview_keep(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    destinations: State<'_, Destinations>,
    last: State<'_, LastPreview>,
    run: String,
    selection: KeepSelection,
) -> Result<KeepPage, Problem> {
    let ticked = ticked_paths(&engine, &readers, &run, &selection).await?;
    let (request, id) = (request_for(selection, ticked, &destinations)?, run.clone());
    let summary = engine.blocking(move |engine| engine.keeper.preview(&id, &request)).await?;
    let page = summary.page(0, ROWS, FIRST_EXCLUSIONS);
    *last.0.lock() = Some((run, summary));
    Ok(page)
}

/// Another part of the latest preview: the kept changes beginning at `from`, and the first `exclusions` of the rest.
#[tauri::command]
pub fn page_keep_preview(
    last: State<LastPreview>,
    run: &str,
    from: usize,
    exclusions: usize,
) -> Result<KeepPage, Problem> {
    match &*last.0.lock() {
        Some((id, summary)) if id == run => Ok(summary.page(from, ROWS, exclusions)),
        _ => Err(Problem::new(
            ProblemCode::Keep,
            "A preview of another run has replaced this one.",
            "Go back to the changes, and preview them again.",
        )),
    }
}

#[tauri::command]
pub async fn keep(
    engine: State<'_, AppEngine>,
    readers: State<'_, ReaderCache>,
    destinations: State<'_, Destinations>,
    run: String,
    selection: KeepSelection,
) -> Result<KeepPage, Problem> {
    let ticked = ticked_paths(&engine, &readers, &run, &selection).await?;
    let request = request_for(selection, ticked, &destinations)?;
    engine.blocking(move |engine| Ok(engine.keeper.keep(&run, &request)?.page(0, 0, 0))).await
}

#[tauri::command]
pub async fn can_undo(engine: State<'_, AppEngine>, run: String) -> Result<bool, Problem> {
    engine.blocking(move |engine| Ok(engine.keeper.can_undo(&run))).await
}

#[tauri::command]
pub async fn undo(engine: State<'_, AppEngine>, run: String) -> Result<KeepPage, Problem> {
    engine.blocking(move |engine| Ok(engine.keeper.undo(&run)?.page(0, 0, 0))).await
}

/// The file that was written, or None if the dialog was cancelled.
#[tauri::command]
pub async fn export(
    window: WebviewWindow,
    engine: State<'_, AppEngine>,
    run: String,
    format: ExportFormat,
) -> Result<Option<String>, Problem> {
    let extension = match format {
        ExportFormat::Html => "html",
        ExportFormat::Markdown => "md",
        ExportFormat::Sarif => "sarif",
        ExportFormat::Jsonl => "jsonl",
    };
    let dialog = window.dialog().file().set_parent(&window).set_title("Export the run");
    engine
        .blocking(move |engine| {
            // The name that is proposed comes from the store, so the page can't put a path in it.
            let info = engine.store.open_run(&run)?.report.info;
            let name = belljar_report::export_name(&info);
            let picked = dialog.set_file_name(format!("{name}.{extension}")).blocking_save_file();
            let Some(file) = picked.and_then(|path| path.into_path().ok()) else { return Ok(None) };
            belljar_report::export(&engine.store, &info.id, format, &file)?;
            Ok(Some(text::from_os(&file)))
        })
        .await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_needs_a_path_and_a_folder_that_the_user_picked() {
        let destinations = Destinations::default();
        let picked = destinations.add("/picked".into()).unwrap();
        let request = |paths: &[&str], id| {
            let paths = paths.iter().map(ToString::to_string).collect();
            request_for(KeepSelection { destination: Some(id), ..Default::default() }, paths, &destinations)
        };
        assert_eq!(request(&["a"], picked).unwrap().to.as_deref(), Some("/picked"));
        assert!(request(&["a"], picked + 1).is_err());
        assert!(request(&[], picked).is_err());
    }
}
