//! What the page asks to start a run, and during it.

use std::time::Duration;

use belljar_engine::{Engine, EventScope, RunRequest, Start, Stdio, follow_record};
use belljar_model::{Problem, RunCommand, RunMessage, RunTask, StartRequest, TerminalSize};
use tauri::{AppHandle, Manager, State, ipc::Channel};

use super::{acceptance::accept_file, listed_profile, one_command};
use crate::{
    app_engine::AppEngine,
    browser,
    desktop::Desktop,
    grants::{OfferedAllowances, OpenedPaths},
    run_streams::RunStreams,
};

/// How long a question about a host stays open.
const ANSWER_TIME: Duration = Duration::from_secs(60);

#[tauri::command]
pub async fn start(
    app: AppHandle,
    engine: State<'_, AppEngine>,
    opened: State<'_, OpenedPaths>,
    offered: State<'_, OfferedAllowances>,
    request: StartRequest,
    size: TerminalSize,
    messages: Channel<RunMessage>,
) -> Result<(), Problem> {
    let StartRequest { subject, task, allowances, trace_all } = request;
    offered.check(&allowances)?;
    opened.freeze_snippet(&subject);
    let prepare = async {
        let start = opened.reopen(engine.get()?, subject).await?;
        let mut request = engine.blocking(move |engine| request_for(task, &engine, start)).await?;
        request.accept = accept_file(engine.get()?);
        allowances.iter().for_each(|allowance| request.allow(allowance));
        Ok(RunRequest { trace_all, answer_time: ANSWER_TIME, stdio: Stdio::terminal(size), ..request })
    };
    let runs = engine.live_runs()?;
    let (mut run, registration) = runs.start(prepare).await?;
    run.updates = app.state::<Desktop>().track(&run.info, runs.frontend(), run.updates);
    app.state::<RunStreams>().show_local(run, registration, offered.inner().clone(), messages);
    Ok(())
}

fn request_for(task: RunTask, engine: &Engine, start: Start) -> Result<RunRequest, Problem> {
    match task {
        RunTask::Command { line, profile } => Ok(one_command(start, line, listed_profile(engine, &profile)?)),
        RunTask::Vetting { steps, quick } => {
            steps.iter().try_for_each(|step| engine.profiles.check_name(&step.profile))?;
            Ok(RunRequest { is_quick: quick, ..RunRequest::vetting(start, &steps, &engine.profiles)? })
        }
    }
}

#[tauri::command]
pub async fn watch_external_run(
    engine: State<'_, AppEngine>,
    streams: State<'_, RunStreams>,
    run: String,
    messages: Channel<RunMessage>,
) -> Result<(), Problem> {
    let follow = move |engine: Engine| follow_record(&engine.store, &run, EventScope::Displayed);
    let (info, updates) = engine.blocking(follow).await?;
    streams.show_external(info.id, updates, messages);
    Ok(())
}

#[tauri::command]
pub fn send_run_command(engine: State<AppEngine>, run: &str, command: RunCommand) -> Result<(), Problem> {
    engine.live_runs().map(|runs| runs.send(run, command))
}

#[tauri::command]
pub async fn preview(engine: State<'_, AppEngine>, run: String, port: u16) -> Result<(), Problem> {
    let Some(control) = engine.live_runs()?.control(&run) else { return Ok(()) };
    control.preview(port).await.map(drop)
}

/// The page names a port and never a URL, so only an address that the engine made can be opened.
#[tauri::command]
pub async fn open_preview(engine: State<'_, AppEngine>, run: String, port: u16) -> Result<(), Problem> {
    let Some(control) = engine.live_runs()?.control(&run) else { return Ok(()) };
    browser::open(&control.preview(port).await?).await
}

#[tauri::command]
pub async fn write_input(engine: State<'_, AppEngine>, run: String, bytes: Vec<u8>) -> Result<(), Problem> {
    let Some(control) = engine.live_runs()?.control(&run) else { return Ok(()) };
    control.write(bytes).await;
    Ok(())
}

#[tauri::command]
pub fn acknowledge(streams: State<RunStreams>, run: &str) {
    streams.acknowledge(run);
}
