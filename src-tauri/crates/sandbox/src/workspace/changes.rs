//! The final list of changes, from a walk made after every process is gone.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    ffi::OsStr,
    path::{Path, PathBuf},
    sync::Arc,
};

use belljar_model::{Change, ChangeKind, EntryKind, Problem, ProblemCode, text};

use super::{
    area::{Area, Difference},
    reading::Ration,
    record::{Archivist, Record},
    tree::{Gap, Meta},
};

pub struct FinalChanges {
    pub changes: Vec<Change>,
    pub records: Vec<Record>,
    /// Says where there may be changes that the lists lack.
    pub gap: Option<Problem>,
}

struct Item<'a> {
    area: &'a Area,
    path: PathBuf,
    difference: Difference,
}

pub fn list(areas: &[Arc<Area>], mut archivist: Archivist) -> FinalChanges {
    let (mut items, mut records, mut unseen) = (Vec::new(), Vec::new(), Vec::new());
    for area in areas {
        let (now, mut gaps) = unlock_and_walk(area);
        let mut differences = area.compare(Path::new(""), now, u64::MAX, &mut gaps).into_iter().peekable();
        unseen.extend(gaps.into_iter().map(|gap| (&**area, gap)));
        while let Some((path, difference)) = differences.next() {
            records.push(archivist.record(area, &path, difference));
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
    let mut moved_away = vec![false; items.len()];
    origins.values().for_each(|old| moved_away[*old] = true);
    let shown = |item: &Item| item.area.show(&item.path);
    let change = |(index, item): (usize, &Item)| {
        let from = origins.get(&index).map(|old| shown(&items[*old]));
        let change = if from.is_some() { ChangeKind::Renamed } else { item.difference.kind() };
        Change { path: shown(item), change, from, entry: item.difference.entry() }
    };
    let changes = items.iter().enumerate().filter(|(index, _)| !moved_away[*index]).map(change).collect();
    FinalChanges { changes, records, gap: gap_notice(&unseen) }
}

/// A program can hide its work where not even its owner may read. What is returned has the modes that it chose.
fn unlock_and_walk(area: &Area) -> (BTreeMap<PathBuf, Meta>, Vec<Gap>) {
    let unlock = |path: &Path, meta: &Meta, needed: u32| {
        if meta.mode & needed != needed && !meta.whiteout {
            let _ = area.written.chmod(path, meta.mode & 0o7777 | needed);
        }
    };
    let mut now = BTreeMap::new();
    let gaps = area.written.walk(Path::new(""), |path, meta| {
        if meta.is_folder() {
            unlock(path, meta, 0o500);
        }
        now.insert(path.to_owned(), *meta).is_none()
    });
    // Only now, since a file's other names share its mode.
    now.iter().filter(|(_, meta)| !meta.is_folder()).for_each(|(path, meta)| unlock(path, meta, 0o400));
    (now, gaps)
}

fn gap_notice(unseen: &[(&Area, Gap)]) -> Option<Problem> {
    let (area, Gap { path, cause }) = unseen.first()?;
    let others = match unseen.len() as u64 - 1 {
        0 => String::new(),
        more => format!(" Nor could those in {}.", text::count(more, "other folder", "other folders")),
    };
    let path = Gap::shorten(&area.show(path));
    let message = format!("The changes in `{path}` could not be listed in full: {cause}.{others}");
    Some(Problem::new(
        ProblemCode::Incomplete,
        message,
        "To look there, run the command yourself in a shell inside.",
    ))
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

    let (mut origins, mut ration) = (HashMap::new(), Ration::default());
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
            let mut same = |old: &Item| {
                old.difference.before.zip(new.difference.after).is_some_and(|(before, after)| {
                    old.area.same_contents((&old.path, &before), new.area, (&new.path, &after), &mut ration)
                })
            };
            let position = alike.iter().take(MOST_TRIES).position(|old| same(&items[*old]));
            if let Some(old) = position.and_then(|position| alike.remove(position)) {
                (taken[index], taken[old]) = (true, true);
                origins.insert(index, old);
            }
        }
    }
    origins
}
