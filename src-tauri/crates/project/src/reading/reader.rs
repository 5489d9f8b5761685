//! Starts a confined reader when one is needed, and another when it fails, within the limits of a whole reading.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use belljar_model::{Problem, ProblemCode};
use belljar_syntax::{Facts, SourceFile};

use super::{
    answer,
    batches::LARGE_BYTES,
    cut_short,
    halving::{self, Failure, Parsed},
    parser::{Header, PARSER},
};
use crate::{HelperFailure, HelperProcess, Projects, ScanProgress};

const MAX_TIME: Duration = Duration::from_secs(600);
const MAX_BYTES: u64 = 4 << 30;
/// How many places, findings, URLs and skipped files are held in memory.
const MAX_ITEMS: u64 = 300_000;
const MAX_FAILURES: u64 = 200;
/// A batch may take the first of these, and the second for each of its mebibytes.
const BATCH_TIME: (Duration, Duration) = (Duration::from_secs(15), Duration::from_secs(5));

/// What the threads of one reading have used together.
pub struct Budget {
    started: Instant,
    bytes: AtomicU64,
    items: AtomicU64,
    failures: AtomicU64,
    /// Held while a large batch is parsed, since that takes most of the memory.
    large: Mutex<()>,
}

impl Default for Budget {
    fn default() -> Self {
        let (bytes, items, failures, large) = Default::default();
        Self { started: Instant::now(), bytes, items, failures, large }
    }
}

pub struct Reader<'a> {
    projects: &'a Projects,
    progress: &'a ScanProgress,
    budget: &'a Budget,
    process: Option<HelperProcess>,
}

impl<'a> Reader<'a> {
    pub fn new(projects: &'a Projects, progress: &'a ScanProgress, budget: &'a Budget) -> Self {
        Self { projects, progress, budget, process: None }
    }

    /// Counts bytes that are read and results that are kept. It fails once the reading has to end.
    pub fn spend(&self, bytes: u64, items: usize) -> Result<(), Problem> {
        let add = |sum: &AtomicU64, more: u64| sum.fetch_add(more, Relaxed) + more;
        let Budget { started, bytes: all_bytes, items: all_items, failures, .. } = self.budget;
        let cause = if self.progress.cancelled.load(Relaxed) {
            "it was cancelled"
        } else if add(all_bytes, bytes) > MAX_BYTES || add(all_items, items as u64) > MAX_ITEMS {
            "there is too much of it"
        } else if failures.load(Relaxed) > MAX_FAILURES {
            "the parser failed too often"
        } else if started.elapsed() > MAX_TIME {
            "that took more than 10 minutes"
        } else {
            return Ok(());
        };
        Err(cut_short(cause))
    }

    pub fn read(&mut self, files: &[SourceFile]) -> Result<Parsed, Problem> {
        halving::read(&files.iter().collect::<Vec<_>>(), &mut |files: &[&SourceFile]| self.ask(files))
    }

    fn ask(&mut self, files: &[&SourceFile]) -> Result<Facts, Failure> {
        let (budget, bytes) = (self.budget, files.iter().map(|file| file.bytes.len() as u64).sum::<u64>());
        let large = (bytes > LARGE_BYTES).then(|| budget.large.lock());
        self.spend(0, 0).map_err(Failure::Halted)?;
        let mut process = match self.process.take() {
            Some(process) => process,
            None => HelperProcess::start(self.projects, &PARSER)
                .map_err(|problem| Failure::Halted(unstarted(problem)))?,
        };
        let answer =
            parse_in(&mut process, files, BATCH_TIME.0 + BATCH_TIME.1 * (bytes >> 20) as u32, self.progress);
        budget.failures.fetch_add(u64::from(answer.is_err()), Relaxed);
        // A reader that has had a large batch may hold on to its memory, so it is replaced too.
        self.process = (answer.is_ok() && large.is_none()).then_some(process);
        answer
    }
}

fn parse_in(
    process: &mut HelperProcess,
    files: &[&SourceFile],
    limit: Duration,
    progress: &ScanProgress,
) -> Result<Facts, Failure> {
    let header: Header =
        files.iter().map(|file| (file.path.clone(), file.language, file.bytes.len())).collect();
    let header = serde_json::to_vec(&header).map_err(|_| Failure::Crashed)?;
    let mut request: Vec<&[u8]> = vec![&header[..], &b"\n"[..]];
    request.extend(files.iter().map(|file| &file.bytes[..]));
    let json = process.ask(&request, limit, progress).map_err(|failure| match failure {
        HelperFailure::Crashed => Failure::Crashed,
        HelperFailure::TooSlow => Failure::TooSlow,
        HelperFailure::Cancelled => Failure::Halted(cut_short("it was cancelled")),
    })?;
    answer::parse(&json, files).ok_or(Failure::Crashed)
}

fn unstarted(Problem { message, remedy, .. }: Problem) -> Problem {
    let message = format!("The code was not parsed, since that is done only in a sandbox. {message}");
    Problem::new(ProblemCode::Incomplete, message, remedy)
}
