//! Belljar's place on the desktop: the tray, notifications, a second launch and what opens a script.

mod board;
pub mod defaults;
pub mod graphics;
pub mod instance;
mod notifications;
mod plain;
mod tray;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use belljar_engine::Starter;
use belljar_model::{RunInfo, Update};
use tauri::{AppHandle, Manager};
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};
use zbus::Connection;

use self::board::Board;
use crate::{
    opened::{Opened, Signal},
    window,
};

/// The name of the desktop entry and of the icon, and the start of the name on the session bus.
const ID: &str = "app.belljar.Belljar";

/// How long another program on the bus may take to answer.
const PATIENCE: Duration = Duration::from_secs(10);

/// Desktops find a window's entry, and so its icon, by the program's name. Call it before GTK starts.
pub fn take_name() {
    gtk::glib::set_prgname(Some(ID));
}

/// None on a desktop without one. The window needs none.
pub async fn session_bus() -> Option<Connection> {
    timeout(PATIENCE, Connection::session()).await.ok()?.ok()
}

#[derive(Clone)]
pub struct Desktop {
    bus: Option<Connection>,
    board: watch::Sender<Board>,
    has_icon: Arc<AtomicBool>,
}

impl Desktop {
    pub fn new(bus: Option<Connection>) -> Self {
        Self { bus, board: watch::Sender::default(), has_icon: Arc::default() }
    }

    pub fn appear(&self, app: &AppHandle) {
        let Some(bus) = &self.bus else { return };
        tray::create(app.clone(), self.board.subscribe(), self.has_icon.clone());
        tauri::async_runtime::spawn(notifications::tell(app.clone(), bus.clone(), self.board.subscribe()));
    }

    /// Passes a run's updates on unchanged, and notes what the tray and notifications tell of them. The window's
    /// own runs have no `starter`.
    pub fn follow(
        &self,
        info: &RunInfo,
        starter: Option<Starter>,
        mut updates: mpsc::Receiver<Update>,
    ) -> mpsc::Receiver<Update> {
        let (onward, passed) = mpsc::channel(updates.max_capacity());
        let (board, id) = (self.board.clone(), info.id.clone());
        board.send_modify(|board| board.begin(&id, &info.path, starter));
        tauri::async_runtime::spawn(async move {
            while let Some(update) = updates.recv().await {
                board.send_if_modified(|board| board.note(&id, &update));
                if onward.send(update).await.is_err() {
                    break;
                }
            }
            board.send_if_modified(|board| board.lose(&id));
        });
        passed
    }

    pub fn set_watched(&self, watched: bool) {
        self.board.send_modify(|board| board.set_watched(watched));
    }

    /// Those that would end with this process.
    pub fn live_runs(&self) -> usize {
        self.board.borrow().live().filter(|run| run.starter.is_none()).count()
    }

    /// Whether something is showing the tray icon now.
    pub async fn has_tray(&self) -> bool {
        let Some(bus) = self.bus.as_ref().filter(|_| self.has_icon.load(Ordering::Relaxed)) else {
            return false;
        };
        timeout(Duration::from_secs(2), tray::is_hosted(bus)).await.is_ok_and(|hosted| hosted == Ok(true))
    }

    /// A launch from now on opens a window of its own.
    pub async fn leave(&self) {
        if let Some(bus) = self.bus.clone() {
            let _ = timeout(Duration::from_secs(1), bus.close()).await;
        }
    }
}

fn show_run(app: &AppHandle, run: &str, token: Option<String>) {
    app.state::<Opened>().tell(Signal::Show { run: run.to_owned() });
    window::raise(app, token);
}
