//! What is learned of the project beside a run: preflight, and the original's hash and copy.

use std::{
    sync::{Arc, OnceLock, atomic::Ordering},
    time::Duration,
};

use belljar_model::{Detail, Finding, Problem, Scan, WorkspaceMode};
use belljar_sandbox::{Sightings, Source, Survey};
use tokio::task::{JoinHandle, spawn_blocking};

use super::{Start, control::Order, origin::Past, prepare::Stage, step::Director};
use crate::{
    Engine, ScanProgress,
    history::{
        bases::{self, Input},
        scans::Memo,
    },
};

/// With the place to keep it, if it is new.
type Scanned = Result<(Scan, Option<Memo>), Problem>;

pub struct Study {
    subject: Arc<Subject>,
    preflight: JoinHandle<Scanned>,
    capture: JoinHandle<Input>,
}

struct Subject {
    engine: Engine,
    source: Source,
    started_ms: u64,
    progress: ScanProgress,
    survey: OnceLock<Option<Survey>>,
}

impl Subject {
    fn survey(&self) -> Option<&Survey> {
        self.survey.get_or_init(|| Survey::of(&self.source, &self.progress.cancelled).ok()).as_ref()
    }
}

impl Study {
    pub fn begin(stage: &Stage, mode: WorkspaceMode, started_ms: u64, sightings: Sightings) -> Self {
        let subject = Arc::new(Subject {
            engine: stage.engine.clone(),
            source: stage.origin.source(),
            started_ms,
            progress: ScanProgress::default(),
            survey: OnceLock::new(),
        });
        let is_overlay = mode == WorkspaceMode::Overlay;
        let preflight = preflight(stage, subject.clone(), is_overlay, sightings);
        Self { capture: capture(stage, subject.clone(), is_overlay), preflight, subject }
    }

    /// Waits for both, unless the run is stopped.
    pub async fn finish(mut self, director: &mut Director) -> (Result<Scan, Problem>, Input) {
        let scanned = loop {
            self.subject.progress.cancelled.store(director.is_stopped(), Ordering::Relaxed);
            tokio::select! {
                scanned = &mut self.preflight => break scanned.unwrap_or_else(|error| Err(Problem::sandbox("finish preflight", error))),
                Some(Order::Stop) = director.orders.recv() => {}
            }
        };
        // Stop doesn't wait long for a large project's copy. Going on from the run then needs the original unchanged.
        let input = loop {
            tokio::select! {
                input = &mut self.capture => break input.unwrap_or_default(),
                () = tokio::time::sleep(Duration::from_millis(150)), if director.is_stopped() => break Input::default(),
                Some(_) = director.orders.recv() => {}
            }
        };
        if let Ok((scan, Some(memo))) = &scanned {
            memo.write(scan);
        }
        (scanned.map(|(scan, _)| scan), input)
    }
}

fn capture(stage: &Stage, subject: Arc<Subject>, is_overlay: bool) -> JoinHandle<Input> {
    let (inherited, archive) = match &stage.origin.past {
        Past::Run(_, report) => (Some(report.input_sha256.clone()), None),
        Past::None(found) => (None, stage.origin.legacy.is_archive.then(|| found.path.clone())),
    };
    spawn_blocking(move || match inherited {
        Some(sha256) => Input { sha256, ..Input::default() },
        None => {
            let Subject { engine, source, started_ms, .. } = &*subject;
            bases::capture(
                engine,
                (source, subject.survey().cloned()),
                archive.as_deref(),
                is_overlay,
                *started_ms,
            )
        }
    })
}

/// A run that goes on from another has that one's findings and entry points instead of a scan.
fn preflight(
    stage: &Stage,
    subject: Arc<Subject>,
    is_overlay: bool,
    sightings: Sightings,
) -> JoinHandle<Scanned> {
    let start = stage.request.start.clone();
    let mut inherited = Scan::default();
    if let Past::Run(_, report) = &stage.origin.past {
        let carried = |mut finding: Finding| {
            finding.from_run.get_or_insert_with(|| report.info.id.clone());
            finding.chain.iter_mut().for_each(|link| link.event = None);
            Finding { events: Vec::new(), process: None, step: None, ..finding }
        };
        inherited.findings = report.findings.iter().cloned().map(carried).collect();
        inherited.entry_points.clone_from(&report.entry_points);
    }
    spawn_blocking(move || {
        let Subject { engine, source, started_ms, progress, .. } = &*subject;
        let (scan, memo) = match &start {
            Start::Run(_) => (inherited, None),
            Start::Target(target) => {
                let memo =
                    is_overlay.then(|| Memo::of(engine, source, subject.survey()?, *started_ms)).flatten();
                match memo.as_ref().and_then(Memo::read) {
                    Some(known) => (known, None),
                    None => (engine.preflight(target, progress)?, memo),
                }
            }
        };
        for finding in &scan.findings {
            let _ = sightings.blocking_send(Detail::Finding(finding.clone().into()).into());
        }
        Ok((scan, memo))
    })
}
