//! Everything the page may ask for. `ui/src/shell.ts` is the other side.

use std::time::Duration;

use belljar_engine::{Command, Engine, RunRequest, Stdio, Target, TerminalSize};
use belljar_model::{Choice, Diagnosis, Outlook, Problem, ProfileList, Project};
use serde::Deserialize;
use tauri::{Manager, State, WebviewWindow, ipc::Channel};
use tauri_plugin_dialog::{DialogExt, FilePath};

use crate::{
    browser,
    opened::{Opened, Signal},
    runs::{Message, Runs},
};

/// How long a question about a host stays open.
const ANSWER_TIME: Duration = Duration::from_secs(60);

/// The engine, or why there is none: the window opens either way, to say so.
pub struct Backend(pub Result<Engine, Problem>);

impl Backend {
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(Engine) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let engine = self.0.clone()?;
        tauri::async_runtime::spawn_blocking(|| work(engine))
            .await
            .map_err(|error| Problem::sandbox("get an answer from the engine", error))?
    }
}

#[derive(Deserialize)]
pub struct Subject {
    id: usize,
    include_folder: bool,
}

impl Subject {
    fn target(&self, opened: &Opened) -> Result<Target, Problem> {
        Ok(Target { path: opened.path(self.id)?, include_folder: self.include_folder, unpacked: None })
    }
}

#[derive(Deserialize)]
pub struct Plan {
    subject: Subject,
    line: String,
    profile: String,
    trace_all: bool,
}

#[derive(Deserialize)]
pub struct Size {
    columns: u16,
    rows: u16,
}

impl From<Size> for TerminalSize {
    fn from(Size { columns, rows }: Size) -> Self {
        Self { columns, rows }
    }
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Action {
    Stop,
    Pause,
    Resume,
    Extend { ms: u32 },
    Answer { question: u64, choice: Choice },
    Resize(Size),
}

/// A page that has just loaded knows of no run, so none may go on unseen.
#[tauri::command]
pub fn attach(opened: State<Opened>, runs: State<Runs>, signals: Channel<Signal>) {
    runs.abandon_all();
    opened.attach(signals);
}

#[tauri::command]
pub fn choose(window: WebviewWindow, folder: bool) {
    let dialog = window.dialog().file().set_parent(&window);
    let open = move |picked: Option<FilePath>| {
        window.state::<Opened>().open(picked.and_then(|path| path.into_path().ok()).into_iter().collect());
    };
    if folder {
        dialog.set_title("Open a folder in Belljar").pick_folder(open);
    } else {
        dialog.set_title("Open a script in Belljar").pick_file(open);
    }
}

#[tauri::command]
pub async fn doctor(backend: State<'_, Backend>) -> Result<Diagnosis, Problem> {
    Ok(backend.0.clone()?.doctor().await)
}

#[tauri::command]
pub async fn profiles(backend: State<'_, Backend>) -> Result<ProfileList, Problem> {
    backend.blocking(|engine| Ok(engine.profiles())).await
}

#[tauri::command]
pub async fn inspect(
    backend: State<'_, Backend>,
    opened: State<'_, Opened>,
    subject: Subject,
) -> Result<Project, Problem> {
    let target = subject.target(&opened)?;
    backend.blocking(move |engine| engine.inspect(&target)).await
}

#[tauri::command]
pub async fn check_command(
    backend: State<'_, Backend>,
    opened: State<'_, Opened>,
    plan: Plan,
) -> Result<Option<Problem>, Problem> {
    let target = plan.subject.target(&opened)?;
    backend
        .blocking(move |engine| {
            Ok(engine.check_command(&target, &plan.line, &engine.profile(&plan.profile)?))
        })
        .await
}

#[tauri::command]
pub async fn outlook(
    backend: State<'_, Backend>,
    opened: State<'_, Opened>,
    subject: Subject,
    profile: String,
) -> Result<Outlook, Problem> {
    let profile = backend.blocking(move |engine| engine.profile(&profile)).await?;
    backend.0.clone()?.outlook(&subject.target(&opened)?, &profile).await
}

#[tauri::command]
pub async fn start(
    backend: State<'_, Backend>,
    opened: State<'_, Opened>,
    runs: State<'_, Runs>,
    plan: Plan,
    size: Size,
    messages: Channel<Message>,
) -> Result<(), Problem> {
    let profile = backend.blocking(move |engine| engine.profile(&plan.profile)).await?;
    let mut request = RunRequest::new(plan.subject.target(&opened)?, Command::Line(plan.line), profile);
    request.trace_all = plan.trace_all;
    request.answer_time = ANSWER_TIME;
    request.stdio = Stdio::terminal(size.into());
    let asked = runs.stops();
    let run = backend.0.clone()?.start(request).await?;
    let control = run.control.clone();
    runs.watch(run, messages);
    // Starting can take seconds, and a "Stop all" in that time means this run too.
    if runs.stops() != asked {
        control.stop();
    }
    Ok(())
}

#[tauri::command]
pub fn steer(runs: State<Runs>, run: &str, action: Action) {
    let Some(control) = runs.control(run) else { return };
    match action {
        Action::Stop => control.stop(),
        Action::Pause => control.pause(),
        Action::Resume => control.resume(),
        Action::Extend { ms } => control.extend(Duration::from_millis(ms.into())),
        Action::Answer { question, choice } => control.answer(question, choice),
        Action::Resize(size) => control.resize(size.into()),
    }
}

#[tauri::command]
pub async fn preview(runs: State<'_, Runs>, run: String, port: u16) -> Result<(), Problem> {
    let Some(control) = runs.control(&run) else { return Ok(()) };
    control.preview(port).await.map(drop)
}

/// The page names a port and never a URL, so only an address that the engine made can be opened.
#[tauri::command]
pub async fn open_preview(runs: State<'_, Runs>, run: String, port: u16) -> Result<(), Problem> {
    let Some(control) = runs.control(&run) else { return Ok(()) };
    browser::open(&control.preview(port).await?).await
}

#[tauri::command]
pub async fn write(runs: State<'_, Runs>, run: String, bytes: Vec<u8>) -> Result<(), Problem> {
    if let Some(control) = runs.control(&run) {
        control.write(bytes).await;
    }
    Ok(())
}

#[tauri::command]
pub fn acknowledge(runs: State<Runs>, run: &str) {
    runs.acknowledge(run);
}
