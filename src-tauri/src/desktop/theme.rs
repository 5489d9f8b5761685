//! Light or dark. The page and GTK's dialogs both follow GTK's settings, but not in the same way: the page is dark if
//! dark is preferred or the GTK theme's name says so, and a dialog only if that theme is installed and has dark colours.

use std::{cell::RefCell, env, os::unix::process::CommandExt, process::Command};

use belljar_model::Theme;
use gtk::{Settings, StyleContext, prelude::*};

/// The GTK theme that is always there, in both light and dark.
const BUILT_IN: &str = "Adwaita";
/// The variable that holds the value of `GTK_THEME` once that has been taken away.
const INHERITED: &str = "BELLJAR_GTK_THEME";

#[derive(Default)]
struct ThemeState {
    chosen: Theme,
    desktop_prefers_dark: bool,
    /// The name of the desktop's GTK theme, while the built-in one stands in for it.
    replaced: Option<String>,
}

thread_local! {
    static STATE: RefCell<ThemeState> = RefCell::default();
}

/// Starts the program afresh without `GTK_THEME`, which would outrank every setting. [`start`] still honours its value.
pub fn take_variable() {
    if let (Some(theme), Ok(program)) = (env::var_os("GTK_THEME"), env::current_exe()) {
        let mut again = Command::new(program);
        let error = again.args(env::args_os().skip(1)).env_remove("GTK_THEME").env(INHERITED, theme).exec();
        eprintln!(
            "Could not start again without GTK_THEME ({error}). Unset it to choose a theme in Settings."
        );
    }
}

/// Call it on GTK's thread, like all that follow, once the window has been given the desktop's preference.
pub fn start(chosen: Theme) {
    update(|state, settings| {
        state.chosen = chosen;
        state.desktop_prefers_dark = settings.is_gtk_application_prefer_dark_theme();
        if let Some(theme) = env::var(INHERITED).ok().filter(|theme| !theme.is_empty()) {
            let (name, variant) = theme.split_once(':').unwrap_or((theme.as_str(), ""));
            settings.set_gtk_theme_name(Some(name));
            state.desktop_prefers_dark |= variant == "dark";
        }
    });
}

pub fn choose(chosen: Theme) {
    if STATE.with_borrow(|state| state.chosen != chosen) {
        update(|state, _| state.chosen = chosen);
    }
}

/// Tauri has by now passed the desktop's new preference to GTK, whatever the user chose.
pub fn desktop_changed(prefers_dark: bool) {
    update(|state, _| state.desktop_prefers_dark = prefers_dark);
}

fn update(change: impl FnOnce(&mut ThemeState, &Settings)) {
    let Some(settings) = Settings::default() else { return };
    let mut state = STATE.take();
    change(&mut state, &settings);
    if let Some(name) = state.replaced.take() {
        settings.set_gtk_theme_name(Some(name.as_str()));
    }
    let name = settings.gtk_theme_name().map(|name| name.to_string()).unwrap_or_default();
    let is_named_dark = name.to_lowercase().ends_with("-dark");
    let is_desktops = state.chosen == Theme::Desktop;
    let prefers_dark = state.chosen == Theme::Dark || (is_desktops && state.desktop_prefers_dark);
    settings.set_gtk_application_prefer_dark_theme(prefers_dark);

    let is_dark = prefers_dark || (is_desktops && is_named_dark);
    let fits = match is_dark {
        true => has_dark_colours(),
        false => is_desktops || !(is_named_dark || has_dark_colours()),
    };
    if !fits {
        settings.set_gtk_application_prefer_dark_theme(is_dark);
        settings.set_gtk_theme_name(Some(BUILT_IN));
        state.replaced = Some(name);
    }
    STATE.set(state);
}

fn has_dark_colours() -> bool {
    let background = StyleContext::new().lookup_color("theme_bg_color");
    background.is_some_and(|colour| colour.red() + colour.green() + colour.blue() < 1.5)
}
