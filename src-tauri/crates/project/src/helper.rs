//! Starts Belljar's own binary again as the command of a sealed sandbox, to handle hostile bytes. This is not a run:
//! nothing is recorded or stored.

use std::{
    ffi::OsString,
    path::Path,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use belljar_model::{Limits, Problem};
use belljar_safe_fs::ProjectSource;
use belljar_sandbox::{Backend, INIT, LaunchSpec, Stdio};
use belljar_workspace::{InitialFiles, Workspace};
use rustix::process::{Resource, Rlimit};

use crate::{Projects, ScanProgress};

/// Makes the helper's workspace in `scratch`. Without a `source`, its project is empty.
pub fn prepare(
    projects: &Projects,
    scratch: &Path,
    source: Option<&ProjectSource>,
    arguments: Vec<OsString>,
    disk_bytes: u64,
) -> Result<(Arc<dyn Backend>, LaunchSpec), Problem> {
    let profile = projects.profiles.find("sealed")?;
    let view = projects.view(&profile).without_settings();
    let backend = belljar_sandbox::find_backend(&projects.host, &projects.store.folders.data)?;
    let (source, copy_reason) = match source {
        Some(source) => (source.clone(), backend.overlay_obstacle(source)),
        None => {
            let folder = scratch.join("empty");
            std::fs::create_dir(&folder).map_err(|error| Problem::storage("make an empty folder", &error))?;
            (ProjectSource { folder, only: None }, Some("it is empty".to_owned()))
        }
    };
    let workspace =
        Workspace::new(scratch, &InitialFiles::of(source), &view.workspace_layout(), copy_reason)?;
    let spec = LaunchSpec {
        clock: None,
        init: projects.init.clone(),
        workspace: Arc::new(workspace),
        view: Arc::new(view),
        argv: [OsString::from(INIT)].into_iter().chain(arguments).collect(),
        limits: Limits { disk_bytes, ..profile.limits },
        stdio: Stdio::default(),
        trace_all: false,
        is_last: true,
        route: None,
    };
    Ok((backend, spec))
}

/// Resolves once the work has been cancelled.
pub async fn cancelled(progress: &ScanProgress) {
    while !progress.cancelled.load(Ordering::Relaxed) {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// If this process is the helper whose first argument is `first`, the arguments after that.
pub fn arguments_after(first: &str) -> Option<Vec<OsString>> {
    let mut arguments = std::env::args_os();
    // Only a sandbox has the binary at that path.
    (arguments.next()? == INIT && arguments.next()? == first).then(|| arguments.collect())
}

/// Lets this process take only so much more memory.
pub fn limit_memory(bytes: u64) {
    // The window's libraries can reserve a great deal before `main`, which must not count.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmData:")?.split_whitespace().next()?.parse().ok());
    let most = Some(kilobytes.unwrap_or(0u64) * 1024 + bytes);
    // This fails only where the limit is lower already.
    let _ = rustix::process::setrlimit(Resource::Data, Rlimit { current: most, maximum: most });
}
