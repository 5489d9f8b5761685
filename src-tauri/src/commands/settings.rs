//! The window's settings, those that concern the desktop, and quitting.

use belljar_engine::Engine;
use belljar_model::{DesktopSettings, Problem, WindowSetting, WindowSettings};
use tauri::{AppHandle, State};

use super::listed_profile;
use crate::{
    app_engine::AppEngine,
    appearance,
    desktop::{Desktop, script_handler},
    quit::UnsavedWork,
};

#[tauri::command]
pub async fn settings(desktop: State<'_, Desktop>) -> Result<DesktopSettings, Problem> {
    Ok(DesktopSettings {
        opens_scripts: script_handler::opens_scripts()?,
        installed: script_handler::is_installed(),
        has_tray: desktop.has_tray().await,
        version: env!("CARGO_PKG_VERSION").to_owned(),
    })
}

#[tauri::command]
pub fn set_opens_scripts(on: bool) -> Result<(), Problem> {
    script_handler::set_opens_scripts(on)
}

/// Reads the file afresh and applies it, since it may have been edited by hand.
#[tauri::command]
pub async fn window_settings(
    app: AppHandle,
    engine: State<'_, AppEngine>,
) -> Result<WindowSettings, Problem> {
    let settings = engine.blocking(|engine| Ok(engine.store.folders.window_settings())).await?;
    appearance::apply(&app, &settings);
    Ok(settings)
}

#[tauri::command]
pub async fn set_window_setting(
    app: AppHandle,
    engine: State<'_, AppEngine>,
    setting: WindowSetting,
) -> Result<WindowSettings, Problem> {
    let set = move |engine: Engine| -> Result<(), Problem> {
        if let WindowSetting::DefaultProfile(name) = &setting
            && !name.is_empty()
        {
            listed_profile(&engine, name)?;
        }
        engine.store.folders.set_window_setting(&setting)
    };
    engine.blocking(set).await?;
    window_settings(app, engine).await
}

/// Each name completes "your changes to …".
#[tauri::command]
pub fn set_unsaved(unsaved: State<UnsavedWork>, names: Vec<String>) {
    unsaved.set(&names);
}

#[tauri::command]
pub fn quit(app: AppHandle) {
    crate::quit::quit(&app);
}
