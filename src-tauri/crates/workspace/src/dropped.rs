//! Keeps a copy of each file that the program writes, runs and then deletes or replaces.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::{Duration, SystemTime},
};

use belljar_model::{DroppedFile, text};
use belljar_safe_fs::hash_file;
use parking_lot::{Mutex, MutexGuard};

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_TOTAL_BYTES: u64 = 64 << 20;
const MAX_FILES: usize = 200;

#[derive(Debug)]
pub struct DroppedFileStore {
    folder: PathBuf,
    /// Just before the run could have written anything, by the clock that files go by, which lags.
    began: OnceLock<Duration>,
    /// How many files and bytes have been kept.
    kept: Arc<Mutex<(usize, u64)>>,
    ran: Mutex<HashSet<(u64, u64)>>,
}

impl DroppedFileStore {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, began: OnceLock::new(), kept: Arc::default(), ran: Mutex::default() }
    }

    /// The store for a fork that is ready. Its files are kept with the run's and under the same caps, but a fork has
    /// its own start and its own inodes.
    pub(crate) fn for_fork(&self) -> Self {
        let fork = Self { kept: self.kept.clone(), ..Self::new(self.folder.clone()) };
        fork.begin();
        fork
    }

    /// Marks the start of the run. What was copied and planted until now is not the run's own work.
    pub fn begin(&self) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let _ = self.began.set(now.saturating_sub(Duration::from_millis(5)));
    }

    /// The device and inode of each file that was written and run, in any step.
    pub fn ran(&self) -> MutexGuard<'_, HashSet<(u64, u64)>> {
        self.ran.lock()
    }

    /// Whether a file with this change time is the run's own work.
    pub fn is_new(&self, seconds: i64, nanoseconds: u32) -> bool {
        let changed = u64::try_from(seconds).map(|seconds| Duration::new(seconds, nanoseconds));
        self.began.get().is_some_and(|began| changed.is_ok_and(|changed| changed >= *began))
    }

    /// Keeps a copy. A file past the cap, or one that can't be read, is listed all the same.
    pub fn keep(&self, path: String, size: u64, file: io::Result<File>) -> DroppedFile {
        let kept = &mut *self.kept.lock();
        let has_room = size <= MAX_FILE_BYTES && kept.0 < MAX_FILES && kept.1 + size <= MAX_TOTAL_BYTES;
        let stored = has_room.then(|| self.store(file?.take(size), kept));
        let sha256 = stored.and_then(|stored| {
            stored.inspect_err(|error| tracing::debug!(%error, "could not keep a dropped file")).ok()
        });
        let kept_at = sha256.as_ref().map(|hash| text::from_os(self.folder.join(hash)));
        DroppedFile { path, size, sha256, kept_at, evaluated_by: None, evaluated_at: None }
    }

    /// Keeps a copy of evaluated text, and gives its hash and the copy's path. It takes none of the room for files, so
    /// the caller must set a limit.
    pub fn keep_text(&self, bytes: &[u8]) -> Option<(String, String)> {
        let _one_writer = self.kept.lock();
        let stored = self.store(bytes, &mut (0, 0));
        let hash =
            stored.inspect_err(|error| tracing::debug!(%error, "could not keep evaluated text")).ok()?;
        let kept_at = text::from_os(self.folder.join(&hash));
        Some((hash, kept_at))
    }

    /// The copy that was kept under this hash.
    pub fn read(&self, hash: &str) -> io::Result<Vec<u8>> {
        fs::read(self.folder.join(hash))
    }

    fn store(&self, mut file: impl Read, kept: &mut (usize, u64)) -> io::Result<String> {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let hash = hash_file(&bytes[..])?;
        let path = self.folder.join(&hash);
        if !path.exists() {
            fs::create_dir_all(&self.folder)?;
            File::options().write(true).create_new(true).mode(0o400).open(path)?.write_all(&bytes)?;
            *kept = (kept.0 + 1, kept.1 + bytes.len() as u64);
        }
        Ok(hash)
    }
}
