//! A tree whose code is read: the user's folder, or a run's files.

use std::{
    io::{self, Read},
    path::Path,
};

use belljar_model::text;
use belljar_safe_fs::{FileMeta, SafeTree};
use belljar_workspace::RunTree;

pub enum CodeTree {
    Project(SafeTree),
    Run(RunTree),
}

impl CodeTree {
    /// The folders that can't be read are not given, since preflight or the walk of a run's own files names them.
    pub fn walk(&self, from: &Path, visit: &mut dyn FnMut(&Path, &FileMeta) -> bool) {
        let _unread = match self {
            Self::Project(tree) => tree.walk(from, visit),
            Self::Run(tree) => tree.walk(from, visit),
        };
    }

    /// Up to `most` bytes of a regular file, which is expected to have this `size`.
    pub fn read(&self, path: &Path, size: u64, most: u64) -> io::Result<Vec<u8>> {
        let file = match self {
            Self::Project(tree) => tree.file(path)?,
            Self::Run(tree) => tree.file(path)?,
        };
        let mut bytes = Vec::with_capacity(size.min(most) as usize + 1);
        file.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// A path as a scan or a report spells it.
    pub fn show(&self, path: &Path) -> String {
        match self {
            Self::Project(_) => text::from_os(path),
            Self::Run(tree) => tree.show(path),
        }
    }
}
