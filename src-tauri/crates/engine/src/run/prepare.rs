//! Everything before the program starts: the checks, the run's folder, the workspace and the launch.

use std::{
    fs, io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use belljar_model::{Problem, ProblemCode, WorkspaceMode, text};
use belljar_sandbox::{Bubblewrap, Plan, Sandbox, Sightings, Source, Workspace};

use super::{RunRequest, blocking};
use crate::{Engine, command, network::NetworkPlan, store::Store, target::Located};

/// With less than this free, a disk counts as full.
pub const LEAST_FREE_BYTES: u64 = 256 * 1024;

/// A run's folder, removed again unless the run starts.
pub struct RunFolder {
    pub id: String,
    path: PathBuf,
    pub keep: bool,
}

impl RunFolder {
    fn create(engine: &Engine) -> io::Result<Self> {
        let mut random = [0; 5];
        rustix::rand::getrandom(&mut random, rustix::rand::GetRandomFlags::empty())?;
        let id: String = random.iter().map(|byte| format!("{byte:02x}")).collect();
        let path = std::path::absolute(engine.run_folder(&id))?;
        crate::private_folder(path.parent().unwrap_or(&path))?;
        fs::DirBuilder::new().mode(0o700).create(&path)?;
        let folder = Self { id, path, keep: false };
        let disk = rustix::fs::statvfs(&folder.path)?;
        if disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            Ok(folder)
        }
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        if !self.keep {
            let _ = belljar_sandbox::remove_all(&self.path);
        }
    }
}

pub struct Prepared {
    pub plan: Plan,
    /// The folder or file that was given.
    pub path: PathBuf,
    pub network: NetworkPlan,
    pub store: Store,
    pub notices: Vec<Problem>,
    pub folder: RunFolder,
    source: Source,
}

pub async fn launch(
    engine: &Engine,
    request: &RunRequest,
    sightings: &Sightings,
) -> Result<(Prepared, Sandbox), Problem> {
    let super::Start::Target(target) = &request.start else { todo!() };
    let found = engine.locate(target)?;
    let network = NetworkPlan::new(engine, &request.steps[0].profile.network, found.source.clone()).await?;
    let inputs = (engine.clone(), request.clone());
    let mut prepared = blocking(move || prepare(&inputs.0, &inputs.1, found, network)).await?;
    let sandbox = match belljar_sandbox::launch(prepared.plan.clone(), sightings.clone()).await {
        // Whether an overlay works depends on the kernel and on both file systems. Only mounting one tells.
        Err(problem)
            if problem.code == ProblemCode::Sandbox
                && request.workspace.is_none()
                && prepared.plan.workspace.mode == WorkspaceMode::Overlay =>
        {
            let (folder, source, view) =
                (prepared.folder.path.clone(), prepared.source.clone(), prepared.plan.view.clone());
            let why = Some("an overlay could not be mounted here".to_owned());
            prepared.plan.workspace =
                Arc::new(blocking(move || Workspace::new(&folder, &source, &view, why)).await?);
            belljar_sandbox::launch(prepared.plan.clone(), sightings.clone()).await?
        }
        launched => launched?,
    };
    prepared.notices.extend(prepared.plan.workspace.notices.iter().cloned());
    if prepared.plan.route.is_some() && !sandbox.network.redirected {
        (prepared.network.rules, prepared.network.outlook) = Default::default();
        let message =
            "This run has no network, because the kernel would not redirect its traffic to the gateway.";
        let remedy = "The gateway needs nftables with NAT: `sudo modprobe nft_chain_nat nft_nat` may help.";
        prepared.notices.push(Problem::new(ProblemCode::NoGateway, message, remedy));
    }
    prepared.notices.append(&mut prepared.network.outlook.notices);
    Ok((prepared, sandbox))
}

fn prepare(
    engine: &Engine,
    request: &RunRequest,
    found: Located,
    network: NetworkPlan,
) -> Result<Prepared, Problem> {
    let mut view = engine.view(&request.steps[0].profile);
    network.furnish(&mut view);
    let command = command::resolve(engine, &found, &view, &request.steps[0].command)?;
    let bubblewrap = Bubblewrap::find(&engine.host)?;
    let why_copy = why_copy(request.workspace, &bubblewrap, &found.source)?;

    let step = format!("make a folder for the run in {}", text::from_os(&engine.data));
    let folder = RunFolder::create(engine).map_err(|error| Problem::storage(&step, &error))?;
    let store = Store::create(&folder.path)?;
    let workspace = Workspace::new(Path::new(&folder.path), &found.source, &view, why_copy)?;
    let plan = Plan {
        bubblewrap,
        init: engine.init.clone(),
        view: Arc::new(view),
        workspace: Arc::new(workspace),
        argv: command.argv,
        limits: request.steps[0].profile.limits,
        stdio: request.stdio,
        trace_all: request.trace_all,
        route: network.route(),
    };
    Ok(Prepared {
        plan,
        path: found.path,
        network,
        store,
        notices: command.notices,
        folder,
        source: found.source,
    })
}

/// None for an overlay.
fn why_copy(
    wanted: Option<WorkspaceMode>,
    bubblewrap: &Bubblewrap,
    source: &Source,
) -> Result<Option<String>, Problem> {
    if wanted == Some(WorkspaceMode::Copy) {
        return Ok(Some("one was asked for".to_owned()));
    }
    let too_old =
        (!bubblewrap.has_overlay()).then(|| "this bubblewrap has no overlays, which came in 0.11".to_owned());
    match (too_old.or_else(|| source.overlay_obstacle()), wanted) {
        (Some(obstacle), Some(_)) => Err(Problem::new(
            ProblemCode::BadOption,
            format!("An overlay can't be used, because {obstacle}."),
            "Use the copy workspace.",
        )),
        (obstacle, _) => Ok(obstacle),
    }
}
