//! Copies of originals. An overlay holds only what a run changed, and the user may edit the rest at any time.
//!
//! Runs on an untouched project share one copy, which is named by the project's fingerprint.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use belljar_sandbox::{Source, Survey, hash_file, remove_all, size_on_disk};
use serde::{Deserialize, Serialize};

use super::lock::Lock;
use crate::Engine;

/// A larger project is neither hashed nor copied.
const LARGEST: u64 = 2 << 30;
/// What a copy must leave free.
const SPARE_BYTES: u64 = 256 << 20;
const ABOUT: &str = "about.json";

#[derive(Serialize, Deserialize)]
struct About {
    sha256: String,
    disk_bytes: u64,
}

/// A run's input. Both are None if it changed after the run's start.
#[derive(Default)]
pub struct Input {
    pub sha256: Option<String>,
    /// The copy's name, and a hold on it until the run is stored.
    pub base: Option<(String, Lock)>,
    /// What the copy takes on disk, if this run had to make it.
    pub new_bytes: u64,
    pub survey: Option<Survey>,
}

pub(super) fn shelf(engine: &Engine) -> PathBuf {
    engine.data.join("bases")
}

/// The folder that holds a copy's files, and a hold on it.
pub fn open(engine: &Engine, name: &str) -> Option<(PathBuf, Lock)> {
    let base = shelf(engine).join(name);
    let lock = Lock::shared(&base).ok()??;
    about(&base).map(|_| (base.join("files"), lock))
}

fn about(base: &Path) -> Option<About> {
    serde_json::from_slice(&fs::read(base.join(ABOUT)).ok()?).ok()
}

/// Hashes what a run started from and, for an overlay, copies it. `archive` is the file that it was unpacked from.
pub fn capture(
    engine: &Engine,
    (source, survey): (&Source, Option<Survey>),
    archive: Option<&Path>,
    is_overlay: bool,
    started_ms: u64,
) -> Input {
    let is_fit = |survey: &Survey| survey.is_whole && survey.is_as_of(started_ms) && survey.bytes <= LARGEST;
    let Some(survey) = survey.filter(is_fit) else { return Input::default() };
    let name = survey.fingerprint.clone();
    let known = || Some((open(engine, &name)?.1, about(&shelf(engine).join(&name))?.sha256));
    let mut new_bytes = 0;
    let copied = || {
        // If another run was quicker, its copy is as good.
        let _ = copy(engine, &survey, &name);
        new_bytes = bytes_of(engine, &name);
        known()
    };
    let (lock, sha256) = is_overlay.then(|| known().or_else(copied)).flatten().unzip();
    let own = || survey.hash(&source.folder).ok().filter(|_| survey.is_current());
    let sha256 = match archive {
        Some(archive) => fs::File::open(archive).and_then(hash_file).ok(),
        None => sha256.or_else(own),
    };
    Input { sha256, base: lock.map(|lock| (name, lock)), new_bytes, survey: Some(survey) }
}

fn copy(engine: &Engine, survey: &Survey, name: &str) -> io::Result<()> {
    crate::private_folder(&shelf(engine))?;
    let disk = rustix::fs::statvfs(shelf(engine))?;
    if disk.f_bavail * disk.f_frsize < survey.bytes * 2 + SPARE_BYTES {
        return Err(io::ErrorKind::StorageFull.into());
    }
    let new = tempfile::Builder::new().prefix(".").tempdir_in(shelf(engine))?.keep();
    let (_lock, files) = (Lock::shared(&new)?, new.join("files"));
    let fill = || {
        fs::create_dir(&files)?;
        survey.copy_to(&files)?;
        let about = About { sha256: survey.hash(&files)?, disk_bytes: size_on_disk(&new) };
        if !survey.is_current() {
            return Err(io::Error::other("it changed meanwhile"));
        }
        fs::write(new.join(ABOUT), serde_json::to_vec(&about)?)?;
        fs::rename(&new, shelf(engine).join(name))
    };
    fill().inspect_err(|_| _ = remove_all(&new))
}

fn all(engine: &Engine) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(shelf(engine)).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn disk_bytes(engine: &Engine) -> u64 {
    all(engine).filter_map(|base| about(&base)).map(|about| about.disk_bytes).sum()
}

pub fn bytes_of(engine: &Engine, name: &str) -> u64 {
    about(&shelf(engine).join(name)).map_or(0, |about| about.disk_bytes)
}

/// Removes the copies that no run needs.
pub fn sweep(engine: &Engine) {
    // A run that is under way holds its copy until it has named it, so the locks come first.
    let needed = || engine.entries().map(|entry| Some(entry.ok()?.base)).collect::<Option<HashSet<_>>>();
    let is_needed = |base: &Path, needed: &HashSet<Option<String>>| {
        needed.contains(&base.file_name().and_then(|name| name.to_str()).map(str::to_owned))
    };
    let Some(first) = needed() else { return };
    let free = all(engine).filter(|base| !is_needed(base, &first));
    let free: Vec<(Lock, PathBuf)> =
        free.filter_map(|base| Some((Lock::exclusive(&base).ok()??, base))).take(200).collect();
    let Some(needed) = (!free.is_empty()).then(needed).flatten() else { return };
    for (_lock, base) in free.iter().filter(|(_, base)| !is_needed(base, &needed)) {
        let _ = fs::remove_file(base.join(ABOUT));
        let _ = remove_all(base);
    }
}
