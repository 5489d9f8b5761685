//! One writable tree, and how it differs from the start of the run.

use std::{
    collections::BTreeMap,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::OnceLock,
};

use belljar_model::{ChangeKind, EntryKind, text};
use rustix::fs::OFlags;

use super::{
    LIFT_PREFIX,
    copy::Copied,
    reading::{self, Ration},
    stand_ins::Masked,
    tree::{Gap, Meta, Tree},
};

#[derive(Debug)]
pub struct Area {
    /// What a report puts before its paths.
    pub prefix: String,
    pub folder: PathBuf,
    pub written: Tree,
    pub base: Base,
    /// What bubblewrap makes in it.
    pub mount_points: Vec<PathBuf>,
    /// The files that were given stand-ins for the project's secrets.
    pub masked: OnceLock<BTreeMap<PathBuf, Masked>>,
}

#[derive(Debug)]
pub enum Base {
    /// `written` is the upper layer of an overlay on this.
    Lower(Tree),
    Own(Filling),
}

/// What an area was filled with before the run.
#[derive(Debug, Default)]
pub struct Filling {
    pub entries: BTreeMap<PathBuf, Copied>,
    /// The trees that entries were copied from.
    pub originals: Vec<Tree>,
    /// The contents of those that Belljar wrote itself.
    pub planted: BTreeMap<PathBuf, Vec<u8>>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Difference {
    pub before: Option<Meta>,
    pub after: Option<Meta>,
}

impl Difference {
    pub fn kind(&self) -> ChangeKind {
        match (self.before, self.after) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        }
    }

    /// A file that became a folder, or the reverse, is one thing deleted and another added.
    pub fn split(self) -> Vec<Self> {
        match (self.before, self.after) {
            (Some(before), Some(after)) if before.is_folder() != after.is_folder() => {
                vec![Self { after: None, ..self }, Self { before: None, ..self }]
            }
            _ => vec![self],
        }
    }

    pub fn entry(&self) -> EntryKind {
        self.after.or(self.before).map_or(EntryKind::Special, |meta| meta.kind())
    }
}

/// The entries of a map that lie at or under a path.
pub fn under<'a, T>(
    map: &'a BTreeMap<PathBuf, T>,
    path: &'a Path,
) -> impl Iterator<Item = (&'a PathBuf, &'a T)> {
    map.range(path.to_owned()..).take_while(move |(key, _)| key.starts_with(path))
}

impl Area {
    /// Makes the folder. It is empty so far.
    pub fn new(prefix: &str, folder: PathBuf) -> io::Result<Self> {
        std::fs::create_dir_all(&folder)?;
        let (written, base) = (Tree::at(&folder)?, Base::Own(Filling::default()));
        Ok(Self {
            prefix: prefix.to_owned(),
            folder,
            written,
            base,
            mount_points: Vec::new(),
            masked: OnceLock::new(),
        })
    }

    pub fn show(&self, path: &Path) -> String {
        let path = text::from_os(path);
        // A folder of the project's can be called `~` too.
        let prefix = if self.prefix.is_empty() && path.starts_with("~/") { "./" } else { &self.prefix };
        format!("{prefix}{path}")
    }

    /// What differs at or under `path`. Files of up to `read_up_to` bytes are compared by their contents, and
    /// larger ones by their times.
    pub fn differences(&self, path: &Path, read_up_to: u64) -> BTreeMap<PathBuf, Difference> {
        let mut now = BTreeMap::new();
        let gaps = self.written.walk(path, |path, meta| now.insert(path.to_owned(), *meta).is_none());
        let mut found = self.compare(path, now, read_up_to, &mut Vec::new());
        // What is locked away has not been deleted.
        for gap in gaps {
            let hidden: Vec<PathBuf> = under(&found, &gap.path).map(|(path, _)| path.clone()).collect();
            hidden.iter().for_each(|path| _ = found.remove(path));
        }
        found
    }

