//! Tells of a run's news while the user is elsewhere. A run has one notification, which newer news replaces.
//!
//! A click shows the run. No question is answered from here, where its context is missing.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures_util::StreamExt;
use tauri::AppHandle;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};
use zbus::{Connection, proxy::CacheProperties, zvariant::Value};

use super::{
    ID, PATIENCE,
    board::{Board, News},
    show_run,
};

/// News that comes faster than this is folded into the latest.
const PACE: Duration = Duration::from_millis(500);

#[zbus::proxy(
    interface = "org.freedesktop.Notifications",
    default_service = "org.freedesktop.Notifications",
    default_path = "/org/freedesktop/Notifications",
    gen_blocking = false
)]
trait Server {
    #[allow(clippy::too_many_arguments)]
    fn notify(
        &self,
        app: &str,
        replaces: u32,
        icon: &str,
        summary: &str,
        body: &str,
        actions: &[&str],
        hints: HashMap<&str, Value<'_>>,
        expiry_ms: i32,
    ) -> zbus::Result<u32>;

    fn close_notification(&self, id: u32) -> zbus::Result<()>;
}

/// What each run last told, and the number that the desktop gave it.
#[derive(Clone, Default)]
struct Told(Arc<Mutex<HashMap<String, (News, u32)>>>);

impl Told {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, (News, u32)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A desktop may have no notifications. The tray and the sidebar tell the same, so a failure here is let go.
pub async fn tell(app: AppHandle, bus: Connection, mut board: watch::Receiver<Board>) {
    let Ok(server) = ServerProxy::builder(&bus).cache_properties(CacheProperties::No).build().await else {
        return;
    };
    let told = Told::default();
    tauri::async_runtime::spawn(hear_clicks(app, server.clone(), told.clone()));

    while board.changed().await.is_ok() {
        let runs = board.borrow_and_update().runs.clone();
        let current: HashMap<_, _> = runs.into_iter().filter_map(|run| Some((run.id, run.news?))).collect();
        let stale: Vec<_> = told.lock().extract_if(|run, _| !current.contains_key(run)).collect();
        for (_, (_, number)) in stale {
            let _ = timeout(PATIENCE, server.close_notification(number)).await;
        }
        for (run, news) in current {
            let replaces = match told.lock().get(&run) {
                Some((earlier, _)) if *earlier == news => continue,
                earlier => earlier.map_or(0, |(_, number)| *number),
            };
            let hints = HashMap::from([("desktop-entry", ID.into())]);
            let sent = server.notify(
                "Belljar",
                replaces,
                ID,
                &news.title,
                &news.body,
                &["default", "Show"],
                hints,
                -1,
            );
            if let Ok(Ok(number)) = timeout(PATIENCE, sent).await {
                told.lock().insert(run, (news, number));
            }
        }
        sleep(PACE).await;
    }
}

/// Just before a click, a desktop may send its permission to take the focus. One stream keeps the two in order.
async fn hear_clicks(app: AppHandle, server: ServerProxy<'static>, told: Told) {
    let Ok(mut signals) = server.inner().receive_all_signals().await else { return };
    let mut token = None;
    while let Some(signal) = signals.next().await {
        let Ok((number, word)) = signal.body().deserialize::<(u32, String)>() else { continue };
        let run = told.lock().iter().find(|(_, (_, told))| *told == number).map(|(run, _)| run.clone());
        match (run, signal.header().member().map(|name| name.as_str())) {
            (Some(_), Some("ActivationToken")) => token = Some(word),
            (Some(run), Some("ActionInvoked")) => show_run(&app, &run, token.take()),
            _ => {}
        }
    }
}
