//! The user's files, or the store's copy of them.

use std::{
    ffi::{OsStr, OsString},
    io,
    path::Path,
};

use belljar_model::EntryKind;
use belljar_safe_fs::{FileMeta, ProjectSource, SafeTree};

use super::{PROJECT_AREA, SourceContents, list_layer};

/// Its methods take paths that begin with [`PROJECT_AREA`], and find nothing at any other.
pub struct InputFiles {
    tree: SafeTree,
    only: Option<OsString>,
    /// For an original that the user can edit: when the run started. A file that is newer is not the one that ran.
    pub as_of_ms: Option<u64>,
}

impl InputFiles {
    pub fn at(source: &ProjectSource, as_of_ms: Option<u64>) -> io::Result<Self> {
        Ok(Self { tree: SafeTree::at(&source.folder)?, only: source.only.clone(), as_of_ms })
    }

    /// The path within the tree. What lies beside a lone file has none.
    fn inner<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let inner = path.strip_prefix(PROJECT_AREA).ok()?;
        self.only.as_deref().is_none_or(|only| inner.as_os_str() == only).then_some(inner)
    }

    pub fn meta(&self, path: &Path) -> Option<FileMeta> {
        self.tree.meta(self.inner(path)?)
    }

    /// None for a folder, and where there is nothing.
    pub fn open(&self, path: &Path) -> Option<io::Result<SourceContents>> {
        let meta = self.meta(path).filter(|meta| !meta.is_folder())?;
        if self.as_of_ms.is_some_and(|time| !meta.is_as_of(time)) {
            let cause = "the original has changed since the run started, and the run has no copy of it";
            return Some(Err(io::Error::other(cause)));
        }
        Some(SourceContents::of(&self.tree, self.inner(path)?, &meta))
    }

    /// Returns whether the folder is there.
    pub fn list(&self, folder: &Path, each: &mut dyn FnMut(&OsStr, EntryKind)) -> io::Result<bool> {
        let Ok(inner) = folder.strip_prefix(PROJECT_AREA) else { return Ok(false) };
        let Some(only) = &self.only else { return list_layer(&self.tree, inner, each) };
        let is_root = inner.as_os_str().is_empty();
        if let Some(meta) = self.tree.meta(Path::new(only)).filter(|_| is_root) {
            each(only.as_os_str(), meta.kind());
        }
        Ok(is_root)
    }
}
