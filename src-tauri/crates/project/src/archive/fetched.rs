//! Keeps fetched files among the unpacked archives, so that they stay for as long as a run is of them, and no longer.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, atomic::AtomicBool},
};

use belljar_ecosystems::releases::{new_version_note, now_ms};
use belljar_model::{FetchedSource, Problem, ProblemCode, SourceKind};
use belljar_safe_fs::ProjectSource;
use belljar_store::{Lock, fetched_folder_name};
use belljar_tasks::blocking;
use belljar_workspace::SourceSummary;
use tempfile::TempDir;

use super::{Unpacked, cache::ArchiveCache, outcome::SkippedEntries};
use crate::{Projects, ScanProgress, Target};

/// A folder to fetch into. It is removed when it is dropped, or by the next sweep if Belljar is killed.
pub struct FetchFolder {
    scratch: TempDir,
    _lock: Lock,
}

impl FetchFolder {
    pub fn path(&self) -> &Path {
        self.scratch.path()
    }
}

impl Projects {
    pub fn fetch_folder(&self) -> Result<FetchFolder, Problem> {
        let (scratch, _lock) = ArchiveCache::new(self, "")?.scratch()?;
        Ok(FetchFolder { scratch, _lock })
    }

    /// Opens what was fetched. `files` is in `folder`, and holds only the file or the repository's folder. A file that
    /// is an archive is unpacked, unless it came on standard input or by a pasted line. It is then meant for an
    /// interpreter, and a script can be a valid archive too.
    pub async fn open_fetched(
        &self,
        folder: FetchFolder,
        files: PathBuf,
        source: FetchedSource,
        progress: Arc<ScanProgress>,
    ) -> Result<Target, Problem> {
        let is_script = source.url.is_none() || source.command.is_some();
        if let Some(name) = source.path.as_ref().filter(|_| source.kind == SourceKind::File && !is_script)
            && let Some(unpacked) = self.open_with_progress(files.join(name), false, progress).await?.unpacked
        {
            let kind =
                if unpacked.is_system_package { SourceKind::SystemPackage } else { SourceKind::Archive };
            return target(unpacked, FetchedSource { kind, ..source });
        }
        let cache = ArchiveCache::new(self, &fetched_folder_name(&source))?;
        blocking(move || {
            let FetchFolder { scratch, _lock } = folder;
            target(cache.put(scratch, &files, SkippedEntries::default())?, source)
        })
        .await
    }

    /// Opens the very files that an earlier run fetched. It uses no network, and blocks.
    pub fn open_kept(&self, source: FetchedSource) -> Result<Target, Problem> {
        let mut cache = ArchiveCache::new(self, &fetched_folder_name(&source))?;
        if let (SourceKind::Archive | SourceKind::SystemPackage, Some(name)) = (source.kind, &source.path) {
            cache = cache.named(Path::new(name));
        }
        let kept = cache.get().ok_or_else(|| {
            let message =
                format!("The files that were fetched from {} are gone, or have changed.", source.name);
            Problem::new(ProblemCode::BadSource, message, "Fetch it again. It may not be the same as it was.")
        })?;
        target(kept, source)
    }
}

fn target(mut unpacked: Unpacked, source: FetchedSource) -> Result<Target, Problem> {
    match source.kind {
        SourceKind::Archive => {}
        SourceKind::SystemPackage => unpacked.is_system_package = true,
        SourceKind::File => {
            unpacked.file = source.path.clone().map(Into::into);
            unpacked.sha256 = source.sha256.clone().unwrap_or_default();
        }
        SourceKind::Git => {
            unpacked.folder.extend(&source.path);
            let files = ProjectSource { folder: unpacked.folder.clone(), only: None };
            let hash =
                SourceSummary::of(&files, &AtomicBool::default()).and_then(|all| all.hash(&files.folder));
            unpacked.sha256 =
                hash.map_err(|error| Problem::storage("read the repository's files", &error))?;
        }
    }
    unpacked
        .findings
        .extend(source.published_at_ms.and_then(|at| new_version_note(&source.name, at, now_ms())));
    let path = PathBuf::from(&source.name);
    Ok(Target {
        path,
        include_folder: false,
        unpacked: Some(Unpacked { source: Some(source.into()), ..unpacked }),
    })
}
