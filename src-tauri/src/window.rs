//! The one window. Closing it quits, so nothing is ever left reachable through the tray alone.

use tauri::{
    AppHandle, DragDropEvent, Manager, Url, WebviewUrl, WebviewWindowBuilder, WindowEvent,
    webview::NewWindowResponse,
};

use crate::{
    dropped,
    opened::{Opened, Signal},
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
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .build()?;

    let app = app.clone();
    window.on_window_event(move |event| {
        let WindowEvent::DragDrop(event) = event else { return };
        let opened = app.state::<Opened>();
        match event {
            DragDropEvent::Enter { .. } => opened.tell(Signal::Drag { over: true }),
            DragDropEvent::Leave => opened.tell(Signal::Drag { over: false }),
            DragDropEvent::Drop { paths, .. } => {
                opened.tell(Signal::Drag { over: false });
                opened.open(paths.iter().map(|path| dropped::restore(path)).collect());
            }
            _ => {}
        }
    });
    Ok(())
}

pub fn raise(app: &AppHandle) {
    if let Some(window) = app.get_webview_window(LABEL) {
        // A desktop may refuse any of these, and there is nothing else to try.
        let _ = window.show();
        let _ = window.unminimize();
        let _ = window.set_focus();
    }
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
