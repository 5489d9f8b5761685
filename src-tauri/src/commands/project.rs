//! What the page asks about a project. None of it runs the project's code.

use belljar_engine::Start;
use belljar_model::{
    Allowance, PlanStep, Problem, ProblemCode, Profile, Project, ReachableHosts, RunSubject, Scan,
};
use belljar_project::Target;
use tauri::{State, ipc::Channel};

use super::{
    listed_profile, one_command,
    scans::{self, ActiveScans},
};
use crate::{
    app_engine::AppEngine,
    grants::{OfferedAllowances, OpenedPaths},
};

#[tauri::command]
pub async fn inspect(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    subject: RunSubject,
) -> Result<Project, Problem> {
    let target = target_of(opened.reopen(engine.get()?, subject).await?)?;
    engine.blocking(move |engine| engine.projects.inspect(&target)).await
}

/// The scan and the plan that follows from it. `files` is told how far it has got, and its id names the scan.
#[tauri::command]
pub async fn preflight(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    scans: State<'_, ActiveScans>,
    subject: RunSubject,
    files: Channel<u64>,
) -> Result<(Scan, Vec<PlanStep>), Problem> {
    let target = target_of(opened.resolve(subject)?)?;
    let progress = scans.begin(files.id());
    let shared = progress.clone();
    let work = engine.blocking(move |engine| {
        let scan = engine.projects.scan(&target, &shared)?;
        let plan = engine.projects.plan(&target, &scan)?;
        Ok((scan, plan))
    });
    scans::report_progress(work, &progress, &files).await
}

#[tauri::command]
pub async fn check_command(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    offered: State<'_, OfferedAllowances>,
    subject: RunSubject,
    line: String,
    profile: String,
    allowances: Vec<Allowance>,
) -> Result<Option<Problem>, Problem> {
    // A stored run's command is checked when it is started.
    let Start::Target(target) = opened.resolve(subject)? else { return Ok(None) };
    offered.check(&allowances)?;
    let profile = profile_with(&engine, profile, &allowances).await?;
    engine.blocking(move |engine| Ok(engine.projects.check_command(&target, &line, &profile))).await
}

#[tauri::command]
pub async fn outlook(
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    offered: State<'_, OfferedAllowances>,
    subject: RunSubject,
    profile: String,
    allowances: Vec<Allowance>,
) -> Result<ReachableHosts, Problem> {
    offered.check(&allowances)?;
    let profile = profile_with(&engine, profile, &allowances).await?;
    let start = opened.reopen(engine.get()?, subject).await?;
    engine.get()?.reachable_hosts(&one_command(start, String::new(), profile)).await
}

async fn profile_with(
    engine: &AppEngine,
    name: String,
    allowances: &[Allowance],
) -> Result<Profile, Problem> {
    let mut profile = engine.blocking(move |engine| listed_profile(&engine, &name)).await?;
    allowances.iter().for_each(|allowance| profile.allow(allowance));
    Ok(profile)
}

fn target_of(start: Start) -> Result<Target, Problem> {
    match start {
        Start::Target(target) => Ok(target),
        Start::Run(_) => Err(Problem::new(
            ProblemCode::BadRun,
            "The source can't be shown for a stored run.",
            "Open the project to read it as it is now.",
        )),
    }
}
