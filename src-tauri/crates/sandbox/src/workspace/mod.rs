//! A run's own files: the copy-on-write project, a fresh home and `/tmp`.
//!
//! The original is never bound into the sandbox, even read-only: its sockets and FIFOs would be live.

mod area;
mod changes;
mod copy;
mod depths;
mod disk;
mod dropped;
mod effort;
mod listing;
mod live;
pub(crate) mod locked;
mod pace;
mod plant;
mod reading;
mod record;
mod source;
mod stand_ins;
mod system;
mod tree;

use std::{
    ffi::OsString,
    fs,
    io::{self, Read},
    os::{fd::AsRawFd, unix::fs::PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use belljar_model::{EntryKind, Problem, ProblemCode, WorkspaceMode, text};
pub use changes::FinalChanges;
pub use copy::copy_contents;
pub use depths::remove_all;
pub use disk::{DiskMeter, size_on_disk};
pub use live::LiveChanges;

pub use listing::{Survey, hash_file};
pub use reading::Ration;
pub use record::{Record, Side};
pub use source::Source;
pub use stand_ins::{Restored, RunFile};
pub use tree::{Gap, Meta, Tree};

pub(crate) use self::plant::Decoy;
pub use self::plant::Planting;
use self::{
    area::{Area, Base, Filling},
    dropped::Keeper,
};
use crate::view::{PROJECT, View};

/// Begins the name that a folder has for a moment while init lifts it.
pub const LIFT_PREFIX: &str = ".belljar-lift-";

/// File times move in steps of up to this. Once one has passed, any change to a copy shows as a new change time.
const TICK: Duration = Duration::from_millis(10);

/// The files that a workspace begins with.
#[derive(Debug, Clone)]
pub struct Beginning {
    pub source: Source,
    pub earlier: Option<Earlier>,
    /// For the home.
    pub plantings: Vec<Planting>,
}

impl Beginning {
    /// With an empty home.
    pub fn of(source: Source) -> Self {
        Self { source, earlier: None, plantings: Vec::new() }
    }
}

/// A finished run, whose files are copied.
#[derive(Debug, Clone)]
pub struct Earlier {
    pub folder: PathBuf,
    pub mode: WorkspaceMode,
}

#[derive(Debug, Clone)]
pub struct Workspace {
    pub mode: WorkspaceMode,
    /// For a copy. Completes "because …".
    pub(crate) why_copy: String,
    pub(crate) source: Source,
    /// The overlay's upper layer, or the copy.
    pub(crate) project: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) tmp: PathBuf,
    /// This step's throwaway system folders, if it has them.
    pub(crate) system: Option<PathBuf>,
    /// The project's, the home's and `/tmp`'s, then the system's of each step that had one.
    areas: Vec<Arc<Area>>,
    pub(crate) decoys: Arc<[Decoy]>,
    pub(crate) keeper: Arc<Keeper>,
    /// What was on disk before the step began.
    baseline_bytes: u64,
    /// What was free on that disk then.
    free_at_start: u64,
    /// What [`Self::furnished`] has yet to do.
    unfinished: Option<Arc<Unfinished>>,
    pub notices: Vec<Problem>,
}

#[derive(Debug)]
struct Unfinished {
    earlier_home: Option<PathBuf>,
    plantings: Vec<Planting>,
    copied_at: Option<Instant>,
}

impl Workspace {
    /// Makes a workspace in `folder`: an overlay, unless there is a reason to copy. There must be one for
    /// continuing from an earlier run. A workspace that was never run in is replaced.
    pub fn new(
        folder: &Path,
        beginning: &Beginning,
        view: &View,
        why_copy: Option<String>,
    ) -> Result<Self, Problem> {
        let source = &beginning.source.folder;
        let layers = match &beginning.earlier {
            None => vec![source.clone()],
            Some(Earlier { folder, mode: WorkspaceMode::Copy }) => vec![folder.join("project")],
            Some(Earlier { folder, mode: WorkspaceMode::Overlay }) => {
                vec![folder.join("project"), source.clone()]
            }
        };
        let open = |path: &PathBuf| {
            Tree::at(path).map_err(|error| Problem::unreadable(&text::from_os(path), &error))
        };
        let layers = layers.iter().map(open).collect::<Result<_, _>>()?;
        let workspace = Self::create(folder, beginning, layers, view, why_copy).map_err(failed)?;
        workspace.with_system(view)
    }

    fn create(
        folder: &Path,
        Beginning { source, earlier, plantings }: &Beginning,
        mut layers: Vec<Tree>,
        view: &View,
        why_copy: Option<String>,
    ) -> io::Result<Self> {
        ["project", "home", "tmp", "system-3"].iter().for_each(|name| _ = remove_all(&folder.join(name)));
        let mut project = Area::new("", folder.join("project"))?;
        let (home, mut tmp) =
            (Area::new("~/", folder.join("home"))?, Area::new("/tmp/", folder.join("tmp"))?);
        let mut left_out = Vec::new();
        tmp.base =
            Base::Own(inherit(earlier.as_ref().map(|run| run.folder.join("tmp")), &tmp, &mut left_out)?);
        tmp.mount_points = view.mount_points_in(Path::new("/tmp")).collect();

        project.base = if why_copy.is_some() {
            fs::set_permissions(&project.folder, fs::Permissions::from_mode(0o755))?;
            let start = source.only.as_deref().filter(|_| earlier.is_none()).unwrap_or_default();
            Base::Own(copy::copy(layers, Path::new(start), &project.written, &mut left_out)?)
        } else {
            fs::create_dir_all(folder.join("work"))?;
            fs::set_permissions(&project.folder, source.folder.metadata()?.permissions())?;
            Base::Lower(layers.remove(0))
        };
        let unfinished = Unfinished {
            earlier_home: earlier.as_ref().map(|run| run.folder.join("home")),
            plantings: plantings.clone(),
            copied_at: why_copy.is_some().then(Instant::now),
        };
        Ok(Self {
            unfinished: Some(unfinished.into()),
            mode: if why_copy.is_some() { WorkspaceMode::Copy } else { WorkspaceMode::Overlay },
            why_copy: why_copy.unwrap_or_default(),
            source: source.clone(),
            project: project.folder.clone(),
            home: home.folder.clone(),
            tmp: tmp.folder.clone(),
            system: None,
            decoys: Arc::default(),
            keeper: Arc::new(Keeper::new(folder.join("dropped"))),
            baseline_bytes: [&project, &home, &tmp].map(disk::of_filling).iter().sum(),
            free_at_start: 0,
            areas: [project, home, tmp].map(Arc::new).into(),
            notices: left_out_notice(&left_out).into_iter().collect(),
        })
    }

    /// With the home filled. That can be done while the sandbox is being built, but before its program starts.
    pub(crate) fn furnished(&self) -> Result<Self, Problem> {
        let mut done = self.clone();
        if let Some(unfinished) = done.unfinished.take() {
            done.fill_home(&unfinished).map_err(failed)?;
            if let Some(copied_at) =
                unfinished.earlier_home.as_ref().map(|_| Instant::now()).or(unfinished.copied_at)
            {
                std::thread::sleep(TICK.saturating_sub(copied_at.elapsed()));
            }
            done.keeper.begin();
        }
        done.free_at_start = done.free_bytes();
        Ok(done)
    }

    fn fill_home(&mut self, Unfinished { earlier_home, plantings, .. }: &Unfinished) -> io::Result<()> {
        let (mut home, mut left_out) = (Area::new("~/", self.home.clone())?, Vec::new());
        let mut filling = inherit(earlier_home.clone(), &home, &mut left_out)?;
        for planting in plantings {
            let Some(contents) = &planting.contents else { continue };
            let mode = if planting.decoy.is_some() { 0o600 } else { 0o644 };
            filling.plant(&home.written, &planting.path, contents, mode)?;
        }
        // Where a file of an earlier run's was in the way, there is no decoy.
        let is_there = |planting: &&Planting| {
            planting.contents.is_none() || filling.planted.contains_key(&planting.path)
        };
        let planted = plantings.iter().filter(is_there);
        self.decoys = planted.filter_map(|planting| Decoy::pin(&home.written, planting)).collect();
        home.base = Base::Own(filling);
        self.baseline_bytes += disk::of_filling(&home);
        self.areas[1] = home.into();
        self.notices.extend(left_out_notice(&left_out));
        Ok(())
    }

    /// The same files, for the next step. Call it once every process of the last one is gone.
    pub fn next_step(&self, view: &View) -> Result<Self, Problem> {
        let baseline_bytes = disk::walk(&self.areas).bytes;
        Self { baseline_bytes, system: None, notices: Vec::new(), ..self.clone() }.with_system(view)
    }

    /// The system folders are made anew for each step, since init loads its libraries before anything is confined.
    fn with_system(mut self, view: &View) -> Result<Self, Problem> {
        // Older bubblewrap would follow a link onto the host when it makes a mount point.
        let is_link = |point: &Path| {
            self.areas[2].written.meta(point).is_some_and(|meta| meta.kind() == EntryKind::Symlink)
        };
        if let Some(point) =
            view.mount_points_in(Path::new("/tmp")).find(|point| point.ancestors().any(is_link))
        {
            let message = format!(
                "The program left a link on the way to /tmp/{}, where something is to be mounted.",
                text::from_os(point)
            );
            return Err(Problem::new(ProblemCode::BadRun, message, "Start from the original instead."));
        }
        if view.is_root {
            let area =
                system::build(self.project.with_file_name(format!("system-{}", self.areas.len())), view);
            let area = area.map_err(failed)?;
            self.baseline_bytes += disk::of_filling(&area);
            self.system = Some(area.folder.clone());
            self.areas.push(area.into());
        }
        Ok(self)
    }

    /// The start of a regular file in the project, the home or `/tmp`, by its path inside.
    pub fn read(&self, path: &Path, home: &Path, most: u64) -> Option<Vec<u8>> {
        let mut places = [Path::new(PROJECT), home, Path::new("/tmp")].into_iter().zip(&self.areas);
        let (inner, area) = places.find_map(|(root, area)| Some((path.strip_prefix(root).ok()?, area)))?;
        let tree = match (area.written.meta(inner), &area.base) {
            // That would count as the program's reading it.
            (Some(meta), _) if self.decoys.iter().any(|decoy| decoy.identity == meta.identity) => {
                return None;
            }
            (None, Base::Lower(lower)) => lower,
            _ => &area.written,
        };
        let mut bytes = Vec::new();
        tree.file(inner).ok()?.take(most).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    /// Each decoy's name, and where in the home it is now, if it still is.
    pub fn decoy_places(&self) -> Vec<(String, OsString)> {
        let home = self.home.canonicalize().unwrap_or_default();
        let is_at = |decoy: &Decoy, path: &Path| {
            self.areas[1].written.meta(path).is_some_and(|meta| meta.identity == decoy.identity)
        };
        let place = |decoy: &Decoy| {
            if is_at(decoy, &decoy.path) {
                return Some((decoy.name.clone(), decoy.path.clone().into()));
            }
            let now = fs::read_link(format!("/proc/self/fd/{}", decoy.pinned.as_raw_fd())).ok()?;
            let inner = now.strip_prefix(&home).ok()?;
            is_at(decoy, inner).then(|| (decoy.name.clone(), inner.into()))
        };
        self.decoys.iter().filter_map(place).collect()
    }

    pub(crate) fn overlay_work(&self) -> PathBuf {
        self.project.with_file_name("work")
    }

    /// Whether a folder, by its path inside, may be one that an overlay can't rename.
    pub(crate) fn may_be_in_lower_layer(&self, folder: &Path) -> bool {
        let (Base::Lower(lower), Ok(inner)) = (&self.areas[0].base, folder.strip_prefix(PROJECT)) else {
            return false;
        };
        inner.parent().is_some() && lower.meta(inner).is_some_and(|meta| meta.is_folder())
    }

    /// Whether a file, by its path inside, is one of an overlay's that has not been copied up.
    pub(crate) fn is_only_in_lower_layer(&self, file: &Path) -> bool {
        let is_unwritten = file.strip_prefix(PROJECT).is_ok_and(|inner| self.areas[0].written.lacks(inner));
        self.mode == WorkspaceMode::Overlay && is_unwritten
    }

    /// What is free on the disk that holds the workspace.
    pub fn free_bytes(&self) -> u64 {
        rustix::fs::statvfs(&self.home).map_or(u64::MAX, |fs| fs.f_bavail * fs.f_frsize)
    }

    /// Whether the parts of the original that the run's changes lie on are all as they were at this time. It looks
    /// at no others, and is false when it can't tell.
    pub fn stands_on_files_as_of(&self, time_ms: u64) -> bool {
        let Area { written, base: Base::Lower(lower), .. } = &*self.areas[0] else { return true };
        let mut is_old = true;
        let gaps = written.walk(Path::new(""), |path, meta| {
            let (covers, mut is_merged) = (!meta.is_folder() || written.is_opaque(path), false);
            let gaps = lower.walk(path, |_, below| {
                (is_old, is_merged) = (is_old && below.is_as_of(time_ms), below.is_folder() && !covers);
                covers
            });
            is_old &= gaps.is_empty();
            is_old && is_merged
        });
        is_old && gaps.is_empty()
    }

    /// Lists the changes. Call it once every process is gone.
    ///
    /// `captured` is a copy of an overlay's original as it was at `started_ms`, for when it has changed since.
    pub fn finish(&self, started_ms: u64, captured: Option<&Path>) -> FinalChanges {
        let (mut areas, mut trusted_until_ms) = (self.areas.clone(), started_ms);
        if self.mode == WorkspaceMode::Overlay {
            let _ = remove_all(&self.overlay_work());
            if let (Some(Ok(lower)), Ok(area)) = (captured.map(Tree::at), Area::new("", self.project.clone()))
            {
                (areas[0], trusted_until_ms) =
                    (Area { base: Base::Lower(lower), ..area }.into(), i64::MAX as u64);
            }
        }
        changes::list(&areas, record::Archivist::new(self.project.with_file_name("before"), trusted_until_ms))
    }
}

/// Copies an earlier run's folder, if there is one.
fn inherit(earlier: Option<PathBuf>, area: &Area, left_out: &mut Vec<Gap>) -> io::Result<Filling> {
    let Some(earlier) = earlier else { return Ok(Filling::default()) };
    copy::copy(vec![Tree::at(&earlier)?], Path::new(""), &area.written, left_out)
}

fn failed(error: io::Error) -> Problem {
    Problem::storage("set up the run's files", &error)
}

fn left_out_notice(gaps: &[Gap]) -> Option<Problem> {
    let Gap { path, cause } = gaps.first()?;
    let message = format!(
        "{} could not be read and stayed out of the run, such as `{}`: {cause}.",
        text::count(gaps.len() as u64, "file or folder", "files or folders"),
        Gap::shorten(&text::from_os(path))
    );
    let remedy = "Make them readable, or less deep, if the program needs them.";
    Some(Problem::new(ProblemCode::Incomplete, message, remedy))
}
