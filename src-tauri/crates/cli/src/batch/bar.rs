//! How far a batch has come, on one line of a terminal.

use std::{
    io::{self, IsTerminal, Write},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use belljar_model::{BatchResult, Verdict};

const WIDTH: usize = 24;

pub struct Bar {
    is_shown: bool,
    started: Instant,
    total: usize,
    done: AtomicUsize,
    alarming: AtomicUsize,
}

impl Bar {
    pub fn new(total: usize, is_wanted: bool) -> Self {
        let is_shown = is_wanted && io::stderr().is_terminal();
        Self { is_shown, started: Instant::now(), total, done: 0.into(), alarming: 0.into() }
    }

    pub fn count(&self, result: &BatchResult) {
        self.done.fetch_add(1, Relaxed);
        let is_alarming = result.verdict.is_some_and(|verdict| verdict <= Verdict::Suspicious);
        self.alarming.fetch_add(is_alarming.into(), Relaxed);
    }

    /// Draws it, and waits until its clock has moved on.
    pub async fn tick(&self) {
        if !self.is_shown {
            return std::future::pending().await;
        }
        let (done, seconds) = (self.done.load(Relaxed), self.started.elapsed().as_secs());
        let filled = WIDTH * done / self.total;
        let bar = "█".repeat(filled) + &"░".repeat(WIDTH - filled);
        let mut line = format!("{bar} {done} of {}, {}:{:02}", self.total, seconds / 60, seconds % 60);
        if let alarming @ 1.. = self.alarming.load(Relaxed) {
            line += &format!(", {alarming} alarming");
        }
        // A line that wrapped could not be drawn over.
        let columns = rustix::termios::tcgetwinsize(io::stderr()).map_or(0, |size| usize::from(size.ws_col));
        let line: String = line.chars().take(columns.checked_sub(1).unwrap_or(79)).collect();
        let _ = io::stderr().write_all(format!("\r{line}\x1b[K").as_bytes());
        tokio::time::sleep_until((self.started + Duration::from_secs(seconds + 1)).into()).await;
    }

    pub fn clear(&self) {
        if self.is_shown {
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}
