//! A folder of untrusted files, read without following a link or opening a special file.

use std::{
    ffi::{CStr, OsStr, OsString},
    fs::File,
    io,
    os::{
        fd::OwnedFd,
        unix::ffi::{OsStrExt, OsStringExt},
    },
    path::{Path, PathBuf},
};

use belljar_model::{EntryKind, text};
use rustix::{
    fs::{AtFlags, Dir, FileType, Mode, OFlags, ResolveFlags},
    io::Errno,
};

use crate::meta::FileMeta;

/// A path whose contents were not seen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnreadPath {
    pub path: PathBuf,
    /// Why, worded as the end of a sentence.
    pub cause: String,
}

impl UnreadPath {
    /// Some for a folder that no walk enters. A walk gives whole paths, whose lengths add up to the square of the depth.
    pub fn if_too_deep(folder: &Path) -> Option<Self> {
        let bytes = folder.as_os_str().as_bytes();
        let cause = match bytes.iter().filter(|byte| **byte == b'/').count() + 1 {
            129.. => "it is more than 128 folders deep",
            _ if bytes.len() > 8192 => "its path is longer than 8 KiB",
            _ => return None,
        };
        Some(Self { path: folder.to_owned(), cause: cause.to_owned() })
    }

    /// Cuts a path short enough for a sentence.
    pub fn shorten(path: &str) -> String {
        path.char_indices().nth(80).map_or_else(|| path.to_owned(), |(end, _)| format!("{}…", &path[..end]))
    }
}

/// An open folder. Paths are relative to the tree's root, which is the empty path.
#[derive(Debug)]
pub struct SafeTree(OwnedFd);

