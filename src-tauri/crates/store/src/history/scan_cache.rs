//! What preflight found in a project, kept beside the project's copy so that later runs need not read it all again.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use belljar_model::Scan;
use belljar_safe_fs::ProjectSource;
use belljar_workspace::SourceSummary;
use serde::{Deserialize, Serialize};

use super::bases;
use crate::Store;

/// The file in which one project's scan is cached.
pub struct ScanCache {
    file: PathBuf,
    key: ScanKey,
}

/// What a scan depends on, besides the fingerprint that names its copy.
#[derive(PartialEq, Serialize, Deserialize)]
struct ScanKey {
    folder: Vec<u8>,
    /// The binary that holds the rules.
    scanner: BuildId,
}

/// A binary's device, inode and change time.
pub(super) type BuildId = (u64, u64, i64, i64);

/// What tells a binary from any other build. None stands for the running one.
pub(super) fn build_id(binary: Option<&Path>) -> Option<BuildId> {
    let meta = binary.unwrap_or(Path::new("/proc/self/exe")).metadata().ok()?;
    Some((meta.dev(), meta.ino(), meta.ctime(), meta.ctime_nsec()))
}

impl ScanCache {
    /// The cache for a project. None unless the fingerprint is sure to change with the files.
    pub fn of(
        store: &Store,
        source: &ProjectSource,
        survey: &SourceSummary,
        started_ms: u64,
    ) -> Option<Self> {
        let scanner = build_id(None)?;
        let is_trusted = bases::has_reliable_times(store, survey, started_ms);
        (is_trusted && survey.is_whole && !survey.has_own_output && source.only.is_none()).then(|| Self {
            file: store.bases_folder().join(&survey.fingerprint).join("scan.json"),
            key: ScanKey { folder: source.folder.as_os_str().as_encoded_bytes().to_vec(), scanner },
        })
    }

    pub fn read(&self) -> Option<Scan> {
        let (key, scan): (ScanKey, Scan) = serde_json::from_slice(&std::fs::read(&self.file).ok()?).ok()?;
        (key == self.key).then_some(scan)
    }

    /// Caches the scan, unless it missed something or the project has no base copy.
    pub fn write(&self, scan: &Scan) {
        if scan.notices.is_empty()
            && let Ok(json) = serde_json::to_vec(&(&self.key, scan))
            && let Err(error) = belljar_config::write_atomically(&self.file, &json)
        {
            tracing::debug!(%error, "the scan was not cached");
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use belljar_model::{Problem, ProblemCode};

    use super::*;
    use crate::TIMESTAMP_MARGIN_MS;

    fn project() -> (tempfile::TempDir, Store, ProjectSource, SourceSummary) {
        let root = tempfile::tempdir().unwrap();
        let (store, source) =
            (Store::under(root.path()), ProjectSource { folder: root.path().join("project"), only: None });
        fs::create_dir(&source.folder).unwrap();
        let survey = SourceSummary::of(&source, &Default::default()).unwrap();
        fs::create_dir_all(store.bases_folder().join(&survey.fingerprint)).unwrap();
        (root, store, source, survey)
    }

    #[test]
    fn there_is_no_cache_where_a_change_could_leave_the_fingerprint_as_it_is() {
        let (_root, store, source, survey) = project();
        let settled = survey.changed_ms as u64 + TIMESTAMP_MARGIN_MS;
        assert!(ScanCache::of(&store, &source, &survey, settled).is_some());
        assert!(ScanCache::of(&store, &source, &survey, settled - 1).is_none());
        let doubts: [fn(&mut SourceSummary); 4] = [
            |survey| survey.device = None,
            |survey| survey.device = survey.device.map(|device| device + 1),
            |survey| survey.is_whole = false,
            |survey| survey.has_own_output = true,
        ];
        for doubt in doubts {
            let mut survey = survey.clone();
            doubt(&mut survey);
            assert!(ScanCache::of(&store, &source, &survey, settled).is_none(), "{survey:?}");
        }
    }

    #[test]
    fn only_a_whole_scan_is_kept_and_only_for_the_same_rules_and_place() {
        let (_root, store, source, survey) = project();
        let cache = || {
            ScanCache::of(&store, &source, &survey, survey.changed_ms as u64 + TIMESTAMP_MARGIN_MS).unwrap()
        };
        let scan = Scan { files: 7, ..Scan::default() };
        cache().write(&Scan {
            notices: vec![Problem::new(ProblemCode::Incomplete, "Cut short.", "")],
            ..scan.clone()
        });
        assert_eq!(cache().read(), None);
        cache().write(&scan);
        assert_eq!(cache().read(), Some(scan));

        let (mut upgraded, mut moved) = (cache(), cache());
        upgraded.key.scanner.1 += 1;
        moved.key.folder.push(b'2');
        assert_eq!((upgraded.read(), moved.read()), (None, None));
    }
}
