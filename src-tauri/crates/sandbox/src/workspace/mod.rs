//! A run's own files: the copy-on-write project, a fresh home and `/tmp`.
//!
//! The original is never bound into the sandbox, even read-only: its sockets and FIFOs would be live.

mod area;
mod changes;
mod copy;
mod depths;
mod disk;
mod dropped;
mod listing;
mod live;
mod plant;
mod reading;
mod record;
mod system;
mod tree;

use std::{
    ffi::OsString,
    fs,
    io::{self, Read},
    os::{fd::AsRawFd, unix::fs::PermissionsExt},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use belljar_model::{EntryKind, Problem, ProblemCode, WorkspaceMode, text};
pub use changes::FinalChanges;
pub use copy::copy_contents;
pub use depths::remove_all;
pub use disk::{DiskMeter, size_on_disk};
pub use live::LiveChanges;
use rustix::process::{getegid, geteuid};

pub use listing::{Listing, hash_file};
pub use reading::Ration;
pub use record::{Record, Side};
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

/// The user's files that a run starts from.
#[derive(Debug, Clone)]
pub struct Source {
    /// Absolute, with no links in it.
    pub folder: PathBuf,
    /// For a lone file, its name: the rest of the folder stays out.
    pub only: Option<OsString>,
}

impl Source {
    /// Why an overlay on these files would not work, if it wouldn't. Completes "because …".
    pub fn overlay_obstacle(&self) -> Option<String> {
        if self.only.is_some() {
            return Some("it is a single file".to_owned());
        }
        if self.has_submount() {
            return Some("another file system is mounted inside it".to_owned());
        }
        // The sandbox maps one user and one group, and can't copy up a file that has any other.
        let us = (geteuid().as_raw(), getegid().as_raw());
        let mut foreign = false;
        Tree::at(&self.folder).ok()?.walk(Path::new(""), |_, meta| {
            foreign |= meta.owner != us;
            !foreign
        });
        foreign.then(|| "some of its files have another owner or group".to_owned())
    }

    fn has_submount(&self) -> bool {
        let escape = |byte: &u8| match byte {
            b' ' | b'\t' | b'\n' | b'\\' => format!("\\{byte:03o}").into_bytes(),
            _ => vec![*byte],
        };
        let inside: Vec<u8> =
            self.folder.as_os_str().as_encoded_bytes().iter().chain(b"/").flat_map(escape).collect();
        let mounts = fs::read("/proc/self/mountinfo").unwrap_or_default();
        let mut points =
            mounts.split(|byte| *byte == b'\n').filter_map(|line| line.split(|byte| *byte == b' ').nth(4));
        points.any(|point| point.starts_with(&inside))
    }
}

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
    pub notices: Vec<Problem>,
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
        ["home", "system-3"].iter().for_each(|name| _ = remove_all(&folder.join(name)));
        let mut project = Area::new("", folder.join("project"))?;
        let (mut home, mut tmp) =
            (Area::new("~/", folder.join("home"))?, Area::new("/tmp/", folder.join("tmp"))?);
        let mut left_out = Vec::new();
        let mut inherit = |name: &str, area: &Area| match earlier {
            Some(earlier) => copy::copy(
                vec![Tree::at(&earlier.folder.join(name))?],
                Path::new(""),
                &area.written,
                &mut left_out,
            ),
            None => Ok(Filling::default()),
        };
        let mut in_home = inherit("home", &home)?;
        tmp.base = Base::Own(inherit("tmp", &tmp)?);
        tmp.mount_points = view.mount_points_in(Path::new("/tmp")).collect();
        for planting in plantings {
            let Some(contents) = &planting.contents else { continue };
            let mode = if planting.decoy.is_some() { 0o600 } else { 0o644 };
            in_home.plant(&home.written, &planting.path, contents, mode)?;
        }
        // Where a file of an earlier run's was in the way, there is no decoy.
        let is_there = |planting: &&Planting| {
            planting.contents.is_none() || in_home.planted.contains_key(&planting.path)
        };
        let decoys = plantings
            .iter()
            .filter(is_there)
            .filter_map(|planting| Decoy::pin(&home.written, planting))
            .collect();
        home.base = Base::Own(in_home);

        project.base = if why_copy.is_some() {
            fs::set_permissions(&project.folder, fs::Permissions::from_mode(0o755))?;
            let start = source.only.as_deref().filter(|_| earlier.is_none()).unwrap_or_default();
            let filling = copy::copy(layers, Path::new(start), &project.written, &mut left_out)?;
            // File times move in ticks of up to 10 ms. After one, any change shows as a new change time.
            std::thread::sleep(Duration::from_millis(10));
            Base::Own(filling)
        } else {
            fs::create_dir_all(folder.join("work"))?;
            fs::set_permissions(&project.folder, source.folder.metadata()?.permissions())?;
            Base::Lower(layers.remove(0))
        };
        Ok(Self {
            mode: if why_copy.is_some() { WorkspaceMode::Copy } else { WorkspaceMode::Overlay },
            why_copy: why_copy.unwrap_or_default(),
            source: source.clone(),
            project: project.folder.clone(),
            home: home.folder.clone(),
            tmp: tmp.folder.clone(),
            system: None,
            decoys,
            keeper: Arc::new(Keeper::new(folder.join("dropped"))),
            baseline_bytes: [&project, &home, &tmp].map(disk::of_filling).iter().sum(),
            areas: [project, home, tmp].map(Arc::new).into(),
            notices: left_out_notice(&left_out).into_iter().collect(),
        })
    }

    /// The same files, for the next step. Call it once every process of the last one is gone.
    pub fn next_step(&self, view: &View) -> Result<Self, Problem> {
        let baseline_bytes = disk::walk(&self.areas).0;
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
        let place = |decoy: &Decoy| {
            let now = fs::read_link(format!("/proc/self/fd/{}", decoy.pinned.as_raw_fd())).ok()?;
            let inner = now.strip_prefix(&home).ok()?;
            (self.areas[1].written.meta(inner)?.identity == decoy.identity)
                .then(|| (decoy.name.clone(), inner.into()))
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

    /// What is free on the disk that holds the workspace.
    pub fn free_bytes(&self) -> u64 {
        rustix::fs::statvfs(&self.home).map_or(u64::MAX, |fs| fs.f_bavail * fs.f_frsize)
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
