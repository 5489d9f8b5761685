//! The tray icon. It speaks StatusNotifierItem over D-Bus itself, so it needs no indicator library.

use tauri::{
    AppHandle, Manager, include_image,
    menu::MenuBuilder,
    tray::{MouseButton, TrayIconBuilder, TrayIconEvent},
};

use crate::{runs::Runs, window};

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    let menu = MenuBuilder::new(app)
        .text("open", "Open")
        .text("stop-all", "Stop all")
        .separator()
        .text("quit", "Quit")
        .build()?;
    TrayIconBuilder::with_id("belljar")
        .icon(include_image!("../icons/64x64.png"))
        .title("Belljar")
        .tooltip("Belljar")
        .menu(&menu)
        .on_menu_event(|app, event| match event.id().as_ref() {
            "open" => window::raise(app),
            "stop-all" => app.state::<Runs>().stop_all(),
            "quit" => app.exit(0),
            _ => {}
        })
        .on_tray_icon_event(|tray, event| {
            if let TrayIconEvent::Click { button: MouseButton::Left, .. } = event {
                window::raise(tray.app_handle());
            }
        })
        .build(app)?;
    Ok(())
}
