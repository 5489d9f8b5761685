//! What the store holds besides its runs: how much that takes, and removing what no run needs.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use belljar_safe_fs::size_on_disk;
use serde::Deserialize;

use super::{bases, is_hidden, summary};
use crate::{
    Lock, Store,
    folder::{age, children, remove_unused},
};

/// A new folder is empty until the process that made it has locked it, which takes far less than this.
const TIME_TO_LOCK: Duration = Duration::from_secs(60);
/// Temporary files and folders that have no lock are in use for far less than this.
const TIME_IN_USE: Duration = Duration::from_secs(3600);
/// The files without which a copy of an original, or an unpacked archive, is never used.
const INFO_FILES: [&str; 2] = [bases::INFO_FILE, crate::ARCHIVE_RECORD];

#[derive(Deserialize)]
struct SizeRecord {
    disk_bytes: u64,
}

/// What a copy of an original or an unpacked archive takes on disk. It is 0 for one that is absent.
pub fn shared_bytes(folder: &Path) -> u64 {
    let read = |name: &&str| serde_json::from_slice::<SizeRecord>(&fs::read(folder.join(name)).ok()?).ok();
    INFO_FILES.iter().find_map(read).map_or_else(|| size_on_disk(folder), |record| record.disk_bytes)
}

/// Whether the maker of a folder that nobody has locked is gone, and not just about to lock it.
fn is_abandoned(folder: &Path) -> bool {
    children(folder).next().is_some() || age(folder) > TIME_TO_LOCK
}

impl Store {
    /// The folders that a run may share with others: the copy of its original, and what was unpacked or fetched.
    pub(super) fn shared_by(&self, entry: &summary::SummaryFile) -> impl Iterator<Item = PathBuf> {
        let base = entry.base.as_ref().map(|name| self.bases_folder().join(name));
        let unpacked = entry
            .run
            .source
            .as_ref()
            .map(crate::fetched_folder_name)
            .or_else(|| entry.run.input_sha256.clone());
        // A run does not record which way its archive was unpacked, so it keeps both.
        let gem =
            unpacked.as_ref().map(|name| self.archives_folder().join(format!("{name}{}", crate::GEM_SUFFIX)));
        base.into_iter().chain(unpacked.map(|name| self.archives_folder().join(name))).chain(gem)
    }

    /// What the store takes on disk outside the folders of its listed runs.
    pub(super) fn bytes_besides_runs(&self) -> u64 {
        let (runs, shared_roots) = (self.run_folder(""), [self.bases_folder(), self.archives_folder()]);
        let shared = shared_roots.iter().flat_map(|root| children(root)).map(|folder| shared_bytes(&folder));
        let half_deleted = children(&runs).filter(|folder| is_hidden(folder));
        // Snippets, caches and any other folder of Belljar's.
        let others =
            children(&self.folders.data).filter(|path| *path != runs && !shared_roots.contains(path));
        shared.chain(half_deleted.chain(others).map(|folder| size_on_disk(&folder))).sum()
    }

    /// Removes the copies and unpacked archives that no run needs, and whatever a Belljar that died left half made.
    pub fn sweep(&self) {
        if self.sweep_shared().is_none() {
            tracing::warn!("unused copies were not removed, because a run or a lock could not be read");
        }
        for folder in children(&self.run_folder("")) {
            let has_no_summary = || !folder.join(summary::FILE).exists();
            let never_started =
                || has_no_summary() && is_abandoned(&folder) && matches!(summary::of(&folder), Ok(None));
            if (is_hidden(&folder) || never_started())
                && let Ok(Some(_lock)) = Lock::exclusive(&folder)
                && (is_hidden(&folder) || has_no_summary())
            {
                remove_unused(&folder);
            }
        }
        if self.folders().next().is_none() {
            self.empty_code_cache();
        }
        for path in children(&self.folders.data).filter(|path| is_temporary(path) && age(path) > TIME_IN_USE)
        {
            if fs::remove_file(&path).is_err() {
                remove_unused(&path);
            }
        }
    }

    fn sweep_shared(&self) -> Option<()> {
        // Nothing is removed while a run can't be read, since there is no telling what that one needs.
        let needed = || {
            let entries: Vec<_> = self.entries().collect::<Result<_, _>>().ok()?;
            Some(entries.iter().flat_map(|entry| self.shared_by(entry)).collect::<HashSet<_>>())
        };
        let first = needed()?;
        for root in [self.bases_folder(), self.archives_folder()] {
            let unneeded: Vec<_> =
                children(&root).filter(|folder| !first.contains(folder) && is_abandoned(folder)).collect();
            // Each lock takes a descriptor.
            for some in unneeded.chunks(200) {
                let _root_lock = Lock::wait_for(&root).ok()?;
                // A run that is under way holds these until it has named them, so the locks come first.
                let free: Vec<_> =
                    some.iter().filter_map(|folder| Some((Lock::exclusive(folder).ok()??, folder))).collect();
                let needed = if free.is_empty() { HashSet::new() } else { needed()? };
                for (_lock, folder) in free.iter().filter(|(_, folder)| !needed.contains(*folder)) {
                    INFO_FILES.iter().for_each(|name| _ = fs::remove_file(folder.join(name)));
                    remove_unused(folder);
                }
            }
        }
        Some(())
    }
}

fn is_temporary(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".tmp"))
}
