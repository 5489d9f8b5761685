//! A folder's state, to show that it was not written or to say how it was.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

#[derive(Debug, PartialEq)]
pub struct Snapshot(BTreeMap<PathBuf, Entry>);

#[derive(Debug, PartialEq)]
struct Entry {
    is_folder: bool,
    mode: u32,
    contents: u64,
    /// Moves with any change to the entry, its attributes included.
    changed_at: (i64, i64),
}

impl Snapshot {
    pub fn of(root: &Path) -> Self {
        let (mut entries, mut pending) = (BTreeMap::new(), vec![root.to_owned()]);
        while let Some(path) = pending.pop() {
            let metadata = fs::symlink_metadata(&path).unwrap();
            let mut contents = DefaultHasher::new();
            if metadata.is_dir() {
                pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            } else if metadata.is_file() {
                fs::read(&path).unwrap().hash(&mut contents);
            } else {
                fs::read_link(&path).ok().hash(&mut contents);
            }
            let entry = Entry {
                is_folder: metadata.is_dir(),
                mode: metadata.mode(),
                contents: contents.finish(),
                changed_at: (metadata.ctime(), metadata.ctime_nsec()),
            };
            entries.insert(path.strip_prefix(root).unwrap().to_owned(), entry);
        }
        Self(entries)
    }

    /// "added a", "modified b" and "deleted c", for everything but folders.
    pub(super) fn changed_files(&self, later: &Self) -> BTreeSet<String> {
        let describe = |path: &PathBuf| {
            let [before, after] = [self, later].map(|snapshot| {
                snapshot.0.get(path).filter(|entry| !entry.is_folder).map(|file| (file.mode, file.contents))
            });
            let kind = match (before, after) {
                _ if before == after => return None,
                (None, _) => "added",
                (_, None) => "deleted",
                _ => "modified",
            };
            Some(format!("{kind} {}", path.display()))
        };
        self.0.keys().chain(later.0.keys()).filter_map(describe).collect()
    }
}
