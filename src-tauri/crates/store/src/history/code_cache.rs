//! What parsing some files found, kept by their contents. It can quote a project, and so goes when one is removed.

use std::{
    cmp::Reverse,
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, SystemTime},
};

use belljar_safe_fs::hash_file;
use serde::{Serialize, de::DeserializeOwned};

use super::scan_cache::{BuildId, build_id};
use crate::{
    Store,
    folder::{age, children, remove_unused},
};

const MAX_BYTES: u64 = 256 << 20;
/// What an entry is taken to need on disk is a multiple of this.
const BLOCK: u64 = 4096;
/// Sizes are added up once a reading has written this much, or has written anything this long after the last time.
const TRIM_AFTER: (u64, Duration) = (1 << 20, Duration::from_secs(3600));
const DAY: Duration = Duration::from_secs(24 * 3600);
const MAX_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);
/// The file whose time is that of the last trimming.
const STAMP: &str = "trimmed";

/// An entry appears by one rename, and one that can't be parsed is a miss, so the cache needs no lock.
pub struct CodeCache {
    folder: PathBuf,
    build: BuildId,
    written: AtomicU64,
}

impl Store {
    fn code_folder(&self) -> PathBuf {
        self.folders.data.join("code")
    }

    pub(super) fn empty_code_cache(&self) {
        remove_unused(&self.code_folder());
    }
}

impl CodeCache {
    /// `parser` is the binary that holds the parsers and their rules, if not this one.
    pub fn of(store: &Store, parser: Option<&Path>) -> Option<Self> {
        Some(Self { folder: store.code_folder(), build: build_id(parser)?, written: AtomicU64::new(0) })
    }

    /// `listing` names some files and the hashes of their contents.
    fn file_of(&self, listing: &str) -> io::Result<PathBuf> {
        let build = format!("{:?}", self.build);
        Ok(self.folder.join(hash_file(build.as_bytes().chain(listing.as_bytes()))?))
    }

    pub fn read<T: DeserializeOwned>(&self, listing: &str) -> Option<T> {
        let (mut file, mut json) = (File::open(self.file_of(listing).ok()?).ok()?, Vec::new());
        file.read_to_end(&mut json).ok()?;
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > DAY) {
            let _ = file.set_modified(SystemTime::now());
        }
        serde_json::from_slice(&json).ok()
    }

    pub fn write(&self, listing: &str, value: &impl Serialize) {
        let write = || -> io::Result<()> {
            let json = serde_json::to_vec(value)?;
            if self.written.fetch_add((json.len() as u64).next_multiple_of(BLOCK), Relaxed) > MAX_BYTES {
                return Ok(());
            }
            belljar_config::private_folder(&self.folder)?;
            belljar_config::write_atomically(&self.file_of(listing)?, &json)
        };
        if let Err(error) = write() {
            tracing::debug!(%error, "what was parsed was not cached");
        }
    }

    /// Removes what has been unused the longest, if this reading may have taken the cache past its limit.
    pub fn finish(self) {
        let (written, stamp) = (self.written.load(Relaxed), self.folder.join(STAMP));
        if written >= TRIM_AFTER.0 || (written > 0 && age(&stamp) > TRIM_AFTER.1) {
            self.trim(MAX_BYTES);
            let _ = File::create(stamp).and_then(|stamp| stamp.set_modified(SystemTime::now()));
        }
    }

    fn trim(&self, most_bytes: u64) {
        let mut entries: Vec<_> =
            children(&self.folder).filter_map(|path| Some((path.symlink_metadata().ok()?, path))).collect();
        entries.sort_by_key(|(meta, _)| Reverse((meta.mtime(), meta.mtime_nsec())));
        let mut bytes = 0;
        for (meta, path) in entries {
            bytes += meta.len().next_multiple_of(BLOCK);
            let unused = meta.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
            if bytes > most_bytes || unused > MAX_UNUSED {
                let _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_serves_only_the_same_files_and_build_and_only_whole() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::under(root.path());
        let (cache, mut upgraded) =
            (CodeCache::of(&store, None).unwrap(), CodeCache::of(&store, None).unwrap());
        upgraded.build.1 += 1;
        cache.write("a", &[1, 2]);
        assert_eq!(cache.read("a"), Some([1, 2]));
        assert_eq!((cache.read::<[u8; 2]>("b"), upgraded.read::<[u8; 2]>("a")), (None, None));
        fs::write(cache.file_of("a").unwrap(), "[1,").unwrap();
        assert_eq!(cache.read::<Vec<u8>>("a"), None);
    }

    #[test]
    fn what_has_been_unused_the_longest_goes_first() {
        let root = tempfile::tempdir().unwrap();
        let cache = CodeCache::of(&Store::under(root.path()), None).unwrap();
        let names = ["read again", "old", "new", "forgotten"];
        for (name, days) in names.into_iter().zip([9, 5, 2, 40]) {
            cache.write(name, &1);
            File::open(cache.file_of(name).unwrap())
                .unwrap()
                .set_modified(SystemTime::now() - DAY * days)
                .unwrap();
        }
        let kept = || names.map(|name| cache.file_of(name).unwrap().exists());
        assert_eq!(cache.read("read again"), Some(1));
        cache.trim(MAX_BYTES);
        assert_eq!(kept(), [true, true, true, false]);
        cache.trim(2 * BLOCK);
        assert_eq!(kept(), [true, false, true, false]);
    }
}
