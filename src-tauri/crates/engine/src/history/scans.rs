//! What preflight found in a project, kept beside the project's copy so that later runs need not read it all again.

use std::{os::unix::fs::MetadataExt, path::PathBuf};

use belljar_model::Scan;
use belljar_sandbox::{Source, Survey};
use serde::{Deserialize, Serialize};

use super::{bases, replace};
use crate::Engine;

/// Some file systems keep times to the second or worse, so a later change to a newer file might not show.
pub const SETTLING_MS: u64 = 2000;

/// The place for one project's scan.
pub struct Memo {
    file: PathBuf,
    key: Key,
}

/// What a scan depends on, besides the fingerprint that names its copy.
#[derive(PartialEq, Serialize, Deserialize)]
struct Key {
    folder: Vec<u8>,
    /// The binary that holds the rules: its device, inode and change time.
    scanner: (u64, u64, i64, i64),
}

impl Memo {
    /// None unless the fingerprint is sure to change with the files.
    pub fn of(engine: &Engine, source: &Source, survey: &Survey, started_ms: u64) -> Option<Self> {
        let (own, data) = (std::fs::metadata("/proc/self/exe").ok()?, engine.data.metadata().ok()?);
        // On any other disk, such as an image that came from someone else, times can be forged.
        let is_trusted =
            survey.device == Some(data.dev()) && survey.is_as_of(started_ms.saturating_sub(SETTLING_MS));
        (is_trusted && survey.is_whole && !survey.has_own_output && source.only.is_none()).then(|| Self {
            file: bases::shelf(engine).join(&survey.fingerprint).join("scan.json"),
            key: Key {
                folder: source.folder.as_os_str().as_encoded_bytes().to_vec(),
                scanner: (own.dev(), own.ino(), own.ctime(), own.ctime_nsec()),
            },
        })
    }

    pub fn read(&self) -> Option<Scan> {
        let (key, scan): (Key, Scan) = serde_json::from_slice(&std::fs::read(&self.file).ok()?).ok()?;
        (key == self.key).then_some(scan)
    }

    /// Does nothing for a scan that missed something, or a project that has no copy.
    pub fn write(&self, scan: &Scan) {
        if scan.notices.is_empty()
            && let Ok(json) = serde_json::to_vec(&(&self.key, scan))
        {
            let _ = replace(&self.file, &json);
        }
    }
}
