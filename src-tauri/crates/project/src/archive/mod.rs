//! Unpacks a dropped archive, confined.
//!
//! The host reads only the archive's first bytes and its hash. `unpacker`, `readers` and `writer` run in a sandbox.

mod archive_format;
mod cache;
mod compression;
mod confined;
mod fetched;
mod outcome;
mod packages;
#[cfg(test)]
mod properties;
mod readers;
mod rpm_header;
mod top_folder;
mod unpacker;
mod writer;
mod zip_layout;

use std::{path::PathBuf, sync::Arc};

use belljar_model::{Finding, Problem, text};
use belljar_tasks::blocking;

use self::{
    archive_format::ArchiveFormat,
    cache::{ArchiveCache, CacheGuard},
    outcome::UnpackError,
};
pub use self::{fetched::FetchFolder, unpacker::enter_unpacker_if_asked};
use crate::{Projects, ScanProgress, Target};

/// An archive that has been unpacked, or a source that has been fetched.
#[derive(Debug, Clone, Default)]
pub struct Unpacked {
    /// The unpacked files, among Belljar's data. They stand in for the archive as the project.
    pub folder: PathBuf,
    /// The entries that were refused, and the note on a package that is new.
    pub findings: Vec<Finding>,
    /// The hash of the very bytes that were unpacked.
    pub sha256: String,
    /// For a fetched file, its name in `folder`.
    pub file: Option<std::ffi::OsString>,
    /// Where the files came from, if they were fetched.
    pub source: Option<Box<belljar_model::FetchedSource>>,
    /// Whether it is a .deb, an .rpm or a package of pacman's, whose files are a payload and not a project.
    pub is_system_package: bool,
    /// Keeps the files in place.
    pub _guard: Option<Arc<CacheGuard>>,
}

impl Projects {
    /// The target for a path that the user gave. An archive is unpacked, and comes without its folder.
    pub async fn open(&self, path: PathBuf, include_folder: bool) -> Result<Target, Problem> {
        self.open_with_progress(path, include_folder, Arc::default()).await
    }

    /// As [`Self::open`]. `progress` counts the files unpacked, and cancelling it leaves none behind.
    pub async fn open_with_progress(
        &self,
        path: PathBuf,
        include_folder: bool,
        progress: Arc<ScanProgress>,
    ) -> Result<Target, Problem> {
        let as_it_is = Target { path, include_folder, unpacked: None };
        if !as_it_is.path.is_file() {
            return Ok(as_it_is);
        }
        let found = self.locate(&Target { include_folder: false, ..as_it_is.clone() })?;
        let name = text::from_os(found.path.file_name().unwrap_or_default());
        let explain = |fault: UnpackError| fault.explain(&name);
        let Some(kind) = ArchiveFormat::of(&found.path).map_err(explain)? else { return Ok(as_it_is) };

        let path = found.path.clone();
        let sha256 = blocking(move || cache::hash(&path)).await.map_err(explain)?;
        let cache = ArchiveCache::new(self, &sha256)?.named(&found.path);
        let kept = cache.clone();
        let unpacked = match blocking(move || kept.get()).await {
            Some(unpacked) => unpacked,
            None => {
                let (scratch, _in_use) = cache.scratch()?;
                let (files, left_out) =
                    match confined::unpack(self, scratch.path(), found.source, kind, progress).await? {
                        Err(UnpackError::NoTarInside)
                            if !archive_format::is_named_as_archive(&found.path) =>
                        {
                            return Ok(as_it_is);
                        }
                        outcome => outcome.map_err(explain)?,
                    };
                // The unpacker read its workspace's copy, which was made after the file was hashed.
                let copy = scratch.path().join("project").join(found.path.file_name().unwrap_or_default());
                if blocking(move || cache::hash(&copy)).await.map_err(explain)? != sha256 {
                    return Err(explain(UnpackError::Changing));
                }
                blocking(move || cache.put(scratch, &files, left_out)).await?
            }
        };
        let unpacked = Unpacked { is_system_package: kind.is_system_package(&name), ..unpacked };
        Ok(Target { path: found.path, include_folder: false, unpacked: Some(unpacked) })
    }
}
