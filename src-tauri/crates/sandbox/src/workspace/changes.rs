//! The final list of changes, from a walk made after every process is gone.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

use belljar_model::{Change, ChangeKind, EntryKind};

use super::{
    area::{Area, Difference},
    tree::Meta,
};

struct Item<'a> {
    area: &'a Area,
    path: PathBuf,
    difference: Difference,
}

pub fn list(areas: &[Arc<Area>]) -> Vec<Change> {
    let mut items = Vec::new();
    let mut locked = Vec::new();
    for area in areas {
        // A program can hide its work in a folder that not even its owner may read.
        let mut now = BTreeMap::new();
        area.written.walk(Path::new(""), |path, meta| {
            if meta.is_folder()
                && meta.mode & 0o500 != 0o500
                && area.written.chmod(path, meta.mode | 0o500).is_ok()
            {
                locked.push((area, path.to_owned(), meta.mode));
            }
            now.insert(path.to_owned(), *meta).is_none()
        });
        let mut differences = area.compare(Path::new(""), now, u64::MAX).into_iter().peekable();
        while let Some((path, difference)) = differences.next() {
            // A new or deleted folder goes without saying when something in it is listed.
            let has_contents = differences.peek().is_some_and(|(next, _)| next.starts_with(&path));
            let goes_without_saying = |part: &Difference| {
                has_contents && part.entry() == EntryKind::Directory && part.kind() != ChangeKind::Modified
            };
            let parts = difference.split().into_iter().filter(|part| !goes_without_saying(part));
            items.extend(parts.map(|difference| Item { area, path: path.clone(), difference }));
        }
    }

    let origins = find_renames(&items);
    for (area, path, mode) in locked.into_iter().rev() {
        let _ = area.written.chmod(&path, mode);
    }
    let mut moved_away = vec![false; items.len()];
    origins.values().for_each(|old| moved_away[*old] = true);
    let shown = |item: &Item| item.area.show(&item.path);
    let change = |(index, item): (usize, &Item)| {
        let from = origins.get(&index).map(|old| shown(&items[*old]));
        let change = if from.is_some() { ChangeKind::Renamed } else { item.difference.kind() };
        Change { path: shown(item), change, from, entry: item.difference.entry() }
    };
    items.iter().enumerate().filter(|(index, _)| !moved_away[*index]).map(change).collect()
}

/// For each added file that is a deleted one under a new name, the index of that one. A rename keeps a file's
/// mode, size, time and contents, which holds on an overlay and on a copy alike.
fn find_renames(items: &[Item]) -> HashMap<usize, usize> {
    type Likeness<'a> = (u32, u64, (i64, i64), Option<&'a OsStr>);
    /// Unpacked archives give many files one time, so a file is compared with only so many others.
    const MOST_TRIES: usize = 8;
    let of_kind = |kind: ChangeKind| {
        let items = items.iter().enumerate().filter(move |(_, item)| item.difference.kind() == kind);
        items.filter(|(_, item)| item.difference.entry() != EntryKind::Directory)
    };

    let mut origins = HashMap::new();
    let mut taken = vec![false; items.len()];
    // Files that kept their name are paired first, as when a whole folder moves.
    for same_name in [true, false] {
        let likeness = |index: usize, meta: Meta| -> Likeness {
            (meta.mode, meta.size, meta.modified, items[index].path.file_name().filter(|_| same_name))
        };
        let mut deleted = HashMap::<Likeness, VecDeque<usize>>::new();
        for (index, item) in of_kind(ChangeKind::Deleted).filter(|(index, _)| !taken[*index]) {
            if let Some(meta) = item.difference.before {
                deleted.entry(likeness(index, meta)).or_default().push_back(index);
            }
        }
        for (index, new) in of_kind(ChangeKind::Added) {
            let alike = new.difference.after.and_then(|meta| deleted.get_mut(&likeness(index, meta)));
            let Some(alike) = alike.filter(|_| !taken[index]) else { continue };
            let same =
                |old: &Item| old.area.same_contents(&old.path, new.area, &new.path, new.difference.entry());
            let position = alike.iter().take(MOST_TRIES).position(|old| same(&items[*old]));
            if let Some(old) = position.and_then(|position| alike.remove(position)) {
                (taken[index], taken[old]) = (true, true);
                origins.insert(index, old);
            }
        }
    }
    origins
}
