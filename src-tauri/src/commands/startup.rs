//! What the page asks as it loads.

use belljar_model::{AppEvent, Diagnosis, Example, Glossary, Problem, ProfileList};
use tauri::{AppHandle, Manager, State, ipc::Channel};

use super::scans::ActiveScans;
use crate::{app_engine::AppEngine, grants::OpenedPaths, page::PageChannel, quit::UnsavedWork, run_streams};

/// A page that has just loaded knows of no run, so none of this process's may go on unseen.
#[tauri::command]
pub fn attach(app: AppHandle, events: Channel<AppEvent>) {
    run_streams::abandon_all(&app);
    app.state::<ActiveScans>().cancel_all();
    app.state::<UnsavedWork>().set(&[]);
    app.state::<OpenedPaths>().attach(events);
    let external = app.state::<AppEngine>().live_runs().map(|runs| runs.list_external());
    for (info, frontend) in external.unwrap_or_default() {
        app.state::<PageChannel>().send(AppEvent::ExternalRun { info, frontend });
    }
}

#[tauri::command]
pub async fn doctor(engine: State<'_, AppEngine>) -> Result<Diagnosis, Problem> {
    Ok(engine.get()?.doctor().await)
}

#[tauri::command]
pub async fn profiles(engine: State<'_, AppEngine>) -> Result<ProfileList, Problem> {
    engine.blocking(|engine| Ok(engine.profiles.list())).await
}

#[tauri::command]
pub async fn glossary(engine: State<'_, AppEngine>) -> Result<Glossary, Problem> {
    engine.blocking(|_| Ok(belljar_report::glossary())).await
}

#[tauri::command]
pub async fn examples(engine: State<'_, AppEngine>) -> Result<Vec<Example>, Problem> {
    engine.blocking(|engine| Ok(engine.projects.examples())).await
}
