//! A project's files at one moment: their hash, and a copy that stays as they were.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::{Path, PathBuf},
};

use belljar_model::EntryKind;
use ring::digest::{Context, SHA256};

use super::{
    Source, copy,
    tree::{Meta, Tree},
};

pub struct Listing {
    source: Source,
    entries: BTreeMap<PathBuf, Meta>,
    has_gaps: bool,
}

pub(super) fn hex(context: Context) -> String {
    context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// SHA-256, in hexadecimal.
pub fn hash_file(mut file: impl Read) -> io::Result<String> {
    let (mut context, mut piece) = (Context::new(&SHA256), vec![0; 32 * 1024]);
    while let length @ 1.. = file.read(&mut piece)? {
        context.update(&piece[..length]);
    }
    Ok(hex(context))
}

/// Belljar's own output, such as an events file, can lie in the project. It is no part of it.
fn open_for_writing() -> Vec<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    let open = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten().map(|entry| entry.path());
    // The link's own mode shows how the file was opened.
    let written = open.filter(|link| link.symlink_metadata().is_ok_and(|meta| meta.mode() & 0o200 != 0));
    written
        .filter_map(|link| link.metadata().ok())
        .filter(|meta| meta.is_file())
        .map(|meta| (meta.dev(), meta.ino()))
        .collect()
}

impl Listing {
    pub fn of(source: &Source) -> io::Result<Self> {
        let mut entries = BTreeMap::new();
        let start = Path::new(source.only.as_deref().unwrap_or_default());
        let own = open_for_writing();
        let gaps = Tree::at(&source.folder)?.walk(start, |path, meta| {
            own.contains(&meta.identity) || entries.insert(path.to_owned(), *meta).is_none()
        });
        Ok(Self { source: source.clone(), entries, has_gaps: !gaps.is_empty() })
    }

    /// False if some of it is locked or too deep, so that a hash or a copy would lack what a program can reach.
    pub fn is_whole(&self) -> bool {
        !self.has_gaps
            && self.entries.values().all(|meta| meta.kind() != EntryKind::File || meta.mode & 0o400 != 0)
    }

    /// Whether nothing was added, changed or removed after this time.
    pub fn is_as_of(&self, time_ms: u64) -> bool {
        self.entries.values().all(|meta| meta.is_as_of(time_ms))
    }

    /// A file or folder that can't be changed on an overlay.
    pub fn foreign_file(&self) -> Option<&Path> {
        let is_foreign = super::source::is_foreign();
        self.entries.iter().find(|(_, meta)| is_foreign(meta)).map(|(path, _)| path.as_path())
    }

    pub fn is_current(&self) -> bool {
        Self::of(&self.source).is_ok_and(|now| now.entries == self.entries)
    }

    /// Holes count, since hashing reads them. So does each entry, for the time that it takes.
    pub fn bytes(&self) -> u64 {
        self.entries.values().map(|meta| meta.size.max(4096)).fold(0, u64::saturating_add)
    }

    /// The same for as long as no file is touched. It reads none.
    pub fn fingerprint(&self) -> String {
        let mut context = Context::new(&SHA256);
        for (path, Meta { identity, changed, size, .. }) in &self.entries {
            context.update(path.as_os_str().as_encoded_bytes());
            let numbers = [0, identity.0, identity.1, changed.0 as u64, changed.1 as u64, *size];
            numbers.iter().for_each(|number| context.update(&number.to_le_bytes()));
        }
        hex(context)[..32].to_owned()
    }

    /// A lone file's own hash. For a folder, that of each entry's kind, path and contents, in order. `folder` holds
    /// the files: the source, or a copy of it.
    pub fn hash(&self, folder: &Path) -> io::Result<String> {
        let tree = Tree::at(folder)?;
        if let Some(name) = &self.source.only {
            return hash_file(tree.file(Path::new(name))?);
        }
        let mut context = Context::new(&SHA256);
        for (path, meta) in &self.entries {
            let (kind, contents) = match meta.kind() {
                EntryKind::File => {
                    // What can't be read is not in the run either.
                    let hash = tree.file(path).and_then(hash_file).unwrap_or_default();
                    (if meta.mode & 0o100 == 0 { "file" } else { "program" }, hash.into())
                }
                EntryKind::Symlink => ("link", tree.link_target(path)?),
                EntryKind::Directory => ("folder", Default::default()),
                EntryKind::Special => continue,
            };
            for part in [kind.as_ref(), path.as_os_str(), &contents] {
                context.update(part.as_encoded_bytes());
                context.update(&[0]);
            }
        }
        Ok(hex(context))
    }

    /// Copies a folder into an empty one, sharing blocks where the file system can.
    pub fn copy_to(&self, folder: &Path) -> io::Result<()> {
        copy::copy(vec![Tree::at(&self.source.folder)?], Path::new(""), &Tree::at(folder)?, &mut Vec::new())
            .map(drop)
    }
}
