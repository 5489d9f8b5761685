//! Work on the project that goes on beside a run: preflight, and hashing and copying the original.

use std::{
    sync::{Arc, OnceLock, atomic::Ordering},
    time::Duration,
};

use belljar_model::{Detail, Finding, Problem, Scan, WorkspaceMode};
use belljar_project::{ScanProgress, Target};
use belljar_safe_fs::ProjectSource;
use belljar_sandbox::Sightings;
use belljar_store::{CapturedInput, ScanCache};
use belljar_tasks::blocking;
use belljar_workspace::SourceSummary;
use tokio::task::{JoinError, JoinHandle, spawn_blocking};

use super::{context::RunContext, request::Start, starting_point::StartedFrom, step_runner::StepRunner};
use crate::engine::Engine;

/// A scan, with the place to cache it if it is new.
type ScanResult = Result<(Scan, Option<ScanCache>), Problem>;

pub struct BackgroundScan {
    files: Arc<ScannedFiles>,
    preflight: JoinHandle<ScanResult>,
    capture: JoinHandle<CapturedInput>,
    /// The input's hash, if that was settled before the run: by an earlier run, an archive or a private copy.
    known_sha256: Option<Option<String>>,
    /// A new scan, which can be cached only once the copy is there.
    uncached: Option<(Scan, ScanCache)>,
}

/// What preflight and the copy share.
struct ScannedFiles {
    engine: Engine,
    source: ProjectSource,
    started_ms: u64,
    progress: ScanProgress,
    survey: OnceLock<Option<SourceSummary>>,
}

impl ScannedFiles {
    fn survey(&self) -> Option<&SourceSummary> {
        self.survey.get_or_init(|| SourceSummary::of(&self.source, &self.progress.cancelled).ok()).as_ref()
    }
}

impl BackgroundScan {
    pub fn begin(context: &RunContext, mode: WorkspaceMode, started_ms: u64, sightings: Sightings) -> Self {
        let files = Arc::new(ScannedFiles {
            engine: context.engine.clone(),
            source: context.starting_point.source(),
            started_ms,
            progress: ScanProgress::default(),
            survey: OnceLock::new(),
        });
        let is_overlay = mode == WorkspaceMode::Overlay;
        let preflight = preflight(context, files.clone(), is_overlay, sightings);
        let known_sha256 = match (&context.starting_point.from, &context.request.start) {
            (StartedFrom::Run(_, report), _) => Some(report.input_sha256.clone()),
            (_, Start::Target(Target { unpacked: Some(archive), .. })) => Some(Some(archive.sha256.clone())),
            _ => (!is_overlay).then(|| context.starting_point.copy_sha256.clone()),
        };
        let original = is_overlay.then(|| files.clone());
        let capture = spawn_blocking(move || {
            let Some(files) = original else { return CapturedInput::default() };
            files.engine.store.capture_input(&files.source, files.survey().cloned(), files.started_ms)
        });
        Self { capture, known_sha256, preflight, files, uncached: None }
    }

    /// Waits for preflight, which a stop cuts short. Call it once.
    pub async fn scan(&mut self, runner: &mut StepRunner) -> Result<Scan, Problem> {
        let scanned = finish_unless_stopped(&mut self.preflight, &self.files.progress, runner).await;
        let (scan, cache) = scanned.map_err(|error| Problem::sandbox("finish preflight", error))??;
        self.uncached = cache.map(|cache| (scan.clone(), cache));
        Ok(scan)
    }

    /// Waits for the copy, unless the run is stopped.
    pub async fn finish(mut self, runner: &mut StepRunner) -> CapturedInput {
        self.files.progress.cancelled.store(runner.is_stopped(), Ordering::Relaxed);
        // Stop doesn't wait long for a large project's copy. Going on from the run then needs the original unchanged.
        let mut input = loop {
            tokio::select! {
                input = &mut self.capture => break input.unwrap_or_default(),
                () = tokio::time::sleep(Duration::from_millis(150)), if runner.is_stopped() => break CapturedInput::default(),
                Some(_) = runner.messages.recv() => {}
            }
        };
        if let Some(sha256) = self.known_sha256 {
            input.sha256 = sha256;
        } else if let Some(survey) = input.survey.clone() {
            // An overlay shows the program every edit of the original, and then no one hash is of what ran.
            let is_untouched = blocking(move || survey.is_current()).await;
            input.sha256.take_if(|_| !is_untouched);
        }
        if let Some((scan, cache)) = &self.uncached {
            cache.write(scan);
        }
        input
    }
}

/// Waits for work that goes on between steps, and cancels it through `progress` if the run is stopped.
pub async fn finish_unless_stopped<T>(
    work: &mut JoinHandle<T>,
    progress: &ScanProgress,
    runner: &mut StepRunner,
) -> Result<T, JoinError> {
    loop {
        progress.cancelled.store(runner.is_stopped(), Ordering::Relaxed);
        tokio::select! {
            done = &mut *work => return done,
            Some(_) = runner.messages.recv() => {}
        }
    }
}

/// A run that goes on from another has that one's findings, entry points and code instead of a scan.
fn preflight(
    context: &RunContext,
    files: Arc<ScannedFiles>,
    is_overlay: bool,
    sightings: Sightings,
) -> JoinHandle<ScanResult> {
    let start = context.request.start.clone();
    let mut inherited = Scan::default();
    if let StartedFrom::Run(_, report) = &context.starting_point.from {
        let carried = |mut finding: Finding| {
            finding.from_run.get_or_insert_with(|| report.info.id.clone());
            finding.chain.iter_mut().for_each(|link| link.event = None);
            // An acceptance holds only for a run that is given it.
            (finding.accepted, finding.accepted_reason) = (false, None);
            Finding { events: Vec::new(), process: None, step: None, ..finding }
        };
        inherited.findings = report.findings.iter().cloned().map(carried).collect();
        inherited.entry_points.clone_from(&report.entry_points);
        inherited.code.clone_from(&report.code);
    }
    spawn_blocking(move || {
        let ScannedFiles { engine, source, started_ms, progress, .. } = &*files;
        let (scan, cache) = match &start {
            Start::Run(_) => (inherited, None),
            Start::Target(target) => {
                // The note on a new package depends on the day, and not on the files.
                let is_of_files_alone = target.unpacked.iter().all(|unpacked| unpacked.findings.is_empty());
                let cache = (is_overlay && is_of_files_alone)
                    .then(|| ScanCache::of(&engine.store, source, files.survey()?, *started_ms))
                    .flatten();
                match cache.as_ref().and_then(ScanCache::read) {
                    Some(known) => (known, None),
                    None => (engine.projects.preflight(target, progress)?, cache),
                }
            }
        };
        for finding in &scan.findings {
            let _ = sightings.blocking_send(Detail::Finding(finding.clone().into()).into());
        }
        Ok((scan, cache))
    })
}
