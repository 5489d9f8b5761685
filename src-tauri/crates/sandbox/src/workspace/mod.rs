//! A run's own files: the copy-on-write project, a fresh home and `/tmp`.
//!
//! The original is never bound into the sandbox, even read-only: its sockets and FIFOs would be live.

mod area;
mod changes;
mod copy;
mod disk;
mod live;
mod tree;

use std::{
    ffi::OsString,
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use belljar_model::{Change, Problem, ProblemCode, WorkspaceMode, text};
pub use disk::DiskMeter;
pub use live::LiveChanges;
use rustix::process::{getegid, geteuid};

pub use tree::Tree;

use self::area::{Area, Base};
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

#[derive(Debug)]
pub struct Workspace {
    pub mode: WorkspaceMode,
    /// For a copy. Completes "because …".
    pub(crate) why_copy: String,
    pub(crate) source: Source,
    /// The overlay's upper layer, or the copy.
    pub(crate) project: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) tmp: PathBuf,
    /// The project's, the home's and `/tmp`'s.
    areas: [Area; 3],
    pub notices: Vec<Problem>,
}

impl Workspace {
    /// Makes a workspace in `folder`: an overlay, unless there is a reason to copy. One that was never run in
    /// is replaced.
    pub fn new(
        folder: &Path,
        source: &Source,
        view: &View,
        why_copy: Option<String>,
    ) -> Result<Self, Problem> {
        let original = Tree::at(&source.folder)
            .map_err(|error| Problem::unreadable(&text::from_os(&source.folder), &error))?;
        Self::create(folder, source, original, view, why_copy)
            .map_err(|error| Problem::storage("set up the run's files", &error))
    }

    fn create(
        folder: &Path,
        source: &Source,
        original: Tree,
        view: &View,
        why_copy: Option<String>,
    ) -> io::Result<Self> {
        let [project, home, tmp] = ["project", "home", "tmp"].map(|name| folder.join(name));
        let area = |prefix: &'static str, folder: &Path, base: Base| -> io::Result<Area> {
            Ok(Area { prefix, folder: folder.to_owned(), written: Tree::at(folder)?, base })
        };
        for folder in [&project, &home, &tmp] {
            fs::create_dir_all(folder)?;
        }

        let mut notices = Vec::new();
        let base = if why_copy.is_some() {
            fs::set_permissions(&project, fs::Permissions::from_mode(0o755))?;
            let manifest = copy::copy(source, &original, &Tree::at(&project)?)?;
            notices.extend(left_out_notice(&manifest.left_out));
            // File times move in ticks of up to 10 ms. After one, any change shows as a new change time.
            std::thread::sleep(Duration::from_millis(10));
            Base::Copy { original, entries: manifest.entries }
        } else {
            fs::create_dir_all(folder.join("work"))?;
            fs::set_permissions(&project, source.folder.metadata()?.permissions())?;
            Base::Lower(original)
        };
        let mount_points =
            view.mounts.keys().filter_map(|path| Some(path.strip_prefix("/tmp").ok()?.to_owned())).collect();
        Ok(Self {
            mode: if why_copy.is_some() { WorkspaceMode::Copy } else { WorkspaceMode::Overlay },
            why_copy: why_copy.unwrap_or_default(),
            source: source.clone(),
            areas: [
                area("", &project, base)?,
                area("~/", &home, Base::Empty(Vec::new()))?,
                area("/tmp/", &tmp, Base::Empty(mount_points))?,
            ],
            project,
            home,
            tmp,
            notices,
        })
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
    pub fn finish(&self) -> Vec<Change> {
        if self.mode == WorkspaceMode::Overlay {
            let _ = remove_all(&self.overlay_work());
        }
        changes::list(&self.areas)
    }
}

/// Removes a folder of a run's, whatever modes were left in it.
pub fn remove_all(folder: &Path) -> io::Result<()> {
    let tree = Tree::at(folder)?;
    tree.walk(Path::new(""), |path, meta| meta.is_folder() && tree.chmod(path, 0o700).is_ok());
    fs::remove_dir_all(folder)
}

fn left_out_notice(paths: &[PathBuf]) -> Option<Problem> {
    let message = format!(
        "{} could not be read and stayed out of the run, such as `{}`.",
        text::count(paths.len() as u64, "file or folder", "files or folders"),
        text::from_os(paths.first()?)
    );
    Some(Problem::new(ProblemCode::Incomplete, message, "Make them readable if the program needs them."))
}
