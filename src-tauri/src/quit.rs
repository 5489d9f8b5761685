//! Closing the window, and quitting. Neither ends a run or discards an edit unasked, or leaves a run where it can't be reached.
//!
//! The question is the desktop's own dialog, so that it works whatever state the page is in.

use std::cell::RefCell;

use belljar_engine::LiveRuns;
use belljar_model::{AppEvent, text};
use gtk::{MessageDialog, MessageType, ResponseType, prelude::*};
use parking_lot::Mutex;
use tauri::{AppHandle, Manager};

use crate::{app_engine::AppEngine, desktop::Desktop, page::PageChannel, placement, window};

const MAX_NAMES: usize = 4;
const MAX_NAME_CHARS: usize = 100;

thread_local! {
    static OPEN_DIALOG: RefCell<Option<MessageDialog>> = const { RefCell::new(None) };
}

/// The names of what the page has that is not saved. The page says so whenever they change.
#[derive(Default)]
pub struct UnsavedWork(Mutex<Vec<String>>);

impl UnsavedWork {
    /// A long list would push the dialog's buttons off the screen, so it is cut short.
    pub fn set(&self, names: &[String]) {
        let shorten = |name: &String| match name.char_indices().nth(MAX_NAME_CHARS) {
            Some((end, _)) => format!("{}…", text::inert(&name[..end])),
            None => text::inert(name),
        };
        let mut shown: Vec<String> = names.iter().take(MAX_NAMES).map(shorten).collect();
        if names.len() > MAX_NAMES {
            shown.push(format!("{} more", names.len() - MAX_NAMES));
        }
        *self.0.lock() = shown;
    }
}

pub fn close_window(app: &AppHandle) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        if app.state::<Desktop>().has_tray().await {
            window::hide(&app);
        } else {
            exit_or_confirm(&app, true);
        }
    });
}

pub fn quit(app: &AppHandle) {
    exit_or_confirm(app, false);
}

fn exit_or_confirm(app: &AppHandle, was_closed: bool) {
    window::with_gtk_window(app, move |app, window| {
        let unsaved = app.state::<UnsavedWork>().0.lock().clone();
        match app.state::<AppEngine>().live_runs().map_or(0, LiveRuns::count_local) {
            0 if unsaved.is_empty() => exit(app, window),
            live => confirm(app, window, live, &unsaved, was_closed),
        }
    });
}

fn exit(app: &AppHandle, window: &gtk::ApplicationWindow) {
    placement::save(app, window);
    app.exit(0);
}

/// The question's heading, and the sentences below it.
fn wording(live: usize, unsaved: &[String], was_closed: bool) -> (String, String) {
    let mut sentences = Vec::new();
    if was_closed {
        sentences.push("This desktop has no tray for Belljar to wait in.".to_owned());
    }
    if live > 0 {
        let runs = "Quitting stops the runs that were started here. What was seen so far is kept in History.";
        sentences.push(runs.to_owned());
    }
    if !unsaved.is_empty() {
        sentences.push(format!("If you quit now, you lose your changes to {}.", unsaved.join(" and ")));
    }
    let heading = match live {
        0 => "Your changes are not saved".to_owned(),
        _ => text::count(live as u64, "run is still going on", "runs are still going on"),
    };
    (heading, sentences.join(" "))
}

fn confirm(
    app: &AppHandle,
    window: &gtk::ApplicationWindow,
    live: usize,
    unsaved: &[String],
    was_closed: bool,
) {
    if let Some(earlier) = OPEN_DIALOG.take() {
        earlier.close();
    }
    let (heading, sentences) = wording(live, unsaved, was_closed);
    let dialog = MessageDialog::builder()
        .title("Quit Belljar?")
        .message_type(MessageType::Question)
        .text(heading)
        .secondary_text(sentences)
        .build();
    if window.is_visible() {
        dialog.set_transient_for(Some(window));
    }
    dialog.add_button("_Cancel", ResponseType::Cancel);
    if !unsaved.is_empty() {
        dialog.add_button("_Keep editing", ResponseType::Apply);
    }
    if was_closed && live > 0 {
        dialog.add_button("_Minimise and keep running", ResponseType::No);
    }
    let label = if live > 0 { "_Stop and quit" } else { "_Discard and quit" };
    dialog.add_button(label, ResponseType::Yes).style_context().add_class("destructive-action");
    dialog.set_default_response(ResponseType::Cancel);

    let (app, window) = (app.clone(), window.clone());
    dialog.connect_response(move |dialog, response| {
        dialog.close();
        match response {
            ResponseType::Yes => exit(&app, &window),
            ResponseType::No => window.iconify(),
            ResponseType::Apply => {
                app.state::<PageChannel>().send(AppEvent::ShowUnsaved);
                window::raise(&app, None);
            }
            _ => {}
        }
    });
    dialog.present();
    OPEN_DIALOG.set(Some(dialog));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_question_names_all_that_would_be_lost_as_plain_text() {
        let unsaved = UnsavedWork::default();
        unsaved.set(&["the profile “a\n”".to_owned(), "b".repeat(9999)]);
        let names = unsaved.0.lock().clone();
        let (heading, sentences) = wording(0, &names, false);
        assert_eq!(heading, "Your changes are not saved");
        assert!(
            sentences.contains(r"the profile “a\n” and bbb") && sentences.ends_with("b…."),
            "{sentences}"
        );

        let (heading, sentences) = wording(2, &names, true);
        assert_eq!(heading, "2 runs are still going on");
        assert!(["no tray", "stops the runs", "the profile"].iter().all(|words| sentences.contains(words)));
        assert!(!wording(1, &[], false).1.contains("your changes"));
    }
}
