//! The theme and the text size.

use std::cell::Cell;

use belljar_model::{TextSize, WindowSettings};
use gtk::{ApplicationWindow, prelude::*};
use tauri::{AppHandle, LogicalSize, Manager};

use crate::{desktop::theme, window};

/// The room that is left for a title bar, when the screen limits the window's smallest size.
const TITLE_BAR: f64 = 50.0;

thread_local! {
    static TEXT_SIZE: Cell<TextSize> = const { Cell::new(TextSize::Normal) };
}

pub fn apply(app: &AppHandle, settings: &WindowSettings) {
    let (chosen, size) = (settings.theme, settings.text_size);
    window::with_gtk_window(app, move |app, window| {
        theme::choose(chosen);
        if TEXT_SIZE.replace(size) != size
            && let Err(error) = zoom(app, window, size.zoom())
        {
            tracing::warn!(%error, "could not change the text size");
        }
    });
}

/// The window's smallest size grows with the text, as far as the screen allows. Past that, the page scrolls.
fn zoom(app: &AppHandle, window: &ApplicationWindow, factor: f64) -> tauri::Result<()> {
    let Some(view) = app.get_webview_window(window::LABEL) else { return Ok(()) };
    let (mut width, mut height) = (window::MIN_WIDTH * factor, window::MIN_HEIGHT * factor);
    let display = window.display();
    let monitor = window.window().and_then(|shown| display.monitor_at_window(&shown));
    if let Some(area) = monitor.or_else(|| display.monitor(0)).map(|monitor| monitor.workarea()) {
        width = width.min(f64::from(area.width()));
        height = height.min(f64::from(area.height()) - TITLE_BAR);
    }
    view.set_min_size(Some(LogicalSize::new(width, height)))?;
    view.set_zoom(factor)
}
