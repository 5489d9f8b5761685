//! What the page asks as it loads, and to open something.

use belljar_model::{Diagnosis, Example, Glossary, Problem, ProfileList};
use tauri::{Manager, State, WebviewWindow, ipc::Channel};
use tauri_plugin_dialog::{DialogExt, FilePath};

use super::Backend;
use crate::{
    opened::{Opened, Signal},
    runs::Runs,
    scans::Scans,
};

/// A page that has just loaded knows of no run, so none may go on unseen.
#[tauri::command]
pub fn attach(opened: State<Opened>, runs: State<Runs>, scans: State<Scans>, signals: Channel<Signal>) {
    runs.abandon_all();
    scans.cancel_all();
    opened.attach(signals);
}

#[tauri::command]
pub fn choose(window: WebviewWindow, folder: bool) {
    let dialog = window.dialog().file().set_parent(&window);
    let open = move |picked: Option<FilePath>| {
        window.state::<Opened>().open(picked.and_then(|path| path.into_path().ok()).into_iter().collect());
    };
    if folder {
        dialog.set_title("Open a folder in Belljar").pick_folder(open);
    } else {
        dialog.set_title("Open a file in Belljar").pick_file(open);
    }
}

#[tauri::command]
pub async fn doctor(backend: State<'_, Backend>) -> Result<Diagnosis, Problem> {
    Ok(backend.0.clone()?.doctor().await)
}

#[tauri::command]
pub async fn profiles(backend: State<'_, Backend>) -> Result<ProfileList, Problem> {
    backend.blocking(|engine| Ok(engine.profiles())).await
}

#[tauri::command]
pub async fn glossary(backend: State<'_, Backend>) -> Result<Glossary, Problem> {
    backend.blocking(|engine| Ok(engine.glossary())).await
}

#[tauri::command]
pub async fn examples(backend: State<'_, Backend>) -> Result<Vec<Example>, Problem> {
    backend.blocking(|engine| Ok(engine.examples())).await
}

/// The example then comes to the page as a dropped path would.
#[tauri::command]
pub async fn choose_example(
    backend: State<'_, Backend>,
    opened: State<'_, Opened>,
    name: String,
) -> Result<(), Problem> {
    opened.open(vec![backend.blocking(move |engine| engine.example(&name)).await?]);
    Ok(())
}

/// Makes a path ready to be a subject. An archive is unpacked.
#[tauri::command]
pub async fn open(backend: State<'_, Backend>, opened: State<'_, Opened>, id: usize) -> Result<(), Problem> {
    opened.keep(id, backend.0.clone()?.open(opened.path(id)?, false).await?);
    Ok(())
}
