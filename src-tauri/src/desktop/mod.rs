//! Integration with the desktop: the tray, notifications, a second launch, the theme and what opens a script.

pub mod graphics;
mod notifications;
mod plain_text;
pub mod script_handler;
pub mod single_instance;
pub mod theme;
mod tray;
mod tray_state;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use belljar_model::{AppEvent, Frontend, RunInfo, Update};
use tauri::{AppHandle, Manager};
use tokio::{
    sync::{mpsc, watch},
    time::timeout,
};
use zbus::Connection;

use self::tray_state::TrayState;
use crate::{page::PageChannel, window};

/// The name of the desktop entry and of the icon, and the start of the name on the session bus.
const APP_ID: &str = "app.belljar.Belljar";

/// How long another program on the bus may take to answer.
const BUS_TIMEOUT: Duration = Duration::from_secs(10);

/// Desktops find a window's entry, and so its icon, by the program's name. Call it before GTK starts.
pub fn set_program_name() {
    gtk::glib::set_prgname(Some(APP_ID));
}

/// None on a desktop without a session bus. The window works without one.
pub async fn session_bus() -> Option<Connection> {
    let connected = timeout(BUS_TIMEOUT, Connection::session()).await.ok()?;
    connected.inspect_err(|error| tracing::info!(%error, "there is no session bus")).ok()
}

#[derive(Clone)]
pub struct Desktop {
    bus: Option<Connection>,
    state: watch::Sender<TrayState>,
    has_icon: Arc<AtomicBool>,
}

impl Desktop {
    pub fn new(bus: Option<Connection>) -> Self {
        Self { bus, state: watch::Sender::default(), has_icon: Arc::default() }
    }

    pub fn start_tray_and_notifications(&self, app: &AppHandle) {
        let Some(bus) = &self.bus else { return };
        tray::create(app.clone(), self.state.subscribe(), self.has_icon.clone());
        tauri::async_runtime::spawn(notifications::serve(app.clone(), bus.clone(), self.state.subscribe()));
    }

    /// Passes a run's updates on unchanged, and notes what the tray and notifications tell of them.
    pub fn track(
        &self,
        info: &RunInfo,
        frontend: Frontend,
        mut updates: mpsc::Receiver<Update>,
    ) -> mpsc::Receiver<Update> {
        let (sender, receiver) = mpsc::channel(updates.max_capacity());
        let (state, id) = (self.state.clone(), info.id.clone());
        state.send_modify(|state| state.begin(&id, &info.path, frontend));
        tauri::async_runtime::spawn(async move {
            while let Some(update) = updates.recv().await {
                state.send_if_modified(|state| state.apply(&id, &update));
                if sender.send(update).await.is_err() {
                    break;
                }
            }
            state.send_if_modified(|state| state.mark_lost(&id));
        });
        receiver
    }

    pub fn set_focused(&self, focused: bool) {
        self.state.send_modify(|state| state.set_focused(focused));
    }

    /// Whether something is showing the tray icon now.
    pub async fn has_tray(&self) -> bool {
        let Some(bus) = self.bus.as_ref().filter(|_| self.has_icon.load(Ordering::Relaxed)) else {
            return false;
        };
        timeout(Duration::from_secs(2), tray::is_hosted(bus)).await.is_ok_and(|hosted| hosted == Ok(true))
    }

    /// Gives up Belljar's name on the bus, so that a launch from now on opens a window of its own.
    pub async fn close_bus(&self) {
        if let Some(bus) = self.bus.clone() {
            let _ = timeout(Duration::from_secs(1), bus.close()).await;
        }
    }
}

fn show_run(app: &AppHandle, run: &str, token: Option<String>) {
    app.state::<PageChannel>().send(AppEvent::Show { run: run.to_owned() });
    window::raise(app, token);
}
