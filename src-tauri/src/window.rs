//! The one window.

use gtk::{ApplicationWindow, prelude::*};
use tauri::{
    AppHandle, DragDropEvent, Manager, Url, WebviewUrl, WebviewWindowBuilder, WindowEvent,
    webview::NewWindowResponse,
};

use crate::{
    desktop::Desktop,
    dropped, leaving,
    opened::{Opened, Origin, Signal},
    placement, revival,
};

const LABEL: &str = "main";

pub fn has_display() -> bool {
    ["DISPLAY", "WAYLAND_DISPLAY", "GDK_BACKEND"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    let window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Belljar")
        .inner_size(1280.0, 820.0)
        .min_inner_size(900.0, 600.0)
        .prevent_overflow()
        .visible(false)
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .build()?;
    revival::arrange(&window)?;
    with(app, |app, window| {
        placement::restore(app, window);
        window.show_all();
    });

    let app = app.clone();
    window.on_window_event(move |event| match event {
        WindowEvent::DragDrop(event) => drag(&app.state::<Opened>(), event),
        WindowEvent::Focused(focused) => app.state::<Desktop>().set_watched(*focused),
        WindowEvent::CloseRequested { api, .. } => {
            api.prevent_close();
            leaving::close(&app);
        }
        _ => {}
    });
    Ok(())
}

fn drag(opened: &Opened, event: &DragDropEvent) {
    match event {
        DragDropEvent::Enter { .. } => opened.tell(Signal::Drag { over: true }),
        DragDropEvent::Leave => opened.tell(Signal::Drag { over: false }),
        DragDropEvent::Drop { paths, .. } => {
            opened.tell(Signal::Drag { over: false });
            opened.open(paths.iter().map(|path| dropped::restore(path)).collect(), Origin::User);
        }
        _ => {}
    }
}

/// Does `work` on GTK's thread, unless the window is gone.
pub fn with(app: &AppHandle, work: impl FnOnce(&AppHandle, &ApplicationWindow) + Send + 'static) {
    let handle = app.clone();
    let _ = app.run_on_main_thread(move || {
        if let Some(window) = handle.get_webview_window(LABEL).and_then(|window| window.gtk_window().ok()) {
            work(&handle, &window);
        }
    });
}

/// `token` is the desktop's permission to take the focus. Without one, it may only point the window out.
pub fn raise(app: &AppHandle, token: Option<String>) {
    with(app, move |app, window| {
        if !window.is_visible() {
            placement::restore(app, window);
        }
        if let Some(token) = token {
            window.set_startup_id(&token);
        }
        window.deiconify();
        window.present();
    });
}

pub fn hide(app: &AppHandle) {
    with(app, |app, window| {
        placement::save(app, window);
        window.hide();
        app.state::<Desktop>().set_watched(false);
    });
}

/// For when the tray goes. A hidden window comes back minimised, where the desktop lists it.
pub fn rescue(app: &AppHandle) {
    with(app, |app, window| {
        if !window.is_visible() {
            placement::restore(app, window);
            window.iconify();
            window.show();
        }
    });
}

fn is_own_page(url: &Url) -> bool {
    url.scheme() == "tauri" && url.host_str() == Some("localhost")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_shows_no_page_but_its_own() {
        assert!(is_own_page(&"tauri://localhost/".parse().unwrap()));
        for url in ["https://example.test/", "file:///tmp/a.html", "tauri://example.test/", "data:,a"] {
            assert!(!is_own_page(&url.parse().unwrap()), "{url}");
        }
    }
}
