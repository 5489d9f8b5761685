//! The paths that the user opened.
//!
//! The page knows each by a number only. So a path need not be UTF-8, and the page can't name one that the
//! user didn't drop, pick or pass on the command line.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use belljar_engine::Target;
use belljar_model::{Problem, ProblemCode, text};
use serde::Serialize;
use tauri::ipc::Channel;

/// What the page is told without asking.
#[derive(Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Signal {
    /// Something is being dragged over the window, or no longer is.
    Drag { over: bool },
    /// `ignored` counts the further paths that came with this one.
    Opened { id: usize, name: String, ignored: usize },
}

#[derive(Default)]
pub struct Opened(Mutex<Inner>);

#[derive(Default)]
struct Inner {
    paths: Vec<PathBuf>,
    targets: HashMap<usize, Target>,
    page: Option<Channel<Signal>>,
    /// Kept for a page that has not loaded yet.
    latest: Option<Signal>,
}

impl Opened {
    pub fn attach(&self, page: Channel<Signal>) {
        let latest = {
            let mut inner = self.lock();
            inner.page = Some(page);
            inner.latest.clone()
        };
        if let Some(signal) = latest {
            self.tell(signal);
        }
    }

    /// Offers the first of `paths` to the page.
    pub fn open(&self, paths: Vec<PathBuf>) {
        let mut paths = paths.into_iter();
        let Some(path) = paths.next() else { return };
        let signal = {
            let mut inner = self.lock();
            let name = text::from_os(path.file_name().unwrap_or(path.as_os_str()));
            let signal = Signal::Opened { id: inner.paths.len(), name, ignored: paths.len() };
            inner.paths.push(path);
            inner.latest = Some(signal.clone());
            signal
        };
        self.tell(signal);
    }

    pub fn tell(&self, signal: Signal) {
        let page = self.lock().page.clone();
        if let Some(page) = page {
            // Sending fails only once the window is gone.
            let _ = page.send(signal);
        }
    }

    pub fn path(&self, id: usize) -> Result<PathBuf, Problem> {
        self.lock().paths.get(id).cloned().ok_or_else(not_open)
    }

    /// Holds what the engine made of a path, so that an archive is unpacked once.
    pub fn keep(&self, id: usize, target: Target) {
        self.lock().targets.insert(id, target);
    }

    pub fn target(&self, id: usize) -> Result<Target, Problem> {
        self.lock().targets.get(&id).cloned().ok_or_else(not_open)
    }

    fn lock(&self) -> MutexGuard<'_, Inner> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn not_open() -> Problem {
    Problem::new(ProblemCode::BadPath, "That folder or file is not open.", "Drop or open it again.")
}
