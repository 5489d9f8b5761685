//! The one window.

use belljar_model::AppEvent;
use gtk::{ApplicationWindow, prelude::*};
use tauri::{
    AppHandle, DragDropEvent, Manager, Url, WebviewUrl, WebviewWindowBuilder, WindowEvent,
    webview::NewWindowResponse,
};

use crate::{
    app_engine::AppEngine,
    appearance,
    desktop::{Desktop, theme},
    dropped_path,
    grants::{OpenedBy, OpenedPaths},
    page::PageChannel,
    placement, quit, webview_recovery,
};

pub const LABEL: &str = "main";
/// The room that the page is laid out for, at the normal text size.
pub const MIN_WIDTH: f64 = 900.0;
pub const MIN_HEIGHT: f64 = 600.0;

pub fn has_display() -> bool {
    ["DISPLAY", "WAYLAND_DISPLAY", "GDK_BACKEND"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    let window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title("Belljar")
        .inner_size(1280.0, 820.0)
        .min_inner_size(MIN_WIDTH, MIN_HEIGHT)
        .prevent_overflow()
        .visible(false)
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .build()?;
    webview_recovery::install(&window)?;
    // The page draws its own menus, and is not told of every click that would open WebKit's.
    window.with_webview(|view| {
        view.inner().connect_local("context-menu", false, |_| Some(true.to_value()));
    })?;
    with_gtk_window(app, |app, window| {
        let read = app.state::<AppEngine>().get().map(|engine| engine.store.folders.window_settings());
        let settings = read.unwrap_or_default();
        theme::start(settings.theme);
        appearance::apply(app, &settings);
        placement::restore(app, window);
        window.show_all();
    });

    let app = app.clone();
    window.on_window_event(move |event| match event {
        WindowEvent::DragDrop(event) => on_drag(&app, event),
        WindowEvent::Focused(focused) => app.state::<Desktop>().set_focused(*focused),
        WindowEvent::ThemeChanged(now) => theme::desktop_changed(*now == tauri::Theme::Dark),
        WindowEvent::CloseRequested { api, .. } => {
            api.prevent_close();
            quit::close_window(&app);
        }
        _ => {}
    });
    Ok(())
}

fn on_drag(app: &AppHandle, event: &DragDropEvent) {
    let page = app.state::<PageChannel>();
    match event {
        DragDropEvent::Enter { .. } => page.send(AppEvent::Drag { over: true }),
        DragDropEvent::Leave => page.send(AppEvent::Drag { over: false }),
        DragDropEvent::Drop { paths, .. } => {
            page.send(AppEvent::Drag { over: false });
            // The web view reports a link as a path that is not absolute.
            let (paths, links): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.is_absolute());
            if let Some(link) = links.first() {
                page.send(AppEvent::SourceDropped { text: link.to_string_lossy().replace(' ', "%20") });
            }
            let paths = paths.into_iter().map(|path| dropped_path::restore(path)).collect();
            app.state::<OpenedPaths>().open(paths, OpenedBy::User);
        }
        _ => {}
    }
}

/// Does `work` on GTK's thread, unless the window is gone.
pub fn with_gtk_window(app: &AppHandle, work: impl FnOnce(&AppHandle, &ApplicationWindow) + Send + 'static) {
    let handle = app.clone();
    let _ = app.run_on_main_thread(move || {
        if let Some(window) = handle.get_webview_window(LABEL).and_then(|window| window.gtk_window().ok()) {
            work(&handle, &window);
        }
    });
}

/// `token` is the desktop's permission to take the focus. Without one, the desktop may only highlight the window.
pub fn raise(app: &AppHandle, token: Option<String>) {
    with_gtk_window(app, move |app, window| {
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
    with_gtk_window(app, |app, window| {
        placement::save(app, window);
        window.hide();
        app.state::<Desktop>().set_focused(false);
    });
}

/// For when the tray goes away: a hidden window comes back minimised, where the desktop lists it.
pub fn show_minimised(app: &AppHandle) {
    with_gtk_window(app, |app, window| {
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
