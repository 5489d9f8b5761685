//! Base copies of originals. An overlay holds only what a run changed, and the user may edit the rest at any time.
//!
//! Runs on an untouched project share one copy, which is named by the project's fingerprint.

use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use belljar_safe_fs::{ProjectSource, size_on_disk};
use belljar_workspace::SourceSummary;
use serde::{Deserialize, Serialize};

use crate::{Lock, Store, flush, folder::remove_unused};

/// A larger project is neither hashed nor copied.
const MAX_BYTES: u64 = 2 << 30;
/// The disk space that making a copy must leave free.
const SPARE_BYTES: u64 = 256 << 20;
/// Some file systems keep times to the second or worse, so a later change to a file newer than this might not show.
pub const TIMESTAMP_MARGIN_MS: u64 = 2000;
pub(super) const INFO_FILE: &str = "about.json";
/// Marks a copy that was the same as the project at a time when [`has_reliable_times`] held.
const VERIFIED_MARK: &str = "settled";

#[derive(Serialize, Deserialize)]
struct BaseInfo {
    sha256: String,
    disk_bytes: u64,
}

/// The hash and the base copy of a run's input. Both are None if the input changed after the run's start.
#[derive(Default)]
pub struct CapturedInput {
    pub sha256: Option<String>,
    /// The copy's name, and a lock that keeps it in place until the run is stored.
    pub base: Option<(String, Lock)>,
    /// What the copy takes on disk, if this run had to make it.
    pub new_bytes: u64,
    pub survey: Option<SourceSummary>,
}

impl Store {
    pub(super) fn bases_folder(&self) -> PathBuf {
        self.folders.data.join("bases")
    }

    /// The folder that holds a base copy's files, and a lock that keeps it in place.
    pub fn open_base(&self, name: &str) -> Option<(PathBuf, Lock)> {
        let base = self.bases_folder().join(name);
        let lock = Lock::shared(&base).ok()??;
        base_info(&base).map(|_| (base.join("files"), lock))
    }

    /// The folder that holds a base copy's files, and their hash.
    pub(super) fn base_with_hash(&self, name: &str) -> Option<(PathBuf, String)> {
        let base = self.bases_folder().join(name);
        base_info(&base).map(|info| (base.join("files"), info.sha256))
    }

    /// Hashes and copies the original that an overlay lies on.
    pub fn capture_input(
        &self,
        source: &ProjectSource,
        survey: Option<SourceSummary>,
        started_ms: u64,
    ) -> CapturedInput {
        let is_fit = |survey: &SourceSummary| can_be_hashed(survey) && survey.is_as_of(started_ms);
        let Some(survey) = survey.filter(is_fit) else { return CapturedInput::default() };
        let are_times_reliable = has_reliable_times(self, &survey, started_ms);
        let known = |name: &str| Some((self.open_base(name)?.1, base_info(&self.bases_folder().join(name))?));
        let hash_original = || survey.hash(&source.folder).ok().filter(|_| survey.is_current());

        let mut name = survey.fingerprint.clone();
        let mut found = known(&name);
        let is_verified = are_times_reliable && self.bases_folder().join(&name).join(VERIFIED_MARK).exists();
        if let Some((_, base_info)) = found.as_ref().filter(|_| !is_verified) {
            let Some(sha256) = hash_original() else { return CapturedInput::default() };
            if sha256 != base_info.sha256 {
                name = format!("{name}-{sha256}");
                found = known(&name);
            }
        }
        let mut new_bytes = 0;
        if found.is_none() {
            let copied = copy(self, &survey, &name);
            found = known(&name);
            // If another run was quicker, its copy is as good.
            if let (Err(error), None) = (copied, &found) {
                tracing::warn!(%error, "could not copy the original for the runs that go on from this one");
            }

            new_bytes = found.as_ref().map_or(0, |(_, base_info)| base_info.disk_bytes);
        }
        if are_times_reliable && !is_verified && found.is_some() {
            // If the mark can't be written, the next run only has to compare the files again.
            let _ = fs::write(self.bases_folder().join(&name).join(VERIFIED_MARK), "");
        }
        let (lock, sha256) = found.map(|(lock, base_info)| (lock, base_info.sha256)).unzip();
        let sha256 = sha256.or_else(hash_original);
        CapturedInput { sha256, base: lock.map(|lock| (name, lock)), new_bytes, survey: Some(survey) }
    }
}

fn base_info(base: &Path) -> Option<BaseInfo> {
    serde_json::from_slice(&fs::read(base.join(INFO_FILE)).ok()?).ok()
}

/// Whether a project can be hashed whole, and in a reasonable time.
pub fn can_be_hashed(survey: &SourceSummary) -> bool {
    survey.is_whole && survey.bytes <= MAX_BYTES
}

/// Whether any change to the project after `started_ms` is sure to change its fingerprint. Recent times may be too
/// coarse for that, and on another disk, such as an image that came from someone else, times can be forged.
pub(super) fn has_reliable_times(store: &Store, survey: &SourceSummary, started_ms: u64) -> bool {
    store.folders.data.metadata().is_ok_and(|data| survey.device == Some(data.dev()))
        && survey.is_as_of(started_ms.saturating_sub(TIMESTAMP_MARGIN_MS))
}

fn copy(store: &Store, survey: &SourceSummary, name: &str) -> io::Result<()> {
    belljar_config::private_folder(&store.bases_folder())?;
    let disk = rustix::fs::statvfs(store.bases_folder())?;
    if disk.f_bavail * disk.f_frsize < survey.bytes * 2 + SPARE_BYTES {
        return Err(io::ErrorKind::StorageFull.into());
    }
    let new = tempfile::Builder::new().prefix(".").tempdir_in(store.bases_folder())?.keep();
    let (_lock, files, place) = (Lock::shared(&new)?, new.join("files"), store.bases_folder().join(name));
    let fill = || {
        fs::create_dir(&files)?;
        survey.copy_to(&files)?;
        let base_info = BaseInfo { sha256: survey.hash(&files)?, disk_bytes: size_on_disk(&new) };
        if !survey.is_current() {
            return Err(io::Error::other("it changed meanwhile"));
        }
        fs::write(new.join(INFO_FILE), serde_json::to_vec(&base_info)?)?;
        // The copy gets its name only once a power cut can no longer empty its files.
        flush::tree(&new)?;
        fs::rename(&new, &place)?;
        flush::name(&place)
    };
    fill().inspect_err(|_| remove_unused(&new))
}
