//! The folder that is written. Every path is opened beneath it, and no link is followed.

use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    ffi::{OsStr, OsString},
    fs::File,
    io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use belljar_model::{EntryKind, Problem, text};
use belljar_safe_fs::{FileMeta, SafeTree, hash_file, is_absent};
use belljar_test_hooks::fault;
use rustix::{
    fs::{Access, AtFlags, Dir, OFlags, RenameFlags},
    io::Errno,
};

use super::{
    journal::{Journal, JournalLine},
    operation::{PathState, parent},
};

/// With more files than this, one flush of the whole file system is quicker than one of each.
pub const MAX_FLUSHED_SINGLY: usize = 256;

pub struct TargetFolder {
    /// None for a folder that is yet to be made.
    tree: Option<SafeTree>,
    /// Without a journal, no mode is changed in order to look.
    pub journal: Option<Journal>,
    /// The folders that were opened up, with their own modes.
    unlocked: RefCell<HashMap<PathBuf, u32>>,
    entered: RefCell<HashSet<PathBuf>>,
}

/// Whether an error only says that a path of the user's own would have had to be unlocked.
pub fn is_locked(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::WouldBlock
}

pub fn is_ours(meta: &FileMeta) -> bool {
    let user = rustix::process::geteuid();
    user.is_root() || meta.owner.0 == user.as_raw()
}

impl TargetFolder {
    pub fn new(folder: &Path, journal: Option<Journal>) -> Result<Self, Problem> {
        let tree = match SafeTree::at(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            tree => Some(tree.map_err(|error| Problem::unreadable(&text::from_os(folder), &error))?),
        };
        Ok(Self { tree, journal, unlocked: RefCell::default(), entered: RefCell::default() })
    }

    pub fn tree(&self) -> io::Result<&SafeTree> {
        self.tree.as_ref().ok_or(Errno::NOENT.into())
    }