    /// As [`Self::differences`], given everything that is now at or under `path`. `gaps` gets the folders whose
    /// earlier contents matter and can't be seen.
    pub fn compare(
        &self,
        path: &Path,
        now: BTreeMap<PathBuf, Meta>,
        read_up_to: u64,
        gaps: &mut Vec<Gap>,
    ) -> BTreeMap<PathBuf, Difference> {
        let mut found = BTreeMap::<PathBuf, Difference>::new();
        let mut was = |path: &Path, meta: &Meta| {
            found.entry(path.to_owned()).or_default().before.replace(*meta).is_none()
        };
        match &self.base {
            Base::Own(Filling { entries, .. }) => {
                under(entries, path).for_each(|(path, copied)| _ = was(path, &copied.copy))
            }
            Base::Lower(lower) if lower.lacks(path) => {}
            Base::Lower(lower) => {
                // The upper layer hides all that was below a file, a whiteout or an opaque folder.
                let covers = |path: &Path, meta: &Meta| !meta.is_folder() || self.written.is_opaque(path);
                if path
                    .ancestors()
                    .skip(1)
                    .any(|above| self.written.meta(above).is_some_and(|meta| covers(above, &meta)))
                {
                    lower.walk(path, &mut was);
                }
                let mut new_folder = None;
                for (path, meta) in &now {
                    if new_folder.is_some_and(|folder| path.starts_with(folder)) {
                        continue;
                    } else if meta.is_folder() && lower.lacks(path) {
                        new_folder = Some(path);
                    }
                    let mut is_merged = false;
                    gaps.extend(lower.walk(path, |below, old| {
                        is_merged = below == path && old.is_folder() && !covers(path, meta);
                        was(below, old) && !is_merged
                    }));
                    // The program can unlock a folder of the original's, and Belljar must not.
                    if is_merged && let Err(error) = lower.open(&path.join("."), OFlags::RDONLY) {
                        gaps.push(Gap { path: path.clone(), cause: text::cause(&error) });
                    }
                }
            }
        }
        for (path, meta) in now.into_iter().filter(|(_, meta)| !meta.whiteout) {
            found.entry(path).or_default().after = Some(meta);
        }
        let ration = &mut Ration::default();
        found.retain(|path, difference| {
            !self.is_belljars(path) && !self.is_unchanged(path, difference, read_up_to, ration)
        });
        found
    }

    fn is_belljars(&self, path: &Path) -> bool {
        path.as_os_str().is_empty() || self.mount_points.iter().any(|point| point.starts_with(path))
    }

    /// Whether a path is one that init uses for a moment while it lifts a folder.
    pub fn is_being_lifted(path: &Path) -> bool {
        path.iter().any(|part| part.as_encoded_bytes().starts_with(LIFT_PREFIX.as_bytes()))
    }

    fn is_unchanged(
        &self,
        path: &Path,
        difference: &Difference,
        read_up_to: u64,
        ration: &mut Ration,
    ) -> bool {
        let (Some(before), Some(after)) = (difference.before, difference.after) else { return false };
        if before.mode != after.mode || before.is_folder() {
            return before.mode == after.mode;
        }
        if let Some(masked) = self.masked.get().and_then(|masked| masked.get(path)) {
            return masked.is_intact(&self.written, path, &after, read_up_to);
        }
        // No program can set the change time, and the copy's were all in the past when the run began.
        let untouched = (before.identity, before.changed, before.modified)
            == (after.identity, after.changed, after.modified);
        if untouched || before.size != after.size {
            return before.size == after.size;
        }
        if after.size > read_up_to {
            before.modified == after.modified
        } else {
            self.same_contents((path, &before), self, (path, &after), ration)
        }
    }

    pub fn planted(&self, path: &Path) -> Option<&[u8]> {
        let Base::Own(filling) = &self.base else { return None };
        filling.planted.get(path).map(Vec::as_slice)
    }

    /// The tree that still has a path as the run found it, if any does.
    pub fn original_of(&self, path: &Path) -> Option<&Tree> {
        match &self.base {
            Base::Lower(lower) => Some(lower),
            Base::Own(filling) => {
                let copied = filling.entries.get(path)?;
                filling.originals.iter().find(|tree| tree.meta(path) == Some(copied.original))
            }
        }
    }

    /// Whether what was at `old` in this area at the start is what `area` now holds at `new`. False when that
    /// can't be told.
    pub fn same_contents(
        &self,
        (old, before): (&Path, &Meta),
        area: &Area,
        (new, after): (&Path, &Meta),
        ration: &mut Ration,
    ) -> bool {
        if let Some(planted) = self.planted(old) {
            let mut bytes = Vec::new();
            let read = |file: std::fs::File| file.take(planted.len() as u64 + 1).read_to_end(&mut bytes);
            return area.written.file(new).and_then(read).is_ok() && bytes == planted;
        }
        let Some(original) = self.original_of(old) else { return false };
        let mut same = || match after.kind() {
            EntryKind::File if !ration.admits_data_of(before) || !ration.admits_data_of(after) => Ok(false),
            EntryKind::File => reading::same_contents(&original.file(old)?, &area.written.file(new)?),
            EntryKind::Symlink => Ok(original.link_target(old)? == area.written.link_target(new)?),
            EntryKind::Directory | EntryKind::Special => Ok(true),
        };
        same().unwrap_or(false)
    }
}
