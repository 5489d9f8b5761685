//! The runs that are going on.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use belljar_engine::{Control, Run};
use belljar_model::{Problem, RunInfo, Update};
use serde::Serialize;
use tauri::ipc::Channel;
use tokio::sync::{Notify, Semaphore};

use crate::{
    offered::Offered,
    relay::{self, IN_FLIGHT},
};

/// How long quitting waits for stopped runs to write their reports. Their processes die with Belljar anyway.
const GRACE: Duration = Duration::from_secs(5);

/// What the page is told of one run: `Started`, updates up to the report, or `Lost` in the report's place.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    Started(Box<RunInfo>),
    Update(Update),
    Lost(Problem),
}

#[derive(Clone, Default)]
pub struct Runs {
    pub offered: Offered,
    live: Arc<Mutex<HashMap<String, Live>>>,
    one_ended: Arc<Notify>,
    stops: Arc<AtomicU64>,
}

struct Live {
    control: Control,
    credit: Arc<Semaphore>,
}

impl Runs {
    /// Shows `run` on `page` until it ends.
    pub fn watch(&self, run: Run, page: Channel<Message>) {
        let Run { info, control, updates } = run;
        let id = info.id.clone();
        let credit = Arc::new(Semaphore::new(IN_FLIGHT));
        self.lock().insert(id.clone(), Live { control: control.clone(), credit: credit.clone() });

        let runs = self.clone();
        tauri::async_runtime::spawn(async move {
            let send = |message| {
                if page.send(message).is_err() {
                    control.stop();
                    credit.close();
                }
            };
            send(Message::Started(Box::new(info)));
            let pass_on = |update| {
                if let Update::Finished(report) = &update {
                    runs.offered.add(&report.offers);
                }
                send(Message::Update(update));
            };
            if !relay::relay(updates, &credit, || control.is_stopping(), pass_on).await {
                control.stop();
                send(Message::Lost(Problem::sandbox("finish watching the run", "it ended without a report")));
            }
            runs.lock().remove(&id);
            runs.one_ended.notify_one();
        });
    }

    /// `None` once the run has ended.
    pub fn control(&self, id: &str) -> Option<Control> {
        self.lock().get(id).map(|live| live.control.clone())
    }

    /// The page has dealt with one message.
    pub fn acknowledge(&self, id: &str) {
        if let Some(live) = self.lock().get(id) {
            live.credit.add_permits(1);
        }
    }

    /// How often all runs have been stopped.
    pub fn stops(&self) -> u64 {
        self.stops.load(Ordering::SeqCst)
    }

    pub fn stop_all(&self) {
        self.stops.fetch_add(1, Ordering::SeqCst);
        self.lock().values().for_each(|live| live.control.stop());
    }

    /// Stops every run, for when the page that showed them is gone.
    pub fn abandon_all(&self) {
        self.stop_all();
        self.lock().values().for_each(|live| live.credit.close());
    }

    pub async fn shut_down(&self) {
        self.abandon_all();
        let all_ended = async {
            while !self.lock().is_empty() {
                self.one_ended.notified().await;
            }
        };
        let _ = tokio::time::timeout(GRACE, all_ended).await;
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Live>> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
