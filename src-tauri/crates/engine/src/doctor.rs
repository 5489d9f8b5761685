//! Finds out what this system can do by running `true` in a real sandbox.

use std::path::Path;

use belljar_model::{Check, Diagnosis, LayerState, Outcome, Problem, Report, Update, text};

use crate::{Command, DEFAULT_PROFILE, Engine, RunRequest, Target};

pub async fn diagnose(engine: &Engine) -> Diagnosis {
    let problem = |name: &str, state: LayerState, problem: Problem| Check {
        name: name.to_owned(),
        state,
        detail: problem.message,
        remedy: Some(problem.remedy),
    };
    let fact = |name: &str, state: LayerState, detail: String| Check {
        name: name.to_owned(),
        state,
        detail,
        remedy: None,
    };

    let trial = trial(engine).await;
    let ok = trial.is_ok();
    let mut checks = match trial {
        Ok(report) => report
            .info
            .layers
            .named()
            .map(|(name, layer)| fact(name, layer.state, layer.detail.clone()))
            .into(),
        Err(failure) => vec![problem("sandbox", LayerState::Off, failure)],
    };
    if let Ok(profile) = engine.profile(DEFAULT_PROFILE) {
        let view = engine.view(&profile);
        let found: Vec<String> = view
            .toolchains
            .iter()
            .map(|found| format!("{} ({})", found.name, text::from_os(&found.root)))
            .collect();
        let detail = if found.is_empty() {
            "None beyond the system's own.".to_owned()
        } else {
            format!("Shared read-only: {}.", found.join(", "))
        };
        checks.push(fact("toolchains", LayerState::On, detail));
    }
    checks.extend(
        engine.profiles().problems.into_iter().map(|fault| problem("profiles", LayerState::Partial, fault)),
    );
    Diagnosis { ok, checks }
}

/// The project is an empty folder on the disk where runs are kept. Neither it nor the run is left behind.
async fn trial(engine: &Engine) -> Result<Report, Problem> {
    let project = crate::scratch_folder(&engine.data)?;
    let mut report = run_true(engine, project.path()).await?;
    let _ = engine.remove(&report.info.id);
    match report.outcome {
        Outcome::Exited { code: 0 } => Ok(report),
        _ => Err(report
            .notices
            .pop()
            .unwrap_or_else(|| Problem::sandbox("run `true`", report.summary.trim_end_matches('.')))),
    }
}

async fn run_true(engine: &Engine, project: &Path) -> Result<Report, Problem> {
    let target = Target { path: project.to_owned(), include_folder: false, unpacked: None };
    let request =
        RunRequest::new(target, Command::Argv(vec!["true".into()]), engine.profile(DEFAULT_PROFILE)?);
    let mut run = engine.start(request).await?;
    while let Some(update) = run.updates.recv().await {
        if let Update::Finished(report) = update {
            return Ok(*report);
        }
    }
    Err(Problem::sandbox("run `true`", "it gave no report"))
}
