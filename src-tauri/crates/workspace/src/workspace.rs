//! Makes a run's folders, and answers questions about them while the run lasts.

use std::{
    ffi::OsString,
    fs, io,
    os::{fd::AsRawFd, unix::fs::PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use belljar_model::{EntryKind, Problem, ProblemCode, WorkspaceMode, text};
use belljar_safe_fs::{ProjectSource, SafeTree, UnreadPath, remove_all};

use crate::{
    copy,
    disk::{self, MeasureLocked},
    dropped::DroppedFileStore,
    initial::{HomeFile, InitialContents, InitialFiles, PinnedDecoy, PreviousWorkspace},
    layout::StepLayout,
    overlay::OverlayFolders,
    writable_tree::{Baseline, WritableTree},
};

/// File times move in steps of up to this. Once one has passed, any change to a copy shows as a new change time.
pub(crate) const TICK: Duration = Duration::from_millis(10);

// Positions in `Workspace::trees`.
pub(crate) const PROJECT_TREE: usize = 0;
pub(crate) const HOME_TREE: usize = 1;
pub(crate) const TMP_TREE: usize = 2;

/// A run's folders on the host, as one step sees them.
#[derive(Debug, Clone)]
pub struct Workspace {
    pub mode: WorkspaceMode,
    /// Why the project was copied, if it was. It completes "because …".
    pub copy_reason: String,
    pub source: ProjectSource,
    /// The overlay's upper layer, or the copy.
    pub project: PathBuf,
    pub home: PathBuf,
    pub tmp: PathBuf,
    /// The overlays to mount: the project's, and in a fork those of the home and `/tmp` too. A copy has none.
    pub overlays: Vec<OverlayFolders>,
    /// Whether these are a pass's files, which are thrown away.
    pub is_fork: bool,
    /// This step's throwaway system folders, if it has them.
    pub system: Option<PathBuf>,
    /// The project, the home and `/tmp`, then the system folders of each step that had them.
    pub(crate) trees: Vec<Arc<WritableTree>>,
    pub decoys: Arc<[PinnedDecoy]>,
    pub dropped_files: Arc<DroppedFileStore>,
    /// What was on disk before the step began.
    pub(crate) baseline_bytes: u64,
    /// What was free on that disk when the step began.
    pub(crate) free_at_start: u64,
    /// What [`Self::with_home_filled`] has yet to do.
    pub(crate) pending_home: Option<Arc<PendingHome>>,
    pub notices: Vec<Problem>,
}

#[derive(Debug)]
pub(crate) struct PendingHome {
    previous_home: Option<PathBuf>,
    home_files: Vec<HomeFile>,
    copied_at: Option<Instant>,
}

impl Workspace {
    /// Makes a workspace in `folder`: an overlay, unless there is a reason to copy. Going on from an
    /// earlier run needs a copy. A workspace that was never run in is replaced.
    pub fn new(
        folder: &Path,
        initial: &InitialFiles,
        layout: &StepLayout,
        copy_reason: Option<String>,
    ) -> Result<Self, Problem> {
        let source = &initial.source.folder;
        let layers = match &initial.previous {
            None => vec![source.clone()],
            Some(PreviousWorkspace { folder, mode: WorkspaceMode::Copy }) => vec![folder.join("project")],
            Some(PreviousWorkspace { folder, mode: WorkspaceMode::Overlay }) => {
                vec![folder.join("project"), source.clone()]
            }
        };
        let open = |path: &PathBuf| {
            SafeTree::at(path).map_err(|error| Problem::unreadable(&text::from_os(path), &error))
        };
        let layers = layers.iter().map(open).collect::<Result<_, _>>()?;
        let workspace = Self::create(folder, initial, layers, layout, copy_reason).map_err(failed)?;
        workspace.with_system(layout)
    }

    fn create(
        folder: &Path,
        InitialFiles { source, previous, home_files }: &InitialFiles,
        mut layers: Vec<SafeTree>,
        layout: &StepLayout,
        copy_reason: Option<String>,
    ) -> io::Result<Self> {
        ["project", "home", "tmp", "system-3"].iter().for_each(|name| _ = remove_all(&folder.join(name)));
        let mut project = WritableTree::new("", folder.join("project"))?;
        let (home, mut tmp) =
            (WritableTree::new("~/", folder.join("home"))?, WritableTree::new("/tmp/", folder.join("tmp"))?);
        let mut left_out = Vec::new();
        tmp.base =
            Baseline::Own(inherit(previous.as_ref().map(|run| run.folder.join("tmp")), &tmp, &mut left_out)?);
        tmp.mount_points = layout.tmp_mount_points.clone();

        let mut overlays = Vec::new();
        project.base = if copy_reason.is_some() {
            fs::set_permissions(&project.folder, fs::Permissions::from_mode(0o755))?;
            let start = source.only.as_deref().filter(|_| previous.is_none()).unwrap_or_default();
            Baseline::Own(copy::copy(layers, Path::new(start), &project.written, &mut left_out)?)
        } else {
            let work = folder.join("work");
            fs::create_dir_all(&work)?;
            overlays.push(OverlayFolders {
                lower: vec![source.folder.clone()],
                upper: project.folder.clone(),
                work,
            });
            fs::set_permissions(&project.folder, source.folder.metadata()?.permissions())?;
            Baseline::Lower(layers.remove(0).into())
        };
        let has_copied_file = match &project.base {
            Baseline::Own(initial) => initial.entries.values().any(|entry| !entry.copy.is_folder()),
            Baseline::Lower(_) => false,
        };
        let pending_home = PendingHome {
            previous_home: previous.as_ref().map(|run| run.folder.join("home")),
            home_files: home_files.clone(),
            copied_at: has_copied_file.then(Instant::now),
        };
        Ok(Self {
            pending_home: Some(pending_home.into()),
            mode: if copy_reason.is_some() { WorkspaceMode::Copy } else { WorkspaceMode::Overlay },
            copy_reason: copy_reason.unwrap_or_default(),
            source: source.clone(),
            project: project.folder.clone(),
            home: home.folder.clone(),
            tmp: tmp.folder.clone(),
            overlays,
            is_fork: false,
            system: None,
            decoys: Arc::default(),
            dropped_files: Arc::new(DroppedFileStore::new(folder.join("dropped"))),
            baseline_bytes: [&project, &home, &tmp].map(disk::initial_bytes).iter().sum(),
            free_at_start: 0,
            trees: [project, home, tmp].map(Arc::new).into(),
            notices: left_out_notice(&left_out).into_iter().collect(),
        })
    }

    /// Fills the home. That can be done while the sandbox is being built, but before its program starts.
    pub fn with_home_filled(&self) -> Result<Self, Problem> {
        let mut done = self.clone();
        if let Some(pending_home) = done.pending_home.take() {
            done.fill_home(&pending_home).map_err(failed)?;
            if let Some(copied_at) =
                pending_home.previous_home.as_ref().map(|_| Instant::now()).or(pending_home.copied_at)
            {
                std::thread::sleep(TICK.saturating_sub(copied_at.elapsed()));
            }
            done.dropped_files.begin();
        }
        done.free_at_start = done.free_bytes();
        Ok(done)
    }

    fn fill_home(&mut self, PendingHome { previous_home, home_files, .. }: &PendingHome) -> io::Result<()> {
        let (mut home, mut left_out) = (WritableTree::new("~/", self.home.clone())?, Vec::new());
        let mut initial = inherit(previous_home.clone(), &home, &mut left_out)?;
        for file in home_files {
            let Some(contents) = &file.contents else { continue };
            let mode = if file.decoy.is_some() { 0o600 } else { 0o644 };
            initial.plant(&home.written, &file.path, contents, mode)?;
        }
        // Where a file of an earlier run's was in the way, there is no decoy.
        let is_there = |file: &&HomeFile| file.contents.is_none() || initial.planted.contains_key(&file.path);
        let planted = home_files.iter().filter(is_there);
        self.decoys = planted.filter_map(|file| PinnedDecoy::pin(&home.written, file)).collect();
        home.base = Baseline::Own(initial);
        self.baseline_bytes += disk::initial_bytes(&home);
        self.trees[HOME_TREE] = home.into();
        self.notices.extend(left_out_notice(&left_out));
        Ok(())
    }

    /// Gives the same files to the next step. Call it once every process of the last step is gone.
    pub fn next_step(&self, layout: &StepLayout, measure_locked: MeasureLocked) -> Result<Self, Problem> {
        let baseline_bytes = disk::walk(&self.trees, measure_locked).bytes;
        Self { baseline_bytes, system: None, notices: Vec::new(), ..self.clone() }.with_system(layout)
    }

    /// The system folders are made anew for each step, since init loads its libraries before anything is confined.
    pub(crate) fn with_system(mut self, layout: &StepLayout) -> Result<Self, Problem> {
        // Older bubblewrap would follow a link onto the host when it makes a mount point.
        let is_link = |point: &Path| {
            self.trees[TMP_TREE]
                .layer_at(point)
                .meta(point)
                .is_some_and(|meta| meta.kind() == EntryKind::Symlink)
        };
        if let Some(point) = layout.tmp_mount_points.iter().find(|point| point.ancestors().any(is_link)) {
            let message = format!(
                "The program left a link on the way to /tmp/{}, where something is to be mounted.",
                text::from_os(point)
            );
            return Err(Problem::new(ProblemCode::BadRun, message, "Start from the original instead."));
        }
        if let Some(system) = &layout.system {
            let folder = self.system_folder(self.trees.len());
            let area = system.build(folder).map_err(failed)?;
            self.baseline_bytes += disk::initial_bytes(&area);
            self.system = Some(area.folder.clone());
            self.trees.push(area.into());
        }
        Ok(self)
    }

    /// Where the system folders of the tree with this index are kept.
    pub(crate) fn system_folder(&self, index: usize) -> PathBuf {
        self.project.with_file_name(format!("system-{index}"))
    }

    /// Each decoy's name, and where in the home it is now, if it still is.
    pub fn decoy_places(&self) -> Vec<(String, OsString)> {
        let home = self.home.canonicalize().unwrap_or_default();
        let is_at = |decoy: &PinnedDecoy, path: &Path| {
            self.trees[HOME_TREE].written.meta(path).is_some_and(|meta| meta.identity == decoy.identity)
        };
        let place = |decoy: &PinnedDecoy| {
            if is_at(decoy, &decoy.path) {
                return Some((decoy.name.clone(), decoy.path.clone().into()));
            }
            let now = fs::read_link(format!("/proc/self/fd/{}", decoy.pinned.as_raw_fd())).ok()?;
            let inner = now.strip_prefix(&home).ok()?;
            is_at(decoy, inner).then(|| (decoy.name.clone(), inner.into()))
        };
        self.decoys.iter().filter_map(place).collect()
    }

    /// Whether a folder, by its path inside, may be one that an overlay can't rename.
    pub fn may_be_in_lower_layer(&self, folder: &Path, home: &Path) -> bool {
        let Some((WritableTree { base: Baseline::Lower(lower), .. }, inner)) = self.place_of(folder, home)
        else {
            return false;
        };
        inner.parent().is_some() && lower.at(inner).meta(inner).is_some_and(|meta| meta.is_folder())
    }

    /// Whether a file, by its path inside, is one of an overlay's that has not been copied up.
    pub fn is_only_in_lower_layer(&self, file: &Path, home: &Path) -> bool {
        self.place_of(file, home).is_some_and(|(area, inner)| area.is_overlay() && area.written.lacks(inner))
    }

    /// What is free on the disk that holds the workspace.
    pub fn free_bytes(&self) -> u64 {
        rustix::fs::statvfs(&self.home).map_or(u64::MAX, |fs| fs.f_bavail * fs.f_frsize)
    }
}

/// Copies an earlier run's folder, if there is one.
fn inherit(
    previous: Option<PathBuf>,
    area: &WritableTree,
    left_out: &mut Vec<UnreadPath>,
) -> io::Result<InitialContents> {
    let Some(previous) = previous else { return Ok(InitialContents::default()) };
    copy::copy(vec![SafeTree::at(&previous)?], Path::new(""), &area.written, left_out)
}

fn failed(error: io::Error) -> Problem {
    Problem::storage("set up the run's files", &error)
}

fn left_out_notice(unread: &[UnreadPath]) -> Option<Problem> {
    let UnreadPath { path, cause } = unread.first()?;
    let message = format!(
        "{} could not be read and stayed out of the run, such as `{}`: {cause}.",
        text::count(unread.len() as u64, "file or folder", "files or folders"),
        UnreadPath::shorten(&text::from_os(path))
    );
    let remedy = "Make them readable, or less deep, if the program needs them.";
    Some(Problem::new(ProblemCode::Incomplete, message, remedy))
}
