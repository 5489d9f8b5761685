//! Each change exactly, with a copy of what it replaced, so that a diff needs nothing outside the run's folder.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use belljar_model::EntryKind;

use super::{
    area::{Area, Base, Difference},
    listing::hash_file,
    reading::Ration,
    tree::{Meta, Tree},
};

/// A file is only hashed up to this size, copied up to the next, and a run's copies come to no more than the last.
const LARGEST_HASHED: u64 = 2 << 30;
const LARGEST_COPIED: u64 = 4 << 20;
const MOST_COPIED: u64 = 256 << 20;

/// Unlike a report, the records list every folder, and a rename as a deletion and an addition. A path that changed
/// between a folder and something else has one record.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The folder of the run's that holds what it became: `project`, `home`, `tmp` or a `system-N`.
    pub area: String,
    /// Relative to that.
    pub path: PathBuf,
    /// As in a report.
    pub shown: String,
    pub before: Option<Side>,
    pub after: Option<Side>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Side {
    /// Type and permissions. The file in the run's folder may have been made readable since.
    pub mode: u32,
    pub size: u64,
    /// A link's. Only None for one that could no longer be read.
    pub target: Option<OsString>,
    /// For a regular file as it was before, if that could still be read. Its copy has this name in `before`.
    pub sha256: Option<String>,
}

impl Side {
    pub fn kind(&self) -> EntryKind {
        super::tree::kind_of(self.mode)
    }

    fn of(meta: Meta, tree: Option<&Tree>, path: &Path) -> Self {
        let target =
            tree.filter(|_| meta.kind() == EntryKind::Symlink).and_then(|tree| tree.link_target(path).ok());
        Self { mode: meta.mode, size: if meta.is_folder() { 0 } else { meta.size }, target, sha256: None }
    }
}

pub struct Archivist {
    folder: PathBuf,
    /// What changed in an overlay's lower layer after this is not what the run started from.
    trusted_until_ms: u64,
    copied: u64,
    ration: Ration,
}

impl Archivist {
    pub fn new(folder: PathBuf, trusted_until_ms: u64) -> Self {
        Self { folder, trusted_until_ms, copied: 0, ration: Ration::default() }
    }

    pub fn record(&mut self, area: &Area, path: &Path, difference: Difference) -> Record {
        let before = difference.before.map(|meta| {
            let is_old = meta.is_as_of(self.trusted_until_ms);
            let tree = area.original_of(path).filter(|_| is_old || !matches!(area.base, Base::Lower(_)));
            let open = || -> io::Result<Box<dyn Read + '_>> {
                match area.planted(path) {
                    Some(bytes) => Ok(Box::new(bytes)),
                    None => Ok(Box::new(tree.ok_or(io::ErrorKind::NotFound)?.file(path)?)),
                }
            };
            let is_hashed =
                meta.kind() == EntryKind::File && meta.size <= LARGEST_HASHED && self.ration.admits(&meta);
            let sha256 = is_hashed.then(|| open().and_then(|file| self.keep(file, meta.size)).ok()).flatten();
            Side { sha256, ..Side::of(meta, tree, path) }
        });
        Record {
            area: area.folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            path: path.to_owned(),
            shown: area.show(path),
            before,
            after: difference.after.map(|meta| Side::of(meta, Some(&area.written), path)),
        }
    }

    fn keep(&mut self, file: impl Read, size: u64) -> io::Result<String> {
        if size > LARGEST_COPIED || self.copied + size > MOST_COPIED {
            return hash_file(file);
        }
        let mut bytes = Vec::new();
        file.take(size).read_to_end(&mut bytes)?;
        let hash = hash_file(&bytes[..])?;
        let path = self.folder.join(&hash);
        let create = || File::options().write(true).create_new(true).mode(0o400).open(&path);
        // Without its copy a change is still known, so a full disk is no failure. Half a copy would be a lie.
        if let Ok(mut copy) = create().or_else(|_| fs::create_dir(&self.folder).and_then(|()| create())) {
            self.copied += size;
            if io::Write::write_all(&mut copy, &bytes).is_err() {
                fs::remove_file(path)?;
            }
        }
        Ok(hash)
    }
}
