//! Reads the dependencies that a run's steps have installed and the text that it evaluated, and says which skipped
//! files it went on to load.

use std::{sync::Arc, time::Duration};

use belljar_analysis::{RunAnalyzer, path_inside};
use belljar_model::{CodeReading, Detail, Finding, Outcome, Problem, Scan};
use belljar_project::{Projects, ScanProgress, must_be_well_formed};
use belljar_sandbox::Sightings;
use belljar_workspace::Workspace;

use super::{background_scan::finish_unless_stopped, recorder::Recorder, step_runner::StepRunner};

/// How many skipped files get a doubt of their own. One is enough for the verdict.
const MAX_DOUBTS: usize = 5;
/// How long parsing the evaluated text may take, and how long once the run has been stopped.
const TEXTS_TIME: Duration = Duration::from_secs(30);
const TEXTS_TIME_AFTER_STOP: Duration = Duration::from_secs(2);

/// Adds the dependencies to the scan's `code`, with all their places, and adds and sends their findings. Call it once
/// the ordinary steps are over.
pub async fn add_installed(
    mut scan: Scan,
    projects: Projects,
    workspace: Arc<Workspace>,
    sightings: Sightings,
    runner: &mut StepRunner,
) -> Result<Scan, Problem> {
    let progress = Arc::new(ScanProgress::default());
    let shared = progress.clone();
    let mut reading = tokio::task::spawn_blocking(move || {
        for finding in projects.read_installed(&workspace, &mut scan, &shared) {
            let _ = sightings.blocking_send(Detail::Finding(finding.clone().into()).into());
            scan.findings.push(finding);
        }
        scan
    });
    let read = finish_unless_stopped(&mut reading, &progress, runner).await;
    read.map_err(|error| Problem::sandbox("read the installed code", error))
}

/// Adds a finding for each flow in the text that the run evaluated, unless one that is `known` says as much. It blocks.
pub fn add_evaluated(
    projects: &Projects,
    workspace: &Workspace,
    known: &[Finding],
    is_stopped: bool,
    recorder: &mut Recorder,
) {
    let limit = if is_stopped { TEXTS_TIME_AFTER_STOP } else { TEXTS_TIME };
    let (findings, notice) =
        projects.read_evaluated(&recorder.analyzer.texts_to_scan, workspace, known, limit);
    findings.into_iter().for_each(|finding| recorder.analyzer.import(finding));
    recorder.notices.extend(notice);
}

/// The doubts about files that were not parsed and that the run loaded. `notices` are the scan's, which are doubts
/// already, and `home` is the home folder inside.
pub fn doubts(
    code: &CodeReading,
    notices: &[Problem],
    analyzer: &RunAnalyzer,
    home: &str,
    outcome: Outcome,
) -> Vec<String> {
    // If the run got past a syntax error, the interpreter may accept what the parser did not.
    let has_failed = matches!(outcome, Outcome::Exited { code: 1.. });
    code.skipped
        .iter()
        .filter(|it| !it.is_malformed() || !has_failed && must_be_well_formed(&it.file))
        .filter(|it| analyzer.has_loaded(&path_inside(&it.file, home)))
        .filter(|it| notices.iter().all(|notice| !notice.message.contains(&format!(" {}", it.file))))
        .take(MAX_DOUBTS)
        .map(|it| format!("The run loaded code that was not parsed: {} {}.", it.file, it.reason))
        .collect()
}
