//! The paths that the user opened.
//!
//! The page knows each by a number only. So a path need not be UTF-8, and the page can't name one that the
//! user didn't drop, pick, launch Belljar with or run before.

use std::{collections::BTreeMap, path::PathBuf};

use belljar_engine::{Engine, Start};
use belljar_model::{AppEvent, OpenedPath, Problem, ProblemCode, RunSubject, text};
use belljar_project::{Source, Target};
use belljar_store::Snippet;
use notify::RecommendedWatcher;
use parking_lot::Mutex;
use tauri::ipc::Channel;

use crate::page::PageChannel;

/// More would not fit the sidebar, and another program must not be able to pile them up.
const MAX_OPEN: usize = 24;

pub enum OpenedBy {
    User,
    /// A second launch, or any other program on the session bus.
    OtherProgram,
    /// The user, to repeat this stored run.
    RunAgain(String),
}

pub struct OpenedPaths {
    /// Set and tested only while `table` is locked, so that a page that is loading hears of each path once.
    page: PageChannel,
    table: Mutex<PathTable>,
}

#[derive(Default)]
struct PathTable {
    next_id: usize,
    open: BTreeMap<usize, GrantedPath>,
    /// A problem that is kept for a page that has not loaded yet.
    pending_problem: Option<Problem>,
}

struct GrantedPath {
    shown: OpenedPath,
    /// Once something has been fetched, this is the copy that was kept, so that nothing is fetched twice.
    source: Source,
    /// What the engine made of the path. Holding it keeps an archive unpacked.
    target: Option<Target>,
    /// The text in the editor. It is scanned and run in place of `target`.
    snippet: Option<Snippet>,
    /// Tells the page of saves in other editors, until it is dropped.
    watcher: Option<RecommendedWatcher>,
}

impl OpenedPaths {
    pub fn new(page: PageChannel) -> Self {
        Self { page, table: Mutex::default() }
    }

    /// Connects a page that has just loaded, and tells it of every open path.
    pub fn attach(&self, channel: Channel<AppEvent>) {
        let event = {
            let mut table = self.table.lock();
            self.page.set(Some(channel));
            let paths = table.open.values().map(|granted| granted.shown.clone()).collect();
            AppEvent::Opened { paths, problem: table.pending_problem.take() }
        };
        self.page.send(event);
    }

    /// Disconnects a page that is gone. The next one is told `why`.
    pub fn detach(&self, why: Problem) {
        let mut table = self.table.lock();
        self.page.set(None);
        table.pending_problem = Some(why);
    }

    /// Offers `paths` to the page, each by itself.
    pub fn open(&self, paths: Vec<PathBuf>, by: OpenedBy) {
        self.open_sources(paths.into_iter().map(Source::Path).collect(), by);
    }

    pub fn open_sources(&self, sources: Vec<Source>, by: OpenedBy) {
        if sources.is_empty() {
            return;
        }
        let mut table = self.table.lock();
        let room = MAX_OPEN - table.open.len();
        let problem = (sources.len() > room).then(|| too_many(sources.len() - room));
        let mut opened = Vec::new();
        for source in sources.into_iter().take(room) {
            let path = source.name();
            let shown = OpenedPath {
                id: table.next_id,
                name: text::from_os(path.file_name().unwrap_or(path.as_os_str())),
                is_remote: matches!(source, Source::Remote(_)),
                handed_over: matches!(by, OpenedBy::OtherProgram),
                again: if let OpenedBy::RunAgain(run) = &by { Some(run.clone()) } else { None },
            };
            table.next_id += 1;
            opened.push(shown.clone());
            table
                .open
                .insert(shown.id, GrantedPath { shown, source, target: None, snippet: None, watcher: None });
        }
        if self.page.is_attached() {
            drop(table);
            self.page.send(AppEvent::Opened { paths: opened, problem });
        } else if problem.is_some() {
            table.pending_problem = problem;
        }
    }

    pub fn close(&self, id: usize) {
        drop_in_background(self.table.lock().open.remove(&id).and_then(|granted| granted.target));
    }

    pub fn source(&self, id: usize) -> Result<Source, Problem> {
        self.table.lock().open.get(&id).map(|granted| granted.source.clone()).ok_or_else(not_open)
    }

    pub fn set_target(&self, id: usize, target: Target) {
        if let Some(granted) = self.table.lock().open.get_mut(&id) {
            if let Some(fetched) = target.fetched() {
                granted.source = Source::Kept(fetched.clone().into());
            }
            drop_in_background(granted.target.replace(target));
        }
    }

    /// What the user opened, whether or not a copy of it is being edited.
    pub fn original(&self, id: usize) -> Result<Target, Problem> {
        self.table.lock().open.get(&id).and_then(|granted| granted.target.clone()).ok_or_else(not_open)
    }

    pub fn snippet(&self, id: usize) -> Option<Snippet> {
        self.table.lock().open.get(&id)?.snippet.clone()
    }

    pub fn set_snippet(&self, id: usize, snippet: Option<Snippet>) {
        if let Some(granted) = self.table.lock().open.get_mut(&id) {
            granted.snippet = snippet;
        }
    }

    /// Keeps later edits away from the version that is about to be run.
    pub fn freeze_snippet(&self, subject: &RunSubject) {
        let RunSubject::Opened { id, .. } = subject else { return };
        if let Some(snippet) = self.table.lock().open.get_mut(id).and_then(|granted| granted.snippet.as_mut())
        {
            snippet.is_frozen = true;
        }
    }

    pub fn set_watcher(&self, id: usize, watcher: RecommendedWatcher) {
        if let Some(granted) = self.table.lock().open.get_mut(&id) {
            granted.watcher = Some(watcher);
        }
    }

    /// The files that a run of `subject` would start from.
    pub fn resolve(&self, subject: RunSubject) -> Result<Start, Problem> {
        Ok(match subject {
            RunSubject::Opened { id, include_folder } => Start::Target(match self.snippet(id) {
                Some(snippet) => Target { path: snippet.path, include_folder: false, unpacked: None },
                None => Target { include_folder, ..self.original(id)? },
            }),
            RunSubject::Stored { run } => Start::Run(run),
        })
    }

    /// As [`Self::resolve`], with the path read again, since its file may have been replaced. An archive that is no
    /// longer there runs as it was unpacked.
    pub async fn reopen(&self, engine: &Engine, subject: RunSubject) -> Result<Start, Problem> {
        if let RunSubject::Opened { id, .. } = subject
            && self.snippet(id).is_none()
            && let Source::Path(path) = self.source(id)?
            && path.exists()
        {
            self.set_target(id, engine.projects.open(path, false).await?);
        }
        self.resolve(subject)
    }
}

/// Dropping an archive may remove its files, which the window must not wait for.
fn drop_in_background(target: Option<Target>) {
    if let Some(archive) = target.and_then(|target| target.unpacked) {
        tauri::async_runtime::spawn_blocking(|| drop(archive));
    }
}

fn too_many(left_out: usize) -> Problem {
    let left_out = text::count(left_out as u64, "item was", "items were");
    Problem::new(
        ProblemCode::BadOption,
        format!("{left_out} not opened, because {MAX_OPEN} are open already."),
        "Close some in the sidebar. To run several files together, open their folder.",
    )
}

fn not_open() -> Problem {
    Problem::new(ProblemCode::BadPath, "That folder or file is not open.", "Drop or open it again.")
}
