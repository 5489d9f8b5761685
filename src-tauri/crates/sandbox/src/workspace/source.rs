//! The user's files that a run starts from, and whether an overlay can stand on them.

use std::{
    collections::VecDeque,
    ffi::{OsStr, OsString},
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use rustix::{
    fs::OFlags,
    process::{getegid, geteuid},
};

use super::tree::{self, Meta, Tree};

/// The sandbox maps one user and one group, and can't copy up a file that has any other.
pub(super) fn is_foreign() -> impl Fn(&Meta) -> bool {
    let us = (geteuid().as_raw(), getegid().as_raw());
    move |meta| meta.owner != us
}

#[derive(Debug, Clone)]
pub struct Source {
    /// Absolute, with no links in it.
    pub folder: PathBuf,
    /// For a lone file, its name: the rest of the folder stays out.
    pub only: Option<OsString>,
}

impl Source {
    /// Why an overlay on these files would not work, if it wouldn't. Completes "because …".
    pub fn overlay_obstacle(&self) -> Option<String> {
        if self.only.is_some() {
            return Some("it is a single file".to_owned());
        }
        if self.has_submount() {
            return Some("another file system is mounted inside it".to_owned());
        }
        self.has_foreign_file_near_the_top()?
            .then(|| "some of its files have another owner or group".to_owned())
    }

    /// A look at every file would hold up a large project's start. Its survey finds the rest.
    fn has_foreign_file_near_the_top(&self) -> Option<bool> {
        const MOST_ENTRIES: usize = 6000;
        let (tree, is_foreign) = (Tree::at(&self.folder).ok()?, is_foreign());
        let mut found = is_foreign(&tree.meta(Path::new(""))?);
        let (mut folders, mut seen) = (VecDeque::from([PathBuf::new()]), 0);
        while let Some(folder) = folders.pop_front().filter(|_| !found && seen < MOST_ENTRIES) {
            let Ok(open) = tree.open(&folder, OFlags::RDONLY | OFlags::DIRECTORY) else { continue };
            let _ = tree::list(open, |name, meta| {
                (seen, found) = (seen + 1, found || is_foreign(&meta));
                folders.extend(meta.is_folder().then(|| folder.join(OsStr::from_bytes(name.to_bytes()))));
            });
        }
        Some(found)
    }

    fn has_submount(&self) -> bool {
        let escape = |byte: &u8| match byte {
            b' ' | b'\t' | b'\n' | b'\\' => format!("\\{byte:03o}").into_bytes(),
            _ => vec![*byte],
        };
        let inside: Vec<u8> =
            self.folder.as_os_str().as_encoded_bytes().iter().chain(b"/").flat_map(escape).collect();
        let mounts = fs::read("/proc/self/mountinfo").unwrap_or_default();
        let mut points =
            mounts.split(|byte| *byte == b'\n').filter_map(|line| line.split(|byte| *byte == b' ').nth(4));
        points.any(|point| point.starts_with(&inside))
    }
}