    /// A path's metadata. None if the path is absent, or if something above it is not a folder.
    pub fn stat(&self, path: &Path) -> io::Result<Option<FileMeta>> {
        let Some(tree) = &self.tree else { return Ok(None) };
        if path.as_os_str().is_empty() {
            return Ok(tree.meta(path));
        }
        match tree.open(path, OFlags::PATH) {
            Ok(pinned) => Ok(Some(rustix::fs::fstat(pinned)?.into())),
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// As [`Self::stat`], but through locked folders, and with the mode that a folder had before it was unlocked.
    pub fn stat_unlocking(&self, path: &Path) -> io::Result<Option<FileMeta>> {
        let entered = |folder: &&Path| self.entered.borrow().contains(*folder);
        let above: Vec<&Path> = path.ancestors().skip(1).take_while(|folder| !entered(folder)).collect();
        for folder in above.into_iter().rev() {
            let Some(meta) = self.stat(folder)?.filter(FileMeta::is_folder) else { return Ok(None) };
            self.unlock(folder, &meta, 0o500)?;
            self.entered.borrow_mut().insert(folder.to_owned());
        }
        let own_mode = self.unlocked.borrow().get(path).copied();
        Ok(self.stat(path)?.map(|meta| FileMeta { mode: own_mode.unwrap_or(meta.mode), ..meta }))
    }

    fn unlock(&self, path: &Path, meta: &FileMeta, needed: u32) -> io::Result<()> {
        if meta.mode & needed == needed || !is_ours(meta) {
            return Ok(());
        }
        let journal = self.journal.as_ref().ok_or(io::ErrorKind::WouldBlock)?;
        journal.add(&JournalLine::Unlocked(path.into(), meta.mode))?;
        if meta.is_folder() {
            self.unlocked.borrow_mut().insert(path.to_owned(), meta.mode);
        }
        self.chmod(path, meta.mode | if meta.is_folder() { 0o700 } else { needed })
    }

    /// Makes sure that names can be added to and taken from a folder, if it is there.
    pub fn make_writable(&self, folder: &Path) -> io::Result<()> {
        let Some(meta) = self.stat(folder)?.filter(FileMeta::is_folder) else { return Ok(()) };
        self.unlock(folder, &meta, 0o700)?;
        let pinned = self.tree()?.open(folder, OFlags::PATH)?;
        Ok(rustix::fs::accessat(pinned, ".", Access::WRITE_OK | Access::EXEC_OK, AtFlags::empty())?)
    }

    pub fn file(&self, path: &Path) -> io::Result<File> {
        let tree = self.tree()?;
        match (tree.file(path), self.stat(path)?) {
            // A mode is shared with a file's other names, which may be anywhere.
            (Err(error), Some(meta))
                if error.kind() == io::ErrorKind::PermissionDenied && !meta.hard_linked =>
            {
                self.unlock(path, &meta, 0o400)?;
                let file = tree.file(path);
                self.chmod(path, meta.mode).and(file)
            }
            (file, _) => file,
        }
    }

    /// The state of a path. A file is hashed only if it has one of these sizes.
    pub fn state(&self, path: &Path, meta: &FileMeta, sizes: &[u64]) -> io::Result<PathState> {
        let mut state = PathState { mode: meta.mode, size: 0, target: None, sha256: None };
        match meta.kind() {
            EntryKind::File => {
                state.size = meta.size;
                state.sha256 = sizes.contains(&meta.size).then(|| hash_file(self.file(path)?)).transpose()?;
            }
            EntryKind::Symlink => state.target = Some(self.tree()?.link_target(path)?),
            EntryKind::Directory | EntryKind::Special => {}
        }
        Ok(state)
    }

    pub fn names_in(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let mut names = Vec::new();
        for entry in Dir::new(self.tree()?.open(folder, OFlags::RDONLY | OFlags::DIRECTORY)?)? {
            names.push(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned());
        }
        names.retain(|name| name != "." && name != "..");
        Ok(names)
    }

    pub fn chmod(&self, path: &Path, mode: u32) -> io::Result<()> {
        fault::point()?;
        self.tree()?.chmod(path, mode & 0o7777)
    }

    /// Renames within one folder, onto a name that is free.
    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fault::point()?;
        let ((folder, old), new) = (self.tree()?.parent(from)?, name(to));
        match rustix::fs::renameat_with(&folder, old, &folder, new, RenameFlags::NOREPLACE) {
            // Some network file systems have no such flag.
            Err(Errno::INVAL) if self.stat(to)?.is_none() => {
                Ok(rustix::fs::renameat(&folder, old, &folder, new)?)
            }
            result => Ok(result?),
        }
    }

    /// Puts `new` at `path` and what was there at `old`. Where the file system has hard links, a file that replaces
    /// a file leaves no moment with neither.
    pub fn replace(&self, path: &Path, new: &Path, old: &Path) -> io::Result<()> {
        fault::point()?;
        let (folder, own) = self.tree()?.parent(path)?;
        let is_folder = self.stat(new)?.is_some_and(|meta| meta.is_folder());
        if is_folder || rustix::fs::linkat(&folder, own, &folder, name(old), AtFlags::empty()).is_err() {
            return self.rename(path, old).and_then(|()| self.rename(new, path));
        }
        fault::point()?;
        Ok(rustix::fs::renameat(&folder, name(new), &folder, own)?)
    }

    /// Removes a file or an empty folder, if it is there.
    pub fn remove(&self, path: &Path) -> io::Result<()> {
        let Some(meta) = self.stat(path)? else { return Ok(()) };
        fault::point()?;
        let (folder, name) = self.tree()?.parent(path)?;
        let flags = if meta.is_folder() { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        Ok(rustix::fs::unlinkat(folder, name, flags)?)
    }

    /// Waits until these folders are on disk or, with `all`, everything on their file systems.
    pub fn flush(&self, folders: &[&Path], all: bool) -> io::Result<()> {
        let mut devices = HashSet::new();
        for folder in folders {
            let Some(meta) = self.stat(folder)?.filter(FileMeta::is_folder) else { continue };
            let open = self.tree()?.open(folder, OFlags::RDONLY | OFlags::DIRECTORY)?;
            if !all && folders.len() <= MAX_FLUSHED_SINGLY {
                // Not every file system can flush a folder.
                rustix::fs::fsync(open)
                    .or_else(|error| if error == Errno::INVAL { Ok(()) } else { Err(error) })?;
            } else if devices.insert(meta.identity.0) {
                rustix::fs::syncfs(open)?;
            }
        }
        Ok(())
    }

    pub fn is_mount_point(&self, path: &Path, meta: &FileMeta) -> io::Result<bool> {
        Ok(meta.is_folder()
            && self.stat(parent(path))?.is_some_and(|above| above.identity.0 != meta.identity.0))
    }
}

fn name(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}
