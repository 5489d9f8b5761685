//! The page has a process of its own, which can crash or be killed for memory. Belljar outlives that.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use belljar_model::{Problem, ProblemCode};
use gtk::prelude::*;
use tauri::{Manager, WebviewWindow};

use crate::{opened::Opened, runs::Runs};

/// A page that dies again this soon would do so for ever.
const TOO_SOON: Duration = Duration::from_secs(5);

/// Without this the window would stay blank, and its runs would wait for it.
pub fn arrange(window: &WebviewWindow) -> tauri::Result<()> {
    let revived = window.clone();
    window.with_webview(move |view| {
        let last = Cell::new(None::<Instant>);
        view.inner().connect_local("web-process-terminated", false, move |_| {
            revived.state::<Runs>().abandon_all();
            revived.state::<Opened>().detach(Problem::new(
                ProblemCode::Sandbox,
                "The window's page ended unexpectedly, so any run that was going on was stopped.",
                "What was seen until then is in History.",
            ));
            let is_looping = last.replace(Some(Instant::now())).is_some_and(|last| last.elapsed() < TOO_SOON);
            if is_looping || revived.reload().is_err() {
                eprintln!("The window's page keeps ending. Quit Belljar, or use `belljar` in a terminal.");
            }
            None
        });
    })
}
