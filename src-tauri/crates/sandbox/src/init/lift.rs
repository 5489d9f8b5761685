//! Makes a folder that came with the project renameable.
//!
//! An unprivileged overlay fails such a rename with EXDEV. Moving the contents into a new folder, and that
//! into the old one's place, leaves the same tree wholly in the upper layer, where renames work.

use std::{
    fs::{self, File, FileTimes, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::Path,
};

/// On failure the folder is left as it was, and the program's own rename gets the kernel's error.
pub fn lift(folder: &Path) {
    let spare = folder.with_file_name(format!("{}{:016x}", crate::workspace::LIFT_PREFIX, unique()));
    if !spare.exists() {
        let _ = relocate(folder, &spare);
        // After a failure this puts back whatever had moved.
        let _ = relocate(&spare, folder);
    }
}

fn unique() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ())
}

/// Renames, or else moves a folder entry by entry, merging with what is at `to`.
fn relocate(from: &Path, to: &Path) -> io::Result<()> {
    use io::ErrorKind::{AlreadyExists, CrossesDevices, DirectoryNotEmpty, PermissionDenied};
    let meta = from.symlink_metadata()?;
    match fs::rename(from, to) {
        Err(e)
            if meta.is_dir() && matches!(e.kind(), CrossesDevices | DirectoryNotEmpty | PermissionDenied) => {
        }
        result => return result,
    }
    fs::create_dir(to).or_else(|e| if e.kind() == AlreadyExists { Ok(()) } else { Err(e) })?;
    let moved = (|| {
        fs::set_permissions(from, Permissions::from_mode(0o700))?;
        for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
            relocate(&entry.path(), &to.join(entry.file_name()))?;
        }
        fs::remove_dir(from)
    })();
    File::open(to)?.set_times(FileTimes::new().set_modified(meta.modified()?))?;
    fs::set_permissions(to, meta.permissions())?;
    moved
}