impl SafeTree {
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::open(path, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?))
    }

    /// Opens a path of any length.
    pub fn open(&self, path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
        let step = |from: &OwnedFd, path: &[u8], flags: OFlags| {
            let path = if path.is_empty() { b"." } else { path };
            let strict = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
            rustix::fs::openat2(from, path, flags | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty(), strict)
        };
        const MAX_LENGTH: usize = libc::PATH_MAX as usize - 1;
        let (mut rest, mut folder) = (path.as_os_str().as_bytes(), None);
        while rest.len() > MAX_LENGTH {
            let cut = rest[..MAX_LENGTH].iter().rposition(|byte| *byte == b'/').ok_or(Errno::NAMETOOLONG)?;
            folder = Some(step(
                folder.as_ref().unwrap_or(&self.0),
                &rest[..cut],
                OFlags::PATH | OFlags::DIRECTORY,
            )?);
            rest = &rest[cut + 1..];
        }
        Ok(step(folder.as_ref().unwrap_or(&self.0), rest, flags)?)
    }

    pub fn meta(&self, path: &Path) -> Option<FileMeta> {
        let stat = if path.as_os_str().is_empty() {
            rustix::fs::fstat(&self.0)
        } else {
            rustix::fs::fstat(self.open(path, OFlags::PATH).ok()?)
        };
        stat.ok().map(FileMeta::from)
    }

    /// Whether it is certain that nothing is there.
    pub fn lacks(&self, path: &Path) -> bool {
        self.open(path, OFlags::PATH).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
    }

    /// The folder that holds a path, and its name there.
    pub fn parent<'a>(&self, path: &'a Path) -> io::Result<(OwnedFd, &'a OsStr)> {
        let folder = self.open(path.parent().unwrap_or(path), OFlags::PATH | OFlags::DIRECTORY)?;
        Ok((folder, path.file_name().unwrap_or(OsStr::new("."))))
    }

    /// Opens a regular file. It is pinned first, so that a FIFO swapped in meanwhile is never opened.
    pub fn file(&self, path: &Path) -> io::Result<File> {
        open_pinned(&self.open(path, OFlags::PATH)?)
    }

    pub fn link_target(&self, path: &Path) -> io::Result<OsString> {
        let target = rustix::fs::readlinkat(self.open(path, OFlags::PATH)?, "", Vec::new())?;
        Ok(OsString::from_vec(target.into_bytes()))
    }

    /// Sets the permissions of anything but a link.
    pub fn chmod(&self, path: &Path, mode: u32) -> io::Result<()> {
        let pinned =
            if path.as_os_str().is_empty() { self.0.try_clone()? } else { self.open(path, OFlags::PATH)? };
        if FileMeta::from(rustix::fs::fstat(&pinned)?).kind() == EntryKind::Symlink {
            return Err(Errno::LOOP.into());
        }
        Ok(rustix::fs::chmod(through_proc(&pinned), Mode::from_raw_mode(mode))?)
    }

    /// Whether an overlay's folder hides everything of the same path below it.
    pub fn is_opaque(&self, path: &Path) -> bool {
        let mut value = [0];
        let folder = self.open(path, OFlags::RDONLY | OFlags::DIRECTORY);
        folder.is_ok_and(|folder| rustix::fs::fgetxattr(folder, "user.overlay.opaque", &mut value).is_ok())
            && value == *b"y"
    }

    /// Gives `each` the name and metadata of everything directly in a folder.
    pub fn list(&self, folder: &Path, mut each: impl FnMut(&OsStr, FileMeta)) -> io::Result<()> {
        let open = self.open(folder, OFlags::RDONLY | OFlags::DIRECTORY)?;
        list_entries(open, |name, meta| each(OsStr::from_bytes(name.to_bytes()), meta))
    }

    /// As [`Self::list`], but quicker, since it asks for no more than the folder itself says. An overlay's whiteouts
    /// are left out.
    pub fn list_kinds(&self, folder: &Path, mut each: impl FnMut(&OsStr, EntryKind)) -> io::Result<()> {
        let mut entries = Dir::new(self.open(folder, OFlags::RDONLY | OFlags::DIRECTORY)?)?;
        while let Some(entry) = entries.read() {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let kind = match entry.file_type() {
                _ if name == "." || name == ".." => None,
                FileType::RegularFile => Some(EntryKind::File),
                FileType::Directory => Some(EntryKind::Directory),
                FileType::Symlink => Some(EntryKind::Symlink),
                // Some file systems give no type, and a whiteout looks like a device.
                _ => match self.meta(&folder.join(name)) {
                    Some(meta) if meta.whiteout => None,
                    meta => Some(meta.map_or(EntryKind::Special, |meta| meta.kind())),
                },
            };
            if let Some(kind) = kind {
                each(name, kind);
            }
        }
        Ok(())
    }

    /// Visits `from` and everything under it, each folder before its contents. `visit` returns whether to go
    /// into a folder. The result is the folders that could not be read, or are too deep.
    pub fn walk(&self, from: &Path, mut visit: impl FnMut(&Path, &FileMeta) -> bool) -> Vec<UnreadPath> {
        let mut unread = Vec::new();
        let mut folders: Vec<PathBuf> = Vec::new();
        folders.extend(
            self.meta(from).filter(|meta| visit(from, meta) && meta.is_folder()).map(|_| from.to_owned()),
        );
        while let Some(folder) = folders.pop() {
            if let Some(gap) = UnreadPath::if_too_deep(&folder) {
                unread.push(gap);
                continue;
            }
            let listed = self.list(&folder, |name, meta| {
                let path = folder.join(name);
                if visit(&path, &meta) && meta.is_folder() {
                    folders.push(path);
                }
            });
            // A folder that has gone, or is no longer a folder, holds nothing.
            let is_gone = |error: &io::Error| {
                matches!(error.raw_os_error(), Some(libc::ENOENT | libc::ENOTDIR | libc::ELOOP))
            };
            if let Some(error) = listed.err().filter(|error| !is_gone(error)) {
                unread.push(UnreadPath { path: folder, cause: text::cause(&error) });
            }
        }
        unread
    }
}

/// Whether opening a path in a [`SafeTree`] failed because nothing is there. Nothing is at a path that leads through
/// a file or a link.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP))
}

/// Opens the regular file that an `O_PATH` descriptor pins, whatever has come to have its name since.
pub fn open_pinned(pinned: &OwnedFd) -> io::Result<File> {
    if FileMeta::from(rustix::fs::fstat(pinned)?).kind() != EntryKind::File {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::open(through_proc(pinned))
}

pub(crate) fn list_entries(folder: OwnedFd, mut each: impl FnMut(&CStr, FileMeta)) -> io::Result<()> {
    let mut entries = Dir::new(folder)?;
    while let Some(entry) = entries.read() {
        let entry = entry?;
        let name = entry.file_name();
        if name != c"." && name != c".." {
            match rustix::fs::statat(entries.fd()?, name, AtFlags::SYMLINK_NOFOLLOW) {
                Err(Errno::NOENT) => {}
                stat => each(name, stat?.into()),
            }
        }
    }
    Ok(())
}

pub(crate) fn through_proc(fd: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(fd))
}
