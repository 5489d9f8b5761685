//! What the page asks about Belljar's place on the desktop.

use belljar_model::Problem;
use serde::Serialize;
use tauri::{AppHandle, State};

use crate::{
    desktop::{Desktop, defaults},
    leaving,
};

#[derive(Serialize)]
pub struct Settings {
    opens_scripts: bool,
    installed: bool,
    has_tray: bool,
    version: &'static str,
}

#[tauri::command]
pub async fn settings(desktop: State<'_, Desktop>) -> Result<Settings, Problem> {
    Ok(Settings {
        opens_scripts: defaults::opens_scripts()?,
        installed: defaults::is_installed(),
        has_tray: desktop.has_tray().await,
        version: env!("CARGO_PKG_VERSION"),
    })
}

#[tauri::command]
pub fn set_opens_scripts(on: bool) -> Result<(), Problem> {
    defaults::set_opens_scripts(on)
}

#[tauri::command]
pub fn quit(app: AppHandle) {
    leaving::quit(&app);
}
